//! What a run asks of the repository, and what it leaves there.

use serde_json::json;

use super::stand_in::{PLACES, StandIn, tasks};
use crate::support::{Sandbox, Transport};

#[test]
fn in_place_a_dirty_tree_is_refused_but_cubs_own_files_are_not() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.write("README", "Changed.\n");
    assert!(project.cub("run --in-place").fails(1).contains("uncommitted changes: README"));
    assert_eq!(
        (project.read("README"), project.git("branch --show-current")),
        ("Changed.\n".into(), "main\n".into())
    );

    project.git("checkout README");
    project.create("Another");
    let main = project.git("rev-parse main");
    assert_eq!(project.run("--in-place", 0).all("task_end").len(), 2);
    assert_eq!(project.git("rev-parse main"), main);
    project.assert_clean();
}

#[test]
fn a_run_works_straight_after_init_and_says_what_it_lacks() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.install_script("claude", "echo x > x; cub task close $CUB_TASK_ID > /dev/null");
    sandbox.git("init -q");
    sandbox.cub("init").ok();
    sandbox.create("First");
    assert!(sandbox.cub("run").fails(1).contains("no commit yet"));
    sandbox.git("commit -q --allow-empty -m Start");
    assert!(sandbox.cub("run").ok().contains("1 closed"));
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn the_users_files_are_not_committed_along_with_cubs() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.install_script("claude", "echo x > x; cub task close $CUB_TASK_ID > /dev/null");
    sandbox
        .sh("git init -q; git commit -q --allow-empty -m Start; echo Mine. > CLAUDE.md; cub init")
        .ok();
    sandbox.create("First");
    assert!(sandbox.cub("run --in-place").fails(1).contains("uncommitted changes: CLAUDE.md\n"));
    sandbox.write(".cub/.env", "KEY=1\n");
    assert!(sandbox.cub("run").ok().contains("1 closed"));
    assert_eq!(sandbox.git("status --porcelain"), "?? .cub/.env\n?? CLAUDE.md\n");
}

#[test]
fn a_file_that_cub_shares_with_the_user_is_committed_only_if_all_that_is_new_is_cubs() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.install_script("claude", "echo x > x; cub task close $CUB_TASK_ID > /dev/null");
    sandbox.write(".codex/hooks.json", "{\n  \"mine\": 1\n}\n");
    sandbox.write("opencode.json", "{}");
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    sandbox.write(".claude/settings.json", r#"{"env": {"KEY": "my-secret"}}"#);
    sandbox.write(".gemini/settings.json", "{\n// my-secret\n}\n");
    sandbox.write(".agents/skills/cub-tasks/SKILL.md", "my-secret\n");
    sandbox.cub("init").ok();
    sandbox.create("First");
    assert!(sandbox.cub("run").ok().contains("1 closed"));
    assert_eq!(
        sandbox.git("status --porcelain -uall"),
        "?? .agents/skills/cub-tasks/SKILL.md\n?? .claude/settings.json\n?? .gemini/settings.json\n"
    );
    assert_eq!(sandbox.git("log --all --oneline -S my-secret"), "");
}

#[test]
fn work_that_is_done_on_an_unmerged_branch_is_not_repeated_in_silence() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.run("--name first", 0);
    project.git("switch -q main");
    let warning = "a run closed a on cub/run-first, which is not merged here";
    assert!(project.cub("run --dry-run").stderr.contains(warning));
    project.sh("git merge -q cub/run-first; cub task reopen a").ok();
    assert_eq!(project.cub("run --dry-run").stderr, "");
}

#[test]
fn attempts_on_an_unmerged_branch_are_not_forgotten_in_silence() {
    let project = StandIn::new(tasks("a"), json!({}), "result");
    project.run("--name first", 1);
    assert_eq!(project.cub("run --dry-run").stderr, "");
    project.git("switch -q main");
    assert!(project.cub("run --dry-run").stderr.contains("a run tried a on cub/run-first"));
}

#[test]
fn commits_of_a_failed_attempt_are_kept_even_if_they_cancel_out() {
    let agent = "echo x > x; git add x; git commit -qm Try; git revert --no-edit HEAD; result";
    for flags in PLACES {
        let project = StandIn::new(tasks("a"), json!({}), agent);
        project.run(flags, 1);
        assert_eq!(project.git("show cub/a-attempt-1~:x"), "x\n");
    }
}

