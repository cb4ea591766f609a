//! The loop's decisions, as a state machine with no clock and no I/O.

use std::collections::BTreeSet;
use std::time::Duration;

use cub_proto::Failure;
use cub_proto::v1::{RunEnd, Task};
use cub_proto::words::count;

use super::verdict::{Cause, NotDone};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Stop,
    /// Go on with other tasks, and come back when there are none.
    Continue,
    /// Try the same task again at once.
    Retry,
}

#[derive(Debug, Clone, Copy)]
pub struct Rules {
    pub parallel: usize,
    pub max_attempts: Option<usize>,
    pub max_closed: Option<usize>,
    pub max_idle_attempts: Option<usize>,
    pub on_failure: OnFailure,
    /// It was given a single task, so there are no others to go on with.
    pub has_one_task: bool,
}

/// How an attempt ended.
#[derive(Debug, Clone)]
pub struct Report {
    pub task_id: String,
    /// `None` if it closed its task.
    pub not_done: Option<NotDone>,
    pub changed_files: bool,
    pub put_on_hold: bool,
    pub closed_epics: Vec<Task>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct End {
    pub kind: RunEnd,
    pub reason: String,
    pub hints: Vec<String>,
}

impl End {
    pub fn new(kind: RunEnd, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), hints: Vec::new() }
    }

    /// The end that this forces, if it does.
    pub fn forced_by(not_done: &NotDone) -> Option<Self> {
        Some(Self {
            kind: not_done.cause.ends_run()?,
            reason: not_done.reason.clone(),
            hints: not_done.hints.clone(),
        })
    }
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        Self { kind: RunEnd::Error, reason: failure.message, hints: failure.hints }
    }
}

#[derive(Debug)]
pub struct Machine {
    rules: Rules,
    running: BTreeSet<String>,
    started: usize,
    closed: usize,
    /// The task of each attempt in a row that changed nothing.
    idle_streak: Vec<String>,
    /// A check has failed since before the run.
    is_red: bool,
    take_first: BTreeSet<String>,
    take_last: BTreeSet<String>,
    end: Option<End>,
}

impl Machine {
    pub fn new(rules: Rules, is_red: bool) -> Self {
        let (running, take_first, take_last) = Default::default();
        Self {
            rules,
            running,
            started: 0,
            closed: 0,
            idle_streak: Vec::new(),
            is_red,
            take_first,
            take_last,
            end: None,
        }
    }

