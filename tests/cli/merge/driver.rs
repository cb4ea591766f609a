use serde_json::json;

use super::{by_id, commit_after, diverge, merge_side, repository, tasks};
use crate::support::{Sandbox, Transport};

const THEIRS: &[&str] = &[
    "task update t1 --title Theirs --add-label side",
    "task dep add t1 t5",
    "task close t2 -r 'On the side'",
    "task delete t3 --force",
    "task delete t4 --force",
    "task create 'From the side'",
];
const OURS: &[&str] = &[
    "task update t1 --title Ours -p 0",
    "task label remove t1 old",
    "task close t2 -r 'On main'",
    "task update t4 -p 1",
    "task create 'From main'",
];

#[test]
fn a_merge_a_squash_a_rebase_and_a_cherry_pick_agree() {
    for command in [
        "merge --no-edit side",
        "merge --squash side",
        "rebase side",
        "rebase main side",
        "cherry-pick side",
    ] {
        let sandbox = repository();
        diverge(&sandbox, THEIRS, OURS);
        let outcome = sandbox.sh(&format!("git {command}"));
        assert!(
            outcome.code == 0 && outcome.stderr.contains("both sides changed the title of t1"),
            "{outcome}"
        );

        let tasks = tasks(&sandbox);
        let t1 = &tasks["t1"];
        assert_eq!((&t1["title"], &t1["priority"]), (&json!("Ours"), &json!("P0")), "{command}");
        assert_eq!(
            (&t1["labels"], &t1["dependsOn"]),
            (&json!(["side"]), &json!(["t5"])),
            "{command}"
        );
        assert!(t1["notes"].as_str().unwrap().ends_with("Replaced title: Theirs"), "{t1}");
        let notes = tasks["t2"]["notes"].as_str().unwrap();
        assert!(notes.contains("On the side") && notes.contains("On main"), "{notes}");
        assert!(
            !tasks.contains_key("t3") && tasks["t4"]["priority"] == "P1" && tasks.len() == 6,
            "{command}: {tasks:#?}"
        );
        assert_eq!(sandbox.cub("ledger show t2 --json").json()["outcome"]["success"], true);
        assert_eq!(sandbox.cub("task show t4 --json").json()["state"], "ready");
        assert!(
            !sandbox.git("status --porcelain").contains("??"),
            "the driver leaves no file behind"
        );
    }
}

#[test]
fn the_ledger_the_routes_and_the_deleted_tasks_merge_too() {
    let sandbox = repository();
    let write = |run: &str, cost: f64, uses: u32, day: u32| {
        let attempt = json!({ "attempt_number": 1, "run_id": run, "started_at": format!("2026-01-0{day}T00:00:00Z"), "cost_usd": cost });
        let entry = json!({ "version": 1, "id": "t1", "title": "T", "attempts": [attempt], "cost_usd": cost });
        sandbox.write(".cub/ledger/by-task/t1.json", format!("{entry:#}\n"));
        sandbox
            .write(".cub/ledger/index.jsonl", format!("{}\n", json!({ "id": run, "title": "T" })));
        let header = "| Command | Times used | Last used |\n|---|---|---|";
        sandbox.write(
            ".cub/learned-routes.md",
            format!("# Learned Routes\n\n{header}\n| `cub status` | {uses} | 2026-01-0{day} |\n"),
        );
    };
    sandbox.git("checkout -q -b side");
    write("side", 1.5, 9, 1);
    commit_after(&sandbox, &["task delete t2 --force"]);
    sandbox.git("checkout -q main");
    write("main", 0.25, 4, 2);
    commit_after(&sandbox, &["task delete t3 --force"]);
    merge_side(&sandbox).ok();

    let entry = sandbox.cub("ledger show t1 --json").json();
    assert_eq!(
        (&entry["cost_usd"], entry["attempts"].as_array().unwrap().len()),
        (&json!(1.75), 2)
    );
    assert!(
        sandbox.read(".cub/learned-routes.md").ends_with("| `cub status` | 9 | 2026-01-02 |\n")
    );
    assert!(by_id(&sandbox.read(".cub/deleted.jsonl")).keys().eq(["t2", "t3"]));
    assert!(by_id(&sandbox.read(".cub/ledger/index.jsonl")).keys().eq(["main", "side"]));
}

#[test]
fn a_task_deleted_after_a_squash_does_not_come_back() {
    for command in ["merge --no-edit side", "rebase main side"] {
        let sandbox = repository();
        sandbox.git("checkout -q -b side");
        let id = sandbox.create("Doomed");
        sandbox.commit_all("Create");
        sandbox
            .sh("git checkout -q main && git merge --squash side && git commit -m Squashed")
            .ok();
        commit_after(&sandbox, &[&format!("task delete {id} --force"), "task close t1"]);
        sandbox.sh(&format!("git {command}")).ok();
        assert!(!tasks(&sandbox).contains_key(&id), "{command}");
    }
}

