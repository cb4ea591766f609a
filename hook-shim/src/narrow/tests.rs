use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

fn delivery(mut payload: Value) -> Option<Delivery> {
    payload["cwd"] = json!("/project/sub");
    narrow(Payload::parse(payload.to_string().as_bytes())?, None)
}

fn event(payload: Value) -> HookEvent {
    delivery(payload).unwrap().event.unwrap()
}

fn tool(name: &str, input: Value, response: Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": input, "tool_response": response})
}

#[test]
fn events_and_tools_that_change_nothing_are_dropped() {
    assert!(delivery(tool("Read", json!({"file_path": "/project/a"}), json!({}))).is_none());
    for name in ["PreToolUse", "PreCompress", "Notification", "SomethingNew", ""] {
        assert!(
            delivery(json!({"hook_event_name": name, "tool_name": "Bash"})).is_none(),
            "{name}"
        );
    }
}

#[test]
fn contents_output_and_prompts_stay_behind() {
    let mut failure = tool("Bash", json!({"command": "cub status"}), json!(null));
    failure["hook_event_name"] = json!("PostToolUseFailure");
    failure["error"] = json!("SECRET");
    for payload in [
        tool("Write", json!({"file_path": "a", "content": "SECRET"}), json!({"content": "SECRET"})),
        tool("Bash", json!({"command": "echo SECRET"}), json!({"stdout": "SECRET"})),
        tool("Bash", json!({"command": "incubate SECRET .cub ~/cub/a cub-1"}), json!({})),
        tool("ExitPlanMode", json!({"plan": "SECRET"}), json!({"plan": "SECRET"})),
        tool("apply_patch", json!({"command": "*** Add File: cub\n+SECRET\n"}), json!("SECRET")),
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "SECRET cub-1"}),
        json!({"hook_event_name": "Stop", "last_assistant_message": "SECRET"}),
        failure,
    ] {
        let sent = format!("{:?}", delivery(payload).unwrap());
        assert!(!sent.contains("SECRET"), "{sent}");
    }
}

#[test]
fn a_patch_gives_every_file_that_it_touches() {
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+*** Add File: no\n*** Update File: ../b.rs\n\
                 *** Move to: /project/c.rs\n*** Delete File: ./d\n*** End Patch\n";
    let applied = event(tool("apply_patch", json!({"command": patch}), json!("Exit code: 0\n")))
        .tool
        .unwrap();
    assert_eq!(
        applied.files,
        ["/project/sub/a.txt", "/project/b.rs", "/project/c.rs", "/project/sub/d"]
    );
    assert!(!applied.failed);
    assert!(
        event(tool("apply_patch", json!({"command": patch}), json!("Exit code: 1\n")))
            .tool
            .unwrap()
            .failed
    );
}

#[test]
fn an_empty_error_is_no_failure() {
    let failed = |error| {
        event(tool("NotebookEdit", json!({}), json!({"error": error}))).tool.unwrap().failed
    };
    assert!(!failed(json!("")) && !failed(json!(null)));
    assert!(failed(json!("no such cell")) && failed(json!({"message": "denied"})));
}

#[test]
fn a_field_of_a_new_type_costs_only_that_field() {
    let start = event(
        json!({"hook_event_name": "SessionStart", "session_id": "s", "model": {"id": "m"}, "source": null}),
    );
    assert_eq!((&*start.session_id, &*start.model), ("s", ""));
}

#[test]
fn half_an_emoji_does_not_lose_the_prompt() {
    let json = br#"{"hook_event_name":"UserPromptSubmit","cwd":"/p","prompt":"cub-1 \ud83d"}"#;
    assert_eq!(narrow(Payload::parse(json).unwrap(), None).unwrap().possible_ids, ["cub-1"]);
}

