//! Scripts and teammates that still use the Python cub.

mod files;
mod flags;
mod shapes;

use crate::support::{Sandbox, Transport};

/// A project in which each kind of write has happened. `demo-l.1` is closed.
fn used_project() -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Socket);
    sandbox.write(".cub/ledger/index.jsonl", "");
    sandbox.write(
        "plans/login/itemized-plan.md",
        "## Epic: demo-l - Login\n### Task: demo-l.1 - Store\n### Task: demo-l.2 - Sign in\nDepends on: demo-l.1\n",
    );
    sandbox.write(
        ".beads/issues.jsonl",
        r#"{"id":"bd-1","title":"B","status":"hooked","issue_type":"chore","labels":null,"closed_at":"never"}"#,
    );
    sandbox.write(
        "prd.json",
        r#"{"tasks":[{"id":7,"title":"P","status":"review","priority":"p1","parent":3,"created_at":1700000000}]}"#,
    );
    for command in [
        "stage login",
        "import",
        "task create New -l complexity:low",
        "task claim demo-l.1",
        "task close demo-l.1 -r Done",
        "ledger update demo-l.1 -s dev_complete",
        "task hold bd-1",
    ] {
        sandbox.cub(command).ok();
    }
    sandbox
}
