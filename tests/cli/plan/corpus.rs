use std::fs;

use super::ready;
use crate::support::{Sandbox, Transport, assert_agent_envelope};

const PLANS: [(&str, usize, usize); 6] = [
    ("cub-028A-bare-cub-command", 6, 23),
    ("cub-038A-symbiotic-workflow", 4, 18),
    ("cub-041A-toolsmith", 4, 20),
    ("cub-046A-agent-output-and-nl-routing", 4, 9),
    ("cub-047A-cub-task-parity", 3, 12),
    ("cub-048-ledger-consolidation", 6, 28),
];

#[test]
#[ignore = "needs the corpus"]
fn all_six_plans_stage_and_what_is_blocked_is_not_ready() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.copy_python_project();
    let mut blocked_in_all = 0;
    for (plan, epics, tasks) in PLANS {
        sandbox.write(".cub/tasks.jsonl", "");
        assert_agent_envelope(&sandbox.cub(&format!("stage {plan} --dry-run --agent")).ok());
        let outcome = sandbox.cub(&format!("stage {plan}"));
        assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""), "{outcome}");
        let stored = sandbox.stored_tasks();
        let (found_epics, found_tasks): (Vec<_>, Vec<_>) =
            stored.iter().partition(|task| task["issue_type"] == "epic");
        assert_eq!((found_epics.len(), found_tasks.len()), (epics, tasks), "{plan}");
        assert!(found_tasks.iter().all(|task| task["parent"].is_string()), "{plan}");

        let text =
            fs::read_to_string(sandbox.root.join("plans").join(plan).join("itemized-plan.md"))
                .unwrap();
        let criteria: usize =
            stored.iter().map(|task| task["acceptanceCriteria"].as_array().unwrap().len()).sum();
        assert_eq!(
            criteria,
            text.lines().filter(|line| line.starts_with("- [ ] ")).count(),
            "{plan}"
        );
        let ready = ready(&sandbox, "id");
        for id in text
            .lines()
            .filter_map(|line| line.strip_prefix("Blocks: "))
            .flat_map(|ids| ids.split(", "))
        {
            assert!(!ready.iter().any(|ready| ready == id), "{id} is ready");
            blocked_in_all += 1;
        }
        if plan.contains("041A") {
            assert_eq!(ready, ["cub-f7m.1", "cub-f7m.3"]);
        }
        assert_eq!(
            sandbox.cub(&format!("stage {plan} --json")).json()["unchanged"],
            epics + tasks,
            "{plan}"
        );
    }
    assert!(blocked_in_all > 22);
}

#[test]
#[ignore = "needs the corpus"]
fn plans_that_the_python_cub_staged_are_adopted() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.copy_python_project();
    let before = sandbox.stored_tasks();
    for plan in ["bare-cub-command", "cub-047A", "plans/cub-048-ledger-consolidation"] {
        assert_eq!(sandbox.cub(&format!("stage {plan} --json")).json()["created"], 0, "{plan}");
    }
    let after = sandbox.stored_tasks();
    assert!(
        before
            .iter()
            .map(|task| (&task["id"], &task["status"]))
            .eq(after.iter().map(|task| (&task["id"], &task["status"])))
    );
    assert_eq!(sandbox.cub("plan list --json").json()["plans"].as_array().unwrap().len(), 6);
}