#[test]
fn text_that_the_user_did_not_type_names_no_task() {
    let ids = |prompt| {
        delivery(json!({"hook_event_name": "BeforeAgent", "prompt": prompt})).unwrap().possible_ids
    };
    assert_eq!(ids("<hook_context>cub-1</hook_context>\n\ncub-2"), ["cub-2"]);
    assert!(ids("<task-notification>cub-1</task-notification>").is_empty());
}

#[test]
fn one_tool_call_has_one_id_and_two_stops_have_two() {
    let call = |id| {
        let mut payload = tool("Bash", json!({"command": "cub status"}), json!({}));
        payload["tool_use_id"] = json!(id);
        event(payload).id
    };
    assert_eq!(call("a"), call("a"));
    assert_ne!(call("a"), call("b"));
    assert_ne!(call(""), call(""));
    let stop = || event(json!({"hook_event_name": "Stop", "prompt_id": "p"})).id;
    assert_ne!(stop(), stop());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_payload_gives_a_sound_event_or_none(at in 0..140usize, noise in any::<Vec<u8>>(), text in ".{0,40}") {
        let mut bytes = tool("Write", json!({"file_path": text, "command": text}), json!(text)).to_string().into_bytes();
        let at = at.min(bytes.len());
        bytes.splice(at..at, noise.into_iter().take(3));
        if let Some(event) = Payload::parse(&bytes).and_then(|payload| narrow(payload, None)?.event) {
            prop_assert_eq!(event.id.len(), 24);
            prop_assert!(event.tool.unwrap().files.iter().all(|file| file.starts_with('/')));
        }
    }
}

fn from_copilot(mut payload: Value) -> Option<HookEvent> {
    (payload["timestamp"], payload["session_id"]) = (json!("2026-01-01T00:00:00Z"), json!("main"));
    delivery(payload)?.event
}

#[test]
fn copilot_is_known_in_claude_codes_hooks_and_its_tools_are_understood() {
    let used = |name: &str, input: Value, result: &str| {
        let mut payload = tool(name, input, json!(null));
        payload["tool_result"] = json!({"text_result_for_llm": result});
        from_copilot(payload).unwrap()
    };
    let created = used("Write", json!({"path": "a", "file_text": ""}), "");
    assert_eq!(created.harness, "copilot");
    assert_eq!(created.tool.unwrap().files, ["/project/sub/a"]);
    let patched = used("Edit", json!("*** Begin Patch\n*** Add File: b\n+x\n"), "");
    assert_eq!(patched.tool.unwrap().files, ["/project/sub/b"]);
    assert_eq!(used("cub-claim", json!({}), "").tool.unwrap().kind(), ToolKind::Cub);

    let commit = |result| {
        let event = used("Bash", json!({"command": "git commit"}), result);
        (event.tool.unwrap().failed, event.running_commands.len())
    };
    assert_eq!(commit("exit code 3>\n<shellId: 0 completed with exit code 0>"), (false, 0));
    assert_eq!(commit("<shellId: 0 completed with exit code 10>"), (true, 0));
    assert_eq!(commit("<command with shellId: 0 is still running after 30 seconds>"), (false, 1));
}

#[test]
fn the_stop_of_copilots_subagent_ends_no_turn() {
    let stop = json!({"hook_event_name": "Stop", "transcript_path": "/s/main/events.jsonl"});
    assert_eq!(from_copilot(stop.clone()).unwrap().harness, "copilot");
    let mut of_subagent = stop;
    (of_subagent["agent_id"], of_subagent["parent_agent_id"]) = (json!("sub"), json!("main"));
    assert!(from_copilot(of_subagent).is_none());
}

#[test]
fn a_line_that_only_looks_at_git_is_not_taken_to_commit() {
    let acting = "git commit|git -C x merge y|/usr/bin/git ci|git add .;git am x|jj new|./git-save";
    let looking = "git status|git --no-pager  log -3 && git diff|jj log|cat .gitignore|ls .git/|open github.com|echo digit|grep commit x";
    assert_eq!(acting.split('|').find(|line| !may_commit(line)), None);
    assert_eq!(looking.split('|').find(|line| may_commit(line)), None);
}
