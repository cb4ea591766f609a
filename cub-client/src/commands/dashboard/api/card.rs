//! A task in the two sizes that the views share.

use cub_proto::v1::{Claim, Task, TaskRef, TaskState, TaskStatus, WaitingFor};
use serde::Serialize;

use super::money::Money;
use super::present;
use crate::commands::run::views::lower_name;
use crate::report::text::json_time;

/// Enough to name a task in a list or a drawing.
#[derive(Serialize)]
pub struct Brief<'a> {
    id: &'a str,
    title: &'a str,
    priority: u32,
    /// An epic has none.
    state: Option<&'static str>,
    is_closed: bool,
    unblocks: u32,
}

impl<'a> From<&'a TaskRef> for Brief<'a> {
    fn from(task: &'a TaskRef) -> Self {
        Self {
            id: &task.id,
            title: &task.title,
            priority: task.priority,
            state: present(task.state().name()),
            is_closed: task.state() == TaskState::Closed,
            unblocks: task.unblocks,
        }
    }
}

impl<'a> From<&'a Task> for Brief<'a> {
    fn from(task: &'a Task) -> Self {
        Self {
            id: &task.id,
            title: &task.title,
            priority: task.priority,
            state: present(task.state().name()),
            is_closed: task.status() == TaskStatus::Closed,
            unblocks: task.unblocks,
        }
    }
}

/// What a card on the board shows.
#[derive(Serialize)]
pub struct Card<'a> {
    #[serde(flatten)]
    brief: Brief<'a>,
    r#type: &'static str,
    epic: Option<&'a str>,
    labels: &'a [String],
    /// The first few.
    waits_for: &'a [String],
    holder: Option<&'a str>,
    abandoned: bool,
    /// Set when another worktree holds the task, or has closed it.
    branch: Option<&'a str>,
    closed_on_branch: bool,
    closed_at: Option<String>,
    assignee: Option<&'a str>,
    due: Option<&'a str>,
    overdue: bool,
    waiting_for: Option<String>,
    #[serde(flatten)]
    money: Money,
}

impl<'a> Card<'a> {
    pub fn new(task: &'a Task, money: Money) -> Self {
        let claim = task.claim.as_ref();
        // A task that came into the file as in progress may name nobody.
        let is_named = |claim: &&Claim| {
            let names = [&claim.session_id, &claim.run_id, &claim.branch];
            names.into_iter().chain(&task.assignee).any(|name| !name.is_empty())
        };
        Self {
            brief: task.into(),
            r#type: task.r#type().name(),
            epic: present(&task.epic),
            labels: &task.labels,
            waits_for: &task.waits_for,
            holder: claim.filter(is_named).map(|claim| claim.holder.as_str()),
            abandoned: claim.is_some_and(|claim| claim.abandoned),
            branch: claim.and_then(|claim| present(&claim.branch)),
            closed_on_branch: claim.is_some_and(|claim| claim.closed_elsewhere),
            closed_at: json_time(task.closed_at),
            assignee: task.assignee.as_deref(),
            due: present(&task.due),
            overdue: task.overdue,
            waiting_for: need_name(task.waiting_for()),
            money,
        }
    }
}

/// "review", "answer", "approval" or "help".
pub fn need_name(need: WaitingFor) -> Option<String> {
    (need != WaitingFor::Unspecified).then(|| lower_name(need.as_str_name(), "WAITING_FOR_"))
}
