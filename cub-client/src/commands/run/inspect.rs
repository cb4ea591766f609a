//! `cub run status`, `logs` and `stop`.

use std::time::Duration;

use cub_proto::Result;
use cub_proto::methods::{LIST_RUNS, READ_RUN_LOG, STOP_RUNS};
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{ListRunsRequest, ReadRunLogRequest, RunStatus, StopRunsRequest};
use serde_json::json;

use super::live::Live;
use super::views::is_live;
use super::{events, views};
use crate::context::Context;
use crate::output::{self, Format, Output};
use crate::report::text::count;
use crate::report::{CUT_ROWS, Report};

const WATCH_EVERY: Duration = Duration::from_millis(500);

async fn list(context: &Context, run_id: &str, past: u32) -> Result<Vec<RunStatus>> {
    let request = ListRunsRequest { run_id: run_id.to_owned(), past };
    Ok(context.read(LIST_RUNS, request).await?.runs)
}

pub async fn status(context: &Context, run_id: String, watch: bool, all: bool) -> Result<Output> {
    let mut live = Live::new(context.format);
    let mut printed = String::new();
    loop {
        let mut runs = list(context, &run_id, if all { u32::MAX } else { 1 }).await?;
        let any_live = runs.iter().any(is_live);
        runs.retain(|run| all || !any_live || is_live(run));
        if watch && context.format == Format::Json {
            // One line for each change, so that a reader need not wait for the end.
            let line = format!(
                "{}\n",
                json!({"runs": Vec::from_iter(runs.iter().map(views::status_json))})
            );
            if (line != printed && !output::print(&line)?) || !any_live {
                return Ok(Output::none());
            }
            printed = line;
        } else if !watch || !any_live {
            return Ok(views::status(&runs, all));
        } else if live.is_shown() {
            live.draw(&runs);
        } else if context.format == Format::Terminal {
            let lines: String = runs.iter().map(views::status_line).collect();
            if lines != printed && !output::print(&lines)? {
                return Ok(Output::none());
            }
            printed = lines;
        }
        tokio::time::sleep(WATCH_EVERY).await;
    }
}

pub async fn logs(context: &Context, run_id: String, follow: bool) -> Result<Output> {
    let mut stream = context.read(READ_RUN_LOG, ReadRunLogRequest { run_id, follow }).await?;
    let mut kept = Vec::new();
    while let Some(event) = stream.message().await? {
        let text = match context.format {
            Format::Terminal => events::lines(&event),
            Format::Json if follow => Some(format!("{}\n", events::json(&event))),
            _ => {
                kept.push(event);
                None
            }
        };
        if !output::print(&text.unwrap_or_default())? {
            break;
        }
    }
    if context.format == Format::Terminal || (context.format == Format::Json && follow) {
        return Ok(Output::none());
    }
    let json = Vec::from_iter(kept.iter().map(events::json));
    kept.retain(|event| !matches!(event.detail, Some(Detail::BudgetUpdate(_))));
    let last: Vec<String> = kept[kept.len().saturating_sub(CUT_ROWS)..]
        .iter()
        .map(|event| event.message.clone())
        .collect();
    let summary = format!("The last {} of {}.", last.len(), count(kept.len(), "event"));
    Ok(Output::new(Report::new("cub run logs", summary).list("", last, 0), json))
}

pub async fn stop(context: &Context, run_id: String, now: bool) -> Result<Output> {
    let asked = context.call(STOP_RUNS, StopRunsRequest { run_id, now }).await?.run_ids;
    while now && list(context, "", 0).await?.iter().any(|run| asked.contains(&run.id)) {
        tokio::time::sleep(WATCH_EVERY / 10).await;
    }
    let mut stopped = Vec::new();
    for id in asked.iter().filter(|_| now) {
        stopped.extend(list(context, id, 0).await.unwrap_or_default());
    }
    let report = match (asked.join(", "), now) {
        (ids, _) if ids.is_empty() => Report::new("cub run stop", "No run is live."),
        (ids, true) => Report::new("cub run stop", format!("Stopped {ids}."))
            .table("Not closed", views::unfinished(&stopped)),
        (ids, false) => {
            Report::new("cub run stop", format!("Asked {ids} to stop after the current work."))
                .insight("Sooner", "`cub run stop --now` ends the agents at once")
        }
    };
    Ok(Output::new(report, json!({"run_ids": asked, "now": now})))
}
