//! Keeps the cost of past runs in line with the ledger.

use std::cell::LazyCell;

use cub_proto::Result;
use cub_proto::v1::{RunSpend, RunState};

use super::Ledger;
use crate::base::Project;
use crate::model::cost::Usd;
use crate::store::runs::RunFolder;

/// Gives a finished run that had unpriced tokens the cost that the ledger has for it by now.
pub fn update(project: &Project) -> Result<()> {
    let entries =
        LazyCell::new(|| Ledger::current(project).export(None).unwrap_or_default().entries);
    for folder in RunFolder::all(project) {
        let Some(mut status) = folder.status().filter(|it| it.state() == RunState::Finished) else {
            continue;
        };
        let Some(before) = status.spend.filter(|spend| spend.unpriced) else { continue };
        let attempts = entries.iter().flat_map(|entry| &entry.attempts);
        let mut after = RunSpend { tokens: 0, unpriced: false, ..before };
        let mut cost = Usd::ZERO;
        for spend in attempts.filter(|it| it.run_id == folder.id).flat_map(|it| &it.spend) {
            after.tokens = after.tokens.saturating_add(spend.tokens.unwrap_or_default().total());
            after.unpriced |= spend.unpriced_tokens > 0;
            cost += Usd::from(spend.cost_usd);
        }
        after.cost_usd = cost.dollars();
        // With other tokens, some of its entries are on another branch.
        if after.tokens == before.tokens && after != before {
            status.spend = Some(after);
            folder.write_status(&status)?;
        }
    }
    Ok(())
}
