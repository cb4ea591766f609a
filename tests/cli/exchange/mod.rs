//! `cub import`, `cub export`, and living beside beads.

mod again;
mod corpus;
mod drift;
mod export;
mod github;
mod import;
mod lists;

use serde_json::{Value, json};

use crate::support::Sandbox;

const EARLY: &str = "2025-01-01T00:00:00Z";
const LATE: &str = "2099-01-01T00:00:00Z";

/// A beads record with these fields on top.
fn bead(id: &str, fields: Value) -> Value {
    let mut record = json!({
        "id": id, "title": format!("Title of {id}"), "status": "open", "priority": 2, "issue_type": "task",
        "created_at": EARLY, "updated_at": EARLY,
    });
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

fn edge(from: &str, kind: &str, to: &str) -> Value {
    json!({ "issue_id": from, "depends_on_id": to, "type": kind, "created_at": EARLY })
}

fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn records(jsonl: &str) -> Vec<Value> {
    jsonl.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn show(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("task show {id} --json")).json()
}
