use serde_json::json;

use super::{ITEMIZED, SPEC, ready, show};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

const FILE: &str = "plans/login/itemized-plan.md";

fn project(plan: &str) -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write(FILE, plan);
    sandbox
}

#[test]
fn a_plan_becomes_tasks_whose_dependencies_hold() {
    let sandbox = project(
        &ITEMIZED
            .replace("Login\n\n## Epic", "Login\n\n> Source: [x](../../specs/login.md)\n\n## Epic"),
    );
    sandbox.write("specs/login.md", SPEC);
    let preview = sandbox.cub("stage login --dry-run --agent").ok();
    assert_agent_envelope(&preview);
    assert!(
        preview.contains("| demo-l.2 | P0 | └ Sign in | blocked | demo-l.1 | created |"),
        "{preview}"
    );
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
    assert!(!sandbox.root.join("plans/login/plan.json").exists());

    sandbox.cub("stage").ok();
    let task = show(&sandbox, "demo-l.1");
    assert_eq!(
        task["description"],
        format!("Users need a table.\n\n**Plan:** {FILE}\n**Spec:** specs/login.md")
    );
    assert_eq!(task["labels"], json!(["db", "plan:login"]));
    assert_eq!(task["acceptance_criteria"], json!(["A user can be saved"]));
    assert_eq!((&task["parent"], &task["priority"]), (&json!("demo-l"), &json!("P1")));
    assert_eq!(ready(&sandbox, "id"), ["demo-l.1"]);
    sandbox.cub("task close demo-l.1").ok();
    assert_eq!(ready(&sandbox, "id"), ["demo-l.2"]);
    assert_eq!(sandbox.cub("plan status login --json").json()["status"], "staged");
    assert!(sandbox.cub("stage").fails(1).contains("no plan is ready"));
}

#[test]
fn a_name_a_folder_and_a_file_are_the_same_plan() {
    let sandbox = project(ITEMIZED);
    sandbox.cub("stage login").ok();
    let before = (sandbox.read(".cub/tasks.jsonl"), sandbox.read("plans/login/plan.json"));
    for (folder, target) in [
        (".", "plans/login/"),
        (".", FILE),
        ("plans/login", "."),
        ("plans", "../plans/login/itemized-plan.md"),
    ] {
        assert_eq!(
            sandbox.cub_in(folder, &format!("stage {target} --json")).json()["unchanged"],
            4,
            "{target}"
        );
    }
    assert_eq!((sandbox.read(".cub/tasks.jsonl"), sandbox.read("plans/login/plan.json")), before);
    assert!(sandbox.cub("stage logn").fails(1).contains("Did you mean login?"));
}

#[test]
fn staging_again_brings_over_the_plans_changes_and_keeps_ours() {
    let sandbox = project(ITEMIZED);
    sandbox.cub("stage login").ok();
    let other = sandbox.create("Other");
    sandbox.cub("task close demo-l.1").ok();
    sandbox.cub("task update demo-l.2 -p 3 --add-label mine").ok();
    sandbox.cub(&format!("task dep add demo-l.2 {other}")).ok();
    sandbox.cub("task delete demo-l.3 --force").ok();

    let changed = ITEMIZED
        .replace("Sign in", "Log in")
        .replace("Blocks: demo-l.2\n", "")
        .replace("Labels: db", "Labels: sql");
    sandbox
        .write(FILE, changed + "\n### Task: demo-l.4 - Reset\n\nDepends on: demo-l.3, demo-l.1\n");
    let report = sandbox.cub("stage login --json").json();
    assert_eq!(
        ["created", "updated", "unchanged", "skipped"].map(|key| &report[key]),
        [1, 2, 1, 1]
    );

    let (first, second) = (show(&sandbox, "demo-l.1"), show(&sandbox, "demo-l.2"));
    assert_eq!(
        (&first["status"], &first["labels"]),
        (&json!("closed"), &json!(["plan:login", "sql"]))
    );
    assert_eq!((&second["title"], &second["priority"]), (&json!("Log in"), &json!("P3")));
    assert_eq!(
        (&second["labels"], &second["depends_on"]),
        (&json!(["plan:login", "mine"]), &json!([other]))
    );
    assert_eq!(show(&sandbox, "demo-l.4")["depends_on"], json!(["demo-l.1"]));
    sandbox.cub("task show demo-l.3").fails(1);
}

