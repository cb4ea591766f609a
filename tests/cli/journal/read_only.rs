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
