//! Figures on their way from a transcript to a tracked entry.

use std::os::unix::fs::FileExt;

use serde_json::json;

use super::{Conversation, entry, mills, project, session, subjects, tracked};
use crate::support::Transport;

#[test]
fn two_tasks_and_the_rest_add_up_and_the_tree_stays_clean() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        let claude = Conversation::start(&sandbox, "one");
        claude.call(1).next_turn();
        claude.call(2).shell("cub task claim a").call(4).write("src/a.rs").write("src/a.rs");
        claude
            .call(8)
            .shell("git add -A && git commit -qm 'Do a'")
            .shell("cub task close a -r 'Rewrote it'");
        claude.call(16).shell("cub task claim b").call(32);
        claude.subagent("helper").call(64).write("plans/b.md");
        claude
            .shell("cub task close b")
            .call(128)
            .shell("git add -A && git commit -qm 'Do b'")
            .call(256);
        claude.next_turn().call(512).stop().end("other");

        let (a, b, whole) = (entry(&sandbox, "a"), entry(&sandbox, "b"), session(&sandbox, "one"));
        assert_eq!([&a, &b, &whole["no_task"], &whole].map(mills), [30, 480, 513, 1023]);
        assert_eq!((&a["files_changed"], subjects(&a)), (&json!(["src/a.rs"]), vec!["Do a"]));
        assert_eq!((&b["files_changed"], subjects(&b)), (&json!(["plans/b.md"]), vec!["Do b"]));
        assert_eq!(
            (&a["title"], &a["approach"]),
            (&json!("Title of demo-a"), &json!("Rewrote it"))
        );
        assert_eq!(b["lineage"]["plan_file"], "plans/b.md");
        let (stats, status) =
            (sandbox.cub("ledger stats --json").json(), sandbox.cub("status --json").json());
        assert_eq!((&stats["total_cost_usd"], mills(&stats["no_task"])), (&json!(0.51), 513));
        assert_eq!(status["ledger"]["total_cost_usd"], 0.51);
        assert_eq!(sandbox.git("status --porcelain"), "");

        assert_eq!(mills(&tracked(&sandbox, "demo-b")), 96);
        sandbox.cub("task update c -p 1").ok();
        assert_eq!(mills(&tracked(&sandbox, "demo-b")), 480);
        assert_eq!(entry(&sandbox, "b"), b);
    }
}

#[test]
fn each_session_adds_an_attempt_and_overwrites_none() {
    let sandbox = project(Transport::Socket);
    Conversation::start(&sandbox, "one")
        .shell("cub task claim a")
        .call(1)
        .write("one.txt")
        .stop()
        .end("other");
    Conversation::start(&sandbox, "two")
        .shell("cub task claim a")
        .call(2)
        .write("one.txt")
        .shell("cub task close a");
    sandbox.cub("task reopen a").ok();
    assert_eq!(entry(&sandbox, "a")["outcome"], json!(null));
    Conversation::start(&sandbox, "three")
        .shell("cub task claim a")
        .call(4)
        .shell("cub task close a")
        .stop();
    // What the first session does after it lost the task is not the task's.
    Conversation::start_as(&sandbox, "one", "resume").call(8).stop();

    let a = entry(&sandbox, "a");
    let attempts = a["attempts"].as_array().unwrap().iter();
    let attempts: Vec<_> = attempts
        .map(|attempt| {
            (attempt["run_id"].as_str().unwrap(), mills(attempt), attempt["success"] == true)
        })
        .collect();
    assert_eq!(attempts, [("one", 1, false), ("two", 2, true), ("three", 4, true)]);
    assert_eq!((mills(&a), &a["files_changed"]), (7, &json!(["one.txt"])));
}

#[test]
fn only_files_that_are_still_uncommitted_follow_a_late_claim() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1).write("committed.txt").write("left.txt").stop();
    sandbox.sh("git add committed.txt && git commit -qm 'By hand'").ok();
    claude.prompt().call(2).shell("cub task claim a && cub task close a").stop();

    let a = entry(&sandbox, "a");
    assert_eq!((mills(&a), &a["files_changed"], subjects(&a)), (2, &json!(["left.txt"]), vec![]));
    assert_eq!(session(&sandbox, "one")["no_task"]["files"], json!(["committed.txt"]));
}

