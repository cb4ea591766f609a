//! The changes that the page can make to a task.

use axum::Json;
use cub_proto::methods::{
    CLAIM_TASK, CLOSE_TASKS, COMMENT_ON_TASK, CREATE_TASK, DELETE_TASK, GET_LEDGER_ENTRY,
    HOLD_TASK, RELEASE_TASK, REOPEN_TASK, UNHOLD_TASK, UPDATE_TASK,
};
use cub_proto::v1::{
    ClaimTaskRequest, CloseTasksRequest, CommentOnTaskRequest, CreateTaskRequest,
    DeleteTaskRequest, GetLedgerEntryRequest, HoldTaskRequest, ReleaseTaskRequest,
    ReopenTaskRequest, TaskResponse, TaskType, TextList, UnholdTaskRequest, UpdateTaskRequest,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::card::Card;
use super::history::own_change;
use super::task::cost_of;
use super::{Answer, Body, Path, Shared};
use crate::commands::tasks::{close, edits, wording};
use crate::context::Context;

/// A new task, or the changes to one. In a change, the two lists are added to.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    title: Option<String>,
    description: Option<String>,
    notes: Option<String>,
    r#type: Option<String>,
    priority: Option<u32>,
    parent: Option<String>,
    assignee: Option<String>,
    due: Option<String>,
    criteria: Option<Vec<String>>,
    labels: Vec<String>,
    depends_on: Vec<String>,
    remove_labels: Vec<String>,
    remove_depends_on: Vec<String>,
}

impl Fields {
    fn kind(&self) -> Result<TaskType> {
        let Some(name) = &self.r#type else { return Ok(TaskType::Unspecified) };
        TaskType::from_name(name).ok_or_else(|| {
            Failure::usage(format!("{name:?} is not a type of task"))
                .hint(format!("Use one of {}", TaskType::NAMES.join(", ")))
        })
    }
}

pub async fn create(api: Shared, new: Body<Fields>) -> Answer {
    let (context, new, began) = (&api.context, new?.0, Timestamp::now());
    if new.notes.is_some() {
        let failure = Failure::usage("a new task takes no notes").hint("Add them once it exists");
        return Err(failure.into());
    }
    let request = CreateTaskRequest {
        caller: context.caller(),
        r#type: new.kind()?.into(),
        title: new.title.unwrap_or_default(),
        priority: new.priority,
        description: new.description.unwrap_or_default(),
        parent: new.parent.unwrap_or_default(),
        assignee: new.assignee.unwrap_or_default(),
        due: new.due.unwrap_or_default(),
        labels: new.labels,
        depends_on: new.depends_on,
        acceptance_criteria: new.criteria.unwrap_or_default(),
    };
    let reply = context.call(CREATE_TASK, request).await?;
    answer(context, edits::summary("Created", &reply), reply, began).await
}

pub async fn update(api: Shared, id: Path<String>, changes: Body<Fields>) -> Answer {
    let (context, changes, began) = (&api.context, changes?.0, Timestamp::now());
    let request = UpdateTaskRequest {
        caller: context.caller(),
        id: id?.0,
        r#type: changes.kind()?.into(),
        title: changes.title,
        description: changes.description,
        notes: changes.notes,
        priority: changes.priority,
        parent: changes.parent,
        assignee: changes.assignee,
        due: changes.due,
        acceptance_criteria: changes.criteria.map(|items| TextList { items }),
        add_labels: changes.labels,
        remove_labels: changes.remove_labels,
        add_depends_on: changes.depends_on,
        remove_depends_on: changes.remove_depends_on,
        ..Default::default()
    };
    let reply = context.call(UPDATE_TASK, request).await?;
    answer(context, edits::summary("Updated", &reply), reply, began).await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answers {
    reason: String,
    until: String,
    text: String,
    force: bool,
}

pub async fn act(api: Shared, path: Path<(String, String)>, answers: Body<Answers>) -> Answer {
    let (context, began) = (&api.context, Timestamp::now());
    let (id, action) = path?.0;
    let Answers { reason, until, text, force } = answers?.0;
    // To the daemon, a claim with no id means the next ready task.
    if id.trim().is_empty() {
        return Err(Failure::usage("the path names no task").into());
    }
    let caller = context.caller();
    let (deed, reply) = match action.as_str() {
        "claim" => {
            let request = ClaimTaskRequest { caller, id, ..Default::default() };
            ("Claimed", context.call(CLAIM_TASK, request).await?)
        }
        "release" => {
            ("Released", context.call(RELEASE_TASK, ReleaseTaskRequest { caller, id }).await?)
        }
        "hold" => {
            let request = HoldTaskRequest { caller, id, until, reason, ..Default::default() };
            ("Put a hold on", context.call(HOLD_TASK, request).await?)
        }
        "unhold" => {
            let request = UnholdTaskRequest { caller, id, ..Default::default() };
            ("Ended the hold on", context.call(UNHOLD_TASK, request).await?)
        }
        "reopen" => {
            ("Reopened", context.call(REOPEN_TASK, ReopenTaskRequest { caller, id, reason }).await?)
        }
        "comment" => {
            let request = CommentOnTaskRequest { caller, id, text };
            ("Commented on", context.call(COMMENT_ON_TASK, request).await?)
        }
        "delete" => {
            let reply = context.call(DELETE_TASK, DeleteTaskRequest { caller, id, force }).await?;
            let name = reply.task.as_ref().map(|task| wording::named(&task.id, &task.title));
            return answer(context, format!("Deleted {}.", name.unwrap_or_default()), reply, began)
                .await;
        }
        "close" => {
            let request = CloseTasksRequest { caller, ids: vec![id], reason };
            let reply = context.call(CLOSE_TASKS, request).await?;
            let (message, changed) = (close::summary(&reply, None), !reply.closed.is_empty());
            let task = [reply.closed, reply.already_closed, reply.requested].concat().pop();
            let reply =
                TaskResponse { task, changed, warnings: reply.warnings, ..Default::default() };
            return answer(context, message, reply, began).await;
        }
        _ => {
            let failure = Failure::not_found(format!("{action:?} is not an action"))
                .hint("Use claim, release, hold, unhold, close, reopen, comment or delete");
            return Err(failure.into());
        }
    };
    answer(context, edits::summary(deed, &reply), reply, began).await
}

/// The task's card, with what the command line would have said.
async fn answer(
    context: &Context,
    message: String,
    reply: TaskResponse,
    began: Timestamp,
) -> Answer {
    let task = reply.task.unwrap_or_default();
    // The change is made, so a ledger that cannot be read is no reason to fail.
    let entry = context.read(GET_LEDGER_ENTRY, GetLedgerEntryRequest { id: task.id.clone() }).await;
    let money = cost_of(entry.ok().filter(|entry| entry.id == task.id).as_ref());
    let change = if reply.changed { own_change(context, &task.id, began).await } else { None };
    let mut card = json!(Card::new(&task, money));
    (card["message"], card["warnings"]) = (message.into(), reply.warnings.into());
    (card["changed"], card["change"]) = (reply.changed.into(), change.into());
    Ok(Json(card))
}
