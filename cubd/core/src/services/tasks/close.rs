//! Closes and reopens tasks.

use cub_proto::v1::{Caller, CloseTasksRequest, CloseTasksResponse, ReopenTaskRequest, TaskState};
use cub_proto::{Failure, Result};
use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;

use super::{Edit, edit};
use crate::base::Project;
use crate::model::event::Kind;
use crate::services::backlog::TaskView;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Closing {
    Done,
    Needless,
    /// A run holds the task, and will decide.
    Asked,
}

pub fn close_tasks(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &CloseTasksRequest,
) -> Result<CloseTasksResponse> {
    if request.ids.is_empty() {
        return Err(
            Failure::usage("no task was named").hint("Name one or more, as in `cub task close ID`")
        );
    }
    let edited = edit(project, caller, now, |edit| {
        // Closing a parent can cut a line of ancestors and so tie a knot, but finished work is a fact.
        edit.allow_cycles();
        let mut outcomes = IndexMap::new();
        for typed in &request.ids {
            let task = edit.before.resolve(typed)?;
            if !outcomes.contains_key(&task.id) {
                outcomes.insert(task.id.clone(), edit.close_or_ask(task, &request.reason)?);
            }
        }
        Ok(outcomes)
    })?;

    let (before, after) = (&edited.before, &edited.after);
    let with = |wanted: Closing| {
        edited
            .value
            .iter()
            .filter(move |(_, closing)| **closing == wanted)
            .filter_map(|(id, _)| after.get(id))
    };
    // Closing moves no task, so positions are the same before and after.
    let became_ready =
        after.ready().filter(|task| before.at(task.position).state() != TaskState::Ready);
    let finished: IndexSet<String> = with(Closing::Done)
        .flat_map(|task| task.ancestors())
        .filter(TaskView::is_finished_epic)
        .map(|epic| epic.id.clone())
        .collect();
    let unfinished = with(Closing::Done).filter_map(|task| {
        let child = task.children().find(|child| !child.is_closed())?;
        Some(format!("{} is closed, but tasks beneath it are not, such as {}", task.id, child.id))
    });
    Ok(CloseTasksResponse {
        closed: after.to_wire(with(Closing::Done), 0, false),
        already_closed: after.to_wire(with(Closing::Needless), 0, false),
        requested: after.to_wire(with(Closing::Asked), 0, false),
        became_ready: after.to_refs(became_ready, 0),
        finished_epics: finished.into_iter().collect(),
        warnings: after.warnings.iter().cloned().chain(unfinished).collect(),
    })
}

pub fn reopen_task(edit: &mut Edit, request: &ReopenTaskRequest) -> Result<String> {
    let task = edit.before.resolve(&request.id)?;
    if edit.withdraw_request(task) {
        return Ok(task.id.clone());
    }
    if !task.is_closed() && !task.claim().is_some_and(|it| it.closed_elsewhere || it.is_afar()) {
        return Err(Failure::conflict(format!("{} is not closed", task.id)).hint(format!(
            "To free a task that is in progress, run `cub task update {} --status open`",
            task.id
        )));
    }
    edit.reopen(&task.id, &request.reason)?;
    Ok(task.id.clone())
}

impl Edit<'_> {
    /// Takes back the request that a run close the task. Returns false if there is none.
    pub(super) fn withdraw_request(&mut self, task: TaskView) -> bool {
        let claim = self.claim_here(&task.id).filter(|_| !task.is_closed());
        let was_asked = claim.is_some_and(|claim| claim.close_request.is_some());
        if was_asked {
            self.effects.push(Kind::CloseRequest { task_id: task.id.clone(), reason: None });
            self.warn(format!("the run that holds {} is no longer asked to close it", task.id));
        }
        was_asked
    }

    pub(super) fn close_or_ask(&mut self, task: TaskView, reason: &str) -> Result<Closing> {
        let is_by_live_run = task.is_held_by_run();
        if is_by_live_run && self.claim_here(&task.id).is_none() && !self.is_callers_lane() {
            self.check_unheld(task)?;
        }
        if task.claim().is_some_and(|claim| self.is_only_request(&claim)) {
            let reason = Some(self.without_secrets(reason));
            self.effects.push(Kind::CloseRequest { task_id: task.id.clone(), reason });
            return Ok(Closing::Asked);
        }
        if is_by_live_run {
            self.warn(format!(
                "a run was working on {}. It ends that attempt, and keeps the work on a branch",
                task.id
            ));
        }
        if task.is_closed() && !is_by_live_run {
            return Ok(Closing::Needless);
        }
        if let Some(claim) =
            task.claim().filter(|claim| !claim.abandoned && !claim.closed_elsewhere)
            && let Some(place) = claim.place()
        {
            self.warn(format!(
                "{} is still in progress {place}, claimed by {}",
                task.id, claim.holder
            ));
        }
        if let Some(work) = task.waiting().and_then(|it| it.work).filter(|it| !it.branch.is_empty())
        {
            self.warn(format!(
                "a close lands nothing, so the work on {} stays on {}",
                task.id, work.branch
            ));
        }
        self.close(&task.id, reason)?;
        Ok(Closing::Done)
    }
}
