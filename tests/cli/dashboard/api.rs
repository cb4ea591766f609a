//! The REST API, over both transports.

use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use super::server::Dashboard;
use crate::support::backlog::{Shape, generate};
use crate::support::{Sandbox, Transport};

fn project(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    sandbox.write_tasks([
        json!({ "id": "demo-e", "issue_type": "epic" }),
        json!({ "id": "demo-a", "parent": "demo-e", "status": "closed" }),
        json!({ "id": "demo-b", "parent": "demo-e", "dependsOn": ["demo-a"], "labels": ["api"] }),
        json!({ "id": "demo-c", "parent": "demo-e", "dependsOn": ["demo-b"], "title": "Ship It" }),
        json!({ "id": "demo-d", "priority": "P0" }),
    ]);
    sandbox
}

fn ids(tasks: &Value) -> Vec<&str> {
    tasks.as_array().unwrap().iter().map(|task| task["id"].as_str().unwrap()).collect()
}

/// Each column that has tasks, as `state total: ids`.
fn board(dashboard: &Dashboard, query: &str) -> Vec<String> {
    let board = dashboard.get(&format!("/api/board{query}")).json(200);
    let columns = board["columns"].as_array().unwrap().iter().filter(|column| column["total"] != 0);
    let describe = |column: &Value| {
        let state = column["state"].as_str().unwrap();
        format!("{state} {}: {}", column["total"], ids(&column["tasks"]).join(" "))
    };
    columns.map(describe).collect()
}

#[test]
fn the_board_is_filtered_and_cut_but_counts_everything() {
    let sandbox = project(Transport::Pipe);
    let dashboard = Dashboard::start(&sandbox);
    let (blocked, closed) = ("blocked 1: demo-c", "closed 1: demo-a");
    assert_eq!(board(&dashboard, ""), ["ready 2: demo-d demo-b", blocked, closed]);
    assert_eq!(board(&dashboard, "?limit=1"), ["ready 2: demo-d", blocked, closed]);
    assert_eq!(board(&dashboard, "?epic=demo-e"), ["ready 1: demo-b", blocked, closed]);
    assert_eq!(board(&dashboard, "?label=api"), ["ready 1: demo-b"]);
    assert_eq!(board(&dashboard, "?q=ship+it"), [blocked]);
}

#[test]
fn a_task_lists_its_met_and_unmet_dependencies() {
    let sandbox = project(Transport::Pipe);
    let dashboard = Dashboard::start(&sandbox);
    let task = dashboard.get("/api/tasks/demo-b").json(200);
    assert_eq!(ids(&task["depends_on"]["tasks"]), ["demo-a"]);
    assert_eq!(ids(&task["needed_by"]["tasks"]), ["demo-c"]);
    assert_eq!(ids(&dashboard.get("/api/tasks/c").json(200)["depends_on"]["tasks"]), ["demo-b"]);
}

#[test]
fn dependencies_are_all_counted_and_an_unknown_one_is_not_taken_for_another_task() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let done: Vec<_> = (0..60).map(|n| format!("demo-c{n}")).collect();
    let closed = done.iter().map(|id| json!({ "id": id, "status": "closed" }));
    sandbox.write_tasks(closed.chain([
        json!({ "id": "demo-many", "dependsOn": done }),
        json!({ "id": "demo-stray", "dependsOn": ["c1"] }),
    ]));
    let dashboard = Dashboard::start(&sandbox);
    let total =
        |id| dashboard.get(&format!("/api/tasks/{id}")).json(200)["depends_on"]["total"].take();
    assert_eq!([total("demo-many"), total("demo-stray")], [60, 0]);
}

#[test]
fn an_epic_is_drawn_only_when_a_task_waits_for_it() {
    let sandbox = project(Transport::Pipe);
    let dashboard = Dashboard::start(&sandbox);
    let draws_epic = || ids(&dashboard.get("/api/graph").json(200)["nodes"]).contains(&"demo-e");
    assert!(!draws_epic());
    sandbox.cub("task dep add demo-d demo-e").ok();
    assert!(draws_epic());
}

