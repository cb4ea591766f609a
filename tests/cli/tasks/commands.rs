use serde_json::{Value, json};

use crate::support::backlog::{Shape, generate};
use crate::support::{Sandbox, Transport};

fn shop(transport: Transport) -> Sandbox {
    let mut sandbox = Sandbox::new(transport);
    sandbox.set("CUB_NOW", "2026-06-01T12:00:00Z");
    sandbox.write_tasks([
        json!({"id": "demo-e1", "title": "Checkout", "issue_type": "epic"}),
        json!({"id": "demo-cart", "title": "Basket", "parent": "demo-e1", "priority": "P1", "acceptanceCriteria": ["Totals add up"]}),
        json!({"id": "demo-pay", "title": "Payment", "parent": "demo-e1", "dependsOn": ["demo-cart"], "description": "Take cards."}),
        json!({"id": "demo-ship", "title": "Launch", "dependsOn": ["demo-e1"]}),
        json!({"id": "demo-typo", "title": "Fix a typo", "issue_type": "bug", "priority": "P0", "labels": ["docs"]}),
    ]);
    sandbox
}

/// Runs one command a line, over both transports, which must say the same.
fn transcript(script: &str) -> String {
    let [socket, pipe] = Transport::BOTH.map(|transport| {
        let sandbox = shop(transport);
        script
            .lines()
            .map(|line| sandbox.mask(sandbox.cub(line.trim())))
            .collect::<Vec<_>>()
            .join("\n")
    });
    assert_eq!(socket, pipe);
    socket
}

fn ids(tasks: Value) -> Vec<String> {
    tasks.as_array().unwrap().iter().map(|task| task["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn looking_around() {
    let said = transcript(
        "status
        task ready
        task ready --by impact --epic e1
        task blocked
        task list
        task list -s blocked
        task search CARDS
        task show pay
        task show e1
        task dep list cart
        task label list
        task counts --json
        task show cart --json",
    );
    insta::assert_snapshot!(said);
}

#[test]
fn working_through_an_epic() {
    let said = transcript(
        "task claim pay
        task claim e1
        task claim --next --epic e1
        task claim cart
        task close cart -r 'Adds up'
        task claim cart
        task close pay cart
        task blocked
        task close e1
        task reopen pay -r 'Refunds fail'
        task show pay --agent
        task reopen pay",
    );
    insta::assert_snapshot!(said);
}

#[test]
fn editing() {
    let said = transcript(
        "task update typo --title 'Fix two typos' -p P3 --add-label easy --remove-label docs
        task update typo -p 3
        task update typo
        task dep add typo ship
        task dep add cart typo
        task dep add cart cart
        task dep remove typo ship
        task hold e1 --until 2026-07-01 -r 'No budget'
        task claim cart
        task unhold cart
        task hold typo --until 2026-06-01
        task unhold e1
        task claim pay --force
        task update pay -s open
        task delete cart
        task delete cart --force
        task ready",
    );
    insta::assert_snapshot!(said);
}

#[test]
fn mistakes() {
    let said = transcript(
        "task show demo-crat
        task show zzzzzz
        task close typo nope
        task show typo --agent
        task create ' '
        task create x -p 9
        task create x --depends-on ghost
        task list -s done
        task claim",
    );
    insta::assert_snapshot!(said);
}

#[test]
fn drawing() {
    let said = transcript(
        "graph
        graph pay --agent
        task update pay --title 'say \"hi\" <b>\\ end]'
        graph --format mermaid
        graph ship --dot",
    );
    insta::assert_snapshot!(said);
}

#[test]
fn a_created_task_has_the_python_tools_keys_and_is_found_from_a_subfolder() {
    let sandbox = shop(Transport::Socket);
    sandbox.write("src/deep/file", "");
    let created = sandbox.cub_in("src/deep", "task create Tax -t feature -p 1 -l model:opus -d Why --parent e1 --depends-on cart --accept Right --json").json();
    let id = created["id"].as_str().unwrap();
    assert!(regex::Regex::new("^demo-[0-9a-z]{4}$").unwrap().is_match(id));
    let stored = sandbox.stored_tasks().into_iter().find(|task| task["id"] == id).unwrap();
    assert_eq!(
        stored.to_string().replace(id, "ID"),
        r#"{"id":"ID","title":"Tax","status":"open","priority":"P1","issue_type":"feature","description":"Why","assignee":null,"labels":["model:opus"],"dependsOn":["demo-cart"],"blocks":[],"parent":"demo-e1","created_at":"2026-06-01T12:00:00Z","updated_at":"2026-06-01T12:00:00Z","closed_at":null,"acceptanceCriteria":["Right"],"notes":"","complexity_label":null,"model_label":"opus","is_ready":false,"priority_numeric":1}"#
    );
}

#[test]
fn ready_tasks_go_by_priority_then_impact_then_age() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([
        json!({"id": "young", "created_at": "2026-01-02T00:00:00Z"}),
        json!({"id": "old", "created_at": "2026-01-02T01:00:00+05:00"}),
        json!({"id": "useful", "created_at": "2026-01-03T00:00:00Z", "blocks": ["waiting"]}),
        json!({"id": "urgent", "priority": 1}),
        json!({"id": "waiting"}),
    ]);
    assert_eq!(ids(sandbox.cub("task ready --json").json()), ["urgent", "useful", "old", "young"]);
}

#[test]
fn a_dated_hold_ends_on_its_day() {
    let mut sandbox = shop(Transport::Pipe);
    sandbox.cub("task hold typo --until 2026-06-03").ok();
    for (now, state) in [("2026-06-02T23:59:00Z", "on_hold"), ("2026-06-03T00:00:00Z", "ready")] {
        sandbox.set("CUB_NOW", now);
        assert_eq!(sandbox.cub("task show typo --json").json()["state"], state);
    }
}

#[test]
fn a_cycle_from_outside_is_reported_and_can_be_broken() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks([
        json!({"id": "a", "dependsOn": ["b"]}),
        json!({"id": "b", "dependsOn": ["a"]}),
    ]);
    assert!(sandbox.cub("task blocked --agent").ok().contains("- a -> b -> a"));
    assert!(sandbox.cub("status").ok().contains("1 cycle"));
    assert!(sandbox.cub("graph").ok().contains("a (see above)"));
    sandbox.cub("task update a -p 1").ok();
    sandbox.cub("task dep remove a b").ok();
    assert_eq!(ids(sandbox.cub("task ready --json").json()), ["a"]);
}

