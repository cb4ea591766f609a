//! `-C`, and `cub projects`.

use serde_json::json;

use crate::run::stand_in::{StandIn, tasks};
use crate::support::{Sandbox, Transport};

#[test]
fn any_command_runs_as_if_started_in_another_folder() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    let outside = |line| project.cub_in("..", line);
    for line in ["-C demo status", "-Cdemo status"] {
        assert!(outside(line).ok().starts_with("demo on main."), "{line}");
    }
    assert!(outside("task list -C demo").fails(2).contains("'-C'"));
    assert_eq!(outside("-C demo ready --json").json()[0]["id"], "a");
    outside("-C demo export --output out.jsonl").ok();
    assert!(project.has("out.jsonl"));
    outside("-C demo run --once").ok();
    assert_eq!(project.state("a"), "closed");
    assert!(outside("-C nowhere status").fails(1).contains("cannot go to nowhere"));
}

#[test]
fn each_project_has_one_line_from_anywhere() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    assert!(sandbox.cub("projects").ok().starts_with("0 projects."));
    sandbox.sh("for name in shop blog gone; do git init -q $name; done").ok();
    sandbox
        .sh("cub -C shop init && cub -C blog init --private && cub -C gone init && rm -rf gone")
        .ok();
    sandbox
        .sh("cd shop; cub task create Pay --due 2020-01-01; git add -A; git commit -qm Start")
        .ok();
    sandbox.sh("cd shop; git worktree add -q ../side; cub -C ../side task create Other").ok();

    let projects = sandbox.cub("projects --json").json();
    let facts = projects.as_array().unwrap().iter().map(|it| {
        json!([it["name"], it["branch"], it["private"], it["states"]["ready"], it["overdue"]])
    });
    assert_eq!(
        json!(Vec::from_iter(facts)),
        json!([["blog", "main", true, 0, 0], ["shop", "main", false, 1, 1]])
    );
    assert!(sandbox.cub_in("side", "status").ok().starts_with("shop on side."));
    assert!(!sandbox.root.join(".cub").exists());
}
