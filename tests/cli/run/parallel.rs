//! Worktrees, merges, and runs side by side.

use serde_json::json;

use super::stand_in::{StandIn, tasks};
use crate::support::wait_until;

#[test]
fn twelve_tasks_with_one_conflict_lose_no_commit_and_repeat_no_work() {
    // The first four wait for each other, so they overlap. Of those, a and b write one file.
    let agent = r#"
        mkdir "$HOME/busy-$id" || touch "$HOME/overlap"
        for needed in $(sed -n 's/^- \([a-l]\): Title.*/\1/p' "$HOME/prompt-$id"); do
            [ -e $needed.txt ] && echo $id >> "$HOME/found" || touch "$HOME/too-early"
        done
        touch "$HOME/in-$id"; for other in a b c d; do wait_for in-$other; done
        case $id$try in
            a1 | b1) echo $id > shared ;;
            a2 | b2) cp shared "$HOME/conflict"; echo 'a and b' > shared; git add shared ;;
        esac
        echo $id > $id.txt; git add $id.txt shared 2> /dev/null || git add $id.txt
        git commit -qm "Work of $id, try $try"; git rev-parse HEAD >> "$HOME/commits"
        close; rmdir "$HOME/busy-$id"; result"#;
    let graph = tasks("a b c d e<a f<b g<c h<d i<e,f j<g,h k<i,j l<k");
    let project =
        StandIn::new(graph, json!({"checks": {"test": "! grep -q '<<<<' shared"}}), agent);
    let events = project.run("--parallel 4", 0);

    let attempts = events.attempts();
    assert_eq!(
        (attempts.matches(":closed").count(), attempts.matches(":merge_conflict").count()),
        (12, 1),
        "{attempts}"
    );
    let loser = if attempts.contains("a:merge_conflict") { "a" } else { "b" };
    for id in "a b c d e f g h i j k l".split(' ') {
        assert_eq!(project.started().matches(id).count(), if id == loser { 2 } else { 1 }, "{id}");
        assert_eq!(project.entry(id)["verification_status"], "pass");
    }
    assert_eq!(project.note("commits").lines().count(), 13);
    for commit in project.note("commits").lines() {
        project.git(&format!("merge-base --is-ancestor {commit} HEAD"));
    }
    assert!(!project.home.join("overlap").exists() && !project.home.join("too-early").exists());
    assert_eq!(project.note("found").lines().count(), 11);
    assert!(
        project.note(&format!("prompt-{loser}")).contains("<<<<<<<")
            && project.note("conflict").contains("<<<<<<<")
    );
    assert_eq!(project.read("shared"), "a and b\n");
    assert_eq!(project.git("branch --list 'cub/*-attempt-*'"), "");
    assert_eq!(project.lanes(), "gate-1:idle lane-1:idle lane-2:idle lane-3:idle lane-4:idle");
    assert_eq!(events.last("complete")["spend"]["cost_usd"], 3.25);
    assert_eq!(project.cub("ledger stats --json").json()["total_cost_usd"], 3.25);
    project.assert_clean();
    project.assert_no_survivors();
}

const SIDE_BY_SIDE: &str = r#"touch "$HOME/in-$id"; wait_for in-a; wait_for in-b"#;

#[test]
fn work_that_fails_the_checks_once_merged_does_not_land() {
    let config =
        json!({"checks": {"test": "! ls a.txt b.txt"}, "guardrails": {"max_task_iterations": 1}});
    let project = StandIn::new(tasks("a b"), config, &format!("{SIDE_BY_SIDE}; finish"));
    let events = project.run("--parallel 2", 1);
    let end = events.last("task_end");
    assert!(end["reason"].as_str().unwrap().starts_with("once merged"), "{end}");
    assert!(project.has("a.txt") != project.has("b.txt"));
    assert_eq!(
        project
            .git(&format!("diff --name-only main {}", end["kept_branch"].as_str().unwrap()))
            .lines()
            .count(),
        1
    );
    project.assert_clean();
}

