//! Adding entries up.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, LazyLock};

use cub_proto::Result;
use cub_proto::v1::{
    GetLedgerStatsRequest, Grouping, LedgerFilter, LedgerStats, LedgerTotals, PlanningTotals,
    TaskAverages,
};
use jiff::civil::Date;

use super::epics::Epics;
use super::groups::group;
use super::members::members;
use super::query::{select, since};
use super::read::Ledger;
use super::value::{Progress, value, waste};
use crate::base::{Order, locked};
use crate::model::cost::{Spend, Usd};
use crate::services::sessions::unread_warning;
use crate::store::ledger::{Row, day_text};

impl Ledger<'_> {
    pub fn stats(&self, request: &GetLedgerStatsRequest) -> Result<LedgerStats> {
        let filter = request.filter.clone().unwrap_or_default();
        let (view, epics, since) = (self.view()?, self.epics(Some(&filter)), since(&filter)?);
        let whole = select(&epics, &view, Some(&filter))?;
        let cut = cut(&whole, since, &epics);
        let rows: Vec<&Row> = cut.iter().map(|row| &**row).collect();
        let mut stats = if filter == LedgerFilter::default() {
            let file =
                epics.backlog().map(|it| Arc::downgrade(&it.analysis.file)).unwrap_or_default();
            let mut known = locked(&view.stats);
            known.take_if(|(known, _)| !known.ptr_eq(&file));
            known.get_or_insert_with(|| (file, overview(&rows, &epics))).1.clone()
        } else {
            overview(&rows, &epics)
        };
        if request.by() != Grouping::Unspecified {
            stats.groups = group(&rows, request.by(), &epics);
        }
        let progress = self.progress(&epics);
        (stats.waste, stats.value) = (waste(&rows, &progress), value(&whole, &progress));
        if let Some(choice) = &request.open {
            stats.members = members(&rows, choice, &epics, &progress);
        }
        if let Some(journal) = &self.journal
            && filter == (LedgerFilter { since: filter.since.clone(), ..LedgerFilter::default() })
        {
            stats.no_task = Some((&journal.spent_on_no_task(since)?).into());
        }
        let mut warnings = self.warnings_of(&view);
        warnings.extend(self.journal.as_ref().and_then(|it| unread_warning(it, |_| true)));
        Ok(LedgerStats { warnings, ..stats })
    }

    /// Of the epic itself, all that is beneath it, and its share of its plan.
    pub(super) fn epic_totals(&self, id: &str) -> Result<LedgerTotals> {
        let (view, epics) = (self.view()?, Epics::new(self.project, Some(id)));
        let rows = cut(&select(&epics, &view, None)?, None, &epics);
        Ok(add_up(&Vec::from_iter(rows.iter().map(|row| &**row))))
    }

    fn progress(&self, epics: &Epics) -> impl Fn(&Row) -> Progress {
        let claims = LazyLock::new(|| self.journal.as_ref()?.claims().ok());
        move |row| match epics.task(&row.id) {
            _ if row.finished => Progress::Closed,
            Some(task) if task.is_closed() => Progress::Closed,
            Some(task) if task.claim().is_some_and(|claim| !claim.abandoned) => Progress::Claimed,
            // Only another branch has the task.
            None if claims.as_ref().is_some_and(|it| it.by_task.contains_key(&row.id)) => {
                Progress::Claimed
            }
            _ => Progress::Left,
        }
    }
}

/// The rows with only what was spent in the period and for the epics.
fn cut<'a>(rows: &[&'a Row], since: Option<Date>, epics: &Epics) -> Vec<Cow<'a, Row>> {
    let in_period = |&row: &&'a Row| match since {
        Some(first) if row.days().any(|day| day < since) => Cow::Owned(row.since(first)),
        _ => Cow::Borrowed(row),
    };
    rows.iter().map(in_period).map(|row| epics.part_of(row)).collect()
}

