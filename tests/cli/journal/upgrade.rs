//! A store that the binaries of cub 1.0.0 wrote: three worktrees, live claims and figures that wait.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::sessions::{Conversation, entry, mills, subjects, tracked};
use crate::support::{Sandbox, Transport};

/// `make-store-1.0` made it. Each call in it costs a power of two.
const STORE: &str = include_str!("store-1.0.txt");

fn write_files(sandbox: &Sandbox, is_wanted: impl Fn(&str) -> bool) {
    let store = STORE.replace("@TOP@", sandbox.top().to_str().unwrap());
    for file in format!("\n{store}").split("\n==> ").skip(1) {
        let (path, content) = file.split_once(" <==").unwrap();
        if is_wanted(path) {
            sandbox.write(sandbox.top().join(path), content.trim_start());
        }
    }
}

fn store(transport: Transport) -> Sandbox {
    let mut sandbox = Sandbox::bare(transport);
    sandbox.sh("git init -q && git commit -q --allow-empty -m Start").ok();
    sandbox.sh("git worktree add -q ../side && git worktree add -q ../third").ok();
    write_files(&sandbox, |_| true);
    sandbox
        .sh("for w in demo side third; do cd ../$w && git add -A && git commit -qm $w; done")
        .ok();
    let made = STORE.split("\"timestamp\":\"").nth(1).unwrap().split('"').next().unwrap();
    let later = made.parse::<Timestamp>().unwrap() + SignedDuration::from_mins(10);
    sandbox.set("CUB_NOW", later.to_string());
    sandbox
}

/// The figures are those that 1.0.0 reported, each in the worktree that had it.
#[track_caller]
fn check_whole(sandbox: &Sandbox, folder: &str) {
    let cub = |arguments: &str| sandbox.cub_in(folder, arguments).json();
    let by_id = |list: Value, value: &dyn Fn(&Value) -> Value| -> Value {
        let pairs = list.as_array().unwrap().iter();
        pairs
            .map(|item| {
                (
                    item["id"].as_str().or(item["session_id"].as_str()).unwrap().to_owned(),
                    value(item),
                )
            })
            .collect()
    };
    let mut costs = by_id(cub("ledger show --json"), &|row| mills(row).into());
    costs.as_object_mut().unwrap().retain(|_, mills| *mills != 0);
    let mut expected = json!({ "demo-a": 16, "demo-b": 32, "demo-c": 68, "demo-d": 256, "demo-e": 640, "demo-h": 2 });
    if folder != "." {
        // Its session was archived, so only its entry has it.
        expected.as_object_mut().unwrap().remove("demo-h");
    }
    assert_eq!(costs, expected);
    assert_eq!(mills(&cub("ledger stats --json")["no_task"]), 9);
    assert_eq!(
        by_id(cub("session list --json"), &|session| mills(session).into()),
        json!({ "archived": 3, "untraceable": 68, "live": 56, "away": 896 })
    );
    let claims = by_id(cub("task list --json"), &|task| {
        json!([task["claim"]["holder"], task["claim"]["abandoned"]])
    });
    assert_eq!(claims["demo-b"], json!(["claude session live", false]));
    assert_eq!(claims["demo-e"], json!(["claude session away", true]));
    assert_eq!(claims["demo-f"], json!(["tester", false]));
    assert_eq!(cub("task show g --json")["state"], "ready");
}

#[test]
fn it_opens_whole_from_any_worktree_and_changes_no_tracked_file() {
    for (transport, first) in [(Transport::Pipe, "."), (Transport::Socket, "../side")] {
        let sandbox = store(transport);
        check_whole(&sandbox, first);
        check_whole(&sandbox, ".");
        assert_eq!(sandbox.cub("task show d --json").json()["claim"]["branch"], "side");
        assert_eq!(subjects(&entry(&sandbox, "a")), ["done"]);
        assert_eq!(sandbox.git("status --porcelain") + &sandbox.git("-C ../side status -s"), "");
        assert_eq!(sandbox.sh("find ../*/.cub/local -name '*.json*'").ok(), "");
    }
}

#[test]
fn work_goes_on_and_old_files_that_come_back_count_once() {
    let mut sandbox = store(Transport::Pipe);
    check_whole(&sandbox, ".");
    write_files(&sandbox, |path| path.contains("/local/"));
    check_whole(&sandbox, ".");

    sandbox.env.remove("CUB_NOW");
    sandbox.git("worktree remove --force ../side");
    let mut claude = Conversation::new(&sandbox, "live");
    claude.transcript = sandbox.home.join("live.jsonl");
    claude.event("SessionStart", json!({ "source": "resume" })).prompt().call(1024);
    claude.shell("cub task close b && cub task close e");
    let costs = ["demo-b", "demo-c", "demo-e"].map(|id| mills(&tracked(&sandbox, id)));
    assert_eq!(costs, [1056, 68, 640]);
}

#[test]
fn a_hook_event_that_waited_in_the_spool_is_applied() {
    let mut sandbox = store(Transport::Socket);
    let end = json!({ "hook_event_name": "SessionEnd", "session_id": "live", "cwd": sandbox.root });
    sandbox.set("CUB_RUNTIME_DIR", "/dev/null/none");
    crate::hooks::run_hook(&sandbox, end.to_string().as_bytes()).ok();
    sandbox.sh("mv .cub/local/outbox .cub/local/spool && rm -rf .git/cub/outbox").ok();
    sandbox.set("CUB_DAEMON", "off");
    assert_eq!(sandbox.cub("task show b --json").json()["claim"]["abandoned"], true);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn a_kill_in_the_middle_loses_nothing() {
    use crate::faults::interrupter::{Fault, interrupt};
    // Most steps are pages of one transaction, and the last are the removals.
    for step in (0..).step_by(7) {
        let sandbox = store(Transport::Pipe);
        let (_, reached) = interrupt(sandbox.top(), step, Fault::Kill, || sandbox.cub("task list"));
        check_whole(&sandbox, ".");
        if !reached {
            return assert!(step > 50, "only {step} steps were seen");
        }
    }
}

#[test]
fn reconcile_records_what_a_killed_run_had_spent_once() {
    let sandbox = store(Transport::Pipe);
    let spend =
        json!([{"model": "claude-opus-5-6", "tokens": {"input_tokens": 250}, "cost_usd": 0.001}]);
    let state = json!({
        "task_id": "demo-g", "serial": 1, "number": 1, "started_at": "2026-01-01T00:00:00Z", "harness": "claude",
        "model": "", "session_id": "", "spend": spend, "place": null, "verification": null, "landed": null,
    });
    sandbox.write(".cub/local/runs/night/001-demo-g.attempt.json", state.to_string());
    let elsewhere = state.to_string().replace("demo-g", "demo-z");
    sandbox.write("../side/.cub/local/runs/day/001-demo-z.attempt.json", elsewhere);
    for _ in 0..2 {
        sandbox.cub("reconcile").ok();
        assert_eq!(mills(&tracked(&sandbox, "demo-g")), 1);
        assert_eq!(mills(&entry(&sandbox, "demo-z")), 1);
    }
}
