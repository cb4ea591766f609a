//! The one writer of tracked entries, for sessions, people and runs alike.

use std::path::Path;

use cub_proto::v1::{
    AddFilesRequest, AddFilesResponse, Caller, FileAction, LedgerEntry, SetLedgerStageRequest,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::Ledger;
use super::query::one_of;
use crate::base::project::WriteLock;
use crate::base::secrets::{self, redact};
use crate::base::{Project, clock, machine};
use crate::model::event::{Event, Kind};
use crate::model::ledger::{Attempt, Entry, Finish, STAGES, Update, with_attempts};
use crate::services::backlog;
use crate::services::sessions::is_in_run;
use crate::store::journal::Journal;
use crate::store::lanes::is_in_lane;
use crate::store::ledger::change;

impl Update {
    /// The same update, fit for a tracked file.
    pub(super) fn redacted(mut self, root: &Path) -> Self {
        let mut texts = vec![&mut self.title];
        texts.extend(self.spec_file.iter_mut().chain(&mut self.plan_file));
        texts
            .extend(self.task.iter_mut().flat_map(|task| [&mut task.title, &mut task.description]));
        if let Some(attempt) = &mut self.attempt {
            texts.extend(&mut attempt.error_summary);
            texts.extend(attempt.verdict.iter_mut().flat_map(|verdict| verdict.texts()));
        }
        texts.extend(self.commits.iter_mut().map(|commit| &mut commit.message));
        texts.extend(self.verification.iter_mut().flat_map(|verification| &mut verification.notes));
        texts.extend(self.finish.iter_mut().map(|finish| &mut finish.reason));
        for text in texts {
            *text = redact(text, root);
        }
        self
    }
}

/// Records the attempt of a run or a headless plan, in the journal and then in its entry.
pub fn record(project: &Project, update: Update) -> Result<()> {
    let update = signed(project, update);
    let journalled = journal_attempt(project, &update, false);
    apply(project, Some(&project.lock()?), update).map(drop).and(journalled)
}

/// Records a run's attempt as it will stand if the run dies now.
pub fn record_provisionally(project: &Project, update: &Update) -> Result<()> {
    journal_attempt(project, &signed(project, update.clone()), true)
}

fn signed(project: &Project, mut update: Update) -> Update {
    update.attempt.iter_mut().for_each(|attempt| sign(project, attempt));
    update
}

/// Says whose attempt it is. Agents run only in a private daemon, which has its caller's environment.
pub fn sign(project: &Project, attempt: &mut Attempt) {
    // Whoever decides on an attempt later did not make it.
    if attempt.person.is_empty() {
        let caller = Caller::from_environment();
        attempt.machine = machine::name_in_ledger(project, &caller);
        attempt.person = caller.user;
    }
    if attempt.branch.is_empty() {
        attempt.branch = project.repository().and_then(|it| it.branch()).unwrap_or_default();
    }
}

fn journal_attempt(project: &Project, update: &Update, provisional: bool) -> Result<()> {
    let update = Box::new(update.clone().redacted(project.root()));
    let event = Event::new("", clock::now(), Kind::Attempt { update, provisional });
    Journal::open(project)?.append([event]).map(drop)
}

/// Adds `update` to its entry, which is made if needed. Home paths and secrets are taken out.
pub(super) fn apply(
    project: &Project,
    lock: Option<&WriteLock>,
    update: Update,
) -> Result<FileAction> {
    let update = update.redacted(project.root());
    change(project, lock, &update.id, |entry| {
        let mut entry = entry.unwrap_or_else(|| Entry::new(&update.id, &update.title));
        entry.apply(&update);
        Some(entry)
    })
}

pub fn set_stage(
    project: &Project,
    request: &SetLedgerStageRequest,
    now: Timestamp,
) -> Result<LedgerEntry> {
    let stage = one_of("stage", &request.stage, &STAGES)?;
    let ledger = Ledger::current(project);
    let id = ledger.resolve(&request.id)?;
    let is_agent = request
        .caller
        .as_ref()
        .is_some_and(|it| !it.harness.is_empty() || is_in_run(it) || is_in_lane(it.cwd.as_ref()));
    // Agents may run `cub ledger` unasked, so it cannot stand in for an approval.
    if is_agent
        && STAGES[2..].contains(&stage)
        && ledger.entry(&id)?.is_some_and(|entry| entry.unreviewed_on().is_some())
    {
        return Err(Failure::conflict(format!("nobody has looked at a run's work on {id}")).hint(
            format!("A person does that with `cub review show {id}`, and then approves it"),
        ));
    }
    let attempts = ledger.attempts_at(&id)?;
    let reason = request.reason.as_deref().map(|reason| redact(reason, project.root()));
    let lock = project.lock()?;
    change(project, Some(&lock), &id, |entry| {
        let mut entry = with_attempts(entry, attempts)?;
        if entry.workflow.stage != stage {
            entry.move_to(stage, now, "cli", reason.as_deref());
        }
        Some(entry)
    })?;
    let mut entry = ledger.show(&id)?;
    entry.warnings.extend(request.reason.as_deref().and_then(secrets::warning));
    Ok(entry)
}

/// Adds files to a task's entry, which is made if the task was closed without one.
pub fn add_files(
    project: &Project,
    request: AddFilesRequest,
    now: Timestamp,
) -> Result<AddFilesResponse> {
    let caller = request.caller.unwrap_or_default();
    let lock = project.lock()?;
    let backlog = backlog::load(project, &caller, now)?;
    let task = backlog.resolve(&request.task_id)?;
    let mut update = Update::about(&backlog, &task.id, now);
    let at = task.closed_at.unwrap_or(now);
    update.finish =
        task.is_closed().then(|| Finish { at, by: "cli".to_owned(), reason: String::new() });
    let mut warnings = Vec::new();
    for file in request.files {
        match project.own_file(&Path::new(&caller.cwd).join(&file)) {
            Some(file) => update.files.push(file),
            None => {
                warnings.push(format!("{file} is not a file of this project, and was left out"))
            }
        }
    }
    apply(project, Some(&lock), update)?;
    drop(lock);
    Ok(AddFilesResponse { entry: Some(Ledger::current(project).show(&task.id)?), warnings })
}
