//! Keeps the agent of a run to its own task. It may still propose tasks, and describe or link others.

use cub_proto::{Failure, Result, env};

use super::Edit;
use crate::model::claims::{CurrentClaim, Holder};
use crate::model::event::Kind;
use crate::model::task::waiting::{Need, Waiting};
use crate::model::task::{Field, Task, Tasks};
use crate::services::sessions::is_in_run;
use crate::store::lanes::is_in_lane;
use crate::store::runs::RunFolder;

impl Edit<'_> {
    /// Whether the caller's close of a task with this claim leaves the decision to a run.
    pub(super) fn is_only_request(&self, claim: &CurrentClaim) -> bool {
        let Holder::Run { id } = &claim.holder else { return false };
        // In the checkout, nothing sure tells a person from the agent.
        let may_be_agent = is_in_run(self.caller)
            || self.is_callers_lane()
            || RunFolder::named(self.project, id).in_place_file().exists();
        *id == self.caller.run_id || claim.is_by_live_run() && may_be_agent
    }

    /// An agent CLI may keep cub's variables from its shell.
    pub(super) fn is_callers_lane(&self) -> bool {
        is_in_lane(self.caller.cwd.as_ref())
    }

    pub(super) fn own_task(&self) -> Option<String> {
        self.caller
            .environment
            .get(env::TASK_ID)
            .filter(|_| !self.caller.run_id.is_empty())
            .cloned()
    }
}

/// A task that the agent adds waits for a person, or the run would pay for work that nobody asked for.
pub fn hold_new_tasks(edit: &mut Edit) -> Result<()> {
    let Some(own) = edit.own_task() else { return Ok(()) };
    let is_new = |id: &&String| edit.exists(id) && edit.before.get(id).is_none();
    for id in Vec::from_iter(edit.staged.keys().filter(is_new).cloned()) {
        edit.change(&id, |record| record.add_to_list(Field::Labels, [format!("from:{own}")]))?;
        let reason = format!("an agent proposed it in run {}, while on {own}", edit.caller.run_id);
        edit.wait(&id, Waiting::new(Need::Approval, &reason, edit.now))?;
    }
    Ok(())
}

/// No check would vouch for another task that it closed, nothing would end a claim that it made,
/// and a hold that it lifted may be the cap on a task's attempts.
pub fn check(edit: &Edit, after: &Tasks) -> Result<()> {
    if edit.caller.environment.contains_key(env::REVIEWING) {
        return Err(
            Failure::conflict("a reviewer can change no task").hint("End with your verdict")
        );
    }
    let Some(own) = &edit.own_task() else { return Ok(()) };
    if after.get(own).is_some_and(Task::is_closed) && edit.staged.contains_key(own) {
        let was_closed = edit.before.get(own).is_some_and(|task| task.is_closed());
        if !was_closed {
            return Err(Failure::conflict(format!("the run no longer holds {own}"))
                .hint("Stop here. Your work is kept on a branch"));
        }
    }
    let is_held = |task: &Task| task.hold_label(edit.before.today()).is_some();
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
