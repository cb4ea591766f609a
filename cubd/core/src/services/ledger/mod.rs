//! The record of what was done for each task and what it cost.
//!
//! A report is the tracked entries with the journal's attempts that they lack. Those are written
//! into an entry at a task write on a branch that has the task's close.

mod by_hand;
mod epics;
mod forecast;
mod groups;
mod members;
mod publish;
mod query;
mod read;
mod reconcile;
mod run_prices;
mod stats;
mod summary;
mod value;
mod wire;
mod write;

pub use by_hand::{finish_by_hand, is_close_by_hand};
pub use publish::{show_moves, write_attempts};
pub use read::Ledger;
pub use reconcile::reconcile;
pub use wire::structure;
pub use write::{add_files, record, record_provisionally, set_stage, sign};
