//! Reads, writes and locks files so that no crash, race or editor loses data.

mod atomic;
pub mod jsonc;
mod lock;
mod stamp;
mod text;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

pub use atomic::{
    Draft, append_line, write_atomic, write_atomic_unsynced, write_atomic_with, write_if_changed,
};
pub use lock::FileLock;
pub use stamp::{Stamp, read_stamped};
pub use text::{decode, parse_json, read_optional, read_text};

/// A number that stands for a value's JSON, and is the same in every build.
pub fn digest(value: &impl serde::Serialize) -> i64 {
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hash[..8].iter().fold(0, |number, &byte| number << 8 | i64::from(byte))
}

/// What is in a folder, in no order. Nothing if it cannot be read.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Locks a cache. One that a panic left behind is still checked against its files before use.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
