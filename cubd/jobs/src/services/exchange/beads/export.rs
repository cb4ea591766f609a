//! From a task to a beads record.

use indexmap::IndexSet;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    HOLD, PARENT_EDGE, SHARED_TEXT, SHARED_TIMES, criteria, edge, flag, import, is_blocking,
    is_hold, last_close, note, remarks, state, type_label, unread_waits, word,
};
use crate::model::json::{self, Object};
use crate::model::task::Field;

/// `task` has the keys and spellings that cub writes. `blocked_by` are the tasks that name it in
/// their `blocks`, and `is_task` says whether the backlog holds an id.
pub fn to_beads(
    task: &Object,
    blocked_by: &[&str],
    is_task: &dyn Fn(&str) -> bool,
    now: Timestamp,
) -> Object {
    let mut kept = json::object(task.get(Field::Beads.key()).cloned().unwrap_or_default());
    let labels = json::strings(task, Field::Labels);
    let priority = json::text(task, Field::Priority).trim_start_matches('P').parse().unwrap_or(2);
    let issue_type = match json::text(task, Field::Type) {
        "bugfix" => "bug",
        other => other,
    };
    let mut record = json::object(json!({
        "id": task.get("id"),
        "title": task.get("title"),
        "priority": priority,
        "issue_type": issue_type,
    }));
    for key in SHARED_TEXT {
        put(&mut record, key, json::text(task, key));
    }
    for key in SHARED_TIMES {
        put(&mut record, key, with_zone(task, key));
    }
    let listed = json::strings(task, Field::Criteria);
    put(&mut record, "acceptance_criteria", listed.iter().map(|it| format!("- {it}")).join("\n"));
    put(&mut record, "dependencies", edges(task, &kept, blocked_by, is_task));

    let type_label =
        type_label(&kept).filter(|label| issue_type == "task" && labels.contains(&label.as_str()));
    // Beads can only defer what is open, so on any other task a hold stays a label.
    let is_open = matches!(json::text(task, Field::Status), "open" | "retry");
    let is_own =
        |label: &&str| !(is_open && is_hold(label)) && Some(*label) != type_label.as_deref();
    let own_labels: Vec<&str> = labels.iter().copied().filter(is_own).collect();
    put(&mut record, "labels", own_labels.clone());

    // A kept value stands only while the task still says what was made of it.
    let kept_labels: IndexSet<&str> = json::strings(&kept, "labels").into_iter().collect();
    let is_same_type = [issue_type, ""].contains(&word(&kept, "issue_type").as_str());
    let has_same_labels = kept_labels.iter().all(|label| labels.contains(label))
        && kept_labels.iter().copied().filter(is_own).eq(own_labels);
    let still_true = [
        ("priority", import::priority(&kept) == Some(priority)),
        ("issue_type", type_label.is_some() || is_same_type),
        ("acceptance_criteria", criteria(&kept) == listed),
        ("labels", has_same_labels),
    ];
    for (key, is_true) in still_true {
        if let Some(value) = kept.shift_remove(key).filter(|_| is_true) {
            record.insert(key.to_owned(), value);
        }
    }
    put_state(&mut record, task, &mut kept, now);
    put_notes(&mut record, task, &mut kept);
    if !json::list(&kept, "dependencies").is_empty() {
        kept.shift_remove("dependencies");
    }
    for (key, value) in kept {
        record.entry(key).or_insert(value);
    }
    record
}

/// Beads leaves out what is empty.
fn put(record: &mut Object, key: &str, value: impl Into<Value>) {
    let value = value.into();
    if !json::is_empty(&value) {
        record.insert(key.to_owned(), value);
    }
}

/// Beads needs a zone, which the Python cub leaves out.
fn with_zone(task: &Object, key: &str) -> String {
    let written = json::text(task, key);
    match json::time(task, key) {
        Some(time) if written.parse::<Timestamp>().is_err() => time.to_string(),
        Some(_) => written.to_owned(),
        None => String::new(),
    }
}

fn put_state(record: &mut Object, task: &Object, kept: &mut Object, now: Timestamp) {
    let status = match json::text(task, Field::Status) {
        "retry" => "open",
        other => other,
    };
    let all_holds: Vec<&str> =
        json::strings(task, Field::Labels).into_iter().filter(|label| is_hold(label)).collect();
    let mut holds = all_holds.clone();
    holds.retain(|hold| !json::strings(record, "labels").contains(hold));
    let is_on_hold = holds.contains(&HOLD);
    let until = holds.iter().filter_map(|hold| hold.strip_prefix(HOLD)?.strip_prefix(':')).max();
    record.insert("status".to_owned(), if is_on_hold { "deferred" } else { status }.into());
    if let Some(date) = until.filter(|date| date.parse::<jiff::civil::Date>().is_ok()) {
        record.insert("defer_until".to_owned(), format!("{date}T00:00:00Z").into());
    }

    let keys = ["status", "pinned", "defer_until"];
    let original: Object =
        keys.into_iter().filter_map(|key| kept.shift_remove_entry(key)).collect();
    let mut restored = record.clone();
    restored.extend(original.clone());
    let is_true_at = |time| match state(&restored, time) {
        (was, _) if was != status => false,
        (_, Some(hold)) => all_holds.iter().any(|label| (*label == HOLD) == (hold == HOLD)),
        (_, None) => holds.is_empty(),
    };
    // A hold that has run out since the import is still the same hold.
    if is_true_at(now) || is_true_at(Timestamp::UNIX_EPOCH) {
        *record = restored;
    } else if is_on_hold && flag(&original, "pinned") {
        record.insert("pinned".to_owned(), true.into());
    }
}

