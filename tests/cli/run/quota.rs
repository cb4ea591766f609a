//! A subscription's quota in a run and in the status line, and the reserve.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::real;
use super::stand_in::{Events, StandIn, tasks};
use crate::agents::{Cli, Rig, Turn};
use crate::support::{Transport, finish};
use crate::welcome::terminal::Terminal;

/// The stand-in says what share of its five hours is used, and in how many seconds they end.
pub fn using(share: f64, seconds: u32) -> String {
    let windows = format!(
        r#"{{"five_hour":{{"utilization":{share},"resetsAt":'$(($(date +%s) + {seconds}))'}},"seven_day":{{"utilization":0.17,"resetsAt":4102444800}}}}"#
    );
    format!(
        r#"echo '{{"type":"rate_limit_event","rate_limit_info":{{"status":"allowed","unifiedWindows":{windows}}}}}'"#
    )
}

fn reserve() -> Value {
    json!({"budget": {"quota_reserve": 0.2}})
}

#[test]
fn a_run_shows_the_quota_and_by_default_uses_all_of_it() {
    let project = StandIn::new(tasks("a b"), json!({}), &format!("{}; finish", using(0.99, 3600)));
    let said = project.cub("run").ok();
    assert_eq!(project.started(), "a b");
    for said in [said, project.cub("run status --agent").ok()] {
        assert!(said.contains("claude 5h 99%, week 17%"), "{said}");
    }
    assert_eq!(
        project.cub("run status --json").json()["runs"][0]["quotas"][0]["windows"][1],
        json!({"minutes": 10_080, "used_percent": 17.0, "resets_at": "2100-01-01T00:00:00Z"})
    );
}

#[test]
fn a_reserve_that_outlasts_the_wait_ends_this_run_and_the_next() {
    let mut project =
        StandIn::new(tasks("a b c"), reserve(), &format!("{}; finish", using(0.8, 90_000)));
    for _ in 0..2 {
        let said = project.cub("run").ok();
        assert!(said.contains("claude is at budget.quota_reserve (5h 80% used) until"), "{said}");
        assert_eq!((project.started(), project.state("b")), ("a".into(), "ready".into()));
    }
    assert!(!project.has(".cub/ledger/by-task/b.json"));

    // It now works with an API key, and so reports no quota.
    project.agent("finish");
    project.set("CUB_BUDGET__QUOTA_RESERVE", "20");
    assert!(project.cub("run").fails(1).contains("such as 0.2"));
    project.set("CUB_BUDGET__QUOTA_RESERVE", "0");
    project.run("--once", 0);
    project.set("CUB_BUDGET__QUOTA_RESERVE", "0.2");
    assert_eq!(project.run("", 0).attempts(), "c:closed");
}

#[test]
fn a_run_pauses_until_the_reset_and_can_be_stopped_meanwhile() {
    let agent = format!("date +%s > $HOME/at-$id; {}; finish", using(0.9, 3));
    let project = StandIn::new(tasks("a b"), reserve(), &agent);
    assert_eq!(project.run("", 0).attempts(), "a:closed b:closed");
    let [a, b] = ["at-a", "at-b"].map(|name| project.note(name).trim().parse::<i64>().unwrap());
    assert!(b >= a + 3, "b began before the reset");

    let project = StandIn::new(tasks("a b"), reserve(), &format!("{}; finish", using(0.9, 3600)));
    let running = project.spawn("");
    crate::support::wait_until("the run pauses", || {
        project.cub("run status --json").stdout.contains("Paused until")
    });
    project.cub("run stop").ok();
    running.end(0);
    assert_eq!((project.started(), project.state("b")), ("a".into(), "ready".into()));
}

#[test]
fn at_the_reserve_another_agent_takes_over_but_no_other_model_of_the_same() {
    let mut config = reserve();
    config["harness"] = json!({"fallback": ["claude:haiku", "codex:local"]});
    let project = StandIn::new(tasks("a b c"), config, &format!("{}; finish", using(0.9, 3600)));
    project.install_script("codex", super::night::CODEX);
    let said = project.run("", 0).warnings();
    assert_eq!(said.matches("so the next agent takes over").count(), 1, "{said}");
    let agents = ["a", "b", "c"].map(|id| project.entry(id)["attempts"][0]["harness"].clone());
    assert_eq!(agents, ["claude", "codex", "codex"]);
}

