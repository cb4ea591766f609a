//! Lanes: what they get from the checkout, their setup, and their removal.

use serde_json::json;

use super::stand_in::{StandIn, tasks};

const SETUP: &str = "basename $PWD >> $HOME/setups; mkdir -p packages; cp deps.lock packages/";

fn with_setup(ids: &str, agent: &str) -> StandIn {
    let config = json!({"setup": SETUP, "checks": {"test": "cmp deps.lock packages/deps.lock"}});
    let project = StandIn::new(tasks(ids), config, agent);
    project.sh("echo 1 > deps.lock; echo packages/ > .gitignore").ok();
    project.commit_all("Lock");
    project
}

#[test]
fn setup_runs_once_in_each_lane_and_again_when_a_lock_file_changes() {
    let agent = "[ -e packages/deps.lock ] || exit 1; [ $id != c ] || echo 2 > deps.lock; finish";
    let project = with_setup("a b<a c<b d<c", agent);
    project.run("--once", 0);
    project.run("--once", 0);
    assert_eq!(project.note("setups"), "cub-gate-1\ncub-lane-1\n");
    assert_eq!(project.run("", 0).attempts(), "c:closed d:closed");
    assert_eq!(project.note("setups"), "cub-gate-1\ncub-lane-1\n".repeat(2));
    assert!(!project.has("packages"));
}

#[test]
fn packages_that_an_agent_cleans_away_are_installed_again() {
    let project = with_setup("a b<a", "ls packages > $HOME/$id; git clean -qfdx; finish");
    project.run("", 0);
    assert_eq!(project.note("b"), "deps.lock\n");
}

#[test]
fn a_setup_that_fails_stops_the_run_before_anything_is_paid_for() {
    for flags in ["", "--detach"] {
        let config = json!({"setup": "echo no registry; exit 9"});
        let project = StandIn::new(tasks("a"), config, "finish");
        let failed = project.cub(&format!("run {flags}"));
        let said = failed.to_string();
        assert!(failed.code == 1 && said.contains("setup exited 9"), "{said}");
        assert!(said.contains("no registry"), "{said}");
        assert_eq!((project.started(), project.state("a")), (String::new(), "ready".into()));
    }
}

#[test]
fn a_lane_is_outside_the_project_and_gets_only_the_ignored_files_that_are_listed() {
    let config = json!({"checks": {"test": "grep -q KEY config/.env"}});
    let project =
        StandIn::new(tasks("a b<a"), config, "cat config/* config/.env > $HOME/$id; finish");
    project.sh("echo 'config/' > .gitignore; echo .env > .worktreeinclude").ok();
    project.commit_all("Ignore");
    project.sh("mkdir config; echo KEY=1 > config/.env; echo private > config/other").ok();
    assert!(!project.run("--once", 0).folder().starts_with(&project.root));
    project.write("config/.env", "KEY=22\n");
    project.run("", 0);
    assert_eq!([project.note("a"), project.note("b")], ["KEY=1\n", "KEY=22\n"]);
    assert_eq!(project.git("log --all --oneline -- config"), "");
}

#[test]
fn an_agents_edits_of_listed_files_are_kept_and_the_next_task_gets_fresh_copies() {
    let agent = "cat .env config/local same > $HOME/$id; wc -c < big.db | tr -d ' ' >> $HOME/$id
        [ $id != a ] || { sleep 0.1; echo URL=2 >> .env; echo theirs > new; mv new config/local
        dd if=/dev/null of=big.db bs=1024 seek=20000 2> /dev/null; }; finish";
    let project = StandIn::new(tasks("a b<a c<b"), json!({}), agent);
    project.write(".gitignore", ".env\nconfig/\nsame\nbig.db\n");
    project.write(".worktreeinclude", ".env\nlocal\nsame\nbig.db\n");
    project.commit_all("Ignore");
    project.sh("mkdir config; echo KEY=1 > .env; echo mine | tee config/local same big.db").ok();
    let events = project.run("--name r", 0);
    assert_eq!(
        events.all("task_end")[0]["hints"],
        json!([
            "Ignored by git, and moved to .cub/local/runs/r/001-a.ignored: .env, config/local",
            format!("Ignored by git, and left in {}: big.db", events.folder().display())
        ])
    );
    let moved = project.sh("cd .cub/local/runs/r && cat *.ignored/.env *.ignored/config/local");
    assert_eq!(moved.ok(), "KEY=1\nURL=2\ntheirs\n");
    for id in ["b", "c"] {
        assert_eq!(project.note(id), "KEY=1\nmine\nmine\n5\n");
    }
    assert_eq!(project.read(".env"), "KEY=1\n");
    let kept = project.sh("cat ~/.cache/cub/lanes/*/*-kept-*/big.db | wc -c");
    assert_eq!(kept.ok().trim(), "20480000");
}