#[test]
fn reverting_a_deletion_brings_the_task_back_for_good() {
    let sandbox = repository();
    commit_after(&sandbox, &["task delete t1 --force"]);
    sandbox.git("checkout -q -b side");
    commit_after(&sandbox, &["task close t2"]);
    sandbox.git("revert --no-edit HEAD~");
    sandbox.git("checkout -q main");
    commit_after(&sandbox, &["task close t3"]);
    merge_side(&sandbox).ok();
    assert_eq!(tasks(&sandbox).len(), 5);
}

#[test]
fn without_the_driver_closing_tasks_that_are_not_neighbours_squashes_cleanly() {
    let sandbox = repository();
    sandbox.git("config --remove-section merge.cub");
    for id in ["t1", "t3"] {
        sandbox.git(&format!("checkout -q -b close-{id} main"));
        commit_after(&sandbox, &[&format!("task claim {id}"), &format!("task close {id} -r Done")]);
    }
    sandbox.git("checkout -q main");
    for id in ["t1", "t3"] {
        sandbox.sh(&format!("git merge --squash close-{id} && git commit -m {id}")).ok();
    }
    assert_eq!(sandbox.cub("status --json").json()["states"]["closed"], 2);
    assert_eq!(sandbox.cub("ledger stats --json").json()["total_tasks"], 2);
}

#[test]
fn where_cub_cannot_run_git_marks_the_conflict_as_usual() {
    let sandbox = repository();
    diverge(
        &sandbox,
        &["task update t1 --title Theirs", "task close t5"],
        &["task update t1 --title Ours"],
    );
    sandbox.install_script("cub", "exit 2");
    merge_side(&sandbox).fails(1);
    let file = sandbox.read(".cub/tasks.jsonl");
    assert!(
        ["<<<<<<<", "Ours", "Theirs", "closed"].iter().all(|part| file.contains(part)),
        "{file}"
    );
}

#[test]
fn each_project_in_a_repository_is_merged() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.sh("git init -q && mkdir 'web app' api").ok();
    let everywhere =
        |command: &str| ["web app", "api"].map(|folder| sandbox.cub_in(folder, command).ok());
    everywhere("init");
    sandbox.commit_all("Start");
    for (checkout, title) in [("-b side", "Theirs"), ("main", "Ours")] {
        sandbox.git(&format!("checkout -q {checkout}"));
        everywhere(&format!("task create {title}"));
        sandbox.commit_all(title);
    }
    merge_side(&sandbox).ok();
    assert!(
        everywhere("task list").iter().all(|list| list.contains("Ours") && list.contains("Theirs"))
    );
    assert!(!sandbox.root.join(".cub").exists());
}

#[test]
fn the_users_own_attributes_and_driver_stay() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.git("config merge.cub.driver 'mine %A'");
    sandbox.write(".cub/.gitattributes", "learned-routes.md merge=union");
    sandbox.cub("init").ok();
    let attributes = sandbox.read(".cub/.gitattributes");
    sandbox.cub("init").ok();
    assert_eq!(sandbox.read(".cub/.gitattributes"), attributes);
    let found = sandbox.git("check-attr merge .cub/learned-routes.md .cub/tasks.jsonl");
    assert_eq!(found, ".cub/learned-routes.md: merge: union\n.cub/tasks.jsonl: merge: cub\n");
    assert_eq!(sandbox.git("config merge.cub.driver"), "mine %A\n");
}

#[test]
fn staging_a_plan_later_on_another_branch_undoes_no_work() {
    let sandbox = repository();
    sandbox.write("plan.md", "### Task: demo-a.1 - First\n### Task: demo-a.2 - Second\n");
    sandbox.commit_all("Plan");
    let theirs = ["stage plan.md", "task close demo-a.1", "task update demo-a.2 -p 0"];
    diverge(&sandbox, &theirs, &["stage plan.md"]);
    merge_side(&sandbox).ok();
    let tasks = tasks(&sandbox);
    assert_eq!(
        (tasks.len(), &tasks["demo-a.1"]["status"], &tasks["demo-a.2"]["priority"]),
        (7, &json!("closed"), &json!("P0"))
    );
}

#[test]
fn what_a_squash_gave_both_sides_is_no_change_of_either() {
    let sandbox = repository();
    sandbox.git("checkout -qb side");
    let new = sandbox.create("New --depends-on t5");
    commit_after(&sandbox, &["task claim t1", &format!("task hold {new}")]);
    sandbox.sh("git checkout -q main && git merge -q --squash side && git commit -qm Squash").ok();
    let freed = [format!("task unhold {new}"), format!("task dep remove {new} t5")];
    commit_after(&sandbox, &["task close t1", &freed[0], &freed[1]]);
    sandbox.git("checkout -q side");
    commit_after(&sandbox, &["task update t1 --append-notes Hello"]);

    sandbox.git("merge --no-edit main");
    let t1 = &tasks(&sandbox)["t1"];
    assert!(t1["status"] == "closed" && t1["notes"].as_str().unwrap().contains("Hello"), "{t1}");
    assert_eq!(sandbox.cub(&format!("task show {new} --json")).json()["state"], "ready");
}

