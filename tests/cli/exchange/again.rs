//! Importing a backlog that was imported before, and has changed on both sides.

use serde_json::{Value, json};

use super::{EARLY, LATE, bead, edge, jsonl, records, show};
use crate::support::{Outcome, Sandbox, Transport};

/// After the first import, and before any edit that a test makes.
const MEANWHILE: &str = "2025-06-01T00:00:00Z";

fn import(sandbox: &Sandbox, beads: &[Value]) -> Outcome {
    sandbox.write("../in.jsonl", jsonl(beads));
    sandbox.cub("import ../in.jsonl --json")
}

fn three(fields: Value) -> Vec<Value> {
    ["b-1", "b-2", "b-3"].map(|id| bead(id, fields.clone())).into()
}

fn fields(sandbox: &Sandbox, id: &str, keys: &[&str]) -> Value {
    let task = show(sandbox, id);
    keys.iter().map(|key| task[key].clone()).collect()
}

/// As a tool does that drops the keys which it does not know.
fn forget_imports(sandbox: &Sandbox) {
    sandbox.write_tasks(sandbox.stored_tasks().into_iter().map(|mut task| {
        task.as_object_mut().unwrap().shift_remove("imported").unwrap();
        task
    }));
}

fn edit_three(sandbox: &Sandbox) {
    sandbox
        .sh("cub task label add b-1 mine && cub task dep add b-2 b-1 && cub task update b-2 -d words && cub task close b-3")
        .ok();
}

#[track_caller]
fn assert_three_are_edited_and_urgent(sandbox: &Sandbox) {
    assert_eq!(fields(sandbox, "b-1", &["priority", "labels"]), json!(["P1", ["a", "mine"]]));
    assert_eq!(
        fields(sandbox, "b-2", &["priority", "depends_on", "description"]),
        json!(["P1", ["b-1"], "words"])
    );
    assert_eq!(fields(sandbox, "b-3", &["priority", "status"]), json!(["P1", "closed"]));
}

#[test]
fn a_change_there_undoes_none_here_whichever_came_first_even_in_a_clone() {
    for time in [MEANWHILE, LATE] {
        let mut sandbox = Sandbox::initialised(Transport::Pipe);
        import(&sandbox, &three(json!({ "labels": ["a", "b"] }))).ok();
        edit_three(&sandbox);
        sandbox.cub("task label remove b-1 b").ok();
        sandbox.commit_all("Edit");
        sandbox.git("clone -q . ../clone");
        sandbox.root = sandbox.top().join("clone");

        let newer = three(json!({ "labels": ["a", "b"], "priority": 1, "updated_at": time }));
        let outcome = import(&sandbox, &newer);
        assert_eq!(outcome.stderr, "");
        assert_eq!(outcome.json()["updated"], 3);
        assert_three_are_edited_and_urgent(&sandbox);
        let merged = sandbox.read(".cub/tasks.jsonl");
        assert!(!merged.contains("[Merged"), "{merged}");
        let repeat = import(&sandbox, &newer).json();
        assert_eq!((&repeat["unchanged"], &repeat["skipped"]), (&json!(3), &json!(0)));
        import(&sandbox, &three(json!({}))).ok();
        assert_eq!(sandbox.read(".cub/tasks.jsonl"), merged, "after a repeat, and an older file");
    }
}

#[test]
fn an_import_that_git_undid_can_be_made_again() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    import(&sandbox, &three(json!({}))).ok();
    sandbox.commit_all("Import");
    for _ in 0..2 {
        assert_eq!(
            import(&sandbox, &three(json!({ "priority": 0, "updated_at": LATE }))).json()["updated"],
            3
        );
        sandbox.sh("git reset -q --hard && git clean -qfdx").ok();
    }
}

