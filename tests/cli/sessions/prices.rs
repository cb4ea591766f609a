//! Each call at its own price, in direct use and under a budget.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::{Conversation, entry, mills, project, session};
use crate::agents::{Cli, Rig, Turn, Usage};
use crate::support::{Sandbox, Transport};

fn call(model: &str, usage: Value) -> String {
    let message = json!({ "id": fastrand::u64(..).to_string(), "model": model, "usage": usage });
    format!(
        "{}\n",
        json!({ "type": "assistant", "timestamp": Timestamp::now(), "message": message })
    )
}

pub fn configure(sandbox: &Sandbox, key: &str, value: Value) {
    let mut config: Value = serde_json::from_str(&sandbox.read(".cub/config.json")).unwrap();
    config[key] = value;
    sandbox.write(".cub/config.json", config.to_string());
}

#[test]
fn a_surcharge_lands_on_the_task_of_its_call() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    for (task, model, usage) in [
        ("a", "claude-sonnet-4-5", json!({ "input_tokens": 300_000 })),
        ("b", "claude-opus-5-6", json!({ "input_tokens": 1000, "speed": "fast" })),
        ("c", "claude-sonnet-4-5", json!({ "input_tokens": 150_000 })),
    ] {
        claude.shell(&format!("cub task claim {task}"));
        claude.append(call(model, usage.clone())).append(call(model, usage));
        claude.shell(&format!("cub task close {task}")).next_turn();
    }
    assert_eq!(["a", "b", "c"].map(|id| mills(&entry(&sandbox, id))), [3600, 16, 900]);
}

#[test]
fn an_alias_prices_a_gateways_model_and_doctor_finds_one_that_leads_nowhere() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call_to("acme-large", 1000).shell("cub task close a").stop();
    assert!(sandbox.cub("ledger show a").ok().contains("cost.aliases"));

    configure(&sandbox, "cost", json!({ "aliases": { "acme-large": "gtp-5.5" } }));
    let doctor = sandbox.cub("doctor").stdout;
    assert!(doctor.contains("acme-large is gtp-5.5, which has no price"), "{doctor}");

    configure(&sandbox, "cost", json!({ "aliases": { "acme-large": "gpt-5.5" } }));
    sandbox.cub("reconcile").ok();
    let a = entry(&sandbox, "a");
    assert_eq!((mills(&a), &a["harness_model"]), (5, &json!("acme-large")));
}

#[test]
fn the_users_price_wins_over_the_total_that_claude_code_states() {
    let sandbox = project(Transport::Pipe);
    let model = "claude-opus-5-6";
    configure(&sandbox, "cost", json!({ "prices": { model: { "input": 1, "output": 1 } } }));
    let usage = json!({ model: { "inputTokens": 3000, "costUSD": 0.012 } });
    let total = json!({ "type": "cost-state", "totalCostUSD": 0.012, "modelUsage": usage });
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call_to(model, 2000).append(format!("{total}\n")).stop();
    assert_eq!((mills(&entry(&sandbox, "a")), mills(&session(&sandbox, "one"))), (2, 3));
}

#[test]
fn a_transcript_whose_usage_is_not_understood_is_named_even_once_it_has_other_calls() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").append(call("claude-opus-5-6", json!({ "tokens_in": 9 })));
    claude.shell("cub task close a").stop();
    let is_named = |command: &str| {
        let said = sandbox.cub(command);
        (said.stdout + &said.stderr).contains(claude.transcript.to_str().unwrap())
    };
    let reports = ["session list", "session show one --agent", "ledger stats", "ledger show a"];
    assert_eq!(reports.map(is_named), [true; 4]);
    assert_eq!(session(&sandbox, "one")["transcript_unread"], true);

    claude.prompt().call(1).stop();
    assert_eq!(reports.map(is_named), [true; 4]);
}

#[test]
fn doctor_says_when_the_table_is_old() {
    let mut sandbox = project(Transport::Pipe);
    sandbox.env.remove("CUB_PRICES_DAYS");
    let written = cubd::model::cost::table_date();
    for (days, is_old) in [(90, false), (91, true)] {
        sandbox.set("CUB_NOW", format!("{}T12:00:00Z", written + days.days()));
        let said = sandbox.cub("doctor").ok();
        assert_eq!(said.contains(&format!("price table is from {written}")), is_old, "{said}");
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claudes_fast_mode_is_charged_to_the_task_that_used_it() {
    let sandbox = project(Transport::Socket);
    let rig = Rig::new(&sandbox);
    let id = "11111111-1111-4111-8111-111111111111";
    for task in ["a", "b"] {
        let turns = ["claim", "close"].map(|verb| Turn::shell(format!("cub task {verb} {task}")));
        let turns = turns.into_iter().chain([Turn::text("Done.")]);
        rig.script(task, turns.map(|turn| turn.usage(Usage::plain(1000, 0))));
    }
    // Its default model has no fast mode.
    let model = "--model claude-opus-5-5";
    rig.claude(&format!("{model} --session-id {id}"), "[[a]]").ok();
    let mut fast = rig.headless(
        Cli::Claude,
        &format!(r#"{model} --resume {id} --settings '{{"fastMode":true}}'"#),
    );
    // It would ask Anthropic whether the account may use fast mode.
    fast.env("CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK", "1");
    crate::support::finish(&mut fast, b"[[b]]").ok();
    assert_eq!(["a", "b"].map(|id| mills(&entry(&sandbox, id))), [12, 24]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_run_under_a_budget_prices_each_call_of_each_cli_by_itself() {
    // Only the last call has a long prompt, or the CLI would compact after it.
    let priority = json!({ "codex": ["-c", "service_tier='fast'"] });
    for (harness, model, args, expected) in [
        ("codex", "gpt-5.5", json!({}), 3045 + 40),
        ("codex", "gpt-5.5", priority, 3825 + 100),
        ("gemini", "gemini-3.1-pro-preview", json!({}), 1218 + 16),
        ("claude", "claude-haiku-4-5", json!({}), 305 + 7),
        // Claude Code guesses a price for this one.
        ("claude", "gpt-5.5", json!({}), 3045 + 40),
    ] {
        let mut sandbox = project(Transport::Pipe);
        sandbox.set("CUB_TRUST", "1");
        configure(&sandbox, "harness", json!({ "args": args, "allowed_commands": ["touch"] }));
        sandbox.commit_all("Configure");
        let rig = Rig::new(&sandbox);
        rig.default_script([
            Turn::shell("touch done && cub task close demo-a").usage(Usage::plain(2000, 1000)),
            Turn::text("Done.").usage(Usage::plain(300_000, 1000)),
        ]);
        let run = rig.cub(&format!("run --task a --budget 50 -H {harness} -m {model}"));
        assert_eq!(mills(&entry(&sandbox, "a")), expected, "{harness} {model} {args}: {run}");
    }
}
