//! Tells the page what is worth asking for again.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use cub_proto::v1::Change;
use serde_json::json;
use tokio_stream::wrappers::{BroadcastStream, IntervalStream};
use tokio_stream::{Stream, StreamExt};

use super::Shared;
use crate::commands::dashboard::feed::EVERYTHING;

/// Some changes touch no file of the store: a hold ends, or a claim goes stale.
const CLOCK_TICK: Duration = Duration::from_secs(60);

pub async fn stream(api: Shared) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    // A reader that fell behind has missed changes of any kind.
    let changes = BroadcastStream::new(api.feed.changes()).map(|sent| sent.unwrap_or(EVERYTHING));
    // The first tick is at once, which catches up a page that was away.
    let ticks = IntervalStream::new(tokio::time::interval(CLOCK_TICK)).map(|_| EVERYTHING);
    Sse::new(changes.merge(ticks).map(move |Change { tasks, ledger, other }| {
        let topics = [("tasks", tasks), ("ledger", ledger), ("other", other)];
        let changed: Vec<_> = topics.iter().filter(|topic| topic.1).map(|topic| topic.0).collect();
        let outage = api.feed.outage();
        Ok(Event::default().data(json!({ "changed": changed, "outage": outage }).to_string()))
    }))
}
