//! `cub task list` and `cub task search`.

use cub_proto::Result;
use cub_proto::methods::LIST_TASKS;
use cub_proto::v1::{ListTasksRequest, ListTasksResponse, Task, TaskFilter};

use super::args::List;
use super::{json, wording};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::count;
use crate::report::{Column, Report, Table};

pub async fn run(args: List, query: Option<String>, context: &Context) -> Result<Output> {
    let command = if query.is_some() { "cub task search" } else { "cub task list" };
    let (status, state) = args.status.unwrap_or_default();
    let filter = TaskFilter {
        status: status.into(),
        state: state.into(),
        r#type: args.kind.unwrap_or_default().into(),
        assignee: args.assignee.unwrap_or_default(),
        text: query.unwrap_or_default(),
        ..args.listing.scope.filter()
    };
    let request = ListTasksRequest {
        caller: context.caller(),
        filter: Some(filter),
        limit: context.limit(args.listing.all),
        live_first: context.format != Format::Json,
        brief: context.report_only,
    };
    let reply = context.read(LIST_TASKS, request).await?;
    let output =
        Output::for_format(context.format, || report(command, &reply).whole(args.listing.all));
    Ok(output.with_json(json::tasks(reply.tasks)).warnings(reply.warnings))
}

fn report(command: &str, reply: &ListTasksResponse) -> Report {
    let states = reply.states.unwrap_or_default();
    let summary = match (states.total(), reply.epics) {
        (0, 0) => "0 tasks found.".to_owned(),
        (0, epics) => format!("{}.", count(epics, "epic")),
        (tasks, 0) => format!("{}: {}.", count(tasks, "task"), wording::states(states)),
        (tasks, epics) => format!(
            "{}: {}. {}.",
            count(tasks, "task"),
            wording::states(states),
            count(epics, "epic")
        ),
    };
    let row = |task: &Task| {
        let (kind, state) = (task.r#type().name().to_owned(), wording::state(task).to_owned());
        [task.id.clone(), task.title.clone(), kind, state, wording::priority(task.priority)]
    };
    let columns = [
        Column::id("ID"),
        Column::text("Title"),
        Column::plain("Type"),
        Column::plain("State"),
        Column::plain("Pri"),
    ];
    let mut table =
        Table::new(columns).rows(reply.tasks.iter().map(row)).total(reply.total as usize);
    let mut recommendation = match states.blocked {
        0 => String::new(),
        _ => "None of these is ready. See what holds them up with `cub task blocked`".to_owned(),
    };
    if let Some(best) = &reply.best_ready {
        table = table.pin(row(best));
        recommendation = format!(
            "Of these, start with {} ({})",
            best.id,
            wording::merits(best.priority, best.unblocks)
        );
    }
    let progress = (states.closed > 0 && states.unclosed() > 0)
        .then(|| format!("{} of {} closed", states.closed, count(states.total(), "task")));
    Report::new(command, summary)
        .table("Tasks", table)
        .insight("Progress", progress.unwrap_or_default())
        .insight("Recommendation", recommendation)
}
