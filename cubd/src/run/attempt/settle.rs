//! Ends an attempt: its changes are made safe, its spend is recorded, and its task is closed or
//! let go. Each step is tried even if another failed, and can be done again after a crash.

use std::path::PathBuf;

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunEpicClosed, RunTaskEnd, RunTaskOutcome, Task, TaskStatus};
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::{Attempt, subject_line};
use crate::ledger;
use crate::model::ledger::{Finish, Update};
use crate::run::budget::Used;
use crate::run::history::{History, Previous};
use crate::run::machine::Report;
use crate::run::verdict::{Cause, Setback};
use crate::run::workspace::Workspace;

/// How long after its run's last sign of life an agent may still have been writing.
const DYING_SECONDS: i64 = 5;

impl Attempt<'_> {
    /// Settles an attempt of a run that ended at about `died_at` without doing so.
    pub fn recover(mut self, why: Setback, died_at: Timestamp) -> Result<Report> {
        if self.state.landed.is_some() {
            return Ok(self.settle_at(None, died_at));
        }
        let Some(workspace) =
            self.workspace().filter(|workspace| workspace.place.worktree.is_none())
        else {
            return Ok(self.settle_at(Some(why), died_at));
        };
        if workspace.was_used_since(died_at.as_second() + DYING_SECONDS)? {
            let message = format!(
                "the checkout has been used since run {} died, so its changes are left as they are",
                self.run.folder.id
            );
            let hint = format!(
                "Commits after {:.12} may be its agent's, and were never checked",
                workspace.place.base
            );
            self.run.reporter.warn(&self.task.id, message, [hint]);
            self.state.place = None;
        } else {
            self.recover_records(&workspace)?;
        }
        Ok(self.settle_at(Some(why), died_at))
    }

    pub(super) fn settle(&mut self, setback: Option<Setback>) -> Report {
        // If the agent or a check ran `git clean`, only the run's lock shows whose task this is.
        self.run.beat();
        self.settle_at(setback, Timestamp::now())
    }

    fn settle_at(&mut self, setback: Option<Setback>, ended_at: Timestamp) -> Report {
        let merged_close = setback.as_ref().and_then(|_| self.require_no_merged_close().err());
        let stays_closed = merged_close.is_some();
        // A task that is done has not failed, but an interruption keeps its own reason.
        let setback = match setback {
            Some(setback) if setback.cause.outcome() == RunTaskOutcome::Interrupted => {
                Some(setback)
            }
            setback => merged_close.or(setback),
        };
        // The reason can quote the agent, and goes into notes and commits.
        let setback = setback.map(|setback| Setback {
            reason: crate::secrets::redact(&setback.reason, self.run.project.root()),
            ..setback
        });
        let set_aside = setback.as_ref().map_or(Ok(None), |setback| self.set_aside(setback));
        let kept = set_aside.clone().ok().flatten();
        let hold = setback.as_ref().and_then(|setback| self.reason_to_hold(setback));
        let recorded = self.record(setback.as_ref(), ended_at);
        let released = match (&setback, &self.state.landed) {
            (None, Some(landed)) => self.run.tasks.close(&self.task.id, &landed.reason),
            _ if stays_closed => self.run.tasks.let_go(&self.task.id).map(|()| Vec::new()),
            _ => self.run.tasks.release(&self.task.id, hold.as_deref()).map(|()| Vec::new()),
        };
        let closed_epics = released.clone().unwrap_or_default();
        if let Some(setback) = setback.as_ref().filter(|it| !it.whole_output.is_empty()) {
            let _ = disk::write(&self.failure_log(), &setback.whole_output);
        }
        self.leave_note(setback.as_ref(), kept.as_deref());

        let trouble = set_aside.err().or(recorded.err()).or(released.err());
        if trouble.is_none() {
            self.tidy_up(if setback.is_none() { "close" } else { "record an attempt at" });
        }
        self.turn = None;
        self.report_attic();
        let put_on_hold = hold.is_some();
        self.report_end(setback.as_ref(), kept.clone(), hold, ended_at);
        for epic in &closed_epics {
            let detail = Detail::EpicClosed(RunEpicClosed { title: epic.title.clone() });
            self.run.reporter.emit(
                &epic.id,
                format!("Closed the epic {}: {}", epic.id, epic.title),
                [],
                detail,
            );
        }
        let trouble = trouble.map(|failure| {
            Setback::from(failure).hint("Once that is mended, the next `cub run` tidies up")
        });
        Report {
            task_id: self.task.id.clone(),
            setback: trouble.or(setback),
            changed_files: kept.is_some() || self.attic().exists(),
            put_on_hold,
            closed_epics,
        }
    }

    pub(super) fn workspace(&self) -> Option<Workspace> {
        Some(Workspace::reopen(self.run.checkout, self.state.place.clone()?))
    }

    fn failure_log(&self) -> PathBuf {
        self.state.file(&self.run.folder, ".failure.log")
    }

    fn set_aside(&mut self, setback: &Setback) -> Result<Option<String>> {
        let Some(workspace) = self.workspace().filter(Workspace::exists) else { return Ok(None) };
        let message = format!(
            "Unfinished work on {}\n\n{}",
            subject_line(&self.task.id),
            subject_line(&setback.reason)
        );
        workspace.set_aside(&self.state.branch(), &message, &self.attic())
    }

    fn reason_to_hold(&self, setback: &Setback) -> Option<String> {
        let Self { state, run, .. } = self;
        match setback.cause {
            // Ready again, it would spend its budget anew in every run.
            Cause::TaskBudget => Some(setback.reason.clone()),
            cause if cause.counts() && state.number >= run.settings.max_task_attempts => {
                Some(format!("attempt {} was its last: {}", state.number, setback.reason))
            }
            _ => None,
        }
    }

    fn record(&self, setback: Option<&Setback>, ended_at: Timestamp) -> Result<()> {
        let state = &self.state;
        let is_no_attempt =
            setback.is_some_and(|setback| setback.cause.outcome() == RunTaskOutcome::Interrupted);
        // An attempt that is settled a second time keeps its first reason.
        if is_no_attempt
            && (state.spend.is_empty() || state.is_in_ledger(self.run.project, &self.run.folder.id))
        {
            return Ok(());
        }
        let landed = state.landed.clone().unwrap_or_default();
        let update = Update {
            attempt: Some(state.for_ledger(&self.run.folder.id, setback, ended_at)),
            commits: landed.commits,
            // Checks that passed on work that then did not land verify nothing.
            verification: state
                .verification
                .clone()
                .filter(|checked| setback.is_none() || checked.status == "fail"),
            finish: setback.is_none().then(|| Finish {
                at: ended_at,
                by: "cub-run".to_owned(),
                reason: landed.reason,
            }),
            ..self.run.tasks.ledger_update(&self.task)
        };
        ledger::record(self.run.project, update)
    }

    fn leave_note(&self, setback: Option<&Setback>, kept: Option<&str>) {
        let (project, id) = (self.run.project, &self.task.id);
        let Some(setback) = setback else { return Previous::forget(project, id) };
        let earlier = History::of(project, id).ok().and_then(|history| history.previous);
        // An interruption says nothing about the task, so what an earlier failure taught stands.
        if !setback.cause.counts()
            && !setback.is_work_good
            && (kept.is_none() || earlier.as_ref().is_some_and(|earlier| earlier.sent_back))
        {
            return;
        }
        let is_cut = setback.whole_output.trim_end().len() > setback.output.len();
        let note = Previous {
            reason: setback.reason.clone(),
            output: setback.output.clone(),
            output_file: is_cut.then(|| self.failure_log().display().to_string()),
            moved_to: self.attic().exists().then(|| self.attic().display().to_string()),
            branch: kept.map(str::to_owned).or_else(|| earlier?.branch),
            sent_back: setback.cause == Cause::Conflict || setback.is_work_good,
        };
        let _ = note.leave(project, id);
    }

    /// Clears the workspace and commits the records. The run can go on without either. The worktree
    /// goes first, since nobody would remove it if the run were killed while it waits for its turn.
    fn tidy_up(&mut self, verb: &str) {
        self.state.discard(&self.run.folder);
        self.clear_workspace();
        // The attempt's time has ended, so this wait is not taken off it.
        let turn = self.turn.take().or_else(|| self.run.take_turn(&self.task.id).ok()?);
        if turn.is_some() {
            self.run.commit_records(&format!("{verb} {}", subject_line(&self.task.id)));
        }
    }

    fn report_end(
        &self,
        setback: Option<&Setback>,
        kept: Option<String>,
        hold: Option<String>,
        ended_at: Timestamp,
    ) {
        let Task { id, title, .. } = &self.task;
        let outcome = setback.map_or(RunTaskOutcome::Closed, |setback| setback.cause.outcome());
        let reason = setback.map(|setback| setback.reason.clone()).unwrap_or_default();
        let is_closed =
            || self.run.tasks.get(id).is_ok_and(|task| task.status() == TaskStatus::Closed);
        let on_hold = hold.is_some() || outcome == RunTaskOutcome::Held;
        let held = on_hold.then(|| self.run.tasks.hold_source(id)).flatten();
        let mut message = match outcome {
            RunTaskOutcome::Closed => format!("Closed {id}: {title}"),
            RunTaskOutcome::Conflict => format!("Sent {id} back: {reason}"),
            RunTaskOutcome::Failed => format!("Failed {id}: {reason}"),
            RunTaskOutcome::Held if held.as_ref() != Some(id) => format!("Left {id}: {reason}"),
            RunTaskOutcome::Held => format!("Put {id} on hold: {reason}"),
            _ if is_closed() => {
                format!("Ended the attempt at {id}, which was closed meanwhile: {reason}")
            }
            _ => format!("Left {id} open: {reason}"),
        };
        let mut hints = Vec::from_iter(
            kept.iter().map(|branch| format!("Its changes are on the branch {branch}")),
        );
        // Those of a setback that ends the run are in its summary.
        let own = setback.filter(|setback| setback.cause.ends_run().is_none());
        hints.extend(own.iter().flat_map(|setback| setback.hints.clone()));
        hints.extend(self.ignored_files.iter().cloned());
        if let Some(setback) = setback
            .filter(|setback| setback.cause == Cause::NoCloseRequest && !setback.output.is_empty())
        {
            hints.push(format!("It ended with: {}", subject_line(&setback.output)));
        }
        if let Some(setback) =
            setback.filter(|setback| setback.cause == Cause::Commit && !setback.output.is_empty())
        {
            hints.push(format!("git said: {}", subject_line(&setback.output)));
        }
        if let Some(landed) = self.state.landed.as_ref().filter(|it| it.commits.is_empty()) {
            let did =
                if landed.only_merged { "only merged another branch" } else { "changed no file" };
            hints.push(format!("The agent {did}"));
        }
        if self.failure_log().exists() {
            let file = self.run.project.relative(&self.failure_log());
            hints.push(format!("The failed command's whole output is in {file}"));
        }
        if outcome == RunTaskOutcome::Failed {
            hints.push(format!(
                "The agent's output is in {}",
                self.run.project.relative(&self.state.file(&self.run.folder, ".log"))
            ));
        }
        message.push_str(if hold.is_some() { "; it is now on hold" } else { "" });
        hints.extend(held.map(|id| {
            format!("See why with `cub task show {id}`, and free it with `cub task unhold {id}`")
        }));
        let end = RunTaskEnd {
            title: title.clone(),
            outcome: outcome.into(),
            category: setback.map_or("", |setback| setback.cause.category()).to_owned(),
            reason,
            spend: Some(Used::from(&self.state.spend).into()),
            seconds: self.state.seconds(ended_at),
            commits: self
                .state
                .landed
                .iter()
                .flat_map(|landed| &landed.commits)
                .map(|commit| commit.hash.clone())
                .collect(),
            verification: self
                .state
                .verification
                .as_ref()
                .map_or("pending", |checked| &checked.status)
                .to_owned(),
            kept_branch: kept.unwrap_or_default(),
            on_hold,
            attempt: self.state.number,
            denied: self.denied.clone(),
        };
        self.run.reporter.emit(id, message, hints, Detail::TaskEnd(end));
    }
}
