//! `local/outbox/`: what a process could not put in the journal itself, a file for each batch.
//!
//! `cub-hook` leaves hook events that no daemon acknowledged. A daemon in a sandbox that keeps
//! `.git` read-only leaves journal events. Files are renamed into place, and their names sort by time.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use cub_proto::{Result, Store};

use crate::base::files;
use crate::model::event::Event;

pub fn folder(store: &Store) -> PathBuf {
    store.local().join("outbox")
}

/// The files of the hook events that wait, oldest first. cub 1.0 left its own in `spool/`.
pub fn hook_events(store: &Store) -> Vec<PathBuf> {
    [store.local().join("spool"), folder(store)]
        .map(|it| files::with_extension(&it, "event"))
        .concat()
}

/// A file that is gone has just been moved in, and one that cannot be parsed is left for a person.
pub(super) fn read_events(store: &Store) -> Vec<(PathBuf, Vec<Event>)> {
    let read = |path: PathBuf| {
        let events = serde_json::from_slice(&files::read_optional(&path).ok()??).ok()?;
        Some((path, events))
    };
    files::with_extension(&folder(store), "json").into_iter().filter_map(read).collect()
}

pub(super) fn keep_events(store: &Store, events: &[Event]) -> Result<()> {
    store.create_local()?;
    let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let name = format!("{nanoseconds:020}-{}.json", fastrand::u32(..));
    let body = serde_json::to_vec(events).map_err(std::io::Error::from)?;
    files::write_atomic_unsynced(&folder(store).join(name), &body)
}
