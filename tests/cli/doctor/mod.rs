//! `cub doctor` finds each fault, and the command that it gives fixes it.

mod proposals;

use std::fs;

use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::hooks::{payload, send};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

const SETTINGS: &str = ".claude/settings.json";

/// A project with nothing to report, not even that no agent has worked in it.
fn healthy(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::initialised(transport);
    send(&sandbox, &payload(&sandbox, "SessionStart", json!({})));
    sandbox
}

fn issues(sandbox: &Sandbox) -> Vec<Value> {
    let outcome = sandbox.cub("doctor --json");
    let report: Value =
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome}"));
    let mut checks = report["checks"].as_array().unwrap().clone();
    checks.retain(|check| check["severity"] != "ok");
    let has_error = checks.iter().any(|check| check["severity"] == "error");
    assert_eq!((outcome.code, &report["ok"]), (has_error.into(), &json!(!has_error)));
    checks
}

/// Expects one issue, from this check, and runs its command.
#[track_caller]
fn repair(sandbox: &Sandbox, check: &str, says: &str) {
    let found = issues(sandbox);
    assert!(found.len() == 1 && found[0]["name"] == check, "{found:#?}");
    assert!(found[0]["message"].as_str().unwrap().contains(says), "{found:#?}");
    sandbox.sh(found[0]["fix"].as_str().unwrap()).ok();
    assert_eq!(issues(sandbox), [] as [Value; 0]);
}

#[test]
fn a_new_project_is_healthy_and_looking_changes_nothing() {
    let sandbox = Sandbox::initialised(Transport::Socket);
    let before = sandbox.cub("doctor").to_string();
    assert_eq!(sandbox.cub("hooks log --json").json(), json!([]));
    send(&sandbox, &payload(&sandbox, "SessionStart", json!({})));
    let after = ["doctor --verbose", "doctor --fix", "hooks check"]
        .map(|command| sandbox.cub(command).to_string());
    assert_eq!(sandbox.git("status --short"), "");
    insta::assert_snapshot!(
        (before + &after.concat()).replace(env!("CARGO_PKG_VERSION"), "[VERSION]")
    );
}

#[test]
fn each_fault_of_the_setup_comes_with_a_command_that_fixes_it() {
    let sandbox = healthy(Transport::Pipe);
    for (damage, check, says) in [
        ("cub hooks uninstall", "hooks", "no hooks are installed"),
        ("rm .claude/settings.local.json", "hooks", "in a subfolder"),
        ("sed -i.bak s/PreCompact/Setup/ .claude/settings.json", "hooks", "PreCompact"),
        ("rm .claude/commands/cub.md", "skills", "cub.md"),
        ("rm .cub/.gitignore", "ignore rules", "route-log.jsonl"),
        ("touch .cub/route-log.jsonl && git add -f .cub/route-log.jsonl", "ignore rules", "tracks"),
        (
            "echo '*.jsonl' > .gitignore && git rm -q --cached .cub/tasks.jsonl",
            "ignore rules",
            "no commit",
        ),
        ("git config --remove-section merge.cub", "merge driver", "this clone"),
        (
            "printf '<!-- BEGIN CUB MANAGED SECTION v1 -->\\nold\\n<!-- END CUB MANAGED SECTION -->\\n' > CLAUDE.md",
            "instructions",
            "CLAUDE.md",
        ),
    ] {
        sandbox.sh(damage).ok();
        repair(&sandbox, check, says);
    }
}

#[test]
fn each_fault_of_the_data_comes_with_a_command_that_fixes_it() {
    let sandbox = healthy(Transport::Pipe);
    for (tasks, check, says) in [
        (
            json!([{"id": "a", "dependsOn": ["b"]}, {"id": "b", "dependsOn": ["a"]}]),
            "graph",
            "a -> b -> a",
        ),
        (json!([{"id": "a", "blocks": ["b"]}, {"id": "b", "blocks": ["a"]}]), "graph", "cycle"),
        (json!([{"id": "a", "parent": "b"}, {"id": "b", "parent": "a"}]), "graph", "cycle"),
        (json!([{"id": "a", "dependsOn": ["it's gone"]}]), "graph", "depends on it's gone"),
        (json!([{"id": "a", "blocks": ["gone"]}]), "graph", "blocks gone"),
        (json!([{"id": "a", "parent": "gone"}]), "graph", "parent gone"),
        (json!([{"id": "a", "status": "odd"}]), "store", "unknown status"),
        (json!([{"id": "a", "priority": "odd"}]), "store", "unknown priority"),
        (json!([{"id": "a"}, {"id": "a"}]), "store", "repeats a"),
        (
            json!([{"id": "e", "issue_type": "epic"}, {"id": "a", "parent": "e", "status": "closed"}]),
            "graph",
            "epic e",
        ),
    ] {
        sandbox.write_tasks(tasks.as_array().unwrap().clone());
        repair(&sandbox, check, says);
    }
    sandbox.cub(&format!("task close {}", sandbox.create("Done"))).ok();
    sandbox.write(".cub/ledger/index.jsonl", "");
    repair(&sandbox, "ledger", "index");
}

