//! The line that opens an epic or a task: a keyword, an id or a number, a title, and asides.

use std::sync::LazyLock;

use regex::Regex;

use super::field::{self, Field};
use super::pattern;

#[derive(Debug, Default, PartialEq)]
pub struct Heading {
    pub is_epic: bool,
    pub id: Option<String>,
    pub number: Option<String>,
    pub title: String,
    /// From `[P0]` or `(depends on: a)` after the title.
    pub fields: Vec<(Field, String)>,
}

const SEPARATORS: [char; 4] = [':', '-', '–', '—'];

/// `Task: id - Title`, `Epic id: Title`, `Task 2.1 – Title` and their like, but not `Task Overview`.
pub fn with_keyword(text: &str) -> Option<Heading> {
    static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^(?:\[[ x]\]|\W)*(?:(\d[\d.]*)\)?\s+)?(epic|task)(\s*[:–—]|\s+-\s|\s)\s*(.*)")
    });
    let found = KEYWORD.captures(text)?;
    let mut heading = split(&found[4]);
    if found[3].trim().is_empty() && heading.id.is_none() && heading.number.is_none() {
        return None;
    }
    heading.is_epic = found[2].eq_ignore_ascii_case("epic");
    let counted = found.get(1).map(|number| number.as_str().trim_end_matches('.').to_owned());
    heading.number = heading.number.or(counted);
    Some(heading)
}

/// `Step 2: Title`, `Phase 1 – Title` or `3. Title`.
pub fn numbered(text: &str) -> Option<Heading> {
    static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^\W*(?:(?:step|phase|part|stage|milestone|change)\s+)?(\d.*)")
    });
    let mut heading = split(&COUNTED.captures(text)?[1]);
    if heading.title.is_empty() {
        heading.title = text.to_owned();
    }
    heading.number.is_some().then_some(heading)
}

/// Reads what follows the keyword.
pub fn split(text: &str) -> Heading {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^#?(\d+(?:\.\d+)+[a-z]?(?:[.):]|\s|$)|\d+[a-z]?(?:[.)](?:\s|$)|:|\s*[–—]|\s+-\s|\s+\(|$))",
        )
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^([`\[(]?)([A-Za-z](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?)[`\])]?(\s*:(?:\s|$)|\s*[–—]|\s+--?(?:\s|$)|\s|$)",
        )
    });
    let mut heading = Heading::default();
    let mut rest = text.trim();
    if let Some(found) = NUMBER.captures(rest) {
        let number = found[1].trim_end_matches(|c: char| !c.is_alphanumeric());
        heading.number = Some(number.to_owned());
        let taken = found[0].trim_end_matches('(').len();
        rest = rest[taken..].trim_start().trim_start_matches(SEPARATORS).trim_start();
    }
    if let Some(found) = NAME.captures(rest) {
        let (name, separator) = (&found[2], found[3].trim());
        let is_id = match separator {
            "" => is_surely_id(name) || (&found[1] == "[" && is_likely_id(name)),
            ":" => is_likely_id(name),
            // The Python tool takes any lower-case word before a dash.
            _ => is_likely_id(name) || (is_lower_case(name) && !is_file(name)),
        };
        if is_id {
            heading.id = Some(name.to_owned());
            rest = rest[found[0].len()..].trim_start();
        }
    }
    while let Some((title, fields)) = last_aside(rest) {
        heading.fields.extend(fields);
        rest = title;
    }
    heading.title = rest.to_owned();
    heading
}

fn last_aside(title: &str) -> Option<(&str, Vec<(Field, String)>)> {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*[\[(]([^\[\]()]+)[\])]$"));
    static BARE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^(?:(p\d)$|(depends on|blocked by|blocks)\s+(.*\d.*))"));
    let aside = ASIDE.captures(title)?;
    let fields = match BARE.captures(&aside[1]) {
        Some(bare) if bare.get(1).is_some() => vec![(Field::Priority, bare[1].to_owned())],
        Some(bare) => vec![(Field::named(&bare[2])?, bare[3].to_owned())],
        None => field::read(&aside[1]),
    };
    (!fields.is_empty()).then(|| (&title[..title.len() - aside[0].len()], fields))
}

/// `app-k7m.2`: nothing else looks like it.
pub fn is_surely_id(name: &str) -> bool {
    let numbered =
        name.rsplit_once('.').is_some_and(|(_, end)| end.bytes().all(|byte| byte.is_ascii_digit()));
    numbered && name.contains('-')
}

/// `AUTH-12`, `app-login` or `T3`, but not `OAuth2`, `Sign-in` or `my-file.rs`.
pub fn is_likely_id(name: &str) -> bool {
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    let tail = name.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let is_short = name.len() - tail.len() <= 2
        && tail.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    !is_file(name)
        && if name.contains('-') { has_digit || is_lower_case(name) } else { has_digit && is_short }
}

fn is_lower_case(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
}

fn is_file(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, end)| end.len() > 1 && end.bytes().all(|byte| byte.is_ascii_alphabetic()))
}