#[test]
fn a_task_that_both_sides_staged_and_one_deleted_stays_deleted() {
    let sandbox = repository();
    sandbox.write("plan.md", "### Task: p-1 - One\n### Task: p-2 - Two\n");
    sandbox.commit_all("Plan");
    diverge(&sandbox, &["stage plan.md", "task delete p-1 --force"], &["stage plan.md"]);
    merge_side(&sandbox);
    let tasks = tasks(&sandbox);
    assert!(!tasks.contains_key("p-1") && tasks.contains_key("p-2"), "{tasks:#?}");
}

#[test]
fn the_ledger_entry_of_a_renumbered_task_follows_it() {
    for both_have_one in [false, true] {
        let sandbox = repository();
        let add = |title: &str, day: u32, close: bool| {
            let task = json!({ "id": "t6", "title": title, "created_at": format!("2025-02-0{day}T00:00:00Z") });
            sandbox
                .write(".cub/tasks.jsonl", format!("{}{task}\n", sandbox.read(".cub/tasks.jsonl")));
            commit_after(&sandbox, &[if close { "task close t6" } else { "task show t6" }]);
        };
        sandbox.git("checkout -q -b side");
        add("Newer", 2, true);
        sandbox.git("checkout -q main");
        add("Older", 1, both_have_one);
        let merge = merge_side(&sandbox);
        assert!(merge.stderr.contains("cub doctor --fix"), "{merge}");
        assert_eq!(merge.code, i32::from(both_have_one), "{merge}");
        let new = tasks(&sandbox).into_keys().find(|id| id.starts_with("t6-")).unwrap();
        let is_reported = || sandbox.cub("doctor --json").stdout.contains(&format!("is now {new}"));
        assert!(is_reported());
        assert_eq!(sandbox.cub("doctor").code, i32::from(both_have_one));

        sandbox.write(".cub/ledger/index.jsonl", "{\"id\":\"t6\"}\n");
        sandbox.cub("doctor --fix");
        assert!(!is_reported());
        let index = sandbox.read(".cub/ledger/index.jsonl");
        assert_eq!((index.contains(&new), index.contains("\"t6\"")), (true, both_have_one));
        let entries = sandbox.cub("ledger stats --json").json()["total_tasks"].clone();
        assert_eq!(entries, 1 + u32::from(both_have_one));
        assert_eq!(sandbox.cub(&format!("ledger show {new} --json")).json()["title"], "Newer");
        if both_have_one {
            assert_eq!(sandbox.cub("ledger show t6 --json").json()["title"], "Older");
        }
    }
}

#[test]
fn a_claim_ends_when_a_merge_gives_its_task_to_someone_else() {
    let sandbox = repository();
    let holder = || sandbox.cub("task show t1 --json").json()["claim"]["holder"].clone();
    commit_after(&sandbox, &["task claim t1"]);
    sandbox.git("clone -q . ../clone");
    let handover = "cub task update t1 --status open && CUB_ACTOR=ann cub task claim t1";
    sandbox.sh(&format!("cd ../clone && {handover} && git commit -qam Mine")).ok();
    assert_eq!(holder(), "tester");
    sandbox.git("pull -q --ff-only ../clone");
    assert_eq!(holder(), "ann");
    assert!(sandbox.cub("task claim t1").fails(1).contains("claimed by ann"));

    sandbox.cub("task update t1 --status open").ok();
    sandbox.cub("task claim t1").ok();
    sandbox.cub("task update t1 --assignee bob").ok();
    assert_eq!(holder(), "tester");
}

#[test]
fn a_task_staged_on_both_sides_has_one_entry_whatever_its_title() {
    let sandbox = repository();
    sandbox.write("p.md", "## Epic: e - Login\n### Task: e.1 - Store users\n");
    sandbox.commit_all("Plan");
    let [stage, claim, close] = ["stage p.md", "task claim e.1", "task close e.1"];
    diverge(
        &sandbox,
        &[stage, claim, close],
        &[stage, "task update e.1 --title Other", "task reopen e.1", claim, close],
    );
    merge_side(&sandbox).ok();
    let entry = sandbox.cub("ledger show e.1 --json").json();
    assert_eq!(entry["attempts"].as_array().unwrap().len(), 2);
}

#[test]
fn of_a_task_staged_on_both_sides_an_edit_beats_what_the_plan_gave() {
    let edit = ["stage p.md", "task update e.1 --title Other -p 0 -d Passkeys"];
    let touch = ["stage p.md", "task label add e.1 ui"];
    for (ours, theirs) in [(edit, touch), (touch, edit)] {
        let sandbox = repository();
        sandbox.write("p.md", "## Epic: e - Login\n### Task: e.1 - Store users\nPlain text.\n");
        sandbox.commit_all("Plan");
        diverge(&sandbox, &ours, &theirs);
        merge_side(&sandbox).ok();
        let task = sandbox.cub("task show e.1 --json").json();
        assert_eq!([&task["title"], &task["description"]], ["Other", "Passkeys"]);
        assert!(!task["notes"].to_string().contains("Replaced"), "{task:#}");
    }
}
