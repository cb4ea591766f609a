//! `cub log` and `cub undo`.

mod log;
mod sequences;
mod undo;

use crate::support::{Outcome, Sandbox};

fn as_ada(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.cub_with(arguments, |command| {
        command.env("USER", "ada");
    })
}

/// Each change as `who: what`, newest first.
#[track_caller]
fn told(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let log = sandbox.cub(&format!("log {arguments} --json")).json();
    let line = |it: &serde_json::Value| {
        format!("{}: {}", it["actor"].as_str().unwrap(), it["summary"].as_str().unwrap())
    };
    log["changes"].as_array().unwrap().iter().map(line).collect()
}

fn last_change(sandbox: &Sandbox) -> String {
    sandbox.cub("log --json").json()["changes"][0]["id"].as_str().unwrap().to_owned()
}
