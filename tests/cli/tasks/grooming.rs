//! Comments, the editor, bulk edits, criteria, due dates, and the filters of lists.

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, Transport};

fn with_tasks(tasks: impl IntoIterator<Item = Value>) -> Sandbox {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.set("CUB_NOW", "2026-03-10T12:00:00Z");
    sandbox.write_tasks(tasks);
    sandbox
}

fn three() -> Sandbox {
    with_tasks(["demo-a", "demo-b", "demo-c"].map(|id| json!({ "id": id })))
}

fn task(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("task show {id} --json")).json()
}

/// The ids that a command lists, without their prefix.
#[track_caller]
fn listed(sandbox: &Sandbox, command: &str) -> String {
    let tasks = sandbox.cub(&format!("task {command} --json")).json();
    let ids = tasks.as_array().unwrap().iter().map(|it| &it["id"].as_str().unwrap()[5..]);
    Vec::from_iter(ids).join(" ")
}

fn edit(sandbox: &Sandbox, script: &str) -> Outcome {
    sandbox.install_script("editor", script);
    sandbox.sh("EDITOR=editor cub task edit a")
}

/// An editor that applies a `sed` script.
fn sed(script: &str) -> String {
    format!("sed '{script}' \"$1\" > \"$HOME/edited\" && cat \"$HOME/edited\" > \"$1\"")
}

#[test]
fn a_comment_has_its_author_and_time_and_no_secret() {
    let sandbox = three();
    sandbox.cub("task comment a 'Ask about VAT'").ok();
    sandbox.sh("echo 'Use API_KEY=hunter2hunter2' | CLAUDECODE=1 cub task comment a -").ok();
    let comments = task(&sandbox, "a")["comments"].take();
    assert_eq!([&comments[0]["author"], &comments[1]["author"]], ["tester", "tester (claude)"]);
    assert!(comments[0]["created_at"].as_str().unwrap().starts_with("2026-03-10T12:00"));
    assert_eq!(comments[1]["text"], "Use API_KEY=[redacted]");
    assert!(sandbox.cub("task show a").ok().contains("[tester, 2026-03-10 12:00] Ask about VAT"));
    assert!(sandbox.cub("task comment a ' '").fails(2).contains("empty"));
}

