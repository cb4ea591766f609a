//! The record of what was done for each task and what it cost.
//!
//! A report is the tracked entries with the journal's attempts that they lack. Those are written
//! into an entry at a task write on a branch that has the task's close.

mod by_hand;
mod entry;
mod folder;
pub mod index;
mod merge;
mod publish;
mod query;
mod read;
mod reconcile;
mod row;
mod run_prices;
mod stats;
#[cfg(test)]
mod tests;
mod update;
mod wire;
mod write;

pub use by_hand::record_work_by_hand;
pub use entry::{Attempt, Commit, Entry, TaskSnapshot, Time, Verification};
pub use folder::file_stem;
pub use merge::merge_entries;
pub use publish::{show_moves, write_attempts};
pub use query::is_named;
pub use read::{Ledger, path_of, tracked_entry, warm};
pub use reconcile::reconcile;
pub use row::planning_entry;
pub use update::{Finish, Update};
pub use wire::structure;
pub use write::{add_files, record, record_provisionally, set_stage};
