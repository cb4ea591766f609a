//! The lifecycle scripts in `.cub/hooks/`.

use serde_json::json;

use super::stand_in::{StandIn, tasks};

fn add_script(project: &StandIn, path: &str, body: &str) {
    let write = format!(
        "mkdir -p \"$(dirname {path})\" && cat > {path} <<'END'\n#!/bin/sh\n{body}\nEND\nchmod +x {path}"
    );
    project.sh(&write).ok();
}

#[test]
fn scripts_run_in_order_with_their_variables() {
    let backlog = vec![
        json!({"id": "e", "issue_type": "epic"}),
        json!({"id": "a", "parent": "e", "labels": ["plan:p"]}),
        json!({"id": "b"}),
    ];
    let project = StandIn::new(backlog, json!({}), "if [ $id = a ]; then finish; else result; fi");
    // The log is in the project, and must be neither committed nor rolled back.
    let log = r#"echo $CUB_HOOK_NAME $CUB_TASK_ID $CUB_EXIT_CODE $CUB_HARNESS $CUB_SESSION_ID >> "$CUB_PROJECT_DIR/log""#;
    for folder in [
        "pre-loop.d",
        "pre-task.d",
        "post-task.d",
        "on-error.d",
        "post-loop.d",
        "end-of-epic",
        "end-of-plan",
    ] {
        add_script(&project, &format!(".cub/hooks/{folder}/10-log"), log);
    }
    add_script(&project, "$HOME/.config/cub/hooks/pre-loop.d/99", "echo mine >> log");
    project.write(".cub/hooks/pre-loop.d/README.md", "Not a script");
    project.run("--name r", 1);
    insta::assert_snapshot!(project.read("log"), @r"
    mine
    pre-loop claude r
    pre-task a claude r
    post-task a 0 claude r
    end-of-epic e 0 claude r
    end-of-plan 0 claude r
    pre-task b claude r
    on-error b 1 claude r
    post-task b 1 claude r
    post-loop 1 claude r
    ");
    assert_eq!(project.git("status --porcelain"), "?? log\n");
}

#[test]
fn a_failing_script_stops_the_run_only_with_fail_fast() {
    for (hooks, code, state) in [
        (json!({}), 0, "closed"),
        (json!({"fail_fast": true}), 1, "ready"),
        (json!({"fail_fast": true, "enabled": false}), 0, "closed"),
    ] {
        let project = StandIn::new(tasks("a"), json!({"hooks": hooks}), "finish");
        add_script(&project, ".cub/hooks/pre-task.d/db", "echo no database; exit 3");
        let events = project.run("", code);
        assert_eq!(project.state("a"), state);
        assert_eq!(
            format!("{events:?}").contains("exited 3: no database"),
            hooks["enabled"] != false
        );
    }
}

#[test]
fn tasks_that_a_script_brings_in_are_not_run_on_the_main_branch() {
    let project = StandIn::new(Vec::new(), json!({}), "finish");
    add_script(&project, ".cub/hooks/pre-loop.d/fetch", "cub task create Fetched");
    assert_eq!(project.run("--name r", 0).last("task_end")["outcome"], "closed");
    assert_eq!(project.git("branch --show-current"), "cub/run-r\n");
}

#[test]
fn a_script_that_is_not_executable_is_named() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.write(".cub/hooks/pre-task.d/10-install", "#!/bin/sh\nexit 1\n");
    project.write(".cub/hooks/pre-task.d/README", "Scripts go here.\n");
    let warnings = project.run("", 0).warnings();
    assert!(
        warnings.contains("10-install is skipped") && !warnings.contains("README"),
        "{warnings}"
    );
}
