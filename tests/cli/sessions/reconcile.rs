//! `cub reconcile`.

use serde_json::json;

use super::{Conversation, entry, mills, project, session, subjects, tracked};
use crate::support::Transport;

#[test]
fn entries_are_rebuilt_after_a_crash_and_twice_is_the_same_as_once() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude
        .shell("cub task claim a")
        .call(1)
        .write("a.txt")
        .shell("git add a.txt && git commit -qm 'Do a'");
    claude.shell("cub task close a -r Done && cub task claim b").call(2);
    sandbox.sh("rm -r .git/cub .cub/local .cub/ledger/by-task").ok();

    let planned = sandbox.cub("reconcile --dry-run --json").json();
    assert_eq!(
        (&planned["created"], &planned["sessions"][0]["status"]),
        (&json!(2), &json!("would_create"))
    );
    assert!(!sandbox.root.join(".cub/ledger/by-task").exists());

    assert_eq!(sandbox.cub("reconcile --json").json()["created"], 2);
    let (a, b) = (tracked(&sandbox, "demo-a"), tracked(&sandbox, "demo-b"));
    assert_eq!(
        (mills(&a), subjects(&a), &a["outcome"]["approach"]),
        (1, vec!["Do a"], &json!("Done"))
    );
    assert_eq!((mills(&b), &b["outcome"]), (2, &json!(null)));

    sandbox.commit_all("Reconcile");
    for again in ["reconcile", "reconcile --force", "reconcile -s on"] {
        assert_eq!(sandbox.cub(again).ok(), "1 session: the ledger is up to date.\n");
    }
    assert_eq!(sandbox.git("status --porcelain"), "");
    assert!(sandbox.cub("reconcile -s other").fails(1).contains("cub session list"));
}

#[test]
fn a_dry_run_counts_as_the_real_one_does() {
    let sandbox = project(Transport::Pipe);
    for id in ["one", "two"] {
        Conversation::start(&sandbox, id).shell("cub task claim a").call(1).end("other");
    }
    for command in ["reconcile --dry-run --json", "reconcile --json"] {
        let done = sandbox.cub(command).json();
        assert_eq!([&done["created"], &done["updated"]], [1, 1]);
    }
}

#[test]
fn work_whose_close_was_discarded_is_unfinished_until_the_task_is_closed_again() {
    let sandbox = project(Transport::Pipe);
    let first = Conversation::start(&sandbox, "one");
    first.shell("cub task claim a").call(1).shell("cub task close a -r Wrong").end("other");
    sandbox.sh("git reset -q --hard && git clean -qfd && cub reconcile").ok();
    let a = tracked(&sandbox, "demo-a");
    assert_eq!((mills(&a), &a["outcome"]), (1, &json!(null)));

    sandbox.cub("task close a -r Right").ok();
    assert_eq!(tracked(&sandbox, "demo-a")["approach"], "Right");
}

#[test]
fn a_new_price_reaches_a_run_that_had_none() {
    let sandbox = project(Transport::Pipe);
    let configure = |prices| {
        let config = json!({ "checks": { "test": "true" }, "cost": { "prices": prices } });
        sandbox.write(".cub/config.json", config.to_string());
        sandbox.commit_all("Configure");
    };
    configure(json!({}));
    let turn = r#"{"type":"turn.completed","usage":{"input_tokens":1000,"output_tokens":200}}"#;
    let agent =
        format!("touch $CUB_TASK_ID; cub task close $CUB_TASK_ID > /dev/null; echo '{turn}'");
    sandbox.install_script("codex", &agent);
    sandbox.cub("run -H codex -m local").ok();
    let before = tracked(&sandbox, "demo-a");
    assert_eq!(sandbox.cub("reconcile --json").json()["updated"], 0);

    configure(json!({ "local": { "input": 10, "output": 100 } }));
    for command in ["reconcile --dry-run --json", "reconcile --json"] {
        assert_eq!(tracked(&sandbox, "demo-a"), before);
        let done = sandbox.cub(command).json();
        assert_eq!([&done["processed"], &done["updated"]], [1, 3]);
    }
    let after = tracked(&sandbox, "demo-a");
    assert_eq!((mills(&after), &after["outcome"]["total_cost_usd"]), (30, &json!(0.03)));
    for key in ["commits", "files_changed", "completed_at", "tokens"] {
        assert_eq!(after[key], before[key]);
    }
    let stats = sandbox.cub("ledger stats --json").json();
    assert_eq!([&stats["total_cost_usd"], &stats["unpriced_tokens"]], [0.09, 0.0]);
    let run = sandbox.cub("run status --json").json()["runs"][0]["spend"].take();
    assert_eq!((mills(&run), &run["unpriced"]), (90, &json!(false)));
    assert_eq!(sandbox.cub("reconcile --json").json()["updated"], 0);
}

#[test]
fn a_new_price_leaves_the_costs_that_a_plan_has() {
    let sandbox = project(Transport::Pipe);
    let tokens = |count| json!({ "input_tokens": count });
    let part = |model, cost| json!({ "model": model, "tokens": tokens(1000), "cost_usd": cost });
    let models = [part("local", None), part("claude-opus-5-6", Some(0.5)), part("mystery", None)];
    let attempt = json!({ "run_id": "plan-orient-1", "tokens": tokens(3000), "cost_usd": 0.5, "models": models });
    let plan = json!({ "version": 1, "id": "plan-x", "title": "Plan x", "attempts": [attempt] });
    sandbox.write(".cub/ledger/by-task/plan-x.json", plan.to_string());
    sandbox.write(".cub/config.json", r#"{"cost":{"prices":{"local":{"input":10,"output":1}}}}"#);
    sandbox.cub("reconcile").ok();
    let stats = sandbox.cub("ledger stats --json").json();
    assert_eq!(
        (&stats["planning_cost_usd"], &stats["unpriced_models"]),
        (&json!(0.51), &json!(["mystery"]))
    );
}

#[test]
fn a_cost_outlives_its_transcript() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(5).shell("cub task close a").stop().end("other");
    std::fs::remove_file(&claude.transcript).unwrap();
    sandbox.cub("reconcile --force").ok();
    sandbox.sh("rm -r .git/cub").ok();
    sandbox.cub("reconcile").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 5);
}

