//! With each real CLI and no prices in the settings, a task has the tokens that the model billed
//! and the dollars that its maker publishes.

use serde_json::{Value, json};

use super::{Cli, Rig, Turn, Usage};
use crate::sessions::{entry, project, subjects};
use crate::support::{Sandbox, Transport};

const CALL: Usage =
    Usage { input: 100, output: 50, cache_read: 1000, cache_write_5m: 300, cache_write_1h: 0 };

/// The model, and its dollars per million tokens of input, output, cache reads and cache writes.
/// The last is `None` for an API that reports no writes.
fn published(cli: Cli) -> (&'static str, [f64; 3], Option<f64>) {
    match cli {
        Cli::Claude => ("claude-opus-5-6", [4.0, 20.0, 0.2], Some(5.0)),
        Cli::Codex => ("gpt-5.5", [5.0, 30.0, 0.5], None),
        Cli::Gemini => ("gemini-3.5-flash-lite", [0.3, 2.5, 0.03], None),
        Cli::OpenCode => ("anthropic/claude-sonnet-4-5", [3.0, 15.0, 0.3], Some(3.75)),
        Cli::Copilot => ("claude-sonnet-4-5", [3.0, 15.0, 0.3], Some(3.75)),
    }
}

fn dollars_a_call(cli: Cli) -> f64 {
    let (_, [input, output, read], write) = published(cli);
    (100.0 * input + 50.0 * output + 1000.0 * read + 300.0 * write.unwrap_or(0.0)) / 1e6
}

#[track_caller]
fn assert_calls(entry: &Value, cli: Cli, calls: usize) {
    let (model, _, write) = published(cli);
    let tokens = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"];
    let billed = [100, 50, 1000, write.map_or(0, |_| 300)].map(|tokens| tokens * calls);
    assert_eq!(json!(tokens.map(|key| &entry["tokens"][key])), json!(billed), "{entry:#}");
    let off = entry["cost_usd"].as_f64().unwrap() - dollars_a_call(cli) * calls as f64;
    assert!(off.abs() < 1e-8, "{entry:#}");
    assert_eq!([&entry["harness_name"], &entry["harness_model"]], [cli.name(), model]);
    assert_eq!(entry["attempts"].as_array().unwrap().len(), 1, "{entry:#}");
}

fn billed<const N: usize>(turns: [Turn; N]) -> [Turn; N] {
    turns.map(|turn| turn.usage(CALL))
}

fn project_for(cli: Cli) -> Sandbox {
    let sandbox = project(Transport::Socket);
    sandbox.write_tasks(["a", "b"].map(|id| json!({"id": id, "description": format!("[[{id}]]")})));
    sandbox.cub(&format!("hooks install --harness {}", cli.name())).ok();
    sandbox.commit_all("Set up");
    sandbox
}

fn in_direct_use(cli: Cli) {
    let sandbox = project_for(cli);
    let rig = Rig::new(&sandbox);
    // Codex's sandbox refuses sockets and commits.
    let cub = |line: &str| Turn::shell(format!("CUB_DAEMON=auto cub task {line} >/dev/null"));
    let commit = Turn::shell("git add a.txt && git commit -qm 'Do it'");
    let first = [cub("claim a"), Turn::write("a.txt", "a\n"), commit, cub("close a")];
    let second = [cub("claim b"), cub("close b"), Turn::text("Done.")];
    rig.script("work", billed(first).into_iter().chain(billed(second)));
    rig.run(cli, &format!("--model {}", published(cli).0), "[[work]]").ok();

    let a = entry(&sandbox, "a");
    // The call that claims the next task is made before that claim.
    assert_calls(&a, cli, 5);
    assert_calls(&entry(&sandbox, "b"), cli, 2);
    assert_eq!(a["files_changed"], json!(["a.txt"]));
    assert_eq!(subjects(&a), Vec::from_iter((cli != Cli::Codex).then_some("Do it")));
}

