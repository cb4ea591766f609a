//! The five real agent CLIs, against the scripted model.

use serde_json::{Value, json};

use super::stand_in::{Events, StandIn};
use crate::agents::{Cli, Rig, Turn};
use crate::support::{Transport, finish};

/// A chain in which each task names its own script.
pub fn project(ids: &[&str], mut config: Value) -> StandIn {
    let task = |(place, id): (usize, &&str)| json!({"id": id, "description": format!("[[{id}]]"), "dependsOn": ids[..place]});
    config
        .as_object_mut()
        .unwrap()
        .entry("checks")
        .or_insert(json!({"test": "test -s a.txt || test -s README"}));
    StandIn::without_agent(Transport::Pipe, ids.iter().enumerate().map(task).collect(), config)
}

#[track_caller]
pub fn run(rig: &Rig, cli: Cli, flags: &str, code: i32) -> Events {
    let model = if cli == Cli::Gemini { "-m gemini-2.5-pro" } else { "" };
    Events::of(rig.cub(&format!("run --json --name r -H {} {model} {flags}", cli.name())), code)
}

/// Codex's sandbox may write to the temporary folder, where a test's project is and no real one.
fn rig_for_a_real_place(project: &StandIn) -> Rig<'_> {
    let rig = Rig::new(project);
    let file = project.home.join(".codex/config.toml");
    let table =
        "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n";
    project.write(&file, project.read(&file) + table);
    rig
}

/// The four counters and the cost, as the CLI's own output gives them.
fn reported(cli: Cli, log: &str) -> ([u64; 4], Option<f64>) {
    let records: Vec<Value> =
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let of = |kind: &'static str| records.iter().filter(move |record| record["type"] == kind);
    let sum = |kind, path: &str| {
        of(kind).map(|record| record.pointer(path).unwrap().as_f64().unwrap()).sum::<f64>()
    };
    let counts = |kind, paths: [&str; 4]| paths.map(|path| sum(kind, path) as u64);
    match cli {
        Cli::Claude => {
            let paths = [
                "/usage/input_tokens",
                "/usage/output_tokens",
                "/usage/cache_read_input_tokens",
                "/usage/cache_creation_input_tokens",
            ];
            (counts("result", paths), Some(sum("result", "/total_cost_usd")))
        }
        Cli::Codex => {
            let paths = [
                "/usage/input_tokens",
                "/usage/output_tokens",
                "/usage/cached_input_tokens",
                "/usage/cache_write_input_tokens",
            ];
            let [input, output, read, written] = counts("turn.completed", paths);
            ([input - read - written, output, read, written], None)
        }
        Cli::Gemini => {
            let [input, output, read, total] = counts(
                "result",
                ["/stats/input", "/stats/output_tokens", "/stats/cached", "/stats/total_tokens"],
            );
            ([input, output, read, total - input - output - read], None)
        }
        Cli::OpenCode => {
            let paths = [
                "/part/tokens/input",
                "/part/tokens/output",
                "/part/tokens/cache/read",
                "/part/tokens/cache/write",
            ];
            (counts("step_finish", paths), Some(sum("step_finish", "/part/cost")))
        }
        // Its output has no usage, only a record for each call.
        Cli::Copilot => {
            let calls = of("model.call_finished").count() as u64;
            ([100, 50, 1000, 300].map(|tokens| tokens * calls), None)
        }
    }
}

