//! What the inbox lists, and what leads to it.

use serde_json::{Value, json};

use super::{decide, inbox, project};
use crate::run::stand_in::StandIn;
use crate::support::{Sandbox, Transport, finish, wait_until};
use crate::welcome::terminal::Terminal;

/// One task of each kind. The proposed one is returned too.
fn morning() -> (StandIn, String) {
    let agent = r#"
        say() { echo '{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"'"$1"'"}]}}'; }
        case $id in
            asks) cub task ask asks 'Which database?'; result;;
            idle) close; result;;
            stuck) say 'The linker is missing.'; result;;
            done) cub task create 'Add an index'; finish;;
            *) finish;;
        esac > "$HOME/said"; grep '^{' "$HOME/said""#;
    let config =
        json!({"guardrails": {"max_task_iterations": 1}, "loop": {"on_task_failure": "continue"}});
    let project = project("done idle stuck held asks x<asks y<x z<held", "held", config, agent);
    let events = project.run("--name r", 1);
    assert!(events.hints("complete").contains("5 tasks cannot go on without you"), "{events:#?}");
    let proposed = project.cub("task list --label from:done --json").json()[0]["id"].clone();
    (project, proposed.as_str().unwrap().to_owned())
}

#[test]
fn it_lists_all_that_waits_most_blocking_first_and_each_command_ends_its_wait() {
    let (project, proposed) = morning();
    let lines = [
        "inbox",
        "inbox --agent",
        "review show held",
        "review show held --agent",
        "review show asks",
    ];
    let said = String::from_iter(lines.map(|line| project.cub(line).to_string()));
    insta::assert_snapshot!(said.replace(&proposed, "demo-xxxx"));

    let stuck = project.cub("task show stuck").ok();
    assert!(
        stuck.contains("no_close_request") && stuck.contains("The linker is missing."),
        "{stuck}"
    );
    for line in ["", "suggest", "status", "status --agent"] {
        assert!(project.cub(line).ok().contains("cub inbox"), "cub {line}");
    }
    assert_eq!(
        project.cub("status --json").json()["inbox"],
        project.cub("inbox --json").json()["counts"]
    );
    // A hook gives up on a daemon that is slow to start.
    wait_until("a session's context", || {
        let session = fastrand::u64(..).to_string();
        let start =
            json!({"hook_event_name": "SessionStart", "session_id": session, "cwd": project.root});
        let mut hook = project.command("cub-hook");
        let told = finish(hook.env("CUB_DAEMON", "require"), start.to_string().as_bytes());
        told.stdout.contains("5 tasks. `cub inbox")
    });

    decide(&project, "approve asks", "failed");
    decide(&project, "reject asks -r No", "failed");
    assert!(project.cub("inbox answer held Yes").fails(1).contains("waits for a review"));
    project.cub("inbox answer asks Postgres").ok();
    project.cub("inbox answer stuck 'It is installed now'").ok();
    decide(&project, &format!("approve {proposed}"), "freed");
    project.cub("review approve held idle done").ok();
    assert_eq!(inbox(&project), "");
    assert_eq!(
        ["asks", "stuck", &proposed, "idle"].map(|id| project.state(id)),
        ["ready", "ready", "ready", "closed"]
    );
}

#[test]
fn with_no_id_it_walks_the_inbox_in_a_terminal_through_gits_pager() {
    let (project, proposed) = morning();
    project.git(r#"config core.pager 'tee -a "$HOME/paged"'"#);
    let mut command = project.command("cub");
    command.arg("review");
    let mut terminal = Terminal::start(command);
    // The question, the held work, the idle task, the stuck one, the proposal and the landed work.
    terminal.press("a\nw\nPostgres\napprove\ns\na\nd\nr\n\nr\nToo slow\n");
    let (code, screen) = terminal.finish();
    assert_eq!((code, inbox(&project)), (0, "idle:review".into()), "{screen}");
    assert!(project.note("paged").contains("+++ b/held.txt"), "{screen}");
    assert!(project.has("held.txt") && !project.has("done.txt"));
    project.cub(&format!("task show {proposed}")).fails(1);
}

#[test]
fn ctrl_c_in_the_pager_is_the_pagers() {
    let (project, _) = morning();
    project.git(r#"config core.pager 'cat > /dev/null; kill -INT 0; echo Still here'"#);
    let mut command = project.command("cub");
    command.args(["review", "show", "held"]);
    let (code, screen) = Terminal::start(command).finish();
    assert!(code == 0 && screen.contains("Still here"), "{screen}");
}

#[test]
fn the_permissions_of_init_allow_no_decision_and_no_allowed_command_is_one() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    let settings: Value = serde_json::from_str(&sandbox.read(".claude/settings.json")).unwrap();
    for rule in settings["permissions"]["allow"].as_array().unwrap() {
        let start = rule.as_str().unwrap().trim_start_matches("Bash(").trim_end_matches([')', '*']);
        let decisions = ["cub review approve a", "cub review reject a", "cub inbox answer a b"];
        assert!(!decisions.iter().any(|line| line.starts_with(start)), "{rule}");
    }

    let project = project("a b q", "a", json!({}), "finish");
    project.cub("task ask q Why").ok();
    project.run("", 0);
    let by_agent = |line| {
        project.cub_with(line, |command| {
            command.env("CLAUDECODE", "1");
        })
    };
    for line in [
        "task close a",
        "task unhold q",
        "task claim q --force",
        "ledger update b --stage validated",
    ] {
        by_agent(line).fails(1);
    }
    // Its user has allowed these, one by one.
    by_agent("review approve a b").ok();
    by_agent("inbox answer q Because").ok();
    assert_eq!(inbox(&project), "");
}
