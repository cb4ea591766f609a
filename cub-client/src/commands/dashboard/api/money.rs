//! The one shape of a cost in the API, so that no view can take a part of it for the whole.

use cub_proto::v1::{CostGroup, LedgerRow, LedgerTotals, RunSpend, Spend};
use serde::Serialize;
use serde_json::{Value, json};

use crate::commands::ledger::figures::{has_unknown, total_tokens};

/// Its fields stand among those of whatever has the cost.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Money {
    /// The part that has a price. Absent if nothing is on record.
    cost_usd: Option<f64>,
    tokens: u64,
    /// Some of the tokens have no price.
    unpriced: bool,
    /// Some of the work recorded no usage.
    unknown: bool,
}

impl Money {
    pub const UNKNOWN: Self = Self { cost_usd: None, tokens: 0, unpriced: false, unknown: true };

    fn new(usd: f64, tokens: u64, unpriced_tokens: u64, unknown: bool) -> Self {
        Self { cost_usd: Some(usd), tokens, unpriced: unpriced_tokens > 0, unknown }
    }

    pub fn of(spend: Option<&Spend>) -> Self {
        let (tokens, unknown) = (total_tokens(spend), has_unknown(spend));
        spend
            .map(|it| Self::new(it.cost_usd, tokens, it.unpriced_tokens, unknown))
            .unwrap_or_default()
    }

    pub fn of_run(spend: Option<RunSpend>) -> Self {
        let RunSpend { cost_usd, tokens, unpriced, unknown, .. } = spend.unwrap_or_default();
        Self {
            cost_usd: Some(cost_usd).filter(|&usd| usd > 0.0 || !unknown),
            tokens,
            unpriced,
            unknown,
        }
    }

    /// No model was at work.
    pub fn is_nothing(&self) -> bool {
        self.cost_usd.is_none_or(|usd| usd == 0.0) && self.tokens == 0 && !self.unknown
    }

    /// `object` with its fields.
    pub fn with(self, mut object: Value) -> Value {
        if let (Value::Object(fields), Value::Object(own)) = (&mut object, json!(self)) {
            fields.extend(own);
        }
        object
    }
}

impl From<&LedgerRow> for Money {
    fn from(row: &LedgerRow) -> Self {
        Self::new(row.cost_usd, row.tokens, row.unpriced_tokens, row.unknown)
    }
}

impl From<&CostGroup> for Money {
    fn from(group: &CostGroup) -> Self {
        Self::new(group.cost_usd, group.tokens, group.unpriced_tokens, group.uncosted_attempts > 0)
    }
}

impl From<&LedgerTotals> for Money {
    fn from(all: &LedgerTotals) -> Self {
        Self::new(all.cost_usd, all.tokens, all.unpriced_tokens, all.uncosted_attempts > 0)
    }
}
