//! A tracked file that is merely not checked out is never written afresh.

use crate::support::{Sandbox, Transport};

const PLAN: &str = "# Login\n\n## Epic: Login\n\n### Task: Form\n";

/// A project with a closed task and a plan, of which only this is checked out.
fn sparse(patterns: &str) -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    sandbox.cub(&format!("task close {}", sandbox.create("Done"))).ok();
    sandbox.write("plans/login/itemized-plan.md", PLAN);
    sandbox.write("src/file", "");
    sandbox.write(".claude/settings.json", r#"{"mine": 1}"#);
    sandbox.commit_all("Work");
    sandbox.git(&format!("sparse-checkout set {patterns}"));
    sandbox
}

/// Returns the advice.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, command: &str) -> String {
    let outcome = sandbox.cub(command);
    let said = format!("{}{}", outcome.stdout, outcome.stderr);
    assert!(outcome.code == 1 && said.contains("sparse checkout"), "{outcome}");
    assert_eq!(sandbox.git("status --porcelain"), "", "after {command}");
    said.split('`').find(|part| part.starts_with("git sparse-checkout")).unwrap().to_owned()
}

#[test]
fn init_leaves_a_store_that_is_not_checked_out_and_its_advice_works() {
    let sandbox = sparse("src .claude");
    let advice = assert_refused(&sandbox, "init");
    sandbox.sh(&advice).ok();
    sandbox.cub("init").ok();
    sandbox.create("Next");
    assert_eq!(sandbox.stored_tasks().len(), 2);
}

#[test]
fn a_store_that_is_checked_out_in_part_takes_no_write() {
    for absent in ["tasks.jsonl", "ledger/"] {
        let sandbox = sparse(&format!("--no-cone /* !/.cub/{absent}"));
        assert_refused(&sandbox, "task create Next");
        assert_refused(&sandbox, "doctor");
    }
}

#[test]
fn a_backlog_that_is_not_checked_out_does_not_read_as_empty() {
    let sandbox = sparse("--no-cone /src /.cub/config.json");
    for command in ["task list --json", "status", "export"] {
        assert_refused(&sandbox, command);
    }
    sandbox.sh(&assert_refused(&sandbox, "task ready")).ok();
    assert_eq!(sandbox.cub("export").ok().lines().count(), 1);
}

#[test]
fn a_report_says_that_the_ledger_is_not_checked_out() {
    let sandbox = sparse("--no-cone /* !/.cub/ledger/");
    for command in ["ledger stats", "status"] {
        let outcome = sandbox.cub(command);
        assert!(outcome.stderr.contains("sparse checkout leaves it out"), "{outcome}");
    }
}

#[test]
fn settings_skills_and_plans_that_are_not_checked_out_stay() {
    let sandbox = sparse(".cub");
    sandbox.write("../login.md", PLAN.replace("Form", "Other"));
    for command in ["init", "hooks install", "stage ../login.md", "plan ensure login"] {
        assert_refused(&sandbox, command);
    }
    sandbox.cub("doctor --fix");
    assert_eq!(sandbox.git("status --porcelain"), "");
    sandbox.create("Next");
}
