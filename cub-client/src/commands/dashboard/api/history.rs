//! Who changed which task, and taking a change back.

use axum::Json;
use cub_proto::Failure;
use cub_proto::methods::{LIST_CHANGES, UNDO};
use cub_proto::v1::{ListChangesRequest, LoggedChange, UndoRequest};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Path, Query, Shared};
use crate::context::Context;
use crate::report::text::json_time;

const USUAL_CHANGES: u32 = 20;
const TASKS_DESCRIBED: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scope {
    task: String,
    limit: Option<u32>,
    /// Describe every task of each change.
    all: bool,
}

pub async fn list(api: Shared, scope: Query<Scope>) -> Answer {
    let (context, Scope { task, limit, all }) = (&api.context, scope?.0);
    let request = ListChangesRequest {
        caller: context.caller(),
        id: task,
        limit: limit.unwrap_or(USUAL_CHANGES),
        tasks_limit: if all { 0 } else { TASKS_DESCRIBED },
        ..Default::default()
    };
    let listed = context.read(LIST_CHANGES, request).await?;
    let changes = listed.changes.iter().map(change).collect::<Value>();
    Ok(Json(
        json!({ "changes": changes, "has_more": listed.has_more, "warnings": listed.warnings }),
    ))
}

fn change(change: &LoggedChange) -> Value {
    let tasks = change.tasks.iter();
    let tasks =
        tasks.map(|it| json!({ "id": it.task_id, "title": it.title, "summary": it.summary }));
    json!({
        "id": change.id,
        "at": json_time(change.time),
        "actor": change.actor,
        "summary": change.summary,
        "tasks": tasks.collect::<Value>(),
        "total_tasks": change.total_tasks,
        "is_commit": change.is_commit,
        "is_undo": !change.undoes.is_empty(),
        "undone": change.undone,
    })
}

pub async fn undo(api: Shared, id: Path<String>) -> Answer {
    let change = id?.0;
    // To the daemon, an undo with no id means the caller's last change.
    if change.trim().is_empty() {
        return Err(Failure::usage("the path names no change").into());
    }
    let request = UndoRequest { caller: api.context.caller(), change, ..Default::default() };
    let reply = api.context.call(UNDO, request).await?;
    let message = format!("Undid this change: {}.", reply.undone.unwrap_or_default().summary);
    Ok(Json(json!({ "message": message, "warnings": reply.warnings })))
}

/// The id of the change to a task that the user has just made.
pub async fn own_change(context: &Context, id: &str, since: Timestamp) -> Option<String> {
    let (id, since) = (id.to_owned(), format!("{since:.0}"));
    let request = ListChangesRequest { caller: context.caller(), id, since, ..Default::default() };
    let mut changes = context.read(LIST_CHANGES, request).await.ok()?.changes.into_iter();
    changes.find(|it| !it.is_commit && it.actor == context.caller.user).map(|it| it.id)
}
