//! What an agent waits for on every step, against `/bin/true`.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::backlog::{Shape, task_id};
use crate::support::{Sandbox, Transport, binaries};
use crate::timing::{cub, floor, medians, project, row, time, without_index};

pub fn warm() {
    for size in [1000, 10_000, 100_000] {
        let sandbox = project(size, Shape::Epics, Transport::Socket);
        for name in ["task ready", "task blocked", "task show", "status"] {
            let id =
                if name == "task show" { format!(" {}", task_id(size - 1)) } else { String::new() };
            let times =
                medians(200, || cub(&sandbox, &format!("{name}{id} --agent")), || floor(&sandbox));
            row(&format!("`{name} --agent`, warm, {size} tasks"), times, "ms", Some(3.0));
        }
    }
}

pub fn without_a_daemon() {
    for (size, unchanged, changed) in
        [(1000, 7.0, Some(15.0)), (10_000, 15.0, Some(80.0)), (100_000, 60.0, None)]
    {
        let sandbox = project(size, Shape::Epics, Transport::Pipe);
        let case = format!("`task ready --agent`, no daemon, {size} tasks");
        let read = || cub(&sandbox, "task ready --agent");
        row(&case, medians(100, read, || floor(&sandbox)), "ms", Some(unchanged));
        if changed.is_some() {
            let times =
                medians(100, || without_index(&sandbox, "task ready --agent"), || floor(&sandbox));
            row("The same, just after a change", times, "ms", changed);
        }
    }
}

pub fn hook() {
    let sandbox = project(1000, Shape::Epics, Transport::Socket);
    cub(&sandbox, "task claim --next");
    let mut calls = 0..;
    for (case, tool, line, target) in [
        ("Hook, ignored event", "Read", "", 2.0),
        ("Hook, after an ordinary shell command", "Bash", "ls src", 2.0),
        ("Hook, after a command of cub", "Bash", "cub task ready --agent | head", 5.0),
    ] {
        let send = || {
            let mut call = tool_call(&sandbox, tool, calls.next().unwrap());
            call["tool_input"]["command"] = line.into();
            send_hook(&sandbox, &call)
        };
        row(case, medians(300, send, || floor(&sandbox)), "ms", Some(target));
    }
    assert!(sandbox.read(".cub/route-log.jsonl").lines().count() > 300);
}

/// Each session makes 500 calls.
pub fn tool_call(sandbox: &Sandbox, tool: &str, number: usize) -> Value {
    json!({
        "hook_event_name": "PostToolUse", "session_id": format!("session-{}", number / 500), "cwd": sandbox.root,
        "transcript_path": sandbox.home.join("transcript.jsonl"), "tool_name": tool, "tool_use_id": format!("call-{number}"),
        "tool_input": {"command": "cub task ready --agent | head"}, "tool_response": {"stdout": "x".repeat(2000)},
    })
}

pub fn send_hook(sandbox: &Sandbox, payload: &Value) -> f64 {
    let path = sandbox.top().join("payload.json");
    std::fs::write(&path, payload.to_string()).unwrap();
    time(sandbox.command(binaries().join("cub-hook")).stdin(File::open(path).unwrap()))
}
