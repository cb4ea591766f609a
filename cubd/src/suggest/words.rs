//! Small pieces of wording.

use std::fmt::Display;

/// "1 task", "3 tasks".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// One line of at most `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    let start: String = text.chars().take(limit * 4).collect();
    let line = start.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit - 1).collect::<String>().trim_end().to_owned() + "…"
}

pub fn dollars(micro_usd: i64) -> String {
    format!("${:.2}", micro_usd as f64 / 1e6)
}
