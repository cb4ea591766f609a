//! Commits by commands that outlast their tool call.

use serde_json::json;

use super::commits::commit;
use super::{Conversation, entry, project, session, subjects};
use crate::support::Transport;

fn launch(claude: &Conversation, tool: &str, id: &str, line: &str) {
    let key = if tool == "Monitor" { "taskId" } else { "backgroundTaskId" };
    let (input, response) = (json!({ "command": line }), json!({ key: id }));
    let call = json!({ "tool_name": tool, "tool_input": input, "tool_response": response, "tool_use_id": id, "duration_ms": 5 });
    claude.event("PostToolUse", call);
}

fn stop_while(claude: &Conversation, id: &str, line: &str) {
    claude.event("Stop", json!({ "background_tasks": [{ "id": id, "command": line }] }));
}

fn notify(claude: &Conversation, id: &str, news: &str) {
    let prompt = format!("<task-notification>\n<task-id>{id}</task-id>\n{news}");
    claude.event("UserPromptSubmit", json!({ "prompt": prompt }));
}

#[test]
fn a_commit_counts_until_its_command_ends_and_is_for_the_task_that_started_it() {
    for (tool, transport) in
        [("Bash", Transport::Socket), ("Monitor", Transport::Pipe), ("PowerShell", Transport::Pipe)]
    {
        let sandbox = project(transport);
        let (claude, line) = (Conversation::start(&sandbox, "one"), "make && git commit");
        claude.shell("cub task claim a").stop();
        sandbox.sh(&commit("before")).ok();
        launch(claude.prompt(), tool, "job", line);
        stop_while(claude.shell("cub task close a && cub task claim b").call(1), "job", line);
        claude.run(&commit("first")).ok();
        notify(&claude, "job", "<summary>A line</summary><event><status>ok</status></event>");
        stop_while(&claude, "job", line);
        claude.run(&commit("second")).ok();
        notify(&claude, "job", "<status>completed</status>");
        sandbox.sh(&commit("thinking")).ok();
        claude.stop();

        assert_eq!(subjects(&entry(&sandbox, "a")), ["first", "second"], "{tool}");
        assert_eq!(subjects(&entry(&sandbox, "b")), [""; 0], "{tool}");
    }
}

#[test]
fn a_server_and_a_command_that_is_gone_take_none_of_a_persons_commits() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    let by_hand = |name| drop(sandbox.sh(&commit(name)).ok());
    claude.shell("cub task claim a").call(1);
    launch(&claude, "Bash", "server", "npm run dev");
    launch(&claude, "Bash", "stopped", "make && git commit");
    stop_while(&claude, "server", "npm run dev");
    by_hand("between");

    let refused = json!({ "tool_name": "Bash", "tool_input": { "command": "git commit" }, "tool_use_id": "c1" });
    claude.prompt().event("PreToolUse", refused);
    by_hand("interrupted");

    launch(claude.prompt(), "Bash", "killed", "make && git commit");
    by_hand("resumed");
    Conversation::start_as(&sandbox, "one", "resume").stop();

    assert_eq!(subjects(&entry(&sandbox, "a")), [""; 0]);
    assert_eq!(subjects(&session(&sandbox, "one")["no_task"]), [""; 0]);
}

#[test]
fn a_command_with_no_event_for_its_end_counts_until_the_turn_ends() {
    let sandbox = project(Transport::Pipe);
    let codex = Conversation::start(&sandbox, "one");
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": commit("slow") }, "tool_use_id": "c1" });
    codex.shell("cub task claim a").event("PreToolUse", call).run(&commit("slow")).ok();
    codex.stop();
    sandbox.sh(&commit("between")).ok();
    codex.end("other");
    assert_eq!(subjects(&entry(&sandbox, "a")), ["slow"]);
}
