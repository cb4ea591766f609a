//! Claims follow their holders.

use std::process::Stdio;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::conversation::{MODEL, TOKENS_PER_MILL};
use super::{Conversation, entry, mills, project, session};
use crate::hooks::{payload, send};
use crate::support::{Sandbox, Transport, finish};

fn holder(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("task show {id} --json")).json()["claim"]["holder"].take()
}

fn is_abandoned(sandbox: &Sandbox, id: &str) -> bool {
    sandbox.cub(&format!("task show {id} --agent")).ok().contains("abandoned")
}

#[test]
fn a_claim_is_abandoned_when_its_session_ends_and_held_again_on_resume() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).stop();
    assert!(sandbox.cub("task claim a").fails(1).contains("claude session one"));
    claude.end("other");
    assert!(is_abandoned(&sandbox, "a"));

    Conversation::start_as(&sandbox, "one", "resume").call(2).stop();
    assert!(!is_abandoned(&sandbox, "a"));
    assert_eq!(mills(&entry(&sandbox, "a")), 3);
}

#[test]
fn a_silent_session_loses_its_hold_and_one_that_no_hook_saw_does_not() {
    let mut sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").run("cub task claim b").ok();
    claude.run("CLAUDE_CODE_SESSION_ID=unhooked cub task claim c").ok();
    for (hours, abandoned) in [(3, false), (5, true)] {
        sandbox.set("CUB_NOW", (Timestamp::now() + SignedDuration::from_hours(hours)).to_string());
        assert_eq!(
            ["a", "b", "c"].map(|id| is_abandoned(&sandbox, id)),
            [abandoned, abandoned, false]
        );
    }
    assert_eq!(session(&sandbox, "one")["state"], "silent");
    sandbox.cub("task claim a").ok();
}

#[test]
fn a_claim_is_abandoned_as_soon_as_its_sessions_process_is_gone() {
    for transport in Transport::BOTH {
        let mut sandbox = project(transport);
        let mut harness = sandbox.command("cat").stdin(Stdio::piped()).spawn().unwrap();
        sandbox.set("CLAUDE_PID", harness.id().to_string());
        // On a busy machine the first hook can go to the outbox, and then proves no process.
        Conversation::start(&sandbox, "one").next_turn().shell("cub task claim a");
        assert!(!is_abandoned(&sandbox, "a"));
        harness.wait().unwrap();
        assert!(is_abandoned(&sandbox, "a"));
    }
}

#[test]
fn a_claim_follows_its_process_through_clear() {
    let mut sandbox = project(Transport::Socket);
    sandbox.set("CLAUDE_PID", "4242");
    let before = Conversation::start(&sandbox, "before");
    before.shell("cub task claim a").call(1).stop().end("clear");
    let after = Conversation::start_as(&sandbox, "after", "clear");
    assert_eq!(holder(&sandbox, "demo-a"), "claude session after");
    assert!(!is_abandoned(&sandbox, "a"));

    after.call(2).shell("cub task close a").next_turn();
    // An MCP server that was started before `/clear` still has the old id.
    before.run("cub task claim b").ok();
    after
        .event(
            "PostToolUse",
            json!({ "tool_name": "mcp__cub__task_claim", "tool_use_id": "mcp-1" }),
        )
        .call(4)
        .stop();
    assert_eq!([mills(&entry(&sandbox, "a")), mills(&entry(&sandbox, "b"))], [3, 4]);
    assert_eq!(holder(&sandbox, "demo-b"), "claude session after");
}

#[test]
fn subagents_that_claim_at_once_each_get_their_own_task() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1);
    let (left, right) = (claude.subagent("left"), claude.subagent("right"));
    let began = Instant::now();
    left.call(2).run("cub task claim a").ok();
    right.call(4).run("cub task claim b").ok();
    right.report_shell("cub task claim b", began, true).call(8);
    left.report_shell("cub task claim demo-a", began, true).call(16);
    assert_eq!(
        (&holder(&sandbox, "demo-a"), &holder(&sandbox, "demo-b")),
        (
            &json!("subagent left of claude session one"),
            &json!("subagent right of claude session one")
        )
    );
    assert!(right.run("cub task claim a").fails(1).contains("subagent left"));

    claude.call(32).stop();
    assert_eq!(
        [&entry(&sandbox, "a"), &entry(&sandbox, "b"), &session(&sandbox, "one")["no_task"]]
            .map(mills),
        [18, 12, 33]
    );
}

