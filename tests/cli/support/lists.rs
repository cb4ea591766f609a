//! Lists of any size in the formats of other tools. The first half of each is done.

use serde_json::{Value, json};

use super::Sandbox;

/// Each format, and the file or folder that holds it.
pub const FORMATS: [(&str, &str); 8] = [
    ("spec-kit", "specs/001-work/tasks.md"),
    ("OpenSpec", "openspec/changes/work/tasks.md"),
    ("Kiro", ".kiro/specs/work/tasks.md"),
    ("step plan", "docs/plans/work.md"),
    ("checklist", "TODO.md"),
    ("Task Master", ".taskmaster/tasks/tasks.json"),
    ("Backlog.md", "backlog"),
    ("GitHub", "issues.json"),
];

const TEXT: &str = "Keep the old behaviour, and cover the new one with a test.";

pub fn write(sandbox: &Sandbox, (format, path): (&str, &str), size: usize) {
    let title = |at: usize| format!("Change part {at}");
    let either = |at: usize, done, open| if at < size / 2 { done } else { open };
    let line = |at: usize| {
        let (group, own, mark, title) = (at / 10 + 1, at % 10 + 1, either(at, "x", " "), title(at));
        let (heading, task) = match format {
            "spec-kit" => {
                let parallel = if own % 5 > 1 { "[P] " } else { "" };
                (
                    format!("## Phase {group}: Work"),
                    format!("- [{mark}] T{at:03} {parallel}{title}"),
                )
            }
            "OpenSpec" => {
                (format!("## {group}. Work"), format!("- [{mark}] {group}.{own} {title}"))
            }
            "Kiro" => (
                format!("- [{mark}] {group}. Work {group}"),
                format!("- [{mark}] {group}.{own} {title}"),
            ),
            "step plan" => {
                (String::new(), format!("### Task {at}: {title}\n\n- [{mark}] **Step 1: Do it**"))
            }
            _ => (format!("## Area {group}"), format!("- [{mark}] {title}")),
        };
        format!("{}\n{task}\n  - {TEXT}\n", if own == 1 { &heading } else { "" })
    };
    let task = |at: usize| {
        let status = either(at, "done", "pending");
        json!({"id": at + 1, "title": title(at), "details": TEXT, "status": status, "dependencies": Vec::from_iter((at > 0).then_some(at))})
    };
    let issue = |at: usize| {
        let (url, state) = (
            format!("https://github.com/acme/app/issues/{}", at + 1),
            either(at, "CLOSED", "OPEN"),
        );
        json!({"number": at + 1, "title": title(at), "body": TEXT, "state": state, "url": url, "author": {"login": "acme"}})
    };
    match format {
        "Task Master" => {
            sandbox.write(
                path,
                json!({"master": {"tasks": Value::from_iter((0..size).map(task))}}).to_string(),
            );
        }
        "GitHub" => sandbox.write(path, Value::from_iter((0..size).map(issue)).to_string()),
        "Backlog.md" => (0..size).for_each(|at| {
            let (title, status) = (title(at), either(at, "Done", "To Do"));
            let text =
                format!("---\nid: task-{at}\ntitle: {title}\nstatus: {status}\n---\n\n{TEXT}\n");
            sandbox.write(format!("{path}/tasks/task-{at} - Change.md"), text);
        }),
        _ => sandbox.write(path, String::from_iter((0..size).map(line))),
    }
}
