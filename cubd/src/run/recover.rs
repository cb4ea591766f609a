//! Cleans up after runs that were killed, and forgets the oldest that were not.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunEnd, RunEvent, RunState, RunStatus, StartRunRequest};
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::attempt::Attempt;
use super::backlog::Tasks;
use super::journal::{self, Journal};
use super::machine::End;
use super::notices::Notice;
use super::reporter::Reporter;
use super::settings::Settings;
use super::verdict::{Cause, Setback};
use super::workspace::Checkout;
use super::{Run, RunFolder};
use crate::Project;
use crate::files::locked;
use crate::ledger::Update;
use crate::process::Tag;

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
        if status.state() != RunState::Died && Journal::all_in(&folder).is_empty() {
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
            in_worktrees: false,
            shares_checkout: false,
            queue: Mutex::default(),
            tag: journal::load(&folder.tag_file()).unwrap_or_else(Tag::fresh),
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

impl Run<'_> {
    fn recover(&self, status: &RunStatus) -> Result<()> {
        self.tag.kill(None);
        self.folder.clear_stop();
        let died_at = last_beat(&self.folder);
        let why = match status.state() {
            RunState::Died => Setback::killed(&status.id),
            _ => Setback::new(Cause::Stopped, format!("run {} could not tidy up", status.id)),
        };
        for journal in Journal::all_in(&self.folder) {
            let task = self.tasks.get(&journal.task_id).unwrap_or_else(|_| journal.stand_in());
            let report = Attempt::resume(self, task, journal).recover(why.clone(), died_at)?;
            if let Some(trouble) = report.setback.filter(|setback| setback.cause == Cause::Runner) {
                let message = format!(
                    "an attempt of run {} could not be tidied up: {}",
                    self.folder.id, trouble.reason
                );
                self.reporter.warn(&report.task_id, message, trouble.hints);
            }
        }
        // It may have died between a claim and its first note of the attempt.
        for id in self.tasks.held()? {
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

/// What killed runs spent and the ledger lacks. Recording it changes nothing else, and the run
/// that cleans up after them does not count it again.
pub fn unrecorded_spend(project: &Project) -> Vec<Update> {
    let mut updates = Vec::new();
    for folder in RunFolder::all(project).into_iter().filter(|folder| !folder.is_live()) {
        let tasks = Tasks::all(project, &StartRunRequest::default(), &folder.id);
        for journal in Journal::all_in(&folder) {
            if !journal.spend.is_empty() && !journal.is_in_ledger(project, &folder.id) {
                let setback = journal.landed.is_none().then(|| Setback::killed(&folder.id));
                let attempt = journal.for_ledger(&folder.id, setback.as_ref(), last_beat(&folder));
                let about = tasks.ledger_update(&journal.stand_in());
                updates.push(Update { attempt: Some(attempt), ..about });
            }
        }
    }
    updates
}

fn last_beat(folder: &RunFolder) -> Timestamp {
    let beat = folder.lock_file().metadata().and_then(|file| file.modified()).ok();
    beat.and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_else(Timestamp::now)
}

/// Removes a run's logs, unless files of an attempt are kept among them.
fn forget(folder: &RunFolder) {
    let mut entries = fs_err::read_dir(&folder.path).into_iter().flatten().flatten();
    if !entries.any(|entry| entry.file_name().to_string_lossy().ends_with(journal::ATTIC)) {
        let _ = disk::remove_dir_all(&folder.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cost::{Prices, Tokens};
    use crate::ledger;

    #[test]
    fn spend_is_unrecorded_from_the_runs_death_until_the_ledger_has_it() {
        let root = tempfile::tempdir().unwrap();
        fs_err::create_dir(root.path().join(".cub")).unwrap();
        let project = Project::new(cub_proto::Store::in_root(root.path()));
        let folder = RunFolder::named(&project, "r");
        let life = folder.lock(&project).unwrap();
        let spent = Prices::default().spend("any", Tokens { input: 7, ..Tokens::default() });
        let journal = Journal {
            task_id: "a".into(),
            started_at: Timestamp::now(),
            spend: [&spent].into_iter().collect(),
            ..Journal::default()
        };
        journal.save(&folder).unwrap();
        assert_eq!(unrecorded_spend(&project), []);

        drop(life);
        // A process that another test has just forked shares the lock for a moment.
        while folder.is_live() {
            std::thread::yield_now();
        }
        let [update] = unrecorded_spend(&project).try_into().unwrap();
        ledger::record(&project, &project.lock().unwrap(), update).unwrap();
        assert_eq!(ledger::entry(&project, "a").unwrap().unwrap().spend(), journal.spend);
        assert_eq!(unrecorded_spend(&project), []);
    }
}
