//! A run beside a person: their files, their closes, their tasks.

use serde_json::json;

use super::stand_in::{StandIn, tasks};
use crate::support::wait_until;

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
    assert_eq!(project.task(id)["waiting_for"], "approval");
    assert!(project.read(".cub/tasks.jsonl").contains("in run r, while on a"));
    project.cub(&format!("task unhold {id}")).ok();
    assert_eq!(project.run("", 0).attempts(), format!("{id}:closed"));
}

#[test]
fn no_advice_merges_over_an_ignored_file_of_the_persons() {
    let project = StandIn::new(tasks("a"), json!({}), ": > .gitignore; echo agent > local; finish");
    project.write(".gitignore", "local\n");
    project.commit_all("Ignore");
    project.write("local", "mine\n");
    let events = project.run("", 0);
    assert_eq!(
        (events.attempts(), project.read("local")),
        ("a:in_the_way".into(), "mine\n".into())
    );
    let hints = events.hints("task_end") + &events.hints("complete");
    assert!(!hints.contains("git merge"), "{hints}");
    let approval = project.cub("review approve a");
    assert!(approval.code == 1 && approval.stdout.contains("would overwrite"), "{approval}");
    assert_eq!(project.read("local"), "mine\n");
}

#[test]
fn a_run_can_be_watched_and_stopped_after_git_clean() {
    let project = StandIn::new(tasks("a b"), json!({}), "echo half > half; call m1; hang");
    project.cub("run --detach --name night").ok();
    project.wait_for("hanging");
    project.sh("git clean -qfdx");
    wait_until("it shows", || project.cub("run logs").stdout.contains("Started a"));
    wait_until("it stops", || project.cub("run stop --now").stdout.contains("night"));
    assert_eq!((project.started(), &project.entry("a")["cost_usd"]), ("a".into(), &json!(0.03)));
    project.assert_no_survivors();
}

#[test]
fn a_run_whose_worktree_is_removed_ends_and_its_cost_and_work_stay() {
    let agent = "trap 'call m2; exit' TERM; echo half > half; call m1; hang";
    let mut project = StandIn::new(tasks("a b"), json!({}), agent);
    project.git("worktree add -q ../other");
    let (main, other) = (project.root.clone(), project.top().join("other"));
    project.root.clone_from(&other);
    let running = project.spawn("");
    project.wait_for("hanging");
    wait_until("the spend shows", || project.cub("run status").stdout.contains("$0.03"));
    project.root = main;
    // In one step, as no removal is.
    project.sh("mv ../other ../gone; git worktree prune").ok();
    let events = running.end(1);
    let end = events.last("complete");
    assert_eq!(end["end_reason"], "its checkout was removed");
    assert_eq!(
        project.cub("ledger stats --json").json()["total_cost_usd"],
        end["spend"]["cost_usd"]
    );
    assert!(end["spend"]["cost_usd"].as_f64() >= Some(0.03), "{end}");
    assert_eq!(project.git("show cub/a-attempt-1:half"), "half\n");
    assert!(!other.exists());
    project.assert_no_survivors();
}
