//! The commands that change one task.

use cub_proto::methods::{
    ASK_QUESTION, CLAIM_TASK, CREATE_TASK, DELETE_TASK, HOLD_TASK, REOPEN_TASK, UNHOLD_TASK,
    UPDATE_TASK,
};
use cub_proto::v1::{
    AskQuestionRequest, ClaimTaskRequest, CreateTaskRequest, DeleteTaskRequest, HoldTaskRequest,
    ReopenTaskRequest, TaskResponse, TaskState, UnholdTaskRequest, UpdateTaskRequest,
};
use cub_proto::{Failure, Result};
use serde_json::json;

use super::args::{Create, Scope, Update};
use super::json::TaskJson;
use super::wording;
use crate::context::Context;
use crate::output::Output;
use crate::report::Report;

pub async fn create(args: Create, context: &Context) -> Result<Output> {
    let request = CreateTaskRequest {
        caller: context.caller(),
        title: args.title,
        r#type: args.fields.kind.unwrap_or_default().into(),
        priority: args.fields.priority,
        description: args.fields.description.unwrap_or_default(),
        parent: args.fields.parent.unwrap_or_default(),
        labels: args.labels,
        depends_on: args.depends_on,
        acceptance_criteria: args.fields.criteria,
    };
    Ok(done("create", "Created", context.call(CREATE_TASK, request).await?))
}

pub async fn update(args: Update, context: &Context) -> Result<Output> {
    let request = UpdateTaskRequest {
        caller: None,
        id: args.id,
        title: args.title,
        description: args.fields.description,
        priority: args.fields.priority,
        status: args.status.unwrap_or_default().into(),
        r#type: args.fields.kind.unwrap_or_default().into(),
        assignee: args.assignee,
        parent: args.fields.parent,
        notes: args.notes,
        add_labels: args.add_label,
        remove_labels: args.remove_label,
        add_depends_on: args.add_dep,
        remove_depends_on: args.remove_dep,
        add_acceptance_criteria: args.fields.criteria,
        append_notes: args.append_notes.unwrap_or_default(),
    };
    if request == (UpdateTaskRequest { id: request.id.clone(), ..Default::default() }) {
        return Err(Failure::usage("no change was asked for")
            .hint("Name one, such as `--priority 1`. `cub task update --help` lists them"));
    }
    send_update("update", request, context).await
}

pub async fn send_update(
    command: &str,
    request: UpdateTaskRequest,
    context: &Context,
) -> Result<Output> {
    let request = UpdateTaskRequest { caller: context.caller(), ..request };
    Ok(done(command, "Updated", context.call(UPDATE_TASK, request).await?))
}

/// It shows what the work is, which saves an agent a second call.
pub async fn claim(
    id: Option<String>,
    force: bool,
    scope: Scope,
    context: &Context,
) -> Result<Output> {
    if id.as_deref() == Some("") {
        return Err(Failure::usage("the id is empty")
            .hint("Name a task, or take the best one with `cub task claim --next`"));
    }
    let request = ClaimTaskRequest {
        caller: context.caller(),
        id: id.unwrap_or_default(),
        filter: Some(scope.filter()),
        force,
    };
    let reply = context.call(CLAIM_TASK, request).await?;
    let task = reply.task.unwrap_or_default();
    let report = Report::new(
        "cub task claim",
        format!("Claimed {}.", wording::named(&task.id, &task.title)),
    )
    .text("Description", &task.description)
    .agent_only()
    .list("Acceptance Criteria", task.acceptance_criteria.clone(), 0)
    .insight("When done", wording::command("close", &task.id));
    Ok(Output::new(report, TaskJson(task)).warnings(reply.warnings))
}

pub async fn reopen(id: String, reason: String, context: &Context) -> Result<Output> {
    let request = ReopenTaskRequest { caller: context.caller(), id, reason };
    Ok(done("reopen", "Reopened", context.call(REOPEN_TASK, request).await?))
}

pub async fn hold(
    id: String,
    until: Option<String>,
    reason: String,
    context: &Context,
) -> Result<Output> {
    let request =
        HoldTaskRequest { caller: context.caller(), id, until: until.unwrap_or_default(), reason };
    Ok(done("hold", "Set aside", context.call(HOLD_TASK, request).await?))
}

pub async fn ask(id: String, question: String, context: &Context) -> Result<Output> {
    let request = AskQuestionRequest { caller: context.caller(), id, question };
    Ok(done("ask", "Left a question in the inbox for", context.call(ASK_QUESTION, request).await?))
}

pub async fn unhold(id: String, context: &Context) -> Result<Output> {
    let request = UnholdTaskRequest { caller: context.caller(), id };
    Ok(done("unhold", "Ended the hold on", context.call(UNHOLD_TASK, request).await?))
}

pub async fn delete(id: String, force: bool, context: &Context) -> Result<Output> {
    let request = DeleteTaskRequest { caller: context.caller(), id, force };
    let reply = context.call(DELETE_TASK, request).await?;
    let task = reply.task.unwrap_or_default();
    let report = Report::new(
        "cub task delete",
        format!("Deleted {}.", wording::named(&task.id, &task.title)),
    );
    Ok(Output::new(report, json!({ "deleted": true, "task_id": task.id, "title": task.title }))
        .warnings(reply.warnings))
}

/// Says what was done, and the state that the task is in now.
fn done(command: &str, deed: &str, reply: TaskResponse) -> Output {
    let task = reply.task.unwrap_or_default();
    let deed = if reply.changed { deed } else { "Nothing to change in" };
    let state = match task.state() {
        TaskState::Unspecified => String::new(),
        TaskState::Blocked => format!(" It is blocked by {}.", task.waits_for.join(", ")),
        state => format!(" It is {}.", wording::state_in_words(state)),
    };
    let summary = format!("{deed} {}.{state}", wording::named(&task.id, &task.title));
    Output::new(Report::new(format!("cub task {command}"), summary), TaskJson(task))
        .warnings(reply.warnings)
}