#[test]
fn tasks_without_ids_keep_theirs_through_edits() {
    let plan = "## Epic: Back\n### Task: Model\nIt holds users.\n### Task: Tests\n### Task: Docs\n### Task: Spare\n\
                ## Epic: Front\n### Task: Tests\nDepends on: Model\n";
    let sandbox = project(plan);
    let id = |report: &serde_json::Value, at: usize| {
        report["items"][at]["id"].as_str().unwrap().to_owned()
    };
    let first = sandbox.cub("stage login --json").json();
    assert!(id(&first, 1).starts_with("demo-"));
    assert_eq!(
        project(plan).cub("stage login --json").json()["items"],
        first["items"],
        "every clone gives the same ids"
    );
    sandbox.cub(&format!("task delete {} --force", id(&first, 3))).ok();

    let edited = plan
        .replace("Model", "User model")
        .replace("Back", "Back end")
        .replace("### Task: Spare\n", "");
    sandbox.write(FILE, format!("## Epic: Setup\n### Task: Tests\n{edited}"));
    for created in [2, 0] {
        let again = sandbox.cub("stage login --json").json();
        assert_eq!(
            [2, 3, 4, 5, 6, 7].map(|at| id(&again, at)),
            [0, 1, 2, 3, 5, 6].map(|at| id(&first, at))
        );
        assert_eq!((&again["created"], &again["skipped"]), (&json!(created), &json!(1)));
        assert_eq!(again["no_longer_planned"], json!([id(&first, 4)]));
    }
}

#[test]
fn a_faulty_plan_stages_nothing_and_names_its_lines() {
    let cases = [
        (
            ITEMIZED.replace("P0", "P9").replace("Task: demo-l.3", "Tsak: demo-l.3"),
            vec!["line 19: priority", "line 21: cannot tell"],
        ),
        (ITEMIZED.replace("on: demo-l.2", "on: demo-l.9"), vec!["line 23: `demo-l.9` is no task"]),
        (ITEMIZED.replace("Labels: db", "Depends on: demo-l.3"), vec!["cycle", "line "]),
        (
            ITEMIZED.replace("demo-l.3", "demo-old"),
            vec!["line 21: the id `demo-old` belongs to another task"],
        ),
        ("We should add login.\n".to_owned(), vec!["line 1: no tasks found"]),
    ];
    let sandbox = project("");
    sandbox.write_tasks([json!({ "id": "demo-old" })]);
    let before = sandbox.read(".cub/tasks.jsonl");
    for (plan, expected) in cases {
        sandbox.write(FILE, plan);
        for command in ["stage login", "stage login --dry-run"] {
            let error = sandbox.cub(command).fails(1);
            assert!(
                error.contains(FILE) && expected.iter().all(|part| error.contains(part)),
                "{error}"
            );
        }
        assert_eq!(sandbox.read(".cub/tasks.jsonl"), before);
    }
}

#[test]
fn a_plan_can_order_itself_among_existing_tasks() {
    let sandbox = project("### Task: New\nDepends on: demo-before\nBlocks: demo-after\n");
    sandbox.write_tasks([json!({ "id": "demo-before" }), json!({ "id": "demo-after" })]);
    sandbox.cub("stage login").ok();
    assert_eq!(ready(&sandbox, "id"), ["demo-before"]);
    sandbox.cub("task close demo-before").ok();
    assert_eq!(ready(&sandbox, "title"), ["New"]);
}

