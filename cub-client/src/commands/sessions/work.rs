//! `cub session log`, `wip` and `done`, for harnesses without hooks and for the Python cub's scripts.

use cub_proto::Result;
use cub_proto::methods::{ADD_FILES, CLAIM_TASK, CLOSE_TASKS, LOG_NOTE};
use cub_proto::v1::{
    AddFilesRequest, ClaimTaskRequest, CloseTasksRequest, LogNoteRequest, LogNoteResponse,
};
use serde_json::json;

use crate::commands::ledger::figures::{cost_of, total_tokens};
use crate::context::Context;
use crate::output::Output;
use crate::report::Report;
use crate::report::text::{count, some_of};

async fn note(context: &Context, message: String) -> Result<LogNoteResponse> {
    context.call(LOG_NOTE, LogNoteRequest { caller: context.caller(), message }).await
}

pub async fn log(context: &Context, message: String) -> Result<Output> {
    let noted = note(context, message).await?;
    let session = Some(noted.session_id).filter(|id| !id.is_empty());
    let report = Report::new("cub session log", format!("Noted in {}.", noted.log_path));
    Ok(Output::new(report, json!({ "log": noted.log_path, "session_id": session }))
        .warnings(noted.warnings))
}

pub async fn wip(context: &Context, id: String) -> Result<Output> {
    let request = ClaimTaskRequest { caller: context.caller(), id, ..ClaimTaskRequest::default() };
    let claimed = context.call(CLAIM_TASK, request).await?;
    let task = claimed.task.unwrap_or_default();
    note(context, format!("Started work on {}: {}", task.id, task.title)).await?;
    let report = Report::new("cub session wip", format!("Claimed {}: {}", task.id, task.title));
    Ok(Output::new(report, json!({ "task_id": task.id, "title": task.title }))
        .warnings(claimed.warnings))
}

pub async fn done(
    context: &Context,
    id: String,
    reason: String,
    files: Vec<String>,
) -> Result<Output> {
    let request = CloseTasksRequest { caller: context.caller(), ids: vec![id], reason };
    let closed = context.call(CLOSE_TASKS, request).await?;
    let (task, state) = match (closed.closed.first(), closed.already_closed.first()) {
        (Some(task), _) => (task.clone(), "is closed"),
        (None, Some(task)) => (task.clone(), "was closed already"),
        (None, None) => (
            closed.requested.first().cloned().unwrap_or_default(),
            "will be closed by its run once the checks pass",
        ),
    };
    let request = AddFilesRequest { caller: context.caller(), task_id: task.id.clone(), files };
    let added = context.call(ADD_FILES, request).await?;
    let entry = added.entry.unwrap_or_default();
    let mut figures = vec![count(entry.files.len(), "file"), count(entry.commits.len(), "commit")];
    figures.extend(
        (total_tokens(entry.spend.as_ref()) > 0)
            .then(|| format!("{} so far", cost_of(entry.spend.as_ref()))),
    );
    let ready: Vec<&String> = closed.became_ready.iter().map(|task| &task.id).collect();
    let report = Report::new(
        "cub session done",
        format!("{} {state}. Its ledger entry has {}.", task.id, figures.join(", ")),
    )
    .insight("Now ready", some_of(&ready, 5, ready.len()));
    let json = json!({ "task_id": task.id, "files_changed": entry.files, "became_ready": ready });
    Ok(Output::new(report, json).warnings([closed.warnings, added.warnings].concat()))
}
