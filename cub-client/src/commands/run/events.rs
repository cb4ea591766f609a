//! A run's events as lines and as JSON.

use cub_proto::time::from_wire;
use cub_proto::v1::RunEvent;
use cub_proto::v1::run_event::Detail;
use serde_json::{Value, json};

use super::views::{cost, lower_name, quota_json, spend_json, status_json, time_taken};
use crate::report::text::{harmless, json_time, one_line};

const INDENT: &str = "          ";
/// How much of a failed check's output is shown.
const CHECK_LINES: usize = 15;

/// The event with its time, and its details indented beneath. `None` for one not worth a line.
pub fn lines(event: &RunEvent) -> Option<String> {
    let (message, id) = (&event.message, &event.task_id);
    let mut beneath: Vec<&str> = Vec::new();
    let first = match event.detail.as_ref()? {
        Detail::BudgetUpdate(_) | Detail::Quota(_) => return None,
        Detail::Activity(activity) if !activity.text.is_empty() => {
            beneath.extend(activity.text.trim().lines().skip(1));
            format!("{id}  > {}", activity.text.trim().lines().next().unwrap_or_default())
        }
        Detail::Check(check) => {
            beneath.extend(check.output.lines());
            beneath.drain(..beneath.len().saturating_sub(CHECK_LINES));
            format!("{id}  {message} ({})", time_taken(check.seconds))
        }
        Detail::TaskEnd(end) => {
            format!("{message} ({}, {})", time_taken(end.seconds), cost(end.spend))
        }
        Detail::Started(run) if !run.allowed_commands.is_empty() => {
            format!("{message}. Also allowed: {}", run.allowed_commands.join("; "))
        }
        Detail::Warning(_) => format!("warning: {message}"),
        Detail::Error(_) => format!("error: {message}"),
        Detail::Activity(_) | Detail::Wait(_) | Detail::Stagnation(_) if !id.is_empty() => {
            format!("{id}  {message}")
        }
        _ => message.clone(),
    };
    beneath.extend(event.hints.iter().map(String::as_str));
    let time = event.time.and_then(from_wire).map(|time| {
        cub_proto::time::local_zone().to_datetime(time).strftime("%H:%M:%S").to_string()
    });
    let rest: String = beneath.iter().map(|line| format!("{INDENT}{}\n", harmless(line))).collect();
    Some(format!("{}  {}\n{rest}", time.unwrap_or_default(), one_line(&first)))
}

pub fn json(event: &RunEvent) -> Value {
    let (kind, data) = match &event.detail {
        Some(Detail::Started(run)) => ("run_start", status_json(run)),
        Some(Detail::Complete(run)) => ("complete", status_json(run)),
        Some(Detail::TaskStart(start)) => (
            "task_start",
            json!({
                "title": start.title, "attempt": start.attempt, "max_attempts": start.max_attempts,
                "model": start.model, "folder": start.folder,
            }),
        ),
        Some(Detail::TaskEnd(end)) => (
            "task_end",
            json!({
                "title": end.title, "outcome": lower_name(end.outcome().as_str_name(), "RUN_TASK_OUTCOME_"),
                "category": end.category, "reason": end.reason, "attempt": end.attempt,
                "spend": spend_json(end.spend), "seconds": end.seconds, "commits": end.commits,
                "verification": end.verification, "kept_branch": end.kept_branch, "on_hold": end.on_hold,
                "denied": end.denied, "waiting_for": Some(end.waiting_for().name()).filter(|it| !it.is_empty()),
            }),
        ),
        Some(Detail::Activity(activity)) => {
            ("activity", json!({"tool": activity.tool, "text": activity.text}))
        }
        Some(Detail::BudgetUpdate(update)) => (
            "budget_update",
            json!({"attempt": spend_json(update.attempt), "run": spend_json(update.run)}),
        ),
        Some(Detail::Quota(quota)) => ("quota", quota_json(quota)),
        Some(Detail::Check(check)) => (
            "check",
            json!({"name": check.name, "passed": check.passed, "seconds": check.seconds, "output": check.output}),
        ),
        Some(Detail::EpicClosed(epic)) => ("epic_closed", json!({"title": epic.title})),
        Some(Detail::Wait(wait)) => ("wait", json!({"until": json_time(wait.until)})),
        Some(Detail::Stagnation(trip)) => ("stagnation", json!({"cause": trip.cause})),
        Some(Detail::Error(_)) => ("error", json!({})),
        Some(Detail::Warning(_)) | None => ("warning", json!({})),
    };
    json!({
        "type": kind, "timestamp": json_time(event.time), "task_id": Some(&event.task_id).filter(|id| !id.is_empty()),
        "message": event.message, "hints": event.hints, "data": data,
    })
}
