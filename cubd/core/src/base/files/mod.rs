//! Reads, writes and locks files so that no crash, race or editor loses data.

mod atomic;
pub mod cached;
pub mod jsonc;
mod lock;
mod stamp;
mod text;

use std::path::{Path, PathBuf};

use crate::base::Ordered;

pub use atomic::{Draft, append_line, write_atomic, write_atomic_unsynced, write_if_changed};
pub use lock::FileLock;
pub use stamp::{Stamp, read_stamped};
pub use text::{parse_json, read_json, read_optional, read_text};

/// What is in a folder, in no order. Nothing if it cannot be read.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Those of [`paths_in`] with this extension, in order of name.
pub fn with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let has_it = |path: &PathBuf| path.extension().is_some_and(|end| end == extension);
    paths_in(folder).filter(has_it).ordered().collect()
}

/// When a file last changed, if that can be read.
pub fn modified(path: &Path) -> Option<jiff::Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
