//! `cub suggest`: every source, with each command run as a person would paste it.

mod corpus;
mod git;

use serde_json::{Value, json};

use crate::hooks::{payload, send};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

const NOW: &str = "2026-03-10T12:00:00Z";

/// A project that is set up well, on a day that stands still.
fn project(transport: Transport) -> Sandbox {
    let mut sandbox = Sandbox::bare(transport);
    sandbox.set("CUB_NOW", NOW);
    sandbox.cub("init").ok();
    sandbox
}

fn all(sandbox: &Sandbox) -> Vec<Value> {
    serde_json::from_value(sandbox.cub("suggest --all --json").json()["suggestions"].take())
        .unwrap()
}

fn of_kind(sandbox: &Sandbox, kind: &str) -> Option<Value> {
    all(sandbox).into_iter().find(|suggestion| suggestion["kind"] == kind)
}

/// Checks that there is such a suggestion, with this rationale, and runs its command.
#[track_caller]
fn follow(sandbox: &Sandbox, kind: &str, rationale: &str) -> String {
    let suggestion =
        of_kind(sandbox, kind).unwrap_or_else(|| panic!("no {kind} in {:#?}", all(sandbox)));
    assert_eq!(suggestion["rationale"], rationale);
    sandbox.sh(suggestion["command"].as_str().unwrap()).ok()
}

fn backlog() -> Vec<Value> {
    vec![
        json!({"id": "demo-done", "issue_type": "epic"}),
        json!({"id": "demo-d1", "parent": "demo-done", "status": "closed", "closed_at": "2026-03-06T00:00:00Z"}),
        json!({"id": "demo-empty", "issue_type": "epic"}),
        json!({"id": "demo-urgent", "priority": 0, "title": "Stop | the\nleak", "updated_at": NOW}),
        json!({"id": "demo-root", "priority": 1, "updated_at": "2026-03-01T00:00:00Z"}),
        json!({"id": "demo-mid", "dependsOn": ["demo-root"]}),
        json!({"id": "demo-leaf", "dependsOn": ["demo-mid"]}),
        json!({"id": "demo-small", "priority": 3, "labels": ["complexity:low"]}),
        json!({"id": "demo-x", "dependsOn": ["demo-y"]}),
        json!({"id": "demo-y", "dependsOn": ["demo-x"]}),
    ]
}

#[test]
fn task_advice_is_ranked_by_the_formula_in_every_format() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        sandbox.write_tasks(backlog());
        let report = sandbox.cub("suggest --agent").ok();
        assert_agent_envelope(&report);
        insta::allow_duplicates! {
            insta::assert_snapshot!("agent", report);
            insta::assert_snapshot!("terminal", sandbox.cub("suggest --all").ok());
            insta::assert_snapshot!("json", sandbox.cub("suggest -n 1 --json").ok());
        }
        for suggestion in all(&sandbox) {
            sandbox.sh(suggestion["command"].as_str().unwrap()).ok();
        }
        assert_eq!(of_kind(&sandbox, "stale_epic"), None);
    }
}

#[test]
fn only_advice_that_a_person_saw_on_an_earlier_day_ranks_lower() {
    let mut sandbox = project(Transport::Pipe);
    sandbox.write_tasks(backlog());
    let best = |sandbox: &Sandbox| all(sandbox)[0]["target"].take();
    sandbox.cub("suggest --agent").ok();
    sandbox.cub_with("suggest", |command| _ = command.env("CLAUDECODE", "1")).ok();
    sandbox.set("CUB_NOW", "2026-03-11T09:00:00Z");
    assert_eq!(best(&sandbox), "demo-root");

    let first = sandbox.cub("suggest -n 1").ok();
    assert_eq!(sandbox.cub("suggest -n 1").ok(), first);
    sandbox.set("CUB_NOW", "2026-03-12T00:01:00Z");
    assert_eq!(best(&sandbox), "demo-done");
    assert_eq!(
        of_kind(&sandbox, "unblocks_most").unwrap()["ranking"],
        json!({"score": 0.5625, "base": 0.75, "urgency": 1.5, "recency": 0.5})
    );
    sandbox.write(".cub/local/suggestions-shown.json", "{damaged");
    assert_eq!(best(&sandbox), "demo-root");
}

