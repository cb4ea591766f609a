//! `cub doctor` after a merge that ran without the driver.

use serde_json::json;

use super::{diverge, merge_side, repository, tasks};
use crate::support::Sandbox;

fn without_driver() -> Sandbox {
    let sandbox = repository();
    sandbox.git("config --remove-section merge.cub");
    sandbox
}

#[test]
fn a_fresh_clone_is_told_that_it_lacks_the_driver() {
    let sandbox = repository();
    sandbox.git("clone -q . ../clone");
    let complaint = "this clone has no merge driver";
    assert!(!sandbox.cub("doctor --json").stdout.contains(complaint));
    assert!(sandbox.cub_in("../clone", "doctor --json").stdout.contains(complaint));
    sandbox.cub_in("../clone", "doctor --fix");
    assert!(!sandbox.cub_in("../clone", "doctor --json").stdout.contains(complaint));
    assert!(sandbox.git("-C ../clone config merge.cub.driver").starts_with("cub merge-driver"));
}

#[test]
fn conflict_markers_are_resolved_in_any_style_even_once_committed() {
    for (style, is_committed) in
        [("merge", false), ("diff3", true), ("zdiff3", false), ("merge", true)]
    {
        let sandbox = without_driver();
        sandbox.git(&format!("config merge.conflictStyle {style}"));
        let theirs =
            ["task close t1 -r Side", "task update t2 --add-label side", "task delete t4 --force"];
        diverge(
            &sandbox,
            &theirs,
            &["task close t1 -r Main", "task update t2 --add-label main", "task close t3"],
        );
        merge_side(&sandbox).fails(1);
        if is_committed {
            sandbox.commit_all("Oops");
        }
        let damaged = sandbox.read(".cub/tasks.jsonl");
        assert!(sandbox.cub("task create New").fails(1).contains("cub doctor --fix"));
        assert!(sandbox.cub("doctor --json").stdout.contains("conflict marker"));
        sandbox.cub("doctor --fix");

        let tasks = tasks(&sandbox);
        assert!(tasks.keys().eq(["t1", "t2", "t3", "t5"]), "{style}: {tasks:#?}");
        assert_eq!(tasks["t2"]["labels"], json!(["old", "side", "main"]));
        assert_eq!(
            (&tasks["t3"]["status"], tasks["t3"]["notes"].as_str().unwrap_or_default()),
            (&json!("closed"), "")
        );
        assert!(
            ["Side", "Main"]
                .iter()
                .all(|reason| tasks["t1"]["notes"].as_str().unwrap().contains(reason))
        );
        assert_eq!(sandbox.cub("ledger show t1 --json").json()["id"], "t1");
        assert_eq!(sandbox.read(".cub/local/repaired/tasks.jsonl"), damaged);
        assert_eq!(sandbox.sh("git grep -c '<<<<<<<' .cub").code, 1, "{style}");
        sandbox.cub("task create New").ok();
    }
}

#[test]
fn the_duplicates_of_a_union_merge_become_one_line() {
    let sandbox = without_driver();
    sandbox.write(".git/info/attributes", "tasks.jsonl merge=union\n");
    diverge(
        &sandbox,
        &["task close t1", "task update t2 --add-label side"],
        &["task update t2 --add-label main"],
    );
    merge_side(&sandbox).ok();
    assert_eq!(sandbox.stored_tasks().len(), 7);
    let findings = sandbox.cub("doctor").stdout;
    assert!(findings.contains("t2") && findings.contains("cub doctor --fix"), "{findings}");
    sandbox.cub("doctor --fix");

    let tasks = tasks(&sandbox);
    assert_eq!((tasks.len(), &tasks["t1"]["status"]), (5, &json!("closed")));
    assert_eq!(tasks["t2"]["labels"], json!(["old", "side", "main"]));
    assert_eq!(sandbox.cub("task list").stderr, "");
}

#[test]
fn a_deleted_task_that_a_union_merge_brought_back_is_named() {
    let sandbox = repository();
    let before = sandbox.read(".cub/tasks.jsonl");
    sandbox.cub("task delete t1 --force").ok();
    sandbox.write(".cub/tasks.jsonl", before + &sandbox.read(".cub/tasks.jsonl"));
    let outcome = sandbox.cub("doctor --fix --json");
    assert!(outcome.to_string().contains("cub task delete t1 --force"), "{outcome}");
}
