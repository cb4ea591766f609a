//! Merging two branches' versions of one entry.

use cub_proto::{Failure, Result};
use serde_json::{Map, Value};

use super::entry::{Entry, read_time};
use super::update::add_new;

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
        Entry::parse(bytes).map_err(|problem| {
            Failure::invalid(format!("{side} ledger entry cannot be read: {problem}"))
        })
    };
    let mut sides = [read("our", ours)?, read("their", theirs)?];
    // Ranked by content alone, so that merging in either direction gives the same file.
    sides.sort_by_cached_key(|side| {
        (side.decided_at(), side.outcome.is_some(), side.time(), side.to_bytes())
    });
    let [minor, major] = sides;
    let base = base.and_then(|bytes| Entry::parse(bytes).ok());

    let base_keys = base.as_ref().map(keys).unwrap_or_default();
    let mut merged = keys(&major);
    for (key, value) in keys(&minor) {
        let unchanged =
            |ours: &Value| base_keys.get(&key).map_or(ours.is_null(), |base| base == ours);
        if !GATHERED.contains(&key.as_str()) && merged.get(&key).is_none_or(unchanged) {
            merged.insert(key, value);
        }
    }
    let mut merged: Entry = serde_json::from_value(merged.into())
        .map_err(|error| Failure::invalid(error.to_string()))?;

    if major.decided_at().is_some() && merged.is_finished() != major.is_finished() {
        merged.outcome.clone_from(&major.outcome);
    }
    for attempt in &minor.attempts {
        let before =
            base.iter().flat_map(|base| &base.attempts).find(|old| old.is_same_as(attempt));
        let known = merged.attempts.iter().find(|known| known.is_same_as(attempt));
        if known.is_none_or(|known| {
            Some(known) == before || known.tokens.total() < attempt.tokens.total()
        }) {
            merged.put_attempt(attempt.clone(), &minor.commits_of(attempt));
        }
    }
    merged.attempts.sort_by_key(|attempt| read_time(&attempt.started_at));
    for (attempt, number) in merged.attempts.iter_mut().zip(1..) {
        attempt.attempt_number = number;
    }
    let mut added = minor;
    if let Some(base) = &base {
        added.files_changed.retain(|file| !base.files_changed.contains(file));
        added.commits.retain(|commit| !base.commits.contains(commit));
    }
    add_new(&mut merged.files_changed, &added.files_changed, String::as_str);
    add_new(&mut merged.commits, &added.commits, |commit| &commit.hash);
    added.state_history.retain(|change| !merged.state_history.contains(change));
    merged.state_history.append(&mut added.state_history);
    merged.state_history.sort_by_key(|change| read_time(&change.at));
    Ok(merged.to_bytes())
}

fn keys(entry: &Entry) -> Map<String, Value> {
    match serde_json::to_value(entry) {
        Ok(Value::Object(keys)) => keys,
        _ => Map::new(),
    }
}
