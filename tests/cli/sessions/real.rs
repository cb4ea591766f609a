//! The real agent CLIs, against a scripted model, after nothing but `cub init`.

use std::io::Write;
use std::process::Stdio;
use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use super::commits::commit;
use super::conversation::TOKENS_PER_MILL;
use super::{entry, mills, project, session, subjects, tracked};
use crate::agents::{Cli, Rig, Turn, Usage};
use crate::support::{Outcome, Sandbox, Transport, finish, wait_until};

const FIRST: &str = "11111111-1111-4111-8111-111111111111";

/// A turn that costs this many tenths of a cent with Claude Code's default model.
fn costing(mills: u64, turn: Turn) -> Turn {
    turn.usage(Usage::plain(mills * TOKENS_PER_MILL, 0))
}

fn shell(mills: u64, line: &str) -> Turn {
    costing(mills, Turn::shell(line))
}

fn say(mills: u64) -> Turn {
    costing(mills, Turn::text("Done."))
}

/// Claude Code's last word: its session's id, and its own total.
fn result(outcome: Outcome) -> (String, f64) {
    let said = outcome.ok();
    let mut records = said.lines().rev().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let result = records.find(|record| record["type"] == "result").unwrap();
    (result["session_id"].as_str().unwrap().to_owned(), result["total_cost_usd"].as_f64().unwrap())
}

#[track_caller]
fn assert_total(session: &Value, stated: f64) {
    assert!(
        (session["cost_usd"].as_f64().unwrap() - stated).abs() < 0.0001,
        "Claude Code says {stated}: {session:#}"
    );
}

