//! What a run says to do next can be typed as it stands, and leads somewhere.

use serde_json::json;

use super::stand_in::{Events, StandIn, tasks};

fn last_hints(events: &Events) -> String {
    events.hints("complete")
}

/// The command in backticks that starts with `start`.
#[track_caller]
fn command_in(text: &str, start: &str) -> String {
    text.split('`').find(|part| part.starts_with(start)).expect(text).to_owned()
}

#[test]
fn the_command_to_go_on_keeps_the_selection_and_the_budget() {
    let mut backlog = tasks("other");
    backlog.push(json!({"id": "a", "labels": ["-my label"]}));
    let project = StandIn::new(backlog, json!({"loop": {"on_task_failure": "stop"}}), "result");
    let failed = project.sh("cub run --label='-my label' --budget 2.5");
    let again = command_in(&failed.stdout, "cub run");
    assert_eq!(again, "cub run --label='-my label' --budget 2.5");
    project.agent("finish");
    project.sh(&again).ok();
    assert_eq!([project.state("a"), project.state("other")], ["closed", "ready"]);
}

#[test]
fn a_spent_budget_says_how_to_go_on() {
    let project = StandIn::new(tasks("a b"), json!({}), "finish");
    assert!(last_hints(&project.run("--budget 0.2", 0)).contains("`cub run --budget 0.2`"));

    let config =
        json!({"budget": {"max_cost_per_task": 0.01}, "loop": {"on_task_failure": "continue"}});
    let project = StandIn::new(tasks("a"), config, "call m1; hang");
    let events = project.run("--task a", 1);
    assert!(events.hints("task_end").contains("budget.max_cost_per_task"));
    assert_eq!(last_hints(&events), "1 task cannot go on without you: see `cub inbox`\n");
}

#[test]
fn the_status_of_a_finished_run_has_its_reasons_branches_and_hints() {
    let project = StandIn::new(tasks("a"), json!({"checks": {"test": "! ls a.txt"}}), "finish");
    project.run("", 1);
    let status = project.cub("run status").ok();
    for wanted in ["the check test exited 1", "cub/a-attempt-1", "to try again"] {
        assert!(status.contains(wanted), "{status}");
    }
}

#[test]
fn edits_beside_a_detached_run_are_warned_of_and_found_again() {
    let project = StandIn::new(tasks("a"), json!({}), "hang");
    assert!(project.cub("run --detach --in-place").ok().contains("counts as the agent's work"));
    project.wait_for("hanging");
    project.write("mine.txt", "mine");
    assert!(project.cub("run stop --now").ok().contains("cub/a-attempt-1"));
    assert_eq!(project.git("show cub/a-attempt-1:mine.txt"), "mine");
    assert!(!project.cub("run --dry-run").ok().contains("This is attempt 1"));

    assert!(!project.cub("run --detach").ok().contains("counts as"));
    project.cub("run stop --now").ok();
    project.assert_no_survivors();
}

#[test]
fn checked_work_that_the_users_edit_keeps_from_landing_is_not_done_again() {
    for by_a_person in [true, false] {
        let agent = "echo Agent >> README; touch $HOME/hanging; wait_for go; finish";
        let project = StandIn::new(tasks("a"), json!({}), agent);
        let running = project.spawn("");
        project.wait_for("hanging");
        project.write("README", "Mine\n");
        project.release("go");
        let hints = running.end(0).hints("task_end");
        project.git("restore README");
        if by_a_person {
            project.sh(&command_in(&hints, "cub review approve")).ok();
        } else {
            project.agent("close; result");
            project.sh("cub task update a --status open && cub run").ok();
        }
        assert!(project.read("README").ends_with("Agent\n") && project.state("a") == "closed");
    }
}

#[test]
fn the_stash_that_clears_the_way_works_from_any_folder_and_spares_the_tasks() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.sh("mkdir sub; touch sub/kept; git add sub; git commit -qm Sub; echo x >> README").ok();
    let new = project.create("Later");
    let stash = command_in(&project.cub_in("sub", "run --in-place").fails(1), "git stash");
    project.sh(&format!("cd sub && {stash}")).ok();
    project.run("--in-place", 0);
    assert_eq!(project.state(&new), "closed");
}

#[test]
fn a_hook_that_refuses_the_subjects_leads_to_their_setting() {
    let hooked = |config, agent| {
        let project = StandIn::new(tasks("a"), config, agent);
        let hook = ".git/hooks/commit-msg";
        project.write(hook, "#!/bin/sh\ngrep -q '^SHOP-1 ' \"$1\"\n");
        project.sh(&format!("chmod +x {hook}")).ok();
        project
    };
    let project = hooked(json!({}), "touch x; git add x; git commit -qm 'SHOP-1 x'; close; result");
    let events = project.run("", 0);
    assert!(events.warnings().contains("loop.commit_subject"), "{}", events.warnings());
    assert!(last_hints(&events).contains("not committed"));
    project.create("Later");
    assert!(project.cub("run").fails(1).contains("loop.commit_subject"));

    let project =
        hooked(json!({"loop": {"commit_subject": "SHOP-1 {summary} ({scope})"}}), "finish");
    project.run("", 0);
    assert_eq!(project.git("log -2 --format=%s"), "SHOP-1 close a (cub)\nSHOP-1 Title of a (a)\n");
    project.assert_clean();
}

