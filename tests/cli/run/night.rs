//! How a run goes on after a failure or a limit, and which agent gets a task.

use serde_json::json;

use super::stand_in::{StandIn, tasks};

pub const CODEX: &str = r#"
    echo "$*" > $HOME/codex; ls > $HOME/files; touch $CUB_TASK_ID.txt; cub task close $CUB_TASK_ID >&2
    echo '{"type":"turn.completed","usage":{"input_tokens":1000,"output_tokens":200}}'"#;

#[test]
fn with_a_budget_a_failed_task_is_retried_then_parked_and_the_others_go_on() {
    for failure in ["echo $try > x; result", "result"] {
        let agent = format!("if [ $id = a ]; then {failure}; else finish; fi");
        let project = StandIn::new(tasks("a b<a c"), json!({}), &agent);
        project.run("--budget 10", 1);
        assert_eq!(project.started(), "a a a c");
        assert_eq!(["a", "b", "c"].map(|id| project.state(id)), ["on_hold", "blocked", "closed"]);
    }
}

#[test]
fn each_retry_gets_the_next_model() {
    let config = json!({
        "harness": {"model": "haiku", "retry_models": ["sonnet", "opus"]},
        "loop": {"on_task_failure": "retry"},
        "guardrails": {"max_task_iterations": 4},
    });
    let agent = "grep -A1 -x -e --model $HOME/args-$id | tail -1 >> $HOME/models; echo $try > x
        [ $id = a ] && [ $try -lt 4 ] || close; result";
    let project = StandIn::new(tasks("a b<a"), config, &format!("touch $id; {agent}"));
    project.run("", 0);
    assert_eq!(project.note("models"), "haiku\nsonnet\nopus\nopus\nhaiku\n");
}

#[test]
fn at_a_limit_the_fallback_goes_on_from_the_work_so_far_at_no_attempts_cost() {
    let config =
        json!({"harness": {"fallback": ["codex:local"]}, "guardrails": {"max_task_iterations": 1}});
    let project = StandIn::new(tasks("a b<a"), config, "touch half; call m1; api_error 429");
    project.install_script("codex", CODEX);
    let events = project.run("", 0);
    assert_eq!(events.attempts(), "a:rate_limit a:closed b:closed");
    assert!(events.all("wait").is_empty() && project.has("half"));
    assert_eq!(project.started(), "a", "the limit is remembered");
    assert!(project.note("codex").contains("local"));
    let attempts = &project.entry("a")["attempts"];
    assert_eq!(
        json!([attempts[0]["harness"], attempts[0]["cost_usd"], attempts[1]["harness"]]),
        json!(["claude", 0.03, "codex"])
    );
}

#[test]
fn a_label_picks_a_tasks_agent_unless_the_run_names_one() {
    let labelled = |id, name| json!({"id": id, "labels": [format!("harness:{name}")]});
    let backlog = vec![labelled("a", "codex"), json!({"id": "b"}), labelled("c", "codex")];
    let project = StandIn::new(backlog, json!({"loop": {"max_iterations": 2}}), "finish");
    assert!(project.cub("run").fails(1).contains("harness:codex"));
    project.install_script("codex", CODEX);
    project.run("", 0);
    project.run("--harness claude", 0);
    let harnesses = ["a", "b", "c"].map(|id| project.entry(id)["attempts"][0]["harness"].clone());
    assert_eq!(harnesses, ["codex", "claude", "claude"]);

    project.write_tasks([labelled("d", "cursor")]);
    assert!(project.cub("run").fails(1).contains("no harness named \"cursor\""));
}
