use serde_json::{Value, json};

use super::{EARLY, LATE, bead, edge, jsonl, show};
use crate::support::{Sandbox, Transport, assert_agent_envelope, finish};

fn backlog() -> Vec<Value> {
    vec![
        json!({ "_schema": "beads-jsonl/1" }),
        bead(
            "bd-2",
            json!({ "dependencies": [edge("bd-2", "blocks", "bd-1"), edge("bd-2", "parent-child", "bd-e")] }),
        ),
        bead(
            "bd-1",
            json!({ "issue_type": "chore", "design": "Use a queue", "comments": [{ "author": "ann", "text": "Why?" }] }),
        ),
        bead("bd-e", json!({ "issue_type": "epic" })),
        bead("bd-3", json!({ "status": "closed", "closed_at": EARLY, "close_reason": "Fixed" })),
        bead("bd-4", json!({ "status": "deferred" })),
        bead("bd-5", json!({ "status": "tombstone" })),
        bead("bd-6", json!({ "issue_type": "molecule" })),
        bead("bd-7", json!({ "ephemeral": true })),
        bead("bd-8", json!({ "is_template": true })),
        json!({ "_type": "memory", "key": "k", "value": "v" }),
    ]
}

fn with_beads(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    sandbox.write(".beads/issues.jsonl", jsonl(&backlog()));
    sandbox
}

#[test]
fn beads_are_found_imported_and_accounted_for() {
    for transport in Transport::BOTH {
        let sandbox = with_beads(transport);
        let preview = sandbox.cub("import --dry-run --agent").ok();
        assert_agent_envelope(&preview);
        assert!(
            preview.contains("Would import .beads/issues.jsonl (beads): 5 new tasks, 6 skipped"),
            "{preview}"
        );
        assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");

        let report = sandbox.cub_in(".beads", "import --json").json();
        let skipped = json!([
            { "reason": "header", "records": ["line 1"] },
            { "reason": "deleted in beads", "records": ["bd-5"] },
            { "reason": "beads machinery (molecule)", "records": ["bd-6"] },
            { "reason": "ephemeral", "records": ["bd-7"] },
            { "reason": "template", "records": ["bd-8"] },
            { "reason": "memory line", "records": ["line 11"] },
        ]);
        assert_eq!(report["files"][0]["skipped"], skipped);
        let states = ["bd-1", "bd-2", "bd-3", "bd-4"].map(|id| show(&sandbox, id)["state"].clone());
        assert_eq!(states, ["ready", "blocked", "closed", "on_hold"]);
        assert_eq!(show(&sandbox, "bd-1")["notes"], "[Design] Use a queue\n\n[Comment] ann: Why?");
        assert_eq!(show(&sandbox, "bd-2")["parent"], "bd-e");
        assert!(
            !sandbox.root.join(".cub/ledger/by-task/bd-3.json").exists(),
            "nobody closed it here"
        );
    }
}

#[test]
fn a_repeat_takes_the_later_change_and_restores_nothing() {
    let sandbox = with_beads(Transport::Socket);
    sandbox.cub("import").ok();
    sandbox.cub("task update bd-1 --title Ours").ok();
    sandbox.cub("task delete bd-3 --force").ok();
    let theirs = [
        // Later as text, earlier as a time.
        bead("bd-1", json!({ "title": "Stale", "updated_at": "2025-06-01T00:00:00Z" })),
        bead("bd-2", json!({ "title": "Newest", "updated_at": "2098-12-31T20:00:00-08:00" })),
        bead("bd-2", json!({ "title": "Newer", "updated_at": LATE })),
        bead("bd-3", json!({ "updated_at": LATE })),
        bead("bd-4", json!({ "status": "tombstone", "updated_at": LATE })),
    ];
    sandbox.write(".beads/issues.jsonl", jsonl(&theirs));
    let report = sandbox.cub("import --json").json();
    assert_eq!(
        (&report["updated"], &report["deleted"], &report["skipped"]),
        (&json!(2), &json!(1), &json!(2))
    );
    assert_eq!(sandbox.stored_tasks().len(), 3);
    let titles = ["bd-1", "bd-2", "bd-e"].map(|id| show(&sandbox, id)["title"].clone());
    assert_eq!(titles, ["Ours", "Newest", "Title of bd-e"]);
    assert_eq!(show(&sandbox, "bd-2")["depends_on"], json!([]));
    assert!(show(&sandbox, "bd-1")["notes"].as_str().unwrap().contains("Replaced title: Stale"));
}

