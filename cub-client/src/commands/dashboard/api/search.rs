//! Tasks and epics by a few words, for choosing one.

use axum::Json;
use cub_proto::methods::LIST_TASKS;
use cub_proto::v1::{ListTasksRequest, TaskFilter, TaskType};
use serde::Deserialize;
use serde_json::json;

use super::card::Brief;
use super::task::get_task;
use super::{Answer, Query, Shared};

const MATCHES_RANKED: u32 = 500;
const MATCHES_SENT: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    q: String,
    epics: bool,
}

/// The task with that id, then matches in the id or title, then others. Unclosed work comes first.
pub async fn find(api: Shared, wanted: Query<Wanted>) -> Answer {
    let (context, wanted) = (&api.context, wanted?.0);
    let text = wanted.q.trim();
    let kind = if wanted.epics { TaskType::Epic } else { TaskType::Unspecified };
    let request = ListTasksRequest {
        caller: context.caller(),
        filter: Some(TaskFilter {
            text: text.to_owned(),
            r#type: kind.into(),
            ..Default::default()
        }),
        limit: MATCHES_RANKED,
        live_first: true,
        brief: true,
        ..Default::default()
    };
    let mut found = context.read(LIST_TASKS, request).await?;
    let words = text.to_lowercase();
    found.tasks.sort_by_cached_key(|task| {
        let name = format!("{} {}", task.id, task.title).to_lowercase();
        !words.split_whitespace().all(|word| name.contains(word))
    });
    if let Some(named) = get_task(context, text.to_owned()).await.ok().and_then(|it| it.task) {
        found.tasks.retain(|task| task.id != named.id);
        found.tasks.insert(0, named);
    }
    let tasks = Vec::from_iter(found.tasks.iter().take(MATCHES_SENT).map(Brief::from));
    Ok(Json(json!({ "total": tasks.len().max(found.total as usize), "tasks": tasks })))
}
