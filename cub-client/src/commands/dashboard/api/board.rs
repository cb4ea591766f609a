//! The board: its columns, and the project's figures above them.

use std::collections::HashMap;

use axum::Json;
use cub_proto::Result;
use cub_proto::methods::{GET_STATUS, LIST_LABELS, LIST_LEDGER, LIST_READY, LIST_TASKS, SUGGEST};
use cub_proto::v1::{
    GetStatusRequest, LedgerFilter, ListLabelsRequest, ListLedgerRequest, ListReadyRequest,
    ListTasksRequest, SuggestRequest, Task, TaskFilter, TaskState, TaskStatus, TaskType,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::card::{Brief, Card};
use super::money::Money;
use super::task::get_task;
use super::{Answer, Query, Shared, present};
use crate::context::Context;

const COLUMNS: [TaskState; 5] = [
    TaskState::Ready,
    TaskState::InProgress,
    TaskState::Blocked,
    TaskState::OnHold,
    TaskState::Closed,
];
const USUAL_CARDS: u32 = 30;
/// The daemon names no more of what a task waits for.
const BLOCKERS_NAMED: usize = 10;

pub async fn overview(api: Shared) -> Answer {
    let context = &api.context;
    let request = GetStatusRequest { caller: context.caller(), ..Default::default() };
    let status = context.read(GET_STATUS, request).await?;

    let request = ListLabelsRequest { caller: context.caller() };
    let labels = context.read(LIST_LABELS, request).await?.labels;
    let mut labels: Vec<_> = labels.into_iter().map(|used| used.label).collect();
    labels.sort();
    let filter = Some(TaskFilter { r#type: TaskType::Epic.into(), ..Default::default() });
    let request =
        ListTasksRequest { caller: context.caller(), filter, brief: true, ..Default::default() };
    let mut epics = context.read(LIST_TASKS, request).await?.tasks;

    // The page colours epics by position, so a new one goes last and the others keep their colour.
    epics.sort_by_key(|epic| epic.created_at.map(|time| (time.seconds, time.nanos)));
    let progress: HashMap<_, _> =
        status.epics.iter().filter_map(|epic| Some((&epic.id, epic.states?))).collect();
    let epics = epics.iter().map(|epic| {
        let progress = progress.get(&epic.id);
        json!({
            "id": epic.id,
            "title": epic.title,
            "is_closed": epic.status() == TaskStatus::Closed,
            "progress": progress.map(|states| json!({ "closed": states.closed, "total": states.total() })),
        })
    });
    let states = status.counts.and_then(|counts| counts.states).unwrap_or_default();
    let counts = [states.ready, states.in_progress, states.blocked, states.on_hold, states.closed];
    let states: Map<_, _> = COLUMNS
        .iter()
        .zip(counts)
        .map(|(state, count)| (state.name().into(), count.into()))
        .collect();
    Ok(Json(json!({
        "project": status.project,
        "user": context.caller.user,
        "states": states,
        "epics": epics.collect::<Value>(),
        "labels": labels,
        "warnings": status.warnings,
    })))
}

pub async fn suggestion(api: Shared) -> Answer {
    let context = &api.context;
    let request = SuggestRequest { caller: context.caller(), limit: 1, ..Default::default() };
    let Some(top) = context.read(SUGGEST, request).await?.suggestions.pop() else {
        return Ok(Json(Value::Null));
    };
    // A target may as well be a branch, a version or a plan.
    let task = get_task(context, top.target.clone()).await.ok().and_then(|found| found.task);
    Ok(Json(json!({
        "action": top.action,
        "rationale": top.rationale,
        "command": top.command.or(top.skill),
        "task": task.map(|task| task.id).filter(|id| *id == top.target),
    })))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filters {
    epic: String,
    label: String,
    q: String,
    limit: Option<u32>,
}

pub async fn columns(api: Shared, filters: Query<Filters>) -> Answer {
    let context = &api.context;
    let filters = filters?.0;
    let limit = filters.limit.unwrap_or(USUAL_CARDS).max(1);
    let filter = TaskFilter {
        parent: filters.epic,
        labels: present(&filters.label).map(str::to_owned).into_iter().collect(),
        text: filters.q.trim().to_owned(),
        ..Default::default()
    };
    let mut columns = Vec::new();
    for state in COLUMNS {
        columns.push(column(context, filter.clone(), state, limit).await?);
    }
    let ids = columns.iter().flat_map(|column| &column.tasks).map(|task| task.id.clone());
    let costs = costs(context, ids.collect()).await?;
    let mut described = Vec::new();
    for Column { state, total, tasks } in &columns {
        let mut cards = Vec::new();
        for task in tasks {
            let mut card = json!(Card::new(task, costs.get(&task.id).copied().unwrap_or_default()));
            card["waits_for_total"] = count_blockers(context, task).await.into();
            cards.push(card);
        }
        described.push(json!({ "state": state.name(), "total": total, "tasks": cards }));
    }

    // An epic is in no column, so a search lists those that match apart.
    let mut epics = Vec::new();
    if !filter.text.is_empty() || !filter.labels.is_empty() {
        let filter = Some(TaskFilter { r#type: TaskType::Epic.into(), ..filter });
        let request = ListTasksRequest {
            caller: context.caller(),
            filter,
            brief: true,
            ..Default::default()
        };
        epics = context.read(LIST_TASKS, request).await?.tasks;
    }
    Ok(Json(
        json!({ "columns": described, "epics": Vec::from_iter(epics.iter().map(Brief::from)) }),
    ))
}

async fn count_blockers(context: &Context, task: &Task) -> usize {
    if task.waits_for.len() < BLOCKERS_NAMED {
        return task.waits_for.len();
    }
    get_task(context, task.id.clone()).await.map_or(BLOCKERS_NAMED, |found| {
        let children = found.children.iter().filter(|child| child.state() != TaskState::Closed);
        found.waits_for.len() + children.count()
    })
}

struct Column {
    state: TaskState,
    total: u32,
    tasks: Vec<Task>,
}

/// Ready tasks come in the order of `cub task ready`, and closed ones latest first.
async fn column(
    context: &Context,
    mut filter: TaskFilter,
    state: TaskState,
    limit: u32,
) -> Result<Column> {
    let caller = context.caller();
    if state == TaskState::Ready {
        let request = ListReadyRequest {
            caller,
            filter: Some(filter),
            limit,
            brief: true,
            ..Default::default()
        };
        let ready = context.read(LIST_READY, request).await?;
        let total = ready.states.unwrap_or_default().ready;
        return Ok(Column { state, total, tasks: ready.tasks });
    }
    filter.set_state(state);
    let filter = Some(filter);
    let request = ListTasksRequest {
        caller,
        filter,
        limit,
        live_first: true,
        brief: true,
        ..Default::default()
    };
    let listed = context.read(LIST_TASKS, request).await?;
    Ok(Column { state, total: listed.total, tasks: listed.tasks })
}

pub async fn costs(context: &Context, ids: Vec<String>) -> Result<HashMap<String, Money>> {
    // To the ledger, no ids means all of them.
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let filter = Some(LedgerFilter { ids, ..Default::default() });
    let request = ListLedgerRequest { filter, ..Default::default() };
    let rows = context.read(LIST_LEDGER, request).await?.rows;
    Ok(rows.iter().map(|row| (row.id.clone(), row.into())).collect())
}
