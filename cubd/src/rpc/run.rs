//! Starts a run, and follows its log.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cub_proto::Result;
use cub_proto::methods::{READ_RUN_LOG, START_RUN};
use cub_proto::v1::{ReadRunLogRequest, RunEvent, StartRunRequest};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::backend::{crashed, spawn};
use super::table::Table;
use super::{Backend, Events};
use crate::services::run;
use crate::store::runs::RunFolder;

const FOLLOW_EVERY: Duration = Duration::from_millis(100);

pub fn add(table: &mut Table) {
    table.stream(START_RUN, start_run);
    table.stream(READ_RUN_LOG, read_run_log);
}

async fn start_run(backend: Backend, request: StartRunRequest) -> Result<Events<RunEvent>> {
    backend.require_private()?;
    // Away from the terminal, Ctrl-C, Ctrl-Z and a hangup reach only the client.
    let _ = rustix::process::setsid();
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    // Unbounded, so that a client that stops reading cannot hold up a budget or a time limit.
    let (sender, receiver) = mpsc::unbounded_channel();
    let aborted = Arc::new(AtomicBool::new(false));
    let (attached, events, abort) = (!request.detach, sender.clone(), Arc::clone(&aborted));
    let mut running = backend.background(move |project| {
        let tell = |event| drop(events.send(Ok(event)));
        if let Err(failure) = run::start(project, &request, &aborted, &tell) {
            let _ = events.send(Err(failure));
        }
    });
    let busy = backend.life.busy();
    spawn(async move {
        let _busy = busy;
        let ended = tokio::select! {
            ended = &mut running => Some(ended),
            () = sender.closed(), if attached => None,
            _ = terminate.recv() => None,
            _ = interrupt.recv() => None,
        };
        abort.store(true, Ordering::Relaxed);
        let ended = match ended {
            Some(ended) => ended,
            None => running.await,
        };
        if let Err(panic) = ended {
            let _ = sender.send(Err(crashed(panic)));
        }
    });
    Ok(Events::new(receiver))
}

async fn read_run_log(
    backend: Backend,
    request: ReadRunLogRequest,
) -> Result<ReceiverStream<Result<RunEvent>>> {
    let ReadRunLogRequest { run_id, follow } = request;
    let folder = backend.answer(move |project| RunFolder::find(project, &run_id)).await?;
    let (sender, receiver) = mpsc::channel(64);
    let life = backend.life.clone();
    spawn(async move {
        let mut offset = 0;
        loop {
            // Asked first, so that the last events are read after the run has ended.
            let more_to_come = follow && folder.is_live();
            match folder.events_since(&mut offset) {
                Ok(events) => {
                    for event in events {
                        let _ = sender.send(Ok(event)).await;
                    }
                }
                Err(failure) => return drop(sender.send(Err(failure)).await),
            }
            tokio::select! {
                () = tokio::time::sleep(FOLLOW_EVERY), if more_to_come => {}
                () = sender.closed(), if more_to_come => return,
                () = life.stopped(), if more_to_come => return,
                else => return,
            }
        }
    });
    Ok(ReceiverStream::new(receiver))
}
