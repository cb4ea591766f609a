//! A file in `ledger/by-task/`, in the shape that the Python cub reads.
//!
//! That shape holds every total twice, in `outcome` and in flat keys. The flat keys are the ones
//! to read here: [`Entry::parse`] fills them in, and [`Entry::to_bytes`] copies them back.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::model::cost::{ModelSpend, Spend, Tokens, Usd};

/// Keys that cub does not know, which it keeps.
type Other = Map<String, Value>;

pub const STAGES: [&str; 4] = ["dev_complete", "needs_review", "validated", "released"];
pub const VERIFICATIONS: [&str; 6] = ["pending", "pass", "fail", "warn", "skip", "error"];

/// A time as it was spelled, so that rewriting an entry does not change it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(String);

impl Time {
    pub fn get(&self) -> Option<Timestamp> {
        crate::clock::parse(&self.0)
    }
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self(crate::clock::format(time))
    }
}

pub(super) fn read_time(time: &Option<Time>) -> Option<Timestamp> {
    time.as_ref()?.get()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Absent in the flat generation, which has no attempts and no outcome.
    version: Option<u32>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Time>,
    pub tokens: Tokens,
    pub cost_usd: f64,
    pub duration_seconds: u64,
    pub iterations: u32,
    pub approach: String,
    pub decisions: Vec<String>,
    pub lessons_learned: Vec<String>,
    pub files_changed: Vec<String>,
    pub commits: Vec<Commit>,
    spec_file: Option<String>,
    epic_id: Option<String>,
    pub verification_status: String,
    verification_notes: Vec<String>,
    pub harness_name: String,
    pub harness_model: String,
    pub(super) workflow_stage: Option<String>,
    pub(super) workflow_stage_updated_at: Option<Time>,
    #[serde(flatten)]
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
    /// Relative to the project's root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Hashes. The writer sets them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<String>,
    #[serde(flatten)]
    pub other: Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub success: bool,
    pub partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    completed_at: Option<Time>,
    total_cost_usd: f64,
    total_attempts: u32,
    total_duration_seconds: u64,
    final_model: String,
    pub escalated: bool,
    pub escalation_path: Vec<String>,
    files_changed: Vec<String>,
    commits: Vec<Commit>,
    approach: Option<String>,
    decisions: Vec<String>,
    lessons_learned: Vec<String>,
    #[serde(flatten)]
    other: Other,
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
        let model = spend.main_model().map_or(self.model, str::to_owned);
        Self {
            model,
            tokens: spend.tokens(),
            cost_usd: spend.cost().dollars(),
            models: spend,
            ..self
        }
    }

    /// Whether it ended for a reason that is not the task's fault.
    pub fn was_stopped(&self) -> bool {
        let stops =
            ["interrupted", "held", "run_budget", "rate_limit", "login", "billing", "runner_error"];
        self.error_category.as_deref().is_some_and(|category| stops.contains(&category))
    }

    /// The figures by model. The Python cub kept one model for each attempt.
    pub fn spend(&self) -> Spend {
        let cost = Usd::from(self.cost_usd);
        if (self.models.cost(), self.models.tokens()) == (cost, self.tokens) {
            return self.models.clone();
        }
        Spend::from_iter([&ModelSpend {
            model: self.model.clone(),
            tokens: self.tokens,
            cost: Some(cost),
        }])
    }
}

impl Entry {
    pub(super) fn new(id: &str, title: &str) -> Self {
        let mut entry = Self {
            version: Some(1),
            id: id.to_owned(),
            title: title.to_owned(),
            ..Self::default()
        };
        entry
            .other
            .insert("drift".into(), json!({"additions": [], "omissions": [], "severity": "none"}));
        entry.fill_in();
        entry
    }

