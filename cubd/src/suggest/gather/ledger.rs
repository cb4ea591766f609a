//! Reads costs and failures from the ledger, through the calls that its own reports use.

use cub_proto::Result;
use cub_proto::time::from_wire;
use cub_proto::v1::{LedgerFilter, LedgerRow, ListLedgerRequest, TaskState};
use jiff::Timestamp;

use crate::clock;
use crate::ledger::Ledger;
use crate::model::ledger::Attempt;
use crate::suggest::facts::{DailyCosts, Spend};
use crate::tasks::Backlog;

pub fn facts(
    ledger: &Ledger,
    backlog: &Backlog,
    now: Timestamp,
) -> Result<(Vec<Spend>, DailyCosts)> {
    let rows = ledger.list(&ListLedgerRequest::default())?.rows;
    let days = ledger.groups(&LedgerFilter::default())?.by_day;
    let days = days.iter().filter_map(|day| Some((day.key.parse().ok()?, micro_usd(day.cost_usd))));
    let daily = DailyCosts { today: clock::local_date(now), micro_usd: days.collect() };
    Ok((
        rows.into_iter()
            .filter(|row| !row.planning)
            .map(|row| spend(ledger, backlog, row))
            .collect(),
        daily,
    ))
}

fn spend(ledger: &Ledger, backlog: &Backlog, row: LedgerRow) -> Spend {
    let unfinished = backlog.get(&row.id).is_some_and(|task| task.state() != TaskState::Closed);
    let entry = (unfinished && row.attempts >= 2).then(|| ledger.entry(&row.id).ok()?).flatten();
    let attempts = entry.map(|entry| entry.attempts).unwrap_or_default();
    let failed: Vec<_> = attempts
        .iter()
        .rev()
        .take_while(|attempt| !attempt.success)
        .filter(|attempt| has_failed(attempt))
        .collect();
    Spend {
        micro_usd: micro_usd(row.cost_usd),
        at: row.at.and_then(from_wire),
        unfinished,
        failures: failed.len() as u32,
        last_error: failed
            .first()
            .and_then(|attempt| attempt.error_summary.clone().or(attempt.error_category.clone())),
        id: row.id,
    }
}

/// A session that left a task open, and an attempt that is under way or was interrupted, did not fail.
fn has_failed(attempt: &Attempt) -> bool {
    match attempt.error_category {
        Some(_) => !attempt.was_stopped(),
        None => {
            attempt.error_summary.is_some()
                || (attempt.session_id.is_none() && attempt.completed_at.is_some())
        }
    }
}

fn micro_usd(dollars: f64) -> i64 {
    (dollars * 1e6).round() as i64
}
