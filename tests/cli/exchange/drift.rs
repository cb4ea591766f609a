use serde_json::json;

use super::{LATE, bead, jsonl};
use crate::support::{Sandbox, Transport};

#[test]
fn status_and_doctor_say_where_the_two_backlogs_differ() {
    let sandbox = Sandbox::initialised(Transport::Socket);
    let mut theirs = vec![
        bead("bd-1", json!({})),
        bead("bd-2", json!({})),
        bead("bd-m", json!({ "issue_type": "message" })),
    ];
    sandbox.write(".beads/issues.jsonl", jsonl(&theirs));
    sandbox.cub("import").ok();
    theirs[0] = bead("bd-1", json!({ "status": "closed", "updated_at": LATE }));
    theirs.push(bead("bd-3", json!({})));
    sandbox.write(".beads/issues.jsonl", jsonl(&theirs));
    sandbox.cub("task update bd-2 -p 0").ok();
    assert!(!sandbox.cub("status").ok().contains("bd-3"), "only with backend.mode = both");

    sandbox.write(".cub/config.json", r#"{"project_id": "demo", "backend": {"mode": "both"}}"#);
    for command in ["status --agent", "doctor --json"] {
        let said = sandbox.cub(command).stdout;
        for finding in ["1 only in beads (bd-3)", "1 newer in beads (bd-1)", "1 newer here (bd-2)"]
        {
            assert!(said.contains(finding), "{command}: {said}");
        }
    }

    sandbox.cub("import").ok();
    let said = sandbox.cub("status --agent").ok();
    assert!(said.contains("1 newer here (bd-2)") && !said.contains("in beads ("), "{said}");
    sandbox.write(".beads/issues.jsonl", sandbox.cub("export").ok());
    assert!(!sandbox.cub("status --agent").ok().contains("bd-2)"));
    sandbox.cub("task delete bd-3").ok();
    assert!(sandbox.cub("doctor --json").stdout.contains("bd delete bd-3"));
}
