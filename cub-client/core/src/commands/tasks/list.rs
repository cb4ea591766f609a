//! `cub task list` and `cub task search`.

use cub_proto::Result;
use cub_proto::methods::LIST_TASKS;
use cub_proto::v1::{ListTasksRequest, ListTasksResponse, Task, TaskFilter, stream_tasks_request};

use super::args::List;
use super::{json, stream, wording};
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
        text: query.unwrap_or_default(),
        ..args.listing.filter(context)
    };
    let request = ListTasksRequest {
        caller: context.caller(),
        filter: Some(filter),
        limit: args.listing.rows(context),
        order: args.listing.order(),
        // The first few must be the same tasks in every format.
        live_first: context.format != Format::Json || args.listing.limit.is_some(),
        brief: context.report_only,
    };
    if context.format == Format::Json {
        return stream::print(stream_tasks_request::List::All(request), context).await;
    }
    let mut reply = context.read(LIST_TASKS, request).await?;
    let is_beyond_limit = args.listing.limit.is_some()
        && reply
            .best_ready
            .as_ref()
            .is_some_and(|best| reply.tasks.iter().all(|it| it.id != best.id));
    reply.best_ready.take_if(|_| is_beyond_limit);
    let total = args.listing.total(reply.total);
    let report = report(command, &reply, total).whole(args.listing.all);
    Ok(Output::new(report, json::tasks(reply.tasks)).warnings(reply.warnings))
}

fn report(command: &str, reply: &ListTasksResponse, total: usize) -> Report {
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
        let (priority, assignee) =
            (wording::priority(task.priority), task.assignee.clone().unwrap_or_default());
        let (due, hold) = (wording::due(task), wording::hold(task));
        [task.id.clone(), task.title.clone(), kind, state, priority, assignee, due, hold]
    };
    let columns = [
        Column::id("ID"),
        Column::text("Title"),
        Column::plain("Type"),
        Column::plain("State"),
        Column::plain("Pri"),
        Column::text("Assignee").optional(),
        Column::plain("Due").optional(),
        Column::text("Why on hold").optional(),
    ];
    let mut table = Table::new(columns).rows(reply.tasks.iter().map(row)).total(total);
    let mut recommendation = match states.blocked {
        _ if states.ready > 0 => String::new(),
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
