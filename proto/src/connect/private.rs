//! Starts a daemon that serves one client, and shares its environment, sandbox and lifetime.

use std::process::{Command, Stdio};

use tonic::transport::Channel;

use crate::endpoint::{daemon_program, missing_daemon};
use crate::{Failure, Result, Store, pipe};

/// Starts a private daemon. It leaves when the last clone of the channel is dropped.
pub async fn private(store: &Store) -> Result<Channel> {
    private_command(store, |_| {}).await
}

/// As [`private`], with a chance to adjust the daemon's command, such as its process group.
pub async fn private_command(store: &Store, adjust: impl FnOnce(&mut Command)) -> Result<Channel> {
    let program = daemon_program()?;
    let mut command = Command::new(&program);
    command.arg("--stdio").arg("--store").arg(store.address());
    adjust(&mut command);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| missing_daemon(&program, &error))?;
    let (Some(incoming), Some(outgoing)) = (child.stdout.take(), child.stdin.take()) else {
        return Err(Failure::unavailable("the daemon has no pipes"));
    };
    reap(child);
    super::channel_over(Box::new(pipe::join(incoming.into(), outgoing.into())?), None).await
}

/// Keeps a client that lives long, such as the dashboard, from collecting zombies.
pub(super) fn reap(mut child: std::process::Child) {
    let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || child.wait());
}
