//! The ledger in the Python cub's JSON shapes, with keys of our own added.

use cub_proto::v1::{CostGroup, LedgerAttempt, LedgerEntry, LedgerRow, LedgerStats, Waste};
use prost_types::value::Kind;
use serde_json::{Value, json};

use super::figures::{commits_json, with_spend};
use crate::report::text::json_time;

pub fn entry(entry: &LedgerEntry) -> Value {
    let verification = entry.verification.clone().unwrap_or_default();
    let later_stage = Some(&entry.stage).filter(|stage| *stage != "dev_complete");
    let history = entry.history.iter().map(|change| {
        json!({ "stage": change.stage, "at": json_time(change.at), "by": change.by, "reason": change.reason })
    });
    let mut keys = json!({
        "version": 1,
        "id": entry.id,
        "title": entry.title,
        "lineage": { "spec_file": entry.spec_file, "plan_file": entry.plan_file, "epic_id": entry.epic_id },
        "task": entry.task.as_ref().map(|task| json!({
            "title": task.title,
            "description": task.description,
            "type": task.r#type,
            "priority": task.priority,
            "labels": task.labels,
            "created_at": json_time(task.created_at),
            "captured_at": json_time(task.captured_at),
        })),
        "task_changed": entry.task_changed.as_ref().map(|change| json!({
            "detected_at": json_time(change.detected_at),
            "fields_changed": change.fields,
            "original_description": change.original_description,
            "final_description": change.final_description,
            "notes": change.notes,
        })),
        "attempts": entry.attempts.iter().map(attempt).collect::<Value>(),
        "outcome": outcome(entry),
        "drift": { "additions": [], "omissions": [], "severity": "none" },
        "verification": {
            "status": verification.status,
            "checked_at": json_time(verification.checked_at),
            "tests_passed": verification.tests_passed,
            "typecheck_passed": verification.typecheck_passed,
            "lint_passed": verification.lint_passed,
            "notes": verification.notes,
        },
        "workflow": { "stage": entry.stage, "stage_updated_at": json_time(entry.stage_updated_at) },
        "state_history": history.collect::<Value>(),
        "ci_monitor": null,
    });
    let flat = [
        ("started_at", json!(json_time(entry.started_at))),
        ("completed_at", json!(json_time(entry.completed_at))),
        ("duration_seconds", json!(entry.duration_seconds)),
        ("iterations", json!(entry.iterations)),
        ("approach", json!(entry.approach)),
        ("decisions", json!(entry.decisions)),
        ("lessons_learned", json!(entry.lessons_learned)),
        ("files_changed", json!(entry.files)),
        ("commits", commits_json(&entry.commits)),
        ("spec_file", json!(entry.spec_file)),
        ("run_log_path", Value::Null),
        ("epic_id", json!(entry.epic_id)),
        ("verification_status", json!(verification.status)),
        ("verification_notes", json!(verification.notes)),
        ("harness_name", json!(entry.harness)),
        ("harness_model", json!(entry.model)),
        ("workflow_stage", json!(later_stage)),
        ("workflow_stage_updated_at", json!(later_stage.and(json_time(entry.stage_updated_at)))),
    ];
    let kept = entry
        .other
        .iter()
        .flat_map(|other| &other.fields)
        .map(|(key, inner)| (key.as_str(), from_wire(inner)));
    for (key, value) in flat.into_iter().chain(kept) {
        keys[key] = value;
    }
    if let Some(totals) = &entry.epic_totals {
        keys["epic_totals"] = json!({
            "tasks": totals.tasks(),
            "cost_usd": totals.cost_usd,
            "planning_cost_usd": totals.plans().cost_usd,
            "tokens": totals.tokens,
            "unpriced_tokens": totals.unpriced_tokens,
            "uncosted_attempts": totals.uncosted_attempts,
            "duration_seconds": totals.duration_seconds,
        });
    }
    with_spend(keys, entry.spend.as_ref())
}

fn outcome(entry: &LedgerEntry) -> Option<Value> {
    let outcome = entry.outcome.as_ref()?;
    Some(json!({
        "success": outcome.success,
        "partial": outcome.partial,
        "completed_at": json_time(entry.completed_at),
        "total_cost_usd": super::figures::cost_json(entry.spend.as_ref()),
        "total_attempts": entry.attempts.len(),
        "total_duration_seconds": entry.duration_seconds,
        "final_model": entry.model,
        "escalated": !outcome.escalation_path.is_empty(),
        "escalation_path": outcome.escalation_path,
        "files_changed": entry.files,
        "commits": commits_json(&entry.commits),
        "approach": Some(&entry.approach).filter(|approach| !approach.is_empty()),
        "decisions": entry.decisions,
        "lessons_learned": entry.lessons_learned,
    }))
}