#[test]
fn each_change_reaches_the_task_file() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        let dashboard = Dashboard::start(&sandbox);
        let new = json!({ "title": "New", "type": "bug", "priority": 1, "parent": "demo-e" });
        let id = dashboard.post("/api/tasks", new).json(200)["id"].as_str().unwrap().to_owned();
        for (action, state) in [
            ("claim", "in_progress"),
            ("release", "ready"),
            ("hold", "on_hold"),
            ("unhold", "ready"),
            ("close", "closed"),
            ("reopen", "ready"),
        ] {
            let card = dashboard.post(&format!("/api/tasks/{id}/{action}"), "{}").json(200);
            let shown = sandbox.cub(&format!("task show {id} --json")).json();
            assert_eq!(
                (&card["state"], &shown["state"]),
                (&json!(state), &json!(state)),
                "{action}"
            );
        }
    }
}

#[test]
fn a_click_claims_for_the_person_even_inside_an_agents_shell() {
    let mut sandbox = project(Transport::Pipe);
    sandbox.set("CLAUDECODE", "1");
    sandbox.set("CLAUDE_CODE_SESSION_ID", "1f0c2a9e");
    let card = Dashboard::start(&sandbox).post("/api/tasks/demo-b/claim", "{}").json(200);
    assert_eq!(card["holder"], "tester");
}

#[test]
fn bad_requests_get_a_reason_and_change_nothing() {
    let sandbox = project(Transport::Pipe);
    let before = sandbox.read(".cub/tasks.jsonl");
    let dashboard = Dashboard::start(&sandbox);
    for (reply, status, reason) in [
        (dashboard.get("/api/nothing"), 404, "no such path"),
        (dashboard.get("/api/tasks"), 405, "another method"),
        (dashboard.get("/api/tasks/demo-zz"), 404, "demo-zz"),
        (dashboard.get("/api/tasks/%FF"), 400, "UTF-8"),
        (dashboard.post("/api/tasks/%FF/claim", "{}"), 400, "UTF-8"),
        (dashboard.get("/api/board?limit=many"), 400, "limit"),
        (dashboard.get("/api/spend?days=0"), 400, "days"),
        (dashboard.post("/api/tasks", "{"), 400, "JSON"),
        (dashboard.post("/api/tasks", json!({ "title": " " })), 400, "title"),
        (dashboard.post("/api/tasks", json!({ "titel": "x" })), 422, "titel"),
        (dashboard.post("/api/tasks", json!({ "title": "x", "type": "saga" })), 400, "saga"),
        (dashboard.post("/api/tasks/%20/claim", "{}"), 400, "no task"),
        (dashboard.post("/api/tasks/demo-b/burn", "{}"), 404, "burn"),
        (dashboard.post("/api/tasks/demo-b/delete", "{}"), 409, "demo-c"),
        (dashboard.post("/api/tasks/demo-b", json!({ "title": "" })), 400, "title"),
        (dashboard.post("/api/tasks/demo-b", json!({ "depends_on": ["demo-c"] })), 409, "cycle"),
        (dashboard.post("/api/changes/%20/undo", "{}"), 400, "no change"),
        (dashboard.post("/api/inbox/demo-b/shrug", "{}"), 404, "shrug"),
        (dashboard.get("/api/spend/tasks?by=mood"), 400, "mood"),
        (dashboard.get("/api/runs/none/log"), 404, "none"),
        (dashboard.post("/api/tasks/demo-b/hold", json!({ "until": "soon" })), 400, "soon"),
        (dashboard.post("/api/tasks/demo-c/claim", "{}"), 409, "demo-b"),
        (dashboard.post("/api/tasks/demo-a/release", "{}"), 409, "demo-a is closed"),
    ] {
        assert!(reply.json(status)["error"].as_str().unwrap().contains(reason), "{}", reply.body);
    }
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);
}

#[test]
fn a_change_in_a_shell_is_announced() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        let dashboard = Dashboard::start(&sandbox);
        let is_closed = || dashboard.get("/api/tasks/demo-b").json(200)["is_closed"] == true;
        let mut events = dashboard.events();
        events.next().unwrap();
        sandbox.cub("task close demo-b").ok();
        assert!(events.any(|event| event["changed"][0] == "tasks") && is_closed());
    }
}

#[test]
fn the_server_outlives_its_daemon() {
    let sandbox = project(Transport::Socket);
    let dashboard = Dashboard::start(&sandbox);
    let mut events = dashboard.events();
    events.next().unwrap();
    kill_process(sandbox.daemon_pid(), Signal::KILL).unwrap();
    assert!(events.any(|event| event["outage"].is_string()));
    assert!(events.any(|event| event["outage"].is_null()));
    assert_eq!(board(&dashboard, "?label=api"), ["ready 1: demo-b"]);
}

