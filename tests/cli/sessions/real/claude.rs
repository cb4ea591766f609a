//! Claude Code's subagents, resumes and prices.

use super::*;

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
