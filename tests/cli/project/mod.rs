//! `cub init` and `cub config`, and how a command finds its project.

mod private;
mod several;
mod sparse;

use serde_json::json;

use crate::support::{Sandbox, Transport};

#[test]
fn init_is_safe_to_repeat_even_from_a_subfolder() {
    let sandbox = Sandbox::initialised(Transport::Socket);
    sandbox.write("src/file", "");
    sandbox.cub(&format!("task close {}", sandbox.create("Kept"))).ok();
    sandbox.commit_all("Work");
    assert!(sandbox.cub_in("src", "init").ok().starts_with("cub is already set up"));
    assert_eq!(sandbox.git("status --porcelain"), "");
    assert!(!sandbox.git("ls-files").contains("local"));
}

#[test]
fn init_adds_to_existing_settings_without_reformatting_them() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.write(".cub.json", "{\n\t\"project_id\":  \"widgets\", \"theirs\": [1,2]\n}\n");
    sandbox.write(".cub/tasks.jsonl", "{\"id\":\"wid-001\",\"title\":\"Old\"}\n");
    sandbox.write("Cargo.toml", "[package]\n");
    sandbox.install_script("cargo", "");
    sandbox.cub("init --no-hooks").ok();
    assert!(sandbox.read(".cub.json").starts_with(
        "{\n\t\"project_id\":  \"widgets\", \"theirs\": [1,2],\n\t\"format_version\": 1"
    ));
    assert!(sandbox.cub("config checks").ok().contains("cargo test"));
    assert!(sandbox.create("New").starts_with("wid-"));
    assert!(!sandbox.root.join(".claude/settings.json").exists());
}

#[test]
fn a_broken_file_is_named_and_never_overwritten() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks([json!({"id": "t-1"})]);
    let broken = "{\n  // mine\n}";
    sandbox.write(".cub/config.json", broken);
    for command in ["init", "config", "task close t-1"] {
        let message = sandbox.cub(command).fails(1);
        assert!(
            message.contains("config.json")
                && message.contains("line 2")
                && message.contains("comments"),
            "{message}"
        );
    }
    assert_eq!(sandbox.read(".cub/config.json"), broken);
    let read = sandbox.cub("task ready");
    assert!(read.stderr.starts_with("warning: ") && read.ok().contains("t-1"));
}

#[test]
fn each_layer_overrides_the_last_and_is_named() {
    for transport in Transport::BOTH {
        let mut sandbox = Sandbox::new(transport);
        sandbox.cub("status").ok();
        sandbox.write(
            "../home/.config/cub/config.json",
            r#"{"harness": "codex", "loop": {"max_iterations": 7, "on_task_failure": "retry"}}"#,
        );
        sandbox.write(
            ".cub/config.json",
            "\u{feff}{\"loop\": {\"max_iterations\": 8}, \"circuit_breaker\": {\"enabled\": true}}",
        );
        sandbox.set("CUB_CIRCUIT_BREAKER_ENABLED", "0");
        sandbox.set("CUB_CLAIMS__ABANDON_AFTER_HOURS", "0.5");
        let settings = sandbox.cub("config --json").json();
        for (key, value, source) in [
            ("backend.mode", json!("jsonl"), "default"),
            ("harness.name", json!("codex"), "user"),
            ("loop.on_task_failure", json!("retry"), "user"),
            ("loop.max_iterations", json!(8), "project"),
            ("circuit_breaker.enabled", json!(false), "environment"),
            ("claims.abandon_after_hours", json!(0.5), "environment"),
        ] {
            assert_eq!(
                (&settings[key]["value"], &settings[key]["source"]),
                (&value, &json!(source)),
                "{key}"
            );
        }
    }
}

#[test]
fn outside_a_project_nothing_is_created_and_cub_dir_names_one() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.create("Here");
    assert!(sandbox.cub_in("../home", "task ready").fails(1).contains("cub init"));
    assert!(!sandbox.home.join(".cub").exists());
    for named in [sandbox.root.join(".cub"), sandbox.root.clone()] {
        sandbox.set("CUB_DIR", named);
        assert!(sandbox.cub_in("../home", "task ready").ok().contains("Here"));
    }
}

#[test]
fn setting_up_the_home_folder_gives_a_warning() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    assert_eq!(sandbox.cub("init").stderr, "");
    assert!(sandbox.cub_in(&sandbox.home, "init").stderr.contains("your home folder"));
}
