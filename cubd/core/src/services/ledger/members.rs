//! One group of costs, opened to its entries.

use cub_proto::v1::{CostGroup, GroupChoice, Grouping};

use super::epics::Epics;
use super::groups::group;
use super::value::{Progress, waste};
use crate::base::Order;
use crate::store::ledger::Row;

/// Each entry's part, costliest first. They add up to the group, since the same code divides both.
pub(super) fn members(
    rows: &[&Row],
    choice: &GroupChoice,
    epics: &Epics,
    progress: &impl Fn(&Row) -> Progress,
) -> Vec<CostGroup> {
    let keys = &choice.key..=choice.last_key.as_ref().unwrap_or(&choice.key);
    let part_of = |&row: &&Row| {
        let groups = match choice.by() {
            Grouping::Unspecified => {
                let kinds = waste(&[row], progress).into_iter();
                kinds.filter(|kind| kind.attempts > 0).filter_map(|kind| kind.spend).collect()
            }
            by => group(&[row], by, epics),
        };
        let sum = groups.into_iter().filter(|it| keys.contains(&&it.key)).reduce(add)?;
        let (key, title) = (row.id.clone(), row.title.clone());
        Some(CostGroup { key, title, cost_usd_by_model: Default::default(), ..sum })
    };
    let mut parts = Vec::from_iter(rows.iter().filter_map(part_of));
    parts.order_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd).then(b.tokens.cmp(&a.tokens)));
    parts
}

fn add(sum: CostGroup, more: CostGroup) -> CostGroup {
    CostGroup {
        cost_usd: sum.cost_usd + more.cost_usd,
        tokens: sum.tokens.saturating_add(more.tokens),
        unpriced_tokens: sum.unpriced_tokens.saturating_add(more.unpriced_tokens),
        uncosted_attempts: sum.uncosted_attempts + more.uncosted_attempts,
        ..sum
    }
}
