//! One conversation in several worktrees.

use serde_json::json;

use super::{Conversation, entry, mills, project, session, subjects, tracked};
use crate::support::Transport;

#[test]
fn no_call_counts_twice_and_the_figures_outlive_the_worktree() {
    let sandbox = project(Transport::Socket);
    sandbox.git("worktree add -q ../side");
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1).shell("cub task claim a").call(2);
    let helper = claude.subagent("helper").inside("../side");
    helper.call(4).shell("cub task claim b").call(8).write("b.txt");
    claude.call(16).shell("cub task close a && git add -A && git commit -qm 'Do a'");
    helper.shell("cub task close b && git add -A && git commit -qm 'Do b'").call(32);
    claude.call(64).stop();

    let b = entry(&sandbox, "b");
    assert_eq!([&entry(&sandbox, "a"), &b, &session(&sandbox, "one")].map(mills), [83, 44, 127]);
    assert_eq!((&b["files_changed"], subjects(&b)), (&json!(["b.txt"]), vec!["Do b"]));
    assert_eq!(mills(&sandbox.cub_in("../side", "ledger show b --json").json()), 44);

    // An entry written here would stand in the way of the merge.
    sandbox.sh("cub task update c -p 1 && cub reconcile").ok();
    assert!(!sandbox.root.join(".cub/ledger/by-task/demo-b.json").exists());
    sandbox.commit_all("Figures");
    sandbox.sh("git worktree remove ../side && cub reconcile && git merge -q --no-edit side").ok();
    sandbox.cub("task update c -p 2").ok();
    let b = tracked(&sandbox, "demo-b");
    assert_eq!((mills(&b), subjects(&b)), (44, vec!["Do b"]));
    assert_eq!(sandbox.cub("ledger stats --json").json()["total_cost_usd"], 0.127);
}

#[test]
fn a_subagent_in_its_own_worktree_works_for_its_parents_task() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("worktree add -q .claude/worktrees/side");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a");
    let helper = claude.subagent("helper").inside(".claude/worktrees/side");
    helper.call(1).write("a.txt").shell("git add -A && git commit -qm 'Do a'");
    claude.write(".claude/worktrees/side/b.txt").shell("cub task close a").stop();

    let a = entry(&sandbox, "a");
    assert_eq!(
        (mills(&a), &a["files_changed"], subjects(&a)),
        (1, &json!(["a.txt", "b.txt"]), vec!["Do a"])
    );
    assert_eq!(mills(&sandbox.cub_in(".claude/worktrees/side", "ledger show a --json").json()), 1);
}

#[test]
fn a_task_that_two_sessions_did_elsewhere_shows_them_in_order_and_is_finished() {
    for ids in [["x", "y"], ["y", "x"]] {
        let sandbox = project(Transport::Pipe);
        sandbox.git("worktree add -q ../side");
        let work = |id| Conversation::start(&sandbox, id).inside("../side");
        work(ids[0]).shell("cub task claim a").call(1).end("other");
        work(ids[1]).shell("cub task claim a").call(2).shell("cub task close a").stop();

        let a = entry(&sandbox, "a");
        assert_eq!([&a["attempts"][0], &a["attempts"][1]].map(mills), [1, 2]);
        assert_eq!(a["outcome"]["success"], true);
    }
}

#[test]
fn a_claim_in_another_worktree_ends_with_its_session() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("worktree add -q ../side");
    let claude = Conversation::start(&sandbox, "one");
    claude.inside("../side").shell("cub task claim a");
    let is_abandoned = || sandbox.cub("task show a --agent").ok().contains("abandoned");
    assert!(!is_abandoned());
    claude.end("other");
    assert!(is_abandoned());
}
