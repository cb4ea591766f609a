//! Limits on cost and tokens.

use cub_proto::v1::{RunBudget, RunSpend};

use super::verdict::{Cause, NotDone};
use crate::model::cost::{Spend, Tokens, Usd};

/// A sum of spend.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Used {
    pub cost: Usd,
    tokens: Tokens,
    pub unpriced: bool,
    pub unknown: bool,
}

impl Used {
    /// Cache reads are left out: an agent reads its whole context again at every step.
    fn budget_tokens(self) -> u64 {
        self.tokens.total().saturating_sub(self.tokens.cache_read)
    }
}

impl From<&Spend> for Used {
    fn from(spend: &Spend) -> Self {
        Self {
            cost: spend.cost(),
            tokens: spend.tokens(),
            unpriced: spend.unpriced_tokens() > 0,
            unknown: spend.has_unknown(),
        }
    }
}

impl std::iter::Sum for Used {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            cost: sum.cost + part.cost,
            tokens: sum.tokens + part.tokens,
            unpriced: sum.unpriced || part.unpriced,
            unknown: sum.unknown || part.unknown,
        })
    }
}

impl From<Used> for RunSpend {
    fn from(used: Used) -> Self {
        Self {
            cost_usd: used.cost.dollars(),
            tokens: used.tokens.total(),
            budget_tokens: used.budget_tokens(),
            unpriced: used.unpriced,
            unknown: used.unknown,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Budget {
    pub cost: Option<Usd>,
    pub tokens: Option<u64>,
}

impl Budget {
    /// Names a limit of which `share` or more has been used.
    pub fn reached(self, used: Used, share: f64) -> Option<String> {
        let cost = self.cost.filter(|limit| used.cost.dollars() >= limit.dollars() * share);
        let tokens =
            self.tokens.filter(|&limit| used.budget_tokens() as f64 >= limit as f64 * share);
        let cost = cost.map(|limit| format!("{} of {limit}", used.cost));
        cost.or_else(|| tokens.map(|limit| format!("{} of {limit} tokens", used.budget_tokens())))
    }
}

impl From<Budget> for RunBudget {
    fn from(budget: Budget) -> Self {
        Self { cost_usd: budget.cost.map(Usd::dollars), tokens: budget.tokens }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Budgets {
    pub run: Budget,
    /// For all of a task's attempts in one run.
    pub task: Budget,
}

/// What the run, and one task within it, have used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub run: Used,
    pub task: Used,
}

impl Budgets {
    pub fn limits_cost(self) -> bool {
        self.run.cost.is_some() || self.task.cost.is_some()
    }

    /// Fails once an agent may spend no more.
    pub fn allow(self, usage: Usage) -> Result<(), NotDone> {
        if let Some(spent) = self.task.reached(usage.task, 1.0) {
            let reason = format!("the task's budget is spent: {spent}");
            let hint =
                "Split the task, or raise budget.max_cost_per_task or budget.max_tokens_per_task";
            return Err(NotDone::new(Cause::TaskBudget, reason).hint(hint));
        }
        if let Some(spent) = self.run.reached(usage.run, 1.0) {
            let hint = "Run `cub run` to go on. Each run has a budget of its own";
            let reason = format!("the run's budget is spent: {spent}");
            return Err(NotDone::new(Cause::RunBudget, reason).hint(hint));
        }
        if usage.run.unpriced && self.limits_cost() {
            let reason =
                "the agent used a model with no price, so the dollar budget cannot be kept";
            return Err(NotDone::new(Cause::Runner, reason).hint(PRICE_HINT));
        }
        Ok(())
    }

    /// The most that the next session may cost.
    pub fn cost_left(self, usage: Usage) -> Option<Usd> {
        let run = self.run.cost.map(|limit| limit.less(usage.run.cost));
        run.into_iter().chain(self.task.cost.map(|limit| limit.less(usage.task.cost))).min()
    }
}

pub const PRICE_HINT: &str =
    "Give its price under cost.prices in .cub/config.json, or limit tokens with --budget-tokens";

#[cfg(test)]
mod tests {
    use super::*;

    fn used(cost: f64, output: u64) -> Used {
        Used {
            cost: cost.into(),
            tokens: Tokens { output, cache_read: 1_000_000, ..Tokens::default() },
            ..Used::default()
        }
    }

    #[test]
    fn the_tightest_limit_bites() {
        let budgets = Budgets {
            run: Budget { cost: Some(10.0.into()), tokens: None },
            task: Budget { cost: Some(3.0.into()), tokens: Some(500) },
        };
        let cause =
            |run, task| budgets.allow(Usage { run, task }).err().map(|not_done| not_done.cause);
        assert_eq!(cause(used(9.0, 900), used(2.0, 499)), None);
        assert_eq!(cause(used(9.0, 900), used(2.0, 500)), Some(Cause::TaskBudget));
        assert_eq!(cause(used(10.0, 900), used(2.0, 0)), Some(Cause::RunBudget));
        assert_eq!(
            cause(Used { unpriced: true, ..used(0.0, 1) }, used(0.0, 1)),
            Some(Cause::Runner)
        );
        assert_eq!(
            budgets.cost_left(Usage { run: used(9.5, 0), task: used(2.0, 0) }),
            Some(0.5.into())
        );
    }
}
