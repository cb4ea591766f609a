//! `cub ledger`, on entries that are already there.

mod answers;
mod corpus;
mod forecast;
mod large;
mod views;

use serde_json::{Value, json};

use crate::sessions::{Conversation, entry, project, tracked};
use crate::support::{Sandbox, Transport};

fn write_entry(sandbox: &Sandbox, entry: &Value) {
    sandbox.write(
        format!(".cub/ledger/by-task/{}.json", entry["id"].as_str().unwrap()),
        format!("{entry:#}"),
    );
}

/// One entry of each of the Python cub's generations, and an index that lacks the first.
fn both_generations(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    let tokens = json!({ "input_tokens": 100, "output_tokens": 900 });
    let flat = json!({
        "id": "demo-old", "title": "Parse the cart", "completed_at": "2026-01-24T16:20:06.009996",
        "tokens": tokens, "cost_usd": 0.5, "duration_seconds": 163, "files_changed": ["src/cart.rs"],
        "epic_id": "demo-shop", "harness_model": "sonnet", "verification_status": "pass",
        "workflow_stage": "validated", "decisions": null, "their_key": { "kept": [1, 2.5] },
    });
    let attempt = |number, model, error: Option<&str>, cost| {
        json!({
            "attempt_number": number, "run_id": "run-1", "started_at": format!("2026-02-0{number}T10:00:00Z"), "harness": "claude",
            "model": model, "success": error.is_none(), "error_category": error, "tokens": tokens, "cost_usd": cost, "duration_seconds": 60,
        })
    };
    let current = json!({
        "version": 1, "id": "demo-new", "title": "=SUM(A1), \"quoted\"", "lineage": { "spec_file": "specs/cart.md" },
        "attempts": [attempt(1, "haiku", Some("harness_failure"), 0.25), attempt(2, "sonnet", None, 1.0)],
        "outcome": {
            "success": true, "completed_at": "2026-02-02T10:01:00Z", "total_cost_usd": 1.25, "final_model": "sonnet",
            "escalated": true, "escalation_path": ["haiku", "sonnet"], "files_changed": ["src/cart.rs", "src/pay.rs"],
            "commits": [{ "hash": "847184570fd0b7ce", "message": "Take payment", "timestamp": "2026-02-02T10:00:30Z" }],
        },
    });
    write_entry(&sandbox, &flat);
    write_entry(&sandbox, &current);
    sandbox.write(".cub/ledger/index.jsonl", "{\"id\": \"demo-new\", \"cost_usd\": 99}\n");
    sandbox
}

#[test]
fn both_generations_are_read_whatever_the_index_says() {
    for transport in Transport::BOTH {
        let sandbox = both_generations(transport);
        let commands = [
            "show",
            "show new --history",
            "show new -a 1",
            "show demo-old",
            "stats",
            "stats --by model --since 2026-02-01",
            "export -f csv",
        ];
        let said = commands.map(|command| sandbox.cub(&format!("ledger {command}")).to_string());
        insta::allow_duplicates!(insta::assert_snapshot!("both_generations", said.join("\n")));

        let old = entry(&sandbox, "old");
        assert_eq!(
            [&old["outcome"]["total_cost_usd"], &old["workflow"]["stage"]],
            [&json!(0.5), &json!("validated")]
        );
        assert_eq!(old["their_key"], json!({ "kept": [1, 2.5] }));
        assert_eq!(sandbox.cub("ledger export").json(), json!([old, entry(&sandbox, "new")]));
    }
}

#[test]
fn search_takes_the_python_cubs_filters() {
    let sandbox = both_generations(Transport::Socket);
    let found = |arguments: &str| {
        let rows = sandbox.cub(&format!("ledger search {arguments} --json")).json();
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| &row["id"].as_str().unwrap()[5..])
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (arguments, expected) in [
        ("CART", "new old"),
        ("cart -f title", "old"),
        ("cart -f spec -f title", "new old"),
        ("pay.rs --field files", "new"),
        ("8471845", "new"),
        ("cart --since 2026-01-25", "new"),
        ("cart --epic shop", "old"),
        ("cart --verification pass", "old"),
        ("cart --stage dev_complete", "new"),
        ("cart --cost-above 0.5", "new"),
        ("cart --escalated", "new"),
        ("nowhere", ""),
    ] {
        assert_eq!(found(arguments), expected, "{arguments}");
    }
}

