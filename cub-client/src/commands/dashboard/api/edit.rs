//! The changes that the page can make.

use axum::Json;
use cub_proto::Failure;
use cub_proto::methods::{
    CLAIM_TASK, CLOSE_TASKS, CREATE_TASK, GET_LEDGER_ENTRY, HOLD_TASK, RELEASE_TASK, REOPEN_TASK,
    UNHOLD_TASK,
};
use cub_proto::v1::{
    ClaimTaskRequest, CloseTasksRequest, CreateTaskRequest, GetLedgerEntryRequest, HoldTaskRequest,
    ReleaseTaskRequest, ReopenTaskRequest, Task, TaskType, UnholdTaskRequest,
};
use serde::Deserialize;
use serde_json::json;

use super::card::Card;
use super::{Answer, Body, Path, Shared};
use crate::context::Context;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewTask {
    title: String,
    description: String,
    r#type: Option<String>,
    priority: Option<u32>,
    parent: String,
    labels: Vec<String>,
    depends_on: Vec<String>,
    criteria: Vec<String>,
}

pub async fn create(api: Shared, new: Body<NewTask>) -> Answer {
    let context = &api.context;
    let new = new?.0;
    let type_name = new.r#type.as_deref().unwrap_or("task");
    let kind = TaskType::from_name(type_name).ok_or_else(|| {
        Failure::usage(format!("{type_name:?} is not a type of task"))
            .hint(format!("Use one of {}", TaskType::NAMES.join(", ")))
    })?;
    let request = CreateTaskRequest {
        caller: context.caller(),
        title: new.title,
        r#type: kind.into(),
        priority: new.priority,
        description: new.description,
        parent: new.parent,
        labels: new.labels,
        depends_on: new.depends_on,
        acceptance_criteria: new.criteria,
        ..Default::default()
    };
    card_of(context, context.call(CREATE_TASK, request).await?.task).await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answers {
    reason: String,
    until: String,
}

pub async fn act(api: Shared, path: Path<(String, String)>, answers: Body<Answers>) -> Answer {
    let context = &api.context;
    let (id, action) = path?.0;
    let Answers { reason, until } = answers?.0;
    // To the daemon, a claim with no id means the next ready task.
    if id.trim().is_empty() {
        return Err(Failure::usage("the path names no task").into());
    }
    let caller = context.caller();
    let edited = match action.as_str() {
        "claim" => {
            let request = ClaimTaskRequest { caller, id, ..Default::default() };
            context.call(CLAIM_TASK, request).await?
        }
        "release" => context.call(RELEASE_TASK, ReleaseTaskRequest { caller, id }).await?,
        "hold" => {
            let request = HoldTaskRequest { caller, id, until, reason, ..Default::default() };
            context.call(HOLD_TASK, request).await?
        }
        "unhold" => {
            context
                .call(UNHOLD_TASK, UnholdTaskRequest { caller, id, ..Default::default() })
                .await?
        }
        "reopen" => {
            let request = ReopenTaskRequest { caller, id, reason };
            context.call(REOPEN_TASK, request).await?
        }
        "close" => {
            let request = CloseTasksRequest { caller, ids: vec![id], reason };
            let reply = context.call(CLOSE_TASKS, request).await?;
            return card_of(
                context,
                [reply.closed, reply.already_closed, reply.requested].concat().pop(),
            )
            .await;
        }
        _ => {
            let failure = Failure::not_found(format!("{action:?} is not an action"))
                .hint("Use claim, release, hold, unhold, close or reopen");
            return Err(failure.into());
        }
    };
    card_of(context, edited.task).await
}

async fn card_of(context: &Context, task: Option<Task>) -> Answer {
    let task = task.unwrap_or_default();
    // The change is made, so a ledger that cannot be read is no reason to fail.
    let entry = context.read(GET_LEDGER_ENTRY, GetLedgerEntryRequest { id: task.id.clone() }).await;
    let spend = entry.ok().filter(|entry| entry.id == task.id).and_then(|entry| entry.spend);
    Ok(Json(json!(Card::new(&task, spend.map(|spend| spend.cost_usd)))))
}
