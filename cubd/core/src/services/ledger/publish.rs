//! Brings the tracked entries into line with a task write: what an entry takes from its task, its
//! close, and the attempts that only the journal has.

use std::collections::BTreeSet;

use cub_proto::Result;
use cub_proto::v1::{Caller, FileAction};
use jiff::Timestamp;

use super::summary::{self, lacking_attempts};
use crate::base::project::WriteLock;
use crate::base::{Order, Project};
use crate::model::claims::Holder;
use crate::model::event::{Event, Kind, Place, TaskMove, category};
use crate::model::ledger::{Entry, Finish, TaskSnapshot, Update, is_planning};
use crate::model::task::Task;
use crate::services::backlog::{self, Backlog};
use crate::services::sessions;
use crate::store::journal::{Journal, RecordedAttempt};
use crate::store::ledger::{change, path_of, tracked_entry};

impl Update {
    /// An update with the title, epic and snapshot of the task `id`, where there is one.
    pub fn about(backlog: &Backlog, id: &str, now: Timestamp) -> Self {
        let Some(task) = backlog.get(id) else {
            return Self { id: id.to_owned(), title: id.to_owned(), ..Self::default() };
        };
        let description = task.details().description;
        let links = crate::model::task::links::read(&description);
        let snapshot = TaskSnapshot {
            title: task.title.clone(),
            description,
            kind: task.kind.name().to_owned(),
            priority: task.priority.into(),
            labels: task.labels.clone(),
            created_at: task.created_at.map(Into::into),
            captured_at: Some(now.into()),
            ..TaskSnapshot::default()
        };
        Self {
            id: id.to_owned(),
            title: task.title.clone(),
            task: Some(snapshot),
            spec_file: links.spec,
            plan_file: links.plan,
            epic_id: task.epic().map(|epic| epic.id.clone()),
            ..Self::default()
        }
    }
}

/// Makes each entry as finished as `effects` left its task. Doing it again changes nothing, and a
/// failure with one entry does not keep the others from it.
pub fn show_moves(
    project: &Project,
    lock: &WriteLock,
    backlog: &Backlog,
    effects: &[Event],
) -> Result<()> {
    let mut outcome = Ok(());
    for event in effects {
        let (at, task) = (event.timestamp, event.kind.task_id().and_then(|id| backlog.get(id)));
        match &event.kind {
            Kind::TaskClose(close) => {
                outcome = outcome.and(finish(project, lock, backlog, close, at, Update::default()));
            }
            // A claim shows that the task was reopened, even if an editor or another tool did that.
            Kind::TaskReopen(moved) | Kind::TaskClaim(moved)
                if task.is_some_and(|task| !task.is_closed()) =>
            {
                // Neither adds to the entry, so a damaged one is left for the reports to name.
                let _ = change(project, Some(lock), &moved.task_id, |entry| {
                    let mut entry = entry?;
                    entry.reopen(at, closer(moved));
                    Some(entry)
                });
            }
            _ => {}
        }
    }
    outcome
}

/// Unless the task has been reopened since. `work` may have an attempt to go with the close.
pub(super) fn finish(
    project: &Project,
    lock: &WriteLock,
    backlog: &Backlog,
    close: &TaskMove,
    at: Timestamp,
    work: Update,
) -> Result<()> {
    // An undo gives a task its old close back.
    let stands = |task: &Task| task.closed_at == Some(at) || close.from_outside && task.is_closed();
    if !backlog.tasks().get(&close.task_id).is_some_and(stands) {
        return Ok(());
    }
    let Update { attempt, commits, .. } = work;
    let finish = Finish { at, by: closer(close).to_owned(), reason: close.reason.clone() };
    let update = Update {
        attempt,
        commits,
        finish: Some(finish),
        ..Update::about(backlog, &close.task_id, at)
    };
    let update = update.redacted(project.root());
    let edit = |entry: Option<Entry>| {
        let mut entry = entry.unwrap_or_else(|| Entry::new(&update.id, &update.title));
        // A merge or an editor reopened the task, and no claim has told its entry since. A run
        // finishes the entry itself, just before its close.
        let is_another_close = update.finish.as_ref().is_some_and(|it| it.reason != entry.approach);
        if !close.in_run && entry.is_finished() && entry.time() < Some(at) && is_another_close {
            entry.reopen(at, closer(close));
        }
        entry.apply(&update);
        Some(entry)
    };
    change(project, Some(lock), &update.id, edit).map(drop)
}

