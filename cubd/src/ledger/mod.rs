//! The record of what was done for each task and what it cost.
//!
//! [`record`] is the one way to change a tracked entry. Sessions only [`waiting::put`] their
//! figures in `local/`, from where every read lays them over the entries and a task write folds
//! them in.

mod entry;
mod fold;
mod folder;
pub mod index;
mod merge;
mod query;
mod read;
mod row;
mod stats;
#[cfg(test)]
mod tests;
mod update;
pub mod waiting;
mod wire;
mod write;

pub use entry::{Attempt, Commit, Entry, TaskSnapshot, Time, Verification};
pub use fold::{awaits_merge, fold, fold_waiting, missed_closes, name_epics, newly_priced};
pub use folder::file_stem;
pub use merge::merge_entries;
pub use query::{export, is_named, list, show};
pub use read::{entry, path_of, warm};
pub use row::planning_entry;
pub use stats::{stats, totals};
pub use update::{Finish, Update};
pub use wire::structure;
pub use write::{record, reopen, set_stage};
