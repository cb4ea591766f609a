//! The record of the work on one task.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Days, Verdict};
use crate::model::cost::{ModelSpend, Spend, Tokens, Usd};

/// Keys that cub does not know, which it keeps.
pub type Other = Map<String, Value>;

pub const STAGES: [&str; 4] = ["dev_complete", "needs_review", "validated", "released"];
/// The `error_category` of an attempt whose work a person sent back before it landed.
pub const REJECTED: &str = "rejected";
/// Those of an attempt whose work was finished, and left for a person to decide on.
const UNDECIDED: [&str; 3] = ["no_evidence", "in_the_way", "needs_review"];
pub const VERIFICATIONS: [&str; 6] = ["pending", "pass", "fail", "warn", "skip", "error"];

/// A time as it was spelled, so that rewriting an entry does not change it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(String);

impl Time {
    pub fn get(&self) -> Option<Timestamp> {
        crate::base::clock::parse(&self.0)
    }
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self(crate::base::clock::format(time))
    }
}

pub fn read_time(time: &Option<Time>) -> Option<Timestamp> {
    time.as_ref()?.get()
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub id: String,
    pub title: String,
    pub lineage: Lineage,
    pub task: Option<TaskSnapshot>,
    pub task_changed: Option<TaskChanged>,
    pub attempts: Vec<Attempt>,
    /// `None` while the task is unfinished.
    pub outcome: Option<Outcome>,
    pub verification: Verification,
    pub workflow: Workflow,
    pub state_history: Vec<StageChange>,
    pub started_at: Option<Time>,
    pub completed_at: Option<Time>,
    /// These four are the attempts' totals, with any work that was recorded without an attempt.
    pub tokens: Tokens,
    pub cost_usd: f64,
    pub duration_seconds: u64,
    pub iterations: u32,
    pub approach: String,
    pub decisions: Vec<String>,
    pub lessons_learned: Vec<String>,
    pub files_changed: Vec<String>,
    pub commits: Vec<Commit>,
    pub harness: String,
    pub model: String,
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub success: bool,
    pub partial: bool,
    pub escalated: bool,
    pub escalation_path: Vec<String>,
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lineage {
    pub spec_file: Option<String>,
    pub plan_file: Option<String>,
    pub epic_id: Option<String>,
    #[serde(flatten)]
    pub other: Other,
}

/// The task as it was when work began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskSnapshot {
    pub title: String,
    pub description: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub priority: u32,
    pub labels: Vec<String>,
    pub created_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub captured_at: Option<Time>,
    #[serde(flatten)]
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskChanged {
    pub detected_at: Option<Time>,
    pub fields_changed: Vec<String>,
    pub original_description: Option<String>,
    pub final_description: Option<String>,
    pub notes: Option<String>,
    #[serde(flatten)]
    pub other: Other,
}

/// One session's, run's or person's work on a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// The writer numbers them.
    pub attempt_number: u32,
    /// The run's id. For work done directly in a harness, the session's.
    pub run_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    pub completed_at: Option<Time>,
    pub harness: String,
    pub model: String,
    pub success: bool,
    pub error_category: Option<String>,
    pub error_summary: Option<String>,
    /// Set through [`Attempt::with_spend`], as are `cost_usd` and `models`.
    pub tokens: Tokens,
    pub cost_usd: f64,
    pub duration_seconds: u64,
    /// The harness's conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Spend::is_empty")]
    pub models: Spend,
    /// Only if some of it was spent before the day when it ended.
    #[serde(skip_serializing_if = "Days::is_empty")]
    pub days: Days,
    /// Who did it, or ran its agent.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub person: String,
    /// Only in a team, or where the user has named it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub machine: String,
    /// The last one that it moved to, or its run's.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub branch: String,
    /// Relative to the project's root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Hashes. The writer sets them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(flatten)]
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub hash: String,
    /// The subject line.
    pub message: String,
    pub author: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Time>,
    #[serde(flatten)]
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verification {
    /// `pending`, `pass` or `fail`.
    pub status: String,
    pub checked_at: Option<Time>,
    pub tests_passed: Option<bool>,
    pub typecheck_passed: Option<bool>,
    pub lint_passed: Option<bool>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workflow {
    pub stage: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage_updated_at: Option<Time>,
    #[serde(flatten)]
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StageChange {
    pub stage: String,
    pub at: Option<Time>,
    pub by: String,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub other: Other,
}

impl Attempt {
    #[must_use]
    pub fn with_spend(self, spend: Spend) -> Self {
        let own = Spend::from_iter(spend.models().iter().filter(|it| !self.is_reviewers(it)));
        let model = own.main_model().map_or(self.model, str::to_owned);
        let (tokens, cost_usd) = (spend.tokens(), spend.cost().dollars());
        Self { model, tokens, cost_usd, models: spend, ..self }
    }

    /// Whether all of this part of its spend was its reviewer's.
    fn is_reviewers(&self, part: &ModelSpend) -> bool {
        let mut parts = self.verdict.iter().flat_map(|verdict| verdict.models.models());
        parts.any(|it| it.model == part.model && it.tokens == part.tokens)
    }

    pub fn is_by_run(&self) -> bool {
        !self.harness.is_empty() && !self.is_by_session()
    }

    pub fn is_undecided(&self) -> bool {
        self.error_category.as_deref().is_some_and(|category| UNDECIDED.contains(&category))
    }

    pub fn is_decided(&self) -> bool {
        self.success || self.error_category.as_deref() == Some(REJECTED)
    }

    /// Whether it ended for a reason that is not the task's fault.
    pub fn was_stopped(&self) -> bool {
        let stops = [
            "interrupted",
            "held",
            "question",
            "lease_lost",
            "run_budget",
            "rate_limit",
            "login",
            "billing",
            "runner_error",
        ];
        self.is_undecided()
            || self.error_category.as_deref().is_some_and(|category| stops.contains(&category))
    }

    /// The figures by model. The Python cub kept one model for each attempt.
    pub fn spend(&self) -> Spend {
        let cost = Usd::from(self.cost_usd);
        if (self.models.cost(), self.models.tokens()) == (cost, self.tokens) {
            return self.models.clone();
        }
        let (model, tokens) = (self.model.clone(), self.tokens);
        Spend::from_iter([&ModelSpend { model, tokens, cost: Some(cost) }])
    }
}

impl Entry {
    pub fn new(id: &str, title: &str) -> Self {
        let mut entry =
            Self { id: id.into(), title: title.into(), iterations: 1, ..Self::default() };
        (entry.verification.status, entry.workflow.stage) =
            (VERIFICATIONS[0].into(), STAGES[0].into());
        entry
    }

    /// The branch on which a run landed its work, unless someone has looked at that since.
    pub fn unreviewed_on(&self) -> Option<&str> {
        let last = self.attempts.last().filter(|it| it.success && it.is_by_run())?;
        let is_unreviewed = self.is_finished() && STAGES[..2].contains(&&*self.workflow.stage);
        Some(&*last.branch).filter(|branch| is_unreviewed && !branch.is_empty())
    }

    /// Whether it holds what a plan cost.
    pub fn is_planning(&self) -> bool {
        self.task.is_none() && super::is_planning(&self.id, &self.title)
    }
}
