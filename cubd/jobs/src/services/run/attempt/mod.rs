//! One attempt at one task: prepare, prompt, commit, verify and land.

mod agent;
mod clear;
mod finish;
mod quota;
mod request;
mod review;
mod verify;
mod waiting;

use std::path::PathBuf;
use std::time::Instant;

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunTaskStart, Task};
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::attempt_state::{AttemptState, Landed};
use super::history::History;
use super::lane::Lane;
use super::machine::Report;
use super::message::subject_line;
use super::roster::Agent;
use super::scripts::{Moment, Occasion};
use super::verdict::{Cause, NotDone};
use super::workspace::{Workspace, name_some};
use super::{Run, prompt};
use crate::base::files::FileLock;
use crate::base::git::Status;
use crate::base::locked;
use crate::model::task::waiting::Span;
use crate::store::lanes::Role;

pub struct Attempt<'a> {
    run: &'a Run<'a>,
    task: Task,
    state: AttemptState,
    denied: Vec<String>,
    /// The agent's last message.
    last_words: String,
    /// Its reason for the close.
    summary: String,
    /// The task was under the label for that when the attempt began.
    needs_human_review: bool,
    /// How often a reviewer has sent the task back.
    refusals: usize,
    /// Hints that say what became of the ignored files in its lane.
    ignored_files: Vec<String>,
    /// "the stash 1a2b3c", for each that the agent made.
    stashes: Vec<String>,
    lane: Option<Lane<'a>>,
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
            run_branch: run.branch.clone(),
            ..AttemptState::default()
        };
        let mut attempt = Self::resume(run, task, state);
        let work = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt.work()));
        let crashed =
            || NotDone::new(Cause::Runner, "cubd hit a fault of its own").hint("Please report it");
        let report = attempt.finish(work.unwrap_or_else(|_| Err(crashed())).err());
        attempt.notify(&report);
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
            summary: String::new(),
            needs_human_review: false,
            refusals: 0,
            ignored_files: Vec::new(),
            stashes: Vec::new(),
            lane: None,
            turn: None,
        }
    }

    /// Succeeds once the task's verified work is on the run's branch.
    fn work(&mut self) -> Result<(), NotDone> {
        let run = self.run;
        let history = History::of(run.project, &self.task.id)?;
        (self.state.number, self.refusals) = (history.used + 1, history.refusals);
        self.needs_human_review = run.tasks.needs_human_review(&self.task.id)?;
        let line = run.settings.roster.line(&self.task.labels, history.failures)?;
        self.wait_for_quota(&line)?;
        let (agent, has_relief) = self.choose_agent(line);
        self.state.harness = agent.harness().name().to_owned();
        self.state.model = agent.model.clone().unwrap_or_default();
        self.lane = (!run.settings.in_place).then(|| Lane::take(run, Role::Lane)).transpose()?;
        self.state.save(&self.run.folder)?;
        self.announce();
        run.settings.require_price(&agent)?;

        let mut workspace = self.open_workspace()?;
        let sent_back = history.previous.as_ref().filter(|previous| previous.sent_back);
        let conflicts = match sent_back.and_then(|previous| previous.branch.as_deref()) {
            Some(branch) => workspace.resume_merge(branch)?,
            None => None,
        };
        let red_checks = locked(&run.learned).red_checks.clone();
        let start = prompt::Start {
            harness: agent.harness(),
            folder: &workspace.folder(),
            history: &history,
            conflicts: conflicts.as_deref(),
            red_checks: &red_checks,
        };
        let prompt = prompt::build(run.project, run.settings, &run.tasks, &self.task, &start)?;
        disk::write(&self.state.file(&self.run.folder, ".prompt.md"), &prompt)?;

        self.summary = self.run_agent_for_request(&agent, has_relief, prompt, &workspace)?;
        self.require_open_task()?;
        let status = workspace.status()?;
        workspace.require_no_nested_repository(&status)?;
        let mut work = self.commit(&mut workspace, &status, conflicts.as_deref())?;
        let files = workspace.files_between(&workspace.place.base, &work)?;
        if files.is_empty() {
            let mut reason = "the agent changed no file".to_owned();
            if !self.stashes.is_empty() {
                reason += &format!(", but left {}", self.stashes.join(" and "));
            }
            let ignored = workspace.new_ignored_files(&status);
            if !ignored.is_empty() {
                reason += &format!(", and git ignores what it made: {}", name_some(&ignored));
            }
            return Err(NotDone::new(Cause::NoEvidence, reason));
        }
        // The next import would close such a task, on the agent's word.
        let (backlog, commits) = (run.tasks.backlog()?, [&*workspace.place.base, &*work]);
        let ticked = run.checkout.ticked_between(backlog.tasks(), &files, commits)?;
        let is_others =
            |id: &&String| **id != self.task.id && backlog.get(id).is_some_and(|it| !it.is_epic());
        if let Some(other) = ticked.iter().find(is_others) {
            return Err(NotDone::new(Cause::NoEvidence, format!("it ticked the box of {other}")));
        }
        if self.lane.is_none() {
            self.verify_in_place(&workspace, &work)?;
            // What the checks wrote would keep the next run in place from starting.
            let status = workspace.status()?;
            work = self.commit(&mut workspace, &status, None)?;
            self.require_approval(&Span { from: workspace.place.base.clone(), to: work.clone() })?;
            run.confirm_lease(&self.task.id)?;
        }
        let landed = self.describe(&workspace, &work, self.summary.clone())?;
        if self.lane.is_some() {
            self.verify_and_land(&workspace, &work, &landed)?;
        }
        locked(&run.learned).red_checks.clear();
        self.state.landed = Some(landed);
        let _ = self.state.save(&self.run.folder);
        Ok(())
    }

    /// The first in line that is not at its limit, and whether another could take over from it.
    fn choose_agent(&self, mut line: Vec<Agent>) -> (Agent, bool) {
        let now = Timestamp::now();
        let is_free = |agent: &Agent| self.free_at(agent, now).is_none();
        let first = line.iter().position(is_free).unwrap_or(line.len() - 1);
        (line.remove(first), line[first..].iter().any(is_free))
    }

    fn commit(
        &mut self,
        workspace: &mut Workspace,
        status: &Status,
        conflicts: Option<&[PathBuf]>,
    ) -> Result<String, NotDone> {
        let run = self.run;
        let message = run.settings.messages.for_work(&self.task);
        let work =
            workspace.commit(status, &run.branch, &message, conflicts, &|| run.must_stop_now());
        self.remember(workspace)?;
        work
    }

    fn announce(&self) {
        let (task, state) = (&self.task, &self.state);
        let folder = self.lane.as_ref().map_or(self.run.project.root(), |lane| lane.git.folder());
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
        let is_usual = state.harness == self.run.settings.harness().name();
        let with = if is_usual { String::new() } else { format!(" with {}", state.harness) };
        let message = format!("Started {}{with}: {}{again}", task.id, task.title);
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
        let mut workspace = match &self.lane {
            Some(lane) => {
                let (branch, folder) = (self.state.branch(), lane.git.folder().to_owned());
                let workspace = Workspace::in_lane(run.checkout, run.tip()?, &branch, folder)?;
                let (base, branch) = (&workspace.place.base, &workspace.place.branch);
                let prepared = lane
                    .check_out(base, Some(branch))
                    .map_err(NotDone::from)
                    .and_then(|()| lane.prepare(Role::Lane, &self.task.id, Cause::Runner));
                if prepared.is_err() {
                    // Nothing there is an agent's yet.
                    let _ = lane.check_out(base, None);
                    let _ = run.checkout.git.change("branch --delete --", &[branch]);
                }
                prepared.map(|()| workspace)?
            }
            None => Workspace::in_place(run.checkout, &run.branch)?,
        };
        let folder = workspace.folder();
        let occasion =
            Occasion { task: Some(&self.task), folder: Some(&folder), ..Occasion::default() };
        let scripts = run.run_scripts(Moment::PreTask, &occasion);
        workspace.restart_from_here()?;
        self.remember(&workspace)?;
        scripts.map(|()| workspace)
    }

    fn remember(&mut self, workspace: &Workspace) -> Result<()> {
        self.state.place = Some(workspace.place.clone());
        self.state.save(&self.run.folder)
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
        let touched = workspace.touched_by(&commits)?;
        let files = files.iter().filter(|path| touched.contains(*path)).map(within).collect();
        Ok(Landed { reason, commits, files })
    }

    fn run_closing_scripts(&self, report: &Report) {
        let succeeded = report.not_done.is_none();
        let reason = report.not_done.as_ref().map(|not_done| &*not_done.reason);
        let occasion = Occasion {
            task: Some(&self.task),
            succeeded: Some(succeeded),
            reason,
            ..Occasion::default()
        };
        let has_gone_wrong = report.not_done.as_ref().is_some_and(|not_done| {
            use Cause::{HandedOver, NeedsReview, OnHold, Question, Stopped};
            !matches!(not_done.cause, OnHold | Question | NeedsReview | Stopped | HandedOver)
        });
        // Only the scripts that come before the work can stop it.
        if has_gone_wrong {
            let _ = self.run.run_scripts(Moment::OnError, &occasion);
        }
        let _ = self.run.run_scripts(Moment::PostTask, &occasion);
        self.run.run_finishing_scripts(&self.task, &report.closed_epics, succeeded);
    }
}