#[test]
fn a_file_that_a_shell_command_wrote_counts_unless_another_task_could_own_it() {
    let sandbox = project(Transport::Socket);
    sandbox.write("before.txt", "");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").shell("sleep 0.05; echo a > a.txt").shell("cub task close a");
    claude
        .shell("cub task claim b && cub task claim c")
        .shell("sleep 0.05; echo c > c.txt")
        .shell("cub task close c");
    assert_eq!(
        [&entry(&sandbox, "a")["files_changed"], &entry(&sandbox, "c")["files_changed"]],
        [&json!(["a.txt"]), &json!([])]
    );
}

#[test]
fn an_unknown_model_is_unpriced_until_the_configuration_has_it() {
    let sandbox = project(Transport::Socket);
    Conversation::start(&sandbox, "one")
        .shell("cub task claim a")
        .call_to("mystery-1", 5000)
        .shell("cub task close a")
        .stop();
    for command in ["ledger show a", "ledger show", "ledger stats", "session show", "session list"]
    {
        let shown = sandbox.cub(command).ok();
        assert!(shown.contains("unpriced") && shown.contains("no price for mystery-1"), "{shown}");
    }

    for price in [json!({ "input": "two" }), json!({ "input": -2, "output": 9 })] {
        let config = json!({ "cost": { "prices": { "mystery-1": price } } });
        sandbox.write(".cub/config.json", config.to_string());
        assert!(sandbox.cub("reconcile").fails(1).contains("cost.prices"));
        assert!(sandbox.cub("doctor").stdout.contains("cost.prices"));
    }
    sandbox.write(
        ".cub/config.json",
        json!({ "cost": { "prices": { "mystery-1": { "input": 2, "output": 9 } } } }).to_string(),
    );
    sandbox.cub("reconcile").ok();
    assert_eq!(
        (mills(&tracked(&sandbox, "demo-a")), &entry(&sandbox, "a")["unpriced_tokens"]),
        (10, &json!(0))
    );
}

#[test]
fn status_writes_a_small_cost_as_the_ledger_does() {
    let sandbox = project(Transport::Pipe);
    sandbox.cub("task close b").ok();
    assert!(!sandbox.cub("status").ok().contains('$'));
    Conversation::start(&sandbox, "one").shell("cub task claim a").call(4).stop();
    for report in ["status", "status --verbose", "ledger stats"] {
        assert!(sandbox.cub(report).ok().contains("$0.0040"), "{report}");
    }
}

#[test]
fn every_report_says_so_when_a_bad_price_keeps_its_figures_behind() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).stop();
    sandbox.cub("session list").ok();
    let config = json!({ "cost": { "prices": { "mystery-1": { "input": "two" } } } });
    sandbox.write(".cub/config.json", config.to_string());
    claude.call(2).stop();
    for report in ["status", "session list", "ledger show a", "ledger stats"] {
        let warning = sandbox.cub(report).stderr;
        assert!(warning.contains("is behind") && warning.contains("cost.prices"), "{report}");
    }
    assert!(sandbox.cub("session show one").stderr.contains("cost.prices"));
}

#[test]
fn tracked_entries_get_no_home_paths_and_no_secrets() {
    let sandbox = project(Transport::Socket);
    let (home, key) = (sandbox.home.display(), format!("sk-ant-{}", "x9".repeat(15)));
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).write("../home/notes.md").write("src/a.rs");
    claude.shell(&format!("git add -A && git commit -qm 'Use {key}'"));
    claude.shell(&format!(
        "cub task close a -r 'See {home}/notes.md and {}/src/a.rs, TOKEN=hunter22'",
        sandbox.root.display()
    ));

    let a = tracked(&sandbox, "demo-a");
    assert_eq!(a["approach"], "See ~/notes.md and src/a.rs, TOKEN=[redacted]");
    assert_eq!((&a["files_changed"], subjects(&a)), (&json!(["src/a.rs"]), vec!["Use [redacted]"]));
    assert!(!a.to_string().contains(sandbox.top().to_str().unwrap()), "{a:#}");
}

