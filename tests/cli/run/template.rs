//! A CLI that cub knows only from a command in the settings.

use serde_json::{Value, json};

use super::stand_in::{StandIn, tasks};

/// It keeps its arguments and its input, and does its task.
const AGENT: &str = r#"
printf '%s\n' "$@" > "$HOME/given"; cat > "$HOME/input"
[ -f "$1" ] && cp "$1" "$HOME/file"
echo done > "$CUB_TASK_ID.txt"; cub task close "$CUB_TASK_ID" > /dev/null; echo All is well"#;

fn project(tasks: Vec<Value>, arguments: &[&str]) -> StandIn {
    let command = [&["sh", "-c", AGENT, "sh"], arguments].concat();
    StandIn::new(tasks, json!({"harness": {"commands": {"mine": command}}}), "finish")
}

#[test]
fn it_runs_once_trusted_and_its_cost_is_unknown() {
    let project = project(tasks("a"), &["{prompt_file}", "--model", "{model}"]);
    let refused = project.cub("run -H mine");
    assert!(refused.code == 1 && refused.stderr.contains("cub trust"), "{refused}");
    project.cub("trust").ok();

    let run = project.cub("run -H mine -m claude-sonnet-4-5");
    assert!(run.code == 0 && run.stderr.contains("neither limit what mine does"), "{run}");
    assert!(project.note("given").trim().ends_with("--model\nclaude-sonnet-4-5"));
    assert!(project.note("file").contains("cub task close a") && project.note("input").is_empty());
    project.cub("reconcile").ok();
    let reports = ["ledger show a", "ledger show", "ledger stats --by task", "run status"];
    for said in reports.map(|report| project.cub(report).ok()).into_iter().chain([run.to_string()])
    {
        assert!(said.contains("unknown") && !said.contains("$0"), "{said}");
    }
    assert!(!project.cub("status").ok().contains("$0"));
    assert_eq!(project.cub("ledger show --json").json()[0]["cost_usd"], Value::Null);
    assert!(!project.cub("ledger show").ok().contains(" -\n"));
    let entry = project.cub("ledger show a --json").json();
    let figures = ["cost_usd", "harness_name", "harness_model"].map(|key| &entry[key]);
    assert_eq!(json!(figures), json!([null, "mine", "claude-sonnet-4-5"]));
}

#[test]
fn a_label_can_name_it_and_the_known_cost_says_what_it_lacks() {
    let backlog = vec![json!({"id": "a"}), json!({"id": "b", "labels": ["harness:mine"]})];
    let project = project(backlog, &["--model", "{model}"]);
    project.cub("trust").ok();
    for budget in ["--budget 5", "--budget-tokens 5000"] {
        let refused = project.cub(&format!("run {budget}"));
        assert!(refused.code == 1 && refused.stderr.contains("mine reports no usage"), "{refused}");
    }
    assert_eq!(project.run("", 0).attempts(), "a:closed b:closed");
    assert!(project.note("given").trim().is_empty());
    assert!(project.note("input").contains("cub task close b"));
    assert!(project.cub("run status").ok().contains("$0.25 + unknown"));
    assert!(project.cub("status").ok().contains(", and an unknown amount"));
}

#[test]
fn a_faulty_command_is_named() {
    for (commands, problem) in [
        (json!({"mine": "no-such-program {prompt}"}), "no-such-program is not on the PATH"),
        (json!({"mine": "a 'b"}), "harness.commands.mine has a quote that is not closed"),
        (json!({"mine": []}), "harness.commands.mine names no program"),
        (json!({"mine": 3}), "a command, or a list of its words"),
        (json!({"codex": "a"}), "harness.commands.codex has a name that cub uses itself"),
        (json!({"other": "a"}), "copilot or other"),
    ] {
        let project = StandIn::new(tasks("a"), json!({"harness": {"commands": commands}}), "");
        project.cub("trust").ok();
        let refused = project.cub("run -H mine");
        assert!(refused.code != 0 && refused.stderr.contains(problem), "{refused}");
    }
}
