//! What the agent is told and allowed, and `--dry-run`.

use serde_json::json;

use super::stand_in::{StandIn, tasks};
use crate::support::assert_agent_envelope;

#[test]
fn a_retrys_prompt_carries_everything_that_the_agent_needs() {
    let backlog = vec![
        json!({"id": "e", "issue_type": "epic", "title": "Accounts", "description": "People can sign in."}),
        json!({"id": "a", "parent": "e", "blocks": ["b"]}),
        json!({"id": "b", "parent": "e", "title": "Add {{ logout }}", "acceptanceCriteria": ["The cookie is gone"],
               "description": "End the session.\n\n**Plan:** plan.md\n**Spec:** spec.md"}),
    ];
    let config = json!({"checks": {"test": "if [ -e bug ]; then echo 'expected 2, got 3'; false; fi"}, "loop": {"on_task_failure": "retry"}});
    let project = StandIn::new(backlog, config, "[ $id$try != b1 ] || touch bug; finish");
    project.sh("echo The spec. > spec.md; echo The plan. > plan.md; echo Loaded. > CLAUDE.md; echo Use tabs. > AGENTS.md").ok();
    project.commit_all("Documents");
    project.run("", 0);
    let commit = project.entry("a")["commits"][0]["hash"].as_str().unwrap()[..10].to_owned();
    insta::assert_snapshot!(project.note("prompt-b").replace(&commit, "[COMMIT]"));
}

#[test]
fn a_project_can_replace_or_extend_the_template() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.write(".cub/run-prompt.md", "{% if %}");
    assert!(project.cub("run").fails(1).contains("run-prompt.md"));
    project.write(".cub/run-prompt.md", "{{ task.nope }}");
    assert!(project.cub("run --dry-run").fails(1).contains("run-prompt.md"));
    project.write(".cub/run-prompt.md", "\n");
    assert!(project.cub("run --dry-run").fails(1).contains("comes out empty"));
    project.write(".cub/run-prompt.md", "Be brief on {{ task.id }}.\n{% include \"default\" %}");
    project.run("", 0);
    assert!(project.note("prompt-a").starts_with("Be brief on a.\n# Task a"));
}

#[test]
fn permissions_are_narrow_unless_skipped_on_purpose() {
    let config = json!({"checks": {"test": "true && echo fine"}, "harness": {"name": "claude-sdk", "allowed_commands": ["npm install"]}});
    let project = StandIn::new(
        vec![json!({"id": "a", "labels": ["complexity:low"]}), json!({"id": "b"})],
        config,
        "finish",
    );
    project.cub("trust").ok();
    project.run("--once", 0);
    let args = project.note("args-a");
    assert!(args.contains("--model\nhaiku\n"));
    let (denied, args) = args.split_once("--permission-mode").unwrap();
    assert!(denied.contains("--disallowedTools") && denied.contains("Bash(git push *)"));
    for wanted in [
        "dontAsk",
        "Bash(cub task *)",
        "Bash(git commit *)",
        "Bash(echo fine)",
        "Bash(npm install *)",
    ] {
        assert!(args.contains(wanted), "{wanted} is not in {args}");
    }
    assert!(!args.contains("dangerously") && !args.contains("push"));
    assert!(
        project
            .run("--skip-permissions -H claude-cli", 0)
            .warnings()
            .contains("permissions are skipped")
    );
    assert!(project.note("args-b").contains("--dangerously-skip-permissions"));
}

#[test]
fn a_dry_run_shows_the_order_that_a_run_takes_and_changes_nothing() {
    let backlog = vec![
        json!({"id": "e", "issue_type": "epic"}),
        json!({"id": "late", "priority": 3}),
        json!({"id": "a", "parent": "e"}),
        json!({"id": "b", "parent": "e", "dependsOn": ["c"], "priority": 0}),
        json!({"id": "c"}),
        json!({"id": "after", "dependsOn": ["e"], "priority": 1}),
        json!({"id": "held", "labels": ["on-hold"]}),
        json!({"id": "never", "dependsOn": ["held", "a"]}),
    ];
    let project = StandIn::new(backlog, json!({}), "finish");
    let preview = project.cub("run --dry-run --json").json();
    assert!(project.cub("run --dry-run").ok().contains("cub task close"));
    assert_agent_envelope(&project.cub("run --dry-run --agent").ok());
    assert_eq!((project.git("branch"), project.started()), ("* main\n".into(), String::new()));
    project.assert_clean();

    project.run("", 0);
    let order: Vec<&str> = preview["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| task["id"].as_str().unwrap())
        .collect();
    assert_eq!((order.len(), order.join(" ")), (5, project.started()));
    assert_eq!(preview["prompt"], project.note(&format!("prompt-{}", order[0])));
}
