use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::support::{Sandbox, Transport, binaries, finish, wait_until};

fn wait_until_gone(sandbox: &Sandbox) {
    wait_until("the daemon has left", || sandbox.runtime_files("lock").is_empty());
}

#[test]
fn start_status_logs_and_stop() {
    let sandbox = Sandbox::new(Transport::Socket);
    assert!(
        sandbox
            .cub("daemon status")
            .to_string()
            .ends_with("The daemon is not running.\n[exit 1]\n")
    );
    let pid = sandbox.daemon_pid();
    assert_eq!(sandbox.cub("daemon status --json").json()["pid"], pid.as_raw_pid());
    assert_eq!(sandbox.runtime.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(sandbox.cub("daemon stop").ok(), "Stopped the daemon.\n");
    assert!(sandbox.runtime_files("sock").is_empty());
    assert!(sandbox.cub("daemon logs").ok().contains("it was asked to stop"));
    assert_eq!(sandbox.cub("daemon stop").ok(), "The daemon is not running.\n");
}

#[test]
fn it_runs_in_the_foreground_and_only_once() {
    let sandbox = Sandbox::new(Transport::Socket);
    let log = fs::File::create(sandbox.top().join("log")).unwrap();
    let mut daemon = sandbox.command("cubd").stderr(log).spawn().unwrap();
    wait_until("it listens", || sandbox.cub("daemon status").code == 0);
    assert_eq!(sandbox.daemon_pid().as_raw_pid() as u32, daemon.id());
    assert!(finish(&mut sandbox.command("cubd"), b"").fails(1).contains("already serves"));
    kill_process(sandbox.daemon_pid(), Signal::TERM).unwrap();
    assert!(daemon.wait().unwrap().success());
    assert!(sandbox.read("../log").contains("told to terminate"));
}

/// The shell waits for every writer of its pipe, so a daemon that kept one would hang this test.
#[test]
fn a_command_substitution_that_starts_the_daemon_returns() {
    let sandbox = Sandbox::new(Transport::Socket);
    let said = sandbox.sh("said=$(cub status 2>&1 7>&1); echo \"$said\"").ok();
    assert!(said.starts_with("demo. 0 tasks."), "{said}");
    sandbox.cub("daemon status").ok();
}

#[cfg(target_os = "linux")]
#[test]
fn it_inherits_no_keys_and_no_git_variables() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.set("ANTHROPIC_API_KEY", "made-up");
    sandbox.set("GIT_INDEX_FILE", "elsewhere");
    let environment =
        fs::read_to_string(format!("/proc/{}/environ", sandbox.daemon_pid().as_raw_pid())).unwrap();
    assert!(
        environment.contains("HOME=")
            && !environment.contains("API_KEY")
            && !environment.contains("GIT_")
    );
}

#[test]
fn it_leaves_when_idle() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.set("CUB_IDLE_SECONDS", "1");
    sandbox.cub("status").ok();
    wait_until_gone(&sandbox);
    assert!(sandbox.cub("daemon logs").ok().contains("it is idle"));
}

#[test]
fn it_leaves_when_its_store_is_gone() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.cub("status").ok();
    fs::remove_dir_all(sandbox.root.join(".cub")).unwrap();
    wait_until_gone(&sandbox);
    assert!(!sandbox.root.join(".cub").exists());
}

#[test]
fn a_deleted_socket_and_a_killed_daemon_are_both_replaced() {
    let sandbox = Sandbox::new(Transport::Socket);
    let id = sandbox.create("Kept");
    let first = sandbox.daemon_pid();
    fs::remove_file(&sandbox.runtime_files("sock")[0]).unwrap();
    sandbox.cub(&format!("task show {id}")).ok();
    let second = sandbox.daemon_pid();
    kill_process(second, Signal::KILL).unwrap();
    sandbox.cub(&format!("task show {id}")).ok();
    assert!(first != second && second != sandbox.daemon_pid());
}