pub(super) fn add_up(rows: &[&Row]) -> LedgerTotals {
    let count = |test: fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count() as u32;
    let sum =
        |figure: fn(&Row) -> u64| rows.iter().map(|row| figure(row)).fold(0, u64::saturating_add);
    let tasks = || rows.iter().filter(|row| row.is_task());
    let known_costs = || tasks().filter(|row| row.is_cost_known()).map(|row| row.cost);
    let costed_tasks = known_costs().count() as u32;
    let average = |figure: fn(&Row) -> u64| {
        let known = || tasks().map(|row| figure(row)).filter(|&figure| figure > 0);
        known().fold(0, u64::saturating_add) / known().count().max(1) as u64
    };
    let days = || rows.iter().flat_map(|row| row.days()).flatten();
    let unpriced: Spend = rows.iter().flat_map(|row| row.unpriced()).collect();
    LedgerTotals {
        entries: rows.len() as u32,
        finished: count(|row| row.finished && row.is_task()),
        epic_closings: count(|row| row.is_epic_closing),
        epics: rows.iter().filter_map(|row| row.epic.as_ref()).collect::<HashSet<_>>().len() as u32,
        attempts: sum(|row| row.attempts.into()) as u32,
        cost_usd: rows.iter().map(|row| row.cost).sum::<Usd>().dollars(),
        min_cost_usd: known_costs().min().unwrap_or_default().dollars(),
        max_cost_usd: tasks().map(|row| row.cost).max().unwrap_or_default().dollars(),
        tokens: sum(|row| row.tokens),
        uncosted_attempts: sum(|row| row.work.iter().filter(|it| it.is_uncosted).count() as u64)
            as u32,
        unpriced_tokens: unpriced.unpriced_tokens(),
        unpriced_models: unpriced
            .models()
            .iter()
            .map(|part| part.model.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        duration_seconds: sum(|row| row.seconds),
        verified: count(|row| row.verification == "pass"),
        failed: count(|row| row.verification == "fail"),
        files: sum(|row| row.files.len() as u64),
        first_day: day_text(days().min()),
        last_day: day_text(days().max()),
        planning: Some(planning(rows)),
        averages: Some(TaskAverages {
            cost_usd: known_costs().sum::<Usd>().dollars() / f64::from(costed_tasks.max(1)),
            costed_tasks,
            tokens: average(|row| row.tokens),
            duration_seconds: average(|row| row.seconds),
        }),
    }
}

fn planning(rows: &[&Row]) -> PlanningTotals {
    let plans = || rows.iter().filter(|row| row.is_planning);
    PlanningTotals {
        entries: plans().count() as u32,
        unknown: plans().any(|row| row.has_unknown),
        attempts: plans().map(|row| row.attempts).sum(),
        cost_usd: plans().map(|row| row.cost).sum::<Usd>().dollars(),
        tokens: plans().map(|row| row.tokens).fold(0, u64::saturating_add),
        unpriced_tokens: plans().map(|row| row.unpriced_tokens()).fold(0, u64::saturating_add),
        duration_seconds: plans().map(|row| row.seconds).fold(0, u64::saturating_add),
    }
}

fn overview(rows: &[&Row], epics: &Epics) -> LedgerStats {
    let mut costliest = Vec::from_iter(rows.iter().filter(|row| row.cost > Usd::ZERO));
    costliest.order_by_key(|row| Reverse(row.cost));
    LedgerStats {
        totals: Some(add_up(rows)),
        by_day: group(rows, Grouping::Day, epics),
        by_epic: group(rows, Grouping::Epic, epics),
        by_model: group(rows, Grouping::Model, epics),
        costliest: costliest.iter().take(10).map(|row| row.to_wire()).collect(),
        unique_files: rows.iter().flat_map(|row| &row.files).collect::<HashSet<_>>().len() as u64,
        ..LedgerStats::default()
    }
}
