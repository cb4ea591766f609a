//! Memory, idle time and the size of the programs.

use std::time::Duration;

use crate::latency::{send_hook, tool_call};
use crate::support::backlog::Shape;
use crate::support::{Sandbox, Transport, binaries};
use crate::timing::{cub, project, row};

const HOOK_EVENTS: usize = 100_000;

pub fn memory() {
    for size in [1000, 10_000, 100_000] {
        let sandbox = project(size, Shape::Epics, Transport::Socket);
        for _ in 0..10 {
            for command in [
                "task ready --agent",
                "task blocked --agent",
                "status --agent",
                "task claim --next",
            ] {
                cub(&sandbox, command);
            }
            sandbox.git("checkout -q .cub/tasks.jsonl");
        }
        cub(&sandbox, "status --agent");
        std::thread::sleep(Duration::from_secs(2));
        let allowed = 15.0 + 3.0 * megabytes(&sandbox.root.join(".cub/tasks.jsonl"));
        row(
            &format!("Daemon memory, {size} tasks, against 15 MB + 3× the file"),
            (resident(&sandbox), allowed),
            "MB",
            Some(1.0),
        );
    }

    let sandbox = project(1000, Shape::Epics, Transport::Socket);
    cub(&sandbox, "status --agent");
    let send = |numbers: std::ops::Range<usize>| {
        for number in numbers {
            send_hook(&sandbox, &tool_call(&sandbox, "Bash", number));
        }
        resident(&sandbox)
    };
    let early = send(0..HOOK_EVENTS / 10);
    row(
        "Daemon memory after 100000 hook events, against 10000",
        (send(HOOK_EVENTS / 10..HOOK_EVENTS), early),
        "MB",
        Some(1.1),
    );

    let pid = sandbox.daemon_pid().as_raw_pid();
    std::thread::sleep(Duration::from_secs(1));
    let before = processor_time(pid);
    std::thread::sleep(Duration::from_secs(10));
    row(
        "Daemon processor time, against 10 s of idling",
        (processor_time(pid) - before, 10_000.0),
        "ms",
        Some(0.001),
    );
}

pub fn size() {
    for (program, allowed) in [("cub-hook", 2.5), ("cub", 6.0)] {
        row(
            &format!("Size of `{program}`, against its limit"),
            (megabytes(&binaries().join(program)), allowed),
            "MB",
            Some(1.0),
        );
    }
}

fn megabytes(file: &std::path::Path) -> f64 {
    file.metadata().unwrap().len() as f64 / 1e6
}

pub fn resident(sandbox: &Sandbox) -> f64 {
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", sandbox.daemon_pid().as_raw_pid()))
            .expect("this group needs Linux");
    let line = status.lines().find(|line| line.starts_with("VmRSS:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// In milliseconds, by ticks of 10.
fn processor_time(pid: i32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.split_whitespace().skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum()
}
