//! Signals, other terminals, and what a killed run leaves.

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};

use super::evidence::EDIT_BY_HAND;
use super::stand_in::{PLACES, StandIn, tasks};
use crate::support::{Transport, assert_agent_envelope, wait_until};

const SPEND_AND_HANG: &str = "echo half > half.txt; call m1; echo $PPID > $HOME/daemon; hang";
const WAIT_TO_FINISH: &str = "call m1; touch $HOME/hanging; wait_for go; finish";

fn newest(project: &StandIn) -> Value {
    project.cub("run status --json").json()["runs"][0].clone()
}

fn wait_for_spend(project: &StandIn) {
    project.wait_for("hanging");
    wait_until("the spend shows", || newest(project)["spend"]["cost_usd"] == 0.03);
}

fn signal_daemon(project: &StandIn, signal: Signal) {
    let pid = Pid::from_raw(project.note("daemon").trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, signal).unwrap();
}

#[track_caller]
fn assert_stopped_in_good_order(project: &StandIn) {
    assert_eq!(project.state("a"), "ready");
    let attempt = &project.entry("a")["attempts"][0];
    assert_eq!(
        (&attempt["cost_usd"], &attempt["error_category"]),
        (&json!(0.03), &json!("interrupted"))
    );
    assert_eq!(project.git("show cub/a-attempt-1:half.txt"), "half\n");
    project.assert_no_survivors();
    project.assert_clean();
}

#[test]
fn the_first_ctrl_c_finishes_the_current_task() {
    let project = StandIn::new(tasks("a b"), json!({}), WAIT_TO_FINISH);
    let running = project.spawn("");
    project.wait_for("hanging");
    running.signal(Signal::INT);
    wait_until("it is stopping", || newest(&project)["state"] == "stopping");
    project.release("go");
    let events = running.end(0);
    assert_eq!(
        (events.attempts(), &events.last("complete")["end"]),
        ("a:closed".into(), &json!("stopped"))
    );
}

#[test]
fn the_second_ctrl_c_stops_now() {
    let project = StandIn::new(tasks("a b"), json!({}), SPEND_AND_HANG);
    let running = project.spawn("");
    project.wait_for("hanging");
    running.signal(Signal::INT);
    wait_until("it is stopping", || newest(&project)["state"] == "stopping");
    running.signal(Signal::INT);
    running.end(130);
    assert_stopped_in_good_order(&project);
}

#[test]
fn sigterm_to_either_process_stops_now() {
    for to_daemon in [false, true] {
        let project = StandIn::new(tasks("a b"), json!({}), SPEND_AND_HANG);
        let running = project.spawn("");
        project.wait_for("hanging");
        if to_daemon {
            signal_daemon(&project, Signal::TERM)
        } else {
            running.signal(Signal::TERM)
        }
        running.end(if to_daemon { 130 } else { 143 });
        assert_stopped_in_good_order(&project);
    }
}

#[test]
fn a_run_whose_client_is_killed_stops_by_itself() {
    let project = StandIn::new(tasks("a b"), json!({}), SPEND_AND_HANG);
    let running = project.spawn("");
    project.wait_for("hanging");
    running.signal(Signal::KILL);
    wait_until("it has ended", || newest(&project)["state"] == "finished");
    assert_stopped_in_good_order(&project);
}

fn killed(flags: &str) -> StandIn {
    let project = StandIn::new(
        tasks("a"),
        json!({"guardrails": {"max_task_iterations": 1}}),
        &format!("trap '' TERM; {SPEND_AND_HANG}"),
    );
    let running = project.spawn(flags);
    wait_for_spend(&project);
    signal_daemon(&project, Signal::KILL);
    running.end(1);
    assert_eq!(newest(&project)["state"], "died");
    assert!(!project.survivors().is_empty());
    project.agent("finish");
    project
}

#[test]
fn after_sigkill_the_next_run_recovers() {
    for flags in PLACES {
        let project = killed(flags);
        let events = project.run("", 0);
        assert_eq!(events.attempts(), "a:closed");
        assert!(events.warnings().contains("was killed"), "{}", events.warnings());
        assert_eq!(project.entry("a")["cost_usd"], 0.28);
        let kept = project.sh("git show cub/a-attempt-1:half.txt").stdout;
        // Only the checkout may have had the user's own edits.
        assert_eq!(kept, if flags.is_empty() { "" } else { "half\n" });
        assert!(!project.has("half.txt"));
        assert_eq!(project.lanes(), "gate-1:idle lane-1:idle");
        project.assert_no_survivors();
        project.assert_clean();
    }
}