fn put_notes(record: &mut Object, task: &Object, kept: &mut Object) {
    let all = json::text(task, Field::Notes);
    let mut notes = all.to_owned();
    remarks(kept).iter().rev().for_each(|remark| cut(&mut notes, remark));
    let reason = json::text(kept, "close_reason");
    let closing = note("Closed", json::text(task, Field::ClosedAt), reason);
    let reason = if !reason.is_empty() && notes.ends_with(&closing) {
        cut(&mut notes, &closing);
        reason.to_owned()
    } else if json::text(task, Field::Status) == "closed" {
        // What beads gave as the reason is not cut short by a later edit.
        let may_have_later_notes = kept.is_empty()
            && json::time(task, Field::UpdatedAt) > json::time(task, Field::ClosedAt);
        take_close_reason(&mut notes, may_have_later_notes)
    } else {
        String::new()
    };
    put(record, "close_reason", reason);
    put(record, "notes", notes);

    // The original notes may themselves end in what looks like a reason.
    let mut restored = record.clone();
    restored.extend(kept.clone());
    if import::notes(&restored) != all && !kept.contains_key("close_reason") {
        restored.shift_remove("close_reason");
    }
    let original = ["notes", "close_reason"].map(|key| kept.shift_remove_entry(key));
    if import::notes(&restored) == all {
        record.retain(|key, _| restored.contains_key(key));
        record.extend(original.into_iter().flatten());
    }
}

/// The reason of the last close, which leaves the notes only if it ends them, to keep their order.
/// Nothing marks a note that was appended, so where there may be one the reason is one paragraph.
fn take_close_reason(notes: &mut String, may_have_later_notes: bool) -> String {
    let Some((start, place)) = last_close(notes) else { return String::new() };
    let text = &notes[place.clone()];
    let end = text.find("\n\n").filter(|_| may_have_later_notes).unwrap_or(text.len());
    let reason = text[..end].to_owned();
    if place.start + end == notes.len() {
        notes.truncate(start);
    }
    reason
}

fn cut(notes: &mut String, paragraph: &str) {
    if let Some(at) = notes.rfind(&format!("\n\n{paragraph}")) {
        notes.replace_range(at..at + paragraph.len() + 2, "");
    } else if let Some(rest) = notes.strip_prefix(paragraph) {
        *notes = rest.strip_prefix("\n\n").unwrap_or(rest).to_owned();
    }
}

/// The original edges that still hold, then the new ones.
fn edges(
    task: &Object,
    kept: &Object,
    blocked_by: &[&str],
    is_task: &dyn Fn(&str) -> bool,
) -> Vec<Value> {
    let id = json::text(task, Field::Id);
    let mut waits_for: IndexSet<&str> = json::strings(task, Field::DependsOn).into_iter().collect();
    waits_for.extend(blocked_by);
    waits_for.extend(unread_waits(task));
    let parent = json::text(task, Field::Parent);
    let original = json::list(kept, "dependencies");
    let parents =
        original.iter().map(edge).filter(|(kind, target)| kind == PARENT_EDGE && *target != id);
    let first_parent =
        parents.map(|edge| edge.1).find(|target| *target == parent || is_task(target));
    let same_parent = first_parent.unwrap_or_default() == parent;

    let still_holds = |original: &&Value| match edge(original) {
        (_, "") => true,
        (kind, target) if is_blocking(&kind) => waits_for.contains(target),
        (kind, target) if kind == PARENT_EDGE => {
            same_parent || target == parent || !is_task(target)
        }
        _ => true,
    };
    let mut edges: Vec<Value> = original.iter().filter(still_holds).cloned().collect();
    let has = |edges: &[Value], wanted: &dyn Fn(&str) -> bool, to: &str| {
        edges.iter().map(edge).any(|(kind, target)| wanted(&kind) && target == to)
    };
    let new = |kind: &str, target: &str| {
        let mut edge =
            json::object(json!({ "issue_id": id, "depends_on_id": target, "type": kind }));
        put(&mut edge, "created_at", with_zone(task, Field::CreatedAt.key()));
        Value::Object(edge)
    };
    let lacks_parent = !parent.is_empty() && !has(&edges, &|kind| kind == PARENT_EDGE, parent);
    waits_for.retain(|target| !has(&edges, &is_blocking, target));
    edges.extend(lacks_parent.then(|| new(PARENT_EDGE, parent)));
    edges.extend(waits_for.into_iter().map(|target| new("blocks", target)));
    edges
}
