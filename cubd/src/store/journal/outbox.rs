//! `local/outbox/`: what a process could not put in the journal itself, a file for each batch.
//!
//! `cub-hook` leaves hook events that no daemon acknowledged. A daemon in a sandbox that keeps
//! `.git` read-only leaves journal events. Files are renamed into place, and their names sort by time.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use cub_proto::{Result, Store};

use crate::files;
use crate::model::event::Event;

pub fn folder(store: &Store) -> PathBuf {
    store.local().join("outbox")
}

fn files_ending(store: &Store, ending: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder(store)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == ending));
    paths.sort();
    paths
}

/// The files of the hook events that wait, oldest first.
pub fn hook_events(store: &Store) -> Vec<PathBuf> {
    files_ending(store, "event")
}

/// A file that is gone has just been moved in, and one that cannot be parsed is left for a person.
pub(super) fn read_events(store: &Store) -> Vec<(PathBuf, Vec<Event>)> {
    let read = |path: PathBuf| {
        let events = serde_json::from_slice(&files::read_optional(&path).ok()??).ok()?;
        Some((path, events))
    };
    files_ending(store, "json").into_iter().filter_map(read).collect()
}

pub(super) fn keep_events(store: &Store, events: &[Event]) -> Result<()> {
    store.create_local()?;
    let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let name = format!("{nanoseconds:020}-{}.json", fastrand::u32(..));
    let body = serde_json::to_vec(events).map_err(std::io::Error::from)?;
    files::write_atomic_unsynced(&folder(store).join(name), &body)
}
