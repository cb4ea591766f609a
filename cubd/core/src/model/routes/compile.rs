//! The route compiler: from the log and the committed table, the next table.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::table::{self, Row};

/// Fewer uses than this are noise.
const MIN_USES: u64 = 3;
const WINDOW: SignedDuration = SignedDuration::from_hours(90 * 24);

/// How often and when each route was used. Its size depends on the routes, not on the log.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    routes: BTreeMap<String, Row>,
    span: Option<(Timestamp, Timestamp)>,
    pub invocations: u64,
}

impl Usage {
    /// Counts one invocation. One without a route still says when the project was last in use.
    pub fn add(&mut self, route: Option<String>, at: Timestamp) {
        self.invocations += 1;
        self.span =
            Some(self.span.map_or((at, at), |(oldest, newest)| (oldest.min(at), newest.max(at))));
        if let Some(command) = route {
            let unused = Row { command: command.clone(), uses: 0, last_used: None };
            let row = self.routes.entry(command).or_insert(unused);
            row.uses += 1;
            row.last_used = row.last_used.max(Some(date(at)));
        }
    }

    /// What is older than this no longer counts. It follows the log rather than the clock, so a
    /// project that rests for a year forgets nothing.
    pub fn cutoff(&self) -> Option<Timestamp> {
        self.span.and_then(|(_, newest)| newest.checked_sub(WINDOW).ok())
    }

    pub fn has_expired_entries(&self) -> bool {
        self.span.zip(self.cutoff()).is_some_and(|((oldest, _), cutoff)| oldest < cutoff)
    }
}

/// Rows of `committed` may come from teammates' logs, so they stay until they are old, unless
/// `min_uses` is given and rules them out.
pub fn compile(usage: &Usage, committed: &[Row], min_uses: Option<u64>) -> Vec<Row> {
    let (cutoff, newest) = (usage.cutoff().map(date), usage.span.map(|(_, newest)| date(newest)));
    let mut rows = usage.routes.clone();
    rows.retain(|_, row| row.uses >= min_uses.unwrap_or(MIN_USES));
    for mut row in committed.iter().cloned() {
        if row.last_used.is_some() && row.last_used < cutoff {
            continue;
        }
        if let Some(used) = usage.routes.get(&row.command) {
            row.absorb(used);
        }
        // A row from the Python cub starts to age now.
        row.last_used = row.last_used.or(newest);
        if row.uses >= min_uses.unwrap_or(0) {
            rows.insert(row.command.clone(), row);
        }
    }
    table::sorted(rows.into_values().collect())
}

/// Whether a row was added or dropped, as opposed to its count or date moving on.
pub fn commands_differ(before: &[Row], after: &[Row]) -> bool {
    before.len() != after.len()
        || after.iter().any(|new| before.iter().all(|old| old.command != new.command))
}

fn date(at: Timestamp) -> Date {
    Offset::UTC.to_datetime(at).date()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(uses: &[(&str, usize, &str)]) -> Usage {
        let mut usage = Usage::default();
        for &(route, times, day) in uses {
            for _ in 0..times {
                usage.add(Some(route.to_owned()), format!("{day}T12:00:00Z").parse().unwrap());
            }
        }
        usage
    }

    fn rows(rows: &[(&str, u64, &str)]) -> Vec<Row> {
        rows.iter().map(|&(command, uses, day)| table::tests::row(command, uses, day)).collect()
    }

    #[test]
    fn a_new_row_needs_three_uses() {
        let usage =
            usage(&[("a", 2, "2026-01-01"), ("b", 3, "2026-01-02"), ("c", 4, "2026-01-01")]);
        assert_eq!(
            compile(&usage, &[], None),
            rows(&[("c", 4, "2026-01-01"), ("b", 3, "2026-01-02")])
        );
        assert_eq!(compile(&usage, &[], Some(1)).len(), 3);
        assert_eq!(compile(&usage, &rows(&[("d", 3, "2026-01-01")]), Some(4)).len(), 1);
    }

    #[test]
    fn a_committed_row_keeps_the_larger_count_and_the_later_date() {
        let usage = usage(&[("a", 1, "2026-03-01"), ("b", 9, "2026-02-01")]);
        let committed = rows(&[("a", 20, "2026-02-01"), ("b", 4, "2026-03-05"), ("python", 5, "")]);
        assert_eq!(
            compile(&usage, &committed, None),
            rows(&[("a", 20, "2026-03-01"), ("b", 9, "2026-03-05"), ("python", 5, "2026-03-01")])
        );
    }

    #[test]
    fn a_committed_row_goes_after_ninety_days() {
        let committed = rows(&[("day 90", 5, "2026-01-01"), ("day 91", 5, "2025-12-31")]);
        assert_eq!(compile(&usage(&[("a", 1, "2026-04-01")]), &committed, None), committed[..1]);
        assert_eq!(compile(&Usage::default(), &committed, None), committed);
    }
}
