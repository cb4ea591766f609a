//! Prints a list as JSON while the daemon is still sending it.

use std::sync::mpsc::{self, Receiver};

use cub_proto::call::Begun;
use cub_proto::methods::STREAM_TASKS;
use cub_proto::v1::stream_tasks_request::List;
use cub_proto::v1::{StreamTasksRequest, Task};
use cub_proto::{Failure, Result};
use serde::ser::{Error, Serialize, SerializeSeq, Serializer};

use super::json::TaskJson;
use crate::context::Context;
use crate::output::{self, Output};

pub async fn print(list: List, context: &Context) -> Result<Output> {
    let request = StreamTasksRequest { caller: context.caller(), list: Some(list) };
    let Begun { first, mut rest } = context.read(STREAM_TASKS.begun(), request).await?;
    first.iter().flat_map(|batch| &batch.warnings).for_each(|warning| output::warn(warning));
    // Unbounded, and on a thread of its own, so that a reader such as `less` holds up no daemon.
    let (sender, batches) = mpsc::channel();
    let printing = tokio::task::spawn_blocking(|| output::print_json(&Arriving(batches)));
    let mut first = first.into_iter();
    loop {
        let batch = match first.next() {
            Some(batch) => Some(batch),
            None => rest.message().await?,
        };
        let is_end = batch.is_none();
        if sender.send(batch.map(|batch| batch.tasks)).is_err() || is_end {
            break;
        }
    }
    printing.await.map_err(|panic| Failure::other(panic.to_string()))??;
    Ok(Output::none())
}

/// Batches, and then `None`. A list that breaks off gets no closing bracket, so it cannot pass for whole.
struct Arriving(Receiver<Option<Vec<Task>>>);

impl Serialize for Arriving {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        while let Some(tasks) = self.0.recv().map_err(S::Error::custom)? {
            tasks.into_iter().try_for_each(|task| list.serialize_element(&TaskJson(task)))?;
        }
        list.end()
    }
}