#[test]
fn an_empty_project_gets_a_first_step_with_no_git_no_commits_and_no_remote() {
    for script in ["true", "git init -q", "git init -q && git commit -q --allow-empty -m Start"] {
        let sandbox = Sandbox::bare(Transport::Pipe);
        sandbox.sh(script).ok();
        sandbox.cub("init").ok();
        assert_eq!(sandbox.cub("suggest").stderr, "");
        assert_eq!(all(&sandbox)[0]["kind"], "first_step", "{script}");
        for suggestion in all(&sandbox) {
            sandbox.sh(suggestion["command"].as_str().unwrap()).ok();
        }
        assert_eq!(all(&sandbox)[0]["kind"], "next_task");
    }
}

#[test]
fn hostile_ids_and_huge_titles_stay_within_the_envelope_and_the_command() {
    let sandbox = project(Transport::Pipe);
    let id = "-x; touch 'owned'";
    let epics = (0..200).flat_map(|n| {
        let epic = format!("demo-epic-with-a-long-name-{n}");
        [
            json!({"id": epic, "issue_type": "epic"}),
            json!({"id": format!("demo-{n}"), "parent": epic, "status": "closed"}),
        ]
    });
    sandbox.write_tasks(
        epics.chain([json!({"id": id, "priority": 0, "title": "語|\n".repeat(5000)})]),
    );
    let report = sandbox.cub("suggest --agent").ok();
    assert_agent_envelope(&report);
    assert!(
        report.contains(of_kind(&sandbox, "stale_epic").unwrap()["command"].as_str().unwrap()),
        "{report}"
    );
    follow(&sandbox, "p0_ready", "The only ready P0 task");
    assert!(!sandbox.root.join("owned").exists());
}

#[test]
fn a_claim_whose_session_ended_can_be_taken_over() {
    let sandbox = project(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "demo-a"})]);
    let hook = |event| send(&sandbox, &payload(&sandbox, event, json!({"session_id": "gone"})));
    hook("SessionStart");
    sandbox.sh("CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=gone cub task claim demo-a").ok();
    assert_eq!(of_kind(&sandbox, "abandoned_claim"), None);
    hook("SessionEnd");
    follow(
        &sandbox,
        "abandoned_claim",
        "P2, claimed by claude session gone, which has ended or gone silent",
    );
    assert_eq!(of_kind(&sandbox, "abandoned_claim"), None);
}

#[test]
fn the_ledger_shows_costs_out_of_the_ordinary_and_repeated_failures() {
    let sandbox = project(Transport::Socket);
    sandbox.write_tasks([json!({"id": "demo-hard", "status": "retry"})]);
    let days = ["02-20", "02-21", "02-27", "02-28", "03-01"].map(|day| (day, 0.5));
    for (day, cost) in days.into_iter().chain([("03-09", 6.0)]) {
        let entry = json!({"id": format!("demo-{day}"), "title": "x", "cost_usd": cost, "completed_at": format!("2026-{day}T10:00:00Z")});
        sandbox.write(format!(".cub/ledger/by-task/demo-{day}.json"), entry.to_string());
    }
    let attempt = |number| json!({"attempt_number": number, "run_id": format!("run-{number}"), "success": false, "error_summary": "tests fail"});
    let failing = json!({"version": 1, "id": "demo-hard", "title": "x", "attempts": [attempt(1), attempt(2)]});
    sandbox.write(".cub/ledger/by-task/demo-hard.json", failing.to_string());

    let task = follow(
        &sandbox,
        "costly_task",
        "It cost $6.00, 12.0 times the median of $0.50 over 5 other tasks",
    );
    let week = follow(
        &sandbox,
        "costly_week",
        "The last 7 days cost $6.00, 4.8 times the median of $1.25 over 2 earlier weeks",
    );
    assert!(task.contains("$6.00") && week.contains("$6.00"), "{task}{week}");
    follow(
        &sandbox,
        "repeated_failure",
        "Its last 2 attempts failed, and it has cost $0.00: tests fail",
    );
}

