//! What some tasks will take in all, from what finished ones took.
//!
//! A task is expected to take the mean of its class. It strays from that partly by itself, which
//! evens out over many tasks, and partly with its whole epic, which does not. The means are
//! uncertain in the same two ways. The range is that of a log-normal sum with this variance.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use cub_proto::labels::complexity_and_model;

/// With fewer finished tasks than this, a range would be a guess.
pub const FEWEST_SAMPLES: usize = 5;
/// Models, prices and habits change, so older tasks are left out.
pub const MOST_SAMPLES: usize = 200;
/// A class's mean counts the mean of all as so many samples of its own.
const PULL: f64 = 2.0;
/// The least share of the variance that an epic's tasks have in common. A few epics cannot show it.
const LEAST_SHARED: f64 = 0.2;
/// The normal distribution's 90th percentile.
const Z: f64 = 1.2816;

/// What is known of a task before it is done.
#[derive(Clone, Copy, Debug)]
pub struct Traits<'a> {
    class: Class<'a>,
    /// Its epic's id, or else its own.
    epic: &'a str,
}

/// The complexity and the model that its labels give.
type Class<'a> = (Option<&'a str>, Option<&'a str>);

impl<'a> Traits<'a> {
    pub fn new(id: &'a str, epic: Option<&'a str>, labels: &'a [String]) -> Self {
        Self { class: complexity_and_model(labels), epic: epic.unwrap_or(id) }
    }
}

/// The truth should be between `low` and `high` four times in five.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Range {
    pub low: f64,
    pub likely: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    count: f64,
}

/// For one figure, such as dollars or seconds.
pub struct Estimator<'a> {
    samples: usize,
    mean: f64,
    classes: BTreeMap<Class<'a>, Sum>,
    /// Variances of a task's figure over what was expected of it.
    own: f64,
    shared: f64,
    /// The chance that two samples are of one epic.
    overlap: f64,
}

impl<'a> Estimator<'a> {
    /// Each sample's figure is above 0. `None` if there are too few.
    pub fn fit(samples: &[(Traits<'a>, f64)]) -> Option<Self> {
        if samples.len() < FEWEST_SAMPLES {
            return None;
        }
        let count = samples.len() as f64;
        let mean = samples.iter().map(|(_, figure)| figure).sum::<f64>() / count;
        let classes = sums(samples.iter().map(|(task, figure)| (task.class, *figure)));
        // Each is held against the others alone, as a new task will be.
        let ratio = |(task, figure): &(Traits<'a>, f64)| {
            let Sum { total, count } = classes[&task.class];
            (task.epic, figure / pulled(Sum { total: total - figure, count: count - 1.0 }, mean))
        };
        let mut ratios: Vec<_> = samples.iter().map(ratio).collect();
        let usual = ratios.iter().map(|(_, ratio)| ratio).sum::<f64>() / count;
        ratios.iter_mut().for_each(|(_, ratio)| *ratio = *ratio / usual - 1.0);

        // A one-way analysis of variance, by epic.
        let epics = sums(ratios.iter().copied());
        let squares: f64 = ratios.iter().map(|(_, error)| error.powi(2)).sum();
        let between: f64 = epics.values().map(|it| it.total.powi(2) / it.count).sum();
        let overlap: f64 = epics.values().map(|it| (it.count / count).powi(2)).sum();
        let (variance, epic_count) = (squares / (count - 1.0), epics.len() as f64);
        let seen = if (2..samples.len()).contains(&epics.len()) {
            let within = (squares - between) / (count - epic_count);
            (between - within * (epic_count - 1.0)) / (count * (1.0 - overlap))
        } else {
            0.0
        };
        let shared = seen.max(LEAST_SHARED * variance);
        let own = (variance - shared).max(0.0);
        Some(Self { samples: samples.len(), mean, classes, own, shared, overlap })
    }

    pub fn expected(&self, task: Traits) -> f64 {
        pulled(self.classes.get(&task.class).copied().unwrap_or_default(), self.mean)
    }

    /// Of their sum.
    pub fn range(&self, tasks: &[Traits]) -> Range {
        let expected: Vec<_> = tasks.iter().map(|task| (task.epic, self.expected(*task))).collect();
        let total: f64 = expected.iter().map(|(_, figure)| figure).sum();
        if tasks.is_empty() {
            return Range::default();
        }
        let weight = |part: f64| (part / total).powi(2);
        let of_tasks: f64 = expected.iter().map(|(_, figure)| weight(*figure)).sum();
        let of_epics: f64 = sums(expected).values().map(|epic| weight(epic.total)).sum();
        // A class's mean is only as sure as its own samples make it.
        let samples_of = |class| self.classes.get(class).map_or(0.0, |it| it.count) + 1.0;
        let classes = sums(tasks.iter().map(|task| (task.class, self.expected(*task))));
        let of_means: f64 =
            classes.iter().map(|(class, it)| weight(it.total) / samples_of(class)).sum();
        let variance = self.own * (of_tasks + of_means) + self.shared * (of_epics + self.overlap);
        let count = self.samples as f64;
        let spread = variance.ln_1p().sqrt();
        // Student's t, to its first term, since the variance is an estimate too.
        let reach = (spread * (Z + (Z.powi(3) + Z) / (4.0 * (count - 1.0)))).exp();
        let likely = total / (1.0 + variance).sqrt();
        Range { low: likely / reach, likely, high: likely * reach }
    }
}

fn pulled(class: Sum, mean: f64) -> f64 {
    (class.total + PULL * mean) / (class.count + PULL)
}

fn sums<K: Ord>(figures: impl IntoIterator<Item = (K, f64)>) -> BTreeMap<K, Sum> {
    let mut sums = BTreeMap::<K, Sum>::new();
    for (key, figure) in figures {
        let sum = sums.entry(key).or_default();
        *sum = Sum { total: sum.total + figure, count: sum.count + 1.0 };
    }
    sums
}
