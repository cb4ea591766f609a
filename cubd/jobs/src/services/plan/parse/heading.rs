//! The line that opens an epic or a task: a keyword, an id or a number, a title, and asides.

use std::sync::LazyLock;

use cub_proto::words::clip;
use regex::{Regex, regex};

use super::field::{self, Field};
use super::{lines, pattern};

#[derive(Debug, Default, PartialEq)]
pub struct Heading {
    pub is_epic: bool,
    pub id: Option<String>,
    pub number: Option<String>,
    pub title: String,
    /// From `[P0]` or `(depends on: a)` after the title.
    pub fields: Vec<(Field, String)>,
}

impl Heading {
    pub fn is_named(&self) -> bool {
        self.id.is_some() || self.number.is_some()
    }

    pub fn has_sure_id(&self) -> bool {
        self.id.as_deref().is_some_and(is_surely_id)
    }
    fn or_titled(self, text: &str) -> Self {
        if self.title.is_empty() { Self { title: text.to_owned(), ..self } } else { self }
    }
}

const LONGEST_TITLE: usize = 100;
const SEPARATORS: [char; 4] = [':', '-', '–', '—'];

/// `Task: id - Title`, `Epic id: Title`, `Task 2.1 – Title` and their like, but not `Task Overview`.
pub fn with_keyword(text: &str) -> Option<Heading> {
    let keyword =
        regex!(r"(?i)^(?:\[[ x]\]|\W)*(?:(\d[\d.]*)\)?\s+)?(epic|task)(\s*[:–—]|\s+-\s|\s)\s*(.*)");
    let struck = text.strip_prefix("~~").and_then(|text| text.strip_suffix("~~"));
    let found = keyword.captures(struck.unwrap_or(text))?;
    let mut heading = split(&found[4]);
    if struck.is_some() || text.starts_with("[x]") || text.starts_with("[X]") {
        heading.fields.push((Field::Status, "done".to_owned()));
    }
    if found[3].trim().is_empty() && !heading.is_named() {
        return None;
    }
    heading.is_epic = found[2].eq_ignore_ascii_case("epic");
    let counted = found.get(1).map(|number| number.as_str().trim_end_matches('.').to_owned());
    heading.number = heading.number.or(counted);
    Some(heading)
}

/// `Story 1.2: Title` or `Bug: Title`: a task, or an epic if it holds tasks.
pub fn with_kind(text: &str) -> Option<Heading> {
    let found =
        regex!(r"(?i)^\W*(?:user )?(story|feature|bug|chore|spike)(?:\s*:\s*(.*)|\s+(#?\d.*))")
            .captures(text)?;
    let mut heading = split(found.get(2).or(found.get(3))?.as_str());
    if field::task_type(&found[1]).is_some() {
        heading.fields.push((Field::Type, found[1].to_owned()));
    }
    Some(heading)
}

static STAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\W*(?i:(phase|part|stage|milestone|wave|sprint)|step|change|fix|commit|pr)\s+#?",
        r"(\d+(?:\.\d+)*[a-z]?|[A-Z]|[IVX]+)(?:\s*(?:[:–—]|[.)-](?:\s|$)|$)|\s+(\(|[A-Z]))|^(?i:step):",
    ))
});

/// `Step 2: Title`, `Phase 1 – Title` or `Part B: Title`.
pub fn stage(text: &str) -> Option<Heading> {
    let found = STAGE.captures(text)?;
    let rest = &text[found.get(3).map_or(found[0].len(), |first| first.start())..];
    Some(after_number(found.get(2).map(|number| number.as_str().to_owned()), rest).or_titled(text))
}

/// Whether it is a stage of the kind that may hold several steps.
pub fn is_phase(text: &str) -> bool {
    STAGE.captures(text).is_some_and(|found| found.get(1).is_some())
}

/// A stage, or `3. Title`.
pub fn numbered(text: &str) -> Option<Heading> {
    stage(text).or_else(|| {
        let heading = split(text.trim_start_matches(|c: char| !c.is_alphanumeric()));
        heading.number.is_some().then(|| heading.or_titled(text))
    })
}

