//! A daemon for one client, on its standard input and output.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use cub_proto::{Failure, Result, Store, env, pipe};
use tokio::sync::mpsc;

use super::connection::{self, Connection};
use super::{detach, log};
use crate::base::Project;
use crate::rpc::{self, Backend};

/// Time for a call whose client has gone to finish a write. Every write is safe to cut short.
const GRACE: Duration = Duration::from_secs(2);

pub fn run(store: Store) -> Result<()> {
    // Programs that this daemon starts must neither write into the connection nor hold it open.
    let incoming = io::stdin().as_fd().try_clone_to_owned()?;
    let outgoing = io::stdout().as_fd().try_clone_to_owned()?;
    detach::silence_standard_streams()?;
    // It shares its client's standard error, so it is quiet by default.
    if env::text(env::LOG).is_some() {
        log::to(io::stderr);
    }

    super::block_on(async {
        let pipes = pipe::join(incoming, outgoing).map_err(|error| {
            Failure::usage(format!("--stdio needs pipes for standard input and output: {error}"))
        })?;
        let backend = Backend::new(Project::new(store), true);
        let (sender, connections) = mpsc::channel(1);
        let _ = sender.send(Connection::new(pipes, backend.life.busy())).await;
        let served = tokio::select! {
            served = connection::serve(rpc::routes(&backend), connections, backend.life.quiet()) => served,
            () = backend.life.only_answering_for(GRACE) => Ok(()),
        };
        std::mem::forget(backend);
        served
    })
}
