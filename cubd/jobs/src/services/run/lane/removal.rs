//! Keeps lanes from filling the disk: lists them, removes them, and prunes the idle ones.

use std::path::Path;
use std::time::Duration;

use cub_proto::time::to_wire;
use cub_proto::v1::{Lane, LaneState, LanesResponse};
use cub_proto::{Result, disk};

use super::repository_at;
use crate::base::git::Git;
use crate::base::{Project, clock};
use crate::store::lanes::{Lanes, Slot};

const IDLE_LIMIT: Duration = Duration::from_secs(14 * 24 * 3600);

pub fn list(project: &Project) -> Result<LanesResponse> {
    Ok(LanesResponse { lanes: Lanes::of(project)?.slots().iter().map(describe).collect() })
}

/// Removes the project's idle lanes. With `force`, also those that hold work, and all that agents made.
pub fn remove(project: &Project, force: bool) -> Result<LanesResponse> {
    let mut lanes = Vec::new();
    for slot in Lanes::of(project)?.slots() {
        let mut lane = describe(&slot);
        if let Some(_lock) = slot.lock()?.filter(|_| force || !slot.holds_work()) {
            if force {
                discard(&slot)?;
            } else if let Some(kept) = delete(&slot)?.as_ref().map(describe) {
                lane.bytes = lane.bytes.saturating_sub(kept.bytes);
                lanes.push(kept);
            }
            lane.set_state(LaneState::Removed);
        }
        lanes.push(lane);
    }
    Ok(LanesResponse { lanes })
}

/// Removes the lanes of any project that have been idle for long. A project that is deleted or
/// never run again would otherwise keep its own for good.
pub fn prune(project: &Project) -> Result<()> {
    let idle_since = clock::now() - IDLE_LIMIT;
    let is_stale = |slot: &Slot| slot.last_used() < idle_since && !slot.holds_work();
    for slot in Lanes::of(project)?.all_slots().into_iter().filter(is_stale) {
        if let Some(_lock) = slot.lock()?.filter(|_| is_stale(&slot)) {
            delete(&slot)?;
        }
    }
    Ok(())
}

/// The caller has its lock. Returns where what agents made there has gone.
pub(super) fn delete(slot: &Slot) -> Result<Option<Slot>> {
    let kept = keep(slot, slot.note().from_agents.iter().map(Path::new))?;
    discard(slot)?;
    Ok(kept)
}

/// Moves those of the paths that exist to a new slot beside this one, which holds work.
pub(super) fn keep<'a>(slot: &Slot, paths: impl Iterator<Item = &'a Path>) -> Result<Option<Slot>> {
    let beside = |number| Slot(slot.0.with_file_name(format!("{}-kept-{number}", slot.name())));
    let Some(kept) = (1..u32::MAX).map(beside).find(|it| !it.0.exists()) else { return Ok(None) };
    for path in paths.filter(|path| slot.0.join(path).exists()) {
        kept.change_note(|note| note.holds_work = true)?;
        let to = kept.0.join(path);
        disk::create_dir_all(to.parent().unwrap_or(&kept.0))?;
        disk::rename(&slot.0.join(path), &to)?;
    }
    Ok(kept.holds_work().then_some(kept))
}

fn discard(slot: &Slot) -> Result<()> {
    if let Some(repository) = repository_at(&slot.0) {
        let _alone = slot.lock_neighbours()?;
        // If git refuses, the folder goes all the same, and git forgets it in time.
        let git = Git::at(&repository.common_dir);
        let _ = git.change("worktree remove --force --force", &[&slot.0.to_string_lossy()]);
    }
    if slot.0.exists() {
        disk::remove_dir_all(&slot.0)?;
    }
    let _ = disk::remove_file(&slot.note_file());
    Ok(())
}

fn describe(slot: &Slot) -> Lane {
    let state = match () {
        () if slot.is_locked() => LaneState::InUse,
        () if slot.holds_work() => LaneState::HoldsWork,
        () => LaneState::Idle,
    };
    Lane {
        folder: slot.0.display().to_string(),
        state: state.into(),
        bytes: slot.bytes(),
        last_used: Some(to_wire(slot.last_used())),
    }
}
