//! Cleans up after runs that were killed, and forgets the oldest that were not.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunEnd, RunEvent, RunState, RunStatus, StartRunRequest};
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::attempt::Attempt;
use super::attempt_state::{self, AttemptState};
use super::backlog::Tasks;
use super::lane::Borrowed;
use super::machine::End;
use super::notices::Notice;
use super::reporter::Reporter;
use super::settings::Settings;
use super::verdict::{Cause, NotDone};
use super::workspace::Checkout;
use super::{Run, RunFolder};
use crate::base::Project;
use crate::base::locked;
use crate::base::process::Tag;
use crate::model::ledger::Update;
use crate::services::{backlog, ledger};

const KEPT_RUNS: usize = 100;

/// Ends their processes, keeps their changes, records their spend and frees their tasks.
pub fn dead_runs(
    project: &Project,
    settings: &Settings,
    checkout: &Checkout,
    request: &StartRunRequest,
    aborted: &AtomicBool,
) -> Result<Vec<Notice>> {
    let notes = Mutex::new(Vec::new());
    let sink = |event: RunEvent| {
        if matches!(event.detail, Some(Detail::TaskEnd(_) | Detail::Warning(_))) {
            locked(&notes).push((event.message, event.hints));
        }
    };
    let mut over = Vec::new();
    for folder in RunFolder::all(project).into_iter().filter(|folder| !folder.is_live()) {
        let Some(status) = folder.status() else { continue };
        if status.state() != RunState::Died && AttemptState::all_in(&folder).is_empty() {
            over.push((status.started_at.map(|at| at.seconds), folder));
            continue;
        }
        let run = Run {
            project,
            settings,
            checkout,
            life: Mutex::new(None),
            tasks: Tasks::all(project, request, &folder.id),
            reporter: Reporter::open(&folder, status.clone(), request, &sink)?,
            branch: status.branch.clone(),
            borrowed: Borrowed::find(checkout)?,
            member: None,
            learned: Mutex::default(),
            tag: attempt_state::load(&folder.tag_file()).unwrap_or_else(Tag::fresh),
            aborted,
            agents_halted: AtomicBool::new(true),
            folder,
        };
        run.recover(&status)?;
    }
    over.sort_by_key(|(started_at, _)| std::cmp::Reverse(*started_at));
    over.iter().skip(KEPT_RUNS).for_each(|(_, folder)| forget(folder));
    Ok(std::mem::take(&mut locked(&notes)))
}

/// Gives the journal what the killed runs of cub 1.0 had spent, which they noted only in their folders.
pub fn journal_old_attempts(project: &Project) -> Result<()> {
    let mut others = project.siblings().into_iter().map(|other| Project::new(other.store));
    others.try_for_each(|other| journal_own_old_attempts(&other))?;
    journal_own_old_attempts(project)
}

fn journal_own_old_attempts(project: &Project) -> Result<()> {
    for folder in RunFolder::all(project).into_iter().filter(|folder| !folder.is_live()) {
        for state in AttemptState::all_in(&folder) {
            // Later versions note the branch.
            if state.run_branch.is_empty()
                && !state.spend.is_empty()
                && !state.is_in_ledger(project, &folder.id)
            {
                let killed = NotDone::killed(&folder.id);
                let attempt =
                    Some(state.for_ledger(&folder.id, Some(&killed), last_heartbeat(&folder)));
                let tasks = backlog::task_file(project)?;
                let title = tasks
                    .tasks
                    .get(&state.task_id)
                    .map(|task| task.title.clone())
                    .unwrap_or_default();
                ledger::record_provisionally(
                    project,
                    &Update { id: state.task_id, title, attempt, ..Update::default() },
                )?;
            }
        }
    }
    Ok(())
}

impl Run<'_> {
    fn recover(&self, status: &RunStatus) -> Result<()> {
        self.tag.kill();
        self.folder.clear_stop();
        let died_at = last_heartbeat(&self.folder);
        let why = match status.state() {
            RunState::Died => NotDone::killed(&status.id),
            _ => NotDone::new(Cause::Stopped, format!("run {} could not tidy up", status.id)),
        };
        for state in AttemptState::all_in(&self.folder) {
            let task = self.tasks.get(&state.task_id).unwrap_or_else(|_| state.stand_in());
            let report = Attempt::resume(self, task, state).recover(why.clone(), died_at)?;
            if let Some(trouble) =
                report.not_done.filter(|not_done| not_done.cause == Cause::Runner)
            {
                let message = format!(
                    "an attempt of run {} could not be tidied up: {}",
                    self.folder.id, trouble.reason
                );
                self.reporter.warn(&report.task_id, message, trouble.hints);
            }
        }
        // It may have died between a claim and its first note of the attempt.
        for id in self.tasks.claimed()? {
            self.tasks.release(&id, None)?;
        }
        if status.state() == RunState::Died {
            self.reporter.complete(
                End::new(RunEnd::Error, "it was killed, and a later run cleaned up after it"),
                died_at,
            );
        }
        Ok(())
    }
}

fn last_heartbeat(folder: &RunFolder) -> Timestamp {
    let beat = folder.lock_file().metadata().and_then(|file| file.modified()).ok();
    beat.and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_else(Timestamp::now)
}

/// Removes a run's logs, unless files of an attempt are kept among them.
fn forget(folder: &RunFolder) {
    let mut entries = fs_err::read_dir(&folder.path).into_iter().flatten().flatten();
    if !entries
        .any(|entry| entry.file_name().to_string_lossy().ends_with(attempt_state::KEPT_ENDING))
    {
        let _ = disk::remove_dir_all(&folder.path);
    }
}
