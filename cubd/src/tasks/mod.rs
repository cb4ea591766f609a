//! Tasks: what the graph makes of them, and every way to read or change them.

mod backlog;
mod claims;
mod ids;
mod load;
pub mod read;
mod view;
pub mod write;

pub use backlog::Backlog;
pub use ids::{id_prefix, prefix_from_name};
pub use load::{backlog, task_file};
pub use view::TaskView;
pub use write::{Edit, Edited, edit, preview};
