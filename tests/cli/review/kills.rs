//! Kills `approve` and `reject` at each step in turn.

use serde_json::json;

use super::{inbox, project};
use crate::run::stand_in::StandIn;
use crate::support::wait_until;

/// Kills the daemon before or after the Nth command of git that changes something.
const KILLING_GIT: &str = r#"
PATH=${PATH#*:}
case "$*" in *--no-optional-locks*) exec git "$@";; esac
step() {
    [ -e "$HOME/steps-left" ] || return 0
    left=$(cat "$HOME/steps-left"); echo $((left - 1)) > "$HOME/steps-left"
    [ $left != 0 ] || { rm "$HOME/steps-left"; kill -9 $PPID; exit 1; }
}
step; git "$@"; code=$?; step; exit $code"#;

/// `killed` runs the command, and says whether it got as far as that step.
fn at_every_step(command: &str, killed: impl Fn(&StandIn, usize) -> bool) {
    let project = project("a b c", "a", json!({}), "finish");
    // As `cub init` has it, since a kill can leave a draft behind.
    project.write(".git/info/exclude", ".cub-*.tmp\n");
    project.run("--name r", 0);
    let commits = project.git("rev-list --all");
    let is_approval = command.contains("approve");
    project.sh("mkdir ../pristine && cp -a . ../pristine/demo && cp -a ~/.cache ../pristine").ok();
    for step in 0.. {
        let restore = "find . -mindepth 1 -delete && cp -a ../pristine/demo/. . && rm -r ~/.cache && cp -a ../pristine/.cache ~";
        project.sh(restore).ok();
        if !killed(&project, step) {
            return assert!(step >= 10, "only {step} steps were seen");
        }
        let require_every_commit = || {
            let kept = project.git("rev-list --branches");
            assert!(commits.lines().all(|commit| kept.contains(commit)), "at step {step}");
        };
        require_every_commit();
        // No task is closed before its work has landed, or open while that is still there.
        let (id, file) = if is_approval { ("a", "a.txt") } else { ("b", "b.txt") };
        let is_closed = project.state(id) == "closed";
        assert!(is_closed != is_approval || project.has(file) == is_approval, "at step {step}");

        if is_approval || is_closed {
            project.cub(command).ok();
            project.assert_clean();
        }
        require_every_commit();
        let (files, waiting) = match is_approval {
            true => ("a.txt\nb.txt\nc.txt\n", "b:landed c:landed"),
            false => ("c.txt\n", "a:review c:landed"),
        };
        assert_eq!(
            (&*project.git("ls-files *.txt"), &*inbox(&project)),
            (files, waiting),
            "at step {step}"
        );
        let reverts = project.git("rev-list --count --grep Cub-Reverts HEAD");
        assert_eq!(reverts, if is_approval { "0\n" } else { "1\n" }, "at step {step}");
    }
}

fn around_each_git_command(command: &str) {
    at_every_step(command, |project, step| {
        project.install_script("git", KILLING_GIT);
        project.write(project.home.join("steps-left"), step.to_string());
        project.cub(command);
        std::fs::remove_file(project.top().join("bin/git")).unwrap();
        std::fs::remove_file(project.home.join("steps-left")).is_err()
    });
}

#[test]
fn approve_killed_around_each_git_command_loses_no_commit() {
    around_each_git_command("review approve a");
}

#[test]
fn reject_killed_around_each_git_command_loses_no_commit() {
    around_each_git_command("review reject b -r No");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn either_killed_at_each_write_loses_no_commit() {
    use crate::faults::interrupter::{Fault, interrupt};
    for command in ["review approve a", "review reject b -r No"] {
        at_every_step(command, |project, step| {
            interrupt(&project.root, step, Fault::Kill, || project.cub(command)).1
        });
    }
}

#[test]
fn ctrl_c_during_a_decision_ends_its_check() {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, kill_process_group};

    let check = r#"[ ! -e "$HOME/hang" ] || { sleep 600 & echo $! > "$HOME/pid"; wait; }"#;
    let project = project("a", "a", json!({"checks": {"test": check}}), "finish");
    project.run("--once", 0);
    project.write("newer", "");
    project.commit_all("Move on");
    project.write(project.home.join("hang"), "");
    let mut command = project.command("cub");
    let mut approval = command.args(["review", "approve", "a"]).process_group(0).spawn().unwrap();
    let is_running = || project.sh("ps -o stat= -p $(cat $HOME/pid) | grep -qv Z").code == 0;
    wait_until("the check runs", is_running);
    kill_process_group(Pid::from_child(&approval), Signal::INT).unwrap();
    assert!(!approval.wait().unwrap().success());
    wait_until("the check is gone", || !is_running());
    assert_eq!(inbox(&project), "a:review");
}
