use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, Transport};

/// Runs `clients` at once, every other one over each transport.
fn crowd<T: Send>(clients: usize, work: impl Fn(usize, Transport) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..clients)
            .map(|client| scope.spawn(move || work(client, Transport::BOTH[client % 2])))
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn cub_as(sandbox: &Sandbox, client: usize, transport: Transport, arguments: &str) -> Outcome {
    sandbox.cub_with(arguments, |command| {
        command.env("CUB_DAEMON", transport.mode()).env("USER", format!("racer{client}."));
    })
}

#[test]
fn every_acknowledged_write_of_64_writers_survives_killed_daemons() {
    let sandbox = Sandbox::new(Transport::Socket);
    let done = AtomicBool::new(false);
    let (outcomes, kills) = thread::scope(|scope| {
        let killer = scope.spawn(|| {
            let mut kills = 0;
            while !done.load(Ordering::SeqCst) {
                let status: Value =
                    serde_json::from_str(&sandbox.cub("daemon status --json").stdout)
                        .unwrap_or_default();
                if let Some(pid) = status["pid"].as_i64().and_then(|pid| Pid::from_raw(pid as i32))
                {
                    kills += usize::from(kill_process(pid, Signal::KILL).is_ok());
                }
                thread::sleep(std::time::Duration::from_millis(fastrand::u64(50..400)));
            }
            kills
        });
        let outcomes = crowd(64, |client, transport| {
            (0..4)
                .map(|round| {
                    cub_as(
                        &sandbox,
                        client,
                        transport,
                        &format!("task create w{client}-{round} --json"),
                    )
                })
                .collect::<Vec<_>>()
        });
        done.store(true, Ordering::SeqCst);
        (outcomes, killer.join().unwrap())
    });

    let stored: Vec<String> =
        sandbox.stored_tasks().iter().map(|task| task["title"].to_string()).collect();
    let (acknowledged, lost): (Vec<_>, Vec<_>) =
        outcomes.into_iter().flatten().partition(|outcome| outcome.code == 0);
    assert!(kills > 0 && acknowledged.len() >= 128, "{kills} kills, {} writes", acknowledged.len());
    assert_eq!(BTreeSet::from_iter(&stored).len(), stored.len(), "a write was applied twice");
    for outcome in acknowledged {
        assert!(stored.contains(&outcome.json()["title"].to_string()));
    }
    for outcome in lost {
        assert!(outcome.code == 1 && outcome.stderr.contains("daemon"), "{outcome}");
    }
}

#[test]
fn thirty_two_cold_clients_leave_one_daemon() {
    let sandbox = Sandbox::new(Transport::Socket);
    for outcome in crowd(32, |_, _| sandbox.cub("status")) {
        outcome.ok();
    }
    assert_eq!(sandbox.cub("daemon logs").ok().matches("started").count(), 1);
    assert_eq!(sandbox.runtime_files("sock").len(), 1);
}

#[test]
fn of_many_racers_one_wins_and_the_others_learn_who() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks([json!({"id": "t-1"})]);
    let outcomes =
        crowd(24, |client, transport| cub_as(&sandbox, client, transport, "task claim t-1"));
    let winners: Vec<usize> = (0..24).filter(|client| outcomes[*client].code == 0).collect();
    assert_eq!(winners.len(), 1);
    for loser in outcomes.into_iter().filter(|outcome| outcome.code != 0) {
        assert!(loser.fails(1).contains(&format!("already claimed by racer{}.", winners[0])));
    }
}

#[test]
fn racers_for_the_next_task_each_get_their_own() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks((0..12).map(|number| json!({"id": format!("t-{number}")})));
    let outcomes = crowd(16, |client, transport| {
        cub_as(&sandbox, client, transport, "task claim --next --json")
    });
    let won: Vec<String> = outcomes
        .into_iter()
        .filter(|outcome| outcome.code == 0)
        .map(|outcome| outcome.json()["id"].to_string())
        .collect();
    assert_eq!((won.len(), BTreeSet::from_iter(&won).len()), (12, 12));
}