#[test]
fn a_subagent_that_claims_and_closes_in_one_line_leaves_its_parent_out_of_it() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.subagent("helper").call(1).shell("cub task claim a && cub task close a").call(2);
    claude.call(4).stop();
    assert_eq!([&entry(&sandbox, "a"), &session(&sandbox, "one")["no_task"]].map(mills), [3, 4]);
}

#[test]
fn a_subagent_of_codex_has_a_rollout_of_its_own_and_starts_no_turn() {
    let sandbox = project(Transport::Socket);
    let rollout = |thread: &str| sandbox.home.join(format!("rollout-{thread}.jsonl"));
    let write = |thread: &str, kind: &str, payload: Value| {
        let record = json!({ "type": kind, "timestamp": Timestamp::now(), "payload": payload });
        let before = std::fs::read_to_string(rollout(thread)).unwrap_or_default();
        std::fs::write(rollout(thread), format!("{before}{record}\n")).unwrap();
    };
    let call = |thread: &str, mills: u64| {
        let usage = json!({ "input_tokens": mills * TOKENS_PER_MILL });
        write(
            thread,
            "token_usage_record",
            json!({ "thread_id": thread, "model": MODEL, "usage": usage }),
        );
    };
    let hook = |thread: &str, event: &str, mut more: Value| {
        more["session_id"] = json!("one");
        more["turn_id"] = json!(thread);
        more["transcript_path"] = json!(rollout(thread));
        more["agent_id"] = json!(Some(thread).filter(|thread| *thread != "one"));
        send(&sandbox, &payload(&sandbox, event, more));
    };
    let begin = |thread: &str, parent: Option<&str>| {
        write(
            thread,
            "session_meta",
            json!({ "id": thread, "session_id": "one", "parent_thread_id": parent }),
        );
        write(thread, "event_msg", json!({ "type": "task_started", "turn_id": thread }));
        hook(thread, "UserPromptSubmit", json!({ "prompt": "go" }));
    };
    let shell = |thread: &str, line: &str| {
        let ids = [("CODEX_THREAD_ID", thread), ("CODEX_SESSION_ID", "one")];
        finish(sandbox.command("sh").args(["-c", line]).envs(ids), b"").ok();
        let input = json!({ "command": line });
        hook(
            thread,
            "PostToolUse",
            json!({ "tool_name": "Bash", "tool_input": input, "tool_use_id": line }),
        );
    };

    begin("one", None);
    shell("one", "cub task claim a && cub task close a");
    begin("helper", Some("one"));
    call("helper", 1);
    shell("helper", "cub task claim b");
    call("helper", 2);
    call("one", 4);
    assert_eq!([&entry(&sandbox, "a"), &entry(&sandbox, "b")].map(mills), [4, 3]);
    assert_eq!(session(&sandbox, "one")["transcript_path"], json!(rollout("one")));
}

#[test]
fn the_next_hook_binds_a_claim_from_a_shell_without_a_session_id() {
    let sandbox = project(Transport::Socket);
    let gemini = |session: &str, event: &str, mut more: Value| {
        more["session_id"] = json!(session);
        more["timestamp"] = json!(Timestamp::now());
        more["transcript_path"] =
            json!(sandbox.home.join(format!(".gemini/tmp/demo/chats/{session}.jsonl")));
        send(&sandbox, &payload(&sandbox, event, more));
    };
    let shell =
        |line: &str| json!({ "tool_name": "run_shell_command", "tool_input": { "command": line } });
    let run = |line: &str| {
        finish(sandbox.command("sh").args(["-c", line]).env("GEMINI_CLI", "1"), b"").ok()
    };
    gemini("one", "BeforeAgent", json!({ "prompt": "go" }));
    gemini("two", "BeforeAgent", json!({ "prompt": "go" }));

    run("cub task claim a");
    sandbox.cub("task claim b").ok();
    gemini("two", "AfterTool", shell("ls"));
    gemini("one", "AfterTool", shell("cub task claim a"));
    assert_eq!(
        (&holder(&sandbox, "demo-a"), &holder(&sandbox, "demo-b")),
        (&json!("gemini session one"), &json!("tester"))
    );

    run("cub task close a");
    let attempt = entry(&sandbox, "a")["attempts"][0].take();
    assert_eq!(
        [&attempt["session_id"], &attempt["harness"], &attempt["success"]],
        [&json!("one"), &json!("gemini"), &json!(true)]
    );
}

