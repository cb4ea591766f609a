//! Money, tokens and time in words.

use cub_proto::v1::{
    CostGroup, LedgerCommit, LedgerTotals, QuotaWindow, Spend, TaskAverages, TokenCounts,
};
use cub_proto::words::{UNREPORTED, cost_or_unknown};
pub use cub_proto::words::{cost, dollars, tokens};
use serde_json::{Value, json};

pub use crate::report::text::cost_cell;
use crate::report::text::{count, json_time};

pub fn cost_of(spend: Option<&Spend>) -> String {
    let text = |it: &Spend| cost_or_unknown(it.cost_usd, it.unpriced_tokens, has_unknown(spend));
    spend.map_or_else(|| dollars(0.0), text)
}

/// Some of it is the work of an agent that reports no usage.
pub fn has_unknown(spend: Option<&Spend>) -> bool {
    unpriced_models(spend).any(|model| model == UNREPORTED)
}

/// `None` where all that can be said is that it is unknown.
pub fn cost_json(spend: Option<&Spend>) -> Option<f64> {
    Some(spend.map_or(0.0, |it| it.cost_usd)).filter(|&known| known > 0.0 || !has_unknown(spend))
}

/// A cell for work that may have been done where no model was seen. That is not the same as free.
pub fn known_cost(spend: Option<&Spend>) -> String {
    if is_recorded(spend) { cost_of(spend) } else { "-".to_owned() }
}

/// As [`cost_cell`], and it says so if some attempts recorded no usage.
pub fn group_cost(group: &CostGroup) -> String {
    let known = cost_cell(group.cost_usd, group.tokens, group.unpriced_tokens);
    match (group.uncosted_attempts, known.as_str()) {
        (0, _) => known,
        (_, "-") => "unknown".to_owned(),
        _ => format!("{known} + unknown"),
    }
}

pub fn is_recorded(spend: Option<&Spend>) -> bool {
    spend.is_some_and(|spend| spend.cost_usd > 0.0) || total_tokens(spend) > 0 || has_unknown(spend)
}

/// The average cost of a task, and what it is over if that is not all of them. Nothing if none is known.
pub fn average_cost(totals: &LedgerTotals) -> Option<String> {
    let TaskAverages { cost_usd, costed_tasks, .. } = totals.averages();
    (costed_tasks > 0).then(|| match totals.tasks() {
        all if all == costed_tasks => dollars(cost_usd),
        all => {
            format!("{} (over the {costed_tasks} of {all} whose cost is known)", dollars(cost_usd))
        }
    })
}

/// What to do about models without a price, or nothing.
pub fn unpriced_advice<S: AsRef<str>>(models: impl IntoIterator<Item = S>) -> String {
    let names = models.into_iter().map(|model| model_name(model.as_ref()).to_owned());
    let models: Vec<String> = names.filter(|name| name != UNREPORTED).collect();
    if models.is_empty() {
        return String::new();
    }
    format!(
        "no price for {}. Add one under cost.prices, or an alias under cost.aliases, in .cub/config.json, then run `cub reconcile`",
        models.join(", ")
    )
}

/// What the totals leave out for want of any usage, or nothing.
pub fn uncosted_note(totals: &LedgerTotals) -> String {
    match totals.uncosted_attempts {
        0 => String::new(),
        some => format!("the cost leaves out {} that recorded no usage", count(some, "attempt")),
    }
}

pub fn unpriced_models(spend: Option<&Spend>) -> impl Iterator<Item = &str> {
    let models = spend.into_iter().flat_map(|spend| &spend.models);
    models.filter(|part| part.cost_usd.is_none()).map(|part| part.model.as_str())
}

pub fn model_name(model: &str) -> &str {
    if model.is_empty() { "(unknown model)" } else { model }
}

fn counts(spend: Option<&Spend>) -> TokenCounts {
    spend.and_then(|spend| spend.tokens).unwrap_or_default()
}

pub fn total_tokens(spend: Option<&Spend>) -> u64 {
    counts(spend).total()
}

/// The total with its parts, or nothing.
pub fn tokens_by_kind(spend: Option<&Spend>) -> String {
    let TokenCounts { input, output, cache_read, cache_write } = counts(spend);
    match total_tokens(spend) {
        0 => String::new(),
        total => {
            let [total, input, output, read, written] =
                [total, input, output, cache_read, cache_write].map(tokens);
            format!("{total} ({input} in, {output} out, {read} cache read, {written} cache write)")
        }
    }
}

/// Each model, with its cost if there are several.
pub fn models(spend: Option<&Spend>) -> String {
    match spend.map_or(&[][..], |spend| &spend.models) {
        [only] => only.model.clone(),
        several => {
            let priced = |cost: Option<f64>| cost.map_or_else(|| "unpriced".to_owned(), dollars);
            let parts = several
                .iter()
                .map(|part| format!("{} {}", model_name(&part.model), priced(part.cost_usd)));
            parts.collect::<Vec<_>>().join(", ")
        }
    }
}

/// "45s", "5m 45s", "2h 5m".
pub fn duration(seconds: u64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}

fn counts_json(counts: TokenCounts) -> Value {
    json!({
        "input_tokens": counts.input,
        "output_tokens": counts.output,
        "cache_read_tokens": counts.cache_read,
        "cache_creation_tokens": counts.cache_write,
    })
}

/// `object` with the keys `tokens`, `cost_usd`, `unpriced_tokens` and `models`.
pub fn with_spend(mut object: Value, spend: Option<&Spend>) -> Value {
    let models = spend.into_iter().flat_map(|spend| &spend.models);
    object["tokens"] = counts_json(counts(spend));
    object["cost_usd"] = cost_json(spend).into();
    object["unpriced_tokens"] = spend.map_or(0, |spend| spend.unpriced_tokens).into();
    object["models"] = models
        .map(|part| json!({ "model": part.model, "tokens": counts_json(part.tokens.unwrap_or_default()), "cost_usd": part.cost_usd }))
        .collect();
    object
}

pub fn windows_json(windows: &[QuotaWindow]) -> Value {
    let window = |it: &QuotaWindow| json!({ "minutes": it.minutes, "used_percent": it.used_percent, "resets_at": json_time(it.resets_at) });
    windows.iter().map(window).collect()
}

pub fn commits_json(commits: &[LedgerCommit]) -> Value {
    let commit = |commit: &LedgerCommit| json!({ "hash": commit.hash, "message": commit.message, "author": commit.author, "timestamp": json_time(commit.at) });
    commits.iter().map(commit).collect()
}
