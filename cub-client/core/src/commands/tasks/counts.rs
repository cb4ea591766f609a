//! `cub task counts`, and the breakdown that `cub status` shares with it.

use cub_proto::Result;
use cub_proto::methods::COUNT_TASKS;
use cub_proto::v1::{CountTasksRequest, StateCounts, TaskCounts};
use serde_json::json;

use super::{json as to_json, wording};
use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

pub async fn run(context: &Context) -> Result<Output> {
    let request = CountTasksRequest { caller: context.caller(), with_closed_by_day: false };
    let reply = context.read(COUNT_TASKS, request).await?;
    let counts = reply.counts.unwrap_or_default();
    let states = counts.states.unwrap_or_default();
    let total = states.total() + counts.epics;
    let json = json!({
        "total": total, "open": counts.open, "in_progress": counts.in_progress, "retry": counts.retry,
        "closed": counts.closed, "blocked": states.blocked, "remaining": total - counts.closed,
        "completion_percentage": to_json::percentage(counts.closed, total),
        "epics": counts.epics, "states": to_json::states(states),
    });
    Ok(Output::new(overview("cub task counts", counts), json).warnings(reply.warnings))
}

/// A report that starts with the five states.
pub fn overview(command: &str, counts: TaskCounts) -> Report {
    let states = counts.states.unwrap_or_default();
    let epics = if counts.epics == 0 {
        String::new()
    } else {
        format!(" {}.", count(counts.epics, "epic"))
    };
    if states.total() == 0 {
        return Report::new(command, format!("0 tasks.{epics}"));
    }
    let shares = shares(states);
    let summary = format!(
        "{}: {} closed ({}%), {} in progress, {} ready, {} blocked, {} on hold.{epics}",
        count(states.total(), "task"),
        states.closed,
        shares[0],
        states.in_progress,
        states.ready,
        states.blocked,
        states.on_hold
    );
    let rows = wording::by_state(states)
        .into_iter()
        .zip(shares)
        .map(|((state, tasks), share)| [state.to_owned(), tasks.to_string(), format!("{share}%")]);
    Report::new(command, summary).table(
        "Breakdown",
        Table::new([Column::plain("Status"), Column::number("Count"), Column::number("Pct")])
            .rows(rows),
    )
}

/// Each is rounded by itself, so that equal counts agree. Rounding never makes it none or all.
fn shares(states: StateCounts) -> [u64; 5] {
    let total = u64::from(states.total());
    wording::by_state(states).map(|(_, tasks)| match u64::from(tasks) {
        0 => 0,
        tasks if tasks == total => 100,
        tasks => ((tasks * 100 + total / 2) / total).clamp(1, 99),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_counts_get_equal_shares_and_never_round_to_finished() {
        assert_eq!(
            shares(StateCounts { closed: 1, ready: 1, blocked: 1, ..Default::default() }),
            [33, 0, 33, 33, 0]
        );
        assert_eq!(
            shares(StateCounts { closed: 999, blocked: 1, ..Default::default() }),
            [99, 0, 0, 1, 0]
        );
    }
}
