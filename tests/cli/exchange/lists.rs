//! The lists of other tools: importing them, importing again, and ticking their boxes.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::show;
use crate::run::stand_in::{PLACES, StandIn};
use crate::support::lists::{FORMATS, write};
use crate::support::{Sandbox, Transport, corpus};

const TASKS: &str = "specs/001-export/tasks.md";

fn with(path: &str, text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write(path, text);
    sandbox.cub(&format!("import {path}")).ok();
    sandbox
}

fn work(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.stored_tasks().into_iter().filter(|task| task["issue_type"] != "epic").collect()
}

/// How many there are, and how many of those are closed.
fn counts(tasks: &[Value]) -> (usize, usize) {
    (tasks.len(), tasks.iter().filter(|task| task["status"] == "closed").count())
}

#[track_caller]
fn id(sandbox: &Sandbox, title: &str) -> String {
    let task = sandbox.stored_tasks().into_iter().find(|task| task["title"] == title);
    task.unwrap()["id"].as_str().unwrap().to_owned()
}

fn ready(sandbox: &Sandbox) -> Vec<String> {
    let tasks = sandbox.cub("task ready --json").json();
    tasks.as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_changes_nothing(sandbox: &Sandbox, command: &str) {
    let before = sandbox.read(".cub/tasks.jsonl");
    let said = sandbox.cub(command).ok();
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), before, "{said}");
}

#[test]
fn each_format_keeps_what_is_done_and_a_second_import_changes_nothing() {
    for format @ (name, path) in FORMATS {
        let sandbox = Sandbox::new(Transport::Socket);
        write(&sandbox, format, 40);
        assert_changes_nothing(&sandbox, &format!("import {path} --dry-run"));
        let first = sandbox.cub(&format!("import {path} --json"));
        assert_eq!(first.stderr, "", "{name}");
        assert_eq!(first.json()["files"][0]["format"], name);
        assert_eq!(counts(&work(&sandbox)), (40, 20), "{name}");
        assert_eq!(ready(&sandbox)[0], "Change part 20", "{name}");
        assert_changes_nothing(&sandbox, &format!("import {path}"));
        if path.ends_with(".md") {
            assert_changes_nothing(&sandbox, &format!("stage {path}"));
        }
    }
}

#[test]
fn init_names_what_it_finds_and_one_import_brings_it_all() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    FORMATS.into_iter().for_each(|format| write(&sandbox, format, 2));
    sandbox.write("specs/002-empty/tasks.md", "To be written.\n");
    let said = sandbox.cub("init").ok();
    for name in ["spec-kit", "OpenSpec", "Kiro", "Task Master", "Backlog.md", "TODO.md"] {
        assert!(said.contains(name), "{said}");
    }
    let imported = sandbox.cub("import");
    assert!(
        imported.stderr.contains("no tasks that cub can read in specs/002-empty"),
        "{imported}"
    );
    assert_eq!(counts(&work(&sandbox)), (12, 6));
}

