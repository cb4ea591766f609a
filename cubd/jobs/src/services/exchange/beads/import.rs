//! From a beads record to a task.

use indexmap::IndexSet;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    PARENT_EDGE, SHARED_TEXT, SHARED_TIMES, SHARED_TYPES, TOMBSTONE, criteria, edge, export, flag,
    is_blocking, last_close, note, remarks, state, type_label, word,
};
use crate::base::given;
use crate::model::json::{self, Object};
use crate::model::task::{Field, priority};

const MACHINERY: [&str; 8] =
    ["molecule", "message", "event", "merge-request", "agent", "role", "rig", "convoy"];

/// Why a record is no task, if it is none.
pub fn skip_reason(record: &Object) -> Option<String> {
    let (line_type, issue_type) = (word(record, "_type"), word(record, "issue_type"));
    Some(if record.contains_key("_schema") && !record.contains_key("title") {
        "header".to_owned()
    } else if !matches!(line_type.as_str(), "" | "issue") {
        format!("{line_type} line")
    } else if matches!(word(record, "status").as_str(), "tombstone" | "deleted") {
        TOMBSTONE.to_owned()
    } else if flag(record, "ephemeral") || flag(record, "wisp") {
        "ephemeral".to_owned()
    } else if flag(record, "is_template") {
        "template".to_owned()
    } else if MACHINERY.contains(&issue_type.as_str()) {
        format!("beads machinery ({issue_type})")
    } else {
        return None;
    })
}

/// `is_task` says whether an id will be in the backlog after the import.
pub fn from_beads(
    id: &str,
    record: &Object,
    is_task: &dyn Fn(&str) -> bool,
    now: Timestamp,
) -> Object {
    let (status, hold) = state(record, now);
    let issue_type = word(record, "issue_type");
    let own_labels = json::strings(record, "labels").into_iter().map(str::to_owned);
    let labels: IndexSet<String> = own_labels.chain(type_label(record)).chain(hold).collect();
    let edges = || {
        json::list(record, "dependencies").iter().map(edge).filter(|(_, target)| !target.is_empty())
    };
    let depends_on: IndexSet<&str> =
        edges().filter(|(kind, _)| is_blocking(kind)).map(|edge| edge.1).collect();
    let parent =
        edges().find(|(kind, target)| kind == PARENT_EDGE && *target != id && is_task(target));

    let mut task = json::object(json!({
        Field::Id: id,
        Field::Title: json::text(record, "title"),
        Field::Status: status,
        Field::Priority: format!("P{}", priority(record).unwrap_or(2)),
        Field::Type: SHARED_TYPES.iter().find(|name| **name == issue_type).unwrap_or(&"task"),
        Field::Labels: labels,
        Field::DependsOn: depends_on,
        Field::Parent: parent.map(|edge| edge.1),
        Field::Criteria: criteria(record),
        Field::Notes: notes(record),
    }));
    let texts = SHARED_TEXT.into_iter().filter(|key| !json::text(record, key).is_empty());
    for key in texts.chain(SHARED_TIMES.into_iter().filter(|key| json::time(record, key).is_some()))
    {
        task.insert(key.to_owned(), record[key].clone());
    }
    keep_the_rest(&mut task, record, now);
    task
}

/// `None` if it cannot be read. Beads once left out a priority of 0.
pub fn priority(record: &Object) -> Option<u8> {
    match record.get("priority") {
        None | Some(Value::Null) => Some(0),
        Some(Value::String(text)) => priority::from_words(text),
        Some(other) => other.as_f64().map(|number| number.clamp(0.0, 4.0) as u8),
    }
}

pub(super) fn notes(record: &Object) -> String {
    let reason = Some(json::text(record, "close_reason")).filter(|reason| !reason.is_empty());
    let closed_at = json::time(record, "closed_at").map_or("", |_| json::text(record, "closed_at"));
    let own = json::text(record, "notes");
    // An export leaves a reason in the notes when others follow it.
    let is_noted = |reason: &str| {
        let rest = last_close(own).and_then(|(_, text)| own[text.start..].strip_prefix(reason));
        rest.is_some_and(|rest| rest.starts_with("\n\n"))
    };
    let closed =
        reason.filter(|reason| !is_noted(reason)).map(|reason| note("Closed", closed_at, reason));
    given(own).into_iter().chain(remarks(record)).chain(closed).join("\n\n")
}

/// Stores the fields that an export would otherwise get wrong.
fn keep_the_rest(task: &mut Object, record: &Object, now: Timestamp) {
    // What one round keeps changes what the next exports: once the comments are kept, the notes
    // lose the paragraphs that stand for them, and need no copy of their own.
    const ROUNDS: [&[&str]; 3] = [&["notes", "labels"], &[], &[]];
    let mut kept = Object::new();
    for not_yet in ROUNDS {
        let exported = export::to_beads(task, &[], &|_| false, now);
        let differing: Vec<_> =
            record.iter().filter(|(key, value)| exported.get(*key) != Some(value)).collect();
        if differing.is_empty() {
            return;
        }
        let due = differing.into_iter().filter(|(key, _)| !not_yet.contains(&key.as_str()));
        kept.extend(due.map(|(key, value)| (key.clone(), value.clone())));
        if !kept.is_empty() {
            task.insert(Field::Beads.into(), Value::Object(kept.clone()));
        }
    }
}