/// The hooks are installed, and must add nothing.
fn under_a_budget(cli: Cli) {
    let sandbox = project_for(cli);
    let rig = Rig::new(&sandbox);
    let status = || Turn::shell("git status");
    rig.script(
        "a",
        billed([Turn::write("a.txt", "a\n"), Turn::shell("cub task close a"), Turn::text("Done.")]),
    );
    rig.script("b", billed([status(), status(), Turn::silence()]));
    let (model, budget) = (published(cli).0, dollars_a_call(cli) * 4.5);
    rig.cub(&format!("run -H {} -m {model} --budget {budget}", cli.name())).ok();

    assert_eq!(sandbox.stored_tasks()[0]["status"], "closed");
    assert_calls(&entry(&sandbox, "a"), cli, 3);
    let b = entry(&sandbox, "b");
    assert_calls(&b, cli, 2);
    assert_eq!(b["attempts"][0]["error_category"], "run_budget");
    assert_eq!(sandbox.cub("session list --json").json(), json!([]));
}

crate::run::real::for_each_cli!(in_direct_use, under_a_budget);

fn pays_for_a_subagent_and_a_resumed_conversation(cli: Cli, resume: &str) {
    let sandbox = project_for(cli);
    let rig = Rig::new(&sandbox);
    let cub = |line: &str| Turn::shell(format!("cub task {line} >/dev/null"));
    let done = || Turn::text("Done.");
    rig.script("begin", billed([cub("claim a"), Turn::subagent(cli, "helper"), done()]))
        .script(
            "helper",
            billed([cub("claim b"), Turn::write("b.txt", "b\n"), cub("close b"), done()]),
        )
        .script("finish", billed([cub("close a"), done()]));
    rig.run(cli, "", "[[begin]]").ok();
    rig.run(cli, resume, "[[finish]]").ok();

    assert!(rig.requests_to("finish")[0].text().contains("You hold a"));
    assert_calls(&entry(&sandbox, "a"), cli, 5);
    let b = entry(&sandbox, "b");
    assert_calls(&b, cli, 4);
    assert_eq!(b["files_changed"], json!(["b.txt"]));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_pays_for_a_subagent_and_a_resumed_conversation() {
    pays_for_a_subagent_and_a_resumed_conversation(Cli::OpenCode, "--continue");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_pays_for_a_subagent_and_a_resumed_conversation() {
    pays_for_a_subagent_and_a_resumed_conversation(Cli::Copilot, "--continue");
}

/// The run's conversation is on disk too, and has been counted.
fn is_imported_once(cli: Cli) {
    let sandbox = project_for(cli);
    sandbox.cub("hooks uninstall").ok();
    sandbox.commit_all("No hooks");
    let rig = Rig::new(&sandbox);
    let done = || Turn::text("Done.");
    let commit = Turn::shell("git commit -q --allow-empty -m 'Finish b'");
    rig.script("earlier", billed([Turn::shell("git status"), commit, done()]));
    rig.run(cli, "", "[[earlier]]").ok();
    sandbox.cub("session import").ok();
    rig.script("a", billed([Turn::write("a.txt", "a\n"), Turn::shell("cub task close a"), done()]));
    rig.cub(&format!("run -H {} --task a --in-place", cli.name())).ok();

    sandbox.cub("session import").ok();
    assert_eq!(sandbox.cub("session list --json").json().as_array().unwrap().len(), 1);
    for id in ["a", "b"] {
        assert_calls(&entry(&sandbox, id), cli, 3);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_is_imported_once() {
    is_imported_once(Cli::OpenCode);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_is_imported_once() {
    is_imported_once(Cli::Copilot);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencodes_fork_does_not_pay_again() {
    let sandbox = project_for(Cli::OpenCode);
    let rig = Rig::new(&sandbox);
    let claim =
        |id| billed([Turn::shell(format!("cub task claim {id} >/dev/null")), Turn::text("Done.")]);
    rig.script("first", claim("a")).script("fork", claim("b"));
    rig.run(Cli::OpenCode, "", "[[first]]").ok();
    rig.run(Cli::OpenCode, "--continue --fork", "[[fork]]").ok();
    for id in ["a", "b"] {
        assert_calls(&entry(&sandbox, id), Cli::OpenCode, 2);
    }
    let sessions = sandbox.cub("session list --json").json();
    let costs = sessions.as_array().unwrap().iter().map(|it| it["cost_usd"].as_f64().unwrap());
    let total: f64 = costs.sum();
    assert!((total - 4.0 * dollars_a_call(Cli::OpenCode)).abs() < 1e-8);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_is_not_taken_for_claude_code_whose_hooks_it_runs() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    rig.script("work", billed([Turn::shell("cub task claim demo-a"), Turn::text("Done.")]));
    rig.run(Cli::Copilot, "", "[[work]]").ok();
    assert_calls(&entry(&sandbox, "demo-a"), Cli::Copilot, 2);
}