#[test]
fn one_bad_list_stops_the_whole_import() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write(TASKS, "- [ ] T001 A\n");
    sandbox.write("TODO.md", "- [ ] A\n<<<<<<< ours\n- [ ] B\n");
    assert!(sandbox.cub("import").fails(1).contains("TODO.md (checklist), line 2"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
}

#[test]
fn importing_again_merges_by_field_though_the_lines_are_numbered_anew() {
    let sandbox = with(
        TASKS,
        "- [ ] T001 Add the model\n- [ ] T002 Add the view\n- [ ] T003 Gone\n- [ ] T004 Unwanted\n",
    );
    let [model, view, gone, unwanted] =
        ["Add the model", "Add the view", "Gone", "Unwanted"].map(|title| id(&sandbox, title));
    sandbox.cub(&format!("task update {view} --priority 0")).ok();
    sandbox.cub(&format!("task delete {unwanted} --force")).ok();
    sandbox.write(TASKS, "- [ ] T001 First\n- [x] T002 Add the model\n- [ ] T003 [US1] Add the view, in HTML\n- [ ] T004 Unwanted\n");
    let again = sandbox.cub("import");
    assert!(again.stderr.contains(&format!("stay as they are: {gone}")), "{again}");
    assert_eq!(counts(&work(&sandbox)), (4, 1));
    assert_eq!(show(&sandbox, &model)["status"], "closed");
    let view = show(&sandbox, &view);
    assert_eq!(json!([view["title"], view["priority"]]), json!(["Add the view, in HTML", "P0"]));
    assert!(view["labels"].as_array().unwrap().contains(&json!("us1")));
}

#[test]
fn a_close_here_stands_until_the_list_itself_changes() {
    let tasks = |status| {
        json!({"master": {"tasks": [{"id": 1, "title": "A", "status": status}]}}).to_string()
    };
    let path = ".taskmaster/tasks/tasks.json";
    let sandbox = with(path, tasks("pending"));
    sandbox.cub("task close tm-1").ok();
    for (status, expected) in [("pending", "closed"), ("done", "closed"), ("pending", "open")] {
        sandbox.write(path, tasks(status));
        sandbox.cub("import").ok();
        assert_eq!(show(&sandbox, "tm-1")["status"], expected, "{status}");
    }
}

#[test]
fn a_subtask_that_names_its_own_parent_can_start() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write("backlog/tasks/a.md", "---\nid: task-1\ntitle: Whole\n---\n");
    let part =
        "---\nid: task-1.1\ntitle: Part\nparent_task_id: task-1\ndependencies: [task-1]\n---\n";
    sandbox.write("backlog/tasks/b.md", part);
    assert!(sandbox.cub("import backlog").stderr.contains("left out: task-1.1"));
    assert_eq!(ready(&sandbox), ["Part"]);
}

#[test]
fn a_close_ticks_its_box_and_changes_no_other_byte() {
    let text = "# Café\n\n* [ ] Same  \n- [ ] Thé\n\n```\n- [ ] Thé\n```\n- [X] Last";
    let saved: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
    ];
    for save in saved {
        let sandbox = with("TODO.md", save(text));
        let (path, task) = (sandbox.root.join("TODO.md"), id(&sandbox, "Thé"));
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o660)).unwrap();
        assert_eq!(sandbox.cub(&format!("task close {task}")).stderr, "");
        assert_eq!(std::fs::read(&path).unwrap(), save(&text.replacen("[ ] Thé", "[x] Thé", 1)));
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o660);
        sandbox.cub(&format!("task reopen {task}")).ok();
        assert_eq!(std::fs::read(&path).unwrap(), save(text));
    }
}

#[test]
fn a_change_to_a_box_that_git_takes_back_neither_reopens_nor_closes_its_task() {
    let text = "- [ ] A\n- [x] B\n";
    let sandbox = with("TODO.md", text);
    let (a, b) = (id(&sandbox, "A"), id(&sandbox, "B"));
    sandbox.cub(&format!("task close {a}")).ok();
    sandbox.cub(&format!("task reopen {b}")).ok();
    sandbox.write("TODO.md", text);
    let said = sandbox.cub("import").stderr;
    assert!(said.contains(&format!("stay closed until `cub task reopen`: {a}")), "{said}");
    assert!(said.contains(&format!("stay open until `cub task close`: {b}")), "{said}");
    assert_eq!(ready(&sandbox), ["B"]);
}

#[test]
fn a_reopening_clears_only_the_steps_that_the_close_ticked() {
    let text = "### Task 1: A\n- [x] **Step 1: Test**\n- [ ] **Step 2: Code**\n";
    let sandbox = with("plan.md", text);
    sandbox.cub(&format!("task close {}", id(&sandbox, "A"))).ok();
    assert_eq!(sandbox.read("plan.md"), text.replace("[ ]", "[x]"));
    sandbox.cub(&format!("task reopen {}", id(&sandbox, "A"))).ok();
    assert_eq!(sandbox.read("plan.md"), text);
}