#[test]
fn every_format_is_told_by_content_however_it_was_saved() {
    let tasks = json!([
        { "id": "x-1", "title": "First", "type": "Bug", "priority": "p1", "labels": null, "mine": { "a": 1 } },
        { "id": "x-2", "title": "Sécond", "depends_on": ["x-1"], "acceptance_criteria": ["Works"], "status": "OPEN" },
    ]);
    let files = [
        ("cub", jsonl(tasks.as_array().unwrap())),
        ("tasks.json", format!("{tasks:#}")),
        ("tasks.json", json!({ "tasks": tasks }).to_string()),
        ("prd.json", format!("{:#}", json!({ "prefix": "x", "tasks": tasks }))),
    ];
    let mut results = Vec::new();
    for (format, text) in files {
        let windows = format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into_bytes(), windows.into_bytes(), utf16] {
            let sandbox = Sandbox::new(Transport::Pipe);
            let report =
                finish(sandbox.command("cub").args(["import", "-", "--json"]), &bytes).json();
            assert_eq!(report["files"][0]["format"], format);
            results.push(sandbox.stored_tasks());
        }
    }
    assert!(results.iter().all(|result| *result == results[0]));
    let [first, second] = &results[0][..] else { panic!("{results:?}") };
    assert_eq!(
        (&first["issue_type"], &first["priority"], &first["labels"]),
        (&json!("bug"), &json!("P1"), &json!([]))
    );
    assert_eq!(first["mine"], json!({ "a": 1 }));
    assert_eq!(
        (&second["dependsOn"], &second["acceptanceCriteria"]),
        (&json!(["x-1"]), &json!(["Works"]))
    );
    assert_eq!((&second["status"], &second["title"]), (&json!("open"), &json!("Sécond")));
}

#[test]
fn all_of_a_projects_backlogs_are_found() {
    let sandbox = Sandbox::new(Transport::Pipe);
    assert!(sandbox.cub("import").fails(1).contains("prd.json"));
    sandbox
        .write(".beads/beads.jsonl", jsonl(&[json!({ "title": "No id", "issue_type": "task" })]));
    sandbox.write(".cub/tasks.json", r#"{"tasks": [{"id": "j-1", "title": "J"}]}"#);
    sandbox.write(
        "prd.json",
        r#"{"userStories": [{"id": "US-1", "title": "S", "priority": 7, "passes": true}]}"#,
    );
    assert_eq!(sandbox.cub("import --json").json()["created"], 3);
    assert_eq!(show(&sandbox, "US-1")["state"], "closed");
    assert_eq!(sandbox.cub("import --json").json()["unchanged"], 3);
}

#[test]
fn one_bad_record_stops_the_whole_import() {
    let good = jsonl(&[bead("bd-1", json!({}))]);
    let huge = bead("bd-2", json!({ "description": "x".repeat(5 << 20) })).to_string();
    let cases = [
        ("{\"id\": \"bd-2\", \"tit", "line 2: it is not valid JSON"),
        ("[1]", "line 2: it is not a JSON object"),
        ("{\"id\": \"bd-2\", \"issue_type\": \"task\"}", "line 2: it has no title"),
        (
            r#"{"id": "bd-2", "title": "B", "owner": "o", "priority": "n/a"}"#,
            "line 2: its priority",
        ),
        ("<<<<<<< HEAD", "line 2: a merge conflict"),
        (&huge, "line 2: the record is over the limit of 4 MiB"),
    ];
    let sandbox = Sandbox::new(Transport::Socket);
    for (bad, message) in cases {
        sandbox.write("in.jsonl", format!("{good}{bad}\n"));
        let error = sandbox.cub("import in.jsonl").fails(1);
        assert!(error.contains(&format!("in.jsonl, {message}")), "{error}");
        assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
    }
    sandbox.write("empty.jsonl", "");
    assert!(sandbox.cub("import empty.jsonl").stderr.contains("empty.jsonl holds no records"));
    sandbox.write("package.json", "{\n  \"name\": \"x\"\n}");
    assert!(sandbox.cub("import package.json").fails(1).contains("holds no list of tasks"));
    assert!(sandbox.cub("import missing.jsonl").fails(1).contains("missing.jsonl"));
}

#[test]
fn a_cycle_from_outside_is_imported_and_reported() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let waits = |id, other| bead(id, json!({ "dependencies": [edge(id, "blocks", other)] }));
    sandbox.write("in.jsonl", jsonl(&[waits("bd-1", "bd-2"), waits("bd-2", "bd-1")]));
    let outcome = sandbox.cub("import in.jsonl");
    assert!(outcome.code == 0 && outcome.stderr.contains("cycle"), "{outcome}");
    assert_eq!(show(&sandbox, "bd-1")["state"], "blocked");
}