#[test]
fn lists_and_notes_keep_both_changes_and_a_clash_is_noted() {
    let sandbox = Sandbox::new(Transport::Pipe);
    import(
        &sandbox,
        &[bead("b-1", json!({ "notes": "Theirs", "labels": ["old"], "assignee": "ann" }))],
    )
    .ok();
    sandbox.cub("task update b-1 --append-notes Mine --add-label ours -d Ours").ok();
    let newer = json!({
        "notes": "Theirs, longer", "labels": ["new"], "description": "Later",
        "status": "closed", "close_reason": "Done", "updated_at": LATE,
    });
    let warnings = import(&sandbox, &[bead("b-1", newer)]).stderr;
    for part in ["removes the label `old` from b-1", "both sides changed the description of b-1"] {
        assert!(warnings.contains(part), "{warnings}");
    }
    assert_eq!(
        fields(&sandbox, "b-1", &["labels", "description", "assignee", "status"]),
        json!([["ours", "new"], "Later", null, "closed"])
    );
    let notes = show(&sandbox, "b-1")["notes"].as_str().unwrap().to_owned();
    assert!(notes.starts_with("Mine\n\nTheirs, longer\n\n[Closed] Done\n\n[Merged"), "{notes}");
    assert!(notes.ends_with("Replaced description: Ours"), "{notes}");
    assert_eq!(sandbox.cub("export --json").json()[0]["close_reason"], "Done");
}

#[test]
fn with_no_earlier_import_known_nothing_of_ours_is_lost() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let backlog = |fields: Value| {
        let mut closed = bead("b-4", fields.clone());
        closed["status"] = "closed".into();
        [three(fields), vec![closed]].concat()
    };
    import(&sandbox, &backlog(json!({ "labels": ["a"] }))).ok();
    edit_three(&sandbox);
    sandbox.sh("cub task update b-1 -p 4 && cub task reopen b-4 -r Broken").ok();
    forget_imports(&sandbox);

    import(&sandbox, &backlog(json!({ "labels": ["a"], "priority": 1, "updated_at": LATE }))).ok();
    assert_three_are_edited_and_urgent(&sandbox);
    assert!(show(&sandbox, "b-1")["notes"].as_str().unwrap().ends_with("Replaced priority: P4"));
    assert_eq!(show(&sandbox, "b-4")["status"], "open");
}

#[test]
fn an_import_that_changes_nothing_is_still_the_base_of_the_next() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let first = three(json!({ "labels": ["a"] }));
    import(&sandbox, &first).ok();
    sandbox.cub("task update b-1 -p 4 --remove-label a").ok();
    forget_imports(&sandbox);
    assert_eq!(import(&sandbox, &first).json()["updated"], 0);
    import(&sandbox, &three(json!({ "labels": ["a"], "title": "New title", "updated_at": LATE })))
        .ok();
    assert_eq!(
        fields(&sandbox, "b-1", &["title", "priority", "labels", "notes"]),
        json!(["New title", "P4", [], ""])
    );
}

#[test]
fn a_list_without_times_is_merged_too() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let story = |passes| {
        let stories =
            json!({ "userStories": [{ "id": "US-1", "title": "Log in", "passes": passes }] });
        sandbox.write("prd.json", stories.to_string());
        sandbox.cub("import").ok();
    };
    story(false);
    sandbox.cub("task label add US-1 mine").ok();
    story(true);
    assert_eq!(fields(&sandbox, "US-1", &["status", "labels"]), json!(["closed", ["mine"]]));
}

#[test]
fn what_beads_cannot_say_survives_a_round_trip_and_a_change() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([
        json!({ "id": "a", "blocks": ["b"], "issue_type": "bugfix", "status": "retry", "updated_at": EARLY }),
        json!({ "id": "b", "updated_at": EARLY }),
    ]);
    let mut exported = records(&sandbox.cub("export").ok());
    assert_eq!(import(&sandbox, &exported).json()["unchanged"], 2);
    for record in &mut exported {
        (record["priority"], record["updated_at"]) = (0.into(), LATE.into());
    }
    import(&sandbox, &exported).ok();
    let stored = sandbox.stored_tasks();
    let keys = ["priority", "blocks", "issue_type", "status"];
    assert_eq!(json!(keys.map(|key| &stored[0][key])), json!(["P0", ["b"], "bugfix", "retry"]));
    assert_eq!(show(&sandbox, "b")["depends_on"], json!([]));
}

