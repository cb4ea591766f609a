//! Ends a command if cub is killed, on systems that have no signal for a parent's death.

use std::io;
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;

/// A shell that waits for the end of a pipe which only this process holds.
pub struct Watchdog(Child);

impl Watchdog {
    /// Drop it before `leader` is reaped, after which that id can become another's.
    pub fn over(leader: Pid) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read -r _; kill -s TERM -- "-$0""#, &leader.as_raw_pid().to_string()]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        super::isolate(&mut shell).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;
    use crate::base::process::isolate;

    #[test]
    fn it_ends_the_command_only_when_its_pipe_is_closed_from_under_it() {
        for is_killed in [true, false] {
            let mut child = isolate(Command::new("cat").stdin(Stdio::piped())).spawn().unwrap();
            let mut watchdog = Watchdog::over(Pid::from_child(&child)).unwrap();
            if is_killed {
                drop(watchdog.0.stdin.take());
                watchdog.0.wait().unwrap();
            }
            drop(watchdog);
            assert_eq!(child.wait().unwrap().signal(), is_killed.then_some(libc::SIGTERM));
        }
    }
}
