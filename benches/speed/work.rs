//! Commands that must touch much data, each against the least that the job could cost.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::support::Transport;
use crate::support::backlog::{Shape, task_id};
use crate::timing::{cub, floor, medians, project, row, time_of, without_index};

pub fn close_then_ready() {
    let sandbox = project(10_000, Shape::Epics, Transport::Socket);
    let content = sandbox.read(".cub/tasks.jsonl");
    let mut open = (6001..).filter(|number| number % 21 != 0);
    let close = || {
        cub(&sandbox, &format!("task close {}", task_id(open.next().unwrap())))
            + cub(&sandbox, "task ready --agent")
    };
    let plain_write = || {
        time_of(|| {
            let mut file = fs::File::create(sandbox.top().join("new")).unwrap();
            file.write_all(content.as_bytes()).unwrap();
            file.sync_all().unwrap();
            fs::rename(sandbox.top().join("new"), sandbox.top().join("plain")).unwrap();
        })
    };
    row(
        "`task close` and `task ready`, 10000 tasks, against a plain write",
        medians(60, close, plain_write),
        "ms",
        Some(3.0),
    );
}

pub fn ledger_stats() {
    let sandbox = project(10_000, Shape::Epics, Transport::Socket);
    cub(&sandbox, "task close gen-270e");
    let entry = sandbox.read(".cub/ledger/by-task/gen-270e.json");
    for id in (0..10_000).map(task_id) {
        sandbox.write(format!(".cub/ledger/by-task/{id}.json"), entry.replace("gen-270e", &id));
    }
    assert_eq!(sandbox.cub("ledger stats --json").json()["total_tasks"], 10_000);
    let folder = sandbox.root.join(".cub/ledger/by-task");
    let stat_all = || {
        time_of(|| {
            assert!(fs::read_dir(&folder).unwrap().all(|entry| entry.unwrap().metadata().is_ok()))
        })
    };
    let times = medians(60, || cub(&sandbox, "ledger stats --agent"), stat_all);
    row("`ledger stats`, warm, 10000 entries, against a `stat` of each", times, "ms", Some(2.0));
    let times = medians(200, || cub(&sandbox, "status --agent"), || floor(&sandbox));
    row("`status --agent` beside that ledger", times, "ms", Some(5.0));
}

pub fn growth() {
    for shape in [Shape::Epics, Shape::Chain, Shape::Dense] {
        let [small, large] = [10_000, 100_000].map(|size| project(size, shape, Transport::Pipe));
        for command in ["task ready --agent", "task blocked --agent"] {
            let times =
                medians(10, || without_index(&large, command), || without_index(&small, command));
            row(
                &format!("`{command}`, cold, {shape:?}: 100000 tasks against 10000"),
                times,
                "ms",
                Some(15.0),
            );
        }
        if shape == Shape::Chain {
            for (command, seconds) in [("task blocked", 2.0), ("task blocked --json", 1.0)] {
                let times = medians(5, || without_index(&large, command), || seconds * 1000.0);
                row(
                    &format!("`{command}`, cold, every row of the long chain, against {seconds} s"),
                    times,
                    "ms",
                    Some(1.0),
                );
            }
        }
    }
}

pub fn run_overhead() {
    for (place, flag) in [("warm lanes", ""), ("in place", " --in-place")] {
        let case = format!("`cub run`, for each task, {place}, against 200 ms");
        row(&case, (each_task_of_a_run(flag), 200.0), "ms", Some(1.0));
    }
}

/// All of the time counts as the loop's, the stand-in agent's included.
fn each_task_of_a_run(flag: &str) -> f64 {
    const TASKS: usize = 20;
    let sandbox = project(TASKS + 1, Shape::Chain, Transport::Socket);
    let result =
        json!({"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0.01});
    let agent = format!(
        "cat >/dev/null; echo work >> work.txt; cub task close \"$CUB_TASK_ID\" >/dev/null; echo '{result}'"
    );
    sandbox.install_script("claude", &agent);
    sandbox.write(
        ".cub/config.json",
        json!({"project_id": "gen", "checks": {"nothing": "true"}}).to_string(),
    );
    sandbox.commit_all("Add a check");
    // This makes the lane and the gate.
    cub(&sandbox, &format!("run --harness claude --once{flag}"));
    let each = cub(&sandbox, &format!("run --harness claude --json{flag}")) / TASKS as f64;
    assert_eq!(sandbox.cub("status --json").json()["states"]["closed"], TASKS + 1);
    each
}