#[test]
fn a_tombstone_deletes_no_task_that_was_edited_here() {
    let sandbox = Sandbox::new(Transport::Pipe);
    import(&sandbox, &three(json!({}))).ok();
    sandbox.cub("task update b-2 --append-notes Findings").ok();
    let report =
        import(&sandbox, &three(json!({ "status": "tombstone", "updated_at": LATE }))).json();
    assert_eq!(
        (&report["deleted"], &report["files"][0]["skipped"][0]["records"]),
        (&json!(2), &json!(["b-2"]))
    );
    assert_eq!(show(&sandbox, "b-2")["notes"], "Findings");
}

#[test]
fn a_waits_for_edge_blocks_and_is_exported_as_it_came() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let mut waits = edge("last", "waits-for", "e");
    waits["metadata"] = r#"{"gate":"all-children"}"#.into();
    let beads = [
        bead("e", json!({ "issue_type": "epic" })),
        bead("last", json!({ "dependencies": [waits] })),
    ];
    let exported = || records(&sandbox.cub("export").ok());
    import(&sandbox, &beads).ok();
    assert_eq!((&show(&sandbox, "last")["state"], exported()), (&json!("blocked"), beads.to_vec()));

    // A stored task that keeps the edge, and was never made to wait.
    sandbox.cub("task dep remove last e").ok();
    assert_eq!(exported()[1].get("dependencies"), None);
    forget_imports(&sandbox);
    assert_eq!(exported()[1]["dependencies"], beads[1]["dependencies"]);
    import(&sandbox, &beads).ok();
    assert_eq!(show(&sandbox, "last")["state"], "blocked");
}

#[test]
fn with_no_earlier_import_known_an_older_record_that_differs_is_named() {
    let sandbox = Sandbox::new(Transport::Pipe);
    import(&sandbox, &[bead("b-1", json!({}))]).ok();
    sandbox.cub("task label add b-1 mine").ok();
    forget_imports(&sandbox);
    let closed = json!({ "priority": 0, "status": "closed", "updated_at": MEANWHILE });
    let warning = import(&sandbox, &[bead("b-1", closed)]).stderr;
    for part in ["differs in b-1 (", "status closed", "priority P0"] {
        assert!(warning.contains(part), "{warning}");
    }
}

#[test]
fn a_change_that_was_exported_and_set_back_there_is_named() {
    // A clone that did not export can tell only if nothing else changed.
    for (is_exported_here, title) in [(true, Some("Another")), (false, None)] {
        let sandbox = Sandbox::new(Transport::Pipe);
        let mut record = bead("b-1", json!({ "priority": 2 }));
        import(&sandbox, &[record.clone()]).ok();
        sandbox.sh("cub task close b-1 && cub task update b-1 -p 0").ok();
        if is_exported_here {
            sandbox.cub("export").ok();
        }
        record["updated_at"] = LATE.into();
        title.into_iter().for_each(|title| record["title"] = title.into());
        let warning = import(&sandbox, &[record.clone()]).stderr;
        for part in ["differs in b-1 (", "status open", "priority P2"] {
            assert!(warning.contains(part), "{warning}");
        }
        assert_eq!(import(&sandbox, &[record]).stderr, "");
    }
}

#[test]
fn another_task_with_the_same_id_stops_the_import() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let record = |title, at| {
        format!("{}\n", json!({"id": "a-1", "title": title, "created_at": at, "updated_at": at}))
    };
    sandbox.write("ours.jsonl", record("Take payments", "2026-01-01T00:00:00Z"));
    sandbox.write("theirs.jsonl", record("Draw a logo", "2026-06-01T00:00:00Z"));
    sandbox.cub("import ours.jsonl").ok();
    let before = sandbox.read(".cub/tasks.jsonl");
    assert!(sandbox.cub("import theirs.jsonl").stderr.contains("an id belongs to another task"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);
}
