//! How two versions of a task differ, and how to take such a difference back.

use itertools::Itertools;
use serde_json::Value;

use super::{Field, Merge, Record, Role, canonical, comments};
use crate::model::json::{self, Object};
use crate::model::merge::{Versions, merge_sets};

/// One key whose value differs. A missing key is null.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub key: String,
    pub before: Value,
    pub after: Value,
}

impl Difference {
    /// Whether it is only cub's memory of a plan or an import.
    pub fn is_bookkeeping(&self) -> bool {
        Role::Origin.has_key(&self.key)
    }

    /// What was added and what was removed, for a field that is made of items.
    pub fn items(&self) -> Option<(Vec<Value>, Vec<Value>)> {
        let [before, after] = [&self.before, &self.after].map(|value| items(&self.key, value));
        let (before, after) = before.zip(after)?;
        let without = |ours: &Vec<Value>, others: &Vec<Value>| {
            let (base, ours) = (Some(others.clone()), ours.clone());
            merge_sets(Versions { base, ours, theirs: Vec::new() })
        };
        Some((without(&after, &before), without(&before, &after)))
    }
}

/// All but the time of the last update, and what follows from other fields.
pub fn differences(before: &Record, after: &Record) -> Vec<Difference> {
    let (before, after) = (canonical(before), canonical(after));
    let counts = |key: &&String| !Role::Derived.has_key(key) && *key != Field::UpdatedAt.key();
    let keys = after.keys().chain(before.keys()).unique().filter(counts);
    let difference = |key: &String| {
        let (before, after) = (value(&before, key), value(&after, key));
        (before != after).then(|| Difference {
            key: key.clone(),
            before: before.clone(),
            after: after.clone(),
        })
    };
    keys.filter_map(difference).collect()
}

/// `current` without the change from `before` to `after`. The error has the keys that were given
/// yet another value since.
pub fn take_back(before: &Record, after: &Record, current: &Record) -> Result<Record, Vec<String>> {
    let (now, mut record, mut clashes) = (canonical(current), current.clone(), Vec::new());
    for changed in differences(before, after) {
        let (key, found) = (&changed.key, value(&now, &changed.key));
        if *found == changed.after {
            record.copy_from(before, key);
        } else if let [Some(base), Some(ours), Some(theirs)] =
            [&changed.after, found, &changed.before].map(|value| items(key, value))
        {
            let merged = merge_sets(Versions { base: Some(base), ours, theirs });
            match Merge::of_key(key) {
                Merge::Paragraphs => record.set(key, merged.iter().map(json::plain).join("\n\n")),
                _ => record.set(key, merged),
            }
        } else if *found != changed.before && !changed.is_bookkeeping() {
            clashes.push(changed.key);
        }
    }
    if clashes.is_empty() { Ok(record) } else { Err(clashes) }
}

fn value<'a>(task: &'a Object, key: &str) -> &'a Value {
    task.get(key).unwrap_or(&Value::Null)
}

fn items(key: &str, value: &Value) -> Option<Vec<Value>> {
    match Merge::of_key(key) {
        Merge::Set | Merge::Items => value.as_array().cloned(),
        Merge::Comments => Some(comments::items(value).to_vec()),
        Merge::Paragraphs => {
            let paragraphs = value.as_str()?.split("\n\n").filter(|text| !text.is_empty());
            Some(paragraphs.map(Value::from).collect())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn taken_back(versions: [Value; 3]) -> Result<Value, Vec<String>> {
        let [before, after, current] = versions.map(|it| Record::from_map(&json::object(it)));
        take_back(&before, &after, &current).map(|record| record.to_map().into())
    }

    #[test]
    fn later_changes_to_other_fields_and_items_stay() {
        let versions = [
            json!({ "title": "A", "labels": ["a"], "notes": "One" }),
            json!({ "title": "B", "labels": ["b"], "notes": "One\n\nTwo", "due": "2026-01-01" }),
            json!({ "title": "B", "labels": ["b", "c"], "notes": "One\n\nTwo\n\nThree", "due": "2026-01-01", "own": 1 }),
        ];
        let expected =
            json!({ "title": "A", "labels": ["c", "a"], "notes": "One\n\nThree", "own": 1 });
        assert_eq!(taken_back(versions), Ok(expected));
    }

    #[test]
    fn a_later_value_of_the_same_field_is_in_the_way() {
        let titled = |titles: [&str; 3]| titles.map(|title| json!({ "title": title }));
        assert_eq!(taken_back(titled(["A", "B", "C"])), Err(vec!["title".to_owned()]));
        assert_eq!(taken_back(titled(["A", "B", "A"])), Ok(json!({ "title": "A" })));
    }
}
