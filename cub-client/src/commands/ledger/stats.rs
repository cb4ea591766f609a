//! `cub ledger stats`.

use cub_proto::Result;
use cub_proto::methods::GET_LEDGER_STATS;
use cub_proto::v1::{CostGroup, GetLedgerStatsRequest, LedgerFilter, LedgerStats};

use super::figures::{
    average_cost, cost, cost_cell, cost_of, dollars, duration, is_recorded, model_name, tokens,
    unpriced_advice,
};
use super::list::EMPTY;
use super::{Scope, json};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{clip, count};
use crate::report::{Column, Report, Table};

const BAR_CELLS: usize = 20;
/// How many rows each grouping gets when a terminal shows all three.
const OVERVIEW_ROWS: usize = 7;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show this grouping alone, in full
    #[arg(long, visible_alias = "group-by", value_name = "GROUPING")]
    by: Option<Grouping>,
    #[command(flatten)]
    scope: Scope,
    /// Leave nothing out
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Grouping {
    Day,
    Epic,
    Model,
}

pub async fn run(Args { by, scope, all }: Args, context: &Context) -> Result<Output> {
    let filter = scope.filter();
    let request = GetLedgerStatsRequest { filter: Some(filter.clone()) };
    let stats = context.read(GET_LEDGER_STATS, request).await?;
    let mut report = overview(&stats, filter != LedgerFilter::default());
    let shown = if all || by.is_some() || context.format == Format::Agent {
        usize::MAX
    } else {
        OVERVIEW_ROWS
    };
    for grouping in [Grouping::Day, Grouping::Epic, Grouping::Model]
        .into_iter()
        .filter(|grouping| by.is_none_or(|by| by == *grouping))
    {
        report = with_grouping(report, &stats, grouping, shown);
    }
    Ok(Output::new(with_analysis(report, &stats).whole(all), json::stats(&stats))
        .warnings(stats.warnings))
}

fn overview(stats: &LedgerStats, is_filtered: bool) -> Report {
    let totals = stats.totals.clone().unwrap_or_default();
    if totals.entries == 0 {
        return Report::new(
            "cub ledger stats",
            if is_filtered { "No ledger entry matches." } else { EMPTY },
        );
    }
    let days = match (totals.first_day.as_str(), totals.last_day.as_str()) {
        ("", _) => String::new(),
        (first, last) if first == last => format!(" on {first}"),
        (first, last) => format!(" from {first} to {last}"),
    };
    let total = if totals.has_spend() {
        format!("Cost at list prices: {}", cost(totals.cost_usd, totals.unpriced_tokens))
    } else {
        "No cost was recorded".to_owned()
    };
    let summary = format!("{}{days}. {total}.", count(totals.entries, "entry"));
    let when = |wanted: bool, text: String| if wanted { text } else { String::new() };
    let plans = totals.plans();
    let per_task = average_cost(&totals)
        .map(|average| format!("{average} on average, {} at most", dollars(totals.max_cost_usd)));
    let facts = [
        (
            "Tasks",
            format!(
                "{} finished, {} unfinished, {}",
                totals.finished,
                totals.unfinished(),
                count(totals.task_attempts(), "attempt")
            ),
        ),
        ("Epics", when(totals.epic_closings > 0, format!("{} closed", totals.epic_closings))),
        (
            "Plans",
            when(
                plans.entries > 0,
                format!("{}, for {}", plans.entries, cost(plans.cost_usd, plans.unpriced_tokens)),
            ),
        ),
        ("Per task", per_task.unwrap_or_default()),
        ("Tokens", when(totals.tokens > 0, tokens(totals.tokens))),
        ("Time", when(totals.duration_seconds > 0, duration(totals.duration_seconds))),
        ("Files", when(stats.unique_files > 0, stats.unique_files.to_string())),
        (
            "Checks",
            when(
                totals.verified + totals.failed > 0,
                format!("{} passed, {} failed", totals.verified, totals.failed),
            ),
        ),
    ];
    Report::new("cub ledger stats", summary).facts("Totals", facts)
}

fn with_grouping(report: Report, stats: &LedgerStats, grouping: Grouping, shown: usize) -> Report {
    let (heading, key, groups): (_, _, Vec<&CostGroup>) = match grouping {
        Grouping::Day => ("By Day", Column::plain("Day"), stats.by_day.iter().rev().collect()),
        Grouping::Epic => ("By Epic", Column::text("Epic"), stats.by_epic.iter().collect()),
        Grouping::Model => ("By Model", Column::text("Model"), stats.by_model.iter().collect()),
    };
    let cells = |group: &CostGroup| {
        let name = match (grouping, group.key.as_str()) {
            (Grouping::Day, "") => "(undated)".to_owned(),
            (Grouping::Epic, "") => "(no epic)".to_owned(),
            (Grouping::Model, model) => model_name(model).to_owned(),
            (_, key) => format!("{key} {}", clip(&group.title, 40)).trim_end().to_owned(),
        };
        vec![
            name,
            group.entries.to_string(),
            tokens(group.tokens),
            cost_cell(group.cost_usd, group.tokens, group.unpriced_tokens),
        ]
    };
    let costliest = groups.iter().take(shown).map(|group| group.cost_usd).fold(0.0, f64::max);
    let with_bar =
        |group: &CostGroup| [cells(group), vec![bar(group.cost_usd / costliest)]].concat();
    let columns = [key, Column::number("Tasks"), Column::number("Tokens"), Column::number("Cost")];
    let first = || groups.iter().copied().take(shown);
    let chart =
        Table::new([&columns[..], &[Column::plain("")]].concat()).rows(first().map(with_bar));
    let table = Table::new(columns).rows(first().map(cells));
    report
        .table(heading, chart.total(groups.len()))
        .terminal_only()
        .table(heading, table.total(groups.len()))
        .agent_only()
}

/// A bar for a share of the largest value, to an eighth of a cell. Only nothing has none.
fn bar(share: f64) -> String {
    let eighths = (share * (BAR_CELLS * 8) as f64).ceil() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    "█".repeat(eighths / 8) + tip
}

fn with_analysis(report: Report, stats: &LedgerStats) -> Report {
    let totals = stats.totals.clone().unwrap_or_default();
    let costliest = stats.costliest.first().filter(|_| totals.entries > 1).map(|row| {
        let share = 100.0 * row.cost_usd / totals.cost_usd;
        format!("{} at {}, {share:.0}% of the total", row.id, dollars(row.cost_usd))
    });
    let no_task = stats.no_task.as_ref().filter(|spend| is_recorded(Some(spend))).map(|spend| {
        format!(
            "{} more in this checkout's sessions, which is in no entry. See `cub session list`",
            cost_of(Some(spend))
        )
    });
    report
        .insight("Costliest", costliest.unwrap_or_default())
        .insight("No task", no_task.unwrap_or_default())
        .insight("Unpriced", unpriced_advice(&totals.unpriced_models))
}
