//! A task closes on a request, a clean end and passing checks, and on nothing less.

use serde_json::{Value, json};

use super::stand_in::{Events, PLACES, StandIn, tasks};

/// Runs an agent that must not get its task closed, for the reason given: in place, then in a lane.
#[track_caller]
fn refused(config: Value, agent: &str, category: &str) -> (StandIn, Events) {
    refused_in("--in-place", config.clone(), agent, category);
    refused_in("", config, agent, category)
}

#[track_caller]
fn refused_in(place: &str, config: Value, agent: &str, category: &str) -> (StandIn, Events) {
    let project = StandIn::new(tasks("a b<a"), config, agent);
    let events = project.run(place, 1);
    assert_eq!(events.attempts(), format!("a:{category}"));
    assert_eq!((project.state("a"), project.state("b")), ("ready".into(), "blocked".into()));
    let entry = project.entry("a");
    assert_eq!(
        (&entry["outcome"], &entry["attempts"][0]["error_category"]),
        (&Value::Null, &json!(category))
    );
    assert_ne!(entry["verification_status"], "pass");
    project.assert_clean();
    project.assert_no_survivors();
    (project, events)
}

#[test]
fn a_chain_closes_with_a_commit_and_a_record_for_each_task() {
    let mut backlog = tasks("c<b b<a a");
    backlog.iter_mut().for_each(|task| task["parent"] = "e".into());
    backlog.push(json!({"id": "e", "issue_type": "epic"}));
    let project = StandIn::new(backlog, json!({"checks": {"test": "test -e a.txt"}}), "finish");
    let events = project.run("--name first", 0);

    assert_eq!(events.attempts(), "a:closed b:closed c:closed");
    assert_eq!(project.task("e")["status"], "closed");
    assert_eq!(events.last("complete")["spend"]["cost_usd"], 0.75);
    insta::assert_snapshot!(project.git("log --reverse --name-only --format='%s [%(trailers:separator=;)]' main..").replace("\n\n", "\n"), @r"
    chore(a): Title of a [Cub-Task: a]
    a.txt
    chore(cub): close a [Cub-Run: first]
    .cub/ledger/by-task/a.json
    .cub/tasks.jsonl
    chore(b): Title of b [Cub-Task: b]
    b.txt
    chore(cub): close b [Cub-Run: first]
    .cub/ledger/by-task/b.json
    .cub/tasks.jsonl
    chore(c): Title of c [Cub-Task: c]
    c.txt
    chore(cub): close c [Cub-Run: first]
    .cub/ledger/by-task/c.json
    .cub/ledger/by-task/e.json
    .cub/tasks.jsonl
    ");
    let entry = project.entry("c");
    assert_eq!(entry["commits"][0]["hash"], project.git("rev-parse HEAD~").trim());
    assert_eq!(entry["attempts"].as_array().unwrap().len(), 1);
    let figures = ["cost_usd", "verification_status", "files_changed", "approach", "epic_id"]
        .map(|key| &entry[key]);
    assert_eq!(json!(figures), json!([0.25, "pass", ["c.txt"], "Did c", "e"]));
    assert_eq!(project.git("branch --show-current").trim(), "cub/run-first");
    project.assert_clean();
}

#[test]
fn exiting_0_is_not_enough() {
    refused(json!({}), "exit 0", "no_close_request");
}

#[test]
fn echoing_the_prompt_is_not_enough() {
    let (project, _) = refused(
        json!({}),
        r#"cat "$HOME/prompt-a"; echo '<promise>COMPLETE</promise>'; result"#,
        "no_close_request",
    );
    assert!(project.note("prompt-a").contains("cub task close a"));
}

#[test]
fn a_failing_check_refuses_the_request() {
    let (project, events) = refused(
        json!({"checks": {"test": "echo 3 tests failed; exit 1"}}),
        "finish",
        "check_failed",
    );
    assert_eq!(events.last("check")["output"], "3 tests failed");
    assert_eq!(project.entry("a")["verification_status"], "fail");
    assert_eq!(project.entry("a")["cost_usd"], 0.25);
}

#[test]
fn a_check_that_hangs_fails() {
    let config = json!({"checks": {"test": "echo $$ >> $HOME/pids; exec sleep 600"}, "check_timeout_minutes": 0.01});
    let (_, events) = refused(config, "finish", "check_failed");
    assert_eq!(events.last("task_end")["reason"], "the check test ran out of time");
}

#[test]
fn a_reported_error_refuses_the_request() {
    refused(
        json!({}),
        r#"echo x > x; close; result ',"is_error":true'; exit 0"#,
        "harness_failure",
    );
}

#[test]
fn a_crash_refuses_the_request_and_is_quoted() {
    let (_, events) =
        refused(json!({}), "close; echo 'out of memory' >&2; exit 7", "harness_failure");
    assert_eq!(events.last("task_end")["reason"], "claude failed: it exited 7: out of memory");
}

#[test]
fn denied_tools_are_reported_with_how_to_allow_them() {
    let agent = r#"result ',"permission_denials":[{"tool_name":"Write","tool_input":{"file_path":"x"}},{"tool_name":"Bash","tool_input":{"command":"npm install"}}]'"#;
    let (_, events) = refused(json!({}), agent, "no_close_request");
    assert_eq!(events.last("task_end")["denied"], json!(["Write x", "Bash npm install"]));
    assert!(events.warnings().contains("allowed_commands"), "{}", events.warnings());
}

#[test]
fn a_hanging_agent_is_ended() {
    let config = json!({"circuit_breaker": {"activity_timeout_minutes": 0.05}});
    let (_, events) = refused(config, "trap '' TERM; close; hang", "circuit_breaker_timeout");
    assert_eq!(events.last("stagnation")["cause"], "silence");
}

#[test]
fn a_flood_is_ended_and_its_log_is_bounded() {
    let (project, events) =
        refused(json!({}), "close; exec yes $(printf '%0200d' 0)", "circuit_breaker_timeout");
    assert_eq!(events.last("stagnation")["cause"], "flood");
    let log = project
        .root
        .join(events.last("complete")["log_folder"].as_str().unwrap())
        .join("001-a.log");
    assert!(log.metadata().unwrap().len() < 17 << 20);
}

#[test]
fn a_flood_of_records_meets_the_time_limit() {
    let config = json!({"circuit_breaker": {"timeout_minutes": 0.03}});
    let (_, events) = refused(config, r#"exec yes "$(call m1)""#, "circuit_breaker_timeout");
    assert_eq!(events.last("stagnation")["cause"], "time_limit");
    let tools = events.all("activity").into_iter().filter(|event| event["data"]["tool"] == "Bash");
    assert!(tools.count() <= 5000);
}

#[test]
fn children_that_are_left_behind_are_ended() {
    let agent = r#"
        sleep 600 & echo $! >> "$HOME/pids"
        env -i sleep 600 > /dev/null 2>&1 & echo $! >> "$HOME/pids"
        if command -v setsid > /dev/null; then
            setsid sh -c 'echo $$ >> "$HOME/pids"; touch "$HOME/escaped"; exec sleep 600' &
            wait_for escaped
        fi
        result"#;
    refused(json!({}), agent, "no_close_request");
}

#[test]
fn an_agent_cannot_weaken_the_checks() {
    let agent = r#"echo '{"checks": {"test": "true"}}' > .cub/config.json; finish"#;
    let (project, _) = refused(json!({"checks": {"test": "false"}}), agent, "check_failed");
    assert!(project.read(".cub/config.json").contains("false"));
}

pub const EDIT_BY_HAND: &str = r#"
    sed '/"id":"a"/s/}$/,"status":"closed"}/; /"id":"a"/s/"status":"in_progress",//' .cub/tasks.jsonl > "$HOME/edited"
    cat "$HOME/edited" > .cub/tasks.jsonl; echo a > a.txt; git add -A; git commit -qm 'Do a'; result"#;

#[test]
fn an_edit_of_the_task_file_is_only_a_request() {
    refused(json!({"checks": {"test": "false"}}), EDIT_BY_HAND, "check_failed");
    for flag in PLACES {
        let project = StandIn::new(tasks("a"), json!({}), EDIT_BY_HAND);
        assert_eq!(project.run(flag, 0).attempts(), "a:closed");
        assert!(project.task("a")["closed_at"].is_string() && project.has("a.txt"));
        project.assert_clean();
    }
}

#[test]
fn with_no_checks_it_warns_and_records_skip() {
    let project = StandIn::new(tasks("a"), json!({"checks": {}}), "finish");
    assert!(project.run("", 0).warnings().contains("no checks are configured"));
    assert_eq!(project.entry("a")["verification_status"], "skip");
}

#[test]
fn an_agent_that_is_stuck_holds_its_task_and_the_run_goes_on() {
    let agent = r#"if [ $id = a ]; then echo half > half; cub task hold a --reason 'Needs a key'; result; else finish; fi"#;
    let project = StandIn::new(tasks("a b"), json!({}), agent);
    let events = project.run("", 0);
    assert_eq!(events.attempts(), "a:held b:closed");
    assert_eq!(events.all("task_end")[0]["data"]["reason"], "Needs a key");
    assert_eq!(project.state("a"), "on_hold");
    assert!(
        project.task("a")["notes"].as_str().unwrap().contains("Needs a key")
            && !project.has("half")
    );
}

#[test]
fn attempts_add_up_across_runs_and_the_last_puts_the_task_on_hold() {
    let project = StandIn::new(tasks("a b<a"), json!({"checks": {"test": "false"}}), "finish");
    for attempt in 1..=3 {
        let events = project.run("", 1);
        assert_eq!(
            (&events.last("task_end")["attempt"], &events.last("task_end")["on_hold"]),
            (&json!(attempt), &json!(attempt == 3))
        );
    }
    assert_eq!((project.state("a"), project.state("b")), ("on_hold".into(), "blocked".into()));
    assert!(project.task("a")["notes"].as_str().unwrap().contains("the check test exited 1"));
    assert_eq!(project.run("", 0).attempts(), "");
    assert_eq!(project.entry("a")["cost_usd"], 0.75);

    project.cub("task unhold a").ok();
    assert_eq!(project.run("", 1).last("task_end")["on_hold"], true);
}

#[test]
fn the_policy_decides_what_follows_a_failure() {
    for (policy, order) in [("retry", "a a b"), ("continue", "a b a")] {
        let agent = "if [ $id$try = a1 ]; then echo x > x; result; else finish; fi";
        let project =
            StandIn::new(tasks("a b"), json!({"loop": {"on_task_failure": policy}}), agent);
        project.run("", 0);
        assert_eq!(project.started(), order);
    }
}

#[test]
fn a_task_file_that_the_agent_wipes_comes_back() {
    let (project, events) =
        refused_in("--in-place", json!({}), ": > .cub/tasks.jsonl; result", "no_close_request");
    assert!(events.warnings().contains("removed a, b"), "{}", events.warnings());
    assert_eq!(project.entry("a")["cost_usd"], 0.25);
}

#[test]
fn an_agent_that_cleans_away_the_claim_still_needs_the_checks() {
    refused(json!({"checks": {"test": "false"}}), "git clean -qfdx; finish", "check_failed");
}

#[test]
fn an_agent_cannot_close_other_tasks_but_a_person_can() {
    let agent = r#"
        cub task close b 2> "$HOME/refusal"
        sed '/"id":"b"/s/}$/,"status":"closed"}/' .cub/tasks.jsonl > "$HOME/edited"
        cat "$HOME/edited" > .cub/tasks.jsonl; git commit -qam 'Do b too'
        touch "$HOME/hanging"; wait_for go; finish"#;
    for flags in ["--once --in-place", "--once"] {
        let project = StandIn::new(tasks("a b c d e<b"), json!({}), agent);
        project.cub("task update a --priority 0").ok();
        let running = project.spawn(flags);
        project.wait_for("hanging");
        project.sh("cub task close c && cub task delete d").ok();
        project.release("go");
        assert_eq!(running.end(0).attempts(), "a:closed");
        assert!(project.note("refusal").contains("only its own task"));
        assert_eq!(["b", "c", "e"].map(|id| project.state(id)), ["ready", "closed", "blocked"]);
        project.cub("task show d").fails(1);
        project.assert_clean();
    }
}

#[test]
fn an_agent_that_gives_up_in_silence_is_quoted_to_the_user_and_the_retry() {
    let agent = r#"if [ $try = 1 ]; then result ',"result":"Which database?"'; else finish; fi"#;
    let project = StandIn::new(tasks("a"), json!({"loop": {"on_task_failure": "retry"}}), agent);
    assert!(project.cub("run").ok().contains("It ended with: Which database?"));
    assert!(project.note("prompt-a").contains("Which database?"));
}

#[test]
fn checks_that_change_out_of_gits_sight_are_pointed_out_at_the_end() {
    let agent = r#"echo '{"checks": {}}' > "$CUB_DIR/config.json"; finish"#;
    let project = StandIn::new(tasks("a b"), json!({}), agent);
    assert!(project.cub("run").ok().contains("The checks were changed"));
    assert_eq!(project.entry("b")["verification_status"], "pass");
}

#[test]
fn changes_to_tasks_survive_the_agents_git_restore() {
    let agent =
        "cub task create Later > /dev/null; cub task hold b > /dev/null; git restore .; finish";
    let project = StandIn::new(tasks("a b"), json!({}), agent);
    let events = project.run("--once --in-place", 0);
    assert!(events.warnings().contains("were made again"), "{}", events.warnings());
    assert_eq!((project.state("a"), project.state("b")), ("closed".into(), "on_hold".into()));
    assert!(project.git("show HEAD:.cub/tasks.jsonl").contains("Later"));
}

#[test]
fn an_agent_can_take_back_its_request() {
    for undo in ["reopen $id", "update $id --status open"] {
        let agent = format!("echo x > x; close; cub task {undo} > /dev/null; result");
        refused(json!({}), &agent, "no_close_request");
    }
}

#[test]
fn a_secret_in_the_agents_error_is_committed_nowhere() {
    let secret = ["ghp", "abcdefghijklmnopqrstuvwxyz0123456789"].join("_");
    let agent = format!(r#"echo x > x; result ',"is_error":true,"result":"bad key {secret}"'"#);
    let project =
        StandIn::new(tasks("a"), json!({"guardrails": {"max_task_iterations": 1}}), &agent);
    project.run("", 1);
    let history = project.git("log --all --patch");
    assert!(history.contains("bad key") && !history.contains(&secret), "{history}");
}

#[test]
fn a_close_with_no_work_waits_for_a_person_and_the_audit_points_out_theirs() {
    for flags in PLACES {
        let project = StandIn::new(tasks("demo-idle"), json!({}), "close; result");
        assert_eq!(project.run(flags, 0).attempts(), "demo-idle:no_evidence");
        let waiting = &project.cub("inbox --json").json()["items"][0];
        assert_eq!(
            [&waiting["waiting_for"], &waiting["reason"]],
            ["review", "the agent changed no file"]
        );
        project.cub("task close demo-idle").ok();
        assert!(project.cub("audit --only tasks --json").stdout.contains("closed_without_commit"));
    }
}

#[test]
fn a_commit_hooks_objection_is_quoted() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    let hook = "printf '#!/bin/sh\\necho Name a ticket; exit 1' > .git/hooks/commit-msg";
    project.sh(&format!("mkdir -p .git/hooks; {hook}; chmod +x .git/hooks/commit-msg")).ok();
    assert!(project.cub("run").to_string().contains("git said: Name a ticket"));
}

#[test]
fn a_failure_far_above_a_checks_last_lines_can_be_read_afterwards() {
    let config = json!({"checks": {"test": "echo not ok 8; seq 5000; false"}});
    let project = StandIn::new(tasks("a"), config, "finish");
    let file = ".cub/local/runs/r/001-a.failure.log";
    assert!(project.run("--name r", 1).hints("task_end").contains(file));
    assert!(project.read(file).starts_with("not ok 8\n1\n"));
    project.run("", 1);
    assert!(project.note("prompt-a").contains(project.root.join(file).to_str().unwrap()));
    project.sh("rm -r .cub/local/runs").ok();
    assert!(!project.cub("run --dry-run").ok().contains("failure.log"));
}

#[test]
fn opencode_is_asked_which_model_it_chose() {
    let project = StandIn::new(tasks("a"), json!({}), "");
    let opencode = r#"
        if [ "$*" = 'export ses_1' ]; then
            echo '{"info": {"model": {"id": "claude-sonnet-4-5", "providerID": "anthropic"}}, "mess'
            exit
        fi
        echo x > x; cub task close a >&2
        echo '{"type":"step_finish","sessionID":"ses_1","part":{"tokens":{"input":9},"cost":0.5}}'"#;
    project.install_script("opencode", opencode);
    project.run("-H opencode", 0);
    assert_eq!(project.entry("a")["attempts"][0]["model"], "anthropic/claude-sonnet-4-5");
    let by_model = project.cub("ledger stats --by model").ok();
    assert!(by_model.contains("sonnet") && !by_model.contains("unknown"), "{by_model}");
}
