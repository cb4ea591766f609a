//! The ledger that the Python cub kept of its own work.

use serde_json::Value;

use crate::support::{Sandbox, Transport, assert_agent_envelope};

#[test]
#[ignore = "needs the corpus"]
fn all_281_entries_open_and_every_report_agrees() {
    let sandbox = Sandbox::bare(Transport::Socket);
    sandbox.copy_python_project();
    let cents = |dollars: f64| (dollars * 100.0).round();
    let sum = |rows: &Value| {
        cents(rows.as_array().unwrap().iter().map(|row| row["cost_usd"].as_f64().unwrap()).sum())
    };

    let stats = sandbox.cub("ledger stats --json");
    assert_eq!(stats.stderr, "");
    let stats = stats.json();
    assert_eq!(
        (stats["total_tasks"].as_u64(), stats["total_cost_usd"].as_f64().map(cents)),
        (Some(281), Some(19234.0))
    );
    let (export, list) =
        (sandbox.cub("ledger export").json(), sandbox.cub("ledger show --json").json());
    assert_eq!(
        [&export, &list, &stats["by_day"], &stats["by_epic"], &stats["by_model"]].map(sum),
        [19234.0; 5]
    );
    assert_eq!(
        sandbox.cub("status --json").json()["ledger"]["total_cost_usd"],
        stats["total_cost_usd"]
    );

    for shown in export.as_array().unwrap() {
        let stored: Value = serde_json::from_str(
            &sandbox.read(format!(".cub/ledger/by-task/{}.json", shown["id"].as_str().unwrap())),
        )
        .unwrap();
        for key in [
            "title",
            "tokens",
            "duration_seconds",
            "files_changed",
            "approach",
            "epic_id",
            "run_log_path",
            "workflow_stage",
        ] {
            assert_eq!(shown[key], stored[key], "{key} of {}", shown["id"]);
        }
        assert!(stored.as_object().unwrap().keys().all(|key| shown.get(key).is_some()));
    }
    for command in ["show", "stats", "show cub-048a-0.1"] {
        assert_agent_envelope(&sandbox.cub(&format!("ledger {command} --agent")).ok());
    }
    assert_eq!(sandbox.cub("reconcile --json").json()["errors"], 0);
}