#[test]
fn reading_every_view_announces_no_change() {
    let sandbox = project(Transport::Socket);
    let dashboard = Dashboard::start(&sandbox);
    let read_all = || {
        for view in "overview suggestion board tasks/demo-b graph spend spend/tasks forecast live \
            changes search inbox inbox/demo-b"
            .split_whitespace()
        {
            dashboard.get(&format!("/api/{view}")).json(200);
        }
        sandbox.sh("find .cub -type f ! -name '*.lock' -exec ls -il {} + | sort").ok()
    };
    // A read that wrote would wake the page, which would read again, for ever.
    assert_eq!(read_all(), read_all());
}

#[test]
fn a_card_names_its_holder_and_the_branch_of_another_worktree() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    sandbox.write_tasks([
        json!({ "id": "demo-a", "status": "in_progress" }),
        json!({ "id": "demo-b" }),
        json!({ "id": "demo-c" }),
    ]);
    sandbox.commit_all("Plan");
    sandbox.git("worktree add -q ../other -b side");
    sandbox.cub("task claim demo-b").ok();
    sandbox.cub_in("../other", "task close demo-c").ok();
    let dashboard = Dashboard::start(&sandbox);
    let task = |id| dashboard.get(&format!("/api/tasks/{id}")).json(200);
    assert_eq!(
        [task("a")["holder"].take(), task("b")["holder"].take()],
        [json!(null), json!("tester")]
    );
    let elsewhere = task("c");
    assert!(elsewhere["branch"] == "side" && elsewhere["closed_on_branch"] == true, "{elsewhere}");
}

#[test]
fn the_suggestion_leads_to_its_task_if_it_has_one() {
    let sandbox = project(Transport::Pipe);
    let dashboard = Dashboard::start(&sandbox);
    assert_eq!(dashboard.get("/api/suggestion").json(200)["task"], "demo-d");
    sandbox.write_tasks([]);
    let first_step = dashboard.get("/api/suggestion").json(200);
    assert!(first_step["action"] == "Create the first task" && first_step["task"].is_null());
}

#[test]
fn a_close_with_no_date_counts_over_all_time_only() {
    let sandbox = project(Transport::Pipe);
    sandbox.cub("task close demo-d").ok();
    let dashboard = Dashboard::start(&sandbox);
    let closed = |query| dashboard.get(&format!("/api/spend{query}")).json(200)["closed"].take();
    assert_eq!([closed(""), closed("?days=7")], [2, 1]);
}

fn edges(dashboard: &Dashboard) -> Vec<String> {
    let graph = dashboard.get("/api/graph").json(200);
    let name = |edge: &Value| format!("{}>{}", edge["from"], edge["to"]).replace('"', "");
    let mut edges: Vec<_> = graph["edges"].as_array().unwrap().iter().map(name).collect();
    edges.sort();
    edges
}

#[test]
fn the_graph_leaves_out_implied_edges_but_breaks_no_cycle() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let task = |(id, waits): (&str, &[&str])| json!({ "id": id, "dependsOn": waits });
    let dashboard = Dashboard::start(&sandbox);
    sandbox.write_tasks([task(("a", &[])), task(("b", &["a"])), task(("c", &["a", "b"]))]);
    assert_eq!(edges(&dashboard), ["a>b", "b>c"]);
    sandbox.write_tasks([task(("a", &[])), task(("x", &["a", "y"])), task(("y", &["a", "x"]))]);
    let edges = edges(&dashboard);
    assert!(
        edges[0].starts_with("a>") && edges.ends_with(&["x>y".into(), "y>x".into()]),
        "{edges:?}"
    );
}

#[test]
fn a_tangled_graph_is_cut_to_fewer_tasks_and_says_so() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let first: Vec<_> = (0..50).map(|n| format!("first-{n}")).collect();
    let second = (0..50).map(|n| json!({ "id": format!("second-{n}"), "dependsOn": first }));
    sandbox.write_tasks(first.iter().map(|id| json!({ "id": id })).chain(second));
    let dashboard = Dashboard::start(&sandbox);
    assert!((1..=240).contains(&edges(&dashboard).len()));
    let graph = dashboard.get("/api/graph").json(200);
    assert_eq!(graph["omitted"], 100 - ids(&graph["nodes"]).len());
}

