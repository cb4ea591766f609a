//! `cub ledger show` without an id, and `cub ledger search`.

use cub_proto::Result;
use cub_proto::methods::LIST_LEDGER;
use cub_proto::v1::{LedgerFilter, LedgerRow, LedgerTotals, ListLedgerRequest, ListLedgerResponse};
use serde_json::Value;

use super::figures::{average_cost, cost, cost_cell, uncosted_note, unpriced_advice};
use super::{Scope, json};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::count;
use crate::report::{Column, Report, Table};

/// How many of the latest entries a terminal gets without `--all`.
const LATEST_ROWS: u32 = 20;

pub(super) const EMPTY: &str =
    "The ledger is empty. A task gets an entry when it is worked on or closed.";

#[derive(Debug, clap::Args)]
pub struct Search {
    /// The text to find, in any letter case
    query: String,
    /// Look only here: id, title, files, spec or commits. May be repeated
    #[arg(short, long = "field", value_name = "FIELD", value_delimiter = ',')]
    fields: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    /// Only entries whose checks ended so: pending, pass, fail, warn, skip or error
    #[arg(long, value_name = "STATUS")]
    verification: Option<String>,
    /// Only entries at this stage: dev_complete, needs_review, validated or released
    #[arg(long)]
    stage: Option<String>,
    /// Only entries that cost more than this
    #[arg(long, value_name = "USD")]
    cost_above: Option<f64>,
    /// Only entries that moved to another model after a failure
    #[arg(long)]
    escalated: bool,
    /// Leave nothing out
    #[arg(long)]
    all: bool,
}

async fn fetch(
    context: &Context,
    filter: Option<LedgerFilter>,
    limit: u32,
) -> Result<ListLedgerResponse> {
    let request = ListLedgerRequest { filter, limit, ..ListLedgerRequest::default() };
    context.read(LIST_LEDGER, request).await
}

pub async fn latest(context: &Context, all: bool) -> Result<Output> {
    let limit =
        if context.format == Format::Terminal && !all { LATEST_ROWS } else { context.limit(all) };
    let list = fetch(context, None, limit).await?;
    let (totals, velocity) =
        (list.totals.clone().unwrap_or_default(), list.velocity.clone().unwrap_or_default());
    let entries = count(totals.entries, "ledger entry");
    let summary = match (totals.entries, totals.unfinished()) {
        (0, _) => EMPTY.to_owned(),
        (_, 0) if velocity.tasks == 0 => format!("{entries}."),
        (_, unfinished) if velocity.tasks == 0 => format!("{entries}, {unfinished} unfinished."),
        (_, 0) => format!("{entries}. Last completion: {}.", velocity.last_day),
        (_, unfinished) => {
            format!("{entries}, {unfinished} unfinished. Last completion: {}.", velocity.last_day)
        }
    };
    let heading =
        if list.rows.iter().all(|row| row.finished) { "Recent Completions" } else { "Recent Work" };
    let mut report =
        Report::new("cub ledger show", summary).table(heading, table(&list.rows, totals.entries));
    if velocity.tasks > 0 {
        let epic = velocity.epic.map(|epic| format!(" (most in epic {epic})")).unwrap_or_default();
        let pace = format!("{} in {}", count(velocity.tasks, "task"), count(velocity.days, "day"));
        report = if velocity.recent {
            report.insight("Recent velocity", format!("{pace}{epic}"))
        } else {
            report.insight("Past velocity", format!("{pace}, up to {}{epic}", velocity.last_day))
        };
    }
    Ok(output(with_cost(report, &totals).whole(all), list))
}

pub async fn search(search: Search, context: &Context) -> Result<Output> {
    let Search { query, fields, scope, verification, stage, cost_above, escalated, all } = search;
    let filter = LedgerFilter {
        query: Some(query.clone()),
        fields,
        verification,
        stage,
        cost_above_usd: cost_above,
        escalated,
        ..scope.filter()
    };
    matches(context, "cub ledger search", filter, all, &format!(" \"{query}\"")).await
}

/// The entries that pass `filter`. `what` ends the sentence "3 entries match".
pub(super) async fn matches(
    context: &Context,
    command: &str,
    filter: LedgerFilter,
    all: bool,
    what: &str,
) -> Result<Output> {
    let list = fetch(context, Some(filter), context.limit(all)).await?;
    let totals = list.totals.clone().unwrap_or_default();
    let summary = format!(
        "{} {}{what}.",
        count(totals.entries, "entry"),
        if totals.entries == 1 { "matches" } else { "match" }
    );
    let report = Report::new(command, summary).table("Matches", table(&list.rows, totals.entries));
    Ok(output(with_cost(report, &totals).whole(all), list))
}

fn output(report: Report, list: ListLedgerResponse) -> Output {
    Output::new(report, list.rows.iter().map(json::row).collect::<Value>()).warnings(list.warnings)
}

fn table(rows: &[LedgerRow], total: u32) -> Table {
    let cells = |row: &LedgerRow| {
        let day =
            if row.finished || row.planning { row.day.clone() } else { "unfinished".to_owned() };
        [
            day,
            row.id.clone(),
            row.title.clone(),
            if row.unknown {
                cub_proto::words::cost_or_unknown(row.cost_usd, row.unpriced_tokens, true)
            } else {
                cost_cell(row.cost_usd, row.tokens, row.unpriced_tokens)
            },
        ]
    };
    let columns =
        [Column::plain("Date"), Column::id("Task"), Column::text("Title"), Column::number("Cost")];
    Table::new(columns).rows(rows.iter().map(cells)).total(total as usize)
}

fn with_cost(report: Report, totals: &LedgerTotals) -> Report {
    if totals.entries == 0 {
        return report;
    }
    if !totals.has_spend() {
        let total = if totals.uncosted_attempts > 0 { "unknown" } else { "none was recorded" };
        return report.insight("Total cost", total);
    }
    let total = cost(totals.cost_usd, totals.unpriced_tokens);
    report
        .insight(
            "Total cost",
            format!("{total} across {}, at list prices", count(totals.entries, "entry")),
        )
        .insight("Average cost per task", average_cost(totals).unwrap_or_default())
        .insight("Unpriced", unpriced_advice(&totals.unpriced_models))
        .insight("Unknown", uncosted_note(totals))
}
