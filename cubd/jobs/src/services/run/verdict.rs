//! Decides whether an attempt has earned its task's close, and names the reason when it has not.

use cub_proto::Failure;
use cub_proto::time::local_zone;
use cub_proto::v1::{RunEnd, RunTaskOutcome};
use jiff::Timestamp;

use crate::agents::{Ending, FaultKind, Harness};
use crate::base::process::{Exit, Finished};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    NoCloseRequest,
    Harness,
    Breaker,
    Check,
    Commit,
    TaskBudget,
    /// The work does not merge, or fails the checks once merged.
    Conflict,
    OnHold,
    Question,
    /// The reviewer sent the work back.
    Refused,
    /// The work passed, and a label or the reviewer leaves it to a person.
    NeedsReview,
    /// The checks passed, and cannot vouch for the work.
    NoEvidence,
    /// The work passed, and would overwrite the user's uncommitted changes.
    InTheWay,
    /// The agent is at its limit, and another takes over.
    HandedOver,
    /// Someone else in the team has the task by now.
    LeaseLost,
    Stopped,
    RunBudget,
    RateLimit,
    Login,
    Billing,
    /// The runner itself could not go on.
    Runner,
}

impl Cause {
    /// Those that use up one of the task's attempts.
    const COUNTED: [Self; 7] = [
        Self::NoCloseRequest,
        Self::Harness,
        Self::Breaker,
        Self::Check,
        Self::Commit,
        Self::TaskBudget,
        Self::Conflict,
    ];

    /// The ledger's `error_category`.
    pub fn category(self) -> &'static str {
        match self {
            Self::NoCloseRequest => "no_close_request",
            Self::Harness => "harness_failure",
            Self::Breaker => "circuit_breaker_timeout",
            Self::Check => "check_failed",
            Self::Commit => "commit_failed",
            Self::TaskBudget => "task_budget",
            Self::Conflict => "merge_conflict",
            Self::OnHold => "held",
            Self::Question => "question",
            Self::Refused => "review_refused",
            Self::NeedsReview => "needs_review",
            Self::NoEvidence => "no_evidence",
            Self::InTheWay => "in_the_way",
            Self::LeaseLost => "lease_lost",
            Self::Stopped => "interrupted",
            Self::RunBudget => "run_budget",
            Self::RateLimit | Self::HandedOver => "rate_limit",
            Self::Login => "login",
            Self::Billing => "billing",
            Self::Runner => "runner_error",
        }
    }

    /// Whether a ledger attempt with this category used up one of the task's attempts.
    pub fn category_counts(category: &str) -> bool {
        Self::COUNTED.iter().any(|cause| cause.category() == category)
    }

    pub fn counts(self) -> bool {
        Self::COUNTED.contains(&self)
    }

    /// Whether the work is finished, and a person decides whether it lands.
    pub fn needs_review(self) -> bool {
        matches!(self, Self::NoEvidence | Self::InTheWay | Self::NeedsReview)
    }

    pub fn outcome(self) -> RunTaskOutcome {
        match self {
            Self::OnHold | Self::Question => RunTaskOutcome::Held,
            _ if self.needs_review() => RunTaskOutcome::Held,
            Self::Conflict => RunTaskOutcome::Conflict,
            Self::Refused => RunTaskOutcome::Refused,
            _ if self.counts() => RunTaskOutcome::Failed,
            _ => RunTaskOutcome::Interrupted,
        }
    }

    /// How it ends the run, whatever the policy for failures.
    pub fn ends_run(self) -> Option<RunEnd> {
        match self {
            Self::RunBudget => Some(RunEnd::Budget),
            Self::RateLimit | Self::Login | Self::Billing | Self::Runner => Some(RunEnd::Error),
            _ => None,
        }
    }
}

/// Why an attempt did not close its task.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NotDone {
    pub cause: Cause,
    pub reason: String,
    /// What the next attempt should see, such as a check's last lines.
    pub output: String,
    /// All that a failed command printed. A test runner may name the failure far from its end.
    pub whole_output: String,
    pub hints: Vec<String>,
    /// Nothing was wrong with the work, so the next attempt starts from it.
    pub is_resumed: bool,
}