#[test]
fn a_run_with_nothing_to_do_leaves_no_branch() {
    let project = StandIn::new(Vec::new(), json!({}), "finish");
    project.run("", 0);
    assert_eq!(project.git("branch"), "* main\n");
}

#[test]
fn the_agents_own_commits_are_never_amended() {
    let agent = r#"echo 1 > one; git add one; git commit -qm Mine; git rev-parse HEAD > "$HOME/commit"; finish"#;
    let project = StandIn::new(tasks("a"), json!({}), agent);
    project.run("--use-current-branch --main-ok", 0);
    assert_eq!(project.git("rev-parse main~2"), project.note("commit"));
    assert_eq!(project.entry("a")["commits"].as_array().unwrap().len(), 2);
}

#[test]
fn a_failed_attempt_is_kept_on_a_branch_and_does_not_leak() {
    let agent = r#"
        if [ $id = b ]; then ls -A > "$HOME/seen"; finish; exit; fi
        echo committed > committed; git add committed; git commit -qm Half
        rm README; mkdir deep; echo loose > 'deep/a file*'
        echo junk/ > .gitignore; mkdir junk; echo x > junk/x; git init -q clone
        cub task create 'Found on the way' -p 4 > /dev/null; result"#;
    let project = StandIn::new(
        tasks("a b"),
        json!({"loop": {"on_task_failure": "continue", "max_iterations": 2}}),
        agent,
    );
    project.write(".gitignore", ".env\n");
    project.commit_all("Ignore");
    project.write(".env", "KEY=1\n");
    let events = project.run("--name r --in-place", 1);

    assert_eq!(events.attempts(), "a:no_close_request b:closed");
    assert_eq!(project.note("seen"), ".cub\n.env\n.git\n.gitignore\nREADME\n");
    let kept = events.all("task_end")[0]["data"]["kept_branch"].as_str().unwrap();
    assert_eq!(
        project.git(&format!("diff --name-status main {kept}")),
        "M\t.gitignore\nD\tREADME\nA\tcommitted\nA\tdeep/a file*\n"
    );
    assert_eq!(project.read(".cub/local/runs/r/001-a.kept/junk/x"), "x\n");
    assert!(project.read(".cub/tasks.jsonl").contains("Found on the way"));
    project.assert_clean();
}

#[test]
fn an_agent_that_leaves_the_branch_or_rewrites_it_fails_and_nothing_is_lost() {
    for stray in [
        "git switch -qc elsewhere",
        "git checkout -q --orphan new",
        "git commit -q --amend -m Rewritten",
    ] {
        for flags in PLACES {
            let project = StandIn::new(tasks("a"), json!({}), &format!("{stray}; finish"));
            assert_eq!(project.run(&format!("--name r {flags}"), 1).attempts(), "a:commit_failed");
            assert_eq!(project.git("branch --show-current"), "cub/run-r\n");
            assert_eq!(project.git("rev-parse HEAD~"), project.git("rev-parse main"));
            assert_eq!(project.git("show cub/a-attempt-1:a.txt"), "a\n");
            project.assert_clean();
        }
    }
}

#[test]
fn a_commit_hook_that_objects_fails_the_attempt_and_the_retry_hears_why() {
    let project = StandIn::new(
        tasks("a"),
        json!({"loop": {"on_task_failure": "retry"}}),
        "[ $try = 2 ] || touch ugly; finish",
    );
    project.install_script("pre-commit", "if [ -e ugly ]; then echo 'too ugly'; exit 1; fi");
    project.git(&format!("config core.hooksPath {}/bin", project.top().display()));
    assert_eq!(project.run("", 0).attempts(), "a:commit_failed a:closed");
    assert!(project.note("prompt-a").contains("too ugly"));
}

#[test]
fn a_project_in_a_subfolder_with_an_ignored_store_runs() {
    for flags in PLACES {
        let project =
            StandIn::new(tasks("a"), json!({"checks": {"test": "test -e a.txt"}}), "finish");
        project.sh("git rm -rq --cached .cub; mkdir app; mv .cub app; touch app/code; echo .cub > .gitignore").ok();
        project.commit_all("Move");
        project.cub_in("app", &format!("run {flags}")).ok();
        assert_eq!(project.git("ls-files"), ".gitignore\nREADME\napp/a.txt\napp/code\n");
        assert_eq!(project.cub_in("app", "task show a --json").json()["state"], "closed");
    }
}

