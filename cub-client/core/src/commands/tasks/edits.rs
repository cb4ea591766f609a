//! The commands that change tasks.

use std::collections::HashSet;

use cub_proto::methods::{
    ASK_QUESTION, CLAIM_TASK, COMMENT_ON_TASK, CREATE_TASK, DELETE_TASK, HOLD_TASK, REOPEN_TASK,
    UNHOLD_TASK, UPDATE_TASK,
};
use cub_proto::v1::{
    AskQuestionRequest, ClaimTaskRequest, CommentOnTaskRequest, CreateTaskRequest, CriterionEdit,
    DeleteTaskRequest, HoldTaskRequest, ReopenTaskRequest, TaskResponse, TaskState,
    UnholdTaskRequest, UpdateTaskRequest,
};
use cub_proto::{Failure, Result};
use serde_json::json;

use super::args::{Create, Scope, Update, first_and_rest, labels_to_remove};
use super::json::{TaskJson, tasks};
use super::{brief, wording};
use crate::context::Context;
use crate::output::Output;
use crate::report::Report;
use crate::report::text::some_of;

const NAMED: usize = 8;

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
        assignee: args.fields.assignee.unwrap_or_default(),
        due: args.fields.due.unwrap_or_default(),
    };
    Ok(done("create", "Created", context.call(CREATE_TASK, request).await?))
}

pub async fn update(args: Update, context: &Context) -> Result<Output> {
    let (id, more_ids) = first_and_rest(args.ids);
    let edits = args.edit_accept.as_chunks().0.iter().cloned();
    let request = UpdateTaskRequest {
        due: args.fields.due,
        remove_acceptance_criteria: args.remove_accept,
        edit_acceptance_criteria: edits
            .map(|[which, text]| CriterionEdit { which, text })
            .collect(),
        title: args.title,
        description: args.fields.description,
        priority: args.fields.priority,
        status: args.status.unwrap_or_default().into(),
        r#type: args.fields.kind.unwrap_or_default().into(),
        assignee: args.fields.assignee,
        parent: args.fields.parent,
        notes: args.notes,
        add_labels: args.add_label,
        remove_labels: labels_to_remove(args.remove_label),
        add_depends_on: args.add_dep,
        remove_depends_on: args.remove_dep,
        add_acceptance_criteria: args.fields.criteria,
        append_notes: args.append_notes.unwrap_or_default(),
        ..UpdateTaskRequest::default()
    };
    if request == UpdateTaskRequest::default() {
        return Err(Failure::usage("no change was asked for")
            .hint("Name one, such as `--priority 1`. `cub task update --help` lists them"));
    }
    send_update("update", UpdateTaskRequest { id, more_ids, ..request }, context).await
}

pub async fn send_update(
    command: &str,
    request: UpdateTaskRequest,
    context: &Context,
) -> Result<Output> {
    let request = UpdateTaskRequest { caller: context.caller(), ..request };
    Ok(done(command, "Updated", context.call(UPDATE_TASK, request).await?))
}

pub async fn comment(id: String, text: String, context: &Context) -> Result<Output> {
    let request = CommentOnTaskRequest { caller: context.caller(), id, text };
    Ok(done("comment", "Commented on", context.call(COMMENT_ON_TASK, request).await?))
}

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
    let reply = take(id, force, scope, context).await?;
    let task = reply.task.unwrap_or_default();
    let summary = format!("Claimed {}.", wording::named(&task.id, &task.title));
    let report = brief::add_to(Report::new("cub task claim", summary), &task, context).await;
    Ok(Output::new(report, TaskJson(task)).warnings(reply.warnings))
}

/// With no id, the best ready task in `scope`.
pub async fn take(
    id: Option<String>,
    force: bool,
    scope: Scope,
    context: &Context,
) -> Result<TaskResponse> {
    let request = ClaimTaskRequest {
        caller: context.caller(),
        id: id.unwrap_or_default(),
        filter: Some(scope.filter()),
        force,
    };
    context.call(CLAIM_TASK, request).await
}

pub async fn reopen(id: String, reason: String, context: &Context) -> Result<Output> {
    let request = ReopenTaskRequest { caller: context.caller(), id, reason };
    Ok(done("reopen", "Reopened", context.call(REOPEN_TASK, request).await?))
}

pub async fn hold(
    ids: Vec<String>,
    until: Option<String>,
    reason: String,
    context: &Context,
) -> Result<Output> {
    let (id, more_ids) = first_and_rest(ids);
    let request = HoldTaskRequest {
        caller: context.caller(),
        id,
        more_ids,
        until: until.unwrap_or_default(),
        reason,
    };
    Ok(done("hold", "Put a hold on", context.call(HOLD_TASK, request).await?))
}

pub async fn ask(id: String, question: String, context: &Context) -> Result<Output> {
    let request = AskQuestionRequest { caller: context.caller(), id, question };
    Ok(done("ask", "Left a question in the inbox for", context.call(ASK_QUESTION, request).await?))
}

pub async fn unhold(ids: Vec<String>, context: &Context) -> Result<Output> {
    let (id, more_ids) = first_and_rest(ids);
    let request = UnholdTaskRequest { caller: context.caller(), id, more_ids };
    Ok(done("unhold", "Ended the hold on", context.call(UNHOLD_TASK, request).await?))
}

pub async fn delete(id: String, force: bool, context: &Context) -> Result<Output> {
    let request = DeleteTaskRequest { caller: context.caller(), id, force };
    let reply = context.call(DELETE_TASK, request).await?;
    let task = reply.task.unwrap_or_default();
    let report = Report::new(
        "cub task delete",
        format!("Deleted {}. `cub undo` brings it back.", wording::named(&task.id, &task.title)),
    );
    Ok(Output::new(report, json!({ "deleted": true, "task_id": task.id, "title": task.title }))
        .warnings(reply.warnings))
}

pub fn done(command: &str, deed: &str, reply: TaskResponse) -> Output {
    if !reply.more_tasks.is_empty() {
        return done_to_several(command, deed, reply);
    }
    let report = Report::new(format!("cub task {command}"), summary(deed, &reply));
    Output::new(report, TaskJson(reply.task.unwrap_or_default())).warnings(reply.warnings)
}

/// Says what was done, and the state that the task is in now.
pub fn summary(deed: &str, reply: &TaskResponse) -> String {
    let Some(task) = &reply.task else { return String::new() };
    let deed = if reply.changed { deed } else { "Nothing to change in" };
    let state = match task.state() {
        TaskState::Unspecified => String::new(),
        TaskState::Blocked => format!(" It is blocked by {}.", task.waits_for.join(", ")),
        state => format!(" It is {}.", wording::state_in_words(state)),
    };
    format!("{deed} {}.{state}", wording::named(&task.id, &task.title))
}

fn done_to_several(command: &str, deed: &str, reply: TaskResponse) -> Output {
    let all = Vec::from_iter(reply.task.into_iter().chain(reply.more_tasks));
    let changed = HashSet::<&String>::from_iter(&reply.changed_ids);
    let groups: (Vec<_>, Vec<_>) =
        all.iter().map(|task| &task.id).partition(|id| changed.contains(id));
    let sentences = [(deed, groups.0), ("Nothing to change in", groups.1)].into_iter();
    let sentences = sentences.filter(|(_, ids)| !ids.is_empty());
    let sentences =
        sentences.map(|(deed, ids)| format!("{deed} {}.", some_of(&ids, NAMED, ids.len())));
    let report = Report::new(format!("cub task {command}"), Vec::from_iter(sentences).join(" "));
    Output::new(report, tasks(all)).warnings(reply.warnings)
}
