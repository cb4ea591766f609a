//! Counts of tasks and labels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cub_proto::v1::{CountTasksRequest, CountTasksResponse, LabelCount, ListLabelsResponse};

use crate::base::clock;
use crate::services::backlog::Backlog;

pub fn count_tasks(backlog: &Backlog, request: &CountTasksRequest) -> CountTasksResponse {
    let mut closed_by_day = BTreeMap::new();
    if request.with_closed_by_day {
        let closed = backlog.tasks().iter().filter(|task| task.is_closed() && !task.is_epic());
        for closed_at in
            closed.filter_map(|task| task.closed_at.or_else(|| task.details().updated_at))
        {
            *closed_by_day.entry(clock::local_date(closed_at).to_string()).or_default() += 1;
        }
    }
    CountTasksResponse {
        counts: Some(backlog.counts()),
        closed_by_day,
        warnings: backlog.warnings.clone(),
    }
}

pub fn list_labels(backlog: &Backlog) -> ListLabelsResponse {
    let mut counts: BTreeMap<&String, u32> = BTreeMap::new();
    for label in backlog.tasks().iter().flat_map(|task| BTreeSet::from_iter(&task.labels)) {
        *counts.entry(label).or_default() += 1;
    }
    let mut labels: Vec<_> = counts
        .into_iter()
        .map(|(label, tasks)| LabelCount { label: label.clone(), tasks })
        .collect();
    labels.sort_by_key(|label| Reverse(label.tasks));
    ListLabelsResponse { labels, warnings: backlog.warnings.clone() }
}