#[test]
fn a_terminal_gets_lines_that_fit_and_no_escape_from_a_title() {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([
        json!({"id": "t-1", "title": format!("\u{1b}]0;owned\u{7}\r\n{}", "long ".repeat(60))}),
    ]);
    sandbox.set("COLUMNS", "60");
    for command in ["task ready", "task list", "graph t-1"] {
        let text = sandbox.cub(command).ok();
        assert!(
            text.lines().all(|line| line.chars().count() <= 60 && !line.contains(char::is_control)),
            "{text}"
        );
    }
}

#[test]
fn a_long_chain_is_answered_whole_and_a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks(generate(10_000, Shape::Chain));
    assert!(sandbox.cub("task ready --agent").ok().contains("| 9999 tasks |"));
    assert_eq!(sandbox.cub("task blocked --json").json().as_array().unwrap().len(), 9999);
    let cut = sandbox.sh("(cub task list; echo \"exit $?\" >&2) | head -n 1");
    assert_eq!(cut.stderr, "exit 0\n");
}

#[test]
fn the_agent_of_a_run_changes_the_state_of_no_other_task() {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([
        json!({"id": "own"}),
        json!({"id": "open"}),
        json!({"id": "done", "status": "closed"}),
        json!({"id": "held", "labels": ["on-hold"]}),
    ]);
    sandbox.set("CUB_RUN_ID", "run-1");
    sandbox.set("CUB_TASK_ID", "own");
    let before = sandbox.stored_tasks();
    for command in [
        "close open",
        "update open -s closed",
        "claim open",
        "delete open --force",
        "reopen done",
        "unhold held",
        "label remove held on-hold",
    ] {
        assert!(sandbox.cub(&format!("task {command}")).fails(1).contains("only its own task"));
    }
    assert_eq!(sandbox.stored_tasks(), before);
    let found = sandbox.create("'Found on the way'");
    sandbox.cub(&format!("task dep add open {found}")).ok();
}

#[test]
fn the_trail_to_a_stuck_task_ends_in_the_command_that_frees_it() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([
        json!({"id": "held", "labels": ["on-hold"]}),
        json!({"id": "after", "dependsOn": ["held"]}),
        json!({"id": "epic", "issue_type": "epic", "labels": ["on-hold"]}),
        json!({"id": "child", "parent": "epic"}),
        json!({"id": "gate", "issue_type": "gate"}),
        json!({"id": "odd", "status": "odd"}),
        json!({"id": "left", "status": "in_progress", "assignee": "someone"}),
        json!({"id": "x", "dependsOn": ["y"]}),
        json!({"id": "y", "dependsOn": ["z"]}),
        json!({"id": "z", "dependsOn": ["x"]}),
    ]);
    assert!(
        sandbox.cub("status --agent").ok().contains("held is on hold: see `cub task show held`")
    );
    assert!(sandbox.cub("task blocked --agent").ok().contains("`cub task dep remove x y`"));
    for id in ["held", "child", "gate", "odd", "left", "y"] {
        let shown = sandbox.cub(&format!("task show {id} --agent")).ok();
        sandbox.sh(shown.rsplit('`').nth(1).unwrap()).ok();
        let state = sandbox.cub(&format!("task show {id} --json")).json()["state"].take();
        assert_eq!(state, if id == "gate" { "closed" } else { "ready" }, "{shown}");
    }
}

#[test]
fn a_search_wants_each_word_in_any_order_and_any_field() {
    let sandbox = shop(Transport::Socket);
    let found = |query| ids(sandbox.cub(&format!("task search '{query}' --json")).json());
    for query in ["fix a typo", "ix a ty", "TYPO  fix"] {
        assert_eq!(found(query), ["demo-typo"], "{query}");
    }
    assert_eq!(found("cards payment demo-pay"), ["demo-pay"]);
    assert_eq!(found("typo cards"), [""; 0]);
}

#[test]
fn each_kind_of_hold_has_its_own_way_out() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks([
        json!({"id": "own", "labels": ["on-hold"]}),
        json!({"id": "child", "parent": "own"}),
        json!({"id": "gate", "parent": "own", "issue_type": "gate"}),
        json!({"id": "odd", "parent": "own", "status": "someday"}),
    ]);
    for (id, way_out) in [
        ("own", "unhold own"),
        ("child", "unhold own"),
        ("gate", "close gate"),
        ("odd", "update odd --status open"),
    ] {
        let shown = sandbox.cub(&format!("task show {id} --agent")).ok();
        assert!(shown.contains(&format!("`cub task {way_out}`")), "{shown}");
    }
}
