//! Machines that share one remote, with agents that only sleep.

use std::process::Command;

use serde_json::json;

use crate::support::{Sandbox, Transport};
use crate::timing::{row, time, time_of};

const MACHINES: usize = 8;
const TASKS: usize = 32;
const SLEEP_SECONDS: usize = 15;

struct Fleet(Sandbox);

impl Fleet {
    fn new(machines: usize, sleep_seconds: usize) -> Self {
        let sandbox = Sandbox::new(Transport::Pipe);
        let config = json!({"project_id": "gen", "checks": {"nothing": "true"}, "team": {"poll_seconds": 1, "wait_seconds": 60}});
        sandbox.write(".cub/config.json", config.to_string());
        sandbox.write_tasks((0..TASKS).map(|number| json!({"id": format!("t{number}")})));
        let result = json!({"type": "result", "subtype": "success", "total_cost_usd": 0.01});
        let work = r#"echo work > "$CUB_TASK_ID"; cub task close "$CUB_TASK_ID" >/dev/null"#;
        sandbox.install_script(
            "claude",
            &format!("cat >/dev/null; sleep {sleep_seconds}; {work}; echo '{result}'"),
        );
        sandbox.sh("git init -q && git init -q --bare ../origin.git && git remote add origin ../origin.git").ok();
        sandbox.cub("team enable").ok();
        sandbox.commit_all("Start");
        sandbox.git("push -q origin main");
        let fleet = Self(sandbox);
        for machine in 0..machines {
            fleet.0.git(&format!("clone -q ../origin.git ../m{machine}"));
            // Each fetch and each push starts one of these at the remote.
            for side in ["upload", "receive"] {
                let noted = format!(
                    r#"git config remote.origin.{side}pack 'echo >> "$HOME/calls"; git {side}-pack'"#
                );
                time(&mut fleet.on(machine, &noted));
            }
        }
        fleet
    }

    fn on(&self, machine: usize, script: &str) -> Command {
        let mut command = self.0.command("sh");
        let name = format!("m{machine}");
        command.args(["-c", script]).current_dir(self.0.top().join(&name)).env("CUB_MACHINE", name);
        command
    }

    fn run(&self, machines: usize) -> f64 {
        let run = |machine| time(&mut self.on(machine, "cub run --push --wait --harness claude"));
        let taken = time_of(|| {
            std::thread::scope(|scope| {
                (0..machines).for_each(|it| drop(scope.spawn(move || run(it))))
            });
        });
        let landed = self.0.git("-C ../origin.git log --format=%h --grep=^Cub-Task: cub/fleet");
        assert_eq!(landed.lines().count(), TASKS);
        taken
    }

    /// Since it was last asked.
    fn round_trips(&self) -> f64 {
        let calls = self.0.home.join("calls");
        let count = self.0.read(&calls).lines().count();
        self.0.write(calls, "");
        count as f64
    }
}

pub fn all() {
    let people = Fleet::new(2, 0);
    let claims =
        [(0, "cub task claim t0"), (1, "! cub task claim t0 2>&1"), (1, "cub task claim --next")];
    let trips = claims.map(|(machine, claim)| {
        time(&mut people.on(machine, claim));
        people.round_trips()
    });
    let most = trips.into_iter().fold(0.0, f64::max);
    row(
        "Round trips of a claim that wins, loses or chooses, against 2",
        (most, 2.0),
        "",
        Some(1.0),
    );

    let each = |machines| {
        let fleet = Fleet::new(machines, 0);
        (fleet.run(machines) / TASKS as f64, fleet.round_trips() / TASKS as f64)
    };
    let (many, one) = (each(MACHINES), each(1));
    row("Each task, agents that take no time: 8 machines against 1", (many.0, one.0), "ms", None);
    row("Its round trips", (many.1, one.1), "", None);

    // The single machine mostly sleeps, so it can do that meanwhile.
    let times = std::thread::scope(|scope| {
        let one = scope.spawn(|| Fleet::new(1, SLEEP_SECONDS).run(1));
        (Fleet::new(MACHINES, SLEEP_SECONDS).run(MACHINES) / 1000.0, one.join().unwrap() / 1000.0)
    });
    row(
        &format!("{TASKS} tasks of {SLEEP_SECONDS} s: 8 machines against 1"),
        times,
        "s",
        Some(0.166),
    );
}
