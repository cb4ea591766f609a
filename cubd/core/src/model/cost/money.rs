//! Amounts of money that add up exactly.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use cub_proto::words;
use serde::{Deserialize, Serialize};

/// US dollars, never negative, held in billionths: one cached token can cost less than a millionth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Usd(u64);

const PER_DOLLAR: f64 = 1e9;

impl Usd {
    pub const ZERO: Self = Self(0);
    /// Less than this is an artefact of adding floating-point numbers.
    pub const ROUNDING: Self = Self(20);

    pub fn dollars(self) -> f64 {
        self.0 as f64 / PER_DOLLAR
    }

    /// What is left of `self` after `other`, or nothing.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub(super) fn billionths(self) -> u64 {
        self.0
    }

    /// Shares in proportion to `weights`, which add up to exactly `self`. Weights that are all
    /// zero count as equal.
    pub fn split(self, weights: &[u64]) -> Vec<Self> {
        let equal = weights.iter().all(|&weight| weight == 0);
        let weigh = |weight: u64| if equal { 1 } else { u128::from(weight) };
        let mut weight_left: u128 = weights.iter().map(|&weight| weigh(weight)).sum();
        let mut left = self.0;
        let share = |&weight: &u64| {
            let part =
                (u128::from(left) * weigh(weight)).checked_div(weight_left).unwrap_or(0) as u64;
            left -= part;
            weight_left -= weigh(weight);
            Self(part)
        };
        weights.iter().map(share).collect()
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&words::dollars(self.dollars()))
    }
}

impl From<f64> for Usd {
    fn from(dollars: f64) -> Self {
        // The cast saturates, and takes NaN to zero.
        Self((dollars * PER_DOLLAR).round() as u64)
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.dollars()
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_add_up_to_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let whole = Usd(random.u64(..));
            let weights: Vec<u64> =
                (0..random.usize(1..9)).map(|_| random.u64(..) >> random.u32(..64) >> 1).collect();
            assert_eq!(whole.split(&weights).into_iter().sum::<Usd>(), whole, "{weights:?}");
        }
        assert_eq!(Usd(10).split(&[0, 0]), [Usd(5), Usd(5)]);
        assert_eq!(Usd(9).split(&[2, 0, 1]), [Usd(6), Usd(0), Usd(3)]);
    }

    #[test]
    fn nonsense_is_no_money() {
        assert_eq!(Usd::from(-1.0), Usd::ZERO);
        assert_eq!(Usd::from(f64::NAN), Usd::ZERO);
    }
}