#[test]
fn after_someone_else_closes_its_task_a_session_works_for_none() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1);
    sandbox.cub("task close a").ok();
    claude.call(2).stop();
    assert_eq!([&entry(&sandbox, "a"), &session(&sandbox, "one")["no_task"]].map(mills), [1, 2]);
}

#[test]
fn a_session_adopts_no_claim_that_a_person_made_just_before_its_own() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    sandbox.cub("task claim a").ok();
    claude.shell("cub task claim --next").shell("cub task claim --next -l none; true");
    claude.event("PostToolUse", json!({ "tool_name": "mcp__cub__task_claim", "tool_use_id": "m" }));
    assert_eq!(
        [&holder(&sandbox, "demo-a"), &holder(&sandbox, "demo-b")],
        ["tester", "claude session one"]
    );
}

#[test]
fn nor_an_earlier_one_of_the_task_that_it_claims() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    sandbox.sh("cub task claim a && git reset -q --hard").ok();
    claude.call(1).next_turn().call(2).shell("cub task claim a").stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 2);
}

#[test]
fn an_mcp_call_from_a_server_without_the_harnesss_variables_binds_one_claim() {
    let sandbox = project(Transport::Socket);
    let codex = |event: &str, mut more: Value| {
        more["session_id"] = json!("one");
        more["turn_id"] = json!("turn");
        more["transcript_path"] = json!(sandbox.home.join("rollout-one.jsonl"));
        send(&sandbox, &payload(&sandbox, event, more));
    };
    codex("UserPromptSubmit", json!({ "prompt": "go" }));
    sandbox.sh("cub task claim a && cub task claim b").ok();
    codex("PostToolUse", json!({ "tool_name": "mcp__cub__task_claim", "tool_use_id": "m" }));
    assert_eq!(
        [&holder(&sandbox, "demo-a"), &holder(&sandbox, "demo-b")],
        ["tester", "codex session one"]
    );
}

#[test]
fn a_task_that_a_person_claimed_gets_the_cost_of_the_agent_that_finished_it() {
    let sandbox = project(Transport::Socket);
    sandbox.cub("task claim a").ok();
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1).stop();
    claude.event("UserPromptSubmit", json!({ "prompt": "do demo-a", "prompt_id": "p" })).call(2);
    assert!(claude.run("cub task claim a").fails(1).contains("do the work and close it"));
    claude.next_turn().call(16).next_turn().call(4).shell("cub task close a").next_turn();
    // Nobody had claimed this one, so it gets only the turn of its close.
    claude.call(32).next_turn().call(8).shell("cub task close b").stop();
    let no_task = &session(&sandbox, "one")["no_task"];
    assert_eq!([&entry(&sandbox, "a"), &entry(&sandbox, "b"), no_task].map(mills), [23, 8, 32]);
}

#[test]
fn an_attempt_that_was_abandoned_is_not_done_when_another_session_closes_the_task() {
    let sandbox = project(Transport::Socket);
    Conversation::start(&sandbox, "one").shell("cub task claim a").call(1).end("other");
    Conversation::start(&sandbox, "two").call(2).shell("cub task close a").stop();
    let attempts = entry(&sandbox, "a")["attempts"].take();
    assert_eq!([&attempts[0], &attempts[1]].map(mills), [1, 2]);
    assert_eq!([&attempts[0]["success"], &attempts[1]["success"]], [false, true]);
}