#[test]
fn fix_repairs_all_that_needs_no_decision_and_loses_no_line() {
    let sandbox = healthy(Transport::Socket);
    sandbox.sh("rm .claude/settings.local.json .claude/commands/cub.md").ok();
    let [a, b] = ["a", "b"].map(|id| json!({"id": id, "title": id}));
    sandbox.write(
        ".cub/tasks.jsonl",
        format!("a note\n<<<<<<< ours\n{a}\n=======\n{b}\n>>>>>>> theirs\n"),
    );
    let transcript = ["doctor", "doctor --agent", "doctor --fix"]
        .map(|command| sandbox.cub(command).to_string());
    assert!(sandbox.read(".cub/tasks.jsonl").contains("a note\n"));
    assert_eq!(sandbox.cub("task list --json").json().as_array().unwrap().len(), 2);
    insta::assert_snapshot!(transcript.concat());
}

#[test]
fn fix_keeps_a_local_installation_local_and_leaves_broken_files_alone() {
    let sandbox = healthy(Transport::Pipe);
    sandbox.sh("cub hooks uninstall && cub hooks install --local && sed -i.bak s/PreCompact/Setup/ .claude/settings.local.json").ok();
    sandbox.cub("hooks check").fails(1);
    sandbox.cub("doctor --fix").ok();
    sandbox.cub("hooks check").ok();
    assert!(!sandbox.root.join(SETTINGS).exists());

    for file in [SETTINGS, ".cub/config.json"] {
        sandbox.write(file, "{,");
        let outcome = sandbox.cub("doctor --fix");
        assert!(outcome.code == 1 && outcome.stdout.contains(file), "{outcome}");
        assert_eq!(sandbox.read(file), "{,");
    }
}

