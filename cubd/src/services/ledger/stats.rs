//! Adding entries up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use cub_proto::Result;
use cub_proto::v1::{
    CostGroup, LedgerFilter, LedgerStats, LedgerTotals, PlanningTotals, TaskAverages,
};
use jiff::Timestamp;
use jiff::civil::Date;

use super::query::{select, since};
use super::read::Ledger;
use crate::base::clock;
use crate::model::cost::{ModelSpend, Spend, Usd};
use crate::services::backlog;
use crate::store::ledger::{Row, day_text};

impl Ledger<'_> {
    /// With what was spent on no task, and each epic's title.
    pub fn stats(&self, filter: Option<&LedgerFilter>) -> Result<LedgerStats> {
        let filter = filter.cloned().unwrap_or_default();
        let mut stats = self.groups(&filter)?;
        if let Some(journal) = &self.journal
            && filter == (LedgerFilter { since: filter.since.clone(), ..LedgerFilter::default() })
        {
            let since = since(&filter)?.and_then(|day| clock::parse(&day.to_string()));
            stats.no_task =
                Some((&journal.spent_on_no_task(since.unwrap_or(Timestamp::MIN))?).into());
        }
        if let Ok(file) = backlog::task_file(self.project) {
            for group in &mut stats.by_epic {
                group.title =
                    file.tasks.get(&group.key).map(|it| it.title.clone()).unwrap_or_default();
            }
        }
        Ok(stats)
    }

    fn groups(&self, filter: &LedgerFilter) -> Result<LedgerStats> {
        let view = self.view()?;
        let rows = select(self.project, &view, Some(filter))?;
        let stats = if rows.len() == view.rows.len() {
            view.stats.get_or_init(|| group(rows)).clone()
        } else {
            group(rows)
        };
        Ok(LedgerStats { warnings: self.warnings_of(&view), ..stats })
    }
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
    let days = || rows.iter().filter_map(|row| row.day);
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
        attempts: plans().map(|row| row.attempts).sum(),
        cost_usd: plans().map(|row| row.cost).sum::<Usd>().dollars(),
        tokens: plans().map(|row| row.tokens).fold(0, u64::saturating_add),
        unpriced_tokens: plans().map(|row| row.unpriced_tokens()).fold(0, u64::saturating_add),
        duration_seconds: plans().map(|row| row.seconds).fold(0, u64::saturating_add),
    }
}

#[derive(Default)]
struct Group<'a> {
    spend: Spend,
    entries: u32,
    last_entry: Option<&'a str>,
}

impl<'a> Group<'a> {
    fn add(&mut self, row: &'a Row, part: Option<&ModelSpend>) {
        self.entries +=
            u32::from(row.is_task() && self.last_entry.replace(&row.id) != Some(&row.id));
        part.into_iter().for_each(|part| self.spend.add(part));
    }

    fn to_wire(&self, key: String) -> CostGroup {
        CostGroup {
            key,
            entries: self.entries,
            cost_usd: self.spend.cost().dollars(),
            tokens: self.spend.tokens().total(),
            unpriced_tokens: self.spend.unpriced_tokens(),
            ..CostGroup::default()
        }
    }
}

fn group(mut rows: Vec<&Row>) -> LedgerStats {
    let mut days = BTreeMap::<Option<Date>, Group>::new();
    let (mut epics, mut models) = (BTreeMap::<&str, Group>::new(), BTreeMap::<&str, Group>::new());
    for &row in rows.iter().filter(|row| !row.is_epic_closing) {
        let without_figures = row.parts.is_empty().then_some((row.day, &row.model, None));
        let parts = row.parts.iter().map(|(day, part)| (*day, &part.model, Some(part)));
        for (day, model, part) in parts.chain(without_figures) {
            days.entry(day).or_default().add(row, part);
            epics.entry(row.epic.as_deref().unwrap_or_default()).or_default().add(row, part);
            models.entry(model).or_default().add(row, part);
        }
    }
    let costliest_first = |groups: BTreeMap<&str, Group>| {
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups
            .sort_by_key(|(_, group)| Reverse((group.spend.cost(), group.spend.tokens().total())));
        groups.into_iter().map(|(key, group)| group.to_wire(key.to_owned())).collect()
    };
    let day = |(day, group): (Option<Date>, Group)| {
        let priced = group
            .spend
            .models()
            .iter()
            .filter_map(|part| Some((part.model.clone(), part.cost?.dollars())));
        CostGroup { cost_usd_by_model: priced.collect(), ..group.to_wire(day_text(day)) }
    };
    rows.sort_by_key(|row| Reverse(row.cost));
    LedgerStats {
        totals: Some(add_up(&rows)),
        by_day: days.into_iter().map(day).collect(),
        by_epic: costliest_first(epics),
        by_model: costliest_first(models),
        costliest: rows
            .iter()
            .take(10)
            .filter(|row| row.cost > Usd::ZERO)
            .map(|row| row.to_wire())
            .collect(),
        unique_files: rows.iter().flat_map(|row| &row.files).collect::<HashSet<_>>().len() as u64,
        ..LedgerStats::default()
    }
}
