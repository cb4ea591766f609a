//! `cub log` and `cub undo`.

use cub_proto::Result;
use cub_proto::methods::{LIST_CHANGES, UNDO};
use cub_proto::v1::{FieldChange, ListChangesRequest, LoggedChange, TaskChange, UndoRequest};
use serde_json::{Value, json};

use crate::commands::tasks::json::given;
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{count, json_time, local_time};
use crate::report::{Column, Report, Table, WHOLE_ROWS};

const TERMINAL_ROWS: u32 = 30;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show who changed which task, newest first
    Log {
        /// Only the changes to this task
        id: Option<String>,
        /// Only since this date or time, or within an age such as 3h, 2d or 1w
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
        /// Show at most this many changes [default: 30, and all with --json]
        #[arg(short = 'n', long, value_parser = clap::value_parser!(u32).range(1..))]
        limit: Option<u32>,
        /// Show every change
        #[arg(long, conflicts_with = "limit")]
        all: bool,
    },
    /// Take back your last change to the tasks. Repeat it to go further back
    Undo {
        /// Take back this change from `cub log` instead, whoever made it
        change: Option<String>,
        /// Leave the tasks that have changed since, and take back the rest
        #[arg(long)]
        partly: bool,
        /// Show what would change, and change nothing
        #[arg(short = 'n', long)]
        dry_run: bool,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    match command {
        Command::Log { id, since, limit, all } => {
            let usual = match context.format {
                Format::Terminal if !all => TERMINAL_ROWS,
                Format::Agent if !all => WHOLE_ROWS as u32,
                _ => 0,
            };
            let request = ListChangesRequest {
                caller: context.caller(),
                id: id.unwrap_or_default(),
                since: since.unwrap_or_default(),
                limit: limit.unwrap_or(usual),
                tasks_limit: context.report_only.into(),
            };
            log(request, all, context).await
        }
        Command::Undo { change, partly, dry_run } => {
            let change = change.unwrap_or_default();
            undo(UndoRequest { caller: context.caller(), change, partly, dry_run }, context).await
        }
    }
}

async fn log(request: ListChangesRequest, all: bool, context: &Context) -> Result<Output> {
    let reply = context.read(LIST_CHANGES, request).await?;
    let what = |change: &LoggedChange| {
        let what = match &change.tasks[..] {
            [task] if change.total_tasks == 1 && !reply.task_id.is_empty() => task.summary.clone(),
            [task] if change.total_tasks == 1 && task.fields.is_empty() => {
                format!("{} {}: {}", task.task_id, task.summary, task.title)
            }
            [task] if change.total_tasks == 1 => format!("{} {}", task.task_id, task.summary),
            _ => change.summary.clone(),
        };
        match (change.undone, &*change.undoes) {
            (true, _) => format!("(undone) {what}"),
            (false, "") => what,
            (false, undone) => format!("(undoes {undone}) {what}"),
        }
    };
    let row = |change: &LoggedChange| {
        let place = if change.is_commit { "(commit)" } else { &change.branch };
        let time = local_time(change.time);
        [change.id.clone(), time, change.actor.clone(), place.to_owned(), what(change)]
    };
    let columns = [
        Column::id("Change"),
        Column::plain("When"),
        Column::text("Who"),
        Column::text("Branch"),
        Column::text("What"),
    ];
    let changes = count(reply.changes.len(), "change");
    let of_task = given(&reply.task_id).map(|id| format!(" to {id}")).unwrap_or_default();
    let summary = match reply.has_more {
        true => format!("The last {changes}{of_task}. Use --all for the older ones too."),
        false => format!("{changes}{of_task}."),
    };
    let table = Table::new(columns).rows(reply.changes.iter().map(row));
    let report = Report::new("cub log", summary).table("", table).whole(all);
    let json = json!({
        "changes": Vec::from_iter(reply.changes.iter().map(change_json)), "has_more": reply.has_more,
    });
    Ok(Output::new(report, json).warnings(reply.warnings))
}

async fn undo(request: UndoRequest, context: &Context) -> Result<Output> {
    let dry_run = request.dry_run;
    let reply = context.call(UNDO, request).await?;
    let undone = reply.undone.unwrap_or_default();
    let verb = if dry_run { "Would undo" } else { "Undid" };
    let (id, actor, time) = (&undone.id, &undone.actor, local_time(undone.time));
    let mut summary = format!("{verb} {id}, in which {actor} {} ({time}).", undone.summary);
    if reply.tasks.is_empty() {
        summary += " The tasks were as before already.";
    }
    let row = |task: &TaskChange| [task.task_id.clone(), task.title.clone(), task.summary.clone()];
    let table = Table::new([Column::id("ID"), Column::text("Title"), Column::text("Now")])
        .rows(reply.tasks.iter().map(row));
    let redo = given(&reply.id).filter(|_| !reply.tasks.is_empty());
    let report = Report::new("cub undo", summary)
        .table("", table)
        .rest_in("cub log --json")
        .insight("To redo it", redo.map(|id| format!("`cub undo {id}`")).unwrap_or_default());
    let json = json!({
        "id": given(&reply.id), "dry_run": dry_run, "undone": change_json(&undone),
        "tasks": Vec::from_iter(reply.tasks.iter().map(task_json)),
    });
    Ok(Output::new(report, json).warnings(reply.warnings))
}

fn change_json(change: &LoggedChange) -> Value {
    json!({
        "id": change.id, "time": json_time(change.time), "actor": change.actor, "user": given(&change.user),
        "branch": given(&change.branch), "is_commit": change.is_commit, "summary": change.summary,
        "undoes": given(&change.undoes), "undone": change.undone,
        "tasks": Vec::from_iter(change.tasks.iter().map(task_json)),
    })
}

fn task_json(task: &TaskChange) -> Value {
    let field = |it: &FieldChange| match it.before == it.after {
        true => json!({ "field": it.field, "added": it.added, "removed": it.removed }),
        false => json!({ "field": it.field, "before": it.before, "after": it.after }),
    };
    json!({
        "id": task.task_id, "title": task.title, "kind": task.kind().name(),
        "fields": Vec::from_iter(task.fields.iter().map(field)),
    })
}
