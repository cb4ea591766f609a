//! `cub forecast`.

use serde_json::{Value, json};

use super::write_entry;
use crate::support::{Sandbox, Transport, assert_agent_envelope};

fn finish(sandbox: &Sandbox, number: u32, mut attempt: Value) {
    attempt["success"] = true.into();
    attempt["duration_seconds"] = (number * 100).into();
    let (id, outcome) = (format!("demo-{number}"), json!({ "success": true }));
    write_entry(
        sandbox,
        &json!({ "version": 1, "id": id, "attempts": [attempt], "outcome": outcome }),
    );
}

#[test]
fn it_says_when_it_has_too_little_and_then_gives_a_range() {
    let sandbox = Sandbox::initialised(Transport::Socket);
    sandbox.write_tasks([
        json!({ "id": "demo-e", "issue_type": "epic", "dependsOn": ["demo-x"] }),
        json!({ "id": "demo-a", "parent": "demo-e" }),
        json!({ "id": "demo-b", "parent": "demo-e", "dependsOn": ["demo-a"] }),
        json!({ "id": "demo-c", "parent": "demo-e", "labels": ["on-hold"] }),
        json!({ "id": "demo-d", "parent": "demo-e", "status": "closed" }),
        json!({ "id": "demo-g", "issue_type": "gate" }),
        json!({ "id": "demo-x" }),
        json!({ "id": "demo-done", "issue_type": "epic" }),
    ]);
    let priced =
        |number| finish(&sandbox, number, json!({ "harness": "claude", "cost_usd": number }));
    (1..5).for_each(priced);
    // A person's hours are no sample, and an unknown cost is not one of $0.
    finish(&sandbox, 900, json!({ "run_id": "by hand" }));
    let mut said = vec![sandbox.cub("forecast").to_string()];
    let tokens = json!({ "input_tokens": 9 });
    finish(&sandbox, 6, json!({ "harness": "codex" }));
    finish(
        &sandbox,
        7,
        json!({ "tokens": tokens, "models": [{ "model": "local", "tokens": tokens }] }),
    );
    let forecast = sandbox.cub("forecast --json").json();
    assert!(forecast["cost_usd"].is_null() && forecast["agent_seconds"].is_object(), "{forecast}");

    priced(5);
    let commands =
        ["forecast", "forecast e --agent", "forecast done", "forecast a", "forecast nowhere"];
    said.extend(commands.map(|command| sandbox.cub(command).to_string()));
    insta::assert_snapshot!(said.join("\n"));
    let (forecast, view) =
        (sandbox.cub("forecast e --json").json(), sandbox.cub("forecast e --agent").ok());
    assert_agent_envelope(&view);
    let [low, likely, high] =
        ["low", "likely", "high"].map(|key| forecast["cost_usd"][key].as_f64().unwrap());
    assert!(view.contains(&format!("${low:.2} to ${high:.2}, likely ${likely:.2}")), "{view}");
    assert!(
        low < 9.0 && 9.0 < high && forecast["chain"] == json!(["demo-a", "demo-b"]),
        "{forecast}"
    );

    sandbox.cub("task delete c --force").ok();
    sandbox.commit_all("Add tasks");
    let (run, all) =
        (sandbox.cub("run --dry-run --json").json(), sandbox.cub("forecast --json").json());
    assert_eq!((&run["forecast"], &all["tasks"]), (&all, &json!(3)));
    let high = format!("to ${:.2}", all["cost_usd"]["high"].as_f64().unwrap());
    assert!(sandbox.cub("run --dry-run").ok().contains(&high));
}

/// After each task, it forecasts the next few from those before, as the project went.
#[test]
#[ignore = "needs the corpus"]
#[allow(clippy::print_stdout)]
fn the_range_holds_the_truth_about_four_times_in_five_on_a_real_ledger() {
    let project = Sandbox::bare(Transport::Pipe);
    project.copy_python_project();
    let entries = project.cub("ledger export").json();
    let entries = entries.as_array().unwrap().iter();
    let entries: Vec<_> =
        entries.filter(|it| it["cost_usd"] != 0.0 && it["outcome"]["success"] == true).collect();

    let sandbox = Sandbox::new(Transport::Socket);
    let figures = [("cost_usd", "cost_usd"), ("agent_seconds", "duration_seconds")];
    let mut results = Vec::new();
    for (place, entry) in entries.iter().enumerate() {
        write_entry(&sandbox, entry);
        for size in [1, 3, 5, 10, 20, 40] {
            let Some(next) = entries[place + 1..].get(..size) else { continue };
            let task = |it: &&Value| json!({ "id": it["id"], "parent": it["epic_id"], "labels": it["task"]["labels"] });
            let mut epics = Vec::from_iter(next.iter().filter_map(|it| it["epic_id"].as_str()));
            epics.sort_unstable();
            epics.dedup();
            let epics = epics.into_iter().map(|id| json!({ "id": id, "issue_type": "epic" }));
            sandbox.write_tasks(next.iter().map(task).chain(epics));
            let forecast = sandbox.cub("forecast --json").json();
            assert_eq!(forecast["tasks"], size);
            for (name, key) in figures {
                let truth: f64 = next.iter().map(|it| it[key].as_f64().unwrap()).sum();
                let range = forecast[name]["low"].as_f64().zip(forecast[name]["high"].as_f64());
                results
                    .extend(range.map(|(low, high)| (name, size, (low..=high).contains(&truth))));
            }
        }
    }
    for (name, _) in figures {
        let share = |wanted: Option<usize>| {
            let tests =
                results.iter().filter(|it| it.0 == name && wanted.is_none_or(|size| size == it.1));
            (100 * tests.clone().filter(|it| it.2).count() / tests.clone().count(), tests.count())
        };
        let ((held, count), by_size) =
            (share(None), [1, 3, 5, 10, 20, 40].map(|it| (it, share(Some(it)).0)));
        println!("{name}: {held}% of {count} held; by the number of tasks: {by_size:?}");
        assert!((70..=90).contains(&held) && count > 500, "{name}: {held}% of {count}");
    }
}
