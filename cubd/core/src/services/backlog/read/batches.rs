//! A whole list, a few tasks at a time, so that its reader need not wait for the last.

use cub_proto::v1::stream_tasks_request::List;
use cub_proto::v1::{StreamTasksRequest, TaskBatch};
use cub_proto::{Failure, Result};

use super::Filter;
use super::blocked::blocked_rows;
use super::list::{all_rows, ready_rows};
use crate::services::backlog::Backlog;

const BATCH: usize = 500;

pub fn batches(
    backlog: &Backlog,
    request: &StreamTasksRequest,
) -> Result<impl Iterator<Item = TaskBatch>> {
    let filter = |wanted: &Option<_>| Filter::new(backlog, wanted.as_ref());
    let mut rows =
        match request.list.as_ref().ok_or_else(|| Failure::usage("no list was named"))? {
            List::All(it) => backlog.counted(all_rows(backlog, &filter(&it.filter)?, it), it.limit),
            List::Ready(it) => {
                backlog.counted(ready_rows(backlog, &filter(&it.filter)?, it), it.limit)
            }
            List::Blocked(it) => {
                backlog.counted(blocked_rows(backlog, &filter(&it.filter)?, it), it.limit)
            }
        }
        .into_iter();
    let mut warnings = Some(backlog.warnings.clone());
    Ok(std::iter::from_fn(move || {
        let tasks = Vec::from_iter(rows.by_ref().take(BATCH).map(|task| task.to_wire()));
        let warnings = warnings.take().or_else(|| tasks.first().map(|_| Vec::new()))?;
        Some(TaskBatch { tasks, warnings })
    }))
}