#[test]
fn a_milestone_takes_in_its_epics_tasks_and_what_they_wait_for() {
    let sandbox = project(Transport::Pipe);
    sandbox.write_tasks([
        json!({"id": "demo-epic", "issue_type": "epic", "labels": ["milestone:v1.1"]}),
        json!({"id": "demo-done", "parent": "demo-epic", "status": "closed", "labels": ["milestone:v1.1"]}),
        json!({"id": "demo-left", "parent": "demo-epic", "dependsOn": ["demo-outside"]}),
        json!({"id": "demo-outside", "priority": 3}),
        json!({"id": "demo-later", "priority": 1, "labels": ["milestone:v2.0"]}),
    ]);
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    sandbox.git("tag v1.0.0");
    follow(
        &sandbox,
        "milestone_blocker",
        "It blocks v1.1, which has 1 of 2 tasks left (1 blocked), waiting for 1 outside it",
    );
    assert_eq!(sandbox.cub("task show demo-outside --json").json()["status"], "in_progress");
    sandbox.cub("task hold demo-outside").ok();
    assert_eq!(
        of_kind(&sandbox, "milestone_blocker").unwrap()["command"],
        "cub task show demo-outside"
    );
    sandbox.cub("task close demo-outside demo-left").ok();
    assert_eq!(of_kind(&sandbox, "release_ready"), None, "the close is not committed");
    sandbox.git("switch -qc side");
    sandbox.commit_all("Close");
    assert_eq!(of_kind(&sandbox, "release_ready"), None, "the branch is not merged");
    sandbox.sh("git switch -q main && git merge -q side").ok();
    follow(&sandbox, "release_ready", "2 of 2 tasks closed in the milestone, and it has no tag");
    assert_eq!(sandbox.git("tag"), "v1.0.0\nv1.1.0\n");
    assert!(sandbox.cub("suggest -c release --agent").ok().contains("It blocks v2.0"));
}

#[test]
fn specs_and_plans_are_led_on_to_tasks() {
    let sandbox = project(Transport::Pipe);
    sandbox.write("specs/export.md", "# Export\n");
    assert_eq!(
        of_kind(&sandbox, "spec_without_plan").unwrap()["skill"],
        "/cub:plan specs/export.md"
    );
    let manifest = |status: &str, rest: &str| {
        let stages = json!({"orient": "complete", "architect": rest, "itemize": rest});
        let plan = json!({"slug": "export", "project": "demo", "status": status, "spec_file": "export.md", "stages": stages, "updated": NOW});
        sandbox.write("plans/export/plan.json", plan.to_string());
    };
    sandbox
        .write("plans/export/orientation.md", "# Orientation\n## Problem\nThere is no export.\n");
    manifest("in_progress", "pending");
    assert_eq!(of_kind(&sandbox, "spec_without_plan"), None);
    assert_eq!(of_kind(&sandbox, "first_step"), None);
    follow(&sandbox, "plan_unfinished", "1 of 3 stages complete, and architect is next");
    sandbox.write("plans/export/architecture.md", "# Architecture\n## Summary\nOne module.\n");
    sandbox.write("plans/export/itemized-plan.md", "# Itemized Plan: Export\n\n## Epic: demo-e - Export\n\n### Task: demo-e.1 - Write it\nPriority: 1\n");
    manifest("complete", "complete");
    follow(&sandbox, "plan_not_staged", "It is complete, with 1 task, and has not been staged");
    assert_eq!((of_kind(&sandbox, "plan_not_staged"), sandbox.stored_tasks().len()), (None, 2));
}

#[test]
fn a_setup_fault_comes_with_the_command_that_fixes_it() {
    let sandbox = project(Transport::Pipe);
    let faults = || sandbox.cub("suggest -c setup --json").json()["suggestions"].take();
    assert_eq!(faults(), json!([]));
    sandbox.sh("rm .claude/commands/cub.md").ok();
    sandbox.sh(faults()[0]["command"].as_str().unwrap()).ok();
    assert_eq!(faults(), json!([]));
    sandbox.write(".cub/tasks.jsonl", "a note\n".repeat(9));
    assert_eq!(faults().as_array().unwrap().len(), 1, "one check gives one suggestion");
}

#[test]
fn the_first_step_beside_another_backlog_is_to_import_it() {
    let sandbox = project(Transport::Pipe);
    sandbox.write(".beads/issues.jsonl", r#"{"id": "bd-1", "title": "Theirs"}"#);
    follow(
        &sandbox,
        "first_step",
        "The project has 0 tasks, and .beads/issues.jsonl has not been imported",
    );
    assert_eq!(all(&sandbox)[0]["target"], "bd-1");
}

#[test]
fn a_finished_epic_on_hold_is_left_open() {
    let sandbox = project(Transport::Pipe);
    sandbox.write_tasks(backlog());
    sandbox.cub("task hold demo-done").ok();
    assert_eq!(of_kind(&sandbox, "stale_epic"), None);
}