#[test]
fn mistakes_say_what_to_type() {
    let sandbox = both_generations(Transport::Pipe);
    let mistakes = [
        "show demo-nwe",
        "show new -a 3",
        "stats --since yesterday",
        "search x -f body",
        "update new -s shipped",
    ];
    insta::assert_snapshot!(
        mistakes.map(|command| sandbox.cub(&format!("ledger {command}")).to_string()).join("\n")
    );
}

#[test]
fn closing_a_task_always_leaves_an_entry() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::new(transport);
        let tasks = [
            json!({ "id": "demo-e", "issue_type": "epic" }),
            json!({ "id": "demo-a", "parent": "demo-e" }),
        ];
        sandbox.write_tasks(
            tasks.into_iter().chain(["demo-b", "../odd/id"].map(|id| json!({ "id": id }))),
        );
        sandbox.cub("task close a ../odd/id -r Fixed").ok();
        sandbox.cub("task update b -s closed").ok();

        let a = tracked(&sandbox, "demo-a");
        assert_eq!(
            [&a["title"], &a["lineage"]["epic_id"], &a["outcome"]["approach"]],
            ["Title of demo-a", "demo-e", "Fixed"]
        );
        assert_eq!(entry(&sandbox, "../odd/id")["outcome"]["success"], true);
        assert_eq!(sandbox.cub("ledger stats --json").json()["tasks_finished"], 3);
        let by_epic = sandbox.cub("ledger stats --by epic --agent").ok();
        assert!(by_epic.contains("| demo-e Title of demo-e | 1 | 0 | - |"), "{by_epic}");
    }
}

#[test]
fn an_entry_is_finished_only_by_its_tasks_latest_close() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks(["demo-a", "demo-b"].map(|id| json!({ "id": id })));
    // The Python cub gave up on one, and reopened the other without telling its entry.
    for (id, success) in [("demo-a", false), ("demo-b", true)] {
        let outcome = json!({ "success": success, "approach": "Before" });
        write_entry(&sandbox, &json!({ "version": 1, "id": id, "outcome": outcome }));
    }
    let finished = || sandbox.cub("ledger stats --json").json()["tasks_finished"].take();
    assert_eq!(finished(), 1);
    sandbox.cub("task claim b").ok();
    assert_eq!(finished(), 0);
    sandbox.cub("task close a b -r After").ok();
    assert_eq!(finished(), 2);
    assert_eq!(["a", "b"].map(|id| entry(&sandbox, id)["approach"].take()), ["After"; 2]);
}

#[test]
fn reconcile_finishes_an_entry_that_was_given_up_before_its_task_was_closed() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let closed = json!({ "id": "demo-a", "status": "closed", "closed_at": "2026-03-01T00:00:00Z" });
    sandbox.write_tasks([closed, json!({ "id": "demo-b" })]);
    for id in ["demo-a", "demo-b"] {
        let outcome = json!({ "success": false, "total_cost_usd": 1.5, "approach": "Tried" });
        write_entry(&sandbox, &json!({ "version": 1, "id": id, "outcome": outcome }));
    }
    for updated in [1, 0] {
        assert_eq!(sandbox.cub("reconcile --json").json()["updated"], updated);
    }
    assert_eq!(sandbox.cub("ledger stats --json").json()["tasks_finished"], 1);
    let a = entry(&sandbox, "a");
    assert_eq!((&a["approach"], &a["cost_usd"]), (&json!("Tried"), &json!(1.5)));
    assert!(a["completed_at"].as_str().unwrap().starts_with("2026-03-01"));
}

#[test]
fn only_a_close_warns_that_a_damaged_entry_is_behind() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({ "id": "demo-a" })]);
    sandbox.write(".cub/ledger/by-task/demo-a.json", "{");
    let claim = sandbox.cub("task claim a");
    assert!(claim.code == 0 && claim.stderr.is_empty(), "{claim}");
    assert!(sandbox.cub("task close a").stderr.contains("the ledger follows"));

    // A reopening is not owed, so the next change would not bring it to the entry.
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({ "id": "demo-a" })]);
    sandbox.cub("task close a").ok();
    let whole = sandbox.read(".cub/ledger/by-task/demo-a.json");
    sandbox.write(".cub/ledger/by-task/demo-a.json", "{");
    let reopen = sandbox.cub("task reopen a");
    assert!(reopen.code == 0 && reopen.stderr.is_empty(), "{reopen}");
    sandbox.write(".cub/ledger/by-task/demo-a.json", &whole);
    sandbox.cub("task claim a").ok();
    assert_ne!(sandbox.read(".cub/ledger/by-task/demo-a.json"), whole);
}

