//! Claims in every layout of repository.

use std::sync::Barrier;

use serde_json::Value;

use super::repository;
use crate::support::{Outcome, Sandbox, Transport};

fn show(sandbox: &Sandbox, folder: &str, id: &str) -> Value {
    sandbox.cub_in(folder, &format!("task show {id} --json")).json()
}

/// Runs the command twenty times at once, spread over the folders and both transports.
fn race(sandbox: &Sandbox, folders: &[&str], command: &str) -> Vec<Outcome> {
    let start = Barrier::new(20);
    std::thread::scope(|scope| {
        let racer = |number: usize| {
            let start = &start;
            scope.spawn(move || {
                sandbox.cub_with(command, |command| {
                    command.current_dir(sandbox.root.join(folders[number % folders.len()]));
                    command
                        .env("CUB_DAEMON", Transport::BOTH[number / 10].mode())
                        .env("CUB_ACTOR", format!("racer-{number}-"));
                    start.wait();
                })
            })
        };
        (0..20)
            .map(racer)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    })
}

#[track_caller]
fn check_one_winner(sandbox: &Sandbox, folders: &[&str], id: &str) {
    let outcomes = race(sandbox, folders, &format!("task claim {id}"));
    let winners: Vec<usize> = (0..20).filter(|&number| outcomes[number].code == 0).collect();
    let [winner] = winners[..] else { panic!("winners: {winners:?}\n{}", outcomes[0]) };
    for outcome in outcomes.into_iter().filter(|outcome| outcome.code != 0) {
        let said = outcome.fails(1);
        assert!(said.contains(&format!("racer-{winner}-")), "{said}");
    }
    assert!(folders.iter().all(|folder| show(sandbox, folder, id)["state"] == "in_progress"));
}

#[test]
fn twenty_claims_from_four_worktrees_have_one_winner() {
    let sandbox = repository();
    sandbox.sh("git worktree add -q ../one && git worktree add -q --detach ../two && git worktree add -q .nested/three").ok();
    let folders = [".", "../one", "../two", ".nested/three"];
    check_one_winner(&sandbox, &folders, "t1");

    let next = race(&sandbox, &folders, "task claim --next --json");
    let mut won: Vec<_> = next
        .into_iter()
        .filter(|outcome| outcome.code == 0)
        .map(|outcome| outcome.json()["id"].to_string())
        .collect();
    won.sort();
    assert_eq!(won, ["\"t2\"", "\"t3\"", "\"t4\"", "\"t5\""]);
}

#[test]
fn another_worktrees_work_shows_with_its_branch_until_it_is_gone() {
    let sandbox = repository();
    sandbox.git("worktree add -q -b feature/login ../one");
    for command in ["task claim t1", "task close t2", "task close t3"] {
        sandbox.cub_in("../one", command).ok();
    }
    for id in ["t1", "t2"] {
        assert_eq!(show(&sandbox, ".", id)["state"], "in_progress");
        for format in ["", "--agent", "--json"] {
            assert!(
                sandbox.cub(&format!("task show {id} {format}")).ok().contains("feature/login"),
                "{id} {format}"
            );
        }
        assert!(sandbox.cub(&format!("task claim {id}")).fails(1).contains("feature/login"));
    }
    assert_eq!(sandbox.git("status --porcelain"), "");

    sandbox.cub("task reopen t3").ok();
    assert_eq!(show(&sandbox, ".", "t3")["state"], "ready");
    sandbox.git("worktree remove --force ../one");
    assert_eq!(sandbox.cub("status --json").json()["states"]["ready"], 5);
}

#[test]
fn a_squashed_branch_does_not_hold_a_task_that_was_reopened() {
    let sandbox = repository();
    sandbox.git("worktree add -q ../one");
    sandbox.sh("cd ../one && cub task claim t1 && cub task close t1 && git add -A && git commit -q -m Done").ok();
    sandbox.sh("git merge --squash one && git commit -q -m Squashed").ok();
    assert_eq!(show(&sandbox, ".", "t1")["state"], "closed");
    sandbox.cub("task reopen t1").ok();
    sandbox.cub("task claim t1").ok();
}

#[test]
fn a_bare_repository_with_worktrees_works() {
    let sandbox = repository();
    let layout = "git clone -q --bare . ../hub/.bare && cd ../hub && echo 'gitdir: ./.bare' > .git \
        && git worktree add -q main && git worktree add -q -b side side && cd side && cub init";
    sandbox.sh(layout).ok();
    check_one_winner(&sandbox, &["../hub/main", "../hub/side"], "t1");
    assert_eq!(show(&sandbox, ".", "t1")["state"], "ready", "another clone is no worktree");

    let change = |folder, label| {
        format!("cd ../hub/{folder} && cub task label add t2 {label} && git commit -qam {label}")
    };
    sandbox.sh(&change("side", "theirs")).ok();
    sandbox.sh(&format!("{} && git merge --no-edit side", change("main", "ours"))).ok();
    assert_eq!(show(&sandbox, "../hub/main", "t2")["labels"].as_array().unwrap().len(), 3);
}

