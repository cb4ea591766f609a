//! What a team adds to the task commands of people and sessions.

use cub_proto::v1::{
    Caller, CloseTasksResponse, FailureKind, TaskResponse, TaskStatus, UndoResponse,
    UpdateTaskRequest,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::{Team, Visit};
use crate::base::Project;
use crate::model::claims::{Holder, Reopenings};
use crate::services::sessions::is_in_run;
use crate::services::tasks::{self, Edit};
use crate::store::lanes::is_in_lane;

pub trait Warned {
    fn warnings(&mut self) -> &mut Vec<String>;
}

impl Warned for TaskResponse {
    fn warnings(&mut self) -> &mut Vec<String> {
        &mut self.warnings
    }
}

impl Warned for CloseTasksResponse {
    fn warnings(&mut self) -> &mut Vec<String> {
        &mut self.warnings
    }
}

impl Warned for UndoResponse {
    fn warnings(&mut self) -> &mut Vec<String> {
        &mut self.warnings
    }
}

/// A run sees to the lease of its agent's task.
fn team_for<'a>(project: &'a Project, caller: &Caller) -> Result<Option<Team<'a>>> {
    match Team::of(project, caller)?
        .filter(|_| !is_in_run(caller) && !is_in_lane(caller.cwd.as_ref()))
    {
        Some(_) if project.is_shared => Err(Failure::needs_private()),
        team => Ok(team),
    }
}

/// Makes a change that claims tasks and returns their ids, once the team has leased them.
/// `chooses` says that it picks one of several.
pub fn claim(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    chooses: bool,
    change: impl Fn(&mut Edit) -> Result<Vec<String>>,
) -> Result<TaskResponse> {
    let Some(team) = team_for(project, caller)? else {
        return tasks::several(project, caller, now, change);
    };
    let mut visit = team.visit();
    let leased = match &mut visit {
        Ok(visit) => lease(visit, now, chooses, &change),
        Err(failure) => Ok(Err(failure.clone())),
    };
    // The visit lasts until here, or another process could take the lease for one with no claim.
    let claimed =
        leased.and_then(|leased| Ok((leased, tasks::several(project, caller, now, change)?)));
    if let Ok(visit) = &mut visit {
        // A lease may be left over: another worktree was quicker, or one of several tasks was taken.
        if visit.has_written {
            let _ = visit.publish();
        }
        if claimed.is_ok() {
            team.start_keeper();
        }
    }
    let (leased, mut response) = claimed?;
    if let Err(failure) = leased {
        response.warnings.push(format!(
            "the claim is only in this clone, so another machine may take the task too: {failure}. {LATER}"
        ));
    }
    Ok(response)
}

const LATER: &str = "cub publishes it when it can, or with `cub team sync`";

/// The outer error refuses the claim, and the inner one says why the remote has not heard of it.
fn lease(
    visit: &mut Visit,
    now: Timestamp,
    chooses: bool,
    change: &impl Fn(&mut Edit) -> Result<Vec<String>>,
) -> Result<Result<()>> {
    let team = visit.team;
    let (mut leased, mut lost) = (Vec::new(), Vec::new());
    loop {
        let tried = tasks::preview(team.project, &team.caller, now, change);
        // What stands in the way may be gone by now.
        let is_refused = tried.as_ref().is_err_and(|it| it.kind == FailureKind::Conflict);
        if !visit.is_fresh && (chooses || is_refused) {
            match visit.fetch() {
                Ok(()) => continue,
                Err(failure) => return tried.map(|_| Err(failure)),
            }
        }
        let tried = tried?;
        let is_open = |id: &&String| !leased.contains(*id);
        let Some(id) = tried.value.iter().find(is_open).cloned() else { return Ok(Ok(())) };
        let task = tried.after.resolve(&id)?;
        let reopenings = Reopenings::of(&task);
        // The task's own line says that it is the caller's, and another has the lease.
        if lost.contains(&id)
            && let Some(lease) = visit.leases.in_the_way(&id, reopenings, now)
        {
            return Err(lease.claim().refusal(&id));
        }
        match visit.take(&team.wish(&task, Holder::of(&team.caller), &team.branch()), reopenings) {
            Ok(true) => leased.push(id),
            Ok(false) => lost.push(id),
            Err(failure) => return Ok(Err(failure)),
        }
    }
}

/// Makes a change that may end a claim, or close or reopen a task, and then tells the team.
pub fn publishing<T: Warned>(
    project: &Project,
    caller: &Caller,
    change: impl FnOnce() -> Result<T>,
) -> Result<T> {
    team_for(project, caller)?;
    let mut response = change()?;
    response.warnings().extend(tell(project, caller)?);
    Ok(response)
}

/// Tells the team of what has changed here. It returns a warning if that has to wait.
pub fn tell(project: &Project, caller: &Caller) -> Result<Option<String>> {
    let Some(team) = team_for(project, caller)? else { return Ok(None) };
    let failure = team.visit().and_then(|mut visit| visit.publish()).err();
    Ok(failure.map(|failure| {
        team.start_keeper();
        format!("the team has not heard of this yet: {failure}. {LATER}")
    }))
}

/// [`tasks::one`], and then [`publishing`].
pub fn one(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<String>,
) -> Result<TaskResponse> {
    publishing(project, caller, || tasks::one(project, caller, now, change))
}

pub fn update(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &UpdateTaskRequest,
) -> Result<TaskResponse> {
    let change = |edit: &mut Edit| tasks::update_tasks(edit, request);
    match request.status() {
        TaskStatus::Unspecified => tasks::several(project, caller, now, change),
        TaskStatus::InProgress => claim(project, caller, now, false, change),
        _ => publishing(project, caller, || tasks::several(project, caller, now, change)),
    }
}
