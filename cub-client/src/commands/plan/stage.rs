//! `cub stage`.

use cub_proto::methods::STAGE_PLAN;
use cub_proto::v1::{
    PlanStatus, StagePlanRequest, StagePlanResponse, StagedAction, StagedItem, TaskState,
};
use cub_proto::{Failure, Result};
use serde_json::{Value, json};

use super::args::Place;
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, some_of};
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A plan's name, its folder, or a Markdown file [default: the newest plan that is ready]
    plan: Option<String>,
    /// Stage the plan that was last approved in Claude Code's plan mode
    #[arg(long, conflicts_with = "plan")]
    approved: bool,
    /// Show the graph that staging would give, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// List the plans that are ready to stage
    #[arg(short, long, conflicts_with_all = ["plan", "approved"])]
    list: bool,
    /// With --agent, show every row
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    place: Place,
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    args.place.enter()?;
    if args.list {
        return super::list(context, args.all, |status| status == PlanStatus::Complete).await;
    }
    if args.plan.as_deref() == Some("") {
        return Err(Failure::usage("the plan's name is empty")
            .hint("`cub stage --list` shows the plans that are ready"));
    }
    let request = StagePlanRequest {
        caller: context.caller(),
        target: args.plan.unwrap_or_default(),
        approved: args.approved,
        dry_run: args.dry_run,
    };
    let context = context.private().await?;
    Ok(output("cub stage", context.call(STAGE_PLAN, request).await?, args.dry_run, args.all))
}

pub fn output(command: &str, reply: StagePlanResponse, dry_run: bool, all: bool) -> Output {
    let items = &reply.items;
    let epics = items.iter().filter(|item| item.is_epic).count();
    let tasks = items.len() - epics;
    let actions = [
        StagedAction::Created,
        StagedAction::Updated,
        StagedAction::Unchanged,
        StagedAction::Skipped,
    ];
    let tally = actions.map(|action| {
        (action_name(action), items.iter().filter(|item| item.action() == action).count())
    });
    let changes: Vec<_> = tally
        .iter()
        .filter(|(_, number)| *number > 0)
        .map(|(name, number)| format!("{number} {name}"))
        .collect();
    let verb = if dry_run { "Would stage" } else { "Staged" };
    let summary = format!(
        "{verb} {} and {} from {}: {}",
        count(epics, "epic"),
        count(tasks, "task"),
        reply.file,
        changes.join(", ")
    );

    let columns = [
        Column::id("ID"),
        Column::plain("Pri"),
        Column::text("Title"),
        Column::plain("State"),
        Column::text("Depends on"),
        Column::plain("Change"),
    ];
    let mut table = Table::new(columns).rows(items.iter().map(row));
    let ready: Vec<_> = items.iter().filter(|item| item.state() == TaskState::Ready).collect();
    for item in ready.iter().take(3) {
        table = table.pin(row(item));
    }
    let ids = |action| {
        items.iter().filter(|item| item.action() == action).map(|item| &item.id).collect::<Vec<_>>()
    };
    let skipped = ids(StagedAction::Skipped);
    let next = if dry_run { "Nothing was changed. Run it again without --dry-run." } else { "" };
    let report = Report::new(command, summary)
        .whole(all)
        .table("", table)
        .insight("Ready to start", some_of(ready.iter().map(|item| &item.id), 3, ready.len()))
        .insight("Deleted earlier, so not restored", some_of(&skipped, 5, skipped.len()))
        .insight(
            "No longer in the plan, and left as they are",
            some_of(&reply.no_longer_planned, 5, reply.no_longer_planned.len()),
        )
        .insight("Next", next);

    let mut json = json!({ "dry_run": dry_run, "plan": reply.slug, "file": reply.file, "epics": epics, "tasks": tasks });
    for (name, number) in tally {
        json[name] = number.into();
    }
    json["items"] = items.iter().map(item_json).collect();
    json["no_longer_planned"] = json!(reply.no_longer_planned);
    Output::new(report, json).warnings(reply.warnings)
}

fn action_name(action: StagedAction) -> &'static str {
    match action {
        StagedAction::Created => "created",
        StagedAction::Updated => "updated",
        StagedAction::Unchanged | StagedAction::Unspecified => "unchanged",
        StagedAction::Skipped => "skipped",
    }
}

fn row(item: &StagedItem) -> [String; 6] {
    let branch = if item.parent.is_empty() { "" } else { "└ " };
    [
        item.id.clone(),
        format!("P{}", item.priority),
        format!("{branch}{}", item.title),
        if item.is_epic { "epic" } else { item.state().name() }.to_owned(),
        item.depends_on.join(", "),
        action_name(item.action()).to_owned(),
    ]
}

fn item_json(item: &StagedItem) -> Value {
    json!({
        "id": item.id,
        "title": item.title,
        "is_epic": item.is_epic,
        "parent": Some(&item.parent).filter(|parent| !parent.is_empty()),
        "priority": format!("P{}", item.priority),
        "depends_on": item.depends_on,
        "state": Some(item.state().name()).filter(|state| !state.is_empty()),
        "action": action_name(item.action()),
    })
}
