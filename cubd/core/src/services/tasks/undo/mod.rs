//! Takes back one write, as a write of its own.

mod choose;
mod claims;

use std::collections::HashSet;

use cub_proto::v1::{Caller, UndoRequest, UndoResponse};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::{Edit, edit, preview};
use crate::base::Project;
use crate::model::event::ChangedLine;
use crate::model::task::difference::{differences, take_back};
use crate::model::task::{Field, Record};
use crate::services::history::describe;
use crate::services::sessions::is_in_run;
use crate::store::journal::Write;
use crate::store::ledger;

const NAMED: usize = 5;

/// What to make of each task: its new record, or none to remove it.
type Steps<'a> = IndexMap<&'a str, (&'a ChangedLine, Option<Record>)>;

pub fn undo(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &UndoRequest,
) -> Result<UndoResponse> {
    if is_in_run(caller) {
        return Err(Failure::conflict("the agent of a run cannot undo")
            .hint("Set the task right with `cub task update`"));
    }
    let apply = if request.dry_run { preview } else { edit };
    let edited = apply(project, caller, now, |edit: &mut Edit| {
        let write = match request.change.trim() {
            "" => choose::callers_last(edit)?,
            named => choose::named(edit, named)?,
        };
        take_back_write(edit, &write, request.partly)?;
        let lines = edit.changed_lines();
        Ok(UndoResponse {
            undone: Some(describe::write(&write, usize::MAX)),
            tasks: describe::lines(&lines, usize::MAX).tasks,
            id: if request.dry_run { String::new() } else { describe::short(&edit.write_id) },
            warnings: Vec::new(),
        })
    })?;
    Ok(UndoResponse { warnings: edited.after.warnings, ..edited.value })
}

fn take_back_write(edit: &mut Edit, write: &Write, partly: bool) -> Result<()> {
    let is_other_branch =
        !edit.project.store().is_private() && !write.place.is_same_branch(&edit.journal.place());
    let (mut steps, mut obstacles) = (Steps::new(), Vec::new());
    for line in &write.lines {
        // A task that this branch never had was not deleted here, and a change to it is not here.
        let is_absent = !edit.exists(&line.task_id) && !edit.is_deleted(&line.task_id)?;
        if is_other_branch && is_absent {
            continue;
        }
        match step(edit, line) {
            Ok(Some(record)) => drop(steps.insert(&line.task_id, (line, record))),
            Ok(None) => {}
            Err(why) => obstacles.push(why),
        }
    }
    keep_linked_tasks(edit, &mut steps, &mut obstacles);
    if is_other_branch && steps.is_empty() {
        return Err(choose::made_elsewhere(edit, write));
    }
    if !obstacles.is_empty() {
        let why = some_of(&obstacles, NAMED, obstacles.len());
        if !partly || steps.is_empty() {
            return Err(refusal(write, &why, !steps.is_empty()));
        }
        edit.warn(format!("some tasks stay as they are: {why}"));
    }

    edit.undoes = Some(write.id.clone());
    edit.remembers_deletions = choose::began_as_a_delete(edit, write)?;
    for (id, (line, record)) in steps {
        match record {
            Some(record) => claims::restore(edit, line, record)?,
            None => edit.remove(id),
        }
    }
    Ok(())
}

/// `None` if the task is as before already. The error says what is in the way.
fn step(edit: &Edit, line: &ChangedLine) -> Result<Option<Option<Record>>, String> {
    let (id, current) = (&line.task_id, edit.record(&line.task_id));
    let changed_since = |keys: Vec<String>| {
        // The status says the same as its times.
        let is_status = keys.iter().any(|key| key == Field::Status.key());
        let keys = keys.iter().filter(|key| !is_status || !key.ends_with("_at"));
        format!("{id} has another {} by now", Vec::from_iter(keys.cloned()).join(" and "))
    };
    let visible = |before: &Record, after: &Record| {
        let all = differences(before, after).into_iter().filter(|it| !it.is_bookkeeping());
        Vec::from_iter(all.map(|it| it.key))
    };
    let wanted = match (line.records(), &current) {
        ((None, _), None) => return Ok(None),
        ((None, after), Some(current)) => match visible(&after.unwrap_or_default(), current) {
            keys if keys.is_empty() => None,
            keys => return Err(changed_since(keys)),
        },
        ((Some(_), None), Some(_)) => return Ok(None),
        ((Some(before), None), None) => Some(before),
        ((Some(_), Some(_)), None) => return Err(format!("{id} is deleted")),
        ((Some(before), Some(after)), Some(_)) if after.rejected_at() > before.rejected_at() => {
            return Err(format!("the work on {id} was rejected, and an undo moves no code"));
        }
        ((Some(before), Some(after)), Some(_)) if has_landed(edit, &before, &after) => {
            return Err(format!(
                "the work on {id} has landed, and an undo moves no code as `cub review reject` does"
            ));
        }
        ((Some(before), Some(after)), Some(current)) => {
            let record = take_back(&before, &after, current).map_err(changed_since)?;
            if differences(current, &record).is_empty() {
                return Ok(None);
            }
            Some(record)
        }
    };
    claims::check(edit, id, wanted.as_ref())?;
    Ok(Some(wanted))
}

/// Whether a write closed work that waited for a review, and the ledger has its commits.
fn has_landed(edit: &Edit, before: &Record, after: &Record) -> bool {
    let work = before.waiting().and_then(|waiting| waiting.work).filter(|_| after.is_closed());
    work.is_some_and(|work| {
        let entry = ledger::tracked_entry(edit.project, &after.text(Field::Id)).ok().flatten();
        entry.is_some_and(|entry| entry.commits.iter().any(|commit| commit.hash == work.commit))
    })
}

/// A task cannot be removed while one that stays links to it.
fn keep_linked_tasks(edit: &Edit, steps: &mut Steps, obstacles: &mut Vec<String>) {
    let removals = steps.iter().filter(|(_, (_, record))| record.is_none());
    let mut removed = HashSet::<&str>::from_iter(removals.map(|(id, _)| *id));
    if removed.is_empty() {
        return;
    }
    let all = edit.before.tasks().iter().map(|task| task.id.as_str());
    let mut staying = Vec::from_iter(all.filter(|id| !removed.contains(id)));
    while let Some(id) = staying.pop() {
        let links: Vec<String> = match (steps.get(id), edit.before.tasks().get(id)) {
            (Some((_, Some(record))), _) => {
                [Field::DependsOn, Field::Blocks, Field::Parent].map(|it| record.list(it)).concat()
            }
            (_, Some(task)) => {
                task.depends_on.iter().chain(&task.blocks).chain(&task.parent).cloned().collect()
            }
            (_, None) => Vec::new(),
        };
        for linked in links.iter().filter_map(|other| removed.take(other.as_str())) {
            obstacles.push(format!("{id} links to {linked}"));
            staying.push(linked);
        }
    }
    steps.retain(|id, (_, record)| record.is_some() || removed.contains(id));
}

fn refusal(write: &Write, why: &str, has_rest: bool) -> Failure {
    let change = describe::write(write, 0);
    let (id, summary) = (change.id, change.summary);
    let failure = Failure::conflict(format!("cannot undo {id} ({summary}): {why}"))
        .hint("Nothing was changed. `cub log` shows the later changes, and `cub undo CHANGE` takes back any one");
    if !has_rest {
        return failure;
    }
    failure.hint(format!("Leave those tasks and take back the rest with `cub undo {id} --partly`"))
}
