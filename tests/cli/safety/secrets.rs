//! A secret that is typed or committed reaches no file of cub's and no pull request.

use serde_json::json;

use crate::hooks::{payload, send, shell_call};
use crate::run::stand_in::StandIn;
use crate::support::{Sandbox, Transport};

const WARNING: &str = "looks like a secret";

fn secret() -> String {
    ["Zq8", "madeUp", "Value77"].concat()
}

#[track_caller]
fn assert_not_stored(sandbox: &Sandbox, folder: &str) {
    let search = sandbox.sh(&format!("grep -rl {} {folder}", secret()));
    assert_eq!(search.code, 1, "{search}");
}

#[test]
fn reasons_and_notes_are_cleaned_and_the_user_is_told() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "a"}), json!({"id": "b"})]);
    for command in [
        "task update a --notes",
        "task update a --append-notes",
        "task hold a --reason",
        "task close a --reason",
        "ledger update a --stage validated --reason",
        "task reopen a --reason",
        "session log",
        "session done b --reason",
    ] {
        let outcome = sandbox.cub(&format!("{command} 'Set password: {}'", secret()));
        assert_eq!((outcome.code, outcome.stderr.matches(WARNING).count()), (0, 1), "{outcome}");
        assert_not_stored(&sandbox, ".cub");
    }
    assert_eq!(sandbox.read(".cub/tasks.jsonl").matches("Set password: [redacted]").count(), 6);

    assert_eq!(sandbox.cub("task close a --reason 'password: required'").stderr, "");
    assert!(sandbox.read(".cub/ledger/by-task/a.json").contains("password: required"));
}

#[test]
fn a_commits_message_is_cleaned_for_forensics_the_ledger_and_a_pull_request() {
    let mut sandbox = Sandbox::initialised(Transport::Socket);
    let id = sandbox.create("Work");
    sandbox.commit_all("Add a task");
    sandbox.git("switch -qc work");
    sandbox.set("CLAUDECODE", "1");
    sandbox.set("CLAUDE_CODE_SESSION_ID", "session-1");
    send(&sandbox, &payload(&sandbox, "SessionStart", json!({})));
    sandbox.cub(&format!("task claim {id}")).ok();
    sandbox.write("a.txt", "a");
    sandbox.commit_all(&format!("Use API_KEY={}", secret()));
    send(&sandbox, &shell_call(&sandbox, "git commit -aF message"));

    let request = sandbox.cub("pr --dry-run --json");
    assert!(request.stderr.contains(WARNING) && !request.stdout.contains(&secret()), "{request}");
    assert_eq!(request.json()["title"], "Use API_KEY=[redacted]");

    sandbox.cub(&format!("task close {id}")).ok();
    for file in ["forensics/session-1.jsonl", &format!("by-task/{id}.json")] {
        assert!(
            sandbox.read(format!(".cub/ledger/{file}")).contains("API_KEY=[redacted]"),
            "{file}"
        );
    }
    assert_not_stored(&sandbox, ".cub");
}

#[test]
fn a_run_commits_no_secret_from_a_title_or_from_its_agent() {
    let task = json!({"id": "a", "title": format!("Rotate TOKEN={}", secret())});
    let agent = format!(
        "echo a > a.txt; cub task close a --reason 'SECRET={}' 2> \"$HOME/told\"; result",
        secret()
    );
    let project = StandIn::new(vec![task], json!({}), &agent);
    project.run("--once", 0);
    assert!(project.read("../home/told").contains(WARNING));
    let log = project.git("log --all --format=%B");
    assert!(log.contains("Rotate TOKEN=[redacted]") && !log.contains(&secret()), "{log}");
    assert!(project.task("a")["notes"].as_str().unwrap().contains("SECRET=[redacted]"));
    assert_not_stored(&project, ".cub/ledger");
}

#[test]
fn a_providers_token_stays_out_of_a_tasks_text() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "a"})]);
    let token = format!("ghp_{0}{0}", secret());
    for command in [
        "task create",
        "task create Fix -d",
        "task create Fix --accept",
        "task update a --title",
        "task update a -d",
        "task update a --accept",
    ] {
        let outcome = sandbox.cub(&format!("{command} 'Rotate {token}'"));
        assert_eq!((outcome.code, outcome.stderr.matches(WARNING).count()), (0, 1), "{outcome}");
        assert_not_stored(&sandbox, ".");
    }
    let example = "Accept postgres://app:hunter22@localhost and PASSWORD=hunter22";
    assert_eq!(sandbox.cub(&format!("task create '{example}' --json")).json()["title"], example);
}
