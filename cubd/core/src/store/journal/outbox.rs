//! `local/outbox/`: what a process could not put in the journal itself, a file for each batch.
//!
//! `cub-hook` leaves hook events that no daemon acknowledged. A daemon in a sandbox that keeps
//! `.git` read-only leaves journal events. Files are renamed into place, and their names sort by time.
//!
//! `git clean` and `git worktree remove` reach that folder, so each file has a spare: a hook event's in
//! git's folder, and journal events' in the user's runtime folder, which only a restart clears.
//! Whichever is found counts once.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use cub_proto::endpoint::{runtime_folder, secure_folder};
use cub_proto::{Result, Store};
use rustix::fs::Access;

use crate::base::{Order, files};
use crate::model::digest::json_digest;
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

/// The spares of hook events, oldest first, by the name of their worktree. A process that could not
/// remove them, or whose own worktree is gone, gets none.
pub fn spare_hook_events(store: &Store) -> BTreeMap<String, Vec<PathBuf>> {
    let mut spares = BTreeMap::<_, Vec<_>>::new();
    let may_write = |folder: &PathBuf| rustix::fs::access(folder, Access::WRITE_OK).is_ok();
    let folder = store.spare_outbox().map(|(folder, _)| folder).filter(may_write);
    let folder = folder.filter(|_| store.root().exists());
    for path in folder.iter().flat_map(|folder| files::with_extension(folder, "event")) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let worktree = stem.split_once('.').unwrap_or_default().1.to_owned();
        spares.entry(worktree).or_default().push(path);
    }
    spares
}

/// The first copy of this spare in a private store, which outlasts the worktree.
pub fn private_copy(store: &Store, spare: &Path) -> Option<PathBuf> {
    let (name, worktree) = spare.file_stem()?.to_str()?.split_once('.')?;
    Some(store.private_local_of(worktree)?.join(format!("outbox/{name}.event")))
}

/// A file that is gone has just been moved in, and one that cannot be parsed is left for a person.
pub(super) fn read_events<'a>(
    stores: impl Iterator<Item = &'a Store>,
    journal: &Path,
) -> Vec<(PathBuf, Vec<Event>)> {
    let mut paths = Vec::from_iter(files::paths_in(&runtime_folder().join("outbox")));
    if !paths.is_empty() {
        let ending = ending_of_copies(journal);
        paths.retain(|path| path.extension().is_some_and(|it| ending.as_deref() == it.to_str()));
    }
    paths.extend(stores.flat_map(|store| files::with_extension(&folder(store), "json")));
    paths.order_by(|a, b| a.file_name().cmp(&b.file_name()));
    paths.into_iter().filter_map(|path| Some((path.clone(), files::read_json(&path)?))).collect()
}

pub(super) fn keep_events(store: &Store, journal: &Path, events: &[Event]) -> Result<()> {
    store.create_local()?;
    let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let name = format!("{nanoseconds:020}-{}", fastrand::u32(..));
    let body = serde_json::to_vec(events).map_err(std::io::Error::from)?;
    files::write_atomic_unsynced(&folder(store).join(format!("{name}.json")), &body)?;
    if let Some(ending) = ending_of_copies(journal) {
        // A stricter sandbox refuses this too, and work must go on there.
        let copy = runtime_folder().join(format!("outbox/{name}.{ending}"));
        let _ = files::write_atomic_unsynced(&copy, &body);
    }
    Ok(())
}

/// Stands for the journal in this folder, and not for that of a later repository at the same path.
/// `None` if another user could read the copies or add to them, or there is no git to remove any.
fn ending_of_copies(journal: &Path) -> Option<String> {
    let common_dir = journal.ancestors().find(|folder| folder.join("HEAD").exists())?;
    secure_folder(&runtime_folder()).ok()?;
    let found = common_dir.metadata().ok()?;
    let path = journal.as_os_str().as_encoded_bytes();
    Some(format!("{:x}", json_digest(&(path, found.ino(), found.created().ok()))))
}
