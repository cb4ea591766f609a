//! Real backlogs give the known answers. Those from beads are with the import tests.

use serde_json::json;

use crate::support::{Sandbox, Transport, corpus, finish};

#[test]
#[ignore = "needs the corpus"]
fn the_python_project_opens_whole_and_init_adopts_it() {
    let sandbox = Sandbox::bare(Transport::Socket);
    sandbox.copy_python_project();
    let tasks = sandbox.read(".cub/tasks.jsonl");
    sandbox.cub("init").ok();
    let status = sandbox.cub("status --json");
    assert_eq!(status.stderr, "");
    let status = status.json();
    assert_eq!(
        status["states"],
        json!({"closed": 86, "in_progress": 0, "ready": 50, "blocked": 0, "on_hold": 0})
    );
    assert_eq!(
        (&status["epic_count"], &status["ledger"]["tasks_in_ledger"]),
        (&json!(28), &json!(281))
    );
    assert!(!sandbox.cub("task ready --agent").ok().contains("Highest impact"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), tasks);
    assert!(sandbox.create("New").starts_with("cub-"));
}

#[test]
#[ignore = "needs the corpus, its tools and Python"]
fn the_synthetic_backlog_gives_its_answers() {
    let sandbox = Sandbox::new(Transport::Socket);
    let backlog = finish(
        std::process::Command::new("python3")
            .arg(corpus().join("../tools/make-backlog"))
            .arg("1000"),
        b"",
    );
    sandbox.write(".cub/tasks.jsonl", backlog.ok());
    let status = sandbox.cub("status --json").json();
    assert_eq!(
        status["states"],
        json!({"closed": 571, "in_progress": 0, "ready": 109, "blocked": 272, "on_hold": 0})
    );
    assert_eq!(status["epic_count"], 48);
    assert!(
        sandbox.cub("task ready --agent").ok().contains("gen-334 unblocks 17 downstream tasks")
    );
}
