//! The `--agent` views at each size, with titles that try to break them.

use serde_json::json;

use super::write_entry;
use crate::support::{Sandbox, Transport, assert_agent_envelope};

#[test]
fn agent_views_keep_their_shape_at_any_size() {
    for rows in [0, 1, 15, 16, 50] {
        let sandbox = Sandbox::new(Transport::Socket);
        for number in 0..rows {
            let awkward = format!("Task {number} | with\na long title{}", " and more".repeat(40));
            let commit =
                |place: u32| json!({ "hash": format!("{place:07}abc"), "message": awkward });
            let own = if number == 0 { rows } else { 0 };
            let entry = json!({
                "id": format!("demo-{number}"),
                "title": awkward,
                "completed_at": format!("2026-0{}-{:02}T12:00:00Z", 1 + number / 25, 1 + number % 25),
                "cost_usd": f64::from(number + 1) / 4.0,
                "tokens": { "output_tokens": 1000 * number },
                "epic_id": format!("demo-epic{}", number % 2),
                "harness_model": "sonnet",
                "files_changed": (0..own).map(|place| format!("src/file{place}.rs")).collect::<Vec<_>>(),
                "commits": (0..own).map(commit).collect::<Vec<_>>(),
            });
            write_entry(&sandbox, &entry);
        }
        let commands = ["show", "search task", "stats", "stats --by day", "export", "show demo-0"];
        let commands =
            commands.into_iter().filter(|command| rows > 0 || !command.contains("demo-0"));
        let views: Vec<String> = commands
            .map(|command| sandbox.cub(&format!("ledger {command} --agent")).ok())
            .collect();
        views.iter().for_each(|view| assert_agent_envelope(view));
        insta::assert_snapshot!(format!("agent_{rows}"), views.join("\n"));

        let all = sandbox.cub("ledger show --agent --all").ok();
        assert_eq!(all.matches("| demo-").count(), rows as usize);
        assert_eq!(
            sandbox.cub("ledger show --json").json().as_array().unwrap().len(),
            rows as usize
        );
    }
}
