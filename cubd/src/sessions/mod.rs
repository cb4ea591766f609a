//! The conversations that work in this checkout, and what each did for which task.
//!
//! Hook events and task writes only append to a session's forensics. Everything else follows from
//! those and the harness's transcript, and can be worked out again at any time.

mod attribution;
mod binding;
mod by_hand;
mod changes;
mod commits;
mod event;
mod forensics;
mod intake;
mod lapses;
mod live;
mod moves;
mod notes;
mod reconcile;
mod report;
mod resets;
mod tally;
mod worktrees;

pub use event::{Delivery, Event};
pub use intake::apply;
pub use live::catch_up;
pub use moves::after_task_write;
pub use notes::{add_files, charge_to, end_charge, log_note};
pub use reconcile::reconcile;
pub use report::{get, is_recorded, last_events, latest_approved_plan, list, spent_on_no_task};
