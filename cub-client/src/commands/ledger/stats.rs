//! `cub ledger stats`.

use cub_proto::Result;
use cub_proto::methods::GET_LEDGER_STATS;
use cub_proto::v1::{self, CostGroup, GetLedgerStatsRequest, LedgerFilter, LedgerStats};
use cub_proto::words::cost_or_unknown;

use super::figures::{
    average_cost, cost, cost_of, dollars, duration, group_cost, is_recorded, model_name, tokens,
    uncosted_note, unpriced_advice,
};
use super::list::EMPTY;
use super::{Scope, json, value};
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
    Week,
    Task,
    Epic,
    Label,
    Model,
    Agent,
    Person,
    Machine,
    Branch,
}

impl Grouping {
    /// As the API knows it, its column's heading, and its group for what has no key.
    fn names(self) -> (v1::Grouping, &'static str, &'static str) {
        match self {
            Self::Day => (v1::Grouping::Day, "Day", "(undated)"),
            Self::Week => (v1::Grouping::Week, "Week", "(undated)"),
            Self::Task => (v1::Grouping::Task, "Task", ""),
            Self::Epic => (v1::Grouping::Epic, "Epic", "(no epic)"),
            Self::Label => (v1::Grouping::Label, "Label", "(no label)"),
            Self::Model => (v1::Grouping::Model, "Model", model_name("")),
            Self::Agent => (v1::Grouping::Agent, "Agent", "(no agent)"),
            Self::Person => (v1::Grouping::Person, "Person", "(not recorded)"),
            Self::Machine => (v1::Grouping::Machine, "Machine", "(not recorded)"),
            Self::Branch => (v1::Grouping::Branch, "Branch", "(not recorded)"),
        }
    }
}

pub async fn run(Args { by, scope, all }: Args, context: &Context) -> Result<Output> {
    let filter = scope.filter();
    let wanted = by.map(|by| by.names().0).unwrap_or_default();
    let request =
        GetLedgerStatsRequest { filter: Some(filter.clone()), by: wanted.into(), open: None };
    let stats = context.read(GET_LEDGER_STATS, request).await?;
    let (mut report, mut json) =
        (overview(&stats, filter != LedgerFilter::default()), json::stats(&stats));
    let shown = if all || by.is_some() || context.format == Format::Agent {
        usize::MAX
    } else {
        OVERVIEW_ROWS
    };
    if let Some(by) = by {
        let name = by.names().1.to_lowercase();
        json[format!("by_{name}")] = json::groups(&name, &stats.groups);
        report = with_grouping(report, by, &stats.groups, shown);
    } else {
        report = with_grouping(report, Grouping::Day, &stats.by_day, shown);
        report = with_grouping(report, Grouping::Epic, &stats.by_epic, shown);
        report = with_grouping(report, Grouping::Model, &stats.by_model, shown);
    }
    if by.is_none_or(|by| by == Grouping::Model) {
        report = report.table("Value", value::table(&stats.value, shown));
    }
    if by == Some(Grouping::Label) && !stats.groups.is_empty() {
        report = report.insight("Labels", "a task counts under each of its labels");
    }
    Ok(Output::new(with_analysis(report, &stats).whole(all), json).warnings(stats.warnings))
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
    } else if is_recorded(stats.no_task.as_ref()) {
        format!(
            "No task has a cost yet, and {} was spent outside tasks",
            cost_of(stats.no_task.as_ref())
        )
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
        ("Epics", when(totals.epic_closings > 0, count(totals.epic_closings, "closing"))),
        (
            "Plans",
            when(
                plans.entries > 0,
                format!(
                    "{}, for {}",
                    plans.entries,
                    cost_or_unknown(plans.cost_usd, plans.unpriced_tokens, plans.unknown)
                ),
            ),
        ),
        ("Per task", per_task.unwrap_or_default()),
        ("Waste", value::waste(&stats.waste, totals.cost_usd)),
        ("Tokens", when(totals.tokens > 0, tokens(totals.tokens))),
        ("Time", when(totals.duration_seconds > 0, duration(totals.duration_seconds))),
        ("Files", when(stats.unique_files > 0, stats.unique_files.to_string())),
        (
            "Checks",
            when(
                totals.verified + totals.failed > 0,
                format!(
                    "{} passed and {} failed, at the last try",
                    count(totals.verified, "task"),
                    totals.failed
                ),
            ),
        ),
    ];
    Report::new("cub ledger stats", summary).facts("Totals", facts)
}

fn with_grouping(report: Report, by: Grouping, groups: &[CostGroup], shown: usize) -> Report {
    let (_, name, unnamed) = by.names();
    let (heading, mut groups) = (&format!("By {name}"), Vec::from_iter(groups));
    let key = match by {
        Grouping::Day | Grouping::Week => {
            groups.reverse();
            Column::plain(name)
        }
        Grouping::Task => Column::id(name),
        _ => Column::text(name),
    };
    let second = if by == Grouping::Task { Column::text("Title") } else { Column::number("Tasks") };
    let cells = |group: &CostGroup| {
        let CostGroup { key, title, entries, .. } = group;
        let (first, second) = match by {
            Grouping::Task => (key.clone(), title.clone()),
            _ if key.is_empty() => (unnamed.to_owned(), entries.to_string()),
            _ => (format!("{key} {}", clip(title, 40)).trim_end().to_owned(), entries.to_string()),
        };
        vec![first, second, tokens(group.tokens), group_cost(group)]
    };
    let costliest = groups.iter().take(shown).map(|group| group.cost_usd).fold(0.0, f64::max);
    let with_bar =
        |group: &CostGroup| [cells(group), vec![bar(group.cost_usd / costliest)]].concat();
    let columns = [key, second, Column::number("Tokens"), Column::number("Cost")];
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
        let mut models = Vec::from_iter(spend.models.iter().filter(|it| !it.model.is_empty()));
        models.sort_by(|one, other| other.cost_usd().total_cmp(&one.cost_usd()));
        let named = models.iter().map(|it| {
            format!("{} {}", clip(&it.model, 40), it.cost_usd.map_or("unpriced".into(), dollars))
        });
        format!(
            "{} more in this checkout's sessions, which is in no entry ({}). See `cub session list`",
            cost_of(Some(spend)),
            cub_proto::words::some_of(named, 3, models.len())
        )
    });
    report
        .insight("Costliest", costliest.unwrap_or_default())
        .insight("No task", no_task.unwrap_or_default())
        .insight("Unpriced", unpriced_advice(&totals.unpriced_models))
        .insight("Unknown", uncosted_note(&totals))
}
