//! Where the money went, how much work it closed, and what the rest will cost.

use std::collections::BTreeMap;

use axum::Json;
use cub_proto::methods::{COUNT_TASKS, GET_FORECAST, GET_LEDGER_STATS, LIST_TASKS};
use cub_proto::time::{from_wire, local_zone};
use cub_proto::v1::{
    CostGroup, CountTasksRequest, GetForecastRequest, GetLedgerStatsRequest, GroupChoice, Grouping,
    LedgerFilter, ListTasksRequest, Task, TaskFilter, TaskState,
};
use cub_proto::{Failure, Result};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use serde_json::{Value, json};

use super::board::costs;
use super::money::Money;
use super::{Answer, Query, Shared, present};
use crate::commands::ledger::{forecast, value};
use crate::context::Context;

const COSTLIEST: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Counting today. All time when absent.
    days: Option<u16>,
    /// A grouping. For a group's tasks, also "waste" or "closed".
    by: String,
    key: String,
    /// The last key of a range of days.
    last: Option<String>,
}

impl Scope {
    fn since(&self) -> Result<Option<Date>> {
        match self.days {
            Some(0) => Err(Failure::usage("days must be at least 1")),
            days => Ok(days.map(|days| today().saturating_sub(i32::from(days - 1).days()))),
        }
    }

    fn request(&self) -> Result<GetLedgerStatsRequest> {
        let since = self.since()?.map(|day| day.to_string());
        let filter = Some(LedgerFilter { since, ..Default::default() });
        Ok(GetLedgerStatsRequest { filter, ..Default::default() })
    }

    fn grouping(&self) -> Result<Grouping> {
        let name =
            format!("GROUPING_{}", present(&self.by).unwrap_or("unspecified").to_uppercase());
        Grouping::from_str_name(&name).ok_or_else(|| {
            Failure::usage(format!("costs cannot be grouped by {:?}", self.by))
                .hint("Use a name that `cub cost --by` takes")
        })
    }
}

fn today() -> Date {
    local_zone().to_datetime(Timestamp::now()).date()
}

pub async fn show(api: Shared, scope: Query<Scope>) -> Answer {
    let (context, scope) = (&api.context, scope?.0);
    let (since, mut request) = (scope.since()?, scope.request()?);
    request.set_by(scope.grouping()?);
    let stats = context.read(GET_LEDGER_STATS, request.clone()).await?;
    let totals = stats.totals.unwrap_or_default();
    let costliest = stats.costliest.iter().map(|row| share(&row.id, &row.title, row.into()));
    let mut costliest = Vec::from_iter(costliest);
    // The ledger's own list has only tasks with a price.
    if costliest.len() < COSTLIEST && totals.unpriced_tokens > 0 {
        request.set_by(Grouping::Task);
        costliest = shares(&context.read(GET_LEDGER_STATS, request).await?.groups, "");
        costliest.truncate(COSTLIEST);
    }
    let request = CountTasksRequest { caller: context.caller(), with_closed_by_day: true };
    let tasks = context.read(COUNT_TASKS, request).await?;

    let (undated, dated): (Vec<_>, Vec<_>) = stats.by_day.iter().partition(|it| it.key.is_empty());
    let by_day = dated.into_iter().map(|day| {
        Money::from(day).with(json!({ "date": day.key, "by_model": day.cost_usd_by_model }))
    });
    let waste = stats.waste.iter().filter(|kind| kind.attempts > 0).filter_map(|kind| {
        let spend = kind.spend.as_ref()?;
        Some(Money::from(spend).with(json!({ "key": spend.key, "attempts": kind.attempts })))
    });
    let days = closed_since(&tasks.closed_by_day, since);
    // A task that was closed by editing the file may have no date.
    let closed = match since {
        Some(_) => days.values().sum(),
        None => tasks.counts.and_then(|counts| counts.states).unwrap_or_default().closed,
    };
    let counted = |dates: BTreeMap<Date, u32>| -> Value {
        dates.iter().map(|(date, closed)| json!({ "date": date, "closed": closed })).collect()
    };
    Ok(Json(Money::from(&totals).with(json!({
        "today": today(),
        "tasks": totals.tasks(),
        "average_usd": totals.averages().cost_usd,
        "costed_tasks": totals.averages().costed_tasks,
        "unpriced_tokens": totals.unpriced_tokens,
        "unpriced_models": totals.unpriced_models,
        "uncosted_attempts": totals.uncosted_attempts,
        "no_task": Money::of(stats.no_task.as_ref()),
        "no_task_usd": stats.no_task.map_or(0.0, |spend| spend.cost_usd),
        "undated": undated.into_iter().map(Money::from).find(|it| !it.is_nothing()),
        "by_day": by_day.collect::<Value>(),
        "by_epic": shares(&stats.by_epic, "No epic"),
        "by_model": shares(&stats.by_model, "Unknown model"),
        "groups": shares(&stats.groups, "None on record"),
        "costliest": costliest,
        "waste": waste.collect::<Value>(),
        "value": stats.value.iter().map(value::json).collect::<Value>(),
        "closed": closed,
        "closed_by_week": counted(by_week(&days)),
        "closed_by_day": counted(days),
        "warnings": stats.warnings,
    }))))
}