#[test]
fn a_title_cannot_forge_a_trailer_or_an_option() {
    let project = StandIn::new(
        vec![json!({"id": "a", "title": "--amend\n\nCub-Task: b"})],
        json!({}),
        "finish",
    );
    project.run("", 0);
    assert_eq!(
        project.git("log -1 --format=%B HEAD~").trim(),
        "chore(a): --amend Cub-Task: b\n\nCub-Task: a"
    );
}

#[test]
fn an_agent_that_goes_back_in_history_undoes_no_close_and_no_cost() {
    for (back, outcome) in [
        ("git restore --source=main .", "closed"),
        ("git restore --source=HEAD~2 .cub; git commit -qam Back", "closed"),
        ("git reset -q --hard main", "commit_failed"),
        ("git switch -qf main", "commit_failed"),
    ] {
        let agent = format!("case $id$try in a1) result; exit ;; b1) {back} ;; esac; finish");
        let config = json!({"loop": {"on_task_failure": "retry", "max_iterations": 3}});
        let project = StandIn::new(tasks("a b<a"), config, &agent);
        let events = project.run("--in-place", (outcome != "closed").into());
        assert_eq!(events.attempts(), format!("a:no_close_request a:closed b:{outcome}"));
        assert_eq!(
            (project.state("a"), &project.entry("a")["cost_usd"]),
            ("closed".into(), &json!(0.5))
        );
        assert!(events.warnings().contains("by-task/a.json"), "{}", events.warnings());
        project.assert_clean();
    }
}

#[test]
fn a_git_command_that_the_agent_leaves_half_done_is_ended() {
    let start = "echo x > x; git add x; git commit -qm Mine; git restore .cub";
    for half in ["git cherry-pick HEAD", "git format-patch -1 --stdout | git am"] {
        for (end, code, attempts) in [("close", 0, "a:closed"), (":", 1, "a:no_close_request")] {
            let agent = format!("{start}; {half}; {end}; result");
            for flags in PLACES {
                let project = StandIn::new(tasks("a"), json!({}), &agent);
                assert_eq!(project.run(flags, code).attempts(), attempts);
                project.assert_clean();
                assert!(!project.cub("run --dry-run").stderr.contains("under way"));
            }
        }
    }
}

#[test]
fn a_bisection_is_ended_only_if_the_agent_began_it() {
    let is_bisecting =
        |project: &StandIn| !project.sh("find .git -name BISECT_LOG").ok().is_empty();
    let commits = "for n in 1 2 3; do git commit -q --allow-empty -m $n; done";
    for (bisect, code) in [("git bisect start", 0), ("git bisect start HEAD HEAD~3", 1)] {
        for flags in PLACES {
            let project =
                StandIn::new(tasks("a"), json!({}), &format!("{commits}; {bisect}; finish"));
            project.run(&format!("--name r {flags}"), code);
            assert!(!is_bisecting(&project));
            assert_eq!(project.git("branch --show-current"), "cub/run-r\n");
            project.assert_clean();
        }
    }
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.git("bisect start");
    project.run("--in-place", 0);
    assert!(is_bisecting(&project));
}

#[test]
fn an_attempt_that_the_next_run_tidies_up_keeps_its_reason() {
    let agent = "if [ $try = 1 ]; then touch x .git/index.lock; result; else finish; fi";
    let project = StandIn::new(tasks("a"), json!({}), agent);
    project.run("--name r --in-place", 1);
    project.sh("rm .git/index.lock").ok();
    let events = project.run("", 0);
    assert!(events.warnings().contains("run r could not tidy up"), "{}", events.warnings());
    assert_eq!(project.entry("a")["attempts"][0]["error_category"], "no_close_request");
}

