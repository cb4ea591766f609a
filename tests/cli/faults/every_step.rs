//! Kills the writer, or fills the disk, at each step of each write path in turn.

use std::collections::BTreeMap;

use serde_json::json;

use super::interrupter::{Fault, interrupt};
use crate::support::{Outcome, Sandbox, Transport, finish};

/// Every file that git would track, with its content.
fn tracked(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let paths = sandbox.git(
        "ls-files --cached --others --exclude-standard --exclude=.cub-*.tmp --exclude=/.cub/local",
    );
    paths
        .lines()
        .filter(|path| sandbox.root.join(path).exists())
        .map(|path| (path.to_owned(), sandbox.read(path)))
        .collect()
}

/// After a fault at any step, each tracked file is as it was or as it should become, and `repeat`
/// can finish the job.
fn at_every_step(
    prepare: impl Fn(&Sandbox),
    command: impl Fn(&Sandbox) -> Outcome + Sync,
    repeat: impl Fn(&Sandbox, &Outcome),
) {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.set("CUB_NOW", "2026-06-01T12:00:00Z");
    sandbox.git("init -q");
    sandbox.write_tasks([json!({"id": "t-1"}), json!({"id": "t-2", "dependsOn": ["t-1"]})]);
    prepare(&sandbox);
    sandbox.sh("cp -a . ../pristine").ok();
    let old = tracked(&sandbox);
    command(&sandbox).ok();
    let new = tracked(&sandbox);

    for fault in [Fault::Kill, Fault::DiskFull] {
        for step in 0.. {
            sandbox.sh("find . -mindepth 1 -delete && cp -a ../pristine/. .").ok();
            let (outcome, reached) = interrupt(&sandbox.root, step, fault, || command(&sandbox));
            if !reached {
                assert!(step >= 2, "only {step} steps were seen");
                break;
            }
            let found = tracked(&sandbox);
            for path in old.keys().chain(found.keys()) {
                let versions = [old.get(path), new.get(path)];
                assert!(
                    versions.contains(&found.get(path)),
                    "{fault:?} at step {step} left {path} as {:?}",
                    found.get(path)
                );
            }
            assert!(!outcome.stderr.contains("panicked"), "{outcome}");
            if fault == Fault::DiskFull && outcome.code != 0 {
                assert!(outcome.stderr.contains("No space left"), "at step {step}: {outcome}");
            }
            repeat(&sandbox, &outcome);
        }
    }
}

#[test]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn closing_a_task() {
    at_every_step(
        |sandbox| drop(sandbox.cub("task claim t-1").ok()),
        |sandbox| sandbox.cub("task close t-1 -r Done"),
        |sandbox, outcome| {
            assert!(
                outcome.code != 0 || sandbox.stored_tasks()[0]["status"] == "closed",
                "{outcome}"
            );
            sandbox.cub("task close t-1 -r Done").ok();
            assert_eq!(sandbox.cub("task ready --json").json()[0]["id"], "t-2");
            assert_eq!(sandbox.cub("ledger show t-1 --json").json()["outcome"]["success"], true);
        },
    );
}

#[test]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn claiming_a_task() {
    at_every_step(
        |_| {},
        |sandbox| sandbox.cub("task claim t-1"),
        |sandbox, _| {
            sandbox.cub("task claim t-1");
            assert_eq!(sandbox.cub("task show t-1 --json").json()["claim"]["holder"], "tester");
        },
    );
}

#[test]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn deleting_a_task() {
    at_every_step(
        |_| {},
        |sandbox| sandbox.cub("task delete t-1 --force"),
        |sandbox, _| {
            sandbox.cub("task delete t-1 --force");
            assert_eq!(sandbox.stored_tasks().len(), 1);
            assert!(sandbox.read(".cub/deleted.jsonl").contains("t-1"));
        },
    );
}

#[test]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn installing_hooks_into_a_users_settings() {
    at_every_step(
        |sandbox| {
            sandbox.write(".claude/settings.json", "{\"model\": \"mine\"}\n");
            sandbox.write("CLAUDE.md", "My own rules.\n");
        },
        |sandbox| sandbox.cub("hooks install"),
        |sandbox, _| {
            sandbox.cub("hooks install").ok();
            let settings = sandbox.read(".claude/settings.json");
            assert!(settings.contains("mine") && settings.contains("cub-hook"));
            assert!(sandbox.read("CLAUDE.md").starts_with("My own rules.\n"));
        },
    );
}

#[test]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn spooling_and_applying_a_hook_event() {
    let send = |sandbox: &Sandbox, id: &str| {
        let payload = json!({
            "hook_event_name": "PostToolUse", "session_id": "s1", "cwd": sandbox.root, "tool_name": "Bash",
            "tool_use_id": id, "tool_input": {"command": format!("cub {id}")},
        });
        finish(&mut sandbox.command("cub-hook"), payload.to_string().as_bytes())
    };
    at_every_step(
        |sandbox| {
            sandbox.write(".cub/.gitignore", "/route-log.jsonl\n/ledger/forensics/\n/local/\n")
        },
        |sandbox| {
            let outcome = send(sandbox, "status");
            sandbox.cub("task counts");
            outcome
        },
        |sandbox, _| {
            send(sandbox, "suggest").ok();
            sandbox.cub("task counts").ok();
            let log = sandbox.read(".cub/route-log.jsonl");
            assert!(
                log.matches("cub status").count() <= 1 && log.matches("cub suggest").count() == 1,
                "{log}"
            );
        },
    );
}
