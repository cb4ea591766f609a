//! Git takes a claim away from under its session, and sometimes brings it back. None of that
//! changes who pays.

use serde_json::json;

use super::{Conversation, entry, mills, project, session, tracked};
use crate::support::{Sandbox, Transport};

fn has_entry(sandbox: &Sandbox, id: &str) -> bool {
    sandbox.root.join(format!(".cub/ledger/by-task/{id}.json")).exists()
}

fn holder(sandbox: &Sandbox, id: &str) -> String {
    sandbox.cub(&format!("task show {id} --json")).json()["claim"]["holder"].to_string()
}

#[test]
fn a_visit_to_another_branch_leaves_the_figures_behind_and_the_claim_with_its_session() {
    let sandbox = project(Transport::Socket);
    sandbox.git("branch hotfix");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("git switch -qc charts && cub task claim b && git commit -qam wip").call(1).stop();
    sandbox.sh("git switch -q hotfix && cub task update c -p 1 && cub reconcile").ok();
    claude.prompt().call(2).shell("cub task claim a").shell("cub task close a");
    claude.next_turn().call(4).shell("git add -A && git commit -qm 'Do a'").next_turn();
    assert!(!has_entry(&sandbox, "demo-b"));

    claude.call(8).shell("git switch -q charts").call(16).stop();
    assert!(holder(&sandbox, "b").contains("claude session one"));
    sandbox.cub("reconcile").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-b")), 31);
    assert_eq!(mills(&session(&sandbox, "one")["no_task"]), 0);
    claude.end("other");
    assert!(sandbox.cub("task show b --agent").ok().contains("abandoned"));
}

#[test]
fn a_task_given_back_on_one_branch_gets_no_entry_on_another() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("branch hotfix");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim b").call(1).shell("cub task update b --status open");
    claude.shell("git add -A && git commit -qm wip && git switch -q hotfix");
    claude.shell("cub task claim a").stop();
    assert!(!has_entry(&sandbox, "demo-b"));
}

#[test]
fn a_session_is_not_charged_for_a_task_that_a_merge_took_from_it() {
    let closed = json!({ "id": "demo-a", "status": "closed" });
    let taken = json!({ "id": "demo-a", "status": "in_progress", "assignee": "ben" });
    let later = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
    let by_the_same_user = json!({
        "id": "demo-a", "status": "in_progress", "assignee": "tester", "claimed_at": later, "updated_at": later,
    });
    for merged in [closed, taken, by_the_same_user] {
        let sandbox = project(Transport::Socket);
        let claude = Conversation::start(&sandbox, "one");
        claude.shell("cub task claim a").call(1).stop();
        sandbox.write_tasks([merged, json!({ "id": "demo-b" })]);
        sandbox.cub("task update b -p 1").ok();
        claude.prompt().call(2).write("other.txt").next_turn().call(4).stop();

        let (a, one) = (entry(&sandbox, "a"), session(&sandbox, "one"));
        assert_eq!([&a, &one["no_task"]].map(mills), [1, 6]);
        assert_eq!((&a["files_changed"], &one["tasks"][0]["held"]), (&json!([]), &json!(false)));
    }
}

#[test]
fn an_agent_that_resets_its_own_claim_away_and_finishes_keeps_every_call() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("git reset -q --hard").call(2);
    claude.next_turn().call(4).next_turn().call(8).shell("cub task close a").stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 15);
}

#[test]
fn a_claim_that_comes_back_takes_nothing_from_the_task_in_hand() {
    let sandbox = project(Transport::Socket);
    sandbox.git("branch second");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("git switch -qc first && cub task claim a && git commit -qam a").call(1);
    claude.next_turn().shell("git switch -q second && cub task claim c && git commit -qam c");
    claude.next_turn().call(2).shell("git merge -q --no-edit first").call(4).stop();
    assert_eq!([&entry(&sandbox, "a"), &entry(&sandbox, "c")].map(mills), [1, 6]);
}

#[test]
fn work_without_the_claim_counts_however_the_task_is_taken_up_again() {
    for ending in ["claim", "person", "clear", "rebase"] {
        let mut sandbox = project(Transport::Socket);
        sandbox.set("CLAUDE_PID", "4242");
        let mut claude = Conversation::start(&sandbox, "one");
        claude.shell("cub task claim a").call(1);
        if ending == "rebase" {
            claude.shell("git commit -qam wip && git switch -q --detach HEAD~");
        } else {
            claude.shell("git reset -q --hard");
        }
        claude.next_turn();
        if ending == "clear" {
            claude.stop().end("clear");
            claude = Conversation::start_as(&sandbox, "two", "clear");
        }
        claude.call(2).next_turn();
        match ending {
            "claim" => _ = claude.shell("cub task claim a"),
            "person" => _ = sandbox.cub("task close a").ok(),
            "clear" => _ = claude.shell("cub task close a"),
            _ => _ = claude.shell("git switch -q -"),
        }
        assert_eq!(mills(&entry(&sandbox, "a")), 3, "{ending}");
    }
}

#[test]
fn a_branch_on_which_the_task_was_closed_long_ago_takes_nothing_from_it() {
    let sandbox = project(Transport::Socket);
    sandbox.sh("cub task close a && git add -A && git commit -qm old && git branch hotfix").ok();
    sandbox.cub("task reopen a").ok();
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a && git commit -qam wip && git switch -q hotfix").call(1);
    claude.next_turn().call(2).next_turn().call(4).shell("git switch -q - && cub task close a");
    assert_eq!([&entry(&sandbox, "a"), &session(&sandbox, "one")["no_task"]].map(mills), [7, 0]);
}

#[test]
fn a_task_in_hand_has_no_entry_to_stray_onto_another_branch() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1).shell("cub task claim a").call(2).shell("cub task update b -p 1");
    assert!(!has_entry(&sandbox, "demo-a"));
    claude.end("other");
    sandbox.cub("task update b -p 3").ok();
    assert_eq!((has_entry(&sandbox, "demo-a"), mills(&entry(&sandbox, "a"))), (false, 3));
    sandbox.cub("task close a").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 3);
}

#[test]
fn reconcile_records_a_discarded_claim_though_a_branch_has_edited_the_task() {
    let sandbox = project(Transport::Socket);
    sandbox.sh("git switch -qc side && cub task update a -p 1 && git commit -qam x").ok();
    sandbox.git("switch -q -");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("git reset -q --hard").end("other");
    sandbox.cub("reconcile").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 1);
}

#[test]
fn a_stashed_claim_keeps_its_cost_and_comes_back_to_its_session() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("git stash -qu").stop();
    assert_eq!((holder(&sandbox, "a"), mills(&entry(&sandbox, "a"))), ("null".to_owned(), 1));
    sandbox.sh("git stash pop -q && cub reconcile").ok();
    assert!(holder(&sandbox, "a").contains("claude session one"));
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 1);
}