#[test]
fn a_task_opens_although_its_ledger_entry_is_damaged() {
    let sandbox = project(Transport::Pipe);
    sandbox.write(".cub/ledger/by-task/demo-b.json", "{,");
    let task = Dashboard::start(&sandbox).get("/api/tasks/demo-b").json(200);
    assert!(task["work"].is_null() && task.to_string().contains("demo-b"), "{task}");
}

#[test]
fn the_card_of_a_change_has_the_tasks_cost() {
    let sandbox = project(Transport::Pipe);
    let entry = json!({ "id": "demo-d", "title": "x", "cost_usd": 0.5 });
    sandbox.write(".cub/ledger/by-task/demo-d.json", entry.to_string());
    let dashboard = Dashboard::start(&sandbox);
    for action in ["close", "reopen"] {
        let card = dashboard.post(&format!("/api/tasks/demo-d/{action}"), "{}").json(200);
        assert_eq!(card["cost_usd"], 0.5, "{action}");
    }
}

#[test]
fn an_attempt_that_was_stopped_is_told_from_one_that_failed() {
    let sandbox = project(Transport::Pipe);
    let attempts = ["interrupted", "checks_failed"].map(|why| json!({ "error_category": why }));
    let entry = json!({ "id": "demo-b", "attempts": attempts });
    sandbox.write(".cub/ledger/by-task/demo-b.json", entry.to_string());
    let task = Dashboard::start(&sandbox).get("/api/tasks/demo-b").json(200);
    assert_eq!([0, 1].map(|at| &task["work"]["attempts"][at]["stopped"]), [true, false]);
}

#[test]
fn a_change_with_a_key_is_made_once_and_a_refused_one_can_be_tried_again() {
    let sandbox = project(Transport::Pipe);
    let dashboard = Dashboard::start(&sandbox);
    let (host, bearer) = (dashboard.host(), dashboard.bearer());
    let create = |key: &str, title: &str| {
        let key = format!("Idempotency-Key: {key}");
        let headers = [&host, &bearer, &key, "Content-Type: application/json"];
        dashboard.send("POST /api/tasks", &headers, &json!({ "title": title }).to_string())
    };
    create("one", " ").json(400);
    let made = std::thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(|| create("one", "New").json(200)["id"].take()));
        racers.map(|racer| racer.join().unwrap())
    });
    assert!(made.iter().all(|id| *id == made[0]));
    assert_ne!(create("two", "New").json(200)["id"], made[0]);
    assert_eq!(sandbox.stored_tasks().iter().filter(|task| task["title"] == "New").count(), 2);
}

#[test]
fn the_agent_of_a_run_cannot_decide_through_a_dashboard_of_its_own() {
    let mut sandbox = project(Transport::Pipe);
    sandbox.cub("task ask demo-d Which?").ok();
    sandbox.set("CUB_RUN_ID", "night");
    let reply =
        Dashboard::start(&sandbox).post("/api/inbox/demo-d/answer", json!({ "text": "Any" }));
    assert!(reply.json(409)["error"].as_str().unwrap().contains("run"), "{}", reply.body);
}

#[test]
fn a_card_counts_all_that_it_waits_for() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let first: Vec<_> = (0..14).map(|n| format!("demo-{n}")).collect();
    let last = json!({ "id": "demo-last", "dependsOn": first });
    sandbox.write_tasks(first.iter().map(|id| json!({ "id": id })).chain([last]));
    let board = Dashboard::start(&sandbox).get("/api/board").json(200);
    assert_eq!(board["columns"][2]["tasks"][0]["waits_for_total"], 14);
}

#[test]
fn around_any_task_the_chain_is_true_and_its_blockers_are_drawn() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks(generate(400, Shape::Dense));
    let (dashboard, tasks) = (Dashboard::start(&sandbox), sandbox.stored_tasks());
    let blockers = |id: &Value| {
        tasks.iter().find(|task| task["id"] == *id).unwrap()["dependsOn"].as_array().unwrap()
    };
    for focus in tasks.iter().skip(1).step_by(19).map(|task| &task["id"]) {
        let graph =
            dashboard.get(&format!("/api/graph?focus={}", focus.as_str().unwrap())).json(200);
        let steps = graph["longest_chain"]["steps"].as_array().unwrap();
        assert!(steps.contains(focus), "{focus}");
        assert!(steps.windows(2).all(|pair| blockers(&pair[1]).contains(&pair[0])), "{focus}");
        for blocker in blockers(focus) {
            let edge = json!({ "from": blocker, "to": focus });
            assert!(graph["edges"].as_array().unwrap().contains(&edge), "{edge}");
        }
    }
}
