//! Which branch an attempt is written on, and when.

use serde_json::json;

use crate::sessions::{Conversation, entry, mills, project, tracked};
use crate::support::{Sandbox, Transport};

const SAVE: &str = "git add -A && git commit -qm save";

fn changed(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.git(&format!("-C {folder} status --porcelain -uall -- .cub/ledger"))
}

#[test]
fn a_discarded_claim_ends_when_its_task_is_freed_held_or_deleted() {
    for ending in ["update a --status open", "hold a", "delete a"] {
        let sandbox = project(Transport::Pipe);
        let claude = Conversation::start(&sandbox, "one");
        claude.shell("cub task claim a").call(1).shell("git reset -q --hard").call(2);
        assert!(!sandbox.cub(&format!("task {ending}")).ok().contains("Nothing to change"));
        claude.next_turn().call(4).stop();
        assert_eq!(mills(&entry(&sandbox, "demo-a")), 3, "{ending}");
    }
}

#[test]
fn work_on_a_reopened_task_stays_off_the_branches_with_its_old_close() {
    let sandbox = project(Transport::Pipe);
    sandbox.sh(&format!("cub task close a && {SAVE} && git worktree add -q ../side")).ok();
    let claude = Conversation::new(&sandbox, "one").inside("../side");
    claude
        .prompt()
        .shell("cub task reopen a && cub task claim a")
        .call(1)
        .shell("cub task close a");
    claude.stop();
    sandbox.sh("cub task update b -p 1 && cub reconcile").ok();
    assert_eq!(changed(&sandbox, "."), "");
}

#[test]
fn another_worktree_waits_with_the_last_calls_until_their_turn_is_over() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell(&format!("cub task claim a && cub task close a && {SAVE}")).call(1);
    sandbox.sh("git worktree add -q ../side && cd ../side && cub task update b -p 1").ok();
    assert_eq!(changed(&sandbox, "../side"), "");
    claude.call(2).stop();
    sandbox.cub_in("../side", "task update b -p 2").ok();
    assert_eq!(changed(&sandbox, "../side"), " M .cub/ledger/by-task/demo-a.json\n");
}

#[test]
fn reconcile_writes_unfinished_work_on_the_branch_that_has_its_claim() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude
        .shell("cub task claim a")
        .shell(&format!("git switch -qc work && {SAVE}"))
        .call(1)
        .stop();
    sandbox.sh("git switch -q main && cub reconcile").ok();
    assert_eq!(changed(&sandbox, "."), "");
    sandbox.sh("git branch -m work renamed && git switch -q renamed && cub reconcile").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 1);
}

#[test]
fn a_plans_cost_follows_its_files_through_a_merge() {
    let sandbox = project(Transport::Pipe);
    sandbox.write("specs/login.md", "# Login\n");
    sandbox.sh(&format!("{SAVE} && git switch -qc plan")).ok();
    let claude = Conversation::start(&sandbox, "one");
    claude
        .shell("cub plan brief orient specs/login.md")
        .call(3)
        .write("plans/login/orientation.md");
    claude.shell(SAVE).stop();
    sandbox.sh("git switch -q main && cub task update b -p 1").ok();
    assert_eq!(changed(&sandbox, "."), "");
    sandbox.sh("git merge -q plan && git branch -d plan && cub task update b -p 2").ok();
    assert_eq!(mills(&tracked(&sandbox, "plan-login")), 3);
}

#[test]
fn a_conversation_that_is_resumed_in_a_new_clone_counts_each_call_once() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("cub task close a && cub task claim b").call(2);
    claude.end("other");
    sandbox.sh(&format!("cub reconcile && {SAVE} && git clean -fdxq && rm -r .git/cub")).ok();

    Conversation::start_as(&sandbox, "one", "resume").call(4).shell("cub task close b").stop();
    let stats = sandbox.cub("ledger stats --json").json();
    assert_eq!((&stats["total_cost_usd"], mills(&stats["no_task"])), (&json!(0.007), 0));
    assert_eq!(mills(&tracked(&sandbox, "demo-b")), 6);
    assert!(sandbox.cub("ledger show b").ok().contains("`cub session show one`"));
}

#[test]
fn a_discarded_close_finishes_nothing_and_its_attempt_keeps_its_place() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("cub task close a").end("other");
    sandbox.sh("git reset -q --hard && git clean -qfd").ok();
    assert_eq!(entry(&sandbox, "a")["outcome"], json!(null));

    sandbox.sh("cub task claim a && cub task close a").ok();
    let attempts = tracked(&sandbox, "demo-a")["attempts"].take();
    assert_eq!([&attempts[0]["run_id"], &attempts[1]["run_id"]], ["one", "by hand"]);
}

#[test]
fn ids_that_differ_only_in_case_keep_their_own_costs_where_the_disk_ignores_case() {
    let sandbox = project(Transport::Pipe);
    sandbox.write_tasks(["x-a", "x-A"].map(|id| json!({"id": id})));
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim x-a").call(1).shell("cub task close x-a");
    // As on such a disk, the other's name leads to this entry.
    sandbox.sh("cd .cub/ledger/by-task && { test -e x-A.json || ln -s x-a.json x-A.json; }").ok();
    claude.next_turn().shell("cub task claim x-A").call(2);
    let check = || {
        assert_eq!(["x-a", "x-A"].map(|id| mills(&entry(&sandbox, id))), [1, 2]);
        assert_eq!(sandbox.cub("ledger stats --json").json()["total_cost_usd"], 0.003);
    };
    claude.next_turn();
    check();
    claude.shell("cub task close x-A").stop();
    sandbox.sh("rm -r .git/cub .cub/ledger/forensics").ok();
    check();
}