#[test]
fn a_plan_approved_in_plan_mode_is_copied_and_staged() {
    let sandbox = Sandbox::new(Transport::Socket);
    assert!(sandbox.cub("stage --approved").fails(1).contains("plan mode"));
    let plan = "# Plan: Quiet mode\n\n## Context\n\nIt is loud.\n\n## Steps\n\n1. Add the flag\n2. Use the flag\n";
    let file = sandbox.home.join(".claude/plans/calm-otter.md");
    sandbox.write(&file, plan);
    let event = json!({
        "session_id": "s1", "cwd": sandbox.root, "transcript_path": "", "hook_event_name": "PostToolUse", "tool_use_id": "t1",
        "tool_name": "ExitPlanMode", "tool_input": {}, "tool_response": { "plan": plan, "filePath": file },
    });
    crate::support::finish(&mut sandbox.command("cub-hook"), event.to_string().as_bytes()).ok();

    let report = sandbox.cub("stage --approved --json").json();
    assert_eq!(report["file"], "plans/calm-otter/itemized-plan.md");
    assert_eq!(sandbox.read("plans/calm-otter/itemized-plan.md"), plan);
    assert_eq!(ready(&sandbox, "title"), ["Add the flag"]);
    assert!(!sandbox.read(".cub/tasks.jsonl").contains(".claude"));

    sandbox.write(&file, format!("{plan}3. Document it\n"));
    assert_eq!(sandbox.cub(&format!("stage {} --json", file.display())).json()["created"], 1);
    sandbox.write("plans/calm-otter/itemized-plan.md", "Edited here");
    assert!(sandbox.cub("stage --approved").fails(1).contains("differs"));
    assert_eq!(sandbox.read("plans/calm-otter/itemized-plan.md"), "Edited here");
}

#[test]
fn another_plan_never_takes_this_ones_tasks() {
    let plan = |title: &str| {
        format!("# {title}\n\n## Steps\n\n1. Build {title}\n2. Ship {title}\n3. Add tests\n")
    };
    let sandbox = Sandbox::new(Transport::Pipe);
    let stage = |file: &str, title: &str| {
        sandbox.write(file, plan(title));
        sandbox.cub(&format!("stage {file} --json")).json()
    };
    let first = stage("web/work.md", "Login");
    sandbox.cub(&format!("task close {}", first["items"][3]["id"])).ok();

    let same_name = stage("api/work.md", "Logout");
    assert_eq!((&same_name["created"], &same_name["no_longer_planned"]), (&json!(4), &json!([])));
    assert_eq!(stage("api/work.md", "Logout")["unchanged"], 4);
    let same_file = stage("web/work.md", "the search index");
    assert_eq!(same_file["created"], 4, "{same_file:#}");
}

#[test]
fn what_may_be_work_or_an_order_is_pointed_out() {
    let unclear =
        ITEMIZED.replace("on: demo-l.2", "on demo-l.2 being live") + "\n## Rollout\n\nSlowly.\n";
    let outcome = project(&unclear).cub("stage login --dry-run");
    for warning in ["line 23: this seems to state an order", "line 25: `## Rollout` is in no epic"]
    {
        assert!(
            outcome.code == 0 && outcome.stderr.contains(&format!("{FILE}, {warning}")),
            "{outcome}"
        );
    }
}

#[test]
fn new_work_is_never_taken_for_a_closed_task_in_silence() {
    let numbered = |a: &str, b: &str| format!("### Task: d-1 - {a}\n### Task: d-2 - {b}\n");
    let epic =
        |name: &str| format!("## Epic: {name}\n### Task: Build {name}\n### Task: Add tests\n");
    let version = |number| format!("### Task: Migrate the customers table to schema v{number}\n");
    let after = |first: &str, second: &str| {
        let sandbox = project(first);
        for item in sandbox.cub("stage login --json").json()["items"].as_array().unwrap() {
            sandbox.cub(&format!("task close {}", item["id"])).ok();
        }
        sandbox.write(FILE, second);
        sandbox.cub("stage login --json")
    };
    assert_eq!(after(&epic("sign-in"), &epic("billing")).json()["created"], 3);
    assert_eq!(after(&version(2), &version(3)).json()["created"], 1);
    let renumbered = after(&numbered("Log in", "Log out"), &numbered("Design", "Log in"));
    assert!(renumbered.fails(1).contains("line 1: the id `d-1` belongs to another task"));
    let retitled = after(&numbered("Log in", "Log out"), &numbered("Design", "Log out"));
    assert!(retitled.code == 0 && retitled.stderr.contains("cub task reopen d-1"), "{retitled}");
}

