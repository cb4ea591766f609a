//! `cub hooks log`: what the hooks have recorded.

use cub_proto::Result;
use cub_proto::methods::LIST_HOOK_EVENTS;
use cub_proto::v1::{ListHookEventsRequest, RecordedEvent};
use serde_json::{Map, Value, json};

use crate::commands::ledger::json::from_wire;
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, json_time, local_time};
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this session; the beginning of its id is enough
    #[arg(short, long, value_name = "ID")]
    session: Option<String>,
    /// Only this type of event, such as file_write or git_commit
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    event_type: Option<String>,
    /// How many events, newest first
    #[arg(short = 'n', long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// List every event
    #[arg(long)]
    all: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    let is_filtered = args.session.is_some() || args.event_type.is_some();
    let request = ListHookEventsRequest {
        session_id: args.session.unwrap_or_default(),
        event_type: args.event_type.unwrap_or_default(),
        limit: if args.all { 0 } else { args.limit },
    };
    let found = context.read(LIST_HOOK_EVENTS, request).await?;
    let summary = match (found.total, is_filtered) {
        (0, false) => {
            "No hook events yet. `cub hooks check` tells whether the hooks work.".to_owned()
        }
        (total, false) => format!("{} recorded.", count(total, "hook event")),
        (total, true) => format!("Found {}.", count(total, "hook event")),
    };
    let columns = [
        Column::plain("Time"),
        Column::id("Session"),
        Column::plain("Event"),
        Column::text("Detail"),
    ];
    let rows = found.events.iter().map(|event| {
        [
            local_time(event.at),
            event.session_id.chars().take(8).collect(),
            event.event_type.clone(),
            event.summary.clone(),
        ]
    });
    let table = Table::new(columns).rows(rows).total(found.total as usize);
    let report = Report::new("cub hooks log", summary).whole(args.all).table("Events", table);
    Ok(Output::new(report, found.events.into_iter().map(event_json).collect::<Value>()))
}

fn event_json(event: RecordedEvent) -> Map<String, Value> {
    let common = [
        ("event_type", json!(event.event_type)),
        ("timestamp", json!(json_time(event.at))),
        ("session_id", json!(event.session_id)),
    ];
    let details = event
        .details
        .unwrap_or_default()
        .fields
        .into_iter()
        .map(|(key, value)| (key, from_wire(&value)));
    common.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(details).collect()
}
