//! The hook never hurts the agent, and loses no event.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::{logged, payload, run_hook, send, shell_call, spooled};
use crate::support::{Sandbox, Transport, finish, wait_until};

/// The best of several tries, since a busy machine can delay any one process.
#[track_caller]
fn assert_silent_within_a_second(sandbox: &Sandbox, input: &[u8]) {
    let mut times = Vec::new();
    while times.iter().all(|time| *time >= Duration::from_secs(1)) {
        assert!(times.len() < 10, "the hook took {times:?}");
        let started = Instant::now();
        assert_eq!(run_hook(sandbox, input).ok(), "");
        times.push(started.elapsed());
    }
}

#[test]
fn garbage_and_irrelevant_events_start_no_daemon() {
    let sandbox = Sandbox::new(Transport::Socket);
    let read = payload(&sandbox, "PostToolUse", json!({"tool_name": "Read"})).to_string();
    let unknown = payload(&sandbox, "Notification", json!({})).to_string();
    let torn = &shell_call(&sandbox, "cub status").to_string()[..60];
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    for input in ["", "garbage", "null", "[\"Stop\"]", "{}", &read, &unknown, torn, &deep] {
        assert_silent_within_a_second(&sandbox, input.as_bytes());
    }
    assert_silent_within_a_second(&sandbox, &[0xff, 0xfe, 0, 0x80]);
    assert!(!sandbox.runtime.exists() && !sandbox.root.join(".cub/local").exists());
}

#[test]
fn outside_a_project_nothing_happens() {
    let sandbox = Sandbox::bare(Transport::Socket);
    assert_silent_within_a_second(
        &sandbox,
        shell_call(&sandbox, "cub status").to_string().as_bytes(),
    );
    assert_eq!(std::fs::read_dir(&sandbox.root).unwrap().count(), 0);
    assert!(!sandbox.runtime.exists());
}

#[test]
fn a_run_silences_the_hook() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.set("CUB_RUN_ACTIVE", "1");
    assert_eq!(send(&sandbox, &payload(&sandbox, "SessionStart", json!({}))), "");
    assert!(!sandbox.runtime.exists() && !sandbox.root.join(".cub/local").exists());
}

#[test]
fn the_event_of_an_unknown_harness_is_not_recorded_as_another_ones() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let event = shell_call(&sandbox, "cub status").to_string();
    let outcome = finish(sandbox.command("cub-hook").arg("cursor"), event.as_bytes());
    assert!(
        outcome
            .stderr
            .contains("no hooks for cursor. Name claude, codex, gemini, opencode or copilot")
    );
    assert_eq!((outcome.code, &*outcome.stdout), (0, ""));
    assert!(logged(&sandbox).is_empty() && spooled(&sandbox).is_empty());
}

#[test]
fn no_argument_makes_it_exit_with_an_error() {
    let sandbox = Sandbox::new(Transport::Pipe);
    assert_eq!(sandbox.sh("cub-hook --no-such-flag x; cub-hook PostToolUse <&-").ok(), "");
    assert!(sandbox.sh("cub-hook --version").ok().starts_with("cub-hook "));
}

#[test]
fn an_input_that_never_ends_is_given_up_on() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let mut hook = sandbox.command("cub-hook").stdin(Stdio::piped()).spawn().unwrap();
    let _open = hook.stdin.take();
    wait_until("the hook exits", || hook.try_wait().unwrap().is_some());
    assert!(hook.wait().unwrap().success());
}

#[test]
fn huge_payloads_do_not_hold_the_agent_up() {
    let sandbox = Sandbox::new(Transport::Socket);
    let mut call = shell_call(&sandbox, "cub status");
    call["tool_response"] = json!({"stdout": "OUTPUT"});
    let with_output = |bytes| call.to_string().replace("OUTPUT", &"x".repeat(bytes));
    assert_silent_within_a_second(&sandbox, with_output(50_000_000).as_bytes());
    assert_silent_within_a_second(&sandbox, with_output(65 << 20).as_bytes());
}

