//! Waste, and what each model got done for its cost.

use cub_proto::v1::{ModelValue, Waste};
use serde_json::{Value, json};

use super::figures::{dollars, group_cost, model_name};
use crate::report::{Column, Table};

/// "$1.50, 12% of the cost: 2 failed ($0.50), 1 rejected ($1.00)", or nothing.
pub fn waste(kinds: &[Waste], total_usd: f64) -> String {
    let (mut sum, mut parts) = (0.0, Vec::new());
    for kind in kinds.iter().filter(|kind| kind.attempts > 0) {
        let spend = kind.spend.clone().unwrap_or_default();
        parts.push(format!("{} {} ({})", kind.attempts, spend.key, group_cost(&spend)));
        sum += spend.cost_usd;
    }
    if sum > 0.0 {
        let share = 100.0 * sum / total_usd;
        format!("{}, {share:.0}% of the cost: {}", dollars(sum), parts.join(", "))
    } else {
        parts.join(", ")
    }
}

pub fn table(models: &[ModelValue], shown: usize) -> Table {
    let cells = |it: &ModelValue| {
        let first_try = first_try_rate(it).map(|rate| {
            format!("{:.0}% ({} of {})", 100.0 * rate, it.first_try_successes, it.first_tries)
        });
        let each = match it.cost_per_accepted_usd {
            Some(cost) if it.accepted_with_cost == it.accepted => dollars(cost),
            Some(cost) => format!("{} (over {})", dollars(cost), it.accepted_with_cost),
            None if it.accepted > 0 => "unknown".to_owned(),
            None => "-".to_owned(),
        };
        let first_try = first_try.unwrap_or_else(|| "-".to_owned());
        [model_name(&it.model).to_owned(), first_try, it.accepted.to_string(), each]
    };
    let columns = [
        Column::text("Model"),
        Column::number("First try"),
        Column::number("Accepted"),
        Column::number("Cost of each"),
    ];
    Table::new(columns).rows(models.iter().take(shown).map(cells)).total(models.len())
}

fn first_try_rate(it: &ModelValue) -> Option<f64> {
    (it.first_tries > 0).then(|| f64::from(it.first_try_successes) / f64::from(it.first_tries))
}

pub fn json(it: &ModelValue) -> Value {
    json!({
        "model": Some(&it.model).filter(|model| !model.is_empty()),
        "first_tries": it.first_tries,
        "first_try_successes": it.first_try_successes,
        "first_try_rate": first_try_rate(it),
        "accepted": it.accepted,
        "accepted_with_cost": it.accepted_with_cost,
        "cost_per_accepted_usd": it.cost_per_accepted_usd,
    })
}
