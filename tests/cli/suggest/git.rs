//! Advice from git, against real repositories.

use serde_json::json;

use super::{NOW, all, follow, of_kind};
use crate::run::stand_in::{StandIn, tasks};
use crate::support::{Sandbox, Transport};

/// A repository with one commit, whose commits are 20 days old.
fn repository() -> Sandbox {
    let mut sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.set("CUB_NOW", NOW);
    sandbox.set("GIT_COMMITTER_DATE", "2026-02-18T11:00:00Z");
    sandbox.git("init -q");
    sandbox.cub("init").ok();
    sandbox.commit_all("Start");
    sandbox
}

fn add_remote(sandbox: &Sandbox) {
    sandbox.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git").ok();
}

#[test]
fn uncommitted_work_is_counted_as_git_counts_it_and_asking_leaves_the_tree_clean() {
    let sandbox = repository();
    sandbox.write("old name", "text");
    sandbox.commit_all("Add a file");
    sandbox.cub("suggest").ok();
    assert_eq!(
        (of_kind(&sandbox, "uncommitted"), sandbox.git("status --porcelain")),
        (None, String::new())
    );
    sandbox.sh("git mv 'old name' new && touch other").ok();
    assert_eq!(follow(&sandbox, "uncommitted", "2 uncommitted paths on main").lines().count(), 2);
}

#[test]
fn unpushed_work_gets_a_command_that_works_whether_new_ahead_or_diverged() {
    let sandbox = repository();
    assert_eq!(of_kind(&sandbox, "unpushed"), None);
    add_remote(&sandbox);
    follow(&sandbox, "unpushed", "1 commit that origin lacks; unpushed for 20 days");
    sandbox.sh("touch a").ok();
    sandbox.commit_all("Second");
    follow(&sandbox, "unpushed", "1 commit that origin lacks; unpushed for 20 days");
    sandbox.sh("git reset -q --hard HEAD~ && touch b").ok();
    sandbox.commit_all("Another second");
    follow(
        &sandbox,
        "unpushed",
        "1 commit that origin lacks, and 1 there to take in first; unpushed for 20 days",
    );
    follow(&sandbox, "unpushed", "1 commit that origin lacks; unpushed for 20 days");
    assert_eq!(of_kind(&sandbox, "unpushed"), None);
}

#[test]
fn only_a_merged_branch_is_offered_for_deletion() {
    let sandbox = repository();
    let script = "git branch merged && git branch gh-pages && git worktree add -q ../busy -b busy \
        && git switch -qc 'old$(x)' && git commit -q --allow-empty -m Unfinished && git switch -q main";
    sandbox.sh(script).ok();
    follow(&sandbox, "merged_branches", "main has every commit of merged; idle for 20 days");
    assert!(follow(&sandbox, "stale_branch", "No commit for 20 days").contains("Unfinished"));
    assert_eq!(
        sandbox.git("branch '--format=%(refname:short)'"),
        "busy\ngh-pages\nmain\nold$(x)\n"
    );
}

#[test]
fn a_finished_epic_whose_branch_has_no_pull_request_gets_one() {
    let sandbox = repository();
    add_remote(&sandbox);
    sandbox.write_tasks([
        json!({"id": "demo-e", "issue_type": "epic"}),
        json!({"id": "demo-a", "parent": "demo-e"}),
    ]);
    sandbox.commit_all("Plan");
    sandbox.git("push -q -u origin main");
    sandbox.cub("branch demo-e --name export").ok();
    sandbox.commit_all("Work");
    assert_eq!(of_kind(&sandbox, "pull_request"), None);
    sandbox.cub("task close demo-a demo-e").ok();
    sandbox.commit_all("Close");
    sandbox.install_script(
        "gh",
        "case $2 in list) echo '[]';; create) echo https://example.com/o/r/pull/7;; *) exit 1;; esac",
    );
    follow(
        &sandbox,
        "pull_request",
        "1 of 1 task closed; export has 2 commits that main lacks, and no pull request",
    );
    assert_eq!(of_kind(&sandbox, "pull_request"), None);
}

