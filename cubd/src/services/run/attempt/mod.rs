//! One attempt at one task: prepare, prompt, verify, commit, and merge.

mod agent;
mod clear;
mod finish;
mod request;

use std::path::PathBuf;
use std::time::Instant;

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunCheck, RunTaskStart, Task};
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::attempt_state::{AttemptState, Landed};
use super::history::History;
use super::machine::Report;
use super::message::subject_line;
use super::scripts::{Moment, Occasion};
use super::verdict::{Cause, NotDone};
use super::workspace::Workspace;
use super::{Run, prompt};
use crate::base::files::FileLock;
use crate::base::process::Exit;
use crate::model::ledger::Verification;
use crate::services::branches::slug;

/// How often a merge is redone because someone committed to the branch meanwhile.
const MERGE_TRIES: usize = 3;
/// The shell's exit code for a program that it cannot find.
const NOT_FOUND: i32 = 127;
const NOT_FOUND_HINT: &str =
    "A program of that check was not found. Install it, or mend `checks` in .cub/config.json";

pub struct Attempt<'a> {
    run: &'a Run<'a>,
    task: Task,
    state: AttemptState,
    denied: Vec<String>,
    /// The agent's last message.
    last_words: String,
    /// Hints that say what became of the ignored files in its worktree.
    ignored_files: Vec<String>,
    /// The lock that lets the attempt change the run's checkout.
    turn: Option<FileLock>,
}

