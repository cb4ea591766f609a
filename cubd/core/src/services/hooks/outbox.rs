//! Applies the hook events that `cub-hook` left in a worktree's outbox, a file each.

use std::path::PathBuf;
use std::time::Duration;

use cub_proto::v1::HookEvent;
use cub_proto::{Result, disk};
use prost::Message;

use super::{ends_turn, logged};
use crate::base::Project;
use crate::base::files::{self, FileLock};
use crate::store::journal::outbox::hook_events;

/// How long to wait for another daemon that is draining, and may be frozen.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this many failures in a row the store is at fault, and the rest can wait.
const MAX_FAILURES: usize = 10;

/// Returns whether one of the events ended a turn. A file goes only after its event is applied, so
/// a crash in between repeats the event, which changes nothing.
pub(super) fn apply_all(project: &Project, apply: impl Fn(HookEvent) -> Result<()>) -> bool {
    let Ok(Some(_lock)) = FileLock::within(&project.store().local().join("outbox.lock"), PATIENCE)
    else {
        return false;
    };
    let (mut turn_ended, mut failed) = (false, Vec::<(PathBuf, HookEvent)>::new());
    for path in hook_events(project.store()) {
        let Ok(Some(bytes)) = files::read_optional(&path) else { continue };
        let Some(event) = HookEvent::decode(&*bytes).ok().filter(|event| !event.id.is_empty())
        else {
            tracing::warn!(path = %path.display(), "dropped an event of the outbox that is damaged");
            let _ = disk::remove_file(&path);
            continue;
        };
        turn_ended |= ends_turn(&event);
        if logged("apply an event of the outbox", apply(event.clone())).is_some() {
            let _ = disk::remove_file(&path);
            // The store works now. An event that still fails never will, and holds a shell line.
            for (path, event) in failed.drain(..) {
                logged("apply an event of the outbox, which is dropped", apply(event));
                let _ = disk::remove_file(&path);
            }
        } else {
            failed.push((path, event));
            if failed.len() == MAX_FAILURES {
                break;
            }
        }
    }
    turn_ended
}
