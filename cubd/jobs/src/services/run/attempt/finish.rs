//! Ends an attempt: its changes are made safe, its spend is recorded, and its task is closed or
//! released. Each step is tried even if another failed, and can be done again after a crash.

use std::path::PathBuf;

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunTaskEnd, RunTaskOutcome, Task, TaskStatus, WaitingFor};
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::{Attempt, subject_line};
use crate::model::ledger::{Finish, Update, Verification};
use crate::model::task::waiting::Need;
use crate::services::ledger;
use crate::services::run::budget::Used;
use crate::services::run::history::{History, Previous};
use crate::services::run::machine::Report;
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::Workspace;

/// How long after its run's last sign of life an agent may still have been writing.
const DYING_SECONDS: i64 = 5;

impl Attempt<'_> {
    /// Finishes an attempt whose run died at about `died_at`.
    pub fn recover(mut self, why: NotDone, died_at: Timestamp) -> Result<Report> {
        if self.state.landed.is_some() {
            return Ok(self.finish_at(None, died_at));
        }
        let Some(workspace) =
            self.workspace().filter(|workspace| workspace.place.worktree.is_none())
        else {
            return Ok(self.finish_at(Some(why), died_at));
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
        Ok(self.finish_at(Some(why), died_at))
    }

    pub(super) fn finish(&mut self, not_done: Option<NotDone>) -> Report {
        // If the agent or a check ran `git clean`, only the run's lock shows whose task this is.
        self.run.restore_folder();
        self.finish_at(not_done, Timestamp::now())
    }

    fn finish_at(&mut self, not_done: Option<NotDone>, ended_at: Timestamp) -> Report {
        let persons_close = not_done.as_ref().and_then(|_| self.require_open_task().err());
        let stays_closed = persons_close.is_some();
        // A task that is done has not failed, but an interruption keeps its own reason.
        let not_done = match not_done {
            Some(not_done) if not_done.cause.outcome() == RunTaskOutcome::Interrupted => {
                Some(not_done)
            }
            not_done => persons_close.or(not_done),
        };
        // The reason can quote the agent, and goes into notes and commits.
        let not_done = not_done.map(|not_done| NotDone {
            reason: crate::base::secrets::redact(&not_done.reason, self.run.project.root()),
            ..not_done
        });
        let moved = not_done.as_ref().map_or(Ok(None), |not_done| self.move_to_branch(not_done));
        let kept = moved.clone().ok().flatten();
        // Work that could not be made safe is for the next run to tidy up, and for nobody to approve.
        let waiting = (not_done.as_ref())
            .filter(|not_done| moved.is_ok() || !not_done.cause.needs_review())
            .map_or(Ok(None), |not_done| self.wait_after(not_done, kept.as_deref()));
        let wait = waiting.clone().ok().flatten();
        let put_on_hold = wait.is_some();
        let recorded = self.record(not_done.as_ref(), ended_at);
        let released = match (&not_done, &self.state.landed) {
            (None, Some(landed)) => self.run.tasks.close(&self.task.id, &landed.reason),
            _ if stays_closed => self.run.tasks.let_go(&self.task.id).map(|()| Vec::new()),
            _ => self.run.tasks.release(&self.task.id, wait).map(|()| Vec::new()),
        };
        let closed_epics = released.clone().unwrap_or_default();
        let noted = (not_done.as_ref().zip(kept.as_deref()))
            .map_or(Ok(()), |(not_done, branch)| self.add_work_to_wait(not_done.cause, branch));
        if let Some(not_done) = not_done.as_ref().filter(|it| !it.whole_output.is_empty()) {
            let _ = disk::write(&self.failure_log(), &not_done.whole_output);
        }
        self.leave_note(not_done.as_ref(), kept.as_deref());

        let trouble = moved.err().or(waiting.err()).or(recorded.err()).or(released.err());
        let trouble = trouble.or(noted.err());
        if trouble.is_none() {
            self.tidy_up(if not_done.is_none() { "close" } else { "record an attempt at" });
        }
        self.turn = None;
        self.report_kept_files();
        self.report_end(not_done.as_ref(), kept.clone(), put_on_hold, ended_at);
        self.run.report_closed_epics(&closed_epics);
        let trouble = trouble.map(|failure| {
            NotDone::from(failure).hint("Once that is fixed, the next `cub run` tidies up")
        });
        Report {
            task_id: self.task.id.clone(),
            not_done: trouble.or(not_done),
            changed_files: kept.is_some() || self.kept_folder().exists(),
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

    fn move_to_branch(&mut self, not_done: &NotDone) -> Result<Option<String>> {
        let Some(workspace) = self.workspace().filter(Workspace::exists) else { return Ok(None) };
        let [id, reason] = [&self.task.id, &not_done.reason].map(|text| subject_line(text));
        let message = format!("Unfinished work on {id}\n\n{reason}");
        let kept = workspace.move_to_branch(&self.state.branch(), &message, &self.kept_folder())?;
        // What is moved from the checkout to a branch may have the user's own edits in it.
        if let Some(branch) = kept.as_ref().filter(|_| workspace.place.worktree.is_some()) {
            self.run.note_failed_branch(&self.task.id, branch)?;
        }
        Ok(kept)
    }

    fn record(&self, not_done: Option<&NotDone>, ended_at: Timestamp) -> Result<()> {
        let state = &self.state;
        let is_no_attempt = not_done
            .is_some_and(|not_done| not_done.cause.outcome() == RunTaskOutcome::Interrupted);
        // An attempt that is finished a second time keeps its first reason.
        if is_no_attempt
            && (state.spend.is_empty() || state.is_in_ledger(self.run.project, &self.run.folder.id))
        {
            return Ok(());
        }
        let landed = state.landed.clone().unwrap_or_default();
        let update = Update {
            attempt: Some(state.for_ledger(&self.run.folder.id, not_done, ended_at)),
            commits: landed.commits,
            verification: self.verification(not_done).cloned(),
            finish: not_done.is_none().then(|| Finish {
                at: ended_at,
                by: "cub-run".to_owned(),
                reason: landed.reason,
            }),
            ..self.run.tasks.ledger_update(&self.task)
        };
        ledger::record(self.run.project, update)
    }

    /// Checks that passed on work that then did not land verify nothing.
    fn verification(&self, not_done: Option<&NotDone>) -> Option<&Verification> {
        self.state.verification.as_ref().filter(|it| not_done.is_none() || it.status == "fail")
    }

    fn leave_note(&self, not_done: Option<&NotDone>, kept: Option<&str>) {
        let (project, id) = (self.run.project, &self.task.id);
        let Some(not_done) = not_done else {
            self.run.delete_failed_branches(id);
            return Previous::forget(project, id);
        };
        let earlier = History::of(project, id).ok().and_then(|history| history.previous);
        // After an interruption, the note of an earlier failure is the more useful one.
        if !not_done.cause.counts()
            && !not_done.cause.needs_review()
            && !not_done.is_resumed
            && (kept.is_none() || earlier.as_ref().is_some_and(|earlier| earlier.sent_back))
        {
            return;
        }
        let is_cut = not_done.whole_output.trim_end().len() > not_done.output.len();
        let note = Previous {
            reason: not_done.reason.clone(),
            output: not_done.output.clone(),
            output_file: is_cut.then(|| self.failure_log().display().to_string()),
            moved_to: self.kept_folder().exists().then(|| self.kept_folder().display().to_string()),
            branch: kept.map(str::to_owned).or_else(|| earlier?.branch),
            sent_back: not_done.cause == Cause::Conflict || not_done.is_resumed,
        };
        let _ = note.leave(project, id);
    }

    /// Clears the workspace and commits the records. The run can go on without either. The lane
    /// goes first, since nobody would free it if the run were killed while it waits for its turn.
    fn tidy_up(&mut self, verb: &str) {
        self.state.discard(&self.run.folder);
        self.clear_workspace();
        // The attempt's time is already recorded, so this wait is not subtracted.
        let turn = self.turn.take().or_else(|| self.run.take_turn(&self.task.id).ok()?);
        if turn.is_some() {
            self.run.commit_records(&format!("{verb} {}", subject_line(&self.task.id)));
        }
    }

    fn report_end(
        &self,
        not_done: Option<&NotDone>,
        kept: Option<String>,
        put_on_hold: bool,
        ended_at: Timestamp,
    ) {
        let Task { id, title, .. } = &self.task;
        let outcome = not_done.map_or(RunTaskOutcome::Closed, |not_done| not_done.cause.outcome());
        let reason = not_done.map(|not_done| not_done.reason.clone()).unwrap_or_default();
        let is_closed =
            || self.run.tasks.get(id).is_ok_and(|task| task.status() == TaskStatus::Closed);
        let need = self.run.tasks.waiting(id).map(|waiting| waiting.need);
        let is_for_review = need == Some(Need::Review);
        let on_hold = (put_on_hold || outcome == RunTaskOutcome::Held) && !is_for_review;
        let hold_source = on_hold.then(|| self.run.tasks.hold_source(id)).flatten();
        let mut message = match outcome {
            RunTaskOutcome::Closed => format!("Closed {id}: {title}"),
            RunTaskOutcome::Conflict | RunTaskOutcome::Refused => {
                format!("Sent {id} back: {reason}")
            }
            RunTaskOutcome::Failed => format!("Failed {id}: {reason}"),
            RunTaskOutcome::Held if is_for_review => {
                format!("{id} waits for your review: {reason}")
            }
            RunTaskOutcome::Held if not_done.is_some_and(|it| it.cause == Cause::Question) => {
                format!("{id} asks: {reason}")
            }
            RunTaskOutcome::Held if hold_source.as_ref() != Some(id) => {
                format!("Left {id}: {reason}")
            }
            RunTaskOutcome::Held => format!("Put {id} on hold: {reason}"),
            _ if is_closed() => {
                format!("Ended the attempt at {id}, which was closed meanwhile: {reason}")
            }
            _ => format!("Left {id} open: {reason}"),
        };
        let mut hints = Vec::from_iter(
            kept.iter().map(|branch| format!("Its changes are on the branch {branch}")),
        );
        // If this ends the run, the run's summary has its hints.
        let own = not_done.filter(|not_done| not_done.cause.ends_run().is_none());
        hints.extend(own.iter().flat_map(|not_done| not_done.hints.clone()));
        hints.extend(self.ignored_files.iter().cloned());
        hints.extend(not_done.filter(|it| !it.output.is_empty()).and_then(|it| match it.cause {
            Cause::Runner => {
                Some(format!("It printed: {}", subject_line(it.output.lines().last()?)))
            }
            Cause::NoCloseRequest => Some(format!("It ended with: {}", subject_line(&it.output))),
            Cause::Commit if it.whole_output.is_empty() => Some(subject_line(&it.output)),
            Cause::Commit => Some(format!("git said: {}", subject_line(&it.output))),
            _ => None,
        }));
        if self.state.landed.as_ref().is_some_and(|landed| landed.commits.is_empty()) {
            hints.push("The agent only merged another branch".to_owned());
        }
        if self.failure_log().exists() {
            let file = self.run.project.relative(&self.failure_log());
            hints.push(format!("The failed command's whole output is in {file}"));
        }
        if outcome == RunTaskOutcome::Failed {
            let log = self.state.file(&self.run.folder, ".log");
            hints.push(format!("The agent's output is in {}", self.run.project.relative(&log)));
        }
        message.push_str(if put_on_hold && outcome != RunTaskOutcome::Held {
            "; it is now on hold"
        } else {
            ""
        });
        hints.extend(match need {
            Some(Need::Review) => Some(format!(
                "See it with `cub review show {id}`, and accept it with `cub review approve {id}`"
            )),
            Some(Need::Answer) => Some(format!("Answer with `cub inbox answer {id} TEXT`")),
            _ => hold_source.map(|id| {
                format!(
                    "See why with `cub task show {id}`, and free it with `cub task unhold {id}`"
                )
            }),
        });
        let commits = self.state.landed.iter().flat_map(|landed| &landed.commits);
        // A reviewer or a person gets only work that the checks have judged.
        let unjudged =
            not_done.filter(|it| ![Cause::Refused, Cause::NeedsReview].contains(&it.cause));
        let verification = self.verification(unjudged).map_or("pending", |it| &it.status);
        let end = RunTaskEnd {
            title: title.clone(),
            outcome: outcome.into(),
            category: not_done.map_or("", |not_done| not_done.cause.category()).to_owned(),
            reason,
            spend: Some(Used::from(&self.state.spend).into()),
            seconds: self.state.seconds(ended_at),
            commits: commits.map(|commit| commit.hash.clone()).collect(),
            verification: verification.to_owned(),
            kept_branch: kept.unwrap_or_default(),
            on_hold,
            attempt: self.state.number,
            denied: self.denied.clone(),
            waiting_for: need.map_or(WaitingFor::Unspecified, Into::into).into(),
        };
        self.run.reporter.emit(id, message, hints, Detail::TaskEnd(end));
    }
}
