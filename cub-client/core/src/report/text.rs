//! Small pieces of wording, and what keeps a user's text harmless.

use std::borrow::Cow;

use cub_proto::time::{from_wire, local_zone};
pub use cub_proto::words::{clip, count, some_of};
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

/// A word as it must be typed in a shell.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Cow::into_owned)
}

/// "2026-01-29 10:30" in the local zone, or nothing.
pub fn local_time(time: Option<prost_types::Timestamp>) -> String {
    let local = |time| local_zone().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string();
    time.and_then(from_wire).map(local).unwrap_or_default()
}

/// RFC 3339 in UTC, for JSON.
pub fn json_time(time: Option<prost_types::Timestamp>) -> Option<String> {
    time.and_then(from_wire).map(cub_proto::time::format)
}

/// Work may have been done where no model was seen. That is not the same as free.
pub fn cost_cell(amount: f64, tokens: u64, unpriced_tokens: u64) -> String {
    if amount > 0.0 || tokens > 0 {
        cub_proto::words::cost(amount, unpriced_tokens)
    } else {
        "-".to_owned()
    }
}
