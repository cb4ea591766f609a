//! Puts tasks on hold, and takes them off it.

use cub_proto::v1::{self, Caller, HoldTaskRequest, TaskResponse, TaskStatus, UnholdTaskRequest};
use cub_proto::{Failure, Result};
use jiff::Timestamp;
use jiff::civil::Date;

use super::{Edit, several};
use crate::base::{Project, clock, given};
use crate::model::task::Record;
use crate::model::task::waiting::{Need, Waiting};

pub fn hold_tasks(edit: &mut Edit, request: &HoldTaskRequest) -> Result<Vec<String>> {
    let one = HoldTaskRequest { more_ids: Vec::new(), ..request.clone() };
    edit.each(&request.id, &request.more_ids, |edit, id| {
        hold_task(edit, &HoldTaskRequest { id, ..one.clone() })
    })
}

pub fn hold_task(edit: &mut Edit, request: &HoldTaskRequest) -> Result<String> {
    let until = checked_date(&request.until, clock::local_date(edit.now))?;
    let task = edit.before.resolve(&request.id)?;
    let by_run = task.is_held_by_run();
    if task.is_closed() && !by_run {
        return Err(Failure::conflict(format!("{} is closed", task.id))
            .hint(format!("Open it first with `cub task reopen {}`", task.id)));
    }
    if task.claim().is_some_and(|claim| claim.elsewhere.is_some()) {
        edit.check_unheld(task)?;
    }
    // A run lets go by itself when it sees the label.
    if edit.is_releasable(&task.id) && !by_run {
        edit.release(&task.id, TaskStatus::Open)?;
    }
    for (other, _) in edit.before.claimed() {
        let is_covered = other.id == task.id || other.is_beneath(task.position);
        let is_running = edit.claim_here(&other.id).is_some() && other.is_held_by_run();
        if is_covered && is_running && edit.caller.run_id.is_empty() {
            edit.warn(format!("the run's agent goes on with {} until its attempt ends, and its work then stays on a branch. To stop the run at once, use `cub run stop --now`", other.id));
        }
    }
    edit.hold(&task.id, &until, &request.reason)?;
    // Nobody knows of an agent's hold, so the inbox shows it.
    if edit.own_task().is_some() && until.is_empty() && task.waiting().is_none() {
        let reason = given(request.reason.trim()).unwrap_or("its agent gave no reason".to_owned());
        edit.wait(&task.id, Waiting::new(Need::Help, &reason, edit.now))?;
    }
    Ok(task.id.clone())
}

pub fn unhold_task(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &UnholdTaskRequest,
) -> Result<TaskResponse> {
    let mut response = several(project, caller, now, |edit| {
        edit.each(&request.id, &request.more_ids, |edit, id| {
            edit.change(&id, Record::end_hold).map(|_| id)
        })
    })?;
    let tasks = response.task.iter().chain(&response.more_tasks);
    let held = tasks.filter(|task| !task.hold_cause.is_empty());
    let warning = |task: &v1::Task| format!("{} is still on hold: {}", task.id, task.hold_cause);
    response.warnings.extend(Vec::from_iter(held.map(warning)));
    Ok(response)
}

fn checked_date(until: &str, today: Date) -> Result<String> {
    let example =
        format!("Give a later day as YYYY-MM-DD, such as {}", today.tomorrow().unwrap_or(today));
    match crate::model::moments::day_ahead(until, today) {
        _ if until.is_empty() => Ok(String::new()),
        Ok(date) if date > today => Ok(date.to_string()),
        Ok(date) => Err(Failure::usage(format!("{date} is not in the future")).hint(example)),
        Err(_) => Err(Failure::usage(format!("{until:?} is not a date")).hint(example)),
    }
}