#[test]
fn hooks_in_an_ignored_folder_run_in_a_lane() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.write(".husky/_/.gitignore", "*");
    project.write(".husky/_/pre-commit", "#!/bin/sh\n! git diff --cached --name-only | grep a.txt");
    project.sh("chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_").ok();
    assert_eq!(project.run("", 1).attempts(), "a:commit_failed");
}

#[test]
fn the_next_task_in_a_lane_finds_nothing_of_a_failed_attempt() {
    let agent = "if [ $id = b ]; then ls -A > $HOME/seen; finish; exit; fi
        touch committed; git add committed; git commit -qm Half
        rm README; mkdir deep; touch deep/loose scratch.log; git init -q clone; result";
    let config = json!({"loop": {"on_task_failure": "continue", "max_iterations": 2}});
    let project = StandIn::new(tasks("a b"), config, agent);
    project.write(".gitignore", "*.log\n");
    project.commit_all("Ignore");
    assert_eq!(project.run("", 1).attempts(), "a:no_close_request b:closed");
    assert_eq!(project.note("seen"), ".cub\n.git\n.gitignore\nREADME\n");
    assert_eq!(project.lanes(), "gate-1:idle lane-1:idle");
}

#[test]
fn search_paths_that_lead_into_the_checkout_lead_into_the_lane() {
    let config = json!({"checks": {"test": "cat $PYTHONPATH/code && ! grep bad $PYTHONPATH/code"}});
    let mut project = StandIn::new(tasks("a"), config, "echo bad > src/code; finish");
    project.write("src/code", "good\n");
    project.commit_all("Code");
    let src = project.root.join("src");
    project.set("PYTHONPATH", src);
    assert_eq!(project.run("", 1).attempts(), "a:check_failed");
}

#[test]
fn lanes_are_listed_and_removed_but_not_while_they_are_in_use_or_hold_work() {
    let project =
        StandIn::new(tasks("a b c"), json!({}), "touch $HOME/in-$id; wait_for $id; finish");
    project.release("a");
    project.run("--once --worktree-keep", 0);
    let running = project.spawn("--once");
    project.wait_for("in-b");
    assert_eq!(project.lanes(), "gate-1:idle lane-1:holds_work lane-2:in_use");
    assert!(project.cub("run lanes --remove").ok().contains("Removed 1 worktree, 1 MB"));
    project.release("b");
    assert_eq!(running.end(0).attempts(), "b:closed");
    project.cub("run lanes --remove --force").ok();
    assert_eq!((project.lanes(), project.git("worktree list").lines().count()), (String::new(), 1));
}

#[test]
fn a_run_prunes_idle_lanes_and_survives_an_emptied_cache() {
    let side_by_side = "touch $HOME/in-$id; wait_for in-a; wait_for in-b; finish";
    let project =
        StandIn::new(tasks("a b c<a,b d<c"), json!({"loop": {"max_iterations": 2}}), side_by_side);
    project.run("--parallel 2", 0);
    project.sh("touch -t 202001010000 ~/.cache/cub/lanes/*/cub-lane-2.json").ok();
    project.run("--once", 0);
    assert_eq!(project.lanes(), "gate-1:idle lane-1:idle");
    project.sh("rm -rf ~/.cache").ok();
    assert_eq!(project.run("", 0).attempts(), "d:closed");
}

#[test]
fn a_failed_attempts_branch_goes_once_the_task_has_landed_unless_a_person_added_to_it() {
    let project =
        StandIn::new(tasks("a"), json!({}), "echo $try > x; [ $try != 3 ] || close; result");
    project.run("", 1);
    project.run("", 1);
    project
        .sh("git switch -q cub/a-attempt-2; git commit -qm Mine --allow-empty; git switch -q -")
        .ok();
    project.run("", 0);
    assert_eq!(project.git("branch --list 'cub/a-*'").trim(), "cub/a-attempt-2");
}

#[test]
fn git_settings_for_merges_do_not_keep_work_from_landing() {
    for setting in [
        "merge.ff only",
        "merge.ff false",
        "merge.verifySignatures true",
        "branch.work.mergeOptions --squash",
        "branch.work.mergeOptions --no-commit",
    ] {
        let side_by_side = "touch $HOME/in-$id; wait_for in-a; wait_for in-b; finish";
        let project = StandIn::new(tasks("a b"), json!({}), side_by_side);
        project.sh(&format!("git switch -qc work; git config -- {setting}")).ok();
        project.run("--parallel 2", 0);
        assert_eq!(project.git("ls-files '*.txt'"), "a.txt\nb.txt\n", "{setting}");
        project.assert_clean();
    }
}
