//! A child and whatever it started.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use super::Tag;
use super::watchdog::Watchdog;

/// Linux shows the environment of every process, and signals a child when its parent dies.
const IS_LINUX: bool = cfg!(target_os = "linux");
/// Elsewhere, a system shell can be told for ours only while it has its parent.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Dropping it early, as a panic would, ends them all.
pub struct Family {
    pub child: Child,
    leader: Pid,
    tag: Tag,
    sessions: Vec<i32>,
    looked_at: Instant,
    watchdog: Option<Watchdog>,
    reaped: bool,
}

impl Family {
    /// The child leads a session, and has the tag.
    pub fn of(child: Child, tag: Tag) -> Self {
        let leader = Pid::from_child(&child);
        let watchdog = if IS_LINUX { None } else { Watchdog::over(leader).ok() };
        let (sessions, looked_at) = (vec![leader.as_raw_pid()], Instant::now());
        Self { child, leader, tag, sessions, looked_at, watchdog, reaped: false }
    }

    pub fn keep_track(&mut self) {
        if !IS_LINUX && self.looked_at.elapsed() > LOOK_EVERY {
            // An empty session is forgotten, since its id can become another's.
            self.sessions = self.tag.sessions(&self.sessions);
            self.sessions.push(self.leader.as_raw_pid());
            self.looked_at = Instant::now();
        }
    }

    pub fn ask_to_stop(&self) {
        self.tag.signal(Some(self.leader), &self.sessions, Signal::TERM);
    }

    pub fn kill(&self) {
        self.tag.kill_with(Some(self.leader), &self.sessions);
    }

    pub fn reap(&mut self) -> io::Result<ExitStatus> {
        (self.reaped, self.watchdog) = (true, None);
        self.child.wait()
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        if !self.reaped {
            self.kill();
            let _ = self.reap();
        }
    }
}