/// As the Python cub names them.
pub(super) fn closer(moved: &TaskMove) -> &'static str {
    match moved.actor {
        Some(Holder::Person { .. }) => "cli",
        _ if moved.in_run => "cub-run",
        _ => "direct-session",
    }
}

/// Writes the attempts that the tracked entries lack, for the tasks that are closed here. It reads
/// transcripts, so the caller holds no lock.
pub fn write_attempts(journal: &Journal, backlog: &Backlog, now: Timestamp) -> Result<()> {
    let project = journal.project;
    sessions::bring_up_to_date(journal);
    if journal.attempts_revision()? == 0 {
        return Ok(());
    }
    let (summary, _) = summary::current(project, Some(journal), false)?;
    let behind = summary.waiting.iter().filter(|it| it.is_behind).map(|it| &it.id);
    let mut due = Vec::new();
    for id in BTreeSet::from_iter(behind.chain(&summary.recheck)) {
        if backlog.get(id).is_none_or(|task| task.is_closed()) {
            let tracked = tracked_entry(project, id).ok().flatten();
            let lacking = lacking_attempts(journal, id, tracked.as_ref())?.0;
            due.extend(lacking.into_iter().filter(|attempt| is_due(journal, backlog, attempt)));
        }
    }
    if due.is_empty() {
        return Ok(());
    }
    // Attempts are numbered as they are written.
    due.order_by_key(|attempt| attempt.update.started_at());
    let lock = project.lock()?;
    let backlog = backlog::load(project, &Caller::default(), now)?;
    let mut outcome = Ok(());
    for attempt in due.iter().filter(|attempt| is_due(journal, &backlog, attempt)) {
        outcome = outcome
            .and(write_attempt(project, Some(&lock), &backlog, &attempt.update, now).map(drop));
    }
    outcome
}

/// An entry written on a branch without the close that the attempt led to would collide with the
/// one that has it, as would two copies of an attempt that still grows. A plan has no close, and
/// goes where its files are.
pub(super) fn is_due(journal: &Journal, backlog: &Backlog, attempt: &RecordedAttempt) -> bool {
    let (project, update) = (journal.project, &attempt.update);
    let is_others = |place: &Place| {
        place.worktree != journal.worktree && journal.store_in(&place.worktree).is_some()
    };
    let mut files = update.attempt.iter().flat_map(|it| &it.files).chain(&update.plan_file);
    let has_plan = files.any(|it| category(it) == "plan" && project.root().join(it).exists());
    !(attempt.is_growing && attempt.places.iter().any(is_others))
        && match backlog.get(&update.id) {
            Some(task) => task.is_closed() && knows_of(&task, attempt),
            None if is_planning(&update.id, &update.title) => {
                has_plan || attempt.is_only_on(&journal.place())
            }
            None => path_of(project, &update.id).exists(),
        }
}

/// Whether the task's line is at least as new as the attempt's claim.
pub(super) fn knows_of(task: &Task, attempt: &RecordedAttempt) -> bool {
    let changed_at = task.details().updated_at.max(task.closed_at);
    changed_at >= attempt.claimed_at || changed_at.is_none() && task.is_closed()
}

/// Puts one attempt in its tracked entry. Without the lock, it only says what would happen.
pub(super) fn write_attempt(
    project: &Project,
    lock: Option<&WriteLock>,
    backlog: &Backlog,
    update: &Update,
    now: Timestamp,
) -> Result<FileAction> {
    let (id, update) = (&update.id, update.clone().redacted(project.root()));
    change(project, lock, id, |entry| {
        let (is_new, told) = (entry.is_none(), update.finish.clone());
        let mut entry = update.laid_over(entry)?;
        // The task has the last word: git may have discarded its close, or an editor made one.
        let finish = match backlog.get(id) {
            // A killed run's agent may have closed it by editing the file, which no check has seen.
            Some(_) if update.attempt.as_ref().is_some_and(|it| it.error_category.is_some()) => {
                None
            }
            Some(task) => task.is_closed().then(|| Finish {
                at: task.closed_at.or(entry.time()).unwrap_or(now),
                ..told.unwrap_or(Finish { at: now, by: "cli".to_owned(), reason: String::new() })
            }),
            None => told.filter(|_| is_new),
        };
        entry.apply(&Update { finish, ..Update::about(backlog, id, now) }.redacted(project.root()));
        Some(entry)
    })
}