#[test]
fn a_torn_line_a_missing_transcript_and_a_path_for_an_id_do_no_harm() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "../x");
    claude.shell("cub task claim a").write("a.txt").stop();
    assert_eq!(session(&sandbox, "../x")["transcript_found"], false);
    assert_eq!(entry(&sandbox, "a")["files_changed"], json!(["a.txt"]));

    let message =
        json!({ "id": "torn", "model": "claude-opus-5-6", "usage": { "input_tokens": 500 } });
    let line = format!(
        "{}\n",
        json!({ "type": "assistant", "timestamp": jiff::Timestamp::now(), "message": message })
    );
    claude.call(1).append(&line[..90]).stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 1);
    claude.append(&line[90..]).stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 3);
    assert_eq!(sandbox.sh("find .. -name 'x.json*'").ok(), "");
}

#[test]
fn an_event_that_was_torn_inside_a_character_garbles_no_other() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").write("café.txt");
    sandbox.sh(r"printf '{caf\303' >> .cub/ledger/forensics/one.jsonl").ok();
    claude.write("naïve.txt").stop();
    assert_eq!(entry(&sandbox, "a")["files_changed"], json!(["café.txt", "naïve.txt"]));
}

#[test]
fn the_next_turn_reads_only_what_is_new_in_a_huge_transcript() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).append("\n");
    // A sparse stretch of 200 MB, as one line that is no record.
    let file = std::fs::File::options().write(true).open(&claude.transcript).unwrap();
    file.write_all_at(b"\n", 200 << 20).unwrap();
    claude.call(2).stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 3);

    // Anything that went over the old part again would count this.
    let message =
        json!({ "id": "planted", "model": "claude-opus-5-6", "usage": { "input_tokens": 25_000 } });
    let planted =
        json!({ "type": "assistant", "timestamp": jiff::Timestamp::now(), "message": message });
    file.write_all_at(format!("\n{planted}\n").as_bytes(), 1 << 20).unwrap();
    claude.prompt().call(4).stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 7);
    sandbox.cub("reconcile --force").ok();
    assert_eq!(mills(&entry(&sandbox, "a")), 107);
}

#[test]
fn no_hook_reads_a_transcript_before_its_turn_has_ended() {
    let mut sandbox = project(Transport::Pipe);
    sandbox.set("CUB_DAEMON", "require");
    sandbox.set("CUB_LOG", "debug");
    sandbox.cub("task claim a").ok();
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1).prompt().write("a.txt").event("SessionStart", json!({ "source": "compact" }));
    let has_read = || sandbox.cub("daemon logs").ok().contains("read a transcript");
    assert!(!has_read());
    claude.stop();
    crate::support::wait_until("the transcript is read", has_read);
}

#[test]
fn figures_wait_for_the_branch_that_has_the_close() {
    let sandbox = project(Transport::Socket);
    sandbox.git("checkout -qb work");
    let claude = Conversation::start(&sandbox, "one");
    claude
        .shell("cub task claim a && cub task close a && git add -A && git commit -qm 'Do a'")
        .call(1)
        .stop();
    sandbox.git("checkout -q main");
    sandbox.sh("cub task update b -p 1 && cub reconcile").ok();
    assert_eq!(sandbox.git("status --porcelain"), " M .cub/tasks.jsonl\n");

    sandbox.git("checkout -qf work");
    sandbox.cub("task update b -p 1").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 1);
}

#[test]
fn the_agent_of_a_run_makes_no_session_attempt() {
    let mut sandbox = project(Transport::Pipe);
    for (name, value) in
        [("CUB_RUN_ACTIVE", "1"), ("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", "one")]
    {
        sandbox.set(name, value);
    }
    sandbox.sh("cub task claim a && cub task close a").ok();
    assert_eq!(entry(&sandbox, "a")["attempts"], json!([]));
    assert_eq!(sandbox.cub("session list --json").json(), json!([]));
}
