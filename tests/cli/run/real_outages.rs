//! What each real agent CLI makes of a provider that refuses it, or that cannot be reached.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::real::{for_each_cli, project, run};
use super::stand_in::{Events, StandIn};
use crate::agents::{Cli, Rig, Turn};

/// In which the first attempt that counted would park the task.
fn with_one_attempt(wait_minutes: f64) -> StandIn {
    let config = json!({
        "loop": {"on_task_failure": "retry", "rate_limit_wait_minutes": wait_minutes},
        "guardrails": {"max_task_iterations": 1},
    });
    project(&["a"], config)
}

/// The rig has turned off the retries of Claude Code and Codex. OpenCode and Copilot CLI have no such setting.
fn impatient(project: &StandIn) -> Rig<'_> {
    let rig = Rig::new(project);
    let file = project.home.join(".gemini/settings.json");
    let mut settings: Value = serde_json::from_str(&project.read(&file)).unwrap();
    settings["general"] = json!({"maxAttempts": 1});
    project.write(file, settings.to_string());
    rig
}

fn saying(status: u16, kind: &str, message: &str) -> Turn {
    Turn::refusal(status, json!({"type": kind, "code": status, "message": message}))
}

#[track_caller]
fn assert_unspent(project: &StandIn, events: &Events, category: &str) {
    assert_eq!(events.attempts(), format!("a:{category}"), "{events:#?}");
    assert_eq!(project.state("a"), "ready");
}

fn goes_on_after_an_outage(cli: Cli) {
    let project = with_one_attempt(0.02);
    let rig = impatient(&project);
    let (status, tries) = match cli {
        Cli::Codex => (502, 1),
        Cli::OpenCode | Cli::Copilot => (500, 6),
        _ => (500, 1),
    };
    let outage = vec![saying(status, "api_error", "No").header("retry-after-ms", "1"); tries];
    let (work, close) = (Turn::write("a.txt", "done\n"), Turn::shell("cub task close a"));
    rig.script("a", [vec![work], outage, vec![close]].concat());
    let events = run(&rig, cli, "--in-place", 0);
    assert_eq!((events.attempts(), events.all("wait").len()), ("a:closed".into(), 1));
}

/// The limit ends after the run's longest wait, so the run does not wait at all.
fn believes_a_reset_time(cli: Cli) {
    let project = with_one_attempt(60.0);
    let rig = impatient(&project);
    let reset = Timestamp::now() + SignedDuration::from_hours(30);
    let limit = match cli {
        Cli::Claude => {
            let time = reset.strftime("%F at %R");
            let words = format!(
                "You have reached your specified API usage limits. You will regain access on {time} UTC."
            );
            saying(400, "invalid_request_error", &words)
        }
        Cli::Codex => Turn::refusal(
            429,
            json!({"type": "usage_limit_reached", "resets_at": reset.as_second()}),
        ),
        Cli::Gemini => saying(429, "", "Check your billing details. Please retry in 108000s."),
        Cli::OpenCode => saying(429, "rate_limit_error", "No").header("retry-after", "108000"),
        Cli::Copilot => saying(429, "rate_limit_error", "Please try again in 30 hours.")
            .header("retry-after", "108000"),
    };
    rig.script("a", [limit.forever()]);
    // Without cub's rules, OpenCode must still be heard.
    let events = run(&rig, cli, "--skip-permissions", 1);
    assert_unspent(&project, &events, "rate_limit");
    assert_eq!(events.all("wait").len(), 0);
    let hints = events.hints("complete");
    let named = hints.split_once("again after ").expect(&hints).1.split_once(" UTC").unwrap().0;
    let named: Timestamp = format!("{named}Z").parse().unwrap();
    assert!(named.duration_since(reset).abs() < SignedDuration::from_mins(30), "{hints}");
}

fn counts_a_bad_request(cli: Cli) {
    let project = with_one_attempt(0.0);
    let rig = impatient(&project);
    let talk = Turn::text("The API is overloaded: 429, usage limit.").and(Turn::shell("git log"));
    let refusal = saying(400, "invalid_request_error", "Bad schema for the tool rate_limit");
    rig.script("a", [talk, refusal.forever()]);
    assert_eq!(run(&rig, cli, "", 1).attempts(), "a:harness_failure");
}

for_each_cli!(goes_on_after_an_outage, believes_a_reset_time, counts_a_bad_request);

/// OpenCode is left out, since it retries for a minute.
#[test]
#[ignore = "needs the real agent CLIs"]
fn a_dropped_connection_uses_no_attempt() {
    for cli in [Cli::Claude, Cli::Codex, Cli::Gemini, Cli::Copilot] {
        let project = with_one_attempt(0.0);
        let rig = impatient(&project);
        rig.script("a", [Turn::hang_up().forever()]);
        assert_unspent(&project, &run(&rig, cli, "", 1), "rate_limit");
    }
}

/// It would wait for the network for ever.
#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_without_a_network_does_not_run_out_of_time() {
    let config = json!({
        "loop": {"rate_limit_wait_minutes": 0},
        "circuit_breaker": {"timeout_minutes": 0.25},
    });
    let project = project(&["a"], config);
    let rig = Rig::new(&project);
    let file = project.home.join(".codex/config.toml");
    project.write(&file, project.read(&file).replace(":8787", ":8788"));
    assert_unspent(&project, &run(&rig, Cli::Codex, "", 1), "rate_limit");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn an_empty_account_or_a_spending_cap_is_not_waited_for() {
    for (cli, refusal) in [
        (Cli::Codex, Turn::error(429, "insufficient_quota")),
        (Cli::Copilot, Turn::error(402, "quota_exceeded")),
        (Cli::Gemini, saying(429, "", "Your project has exceeded its monthly spending cap.")),
    ] {
        let project = with_one_attempt(0.02);
        let rig = impatient(&project);
        rig.script("a", [refusal.forever()]);
        assert_unspent(&project, &run(&rig, cli, "", 1), "billing");
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_without_a_login_uses_no_attempt() {
    let mut project = with_one_attempt(0.0);
    project.set("COPILOT_OFFLINE", "false");
    project.set("COPILOT_PROVIDER_BASE_URL", "");
    assert_unspent(&project, &run(&Rig::new(&project), Cli::Copilot, "", 1), "login");
}
