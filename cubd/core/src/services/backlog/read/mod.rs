//! Answers to questions about tasks. Each is a pure function of a backlog.

mod batches;
mod blocked;
mod brief;
mod counts;
mod drawing;
mod filter;
mod list;
mod order;
mod show;
mod status;

pub use batches::batches;
pub use blocked::list_blocked;
pub use brief::get_brief;
pub use counts::{count_tasks, list_labels};
pub use drawing::get_graph;
pub use filter::Filter;
pub use list::{list_ready, list_tasks};
pub use show::{get_task, get_task_text};
pub use status::status;

/// A request's limit as a number of rows: 0 means all.
pub fn rows(limit: u32) -> usize {
    if limit == 0 { usize::MAX } else { limit as usize }
}
