//! Serves `DaemonService`.

use std::sync::atomic::Ordering;

use cub_proto::time::to_wire;
use cub_proto::v1::daemon_service_server::DaemonService;
use cub_proto::v1::{
    Change, DaemonInfo, GetDaemonRequest, StopDaemonRequest, StopDaemonResponse, WatchRequest,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::watcher::EVERYTHING;
use super::{Answer, Backend};

#[tonic::async_trait]
impl DaemonService for Backend {
    async fn get_daemon(&self, _: Request<GetDaemonRequest>) -> Answer<DaemonInfo> {
        Ok(Response::new(DaemonInfo {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            store: self.project.store().path().display().to_string(),
            started_at: Some(to_wire(self.started_at)),
            notified: self.watcher.notified.load(Ordering::SeqCst),
        }))
    }

    async fn stop_daemon(&self, _: Request<StopDaemonRequest>) -> Answer<StopDaemonResponse> {
        self.life.stop();
        Ok(Response::new(StopDaemonResponse {}))
    }

    type WatchStream = ReceiverStream<Result<Change, Status>>;

    async fn watch(&self, _: Request<WatchRequest>) -> Answer<Self::WatchStream> {
        let mut changes = self.watcher.subscribe();
        let life = self.life.clone();
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            let mut change = EVERYTHING;
            while sender.send(Ok(change)).await.is_ok() {
                change = tokio::select! {
                    // A reader that fell behind has missed something, but cannot know what.
                    next = changes.recv() => next.unwrap_or(EVERYTHING),
                    () = sender.closed() => break,
                    () = life.stopped() => break,
                };
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }
}
