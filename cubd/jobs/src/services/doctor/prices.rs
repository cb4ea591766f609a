//! Whether calls are likely to get their right price.

use cub_proto::endpoint::install_command;
use cub_proto::v1::{Caller, Severity};
use cub_proto::{Failure, env};
use jiff::Timestamp;

use super::finding::Finding;
use super::store::unreadable;
use crate::base::{Project, clock};
use crate::model::cost::{Prices, table_date};

const PRICES: &str = "prices";
/// About how often the large providers bring out a model.
const OLD_AFTER_DAYS: i32 = 90;

pub fn check(project: &Project, caller: &Caller, now: Timestamp) -> Vec<Finding> {
    let mut findings = Vec::new();
    let written = table_date();
    let old_after = env::text(env::PRICES_DAYS).and_then(|days| days.parse().ok());
    if (clock::local_date(now) - written).get_days() > old_after.unwrap_or(OLD_AFTER_DAYS) {
        let message = format!(
            "the price table is from {written}, so it lacks later models and changes of price. Install a newer cub, or set cost.prices"
        );
        findings.push(Finding::new(Severity::Info, PRICES, message, install_command()));
    }
    // Settings that cannot be read have a finding of their own.
    if let Ok(config) = project.config(caller)
        && let Ok(prices) = Prices::of(&config)
    {
        findings.extend(prices.dead_aliases().map(|(alias, model)| {
            let file = config.origin_of(&["cost", "aliases", alias]);
            let message =
                format!("cost.aliases in {file} says that {alias} is {model}, which has no price");
            unreadable(project, caller, Failure::invalid(message)).only_warning()
        }));
    }
    findings
}