#[test]
fn a_plan_that_is_mostly_like_another_does_not_take_its_other_tasks() {
    let sandbox = project(ITEMIZED);
    sandbox.cub("stage login").ok();
    sandbox.write("other.md", ITEMIZED.replace("Sign in", "Rate limit the API"));
    assert!(sandbox.cub("stage other.md").fails(1).contains("`demo-l.2` belongs to another task"));
}

/// Stages `plan`, and gives the ids of its items and the warnings.
fn stage(sandbox: &Sandbox, plan: &str) -> (Vec<String>, String) {
    sandbox.write(FILE, plan);
    let outcome = sandbox.cub("stage login --json");
    let warnings = outcome.stderr.clone();
    let id = |item: &serde_json::Value| item["id"].as_str().unwrap().to_owned();
    (outcome.json()["items"].as_array().unwrap().iter().map(id).collect(), warnings)
}

#[test]
fn a_deleted_task_stays_deleted_under_another_title() {
    let sandbox = project("");
    let plan = "### Task: Write docs\n### Task: Cache\nIt holds the sessions.\n";
    let (ids, _) = stage(&sandbox, plan);
    let plan = plan.replace("Write docs", "Write the docs");
    stage(&sandbox, &plan);
    for id in &ids {
        sandbox.cub(&format!("task delete {id} --force")).ok();
    }
    assert_eq!(stage(&sandbox, &plan.replace("Cache", "Session store")).0, ids);
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
    stage(&sandbox, "### Task: Write more docs\n");
    assert_eq!(ready(&sandbox, "title"), ["Write more docs"]);
}

#[test]
fn a_title_that_is_used_again_does_not_take_the_task_that_had_it() {
    let sandbox = project("");
    let (ids, _) = stage(&sandbox, "### Task: Add tests\n");
    stage(&sandbox, "### Task: Add unit tests\n");
    sandbox.cub(&format!("task close {}", ids[0])).ok();
    let (again, _) = stage(&sandbox, "### Task: Add tests\n### Task: Add unit tests\n");
    assert_eq!((&again[1], ready(&sandbox, "title")), (&ids[0], vec!["Add tests".to_owned()]));
}

#[test]
fn a_claim_is_not_handed_to_other_work_by_renumbering() {
    let sandbox = project("");
    stage(&sandbox, "### Task: d-1 - Log in\n");
    sandbox.cub("task claim d-1").ok();
    sandbox.write(FILE, "### Task: d-1 - Design\n### Task: d-2 - Log in\n");
    assert!(sandbox.cub("stage login").fails(1).contains("`d-1` belongs to another task"));
}

#[test]
fn text_that_was_written_in_the_backlog_outlasts_a_change_in_the_plan() {
    let sandbox = project("");
    stage(&sandbox, "### Task: d-1 - One\nFirst\n");
    sandbox.cub("task update d-1 --description Mine").ok();
    stage(&sandbox, "### Task: d-1 - Uno\nSecond\n");
    stage(&sandbox, "### Task: d-1 - Uno\nThird\n");
    assert_eq!(show(&sandbox, "d-1")["notes"], "[Merged] Replaced description: Mine");
}

#[test]
fn where_the_plan_and_a_status_disagree_staging_says_so() {
    let sandbox = project("");
    let plan =
        "## Epic: Back\n### Task: Model\n### Task: Add tests\n## Epic: Front\n### Task: Form\n";
    let (ids, _) = stage(&sandbox, plan);
    sandbox.cub(&format!("task close {}", ids[2])).ok();
    let changed = "## Epic: Back\n### Task: Model (done)\n## Epic: Front\n### Task: d-9 - Form\n### Task: Add tests\n";
    let (_, warnings) = stage(&sandbox, changed);
    for (advice, at) in [("cub task close", 1), ("cub task reopen", 2), ("write the id", 4)] {
        assert!(warnings.contains(&format!("{advice} {}", ids[at])), "{warnings}");
    }
}

#[test]
fn an_epic_is_as_urgent_as_a_task_of_it_that_names_no_priority() {
    let sandbox =
        project("## Epic: demo-e - Login\n### Task: Form\n### Task: Manual\nPriority: P3\n");
    sandbox.cub("stage login").ok();
    assert_eq!(sandbox.cub("task show demo-e --json").json()["priority"], "P2");
}

