//! What an agent waits for on every step, against `/bin/true`.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::backlog::{Shape, task_id};
use crate::support::{Sandbox, Transport, binaries};
use crate::timing::{cub, floor, medians, project, row, time};

pub fn warm() {
    for (size, target) in [(1000, 5.0), (10_000, 5.0), (100_000, 8.0)] {
        let sandbox = project(size, Shape::Epics, Transport::Socket);
        for name in ["task ready", "task blocked", "task show", "status"] {
            let id =
                if name == "task show" { format!(" {}", task_id(size - 1)) } else { String::new() };
            let times =
                medians(200, || cub(&sandbox, &format!("{name}{id} --agent")), || floor(&sandbox));
            row(&format!("`{name} --agent`, warm, {size} tasks"), times, "ms", Some(target));
        }
    }
}

pub fn without_a_daemon() {
    for (size, target) in [(1000, 15.0), (10_000, 80.0)] {
        let sandbox = project(size, Shape::Epics, Transport::Pipe);
        let times = medians(100, || cub(&sandbox, "task ready --agent"), || floor(&sandbox));
        row(&format!("`task ready --agent`, no daemon, {size} tasks"), times, "ms", Some(target));
    }
}

pub fn hook() {
    let sandbox = project(1000, Shape::Epics, Transport::Socket);
    cub(&sandbox, "task claim --next");
    for (name, tool, target) in [("ignored", "Read", 2.0), ("forwarded", "Bash", 5.0)] {
        let mut calls = 0..;
        let send = || send_hook(&sandbox, &tool_call(&sandbox, tool, calls.next().unwrap()));
        row(
            &format!("Hook, {name} event"),
            medians(300, send, || floor(&sandbox)),
            "ms",
            Some(target),
        );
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
