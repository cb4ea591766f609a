//! Budgets, the circuit breaker, and errors that are not the task's fault.

use serde_json::json;

use super::stand_in::{StandIn, tasks};

/// Spends until it is stopped.
const SPENDTHRIFT: &str = "echo x > x; call m1; call m2; call m3; hang";

#[test]
fn the_runs_budget_bites_during_an_attempt_and_costs_the_task_nothing() {
    for flag in ["--budget 0.08", "--budget-tokens 25000"] {
        let project = StandIn::new(
            tasks("a b"),
            json!({"guardrails": {"max_task_iterations": 1}}),
            SPENDTHRIFT,
        );
        let events = project.run(flag, 0);
        assert_eq!(
            (events.attempts(), &events.last("complete")["end"]),
            ("a:run_budget".into(), &json!("budget"))
        );
        assert_eq!(
            (project.state("a"), &project.entry("a")["cost_usd"]),
            ("ready".into(), &json!(0.09))
        );
        project.assert_no_survivors();
        project.assert_clean();
    }
}

#[test]
fn a_tasks_budget_puts_it_on_hold() {
    for budget in [json!({"max_cost_per_task": 0.08}), json!({"max_tokens_per_task": 25000})] {
        let config = json!({"budget": budget, "loop": {"on_task_failure": "continue"}});
        let project = StandIn::new(
            tasks("a b"),
            config,
            &format!("if [ $id = a ]; then {SPENDTHRIFT}; else finish; fi"),
        );
        assert_eq!(project.run("", 1).attempts(), "a:task_budget b:closed");
        assert_eq!(project.state("a"), "on_hold");
    }
}

#[test]
fn parallel_tasks_share_the_runs_budget() {
    let project = StandIn::new(tasks("a b"), json!({}), "call m1; hang");
    let events = project.run("--parallel 2 --budget 0.05", 0);
    assert_eq!(events.last("complete")["spend"]["cost_usd"], 0.06);
    project.assert_no_survivors();
}

#[test]
fn finished_work_is_kept_and_nothing_more_starts_once_the_budget_is_spent() {
    let project = StandIn::new(tasks("a b c"), json!({}), "finish");
    let events = project.run("--budget 0.3", 0);
    assert_eq!(events.attempts(), "a:closed b:closed");
    assert!(events.warnings().contains("most of its budget"));
    assert!(
        project.note("args-b").contains("--max-budget-usd\n0.050000\n"),
        "{}",
        project.note("args-b")
    );
}

#[test]
fn a_dollar_budget_on_an_unpriced_model_refuses_to_start() {
    let backlog = vec![
        json!({"id": "a"}),
        json!({"id": "b", "dependsOn": ["a"], "labels": ["model:mystery"]}),
    ];
    let project = StandIn::new(backlog, json!({}), "finish");
    project.install_script("codex", "exit 1");
    assert!(project.cub("run --budget 5").fails(1).contains("mystery has no known price"));
    assert!(project.cub("run --budget 5 -H codex").fails(1).contains("--model"));
    assert_eq!(
        (project.started(), project.git("branch --show-current")),
        (String::new(), "main\n".into())
    );
    project.run("--budget-tokens 5000", 0);
}

#[test]
fn a_dollar_budget_takes_any_model_of_the_table() {
    let project = StandIn::new(tasks("a"), json!({}), "");
    let turn = r#"{"type":"turn.completed","usage":{"input_tokens":400000,"output_tokens":200}}"#;
    project.install_script("codex", &format!("cub task close a > /dev/null; echo '{turn}'"));
    project.run("--budget 5 -H codex -m gpt-5.5", 0);
    assert_eq!(project.entry("a")["cost_usd"], 2.006);
}

#[test]
fn our_prices_stand_in_where_the_harness_gives_no_cost() {
    let project = StandIn::new(
        tasks("a"),
        json!({"cost": {"prices": {"local": {"input": 10, "output": 100}}}}),
        "",
    );
    let turn = r#"{"type":"turn.completed","usage":{"input_tokens":1000,"output_tokens":200}}"#;
    project
        .install_script("codex", &format!("touch x; cub task close a > /dev/null; echo '{turn}'"));
    project.run("--budget 5 -H codex -m local", 0);
    assert_eq!(project.entry("a")["cost_usd"], 0.03);
}

#[test]
fn attempts_that_change_nothing_trip_the_breaker() {
    let project = StandIn::new(
        tasks("a b c d e"),
        json!({"loop": {"on_task_failure": "continue"}}),
        "result",
    );
    let events = project.run("", 1);
    assert_eq!(
        (project.started(), &events.last("stagnation")["cause"]),
        ("a b c".into(), &json!("no_change"))
    );
}

#[test]
fn a_rate_limit_is_waited_out_and_costs_no_attempt() {
    let config = json!({"loop": {"rate_limit_wait_minutes": 0.02}, "guardrails": {"max_task_iterations": 1}});
    let project = StandIn::new(
        tasks("a"),
        config,
        "echo $try >> tries; [ $try = 3 ] || { call m1; api_error 429; }; finish",
    );
    let events = project.run("", 0);
    assert_eq!((events.attempts(), events.all("wait").len()), ("a:closed".into(), 2));
    let entry = project.entry("a");
    assert_eq!(
        (entry["attempts"].as_array().unwrap().len(), &entry["cost_usd"]),
        (1, &json!(0.31))
    );
    assert_eq!(project.read("tries"), "1\n2\n3\n");
}

