//! An entry's attempts as reports add them up: who spent what when, and what came of it.

use jiff::Timestamp;
use jiff::civil::Date;

use super::entry::{Attempt, Entry, REJECTED, read_time};
use super::update::Totals;
use crate::base::clock::local_date;
use crate::model::cost::{ModelSpend, Spend, Tokens, Usd};

/// The errors of an attempt whose agent said that it was done.
const REJECTIONS: [&str; 4] = ["check_failed", "merge_conflict", "review_refused", REJECTED];

/// Figures by day and model.
type Parts = Vec<(Option<Date>, ModelSpend)>;

/// What came of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Accepted,
    Failed,
    /// The checks, the merge, a reviewer or a person refused it, or its task was reopened.
    Rejected,
    /// It was cut short through no fault of its own.
    Stopped,
    /// It neither closed its task nor failed, and may still be under way.
    Unfinished {
        left_changes: bool,
        committed: bool,
    },
}

/// One attempt, its review, or what an entry holds beyond its attempts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    /// `None` if it is no attempt.
    pub fate: Option<Fate>,
    /// For a review, what came of the attempt that it judged.
    pub judged: Option<Fate>,
    /// Empty for work by hand.
    pub agent: String,
    pub model: String,
    pub person: String,
    pub machine: String,
    pub branch: String,
    /// When it ended.
    pub day: Option<Date>,
    pub seconds: u64,
    /// An agent did it, and no usage was recorded.
    pub is_uncosted: bool,
    pub parts: Parts,
}

impl Work {
    pub fn spend(&self) -> impl Iterator<Item = &ModelSpend> {
        self.parts.iter().map(|(_, part)| part)
    }

    pub fn tokens(&self) -> u64 {
        self.spend().map(|part| part.tokens.total()).fold(0, u64::saturating_add)
    }

    /// `None` unless all of it is known.
    pub fn cost(&self) -> Option<Usd> {
        self.spend().map(|part| part.cost).sum::<Option<Usd>>().filter(|_| !self.is_uncosted)
    }

    pub fn is_by_agent(&self) -> bool {
        !self.agent.is_empty() || !self.parts.is_empty()
    }

    pub fn days(&self) -> impl Iterator<Item = Option<Date>> {
        self.parts.iter().map(|(day, _)| *day).chain([self.day])
    }

    /// The part of it from that day on, if there is any. Its time is divided as its tokens are.
    pub fn since(&self, first: Date) -> Option<Self> {
        let mut later = self.clone();
        later.parts.retain(|(day, _)| *day >= Some(first));
        let seconds = u128::from(self.seconds) * u128::from(later.tokens());
        later.seconds =
            seconds.checked_div(self.tokens().into()).map_or(self.seconds, |it| it as u64);
        (self.day >= Some(first) || !later.parts.is_empty()).then_some(later)
    }
}

impl Entry {
    /// It adds up to the entry's totals.
    pub fn work(&self) -> Vec<Work> {
        let reopened_at = self.reopened_at();
        let of_attempt = |attempt: &Attempt| {
            let day = attempt.end().or_else(|| self.time()).map(local_date);
            let mut parts = attempt.days.divide(&attempt.spend(), day);
            let reviewers = attempt.take_reviewers(&mut parts);
            let own = Work {
                fate: Some(attempt.fate(reopened_at)),
                judged: None,
                agent: attempt.harness.clone(),
                model: attempt.model.clone(),
                person: attempt.person.clone(),
                machine: attempt.machine.clone(),
                branch: attempt.branch.clone(),
                day,
                seconds: attempt.duration_seconds,
                is_uncosted: parts.is_empty() && !attempt.harness.is_empty(),
                parts,
            };
            let review = attempt.verdict.as_ref().filter(|_| !reviewers.is_empty());
            let review = review.map(|verdict| Work {
                agent: verdict.harness.clone(),
                model: verdict.model.clone(),
                parts: reviewers,
                fate: None,
                judged: own.fate,
                seconds: 0,
                is_uncosted: false,
                ..own.clone()
            });
            [own].into_iter().chain(review)
        };
        let mut work: Vec<Work> = self.attempts.iter().flat_map(of_attempt).collect();
        let (part, seconds) = (self.spend_beyond_attempts(), self.beyond_attempts().seconds);
        if part.is_some() || seconds > 0 {
            let (day, model) = (self.time().map(local_date), self.model.clone());
            let parts = Vec::from_iter(part.map(|part| (day, part)));
            work.push(Work {
                agent: self.harness.clone(),
                model,
                day,
                seconds,
                parts,
                ..Work::default()
            });
        }
        work
    }

