//! Tells that a process has ended, where that can be known.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    /// Where the id has its meaning, if the process was seen there. Sandboxes have ids of their own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    scope: String,
    /// Tells it from a later process with the same id.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    started: String,
}

impl Identity {
    /// An id that nobody has looked up, so that its process is never known to be gone.
    pub fn unseen(pid: u32) -> Self {
        Self { pid, scope: String::new(), started: String::new() }
    }

    pub fn look_up(pid: u32) -> Self {
        match scope().zip(started(pid)) {
            Some((scope, started)) => Self { pid, scope, started },
            None => Self::unseen(pid),
        }
    }

    pub fn is_gone(&self) -> bool {
        scope().is_some_and(|scope| scope == self.scope)
            && started(self.pid).is_none_or(|started| started != self.started)
    }
}

#[cfg(target_os = "linux")]
fn scope() -> Option<String> {
    static SCOPE: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(|| {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
        // Another user's processes may be hidden.
        let user = rustix::process::getuid().as_raw();
        Some(format!("{:.8} {} {user}", boot.trim(), namespace.display()))
    });
    SCOPE.clone()
}

#[cfg(target_os = "linux")]
fn started(pid: u32) -> Option<String> {
    Some(super::sweep::system::stat(&pid.to_string())?.start.to_string())
}

#[cfg(not(target_os = "linux"))]
fn scope() -> Option<String> {
    Some(rustix::system::uname().nodename().to_string_lossy().into_owned())
}

#[cfg(not(target_os = "linux"))]
fn started(pid: u32) -> Option<String> {
    let pid = rustix::process::Pid::from_raw(pid.try_into().ok()?)?;
    (rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)).then(String::new)
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn only_a_process_that_was_seen_alive_is_known_to_be_gone() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let seen = Identity::look_up(child.id());
        assert!(!seen.is_gone());
        child.wait().unwrap();
        assert!(seen.is_gone());
        assert!(!Identity::look_up(child.id()).is_gone());
        assert!(!Identity { scope: "a sandbox".into(), ..seen }.is_gone());
    }
}
