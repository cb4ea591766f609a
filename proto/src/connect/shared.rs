//! Finds the shared daemon of a store, and starts it when there is none.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use interprocess::local_socket::tokio::{Stream, prelude::*};
use interprocess::local_socket::{ConnectOptions, GenericFilePath};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe::Receiver;
use tokio::time::{Instant, sleep, timeout};
use tonic::transport::Channel;

use crate::endpoint::{Endpoint, daemon_program, missing_daemon, own_uid};
use crate::{Failure, Result, Store, env};

/// How long a daemon may take to greet a client before it counts as frozen.
const GREETING: Duration = Duration::from_secs(3);
/// How long a daemon may ignore a ping during a call.
const PATIENCE: Duration = Duration::from_secs(6);
const STARTUP: Duration = Duration::from_secs(8);

/// All that the shared daemon inherits. Keys and git's variables stay with the caller.
const INHERITED: [&str; 11] = [
    "PATH",
    "HOME",
    "XDG_CONFIG_HOME",
    "TZ",
    "TZDIR",
    env::RUNTIME_DIR,
    env::IDLE_SECONDS,
    env::GIT_SECONDS,
    env::LOG,
    env::MACHINE,
    env::NOW,
];

/// What is at an endpoint.
pub enum Probe {
    Serving(Channel),
    /// Nothing listens, so a daemon may be started.
    Absent,
    /// A daemon holds the socket and does not answer.
    Frozen,
}

/// Looks for a daemon without starting one. Fails where sockets are refused or unsafe.
pub async fn probe(endpoint: &Endpoint) -> Result<Probe> {
    open(endpoint, true).await
}

/// As [`probe`], but a daemon that is frozen or dying may pass for one that serves. That spares a
/// round trip to a caller that has a deadline, and whose call can safely be made again.
pub async fn dial(endpoint: &Endpoint) -> Result<Probe> {
    open(endpoint, false).await
}

async fn open(endpoint: &Endpoint, needs_greeting: bool) -> Result<Probe> {
    endpoint.secure_folder()?;
    let socket = endpoint.socket();
    let refused = |error: std::io::Error| {
        Failure::unavailable(format!("cannot use the socket {}: {error}", socket.display()))
            .hint("Set CUB_DAEMON=off to work without the shared daemon")
    };
    let name = socket.as_path().to_fs_name::<GenericFilePath>().map_err(refused)?;
    let greeted = timeout(GREETING, async {
        let stream: Stream = ConnectOptions::new().name(name).connect_tokio().await?;
        if stream.peer_creds()?.euid() != Some(own_uid()) {
            return Err(std::io::Error::other("another user listens on it"));
        }
        // The kernel accepts for a frozen or dying daemon too. A live one speaks first, so wait
        // for that before sending a write whose fate could not be known.
        let mut stream = BufReader::new(stream);
        if needs_greeting && stream.fill_buf().await?.is_empty() {
            return Err(ErrorKind::ConnectionReset.into());
        }
        Ok(stream)
    });
    match greeted.await {
        Ok(Ok(stream)) => {
            super::channel_over(Box::new(stream), Some(PATIENCE)).await.map(Probe::Serving)
        }
        Ok(Err(error)) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
                Ok(Probe::Absent)
            }
            // Its queue of waiting clients is full.
            ErrorKind::WouldBlock => Ok(Probe::Frozen),
            _ => Err(refused(error)),
        },
        Err(_) => Ok(Probe::Frozen),
    }
}

/// Reaches the shared daemon, starting it if needed.
pub async fn shared(store: &Store) -> Result<Channel> {
    let program = daemon_program()?;
    let endpoint = Endpoint::of(store, &program)?;
    let deadline = Instant::now() + STARTUP;
    let mut pause = Duration::ZERO;
    loop {
        match probe(&endpoint).await? {
            Probe::Serving(channel) => return Ok(channel),
            Probe::Absent if Instant::now() < deadline => {}
            Probe::Absent | Probe::Frozen => {
                return Err(Failure::unavailable("the daemon does not answer")
                    .hint("See `cub daemon status`, or set CUB_DAEMON=off to work without it"));
            }
        }
        // The lock's holder is about to listen or about to leave.
        if is_locked(&endpoint.lock()) {
            pause = (pause * 2).clamp(Duration::from_millis(1), Duration::from_millis(50));
            sleep(pause).await;
        } else {
            timeout(STARTUP, start(store, &program)).await.unwrap_or(Ok(()))?;
        }
    }
}

fn is_locked(path: &Path) -> bool {
    std::fs::File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// Starts a daemon and waits until it listens or gives way to another. On its standard output it
/// says why it failed, or nothing.
async fn start(store: &Store, program: &Path) -> Result<()> {
    let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut child = Command::new(program)
        .arg("--detach")
        .arg("--store")
        .arg(store.address())
        .env_clear()
        .envs(inherited)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| missing_daemon(program, &error))?;
    let report = child.stdout.take();
    super::private::reap(child);
    let mut reason = String::new();
    if let Some(report) = report {
        Receiver::from_owned_fd(report.into())?.read_to_string(&mut reason).await?;
    }
    if reason.is_empty() {
        return Ok(());
    }
    Err(Failure::unavailable(format!("the daemon cannot start: {}", reason.trim()))
        .hint("Set CUB_DAEMON=off to work without it"))
}