fn costs<const N: usize>(sandbox: &Sandbox, tasks: [&str; N]) -> [u64; N] {
    tasks.map(|id| mills(&entry(sandbox, id)))
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_does_two_tasks_and_each_gets_its_files_commits_and_cost() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    // $0.0034, in all five kinds of token.
    let cached = Turn::write("src/b.rs", "b\n").usage(Usage::DEFAULT);
    rig.script("chat", [say(1)]).script("helper", [cached, say(128)]).script(
        "work",
        [
            shell(2, "cub task claim demo-a"),
            costing(4, Turn::text("Writing.").and(Turn::write("src/a.rs", "a\n"))),
            shell(8, "git add -A && git commit -qm 'Do a'"),
            shell(16, "cub task close demo-a -r 'Wrote a'"),
            shell(32, "cub task claim demo-b"),
            costing(64, Turn::subagents(["helper"])),
            shell(256, "cub task close demo-b"),
            shell(512, "git add -A && git commit -qm 'Do b'"),
            say(1024),
        ],
    );
    rig.claude(&format!("--session-id {FIRST}"), "[[chat]] hello").ok();
    let (_, stated) = result(rig.claude(&format!("--resume {FIRST}"), "[[work]] do a and b"));

    let (a, b, whole) = (entry(&sandbox, "a"), entry(&sandbox, "b"), session(&sandbox, FIRST));
    assert_eq!((mills(&a), &b["cost_usd"], mills(&whole["no_task"])), (62, &json!(1.9874), 1));
    assert_total(&whole, stated);
    assert_eq!((&a["files_changed"], subjects(&a)), (&json!(["src/a.rs"]), vec!["Do a"]));
    assert_eq!((&b["files_changed"], subjects(&b)), (&json!(["src/b.rs"]), vec!["Do b"]));
    assert_eq!(
        (&a["harness_model"], &a["attempts"][0]["session_id"]),
        (&json!("claude-opus-5-6"), &json!(FIRST))
    );
    assert_eq!(sandbox.cub("ledger stats --json").json()["total_tasks"], 2);
    assert_eq!(whole["state"], "ended");
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_runs_two_subagents_side_by_side() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let both = Arc::new(Barrier::new(2));
    for (name, task, scale) in [("left", "a", 1), ("right", "b", 16)] {
        let together = |turn: Turn| {
            let both = Arc::clone(&both);
            Turn::decided(move |_| {
                both.wait();
                turn.clone()
            })
        };
        let turns = [
            together(shell(scale, &format!("cub task claim demo-{task}"))),
            together(costing(2 * scale, Turn::write(format!("{task}.txt"), "text\n"))),
            together(shell(4 * scale, &format!("cub task close demo-{task}"))),
            say(8 * scale),
        ];
        rig.script(name, turns);
    }
    rig.script("main", [costing(256, Turn::subagents(["left", "right"])), say(512)]);
    let (id, stated) = result(rig.claude("", "[[main]]"));

    let whole = session(&sandbox, &id);
    assert_eq!((costs(&sandbox, ["a", "b"]), mills(&whole["no_task"])), ([15, 240], 768));
    assert_total(&whole, stated);
    assert_eq!(
        [&entry(&sandbox, "a")["files_changed"], &entry(&sandbox, "b")["files_changed"]],
        [&json!(["a.txt"]), &json!(["b.txt"])]
    );
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_resumes_compacts_and_forks_and_no_call_counts_twice() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    rig.script(
        "begin",
        [shell(1, "cub task claim demo-a"), costing(2, Turn::subagents(["helper"])), say(4)],
    )
    .script("helper", [say(8)])
    .script("finish", [shell(16, "cub task close demo-a"), say(32)])
    .script("branch", [shell(64, "cub task claim demo-b"), say(128)]);
    rig.claude(&format!("--session-id {FIRST}"), "[[begin]]").ok();
    let (_, inherited) = result(rig.claude(&format!("--resume {FIRST}"), "[[finish]]"));
    assert_total(&session(&sandbox, FIRST), inherited);

    let (fork, with_parent) =
        result(rig.claude(&format!("--resume {FIRST} --fork-session"), "[[branch]]"));
    assert_eq!(costs(&sandbox, ["a", "b"]), [63, 192]);
    assert_total(&session(&sandbox, &fork), with_parent - inherited);

    let (_, compacted) = result(rig.claude(&format!("--resume {FIRST}"), "/compact"));
    assert!(compacted > inherited);
    assert_total(&session(&sandbox, FIRST), compacted);
    assert_eq!(costs(&sandbox, ["a", "b"]), [63, 192]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_keeps_its_claim_and_its_costs_apart_across_clear() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    rig.script("before", [shell(1, "cub task claim demo-a"), say(2)])
        .script(
            "after",
            [costing(4, Turn::write("a.txt", "a\n")), shell(8, "cub task close demo-a"), say(16)],
        )
        .script("later", [say(32)]);
    let mut command =
        rig.headless(Cli::Claude, &format!("--input-format stream-json --session-id {FIRST}"));
    let output = sandbox.top().join("stream.jsonl");
    let mut claude = command
        .stdin(Stdio::piped())
        .stdout(std::fs::File::create(&output).unwrap())
        .spawn()
        .unwrap();
    let mut input = claude.stdin.take().unwrap();
    for (turn, prompt) in ["[[before]]", "/clear", "[[after]]", "[[later]]"].into_iter().enumerate()
    {
        writeln!(
            input,
            "{}",
            json!({ "type": "user", "message": { "role": "user", "content": prompt } })
        )
        .unwrap();
        wait_until("the turn ends", || {
            sandbox.read(&output).matches("\"type\":\"result\"").count() > turn
        });
    }
    drop(input);
    assert!(claude.wait().unwrap().success());

    let a = entry(&sandbox, "a");
    let attempts = a["attempts"].as_array().unwrap();
    assert_eq!(attempts.iter().map(mills).collect::<Vec<_>>(), [3, 28], "{a:#}");
    let cleared = session(&sandbox, attempts[1]["session_id"].as_str().unwrap());
    assert_eq!([&session(&sandbox, FIRST), &cleared, &cleared["no_task"]].map(mills), [3, 60, 32]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_is_killed_and_reconcile_finds_what_it_spent() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    rig.script("chat", [say(1)])
        .script(
            "work",
            [
                shell(2, "cub task claim demo-a"),
                costing(4, Turn::write("a.txt", "a\n")),
                Turn::silence(),
            ],
        )
        .script("finish", [shell(8, "cub task close demo-a"), say(16)]);
    rig.claude(&format!("--session-id {FIRST}"), "[[chat]]").ok();
    let transcript = session(&sandbox, FIRST)["transcript_path"].as_str().unwrap().to_owned();
    let mut claude = rig
        .headless(Cli::Claude, &format!("--resume {FIRST}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    claude.stdin.take().unwrap().write_all(b"[[work]]").unwrap();
    wait_until("both calls are in the transcript", || {
        rig.requests_to("work").len() == 3
            && sandbox
                .read(&transcript)
                .contains(&format!("\"input_tokens\":{}", 4 * TOKENS_PER_MILL))
    });
    claude.kill().unwrap();
    claude.wait().unwrap();

    sandbox.cub("reconcile").ok();
    let a = tracked(&sandbox, "demo-a");
    assert_eq!(
        (mills(&a), &a["files_changed"], &a["outcome"]),
        (6, &json!(["a.txt"]), &json!(null))
    );

    // Whether or not its next total has the killed process's calls, each counts once.
    rig.claude(&format!("--resume {FIRST}"), "[[finish]]").ok();
    assert_eq!([&entry(&sandbox, "a"), &session(&sandbox, FIRST)].map(mills), [30, 31]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_has_a_background_subagent_that_starts_another() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let background = json!({ "description": "outer", "prompt": "[[outer]]", "subagent_type": "general-purpose", "run_in_background": true });
    rig.script(
        "main",
        [
            shell(1, "cub task claim demo-a"),
            costing(2, Turn::tool("Agent", background)),
            say(0).forever(),
        ],
    )
    .script(
        "outer",
        [shell(4, "cub task claim --next"), costing(8, Turn::subagents(["inner"])), say(16)],
    )
    .script("inner", [costing(32, Turn::write("b.txt", "b\n")), say(64)]);
    let (id, stated) = result(rig.claude("", "[[main]]"));

    assert_eq!(costs(&sandbox, ["a", "b"]), [3, 124]);
    assert_eq!(entry(&sandbox, "b")["files_changed"], json!(["b.txt"]));
    assert_total(&session(&sandbox, &id), stated);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_compacts_a_subagent_at_that_subagents_cost() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    // The first call fills the context, so the next one is a compaction.
    rig.script("main", [costing(1, Turn::subagents(["full"])), say(2)])
        .script("full", [shell(4000, "cub task claim demo-a"), say(4).forever()]);
    let (id, stated) = result(rig.claude("", "[[main]]"));

    let whole = session(&sandbox, &id);
    let side_calls = whole["transcript_path"]
        .as_str()
        .unwrap()
        .replace(".jsonl", "/subagents/model-calls/calls.jsonl.record");
    assert!(sandbox.read(side_calls).contains("\"compact\""));
    assert_eq!(mills(&whole["no_task"]), 3);
    assert_total(&whole, stated);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_gives_a_subagent_a_worktree_and_no_call_counts_twice() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let isolated = json!({ "description": "apart", "prompt": "[[apart]]", "subagent_type": "general-purpose", "isolation": "worktree", "run_in_background": false });
    let delegate = costing(2, Turn::tool("Agent", isolated));
    rig.script("main", [shell(1, "cub task claim demo-a"), delegate, say(4)]).script(
        "apart",
        [
            shell(8, "cub task claim demo-b"),
            shell(16, "echo b > b.txt && cub task close demo-b"),
            shell(32, "git add -A && git commit -qm 'Do b'"),
            say(64),
        ],
    );
    let (id, stated) = result(rig.claude("", "[[main]]"));

    assert!(!sandbox.root.join("b.txt").exists());
    assert_eq!(costs(&sandbox, ["a", "b"]), [7, 120]);
    let b = entry(&sandbox, "b");
    assert_eq!((&b["files_changed"], subjects(&b)), (&json!(["b.txt"]), vec!["Do b"]));
    assert_total(&session(&sandbox, &id), stated);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_charges_the_prices_of_the_table() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let models = ["fable-5-2", "opus-5-6", "opus-4-5", "sonnet-5-6", "sonnet-4-5", "haiku-5-5"];
    let models = models.map(|model| format!("claude-{model}"));
    for model in models.iter().map(String::as_str) {
        rig.script(model, [Turn::text("Done.").usage(Usage::DEFAULT)]);
        let (id, stated) = result(rig.claude(&format!("--model {model}"), &format!("[[{model}]]")));
        // Without Claude Code's own total, only the table is left.
        let transcript = session(&sandbox, &id)["transcript_path"].as_str().unwrap().to_owned();
        sandbox.write(&transcript, sandbox.read(&transcript).replace("cost-state", "unheard-of"));
        sandbox.cub(&format!("reconcile --force --session {id}")).ok();
        let listed = session(&sandbox, &id);
        assert!((listed["cost_usd"].as_f64().unwrap() - stated).abs() < 1e-8, "{stated}: {listed}");
        assert_eq!(listed["model"], model);
    }
}

/// A project with the hooks of `cli`, where its model costs as much as Claude Code's.
fn project_for(cli: Cli, model: &str) -> Sandbox {
    let sandbox = project(Transport::Socket);
    let mut config: Value = serde_json::from_str(&sandbox.read(".cub/config.json")).unwrap();
    config["cost"] = json!({ "prices": { model: { "input": 4, "output": 20 } } });
    sandbox.write(".cub/config.json", config.to_string());
    sandbox.cub(&format!("hooks install --harness {}", cli.name())).ok();
    sandbox
}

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

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_works_in_a_worktree_whose_cost_and_commits_outlive_it() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    rig.default_script([
        shell(1, "cub task claim demo-a"),
        shell(2, &commit("work")),
        shell(4, "cub task close demo-a"),
        shell(8, "git add -A && git commit -qm close"),
        say(16),
    ]);
    let (id, stated) = result(rig.claude("--worktree side", "do a"));
    assert!(!sandbox.root.join("work.txt").exists());
    sandbox.git("merge -q worktree-side");
    sandbox.git("worktree remove --force --force .claude/worktrees/side");
    sandbox.sh("git branch -d worktree-side && git clean -fdxq").ok();

    let reported = entry(&sandbox, "a");
    sandbox.cub("task update demo-b -p 1").ok();
    for a in [reported, tracked(&sandbox, "demo-a")] {
        assert_eq!((mills(&a), subjects(&a)), (31, vec!["work", "close"]), "{a:#}");
    }
    assert_total(&session(&sandbox, &id), stated);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_claims_stay_atomic_across_worktrees_under_workspace_write() {
    for has_hooks in [false, true] {
        let sandbox =
            if has_hooks { project_for(Cli::Codex, "gpt-5.5") } else { project(Transport::Socket) };
        sandbox.sh("git add -A && git commit -qm Hooks --allow-empty").ok();
        sandbox.sh("git worktree add -q ../left && git worktree add -q ../right").ok();
        let rig = Rig::new(&sandbox);
        // Without hooks, the first race comes before there is a journal.
        race_for(&sandbox, &rig, "demo-a", ["demo", "left"], has_hooks);
        race_for(&sandbox, &rig, "demo-b", ["left", "right"], has_hooks);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_claim_in_codexs_sandbox_outlives_git_clean() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let line = "test -w .git || CUB_DAEMON=auto cub task claim a && git clean -fdx; \
                echo $CODEX_THREAD_ID >thread.txt";
    rig.script("claim", [shell(1, line), say(2)]);
    finish(&mut rig.headless(Cli::Codex, ""), b"[[claim]]").ok();
    assert!(!sandbox.root.join(".git/cub").exists() && !sandbox.root.join(".cub/local").exists());
    assert_eq!(session(&sandbox, sandbox.read("thread.txt").trim())["tasks"][0]["id"], "demo-a");
}

/// Has a Codex in each of two worktrees claim the task at once.
fn race_for(sandbox: &Sandbox, rig: &Rig, task: &str, folders: [&str; 2], has_hooks: bool) {
    let line = format!(
        "test -w \"$(git rev-parse --git-common-dir)\" || CUB_DAEMON=auto cub task claim {task} \
         2>{task}.refusal && echo $CODEX_THREAD_ID .cub/local/outbox/*.json >{task}.won"
    );
    let (both, roots) = (Arc::new(Barrier::new(2)), folders.map(|it| sandbox.top().join(it)));
    std::thread::scope(|scope| {
        for (name, root) in folders.iter().zip(&roots) {
            let together = |turn: Turn| {
                let both = Arc::clone(&both);
                Turn::decided(move |_| {
                    both.wait();
                    turn.clone()
                })
            };
            // Neither may end before the other has tried, or its claim would be abandoned.
            rig.script(name, [together(shell(1, &line)), together(say(2))]);
            // The sandbox leaves /tmp writable, where a user's repository is not.
            let mut codex =
                rig.headless(Cli::Codex, "-c sandbox_workspace_write.exclude_slash_tmp=true");
            scope.spawn(move || {
                finish(codex.current_dir(root), format!("[[{name}]]").as_bytes()).ok()
            });
        }
    });
    let (won, lost): (Vec<_>, Vec<_>) =
        roots.iter().partition(|root| root.join(format!("{task}.won")).exists());
    let refusals = roots.each_ref().map(|root| sandbox.read(root.join(format!("{task}.refusal"))));
    assert_eq!((won.len(), lost.len()), (1, 1), "{refusals:?}");
    assert!(refusals.concat().contains("in another worktree"), "{refusals:?}");
    let said = sandbox.read(won[0].join(format!("{task}.won")));
    let (thread, outbox) = said.split_once(' ').unwrap();
    // The other's hook may already have moved it in.
    assert!(has_hooks || !outbox.contains('*'), "{said}");

    sandbox.cub("task list").ok();
    sandbox.sh(&format!("rm -r {}/.cub/local", won[0].display())).ok();
    assert_eq!(session(sandbox, thread)["tasks"][0]["id"], task);
    if has_hooks {
        assert_eq!(mills(&entry(sandbox, task)), 3);
    } else {
        let refusal = sandbox.cub_in(lost[0], &format!("task claim {task}")).fails(1);
        assert!(refusal.contains(&thread[..8]), "{refusal}");
    }
}

/// Commits once the test has made the file `NAME.go`, and then makes `NAME.done`, both above the project.
fn held_back_commit(name: &str) -> String {
    let wait = format!("for _ in $(seq 600); do test -e ../{name}.go && break; sleep 0.1; done");
    format!("{wait}; {} && touch ../{name}.done", commit(name))
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_commits_in_the_background_after_its_turn_has_ended() {
    for tool in ["Bash", "Monitor"] {
        let sandbox = project(Transport::Socket);
        let rig = Rig::new(&sandbox);
        let mut input = json!({ "command": held_back_commit("late"), "description": "Commit" });
        match tool {
            "Bash" => input["run_in_background"] = json!(true),
            _ => input["timeout_ms"] = json!(90_000),
        }
        rig.default_script([shell(1, "cub task claim demo-a"), Turn::tool(tool, input), say(2)]);
        std::thread::scope(|scope| {
            let mut claude = rig.headless(Cli::Claude, "");
            scope.spawn(move || finish(&mut claude, b"do a").ok());
            wait_until("the turn ends", || {
                sandbox.cub("hooks log --json").ok().contains("turn_end")
            });
            sandbox.write("../late.go", "");
        });
        assert_eq!(subjects(&entry(&sandbox, "a")), ["late"], "{tool}");
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_commits_with_a_command_that_outlasts_its_yield() {
    let sandbox = project_for(Cli::Codex, "gpt-5.5");
    let rig = Rig::new(&sandbox);
    let top = sandbox.top().to_owned();
    rig.default_script([
        shell(1, "cub task claim demo-a"),
        Turn::tool(
            "exec_command",
            json!({ "cmd": held_back_commit("late"), "yield_time_ms": 250 }),
        ),
        Turn::decided(move |_| {
            std::fs::write(top.join("late.go"), "").unwrap();
            wait_until("the commit is made", || top.join("late.done").exists());
            say(2)
        }),
    ]);
    // Under `workspace-write` it cannot commit at all.
    let arguments = "exec --json --sandbox danger-full-access --dangerously-bypass-hook-trust -";
    finish(rig.command("codex").args(arguments.split(' ')), b"do a").ok();
    assert_eq!(subjects(&entry(&sandbox, "a")), ["late"]);
}
