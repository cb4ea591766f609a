//! Files, locks, processes, git, the clock and settings. Nothing here knows what a task is.

pub mod clock;
pub mod config;
pub mod files;
pub mod git;
pub mod heap;
pub mod machine;
pub mod order;
pub mod process;
pub mod project;
pub mod secrets;
#[cfg(any(test, feature = "testing"))]
pub mod testing;

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use encoding_rs::{UTF_8, WINDOWS_1252};
pub use order::{Order, Ordered};
pub use project::Project;

/// Text in the encoding that its byte order mark names. Without one it is UTF-8, or Windows-1252
/// where it cannot be.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8).decode(bytes).0
}

/// Requests and callers give an empty text for one that is absent.
pub fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// Does both at once, or in turn where no thread can be had.
pub fn side_by_side<A: Send, B>(aside: impl Fn() -> A + Sync, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, &aside);
        let own = here();
        (helper.ok().and_then(|helper| helper.join().ok()).unwrap_or_else(&aside), own)
    })
}

/// Locks a cache. One that a panic left behind is still checked against its files before use.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
