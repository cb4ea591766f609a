//! Lists of all tasks, and of ready ones.

use std::cmp::Reverse;

use cub_proto::Result;
use cub_proto::v1::{
    ListReadyRequest, ListReadyResponse, ListTasksRequest, ListTasksResponse, StateCounts,
    TaskState,
};

use super::Filter;
use super::order::ordered;
use crate::services::backlog::{Backlog, TaskView};

const FREED_NAMED: usize = 3;

pub fn list_tasks(backlog: &Backlog, request: &ListTasksRequest) -> Result<ListTasksResponse> {
    let filter = Filter::new(backlog, request.filter.as_ref())?;
    let mut matches: Vec<TaskView> = backlog.all().filter(|task| filter.matches(task)).collect();
    let mut states = StateCounts::default();
    matches.iter().for_each(|task| states.add(task.state()));
    if request.live_first {
        let mut ready_rank = vec![0; backlog.tasks().len()];
        backlog.ready().enumerate().for_each(|(rank, task)| ready_rank[task.position] = rank);
        matches.sort_by_cached_key(|task| {
            let closed_at = task.closed_at.filter(|_| task.is_closed());
            (liveliness(task), Reverse(closed_at), task.urgency(), ready_rank[task.position])
        });
    }
    let total = matches.len() as u32;
    Ok(ListTasksResponse {
        tasks: backlog.to_wire(
            ordered(backlog, matches.into_iter(), request.order()),
            request.limit,
            request.brief,
        ),
        total,
        states: Some(states),
        epics: total - states.total(),
        best_ready: backlog.ready().find(|task| filter.matches(task)).map(|task| task.to_wire()),
        warnings: backlog.warnings.clone(),
    })
}

fn liveliness(task: &TaskView) -> u8 {
    match task.state() {
        _ if task.is_closed() => 5,
        TaskState::InProgress => 0,
        TaskState::Ready => 1,
        TaskState::Blocked => 2,
        TaskState::OnHold => 3,
        TaskState::Unspecified | TaskState::Closed => 4,
    }
}

pub fn list_ready(backlog: &Backlog, request: &ListReadyRequest) -> Result<ListReadyResponse> {
    let filter = Filter::new(backlog, request.filter.as_ref())?;
    let by_priority = || backlog.ready().filter(|task| filter.matches(task));
    let by_impact = || backlog.ready_by_impact().filter(|task| filter.matches(task));
    let highest_impact = by_impact().next().filter(|task| task.unblocks() > 0);
    let waiting =
        highest_impact.iter().flat_map(TaskView::waited_for_by).filter(|(task, _)| !task.is_epic());
    Ok(ListReadyResponse {
        tasks: if request.by_impact {
            backlog.to_wire(by_impact(), request.limit, request.brief)
        } else {
            backlog.to_wire(
                ordered(backlog, by_priority(), request.order()),
                request.limit,
                request.brief,
            )
        },
        states: Some(filter.count(backlog)),
        highest_impact_frees: waiting.take(FREED_NAMED).map(|(task, _)| task.id.clone()).collect(),
        highest_impact: highest_impact.map(|task| task.to_wire()),
        most_urgent: by_priority().next().map(|task| task.to_wire()),
        warnings: backlog.warnings.clone(),
    })
}
