use serde_json::json;

use super::{records, show};
use crate::support::{Sandbox, Transport};

fn project() -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks([
        json!({ "id": "e", "issue_type": "epic", "created_at": "2026-01-01T10:00:00" }),
        json!({ "id": "a", "parent": "e", "blocks": ["b"], "priority": "P0", "acceptanceCriteria": ["One", "Two"] }),
        json!({ "id": "b", "type": "bugfix", "status": "retry" }),
        json!({ "id": "c", "labels": ["ui", "on-hold"], "depends_on": ["a"] }),
        json!({ "id": "d" }),
    ]);
    sandbox.cub("task close d -r 'All done'").ok();
    sandbox
}

#[test]
fn beads_gets_its_own_words() {
    let exported = records(&project().cub("export").ok());
    assert_eq!(exported[4]["created_at"], "2026-01-01T10:00:00Z");
    let b = json!({
        "id": "b", "title": "Title of b", "status": "open", "priority": 2, "issue_type": "bug",
        "dependencies": [{ "issue_id": "b", "depends_on_id": "a", "type": "blocks" }],
    });
    assert_eq!(exported[1], b);
    assert_eq!(
        (&exported[2]["status"], &exported[2]["labels"]),
        (&json!("deferred"), &json!(["ui"]))
    );
    assert_eq!(exported[3]["close_reason"], "All done");
}

#[test]
fn either_format_carries_the_backlog_to_another_project() {
    let from = project();
    for format in ["beads", "cub"] {
        let to = Sandbox::new(Transport::Pipe);
        let report =
            from.cub(&format!("export -f {format} -o {}/moved --json", to.root.display())).json();
        assert_eq!(report["tasks"], 5);
        assert_eq!(to.cub("import moved --json").json()["files"][0]["format"], format);
        for id in ["e", "a", "b", "c", "d"] {
            let (before, after) = (show(&from, id), show(&to, id));
            for key in [
                "title",
                "state",
                "unblocks",
                "priority",
                "parent",
                "labels",
                "acceptance_criteria",
                "notes",
            ] {
                assert_eq!(before[key], after[key], "{format}: {key} of {id}");
            }
        }
    }
    assert_eq!(from.cub("export --json").json().as_array().unwrap().len(), 5);
}

#[test]
fn the_backlog_is_not_overwritten_with_its_export() {
    let sandbox = project();
    let before = sandbox.read(".cub/tasks.jsonl");
    assert!(sandbox.cub("export -o .cub/tasks.jsonl").fails(2).contains("the backlog itself"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);
}

#[test]
fn neither_the_settings_nor_issues_that_only_beads_has_are_overwritten() {
    let sandbox = project();
    sandbox.write(".beads/issues.jsonl", "{\"id\": \"a\"}\n");
    sandbox.cub("export -o .beads/issues.jsonl").ok();
    sandbox.write(".beads/issues.jsonl", "{\"id\": \"theirs\"}\n");
    assert!(sandbox.cub("export -o .beads/issues.jsonl").fails(1).contains("such as theirs"));
    assert!(sandbox.cub("export -o .cub/config.json").fails(2).contains("cub's own"));
}

#[test]
fn no_file_of_the_store_is_exported_over() {
    let sandbox = project();
    sandbox.write(".cub/route-log.jsonl", "{}\n");
    sandbox.sh("ln -s .cub/route-log.jsonl link").ok();
    for file in [".cub/route-log.jsonl", ".cub/ledger/index.jsonl", ".cub/deleted.jsonl", "link"] {
        assert!(sandbox.cub(&format!("export -o {file}")).fails(2).contains("cub's own"), "{file}");
    }
    sandbox.cub_in(".cub", "export -o ../backlog.jsonl").ok();
    sandbox.cub("export -o .cub/backup.jsonl").ok();
}

#[test]
fn an_export_may_be_kept_in_the_store_under_a_name_of_its_own() {
    let sandbox = project();
    sandbox.write(".cub/backup/skills/cub.md", "Mine\n");
    let free = ["backup.json", "backup/tasks.bak", "local/x.json", "ledger/tasks-snapshot.jsonl"];
    for file in free.repeat(2) {
        sandbox.cub(&format!("export -o .cub/{file}")).ok();
    }
    for file in [
        "backup/skills/cub.md",
        "branches.json",
        "ledger/by-task/x.json",
        "local/journal.db",
        "local/write.lock",
    ] {
        assert!(
            sandbox.cub(&format!("export -o .cub/{file}")).fails(2).contains("cub's own"),
            "{file}"
        );
    }
}

#[test]
fn notes_that_follow_a_close_stay_notes_and_keep_their_order() {
    let from = Sandbox::new(Transport::Pipe);
    let (closed, later) = ("2026-01-01T10:00:00Z", "2026-01-02T10:00:00Z");
    let cases = [
        ("Used UTC", "\n\nHalf done\n\n[Merged: then] Replaced status", later),
        ("Used UTC", "\n\nHalf done", later),
        ("Used UTC", "\n\n[Merged: then] Replaced status", closed),
        ("Used UTC\n\nIt is simpler", "", closed),
    ];
    from.write_tasks(cases.iter().enumerate().map(|(number, (reason, rest, updated))| {
        json!({
            "id": format!("t{number}"), "status": "closed", "closed_at": closed, "updated_at": updated,
            "notes": format!("[Closed: {closed}] {reason}{rest}"),
        })
    }));
    let (exported, to) = (from.cub("export").ok(), Sandbox::new(Transport::Pipe));
    to.write("moved.jsonl", &exported);
    to.cub("import moved.jsonl").ok();
    for (record, (reason, ..)) in records(&exported).iter().zip(cases) {
        let id = record["id"].as_str().unwrap();
        assert_eq!(record["close_reason"], reason, "{id}");
        assert_eq!(show(&to, id)["notes"], show(&from, id)["notes"]);
    }
    assert_eq!(records(&to.cub("export").ok()), records(&exported));
}

#[test]
fn the_time_of_a_claim_is_neither_exported_nor_imported() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let import = |status: &str, title: &str, day: u8| {
        let time = format!("2036-01-0{day}T00:00:00Z");
        let line = json!({ "id": "a", "title": title, "status": status, "updated_at": time, "claimed_at": time });
        sandbox.write("in.jsonl", line.to_string());
        sandbox.cub("import in.jsonl").ok();
    };
    let claimed_at = || records(&sandbox.read(".cub/tasks.jsonl"))[0].get("claimed_at").cloned();
    sandbox.write_tasks([]);
    import("in_progress", "Some work", 1);
    assert_eq!(claimed_at(), None);

    sandbox.cub("task update a --status open").ok();
    sandbox.cub("task claim a").ok();
    let ours = claimed_at();
    assert!(ours.is_some());
    for format in ["beads", "cub"] {
        assert!(!sandbox.cub(&format!("export --format {format}")).ok().contains("claimed_at"));
    }
    import("in_progress", "Some more work", 2);
    assert_eq!((&show(&sandbox, "a")["title"], claimed_at()), (&json!("Some more work"), ours));
    import("closed", "Some more work", 3);
    assert_eq!((&show(&sandbox, "a")["status"], claimed_at()), (&json!("closed"), None));
}
