//! Counts of tasks and labels.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cub_proto::v1::{CountTasksRequest, CountTasksResponse, LabelCount, ListLabelsResponse};
use itertools::Itertools;

use crate::base::{Ordered, clock};
use crate::model::task::Task;
use crate::services::backlog::Backlog;

pub fn count_tasks(backlog: &Backlog, request: &CountTasksRequest) -> CountTasksResponse {
    let is_wanted =
        |task: &&Task| request.with_closed_by_day && task.is_closed() && !task.is_epic();
    let closed = backlog.tasks().iter().filter(is_wanted);
    let times = closed.filter_map(|task| task.closed_at.or_else(|| task.details().updated_at));
    let by_day = times.counts_by(clock::local_date).into_iter();
    CountTasksResponse {
        counts: Some(backlog.counts()),
        closed_by_day: by_day.map(|(day, tasks)| (day.to_string(), tasks as u32)).collect(),
        warnings: backlog.warnings.clone(),
    }
}

pub fn list_labels(backlog: &Backlog) -> ListLabelsResponse {
    let counts = backlog.tasks().iter().flat_map(|task| BTreeSet::from_iter(&task.labels)).counts();
    let sorted = counts.into_iter().ordered_by_key(|&(label, tasks)| (Reverse(tasks), label));
    let wire =
        |(label, tasks): (&String, _)| LabelCount { label: label.clone(), tasks: tasks as u32 };
    ListLabelsResponse { labels: sorted.map(wire).collect(), warnings: backlog.warnings.clone() }
}