#[test]
fn the_status_line_has_the_quota_that_claude_code_gives_it() {
    let project = crate::sessions::project(Transport::Pipe);
    let line = |limits: Value| {
        let input = json!({"session_id": "one", "rate_limits": limits}).to_string();
        finish(project.command("cub").arg("statusline"), input.as_bytes()).ok()
    };
    let both =
        json!({"five_hour": {"used_percentage": 42.4}, "seven_day": {"used_percentage": 17}});
    assert_eq!(line(both), "cub: no task claimed · 5h 42%, week 17%\n");
    for odd in [json!(null), json!([1]), json!({"five_hour": {"used_percentage": "many"}})] {
        assert_eq!(line(odd), "cub: no task claimed\n");
    }
}

/// With both providers' headers for so much of five hours, and 17% of the week.
fn with_quota(mut turn: Turn, percent: u32) -> Turn {
    let reset = (Timestamp::now().as_second() + 4 * 3600).to_string();
    for (claude, codex, minutes, percent) in
        [("5h", "primary", "300", percent), ("7d", "secondary", "10080", 17)]
    {
        turn = turn
            .header(
                &format!("anthropic-ratelimit-unified-{claude}-utilization"),
                &format!("0.{percent}"),
            )
            .header(&format!("anthropic-ratelimit-unified-{claude}-reset"), &reset)
            .header(&format!("x-codex-{codex}-used-percent"), &percent.to_string())
            .header(&format!("x-codex-{codex}-window-minutes"), minutes)
            .header(&format!("x-codex-{codex}-reset-at"), &reset);
    }
    turn.header("anthropic-ratelimit-unified-status", "allowed")
}

/// Claude Code reads those headers only with a subscription's token.
fn subscriber(rig: &Rig, program: &str) -> std::process::Command {
    let mut command = rig.command(program);
    command.env_remove("ANTHROPIC_API_KEY").env("CLAUDE_CODE_OAUTH_TOKEN", "made-up-token");
    command
}

fn stops_at_the_reserve(cli: Cli) {
    let config = json!({"budget": {"quota_reserve": 0.2}, "loop": {"rate_limit_wait_minutes": 1}});
    let project = real::project(&["a", "b", "c"], config);
    let rig = Rig::new(&project);
    for (id, percent) in [("a", 42), ("b", 85)] {
        let work = Turn::shell(format!("echo {id} > {id}.txt; cub task close {id}"));
        rig.script(id, [work, Turn::text("Done")].map(|turn| with_quota(turn, percent)));
    }
    let mut command = subscriber(&rig, "cub");
    command.args(["run", "--json", "--skip-permissions", "-H", cli.name()]);
    let events = Events::of(finish(&mut command, b""), 0);
    assert_eq!(events.attempts(), "a:closed b:closed c:run_budget");
    assert!(rig.requests_to("").is_empty(), "the third task reached the model");
    let said = project.cub("run status").ok();
    assert!(said.contains(&format!("{} 5h 85%, week 17%", cli.name())), "{said}");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_real_claude_code_stops_at_the_reserve() {
    stops_at_the_reserve(Cli::Claude);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_real_codex_stops_at_the_reserve() {
    stops_at_the_reserve(Cli::Codex);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_real_claude_code_gives_the_status_line_its_quota() {
    let project = crate::sessions::project(Transport::Pipe);
    let line = json!({"type": "command", "command": "cub statusline >> $HOME/lines"});
    project.write(".claude/settings.json", json!({"statusLine": line}).to_string());
    project.write(".claude/settings.local.json", "{}");
    project.write(project.home.join("lines"), "");
    let rig = Rig::new(&project);
    rig.default_script([with_quota(Turn::text("Hello"), 42).forever()]);
    let mut command = subscriber(&rig, "claude");
    command.arg("hello");
    let (terminal, deadline) =
        (Terminal::start(command), Instant::now() + Duration::from_secs(120));
    while !project.read(project.home.join("lines")).contains("5h 42%, week 17%") {
        assert!(Instant::now() < deadline, "{}", terminal.screen());
        std::thread::sleep(Duration::from_millis(200));
    }
}
