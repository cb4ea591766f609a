//! Applies the events that `cub-hook` left in `local/spool/`, a file each.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use cub_proto::Result;
use cub_proto::v1::HookEvent;
use prost::Message;

use super::{ends_turn, logged};
use crate::Project;
use crate::files::{self, FileLock};

/// How long to wait for another daemon that is draining, and may be frozen.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this many failures in a row the store is at fault, and the rest can wait.
const MAX_FAILURES: usize = 10;

thread_local! {
    /// Applying an event can write a task, and a task write drains the spool first.
    static DRAINING: Cell<bool> = const { Cell::new(false) };
}

struct Draining;

impl Drop for Draining {
    fn drop(&mut self) {
        DRAINING.set(false);
    }
}

/// The events that wait, oldest first.
pub fn waiting(project: &Project) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(project.store().local().join("spool")).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "event"));
    paths.sort();
    paths
}

/// Returns whether one of the events ended a turn. A file goes only after its event is applied, so
/// a crash in between repeats the event, which changes nothing.
pub(super) fn apply_all(project: &Project, apply: impl Fn(HookEvent) -> Result<()>) -> bool {
    if waiting(project).is_empty() || DRAINING.replace(true) {
        return false;
    }
    let _draining = Draining;
    let Ok(Some(_lock)) = FileLock::within(&project.store().local().join("spool.lock"), PATIENCE)
    else {
        return false;
    };
    let (mut turn_ended, mut failed) = (false, Vec::<PathBuf>::new());
    for path in waiting(project) {
        let bytes = files::read_optional(&path).ok().flatten().unwrap_or_default();
        let Some(event) = HookEvent::decode(&*bytes).ok().filter(|event| !event.id.is_empty())
        else {
            tracing::warn!(path = %path.display(), "set aside a spooled event that cannot be read");
            let _ = std::fs::rename(&path, path.with_extension("failed"));
            continue;
        };
        let is_last_of_turn = ends_turn(&event);
        if logged("apply a spooled event", apply(event)).is_some() {
            turn_ended |= is_last_of_turn;
            let _ = std::fs::remove_file(path);
            // The store works, so the fault was in those events.
            for path in failed.drain(..) {
                let _ = std::fs::rename(&path, path.with_extension("failed"));
            }
        } else {
            failed.push(path);
            if failed.len() == MAX_FAILURES {
                break;
            }
        }
    }
    turn_ended
}
