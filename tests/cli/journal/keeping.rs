//! Where the journal lives, and what leaves it alone.

use serde_json::json;

use crate::sessions::{Conversation, entry, mills, project, subjects, tracked};
use crate::support::{Sandbox, Transport, wait_until};

#[test]
fn a_removed_worktree_takes_no_cost_and_no_commit_with_it() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("worktree add -q ../side");
    let claude = Conversation::new(&sandbox, "one").inside("../side");
    claude.prompt().shell("cub task claim a").call(1).shell("cub task close a").call(2);
    claude.shell("git add -A && git commit -qm 'Do a'").call(4).stop().end("other");
    sandbox.sh("git merge -q side && git worktree remove ../side && cub task update b -p 1").ok();

    let a = tracked(&sandbox, "demo-a");
    assert_eq!((mills(&a), subjects(&a)), (7, vec!["Do a"]));
}

#[test]
fn events_that_wait_in_the_outbox_outlast_their_worktree() {
    for git in [
        "git -C ../side clean -fdxq",
        "git worktree move ../side ../moved",
        "git merge -q side && git worktree remove ../side && git branch -qd side",
        "git pull -q . side && git worktree remove ../side && git branch -qd side",
        "git worktree remove ../side && git worktree add -q ../side && git merge -q side",
        "git merge -q side && git worktree remove ../side && git worktree add -qB side ../side",
    ] {
        let sandbox = project(Transport::Socket);
        sandbox.git("worktree add -q ../side");
        let claude = Conversation::new(&sandbox, "one").inside("../side");
        claude.prompt().shell("cub task claim a").call(1);
        sandbox.cub_in(sandbox.top().join("side"), "daemon stop").ok();
        let claude = claude.unheard();
        claude.write("written").shell("echo >made; git add made .cub; git commit -qm Work").stop();
        let other = Conversation::new(&sandbox, "two").inside("../side").unheard();
        other.prompt().call(2).stop().end("other");
        sandbox.sh(&format!("rm ../side/written; {git}")).ok();

        let a = entry(&sandbox, "demo-a");
        assert_eq!((mills(&a), subjects(&a)), (1, vec!["Work"]), "{git}");
        assert_eq!(a["files_changed"], json!(["written", "made"]), "{git}");
        let cost = sandbox.cub("cost --json").json();
        assert_eq!(cost["no_task"]["cost_usd"], 0.002, "{git}");
        assert_eq!(sandbox.sh("find .. -name '*.event'").ok(), "");
    }
}

#[test]
fn a_private_project_keeps_no_event_of_a_removed_worktree() {
    let sandbox = Sandbox::bare(Transport::Socket);
    sandbox.sh("git init -q && git commit -q --allow-empty -m Start && cub init --private").ok();
    sandbox.git("worktree add -q ../side");
    Conversation::new(&sandbox, "one").inside("../side").unheard().prompt().call(2).stop();
    assert_ne!(sandbox.sh("find .git/cub/private -name '*.event'").ok(), "");
    sandbox.git("worktree remove ../side");
    assert_eq!(sandbox.cub("cost --json").json()["no_task"]["cost_usd"], 0.002);
    assert_eq!(sandbox.sh("find .. -name '*.event'").ok(), "");
}

#[test]
fn a_commit_counts_when_the_same_line_leaves_or_removes_its_worktree() {
    let remove = "git worktree remove ../side";
    for tidy_up in ["true", remove, &format!("{remove} && git branch -qd side")] {
        let sandbox = project(Transport::Pipe);
        sandbox.sh("git worktree add -q ../side && git worktree add -q ../third").ok();
        // A reflog has whole seconds, and the project's first commits must be before the turn.
        std::thread::sleep(std::time::Duration::from_secs(1));
        let main = Conversation::new(&sandbox, "one");
        let claude = main.inside("../side");
        claude.prompt().shell("cub task claim a").call(1);
        let theirs = "cd ../third; git commit -q --allow-empty -m 'Theirs, after demo-a'";
        sandbox.sh(&format!("export GIT_COMMITTER_EMAIL=pat@example.com; {theirs}")).ok();
        sandbox.git("worktree remove ../third");
        let line = format!(
            "git pull -q . third && cub task close a && git add -A && git commit -qm Work && \
             cd {} && git merge -q side && {tidy_up}",
            sandbox.root.display()
        );
        let began = std::time::Instant::now();
        claude.run(&line).ok();
        main.report_shell(&line, began, true).stop();
        assert_eq!(subjects(&entry(&sandbox, "demo-a")), ["Work"], "{tidy_up}");
    }
}

