//! Which commits count, and for which task.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{Conversation, entry, project, session, subjects};
use crate::support::Transport;

pub fn commit(name: &str) -> String {
    format!("echo {name} > {name}.txt && git add {name}.txt && git commit -qm {name}")
}

#[test]
fn quiet_double_and_failing_lines_count_and_pulls_and_checkouts_do_not() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        sandbox.sh(&format!("git clone -q . ../other && cd ../other && {}", commit("pulled"))).ok();
        sandbox
            .sh(&format!("git checkout -qb side && {} && git checkout -q main", commit("side")))
            .ok();
        let claude = Conversation::start(&sandbox, "one");
        claude.shell("git checkout -q side && git checkout -q main").shell("cub task claim a");
        claude.shell(&commit("quiet")).shell(&format!(
            "{} && {}",
            commit("first"),
            commit("second")
        ));
        claude.shell(&format!("{} && exit 3", commit("failing")));
        claude.shell("git pull -q --no-rebase --no-edit ../other main").shell("git status").stop();
        sandbox.sh(&commit("between")).ok();
        claude.prompt().shell(&commit("typo")).shell("git commit -q --amend -m fixed").stop();

        let a = entry(&sandbox, "a");
        assert_eq!(subjects(&a), ["quiet", "first", "second", "failing", "fixed"]);
        assert_eq!(
            a["files_changed"],
            json!(["quiet.txt", "first.txt", "second.txt", "failing.txt", "typo.txt"])
        );
        assert_eq!(a["commits"][4]["hash"], sandbox.git("rev-parse HEAD").trim());
        assert_eq!(subjects(&session(&sandbox, "one")["no_task"]), [""; 0]);
    }
}

#[test]
fn commits_and_claims_in_one_line_keep_their_order() {
    let mut sandbox = project(Transport::Socket);
    sandbox.set("GIT_COMMITTER_DATE", "2001-02-03T04:05:06Z");
    let line = format!(
        "cub task claim a && {} && cub task close a && {} && cub task claim b && {}",
        commit("a1"),
        commit("a2"),
        commit("b1")
    );
    Conversation::start(&sandbox, "one").shell(&line).stop();
    assert_eq!(subjects(&entry(&sandbox, "a")), ["a1", "a2"]);
    assert_eq!(subjects(&entry(&sandbox, "b")), ["b1"]);
}

#[test]
fn an_amended_commit_leaves_the_tracked_entry_too() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").shell(&commit("draft")).shell("cub task close a");
    claude.shell("git add -A && git commit -q --amend -m final").shell("cub task claim b");
    assert_eq!(subjects(&super::tracked(&sandbox, "demo-a")), ["final"]);
}

#[test]
fn a_commit_that_a_reset_undid_leaves_the_entry_until_it_is_brought_back() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").shell(&commit("kept")).shell(&commit("second"));
    claude.shell(&commit("third")).shell("cub task close a").shell("git reset -q HEAD~2");
    assert_eq!(subjects(&entry(&sandbox, "a")), ["kept"]);
    claude.shell("git reset -q HEAD@{2}");
    assert_eq!(subjects(&entry(&sandbox, "a")), ["kept", "second"]);
    claude.shell(&format!("{} && git reset -q HEAD~", commit("fleeting"))).stop();

    sandbox.git("reset -q HEAD~");
    claude.prompt().shell("cub task claim b");
    assert_eq!(subjects(&super::tracked(&sandbox, "demo-a")), ["kept"]);
}

#[test]
fn a_reset_undoes_no_commit_that_a_branch_keeps_or_a_rebase_rewrote() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").shell(&commit("rebased")).shell(&commit("undone"));
    let rebase = "GIT_COMMITTER_NAME=Other git rebase -q --autostash --force-rebase HEAD~";
    claude.shell(&format!("git reset -q HEAD~ && {rebase}")).shell(&commit("moved"));
    claude.shell("git branch side && git reset -q HEAD~");
    assert_eq!(subjects(&entry(&sandbox, "a")), ["rebased", "moved"]);
}