#[test]
fn a_box_is_found_where_it_has_moved_and_never_guessed() {
    let sandbox = with("TODO.md", "- [ ] A\n- [ ] B\n- [ ] C\n");
    let edited = "- [ ] Other\n- [ ] B\n- [ ] B\n\n## Later\n- [ ] A\n";
    sandbox.write("TODO.md", edited);
    let close = |title| sandbox.cub(&format!("task close {}", id(&sandbox, title)));
    for title in ["B", "C"] {
        assert!(close(title).stderr.contains("cannot tell which line"));
    }
    close("A").ok();
    assert_eq!(sandbox.read("TODO.md"), edited.replace("[ ] A", "[x] A"));
    assert_eq!(counts(&work(&sandbox)), (3, 3));
}

#[test]
fn no_file_outside_the_project_is_ticked_or_named_in_the_backlog() {
    let sandbox = with("../TODO.md", "- [ ] A\n");
    sandbox.cub(&format!("task close {}", id(&sandbox, "A"))).ok();
    assert!(!sandbox.read(".cub/tasks.jsonl").contains(sandbox.top().to_str().unwrap()));

    sandbox.write("TODO.md", "- [ ] B\n");
    sandbox.cub("import").ok();
    sandbox.sh("echo '- [ ] B' >> ../TODO.md; ln -sf ../TODO.md TODO.md").ok();
    let closed = sandbox.cub(&format!("task close {}", id(&sandbox, "B")));
    assert!(closed.stderr.contains("not a file of this project"), "{closed}");
    assert_eq!(sandbox.read("../TODO.md"), "- [ ] A\n- [ ] B\n");
}

fn to_run(text: &str, agent: &str) -> StandIn {
    let project = StandIn::new(Vec::new(), json!({}), agent);
    project.write(TASKS, text);
    project.commit_all("Plan");
    project.cub("import").ok();
    project
}