#[test]
fn a_cost_outlives_a_subagents_file() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).subagent("helper").call(2);
    claude.shell("cub task close a").stop().end("other");
    std::fs::remove_dir_all(claude.transcript.with_extension("")).unwrap();
    sandbox.cub("reconcile --force").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 3);
}

#[test]
fn a_transcript_that_cannot_be_understood_takes_no_cost_away() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(3).shell("cub task close a").end("other");
    std::fs::write(&claude.transcript, "Some other format\n").unwrap();
    sandbox.cub("reconcile --force").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 3);
    assert_eq!(mills(&session(&sandbox, "one")), 3);

    Conversation::start(&sandbox, "two").append("Some other format\n").stop();
    assert!(sandbox.cub("session show two").ok().contains("no model call was found"));
}

#[test]
fn old_sessions_become_sums_by_themselves_and_go_on_from_there_on_resume() {
    let mut sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "old");
    claude.call(1).next_turn().shell("cub task claim a").call(2).write("a.txt").end("other");
    let reports =
        |sandbox: &crate::support::Sandbox| (session(sandbox, "old"), entry(sandbox, "a"));
    let before = reports(&sandbox);
    for (days, archived) in [(29, json!([])), (31, json!(["old"]))] {
        let then = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(days * 24);
        sandbox.set("CUB_NOW", then.to_string());
        assert_eq!(sandbox.cub("reconcile --dry-run --json").json()["archived"], archived);
        sandbox.cub(&format!("task update b --title {days}")).ok();
    }
    assert_eq!(sandbox.cub("reconcile --dry-run --json").json()["archived"], json!([]));
    let packed = sandbox.sh("cd .cub/ledger/forensics && ls && gzip -dc archive/*.gz").ok();
    assert!(packed.starts_with("archive\n{") && packed.contains("a.txt"), "{packed}");
    assert_eq!(reports(&sandbox), before);

    sandbox.env.remove("CUB_NOW");
    Conversation::start_as(&sandbox, "old", "resume").call(4).shell("cub task close a").stop();
    assert_eq!([&tracked(&sandbox, "demo-a"), &session(&sandbox, "old")].map(mills), [6, 7]);
    assert_eq!(entry(&sandbox, "a")["files_changed"], json!(["a.txt"]));
}

#[test]
fn the_python_cubs_forensics_are_read() {
    let sandbox = project(Transport::Pipe);
    sandbox.write_tasks([json!({ "id": "demo-a", "status": "closed" })]);
    let events = [
        json!({ "event_type": "session_start", "cwd": sandbox.root }),
        json!({ "event_type": "task_claim", "task_id": "demo-a", "command": "cub task claim demo-a" }),
        json!({ "event_type": "file_write", "file_path": sandbox.root.join("specs/a.md"), "tool_name": "Write", "file_category": "spec" }),
        json!({ "event": "plan_write", "file_path": "plans/a.md" }),
        json!({ "event_type": "git_commit", "command": "git commit", "message_preview": "No hash" }),
        json!({ "event_type": "ci_retry" }),
        json!({ "event_type": "task_close", "task_id": "demo-a", "reason": null }),
    ];
    let line = |(second, mut event): (usize, serde_json::Value)| {
        event["timestamp"] = json!(format!("2026-01-28T12:00:0{second}.5+00:00"));
        format!("{event}\r\nnot JSON\n")
    };
    sandbox.write(
        ".cub/ledger/forensics/old.jsonl",
        events.into_iter().enumerate().map(line).collect::<String>(),
    );

    assert_eq!(sandbox.cub("session list --json").json()[0]["tasks"][0]["id"], "demo-a");
    assert_eq!(sandbox.cub("reconcile --json").json()["created"], 1);
    let a = tracked(&sandbox, "demo-a");
    assert_eq!((&a["title"], &a["outcome"]["success"]), (&json!("Title of demo-a"), &json!(true)));
    assert_eq!(
        (&a["files_changed"], &a["spec_file"], subjects(&a)),
        (&json!(["specs/a.md", "plans/a.md"]), &json!("specs/a.md"), vec![])
    );
}

#[test]
fn an_entry_that_cannot_be_read_is_kept_and_its_figures_wait() {
    let sandbox = project(Transport::Pipe);
    let path = ".cub/ledger/by-task/demo-a.json";
    sandbox.write(path, "<<<<<<< ours\n");
    let claude = Conversation::start(&sandbox, "one");
    let closed = claude.shell("cub task claim a").call(1).run("cub task close a");
    assert!(closed.code == 0 && closed.stderr.contains("demo-a.json"), "{closed}");
    assert_eq!(sandbox.cub("reconcile").code, 1);
    assert_eq!(sandbox.read(path), "<<<<<<< ours\n");

    std::fs::remove_file(sandbox.root.join(path)).unwrap();
    sandbox.cub("reconcile").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 1);
}