fn closes_a_chain(cli: Cli) {
    let ids = ["a", "b", "c"];
    let project = project(&ids, json!({}));
    let rig = rig_for_a_real_place(&project);
    for id in ids {
        rig.script(
            id,
            [
                Turn::write(format!("{id}.txt"), "done\n"),
                Turn::shell("test -s a.txt"),
                Turn::shell(format!(
                    "git status && cub task close {id} --reason \"Wrote {id}.txt\""
                )),
            ],
        );
    }
    let events = run(&rig, cli, "", 0);
    assert_eq!(
        (events.attempts(), events.warnings()),
        ("a:closed b:closed c:closed".into(), String::new())
    );
    assert_eq!(
        project.git(
            "log --reverse --grep Cub-Task --format=%(trailers:key=Cub-Task,valueonly,separator=)"
        ),
        "a\nb\nc\n"
    );
    project.assert_clean();
    for (id, serial) in ids.iter().zip(1..) {
        let entry = project.entry(id);
        assert_eq!(
            (&entry["verification_status"], &entry["files_changed"]),
            (&json!("pass"), &json!([format!("{id}.txt")]))
        );
        let (tokens, cost) =
            reported(cli, &project.read(format!(".cub/local/runs/r/00{serial}-{id}.log")));
        let recorded =
            ["input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"]
                .map(|key| &entry["tokens"][key]);
        assert_eq!(json!(recorded), json!(tokens));
        assert_eq!(tokens[1], 4 * 50, "four calls");
        assert_ne!(entry["attempts"][0]["model"], "");
        if let Some(cost) = cost {
            assert!(
                cost > 0.0 && (entry["cost_usd"].as_f64().unwrap() - cost).abs() < 1e-8,
                "{cost} is not in {entry}"
            );
        }
    }
}

fn closes_a_task_in_place(cli: Cli) {
    let project = project(&["a"], json!({}));
    let rig = Rig::new(&project);
    rig.script(
        "a",
        [Turn::shell("git mv README a.txt || mv README a.txt"), Turn::shell("cub task close a")],
    );
    assert_eq!(run(&rig, cli, "--in-place --skip-permissions", 0).attempts(), "a:closed");

    project.write_tasks([json!({"id": "b", "description": "[[b]]"})]);
    rig.script("b", [Turn::write("b.txt", "done\n"), Turn::shell("cub task close b")]);
    assert_eq!(run(&rig, cli, "--in-place", 0).attempts(), "b:closed");
}

/// The file is outside the lane. Claude Code's shell refuses that, and OpenCode's file tools.
fn searches_a_failed_checks_output_from_a_lane(cli: Cli) {
    let config = json!({
        "checks": {"test": "if [ -e a.txt ]; then echo not ok $((4 + 4)); seq 5000; false; fi"},
        "loop": {"on_task_failure": "retry"},
        "guardrails": {"max_task_iterations": 2},
    });
    let project = project(&["a"], config);
    let rig = Rig::new(&project);
    let file = project.root.join(".cub/local/runs/r/001-a.failure.log");
    let search = match cli {
        Cli::Claude => Turn::tool("Read", json!({"file_path": file, "limit": 5})),
        Cli::Copilot => Turn::tool("view", json!({"path": file, "view_range": [1, 5]})),
        _ => Turn::shell(format!("grep 'not ok' {}", file.display())),
    };
    let work = || Turn::write("a.txt", "done\n");
    let close = || Turn::shell("cub task close a");
    rig.script("a", [work(), close(), Turn::text("Done."), search, work(), close()]);
    assert_eq!(run(&rig, cli, "", 1).attempts(), "a:check_failed a:check_failed");
    assert!(rig.requests().last().unwrap().text().contains("not ok 8"));
}

fn is_stopped_by_a_budget_in_mid_attempt(cli: Cli) {
    let project = project(&["a"], json!({}));
    let rig = Rig::new(&project);
    rig.script("a", [Turn::shell("git status"), Turn::shell("git log"), Turn::silence()]);
    let events = run(&rig, cli, "--budget-tokens 250 --no-circuit-breaker", 0);
    assert_eq!(events.attempts(), "a:run_budget");
    assert!(project.entry("a")["tokens"]["output_tokens"].as_u64().unwrap() >= 50);
}

fn stops_at_a_login_error(cli: Cli) {
    let project = project(&["a"], json!({"loop": {"on_task_failure": "retry"}}));
    let rig = Rig::new(&project);
    rig.script("a", [Turn::error(401, "authentication_error").forever()]);
    assert_eq!(run(&rig, cli, "", 1).attempts(), "a:login");
}

