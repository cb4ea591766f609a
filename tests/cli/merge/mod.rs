//! One backlog across branches, clones and worktrees, with real git.

mod driver;
mod random;
mod repair;
mod worktrees;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, Transport};

/// A repository after `cub init`, with the tasks t1 to t5 committed.
fn repository() -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    let time = "2025-01-01T00:00:00Z";
    sandbox.write_tasks((1..=5).map(|n| json!({ "id": format!("t{n}"), "labels": ["old"], "created_at": time, "updated_at": time })));
    sandbox.commit_all("Add tasks");
    sandbox
}

fn commit_after(sandbox: &Sandbox, commands: &[&str]) {
    for command in commands {
        sandbox.cub(command).ok();
    }
    sandbox.commit_all(&commands.join("; "));
}

/// Runs `theirs` on a branch named `side`, then `ours` on main, where it stays.
fn diverge(sandbox: &Sandbox, theirs: &[&str], ours: &[&str]) {
    sandbox.git("checkout -q -b side");
    commit_after(sandbox, theirs);
    sandbox.git("checkout -q main");
    commit_after(sandbox, ours);
}

fn merge_side(sandbox: &Sandbox) -> Outcome {
    sandbox.sh("git merge --no-edit side")
}

/// The records of a task file by id, none of which may be there twice.
#[track_caller]
fn by_id(file: &str) -> BTreeMap<String, Value> {
    let mut tasks = BTreeMap::new();
    for line in file.lines() {
        let task: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("{file}"));
        assert!(
            tasks.insert(task["id"].as_str().unwrap().to_owned(), task).is_none(),
            "twice: {line}"
        );
    }
    tasks
}

fn tasks(sandbox: &Sandbox) -> BTreeMap<String, Value> {
    by_id(&sandbox.read(".cub/tasks.jsonl"))
}