#[test]
fn a_priority_that_the_plan_does_not_name_replaces_none_that_was_set() {
    let plan = |epic: &str, task: &str| {
        format!(
            "## Epic: demo-e - Login\n{epic}### Task: demo-e.1 - Form\nPriority: {task}\n\
             ## Epic: demo-f - Logout\n### Task: demo-f.1 - Button\nPriority: {task}\n"
        )
    };
    let sandbox = project(&plan("", "P3"));
    sandbox.cub("stage login").ok();
    sandbox.cub("task update demo-e --priority 0").ok();
    for (epic, expected) in [("", ["P0", "P2"]), ("Priority: P1\n", ["P1", "P2"])] {
        sandbox.write(FILE, plan(epic, "P2"));
        sandbox.cub("stage login").ok();
        assert_eq!(["demo-e", "demo-f"].map(|id| show(&sandbox, id)["priority"].take()), expected);
    }
}

#[test]
fn a_renamed_plan_or_checklist_keeps_its_tasks() {
    let plan = "## Epic: Cart\n\n### Task: Store carts\n\nSave.\n\n### Task: Show carts\n\nDraw.\n";
    for (command, text) in [("stage", plan), ("import", "- [ ] Store carts\n- [ ] Show carts\n")] {
        let sandbox = Sandbox::new(Transport::Pipe);
        sandbox.write("old.md", text);
        sandbox.cub(&format!("{command} old.md")).ok();
        let (ids, all) =
            (ready(&sandbox, "id"), || sandbox.read(".cub/tasks.jsonl").lines().count());
        let count = all();
        sandbox.cub(&format!("task close {}", ids[0])).ok();
        sandbox.sh(&format!("mv old.md new.md && cub {command} new.md")).ok();
        assert_eq!((all(), &ready(&sandbox, "id")[..]), (count, &ids[1..]), "{command}");
        assert!(!sandbox.read(".cub/tasks.jsonl").contains("old.md"), "{command}");

        // The same steps for another occasion are new work.
        sandbox.cub(&format!("task close {}", ids[1])).ok();
        sandbox.write("next.md", text);
        sandbox.sh(&format!("rm new.md && cub {command} next.md")).ok();
        assert_eq!(ready(&sandbox, "id").len(), 2, "{command}");
    }
}

#[test]
fn a_plan_or_checklist_that_is_only_like_a_removed_one_is_new() {
    let plan = "## Epic: Ship\n\n### Task: Test\n\nFor NAME.\n\n### Task: Tag\n\nDo it.\n";
    let lists = ["- [ ] Add NAME\n- [ ] Test\n- [ ] Tag\n", "## NAME\n\n- [ ] Test\n- [ ] Tag\n"];
    for (command, text) in [("stage", plan), ("import", lists[0]), ("import", lists[1])] {
        let sandbox = Sandbox::new(Transport::Pipe);
        sandbox.write("cart.md", text.replace("NAME", "cart"));
        sandbox.cub(&format!("{command} cart.md")).ok();
        let before = sandbox.read(".cub/tasks.jsonl");
        sandbox.write("billing.md", text.replace("NAME", "billing"));
        sandbox.sh(&format!("rm cart.md && cub {command} billing.md")).ok();
        let after = sandbox.read(".cub/tasks.jsonl");
        assert!(before.lines().all(|line| after.contains(line)), "{text}");
        assert_eq!(after.lines().count(), before.lines().count() * 2, "{text}");
    }
}

#[test]
fn an_archived_change_keeps_its_epic() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox
        .write("openspec/changes/cart/tasks.md", "## 1. Work\n- [x] 1.1 Store\n- [x] 1.2 Show\n");
    sandbox.cub("import").ok();
    let count = sandbox.stored_tasks().len();
    sandbox.sh("cd openspec/changes && mkdir archive && mv cart archive/2027-01-01-cart").ok();
    sandbox.cub("import").ok();
    assert_eq!(sandbox.stored_tasks().len(), count);
}
