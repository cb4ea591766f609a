//! `cub-hook` and `cub hooks`.

mod agents;
mod context;
mod events;
mod install;
mod shim;

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, finish, wait_until};

/// A payload of Claude Code's, from the project's root, with more fields.
pub fn payload(sandbox: &Sandbox, event: &str, more: Value) -> Value {
    let mut payload =
        json!({"session_id": "session-1", "cwd": sandbox.root, "hook_event_name": event});
    payload.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    payload
}

/// The payload after a shell call, which has an id of its own.
pub fn shell_call(sandbox: &Sandbox, line: &str) -> Value {
    let id = format!("toolu_{}", fastrand::u64(..));
    let call = json!({"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": id});
    payload(sandbox, "PostToolUse", call)
}

/// Runs the hook from outside the project, as it must not depend on its own folder.
pub fn run_hook(sandbox: &Sandbox, input: &[u8]) -> Outcome {
    finish(sandbox.command("cub-hook").current_dir("/"), input)
}

/// Sends an event, and returns what the hook printed. On a busy machine the hook may run out of
/// time and spool, so this also waits until the event has been applied.
#[track_caller]
pub fn send(sandbox: &Sandbox, payload: &Value) -> String {
    let outcome = run_hook(sandbox, payload.to_string().as_bytes());
    assert_eq!(outcome.stderr, "");
    wait_until("the spool is empty", || {
        spooled(sandbox).is_empty() || sandbox.cub("hooks log").code != 0
    });
    outcome.ok()
}

/// The contents of each event that waits in the spool.
pub fn spooled(sandbox: &Sandbox) -> Vec<String> {
    let entries =
        std::fs::read_dir(sandbox.root.join(".cub/local/outbox")).into_iter().flatten().flatten();
    let events = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|kind| kind == "event"));
    events
        .flat_map(std::fs::read)
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .collect()
}

/// The commands in the route log.
pub fn logged(sandbox: &Sandbox) -> Vec<String> {
    let log =
        std::fs::read_to_string(sandbox.root.join(".cub/route-log.jsonl")).unwrap_or_default();
    let command =
        |line| serde_json::from_str::<Value>(line).unwrap()["cmd"].as_str().unwrap().to_owned();
    log.lines().map(command).collect()
}
