//! A run beside a person: their files, their closes, their tasks.

use serde_json::json;

use super::stand_in::{StandIn, tasks};

#[test]
fn a_persons_edits_neither_stop_a_run_nor_reach_its_commits() {
    let project = StandIn::new(tasks("a b"), json!({}), "cat README > $HOME/seen; finish");
    project.sh("echo staged >> README; git add README; echo more >> README; echo x > private").ok();
    // As a hook that formats and stages would.
    project.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -A\n");
    project.sh("chmod +x .git/hooks/pre-commit").ok();
    let events = project.run("--name r", 0);
    assert_eq!(events.attempts(), "a:closed b:closed");
    assert!(events.warnings().contains("uncommitted changes: README, private"), "{events:#?}");
    assert_eq!(project.note("seen"), "A project.\n");
    assert_eq!(project.git("status --porcelain --branch"), "## cub/run-r\nMM README\n?? private\n");
    assert_eq!(project.git("log --oneline main.. -- README private"), "");
}

#[test]
fn a_persons_close_ends_the_attempt_and_sets_its_work_aside() {
    let agent = "[ $id = b ] || { echo half > half; call m1; hang; }; finish";
    let project = StandIn::new(tasks("a b<a"), json!({}), agent);
    let running = project.spawn("");
    project.wait_for("hanging");
    assert!(project.cub("task close a -r 'Will not do'").stderr.contains("ends that attempt"));
    assert_eq!(running.end(0).attempts(), "a:interrupted b:closed");
    assert!(project.state("a") == "closed" && !project.has("half"));
    assert_eq!(project.git("show cub/a-attempt-1:half"), "half\n");
    let entry = project.entry("a");
    assert_eq!((&entry["cost_usd"], &entry["approach"]), (&json!(0.03), &json!("Will not do")));
    assert_ne!(entry["verification_status"], "pass");
    project.assert_no_survivors();
    project.assert_clean();
}

#[test]
fn an_agent_that_lost_cubs_variables_still_only_asks() {
    let agent =
        "touch x; env -u CUB_RUN_ID -u CUB_RUN_ACTIVE -u CUB_TASK_ID cub task close a; result";
    let project = StandIn::new(tasks("a"), json!({"checks": {"test": "! ls x"}}), agent);
    assert_eq!(project.run("", 1).attempts(), "a:check_failed");
    assert_eq!(project.state("a"), "ready");
}

#[test]
fn a_persons_task_is_left_unless_it_is_named_and_is_theirs_again_after_a_failure() {
    let backlog = vec![json!({"id": "a"}), json!({"id": "b", "assignee": "ana", "priority": 0})];
    let project = StandIn::new(backlog, json!({}), "[ $id$try = b1 ] || finish; result");
    let events = project.run("", 0);
    assert_eq!(events.attempts(), "a:closed");
    assert!(events.hints("complete").contains("`cub run --task b`"));
    project.run("--task b", 1);
    assert_eq!(project.task("b")["assignee"], "ana");
    assert_eq!(project.run("--task b", 0).attempts(), "b:closed");

    project.cub("task reopen a").ok();
    project.agent("touch again; finish");
    assert_eq!(project.run("", 0).attempts(), "a:closed");
}

#[test]
fn a_task_that_an_agent_creates_says_where_it_came_from_and_waits() {
    let agent = "[ $id != a ] || cub task create 'Rewrite it all' -p 0 >&2; finish";
    let project = StandIn::new(tasks("a"), json!({}), agent);
    assert_eq!(project.run("--name r", 0).attempts(), "a:closed");
    let listed = project.cub("task list --label from:a --json").json();
    let id = listed[0]["id"].as_str().unwrap();
    assert_eq!(project.state(id), "on_hold");
    assert!(project.task(id)["notes"].to_string().contains("in run r, while on a"));
    project.cub(&format!("task unhold {id}")).ok();
    assert_eq!(project.run("", 0).attempts(), format!("{id}:closed"));
}