#[test]
fn an_agent_that_merges_the_runs_branch_undoes_no_other_tasks_close() {
    for how in ["--no-edit", "--no-ff --no-commit"] {
        let agent = format!(
            "{SIDE_BY_SIDE}; if [ $id = b ]; then
                until git log cub/run-r | grep -q 'close a'; do sleep 0.05; done
                git merge -q {how} cub/run-r
            fi; finish"
        );
        let project = StandIn::new(tasks("a b"), json!({}), &agent);
        let events = project.run("--parallel 2 --name r", 0);
        assert_eq!(events.attempts(), "a:closed b:closed");
        assert!(!events.warnings().contains("edited"), "{}", events.warnings());
        assert_eq!(
            (project.state("a"), &project.entry("a")["cost_usd"]),
            ("closed".into(), &json!(0.25))
        );
        assert_eq!(project.entry("b")["files_changed"], json!(["b.txt"]));
        project.assert_clean();
    }
}

#[test]
fn conflict_markers_are_never_committed() {
    let project = StandIn::new(
        tasks("a b"),
        json!({}),
        &format!("{SIDE_BY_SIDE}; [ $try = 2 ] || echo $id > shared; finish"),
    );
    let events = project.run("--parallel 2", 1);
    assert_eq!(events.last("task_end")["reason"], "conflict markers remain in shared");
    assert_eq!(project.read("shared").len(), 2);
}

#[test]
fn two_runs_at_once_never_share_a_task() {
    for flags in ["--parallel 2", ""] {
        let project = StandIn::new(tasks("a b c d e f g h"), json!({}), "wait_for go; finish");
        let runs = [project.spawn(flags), project.spawn(flags)];
        wait_until("both hold a task", || {
            let runs = project.cub("run status --json").json()["runs"].as_array().unwrap().clone();
            runs.iter().filter(|run| run["current"][0].is_object()).count() == 2
        });
        project.release("go");
        let closed = runs.map(|run| run.end(0).all("task_end").len());
        assert!(closed[0] > 0 && closed[1] > 0 && closed[0] + closed[1] == 8, "{closed:?}");
        let mut started: Vec<char> = project.started().replace(' ', "").chars().collect();
        started.sort_unstable();
        assert_eq!(String::from_iter(started), "abcdefgh");
        assert_eq!(project.git("ls-files '*.txt'").lines().count(), 8);
        project.assert_clean();
    }
}

#[test]
fn a_worktree_run_leaves_the_users_edits_alone() {
    let project = StandIn::new(tasks("a b"), json!({}), "touch $HOME/hanging; wait_for go; finish");
    let running = project.spawn("");
    project.wait_for("hanging");
    project.sh("echo mine >> README; git add README; echo mine > b.txt").ok();
    project.release("go");
    let events = running.end(0);
    assert_eq!(events.attempts(), "a:closed b:in_the_way");
    assert_eq!(project.git("status --porcelain"), "M  README\n?? b.txt\n");
    assert_eq!(
        (project.read("b.txt"), project.git("show cub/b-attempt-1:b.txt")),
        ("mine\n".into(), "b\n".into())
    );
}

#[test]
fn worktrees_are_kept_when_asked() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    let events = project.run("--worktree-keep", 0);
    assert!(project.has("a.txt") && events.folder().join("a.txt").exists());
    assert_eq!(project.lanes(), "gate-1:idle lane-1:holds_work");
}

#[test]
fn ignored_files_outlive_their_worktree() {
    let agent = "echo KEY=1 > .env; mkdir out big dist; echo 42 > out/answer
        for it in big dist; do dd if=/dev/null of=$it/blob bs=1024 seek=20000 2> /dev/null; done
        echo 7 > big/result; finish";
    let project = StandIn::new(tasks("a"), json!({}), agent);
    project.write(".gitignore", ".env\nout/\nbig/\ndist/\n");
    project.commit_all("Ignore");
    let events = project.run("--name r", 0);
    assert_eq!(
        events.all("task_end")[0]["hints"],
        json!([
            "Ignored by git, and moved to .cub/local/runs/r/001-a.ignored: .env, out",
            format!("Ignored by git, and left in {}: big", events.folder().display())
        ])
    );
    assert_eq!(project.read(".cub/local/runs/r/001-a.ignored/out/answer"), "42\n");
    assert_eq!(project.lanes(), "gate-1:idle lane-1:idle");

    for _ in 0..2 {
        assert!(project.cub("run lanes --remove").ok().contains("cub-lane-1-kept-"));
        let kept = project.sh("cd ~/.cache/cub/lanes/*/*-kept-*/ && ls && cat big/result");
        assert_eq!(kept.ok(), "big\n7\n");
    }
    project.cub("run lanes --remove --force").ok();
    assert_eq!(project.lanes(), "");
}

