//! Serves `RunService`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cub_proto::Failure;
use cub_proto::v1::{
    ListRunsResponse, ReadRunLogRequest, RunEvent, StartRunRequest, StopRunsResponse,
};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::service::service;
use super::{Answer, Events};
use crate::services::run;
use crate::store::runs::RunFolder;

const FOLLOW_EVERY: Duration = Duration::from_millis(100);

service!(run_service_server::RunService |project, request, now| {
    preview_run(StartRunRequest) -> PreviewRunResponse, private = run::preview(project, &request);
    list_runs(ListRunsRequest) -> ListRunsResponse =
        Ok(ListRunsResponse { runs: run::list(project, &request)? });
    stop_runs(StopRunsRequest) -> StopRunsResponse =
        Ok(StopRunsResponse { run_ids: run::stop(project, &request.run_id, request.now)? });
    lanes(LanesRequest) -> LanesResponse, private = if request.remove {
        run::remove_lanes(project, request.force)
    } else {
        run::list_lanes(project)
    };
} {
    type StartRunStream = Events<RunEvent>;

    async fn start_run(&self, request: Request<StartRunRequest>) -> Answer<Self::StartRunStream> {
        self.require_private()?;
        let request = request.into_inner();
        // Away from the terminal, Ctrl-C, Ctrl-Z and a hangup reach only the client.
        let _ = rustix::process::setsid();
        let mut terminate = signal(SignalKind::terminate()).map_err(Failure::from)?;
        let mut interrupt = signal(SignalKind::interrupt()).map_err(Failure::from)?;

        // Unbounded, so that a client that stops reading cannot hold up a budget or a time limit.
        let (sender, receiver) = mpsc::unbounded_channel();
        let aborted = Arc::new(AtomicBool::new(false));
        let (attached, events, abort) = (!request.detach, sender.clone(), Arc::clone(&aborted));
        let mut running = self.background(move |project| {
            run::start(project, &request, &aborted, &|event| drop(events.send(Ok(event))))
        });
        let busy = self.life.busy();
        tokio::spawn(async move {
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
            let crashed =
                |panic| Err(Failure::other(format!("the run hit a fault of its own: {panic}")));
            if let Err(failure) = ended.unwrap_or_else(crashed) {
                let _ = sender.send(Err(failure.into()));
            }
        });
        Ok(Response::new(Events::new(receiver)))
    }

    type ReadRunLogStream = ReceiverStream<Result<RunEvent, Status>>;

    async fn read_run_log(&self, request: Request<ReadRunLogRequest>) -> Answer<Self::ReadRunLogStream> {
        let ReadRunLogRequest { run_id, follow } = request.into_inner();
        let folder =
            self.answer(move |project| RunFolder::find(project, &run_id)).await?.into_inner();
        let (sender, receiver) = mpsc::channel(64);
        let life = self.life.clone();
        tokio::spawn(async move {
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
                    Err(failure) => return drop(sender.send(Err(failure.into())).await),
                }
                tokio::select! {
                    () = tokio::time::sleep(FOLLOW_EVERY), if more_to_come => {}
                    () = sender.closed(), if more_to_come => return,
                    () = life.stopped(), if more_to_come => return,
                    else => return,
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }
});
