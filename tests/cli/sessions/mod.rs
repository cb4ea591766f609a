//! Work done directly in a harness: what lands in the ledger, and at what cost.

mod background;
mod ccusage;
mod checkouts;
mod claims;
mod commands;
mod commits;
mod conversation;
mod costs;
mod import;
mod jj;
mod prices;
mod real;
mod reconcile;
mod samples;
mod worktrees;

use serde_json::{Value, json};

pub use self::conversation::Conversation;
use crate::support::{Sandbox, Transport};

/// A git repository with the tasks demo-a, demo-b and demo-c, and nothing left to commit.
pub fn project(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::initialised(transport);
    sandbox.write_tasks(["demo-a", "demo-b", "demo-c"].map(|id| json!({ "id": id })));
    sandbox.commit_all("Add tasks");
    sandbox
}

/// A task's entry, as reports show it.
#[track_caller]
pub fn entry(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("ledger show {id} --json")).json()
}

/// A task's entry, as git would commit it.
#[track_caller]
pub fn tracked(sandbox: &Sandbox, id: &str) -> Value {
    serde_json::from_str(&sandbox.read(format!(".cub/ledger/by-task/{id}.json"))).unwrap()
}

#[track_caller]
pub fn session(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("session show {id} --json")).json()
}

/// The `cost_usd` of an entry, a session or a share, in tenths of a cent. It must be a whole
/// number of them, to a millionth of a dollar.
#[track_caller]
pub fn mills(figures: &Value) -> u64 {
    let mills =
        figures["cost_usd"].as_f64().unwrap_or_else(|| panic!("no cost in {figures:#}")) * 1000.0;
    assert!((mills - mills.round()).abs() < 0.001, "{figures:#}");
    mills.round() as u64
}

/// The subjects of an entry's or a share's commits.
pub fn subjects(figures: &Value) -> Vec<&str> {
    figures["commits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|commit| commit["message"].as_str().unwrap())
        .collect()
}
