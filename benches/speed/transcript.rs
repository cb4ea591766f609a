//! A conversation whose transcript has grown to 200 MB.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;

use serde_json::json;

use crate::latency::{send_hook, tool_call};
use crate::support::backlog::Shape;
use crate::support::{Sandbox, Transport};
use crate::timing::{cub, project, row};

const CALLS: usize = 20_000;
const BYTES_PER_CALL: usize = 10_000;

pub fn long_conversation() {
    let sandbox = project(1000, Shape::Epics, Transport::Socket);
    cub(&sandbox, "status");
    let mut events = 0..;
    let mut send = |name: &str| {
        let mut payload = tool_call(&sandbox, "Bash", events.next().unwrap());
        payload["hook_event_name"] = name.into();
        send_hook(&sandbox, &payload)
    };
    send("SessionStart");
    append_calls(&sandbox, 0..CALLS);

    // The daemon starts to read after the first Stop, and is still at it during the others.
    let turn = ["Stop", "UserPromptSubmit", "PostToolUse", "Stop"];
    let turn_and_report = |send: &mut dyn FnMut(&str) -> f64| {
        let hooks = turn.map(send);
        (hooks.into_iter().fold(0.0, f64::max), cub(&sandbox, "session show session-0"))
    };
    let (slowest, first_reading) = turn_and_report(&mut send);
    row("The slowest hook, 200 MB transcript, against 50 ms", (slowest, 50.0), "ms", Some(1.0));

    append_calls(&sandbox, CALLS..CALLS + 10);
    let (_, next_reading) = turn_and_report(&mut send);
    let session = sandbox.cub("session show session-0 --json").json();
    assert_eq!(session["tokens"]["input_tokens"], CALLS + 10, "{session}");
    row(
        "Its cost after the next turn, against the first",
        (next_reading, first_reading),
        "ms",
        None,
    );
}

fn append_calls(sandbox: &Sandbox, numbers: Range<usize>) {
    let path = sandbox.home.join("transcript.jsonl");
    let mut file = BufWriter::new(File::options().create(true).append(true).open(path).unwrap());
    let result = json!({"type": "user", "message": {"content": "x".repeat(BYTES_PER_CALL)}});
    let (result, now) = (result.to_string(), jiff::Timestamp::now());
    for number in numbers {
        let message = json!({
            "id": format!("msg-{number}"), "model": "claude-sonnet-4-5", "usage": {"input_tokens": 1},
        });
        let call = json!({"type": "assistant", "timestamp": now, "message": message});
        writeln!(file, "{call}\n{result}").unwrap();
    }
    file.flush().unwrap();
}
