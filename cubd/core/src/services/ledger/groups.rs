//! Cost by day, epic, model and the rest.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use cub_proto::v1::{CostGroup, Grouping};
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;

use super::epics::Epics;
use crate::base::Order;
use crate::model::cost::{ModelSpend, Spend};
use crate::model::ledger::{Work, equal_parts};
use crate::store::ledger::{Row, day_text};

#[derive(Default)]
pub(super) struct Group<'a> {
    spend: Spend,
    entries: u32,
    uncosted: u32,
    last_entry: Option<&'a Row>,
}

impl<'a> Group<'a> {
    /// An entry's parts come one after another.
    pub fn add(&mut self, row: &'a Row, work: &Work, part: Option<&ModelSpend>) {
        let is_new = self.last_entry.replace(row).is_none_or(|last| last.id != row.id);
        self.entries += u32::from(is_new && row.is_task());
        self.uncosted += u32::from(work.is_uncosted);
        part.into_iter().for_each(|part| self.spend.add(part));
    }

    pub fn to_wire(&self, key: String) -> CostGroup {
        CostGroup {
            key,
            entries: self.entries,
            cost_usd: self.spend.cost().dollars(),
            tokens: self.spend.tokens().total(),
            unpriced_tokens: self.spend.unpriced_tokens(),
            uncosted_attempts: self.uncosted,
            ..CostGroup::default()
        }
    }
}

/// Its parts, or one with no figures.
pub(super) fn parts(work: &Work) -> impl Iterator<Item = (Option<Date>, Option<&ModelSpend>)> {
    let parts = work.parts.iter().map(|(day, part)| (*day, Some(part)));
    parts.chain(work.parts.is_empty().then_some((work.day, None)))
}

/// Days and weeks come oldest first, and the others costliest first.
pub(super) fn group(rows: &[&Row], by: Grouping, epics: &Epics) -> Vec<CostGroup> {
    let mut groups = BTreeMap::<Cow<str>, Group>::new();
    for &row in rows.iter().filter(|row| !row.is_epic_closing) {
        let names = match by {
            Grouping::Epic => epics.of(row),
            Grouping::Label => epics.labels(row).iter().map(String::as_str).unique().collect(),
            Grouping::Task => vec![row.id.as_str()],
            _ => Vec::new(),
        };
        if row.work.is_empty() {
            let work = Work { day: row.day, ..Work::default() };
            let key =
                if by == Grouping::Model { row.model.as_str().into() } else { period(by, row.day) };
            let keys = names.iter().map(|&name| name.into()).chain(names.is_empty().then_some(key));
            keys.for_each(|key| groups.entry(key).or_default().add(row, &work, None));
        }
        for (work, (day, part)) in
            row.work.iter().flat_map(|it| parts(it).map(move |part| (it, part)))
        {
            let mut add =
                |key, part: Option<&_>| groups.entry(key).or_default().add(row, work, part);
            match (by, part) {
                (Grouping::Agent, _) => add(work.agent.as_str().into(), part),
                (Grouping::Person, _) => add(work.person.as_str().into(), part),
                (Grouping::Machine, _) => add(work.machine.as_str().into(), part),
                (Grouping::Branch, _) => add(work.branch.as_str().into(), part),
                (Grouping::Model, _) => {
                    add(part.map_or(&work.model, |it| &it.model).as_str().into(), part)
                }
                (Grouping::Epic, Some(part)) if names.len() > 1 => {
                    let shares = names.iter().zip(equal_parts(part, names.len()));
                    shares.for_each(|(&epic, share)| add(epic.into(), Some(&share)));
                }
                _ if names.is_empty() => add(period(by, day), part),
                _ => names.iter().for_each(|&name| add(name.into(), part)),
            }
        }
    }
    let mut groups = Vec::from_iter(groups);
    if !matches!(by, Grouping::Day | Grouping::Week) {
        groups.order_by_key(|(_, it)| Reverse((it.spend.cost(), it.spend.tokens().total())));
    }
    let to_wire = |(key, group): (Cow<str>, Group)| {
        let title = match by {
            Grouping::Epic => epics.task(&key).map(|epic| epic.title.clone()),
            Grouping::Task => group.last_entry.map(|row| row.title.clone()),
            _ => None,
        };
        let models = group.spend.models().iter().filter(|_| by == Grouping::Day);
        let priced = models.filter_map(|part| Some((part.model.clone(), part.cost?.dollars())));
        CostGroup {
            title: title.unwrap_or_default(),
            cost_usd_by_model: priced.collect(),
            ..group.to_wire(key.into_owned())
        }
    };
    groups.into_iter().map(to_wire).collect()
}

/// A week is known by its Monday. Empty for any grouping that is not by time.
fn period(by: Grouping, day: Option<Date>) -> Cow<'static, str> {
    let monday = |day: Date| day.saturating_sub(day.weekday().to_monday_zero_offset().days());
    match by {
        Grouping::Day => day_text(day).into(),
        Grouping::Week => day_text(day.map(monday)).into(),
        _ => "".into(),
    }
}
