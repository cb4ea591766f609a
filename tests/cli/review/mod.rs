//! The inbox, and a person's decisions on it.

mod decisions;
mod inbox;
mod kills;
mod questions;
mod real;
mod reviewer;

use serde_json::{Value, json};

use crate::run::stand_in::{StandIn, tasks};

/// Tasks as [`tasks`] reads them, of which `held` has the label that keeps its work for a person.
fn project(words: &str, held: &str, config: Value, agent: &str) -> StandIn {
    let mut tasks = tasks(words);
    for task in tasks.iter_mut().filter(|task| task["id"] == held) {
        task["labels"] = json!(["review:human"]);
    }
    StandIn::new(tasks, config, agent)
}

/// Each item as `id:need`.
fn inbox(project: &StandIn) -> String {
    let word = |item: &Value| {
        format!(
            "{}:{}",
            item["id"].as_str().unwrap(),
            item["waiting_for"].as_str().unwrap_or("landed")
        )
    };
    let listed = project.cub("inbox --json").json();
    Vec::from_iter(listed["items"].as_array().unwrap().iter().map(word)).join(" ")
}

/// The one decision of `cub review ARGUMENTS`, which must have this outcome.
#[track_caller]
fn decide(project: &StandIn, arguments: &str, outcome: &str) -> Value {
    let said = project.cub(&format!("review {arguments} --json"));
    assert_eq!(said.code, i32::from(outcome == "failed"), "{said}");
    let decisions: Value = serde_json::from_str(&said.stdout).unwrap_or_else(|_| panic!("{said}"));
    assert_eq!(decisions["decisions"][0]["outcome"], outcome, "{said}");
    decisions["decisions"][0].clone()
}

fn review(project: &StandIn, id: &str) -> Value {
    project.cub(&format!("review show {id} --json")).json()
}

/// The paths in a task's own diff.
fn files(project: &StandIn, id: &str) -> String {
    let review = review(project, id);
    let files = review["files"].as_array().unwrap().iter();
    Vec::from_iter(files.map(|file| file["path"].as_str().unwrap())).join(" ")
}

/// The attempts and dollars that the ledger counts as rejected.
fn rejected(project: &StandIn) -> Value {
    let stats = project.cub("ledger stats --json").json();
    json!([stats["waste"]["rejected"]["attempts"], stats["waste"]["rejected"]["cost_usd"]])
}