#[test]
fn tasks_that_went_along_to_the_runs_branch_can_be_brought_back() {
    let project = StandIn::new(tasks("a"), json!({}), "result");
    assert!(!last_hints(&project.run("", 1)).contains("lacks"));
    project.git("switch -q main");
    let new = project.create("Later");
    let hints = last_hints(&project.run("", 1));
    assert!(hints.contains("main lacks 1 task"), "{hints}");
    project.git("switch -q main");
    let since = project.create("Since");
    project.sh(&command_in(&hints, "git show")).ok();
    assert_eq!(project.state(&new), "ready");
    assert_eq!(project.state(&since), "ready");
}

#[test]
fn a_copy_of_the_tasks_is_not_advised_once_one_is_closed() {
    let project = StandIn::new(tasks("a"), json!({}), "cub task create Later >&2; finish");
    let hints = last_hints(&project.run("--task a", 0));
    assert!(hints.contains("main lacks 1 task") && !hints.contains("copy"), "{hints}");
}

#[test]
fn work_that_was_merged_is_not_said_to_be_repeated() {
    let project = StandIn::new(tasks("a b"), json!({}), "finish");
    let run_on_work = |id: &str| {
        project.git("switch -qc work");
        project.run(&format!("--task {id}"), 0);
        project.git("switch -q main");
    };
    run_on_work("a");
    project.sh("git merge -q work && git branch -qd work").ok();
    run_on_work("b");
    let warnings = project.cub("run --ready").stderr;
    assert!(warnings.contains("a run closed b on work"), "{warnings}");
}

#[test]
fn a_selection_that_finds_nothing_says_what_would() {
    let mut backlog = tasks("a");
    backlog.push(json!({"id": "b", "labels": ["plan:login"]}));
    let project = StandIn::new(backlog, json!({}), "finish");
    assert!(last_hints(&project.run("--epic a", 0)).contains("`cub run --task a`"));
    let refusal = project.cub("run --plan logon").fails(1);
    assert!(refusal.contains("`cub stage logon`") && refusal.contains("are login"), "{refusal}");
    project.git("worktree add -q ../other");
    project.cub_in("../other", "task close a").ok();
    assert!(project.cub("run --task a").fails(1).contains("was closed on other"));
}

#[test]
fn a_second_epic_on_the_first_ones_branch_gets_a_warning() {
    let epic = |id| json!({"id": id, "issue_type": "epic"});
    let task = |id, parent| json!({"id": id, "parent": parent});
    let backlog = vec![epic("e"), epic("f"), task("a", "e"), task("b", "e"), task("c", "f")];
    let project = StandIn::new(backlog, json!({}), "finish");
    project.run("--epic e --once", 0);
    assert!(!project.run("--epic e", 0).warnings().contains("pull request"));
    assert!(project.run("--epic f", 0).warnings().contains("joins the pull request of e"));
    project.git("switch -q main");
    assert!(project.cub("run --dry-run").stderr.contains("closed a, b, c on"));
}

#[test]
fn an_epic_goes_on_from_main_with_what_its_branch_has_made_ready() {
    let backlog = vec![
        json!({"id": "e", "issue_type": "epic"}),
        json!({"id": "a", "parent": "e"}),
        json!({"id": "b", "parent": "e", "dependsOn": ["a"]}),
    ];
    let project = StandIn::new(backlog, json!({}), "finish");
    project.run("--epic e --once", 0);
    project.git("switch -q main");
    assert!(project.run("", 0).warnings().contains("so what depends on that work waits"));
    assert_eq!(project.run("--epic e", 0).attempts(), "b:closed");
}

#[test]
fn an_epics_branch_that_lacks_a_hold_is_brought_up_to_date_first() {
    let epic = json!({"id": "e", "title": "Cart", "issue_type": "epic"});
    let task = |id| json!({"id": id, "parent": "e"});
    let backlog = vec![task("a"), task("b"), epic, json!({"id": "other"}), task("c")];
    let project = StandIn::new(backlog, json!({}), "finish");
    project.sh("cub branch e && git switch -q main && cub task hold other").ok();
    project.commit_all("Bind");
    assert!(project.cub("run --epic e --ready").stderr.contains("its tasks from feature/cart"));
    assert!(!project.cub("run --epic e --ready").stderr.contains("would not start"));

    project.cub("task hold b").ok();
    project.commit_all("Hold");
    assert!(project.cub("run --epic e --ready").stderr.contains("would not start"));
    let refusal = project.cub("run --epic e").fails(1);
    assert!(refusal.contains("lacks the changes that main has for b"), "{refusal}");
    project.sh(&command_in(&refusal, "git switch")).ok();
    assert_eq!(project.run("--epic e", 0).attempts(), "a:closed c:closed");
}

