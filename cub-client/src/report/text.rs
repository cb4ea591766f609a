//! Small pieces of wording, and what keeps a user's text harmless.

use std::borrow::Cow;
use std::fmt::Display;

use cub_proto::time::from_wire;
use jiff::tz::TimeZone;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a character could move the cursor, start an escape sequence or reorder what follows.
fn is_unruly(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Keeps line breaks and tabs, and replaces what would command a terminal.
pub fn harmless(text: &str) -> String {
    let kept = |character: char| !is_unruly(character) || matches!(character, '\n' | '\t');
    text.replace("\r\n", "\n")
        .chars()
        .map(|character| if kept(character) { character } else { '\u{fffd}' })
        .collect()
}

/// Harmless text on a single line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unruly) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(harmless(&text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// At most `limit` characters, the last an ellipsis if any were dropped.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    Cow::Owned(format!("{}…", kept.trim_end()))
}

/// As [`clip`], by the columns that the text takes on a terminal.
pub fn clip_to_width(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return Cow::Borrowed(text);
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    Cow::Owned(text.chars().take_while(fits).chain(['…']).collect())
}

/// "1 task", "3 tasks".
pub fn count<N: Display>(number: N, noun: &str) -> String {
    let number = number.to_string();
    match (number.as_str(), noun.strip_suffix("ry")) {
        ("1", _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ries"),
        (_, None) => format!("{number} {noun}s"),
    }
}

/// "a, b and 3 more", where `total` counts them all.
pub fn some_of<S: AsRef<str>>(
    items: impl IntoIterator<Item = S>,
    shown: usize,
    total: usize,
) -> String {
    let named: Vec<String> =
        items.into_iter().take(shown).map(|item| item.as_ref().to_owned()).collect();
    match total.saturating_sub(named.len()) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// A word as it must be typed in a shell.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Cow::into_owned)
}

/// "2026-01-29 10:30" in the local zone, or nothing.
pub fn local_time(time: Option<prost_types::Timestamp>) -> String {
    let local = |time| TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string();
    time.and_then(from_wire).map(local).unwrap_or_default()
}

/// RFC 3339 in UTC, for JSON.
pub fn json_time(time: Option<prost_types::Timestamp>) -> Option<String> {
    let time = time.and_then(from_wire)?;
    Some(if time.subsec_microsecond() == 0 { format!("{time:.0}") } else { format!("{time:.6}") })
}
