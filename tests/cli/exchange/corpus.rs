use std::collections::HashMap;

use serde_json::json;

use super::records;
use crate::support::{Sandbox, Transport, corpus};

fn imported(file: &str) -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.cub(&format!("import {}", corpus().join(file).display())).ok();
    sandbox
}

#[test]
#[ignore = "needs the corpus"]
fn each_backlog_gives_its_counts_and_its_top_unblocker() {
    let backlogs = [
        ("beads/cub.jsonl", [57, 336, 1, 28, 26, 0], Some(("cub-r6s.1", 3))),
        ("beads/ralph-tui.jsonl", [9, 109, 0, 4, 13, 0], Some(("ralph-tui-41q.1", 10))),
        ("beads/beads.jsonl", [97, 1987, 13, 72, 23, 1], Some(("bd-mol-1ip", 21))),
        ("python-cub/dot-cub/tasks.jsonl", [28, 86, 0, 50, 0, 0], None),
    ];
    for (file, [epics, closed, in_progress, ready, blocked, on_hold], top) in backlogs {
        let sandbox = imported(file);
        let states = json!({ "closed": closed, "in_progress": in_progress, "ready": ready, "blocked": blocked, "on_hold": on_hold });
        assert_eq!(sandbox.cub("status --json").json()["states"], states, "{file}");
        assert_eq!(
            sandbox.stored_tasks().iter().filter(|task| task["issue_type"] == "epic").count(),
            epics,
            "{file}"
        );
        let best = &sandbox.cub("task ready --by impact --json").json()[0];
        let found = (best["id"].as_str().unwrap(), best["unblocks"].as_u64().unwrap());
        assert_eq!(Some(found).filter(|(_, unblocks)| *unblocks > 0), top, "{file}");

        let before = sandbox.read(".cub/tasks.jsonl");
        let again = sandbox.cub(&format!("import {} --json", corpus().join(file).display())).json();
        assert_eq!(again["unchanged"], before.lines().count(), "{file}");
        assert!(sandbox.read(".cub/tasks.jsonl") == before, "{file}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn import_then_export_keeps_every_field_of_every_record() {
    for (file, count) in
        [("beads/cub.jsonl", 448), ("beads/ralph-tui.jsonl", 135), ("beads/beads.jsonl", 2193)]
    {
        let originals = records(&std::fs::read_to_string(corpus().join(file)).unwrap());
        let originals: HashMap<_, _> =
            originals.iter().map(|record| (&record["id"], record)).collect();
        let exported = records(&imported(file).cub("export --format beads").ok());
        assert_eq!(exported.len(), count, "{file}");
        for record in &exported {
            assert_eq!(record, originals[&record["id"]], "{file}");
        }
    }
}