impl NotDone {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        let (output, whole_output, hints, is_resumed) = Default::default();
        Self { cause, reason: reason.into(), output, whole_output, hints, is_resumed }
    }

    pub fn stopped() -> Self {
        Self::new(Cause::Stopped, "the run was stopped")
    }

    pub fn killed(run_id: &str) -> Self {
        Self::new(Cause::Stopped, format!("run {run_id} was killed"))
    }

    pub fn in_the_way(files: &str) -> Self {
        Self::new(Cause::InTheWay, format!("it would overwrite your uncommitted {files}")).resumed()
    }

    #[must_use]
    pub fn resumed(self) -> Self {
        Self { is_resumed: true, ..self }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Fails with `cause` unless the command, which `what` names, succeeded.
    pub fn unless_passed(cause: Cause, what: &str, finished: Finished) -> Result<(), Self> {
        match finished.exit {
            Exit::Code(0) => Ok(()),
            Exit::Cancelled => Err(Self::stopped()),
            exit => Err(Self {
                output: finished.last_lines,
                whole_output: finished.whole_output,
                ..Self::new(cause, format!("{what} {exit}"))
            }),
        }
    }
}

impl From<Failure> for NotDone {
    fn from(failure: Failure) -> Self {
        Self { hints: failure.hints, ..Self::new(Cause::Runner, failure.message) }
    }
}

/// What the agent has asked for, by command or by editing the task file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Request {
    Nothing,
    /// Each with its reason, which may be empty.
    Close(String),
    Hold(String),
    Ask(String),
}

/// Fails if the harness ended in any way but well.
pub fn of_ending(harness: &Harness, ending: Ending) -> Result<(), NotDone> {
    let name = harness.name();
    let fault = match ending {
        Ending::Finished => return Ok(()),
        Ending::Cancelled => return Err(NotDone::stopped()),
        Ending::Tripped(trip) => return Err(NotDone::new(Cause::Breaker, trip.to_string())),
        Ending::Failed(fault) => fault,
    };
    let because =
        |cause, what: &str| NotDone::new(cause, format!("{name} {what}: {}", fault.message));
    Err(match fault.kind {
        FaultKind::Login => because(Cause::Login, "could not log in")
            .hint(format!("Log in with `{name}`, or check its API key, then run `cub run` again")),
        FaultKind::Billing => because(Cause::Billing, "has a billing problem")
            .hint("Check the account's credit, then run `cub run` again"),
        FaultKind::Unavailable => {
            let local = |time: Timestamp| {
                time.to_zoned_datetime(local_zone().clone()).strftime("after %F %R %Z").to_string()
            };
            let when = fault.resets_at.map_or("later".to_owned(), local);
            because(Cause::RateLimit, "is at a limit, or its provider is down").hint(format!(
                "Run `cub run` again {when}, raise loop.rate_limit_wait_minutes, or set harness.fallback"
            ))
        }
        FaultKind::Root => because(Cause::Runner, "refused to start").hint(
            "Run cub as another user, or do not skip permissions and set harness.allowed_commands",
        ),
        FaultKind::Budget | FaultKind::Other => because(Cause::Harness, "failed"),
    })
}

/// The reason for the close, if the agent asked for it and its session ended well. The checks
/// are still to come.
pub fn of_session(session: Result<(), NotDone>, request: Request) -> Result<String, NotDone> {
    match (session, request) {
        (Err(not_done), _)
            if not_done.cause.ends_run().is_some() || not_done.cause == Cause::LeaseLost =>
        {
            Err(not_done)
        }
        (_, Request::Ask(question)) => Err(NotDone::new(Cause::Question, question).resumed()),
        (_, Request::Hold(why)) if why.is_empty() => {
            Err(NotDone::new(Cause::OnHold, "no reason was given"))
        }
        (_, Request::Hold(why)) => Err(NotDone::new(Cause::OnHold, why)),
        (Err(not_done), _) => Err(not_done),
        (Ok(()), Request::Nothing) => {
            Err(NotDone::new(Cause::NoCloseRequest, "the agent did not ask to close the task"))
        }
        (Ok(()), Request::Close(reason)) => Ok(reason),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_both_a_request_and_a_clean_end() {
        let judge =
            |session, request| of_session(session, request).map_err(|not_done| not_done.cause);
        let close = || Request::Close("done".into());
        let failed = |cause| Err(NotDone::new(cause, ""));
        assert_eq!(judge(Ok(()), close()), Ok("done".into()));
        assert_eq!(judge(Ok(()), Request::Nothing), Err(Cause::NoCloseRequest));
        assert_eq!(judge(failed(Cause::Harness), close()), Err(Cause::Harness));
        assert_eq!(judge(failed(Cause::Harness), Request::Hold(String::new())), Err(Cause::OnHold));
        assert_eq!(
            judge(failed(Cause::Billing), Request::Hold(String::new())),
            Err(Cause::Billing)
        );
    }
}