#[test]
fn a_run_ticks_and_commits_the_boxes_of_the_tasks_that_it_closes() {
    let text = "- [ ] T001 [P] A\r\n- [ ] T002 [P] B\r\n- [ ] T003 Fails\r\n";
    for place in PLACES.into_iter().chain(["--parallel 2"]) {
        let project = to_run(text, r#"grep -q '^# Task .*: Fails' "$HOME/prompt-$id" || finish"#);
        project.run(place, 1);
        let committed = project.git(&format!("show HEAD:{TASKS}"));
        assert_eq!(committed, text.replacen("[ ]", "[x]", 2), "{place}");
        assert!(
            project
                .note(&format!("prompt-{}", id(&project, "A")))
                .contains("Leave the check boxes")
        );
        project.assert_clean();
    }
}

#[test]
fn a_run_skips_a_ticked_task_and_holds_work_that_ticks_anothers_box() {
    let agent = format!("sed 's/\\[ \\] T3/[x] T3/' {TASKS} > new; mv new {TASKS}; finish");
    let list = "- [ ] T1 [P] A\n- [ ] T2 [P] B\n- [ ] T3 [P] C\n";
    let project = to_run(list, &agent);
    project.write(TASKS, list.replace("[ ] T1", "[x] T1"));
    project.commit_all("Done by hand");
    let [a, b, c] = ["A", "B", "C"].map(|title| id(&project, title));
    let events = project.run("", 0);
    assert_eq!(events.attempts(), format!("{b}:no_evidence {c}:closed"));
    assert!(events.warnings().contains(&format!("{a} is left out, since its box is ticked")));
    project.sh("cub import && git commit -qam Import && cub import").ok();
    project.assert_clean();
}

#[test]
fn a_run_commits_no_edit_of_the_users_along_with_a_tick() {
    let project = to_run("- [ ] T001 A\n", "finish");
    project.write(TASKS, "- [ ] T001 A\n\nMy notes\n");
    project.run("", 0);
    assert_eq!(project.read(TASKS), "- [x] T001 A\n\nMy notes\n");
    assert_eq!(project.git(&format!("show HEAD:{TASKS}")), "- [ ] T001 A\n");
}

#[test]
fn a_pull_request_closes_the_issues_whose_tasks_it_finishes() {
    let project = StandIn::new(Vec::new(), json!({}), "finish");
    write(&project, ("GitHub", "issues.json"), 6);
    project.cub("import issues.json").ok();
    project.cub("task hold gh-6").ok();
    project.commit_all("Import");
    project.run("", 0);
    let body = project.cub("pr --dry-run --json").json()["body"].as_str().unwrap().to_owned();
    assert!(body.contains("\nCloses acme/app#4, Closes acme/app#5\n"), "{body}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_gives_its_right_answers() {
    let imported = |path: &str| {
        let sandbox = Sandbox::new(Transport::Socket);
        let command = format!("import {}", corpus().join("other-tools").join(path).display());
        sandbox.cub(&command).ok();
        assert_changes_nothing(&sandbox, &command);
        assert_eq!(sandbox.cub("task blocked").ok().matches("cycle").count(), 0, "{path}");
        sandbox
    };
    for (path, expected) in [
        // Its 159th file is a readme, with a finished task as an example.
        ("backlog-md", (158, 121)),
        ("spec-kit/specs/001-update-version-display", (58, 39)),
        ("spec-kit/specs/002-windows-installer", (60, 35)),
        ("openspec/openspec/changes/archive", (47, 47)),
        ("openspec/openspec/changes/fix-schemas-root-selection", (14, 13)),
        ("kiro", (28, 0)),
        ("plans/superpowers.md", (5, 0)),
        ("plans/ralphex.md", (14, 14)),
    ] {
        let all = imported(path).stored_tasks().into_iter();
        let all = all.filter(|task| task["issue_type"] != "epic" || path == "backlog-md");
        assert_eq!(counts(&Vec::from_iter(all)), expected, "{path}");
    }

    let all = imported("task-master").stored_tasks().into_iter();
    let (tasks, subtasks): (Vec<_>, Vec<_>) = all.partition(|task| task["parent"].is_null());
    let links: usize = tasks.iter().map(|task| task["dependsOn"].as_array().unwrap().len()).sum();
    assert_eq!((counts(&tasks), links, counts(&subtasks)), ((34, 23), 96, (111, 68)));

    let groups =
        imported("kiro").stored_tasks().into_iter().filter(|it| it["issue_type"] == "epic");
    assert_eq!(groups.filter(|epic| !epic["parent"].is_null()).count(), 13);

    let steps = imported("plans/superpowers.md");
    for number in 1..=5 {
        let ready = ready(&steps);
        let next = work(&steps)
            .into_iter()
            .find(|it| it["came_from"]["key"] == number.to_string().as_str())
            .unwrap();
        assert_eq!(json!(ready), json!([next["title"]]));
        steps.cub(&format!("task close {}", next["id"].as_str().unwrap())).ok();
    }

    // Two tasks in a row go side by side exactly if both are marked [P], and under one heading.
    for (feature, marked) in [("001-update-version-display", 17), ("002-windows-installer", 15)] {
        let path = format!("spec-kit/specs/{feature}/tasks.md");
        let text = std::fs::read_to_string(corpus().join("other-tools").join(&path)).unwrap();
        let lines = text.lines().filter_map(|line| line.strip_prefix("- [")?.get(3..));
        let lines = Vec::from_iter(lines.filter(|line| line.starts_with("T0")));
        assert_eq!(lines.iter().filter(|line| line.contains("[P]")).count(), marked);
        let tasks = work(&imported(&path));
        let task =
            |line: &str| tasks.iter().find(|it| it["came_from"]["key"] == line[..4]).unwrap();
        for pair in
            lines.windows(2).filter(|pair| task(pair[0])["parent"] == task(pair[1])["parent"])
        {
            let waits =
                task(pair[1])["dependsOn"].as_array().unwrap().contains(&task(pair[0])["id"]);
            assert_eq!(waits, !pair.iter().all(|line| line.contains("[P]")), "{pair:?}");
        }
    }
}
