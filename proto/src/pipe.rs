//! Two pipes as one connection: how a client and its private daemon talk.

use std::io;
use std::os::fd::OwnedFd;

use tokio::io::Join;
use tokio::net::unix::pipe::{Receiver, Sender};

pub type Pipes = Join<Receiver, Sender>;

pub fn join(incoming: OwnedFd, outgoing: OwnedFd) -> io::Result<Pipes> {
    Ok(tokio::io::join(Receiver::from_owned_fd(incoming)?, Sender::from_owned_fd(outgoing)?))
}
