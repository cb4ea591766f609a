//! Bare `cub`.

mod real_agents;
pub mod terminal;

use serde_json::json;

use self::terminal::Terminal;
use crate::support::{Sandbox, Transport, assert_agent_envelope};

/// Records how it was started, a NUL after each field.
const RECORDER: &str = r#"printf '%s\0' "${0##*/}" $$ "$(pwd -P)" "$CUB_SESSION_ACTIVE" "$CUB_SESSION_ID" "$@" > "$HOME/started"; exit 7"#;

fn project(transport: Transport, harnesses: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    sandbox.write_tasks([
        json!({"id": "demo-a", "priority": 0}),
        json!({"id": "demo-b", "dependsOn": ["demo-a"]}),
    ]);
    sandbox.write("src/main.c", "");
    for harness in harnesses {
        sandbox.install_script(harness, RECORDER);
    }
    sandbox
}

fn on_terminal(sandbox: &Sandbox, arguments: &str) -> Terminal {
    let mut command = sandbox.command("cub");
    command.args(shlex::split(arguments).unwrap()).current_dir(sandbox.root.join("src"));
    Terminal::start(command)
}

/// The harness's name, process id, folder, two variables and arguments, if one was started.
fn started(sandbox: &Sandbox) -> Option<Vec<String>> {
    let record = std::fs::read_to_string(sandbox.home.join("started")).ok()?;
    std::fs::remove_file(sandbox.home.join("started")).unwrap();
    Some(record.split_terminator('\0').map(str::to_owned).collect())
}

#[test]
fn on_a_terminal_it_becomes_the_harness_at_the_root_with_the_welcome() {
    for transport in Transport::BOTH {
        let sandbox = project(transport, &["claude", "codex"]);
        sandbox.cub("update").ok();
        // Not even the setting that lets runs skip permissions adds a flag here.
        sandbox.write(".cub/config.json", r#"{"harness": {"skip_permissions": true}}"#);
        let context = sandbox.cub("--agent").ok();
        let terminal = on_terminal(&sandbox, "");
        let pid = terminal.child.id().to_string();
        let (code, screen) = terminal.finish();
        assert_eq!(code, 7, "{screen}");
        for part in ["demo: 2 tasks (1 ready", "Start demo-a", "/cub:tasks"] {
            assert!(screen.contains(part) && context.contains(part), "{part}\n{screen}\n{context}");
        }
        let record = started(&sandbox).unwrap();
        let (root, id) = (sandbox.root.to_str().unwrap(), record[4].as_str());
        assert_eq!(id.len(), 36);
        assert_eq!(
            record,
            ["claude", &pid, root, "1", id, "--session-id", id, "--append-system-prompt", &context]
        );
    }
}

#[test]
fn resume_and_continue_reach_each_harness_in_its_own_words() {
    let sandbox = project(Transport::Socket, &["claude", "codex", "gemini", "opencode"]);
    for (typed, expected) in [
        ("--continue", "claude --continue"),
        ("--resume", "claude --resume"),
        ("--resume abc", "claude --resume abc"),
        ("--harness codex --continue", "codex resume --last"),
        ("--harness codex --resume abc", "codex resume abc"),
        ("--harness gemini --continue", "gemini --resume latest"),
        ("--harness opencode --resume abc", "opencode --session abc"),
    ] {
        on_terminal(&sandbox, typed).finish();
        let record = started(&sandbox).unwrap();
        assert_eq!([&record[..1], &record[5..]].concat().join(" "), expected);
        assert_eq!(record[4] == "abc", typed.ends_with("abc"));
    }
}

#[test]
fn the_configured_harness_wins_over_the_detected_one_and_must_be_a_known_one() {
    let sandbox = project(Transport::Pipe, &["gemini", "opencode", "other"]);
    let launch = |config: &str| {
        sandbox.write(".cub/config.json", config);
        on_terminal(&sandbox, "").finish();
        started(&sandbox)
            .map(|record| (record[0].clone(), record.last().unwrap().contains("demo-a")))
    };
    assert_eq!(launch("{}"), Some(("gemini".into(), true)));
    assert_eq!(launch(r#"{"harness": "opencode"}"#), Some(("opencode".into(), true)));
    assert_eq!(launch(r#"{"harness": "other"}"#), None);
}

#[test]
fn inside_a_harness_nested_or_without_a_terminal_it_only_prints() {
    for marker in [
        "CLAUDECODE",
        "CODEX_THREAD_ID",
        "GEMINI_CLI",
        "OPENCODE",
        "CUB_SESSION_ACTIVE",
        "CUB_RUN_ACTIVE",
    ] {
        let mut sandbox = project(Transport::Pipe, &["claude"]);
        sandbox.set(marker, "1");
        let (code, screen) = on_terminal(&sandbox, "").finish();
        assert!(code == 0 && screen.contains("Start demo-a"), "{marker}: {screen}");
        assert_eq!(started(&sandbox), None, "{marker}");
    }
    let sandbox = project(Transport::Pipe, &["claude"]);
    assert!(sandbox.cub("--continue").ok().contains("Start demo-a"));
    assert_agent_envelope(&on_terminal(&sandbox, "--agent").finish().1);
    assert_eq!(sandbox.cub("--json").json()["stats"]["blocked"], 1);
    assert_eq!(started(&sandbox), None);
}

#[test]
fn it_says_how_to_get_a_harness_and_how_to_start_a_project() {
    let mut sandbox = project(Transport::Pipe, &[]);
    sandbox.set("PATH", crate::support::binaries());
    let (code, screen) = on_terminal(&sandbox, "").finish();
    assert!(
        code == 1 && screen.contains("Start demo-a") && screen.contains("npm install -g"),
        "{screen}"
    );
    assert!(Sandbox::bare(Transport::Pipe).cub("").fails(1).contains("`cub init`"));
}

#[test]
fn the_last_activity_is_the_later_of_a_commit_and_a_task_change() {
    let mut sandbox = project(Transport::Pipe, &[]);
    sandbox.set("CUB_NOW", "2026-03-10T12:00:00Z");
    sandbox.set("GIT_COMMITTER_DATE", "2026-03-07T11:00:00Z");
    let last = |sandbox: &Sandbox| sandbox.cub("--json").json()["last_activity"].take();
    assert_eq!(last(&sandbox), "");
    sandbox.git("init -q");
    sandbox.commit_all("Add the parser");
    assert_eq!(last(&sandbox), "3 days ago, committed \"Add the parser\"");
    sandbox.write_tasks([
        json!({"id": "demo-a", "status": "closed", "closed_at": "2026-03-10T10:00:00Z"}),
    ]);
    assert_eq!(last(&sandbox), "2 hours ago, closed demo-a: Title of demo-a");
}

#[test]
fn its_flags_are_refused_before_a_command_rather_than_ignored() {
    let sandbox = project(Transport::Pipe, &[]);
    for flag in ["--harness codex", "--continue", "--resume abc"] {
        assert!(sandbox.cub(&format!("{flag} status")).fails(2).contains("with no command"));
    }
}