impl<'a> Attempt<'a> {
    /// Works on a task that the run has claimed, and ends the claim whatever happens.
    pub fn make(run: &'a Run<'a>, task: Task, serial: usize) -> Report {
        let state = AttemptState {
            task_id: task.id.clone(),
            serial,
            started_at: Timestamp::now(),
            harness: run.settings.harness().name().to_owned(),
            model: run.settings.setup.model(&task.labels).unwrap_or_default(),
            ..AttemptState::default()
        };
        let mut attempt = Self::resume(run, task, state);
        let work = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt.work()));
        let crashed =
            || NotDone::new(Cause::Runner, "cubd hit a fault of its own").hint("Please report it");
        let report = attempt.finish(work.unwrap_or_else(|_| Err(crashed())).err());
        attempt.run_closing_scripts(&report);
        report
    }

    pub fn resume(run: &'a Run<'a>, task: Task, state: AttemptState) -> Self {
        Self {
            run,
            task,
            state,
            denied: Vec::new(),
            last_words: String::new(),
            ignored_files: Vec::new(),
            turn: None,
        }
    }

    /// Succeeds once the task's verified work is on the run's branch.
    fn work(&mut self) -> Result<(), NotDone> {
        let run = self.run;
        let history = History::of(run.project, &self.task.id)?;
        self.state.number = history.used + 1;
        self.state.save(&self.run.folder)?;
        self.announce();
        run.settings.require_price(Some(&*self.state.model).filter(|model| !model.is_empty()))?;

        let mut workspace = self.open_workspace()?;
        let sent_back = history.previous.as_ref().filter(|previous| previous.sent_back);
        let conflicts = match sent_back.and_then(|previous| previous.branch.as_deref()) {
            Some(branch) => workspace.resume_merge(branch)?,
            None => None,
        };
        let prompt = prompt::build(
            run.project,
            run.settings,
            &run.tasks,
            &self.task,
            &workspace.folder(),
            &history,
            conflicts.as_deref(),
        )?;
        disk::write(&self.state.file(&self.run.folder, ".prompt.md"), &prompt)?;

        let reason = self.run_agent_for_request(prompt, &workspace)?;
        self.require_no_merged_close()?;
        // Before the checks, which may leave repositories of their own.
        workspace.require_no_nested_repository()?;
        self.verify(&workspace)?;
        let message = run.settings.messages.for_work(&self.task);
        let when = "once a git hook had changed the files";
        let recheck = |workspace: &Workspace| self.verify_again(workspace, Cause::Check, when);
        let cancelled = || run.must_stop_now();
        let work =
            workspace.commit(&run.branch, &message, conflicts.as_deref(), recheck, &cancelled);
        self.remember(&workspace)?;
        let work = work?;
        let landed = self.describe(&workspace, &work, reason)?;
        if workspace.place.worktree.is_some() {
            self.merge(&workspace, &work).inspect_err(|_| drop(workspace.leave_merge()))?;
        }
        self.state.landed = Some(landed);
        let _ = self.state.save(&self.run.folder);
        Ok(())
    }

    fn worktree_folder(&self) -> PathBuf {
        let name = format!("{}-{}-{}", self.run.folder.id, self.state.serial, slug(&self.task.id));
        self.run.project.store().local().join("worktrees").join(name)
    }

    fn announce(&self) {
        let (task, state) = (&self.task, &self.state);
        let folder = if self.run.in_worktrees {
            self.worktree_folder()
        } else {
            self.run.project.root().to_owned()
        };
        let start = RunTaskStart {
            title: task.title.clone(),
            attempt: state.number,
            max_attempts: self.run.settings.max_task_attempts.max(state.number),
            model: state.model.clone(),
            folder: folder.display().to_string(),
        };
        let again = if start.attempt > 1 {
            format!(" (attempt {} of {})", start.attempt, start.max_attempts)
        } else {
            String::new()
        };
        let message = format!("Started {}: {}{again}", task.id, task.title);
        self.run.reporter.emit(&task.id, message, [], Detail::TaskStart(start));
    }

    fn take_turn(&mut self) -> Result<(), NotDone> {
        if self.turn.is_none() {
            let start = Instant::now();
            let turn = self.run.take_turn(&self.task.id)?;
            self.state.waited += start.elapsed();
            self.turn = Some(turn.ok_or_else(NotDone::stopped)?);
        }
        Ok(())
    }

    fn open_workspace(&mut self) -> Result<Workspace, NotDone> {
        let run = self.run;
        // While an agent works in the checkout, the branch may hold commits that are not verified.
        if !run.in_worktrees || run.shares_checkout {
            self.take_turn()?;
        }
        let mut workspace = if run.in_worktrees {
            let _alone = run.lock_worktrees()?;
            let workspace = Workspace::plan_worktree(
                run.checkout,
                &run.branch,
                &self.state.branch(),
                self.worktree_folder(),
            )?;
            self.turn = None;
            self.remember(&workspace)?;
            workspace.create_worktree(run.checkout)?;
            workspace
        } else {
            Workspace::in_place(run.checkout, &run.branch)?
        };
        if run.settings.scripts.has_any(Moment::PreTask) {
            let folder = workspace.folder();
            run.run_scripts(
                Moment::PreTask,
                &Occasion { task: Some(&self.task), folder: Some(&folder), ..Occasion::default() },
            )?;
            workspace.restart_from_here()?;
        }
        self.remember(&workspace)?;
        Ok(workspace)
    }

    fn remember(&mut self, workspace: &Workspace) -> Result<()> {
        self.state.place = Some(workspace.place.clone());
        self.state.save(&self.run.folder)
    }

    /// Runs the checks up to the first that fails.
    fn verify(&mut self, workspace: &Workspace) -> Result<(), NotDone> {
        let (run, id) = (self.run, &self.task.id);
        let mut notes = Vec::new();
        let verified = run.settings.checks.iter().try_for_each(|check| {
            run.reporter.step(id, format!("checking: {}", check.name));
            let finished =
                check.run(&workspace.folder(), Some(&run.tag), &|| run.must_stop_now())?;
            let (passed, seconds) = (finished.succeeded(), finished.duration.as_secs_f64());
            let output = if passed { String::new() } else { finished.last_lines.clone() };
            let how = if passed { "passed".to_owned() } else { finished.exit.to_string() };
            notes.push(format!("{}: {how}", check.name));
            let event = RunCheck { name: check.name.clone(), passed, seconds, output };
            let message = format!("The check {} {how}", check.name);
            run.reporter.emit(id, message, [], Detail::Check(event));
            let is_missing = finished.exit == Exit::Code(NOT_FOUND);
            NotDone::unless_passed(Cause::Check, &format!("the check {}", check.name), finished)
                .map_err(
                    |not_done| if is_missing { not_done.hint(NOT_FOUND_HINT) } else { not_done },
                )
        });
        let status = match &verified {
            Ok(()) if notes.is_empty() => "skip",
            Ok(()) => "pass",
            Err(not_done) if not_done.cause == Cause::Check => "fail",
            Err(_) => "pending",
        };
        let checked_at = Some(Timestamp::now().into());
        self.state.verification = Some(Verification {
            status: status.to_owned(),
            checked_at,
            notes,
            ..Verification::default()
        });
        verified
    }

    /// Runs the checks on files that have changed since they passed. A failure is put down to `cause`.
    fn verify_again(&mut self, place: &Workspace, cause: Cause, when: &str) -> Result<(), NotDone> {
        self.verify(place).map_err(|not_done| match not_done.cause {
            Cause::Check => {
                NotDone { cause, reason: format!("{when}, {}", not_done.reason), ..not_done }
            }
            _ => not_done,
        })
    }

    fn describe(&self, workspace: &Workspace, work: &str, reason: String) -> Result<Landed> {
        let files = workspace.files_between(&workspace.place.base, work)?;
        if workspace.touches_settings(&files) {
            let message = "the task changed cub's settings or scripts; this run keeps the old settings, but the next one will not";
            let hint = "Review the change with `git log -p -- .cub/config.json .cub/hooks`";
            self.run.reporter.warn(&self.task.id, message, [hint.into()]);
        }
        let project = &self.run.checkout.layout.project;
        let within =
            |path: &PathBuf| path.strip_prefix(project).unwrap_or(path).display().to_string();
        let commits = workspace.commits_up_to(work, &self.state.branch_pattern())?;
        let only_merged = commits.is_empty() && !files.is_empty();
        let touched = workspace.touched_by(&commits)?;
        let files = files.iter().filter(|path| touched.contains(*path)).map(within).collect();
        Ok(Landed { reason, commits, files, only_merged })
    }

    /// Lands a worktree's work on the run's branch. Tasks take turns at this.
    fn merge(&mut self, workspace: &Workspace, work: &str) -> Result<(), NotDone> {
        let run = self.run;
        self.take_turn()?;
        self.require_no_merged_close()?;
        run.reporter.step(&self.task.id, format!("merging into {}", run.branch));
        let message = format!("Merge {}: {}", self.task.id, subject_line(&self.task.title));
        for _ in 0..MERGE_TRIES {
            let merge =
                workspace.merge_onto(&run.branch, work, &message, &|| run.must_stop_now())?;
            // If the merge brought in nothing but records, the checks have seen these very files.
            if !workspace.files_between(work, &merge.commit)?.is_empty() {
                let when = format!("once merged with {}", run.branch);
                self.verify_again(workspace, Cause::Conflict, &when)?;
            }
            let landed = run.checkout.land(&run.branch, &merge).map_err(|failure| {
                let by_hand = format!(
                    "The work on {id} has passed its checks, and the next attempt starts from it. To land it with no agent, run `git merge {}` on {}, then `cub task close {id}`",
                    workspace.place.branch, run.branch, id = self.task.id
                );
                NotDone { is_work_good: true, ..failure.hint(by_hand).into() }
            });
            if landed? {
                return Ok(());
            }
        }
        let reason = format!("{} kept moving while the work was merged", run.branch);
        Err(NotDone::new(Cause::Conflict, reason))
    }

    fn run_closing_scripts(&self, report: &Report) {
        let succeeded = Some(report.not_done.is_none());
        // Only the scripts that come before the work can stop it.
        let run_scripts = |moment, task, plan| {
            let _ = self.run.run_scripts(moment, &Occasion { task, plan, succeeded, folder: None });
        };
        let cause = report.not_done.as_ref().map(|not_done| not_done.cause);
        if !matches!(cause, None | Some(Cause::OnHold | Cause::Stopped)) {
            run_scripts(Moment::OnError, Some(&self.task), None);
        }
        run_scripts(Moment::PostTask, Some(&self.task), None);
        for epic in &report.closed_epics {
            run_scripts(Moment::EndOfEpic, Some(epic), None);
        }
        if let Some(plan) = self.run.tasks.finished_plan(&self.task) {
            run_scripts(Moment::EndOfPlan, None, Some(plan));
        }
    }
}
