//! cub's hooks under the real harnesses.

use std::path::Path;

use serde_json::json;

use super::{Cli, Rig, Turn};
use crate::hooks::logged;
use crate::support::{Sandbox, Transport, finish};

fn project() -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Socket);
    sandbox.write_tasks([
        json!({"id": "demo-1", "title": "Polish the lamp", "acceptanceCriteria": ["It shines"]}),
        json!({"id": "old-7", "title": "Sweep", "status": "closed", "description": "Use the wide broom."}),
    ]);
    sandbox.write("sub/file", "");
    sandbox.commit_all("Start");
    sandbox
}

/// The types of the events that the project at `root` recorded, oldest first.
fn events(sandbox: &Sandbox, root: &Path) -> Vec<String> {
    let log = sandbox.cub_in(root, "hooks log --all --json").json();
    let types = log
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["event_type"].as_str().unwrap().to_owned());
    types.rev().collect()
}

/// Starts Claude Code in `folder`, and expects each event once in the project at `root`.
fn fires_once(sandbox: &Sandbox, root: &Path, folder: &str) {
    let rig = Rig::new(sandbox);
    let file = root.join("written.txt");
    rig.default_script([
        Turn::shell("mkdir -p deeper && cd deeper"),
        Turn::write(file.to_str().unwrap(), "text"),
    ]);
    finish(rig.headless(Cli::Claude, "").current_dir(root.join(folder)), b"go").ok();
    assert_eq!(
        events(sandbox, root),
        ["session_start", "turn_start", "file_write", "turn_end", "session_end"]
    );
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn hooks_fire_once_from_the_root() {
    let sandbox = project();
    fires_once(&sandbox, &sandbox.root, "");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn hooks_fire_once_from_a_subfolder() {
    let sandbox = project();
    fires_once(&sandbox, &sandbox.root, "sub");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn hooks_fire_once_from_a_worktree_and_its_subfolder() {
    for folder in ["", "sub"] {
        let sandbox = project();
        sandbox.git("worktree add -q ../other");
        fires_once(&sandbox, &sandbox.top().join("other"), folder);
        assert!(events(&sandbox, &sandbox.root).is_empty());
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn hooks_that_were_installed_in_a_worktree_fire_once_from_its_subfolder() {
    let sandbox = project();
    sandbox.cub("hooks uninstall").ok();
    sandbox.commit_all("No hooks");
    sandbox.git("worktree add -q ../other");
    sandbox.cub_in("../other", "hooks install").ok();
    fires_once(&sandbox, &sandbox.top().join("other"), "sub");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn hooks_fire_once_in_a_project_below_the_repositorys_root() {
    for folder in ["", "sub"] {
        let sandbox = Sandbox::bare(Transport::Socket);
        sandbox.git("init -q");
        sandbox.write("app/.cub/tasks.jsonl", "");
        sandbox.write("app/sub/file", "");
        sandbox.cub_in("app", "hooks install").ok();
        fires_once(&sandbox, &sandbox.root.join("app"), folder);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn reading_commands_need_no_approval_and_a_run_does() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    rig.default_script(
        ["cub status", "cub task ready --agent", "cub run --once", "cub audit"].map(Turn::shell),
    );
    let said = rig.claude("--permission-mode manual", "go").ok();
    let result: serde_json::Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    let denied = result["permission_denials"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| &call["tool_input"]["command"]);
    assert_eq!(denied.collect::<Vec<_>>(), ["cub run --once", "cub audit"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_teammate_without_cub_sees_no_hook_error() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    rig.default_script([Turn::tool(
        "Write",
        json!({"file_path": sandbox.root.join("big"), "content": "x".repeat(300_000)}),
    )]);
    let mut claude = rig.headless(Cli::Claude, "--include-hook-events");
    let path =
        claude.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH")).unwrap();
    let without_cub: Vec<_> =
        std::env::split_paths(path).filter(|folder| !folder.join("cub-hook").exists()).collect();
    let said = finish(claude.env("PATH", std::env::join_paths(without_cub).unwrap()), b"go").ok();
    let responses: Vec<_> =
        said.lines().filter(|line| line.contains("\"hook_response\"")).collect();
    assert!(
        responses.len() >= 3
            && responses.iter().all(|line| line.contains("\"outcome\":\"success\"")),
        "{responses:#?}"
    );
    assert!(events(&sandbox, &sandbox.root).is_empty());
}

/// The context and the instructions reach the model, and the events reach cub.
fn gets_context_and_reports_its_work(cli: Cli) {
    let sandbox = project();
    if cli != Cli::Claude {
        sandbox.cub(&format!("hooks install --harness {}", cli.name())).ok();
        sandbox.cub("update").ok();
    }
    let rig = Rig::new(&sandbox);
    rig.default_script([Turn::write("a.txt", "one\n"), Turn::shell("cd sub && cub routes show")]);
    let said = rig.run(cli, "", "what was old-7?").ok();
    assert!(!said.contains("hooks.json"), "a warning about the hooks: {said}");
    assert_eq!(
        events(&sandbox, &sandbox.root),
        ["session_start", "turn_start", "task_mention", "file_write", "turn_end", "session_end"]
    );
    assert_eq!(logged(&sandbox), ["cub routes show"]);
    let sent = rig.requests_to("")[0].text();
    for expected in [
        "**Claim** before you work",
        "demo-1 (P2): Polish the lamp",
        "Description: Use the wide broom.",
    ] {
        assert_eq!(sent.matches(expected).count(), 1, "{expected}");
    }
    assert!(cli == Cli::Claude || sent.contains("cub-tasks"), "no skill is offered");
    assert_eq!(sandbox.cub("session list --json").json()[0]["harness"], cli.name());
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_gets_context_and_reports_its_work() {
    gets_context_and_reports_its_work(Cli::OpenCode);
}

/// It runs Claude Code's two files of hooks as well as its own.
#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_gets_context_and_reports_its_work() {
    gets_context_and_reports_its_work(Cli::Copilot);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_gets_context_and_reports_its_work() {
    gets_context_and_reports_its_work(Cli::Codex);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_gets_context_and_reports_its_work() {
    gets_context_and_reports_its_work(Cli::Gemini);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_gets_context_and_reports_its_work() {
    gets_context_and_reports_its_work(Cli::Claude);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn after_compaction_the_model_has_its_task_and_criteria_again() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    let session = "11111111-1111-4111-8111-111111111111";
    rig.script("first", [Turn::shell("cub task claim demo-1 >/dev/null")]).script("second", []);
    rig.claude(&format!("--session-id {session}"), "[[first]]").ok();
    let compacted =
        rig.claude(&format!("--resume {session} --include-hook-events"), "/compact").ok();
    let restored = |line: &str| line.contains("SessionStart:compact") && line.contains("It shines");
    assert!(compacted.lines().any(restored), "{compacted}");

    rig.claude(&format!("--resume {session}"), "[[second]]").ok();
    let sent = rig.requests_to("second")[0].text();
    assert!(sent.contains("You hold demo-1") && sent.contains("- It shines"));
}
