//! An entry as the API sends it.

use crate::model::ledger::{Attempt, Commit, Entry, Time, read_time};
use cub_proto::time::to_wire;
use cub_proto::v1 as api;
use prost_types::value::Kind;
use serde_json::{Map, Value};

/// A decoder refuses a whole reply for one message that is nested too deeply.
const DEEPEST_JSON: usize = 20;

fn time(time: &Option<Time>) -> Option<prost_types::Timestamp> {
    read_time(time).map(to_wire)
}

pub(super) fn entry(entry: Entry, waiting: bool) -> api::LedgerEntry {
    let reopened_at = entry.reopened_at();
    api::LedgerEntry {
        warnings: Vec::new(),
        epic_totals: None,
        planning: entry.is_planning(),
        spend: Some((&entry.spend()).into()),
        started_at: time(&entry.started_at),
        completed_at: entry.time().map(to_wire),
        stage_updated_at: time(&entry.workflow.stage_updated_at),
        id: entry.id,
        title: entry.title,
        epic_id: entry.lineage.epic_id,
        spec_file: entry.lineage.spec_file,
        plan_file: entry.lineage.plan_file,
        task: entry.task.map(|task| api::LedgerTaskSnapshot {
            created_at: time(&task.created_at),
            captured_at: time(&task.captured_at),
            title: task.title,
            description: task.description,
            r#type: task.kind,
            priority: task.priority,
            labels: task.labels,
        }),
        task_changed: entry.task_changed.map(|change| api::LedgerTaskChange {
            detected_at: time(&change.detected_at),
            fields: change.fields_changed,
            original_description: change.original_description.unwrap_or_default(),
            final_description: change.final_description.unwrap_or_default(),
            notes: change.notes,
        }),
        attempts: entry.attempts.into_iter().map(|it| attempt(it, reopened_at)).collect(),
        outcome: entry.outcome.map(|outcome| api::LedgerOutcome {
            success: outcome.success,
            partial: outcome.partial,
            escalation_path: if outcome.escalated { outcome.escalation_path } else { Vec::new() },
        }),
        duration_seconds: entry.duration_seconds,
        iterations: entry.iterations,
        files: entry.files_changed,
        commits: entry.commits.into_iter().map(Into::into).collect(),
        harness: entry.harness,
        model: entry.model,
        approach: entry.approach,
        decisions: entry.decisions,
        lessons_learned: entry.lessons_learned,
        verification: Some(api::LedgerVerification {
            status: entry.verification.status,
            checked_at: time(&entry.verification.checked_at),
            tests_passed: entry.verification.tests_passed,
            typecheck_passed: entry.verification.typecheck_passed,
            lint_passed: entry.verification.lint_passed,
            notes: entry.verification.notes,
        }),
        stage: entry.workflow.stage,
        history: (entry.state_history.into_iter())
            .map(|change| api::LedgerStageChange {
                at: time(&change.at),
                stage: change.stage,
                by: change.by,
                reason: change.reason,
            })
            .collect(),
        other: Some(structure(entry.other)),
        waiting,
    }
}

fn attempt(attempt: Attempt, reopened_at: Option<jiff::Timestamp>) -> api::LedgerAttempt {
    api::LedgerAttempt {
        spend: Some((&attempt.spend()).into()),
        started_at: time(&attempt.started_at),
        completed_at: time(&attempt.completed_at),
        stopped: attempt.was_stopped(),
        taken_back: attempt.was_taken_back(reopened_at),
        recorded_here: false,
        number: attempt.attempt_number,
        run_id: attempt.run_id,
        session_id: attempt.session_id,
        person: attempt.person,
        machine: attempt.machine,
        branch: attempt.branch,
        harness: attempt.harness,
        model: attempt.model,
        success: attempt.success,
        error_category: attempt.error_category,
        error_summary: attempt.error_summary,
        duration_seconds: attempt.duration_seconds,
        files: attempt.files,
        commits: attempt.commits,
    }
}

impl From<Commit> for api::LedgerCommit {
    fn from(commit: Commit) -> Self {
        Self {
            at: time(&commit.timestamp),
            hash: commit.hash,
            message: commit.message,
            author: commit.author,
        }
    }
}

/// A JSON object as the API sends it.
pub fn structure(keys: Map<String, Value>) -> prost_types::Struct {
    nested(keys, DEEPEST_JSON)
}

fn nested(keys: Map<String, Value>, levels: usize) -> prost_types::Struct {
    let fields = keys.into_iter().map(|(key, inner)| (key, value(inner, levels)));
    prost_types::Struct { fields: fields.collect() }
}

fn value(json: Value, levels: usize) -> prost_types::Value {
    let kind = match json {
        Value::Bool(flag) => Kind::BoolValue(flag),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Value::String(text) => Kind::StringValue(text),
        Value::Array(items) if levels > 0 => Kind::ListValue(prost_types::ListValue {
            values: items.into_iter().map(|item| value(item, levels - 1)).collect(),
        }),
        Value::Object(keys) if levels > 0 => Kind::StructValue(nested(keys, levels - 1)),
        Value::Null | Value::Array(_) | Value::Object(_) => Kind::NullValue(0),
    };
    prost_types::Value { kind: Some(kind) }
}
