//! A sandbox, such as Codex's, in which `.git` cannot be written.

use crate::sessions::{Conversation, mills, project, tracked};
use crate::support::{Outcome, Sandbox, Transport, confine};

fn confined(sandbox: &Sandbox, folder: &str, session: &str, arguments: &str) -> Outcome {
    sandbox.sh("chmod -R a-w .git").ok();
    let outcome = sandbox.cub_with(arguments, |command| {
        command.current_dir(sandbox.root.join(folder));
        confine::obey_modes(command.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", session));
    });
    sandbox.sh("chmod -R u+w .git").ok();
    outcome
}

fn waiting(sandbox: &Sandbox) -> usize {
    sandbox.sh("find .. -path '*/outbox/*'").ok().lines().count()
}

#[test]
fn claims_are_seen_across_worktrees_and_moved_in_later() {
    for has_journal in [false, true] {
        let sandbox = project(Transport::Pipe);
        sandbox.git("worktree add -q ../side");
        if has_journal {
            sandbox.cub("task claim c").ok();
            assert!(
                confined(&sandbox, "../side", "one", "task claim c").fails(1).contains("tester")
            );
        }
        let claimed = confined(&sandbox, "../side", "one", "task claim a");
        assert_eq!((claimed.code, &*claimed.stderr), (0, ""));
        assert!(confined(&sandbox, ".", "two", "task claim a").fails(1).contains("session one"));
        assert!(waiting(&sandbox) > 0);

        assert!(sandbox.cub("task claim a").fails(1).contains("session one"));
        assert_eq!(waiting(&sandbox), 0);
        sandbox.sh("cd ../side && git clean -fdxq").ok();
        assert!(confined(&sandbox, ".", "two", "task claim a").fails(1).contains("session one"));
    }
}

#[test]
fn events_outlive_the_folder_that_they_wait_in() {
    for loss in ["git -C ../side clean -fdxq", "git worktree remove -f ../side", "rm -r ../run"] {
        let sandbox = project(Transport::Pipe);
        sandbox.git("worktree add -q ../side");
        confined(&sandbox, "../side", "one", "task claim a").ok();
        confined(&sandbox, "../side", "one", "task close a").ok();
        confined(&sandbox, "../side", "one", "task claim b").ok();
        sandbox.sh(loss).ok();
        if !loss.contains("remove") {
            assert!(
                confined(&sandbox, ".", "two", "task claim b").fails(1).contains("session one")
            );
        }
        let tasks = &sandbox.cub("session show one --json").json()["tasks"];
        assert_eq!([&tasks[0]["id"], &tasks[1]["id"]], ["demo-a", "demo-b"], "{loss}");
        assert_eq!(waiting(&sandbox), 0);
    }
}

#[test]
fn copies_are_for_one_repository_and_one_user() {
    let sandbox = project(Transport::Pipe);
    let copies = || sandbox.sh("find ../run -path '*/outbox/*'").ok().lines().count();
    let is_known = |session| sandbox.cub(&format!("session show {session}")).code == 0;
    confined(&sandbox, ".", "one", "task claim a").ok();
    let kept = copies();
    assert_eq!((kept > 0, &*sandbox.sh("stat -c %a ../run").ok()), (true, "700\n"));

    // Another repository at the same path.
    sandbox.sh("git clean -fdxq && mv .git ../old.git && git init -q").ok();
    assert!(!is_known("one"));
    sandbox.sh("rm -r .git && mv ../old.git .git && chmod 777 ../run").ok();
    confined(&sandbox, ".", "two", "task claim b").ok();
    assert_eq!((is_known("one"), is_known("two"), copies()), (false, true, kept));
    sandbox.sh("chmod 700 ../run").ok();
    assert!(is_known("one"));
}

#[test]
fn a_close_there_writes_the_cost_so_far_into_the_entry() {
    let sandbox = project(Transport::Pipe);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).next_turn().call(2);
    let closed = confined(&sandbox, ".", "one", "task close a");
    assert_eq!((closed.code, &*closed.stderr), (0, ""));
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 3);

    claude.call(4);
    assert_eq!(mills(&confined(&sandbox, ".", "one", "ledger show a --json").json()), 7);
}
