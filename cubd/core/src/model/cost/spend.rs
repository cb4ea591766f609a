//! Counts of tokens, and what they cost for each model.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use cub_proto::v1 as api;
use cub_proto::words::UNREPORTED;
use serde::{Deserialize, Serialize};

use super::Usd;

/// Tokens by the price that applies to them. The names on disk are the Python cub's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Without the cached ones.
    #[serde(rename = "input_tokens")]
    pub input: u64,
    #[serde(rename = "output_tokens")]
    pub output: u64,
    #[serde(rename = "cache_read_tokens")]
    pub cache_read: u64,
    /// Both tiers.
    #[serde(rename = "cache_creation_tokens")]
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    #[serde(rename = "cache_creation_1h_tokens", skip_serializing_if = "is_zero")]
    pub cache_write_1h: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Tokens {
    pub fn total(self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(0, u64::saturating_add)
    }

    /// What is left of each count after `other`.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, by: fn(u64, u64) -> u64) -> Self {
        Self {
            input: by(self.input, other.input),
            output: by(self.output, other.output),
            cache_read: by(self.cache_read, other.cache_read),
            cache_write: by(self.cache_write, other.cache_write),
            cache_write_1h: by(self.cache_write_1h, other.cache_write_1h),
        }
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}

/// One model's tokens and their cost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSpend {
    pub model: String,
    pub tokens: Tokens,
    /// `None` when the model has no price, which is not the same as free.
    #[serde(rename = "cost_usd")]
    pub cost: Option<Usd>,
}

impl ModelSpend {
    pub fn is_unknown(&self) -> bool {
        self.model == UNREPORTED
    }

    pub fn is_nothing(&self) -> bool {
        self.tokens.total() == 0 && self.cost.is_none_or(|cost| cost == Usd::ZERO)
    }

    /// Takes out as much as `part` has, or all that there is. Either may have been priced since.
    pub fn take(&mut self, part: &Self) -> Self {
        let rest = self.tokens.less(part.tokens);
        let tokens = self.tokens.less(rest);
        let cost = self.cost.map(|cost| match part.cost {
            Some(own) => own.min(cost),
            None => cost.split(&[tokens.total(), rest.total()])[0],
        });
        self.tokens = rest;
        self.cost = self.cost.zip(cost).map(|(all, own)| all.less(own));
        Self { tokens, cost, model: self.model.clone() }
    }
}

/// Tokens and cost, model by model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Spend(Vec<ModelSpend>);

impl Spend {
    /// Of work by an agent that reports no usage, which is not the same as free.
    pub fn unknown() -> Self {
        Self(vec![ModelSpend { model: UNREPORTED.to_owned(), ..ModelSpend::default() }])
    }

    pub fn has_unknown(&self) -> bool {
        self.0.iter().any(ModelSpend::is_unknown)
    }

    /// Adds to a model's figures. Its priced and unpriced tokens stay apart.
    pub fn add(&mut self, part: &ModelSpend) {
        let same = |known: &&mut ModelSpend| {
            known.model == part.model && known.cost.is_some() == part.cost.is_some()
        };
        match self.0.iter_mut().find(same) {
            Some(known) => {
                known.tokens += part.tokens;
                known.cost = known.cost.zip(part.cost).map(|(before, more)| before + more);
            }
            None => self.0.push(part.clone()),
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|part| self.add(part));
    }

    pub fn models(&self) -> &[ModelSpend] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn tokens(&self) -> Tokens {
        self.0.iter().map(|part| part.tokens).sum()
    }

    /// The cost of the models that have a price.
    pub fn cost(&self) -> Usd {
        self.0.iter().filter_map(|part| part.cost).sum()
    }

    pub fn unpriced_tokens(&self) -> u64 {
        self.0
            .iter()
            .filter(|part| part.cost.is_none())
            .map(|part| part.tokens)
            .sum::<Tokens>()
            .total()
    }

    /// The model that cost most or, if one has no price, used most.
    pub fn main_model(&self) -> Option<&str> {
        // Dollars cannot be weighed against tokens that have no price.
        let by_cost = self.unpriced_tokens() == 0;
        self.0
            .iter()
            .filter(|part| !part.is_unknown())
            .max_by_key(|part| (part.cost.filter(|_| by_cost), part.tokens.total()))
            .map(|part| part.model.as_str())
    }
}

impl<'a> FromIterator<&'a ModelSpend> for Spend {
    fn from_iter<I: IntoIterator<Item = &'a ModelSpend>>(parts: I) -> Self {
        let mut spend = Self::default();
        parts.into_iter().for_each(|part| spend.add(part));
        spend
    }
}

impl From<Tokens> for api::TokenCounts {
    fn from(tokens: Tokens) -> Self {
        let Tokens { input, output, cache_read, cache_write, .. } = tokens;
        Self { input, output, cache_read, cache_write }
    }
}

impl From<&Spend> for api::Spend {
    fn from(spend: &Spend) -> Self {
        let model = |part: &ModelSpend| api::ModelSpend {
            model: part.model.clone(),
            tokens: Some(part.tokens.into()),
            cost_usd: part.cost.map(Usd::dollars),
        };
        Self {
            tokens: Some(spend.tokens().into()),
            cost_usd: spend.cost().dollars(),
            unpriced_tokens: spend.unpriced_tokens(),
            models: spend.0.iter().map(model).collect(),
        }
    }
}
