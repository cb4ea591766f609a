//! The agent's part of an attempt: its sessions, their budget, and waits for a rate limit.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use cub_proto::env;
use cub_proto::time::to_wire;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunActivity, RunStagnation, RunWait};
use jiff::Timestamp;

use super::Attempt;
use crate::agents::{Activity, Ending, Fault, FaultKind, Harness, Job, Progress, Trip};
use crate::base::locked;
use crate::base::process::{TICK, Variables};
use crate::model::cost::Spend;
use crate::model::ledger::Update;
use crate::services::ledger;
use crate::services::run::lane::Lane;
use crate::services::run::machine::rate_limit_wait;
use crate::services::run::roster::Agent;
use crate::services::run::verdict::{self, Cause, NotDone};
use crate::services::run::workspace::Workspace;
use crate::store::runs::Stop;

/// Beyond this, what an agent does in one session shows only in its raw log.
const MAX_ACTIVITY_EVENTS: usize = 5000;
const MAX_TEXT_BYTES: usize = 4000;
/// Beyond this many reports of a session's spend, there is a least time between two.
const UNTHROTTLED_REPORTS: usize = 5000;
const SPEND_EVERY: Duration = Duration::from_millis(100);
/// How long an agent that met a limit is passed over: at least, and more if it names no time.
const LEAST_REST: Duration = Duration::from_secs(60);
const USUAL_REST: Duration = Duration::from_secs(30 * 60);
const LOOK_FOR_CLOSE_EVERY: Duration = Duration::from_secs(1);
const RESUMED: &str = "\n\nA rate limit cut short an earlier session on this task. Its changes, if any, are in place: see `git status` and `git log`.\n";

