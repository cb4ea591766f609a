//! Finds everything that a command started.
//!
//! A process group is not enough: agent CLIs give each shell command a session of its own. So a
//! command also gets a random environment variable, which its descendants inherit. Unlike a
//! process id, that cannot come to mean someone else's process, so it is safe to store.

use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

/// How long killed processes get to disappear.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tag {
    random: u64,
    /// When the tagging process started, in clock ticks. Older processes are not looked into.
    since: u64,
}

struct Process {
    id: i32,
    parent: i32,
    ours: bool,
}

impl Tag {
    pub fn fresh() -> Self {
        Self { random: uuid::Uuid::new_v4().as_u64_pair().1, since: system::own_start() }
    }

    pub fn mark(&self, command: &mut Command) {
        command.env(self.variable(), "1");
    }

    /// The name of the variable. Each tag has its own, so that tags nest.
    pub fn variable(&self) -> String {
        format!("CUB_TAG_{:016X}", self.random)
    }

    /// Kills every marked process, and the session of `leader`, and waits until they are gone.
    pub fn kill(&self, leader: Option<Pid>) {
        let start = Instant::now();
        // Again and again, since one may fork between our look and our signal.
        while self.signal(leader, Signal::KILL) > 0 && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Returns how many processes were found.
    pub(super) fn signal(&self, leader: Option<Pid>, signal: Signal) -> usize {
        // Look first: a child whose parent has died may have nothing else that ties it to us.
        let mut processes = system::list(self, leader.map(|pid| pid.as_raw_nonzero().get()));
        let mut found = Vec::new();
        loop {
            let (ours, others): (Vec<_>, _) = processes
                .into_iter()
                .partition(|process| process.ours || found.contains(&process.parent));
            if ours.is_empty() {
                break;
            }
            found.extend(ours.iter().map(|process| process.id));
            processes = others;
        }
        if let Some(leader) = leader {
            let _ = rustix::process::kill_process_group(leader, signal);
        }
        let in_group = |pid| leader.is_some() && rustix::process::getpgid(Some(pid)).ok() == leader;
        for pid in found.iter().filter_map(|&id| Pid::from_raw(id)) {
            // A second SIGTERM would make some programs skip their cleanup.
            if pid != rustix::process::getpid() && !in_group(pid) {
                let _ = rustix::process::kill_process(pid, signal);
            }
        }
        found.len()
    }
}

#[cfg(target_os = "linux")]
pub(super) mod system {
    use super::{Process, Tag};

    pub struct Stat {
        parent: i32,
        session: i32,
        pub start: u64,
    }

    /// `None` if there is no such process, or only one that has ended and waits for its parent.
    pub fn stat(id: &str) -> Option<Stat> {
        let bytes = fs_err::read(format!("/proc/{id}/stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        // The program's name comes before these, in parentheses, and may hold anything.
        let fields: Vec<&str> = text.rsplit_once(") ")?.1.split(' ').collect();
        fields.first().filter(|state| !matches!(**state, "Z" | "X"))?;
        Some(Stat {
            parent: fields.get(1)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            start: fields.get(19)?.parse().ok()?,
        })
    }

    pub fn own_start() -> u64 {
        stat("self").map_or(0, |stat| stat.start)
    }

    pub(super) fn list(tag: &Tag, session: Option<i32>) -> Vec<Process> {
        let marker = format!("{}=", tag.variable());
        let marked = |id: i32| {
            fs_err::read(format!("/proc/{id}/environ"))
                .is_ok_and(|bytes| memchr::memmem::find(&bytes, marker.as_bytes()).is_some())
        };
        let entries = fs_err::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let id = name.parse().ok()?;
                let stat = stat(&name).filter(|stat| stat.start >= tag.since)?;
                let ours = Some(stat.session) == session || marked(id);
                Some(Process { id, parent: stat.parent, ours })
            })
            .collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Command, Process, Tag};

    pub fn own_start() -> u64 {
        0
    }

    pub fn list(tag: &Tag, group: Option<i32>) -> Vec<Process> {
        let marker = format!("{}=", tag.variable());
        let columns = "pid=,ppid=,pgid=,stat=,command=";
        let Ok(output) = Command::new("/bin/ps").args(["-xEww", "-o", columns]).output() else {
            return Vec::new();
        };
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(|line| {
                let mut fields = line.split_whitespace();
                let mut number = || fields.next()?.parse::<i32>().ok();
                let (id, parent, its_group) = (number()?, number()?, number()?);
                let ours = Some(its_group) == group || line.contains(&marker);
                (!fields.next()?.starts_with('Z')).then_some(Process { id, parent, ours })
            })
            .collect()
    }
}
