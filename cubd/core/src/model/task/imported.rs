//! What the last import said of a task, which is the base for merging the next one.
//!
//! It is a key of the task's own line, so it follows the task into every clone, branch and reset.
//! It holds digests: a merge only asks whether a side still has what the base had.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use super::{Field, Merge, Role};
use crate::model::digest::digest;
use crate::model::json::{self, Object};

/// Stands for a value that neither side has any more.
const REPLACED: &str = "\0";

/// For each field that was not empty, a digest of each item, paragraph of notes, or whole value.
#[derive(PartialEq)]
pub struct LastImport(pub Object);

impl LastImport {
    /// What there is to remember of a task in its canonical form.
    pub fn of(task: &Object) -> Self {
        let is_remembered = |(key, value): &(&String, &Value)| {
            !json::is_empty(value)
                && Field::of_key(key).is_none_or(|field| {
                    !matches!(field, Field::Id | Field::Imported)
                        && !matches!(field.role(), Role::Derived | Role::Claim)
                })
        };
        let remember = |(key, value): (&String, &Value)| {
            let is_time = key == Field::UpdatedAt.key();
            (key.clone(), if is_time { value.clone() } else { digests(key, value).into() })
        };
        Self(task.iter().filter(is_remembered).map(remember).collect())
    }

    pub fn stored_in(task: &Object) -> Option<Self> {
        task.get(Field::Imported.key())?.as_object().cloned().map(Self)
    }

    pub fn updated_at(&self) -> Option<Timestamp> {
        json::time(&self.0, Field::UpdatedAt)
    }

    /// Whether the task is still all that the import made it.
    pub fn describes(&self, task: &Object) -> bool {
        let current = Self::of(task).0;
        let mut keys = current.keys().chain(self.0.keys());
        keys.all(|key| key == Field::UpdatedAt.key() || current.get(key) == self.0.get(key))
    }

    /// The task as it was imported, as far as these two versions of it still show.
    pub fn restore(&self, ours: &Object, theirs: &Object) -> Object {
        let restore = |key: &String| {
            let remembered = json::text(&self.0, key);
            let mut sides = [ours, theirs].into_iter().filter_map(|side| side.get(key));
            let known: HashSet<&str> = remembered.split(' ').collect();
            let left = (sides.clone().filter_map(|value| parts(key, value)).flatten())
                .filter(|part| known.contains(digest(&[part]).as_str()));
            let left = left.unique().collect_vec();
            let value = match sides.find(|value| digests(key, value) == remembered) {
                Some(unchanged) => unchanged.clone(),
                None => match Merge::of_key(key) {
                    Merge::Set | Merge::Items => left.into(),
                    Merge::Paragraphs => left.join("\n\n").into(),
                    _ => REPLACED.into(),
                },
            };
            (key.clone(), value)
        };
        self.0.keys().filter(|key| *key != Field::UpdatedAt.key()).map(restore).collect()
    }
}

/// The pieces of a field that is merged piece by piece.
fn parts<'a>(key: &str, value: &'a Value) -> Option<Vec<&'a str>> {
    match (Merge::of_key(key), value) {
        (Merge::Paragraphs, Value::String(text)) => Some(text.split("\n\n").collect()),
        (Merge::Set | Merge::Items, Value::Array(items)) => {
            Some(items.iter().filter_map(Value::as_str).collect())
        }
        _ => None,
    }
}

fn digests(key: &str, value: &Value) -> String {
    match parts(key, value) {
        Some(parts) => parts.iter().map(|part| digest(&[part])).join(" "),
        None => digest(&[&value.to_string()]),
    }
}
