//! What was spent in vain, and what each model got for its cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cub_proto::v1::{ModelValue, Waste};

use super::groups::{Group, parts};
use crate::base::Order;
use crate::model::cost::Usd;
use crate::model::ledger::{Fate, Work};
use crate::store::ledger::Row;

/// How far an entry's task is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Closed,
    Claimed,
    /// Nobody is at it.
    Left,
}

const WASTE: [&str; 3] = ["failed", "rejected", "abandoned"];

/// Its place in [`WASTE`].
fn kind_of_waste(work: &Work, progress: impl Fn() -> Progress) -> Option<usize> {
    match work.fate.or(work.judged)? {
        Fate::Accepted | Fate::Stopped => None,
        Fate::Failed => Some(0),
        Fate::Rejected => Some(1),
        // Whoever takes the task next has those commits.
        Fate::Unfinished { committed: true, .. } => None,
        Fate::Unfinished { left_changes, .. } => match progress() {
            Progress::Claimed => None,
            // Whoever closed the task built on them.
            Progress::Closed if left_changes => None,
            Progress::Closed | Progress::Left => Some(2),
        },
    }
}

pub(super) fn waste(rows: &[&Row], progress: &impl Fn(&Row) -> Progress) -> Vec<Waste> {
    let mut kinds: [(u32, Group); 3] = Default::default();
    for &row in rows {
        // A plan is never closed, and an interview that hands nothing in may go on tomorrow.
        let progress = || if row.is_planning { Progress::Claimed } else { progress(row) };
        for work in row.work.iter().filter(|work| work.is_by_agent()) {
            let Some(kind) = kind_of_waste(work, progress) else { continue };
            let (attempts, group) = &mut kinds[kind];
            *attempts += u32::from(work.fate.is_some());
            parts(work).for_each(|(_, part)| group.add(row, work, part));
        }
    }
    let to_wire = |((attempts, group), name): ((u32, Group), &str)| Waste {
        attempts,
        spend: Some(group.to_wire(name.to_owned())),
    };
    kinds.into_iter().zip(WASTE).map(to_wire).collect()
}

/// An attempt counts for its main model, with all that it cost. The most tried model comes first.
pub(super) fn value(rows: &[&Row], progress: &impl Fn(&Row) -> Progress) -> Vec<ModelValue> {
    let mut models = BTreeMap::<&str, (ModelValue, Usd)>::new();
    for &row in rows.iter().filter(|row| row.is_task()) {
        let attempts = || row.work.iter().filter(|it| it.fate.is_some() && it.is_by_agent());
        let is_accepted = |work: &Work| work.fate == Some(Fate::Accepted);
        let is_judged =
            |it: &&Work| is_accepted(it) || kind_of_waste(it, || progress(row)).is_some();
        let Some(first) = attempts().find(is_judged) else { continue };
        let (figures, _) = models.entry(&first.model).or_default();
        figures.first_tries += 1;
        figures.first_try_successes += u32::from(is_accepted(first));

        let mut on_task = BTreeMap::<&str, (bool, Option<Usd>)>::new();
        // What is still under way has not had its chance.
        let is_over = |it: &&Work| {
            !matches!(it.fate, Some(Fate::Unfinished { .. })) || progress(row) != Progress::Claimed
        };
        for work in attempts().filter(is_over) {
            let (accepted, cost) = on_task.entry(&work.model).or_insert((false, Some(Usd::ZERO)));
            *accepted |= is_accepted(work);
            *cost = cost.zip(work.cost()).map(|(before, more)| before + more);
        }
        for (model, (accepted, cost)) in on_task {
            let (figures, total) = models.entry(model).or_default();
            figures.accepted += u32::from(accepted);
            figures.accepted_with_cost += u32::from(accepted && cost.is_some());
            *total += cost.unwrap_or_default();
        }
    }
    let to_wire = |(model, (figures, total)): (&str, (ModelValue, Usd))| ModelValue {
        model: model.to_owned(),
        cost_per_accepted_usd: (figures.accepted_with_cost > 0)
            .then(|| total.dollars() / f64::from(figures.accepted_with_cost)),
        ..figures
    };
    let mut models: Vec<_> = models.into_iter().map(to_wire).collect();
    models.order_by_key(|it| Reverse((it.first_tries, it.accepted)));
    models
}
