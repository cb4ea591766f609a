//! Keeps the agent of a run to its own task. It may still create tasks, and describe or link others.

use cub_proto::{Failure, Result, env};

use super::Edit;
use crate::model::event::Kind;
use crate::model::task::{Task, Tasks};

/// No check would vouch for another task that it closed, nothing would end a claim that it made,
/// and a hold that it lifted may be the cap on a task's attempts.
pub fn check(edit: &Edit, after: &Tasks) -> Result<()> {
    let own = edit.caller.environment.get(env::TASK_ID).filter(|_| !edit.caller.run_id.is_empty());
    let Some(own) = own else {
        return Ok(());
    };
    let is_held = |task: &Task| task.hold_label(edit.before.analysis.today).is_some();
    let oversteps = |id: &&String| match (edit.before.tasks().get(id), after.get(id)) {
        (Some(old), Some(new)) => old.status != new.status || is_held(old) && !is_held(new),
        (old, _) => old.is_some(),
    };
    let asked_to_close = edit.effects.iter().filter_map(|effect| match effect {
        Kind::CloseRequest { task_id, .. } => Some(task_id),
        _ => None,
    });
    let mut touched = edit.staged.keys().filter(oversteps).chain(asked_to_close);
    match touched.find(|id| *id != own) {
        None => Ok(()),
        Some(other) => Err(Failure::conflict(format!(
            "the agent of a run may claim, close, reopen, free or delete only its own task, which is not {other}"
        ))
        .hint(format!("Finish {own}, and say what else needs doing in `cub task close {own} --reason`"))),
    }
}