#[test]
fn reconcile_records_what_a_killed_run_spent_and_the_next_run_does_not_count_it_again() {
    let project = killed("");
    assert!(project.cub("reconcile --dry-run").ok().contains("its run was killed"));
    assert!(!project.has(".cub/ledger/by-task/a.json"));
    project.cub("reconcile").ok();
    assert_eq!(project.entry("a")["cost_usd"], 0.03);
    assert!(!project.cub("reconcile").ok().contains("killed"));
    assert_eq!(project.run("", 0).attempts(), "a:closed");
    assert_eq!(project.entry("a")["cost_usd"], 0.28);
    project.assert_no_survivors();
}

#[test]
fn a_kill_lets_the_agent_neither_close_its_task_nor_weaken_the_next_runs_checks() {
    let agent =
        format!("echo '{{}}' > .cub/config.json; {EDIT_BY_HAND}; echo $PPID > $HOME/daemon; hang");
    for flags in PLACES {
        let project = StandIn::new(tasks("a b<a"), json!({"checks": {"test": "false"}}), &agent);
        let running = project.spawn(flags);
        project.wait_for("hanging");
        signal_daemon(&project, Signal::KILL);
        running.end(1);
        project.agent("finish");
        assert_eq!(project.run("", 1).attempts(), "a:check_failed");
        project.assert_no_survivors();
    }
}

#[test]
fn recovery_leaves_a_checkout_that_the_user_has_worked_in_since() {
    let project = killed("--name old --in-place");
    project.sh("touch -t 202001010000 .cub/local/runs/old/lock; echo mine > mine.txt").ok();
    let refusal = project.cub("run --in-place").fails(1);
    assert!(
        refusal.contains("uncommitted changes") && refusal.contains("left as they are"),
        "{refusal}"
    );
    assert!(project.has("mine.txt") && project.has("half.txt"));
    assert_eq!(project.state("a"), "ready");
    project.assert_no_survivors();
}

#[test]
fn recovery_does_not_undo_a_reset_that_the_user_has_made_since() {
    let project = killed("--name old --in-place");
    let old = "GIT_COMMITTER_DATE=2019-01-01T00:00:00Z git commit-tree -m Old HEAD^{tree}";
    project.sh(&format!("git reset -q --hard $({old}); rm half.txt")).ok();
    project.sh("touch -t 202001010000 .cub/local/runs/old/lock").ok();
    assert!(project.run("", 0).warnings().contains("left as they are"));
    assert!(project.git("log --format=%s").ends_with("\nOld\n"));
    project.assert_no_survivors();
}

#[test]
fn a_detached_run_is_watched_and_stopped_from_another_terminal() {
    for transport in Transport::BOTH {
        let project = StandIn::without_agent(transport, tasks("a b"), json!({}));
        project.agent(WAIT_TO_FINISH);
        assert_eq!(project.cub("run --detach --name night --json").json()["id"], "night");
        wait_for_spend(&project);
        let current = &newest(&project)["current"][0];
        assert_eq!((&current["id"], &current["activity"]), (&json!("a"), &json!("Bash make")));
        assert_agent_envelope(&project.cub("run status --agent").ok());
        assert_agent_envelope(&project.cub("run logs --agent").ok());

        assert!(project.cub("run stop").ok().contains("night"));
        project.release("go");
        let log = project.cub("run logs --follow").ok();
        assert!(
            log.contains("a  Bash make")
                && log.contains("Closed a")
                && log.contains("asked to stop"),
            "{log}"
        );
        assert!(project.cub("run status --watch").ok().contains("1 closed"));
        assert_eq!(project.started(), "a");
    }
}

#[test]
fn stop_now_returns_once_the_run_has_tidied_up() {
    let project = StandIn::new(tasks("a b"), json!({}), SPEND_AND_HANG);
    assert!(project.cub("run logs").fails(1).contains("no run yet"));
    project.cub("run --detach").ok();
    project.wait_for("hanging");
    project.cub("run stop --now").ok();
    assert_stopped_in_good_order(&project);
    assert!(project.cub("run stop").ok().contains("No run is live"));
}

