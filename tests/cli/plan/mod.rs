//! `cub plan …` and `cub stage`.

mod agents;
mod bounds;
mod corpus;
mod pipeline;
mod stage;
mod steps;

use serde_json::Value;

use crate::support::Sandbox;

const SPEC: &str = "# Login\n\nPeople sign in with a passkey.\n";
const ORIENTATION: &str = "# Orientation: Login\n\n## Problem\n\nNobody can sign in.\n";
const ARCHITECTURE: &str = "# Architecture: Login\n\n## Components\n\nA table and a form.\n";
const ITEMIZED: &str = "\
# Itemized Plan: Login

## Epic: demo-l - Login

Priority: 1

### Task: demo-l.1 - Store users

Labels: db
Blocks: demo-l.2

**Context**: Users need a table.

**Acceptance Criteria**:
- [ ] A user can be saved

### Task: demo-l.2 - Sign in

Priority: P0

### Task: demo-l.3 - Sign out

Depends on: demo-l.2
";

fn show(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.cub(&format!("task show {id} --json")).json()
}

/// One key of each ready task.
fn ready(sandbox: &Sandbox, key: &str) -> Vec<String> {
    let tasks = sandbox.cub("task ready --json").json();
    tasks.as_array().unwrap().iter().map(|task| task[key].as_str().unwrap().to_owned()).collect()
}

fn stage_states(sandbox: &Sandbox) -> [String; 3] {
    let plan = sandbox.cub("plan status login --json").json();
    ["orient", "architect", "itemize"]
        .map(|stage| plan["stages"][stage]["state"].as_str().unwrap().to_owned())
}

fn plan_entry(sandbox: &Sandbox) -> Value {
    sandbox.cub("ledger show plan-login --json").json()
}