#[test]
fn a_close_after_a_reopening_from_outside_has_the_last_word() {
    let sandbox = Sandbox::new(Transport::Pipe);
    for reason in ["First", "Second"] {
        sandbox.write_tasks([json!({ "id": "demo-a", "status": "in_progress" })]);
        sandbox.cub(&format!("task close a -r {reason}")).ok();
        assert_eq!(tracked(&sandbox, "demo-a")["approach"], reason);
    }
}

#[test]
fn a_rewritten_entry_keeps_its_figures_and_strange_keys_and_the_index_follows() {
    let sandbox = both_generations(Transport::Pipe);
    sandbox.cub("ledger update old -s released -r Shipped").ok();
    let old = tracked(&sandbox, "demo-old");
    assert_eq!(
        [&old["cost_usd"], &old["their_key"]["kept"][1], &old["outcome"]["total_cost_usd"]],
        [0.5, 2.5, 0.5]
    );
    assert_eq!(
        [&old["workflow_stage"], &old["state_history"][0]["reason"]],
        ["released", "Shipped"]
    );
    let index = sandbox.read(".cub/ledger/index.jsonl");
    assert!(
        index.starts_with("{\"id\": \"demo-new\", \"cost_usd\": 99}\n{\"id\":\"demo-old\""),
        "{index}"
    );
}

#[test]
fn outside_edits_are_seen_and_a_broken_file_is_named() {
    let sandbox = both_generations(Transport::Socket);
    let total = || sandbox.cub("ledger stats --json").json()["total_cost_usd"].take();
    assert_eq!(total(), 1.75);
    let path = ".cub/ledger/by-task/demo-old.json";
    sandbox.write(path, sandbox.read(path).replace("0.5", "0.7"));
    assert_eq!(total(), 1.95);
    sandbox.write(
        ".cub/ledger/by-task/demo-old (copy).json",
        sandbox.read(path).replace("0.7", "0.9"),
    );
    sandbox.write(".cub/ledger/by-task/torn.json", "{\"id\": ");
    assert_eq!(total(), 1.95);
    assert!(sandbox.cub("ledger show").stderr.contains("torn.json is left out"));
    sandbox.write(path, "{");
    assert!(sandbox.cub("ledger show nowhere").fails(1).contains("demo-old.json is left out"));
}

#[test]
fn an_export_follows_its_files_name_and_replaces_only_another_export() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.cub(&format!("task close {}", sandbox.create("Done"))).ok();
    for (file, beginning) in [("costs.csv", "id,title,"), ("costs.json", "[")].repeat(2) {
        sandbox.cub(&format!("ledger export -o {file}")).ok();
        assert!(sandbox.read(file).starts_with(beginning));
    }
    sandbox.write("package.json", "{}");
    assert!(sandbox.cub("ledger export -o package.json").fails(1).contains("no ledger export"));
    assert_eq!(sandbox.read("package.json"), "{}");
    sandbox.cub("ledger export -o .profile").fails(2);
}

#[test]
fn closing_an_epic_changes_no_figure_about_tasks() {
    let sandbox = both_generations(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "demo-shop", "issue_type": "epic"})]);
    let mut expected = sandbox.cub("ledger stats --json").json();
    sandbox.cub("task close demo-shop").ok();
    let stats = sandbox.cub("ledger stats --json").json();
    expected["total_tasks"] = 3.into();
    expected["epic_closings"] = 1.into();
    expected["last_task_date"] = stats["last_task_date"].clone();
    assert_eq!(stats, expected);
    let recent = sandbox.cub("ledger show").ok();
    assert!(recent.contains("1 task in 1 day") && recent.contains("$0.88"), "{recent}");
    sandbox.cub("task reopen demo-shop").ok();
    assert_eq!(sandbox.cub("ledger stats --json").json(), expected);
}

#[test]
fn a_cost_that_is_not_known_is_not_taken_for_nothing() {
    let sandbox = both_generations(Transport::Pipe);
    sandbox.cub(&format!("task close {}", sandbox.create("Manual"))).ok();
    let tokens = json!({ "input_tokens": 1500 });
    let attempt = json!({ "tokens": tokens, "models": [{ "model": "local", "tokens": tokens }] });
    for (id, title) in [("demo-u", "Unpriced"), ("plan-x", "Plan x")] {
        write_entry(
            &sandbox,
            &json!({ "version": 1, "id": id, "title": title, "attempts": [attempt] }),
        );
    }
    let stats = sandbox.cub("ledger stats --json").json();
    let keys =
        ["average_cost_per_task", "min_cost_usd", "tasks_with_cost", "average_tokens_per_task"];
    assert_eq!(keys.map(|key| &stats[key]), [0.875, 0.5, 2.0, 1500.0]);
    for (command, part) in [
        ("show", "$0.88 (over the 2 of 4 whose cost is known)"),
        ("stats", "$0.88 (over the 2 of 4 whose cost is known) on average"),
        ("stats", "1, for unpriced"),
        ("search manual", "none was recorded"),
    ] {
        let said = sandbox.cub(&format!("ledger {command} --agent")).ok();
        assert!(said.contains(part) && !said.contains("$0.00"), "{said}");
    }
}

