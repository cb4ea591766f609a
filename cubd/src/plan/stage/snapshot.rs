//! What the plan last said of a task.
//!
//! Staging again changes only what the plan has changed since, so a priority, a label or a
//! dependency that was set in the backlog stays.

use serde_json::Value;

use crate::exchange::json::{self, Object};
use crate::exchange::{canonical, digest};
use crate::merge::merge_sets;
use crate::tasks::{Record, Task};

/// The key of a task that holds what the plan last said: lists whole, and the rest as digests.
pub const SNAPSHOT_KEY: &str = "staged";
const SETS: [&str; 3] = ["labels", "dependsOn", "blocks"];
const TEXTS: [&str; 3] = ["title", "description", "acceptanceCriteria"];

pub struct Snapshot(pub Object);

impl Snapshot {
    pub fn of(task: &Task) -> Self {
        Self(task.record().get(SNAPSHOT_KEY).unwrap_or_default())
    }

    /// Whether the plan last gave the field this value, whatever it holds now.
    pub fn says(&self, key: &str, value: impl Into<Value>) -> bool {
        self.fingerprint(key) == fingerprint(&value.into())
    }

    pub fn fingerprint(&self, key: &str) -> &str {
        json::text(&self.0, key)
    }
}

/// The `derived` keys are those that the plan leaves to cub. They replace only what staging put there.
pub fn bring_over(record: &mut Record, planned: &Object, derived: &[&str]) {
    let last: Object = record.get(SNAPSHOT_KEY).unwrap_or_default();
    let current = canonical(record);
    let mut snapshot = Object::new();
    for (key, value) in planned {
        let (remembered, wanted) = if SETS.contains(&key.as_str()) {
            let merged = merge_sets(
                &json::strings(&last, key),
                &json::strings(&current, key),
                &json::strings(planned, key),
            );
            (value.clone(), merged.into())
        } else {
            let remembered = Value::from(fingerprint(value));
            let is_set_here = || json::text(&last, key) != fingerprint(&current[key]);
            let stays = last.get(key) == Some(&remembered)
                || (derived.contains(&key.as_str()) && is_set_here());
            let wanted = if stays { &current[key] } else { value };
            (remembered, wanted.clone())
        };
        let ours = &current[key];
        if wanted != *ours {
            record.set(key, wanted);
            // Text that was written in the backlog is nowhere else.
            if TEXTS.contains(&key.as_str())
                && !json::is_empty(ours)
                && last.get(key).is_some_and(|last| *last != fingerprint(ours))
            {
                let text = ours.as_str().map_or_else(|| ours.to_string(), str::to_owned);
                record.add_note(&format!("[Merged] Replaced {key}: {text}"));
            }
        }
        if !json::is_empty(&remembered) {
            snapshot.insert(key.clone(), remembered);
        }
    }
    if snapshot != last {
        record.set(SNAPSHOT_KEY, snapshot);
    }
}

pub fn fingerprint(value: &Value) -> String {
    digest(&[&value.to_string()])
}