#[test]
fn a_detached_run_says_why_it_cannot_start_and_what_it_lacks() {
    let project = StandIn::new(tasks("a"), json!({"checks": {}}), "finish");
    project.write("notes.txt", "mine");
    assert!(project.cub("run --detach --in-place").fails(1).contains("notes.txt"));
    project.commit_all("Notes");
    assert!(project.cub("run --detach").stderr.contains("no checks are configured"));
    project.cub("run logs --follow").ok();
}

#[test]
fn only_stream_shows_each_tool_and_no_agent_commands_the_terminal() {
    let agent = r#"call m1; printf '%s\n' '{"type":"assistant","message":{"content":[{"type":"text","text":"\u001b[2Jhello"}]}}'; finish"#;
    let project = StandIn::new(tasks("a b c"), json!({}), agent);
    assert!(!project.cub("run --once").ok().contains("Bash make"));
    let streamed = project.cub("run --once --stream").ok();
    assert!(
        streamed.contains("Bash make") && streamed.contains("hello") && !streamed.contains('\x1b'),
        "{streamed}"
    );
    assert_agent_envelope(&project.cub("run --agent").ok());
}

#[test]
fn after_sigkill_the_suggestion_is_a_run_that_recovers() {
    let project = killed("");
    let suggestions = project.cub("suggest --json").json();
    assert_eq!(suggestions["suggestions"][0]["command"], "cub run --task a", "{suggestions:#}");
    assert_eq!(project.run("--task a", 0).attempts(), "a:closed");
    project.assert_no_survivors();
}

#[test]
fn recovery_does_not_call_a_closed_task_open() {
    let project = killed("");
    project.cub("task close a").ok();
    let warnings = project.run("", 0).warnings();
    assert!(warnings.contains("a, which was closed meanwhile"), "{warnings}");
    assert_eq!(
        (project.state("a"), &project.entry("a")["cost_usd"]),
        ("closed".into(), &json!(0.03))
    );
}

#[test]
fn ctrl_c_ends_a_run_that_a_commit_hook_keeps_from_starting() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project
        .install_script("pre-commit", "echo $$ > $HOME/pids; touch $HOME/hanging; exec sleep 60");
    project.git(&format!("config core.hooksPath {}/bin", project.top().display()));
    project.create("Another");
    let running = project.spawn("");
    project.wait_for("hanging");
    running.signal(Signal::INT);
    assert!(running.end(130).0.is_empty());
    wait_until("the hook is ended", || project.survivors().is_empty());
    assert_eq!(project.started(), "");
}

#[test]
fn a_kill_does_not_make_an_agents_way_back_in_history_final() {
    let back = "cub task create Later; git reset -q --hard main; echo $PPID > $HOME/daemon; hang";
    let agent = format!("[ $id = a ] && finish && exit; {back}");
    let project = StandIn::new(tasks("a b<a"), json!({}), &agent);
    let running = project.spawn("--in-place");
    project.wait_for("hanging");
    signal_daemon(&project, Signal::KILL);
    running.end(1);
    project.agent("finish");
    assert_eq!(project.run("--task b", 0).attempts(), "b:closed");
    assert_eq!(
        (project.state("a"), &project.entry("a")["cost_usd"]),
        ("closed".into(), &json!(0.25))
    );
    assert!(project.cub("task list").ok().contains("Later"));
    project.assert_no_survivors();
    project.assert_clean();
}

#[test]
fn a_hold_from_outside_says_that_the_attempt_goes_on() {
    let project = StandIn::new(tasks("a"), json!({}), "touch $HOME/begun; wait_for go; finish");
    let run = project.spawn("");
    project.wait_for("begun");
    assert!(project.cub("task hold a").stderr.contains("until its attempt ends"));
    project.release("go");
    assert_eq!(run.end(0).attempts(), "a:held");
    assert!(!project.has("a.txt"));
}

#[test]
fn a_call_that_a_run_has_shown_is_not_lost_to_a_kill() {
    let agent = "call m1; call m2
        until [ $(grep -ao 'Bash make' $CUB_DIR/local/runs/r/events.pb | wc -l) = 2 ]; do :; done
        kill -9 $PPID";
    let project = StandIn::new(tasks("a"), json!({}), agent);
    project.spawn("--name r").end(1);
    assert_eq!(newest(&project)["spend"]["cost_usd"], 0.06);
    project.cub("reconcile").ok();
    assert_eq!(project.entry("a")["cost_usd"], 0.06);
}
