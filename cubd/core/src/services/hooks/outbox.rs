//! Applies the hook events that `cub-hook` left in a worktree's outbox, a file each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use cub_proto::disk;
use cub_proto::v1::HookEvent;
use prost::Message;

use super::{ends_turn, logged, record};
use crate::base::files::{self, FileLock};
use crate::base::{Order, Project};
use crate::services::sessions::Delivery;
use crate::store::journal::Journal;
use crate::store::journal::outbox::{hook_events, private_copy, spare_hook_events};

/// How long to wait for another daemon that is draining or writing, and may be frozen.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this many failures in a row the store is at fault, and the rest can wait.
const MAX_FAILURES: usize = 10;

/// Applies this worktree's events, and those of removed ones. Returns whether one ended a turn.
pub(super) fn apply_own(project: &Project) -> bool {
    apply_with(project, spare_hook_events(project.store()))
}

/// Applies the events of the other worktrees, each as that worktree would, and then [`apply_own`].
pub(super) fn apply_all(project: &Project) -> bool {
    let spares = spare_hook_events(project.store());
    for other in project.siblings() {
        if spares.contains_key(&other.worktree) || !hook_events(&other.store).is_empty() {
            apply_own(&Project::new(other.store));
        }
    }
    apply_with(project, spares)
}

fn apply_with(project: &Project, mut spares: BTreeMap<String, Vec<PathBuf>>) -> bool {
    let (mut own, mut turn_ended) = (hook_events(project.store()), false);
    if !spares.is_empty() {
        let repository = project.repository();
        let name = repository.as_ref().map(|it| it.worktree_name()).unwrap_or_default();
        // A worktree that was removed may have had the same name.
        let made_at = repository.and_then(|it| it.linked_at());
        let is_ours = |file: &mut PathBuf| made_at.is_none() || files::modified(file) > made_at;
        own.extend(spares.entry(name).or_default().extract_if(.., is_ours));
        own.order_by(|a, b| a.file_name().cmp(&b.file_name()));
        project.siblings().iter().for_each(|other| drop(spares.remove(&other.worktree)));
        for (worktree, files) in spares {
            let first_copies = files.iter().filter_map(|it| private_copy(project.store(), it));
            let files = [&files[..], &Vec::from_iter(first_copies)].concat();
            turn_ended |= apply(project, files, Delivery::FromRemoved(&worktree));
        }
    }
    apply(project, own, Delivery::Late) || turn_ended
}

/// A file goes only after its event is applied. Its spare, or a crash in between, repeats the
/// event, which changes nothing.
fn apply(project: &Project, files: Vec<PathBuf>, delivery: Delivery) -> bool {
    let lock = || FileLock::within(&project.store().create_local()?.join("outbox.lock"), PATIENCE);
    let Some(Ok(Some(_lock))) = (!files.is_empty()).then(lock) else { return false };
    // Else every read would wait its full time for each event.
    if Journal::open(project).is_ok_and(|journal| journal.is_locked_for(PATIENCE)) {
        return false;
    }
    let apply = |event| record(project, event, delivery);
    let (mut turn_ended, mut failed) = (false, Vec::<(PathBuf, HookEvent)>::new());
    for path in files {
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
