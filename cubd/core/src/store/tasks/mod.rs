//! `tasks.jsonl`, read generously and written back with all that cub does not know intact.

mod cache;
pub mod deleted;
mod encoding;
mod file;
mod index;
mod problems;
mod splice;

pub use cache::TaskFileCache;
pub use encoding::text_of;
pub use file::TaskFile;
pub use index::Index;
pub use problems::{Problem, ProblemKind};
pub use splice::Staged;

pub const FILE_NAME: &str = "tasks.jsonl";
pub const MAX_FILE_BYTES: u64 = 1 << 30;

#[cfg(test)]
mod tests;
