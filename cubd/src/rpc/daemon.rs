//! The calls that ask about a daemon.

use std::sync::atomic::Ordering;

use cub_proto::methods::{DIAGNOSE, GET_DAEMON, STOP_DAEMON, WATCH};
use cub_proto::time::to_wire;
use cub_proto::v1::{DaemonInfo, StopDaemonResponse};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::backend::spawn;
use super::table::Table;
use super::watcher::EVERYTHING;
use crate::base::clock;
use crate::services::doctor;

pub fn add(table: &mut Table) {
    table.unary(GET_DAEMON, async |backend, _| {
        Ok(DaemonInfo {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            store: backend.project.store().path().display().to_string(),
            started_at: Some(to_wire(backend.started_at)),
            notified: backend.watcher.notified.load(Ordering::SeqCst),
        })
    });
    table.unary(STOP_DAEMON, async |backend, _| {
        backend.life.stop();
        Ok(StopDaemonResponse {})
    });
    table.unary(DIAGNOSE, async |backend, request| {
        backend.require_private()?;
        let daemon = doctor::daemon::check(backend.project.store()).await;
        backend
            .answer(move |project| Ok(doctor::diagnose(project, &request, daemon, clock::now())))
            .await
    });
    table.stream(WATCH, async |backend, _| {
        let mut changes = backend.watcher.subscribe();
        let (sender, receiver) = mpsc::channel(1);
        spawn(async move {
            let mut change = EVERYTHING;
            while sender.send(Ok(change)).await.is_ok() {
                change = tokio::select! {
                    // A reader that fell behind has missed something, but cannot know what.
                    next = changes.recv() => next.unwrap_or(EVERYTHING),
                    () = sender.closed() => break,
                    () = backend.life.stopped() => break,
                };
            }
        });
        Ok(ReceiverStream::new(receiver))
    });
}