#[test]
fn a_file_and_a_folder_that_swapped_kinds_are_set_aside() {
    let agent = "rm -r README docs; mkdir README; echo x > README/x; echo y > docs; result";
    let project = StandIn::new(tasks("a"), json!({}), agent);
    project.write("docs/page", "Text.\n");
    project.commit_all("Docs");
    assert_eq!(project.run("--in-place", 1).last("complete")["end"], "task_failed");
    assert_eq!(project.git("show cub/a-attempt-1:README/x cub/a-attempt-1:docs"), "x\ny\n");
    assert_eq!(project.read("README") + &project.read("docs/page"), "A project.\nText.\n");
    project.assert_clean();
}

#[test]
fn a_stash_that_the_agent_leaves_is_pointed_out_once() {
    let agent = "[ $id = b ] || { echo More. >> README; git stash -q; }; finish";
    for flags in PLACES {
        let project = StandIn::new(tasks("a b"), json!({}), agent);
        let warnings = project.run(flags, 0).warnings();
        assert_eq!(warnings.matches("in a stash").count(), 1, "{warnings}");
        assert!(warnings.contains(&project.git("rev-parse stash")[..12]), "{warnings}");
    }
}

#[test]
fn a_runs_branch_is_the_first_suggestion_until_it_is_merged() {
    let project = StandIn::new(tasks("a b"), json!({}), "finish");
    project.run("--task a", 0);
    let advice = || {
        let all = project.cub("suggest --json").json().to_string();
        all.contains("unmerged_run").then(|| project.cub("suggest --limit 1").ok())
    };
    assert_eq!(advice(), None);
    project.git("switch -q main");
    assert!(advice().unwrap().contains("Review and merge task/a"));
    project.git("merge -q --squash task/a");
    assert_eq!(advice(), None);
    project.cub("task reopen a").ok();
    assert_eq!(advice(), None);
}

#[test]
fn a_worktree_inside_the_checkout_stops_no_run_and_stays_where_it_is() {
    let add = |name| format!("git worktree add -q .claude/worktrees/{name} -b {name}");
    let agent = format!("{}; echo mine > .claude/worktrees/y/mine; result", add("y"));
    let project = StandIn::new(tasks("a"), json!({}), &agent);
    project.sh(&add("x")).ok();
    assert_eq!(project.run("--in-place", 1).attempts(), "a:no_close_request");
    assert!(project.has(".claude/worktrees/x/README") && project.has(".claude/worktrees/y/mine"));
}

#[test]
fn a_worktrees_agent_that_merges_another_branch_undoes_none_of_its_records() {
    for merge in
        ["git merge -q side", "git commit -qm Mine --allow-empty; git merge -q --no-edit side"]
    {
        let project = StandIn::new(tasks("a b"), json!({}), &format!("{merge} >&2; finish"));
        project.sh("git switch -qc side && cub task close b").ok();
        project.commit_all("Close");
        project.git("switch -q main");
        let events = project.run("--task a", 1);
        assert_eq!(events.attempts(), "a:commit_failed");
        let kept = events.last("task_end")["kept_branch"].as_str().unwrap();
        project.sh(&format!("git switch -q side && git merge -q --no-edit {kept}")).ok();
        assert_eq!(project.state("b"), "closed");
        assert!(project.has(".cub/ledger/by-task/b.json") && project.has("a.txt"));
    }
}

#[test]
fn work_that_waits_from_another_branchs_run_undoes_none_of_its_records() {
    let agent = "if [ $id$try = b1 ]; then touch $HOME/begun; wait_for go; fi; finish";
    let project = StandIn::new(tasks("a b"), json!({}), agent);
    project.git("switch -qc first");
    project.run("--task a", 0);
    let run = project.spawn("--task b");
    project.wait_for("begun");
    project.sh("git stash -qu && git switch -qc second main").ok();
    project.release("go");
    run.end(1);
    assert_eq!(project.run("--task b", 0).attempts(), "b:closed");
    project.sh("cub init --quiet && git merge -q --no-edit first").ok();
    assert_eq!((project.state("a"), project.state("b")), ("closed".into(), "closed".into()));
}

#[test]
fn finishing_by_hand_after_a_failure_is_no_escalation() {
    let project = StandIn::new(tasks("a"), json!({}), "result");
    project.run("", 1);
    project.sh("cub task claim a && cub task close a").ok();
    let entry = project.entry("a");
    assert_eq!(entry["attempts"].as_array().unwrap().len(), 2);
    assert_ne!(entry["outcome"]["escalated"], true);
}
