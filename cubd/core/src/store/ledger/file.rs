//! A file in `ledger/by-task/`, in the shape that the Python cub reads.
//!
//! That shape holds every total twice, in `outcome` and in flat keys, and its first generation has
//! only the flat ones. [`File::parse`] fills in what is missing, and [`File::to_bytes`] writes both.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::cost::Tokens;
use crate::model::json::read_as;
use crate::model::ledger::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    /// Absent in the flat generation, which has no attempts and no outcome.
    version: Option<u32>,
    id: String,
    title: String,
    lineage: Lineage,
    task: Option<TaskSnapshot>,
    task_changed: Option<TaskChanged>,
    attempts: Vec<Attempt>,
    outcome: Option<FileOutcome>,
    verification: Verification,
    workflow: Workflow,
    state_history: Vec<StageChange>,
    started_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completed_at: Option<Time>,
    tokens: Tokens,
    cost_usd: f64,
    duration_seconds: u64,
    iterations: u32,
    approach: String,
    decisions: Vec<String>,
    lessons_learned: Vec<String>,
    files_changed: Vec<String>,
    commits: Vec<Commit>,
    spec_file: Option<String>,
    epic_id: Option<String>,
    verification_status: String,
    verification_notes: Vec<String>,
    harness_name: String,
    harness_model: String,
    workflow_stage: Option<String>,
    workflow_stage_updated_at: Option<Time>,
    #[serde(flatten)]
    other: Other,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct FileOutcome {
    success: bool,
    partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    completed_at: Option<Time>,
    total_cost_usd: f64,
    total_attempts: u32,
    total_duration_seconds: u64,
    final_model: String,
    escalated: bool,
    escalation_path: Vec<String>,
    files_changed: Vec<String>,
    commits: Vec<Commit>,
    approach: Option<String>,
    decisions: Vec<String>,
    lessons_learned: Vec<String>,
    #[serde(flatten)]
    other: Other,
}

impl File {
    /// What the Python cub expects of a new file, beyond its entry.
    pub fn blank() -> Self {
        let drift = json!({"additions": [], "omissions": [], "severity": "none"});
        let other = Other::from_iter([("drift".to_owned(), drift)]);
        Self { version: Some(1), other, ..Self::default() }
    }

    /// Reads either generation.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = crate::base::decode(bytes);
        let mut file: Self = serde_json::from_str(&text).or_else(|error| {
            let mut value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            loosen(&mut value);
            read_as(&value).map_err(|_| error.to_string())
        })?;
        if file.id.is_empty() {
            return Err("it has no id".to_owned());
        }
        file.fill_in();
        Ok(file)
    }

    fn fill_in(&mut self) {
        fn or<T: Default + PartialEq + Clone>(field: &mut T, fallback: &T) {
            if *field == T::default() {
                field.clone_from(fallback);
            }
        }

        if self.version.is_none() && self.attempts.is_empty() {
            self.outcome.get_or_insert_with(|| FileOutcome { success: true, ..Default::default() });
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
        let attempts = Totals::of(&self.attempts);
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
        let is_at_start = ["", STAGES[0]].contains(&self.workflow.stage.as_str());
        if let Some(stage) = self.workflow_stage.as_ref().filter(|_| is_at_start) {
            self.workflow.stage.clone_from(stage);
            self.workflow.stage_updated_at.clone_from(&self.workflow_stage_updated_at);
        }
        or(&mut self.workflow.stage, &STAGES[0].to_owned());
    }

    /// This file with `entry` in it. Where the Python cub left the two spellings of the verification
    /// or the stage at odds, they stay so until that part changes.
    pub fn to_bytes(&self, entry: Entry) -> Vec<u8> {
        let before = self.verification.clone();
        let is_as_before = entry.verification
            == Verification { status: self.verification_status.clone(), ..before };
        let (workflow_stage, workflow_stage_updated_at) = match &entry.workflow {
            same if *same == self.workflow => {
                (self.workflow_stage.clone(), self.workflow_stage_updated_at.clone())
            }
            // The Python cub rejects an entry whose flat key holds the first stage.
            first if first.stage == STAGES[0] => (None, None),
            later => (Some(later.stage.clone()), later.stage_updated_at.clone()),
        };
        let file = Self {
            version: self.version,
            outcome: entry.outcome.map(|outcome| FileOutcome {
                success: outcome.success,
                partial: outcome.partial,
                completed_at: entry.completed_at.clone(),
                total_cost_usd: entry.cost_usd,
                total_attempts: entry.attempts.len() as u32,
                total_duration_seconds: entry.duration_seconds,
                final_model: entry.model.clone(),
                escalated: outcome.escalated,
                escalation_path: outcome.escalation_path,
                files_changed: entry.files_changed.clone(),
                commits: entry.commits.clone(),
                approach: Some(entry.approach.clone()).filter(|text| !text.is_empty()),
                decisions: entry.decisions.clone(),
                lessons_learned: entry.lessons_learned.clone(),
                other: outcome.other,
            }),
            spec_file: entry.lineage.spec_file.clone(),
            epic_id: entry.lineage.epic_id.clone(),
            verification_status: entry.verification.status.clone(),
            verification_notes: entry.verification.notes.clone(),
            verification: if is_as_before { self.verification.clone() } else { entry.verification },
            harness_name: entry.harness,
            harness_model: entry.model,
            workflow_stage,
            workflow_stage_updated_at,
            other: self.other.clone(),
            id: entry.id,
            title: entry.title,
            lineage: entry.lineage,
            task: entry.task,
            task_changed: entry.task_changed,
            attempts: entry.attempts,
            workflow: entry.workflow,
            state_history: entry.state_history,
            started_at: entry.started_at,
            completed_at: entry.completed_at,
            tokens: entry.tokens,
            cost_usd: entry.cost_usd,
            duration_seconds: entry.duration_seconds,
            iterations: entry.iterations,
            approach: entry.approach,
            decisions: entry.decisions,
            lessons_learned: entry.lessons_learned,
            files_changed: entry.files_changed,
            commits: entry.commits,
        };
        let mut bytes = serde_json::to_vec_pretty(&file).expect("an entry has only string keys");
        bytes.push(b'\n');
        bytes
    }
}

impl From<File> for Entry {
    fn from(file: File) -> Self {
        Self {
            outcome: file.outcome.map(|outcome| {
                let FileOutcome { success, partial, escalated, escalation_path, other, .. } =
                    outcome;
                Outcome { success, partial, escalated, escalation_path, other }
            }),
            verification: Verification { status: file.verification_status, ..file.verification },
            harness: file.harness_name,
            model: file.harness_model,
            other: file.other,
            id: file.id,
            title: file.title,
            lineage: file.lineage,
            task: file.task,
            task_changed: file.task_changed,
            attempts: file.attempts,
            workflow: file.workflow,
            state_history: file.state_history,
            started_at: file.started_at,
            completed_at: file.completed_at,
            tokens: file.tokens,
            cost_usd: file.cost_usd,
            duration_seconds: file.duration_seconds,
            iterations: file.iterations,
            approach: file.approach,
            decisions: file.decisions,
            lessons_learned: file.lessons_learned,
            files_changed: file.files_changed,
            commits: file.commits,
        }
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
