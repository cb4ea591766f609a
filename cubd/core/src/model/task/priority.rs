//! The ways to write a priority, from 0, the most urgent, to 4.

pub const DEFAULT: u8 = 2;

pub fn name(priority: u8) -> &'static str {
    ["P0", "P1", "P2", "P3", "P4"][usize::from(priority.min(4))]
}

/// `1`, `1.0`, `"1"`, `"P1"` or `"p1"`.
pub fn parse(text: &str) -> Option<u8> {
    let number = text.trim().trim_start_matches(['P', 'p']).trim_end_matches(".0");
    number.parse().ok().filter(|priority| *priority <= 4)
}

/// As a plan or another tracker may give it, such as `**High**` or `P1 (blocks the release)`.
pub fn from_words(value: &str) -> Option<u8> {
    let first =
        value.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())?.to_lowercase();
    let bare = value.trim_start_matches(|c: char| c.is_whitespace() || "*`\"'[].".contains(c));
    if bare.starts_with('-') {
        return None;
    }
    cub_proto::labels::priority_named(&first).or_else(|| parse(&first))
}
