//! `tasks.jsonl`, read generously and written back with all that cub does not know intact.

mod cache;
pub mod deleted;
mod encoding;
mod fields;
mod file;
mod problems;
mod record;
mod splice;
mod task;

pub use cache::TaskFileCache;
pub use encoding::text_of;
pub use file::{TaskFile, Tasks};
pub use problems::{Problem, ProblemKind};
pub use record::Record;
pub use splice::Staged;
pub use task::{Details, Task};

pub const FILE_NAME: &str = "tasks.jsonl";
pub const MAX_RECORD_BYTES: usize = 4 << 20;
pub const MAX_FILE_BYTES: u64 = 1 << 30;

#[cfg(test)]
mod tests;