#[test]
fn the_changelog_names_the_next_version() {
    let sandbox = repository();
    sandbox.git("tag v0.9.0");
    sandbox.git("tag -a v0.10.0 -m Release");
    sandbox.write("CHANGELOG.md", "\u{feff}# Changelog\r\n## [Unreleased]\r\n### Added\r\n- Export\r\n## [0.10.0] - 2026-02-01\r\n- Old\r\n");
    sandbox.commit_all("Add export");
    assert_eq!(of_kind(&sandbox, "next_version").unwrap()["target"], "0.11.0");
    assert!(
        follow(
            &sandbox,
            "next_version",
            "CHANGELOG.md lists 1 unreleased change; 1 commit since v0.10.0"
        )
        .contains("Add export")
    );
}

#[test]
fn a_shallow_clone_is_not_told_to_push_what_it_has_pushed() {
    let sandbox = repository();
    add_remote(&sandbox);
    sandbox.git("push -q origin main");
    let clone = "url=file://$PWD/../remote.git && rm -rf .git && git clone -qn -b main --depth 1 $url ../c \
        && mv ../c/.git . && git reset -q && git switch -qc work && git commit -q --allow-empty -m Work";
    sandbox.sh(clone).ok();
    follow(&sandbox, "unpushed", "1 commit that origin lacks; unpushed for 20 days");
    assert_eq!(of_kind(&sandbox, "unpushed"), None);
}

#[test]
fn a_conflict_is_to_be_resolved_rather_than_committed_or_pushed() {
    let sandbox = repository();
    add_remote(&sandbox);
    sandbox.git("branch other");
    for branch in ["other", "main"] {
        sandbox.git(&format!("switch -q {branch}"));
        sandbox.write("file", branch);
        sandbox.commit_all(branch);
    }
    sandbox.sh("touch new; ! git merge other").ok();
    assert_eq!(all(&sandbox)[0]["action"], "Resolve the conflicts");
    follow(&sandbox, "uncommitted", "1 unmerged path on main");
    assert_eq!(of_kind(&sandbox, "unpushed"), None);
}

#[test]
fn work_that_another_worktree_closed_is_to_be_merged_once_nothing_else_can_start() {
    let sandbox = repository();
    sandbox
        .write_tasks([json!({"id": "demo-a"}), json!({"id": "demo-b", "dependsOn": ["demo-a"]})]);
    sandbox.commit_all("Plan");
    sandbox.git("worktree add -q ../other -b side");
    sandbox.cub_in("../other", "task close demo-a").ok();
    let rationale = "No task is ready here, and another branch has closed this one";
    assert!(follow(&sandbox, "in_progress", rationale).contains("side"));
}

#[test]
fn no_advice_crosses_a_run_at_work_or_repeats_one_that_is_not_merged() {
    for (flags, may_claim) in [("--in-place", false), ("", true)] {
        let agent = r#"touch half "$HOME/working"; wait_for go; finish"#;
        let project = StandIn::new(tasks("a b"), json!({}), agent);
        let is_advised = |start: &str| {
            all(&project).iter().any(|one| one["command"].as_str().unwrap().starts_with(start))
        };
        let running = project.spawn(&format!("--task a {flags}"));
        project.wait_for("working");
        assert_eq!(
            ["cub task claim", "git status", "cub run status"].map(is_advised),
            [may_claim, false, true]
        );
        for command in ["status", "task show a"] {
            assert!(project.cub(command).ok().contains("`cub run status`"), "{command}");
        }
        project.release("go");
        running.end(0);
        assert!(is_advised("cub task claim b"));

        project.git("switch -q main");
        assert!(of_kind(&project, "unmerged_run").is_some() && !is_advised("cub task claim a"));
    }
}

#[test]
fn a_worktree_inside_the_checkout_is_no_uncommitted_work() {
    let sandbox = repository();
    sandbox
        .sh("git worktree add -q .claude/worktrees/x && git worktree add -q --detach 'a [b]'")
        .ok();
    sandbox.sh("git switch -qc work && git commit -q --allow-empty -m Work").ok();
    assert_eq!(of_kind(&sandbox, "uncommitted"), None);
    assert_eq!(
        sandbox.cub("status --verbose --json").json()["git"]["has_uncommitted_changes"],
        false
    );
    assert!(!sandbox.cub("pr --dry-run").stderr.contains("uncommitted"));
    sandbox.write(".claude/worktrees/notes", "Mine");
    follow(&sandbox, "uncommitted", "1 uncommitted path on work");
}
