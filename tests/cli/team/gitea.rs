//! A fleet against a real Gitea on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use itertools::Itertools;
use serde_json::{Value, json};

use super::fleet::{FLEET, LANDING, WORK, all_run, cost, finished};
use super::machines::Machines;
use crate::support::{finish, wait_until};

const TASKS: usize = 40;

fn tool(name: &str) -> PathBuf {
    let folder = std::env::var_os("CUB_FORGE").expect("set CUB_FORGE, as .ci/install-forge says");
    PathBuf::from(folder).join("bin").join(name)
}

struct Gitea(Child);

impl Drop for Gitea {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Five layers of eight tasks, each of which waits for two of the layer before.
fn team(settings: Value, agent: &str) -> (Gitea, Machines) {
    let task = |at: usize| match at.checked_sub(8) {
        Some(above) => format!("t{at}<t{above},t{}", above / 8 * 8 + (above + 1) % 8),
        None => format!("t{at}"),
    };
    let team = Machines::without_remote(&(0..TASKS).map(task).join(" "), settings, agent);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let folder = team.top().join("gitea");
    team.write(
        folder.join("custom/conf/app.ini"),
        format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
             [security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n\
             [repository]\nENABLE_PUSH_CREATE_USER = true\n"
        ),
    );
    let gitea = |arguments: &str| {
        let mut command = Command::new(tool("gitea"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &folder);
        command.env("USER", "git").env("GITEA_WORK_DIR", &folder).args(arguments.split(' '));
        command
    };
    finish(&mut gitea("migrate"), b"").ok();
    let user = "admin user create --username team --password made-up-word --email team@example.com --must-change-password=false";
    finish(&mut gitea(user), b"").ok();
    let token = finish(
        &mut gitea("admin user generate-access-token --username team --scopes all --raw"),
        b"",
    )
    .ok();
    let server = Gitea(gitea("web").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_until("Gitea listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    let url =
        format!("http://team:{}@127.0.0.1:{port}/team/shop.git", token.lines().last().unwrap());
    team.git(&format!("push -q {url} main"));
    team.start_team(&url);
    (server, team)
}

#[test]
#[ignore = "needs Gitea in CUB_FORGE"]
fn four_machines_finish_forty_tasks_and_pay_for_each_once() {
    let (_server, team) = team(json!({"poll_seconds": 1}), WORK);
    let runs = all_run(&["w", "x", "y", "z"].map(|name| team.add(name)), FLEET);
    let started = team.started();
    assert_eq!((started.split(' ').count(), started.split(' ').unique().count()), (TASKS, TASKS));
    assert!(runs.iter().all(|run| !run.attempts().is_empty()));
    assert_eq!(cost(&finished(&team)), 0.25 * TASKS as f64);
}

#[test]
#[ignore = "needs Gitea in CUB_FORGE"]
fn every_task_lands_once_though_machines_die_are_cut_off_and_lose_replies() {
    let agent = format!(
        r#"case $CUB_MACHINE in
killed) kill -9 $PPID; exit ;;
cut) [ -e "$HOME/cut.task" ] || {{ touch "$HOME/cut.offline"; echo "$id" > "$HOME/cut.task"; }} ;;
esac
{WORK}"#
    );
    let (_server, team) = team(json!({"poll_seconds": 1, "lease_minutes": {"run": 0.5}}), &agent);
    let [killed, dying, cut, deaf, well] =
        ["killed", "dying", "cut", "deaf", "well"].map(|it| team.add(it));
    deaf.fault("loses", LANDING);
    dying.fault("loses", LANDING);
    dying.fault("dies", "");
    std::thread::scope(|scope| {
        for machine in [&killed, &dying] {
            scope.spawn(|| machine.cub("run --push --wait").fails(1));
        }
        let cut_off = scope.spawn(|| cut.run(FLEET, 0));
        for machine in [&deaf, &well] {
            scope.spawn(|| machine.run(FLEET, 0));
        }
        let is_taken_over = || {
            let task = team.note("cut.task");
            team.started().split(' ').filter(|id| *id == task.trim()).count() == 2
        };
        // Longer than one wait of a test.
        for _ in 0..1200 {
            if !is_taken_over() {
                std::thread::sleep(std::time::Duration::from_millis(250));
            }
        }
        cut.recover("offline");
        assert!(cut_off.join().unwrap().attempts().contains(":lease_lost"));
    });
    assert!(deaf.note("lost").exists() && dying.note("lost").exists());
    // The killed agent reported nothing, and the one that was cut off was paid in vain.
    assert_eq!(cost(&finished(&team)), 0.25 * (TASKS + 1) as f64);
}

#[test]
#[ignore = "needs actionlint in CUB_FORGE"]
fn the_workflows_pass_actionlint() {
    let workflows =
        ["docs/examples/fleet.yml", ".github/workflows/test.yml", ".github/workflows/release.yml"];
    let mut actionlint = Command::new(tool("actionlint"));
    finish(actionlint.args(workflows).current_dir(env!("CARGO_MANIFEST_DIR")), b"").ok();
}
