//! Merging two branches' versions of one entry.

use cub_proto::{Failure, Result};
use serde_json::{Map, Value};

use super::File;
use crate::base::Order;
use crate::model::ledger::Entry;

/// The keys that follow from the attempts, or that gather what both sides added.
const GATHERED: [&str; 8] = [
    "attempts",
    "tokens",
    "cost_usd",
    "duration_seconds",
    "iterations",
    "files_changed",
    "commits",
    "state_history",
];

/// Unites the attempts, files, commits and history of both sides and adds up the totals again.
/// Any other key comes from the side that changed it; if both did, from the one that was closed or
/// reopened last.
pub fn merge_entries(base: Option<&[u8]>, ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>> {
    let read = |side: &str, bytes| {
        File::parse(bytes).map_err(|problem| {
            Failure::invalid(format!("{side} ledger entry cannot be read: {problem}"))
        })
    };
    let mut sides = [read("our", ours)?, read("their", theirs)?];
    // Ranked by content alone, so that merging in either direction gives the same file.
    sides.order_by_key(|side| {
        let entry = Entry::from(side.clone());
        (entry.decided_at(), entry.outcome.is_some(), entry.time(), side.to_bytes(entry))
    });
    let [minor, major] = sides;
    let base = base.and_then(|bytes| File::parse(bytes).ok());

    let base_keys = base.as_ref().map(keys).unwrap_or_default();
    let mut merged = keys(&major);
    for (key, value) in keys(&minor) {
        let unchanged =
            |ours: &Value| base_keys.get(&key).map_or(ours.is_null(), |base| base == ours);
        if !GATHERED.contains(&key.as_str()) && merged.get(&key).is_none_or(unchanged) {
            merged.insert(key, value);
        }
    }
    let merged: File = crate::model::json::read_as(&merged.into())
        .map_err(|error| Failure::invalid(error.to_string()))?;

    let mut entry = Entry::from(merged.clone());
    entry.unite(base.map(Entry::from).as_ref(), &major.into(), minor.into());
    Ok(merged.to_bytes(entry))
}

fn keys(file: &File) -> Map<String, Value> {
    crate::model::json::object(serde_json::to_value(file).unwrap_or_default())
}