#[test]
fn the_probe_finds_a_hook_that_is_not_on_the_path_and_runs_nothing_from_the_settings() {
    let mut sandbox = healthy(Transport::Pipe);
    sandbox.write(SETTINGS, sandbox.read(SETTINGS).replace("cat >/dev/null", "touch ran"));
    fs::create_dir(sandbox.top().join("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_cub"), sandbox.top().join("bin/cub")).unwrap();
    sandbox.set("PATH", sandbox.top().join("bin"));
    let found = issues(&sandbox);
    assert_eq!(found[0]["name"], "hook probe");
    assert!(found[0]["fix"].as_str().unwrap().starts_with("export PATH="));
    assert!(found.iter().any(|issue| issue["name"] == "binaries"));
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn a_frozen_daemon_is_named() {
    let sandbox = healthy(Transport::Socket);
    let daemon = sandbox.daemon_pid();
    kill_process(daemon, Signal::STOP).unwrap();
    let outcome = sandbox.cub("doctor");
    kill_process(daemon, Signal::CONT).unwrap();
    assert!(
        outcome.code == 1 && outcome.stdout.contains("the shared daemon does not answer"),
        "{outcome}"
    );
}

#[test]
fn the_agent_view_at_each_size() {
    let sandbox = healthy(Transport::Pipe);
    let view = |size: usize, unknown: &str| {
        sandbox.write_tasks(
            (0..size).map(|number| json!({"id": format!("t{number}"), "dependsOn": [unknown]})),
        );
        let text = sandbox.cub("doctor --agent").ok();
        assert_agent_envelope(&text);
        text
    };
    for size in [1, 15, 50] {
        view(size, &"a|b\nc".repeat(99));
    }
    insta::assert_snapshot!([0, 1, 15, 16, 50].map(|size| view(size, "gone")).join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn fix_brings_a_python_project_up_to_date() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.copy_python_project();
    let found = sandbox.cub("doctor").ok();
    assert!(found.contains("Python cub's hooks") && found.contains("of 281 entries"), "{found}");
    sandbox.cub("doctor --fix").ok();
    assert!(issues(&sandbox).iter().all(|issue| issue["automatic"] == false));
}

#[test]
fn a_setting_that_would_stop_a_run_is_named() {
    let sandbox = healthy(Transport::Pipe);
    sandbox.write(".cub/config.json", r#"{"budget": {"max_total_cost": "20"}}"#);
    let report = sandbox.cub("doctor").stdout;
    assert!(report.contains("warning: config: the setting budget.max_total_cost"), "{report}");
    assert!(report.contains("expected a number"), "{report}");
}

#[test]
fn the_command_for_a_wrong_setting_leads_to_where_it_was_set() {
    let mut sandbox = healthy(Transport::Pipe);
    let fix = |sandbox: &Sandbox| issues(sandbox)[0]["fix"].as_str().unwrap().to_owned();
    sandbox.sh("rm .cub/config.json").ok();
    sandbox.write(".cub.json", "{,");
    assert_eq!(fix(&sandbox), "${EDITOR:-vi} .cub.json");

    sandbox.write(".cub.json", r#"{"checks": {"test": "true"}}"#);
    sandbox.write("../home/.config/cub/config.json", r#"{"checks": {"lint": 1}}"#);
    assert!(fix(&sandbox).ends_with("/.config/cub/config.json"), "{}", fix(&sandbox));

    sandbox.write("../home/.config/cub/config.json", "{}");
    sandbox.set("CUB_BUDGET", "plenty");
    assert_eq!(fix(&sandbox), "unset CUB_BUDGET");
}

#[test]
fn a_command_that_names_a_file_works_from_a_subfolder() {
    let sandbox = healthy(Transport::Pipe);
    sandbox.write("src/file", "");
    sandbox.write(".cub/tasks.jsonl", "a note\n");
    sandbox.install_script("show", r#"cat "$2""#);
    for (command, list, key) in
        [("doctor", "checks", "fix"), ("suggest -c setup", "suggestions", "command")]
    {
        let fix = sandbox.cub_in("src", &format!("{command} --json")).json()[list][0][key].take();
        let script = format!("cd src; EDITOR=show; {}", fix.as_str().unwrap());
        assert_eq!(sandbox.sh(&script).ok(), "a note\n");
    }
}

#[test]
fn fix_closes_no_epic_that_is_held_or_waits_for_more() {
    let sandbox = healthy(Transport::Pipe);
    let epics = [
        json!({"id": "outer"}),
        json!({"id": "inner", "parent": "outer"}),
        json!({"id": "after", "dependsOn": ["outer"]}),
        json!({"id": "above"}),
        json!({"id": "held", "parent": "above", "labels": ["on-hold"]}),
        json!({"id": "waiting", "dependsOn": ["work"]}),
        json!({"id": "growing"}),
    ];
    let finished = epics.into_iter().flat_map(|mut epic| {
        epic["issue_type"] = json!("epic");
        let id = epic["id"].as_str().unwrap();
        [json!({"id": format!("{id}.1"), "parent": id, "status": "closed"}), epic]
    });
    sandbox.write_tasks(finished.chain([
        json!({"id": "work"}),
        json!({"id": "unplanned", "issue_type": "epic", "parent": "growing"}),
    ]));
    sandbox.cub("doctor --fix").ok();
    let mut open = sandbox.stored_tasks();
    open.retain(|task| task["status"] != "closed");
    let open: Vec<_> = open.iter().map(|task| &task["id"]).collect();
    assert_eq!(open, ["above", "held", "waiting", "growing", "work", "unplanned"]);
    let left = issues(&sandbox);
    assert!(left.len() == 4 && left.iter().all(|issue| issue["automatic"] == false), "{left:#?}");
}

#[test]
fn fix_says_why_git_refused_the_merge_driver() {
    let sandbox = healthy(Transport::Pipe);
    sandbox.sh("git config --remove-section merge.cub && touch .git/config.lock").ok();
    let outcome = sandbox.cub("doctor --fix");
    assert!(outcome.code == 0 && outcome.stdout.contains("could not lock"), "{outcome}");
    assert!(outcome.stdout.contains("warning: repair"), "{outcome}");
}

#[test]
fn a_deleted_task_that_is_back_can_be_deleted_again_or_kept() {
    let sandbox = healthy(Transport::Pipe);
    let bring_back =
        || sandbox.write_tasks([json!({"id": "a", "updated_at": "2020-01-01T00:00:00Z"})]);
    bring_back();
    sandbox.cub("task delete a --force").ok();
    bring_back();
    repair(&sandbox, "store", "brought it back");
    bring_back();
    let message = issues(&sandbox)[0]["message"].take();
    sandbox.sh(message.as_str().unwrap().split('`').nth(1).unwrap()).ok();
    assert_eq!((issues(&sandbox).len(), sandbox.stored_tasks().len()), (0, 1));
}

#[test]
fn a_command_works_on_an_id_that_looks_like_a_flag() {
    let sandbox = healthy(Transport::Pipe);
    for (key, value, check, says) in [
        ("dependsOn", json!(["-gone"]), "graph", "depends on -gone"),
        ("parent", json!("-gone"), "graph", "has the parent"),
        ("priority", json!("soon"), "store", "unknown priority"),
    ] {
        let task = json!({ "id": "-x", "title": "Odd", key: value });
        sandbox.write(".cub/tasks.jsonl", format!("{task}\n"));
        repair(&sandbox, check, says);
    }
}

#[test]
fn a_conflict_is_listed_once_and_followed_until_git_has_its_resolution() {
    let sandbox = healthy(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "a"})]);
    sandbox.commit_all("Plan");
    sandbox.git("branch side");
    for branch in ["side", "main"] {
        sandbox.sh(&format!("git switch -q {branch} && cub task close a -r {branch}")).ok();
        sandbox.commit_all(branch);
    }
    sandbox.sh("git config --remove-section merge.cub && ! git merge side").ok();
    let found = issues(&sandbox);
    assert!(found.iter().all(|issue| issue["automatic"] == true), "{found:#?}");
    sandbox.cub("doctor --fix").ok();
    repair(&sandbox, "store", "unmerged");

    sandbox.write(".cub/ledger/by-task/a.json", "{");
    assert_eq!(issues(&sandbox)[0]["fix"], "${EDITOR:-vi} .cub/ledger/by-task/a.json");
}

#[test]
fn drift_says_that_it_is_from_beads() {
    let sandbox = healthy(Transport::Pipe);
    sandbox.cub("init --backend both").ok();
    sandbox.write(".beads/issues.jsonl", r#"{"id": "a", "title": "Both"}"#);
    sandbox.cub("import").ok();
    sandbox.create("Here");
    assert!(sandbox.cub("doctor").ok().contains("of beads: 1 only here"));
}

#[test]
fn a_misspelt_setting_is_named_with_the_nearest_and_marked_as_ignored() {
    let mut sandbox = healthy(Transport::Pipe);
    let config = json!({
        "budget": {"max_cost": 1, "default": 1, "_note": ""}, "check": {}, "state": {"run_tests": true},
        "harness": {"models": {"low": "haiku"}},
    });
    sandbox.write(".cub/config.json", config.to_string());
    sandbox.set("CUB_LOOP__MAX_ITERATION", "3");
    let found = issues(&sandbox);
    let nearest =
        found.iter().map(|issue| issue["message"].as_str().unwrap().rsplit(' ').next().unwrap());
    assert_eq!(Vec::from_iter(nearest), ["loop.max_iterations", "budget.max_total_cost", "checks"]);
    assert_eq!(found[0]["fix"], "unset CUB_LOOP__MAX_ITERATION");

    let settings = sandbox.cub("config --json").json();
    let keys =
        ["budget.max_cost", "state.run_tests", "budget.max_total_cost", "harness.models.low"];
    assert_eq!(keys.map(|key| &settings[key]["ignored"]), [true, true, false, false]);
    assert!(sandbox.cub("config budget").ok().contains("ignored: project"));
}

#[test]
fn a_check_whose_program_is_missing_is_named_and_none_is_run() {
    let sandbox = healthy(Transport::Pipe);
    let checks = json!({
        "test": "CI=1 no-such-program -q", "builtin": "cd . && touch ran", "keyword": "if true; then :; fi",
        "path": "PATH=bin mine", "group": "(true)", "found": "touch ran",
    });
    sandbox.write(".cub/config.json", json!({"checks": checks}).to_string());
    let found = issues(&sandbox);
    assert!(found.len() == 1 && found[0]["severity"] == "warning", "{found:#?}");
    assert!(found[0]["message"].as_str().unwrap().contains("runs no-such-program"));
    assert!(!sandbox.root.join("ran").exists());
}