    /// The attempts since its task was last reopened, or its waiting work was rejected.
    pub fn attempts_since_rejection(&self) -> &[Attempt] {
        let reopened_at = self.reopened_at();
        let was_taken_back = |it: &Attempt| it.was_taken_back(reopened_at);
        &self.attempts[self.attempts.iter().rposition(was_taken_back).map_or(0, |at| at + 1)..]
    }

    pub fn spend(&self) -> Spend {
        // Not from the work's parts, which leave out a model that has no figures.
        let mut spend = Spend::default();
        self.attempts.iter().for_each(|attempt| spend.add_all(&attempt.spend()));
        self.spend_beyond_attempts().iter().for_each(|part| spend.add(part));
        spend
    }

    fn spend_beyond_attempts(&self) -> Option<ModelSpend> {
        let Totals { cost, tokens, .. } = self.beyond_attempts();
        let part = ModelSpend { model: self.model.clone(), tokens, cost: Some(cost) };
        (!part.is_nothing()).then_some(part)
    }
}

/// So many parts, which add up to exactly `whole`.
pub fn equal_parts(whole: &ModelSpend, count: usize) -> Vec<ModelSpend> {
    let costs = whole.cost.map(|cost| cost.split(&vec![1; count]));
    let part = |place: usize| {
        let of = |all: u64| all / count as u64 + u64::from((place as u64) < all % count as u64);
        let Tokens { input, output, cache_read, cache_write, cache_write_1h } = whole.tokens;
        let [input, output, cache_read, cache_write, cache_write_1h] =
            [input, output, cache_read, cache_write, cache_write_1h].map(of);
        let tokens = Tokens { input, output, cache_read, cache_write, cache_write_1h };
        ModelSpend { tokens, cost: costs.as_ref().map(|costs| costs[place]), ..whole.clone() }
    };
    (0..count).map(part).collect()
}

impl Attempt {
    /// The reviewer comes last, and may have the worker's model.
    fn take_reviewers(&self, parts: &mut Parts) -> Parts {
        let mut taken = Vec::new();
        for mut wanted in self.verdict.iter().flat_map(|it| it.models.models()).cloned() {
            let model = wanted.model.clone();
            for (day, part) in parts.iter_mut().rev().filter(|(_, part)| part.model == model) {
                let own = part.take(&wanted);
                wanted.take(&own);
                taken.extend((!own.is_nothing()).then_some((*day, own)));
            }
        }
        parts.retain(|(_, part)| !part.is_nothing());
        taken
    }

    fn end(&self) -> Option<Timestamp> {
        read_time(&self.completed_at).or_else(|| read_time(&self.started_at))
    }

    /// Whether a person rejected it, or reopened the task that it had closed.
    pub fn was_taken_back(&self, reopened_at: Option<Timestamp>) -> bool {
        self.error_category.as_deref() == Some(REJECTED)
            || self.success && self.fate(reopened_at) == Fate::Rejected
    }

    /// `reopened_at` is when its task was last reopened.
    fn fate(&self, reopened_at: Option<Timestamp>) -> Fate {
        match self.error_category.as_deref() {
            _ if self.success && self.end().is_some() && reopened_at >= self.end() => {
                Fate::Rejected
            }
            _ if self.success => Fate::Accepted,
            _ if self.was_stopped() => Fate::Stopped,
            Some(category) if REJECTIONS.contains(&category) => Fate::Rejected,
            None if self.error_summary.is_none() => Fate::Unfinished {
                left_changes: !self.files.is_empty() || !self.commits.is_empty(),
                committed: !self.commits.is_empty(),
            },
            _ => Fate::Failed,
        }
    }
}
