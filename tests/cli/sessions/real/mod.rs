//! The real agent CLIs, against a scripted model, after nothing but `cub init`.

mod background;
mod claude;
mod others;
mod worktrees;

use std::io::Write;
use std::process::Stdio;
use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use super::commits::commit;
use super::conversation::TOKENS_PER_MILL;
use super::{entry, mills, project, session, subjects, tracked};
use crate::agents::{Cli, Rig, Turn, Usage};
use crate::support::{Outcome, Sandbox, Transport, finish, wait_until};

const FIRST: &str = "11111111-1111-4111-8111-111111111111";

/// A turn that costs this many tenths of a cent with Claude Code's default model.
fn costing(mills: u64, turn: Turn) -> Turn {
    turn.usage(Usage::plain(mills * TOKENS_PER_MILL, 0))
}

fn shell(mills: u64, line: &str) -> Turn {
    costing(mills, Turn::shell(line))
}

fn say(mills: u64) -> Turn {
    costing(mills, Turn::text("Done."))
}

/// Claude Code's last word: its session's id, and its own total.
fn result(outcome: Outcome) -> (String, f64) {
    let said = outcome.ok();
    let mut records = said.lines().rev().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let result = records.find(|record| record["type"] == "result").unwrap();
    (result["session_id"].as_str().unwrap().to_owned(), result["total_cost_usd"].as_f64().unwrap())
}

#[track_caller]
fn assert_total(session: &Value, stated: f64) {
    assert!(
        (session["cost_usd"].as_f64().unwrap() - stated).abs() < 0.0001,
        "Claude Code says {stated}: {session:#}"
    );
}

fn costs<const N: usize>(sandbox: &Sandbox, tasks: [&str; N]) -> [u64; N] {
    tasks.map(|id| mills(&entry(sandbox, id)))
}

/// A project with the hooks of `cli`, where its model costs as much as Claude Code's.
fn project_for(cli: Cli, model: &str) -> Sandbox {
    let sandbox = project(Transport::Socket);
    let mut config: Value = serde_json::from_str(&sandbox.read(".cub/config.json")).unwrap();
    config["cost"] = json!({ "prices": { model: { "input": 4, "output": 20 } } });
    sandbox.write(".cub/config.json", config.to_string());
    sandbox.cub(&format!("hooks install --harness {}", cli.name())).ok();
    sandbox
}