#[test]
fn a_hold_on_the_epic_of_a_running_task_is_named_with_its_reason() {
    let backlog = vec![json!({"id": "e", "issue_type": "epic"}), json!({"id": "a", "parent": "e"})];
    let project = StandIn::new(backlog, json!({}), "touch $HOME/begun; wait_for go; finish");
    let run = project.spawn("--task a");
    project.wait_for("begun");
    let warning = project.cub("task hold e -r later").stderr;
    project.release("go");
    let events = run.end(0);
    assert!(warning.contains("goes on with a until"), "{warning}");
    assert_eq!(events.attempts(), "a:held");
    assert_eq!(events.all("task_end")[0]["message"], "Left a: e above it was put on hold: later");
    project.sh(&command_in(&events.hints("task_end"), "cub task unhold")).ok();
    assert_eq!(project.state("a"), "ready");
}

#[test]
fn a_run_that_meets_the_users_unfinished_merge_says_so() {
    let project = StandIn::new(tasks("a"), json!({}), "touch $HOME/begun; wait_for go; finish");
    project.sh("git switch -qc side; echo 1 > README; git commit -qam One").ok();
    project.sh("git switch -qc work main; echo 2 > README; git commit -qam Two").ok();
    let run = project.spawn("");
    project.wait_for("begun");
    project.sh("git merge side").fails(1);
    project.release("go");
    let events = run.end(1);
    let said = events.warnings() + &last_hints(&events);
    assert_eq!(events.last("complete")["end_reason"], "a git merge is under way");
    assert!(!said.contains("partial commit") && !said.contains("stash"), "{said}");
    project.sh(&command_in(&said, "git merge --abort")).ok();
    project.agent("close; result");
    project.run("", 0);
    assert!(project.has("a.txt"));
}

#[test]
fn each_task_whose_work_is_stranded_gets_its_hint_and_the_warning_comes_once() {
    let project = StandIn::new(tasks("a b"), json!({}), "touch $HOME/in-$id; wait_for go; finish");
    let run = project.spawn("--parallel 2");
    project.wait_for("in-a");
    project.wait_for("in-b");
    project.git("switch -q main");
    project.release("go");
    let events = run.end(1);
    let (hints, warnings) = (last_hints(&events), events.warnings());
    assert_eq!(warnings.matches("not committed").count(), 1, "{warnings}");
    assert!(warnings.contains("`cub run --parallel 2`"), "{warnings}");
    assert_eq!(hints.matches("git switch").count(), 1, "{hints}");
    project.sh(&command_in(&hints, "git switch")).ok();
    for id in ["a", "b"] {
        project.sh(&command_in(&hints, &format!("git merge cub/{id}"))).ok();
        project.sh(&command_in(&hints, &format!("cub task close {id}"))).ok();
        assert!(project.has(&format!("{id}.txt")));
    }
}

#[test]
fn finishing_a_failed_attempt_by_hand_as_advised_keeps_its_cost() {
    let project = StandIn::new(tasks("a"), json!({}), "echo half > half; result");
    let hints = last_hints(&project.run("--task a", 1));
    project.git("switch -q cub/a-attempt-1");
    assert_eq!(project.cub("ledger show a --json").json()["cost_usd"], 0.25);
    project.git("switch -q task/a");
    project.sh(&command_in(&hints, "git merge")).ok();
    project.sh(&command_in(&hints, "cub task close")).ok();
    assert!(project.has("half") && project.entry("a")["cost_usd"] == 0.25);
}

#[test]
fn a_check_whose_program_is_missing_is_named_before_any_attempt() {
    let checked = |config| StandIn::new(tasks("a"), config, "finish");
    let project = checked(json!({"checks": {"test": "no-such-program -q && true"}}));
    assert!(project.cub("run --dry-run").stderr.contains("needs no-such-program"));
    assert!(project.run("", 1).last("complete").to_string().contains("test cannot start"));
    assert_eq!(project.started(), "");

    for line in ["no-such-program || true", "X=1 true", "cd . && true", "if :; then :; fi"] {
        assert_eq!(checked(json!({"checks": {"test": line}})).run("", 0).warnings(), "");
    }
    let project = checked(json!({"checks": {"test": "new-program"}}));
    let bin = project.top().join("bin/new-program");
    let script = ".cub/hooks/pre-loop.d/install";
    project.write(script, format!("#!/bin/sh\necho : > {0}; chmod +x {0}\n", bin.display()));
    project.sh(&format!("chmod +x {script}")).ok();
    assert_eq!(project.run("", 0).attempts(), "a:closed");
}