    /// Reads either generation.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = crate::files::decode(bytes);
        let mut entry: Self = serde_json::from_str(&text).or_else(|error| {
            let mut value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            loosen(&mut value);
            serde_json::from_value(value).map_err(|_| error.to_string())
        })?;
        if entry.id.is_empty() {
            return Err("it has no id".to_owned());
        }
        entry.fill_in();
        Ok(entry)
    }

    fn fill_in(&mut self) {
        fn or<T: Default + PartialEq + Clone>(field: &mut T, fallback: &T) {
            if *field == T::default() {
                field.clone_from(fallback);
            }
        }

        if self.version.is_none() && self.attempts.is_empty() {
            self.outcome.get_or_insert_with(|| Outcome { success: true, ..Outcome::default() });
        }
        self.version.get_or_insert(1);
        if let Some(outcome) = &self.outcome {
            or(&mut self.completed_at, &outcome.completed_at);
            or(&mut self.cost_usd, &outcome.total_cost_usd);
            or(&mut self.duration_seconds, &outcome.total_duration_seconds);
            or(&mut self.harness_model, &outcome.final_model);
            or(&mut self.files_changed, &outcome.files_changed);
            or(&mut self.commits, &outcome.commits);
            or(&mut self.approach, &outcome.approach.clone().unwrap_or_default());
            or(&mut self.decisions, &outcome.decisions);
            or(&mut self.lessons_learned, &outcome.lessons_learned);
        }
        let attempts = self.attempt_totals();
        or(&mut self.cost_usd, &attempts.cost.dollars());
        or(&mut self.tokens, &attempts.tokens);
        or(&mut self.duration_seconds, &attempts.seconds);
        or(&mut self.iterations, &(self.attempts.len().max(1) as u32));
        or(&mut self.lineage.spec_file, &self.spec_file);
        or(&mut self.lineage.epic_id, &self.epic_id);
        or(&mut self.verification.notes, &self.verification_notes);
        or(&mut self.verification.status, &VERIFICATIONS[0].to_owned());
        if matches!(self.verification_status.as_str(), "" | "pending") {
            self.verification_status.clone_from(&self.verification.status);
        }
        if let Some(stage) = self
            .workflow_stage
            .as_ref()
            .filter(|_| ["", STAGES[0]].contains(&self.workflow.stage.as_str()))
        {
            self.workflow.stage.clone_from(stage);
            self.workflow.stage_updated_at.clone_from(&self.workflow_stage_updated_at);
        }
        or(&mut self.workflow.stage, &STAGES[0].to_owned());
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut entry = self.clone();
        entry.spec_file.clone_from(&self.lineage.spec_file);
        entry.epic_id.clone_from(&self.lineage.epic_id);
        entry.verification_notes.clone_from(&self.verification.notes);
        entry.outcome = entry.outcome.map(|outcome| Outcome {
            completed_at: self.completed_at.clone(),
            total_cost_usd: self.cost_usd,
            total_attempts: self.attempts.len() as u32,
            total_duration_seconds: self.duration_seconds,
            final_model: self.harness_model.clone(),
            files_changed: self.files_changed.clone(),
            commits: self.commits.clone(),
            approach: Some(self.approach.clone()).filter(|text| !text.is_empty()),
            decisions: self.decisions.clone(),
            lessons_learned: self.lessons_learned.clone(),
            ..outcome
        });
        let mut bytes = serde_json::to_vec_pretty(&entry).expect("an entry has only string keys");
        bytes.push(b'\n');
        bytes
    }
}

/// Takes nulls for absent keys and rounds counts, as other writers of JSON need.
fn loosen(value: &mut Value) {
    let mut open = vec![value];
    while let Some(value) = open.pop() {
        match value {
            Value::Array(items) => open.extend(items),
            Value::Object(keys) => {
                keys.retain(|_, value| !value.is_null());
                for (key, value) in keys {
                    let is_count = key.ends_with("_seconds") || key.ends_with("_tokens");
                    match value.as_f64() {
                        Some(number) if is_count => *value = (number.round() as u64).into(),
                        _ => open.push(value),
                    }
                }
            }
            _ => {}
        }
    }
}
