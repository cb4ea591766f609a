//! One run: its log as it grows, and stopping it.

use axum::Json;
use axum::response::sse::{Event, Sse};
use cub_proto::Failure;
use cub_proto::methods::{READ_RUN_LOG, STOP_RUNS};
use cub_proto::v1::{ReadRunLogRequest, StopRunsRequest};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{Answer, Body, Path, Refusal, Shared};
use crate::commands::run::events;

const QUEUED_EVENTS: usize = 256;

/// The events of `cub run logs --follow --json`. It ends with the run.
pub async fn log(
    api: Shared,
    id: Path<String>,
) -> Result<Sse<ReceiverStream<Result<Event, Failure>>>, Refusal> {
    let request = ReadRunLogRequest { run_id: id?.0, follow: true };
    let mut log = api.context.read(READ_RUN_LOG, request).await?;
    let (sender, receiver) = mpsc::channel(QUEUED_EVENTS);
    tokio::spawn(async move {
        loop {
            let read = tokio::select! {
                read = log.message() => read.transpose(),
                () = sender.closed() => None,
            };
            let Some(read) = read else { return };
            let event = read.map(|event| Event::default().data(events::json(&event).to_string()));
            let _ = sender.send(event).await;
        }
    });
    Ok(Sse::new(ReceiverStream::new(receiver)))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stop {
    now: bool,
}

pub async fn stop(api: Shared, id: Path<String>, stop: Body<Stop>) -> Answer {
    let (id, now) = (id?.0, stop?.now);
    let asked = api.context.call(STOP_RUNS, StopRunsRequest { run_id: id.clone(), now }).await?;
    let message = match (asked.run_ids.is_empty(), now) {
        (true, _) => format!("{id} has ended already."),
        (false, true) => format!("Asked {id} to stop at once."),
        (false, false) => format!("Asked {id} to stop after the current work."),
    };
    Ok(Json(json!({ "message": message, "warnings": [] })))
}
