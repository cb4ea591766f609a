//! What an undo takes back, keeps and refuses.

use serde_json::{Value, json};

use super::{as_ada, last_change};
use crate::run::stand_in::{StandIn, tasks};
use crate::sessions::{Conversation, entry, mills, project};
use crate::support::{Sandbox, Transport};

fn task(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("task show {id} --json")).json()
}

#[test]
fn a_deleted_task_comes_back_with_the_links_to_it() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        sandbox.cub("task dep add b a").ok();
        sandbox.cub("task delete a --force").ok();
        assert!(sandbox.cub("undo --dry-run").ok().starts_with("Would undo"));
        assert_eq!(sandbox.stored_tasks().len(), 2);

        sandbox.cub("undo").ok();
        assert_eq!(task(&sandbox, "b")["state"], "blocked");
        assert_eq!(task(&sandbox, "a")["title"], "Title of demo-a");
        assert!(!sandbox.root.join(".cub/deleted.jsonl").exists());

        sandbox.cub(&format!("undo {}", last_change(&sandbox))).ok();
        assert_eq!(sandbox.stored_tasks().len(), 2);
        assert!(sandbox.read(".cub/deleted.jsonl").contains("demo-a"));
    }
}

#[test]
fn an_import_that_was_undone_can_be_made_again() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox
        .write("in.jsonl", "{\"id\":\"x-1\",\"title\":\"A\"}\n{\"id\":\"x-2\",\"title\":\"B\"}\n");
    for _ in 0..2 {
        sandbox.cub("import in.jsonl").ok();
        assert_eq!(sandbox.stored_tasks().len(), 2);
        assert!(sandbox.cub("undo").ok().contains("created 2 tasks"));
        assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
    }
    assert!(sandbox.cub("undo").fails(1).contains("no change to undo"));
}

#[test]
fn it_takes_only_your_change_and_keeps_later_ones_to_other_fields() {
    let sandbox = project(Transport::Socket);
    sandbox.cub("task update a b -p 0 --add-label mine").ok();
    as_ada(&sandbox, "task update a --title Hers --add-label hers").ok();
    Conversation::start(&sandbox, "one").shell("cub task comment a 'From my agent'");
    sandbox.cub("undo").ok();
    let a = task(&sandbox, "a");
    assert_eq!([&a["priority"], &a["title"], &a["labels"][0]], ["P2", "Hers", "hers"]);
    assert_eq!(
        (&a["labels"][1], &a["comments"][0]["text"]),
        (&Value::Null, &json!("From my agent"))
    );
    assert_eq!(task(&sandbox, "b")["priority"], "P2");
}

#[test]
fn a_later_value_of_the_same_field_is_refused_and_partly_takes_the_rest() {
    let sandbox = project(Transport::Socket);
    sandbox.cub("task update a b -p 0").ok();
    as_ada(&sandbox, "task update a -p 3").ok();
    let before = sandbox.read(".cub/tasks.jsonl");
    let refusal = sandbox.cub("undo").fails(1);
    assert!(refusal.contains("demo-a has another priority by now"), "{refusal}");
    assert!(refusal.contains("--partly"), "{refusal}");
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);

    sandbox.cub("undo --partly").ok();
    assert_eq!(["a", "b"].map(|id| task(&sandbox, id)["priority"].take()), ["P3", "P2"]);
}

#[test]
fn a_new_task_stays_once_another_has_worked_on_it_or_linked_to_it() {
    let sandbox = project(Transport::Socket);
    for (theirs, why) in [("task dep add a", "demo-a links to"), ("task claim", "another status")] {
        let id = sandbox.create("New");
        as_ada(&sandbox, &format!("{theirs} {id}")).ok();
        let refusal = sandbox.cub("undo").fails(1);
        assert!(refusal.contains(why), "{refusal}");
        assert_eq!(task(&sandbox, &id)["title"], "New");
    }
}

#[test]
fn a_change_on_another_branch_is_undone_only_there() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("switch -qc side");
    sandbox.cub("task update a -p 0").ok();
    sandbox.commit_all("Raise");
    sandbox.git("switch -q main");
    assert!(sandbox.cub("undo").fails(1).contains("Undo it on side"));
    sandbox.git("switch -q side");
    sandbox.cub("undo").ok();
    assert_eq!(task(&sandbox, "a")["priority"], "P2");
}

#[test]
fn an_undone_close_gives_the_claim_back_and_every_call_is_counted_once() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("cub task close a -r Early");
    claude.call(2).shell("cub undo").call(4);
    let a = task(&sandbox, "a");
    assert_eq!([&a["state"], &a["notes"]], ["in_progress", ""]);
    assert_eq!(a["claim"]["holder"], "claude session one");
    assert_eq!(entry(&sandbox, "a")["outcome"], Value::Null);
    assert!(as_ada(&sandbox, "task claim a").fails(1).contains("claude session one"));

    claude.next_turn().call(8).shell("cub task close a -r Done").stop();
    assert_eq!(mills(&entry(&sandbox, "a")), 15);
}

#[test]
fn an_undone_reopening_leaves_the_entry_finished_at_its_old_cost() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).shell("cub task close a -r Done").stop();
    let closed_at = task(&sandbox, "a")["closed_at"].take();
    sandbox.cub("task reopen a").ok();
    sandbox.cub("undo").ok();
    let entry = entry(&sandbox, "a");
    assert_eq!((mills(&entry), &entry["outcome"]["success"]), (1, &json!(true)));
    assert_eq!(entry["approach"], "Done");
    assert_eq!(task(&sandbox, "a")["closed_at"], closed_at);
}

#[test]
fn no_undo_takes_a_task_from_a_live_run_and_its_agent_has_none() {
    let agent = "cub undo 2> $HOME/refusal; touch $HOME/working; wait_for go; finish";
    let project = StandIn::new(tasks("a"), json!({}), agent);
    let running = project.spawn("");
    project.wait_for("working");
    assert!(project.note("refusal").contains("cannot undo"));
    let refusal = project.cub(&format!("undo {}", last_change(&project))).fails(1);
    assert!(refusal.contains("run"), "{refusal}");
    project.release("go");
    assert_eq!(running.end(0).attempts(), "a:closed");
}