impl Attempt<'_> {
    /// Fails unless the agent's session ended well. A session that meets a rate limit is started
    /// again in the same workspace, and still counts as this attempt, unless another agent can relieve it.
    pub(super) fn run_agent(
        &mut self,
        agent: &Agent,
        has_relief: bool,
        prompt: String,
        workspace: &Workspace,
    ) -> Result<(), NotDone> {
        let (run, settings) = (self.run, self.run.settings);
        let mut environment = self.lane.as_ref().map(Lane::variables).unwrap_or_default();
        environment.extend(self.variables());
        let job = Job {
            store: Some(run.project.store().clone()),
            model: agent.model.clone(),
            permissions: settings.permissions.clone(),
            environment,
            time_limit: settings.time_limit,
            silence_limit: settings.silence_limit,
            log: Some(self.state.file(&self.run.folder, ".log")),
            ..agent.setup.job(prompt, &workspace.folder())
        };
        self.run_job(agent, has_relief, job)
    }

    /// By these, cub knows the commands and processes of the attempt's agents.
    pub(super) fn variables(&self) -> Variables {
        let variables = [
            (env::RUN_ID, &*self.run.folder.id),
            (env::TASK_ID, &self.task.id),
            (&self.run.tag.variable(), "1"),
        ];
        variables.map(|(name, value)| (name.to_owned(), Some(value.into()))).into()
    }

    pub(super) fn run_job(
        &mut self,
        agent: &Agent,
        has_relief: bool,
        mut job: Job,
    ) -> Result<(), NotDone> {
        let (run, settings) = (self.run, self.run.settings);
        let mut waited = Duration::ZERO;
        loop {
            self.may_go_on()?;
            job.max_cost = settings.budgets.cost_left(run.reporter.usage(&self.task.id));
            let ending = self.run_session(agent, &job)?;
            match &ending {
                Ending::Failed(fault)
                    if has_relief
                        && matches!(fault.kind, FaultKind::Unavailable | FaultKind::Billing) =>
                {
                    return Err(self.hand_over(agent, fault));
                }
                Ending::Failed(fault) if fault.kind == FaultKind::Unavailable => {
                    let start = Instant::now();
                    let wait = self.wait_out(fault, waited);
                    self.state.waited += start.elapsed();
                    if let Some(wait) = wait? {
                        job.prompt.push_str(if waited.is_zero() { RESUMED } else { "" });
                        waited += wait;
                        continue;
                    }
                }
                Ending::Failed(fault) if fault.kind == FaultKind::Budget => self.may_go_on()?,
                Ending::Tripped(trip) => self.report_trip(*trip),
                _ => {}
            }
            return verdict::of_ending(agent.harness(), ending);
        }
    }

    /// The next agent gets an attempt of its own, so that the ledger knows who spent what.
    fn hand_over(&self, agent: &Agent, fault: &Fault) -> NotDone {
        let soonest = Timestamp::now() + LEAST_REST;
        let rest =
            if fault.kind == FaultKind::Billing { Timestamp::MAX } else { soonest + USUAL_REST };
        let until = fault.resets_at.map_or(rest, |time| time.max(soonest));
        locked(&self.run.learned).limits.insert(agent.name(), until);
        let reason = format!(
            "{} is at its limit, so the next agent takes over: {}",
            agent.name(),
            fault.message
        );
        NotDone { is_resumed: true, ..NotDone::new(Cause::HandedOver, reason) }
    }

    fn may_go_on(&self) -> Result<(), NotDone> {
        if self.run.must_end_agents() {
            return Err(NotDone::stopped());
        }
        self.run.require_lease(&self.task.id)?;
        self.run.settings.budgets.allow(self.run.reporter.usage(&self.task.id))
    }

    fn run_session(&mut self, agent: &Agent, job: &Job) -> Result<Ending, NotDone> {
        let settings = self.run.settings;
        let of_review = self.state.verdict.as_ref().map(|verdict| verdict.models.clone());
        let before = (self.state.spend.clone(), of_review.unwrap_or_default());
        let (mut shown, mut noted, mut noted_at, mut halt) = (0, 0, Instant::now(), None);
        let (mut looked_at, mut quota) = (Instant::now(), Vec::new());
        let outcome =
            agent.setup.installed.run(job, &settings.prices, &mut |progress: Progress| {
                // First and at once, since a kill loses whatever has not been noted.
                let is_due = noted < UNTHROTTLED_REPORTS || noted_at.elapsed() > SPEND_EVERY;
                if is_due && self.note_spend(&before, &progress.spend) {
                    (noted, noted_at) = (noted + 1, Instant::now());
                }
                if progress.quota != quota {
                    quota = progress.quota;
                    self.note_quota(agent, &quota);
                }
                for activity in progress.activity.into_iter().take(MAX_ACTIVITY_EVENTS - shown) {
                    self.report_activity(activity);
                    shown += 1;
                }
                if halt.is_none() {
                    halt = self
                        .may_go_on()
                        .err()
                        .filter(|not_done| not_done.cause == Cause::Stopped || !progress.finished);
                }
                if halt.is_none() && looked_at.elapsed() > LOOK_FOR_CLOSE_EVERY {
                    (halt, looked_at) = (self.require_open_task().err(), Instant::now());
                }
                if halt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        match &mut self.state.verdict {
            Some(verdict) => {
                (verdict.model, verdict.session_id) = (outcome.model, outcome.session_id)
            }
            None => (self.state.model, self.state.session_id) = (outcome.model, outcome.session_id),
        }
        if quota.is_empty() && outcome.ending == Ending::Finished {
            self.forget_quota(agent);
        }
        self.last_words = outcome.text;
        self.note_spend(&before, &outcome.spend);
        // No setting would allow a reviewer more.
        if self.state.verdict.is_none() {
            self.report_denials(agent.harness(), outcome.denied);
        }
        match halt {
            Some(not_done) if outcome.ending == Ending::Cancelled => Err(not_done),
            _ => Ok(outcome.ending),
        }
    }

    /// Returns whether the spend has changed. `before` is the attempt's, and its review's part.
    fn note_spend(&mut self, before: &(Spend, Spend), session: &Spend) -> bool {
        let with_session =
            |before: &Spend| before.models().iter().chain(session.models()).collect();
        let spend: Spend = with_session(&before.0);
        let has_changed = spend != self.state.spend;
        if has_changed {
            self.state.spend = spend;
            if let Some(verdict) = &mut self.state.verdict {
                verdict.models = with_session(&before.1);
            }
            let _ = self.state.save(&self.run.folder);
            let _ = self.record_spend();
            self.run.reporter.spent(&self.task.id, self.state.serial, (&self.state.spend).into());
        }
        has_changed
    }

    /// What was spent counts even if the run is killed and nobody tidies up after it.
    fn record_spend(&self) -> cub_proto::Result<()> {
        let run_id = &self.run.folder.id;
        let attempt =
            self.state.for_ledger(run_id, Some(&NotDone::killed(run_id)), Timestamp::now());
        let (id, title) = (self.task.id.clone(), self.task.title.clone());
        let update = Update { id, title, attempt: Some(attempt), ..Update::default() };
        ledger::record_provisionally(self.run.project, &update)
    }

    /// Returns how long it waited, or `None` if the bound does not allow the wait.
    fn wait_out(&self, fault: &Fault, waited: Duration) -> Result<Option<Duration>, NotDone> {
        let now = Timestamp::now();
        let resets_in =
            fault.resets_at.and_then(|time| Duration::try_from(time.duration_since(now)).ok());
        let Some(wait) = rate_limit_wait(waited, self.run.settings.rate_limit_wait, resets_in)
        else {
            return Ok(None);
        };
        let message = format!(
            "The provider is at a limit or down; trying again in {} s ({})",
            wait.as_secs_f64().ceil(),
            fault.message
        );
        let until = now.checked_add(wait).ok().map(to_wire);
        self.run.reporter.emit(&self.task.id, message, [], Detail::Wait(RunWait { until }));
        self.sleep(wait).map(|()| Some(wait))
    }

    pub(super) fn sleep(&self, wait: Duration) -> Result<(), NotDone> {
        let start = Instant::now();
        while start.elapsed() < wait {
            // Nobody who asks for a stop means "after an hour of waiting".
            if self.run.asked_stop() != Stop::No {
                return Err(NotDone::stopped());
            }
            self.may_go_on()?;
            self.require_open_task()?;
            std::thread::sleep(TICK.max((wait / 100).min(LOOK_FOR_CLOSE_EVERY)));
        }
        Ok(())
    }

    fn report_activity(&self, activity: Activity) {
        let (message, activity) = match activity {
            Activity::Tool { name, subject } => {
                (format!("{name} {subject}"), RunActivity { tool: name, text: String::new() })
            }
            Activity::Text(mut text) => {
                text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
                (super::subject_line(&text), RunActivity { tool: String::new(), text })
            }
        };
        self.run.reporter.emit(&self.task.id, message.trim(), [], Detail::Activity(activity));
    }

    fn report_trip(&self, trip: Trip) {
        let (cause, setting) = match trip {
            Trip::Silence => ("silence", Some("activity_timeout_minutes")),
            Trip::TimeLimit => ("time_limit", Some("timeout_minutes")),
            Trip::Flood => ("flood", None),
        };
        let is_review = self.state.verdict.is_some() && trip == Trip::TimeLimit;
        let group = if is_review { "review" } else { "circuit_breaker" };
        let hints =
            Vec::from_iter(setting.map(|name| format!("If it needs longer, raise {group}.{name}")));
        let detail = Detail::Stagnation(RunStagnation { cause: cause.to_owned() });
        self.run.reporter.emit(
            &self.task.id,
            format!("The circuit breaker tripped: {trip}"),
            hints,
            detail,
        );
    }

    fn report_denials(&mut self, harness: &Harness, denied: Vec<String>) {
        if denied.is_empty() {
            return;
        }
        let mut hints: Vec<_> = harness.denial_hints.iter().map(|&hint| hint.to_owned()).collect();
        hints.push("Allow everything by adding `--skip-permissions`".to_owned());
        self.run.reporter.warn(
            &self.task.id,
            format!("{} denied the agent: {}", harness.name(), denied.join("; ")),
            hints,
        );
        self.denied.extend(denied);
    }
}
