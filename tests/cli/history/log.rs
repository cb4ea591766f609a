//! Who changed what, from the journal and from git.

use serde_json::json;

use super::{as_ada, told};
use crate::sessions::{Conversation, project};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

#[test]
fn the_log_says_who_changed_which_field() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        sandbox.cub("task update a -p 0 --add-label api").ok();
        as_ada(&sandbox, "task delete c").ok();
        Conversation::start(&sandbox, "one").shell("cub task claim b");
        let all = [
            "claude session one: claimed demo-b",
            "ada: deleted demo-c",
            "tester: updated demo-a",
            "Tester: created 3 tasks",
        ];
        assert_eq!(told(&sandbox, ""), all);
        // Their commit is no second change.
        sandbox.commit_all("Groom");
        assert_eq!(told(&sandbox, ""), all);
        assert_eq!(told(&sandbox, "c"), ["ada: deleted demo-c", "Tester: created demo-c"]);
        assert_eq!(told(&sandbox, "-n 1"), all[..1]);

        let log = sandbox.cub("log a --json").json();
        assert_eq!(
            log["changes"][0]["tasks"][0]["fields"],
            json!([
                {"field": "priority", "before": "P2", "after": "P0"},
                {"field": "labels", "added": ["api"], "removed": []},
            ])
        );
        assert!(sandbox.cub("log a").ok().contains("priority P2 -> P0, labels +api"));
        assert!(sandbox.cub("log nothing").fails(1).contains("nothing"));
    }
}

#[test]
fn a_teammates_changes_come_from_git_and_since_leaves_out_old_ones() {
    let sandbox = project(Transport::Pipe);
    sandbox.git("commit -q --amend --no-edit --date 2020-01-01T00:00:00Z");
    sandbox.git("clone -q . ../theirs");
    sandbox.cub_in("../theirs", "task close b -r Fixed").ok();
    sandbox.git("-C ../theirs commit -qam Close --author 'Ada <ada@example.com>'");
    sandbox.git("pull -q ../theirs main");

    assert_eq!(told(&sandbox, ""), ["Ada: closed demo-b", "Tester: created 3 tasks"]);
    assert_eq!(told(&sandbox, "--since 2d"), ["Ada: closed demo-b"]);
    assert!(sandbox.cub("log --since soon").fails(2).contains("yesterday"));
    let commit = super::last_change(&sandbox);
    assert!(sandbox.git("rev-parse HEAD").starts_with(&commit));
    assert!(sandbox.cub(&format!("undo {commit}")).fails(1).contains("git revert"));
}

#[test]
fn a_long_log_is_cut_for_an_agent_and_whole_with_all() {
    let sandbox = Sandbox::new(Transport::Socket);
    assert_eq!(sandbox.cub("log").ok().trim(), "0 changes.");
    for number in 0..20 {
        sandbox.create(&format!("'Task {number} | {}'", "long ".repeat(40)));
    }
    let short = sandbox.cub("log --agent").ok();
    assert_agent_envelope(&short);
    assert!(short.contains("Task 19") && short.contains("--all"), "{short}");
    assert_eq!(sandbox.cub("log --agent --all").ok().matches("| tester |").count(), 20);
}
