//! Small pieces of wording that the daemon's messages and the client's reports share.

use std::borrow::Cow;
use std::fmt::Display;

/// At most `limit` characters, the last an ellipsis if any were dropped.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    Cow::Owned(format!("{}…", kept.trim_end()))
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

/// "$12.34". Below ten cents it has four places, so that a small cost does not read as none.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.1 {
        format!("${:.4}", amount.max(0.0001))
    } else {
        format!("${amount:.2}")
    }
}

/// Stands for the model in the spend of an agent that reports no usage.
pub const UNREPORTED: &str = "(usage not reported)";

/// As [`cost`], where some of the work may have been such an agent's.
pub fn cost_or_unknown(amount: f64, unpriced_tokens: u64, has_unknown: bool) -> String {
    match (has_unknown, amount > 0.0 || unpriced_tokens > 0) {
        (false, _) => cost(amount, unpriced_tokens),
        (true, false) => "unknown".to_owned(),
        (true, true) => format!("{} + unknown", cost(amount, unpriced_tokens)),
    }
}

/// A cost that says so when some of its tokens have no price.
pub fn cost(amount: f64, unpriced_tokens: u64) -> String {
    match (unpriced_tokens, amount > 0.0) {
        (0, _) => dollars(amount),
        (_, false) => "unpriced".to_owned(),
        (_, true) => format!("{} + unpriced", dollars(amount)),
    }
}

/// "950", "12.3k", "1.4M".
pub fn tokens(count: u64) -> String {
    let scale = [(1e9, "B"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(unit, _)| count as f64 >= unit * 0.99995);
    scale.map_or_else(
        || count.to_string(),
        |(unit, suffix)| format!("{:.1}{suffix}", count as f64 / unit),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cost_is_shown_as_free_unless_it_is() {
        let shown = [
            cost(0.0, 0),
            cost(0.000_001, 0),
            cost(0.0544, 0),
            cost(192.336, 0),
            cost(0.0, 9),
            cost(1.0, 9),
        ];
        assert_eq!(
            shown,
            ["$0.00", "$0.0001", "$0.0544", "$192.34", "unpriced", "$1.00 + unpriced"]
        );
    }

    #[test]
    fn counts_round_into_the_next_unit() {
        assert_eq!([999, 1000, 999_990, 1_453_429].map(tokens), ["999", "1.0k", "1.0M", "1.5M"]);
    }
}
