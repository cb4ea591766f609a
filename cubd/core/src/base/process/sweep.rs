//! Finds everything that a command started.
//!
//! A process group is not enough: agent CLIs give each shell command a session of its own. So a
//! command also gets a random environment variable, which its descendants inherit. Unlike a
//! process id, that cannot come to mean someone else's process, so it is safe to store.

use std::process::Command;
use std::time::{Duration, Instant};

use itertools::Itertools;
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
    session: i32,
    is_marked: bool,
}

/// The marked processes and those in `sessions`, with their descendants and all that shares a
/// session with any of those. That finds a shell whose environment is hidden, as macOS hides those
/// of its own programs. Only `own_session` was not made by the command.
fn family(mut others: Vec<Process>, sessions: &[i32], own_session: i32) -> Vec<Process> {
    let mut found: Vec<Process> = Vec::new();
    loop {
        let is_kin = |it: &Process, other: &Process| {
            it.parent == other.id || (it.session == other.session && it.session != own_session)
        };
        let more = Vec::from_iter(others.extract_if(.., |it| {
            it.is_marked
                || sessions.contains(&it.session)
                || found.iter().any(|other| is_kin(it, other))
        }));
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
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

    /// Kills every marked process, and waits until they are gone.
    pub fn kill(&self) {
        self.kill_with(None, &[]);
    }

    /// The same, with the process group of `leader` and all in `sessions`.
    pub(super) fn kill_with(&self, leader: Option<Pid>, sessions: &[i32]) {
        let start = Instant::now();
        // Again and again, since one may fork between our look and our signal.
        while self.signal(leader, sessions, Signal::KILL) > 0 && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// The sessions that the command has by now, given those that it had.
    pub(super) fn sessions(&self, known: &[i32]) -> Vec<i32> {
        let sessions = self.family(known).into_iter().map(|process| process.session);
        sessions.filter(|session| *session != session_of(None)).unique().collect()
    }

    fn family(&self, sessions: &[i32]) -> Vec<Process> {
        family(system::list(self), sessions, session_of(None))
    }

    /// Returns how many processes were found.
    pub(super) fn signal(&self, leader: Option<Pid>, sessions: &[i32], signal: Signal) -> usize {
        // Look first: a child whose parent has died may have nothing else that ties it to us.
        let found = self.family(sessions);
        if let Some(leader) = leader {
            let _ = rustix::process::kill_process_group(leader, signal);
        }
        let in_group = |pid| leader.is_some() && rustix::process::getpgid(Some(pid)).ok() == leader;
        for pid in found.iter().filter_map(|process| Pid::from_raw(process.id)) {
            // A second SIGTERM would make some programs skip their cleanup.
            if pid != rustix::process::getpid() && !in_group(pid) {
                let _ = rustix::process::kill_process(pid, signal);
            }
        }
        found.len()
    }
}

/// Of this process for `None`. rustix's call panics on the 0 that Linux gives for a session that
/// began outside a container.
#[allow(unsafe_code)]
fn session_of(id: Option<i32>) -> i32 {
    // SAFETY: it only returns a number.
    unsafe { libc::getsid(id.unwrap_or(0)) }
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

    pub(super) fn list(tag: &Tag) -> Vec<Process> {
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
                Some(Process {
                    id,
                    parent: stat.parent,
                    session: stat.session,
                    is_marked: marked(id),
                })
            })
            .collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Command, Process, Tag, session_of};

    pub fn own_start() -> u64 {
        0
    }

    pub fn list(tag: &Tag) -> Vec<Process> {
        let marker = format!("{}=", tag.variable());
        let columns = "pid=,ppid=,stat=,command=";
        let Ok(output) = Command::new("/bin/ps").args(["-xEww", "-o", columns]).output() else {
            return Vec::new();
        };
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(|line| {
                let mut fields = line.split_whitespace();
                let mut number = || fields.next()?.parse::<i32>().ok();
                let (id, parent) = (number()?, number()?);
                let (session, is_marked) = (session_of(Some(id)), line.contains(&marker));
                let is_alive = session > 0 && !fields.next()?.starts_with('Z');
                is_alive.then_some(Process { id, parent, session, is_marked })
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unmarked_process_is_found_by_its_parent_or_its_session() {
        // Id, parent, session and mark.
        let table = [
            (10, 1, 10, false), // The user's shell, and cub in it.
            (11, 10, 10, false),
            (12, 11, 10, true), // Marked, and still in that session.
            (20, 1, 20, false), // An orphaned shell, and the server that it started.
            (21, 20, 20, true),
            (22, 21, 22, false),
            (30, 1, 30, false), // A shell that was seen while it had a parent.
            (40, 1, 40, false), // Another terminal.
        ];
        let all = table.map(|(id, parent, session, is_marked)| Process {
            id,
            parent,
            session,
            is_marked,
        });
        let found = family(all.into(), &[30], 10).into_iter().map(|it| it.id);
        assert_eq!(Vec::from_iter(found.sorted()), [12, 20, 21, 22, 30]);
    }
}