#[test]
fn a_submodule_is_a_project_of_its_own() {
    let sandbox = repository();
    let layout = "git clone -q . ../library && git init -q ../plain && git -C ../plain commit -q --allow-empty -m Start \
        && git -c protocol.file.allow=always submodule add -q ../library library \
        && git -c protocol.file.allow=always submodule add -q ../plain plain \
        && cd library && cub init && git worktree add -q -b side ../../library-side";
    sandbox.sh(layout).ok();
    check_one_winner(&sandbox, &["library", "../library-side"], "t1");
    sandbox.cub("task claim t1").ok();
    assert!(sandbox.git("-C library config merge.cub.driver").starts_with("cub merge-driver"));
    assert!(sandbox.cub_in("plain", "task list").fails(1).contains("cub init"));
}

#[test]
fn two_projects_in_one_repository_keep_their_claims_apart() {
    let sandbox = repository();
    sandbox.sh("mkdir api web && git mv .cub api/ && cp -R api/.cub web/ && git add -A && git commit -q -m Split && git worktree add -q ../one").ok();
    check_one_winner(&sandbox, &["api", "../one/api"], "t1");
    assert_eq!(show(&sandbox, "../one/web", "t1")["state"], "ready");
    check_one_winner(&sandbox, &["web", "../one/web"], "t1");
}

#[test]
fn everything_works_without_git() {
    for is_installed in [true, false] {
        let mut sandbox = Sandbox::bare(Transport::Pipe);
        if !is_installed {
            sandbox.set("PATH", crate::support::binaries());
        }
        sandbox.cub("init").ok();
        sandbox.write(
            "plan.md",
            "### Task: demo-a.1 - First\n### Task: demo-a.2 - Second\nDepends on: demo-a.1\n",
        );
        sandbox.cub("stage plan.md").ok();
        check_one_winner(&sandbox, &["."], "demo-a.1");
        assert!(sandbox.cub("task close demo-a.1").ok().contains("demo-a.2"));
        assert!(!sandbox.cub("doctor --json").stdout.contains("no merge driver"));
        assert!(
            !sandbox.root.join(".git").exists()
                && !sandbox.root.join(".cub/.gitattributes").exists()
        );
    }
}

#[test]
fn a_task_that_another_worktree_holds_cannot_be_set_aside_here() {
    let sandbox = repository();
    sandbox.git("worktree add -q ../other");
    sandbox.cub_in("../other", "task claim t1").ok();
    let refusal = sandbox.cub("task hold t1").fails(1);
    assert!(refusal.contains("on other in another worktree"));
    assert!(refusal.contains("`cub task update t1 --status open` in that worktree"));
    sandbox.cub_in("../other", "task update t1 --status open").ok();
    sandbox.cub("task hold t1").ok();
}

#[test]
fn an_empty_git_folder_is_no_repository() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.sh("mkdir -p ../.git sub/.git").ok();
    sandbox.cub("init").ok();
    assert_eq!(sandbox.sh("find ../.git ../.claude 2> /dev/null").stdout, "../.git\n");
    sandbox.cub_in("sub", "task ready").ok();
}

#[test]
fn closing_a_task_that_another_worktree_works_on_gives_a_warning() {
    let sandbox = repository();
    sandbox.git("worktree add -q ../other");
    sandbox.cub_in("../other", "task claim t1").ok();
    sandbox.cub_in("../other", "task claim t2").ok();
    sandbox.cub_in("../other", "task close t2").ok();
    assert!(sandbox.cub("task close t1").stderr.contains("still in progress on other"));
    assert_eq!(sandbox.cub("task close t2").stderr, "");
}

#[test]
fn deleting_a_task_that_another_holds_gives_a_warning() {
    let sandbox = repository();
    sandbox
        .sh("git worktree add -q ../wt -b tags && cd ../wt && CUB_ACTOR=ben cub task claim t1")
        .ok();
    sandbox.sh("CUB_ACTOR=ana cub task claim t2 && cub task claim t3").ok();
    let warning = |id| sandbox.cub(&format!("task delete {id}")).fails(0);
    assert!(warning("t1").contains("ben claimed it on tags in another worktree"));
    assert!(warning("t2").contains("ana claimed it and"));
    assert_eq!([warning("t3"), warning("t4")], ["", ""]);
}
