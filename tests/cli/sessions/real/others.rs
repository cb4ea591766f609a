//! Gemini CLI and Codex.

use super::*;

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_pays_for_its_subagent() {
    let sandbox = project_for(Cli::Gemini, "gemini-2.5-pro");
    let rig = Rig::new(&sandbox);
    let delegate =
        Turn::tool("invoke_agent", json!({ "agent_name": "generalist", "prompt": "[[helper]]" }));
    rig.script("main", [shell(1, "cub task claim demo-a"), costing(2, delegate), say(4)]).script(
        "helper",
        [costing(8, Turn::tool("complete_task", json!({ "result": { "response": "Done." } })))],
    );
    rig.run(Cli::Gemini, "", "[[main]]").ok();
    assert_eq!((rig.requests_to("helper").len(), costs(&sandbox, ["a"])), (1, [15]));
}

fn claims_writes_and_closes(cli: Cli, model: &str) {
    let sandbox = project_for(cli, model);
    let rig = Rig::new(&sandbox);
    // The sandbox refuses sockets, as a user's does, and cub must manage by itself.
    let cub = |mills, arguments: &str| shell(mills, &format!("CUB_DAEMON=auto cub {arguments}"));
    rig.script(
        "main",
        [
            cub(1, "task claim demo-a"),
            costing(2, Turn::write("a.txt", "a\n")),
            cub(4, "task close demo-a"),
            say(8),
        ],
    );
    rig.run(cli, "", "[[main]]").ok();

    assert_eq!(sandbox.stored_tasks()[0]["status"], "closed");
    let a = entry(&sandbox, "a");
    assert_eq!((mills(&a), &a["files_changed"]), (15, &json!(["a.txt"])), "{a:#}");
    assert_eq!([&a["harness_name"], &a["harness_model"]], [cli.name(), model]);
    let whole = session(&sandbox, a["attempts"][0]["session_id"].as_str().unwrap());
    assert_eq!((mills(&whole), &whole["tasks"][0]["closed"]), (15, &json!(true)));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_claims_and_closes() {
    claims_writes_and_closes(Cli::Gemini, "gemini-2.5-pro");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_claims_and_closes_under_workspace_write() {
    claims_writes_and_closes(Cli::Codex, "gpt-5.5");
}
