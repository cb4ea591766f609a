//! Advice for the project that the Python cub left, checked against its files.

use serde_json::Value;

use super::all;
use crate::support::{Sandbox, Transport};

fn python_project(now: &str, adopted: bool) -> Sandbox {
    let mut sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.set("CUB_NOW", now);
    sandbox.copy_python_project();
    if adopted {
        sandbox.git("init -q");
        sandbox.commit_all("As the Python cub left it");
        sandbox.cub("init").ok();
    }
    sandbox
}

/// What the rationale must say, worked out from the raw files.
fn truth(sandbox: &Sandbox, suggestion: &Value) -> String {
    let tasks = sandbox.stored_tasks();
    let target = suggestion["target"].as_str().unwrap();
    let labelled =
        |task: &Value| task["labels"].as_array().unwrap().contains(&"complexity:low".into());
    let counted = |epics: bool, fits: &dyn Fn(&Value) -> bool| {
        let open = tasks
            .iter()
            .filter(|task| task["status"] == "open" && (task["issue_type"] == "epic") == epics);
        let found: Vec<_> = open.filter(|task| fits(task)).collect();
        assert!(found.iter().any(|task| task["id"] == target), "{suggestion}");
        found.len()
    };
    let json = |path: String| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap();
    match suggestion["kind"].as_str().unwrap() {
        "p0_ready" => {
            format!("First of {} ready P0 tasks", counted(false, &|task| task["priority"] == "P0"))
        }
        "small_win" => format!("({} ready tasks so labelled)", counted(false, &labelled)),
        "empty_epic" => format!(
            "{} open epics have no tasks",
            counted(true, &|epic| tasks.iter().all(|task| task["parent"] != epic["id"]))
        ),
        "plan_not_staged" => {
            let plan = sandbox.read(format!("plans/{target}/itemized-plan.md"));
            format!("with {} tasks", plan.matches("\n### Task").count())
        }
        "costly_task" => format!(
            "It cost ${:.2}",
            json(format!(".cub/ledger/by-task/{target}.json"))["cost_usd"].as_f64().unwrap()
        ),
        "uncommitted" => {
            format!("{} uncommitted paths", sandbox.git("status --short").lines().count())
        }
        "setup_error" | "setup_warning" => {
            let rationale = suggestion["rationale"].as_str().unwrap();
            assert!(
                sandbox.cub("doctor").stdout.contains(rationale),
                "the doctor does not say: {rationale}"
            );
            rationale.to_owned()
        }
        _ => panic!("nothing in the corpus calls for {suggestion}"),
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_suggestion_for_the_python_project_is_true_and_its_command_succeeds() {
    // Soon after its last entry, and long after.
    for (now, adopted) in [("2026-02-28T12:00:00Z", true), ("2026-12-25T12:00:00Z", false)] {
        let suggestions = all(&python_project(now, adopted));
        assert!(suggestions.len() >= 5, "{suggestions:#?}");
        for suggestion in suggestions {
            let sandbox = python_project(now, adopted);
            let truth = truth(&sandbox, &suggestion);
            assert!(
                suggestion["rationale"].as_str().unwrap().contains(&truth),
                "{truth}\n{suggestion:#}"
            );
            sandbox.sh(suggestion["command"].as_str().unwrap()).ok();
        }
    }
}
