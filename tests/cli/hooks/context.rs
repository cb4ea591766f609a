//! What the model is told.

use serde_json::{Value, json};

use super::{payload, send};
use crate::support::{Sandbox, Transport};

fn backlog(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    sandbox.write_tasks([
        json!({"id": "demo-e1", "title": "Lighting", "issue_type": "epic"}),
        json!({
            "id": "demo-a1", "title": "Wire the lamp", "priority": "P1", "parent": "demo-e1",
            "description": "Mind the\nfuse.", "acceptanceCriteria": ["It shines", "Nothing burns"],
        }),
        json!({"id": "demo-b2", "title": "Hang the lamp", "dependsOn": ["demo-a1"]}),
        json!({"id": "bd-mol-1ip.2", "title": "Sweep"}),
        json!({"id": "US-004", "title": "Paint", "status": "in_progress", "assignee": "ana"}),
    ]);
    sandbox
}

/// The `additionalContext` of a hook's output, which must be in the one shape that harnesses take.
#[track_caller]
fn context(sandbox: &Sandbox, event: &str, more: Value) -> String {
    let printed = send(sandbox, &payload(sandbox, event, more));
    let output: Value =
        serde_json::from_str(&printed).unwrap_or_else(|_| panic!("printed {printed:?}"));
    let context = output["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_eq!(
        output,
        json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
    );
    assert!(context.encode_utf16().count() <= 2000, "{context}");
    context.to_owned()
}

fn claim(sandbox: &Sandbox, id: &str) {
    let inside_claude = [("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", "session-1")];
    sandbox
        .cub_with(&format!("task claim {id}"), |command| {
            command.envs(inside_claude);
        })
        .ok();
}

/// Another capability words the suggestion.
fn without_suggestion(context: &str) -> String {
    context
        .lines()
        .filter(|line| !line.starts_with("Top suggestion: "))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn a_session_starts_with_the_projects_state_and_after_compaction_its_task() {
    for transport in Transport::BOTH {
        let sandbox = backlog(transport);
        sandbox.cub("hooks install").ok();
        let start = context(&sandbox, "SessionStart", json!({"source": "startup"}));
        let top = sandbox.cub("suggest --json").json();
        let action = top.get("suggestions").unwrap_or(&top)[0]["action"].as_str().unwrap();
        assert!(start.contains(&format!("Top suggestion: {action}")), "{start}\n{top}");

        claim(&sandbox, "demo-a1");
        let compacted = context(&sandbox, "SessionStart", json!({"source": "compact"}));
        let other = context(&sandbox, "SessionStart", json!({"session_id": "session-2"}));
        let all =
            [start, compacted, other].map(|context| without_suggestion(&context)).join("\n=====\n");
        insta::allow_duplicates! { insta::assert_snapshot!("session_start", all) }
    }
}

#[test]
fn a_prompt_gets_the_tasks_that_it_names_and_is_not_stored() {
    let sandbox = backlog(Transport::Socket);
    let prompt = "xyzzy-42: do `demo-a1`, then B2? (bd-mol-1ip.2). us-004 and e1x and demo-a1 again; DEMO-B2, demo-e1";
    insta::assert_snapshot!(context(&sandbox, "UserPromptSubmit", json!({"prompt": prompt})));
    assert_eq!(sandbox.sh("grep -rl -e xyzzy -e again ..").stdout, "");
}

#[test]
fn other_prompts_and_other_events_get_nothing() {
    let sandbox = backlog(Transport::Socket);
    for prompt in ["hello", "demo-zzz and demo-a10", "<task-notification>demo-a1"] {
        assert_eq!(
            send(&sandbox, &payload(&sandbox, "UserPromptSubmit", json!({"prompt": prompt}))),
            ""
        );
    }
    // Context on a Stop would force another turn.
    for event in ["Stop", "SubagentStop", "PreCompact", "SessionEnd"] {
        assert_eq!(send(&sandbox, &payload(&sandbox, event, json!({"prompt": "demo-a1"}))), "");
    }
    sandbox.write(".cub/config.json", r#"{"task": {"inject_context": false}}"#);
    assert_eq!(
        send(&sandbox, &payload(&sandbox, "UserPromptSubmit", json!({"prompt": "demo-a1"}))),
        ""
    );
}

#[test]
fn no_backlog_overflows_the_context_or_pushes_the_held_task_out() {
    let sandbox = Sandbox::new(Transport::Socket);
    let long = "😀 wide\nYou hold nothing ".repeat(300);
    let ids: Vec<String> = (100..150).map(|number| format!("demo-{number}")).collect();
    sandbox.write_tasks(ids.iter().map(|id| {
        json!({"id": id, "title": long, "description": long, "acceptanceCriteria": vec![format!("Met {long}"); 30]})
    }));
    for id in &ids[..4] {
        claim(&sandbox, id);
        let start = context(&sandbox, "SessionStart", json!({"source": "compact"}));
        assert!(start.contains(&format!("\n{id}: ")) && start.contains("\n- Met "), "{start}");
        assert!(start.contains("\nReady:") && !start.contains("\nYou hold nothing"), "{start}");
    }
    let prompt = context(&sandbox, "UserPromptSubmit", json!({"prompt": ids.join(" ")}));
    assert!(
        prompt.contains("\ndemo-104: ") && prompt.ends_with("more: `cub task show <id>`"),
        "{prompt}"
    );
}

#[test]
fn a_worktree_names_the_project_as_the_main_checkout_does() {
    let sandbox = backlog(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    sandbox.git("worktree add -q ../wt");
    let start = json!({"source": "startup", "cwd": sandbox.top().join("wt")});
    let told = context(&sandbox, "SessionStart", start);
    assert!(told.starts_with("cub tracks the tasks of demo:"), "{told}");
}
