//! Reads costs and failures from the ledger's summary.

use jiff::Timestamp;

use crate::base::clock;
use crate::model::ledger::Attempt;
use crate::services::backlog::Backlog;
use crate::services::ledger::Ledger;
use crate::services::suggest::facts::{DailyCosts, Spend};
use crate::store::ledger::figures::{AllFigures, Figures};

pub fn facts(
    ledger: &Ledger,
    all: &AllFigures,
    backlog: &Backlog,
    now: Timestamp,
) -> (Vec<Spend>, DailyCosts) {
    let daily = DailyCosts { today: clock::local_date(now), micro_usd: all.micro_usd_by_day() };
    let tasks = all.entries.iter().filter(|it| !it.is_planning);
    (tasks.map(|figures| spend(ledger, backlog, figures)).collect(), daily)
}

fn spend(ledger: &Ledger, backlog: &Backlog, figures: &Figures) -> Spend {
    let unfinished = backlog.get(&figures.id).is_some_and(|task| !task.is_closed());
    let entry =
        (unfinished && figures.attempts >= 2).then(|| ledger.entry(&figures.id).ok()?).flatten();
    let attempts = entry.map(|entry| entry.attempts).unwrap_or_default();
    let since_success = attempts.iter().rev().take_while(|attempt| !attempt.success);
    let failed: Vec<_> = since_success.filter(|attempt| has_failed(attempt)).collect();
    let error =
        |attempt: &&Attempt| attempt.error_summary.clone().or(attempt.error_category.clone());
    Spend {
        micro_usd: figures.micro_usd(),
        at: figures.time(),
        unfinished,
        failures: failed.len() as u32,
        last_error: failed.first().and_then(error),
        id: figures.id.clone(),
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