    pub fn may_start(&self) -> bool {
        let room = if self.is_red { 1 } else { self.rules.parallel };
        self.end.is_none() && self.limit().is_none() && self.running.len() < room
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// A task that was just released waits until its report has come.
    pub fn may_take(&self, task_id: &str) -> bool {
        !self.running.contains(task_id)
    }

    /// Lower goes first. Ready tasks of one rank keep their order.
    pub fn rank(&self, task_id: &str) -> u8 {
        match () {
            () if self.take_first.contains(task_id) => 0,
            () if self.take_last.contains(task_id) => 2,
            () => 1,
        }
    }

    pub fn start(&mut self, task_id: &str) {
        self.started += 1;
        self.take_first.remove(task_id);
        self.running.insert(task_id.to_owned());
    }

    pub fn finish(&mut self, report: Report) {
        let Report { task_id, not_done, changed_files, put_on_hold, .. } = report;
        self.running.remove(&task_id);
        let Some(not_done) = not_done else {
            self.closed += 1;
            self.idle_streak.clear();
            self.is_red = false;
            return;
        };
        if let Some(end) = End::forced_by(&not_done) {
            // The first reason stands, but each task may need something of the user.
            let first = self.end.get_or_insert_with(|| end.clone());
            let more =
                Vec::from_iter(end.hints.into_iter().filter(|hint| !first.hints.contains(hint)));
            return first.hints.extend(more);
        }
        match not_done.cause {
            Cause::Stopped | Cause::LeaseLost => return,
            Cause::HandedOver => {
                self.started -= 1;
                self.take_first.insert(task_id);
                return;
            }
            // Each has a bound of its own: the rounds of review, and a person's answers.
            Cause::Refused => {
                self.take_first.insert(task_id);
                return;
            }
            Cause::Question => {}
            _ if changed_files => self.idle_streak.clear(),
            _ => self.idle_streak.push(task_id.clone()),
        }
        // A task that is parked counts once, or one hard task would end the night.
        if put_on_hold {
            self.idle_streak.retain(|id| *id != task_id);
            self.idle_streak.extend((!changed_files).then(|| task_id.clone()));
        }
        match (not_done.cause, self.rules.on_failure) {
            (cause, _) if self.is_red && cause.needs_review() => {
                let reason = format!("a check stays red until the work on {task_id} has landed");
                self.stop(End::new(RunEnd::TaskFailed, reason));
            }
            _ if self.is_red => {
                let reason =
                    format!("a check was red before the run, and {task_id} did not fix it");
                let hints = vec!["Fix the check, then run `cub run` to try again".to_owned()];
                self.stop(End { hints, ..End::new(RunEnd::TaskFailed, reason) });
            }
            (cause, _) if !cause.counts() => {}
            // A conflict is the price of working in parallel, not a failure of the task.
            (Cause::Conflict, _) | (_, OnFailure::Retry) => drop(self.take_first.insert(task_id)),
            (_, OnFailure::Continue) => drop(self.take_last.insert(task_id)),
            (_, OnFailure::Stop) => {
                let setting = "or set loop.on_task_failure to continue or retry";
                let hints = match (self.rules.has_one_task, put_on_hold) {
                    (true, true) => Vec::new(),
                    (true, false) => vec!["Run `cub run` to try again".to_owned()],
                    (false, true) => vec![format!("Run `cub run` for the other tasks, {setting}")],
                    (false, false) => vec![format!("Run `cub run` to try again, {setting}")],
                };
                self.stop(End {
                    hints,
                    ..End::new(RunEnd::TaskFailed, format!("{task_id} failed"))
                });
            }
        }
        if self.rules.max_idle_attempts.is_some_and(|limit| self.idle_streak.len() >= limit) {
            let reason = format!("{} attempts in a row changed nothing", self.idle_streak.len());
            let hints = vec!["See what the agents did with `cub run logs`".to_owned()];
            self.stop(End { hints, ..End::new(RunEnd::Stagnation, reason) });
        }
    }

    /// Starts nothing more. The first reason stands, unless the user then aborts.
    pub fn stop(&mut self, end: End) {
        if self.end.is_none() || end.kind == RunEnd::Aborted {
            self.end = Some(end);
        }
    }

    /// Why nothing more may start, if it is not just that nothing is ready.
    pub fn end(&self) -> Option<End> {
        self.end.clone().or_else(|| self.limit())
    }

    fn limit(&self) -> Option<End> {
        let limit = |most: usize, noun: &str| {
            End::new(RunEnd::Limit, format!("it reached its limit of {}", count(most, noun)))
        };
        let attempts = self.rules.max_attempts.filter(|&most| self.started >= most);
        let tasks = self.rules.max_closed.filter(|&most| self.closed + self.running.len() >= most);
        attempts.map(|most| limit(most, "attempt")).or(tasks.map(|most| limit(most, "task")))
    }
}

/// How long to wait out a rate limit, having `waited` already, or `None` if the bound rules it out.
pub fn rate_limit_wait(
    waited: Duration,
    bound: Duration,
    resets_in: Option<Duration>,
) -> Option<Duration> {
    let left = bound.checked_sub(waited).filter(|left| !left.is_zero())?;
    let shortest = Duration::from_secs(30).min(bound / 8).max(Duration::from_millis(1));
    match resets_in {
        Some(wait) => Some(wait.max(shortest)).filter(|wait| *wait <= left),
        None => Some(waited.clamp(shortest, Duration::from_secs(600)).min(left)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULES: Rules = Rules {
        parallel: 1,
        max_attempts: None,
        max_closed: None,
        max_idle_attempts: Some(3),
        on_failure: OnFailure::Stop,
        has_one_task: false,
    };

    fn after(rules: Rules, attempts: &[(Option<Cause>, bool)]) -> Machine {
        let mut machine = Machine::new(rules, false);
        for &(cause, changed_files) in attempts {
            machine.start("a");
            machine.finish(Report {
                put_on_hold: false,
                task_id: "a".into(),
                not_done: cause.map(|cause| NotDone::new(cause, "")),
                changed_files,
                closed_epics: Vec::new(),
            });
        }
        machine
    }

    fn end(machine: &Machine) -> Option<RunEnd> {
        machine.end().map(|end| end.kind)
    }

    #[test]
    fn a_failure_follows_the_policy() {
        let failed =
            |on_failure| after(Rules { on_failure, ..RULES }, &[(Some(Cause::Check), true)]);
        assert_eq!(end(&failed(OnFailure::Stop)), Some(RunEnd::TaskFailed));
        let (retry, go_on) = (failed(OnFailure::Retry), failed(OnFailure::Continue));
        assert!(retry.may_start() && retry.rank("a") < retry.rank("b"));
        assert!(go_on.may_start() && go_on.rank("a") > go_on.rank("b"));
    }

    #[test]
    fn a_hold_or_a_conflict_is_no_reason_to_stop_and_a_login_error_always_is() {
        assert_eq!(
            end(&after(RULES, &[(Some(Cause::OnHold), false), (Some(Cause::Conflict), true)])),
            None
        );
        let rules = Rules { on_failure: OnFailure::Retry, ..RULES };
        assert_eq!(end(&after(rules, &[(Some(Cause::Login), false)])), Some(RunEnd::Error));
    }

    #[test]
    fn only_idle_attempts_in_a_row_trip_the_breaker() {
        let rules = Rules { on_failure: OnFailure::Continue, ..RULES };
        let idle = (Some(Cause::NoCloseRequest), false);
        assert_eq!(
            end(&after(
                rules,
                &[idle, idle, (Some(Cause::Check), true), idle, idle, (None, false), idle]
            )),
            None
        );
        assert_eq!(end(&after(rules, &[idle; 3])), Some(RunEnd::Stagnation));
    }

    #[test]
    fn parallel_work_cannot_overshoot_the_limit_of_tasks() {
        let mut machine =
            after(Rules { parallel: 4, max_closed: Some(2), ..RULES }, &[(None, true)]);
        machine.start("b");
        assert!(!machine.may_start());
    }

    /// Seeded nights, in which each attempt ends at random.
    #[test]
    fn a_red_check_is_paid_for_once_and_a_parked_task_ends_no_night() {
        let causes = [
            None,
            Some(Cause::Check),
            Some(Cause::NoEvidence),
            Some(Cause::OnHold),
            Some(Cause::InTheWay),
        ];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rules = Rules { parallel: 3, on_failure: OnFailure::Retry, ..RULES };
            let (mut machine, mut has_landed) = (Machine::new(rules, true), false);
            for task in 0..20 {
                let (task_id, cause) = (task.to_string(), causes[random.usize(..causes.len())]);
                machine.start(&task_id);
                assert_eq!(machine.may_start(), has_landed);
                let not_done = cause.map(|cause| NotDone::new(cause, ""));
                machine.finish(Report {
                    task_id: task_id.clone(),
                    not_done,
                    changed_files: true,
                    put_on_hold: random.bool(),
                    closed_epics: Vec::new(),
                });
                has_landed |= cause.is_none();
                assert_eq!(machine.may_start(), has_landed, "seed {seed}");
                if !has_landed {
                    break;
                }
                assert!(machine.may_take(&task_id));
            }
        }
    }

    #[test]
    fn waits_grow_and_add_up_to_the_bound() {
        let bound = Duration::from_secs(3600);
        let (mut waited, mut waits) = (Duration::ZERO, Vec::new());
        while let Some(wait) = rate_limit_wait(waited, bound, None) {
            waited += wait;
            waits.push(wait.as_secs());
        }
        assert_eq!(waits, [30, 30, 60, 120, 240, 480, 600, 600, 600, 600, 240]);
        assert_eq!(rate_limit_wait(Duration::ZERO, bound, Some(bound * 2)), None);
    }
}