#[test]
fn ignored_files_outlive_their_rule_and_a_folder_from_setup() {
    let agent = "[ $id = b ] || { echo '*.db' >> .gitignore; echo 1 > data/mine
        dd if=/dev/null of=big.db bs=1024 seek=20000 2> /dev/null; }; finish";
    let project =
        StandIn::new(tasks("a b"), json!({"setup": "mkdir -p data; touch data/seed"}), agent);
    project.write(".gitignore", "data/\n");
    project.commit_all("Ignore");
    let hints = project.run("--task a", 0).all("task_end")[0]["hints"].to_string();
    assert!(hints.contains("cub-lane-1: big.db, data/mine\""), "{hints}");
    project.git("switch -q main");
    project.run("--task b", 0);
    project.cub("run lanes --remove").ok();
    let kept = project.sh("cd ~/.cache/cub/lanes/*/ && find *-kept-*/ -type f | sort | tr -s /");
    assert_eq!(kept.ok(), "cub-lane-1-kept-1/big.db\ncub-lane-1-kept-2/data/mine\n");
}

#[test]
fn work_inside_a_submodule_is_pointed_out_and_keeps_its_worktree() {
    let git = "git -c protocol.file.allow=always";
    for (flags, work) in [
        ("--in-place", "echo 2 > f"),
        ("", "echo 2 > f"),
        ("", "echo 2 > f; git commit -qam Two"),
        ("", ":"),
    ] {
        let agent = format!("{git} submodule -q update --init; (cd sub; {work}); finish");
        let project = StandIn::new(tasks("a"), json!({}), &agent);
        project.sh("git init -q ../sub; cd ../sub; echo 1 > f; git add f; git commit -qm One").ok();
        project.sh(&format!("{git} submodule -q add ../sub sub; git commit -qm Sub")).ok();
        let events = project.run(flags, 0);
        assert_eq!(events.warnings().contains("changes in sub"), work != ":", "{events:#?}");
        assert_eq!(project.read(events.folder().join("sub/f")) == "2\n", work != ":");
        assert_eq!(project.lanes().contains("holds_work"), work != ":" && flags.is_empty());
    }
}

#[test]
fn a_run_in_place_shares_the_checkout_with_no_other() {
    for (first, second) in [("--in-place", ""), ("", "--in-place")] {
        let project = StandIn::new(tasks("a b"), json!({}), "touch $HOME/in; wait_for go; finish");
        let running = project.spawn(&format!("--name first {first}"));
        project.wait_for("in");
        assert!(project.cub(&format!("run {second}")).fails(1).contains("run first is working"));
        project.release("go");
        assert_eq!(running.end(0).attempts(), "a:closed b:closed");
    }
}

#[test]
fn a_close_that_a_merge_brings_stands_and_lands_none_of_the_agents_work() {
    for end in ["result", "close; result", "exit 1"] {
        let agent = format!("echo half > half; touch $HOME/begun; wait_for go; {end}");
        let project = StandIn::new(tasks("a"), json!({}), &agent);
        project.sh("git clone -q . ../ben && cd ../ben && cub task close a").ok();
        project.sh("cd ../ben && git add -A && git commit -qm Ben").ok();
        let run = project.spawn("");
        project.wait_for("begun");
        project.sh("git stash -qu && git pull -q ../ben main").ok();
        project.release("go");
        let events = run.end(0);
        assert_eq!(events.attempts(), "a:interrupted");
        assert!(project.state("a") == "closed" && !project.has("half"));
        assert_eq!(project.git("show cub/a-attempt-1:half"), "half\n");
        assert_eq!(project.entry("a")["outcome"]["success"], true);
        project.assert_clean();
    }
}
