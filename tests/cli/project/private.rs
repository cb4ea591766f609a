//! `cub init --private`: a project that git does not show.

use serde_json::json;

use crate::run::stand_in::{PLACES, StandIn};
use crate::sessions::{Conversation, entry, mills};
use crate::support::{Sandbox, Transport};

pub fn private(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::bare(transport);
    sandbox.git("init -q");
    sandbox.write("CLAUDE.md", "The team's.\n");
    sandbox.write(".claude/settings.json", "{}\n");
    sandbox.commit_all("Start");
    sandbox.cub("init --private").ok();
    sandbox
}

#[track_caller]
fn assert_unseen(sandbox: &Sandbox) {
    assert_eq!(sandbox.git("status --porcelain"), "");
    assert_eq!(sandbox.git("log --all --oneline -- .cub .claude/commands .gitignore"), "");
}

#[test]
fn git_shows_nothing_and_cleans_nothing_away() {
    for transport in Transport::BOTH {
        let sandbox = private(transport);
        let id = sandbox.create("Mine");
        let claude = Conversation::start(&sandbox, "one");
        claude.shell(&format!("cub task claim {id}")).call(3);
        claude.shell(&format!("cub task close {id}; cub status; cub status; cub status")).stop();
        for command in ["doctor --fix", "update", "init", "hooks install", "reconcile", "suggest"] {
            sandbox.cub(command).ok();
            assert_unseen(&sandbox);
        }
        assert!(sandbox.read(".claude/settings.local.json").contains("cub-hook"));
        assert!(sandbox.root.join(".claude/commands/cub.md").exists());
        let findings = sandbox.cub("doctor").ok();
        assert!(!findings.contains("warning"), "{findings}");

        sandbox.git("clean -qfdx");
        assert_eq!(mills(&entry(&sandbox, &id)), 3);
        assert!(sandbox.cub("status").ok().starts_with("demo (private) on main."));
    }
}

#[test]
fn every_worktree_has_the_same_tasks_claims_and_undo() {
    for transport in Transport::BOTH {
        let sandbox = private(transport);
        sandbox.git("worktree add -q ../side");
        sandbox.write("../side/deep/file", "");
        let id = sandbox.create("Shared");
        sandbox.cub_in("../side/deep", &format!("task claim {id}")).ok();
        assert_eq!(sandbox.cub("task ready --json").json(), json!([]));
        assert!(sandbox.sh(&format!("USER=ada cub task claim {id}")).fails(1).contains("tester"));
        sandbox.cub_in("../side", &format!("task close {id}")).ok();
        sandbox.git("worktree remove --force ../side");
        let state = || sandbox.cub(&format!("task show {id} --json")).json()["state"].take();
        assert_eq!(state(), "closed");
        sandbox.cub("undo").ok();
        assert_eq!(state(), "in_progress");
        sandbox.cub(&format!("task update {id} --status open")).ok();
        sandbox.cub(&format!("task claim {id}")).ok();
    }
}

#[test]
fn writers_in_two_worktrees_lose_nothing() {
    let sandbox = private(Transport::Socket);
    sandbox.git("worktree add -q ../side");
    let add = "for n in 1 2 3 4 5 6 7 8; do cub task create T$n; done";
    sandbox.sh(&format!("({add}) & (cd ../side; {add}) & wait")).ok();
    assert_eq!(sandbox.cub("task list --json").json().as_array().unwrap().len(), 16);
}

#[test]
fn a_run_commits_only_the_work() {
    // An agent CLI may keep cub's variables from its shell.
    let bare = "echo $id > $id.txt; env -u CUB_DIR -u CUB_RUN_ID -u CUB_RUN_ACTIVE -u CUB_TASK_ID cub task close $id >&2; result";
    let places = PLACES.into_iter().chain(["--parallel 2"]).map(|place| (place, "finish"));
    for (place, agent) in places.chain([("", bare)]) {
        let project = StandIn::from(private(Transport::Pipe));
        let config = json!({"project_id": "demo", "checks": {"test": "true"}});
        project.write(".git/cub/private/config.json", config.to_string());
        project.agent(agent);
        let first = project.create("First");
        let second = project.create(&format!("Second --depends-on {first}"));
        let events = project.run(place, 0);
        assert_eq!(events.attempts(), format!("{first}:closed {second}:closed"), "{place}");
        assert_eq!(events.warnings(), "");
        assert!(project.has(&format!("{second}.txt")) && !project.has(".cub"));
        assert_eq!(mills(&entry(&project, &second)), 250);
        assert_unseen(&project);
    }
}

#[test]
fn work_that_is_only_on_a_runs_branch_is_neither_built_on_nor_rejected_elsewhere() {
    let project = StandIn::from(private(Transport::Pipe));
    project.agent("finish");
    let first = project.create("First");
    let second = project.create(&format!("Second --depends-on {first}"));
    project.run("--once --name r", 0);
    project.git("switch -q main");
    assert!(project.cub("run").fails(1).contains("is only on cub/run-r"));
    let rejection = project.cub(&format!("review reject {first} -r No"));
    assert!(rejection.code == 1 && rejection.stdout.contains("only on cub/run-r"), "{rejection}");
    project.git("merge -q cub/run-r");
    assert_eq!(project.run("", 0).attempts(), format!("{second}:closed"));
}

#[test]
fn work_that_was_made_for_a_runs_branch_is_approved_only_there() {
    let project = StandIn::from(private(Transport::Pipe));
    let first = project.create("First");
    let second = project.create(&format!("Second --depends-on {first} --label review:human"));
    project.agent("finish");
    project.run("--name r", 0);
    project.git("switch -q main");
    let approval = project.cub(&format!("review approve {second}"));
    assert!(approval.code == 1 && approval.stdout.contains("made for cub/run-r"), "{approval}");
    project.git("switch -q cub/run-r");
    project.cub(&format!("review approve {second}")).ok();
    assert!(project.has(&format!("{second}.txt")));
}

#[test]
fn a_failed_check_closes_nothing() {
    let project = StandIn::from(private(Transport::Pipe));
    let config = json!({"project_id": "demo", "checks": {"test": "! ls demo-*.txt"}});
    project.write(".git/cub/private/config.json", config.to_string());
    project.agent("finish");
    let id = project.create("Breaks");
    project.run("--once", 1);
    assert_eq!(project.state(&id), "ready");
    assert_unseen(&project);
}

#[test]
fn it_needs_git_and_hides_no_project_that_is_there() {
    assert!(Sandbox::bare(Transport::Pipe).cub("init --private").fails(2).contains("git init"));
    let sandbox = Sandbox::initialised(Transport::Pipe);
    sandbox.create("Tracked");
    assert!(sandbox.cub("init --private").fails(1).contains("is a project already"));
    assert!(sandbox.cub("task list").ok().contains("Tracked"));
}
