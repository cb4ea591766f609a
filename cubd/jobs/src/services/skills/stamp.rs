//! Marks an installed skill with a hash of its text, so that a user's edit can be told from an
//! older version without keeping any other record.

use crate::model::digest::sha256;

/// A comment in the front matter, which the harness does not send to the model.
const MARK: &str = "# Written by cub. `cub update` keeps this file once you edit it. sha256:";

/// Where an installed file comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Current,
    /// Another version of cub wrote it, and nobody changed it.
    Outdated,
    /// The user changed it. `behind` says that cub's own text has changed since, too.
    Edited {
        behind: bool,
    },
    Unstamped,
}

pub fn stamp(text: &str) -> String {
    let line = format!("{MARK}{}\n", hash(text.lines()));
    match text.strip_prefix("---\n") {
        Some(rest) => format!("---\n{line}{rest}"),
        None => format!("---\n{line}---\n{text}"),
    }
}

pub fn origin(installed: &str, shipped: &str) -> Origin {
    let installed = installed.trim_start_matches('\u{feff}');
    let Some(stamped) = installed.lines().find_map(|line| line.strip_prefix(MARK)) else {
        return Origin::Unstamped;
    };
    let actual = hash(installed.lines().filter(|line| !line.starts_with(MARK)));
    let (stamped, shipped) = (stamped.trim(), hash(shipped.lines()));
    if actual == shipped {
        Origin::Current
    } else if actual == stamped {
        Origin::Outdated
    } else {
        Origin::Edited { behind: stamped != shipped }
    }
}

/// Whether some version of cub wrote it, and nobody changed it.
pub fn is_as_shipped(installed: &str) -> bool {
    matches!(origin(installed, ""), Origin::Current | Origin::Outdated)
}

/// Leaves out what git and editors change by themselves: line ends and blank space.
fn hash<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(str::trim_end).filter(|line| !line.is_empty() && *line != "---");
    sha256(&lines.flat_map(|line| [line, "\n"]).collect::<String>())[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OLD: &str = "---\ndescription: x\n---\nOld words\n";
    const NEW: &str = "---\ndescription: x\n---\nNew words\n";

    #[test]
    fn an_edit_is_told_from_an_older_version() {
        let edited = stamp(OLD) + "Mine\n";
        assert_eq!(origin(&stamp(NEW), NEW), Origin::Current);
        assert_eq!(origin(&stamp(OLD), NEW), Origin::Outdated);
        assert_eq!(origin(&edited, OLD), Origin::Edited { behind: false });
        assert_eq!(origin(&edited, NEW), Origin::Edited { behind: true });
        assert_eq!(origin("Mine\n", NEW), Origin::Unstamped);
    }

    #[test]
    fn saving_on_windows_is_no_edit() {
        let saved = format!("\u{feff}{}\r\n", stamp(OLD).replace('\n', "\r\n"));
        assert_eq!(origin(&saved, OLD), Origin::Current);
        assert_eq!(origin(&saved, NEW), Origin::Outdated);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(4))]

        #[test]
        fn any_text_is_known_again_and_no_added_word_goes_unnoticed(
            text in r"(---\n|\r?\n| |\PC){0,40}",
            added in r"[a-z]\PC{0,9}",
        ) {
            prop_assert_eq!(origin(&text, &text), Origin::Unstamped);
            prop_assert_eq!(origin(&stamp(&text), &text), Origin::Current);
            let edited = format!("{}\n{added}", stamp(&text));
            prop_assert_eq!(origin(&edited, &text), Origin::Edited { behind: false });
        }
    }
}
