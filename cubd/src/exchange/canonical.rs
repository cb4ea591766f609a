//! One spelling for a task, so that two versions of it can be compared field by field.

use jiff::Timestamp;

use super::json::Object;
use crate::tasks::Record;

/// What the Python cub writes beside a task and never reads.
pub const DERIVED_KEYS: [&str; 4] =
    ["complexity_label", "model_label", "is_ready", "priority_numeric"];

const TEXTS: [&str; 7] =
    ["id", "title", "status", "priority", "issue_type", "description", "notes"];
const OPTIONAL: [&str; 5] = ["assignee", "parent", "created_at", "updated_at", "closed_at"];
const LISTS: [&str; 4] = ["labels", "dependsOn", "blocks", "acceptanceCriteria"];

/// Every key that cub knows, spelled and defaulted as cub writes it, and then the unknown keys.
pub fn canonical(record: &Record) -> Object {
    let mut known = Record::new("", "", Timestamp::UNIX_EPOCH);
    TEXTS.into_iter().for_each(|key| known.set(key, record.text(key)));
    OPTIONAL
        .into_iter()
        .for_each(|key| known.set(key, Some(record.text(key)).filter(|text| !text.is_empty())));
    LISTS.into_iter().for_each(|key| known.set(key, record.list(key)));
    known.normalise();

    let mut task = known.to_map();
    let mut unknown = record.clone();
    task.keys().for_each(|key| unknown.remove(key));
    task.extend(unknown.to_map());
    task
}
