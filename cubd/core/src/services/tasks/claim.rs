//! Claims a task, by id or as the best one that is ready.

use cub_proto::v1::{ClaimTaskRequest, TaskState};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};

use super::{Edit, waiting};
use crate::model::claims::Holder;
use crate::model::task::waiting::Need;
use crate::services::backlog::TaskView;
use crate::services::backlog::read::Filter;

const BLOCKERS_NAMED: usize = 5;

pub fn claim_task(edit: &mut Edit, request: &ClaimTaskRequest) -> Result<String> {
    let task = wanted(edit, request)?;
    let own_run = Holder::Run { id: edit.caller.run_id.clone() };
    // An agent that follows the project's instructions claims what its run already holds for it.
    if !task.claim().is_some_and(|claim| claim.is_by_live_run() && claim.holder == own_run) {
        edit.check_claimable(task, request.force)?;
        edit.claim_as(&task.id, Holder::of(edit.caller))?;
    }
    Ok(task.id.clone())
}

fn wanted<'a>(edit: &Edit<'a>, request: &ClaimTaskRequest) -> Result<TaskView<'a>> {
    if !request.id.is_empty() {
        return edit.before.resolve(&request.id);
    }
    let filter = Filter::new(edit.before, request.filter.as_ref())?;
    edit.before.ready().find(|task| filter.matches(task)).ok_or_else(|| {
        let states = filter.count(edit.before);
        Failure::not_found(format!(
            "no task is ready: {} in progress, {} blocked, {} on hold",
            states.in_progress, states.blocked, states.on_hold
        ))
        .hint(if states.blocked > 0 {
            "See what holds them up with `cub task blocked`"
        } else {
            "See where things stand with `cub status`"
        })
    })
}

impl Edit<'_> {
    /// `force` lets a task through that is blocked or on hold, but never one that someone holds.
    pub fn check_claimable(&self, task: TaskView, force: bool) -> Result<()> {
        let id = &task.id;
        if task.is_closed() {
            return Err(Failure::conflict(format!("{id} is closed"))
                .hint(format!("Open it again with `cub task reopen {id}`")));
        }
        self.check_unheld(task)?;
        let anyway = format!("Claim it anyway with `cub task claim {id} --force`");
        match task.state() {
            _ if force => Ok(()),
            TaskState::Unspecified => Err(Failure::conflict(format!("{id} is an epic"))
                .hint(format!("Take its best task with `cub task claim --next --epic {id}`"))
                .hint(anyway)),
            TaskState::OnHold => Err(Failure::conflict(format!(
                "{id} is on hold: {}",
                task.hold().unwrap_or_default()
            ))
            .hint(format!("`cub task show {id}` says how to end the hold"))
            .hint(anyway)),
            TaskState::Blocked => {
                let blockers = task.waits_for();
                let ids = blockers.iter().map(|(blocker, _)| &blocker.task().id);
                let named = some_of(ids, BLOCKERS_NAMED, blockers.len());
                Err(Failure::conflict(format!("{id} is blocked by {named}"))
                    .hint("Pick a task from `cub task ready`")
                    .hint(anyway))
            }
            TaskState::Ready | TaskState::InProgress | TaskState::Closed => Ok(()),
        }
    }

    /// Fails if anyone holds the task, the caller included, unless that claim is abandoned.
    pub(super) fn check_unheld(&self, task: TaskView) -> Result<()> {
        if task.needs(Need::Review) {
            return Err(waiting::refusal(&task));
        }
        let Some(claim) = task.claim().filter(|claim| !claim.abandoned) else {
            return Ok(());
        };
        let user = Holder::Person { name: self.caller.user.clone() };
        let is_own_users = !self.caller.harness.is_empty() && claim.holder == user;
        let refusal = claim.refusal(&task.id);
        Err(if is_own_users && claim.elsewhere.is_none() {
            refusal.hint("If your user claimed it for you, do the work and close it")
        } else {
            refusal
        })
    }

    pub(super) fn is_held_by_caller(&self, task: TaskView) -> bool {
        task.claim().is_some_and(|claim| claim.holder == Holder::of(self.caller))
    }
}
