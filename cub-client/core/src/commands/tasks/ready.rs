//! `cub task ready`.

use cub_proto::Result;
use cub_proto::methods::LIST_READY;
use cub_proto::v1::{ListReadyRequest, ListReadyResponse, StateCounts, Task, stream_tasks_request};

use super::args::{Listing, Order, Ready};
use super::{json, stream, wording};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{count, some_of};
use crate::report::{Column, Report, Table};

pub async fn run(args: Ready, context: &Context) -> Result<Output> {
    let filter = args.listing.filter(context);
    let filtered = filter != Default::default();
    let request = ListReadyRequest {
        caller: context.caller(),
        filter: Some(filter),
        limit: args.listing.rows(context),
        order: args.listing.order(),
        by_impact: args.by == Order::Impact && args.listing.sort.is_none(),
        brief: context.report_only,
    };
    if context.format == Format::Json {
        return stream::print(stream_tasks_request::List::Ready(request), context).await;
    }
    let reply = context.read(LIST_READY, request).await?;
    let report = report(&reply, &args.listing, filtered).whole(args.listing.all);
    Ok(Output::new(report, json::tasks(reply.tasks)).warnings(reply.warnings))
}

fn report(reply: &ListReadyResponse, listing: &Listing, filtered: bool) -> Report {
    let states = reply.states.unwrap_or_default();
    let others = wording::states(StateCounts { ready: 0, closed: 0, ..states });
    let others = if others.is_empty() { others } else { format!(" {others}.") };
    let report = Report::new(
        "cub task ready",
        format!("{} ready to work on.{others}", count(states.ready, "task")),
    );
    let Some(urgent) = &reply.most_urgent else {
        return report.insight("Recommendation", wording::when_none_is_ready(states, filtered));
    };

    let row = |task: &Task| {
        [
            task.id.clone(),
            task.title.clone(),
            wording::priority(task.priority),
            wording::unblocks(task.unblocks),
            task.assignee.clone().unwrap_or_default(),
            wording::due(task),
        ]
    };
    let mut table = Table::new([
        Column::id("ID"),
        Column::text("Title"),
        Column::plain("Pri"),
        Column::number("Blocks"),
        Column::text("Assignee").optional(),
        Column::plain("Due").optional(),
    ])
    .rows(reply.tasks.iter().map(row))
    .total(listing.total(states.ready));
    // Advice is only about the rows, and a limit adds none for it.
    let is_within =
        |task: &&Task| listing.limit.is_none() || reply.tasks.iter().any(|it| it.id == task.id);
    if !is_within(&urgent) {
        return report.table("Ready Tasks", table);
    }
    table = table.pin(row(urgent));
    let claim = wording::command("claim", &urgent.id);
    let mut recommendation = format!("Start with {}: {claim}", urgent.id);
    let mut impact = String::new();
    if let Some(task) = reply.highest_impact.as_ref().filter(is_within) {
        table = table.pin(row(task));
        let frees = &reply.highest_impact_frees;
        impact = format!("{} unblocks {}", task.id, count(task.unblocks, "downstream task"));
        if !frees.is_empty() {
            impact = format!("{impact} ({})", some_of(frees, frees.len(), task.unblocks as usize));
        }
        recommendation = if task.id == urgent.id {
            format!(
                "Start with {}, the most urgent, which also unblocks the most work: {claim}",
                task.id
            )
        } else {
            format!(
                "Start with {}, the most urgent ({claim}), or with {} to unblock the most work",
                urgent.id, task.id
            )
        };
    }
    report
        .table("Ready Tasks", table)
        .insight("Highest impact", impact)
        .insight(
            "Highest priority",
            format!("{} is {}", urgent.id, wording::merits(urgent.priority, urgent.unblocks)),
        )
        .insight("Recommendation", recommendation)
}
