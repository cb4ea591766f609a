//! The conversations that work in this repository, and what each did for which task.
//!
//! Hook events and task writes only add to the journal. Everything else follows from that and the
//! harness's transcript, and can be worked out again at any time.

mod changes;
pub mod commits;
mod import;
mod intake;
mod left;
mod moves;
mod notes;
mod reflog;
mod report;
mod resets;
mod tallies;

pub use changes::changed_unseen;
pub use import::{import, import_again};
pub use intake::{Delivery, apply};
pub use moves::{after_moves, is_in_run, session_of, was_alone};
pub use notes::{log_note, tell};
pub use report::{get, last_events, latest_approved_plan, list, one_named, unread_warning};
pub use tallies::{add_up, bring_up_to_date, prices};
