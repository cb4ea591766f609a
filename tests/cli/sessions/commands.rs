//! `cub session` and `cub statusline`.

use serde_json::json;

use super::{Conversation, entry, project};
use crate::support::{Sandbox, Transport, assert_agent_envelope, finish};

#[test]
fn show_defaults_to_the_callers_session_and_says_how_to_resume() {
    let sandbox = project(Transport::Socket);
    assert!(sandbox.cub("session show").fails(1).contains("cub doctor"));
    let first = Conversation::start(&sandbox, "first-1");
    first.shell("cub task claim a").call(420).shell("cub session log Found the cause");
    Conversation::start(&sandbox, "first-2").call(1).end("other");

    let own = first.run("cub session show --agent").ok();
    assert_agent_envelope(&own);
    for wanted in [
        "Session first-1, active",
        "| demo-a | Title of demo-a | claimed | 1 |",
        "| no task |",
        "- Found the cause",
        "`claude --resume first-1`",
    ] {
        assert!(own.contains(wanted), "{own}");
    }
    assert!(sandbox.cub("session show").ok().starts_with("Session first-2, ended"));
    assert!(sandbox.cub("session show first").fails(1).contains("2 sessions"));
    assert!(
        sandbox
            .cub("session list")
            .ok()
            .starts_with("2 sessions, 1 active. Cost at list prices: $0.42.")
    );
}

#[test]
fn wip_and_done_work_without_any_hook() {
    let sandbox = project(Transport::Pipe);
    sandbox.write("src/a.rs", "");
    sandbox.cub("session wip a").ok();
    assert!(
        sandbox
            .read(".cub/session.log")
            .ends_with(" UTC] Started work on demo-a: Title of demo-a\n")
    );
    let done =
        sandbox.cub_in("src", "session done a -r 'By hand' -f a.rs -f ../src/a.rs -f /etc/hosts");
    assert!(done.stderr.contains("/etc/hosts is not a file of this project"), "{done}");

    let a = entry(&sandbox, "a");
    assert_eq!(
        (&a["files_changed"], &a["outcome"]["approach"]),
        (&json!(["src/a.rs"]), &json!("By hand"))
    );
    assert_eq!(sandbox.stored_tasks()[0]["status"], "closed");
    sandbox.cub("session log ' '").fails(2);
    sandbox.cub("session done nothing").fails(1);
}

#[test]
fn the_status_line_shows_the_held_task_and_never_fails() {
    let sandbox = project(Transport::Socket);
    let line = |input: String| {
        finish(sandbox.command("cub").arg("statusline").current_dir("/"), input.as_bytes())
    };
    let of = |id: &str| line(json!({ "session_id": id, "cwd": sandbox.root }).to_string()).ok();
    assert_eq!(of("one"), "cub: no task claimed\n");
    Conversation::start(&sandbox, "one").shell("cub task claim a").call(400).end("other");
    Conversation::start(&sandbox, "two").shell("cub task claim a").call(20);
    assert_eq!(of("two"), "demo-a Title of demo-a · $0.42\n");
    assert_eq!(of("one"), "cub: no task claimed\n");

    let outside = line("garbage".to_owned());
    assert_eq!((outside.code, outside.stdout + &outside.stderr), (0, String::new()));
}

#[test]
fn agent_views_keep_their_shape_at_any_size() {
    for rows in [0, 1, 15, 16, 50] {
        let mut sandbox = Sandbox::new(Transport::Pipe);
        sandbox.set("CUB_NOW", "2026-03-01T12:00:00Z");
        let event = |kind, task: usize| {
            let title = format!("Task {task} | with\na long title{}", " and more".repeat(20));
            let at = format!("2026-03-01T10:{task:02}:00Z");
            format!(
                "{}\n",
                json!({ "event": kind, "timestamp": at, "harness": "claude", "task_id": format!("demo-{task}"), "title": title })
            )
        };
        for session in 0..rows {
            let tasks = if session == 0 { 0..rows } else { session..session + 1 };
            let events: String =
                tasks.map(|task| event("task_claim", task) + &event("task_close", task)).collect();
            sandbox.write(format!(".cub/ledger/forensics/s{session:02}.jsonl"), events);
        }
        let commands = ["session list", "session show s00", "reconcile"]
            .into_iter()
            .filter(|command| rows > 0 || !command.contains("s00"));
        let views: Vec<String> =
            commands.map(|command| sandbox.cub(&format!("{command} --agent")).ok()).collect();
        views.iter().for_each(|view| assert_agent_envelope(view));
        insta::assert_snapshot!(format!("agent_{rows}"), views.join("\n"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_daemon_keeps_no_session_in_memory() {
    let sandbox = Sandbox::new(Transport::Socket);
    let status = format!("/proc/{}/status", sandbox.daemon_pid().as_raw_pid());
    let kilobytes_after = |sessions: std::ops::Range<usize>| {
        let note = json!({ "event": "note", "timestamp": "2026-03-01T10:00:00Z", "message": "x".repeat(20_000) });
        for session in sessions {
            sandbox.write(format!(".cub/ledger/forensics/{session}.jsonl"), note.to_string());
        }
        sandbox.sh("cub session list && cub session show && cub ledger stats").ok();
        let status = sandbox.read(&status);
        let heap = status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
        heap.parse::<u64>().unwrap()
    };
    // The later sessions hold 12 MB.
    let (few, many) = (kilobytes_after(0..50), kilobytes_after(50..650));
    assert!(many < few + 6000, "{few} kB grew to {many} kB");
}
