//! Everything about one task.

use axum::Json;
use cub_proto::Result;
use cub_proto::methods::{GET_LEDGER_ENTRY, GET_TASK};
use cub_proto::v1::{
    FailureKind, GetLedgerEntryRequest, GetTaskRequest, GetTaskResponse, LedgerAttempt,
    LedgerEntry, Task,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::card::{Brief, Card};
use super::money::Money;
use super::{Answer, Path, Query, Shared, present};
use crate::commands::dashboard::markdown::{self, Node};
use crate::commands::ledger::figures::total_tokens;
use crate::commands::tasks::wording;
use crate::context::Context;
use crate::report::text::json_time;

/// How much of each list of related tasks is sent, unless all are asked for.
const USUAL_RELATED: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Extent {
    all: bool,
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(flatten)]
    card: Card<'a>,
    /// False for a ledger entry whose task is gone, or that never had one.
    in_backlog: bool,
    description: Vec<Node>,
    criteria: Vec<Vec<Node>>,
    notes: Vec<Node>,
    /// The fields as they are written, for editing.
    source: Value,
    comments: Value,
    waiting_reason: Option<&'a str>,
    hold: Option<&'a str>,
    created_at: Option<String>,
    depends_on: Related<'a>,
    needed_by: Related<'a>,
    children: Related<'a>,
    work: Option<Value>,
}

#[derive(Serialize)]
struct Related<'a> {
    total: usize,
    tasks: Vec<Brief<'a>>,
}

impl<'a> Related<'a> {
    fn new(all: impl Iterator<Item = Brief<'a>>, total: usize, most: usize) -> Self {
        Self { total, tasks: all.take(most).collect() }
    }
}

pub async fn show(api: Shared, id: Path<String>, extent: Query<Extent>) -> Answer {
    let context = &api.context;
    let most = if extent?.all { usize::MAX } else { USUAL_RELATED };
    let (found, entry) = look_up(context, id?.0).await?;
    let in_backlog = found.task.is_some();
    let task = found.task.or_else(|| entry.as_ref().map(as_recorded)).unwrap_or_default();

    // The daemon describes only what the task still waits for; the page shows met dependencies too.
    let is_met = |id: &&String| found.waits_for.iter().all(|waited| waited.id != **id);
    let mut met_ids = task.depends_on.iter().filter(is_met);
    let mut met = Vec::new();
    for id in met_ids.by_ref().take(most) {
        // An id that no task has may be the end of another task's id, which would be found.
        let awaited = if_found(get_task(context, id.clone()).await)?.and_then(|found| found.task);
        met.extend(awaited.filter(|awaited| awaited.id == *id));
    }
    let dependencies = found.waits_for.len() + met.len() + met_ids.count();
    let depends_on = found.waits_for.iter().map(Brief::from).chain(met.iter().map(Brief::from));

    let comments = wording::all_said(&task).into_iter().map(|comment| {
        let (at, text) = (json_time(comment.created_at), markdown::parse(&comment.text));
        json!({ "author": comment.author, "at": at, "text": text })
    });
    Ok(Json(json!(Details {
        card: Card::new(&task, cost_of(entry.as_ref())),
        in_backlog,
        description: markdown::parse(&task.description),
        criteria: task.acceptance_criteria.iter().map(|text| markdown::parse(text)).collect(),
        notes: markdown::parse(&task.notes),
        source: json!({
            "description": task.description,
            "criteria": task.acceptance_criteria,
            "notes": task.notes,
            "parent": task.parent,
            "depends_on": task.depends_on,
        }),
        comments: comments.collect(),
        waiting_reason: present(&task.waiting_reason),
        hold: present(&found.hold),
        created_at: json_time(task.created_at),
        depends_on: Related::new(depends_on, dependencies, most),
        needed_by: Related::new(
            found.waited_for_by.iter().map(Brief::from),
            found.waited_for_by.len(),
            most
        ),
        children: Related::new(found.children.iter().map(Brief::from), found.children.len(), most),
        work: entry.as_ref().map(work),
    })))
}

/// The task, its ledger entry, or both.
async fn look_up(context: &Context, id: String) -> Result<(GetTaskResponse, Option<LedgerEntry>)> {
    let found = get_task(context, id.clone()).await;
    let id = found
        .as_ref()
        .ok()
        .and_then(|found| found.task.as_ref())
        .map_or(id, |task| task.id.clone());
    let request = GetLedgerEntryRequest { id: id.clone() };
    let entry = match context.read(GET_LEDGER_ENTRY, request).await {
        // A damaged entry, which the doctor reports, must not hide its task.
        Err(failure) if failure.kind != FailureKind::Unavailable && found.is_ok() => None,
        entry => if_found(entry)?,
    };
    // The ledger also takes an id without its prefix, which could be another task's entry.
    match entry.filter(|entry| entry.id == id) {
        Some(entry) => Ok((if_found(found)?.unwrap_or_default(), Some(entry))),
        None => Ok((found?, None)),
    }
}

/// An epic's includes its tasks and its planning.
pub fn cost_of(entry: Option<&LedgerEntry>) -> Money {
    let own = |entry: &LedgerEntry| Money::of(entry.spend.as_ref());
    entry.map(|it| it.epic_totals.as_ref().map_or_else(|| own(it), Money::from)).unwrap_or_default()
}

fn as_recorded(entry: &LedgerEntry) -> Task {
    let description = entry.task.as_ref().map(|task| task.description.clone()).unwrap_or_default();
    Task { id: entry.id.clone(), title: entry.title.clone(), description, ..Task::default() }
}

pub async fn get_task(context: &Context, id: String) -> Result<GetTaskResponse> {
    let request = GetTaskRequest { caller: context.caller(), id, with_dependents: false };
    context.read(GET_TASK, request).await
}

fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(failure) if failure.kind == FailureKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn work(entry: &LedgerEntry) -> Value {
    let commits = entry.commits.iter().map(|it| json!({ "hash": it.hash, "message": it.message }));
    json!({
        "tokens": total_tokens(entry.spend.as_ref()),
        "unpriced_tokens": entry.spend.as_ref().map_or(0, |spend| spend.unpriced_tokens),
        "attempts": entry.attempts.iter().map(attempt).collect::<Value>(),
        "commits": commits.collect::<Value>(),
        "files": entry.files,
    })
}

fn attempt(attempt: &LedgerAttempt) -> Value {
    let error = attempt.error_summary.as_ref().or(attempt.error_category.as_ref());
    // A session's record is its transcript, and only a run has a log.
    let session = cub_proto::run_ids::session_of_run(&attempt.run_id);
    let has_log = attempt.recorded_here && attempt.session_id.as_deref() != Some(session);
    Money::of(attempt.spend.as_ref()).with(json!({
        "number": attempt.number,
        "started_at": json_time(attempt.started_at),
        "harness": attempt.harness,
        "model": attempt.model,
        // An attempt that neither closed the task nor met an error has no verdict.
        "success": (attempt.success || error.is_some()).then_some(attempt.success),
        "stopped": attempt.stopped,
        "taken_back": attempt.taken_back,
        "error": error,
        "seconds": attempt.duration_seconds,
        "run": has_log.then_some(&attempt.run_id),
    }))
}
