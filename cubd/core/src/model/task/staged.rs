//! What the plan last said of a task.
//!
//! Staging again changes only what the plan has changed since, so a priority, a label or a
//! dependency that was set in the backlog stays.

use serde_json::Value;

use super::{Field, Merge, Record, Task, canonical};
use crate::model::digest::digest;
use crate::model::json::{self, Object};
use crate::model::merge::{Versions, merge_sets};

/// What someone wrote in these is nowhere else, so it goes to the notes when the plan replaces it.
const TEXTS: [Field; 3] = [Field::Title, Field::Description, Field::Criteria];

/// The value of [`Field::Staged`]: sets whole, and the other fields as digests.
pub struct Snapshot(pub Object);

impl Snapshot {
    pub fn of(task: &Task) -> Self {
        Self(task.record().get(Field::Staged).unwrap_or_default())
    }

    /// Whether the plan last gave the field this value, whatever it holds now.
    pub fn says(&self, field: Field, value: impl Into<Value>) -> bool {
        self.fingerprint(field) == fingerprint(&value.into())
    }

    pub fn fingerprint(&self, field: Field) -> &str {
        json::text(&self.0, field)
    }
}

/// The `derived` fields are those that the plan leaves to cub. They replace only what staging put there.
pub fn bring_over(record: &mut Record, planned: &[(Field, Value)], derived: &[Field]) {
    let last: Object = record.get(Field::Staged).unwrap_or_default();
    let current = canonical(record);
    let mut snapshot = last.clone();
    for (field, value) in planned {
        let key = field.key();
        let ours = current.get(key).unwrap_or(&Value::Null);
        let (remembered, wanted) = if field.merge() == Merge::Set {
            let [base, ours] = [&last, &current].map(|task| json::strings(task, key));
            let theirs = value.as_array().into_iter().flatten().filter_map(Value::as_str);
            let merged = merge_sets(Versions { base: Some(base), ours, theirs: theirs.collect() });
            (value.clone(), merged.into())
        } else {
            let remembered = Value::from(fingerprint(value));
            let is_set_here = || json::text(&last, key) != fingerprint(ours);
            let stays =
                last.get(key) == Some(&remembered) || (derived.contains(field) && is_set_here());
            let wanted = if stays { ours } else { value };
            (remembered, wanted.clone())
        };
        if wanted != *ours {
            match wanted {
                Value::Null if !field.is_standard() => record.remove(key),
                wanted => record.set(key, wanted),
            }
            // Text that was written in the backlog is nowhere else.
            if TEXTS.contains(field)
                && !json::is_empty(ours)
                && last.get(key).is_some_and(|last| *last != fingerprint(ours))
            {
                record.add_note(&format!("[Merged] Replaced {key}: {}", json::plain(ours)));
            }
        }
        if json::is_empty(&remembered) {
            snapshot.shift_remove(key);
        } else {
            snapshot.insert(key.to_owned(), remembered);
        }
    }
    if snapshot != last {
        record.set(Field::Staged, snapshot);
    }
}

pub fn fingerprint(value: &Value) -> String {
    digest(&[&value.to_string()])
}
