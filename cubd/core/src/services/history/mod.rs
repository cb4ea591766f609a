//! `cub log`: who changed which task. The journal has this clone's changes, and git the others.

mod commits;
pub mod describe;

use std::cmp::Reverse;
use std::collections::HashSet;

use cub_proto::Result;
use cub_proto::time::{from_wire, local_zone};
use cub_proto::v1::{Caller, ListChangesRequest, ListChangesResponse, LoggedChange};
use jiff::Timestamp;

use self::commits::Known;
use crate::base::{Order, Project};
use crate::model::event::ChangedLine;
use crate::model::moments;
use crate::services::backlog::read::rows;
use crate::services::backlog::{self, Backlog};
use crate::store::journal::{Journal, Write};
use crate::store::tasks::deleted;

/// Which changes were asked for.
struct Wanted {
    task: Option<String>,
    since: Option<Timestamp>,
    /// One more than the limit, which shows whether there are more.
    changes: usize,
    tasks: usize,
}

/// Follows undos and their own undos through the writes, newest first.
#[derive(Default)]
pub struct Undone(HashSet<String>);

impl Undone {
    /// Takes in the next write, and says whether it was taken back.
    pub fn includes(&mut self, write: &Write) -> bool {
        let is_undone = self.0.contains(&write.id);
        self.0.extend(write.undoes.clone().filter(|_| !is_undone));
        is_undone
    }
}

pub fn list_changes(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &ListChangesRequest,
) -> Result<ListChangesResponse> {
    let (backlog, journal) = (backlog::load(project, caller, now)?, Journal::open(project)?);
    let typed = Some(request.id.trim()).filter(|id| !id.is_empty());
    let mut wanted = Wanted {
        task: typed.map(|typed| whole_id(&journal, &backlog, typed)).transpose()?,
        since: moments::time_past(&request.since, &now.to_zoned_datetime(local_zone().clone()))?,
        changes: rows(request.limit).saturating_add(1),
        tasks: rows(request.tasks_limit),
    };
    let (mut changes, mut known, mut undone) = (Vec::new(), Known::default(), Undone::default());
    for write in journal.writes() {
        let mut write = write?;
        let undone = undone.includes(&write);
        write.lines.retain(|line| wanted.takes(line));
        known.add(&write.lines);
        if changes.len() < wanted.changes && Some(write.at) >= wanted.since {
            let change = LoggedChange { undone, ..describe::write(&write, wanted.tasks) };
            changes.extend(Some(change).filter(|change| change.total_tasks > 0));
        }
    }
    let time = |change: &LoggedChange| change.time.and_then(from_wire);
    if changes.len() == wanted.changes {
        wanted.since = changes.iter().filter_map(time).min();
    }
    let mut warnings = backlog.warnings;
    match commits::changes(project, &wanted, &known) {
        Ok(committed) => changes.extend(committed),
        Err(failure) => warnings.push(format!("the changes in git are left out: {failure}")),
    }
    changes.order_by_key(|change| Reverse(time(change)));
    let has_more = changes.len() >= wanted.changes;
    changes.truncate(wanted.changes - 1);
    Ok(ListChangesResponse {
        changes,
        has_more,
        task_id: wanted.task.unwrap_or_default(),
        warnings,
    })
}

impl Wanted {
    fn takes(&self, line: &ChangedLine) -> bool {
        self.task.as_ref().is_none_or(|id| *id == line.task_id)
    }
}

/// A task that is gone has a history too.
fn whole_id(journal: &Journal, backlog: &Backlog, typed: &str) -> Result<String> {
    let failure = match backlog.resolve(typed) {
        Ok(task) => return Ok(task.id.clone()),
        Err(failure) => failure,
    };
    let ending = format!("-{typed}");
    let is_meant = |id: &String| id == typed || id.ends_with(&ending) && backlog.get(id).is_none();
    let written = journal.writes().flatten().flat_map(|write| write.lines).map(|it| it.task_id);
    deleted::ids(journal.project)?.into_iter().chain(written).find(is_meant).ok_or(failure)
}