fn attempt(attempt: &LedgerAttempt) -> Value {
    let keys = json!({
        "attempt_number": attempt.number,
        "run_id": attempt.run_id,
        "session_id": attempt.session_id,
        "started_at": json_time(attempt.started_at),
        "completed_at": json_time(attempt.completed_at),
        "person": Some(&attempt.person).filter(|name| !name.is_empty()),
        "machine": Some(&attempt.machine).filter(|name| !name.is_empty()),
        "branch": Some(&attempt.branch).filter(|name| !name.is_empty()),
        "harness": attempt.harness,
        "model": attempt.model,
        "success": attempt.success,
        "error_category": attempt.error_category,
        "error_summary": attempt.error_summary,
        "duration_seconds": attempt.duration_seconds,
        "files": attempt.files,
        "commits": attempt.commits,
    });
    with_spend(keys, attempt.spend.as_ref())
}

/// A record of the Python cub's index.
pub fn row(row: &LedgerRow) -> Value {
    json!({
        "id": row.id,
        "title": row.title,
        "completed": row.day,
        "cost_usd": Some(row.cost_usd).filter(|&known| known > 0.0 || !row.unknown),
        "files": row.files,
        "commit": row.commit,
        "spec": row.spec,
        "epic": row.epic,
        "verification": row.verification,
        "tokens": row.tokens,
        "workflow_stage": row.stage,
        "finished": row.finished,
        "unpriced_tokens": row.unpriced_tokens,
    })
}

pub fn stats(stats: &LedgerStats) -> Value {
    let totals = stats.totals.clone().unwrap_or_default();
    let tasks = totals.tasks().max(1);
    let day = |day: &String| Some(day.clone()).filter(|day| !day.is_empty());
    json!({
        "total_tasks": totals.entries,
        "total_epics": totals.epics,
        "total_cost_usd": totals.cost_usd,
        "average_cost_per_task": totals.averages().cost_usd,
        "min_cost_usd": totals.min_cost_usd,
        "max_cost_usd": totals.max_cost_usd,
        "total_tokens": totals.tokens,
        "average_tokens_per_task": totals.averages().tokens,
        "total_duration_seconds": totals.duration_seconds,
        "average_duration_seconds": totals.averages().duration_seconds,
        "tasks_verified": totals.verified,
        "tasks_failed": totals.failed,
        "verification_rate": f64::from(totals.verified) / f64::from(tasks),
        "total_files_changed": totals.files,
        "unique_files_changed": stats.unique_files,
        "first_task_date": day(&totals.first_day),
        "last_task_date": day(&totals.last_day),
        "tasks_finished": totals.finished,
        "tasks_with_cost": totals.averages().costed_tasks,
        "epic_closings": totals.epic_closings,
        "plans": totals.plans().entries,
        "planning_cost_usd": totals.plans().cost_usd,
        "total_attempts": totals.attempts,
        "unpriced_tokens": totals.unpriced_tokens,
        "unpriced_models": totals.unpriced_models,
        "uncosted_attempts": totals.uncosted_attempts,
        "waste": waste(&stats.waste),
        "value": stats.value.iter().map(super::value::json).collect::<Value>(),
        "no_task": stats.no_task.as_ref().map(|spend| with_spend(json!({}), Some(spend))),
        "by_day": groups("day", &stats.by_day),
        "by_epic": groups("epic", &stats.by_epic),
        "by_model": groups("model", &stats.by_model),
    })
}

pub fn groups(name: &str, groups: &[CostGroup]) -> Value {
    let named = |it: &CostGroup| group(it, name, Some(&it.key).filter(|key| !key.is_empty()));
    groups.iter().map(named).collect()
}

fn group(group: &CostGroup, name: &str, value: impl serde::Serialize) -> Value {
    json!({
        name: value,
        "tasks": group.entries,
        "cost_usd": group.cost_usd,
        "tokens": group.tokens,
        "unpriced_tokens": group.unpriced_tokens,
        "uncosted_attempts": group.uncosted_attempts,
    })
}

fn waste(kinds: &[Waste]) -> Value {
    let kind = |kind: &Waste| {
        let spend = kind.spend.clone().unwrap_or_default();
        (spend.key.clone(), group(&spend, "attempts", kind.attempts))
    };
    kinds.iter().map(kind).collect()
}

/// JSON that the API sent. The decoder bounds the depth of this recursion.
pub fn from_wire(wire: &prost_types::Value) -> Value {
    match &wire.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => json!(flag),
        Some(Kind::NumberValue(number)) if *number as i64 as f64 == *number => {
            json!(*number as i64)
        }
        Some(Kind::NumberValue(number)) => json!(number),
        Some(Kind::StringValue(text)) => json!(text),
        Some(Kind::ListValue(list)) => list.values.iter().map(from_wire).collect(),
        Some(Kind::StructValue(keys)) => {
            keys.fields.iter().map(|(key, inner)| (key.clone(), from_wire(inner))).collect()
        }
    }
}