/// The tasks of one group, each with its part in that group.
pub async fn tasks(api: Shared, scope: Query<Scope>) -> Answer {
    let (context, scope) = (&api.context, scope?.0);
    let mut request = scope.request()?;
    let choice = |by: Grouping| {
        Some(GroupChoice { by: by.into(), key: scope.key.clone(), last_key: scope.last.clone() })
    };
    match scope.by.as_str() {
        "closed" => return closed_tasks(context, &scope).await,
        "" | "task" => request.set_by(Grouping::Task),
        "waste" => request.open = choice(Grouping::Unspecified),
        _ => request.open = choice(scope.grouping()?),
    }
    let stats = context.read(GET_LEDGER_STATS, request).await?;
    let groups = [stats.groups, stats.members].concat();
    let tasks = groups.iter().map(|it| share(&it.key, &it.title, it.into()));
    Ok(Json(json!({ "tasks": tasks.collect::<Value>() })))
}

/// Those closed on the scope's days, each with its whole cost.
async fn closed_tasks(context: &Context, scope: &Scope) -> Answer {
    let filter = Some(TaskFilter { state: TaskState::Closed.into(), ..Default::default() });
    let request =
        ListTasksRequest { caller: context.caller(), filter, brief: true, ..Default::default() };
    let mut tasks = context.read(LIST_TASKS, request).await?.tasks;
    let (since, days) = (scope.since()?, &scope.key..=scope.last.as_ref().unwrap_or(&scope.key));
    let day = |task: &Task| Some(local_zone().to_datetime(from_wire(task.closed_at?)?).date());
    tasks.retain(|task| {
        day(task).is_some_and(|day| Some(day) >= since && days.contains(&&day.to_string()))
    });
    let costs = costs(context, tasks.iter().map(|task| task.id.clone()).collect()).await?;
    let cost = |task: &Task| costs.get(&task.id).copied().unwrap_or_default();
    let tasks = tasks.iter().map(|task| share(&task.id, &task.title, cost(task)));
    Ok(Json(json!({ "tasks": tasks.collect::<Value>() })))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Beneath {
    epic: String,
}

pub async fn forecast(api: Shared, beneath: Query<Beneath>) -> Answer {
    let request = GetForecastRequest { caller: api.context.caller(), epic: beneath?.0.epic };
    Ok(Json(forecast::json(&api.context.read(GET_FORECAST, request).await?)))
}

fn shares(groups: &[CostGroup], unnamed: &str) -> Vec<Value> {
    let named = |group: &CostGroup| {
        let title = present(&group.title).or(present(&group.key)).unwrap_or(unnamed);
        share(&group.key, title, group.into())
    };
    groups.iter().filter(|group| !Money::from(*group).is_nothing()).map(named).collect()
}

fn share(key: &str, title: &str, money: Money) -> Value {
    money.with(json!({ "key": key, "title": title }))
}

fn closed_since(by_day: &BTreeMap<String, u32>, since: Option<Date>) -> BTreeMap<Date, u32> {
    let days = by_day.iter().filter_map(|(day, count)| Some((day.parse().ok()?, *count)));
    days.filter(|(day, _)| Some(*day) >= since).collect()
}

/// Adds days up into weeks, each known by its Monday.
fn by_week(by_day: &BTreeMap<Date, u32>) -> BTreeMap<Date, u32> {
    let mut weeks = BTreeMap::new();
    for (day, count) in by_day {
        let monday = day.saturating_sub(day.weekday().to_monday_zero_offset().days());
        *weeks.entry(monday).or_default() += count;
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
        let weeks = |since| by_week(&closed_since(&days, since)).into_iter().collect::<Vec<_>>();
        assert_eq!(
            weeks(None),
            [(date(2025, 12, 22), 1), (date(2025, 12, 29), 6), (date(2026, 1, 5), 8)]
        );
        assert_eq!(weeks(Some(date(2026, 1, 4))), [(date(2025, 12, 29), 4), (date(2026, 1, 5), 8)]);
    }
}