fn may_not_run_other_commands(cli: Cli) {
    let project = project(&["a"], json!({}));
    let rig = rig_for_a_real_place(&project);
    let outside = project.home.join("outside");
    rig.script(
        "a",
        [Turn::shell(format!("touch {}", outside.display())), Turn::shell("git tag stray")],
    );
    let events = run(&rig, cli, "", 1);
    assert_eq!(
        (events.attempts(), project.git("tag")),
        ("a:no_close_request".into(), String::new())
    );
    assert!(!outside.exists());
    // Codex's sandbox refuses in silence.
    assert!(cli == Cli::Codex || events.warnings().contains("git tag stray"), "{events:#?}");
}

/// Every call that the model answered must be on the bill, whoever made it.
fn counts_a_subagents_calls(cli: Cli, start: Turn, help: Turn) {
    let project = project(&["a"], json!({}));
    let rig = Rig::new(&project);
    rig.script("a", [start]).script("helper", [help]);
    run(&rig, cli, "--skip-permissions", 1);
    assert_eq!(project.entry("a")["tokens"]["output_tokens"], 50 * rig.requests().len());
    assert_eq!(rig.requests_to("helper").is_empty(), cli == Cli::OpenCode);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claudes_refusal_of_root_uses_no_attempt() {
    let project = project(&["a"], json!({}));
    let rig = Rig::new(&project);
    let mut as_root = rig.command("unshare");
    as_root.args("--map-root-user cub run --json -H claude --skip-permissions".split(' '));
    let events = Events::of(finish(&mut as_root, b""), 1);
    assert_eq!(events.attempts(), "a:runner_error");
    assert!(events.hints("complete").contains("another user"));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claudes_subagents_are_paid_for() {
    counts_a_subagents_calls(Cli::Claude, Turn::subagents(["helper"]), Turn::shell("git status"));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencodes_subagents_spend_nothing_unseen() {
    counts_a_subagents_calls(
        Cli::OpenCode,
        Turn::subagent(Cli::OpenCode, "helper"),
        Turn::shell("git status"),
    );
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilots_subagents_are_paid_for() {
    counts_a_subagents_calls(
        Cli::Copilot,
        Turn::subagent(Cli::Copilot, "helper"),
        Turn::shell("git status"),
    );
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn geminis_subagents_are_paid_for() {
    let start =
        Turn::tool("invoke_agent", json!({"agent_name": "generalist", "prompt": "[[helper]]"}));
    let help = Turn::tool("complete_task", json!({"result": {"response": "Done."}}));
    counts_a_subagents_calls(Cli::Gemini, start, help);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_is_offered_no_subagents() {
    let offers_them = |arguments: &[&str]| {
        let project = project(&["a"], json!({"harness": {"args": {"codex": arguments}}}));
        project.cub("trust").ok();
        let rig = Rig::new(&project);
        run(&rig, Cli::Codex, "", 1);
        let request = rig.requests()[0].text();
        ["spawn_agent", "sub-agent"].iter().any(|word| request.contains(word))
    };
    assert_eq!(
        (offers_them(&[]), offers_them(&["-c", "features.multi_agent=true"])),
        (false, true)
    );
}

macro_rules! for_each_cli {
    ($($scenario:ident),+) => {$(
        mod $scenario {
            $crate::run::real::for_each_cli!(@ $scenario: claude Claude, codex Codex, gemini Gemini, opencode OpenCode, copilot Copilot);
        }
    )+};
    (@ $scenario:ident: $($name:ident $cli:ident),+) => {$(
        #[test]
        #[ignore = "needs the real agent CLIs"]
        fn $name() {
            super::$scenario(super::Cli::$cli);
        }
    )+};
}
pub(crate) use for_each_cli;

for_each_cli!(
    closes_a_chain,
    closes_a_task_in_place,
    searches_a_failed_checks_output_from_a_lane,
    is_stopped_by_a_budget_in_mid_attempt,
    stops_at_a_login_error,
    may_not_run_other_commands
);
