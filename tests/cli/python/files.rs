//! The Python cub hides a record that has one value outside its types.

use serde_json::Value;

use super::used_project;

#[track_caller]
fn check(record: &Value, keys: &str, is_valid: impl Fn(&Value) -> bool) {
    for key in keys.split(' ') {
        assert!(record.get(key).is_none_or(&is_valid), "{key} of {record:#}");
    }
}

fn one_of(names: &'static str) -> impl Fn(&Value) -> bool {
    move |value| names.split(' ').any(|name| value == name)
}

fn is_time(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.parse::<jiff::Timestamp>().is_ok())
}

#[test]
fn what_we_write_stays_within_the_python_cubs_types() {
    let sandbox = used_project();
    let tasks = sandbox.stored_tasks();
    assert_eq!(tasks.len(), 6);
    for task in &tasks {
        check(task, "id title description notes", Value::is_string);
        check(task, "status", one_of("open in_progress retry closed"));
        check(task, "priority", one_of("P0 P1 P2 P3 P4"));
        check(task, "issue_type", one_of("task feature bug bugfix epic gate"));
        check(task, "assignee parent", |value| value.is_null() || value.is_string());
        check(task, "created_at updated_at closed_at", |value| value.is_null() || is_time(value));
        check(task, "labels dependsOn blocks acceptanceCriteria", |value| {
            value.as_array().is_some_and(|items| items.iter().all(Value::is_string))
        });
    }

    let read = |path| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap();
    let entry = read(".cub/ledger/by-task/demo-l.1.json");
    check(&entry, "id title approach harness_name harness_model", Value::is_string);
    check(&entry, "completed_at", is_time);
    check(&entry, "iterations", |value| value.as_u64() >= Some(1));
    check(&entry, "duration_seconds", Value::is_u64);
    check(&entry, "workflow_stage", |value| value != "dev_complete");
    check(&entry["task"], "priority", Value::is_u64);
    check(&entry["verification"], "status", one_of("pending pass fail"));
    check(&entry["attempts"][0], "run_id harness model", Value::is_string);
    let row = read(".cub/ledger/index.jsonl");
    check(&row, "id title completed commit verification", Value::is_string);
    check(&row, "tokens", Value::is_u64);

    let plan = read("plans/login/plan.json");
    assert!(plan["slug"].is_string() && plan["project"].is_string(), "{plan}");
    check(&plan, "status", one_of("pending in_progress complete staged archived"));
    check(&plan, "created updated", is_time);
    check(&plan["stages"], "orient architect itemize", one_of("pending in_progress complete"));
}