#[test]
fn a_frozen_daemons_event_is_logged_later_and_once() {
    let sandbox = Sandbox::new(Transport::Socket);
    let daemon = sandbox.daemon_pid();
    let call = shell_call(&sandbox, "API_KEY=hunter2 cub task ready").to_string();
    let prompt =
        payload(&sandbox, "UserPromptSubmit", json!({"prompt": "my-secret plan"})).to_string();

    kill_process(daemon, Signal::STOP).unwrap();
    let while_frozen = std::panic::catch_unwind(|| {
        assert_silent_within_a_second(&sandbox, call.as_bytes());
        assert_silent_within_a_second(&sandbox, prompt.as_bytes());
        (logged(&sandbox), spooled(&sandbox).concat())
    });
    kill_process(daemon, Signal::CONT).unwrap();
    let (log, spool) = while_frozen.unwrap();
    assert!(log.is_empty());
    assert!(
        spool.contains("cub task ready") && !spool.contains("hunter2") && !spool.contains("secret"),
        "{spool}"
    );

    send(&sandbox, &shell_call(&sandbox, "cub status"));
    assert_eq!(logged(&sandbox), ["cub task ready", "cub status"]);
}

#[test]
fn an_event_that_was_applied_and_also_spooled_counts_once() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    let call = shell_call(&sandbox, "cub status; cub status");
    send(&sandbox, &call);

    // No daemon can be reached, so the same event now goes to the spool, beside a damaged one.
    sandbox.set("CUB_RUNTIME_DIR", "/dev/null/run");
    run_hook(&sandbox, call.to_string().as_bytes()).ok();
    sandbox.write(".cub/local/outbox/0-damaged.event", [0xff; 9]);
    assert_eq!(spooled(&sandbox).len(), 2);

    sandbox.set("CUB_DAEMON", "off");
    assert_eq!(sandbox.cub("routes show --json").json()["logged"], 2);
    assert!(spooled(&sandbox).is_empty());
}

#[test]
fn a_daemon_that_starts_applies_what_was_spooled() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.set("CUB_RUNTIME_DIR", "/dev/null/run");
    run_hook(&sandbox, shell_call(&sandbox, "cub status").to_string().as_bytes()).ok();
    assert_eq!(spooled(&sandbox).len(), 1);

    sandbox.set("CUB_RUNTIME_DIR", sandbox.runtime.clone());
    sandbox.cub("daemon start").ok();
    wait_until("the spool is empty", || spooled(&sandbox).is_empty());
    assert_eq!(logged(&sandbox), ["cub status"]);
}

#[test]
fn in_a_nested_repository_events_go_to_the_project_where_the_agent_started() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.git("init -q vendor");
    sandbox.set("CLAUDE_PROJECT_DIR", sandbox.root.clone());
    let mut call = shell_call(&sandbox, "cub version");
    call["cwd"] = json!(sandbox.root.join("vendor"));
    send(&sandbox, &call);
    assert_eq!(logged(&sandbox), ["cub version"]);
}

#[test]
fn an_event_that_cannot_be_written_waits_until_it_can() {
    let sandbox = Sandbox::new(Transport::Socket);
    let log = sandbox.root.join(".cub/route-log.jsonl");
    std::fs::create_dir(&log).unwrap();
    run_hook(&sandbox, shell_call(&sandbox, "cub status").to_string().as_bytes()).ok();
    sandbox.cub("hooks log").ok();
    assert_eq!(spooled(&sandbox).len(), 1);

    std::fs::remove_dir(&log).unwrap();
    sandbox.cub("hooks log").ok();
    assert_eq!(logged(&sandbox), ["cub status"]);
}

#[test]
fn where_sockets_are_refused_a_private_daemon_takes_the_event() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.set("CUB_DAEMON", "auto");
    sandbox.set("CUB_RUNTIME_DIR", "/dev/null/run");
    let call = shell_call(&sandbox, "cub status").to_string();
    // Only a daemon that the hook started can write the log.
    wait_until("the event is logged", || {
        run_hook(&sandbox, call.as_bytes()).ok();
        !logged(&sandbox).is_empty()
    });
    assert_eq!(logged(&sandbox), ["cub status"]);
}

#[test]
fn hooks_that_fire_at_once_are_each_logged_once() {
    for transport in Transport::BOTH {
        let sandbox = &Sandbox::new(transport);
        std::thread::scope(|scope| {
            for number in 10..26 {
                scope.spawn(move || {
                    send(sandbox, &shell_call(sandbox, &format!("cub task show {number}")))
                });
            }
        });
        let mut commands = logged(sandbox);
        commands.sort();
        assert_eq!(
            commands,
            (10..26).map(|number| format!("cub task show {number}")).collect::<Vec<_>>()
        );
    }
}
