//! Takes secrets and home paths out of text that cub stores or publishes.

mod home;
mod labelled;
mod shapes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use regex::Regex;
use serde_json::Value;

use crate::base::Order;

const HIDDEN: &str = "[redacted]";

/// `text` with each secret replaced. It is borrowed if there was none.
pub fn clean(text: &str) -> Cow<'_, str> {
    let lower = text.to_ascii_lowercase();
    let mut found = shapes::tokens(text, &lower);
    found.extend(shapes::by_place(text, &lower));
    found.extend(labelled::find(text, &lower));
    hide(text, found)
}

/// As [`clean`], for text that may well speak of passwords: only keys and providers' tokens go.
pub fn clean_tokens(text: &str) -> Cow<'_, str> {
    hide(text, sure_tokens(text))
}

/// What [`clean_tokens`] would replace.
pub fn tokens(text: &str) -> Vec<&str> {
    sure_tokens(text).into_iter().map(|at| &text[at]).collect()
}

/// Without examples, and without code or prose that quotes the first and last line of a key.
fn sure_tokens(text: &str) -> Vec<Range<usize>> {
    let mut found = shapes::tokens(text, &text.to_ascii_lowercase());
    found.retain(|at| {
        let token = &text[at.clone()];
        let mut runs = token.split(|it: char| !it.is_ascii_alphanumeric() && !"+/".contains(it));
        let is_example = ["EXAMPLE", "xxxxxxxx", "XXXXXXXX"].iter().any(|it| token.contains(it));
        !is_example && (!token.starts_with("-----") || runs.any(|run| run.len() >= 48))
    });
    found
}

fn hide(text: &str, mut found: Vec<Range<usize>>) -> Cow<'_, str> {
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.order_by_key(|secret| secret.start);
    let (mut cleaned, mut done) = (String::new(), 0);
    for secret in found {
        if secret.start >= done {
            cleaned.extend([&text[done..secret.start], HIDDEN]);
        }
        done = done.max(secret.end);
    }
    Cow::Owned(cleaned + &text[done..])
}

/// As [`clean`], with the project's paths made relative and home folders as `~`.
pub fn redact(text: &str, root: &Path) -> String {
    clean(&home::shorten(text, root)).into_owned()
}

/// A record of an event, with the fields that people and agents word cleaned.
pub fn clean_prose(mut record: Value) -> Value {
    for key in ["message", "reason", "title"] {
        if let Some(Value::String(text)) = record.get_mut(key) {
            *text = clean(text).into_owned();
        }
    }
    record
}

/// What to tell whoever typed `text`, if it holds a secret.
pub fn warning(text: &str) -> Option<String> {
    matches!(clean(text), Cow::Owned(_)).then(|| {
        format!("text that looks like a secret was replaced with {HIDDEN}. Give the name of its variable, not its value")
    })
}

/// A pattern that is compiled only once a text has one of its keywords. Compiling costs more than
/// most commands, and most texts have none.
struct Rule {
    /// In lower case, between `|`.
    keywords: &'static str,
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

impl Rule {
    const fn new(keywords: &'static str, pattern: &'static str) -> Self {
        Self { keywords, pattern, compiled: OnceLock::new() }
    }

    /// `lower` is the text in lower case.
    fn regex_for(&self, lower: &str) -> Option<&Regex> {
        let compile = || Regex::new(self.pattern).expect("the patterns are constant");
        let applies = self.keywords.split('|').any(|keyword| lower.contains(keyword));
        applies.then(|| self.compiled.get_or_init(compile))
    }
}