#[test]
fn the_wait_for_a_rate_limit_is_not_the_tasks_time() {
    // The first wait is an eighth of this, or three seconds.
    let config = json!({"loop": {"rate_limit_wait_minutes": 0.4}});
    let project = StandIn::new(tasks("a"), config, "[ $try = 2 ] || api_error 429; finish");
    assert_eq!(project.run("", 0).all("wait").len(), 1);
    let attempt = &project.entry("a")["attempts"][0];
    let second_of =
        |key: &str| attempt[key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    let span = second_of("completed_at") - second_of("started_at");
    assert!(attempt["duration_seconds"].as_i64().unwrap() <= span - 2, "{attempt}");
}

#[test]
fn the_wait_for_a_rate_limit_has_a_bound() {
    let config = json!({"loop": {"rate_limit_wait_minutes": 0.005, "on_task_failure": "retry"}, "guardrails": {"max_task_iterations": 1}});
    let project = StandIn::new(tasks("a b"), config, "api_error 429");
    let events = project.run("", 1);
    assert_eq!((events.attempts(), events.all("error").len()), ("a:rate_limit".into(), 1));
    assert_eq!(project.state("a"), "ready");
}

#[test]
fn a_login_or_billing_error_stops_the_run_at_once() {
    let retrying = r#"echo '{"type":"system","subtype":"api_retry","attempt":2,"error":"authentication_failed"}'; hang"#;
    for (agent, category) in
        [("api_error 401", "login"), (retrying, "login"), ("api_error 402", "billing")]
    {
        let config =
            json!({"loop": {"on_task_failure": "retry"}, "guardrails": {"max_task_iterations": 1}});
        let project = StandIn::new(tasks("a b"), config, agent);
        assert_eq!(project.run("", 1).attempts(), format!("a:{category}"));
        assert_eq!(project.state("a"), "ready");
        project.assert_no_survivors();
    }
}

#[test]
fn flags_choose_the_tasks() {
    let backlog = vec![
        json!({"id": "e", "issue_type": "epic", "title": "Sign in/out"}),
        json!({"id": "a"}),
        json!({"id": "b", "parent": "e"}),
        json!({"id": "c", "labels": ["ui"]}),
        json!({"id": "d"}),
        json!({"id": "f", "dependsOn": ["a"]}),
    ];
    let project = StandIn::new(backlog, json!({}), "finish");
    assert!(project.cub("run --task f").fails(1).contains("f waits for other tasks"));
    assert!(project.cub("run --task e").fails(1).contains("--epic e"));
    assert!(project.cub("run --label iu").fails(1).contains("no task has the label iu"));
    for flags in ["--epic e", "--label ui", "--task d", "--once"] {
        project.run(flags, 0);
    }
    assert_eq!(project.started(), "b c d a");
    assert_eq!(project.cub("branches --json").json()[0]["branch_name"], "feature/sign-in-out");
}

#[test]
fn bad_flags_and_settings_are_refused_by_name() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    for (flags, words) in [
        ("--budget=-1", "above 0"),
        ("--parallel 0", "--parallel"),
        ("--task ''", "--task was given no value"),
        ("--name ../x", "cannot be a run's name"),
        ("--harness cursor", "no harness named"),
        ("--use-current-branch", "--main-ok"),
    ] {
        assert!(project.cub(&format!("run {flags}")).fails(2).contains(words), "{flags}");
    }
    project.write(".cub/config.json", r#"{"harness": {"priority": ["cursor"]}}"#);
    assert!(project.cub("run").fails(2).contains("in harness.priority"));
    project.write(".cub/config.json", r#"{"loop": {"on_task_failure": "ignore"}}"#);
    assert!(project.cub("run").fails(1).contains("loop.on_task_failure"));
    assert_eq!(project.started(), "");
}

#[test]
fn the_end_of_a_run_says_only_what_is_so() {
    let project =
        StandIn::new(tasks("a b c"), json!({"guardrails": {"max_task_iterations": 1}}), "finish");
    let overspent = project.cub("run --task a --budget 0.1");
    assert!(!overspent.stderr.contains("most of its budget"), "{overspent}");
    let narrow = project.cub("run --task b").ok();
    assert!(narrow.contains("the tasks that it was given are closed"), "{narrow}");
    project.agent("result");
    let held = project.cub("run").to_string();
    assert!(held.contains("cub task unhold c") && !held.contains("try again"), "{held}");
}

#[test]
fn a_misspelt_budget_is_named_when_the_run_starts() {
    let project = StandIn::new(tasks("a"), json!({"budget": {"max_total_costs": 1}}), "finish");
    let warnings = project.run("", 0).warnings();
    assert!(
        warnings.contains("budget.max_total_costs") && warnings.contains("is ignored"),
        "{warnings}"
    );
}
