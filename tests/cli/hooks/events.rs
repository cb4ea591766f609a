//! Each harness's payloads become the same events, and `cub hooks log` lists them.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::{logged, payload, send};
use crate::support::{Sandbox, Transport, assert_agent_envelope, corpus};

/// Oldest first.
fn recorded(sandbox: &Sandbox, key: &str) -> Vec<String> {
    let log = sandbox.cub("hooks log --all --json").json();
    log.as_array()
        .unwrap()
        .iter()
        .rev()
        .filter_map(|event| Some(event[key].as_str()?.to_owned()))
        .collect()
}

fn replay(sandbox: &Sandbox, sample: &str) -> String {
    let moved = sample.replace("/home/dev/project", sandbox.root.to_str().unwrap());
    let moved = moved.replace("/home/dev", sandbox.home.to_str().unwrap());
    send(sandbox, &serde_json::from_str(&moved).unwrap())
}

#[test]
fn the_log_filters_and_reads_the_python_tools_spellings() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write(
        ".cub/ledger/forensics/python-1.jsonl",
        r#"{"event_type": "file_write", "timestamp": "2026-01-29T10:00:00+00:00", "session_id": "python-1", "file_path": "/p/src/a.py", "tool_name": "Write", "size": 7}
{"event": "task_claim", "timestamp": "2026-01-29T10:05:00Z", "task_id": "cub-1"}
{"event_type": "ci_retry", "timestamp": "2026-01-29T10:09:00Z"}
{"event_type": "torn"#,
    );
    let commands = ["", "-n 1", "--type file_write --json", "--session other"];
    insta::assert_snapshot!(
        commands.map(|flags| sandbox.cub(&format!("hooks log {flags}")).to_string()).concat()
    );
}

#[test]
fn the_logs_agent_view_at_each_size() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let view = |size| {
        let line = |second| {
            let path = "a|b\nc".repeat(99);
            format!(
                "{}\n",
                json!({"event": "file_write", "timestamp": format!("2026-01-29T10:00:{second:02}Z"), "file_path": path})
            )
        };
        sandbox.write(".cub/ledger/forensics/s.jsonl", (0..size).map(line).collect::<String>());
        let text = sandbox.cub("hooks log --agent").ok();
        assert_agent_envelope(&text);
        text
    };
    insta::assert_snapshot!([0, 1, 15, 16, 50].map(view).join("\n"));
}

#[test]
fn a_session_id_cannot_name_a_file_elsewhere() {
    let sandbox = Sandbox::new(Transport::Socket);
    for id in ["../x", "../../../x", "/", &"x".repeat(5000), "x\0"] {
        send(
            &sandbox,
            &payload(
                &sandbox,
                "SessionStart",
                json!({"session_id": id, "transcript_path": "/no/such/file"}),
            ),
        );
        send(&sandbox, &payload(&sandbox, "Stop", json!({"session_id": id})));
    }
    assert_eq!(recorded(&sandbox, "event_type").len(), 10);
    assert_eq!(
        sandbox.sh("find .. -name '*x*.json*' ! -path '*/forensics/*' ! -path '*/local/*/*'").ok(),
        ""
    );
}

#[test]
#[ignore = "needs the corpus"]
fn every_recorded_claude_payload_is_handled() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks([json!({"id": "cub-042"})]);
    let samples = corpus().join("harness-samples/claude");
    let mut answered = BTreeSet::new();
    for file in fs::read_dir(samples.join("hooks")).unwrap().map(|entry| entry.unwrap().path()) {
        let sample = fs::read_to_string(&file).unwrap();
        let printed = replay(&sandbox, &sample);
        if !printed.is_empty() {
            let [output, sample] =
                [printed, sample].map(|text| serde_json::from_str::<Value>(&text).unwrap());
            assert_eq!(output["hookSpecificOutput"]["hookEventName"], sample["hook_event_name"]);
            answered.insert(file.file_stem().unwrap().to_str().unwrap().to_owned());
        }
    }
    let starts = ["clear", "compact", "fork", "resume", "startup"]
        .map(|source| format!("SessionStart.{source}"));
    assert_eq!(answered, starts.into_iter().chain(["UserPromptSubmit".to_owned()]).collect());
    assert_eq!(logged(&sandbox), ["cub task claim cub-042"]);
    let files: BTreeSet<_> = recorded(&sandbox, "file_path")
        .into_iter()
        .filter(|file| !file.starts_with(['/', '~']))
        .collect();
    assert_eq!(Vec::from_iter(files), ["nb.ipynb", "plans/a/plan.md", "sub/made-by-bash.txt"]);
    assert!(recorded(&sandbox, "event_type").contains(&"plan_approved".to_owned()));
}

#[test]
#[ignore = "needs the corpus"]
fn every_recorded_conversation_is_handled() {
    for (harness, file) in [
        ("claude", "hook-sequence-interactive.jsonl"),
        ("codex", "hooks.jsonl"),
        ("gemini", "hooks.jsonl"),
    ] {
        let sandbox = Sandbox::new(Transport::Socket);
        let conversation =
            fs::read_to_string(corpus().join("harness-samples").join(harness).join(file)).unwrap();
        for sample in conversation.lines() {
            replay(&sandbox, sample);
        }
        assert!(recorded(&sandbox, "harness").iter().all(|recorded| recorded == harness));
        let types = recorded(&sandbox, "event_type");
        if harness == "claude" {
            let count = |name: &str| types.iter().filter(|recorded| *recorded == name).count();
            assert_eq!(count("session_start"), conversation.matches("\"SessionStart\"").count());
            assert_eq!(count("turn_start"), conversation.matches("\"UserPromptSubmit\"").count());
        } else {
            assert_eq!(
                types,
                ["session_start", "turn_start", "file_write", "turn_end", "session_end"]
            );
            assert_eq!(recorded(&sandbox, "file_path"), ["a.txt"]);
        }
    }
}
