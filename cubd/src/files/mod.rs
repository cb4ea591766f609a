//! Reads, writes and locks files so that no crash, race or editor loses data.

mod atomic;
mod cached;
pub mod jsonc;
mod lock;
mod stamp;
mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use atomic::{
    Draft, append_line, write_atomic, write_atomic_unsynced, write_atomic_with, write_if_changed,
};
pub use cached::Cached;
pub use lock::FileLock;
pub use stamp::{Stamp, read_stamped};
pub use text::{decode, parse_json, read_optional, read_text};

/// Locks a cache. One that a panic left behind is still checked against its files before use.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
