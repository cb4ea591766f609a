//! All that waits for a person. It is worked out from the tasks and the ledger, and stored nowhere.

mod answer;
mod last_attempt;

use std::cell::LazyCell;
use std::cmp::Reverse;

use cub_proto::Result;
use cub_proto::time::to_wire;
use cub_proto::v1::{
    Caller, InboxCounts, InboxItem, ListInboxResponse, RunStatus, TaskState, WaitingFor,
};
use jiff::Timestamp;

pub use answer::answer;
pub use last_attempt::{last_attempt, with_last_attempt};

use crate::base::{Order, Project};
use crate::model::task::waiting::{Need, Waiting};
use crate::services::backlog::read::rows;
use crate::services::backlog::{self, Backlog, TaskView};
use crate::services::ledger::Ledger;
use crate::store::ledger::figures::Figures;
use crate::store::runs::RunFolder;

pub struct Item<'a> {
    pub task: TaskView<'a>,
    /// `None` for landed work that nobody has looked at.
    pub waiting: Option<Waiting>,
}

pub fn list(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    limit: u32,
) -> Result<ListInboxResponse> {
    let (backlog, ledger) = (backlog::load(project, caller, now)?, Ledger::current(project));
    let items = ledger.with_summary(|it| it.map(|it| items(project, &backlog, &it.waiting)))?;
    let mut warnings = [&backlog.warnings[..], ledger.warnings()].concat();
    if items.is_empty() {
        warnings.extend(work_elsewhere(project, &branch(project)));
    }
    Ok(ListInboxResponse {
        counts: Some(counts(&items)),
        items: items.iter().take(rows(limit)).map(Item::to_wire).collect(),
        warnings,
    })
}

/// The branch that is checked out, or nothing.
pub fn branch(project: &Project) -> String {
    project.repository().and_then(|repository| repository.branch()).unwrap_or_default()
}

/// Most blocking first. Landed work counts only on its run's branch: merging that is a review too.
pub fn items<'a>(project: &Project, backlog: &'a Backlog, entries: &[Figures]) -> Vec<Item<'a>> {
    let (mut items, here) = (waiting(backlog), LazyCell::new(|| branch(project)));
    let landed =
        entries.iter().filter(|it| it.unreviewed_on.as_ref().is_some_and(|on| *on == *here));
    let landed = landed.filter_map(|it| backlog.get(&it.id));
    let mut landed = Vec::from_iter(landed.filter(|task| task.state() == TaskState::Closed));
    landed.order_by_key(|task| task.closed_at);
    items.extend(landed.into_iter().map(|task| Item { task, waiting: None }));
    items
}

fn waiting(backlog: &Backlog) -> Vec<Item<'_>> {
    let mut items =
        Vec::from_iter(backlog.waiting().map(|task| Item { task, waiting: task.waiting() }));
    backlog.graph().unblocks(&Vec::from_iter(items.iter().map(|item| item.task.position)));
    items.order_by_key(|item| {
        // Nobody has asked for a proposed task yet.
        let is_proposal = item.need() == Some(Need::Approval);
        (Reverse(item.task.unblocks()), is_proposal, item.task.priority, item.since())
    });
    items
}

pub fn counts(items: &[Item]) -> InboxCounts {
    let with = |need| items.iter().filter(|item| item.need() == need).count() as u32;
    InboxCounts {
        review: with(Some(Need::Review)),
        answer: with(Some(Need::Answer)),
        approval: with(Some(Need::Approval)),
        help: with(Some(Need::Help)),
        landed: with(None),
    }
}

/// Tasks are kept on branches, so the inbox of the last run is on its own.
fn work_elsewhere(project: &Project, here: &str) -> Option<String> {
    let RunStatus { id, branch, closed, held, .. } = RunFolder::find(project, "").ok()?.status()?;
    let is_unmerged = || project.git().lacks(&branch).unwrap_or(true);
    (branch != here && closed.len() + held.len() > 0 && is_unmerged()).then(|| {
        format!("run {id} worked on {branch}, which has an inbox of its own: `git switch {branch}`")
    })
}

impl Item<'_> {
    pub fn need(&self) -> Option<Need> {
        self.waiting.as_ref().map(|waiting| waiting.need)
    }

    pub fn since(&self) -> Option<Timestamp> {
        self.waiting.as_ref().map(|waiting| waiting.since).or(self.task.closed_at)
    }

    pub fn command(&self) -> String {
        let id = shlex::try_quote(&self.task.id).unwrap_or_default();
        match self.need() {
            Some(Need::Answer | Need::Help) => format!("cub inbox answer {id} TEXT"),
            Some(Need::Approval) => format!("cub review approve {id}"),
            Some(Need::Review) | None => format!("cub review show {id}"),
        }
    }

    pub fn to_wire(&self) -> InboxItem {
        let waiting = self.waiting.as_ref();
        let cause = waiting.and_then(|it| it.work.as_ref()).map(|work| work.cause.clone());
        InboxItem {
            task: Some(self.task.to_ref()),
            waiting_for: self.need().map_or(WaitingFor::Unspecified, Into::into).into(),
            reason: waiting.map_or("nobody has looked at it", |it| &it.reason).to_owned(),
            since: self.since().map(to_wire),
            command: self.command(),
            cause: cause.unwrap_or_default(),
        }
    }
}
