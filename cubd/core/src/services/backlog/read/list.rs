//! Lists of all tasks, and of ready ones.

use std::cmp::Reverse;

use cub_proto::Result;
use cub_proto::v1::{
    ListReadyRequest, ListReadyResponse, ListTasksRequest, ListTasksResponse, StateCounts,
    TaskState,
};

use super::Filter;
use super::order::{Rows, ordered};
use crate::base::Order;
use crate::services::backlog::{Backlog, TaskView};

const FREED_NAMED: usize = 3;

pub fn list_tasks(backlog: &Backlog, request: &ListTasksRequest) -> Result<ListTasksResponse> {
    let filter = Filter::new(backlog, request.filter.as_ref())?;
    let matches = all_rows(backlog, &filter, request);
    let mut states = StateCounts::default();
    matches.iter().for_each(|task| states.add(task.state()));
    let total = matches.len() as u32;
    Ok(ListTasksResponse {
        tasks: backlog.to_wire(matches, request.limit, request.brief),
        total,
        states: Some(states),
        epics: total - states.total(),
        best_ready: backlog.ready().find(|task| filter.matches(task)).map(|task| task.to_wire()),
        warnings: backlog.warnings.clone(),
    })
}

pub(super) fn all_rows<'a>(
    backlog: &'a Backlog,
    filter: &Filter,
    request: &ListTasksRequest,
) -> Vec<TaskView<'a>> {
    let mut matches: Vec<TaskView> = backlog.all().filter(|task| filter.matches(task)).collect();
    if request.live_first {
        let mut ready_rank = vec![0; backlog.tasks().len()];
        backlog.ready().enumerate().for_each(|(rank, task)| ready_rank[task.position] = rank);
        matches.order_by_key(|task| {
            let closed_at = task.closed_at.filter(|_| task.is_closed());
            (liveliness(task), Reverse(closed_at), task.urgency(), ready_rank[task.position])
        });
    }
    ordered(backlog, matches.into_iter(), request.order()).collect()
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
        tasks: backlog.to_wire(ready_rows(backlog, &filter, request), request.limit, request.brief),
        states: Some(filter.count(backlog)),
        highest_impact_frees: waiting.take(FREED_NAMED).map(|(task, _)| task.id.clone()).collect(),
        highest_impact: highest_impact.map(|task| task.to_wire()),
        most_urgent: by_priority().next().map(|task| task.to_wire()),
        warnings: backlog.warnings.clone(),
    })
}

pub(super) fn ready_rows<'a: 'f, 'f>(
    backlog: &'a Backlog,
    filter: &'f Filter,
    request: &ListReadyRequest,
) -> Rows<'a, 'f> {
    let matches = |task: &TaskView| filter.matches(task);
    match request.by_impact {
        true => Box::new(backlog.ready_by_impact().filter(matches)),
        false => ordered(backlog, backlog.ready().filter(matches), request.order()),
    }
}
