//! Version numbers, as tags, labels and changelogs write them.

use std::cmp::Ordering;
use std::fmt;

use regex::regex;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    numbers: [u64; 3],
    /// What follows the hyphen in `1.0.0-rc.1`.
    prerelease: Option<String>,
}

impl Version {
    /// Reads `v1.2.3`, `1.2`, `v2` and `1.0.0-rc.1`. A bare number is more likely a date or a build.
    pub fn parse(text: &str) -> Option<Self> {
        let bare = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let bare = bare.split_once('+').map_or(bare, |(version, _build)| version);
        let mut halves = bare.splitn(2, '-');
        let (release, prerelease) = (halves.next()?, halves.next().map(str::to_owned));
        let parts: Vec<u64> =
            release.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let mut numbers = [0; 3];
        numbers.get_mut(..parts.len())?.copy_from_slice(&parts);
        (parts.len() > 1 || text.starts_with(['v', 'V'])).then_some(Self { numbers, prerelease })
    }

    /// The release after this one.
    pub fn next(&self, change: Change) -> Self {
        let [major, minor, patch] = self.numbers;
        let numbers = match change {
            _ if self.prerelease.is_some() => self.numbers,
            Change::Breaking if major > 0 => [major.saturating_add(1), 0, 0],
            Change::Breaking | Change::Feature => [major, minor.saturating_add(1), 0],
            Change::Fix => [major, minor, patch.saturating_add(1)],
        };
        Self { numbers, prerelease: None }
    }

    /// Sorts `rc.2` before `rc.10`, and any prerelease before its release.
    fn order(&self) -> impl Ord {
        let parts = self.prerelease.iter().flat_map(|text| text.split('.'));
        let parts: Vec<_> = parts.map(|part| (part.parse().unwrap_or(u64::MAX), part)).collect();
        (self.numbers, self.prerelease.is_none(), parts)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order().cmp(&other.order())
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(formatter, "{major}.{minor}.{patch}")?;
        self.prerelease.iter().try_for_each(|text| write!(formatter, "-{text}"))
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    #[default]
    Fix,
    Feature,
    Breaking,
}

/// The top of a changelog.
#[derive(Debug, Default, PartialEq)]
pub struct Changelog {
    pub file: String,
    /// Items under the "Unreleased" heading.
    pub unreleased: u32,
    /// The largest kind of change among them.
    pub change: Change,
    /// The version in a heading such as "1.3.0 (unreleased)".
    pub upcoming: Option<Version>,
    /// The version in the first other heading that has one.
    pub latest: Option<Version>,
}

impl Changelog {
    pub fn parse(file: &str, text: &str) -> Self {
        use pulldown_cmark::{Event, Parser, Tag, TagEnd};

        let text = &*cub_proto::markdown::flatten(text);
        let mut log = Self { file: file.to_owned(), ..Self::default() };
        // The level of the "Unreleased" heading, once it has been met.
        let (mut unreleased, mut depth) = (None, 0u32);
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let heading = text[range].to_lowercase();
                    // A heading's link often compares two versions.
                    let heading = heading.split("](").next().unwrap_or_default();
                    // Some changelogs put a patch release one level down, so that alone says little.
                    let numbered = (heading.trim_start_matches(['#', ' ', '[', 'v']))
                        .starts_with(|first: char| first.is_ascii_digit());
                    let is_inside = unreleased.is_some_and(|above| level > above) && !numbered;
                    if heading.contains("unreleased") {
                        unreleased = Some(level);
                        log.upcoming = version_in(heading);
                    } else if let Some(version) = version_in(heading).filter(|_| !is_inside) {
                        log.latest = Some(version);
                        break;
                    } else if numbered && unreleased.is_some_and(|above| level <= above) {
                        // A release that is named by its date.
                        break;
                    } else if unreleased.is_some() {
                        log.change = log.change.max(change_under(heading));
                    }
                }
                Event::Start(Tag::Item) => {
                    log.unreleased += u32::from(unreleased.is_some() && depth == 0);
                    depth += 1;
                }
                Event::End(TagEnd::Item) => depth -= 1,
                _ => {}
            }
        }
        log
    }
}

fn version_in(heading: &str) -> Option<Version> {
    Version::parse(regex!(r"[0-9]+\.[0-9]+(\.[0-9]+)?(-[a-z][0-9a-z.]*)?").find(heading)?.as_str())
}

fn change_under(heading: &str) -> Change {
    let says = |words: &[&str]| words.iter().any(|word| heading.contains(word));
    if says(&["breaking", "removed"]) {
        Change::Breaking
    } else if says(&["added", "feature", "changed", "deprecated"]) {
        Change::Feature
    } else {
        Change::Fix
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn version(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn versions_sort_by_number_with_prereleases_first() {
        let texts = ["0.9", "v0.10.0", "1.0.0-rc.2", "1.0.0-rc.10", "v1", "V1.0.1+build"];
        assert!(texts.map(version).is_sorted_by(|a, b| a < b));
        for text in ["", "v", "beta", "20260101", "2026-01-01", "1.2.3.4", "1..2"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }

    #[test]
    fn the_next_version_follows_the_largest_change() {
        let next = |text, change| version(text).next(change).to_string();
        assert_eq!(next("1.2.3", Change::Fix), "1.2.4");
        assert_eq!(next("1.2.3", Change::Feature), "1.3.0");
        assert_eq!(next("1.2.3", Change::Breaking), "2.0.0");
        assert_eq!(next("0.2.3", Change::Breaking), "0.3.0");
        assert_eq!(next("2.0.0-rc.1", Change::Feature), "2.0.0");
    }

    #[test]
    fn a_changelog_gives_its_unreleased_items_and_its_latest_version() {
        let text = "# Changelog\r\n\r\n- not a change\r\n\r\n## [Unreleased](x/v1.2.0...HEAD)\r\n### Added\r\n\
                    - one\r\n  - detail\r\n- two\r\n\r\n[1.2.0] - 2026-01-02\r\n---\r\n### Removed\r\n- old\r\n";
        let log = Changelog::parse("CHANGELOG.md", text);
        assert_eq!((log.unreleased, log.change), (2, Change::Feature));
        assert_eq!((log.upcoming, log.latest), (None, Some(version("1.2.0"))));
        let log = Changelog::parse("", "## 2.0 (unreleased)\n* x\n");
        assert_eq!((log.upcoming, log.latest), (Some(version("2.0")), None));
    }

    #[test]
    fn the_unreleased_section_ends_at_a_release_and_not_at_a_number_in_a_subheading() {
        let read = |rest| {
            let log = Changelog::parse("", &format!("## Unreleased\n- a\n{rest}"));
            (log.unreleased, log.change, log.latest)
        };
        let first = Some(version("1.0.1"));
        assert_eq!(read("### Needs Python 3.11\n- b\n## 1.0.1\n"), (2, Change::Fix, first.clone()));
        assert_eq!(read("### [1.0.1](link)\n- b\n"), (1, Change::Fix, first));
        assert_eq!(read("## 2026-01-02\n### Removed\n- b\n"), (1, Change::Fix, None));
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(4))]

        #[test]
        fn a_version_found_in_garbage_reads_back_and_has_a_later_one(text in r"(\n## |\n *- |Unreleased|\[|\]\(|v|[0-9]{1,19}|\.|-rc|\PC){0,40}") {
            let log = Changelog::parse("", &text);
            for found in [log.latest, log.upcoming, Version::parse(&text)].into_iter().flatten() {
                prop_assert!(found.next(log.change) > found);
                prop_assert_eq!(Version::parse(&found.to_string()), Some(found));
            }
        }
    }
}
