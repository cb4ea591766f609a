//! Keeps claims and the ledger true when an undo changes a task's status. What was spent stays spent.

use cub_proto::Result;
use cub_proto::v1::TaskStatus;

use crate::base::given;
use crate::model::claims::Holder;
use crate::model::event::{ChangedLine, Kind, TaskMove};
use crate::model::task::{Field, Record};
use crate::services::tasks::Edit;
use crate::store::ledger::tracked_entry;

fn is_moved(from: &Record, to: &Record) -> bool {
    from.status() != to.status() || from.text(Field::ClaimedAt) != to.text(Field::ClaimedAt)
}

/// No undo takes a task from a live run, or from whoever has it in another worktree.
pub fn check(edit: &Edit, id: &str, wanted: Option<&Record>) -> Result<(), String> {
    let Some(task) = edit.before.get(id) else { return Ok(()) };
    let is_taken = task.is_held_by_run() || task.claim().is_some_and(|it| it.elsewhere.is_some());
    if is_taken && wanted.is_none_or(|wanted| is_moved(&task.record(), wanted)) {
        edit.check_unheld(task).map_err(|failure| failure.message)?;
    }
    Ok(())
}

/// Makes `record` the task that `line` changed.
pub fn restore(edit: &mut Edit, line: &ChangedLine, mut record: Record) -> Result<()> {
    let id = &line.task_id;
    let current = edit.record(id).unwrap_or_default();
    let is_moved = is_moved(&current, &record);
    let is_claimed = |record: &Record| record.status() == Some(TaskStatus::InProgress);
    let mut claim = line.claim.clone().filter(|_| is_moved && is_claimed(&record));
    // That run has let go, and would never close it.
    if claim.take_if(|claim| matches!(claim.holder, Holder::Run { .. })).is_some() {
        record.set_status(TaskStatus::Open);
        record.set(Field::Assignee, ());
    }
    let ends_claim = is_moved && is_claimed(&current);
    let assignee = given(&record.text(Field::Assignee));
    let is_reassigned = is_claimed(&record) && assignee != given(&current.text(Field::Assignee));
    let (was_there, is_closed) = (edit.exists(id), record.is_closed());
    if was_there {
        edit.change(id, |current| *current = record)?;
    } else {
        record.set_time(Field::UpdatedAt, record.time(Field::UpdatedAt).max(Some(edit.now)));
        edit.put(record);
    }

    if ends_claim {
        edit.end_claim(Kind::TaskRelease, TaskMove::of(id));
    }
    let moved =
        TaskMove { from_outside: true, claimed_at: None, ..edit.describe(TaskMove::of(id)) };
    if current.is_closed() && !is_closed {
        edit.effects.push(Kind::TaskReopen(edit.describe(TaskMove::of(id))));
    } else if is_moved
        && is_closed
        && was_there
        && let Ok(Some(entry)) = tracked_entry(edit.project, id)
        && !entry.is_finished()
    {
        // It is the old close, so no session's calls go to it.
        let actor = Some(Holder::Person { name: edit.caller.user.clone() });
        edit.effects.push(Kind::TaskClose(TaskMove {
            reason: entry.approach,
            actor,
            ..moved.clone()
        }));
    }
    if let Some(claim) = claim {
        let actor = Some(claim.holder.clone());
        let has_session = claim.holder.session_id().is_some();
        edit.effects.push(Kind::ClaimImport { task_id: id.clone(), claim });
        // From here on, the holder's calls go to the task again.
        edit.effects.extend(has_session.then(|| Kind::TaskClaim(TaskMove { actor, ..moved })));
    } else if is_reassigned && !is_moved {
        edit.effects.push(Kind::TaskAssign { task_id: id.clone(), assignee });
    }
    Ok(())
}
