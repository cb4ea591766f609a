//! The managed section of an instruction file, in the Python cub's format.

use std::ops::Range;

use crate::model::digest::sha256;

const BEGIN: &str = "<!-- BEGIN CUB MANAGED SECTION";
const END: &str = "<!-- END CUB MANAGED SECTION -->";
const HASH: &str = "<!-- sha256:";
const INSTRUCTIONS: &str = include_str!("instructions.md");
/// Claude Code stops reading `AGENTS.md` once there is a `CLAUDE.md`, unless that imports it.
const IMPORT: &str = "@AGENTS.md";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Absent,
    Current,
    /// As some version of cub wrote it.
    Outdated,
    /// Someone changed the text between the markers.
    Edited,
    /// The markers are not one pair in order, so nobody knows where the section ends.
    Broken,
}

pub fn state(text: &str) -> State {
    let section = match find(text) {
        Ok(Some(range)) => text[range].replace("\r\n", "\n"),
        Ok(None) => return State::Absent,
        Err(()) => return State::Broken,
    };
    let mut inside: Vec<&str> = section.lines().skip(1).collect();
    inside.pop();
    let recorded =
        inside.first().and_then(|line| line.trim().strip_prefix(HASH)?.strip_suffix("-->"));
    let body = inside[usize::from(recorded.is_some())..].join("\n");
    if body.trim().trim_end_matches(IMPORT).trim() == INSTRUCTIONS.trim() {
        State::Current
    } else if recorded.is_none_or(|recorded| recorded.trim() == hash(&body)) {
        State::Outdated
    } else {
        State::Edited
    }
}

/// `text` with today's section in place of the old one, or after a blank line at its end.
pub fn with_section(text: &str, import_agents_md: bool) -> String {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let Ok(range) = find(text) else { return text.to_owned() };
    let imported =
        range.clone().is_some_and(|range| text[range].lines().any(|line| line == IMPORT));
    let body = if import_agents_md || imported {
        format!("{INSTRUCTIONS}\n{IMPORT}\n")
    } else {
        INSTRUCTIONS.to_owned()
    };
    let section =
        format!("{BEGIN} v1 -->\n{HASH}{} -->\n{body}{END}\n", hash(&body)).replace('\n', newline);
    match range {
        Some(range) => [&text[..range.start], &section, &text[range.end..]].concat(),
        None if text.is_empty() => section,
        None if text.ends_with('\n') => [text, newline, &section].concat(),
        None => [text, newline, newline, &section].concat(),
    }
}

/// `text` without the section and the blank line that came with it.
pub fn without_section(text: &str) -> String {
    let Ok(Some(range)) = find(text) else { return text.to_owned() };
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let shorter = before.strip_suffix("\r\n").or_else(|| before.strip_suffix('\n'));
    [shorter.filter(|shorter| shorter.ends_with('\n')).unwrap_or(before), after].concat()
}

/// From the start of the first marker's line to the end of the second's. An example of the
/// markers in a code block is no section.
fn find(text: &str) -> Result<Option<Range<usize>>, ()> {
    let content = text.trim_start_matches('\u{feff}');
    let (mut offset, mut fence, mut markers) = (text.len() - content.len(), None, Vec::new());
    for line in content.split_inclusive('\n') {
        let trimmed = line.trim();
        if trimmed.starts_with(BEGIN) && trimmed.ends_with("-->") {
            markers.push((BEGIN, offset));
        } else if trimmed == END {
            markers.push((END, offset + line.len()));
        } else if trimmed.starts_with("```")
            && markers.last().is_none_or(|(kind, _)| fence.is_some() || *kind == END)
        {
            // Only a block that closes hides its markers, or a stray fence would hide the real ones.
            match fence.take() {
                Some(markers_before) => markers.truncate(markers_before),
                None => fence = Some(markers.len()),
            }
        }
        offset += line.len();
    }
    match markers[..] {
        [] => Ok(None),
        [(BEGIN, start), (END, end)] => Ok(Some(start..end)),
        _ => Err(()),
    }
}

fn hash(body: &str) -> String {
    sha256(body.trim())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_python_tools_section_is_replaced_in_place() {
        let body = "use bd\n```\nx\n```";
        let old =
            format!("top\n\n{BEGIN} v1 -->\n{HASH}{} -->\n{body}\n{END}\nbottom\n", hash(body));
        assert_eq!(state(&old), State::Outdated);
        let section = with_section("", false);
        assert_eq!(with_section(&old, false), format!("top\n\n{section}bottom\n"));
        assert_eq!(state(&old.replace("use bd", "mine")), State::Edited);
    }

    #[test]
    fn a_lone_marker_changes_nothing() {
        for text in [format!("a\n{BEGIN} v1 -->\nb\n"), format!("a\n{END}\nb\n")] {
            assert_eq!(state(&text), State::Broken);
            assert_eq!(with_section(&text, false), text);
            assert_eq!(without_section(&text), text);
        }
    }

    #[test]
    fn markers_in_a_code_block_are_an_example() {
        assert_eq!(state(&format!("```\n{BEGIN} v1 -->\n{END}\n```\n")), State::Absent);
    }

    #[test]
    fn the_import_outlasts_an_update() {
        let importing = with_section("", true);
        assert_eq!(state(&importing), State::Current);
        assert_eq!(with_section(&importing, false), importing);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(1))]

        #[test]
        fn adding_is_repeatable_and_removing_undoes_it(text in "((```|<!-- |[aé ]){0,3}(\n|\r\n)){0,6}") {
            let added = with_section(&text, false);
            prop_assert_eq!(state(&added), State::Current);
            prop_assert_eq!(&with_section(&added, false), &added);
            prop_assert_eq!(without_section(&added), text);
        }
    }
}