#[test]
fn only_the_velocity_of_this_week_is_recent() {
    let sandbox = both_generations(Transport::Pipe);
    assert!(sandbox.cub("ledger show").ok().contains("1 task in 1 day, up to 2026-02-02"));
    sandbox.cub(&format!("task close {}", sandbox.create("Today"))).ok();
    assert!(sandbox.cub("ledger show").ok().contains("Recent velocity"));
}

#[test]
fn an_entry_points_only_to_the_sessions_and_runs_that_are_here() {
    let sandbox = project(Transport::Pipe);
    Conversation::start(&sandbox, "one").shell("cub task claim a").call(1).end("other");
    sandbox.cub("task close a").ok();
    sandbox.write(".cub/config.json", r#"{"checks": {"test": "true"}}"#);
    sandbox.commit_all("Work");
    sandbox.install_script("codex", "exit 1");
    sandbox.cub("run -H codex --task b").fails(1);
    let run = entry(&sandbox, "b")["attempts"][0]["run_id"].take();
    let log = format!("`cub run logs {}`", run.as_str().unwrap());
    let session = "`cub session show one`";
    for is_here in [true, false] {
        for (what, command) in [("a", session), ("a -a 1", session), ("b", &log), ("b -a 1", &log)]
        {
            let said = sandbox.cub(&format!("ledger show {what}")).ok();
            assert_eq!(said.contains(command), is_here, "{said}");
        }
        sandbox.sh("rm -rf .git/cub .cub/local .cub/ledger/forensics").ok();
    }
    assert!(sandbox.cub("session show one").fails(1).contains("teammate"));
    assert!(sandbox.cub("session list").ok().contains("cub run status"));
}

#[test]
fn an_attempt_that_was_stopped_did_not_fail() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let attempt = json!({ "attempt_number": 1, "error_category": "interrupted" });
    write_entry(&sandbox, &json!({ "version": 1, "id": "demo-a", "attempts": [attempt] }));
    for command in ["ledger show a", "ledger show a -a 1"] {
        let said = sandbox.cub(command).ok().to_lowercase();
        assert!(said.contains("stopped") && !said.contains("failed"), "{said}");
    }
}

#[test]
fn an_epics_cost_takes_in_the_epics_beneath_it() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let epic = |id, parent: Option<&str>| json!({"id": id, "issue_type": "epic", "parent": parent});
    sandbox.write_tasks([epic("top", None), epic("sub", Some("top")), epic("other", None)]);
    for (id, epic, cost) in [("a", "top", 1), ("b", "sub", 2), ("c", "other", 4)] {
        write_entry(&sandbox, &json!({"id": id, "title": id, "epic_id": epic, "cost_usd": cost}));
    }
    for (epic, cost) in [("top", 3.0), ("sub", 2.0)] {
        let stats = sandbox.cub(&format!("ledger stats --epic {epic} --json")).json();
        assert_eq!(stats["total_cost_usd"], cost);
    }
}

#[test]
fn work_that_a_person_commits_after_the_close_is_recorded() {
    let sandbox = project(Transport::Pipe);
    sandbox.write("before.txt", "Not this task's");
    sandbox.sh("touch -t 202001010000 before.txt; cub task claim a; sleep 0.1").ok();
    sandbox.sh("echo x > work.txt; cub task close a").ok();
    assert_eq!(tracked(&sandbox, "demo-a")["files_changed"], json!(["work.txt"]));
    sandbox
        .sh("echo y > late.txt; git add work.txt late.txt .cub; git commit -qm 'Do demo-a.'")
        .ok();
    sandbox.git("commit -q --allow-empty -m Other");
    assert!(sandbox.cub("reconcile").ok().contains("a later commit names it"));
    let entry = tracked(&sandbox, "demo-a");
    assert_eq!(entry["files_changed"], json!(["work.txt", "late.txt"]));
    assert_eq!(entry["commits"].as_array().unwrap().len(), 1);
    assert!(!sandbox.cub("reconcile").ok().contains("later commit"));
}
