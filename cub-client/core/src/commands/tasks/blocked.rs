//! `cub task blocked`.

use cub_proto::Result;
use cub_proto::methods::LIST_BLOCKED;
use cub_proto::v1::{
    ListBlockedRequest, ListBlockedResponse, Task, TaskRef, TaskState, stream_tasks_request,
};

use super::args::Listing;
use super::{json, stream, wording};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::count;
use crate::report::{Column, Report, Table};

/// Chains repeat what the tables say, so the longest few are enough.
const CHAINS: usize = 3;
const WAITS_FOR: usize = 2;

pub async fn run(args: Listing, context: &Context) -> Result<Output> {
    let request = ListBlockedRequest {
        caller: context.caller(),
        filter: Some(args.filter(context)),
        limit: args.rows(context),
        order: args.order(),
        brief: context.report_only,
    };
    if context.format == Format::Json {
        return stream::print(stream_tasks_request::List::Blocked(request), context).await;
    }
    let reply = context.read(LIST_BLOCKED, request).await?;
    let report = report(&reply, &args).whole(args.all);
    Ok(Output::new(report, json::tasks(reply.tasks)).warnings(reply.warnings))
}

fn report(reply: &ListBlockedResponse, args: &Listing) -> Report {
    let causes = [(reply.total_root_blockers, "root blocker"), (reply.total_cycles, "cycle")];
    let causes: Vec<String> = causes
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, cause)| count(number, cause))
        .collect();
    let mut summary = format!("{} blocked.", count(reply.total, "task"));
    if reply.total > 0 {
        summary = format!("{summary} Held up by {}.", causes.join(" and "));
    }

    let root_row = |root: &TaskRef| {
        [
            root.id.clone(),
            root.title.clone(),
            wording::priority(root.priority),
            wording::unblocks(root.unblocks),
        ]
    };
    let mut roots = Table::new([
        Column::id("Blocker"),
        Column::text("Title"),
        Column::plain("Pri"),
        Column::number("Unblocks"),
    ])
    .rows(reply.root_blockers.iter().map(root_row))
    .total(args.total(reply.total_root_blockers));
    for root in reply.start_with.iter().chain(reply.root_blockers.first()) {
        roots = roots.pin(root_row(root));
    }
    let row = |task: &Task| {
        let assignee = task.assignee.clone().unwrap_or_default();
        [task.id.clone(), task.title.clone(), waits_for(task), assignee, wording::due(task)]
    };
    let blocked = Table::new([
        Column::id("ID"),
        Column::text("Title"),
        Column::id("Waits for"),
        Column::text("Assignee").optional(),
        Column::plain("Due").optional(),
    ])
    .rows(reply.tasks.iter().map(row))
    .total(args.total(reply.total));
    let shown = if args.all { usize::MAX } else { CHAINS };
    let critical = reply.chains.first().map(|chain| {
        format!(
            "the chain from {} is {} deep, the longest here",
            chain.ids.first().unwrap_or(&chain.last_id),
            count(chain.length, "task")
        )
    });
    let cycle = reply.cycles.first().map(|cycle| {
        format!(
            "its tasks stay blocked until a link goes: {}",
            wording::cut(&cycle.ids, &reply.tasks)
        )
    });

    Report::new("cub task blocked", summary)
        .table("Root Blockers", roots)
        .list(
            "Dependency Chains",
            reply.chains.iter().take(shown).map(wording::chain).collect(),
            args.total(reply.total_chains),
        )
        .list(
            "Cycles",
            reply.cycles.iter().take(shown).map(wording::chain).collect(),
            args.total(reply.total_cycles),
        )
        .table("Blocked Tasks", blocked)
        .insight("Critical path", critical.unwrap_or_default())
        .insight("Cycle", cycle.unwrap_or_default())
        .insight("Recommendation", recommendation(reply))
}

fn waits_for(task: &Task) -> String {
    let more = if task.waits_for.len() > WAITS_FOR { ", …" } else { "" };
    task.waits_for[..task.waits_for.len().min(WAITS_FOR)].join(", ") + more
}

fn recommendation(reply: &ListBlockedResponse) -> String {
    let Some(root) = reply.start_with.as_ref().or(reply.root_blockers.first()) else {
        return if reply.total == 0 {
            "Nothing waits. Pick a task from `cub task ready`".to_owned()
        } else {
            String::new()
        };
    };
    let (id, frees) = (&root.id, count(root.unblocks, "task"));
    match root.state() {
        TaskState::Ready => format!("Resolve {id} first: it is ready and unblocks {frees}"),
        TaskState::InProgress => {
            format!("No root blocker is ready. {id} is in progress and unblocks {frees}")
        }
        TaskState::Unspecified => format!(
            "The epic {id} has no unclosed task. {} unblocks {frees}",
            wording::command("close", id)
        ),
        _ => format!(
            "No root blocker is ready. {id} is on hold and unblocks {frees}: see {}",
            wording::command("show", id)
        ),
    }
}