#[test]
fn two_sessions_in_one_worktree_keep_their_own_commits() {
    let sandbox = project(Transport::Socket);
    let (one, two) = (Conversation::start(&sandbox, "one"), Conversation::start(&sandbox, "two"));
    one.shell("cub task claim a").shell(&commit("ours"));
    two.shell("cub task claim b").shell(&commit("theirs"));
    one.shell("git log -1");
    assert_eq!(subjects(&entry(&sandbox, "a")), ["ours"]);
    assert_eq!(subjects(&entry(&sandbox, "b")), ["theirs"]);
}

#[test]
fn two_subagents_that_commit_at_once_keep_their_own_commits() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    let agents = [(claude.subagent("left"), "a"), (claude.subagent("right"), "b")];
    let began = Instant::now();
    for (agent, task) in &agents {
        agent
            .shell(&format!("cub task claim {task}"))
            .write(task)
            .run(&format!("git add {task} && git commit -qm {task}"))
            .ok();
    }
    for (agent, _) in &agents {
        agent.report_shell("git commit", began, true);
    }
    assert_eq!(subjects(&entry(&sandbox, "a")), ["a"]);
    assert_eq!(subjects(&entry(&sandbox, "b")), ["b"]);
}

#[test]
fn a_person_gets_the_commits_made_while_holding_the_task() {
    let sandbox = project(Transport::Pipe);
    let undone = format!("{} && git reset -q HEAD~ && rm demo-a.txt", commit("demo-a"));
    sandbox
        .sh(&format!("cub task claim a && {undone} && {} && cub task close a", commit("alone")))
        .ok();
    let a = entry(&sandbox, "a");
    assert_eq!((subjects(&a), &a["files_changed"]), (vec!["alone"], &json!(["alone.txt"])));

    sandbox
        .sh(&format!(
            "cub task claim b && cub task claim c && {} && {} && cub task close b",
            commit("demo-b"),
            commit("other")
        ))
        .ok();
    assert_eq!(subjects(&entry(&sandbox, "b")), ["demo-b"]);
}

#[test]
fn a_commit_in_a_later_turn_belongs_to_the_task_that_it_names() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").shell("cub task close a").next_turn();
    claude.shell(&commit("other")).shell(&commit("demo-a")).stop();
    assert_eq!(subjects(&entry(&sandbox, "demo-a")), ["demo-a"]);
}

#[test]
fn a_persons_commit_in_the_middle_of_a_turn_is_not_the_agents() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    let wait = || std::thread::sleep(Duration::from_millis(2100));
    claude.shell("cub task claim a");
    sandbox.sh(&commit("persons")).ok();
    wait();
    claude.shell("git status && git diff").shell("git commit -m nothing || exit 1");
    claude.shell("git log | grep -c commit");
    claude.shell(&commit("own"));
    assert_eq!(subjects(&entry(&sandbox, "a")), ["own"]);

    // Codex and Gemini CLI say when a call starts, and not how long it took.
    for (id, before, after) in
        [("c1", "PreToolUse", "PostToolUse"), ("", "BeforeTool", "AfterTool")]
    {
        let call =
            json!({"tool_name": "Bash", "tool_input": {"command": "./release"}, "tool_use_id": id});
        sandbox.sh(&commit(before)).ok();
        wait();
        claude.event(before, call.clone());
        claude.run(&format!("export GIT_REFLOG_ACTION=release; {}", commit(after))).ok();
        wait();
        claude.event(after, call);
    }
    assert_eq!(subjects(&entry(&sandbox, "a")), ["own", "PostToolUse", "AfterTool"]);
    claude.stop();
    assert_eq!(sandbox.runtime.join("calls").read_dir().unwrap().count(), 0);
}

#[test]
fn a_commit_counts_though_its_hook_starts_late() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").run(&commit("own")).ok();
    std::thread::sleep(Duration::from_millis(2100));
    claude.report_shell(&commit("own"), Instant::now(), true);
    assert_eq!(subjects(&entry(&sandbox, "a")), ["own"]);
}
