//! A project that has been in use for years: a long ledger, old sessions and many worktrees.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::footprint::resident;
use crate::latency::send_hook;
use crate::support::backlog::Shape;
use crate::support::{Sandbox, Transport};
use crate::timing::{cub, medians, project, row};

const ENTRIES: [usize; 2] = [1000, 10_000];
const WORKTREES: usize = 200;

pub fn all() {
    long_ledger();
    many_worktrees();
}

fn long_ledger() {
    let mut projects = ENTRIES.map(with_entries);
    compare(&projects, "entries");
    for (sandbox, count) in projects.iter_mut().zip(ENTRIES) {
        add_old_sessions(sandbox, count);
    }
    let blocks = projects[1].sh("du -skc .cub/local .cub/ledger/forensics .git/cub | tail -1").ok();
    let kibibytes: f64 = blocks.split_whitespace().next().unwrap().parse().unwrap();
    let case = format!("Disk, {} old sessions, against 20 MB", ENTRIES[1]);
    row(&case, (kibibytes * 1024.0 / 1e6, 20.0), "MB", Some(1.0));
    compare(&projects, "entries with sessions");
}

fn compare([small, large]: &[Sandbox; 2], what: &str) {
    let start = |sandbox: &Sandbox| {
        let payload = json!({
            "hook_event_name": "SessionStart", "source": "startup", "cwd": sandbox.root,
            "session_id": format!("new-{}", fastrand::u64(..)),
        });
        send_hook(sandbox, &payload)
    };
    let status: fn(&Sandbox) -> f64 = |sandbox| cub(sandbox, "status");
    for (name, run) in [("`status`", status), ("SessionStart", start)] {
        let case = format!("{name}, no daemon: {} {what} against {}", ENTRIES[1], ENTRIES[0]);
        row(&case, medians(100, || run(large), || run(small)), "ms", Some(2.0));
    }
}

fn with_entries(count: usize) -> Sandbox {
    let sandbox = project(1000, Shape::Epics, Transport::Pipe);
    for number in 0..count {
        let at = Timestamp::now() - SignedDuration::from_hours(number as i64);
        let attempt = json!({
            "run_id": "run", "started_at": at, "completed_at": at, "model": "sonnet", "success": true,
            "tokens": {"input_tokens": 5000, "output_tokens": 900}, "cost_usd": 0.25,
        });
        let entry = json!({
            "version": 1, "id": format!("old-{number}"), "title": "Finished long ago",
            "task": {"title": "Finished long ago", "description": "Words. ".repeat(60)},
            "attempts": [attempt], "outcome": {"success": true, "completed_at": at},
        });
        sandbox.write(format!(".cub/ledger/by-task/old-{number}.json"), format!("{entry:#}"));
    }
    commit(&sandbox);
    sandbox
}

/// Git reads each file that is as young as its index, which those of a real ledger are not. Nor
/// may it pack its objects during the timing.
fn commit(sandbox: &Sandbox) {
    sandbox.git("config gc.auto 0");
    sandbox.git("config maintenance.auto false");
    std::thread::sleep(Duration::from_secs(1));
    sandbox.commit_all("Record the work");
}

/// Each closed one task. The sandbox is then 31 days on.
fn add_old_sessions(sandbox: &mut Sandbox, count: usize) {
    let now = Timestamp::now();
    for number in 0..count {
        write_session(
            sandbox,
            number,
            now - SignedDuration::from_secs(10 * (count - number) as i64),
        );
    }
    cub(sandbox, "session list");
    sandbox.set("CUB_NOW", (now + SignedDuration::from_hours(31 * 24)).to_string());
    sandbox.create("Later");
    commit(sandbox);
    let stats = sandbox.cub("ledger stats --json").json();
    assert_eq!(stats["total_tokens"], count * (5900 + 1100), "{stats}");
    assert!(sandbox.read(".cub/ledger/by-task/old-0.json").contains("session_id"));
}

fn write_session(sandbox: &Sandbox, number: usize, start: Timestamp) {
    let id = format!("{number:08x}-0000-4000-8000-{:012x}", fastrand::u64(..1 << 48));
    let at = |step: usize| start + SignedDuration::from_millis(100 * step as i64);
    let transcript = sandbox.home.join(format!(".claude/projects/demo/{id}.jsonl"));
    let usage = json!({"input_tokens": 1000, "output_tokens": 100});
    let message = json!({"id": format!("msg-{id}"), "model": "claude-sonnet-4-5", "usage": usage});
    let call = json!({"type": "assistant", "timestamp": at(4), "message": message});
    sandbox.write(&transcript, format!("{call}\n"));

    let files = ["lib", "tests", "view"].map(|name| format!("src/part_{number}/{name}.rs"));
    let write = |file| json!({"event": "file_write", "file_path": file, "tool": "Edit"});
    let task = |event| json!({"event": event, "task_id": format!("old-{number}"), "title": "Finished long ago"});
    let hash = format!("{:032x}{:08x}", fastrand::u128(..), fastrand::u32(..));
    let events = [
        json!({"event": "session_start", "cwd": sandbox.root, "source": "startup", "harness": "claude", "transcript_path": transcript}),
        json!({"event": "turn_start"}),
        task("task_claim"),
        write(&files[0]),
        write(&files[1]),
        write(&files[2]),
        json!({"event": "git_commit", "hash": hash, "message": "Finish that part of the work", "author": "Tester", "files": files}),
        task("task_close"),
        json!({"event": "turn_end"}),
        json!({"event": "session_end", "reason": "exit"}),
    ];
    let line = |(step, mut event): (usize, Value)| {
        (event["timestamp"], event["session_id"]) = (json!(at(step)), json!(id));
        format!("{event}\n")
    };
    let lines: String = events.into_iter().enumerate().map(line).collect();
    sandbox.write(format!(".cub/ledger/forensics/{id}.jsonl"), lines);
}

fn many_worktrees() {
    let sandbox = project(1000 - WORKTREES, Shape::Epics, Transport::Socket);
    // Each claim reads every worktree's tasks, so the others are added after the claims.
    let others = sandbox.read(".cub/tasks.jsonl");
    sandbox.write_tasks((0..WORKTREES).map(|number| json!({"id": format!("own-{number}")})));
    let folders = Vec::from_iter((0..WORKTREES).map(|it| sandbox.top().join(format!("tree-{it}"))));
    sandbox.commit_all("Add a task for each worktree");
    for (number, folder) in folders.iter().enumerate() {
        sandbox.git(&format!("worktree add -q {}", folder.display()));
        // Each would otherwise start a daemon of its own.
        let alone = |command: &mut std::process::Command| {
            command.current_dir(folder).env("CUB_DAEMON", "off");
        };
        sandbox.cub_with(&format!("task claim own-{number}"), alone).ok();
    }
    for folder in folders.iter().chain([&sandbox.root]) {
        let file = folder.join(".cub/tasks.jsonl");
        sandbox.write(&file, sandbox.read(&file) + &others);
    }
    for _ in 0..10 {
        cub(&sandbox, "task ready --agent");
        assert_eq!(sandbox.cub("status --json").json()["states"]["in_progress"], WORKTREES);
    }
    std::thread::sleep(Duration::from_secs(2));
    let case = format!("Daemon memory, {WORKTREES} worktrees with a claim each, against 60 MB");
    row(&case, (resident(&sandbox), 60.0), "MB", Some(1.0));
}