#[test]
fn several_ids_change_together_or_not_at_all() {
    let sandbox = three();
    sandbox.cub("task update a b -p 0").ok();
    sandbox.cub("task label add b c api,ui").ok();
    sandbox.cub("task label remove a b ui").ok();
    assert_eq!(
        ["list -p 0", "list -l api", "list -l api,ui"].map(|it| listed(&sandbox, it)),
        ["a b", "b c", "c"]
    );
    sandbox.sh("echo a b | cub task hold - -r 'Waits for legal'").ok();
    assert_eq!(listed(&sandbox, "ready"), "c");
    assert_eq!(sandbox.cub("task list").ok().matches("Waits for legal").count(), 2);
    assert_eq!(
        sandbox.cub("task unhold a c").ok(),
        "Ended the hold on demo-a. Nothing to change in demo-c.\n"
    );
    assert_eq!(listed(&sandbox, "show c a"), "c a");

    let before = sandbox.read(".cub/tasks.jsonl");
    assert!(sandbox.cub("task update a nope -p 4").fails(1).contains("nope"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);
}

#[test]
fn a_criterion_is_changed_or_removed_by_its_number_or_its_words() {
    let all = ["It adds", "It rounds", "It prints", "It is fast"];
    let sandbox = with_tasks([json!({"id": "demo-a", "acceptanceCriteria": all})]);
    assert!(sandbox.cub("task update a --remove-accept It").fails(1).contains("2. It rounds"));
    sandbox.cub("task update a --remove-accept 1 --remove-accept fast --edit-accept 2 'It floors' --accept New").ok();
    assert_eq!(
        task(&sandbox, "a")["acceptance_criteria"],
        json!(["It floors", "It prints", "New"])
    );
}

#[test]
fn a_dash_reads_standard_input_and_an_empty_one_clears_nothing() {
    let sandbox = three();
    sandbox.sh(r"printf '\357\273\277One\r\n\r\n- two\r\n' | cub task update a -d -").ok();
    assert!(sandbox.cub("task update a -d -").fails(2).contains("empty"));
    assert!(sandbox.sh("echo x | cub task update a -d - --notes -").fails(2).contains("only one"));
    assert_eq!(task(&sandbox, "a")["description"], "One\n\n- two");
}

#[test]
fn replacing_notes_says_what_was_lost() {
    let sandbox = with_tasks([json!({"id": "demo-a", "notes": "Keep this\n\nTried a mutex"})]);
    let said = sandbox.cub("task update a --notes 'Keep this, and more'").stderr;
    assert!(said.contains("Tried a mutex") && !said.contains("Keep this"), "{said}");
    assert_eq!(sandbox.cub("task update a --notes 'Keep this, and more still'").stderr, "");
}

#[test]
fn a_near_due_date_moves_a_task_up_within_its_priority_and_is_suggested() {
    let sandbox = with_tasks([
        json!({"id": "demo-plain"}),
        json!({"id": "demo-far", "due": "2026-09-01"}),
        json!({"id": "demo-epic", "issue_type": "epic"}),
        json!({"id": "demo-child", "parent": "demo-epic"}),
        json!({"id": "demo-late"}),
        json!({"id": "demo-urgent", "priority": 1}),
    ]);
    sandbox.cub("task update epic --due 3d").ok();
    sandbox.cub("task update late --due 2026-03-01").ok();
    assert_eq!(task(&sandbox, "epic")["due"], "2026-03-13");
    assert_eq!(listed(&sandbox, "ready"), "urgent late child plain far");
    assert_eq!(listed(&sandbox, "ready --sort due"), "late child far urgent plain");
    assert!(sandbox.cub("task list").ok().contains("2026-03-01 (overdue)"));
    assert!(sandbox.cub("status --agent").ok().contains("1 task past the due date"));
    let advice = sandbox.cub("suggest --agent").ok();
    assert!(advice.contains("was due on 2026-03-01"), "{advice}");
    assert!(advice.contains("demo-epic is due on 2026-03-13"), "{advice}");

    assert!(sandbox.cub("task update late --due someday").fails(2).contains("tomorrow"));
    assert_eq!(sandbox.cub("task update late --due '' --json").json()["due"], Value::Null);
}

#[test]
fn lists_filter_sort_and_stop_and_search_reads_every_text() {
    let sandbox = with_tasks([
        json!({"id": "demo-a", "title": "Zebra", "assignee": "ada", "updated_at": "2026-01-01T00:00:00Z", "notes": "A mutex"}),
        json!({"id": "demo-b", "title": "apple", "priority": 0, "updated_at": "2026-03-10T09:00:00Z", "acceptanceCriteria": ["No MUTEX"], "assignee": "tester"}),
        json!({"id": "demo-c", "title": "Mango", "priority": 1, "updated_at": "2026-03-09T09:00:00Z", "dependsOn": ["demo-a"], "assignee": "ada"}),
    ]);
    for (command, ids) in [
        ("list --assignee ada", "a c"),
        ("list --assignee me", "b"),
        ("ready --assignee Ada", "a"),
        ("blocked --assignee bob", ""),
        ("list --priority 0,high", "b c"),
        ("list --since 4h", "b"),
        ("list --since yesterday --sort title", "b c"),
        ("list --sort updated --limit 2", "b c"),
        ("ready -n 1", "b"),
        ("search mutex", "a b"),
    ] {
        assert_eq!(listed(&sandbox, command), ids, "{command}");
    }
    let shown = sandbox.cub("task list --agent").ok();
    assert!(shown.contains("| Assignee |") && !shown.contains("| Due |"), "{shown}");
}

#[test]
fn the_editor_changes_only_what_was_edited() {
    let line = json!({"id": "demo-a", "description": "Old", "labels": ["x"], "acceptanceCriteria": ["One", "Two"], "own": 1});
    let sandbox = with_tasks([line]);
    let before = sandbox.read(".cub/tasks.jsonl");
    assert!(edit(&sandbox, "true").ok().starts_with("Nothing to change"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);

    let script = sed("s/P2/high/; s/^labels: x/labels: y/; s/^Old/New/; /^- One/d; s/$/\r/");
    edit(&sandbox, &format!("cub task update a --title Meanwhile -l z; {script}")).ok();
    let stored = &sandbox.stored_tasks()[0];
    assert_eq!(
        json!(
            ["title", "priority", "labels", "description", "acceptanceCriteria", "own"]
                .map(|key| &stored[key])
        ),
        json!(["Meanwhile", "P1", ["z", "y"], "New", ["Two"], 1])
    );
}

#[test]
fn an_edit_that_cannot_be_applied_keeps_its_text() {
    let sandbox = three();
    for (script, why) in [
        (sed("s/^title.*/title: Mine/; s/P2/P9/"), "is no priority"),
        (sed("s/^title.*/title: Mine/; /^--- Notes/d"), "is missing"),
        (sed("s/^title.*/title: Mine/") + "; exit 3", "nothing was changed"),
        (sed("s/^title.*/title: Mine/") + "; cub task update a --title Hers", "meanwhile"),
    ] {
        let said = edit(&sandbox, &script).fails(1 + i32::from(why == "is no priority"));
        let kept = said.split("Your text is kept in ").nth(1).unwrap_or_else(|| panic!("{said}"));
        assert!(said.contains(why) && sandbox.read(kept.trim()).contains("Mine"), "{said}");
        assert_ne!(task(&sandbox, "a")["title"], "Mine");
    }
}

#[test]
fn an_agent_gets_no_editor() {
    let sandbox = three();
    for agent in ["CLAUDECODE=1", "CUB_RUN_ACTIVE=1"] {
        let said = sandbox.sh(&format!("{agent} EDITOR='touch opened' cub task edit a")).fails(2);
        assert!(said.contains("cub task update demo-a") && !sandbox.root.join("opened").exists());
    }
}

#[test]
fn today_is_the_callers_day_wherever_the_daemon_started() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    let zones = ["AAA-14", "BBB+12"];
    let days = zones.map(|zone| {
        sandbox.set("TZ", zone);
        sandbox.cub("task create Pay --due today --json").json()["due"].take()
    });
    sandbox.cub("daemon stop").ok();
    for zone in zones {
        sandbox.set("TZ", zone);
        assert_eq!(sandbox.cub("daemon status --json").code, 1, "{zone}");
    }
    assert!(days[0].as_str().unwrap() > days[1].as_str().unwrap(), "{days:?}");
}