/// A step in a list, which can be a whole paragraph: its title is the bold words that it begins
/// with, or its first sentence.
pub fn listed(markdown: &str) -> Heading {
    let read = |markdown: &str| {
        let text = lines::inline(markdown);
        numbered(&text).unwrap_or_else(|| titled(&text))
    };
    let mut heading = read(markdown);
    let bold = markdown.strip_prefix("**").and_then(|rest| rest.split_once("**"));
    let lead = bold
        .map(|(bold, _)| read(bold).title)
        .filter(|lead| lead.contains(' ') && heading.title.starts_with(lead.as_str()));
    let whole = heading.title.trim_end_matches([':', '.']);
    let sentence = lead.as_deref().unwrap_or(whole).split(". ").next().unwrap_or_default();
    let title = clip(sentence.trim_end_matches([':', '.']), LONGEST_TITLE).into_owned();
    if title != whole {
        heading.fields.insert(0, (Field::Context, markdown.to_owned()));
    }
    Heading { title, ..heading }
}

/// Reads what follows the keyword.
pub fn split(text: &str) -> Heading {
    let number = regex!(
        r"^#?(\d+(?:\.\d+)+[a-z]?(?:[.):]|\s|$)|\d+[a-z]?(?:[.)](?:\s|$)|:|\s*[–—]|\s+-\s|\s+\(|$))"
    );
    let text = text.trim();
    let Some(found) = number.captures(text) else { return after_number(None, text) };
    let number = found[1].trim_end_matches(|c: char| !c.is_alphanumeric());
    after_number(Some(number.to_owned()), &text[found[0].trim_end_matches('(').len()..])
}

fn after_number(number: Option<String>, text: &str) -> Heading {
    let name = regex!(
        r"^([`\[(]?)([A-Za-z](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?)[`\])]?(\s*:(?:\s|$)|\s*[–—]|\s+--?(?:\s|$)|\s|$)"
    );
    let mut text = text.trim();
    if number.is_some() && !text.starts_with("--") {
        text = text.trim_start_matches(SEPARATORS).trim_start();
    }
    let named = name.captures(text).filter(|found| {
        let name = &found[2];
        match found[3].trim() {
            // In `2. user-service: add a route`, the number already names the task.
            _ if number.is_some() && !name.contains(|c: char| c.is_ascii_digit()) => false,
            _ if number.is_some() && !name.contains('-') => false,
            "" => is_surely_id(name) || (&found[1] == "[" && is_likely_id(name)),
            ":" => is_likely_id(name),
            // The Python tool takes any lower-case word before a dash.
            _ => is_likely_id(name) || (is_lower_case(name) && !is_file(name)),
        }
    });
    let rest = &text[named.as_ref().map_or(0, |found| found[0].len())..];
    Heading { number, id: named.map(|found| found[2].to_owned()), ..titled(rest) }
}

/// A title, and the fields that are written after it.
pub fn titled(text: &str) -> Heading {
    let mut fields = Vec::new();
    let mut title = text.trim();
    while let Some((rest, aside)) = last_aside(title) {
        fields.extend(aside);
        title = rest;
    }
    let (title, trailing) = field::split_off(title);
    fields.extend(trailing);
    Heading { title: title.to_owned(), fields, ..Heading::default() }
}

fn last_aside(title: &str) -> Option<(&str, Vec<(Field, String)>)> {
    let bare =
        regex!(r"(?i)^(?:(p\d)(?:[,;]\s*|$))?(?:(depends on|blocked by|blocks):?\s+(.*\d.*))?$");
    let done = || vec![(Field::Status, "done".to_owned())];
    if let Some(rest) = title.strip_suffix('✅') {
        return Some((rest.trim_end(), done()));
    }
    let aside = regex!(r"\s*[\[(]([^\[\]()]+)[\])]$").captures(title)?;
    let fields = match bare.captures(&aside[1]) {
        Some(bare) => {
            let priority = bare.get(1).map(|value| (Field::Priority, value));
            let link = bare.get(2).and_then(|name| Field::named(name.as_str())).zip(bare.get(3));
            let fields = priority.into_iter().chain(link);
            fields.map(|(field, value)| (field, value.as_str().to_owned())).collect()
        }
        None if field::is_done(&aside[1]) => done(),
        None => field::read(&aside[1]),
    };
    (!fields.is_empty()).then(|| (&title[..title.len() - aside[0].len()], fields))
}

/// `app-k7m.2`: nothing else looks like it.
fn is_surely_id(name: &str) -> bool {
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
