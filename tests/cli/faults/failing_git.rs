//! A git that fails or hangs is never taken to have said no.

use serde_json::json;

use crate::run::stand_in::{StandIn, tasks};
use crate::support::{Outcome, Sandbox};

/// Runs cub with a git whose call number `call` does `fault` instead. `None` if it made fewer.
fn with_fault(project: &Sandbox, call: usize, fault: &str, arguments: &str) -> Option<Outcome> {
    let real = project.sh("command -v git").ok();
    let calls = project.home.join("git-calls");
    let _ = std::fs::remove_file(&calls);
    let script = format!(
        r#"echo "$*" | tr -d '\n' >> "$HOME/git-calls"; echo >> "$HOME/git-calls"
        if [ $(wc -l < "$HOME/git-calls") = {call} ]; then {fault}; fi
        exec {} "$@""#,
        real.trim()
    );
    project.install_script("git", &script);
    let outcome = project.cub(arguments);
    std::fs::remove_file(project.top().join("bin/git")).unwrap();
    let calls = std::fs::read_to_string(calls).unwrap();
    (calls.lines().count() >= call).then_some(outcome)
}

const FAIL: &str = "echo 'fatal: out of order' >&2; exit 128";

/// Gives `check` the outcome of a failure at each of the command's calls in turn.
fn fail_each_call(project: &Sandbox, arguments: &str, check: impl Fn(Outcome)) {
    let outcomes = (1..).map_while(|call| with_fault(project, call, FAIL, arguments));
    assert!(outcomes.map(check).count() > 1);
}

/// An epic that is closed on its branch, which is not merged.
fn unmerged_epic() -> StandIn {
    let backlog = vec![json!({"id": "e", "issue_type": "epic"}), json!({"id": "a", "parent": "e"})];
    let project = StandIn::new(backlog, json!({}), "finish");
    project.run("--epic e", 0);
    project
}

#[test]
fn no_binding_is_taken_for_merged_or_dropped() {
    let project = unmerged_epic();
    let before = project.read(".cub/branches.json");
    fail_each_call(&project, "branches --cleanup", |outcome| {
        assert!(outcome.fails(1).contains("out of order"));
        assert_eq!(project.read(".cub/branches.json"), before);
    });
}

#[test]
fn reports_say_that_git_failed_and_call_nothing_clean() {
    let project = unmerged_epic();
    project.write("README", "Changed.\n");
    project.git("update-ref refs/remotes/origin/main main");
    project.cub("init").ok();
    fail_each_call(&project, "status --json", |outcome| {
        assert!(outcome.stderr.contains("out of order"), "{}", outcome.stderr);
        assert_eq!(outcome.json()["git"]["has_uncommitted_changes"], json!(null));
    });
    for report in ["suggest", "doctor"] {
        fail_each_call(&project, report, |Outcome { stdout, stderr, .. }| {
            assert!((stdout + &stderr).contains("out of order"), "{report}");
        });
    }
}

#[test]
fn a_git_that_hangs_or_is_killed_has_failed() {
    let mut project = unmerged_epic();
    let killed = with_fault(&project, 3, "kill -9 $$", "branches --cleanup").unwrap();
    assert!(killed.fails(1).contains("killed by a signal"));

    project.set("CUB_GIT_SECONDS", "2");
    let hang = r#"sleep 600 & echo $$ $! | tr ' ' '\n' >> "$HOME/pids"; wait"#;
    let said = with_fault(&project, 1, hang, "branches --cleanup").unwrap().fails(1);
    assert!(said.contains("did not end within 2s") && said.contains("CUB_GIT_SECONDS"), "{said}");
    project.assert_no_survivors();
    assert_eq!(project.cub("branches --json").json()[0]["status"], "active");
}

/// Wherever git fails, the agent's file survives, and a closed task has it on the run's branch.
fn no_work_is_lost(flags: &str, agent: &str) {
    for call in 1.. {
        let project = StandIn::new(tasks("a"), json!({}), agent);
        let arguments = format!("run --once --name r {flags}");
        if with_fault(&project, call, FAIL, &arguments).is_none() {
            return assert!(call > 10);
        }
        if project.state("a") == "closed" {
            assert_eq!(project.git("show cub/run-r:a.txt"), "a\n");
        } else if !project.started().is_empty() {
            let copies = project.sh("git log --all --oneline -- a.txt; find . ~ -name a.txt").ok();
            assert_ne!(copies, "");
        }
    }
}

#[test]
fn a_run_in_a_lane_closes_only_what_landed() {
    no_work_is_lost("", "finish");
}

#[test]
fn a_run_in_the_checkout_keeps_a_failed_attempt() {
    no_work_is_lost("--in-place", "echo a > a.txt; result");
}

#[test]
fn a_cherry_pick_is_seen_in_the_reftable_format() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    let convert = "rm -rf .git && git init -q --ref-format=reftable || git init -q";
    project.sh(convert).ok();
    project.commit_all("First");
    // It stops since the commit is already here, and leaves the files clean.
    project.sh("git cherry-pick HEAD").fails(1);
    assert!(project.cub("run").fails(1).contains("a git cherry-pick is under way"));
}