#[test]
fn two_builds_serve_one_store_and_a_removed_build_leaves() {
    let sandbox = Sandbox::new(Transport::Socket);
    let other = sandbox.top().join("other");
    finish(
        sandbox
            .command("sh")
            .args(["-c", "mkdir ../other && cp \"$0/cub\" \"$0/cubd\" ../other"])
            .arg(binaries()),
        b"",
    )
    .ok();
    for round in 0..3 {
        sandbox.create(&format!("ours{round}"));
        sandbox.sh(&format!("../other/cub task create theirs{round}")).ok();
    }
    assert_eq!(sandbox.runtime_files("sock").len(), 2);
    assert_eq!(sandbox.cub("task counts --json").json()["total"], 6);
    fs::remove_file(other.join("cubd")).unwrap();
    wait_until("the other build has left", || sandbox.runtime_files("sock").len() == 1);
    assert!(sandbox.sh("../other/cub status").fails(1).contains("belong in one folder"));
}

#[test]
fn a_frozen_daemon_costs_only_time_and_applies_nothing_twice() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    let pid = sandbox.daemon_pid();
    kill_process(pid, Signal::STOP).unwrap();
    let required = sandbox.cub("task create Refused");
    sandbox.set("CUB_DAEMON", "auto");
    let fallen_back = sandbox.cub("task create Once");
    kill_process(pid, Signal::CONT).unwrap();

    assert!(required.fails(1).contains("does not answer"));
    assert_eq!(fallen_back.stderr, "");
    let tasks = sandbox.cub("task list --json").json();
    assert_eq!((tasks.as_array().unwrap().len(), &tasks[0]["title"]), (1, &json!("Once")));
}

#[test]
fn a_runtime_folder_that_others_can_enter_is_not_used() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.sh("mkdir -m 777 ../run").ok();
    assert!(sandbox.cub("status").fails(1).contains("chmod 700"));
    assert!(finish(&mut sandbox.command("cubd"), b"").fails(1).contains("chmod 700"));
    sandbox.set("CUB_DAEMON", "auto");
    sandbox.cub("status").ok();
    assert!(sandbox.runtime_files("sock").is_empty());
}

#[test]
fn a_300_byte_project_path_needs_no_special_case() {
    let mut sandbox = Sandbox::bare(Transport::Socket);
    sandbox.root = sandbox.root.join("a".repeat(150)).join("b".repeat(150));
    sandbox.write_tasks([json!({"id": "t-1"})]);
    let ready = sandbox.cub("task ready");
    assert_eq!(ready.stderr, "");
    assert!(ready.ok().contains("t-1"));
}

#[test]
fn neither_client_nor_shim_depends_on_the_daemon() {
    for manifest in [
        include_str!("../../../cub-client/Cargo.toml"),
        include_str!("../../../cub-client/core/Cargo.toml"),
        include_str!("../../../hook-shim/Cargo.toml"),
    ] {
        assert!(!manifest.lines().any(|line| line.starts_with("cubd")), "{manifest}");
    }
    assert!(!include_str!("../../../hook-shim/Cargo.toml").contains("clap"));
}

#[test]
fn a_private_daemon_leaves_with_its_client_in_the_middle_of_a_call() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    // It holds the call up for as long as the daemon lives.
    let gh = r#"echo $PPID > ../pid.new; mv ../pid.new ../pid
        while [ -e ../pid ] && ps -o stat= -p $PPID | grep -qv Z; do sleep 0.1; done; touch ../left"#;
    sandbox.install_script("gh", gh);
    let binding = json!({"bindings": [{"epic_id": "e", "branch_name": "b", "pr_number": 1}]});
    sandbox.write(".cub/branches.json", binding.to_string());

    let mut client = sandbox.command("cub").args(["branches", "--sync"]).spawn().unwrap();
    wait_until("the call is under way", || sandbox.top().join("pid").exists());
    client.kill().unwrap();
    client.wait().unwrap();
    wait_until("the daemon has left", || sandbox.top().join("left").exists());
}