#[test]
fn a_clean_loses_no_claim_and_counts_no_call_twice() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        let claude = Conversation::start(&sandbox, "one");
        claude
            .shell("cub task claim a")
            .call(1)
            .shell("cub task close a")
            .shell("cub task claim b");
        claude.call(2).shell("git clean -fdxq").call(4).next_turn().call(8);
        assert!(sandbox.cub("task claim b").fails(1).contains("claude session one"));
        claude.shell("cub task close b").stop();
        assert_eq!(
            [&tracked(&sandbox, "demo-a"), &tracked(&sandbox, "demo-b")].map(mills),
            [1, 14]
        );
    }
}

#[test]
fn a_project_that_gets_git_later_or_is_moved_keeps_its_journal() {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({ "id": "demo-a" })]);
    Conversation::start(&sandbox, "one").shell("cub task claim a").call(3).stop();
    sandbox
        .sh("git init -q && cub status && git clean -fdxq .cub/local && cd .. && mv demo moved")
        .ok();
    sandbox.root.set_file_name("moved");
    assert_eq!(mills(&entry(&sandbox, "a")), 3);
    assert!(sandbox.cub("task claim a").fails(1).contains("claude session one"));
}

#[test]
fn worktrees_share_claims_where_the_git_folder_is_apart() {
    let sandbox = project(Transport::Pipe);
    sandbox.sh("git init -q --separate-git-dir ../apart && git worktree add -q ../side").ok();
    for (task, first, second) in [("a", ".", "../side"), ("b", "../side", ".")] {
        sandbox.cub_in(first, &format!("task claim {task}")).ok();
        assert!(sandbox.cub_in(second, &format!("task claim {task}")).fails(1).contains("already"));
    }
}

#[test]
fn a_reopening_holds_whatever_becomes_of_the_notes_and_wherever_it_was_made() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("worktree add -q ../side");
    sandbox.sh("cd ../side && cub task close a b && git add -A && git commit -qm done").ok();
    sandbox.sh("cub task reopen a && cub task update a --notes other && git commit -qam a").ok();
    let state = |id| sandbox.cub(&format!("task show {id} --json")).json()["state"].take();
    assert_eq!([state("a"), state("b")], ["ready", "in_progress"]);

    let in_clone =
        "git clone -qb side . ../clone && cd ../clone && cub task reopen b && git commit -qam b";
    sandbox.sh(in_clone).ok();
    sandbox.git("pull -q --no-rebase --no-edit ../clone side");
    assert_eq!(state("b"), "ready");
}

#[test]
fn no_lock_is_held_while_git_runs() {
    let sandbox = project(Transport::Pipe);
    sandbox.write(".gitattributes", "slow.txt filter=slow\n");
    sandbox.write("slow.txt", "one\n");
    sandbox.commit_all("Slow");
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a");
    sandbox.write("slow.txt", "two\n");
    sandbox.git(
        "config filter.slow.clean 'touch ../asked; until [ -e ../go ]; do sleep 0.05; done; cat'",
    );
    std::thread::scope(|scope| {
        let close = scope.spawn(|| claude.run("cub task close a"));
        wait_until("git runs", || sandbox.top().join("asked").exists());
        let meanwhile = sandbox.cub("task create Another");
        sandbox.write("../go", "");
        assert_eq!((meanwhile.code, close.join().unwrap().code), (0, 0), "{meanwhile}");
    });
}

#[test]
fn a_damaged_journal_hides_no_task_and_says_how_to_go_on() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(3).end("other");
    sandbox.sh("cd .git/cub && rm journal.db-* && yes | head -c 9000 > journal.db").ok();

    let list = sandbox.cub("task list");
    assert!(list.stdout.contains("demo-b") && list.stderr.contains("cub reconcile"), "{list}");
    assert!(sandbox.cub("task close b").fails(1).contains("journal.db"));
    sandbox.sh("mv .git/cub/journal.db .. && cub reconcile && cub task close b").ok();
    assert_eq!(mills(&entry(&sandbox, "a")), 3);
}
