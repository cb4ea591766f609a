//! Where the money went, and how much work it closed.

use std::collections::BTreeMap;

use axum::Json;
use cub_proto::Failure;
use cub_proto::methods::{COUNT_TASKS, GET_LEDGER_STATS};
use cub_proto::v1::{CostGroup, CountTasksRequest, GetLedgerStatsRequest, LedgerFilter};
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Query, Shared, present};

#[derive(Deserialize)]
pub struct Period {
    /// Counting today. All time when absent.
    days: Option<u16>,
}

pub async fn show(api: Shared, period: Query<Period>) -> Answer {
    let context = &api.context;
    let today = cub_proto::time::local_zone().to_datetime(jiff::Timestamp::now()).date();
    let since = match period?.0.days {
        Some(0) => return Err(Failure::usage("days must be at least 1").into()),
        days => days.map(|days| today.saturating_sub(i32::from(days - 1).days())),
    };
    let filter =
        Some(LedgerFilter { since: since.map(|day| day.to_string()), ..Default::default() });
    let request = GetLedgerStatsRequest { filter, ..Default::default() };
    let stats = context.read(GET_LEDGER_STATS, request).await?;
    let request = CountTasksRequest { caller: context.caller(), with_closed_by_day: true };
    let tasks = context.read(COUNT_TASKS, request).await?;

    let totals = stats.totals.unwrap_or_default();
    let by_day = stats.by_day.iter().filter(|day| !day.key.is_empty()).map(|day| {
        json!({ "date": day.key, "cost_usd": day.cost_usd, "by_model": day.cost_usd_by_model })
    });
    let costliest = stats.costliest.iter().filter(|row| row.cost_usd > 0.0);
    let costliest = costliest.map(|row| share(&row.id, &row.title, row.cost_usd));
    let weeks = by_week(&tasks.closed_by_day, since);
    // A task that was closed by editing the file may have no date.
    let closed = match since {
        Some(_) => weeks.values().sum(),
        None => tasks.counts.and_then(|counts| counts.states).unwrap_or_default().closed,
    };
    let weeks = weeks.iter().map(|(monday, closed)| json!({ "date": monday, "closed": closed }));
    Ok(Json(json!({
        "today": today,
        "cost_usd": totals.cost_usd,
        "tasks": totals.tasks(),
        "average_usd": totals.averages().cost_usd,
        "tokens": totals.tokens,
        "unpriced_tokens": totals.unpriced_tokens,
        "uncosted_attempts": totals.uncosted_attempts,
        "no_task_usd": stats.no_task.map_or(0.0, |spend| spend.cost_usd),
        "by_day": by_day.collect::<Value>(),
        "by_epic": shares(&stats.by_epic, "No epic"),
        "by_model": shares(&stats.by_model, "Unknown model"),
        "costliest": costliest.collect::<Value>(),
        "closed": closed,
        "closed_by_week": weeks.collect::<Value>(),
        "warnings": stats.warnings,
    })))
}

fn shares(groups: &[CostGroup], unnamed: &str) -> Value {
    let costly = groups.iter().filter(|group| group.cost_usd > 0.0);
    costly
        .map(|group| {
            let title = present(&group.title).or(present(&group.key)).unwrap_or(unnamed);
            share(&group.key, title, group.cost_usd)
        })
        .collect()
}

fn share(key: &str, title: &str, cost_usd: f64) -> Value {
    json!({ "key": key, "title": title, "cost_usd": cost_usd })
}

/// Adds days up into weeks, each known by its Monday.
fn by_week(by_day: &BTreeMap<String, u32>, since: Option<Date>) -> BTreeMap<Date, u32> {
    let mut weeks = BTreeMap::new();
    for (day, count) in by_day {
        if let Some(day) = day.parse::<Date>().ok().filter(|day| Some(*day) >= since) {
            let monday = day.saturating_sub(day.weekday().to_monday_zero_offset().days());
            *weeks.entry(monday).or_default() += count;
        }
    }
    weeks
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn weeks_run_from_monday_across_a_new_year() {
        let days = [("2025-12-28", 1), ("2025-12-29", 2), ("2026-01-04", 4), ("2026-01-05", 8)];
        let days = days.map(|(day, count)| (day.to_owned(), count)).into();
        let weeks = |since| by_week(&days, since).into_iter().collect::<Vec<_>>();
        assert_eq!(
            weeks(None),
            [(date(2025, 12, 22), 1), (date(2025, 12, 29), 6), (date(2026, 1, 5), 8)]
        );
        assert_eq!(weeks(Some(date(2026, 1, 4))), [(date(2025, 12, 29), 4), (date(2026, 1, 5), 8)]);
    }
}