#[test]
fn another_backlog_with_the_same_ids_replaces_nothing() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let import = |first: &str, second: &str| {
        let stories = json!([{"id": "US-001", "title": first}, {"id": "US-002", "title": second}]);
        sandbox.write("prd.json", json!({ "userStories": stories }).to_string());
        sandbox.cub("import")
    };
    import("Login", "Logout").ok();
    assert!(import("Search", "Filters").fails(1).contains("US-001 is `Login` here and `Search`"));
    assert_eq!(show(&sandbox, "US-002")["title"], "Logout");
    let retitled = import("Login page", "Sign out");
    assert!(retitled.code == 0 && retitled.stderr.contains("US-002 is `Logout`"), "{retitled}");
}

#[test]
fn reopening_a_task_that_was_closed_here_is_pointed_out() {
    let sandbox = Sandbox::new(Transport::Pipe);
    for (fields, warns) in
        [(json!({"status": "closed"}), false), (json!({"updated_at": LATE}), true)]
    {
        sandbox.write(".beads/issues.jsonl", jsonl(&[bead("bd-1", fields)]));
        assert_eq!(sandbox.cub("import").stderr.contains("reopens bd-1"), warns);
    }
}

#[test]
fn what_a_list_says_in_words_that_cub_lacks_is_pointed_out() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let tasks = json!([
        { "id": 1, "title": "A", "done": true, "subtasks": [{ "title": "Part" }] },
        { "id": 2, "title": "B", "Depends_On": ["A", 1] },
        { "id": 3, "title": "C", "dependencies": [{ "id": 1 }] },
    ]);
    sandbox.write("in.json", tasks.to_string());
    let warnings = sandbox.cub("import in.json").stderr;
    for part in ["does not read: `done`, `subtasks`, `dependencies`\n", "hold nothing up: `A`\n"] {
        assert!(warnings.contains(part), "{warnings}");
    }
}

#[test]
fn a_markdown_file_is_sent_to_the_command_that_reads_it() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write("plan.md", "# Plan\n## Epic: Accounts\n### Task: Log in\n");
    assert!(sandbox.cub("import plan.md").fails(1).contains("`cub stage FILE`"));
}

#[test]
fn namesakes_without_ids_keep_their_tasks_from_one_import_to_the_next() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let import = |parts: &[&str]| {
        let task = |part| json!({ "title": "Tests", "description": part });
        sandbox.write("in.json", parts.iter().map(task).collect::<Value>().to_string());
        let report = sandbox.cub("import in.json --json").json();
        [report["created"].clone(), report["updated"].clone()]
    };
    // What cub 1.0 made of the next file.
    import(&["back"]);
    let id = sandbox.stored_tasks()[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(import(&["front", "back"]), [1, 0]);
    assert_eq!(import(&["front", "back", "docs"]), [1, 0]);
    assert_eq!(import(&["front", "back", "docs"]), [0, 0]);
    assert_eq!(show(&sandbox, &id)["description"], "back");
}

#[test]
fn what_bd_show_prints_is_beads() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let edges = json!([{ "id": "bd-2", "title": "Two", "dependency_type": "blocks" }]);
    let shown = bead("bd-1", json!({ "design": "A queue", "dependencies": edges }));
    sandbox.write("in.json", json!([shown]).to_string());
    assert_eq!(sandbox.cub("import in.json --json").json()["files"][0]["format"], "beads");
    assert_eq!(show(&sandbox, "bd-1")["notes"], "[Design] A queue");
}

#[test]
fn a_list_that_was_imported_as_beads_is_read_so_again() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let list = [
        json!({ "id": "x-1", "title": "A", "owner": "sam", "design": "A queue", "updated_at": EARLY }),
        json!({ "id": "x-2", "title": "B" }),
    ];
    // The header makes it beads, as `owner` alone did for cub 1.0.
    sandbox.write("in.jsonl", jsonl(&[&[json!({ "_schema": "1" })], &list[..]].concat()));
    sandbox.cub("import in.jsonl").ok();
    sandbox.write("in.jsonl", jsonl(&list));
    assert_eq!(sandbox.cub("import in.jsonl --json").json()["unchanged"], 2);
}
