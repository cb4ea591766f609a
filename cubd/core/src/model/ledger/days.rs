//! When spend happened, for work that went on over several days.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::base::clock::local_date;
use crate::model::cost::{ModelSpend, Spend};

/// Spend by the local day of whoever did the work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Days(BTreeMap<Date, Spend>);

impl Days {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, at: Timestamp, part: &ModelSpend) {
        self.0.entry(local_date(at)).or_default().add(part);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|(day, spend)| self.0.entry(*day).or_default().add_all(spend));
    }

    /// Nothing, if the work's end says as much.
    #[must_use]
    pub fn unless_all_on(&self, end: Option<Timestamp>) -> Self {
        let last = end.map(local_date);
        if self.0.keys().all(|day| Some(*day) == last) { Self::default() } else { self.clone() }
    }

    /// Parts that add up to exactly `total`, even if that has been priced or edited since. What
    /// no day accounts for goes to `last`.
    pub fn divide(&self, total: &Spend, last: Option<Date>) -> Vec<(Option<Date>, ModelSpend)> {
        let mut rest = total.models().to_vec();
        let mut parts = Vec::new();
        for (day, spend) in &self.0 {
            for part in spend.models() {
                let same_model = rest.iter_mut().filter(|left| left.model == part.model);
                let alike = |left: &&mut ModelSpend| left.cost.is_some() == part.cost.is_some();
                let Some(left) = same_model.max_by_key(alike) else { continue };
                parts.push((Some(*day), left.take(part)));
            }
        }
        parts.extend(rest.into_iter().map(|part| (last, part)));
        parts.retain(|(_, it)| !it.is_nothing());
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::cost::{Tokens, Usd};

    #[test]
    fn the_days_add_up_to_the_total_whatever_became_of_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut part = || ModelSpend {
            model: random.usize(..3).to_string(),
            tokens: Tokens { input: random.u64(1..900), ..Tokens::default() },
            cost: (random.u8(..4) > 0).then(|| Usd::from(random.f64())),
        };
        for _ in 0..300 {
            let (mut days, mut own) = (Days::default(), Spend::default());
            for day in 0..6 {
                let part = part();
                days.add(Timestamp::from_second(day / 2 * 86_400).unwrap(), &part);
                own.add(&part);
            }
            let mut again = Days::default();
            for (day, part) in days.divide(&own, None) {
                again.0.entry(day.unwrap()).or_default().add(&part);
            }
            assert_eq!(again, days);

            let other = Spend::from_iter(&[part(), part(), part()]);
            let sum: Spend = days.divide(&other, None).iter().map(|(_, part)| part).collect();
            let figures = |it: &Spend| (it.cost(), it.tokens(), it.unpriced_tokens());
            assert_eq!(figures(&sum), figures(&other));
        }
    }
}
