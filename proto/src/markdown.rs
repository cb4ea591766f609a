//! The limit on nesting that every reader of Markdown keeps. The parser's time grows with a
//! document's depth times its length.

use std::borrow::Cow;
use std::ops::Range;

/// The last column for the marker of a list item or a quote: 100 levels of `- `.
pub const MAX_MARKER_COLUMN: usize = 200;

/// Whether the line opens a list item or a quote past the limit.
pub fn is_too_deep(line: &str) -> bool {
    excess(line).is_some()
}

/// The text without the markers that are past the limit. Every line keeps its number and its words.
pub fn flatten(text: &str) -> Cow<'_, str> {
    let lines = || text.split_inclusive(['\n', '\r']);
    if !lines().any(is_too_deep) {
        return Cow::Borrowed(text);
    }
    let pieces = |line| {
        let cut = excess(line).unwrap_or(0..0);
        [&line[..cut.start], &line[cut.end..]]
    };
    Cow::Owned(lines().flat_map(pieces).collect())
}

/// From the first marker that is past the limit to the line's first word.
fn excess(line: &str) -> Option<Range<usize>> {
    let bytes = line.as_bytes();
    let (mut at, mut column, mut first) = (0, 0, None);
    loop {
        let rest = &bytes[at..];
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_spaced = |length: usize| rest.get(length).is_none_or(u8::is_ascii_whitespace);
        let (length, is_marker) = match (digits, rest.get(digits)) {
            (0, Some(b' ' | b'\t')) => (1, false),
            (0, Some(b'>')) => (1, true),
            (0, Some(b'-' | b'+' | b'*')) if is_spaced(1) => (1, true),
            (1.., Some(b'.' | b')')) if is_spaced(digits + 1) => (digits + 1, true),
            _ => return first.map(|first| first..at),
        };
        if is_marker && column >= MAX_MARKER_COLUMN {
            first.get_or_insert(at);
        }
        column += if rest[0] == b'\t' { 4 - column % 4 } else { length };
        at += length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_marker_counts_and_so_does_indentation() {
        for marker in ["- ", "* ", "+\t", ">", "> ", "1. ", "23) ", "> - "] {
            assert!(is_too_deep(&format!("{}x", marker.repeat(201))), "{marker}");
            assert!(!is_too_deep(&format!("{}x", marker.repeat(50))), "{marker}");
        }
        assert!(is_too_deep(&format!("{}- x", "\t".repeat(50))));
        for line in ["-".repeat(500), " ".repeat(500) + "x", "a - ".repeat(500), "- ".repeat(100)] {
            assert!(!is_too_deep(&line), "{line}");
        }
    }

    #[test]
    fn flattening_keeps_lines_and_words() {
        let text = |depth| format!("a\r{}é - b\r\nc\n", "- ".repeat(depth));
        assert_eq!(flatten(&text(30_000)), text(100));
    }
}
