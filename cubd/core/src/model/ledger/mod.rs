//! A task's ledger entry, and the rules for adding to it.

mod days;
mod entry;
mod merge;
mod update;
mod verdict;
mod work;

pub use days::Days;
pub use entry::*;
pub use update::{Finish, Totals, Update, with_attempts};
pub use verdict::{Ruling, Verdict};
pub use work::{Fate, Work, equal_parts};

/// Whether `typed` is `id`, or `id` without its prefix.
pub fn is_named(id: &str, typed: &str) -> bool {
    id.strip_suffix(typed).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('-'))
}

/// The id and title of the entry that holds what a plan cost.
pub fn planning_entry(slug: &str) -> (String, String) {
    (format!("plan-{slug}"), format!("Plan {slug}"))
}

pub fn is_planning(id: &str, title: &str) -> bool {
    id.strip_prefix("plan-").is_some_and(|slug| title == planning_entry(slug).1)
}
