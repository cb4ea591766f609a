//! Plans that are very deep or very large.

use crate::support::{Sandbox, Transport};

const START: &str = "# Plan\n\n## Epic: E\n\n### Task: A\n\n";

#[test]
fn nesting_past_the_limit_is_refused_with_its_line() {
    let sandbox = Sandbox::new(Transport::Pipe);
    for marker in ["- ", "1. ", "> ", "> + "] {
        sandbox.write("plan.md", format!("{START}{}x\n", marker.repeat(30_000)));
        let refusal = sandbox.cub("stage plan.md --dry-run").fails(1);
        assert!(
            refusal.contains("line 7: this list or quote is nested past the limit"),
            "{refusal}"
        );
        sandbox.write("plan.md", format!("{START}{}x\n", marker.repeat(50)));
        sandbox.cub("stage plan.md --dry-run").ok();
    }
}

#[test]
fn too_many_tasks_are_refused() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write("plan.md", START.to_owned() + &"### Task: B\n".repeat(9_999));
    assert!(sandbox.cub("stage plan.md").fails(1).contains("may have 10000 epics and tasks"));
}

#[test]
fn a_large_plan_that_is_reworded_and_reordered_keeps_every_task() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let stage = |verb: &str, numbers: Vec<u32>| {
        let task = |number: u32| format!("### Task: {verb} the handler for route r{number}\n\n");
        sandbox
            .write("plan.md", START.to_owned() + &String::from_iter(numbers.into_iter().map(task)));
        sandbox.cub("stage plan.md").ok();
        let routes = sandbox
            .stored_tasks()
            .into_iter()
            .map(|task| (task["id"].clone(), task["title"].as_str().unwrap().replace(verb, "Do")));
        routes.collect::<Vec<_>>()
    };
    assert_eq!(stage("Write", (0..200).collect()), stage("Build", (0..200).rev().collect()));
}
