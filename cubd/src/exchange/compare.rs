//! Decides what each record of another backlog means for ours. No I/O.

use std::collections::{BTreeSet, HashMap};

use cub_proto::Result;
use cub_proto::v1::{BacklogFormat, TaskStatus, TaskType};
use indexmap::IndexMap;
use indexmap::map::Entry;
use jiff::Timestamp;
use serde_json::Value;

use super::json::{self, Object};
use super::sources::{Found, Source, refusal};
use super::{DERIVED_KEYS, beads, canonical};
use crate::tasks::{Record, Tasks};

pub const DELETED_HERE: &str = "deleted here";
pub const NEWER_HERE: &str = "changed here more recently";

/// The fields in which two backlogs can be said to disagree.
const SUBSTANCE: [&str; 11] = [
    "title",
    "status",
    "priority",
    "issue_type",
    "description",
    "assignee",
    "labels",
    "dependsOn",
    "parent",
    "acceptanceCriteria",
    "notes",
];

pub enum Verdict {
    Create(Record),
    Update(Record),
    Delete,
    Unchanged,
    Skip(String),
}

pub struct Ours<'a> {
    pub tasks: &'a Tasks,
    /// A task as it is by now, which an earlier file of the same import may have changed.
    pub record: &'a dyn Fn(&str) -> Option<Record>,
    pub deleted: &'a BTreeSet<String>,
    /// For records that have no id.
    pub prefix: &'a str,
}

/// A verdict for each record, under its id or else its place. Fails on a record that is unusable.
pub fn compare(source: &Source, ours: &Ours, now: Timestamp) -> Result<Vec<(String, Verdict)>> {
    let is_beads = source.format == BacklogFormat::Beads;
    let skip_reason = |found: &Found| is_beads.then(|| beads::skip_reason(&found.fields)).flatten();
    let mut verdicts = Vec::new();
    let mut newest: IndexMap<String, &Found> = IndexMap::new();
    let mut ids = Vec::new();
    // Without a time, nothing says that two with one title are one task.
    let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, found) in source.records.iter().enumerate() {
        let (id, title) = (name(&found.fields, "id"), name(&found.fields, "title"));
        ids.push(match (id, title, skip_reason(found)) {
            (_, None, None) => return Err(refusal(&source.name, &found.place, "it has no title")),
            (Some(id), ..) => id,
            (None, _, Some(_)) => found.place.clone(),
            (None, Some(_), None) => {
                let id = made_id(&found.fields, ours);
                if json::text(&found.fields, "created_at").is_empty() {
                    namesakes.entry(id.clone()).or_default().push(at);
                }
                id
            }
        });
    }
    for (id, places) in namesakes.into_iter().filter(|(_, places)| places.len() > 1) {
        // The plain id stays with the one that has it here. cub 1.0 imported only the latest.
        let stored = (ours.record)(&id).map(|stored| stored.text("description"));
        let keeper = places.iter().max_by_key(|&&at| {
            let fields = &source.records[at].fields;
            (stored == Some(name(fields, "description").unwrap_or_default()), changed_at(fields))
        });
        for (at, number) in places.iter().zip(1..).filter(|(at, _)| Some(*at) != keeper) {
            ids[*at] = format!("{id}-{number}");
        }
    }
    for (id, found) in ids.into_iter().zip(&source.records) {
        match newest.entry(id) {
            Entry::Vacant(place) => drop(place.insert(found)),
            Entry::Occupied(mut seen) => {
                if changed_at(&found.fields) >= changed_at(&seen.get().fields) {
                    seen.insert(found);
                }
                verdicts.push((
                    seen.key().clone(),
                    Verdict::Skip("an older line with the same id".to_owned()),
                ));
            }
        }
    }

    let is_task = |id: &str| {
        let is_incoming = newest.get(id).is_some_and(|found| skip_reason(found).is_none());
        (is_incoming && !ours.deleted.contains(id)) || ours.tasks.get(id).is_some()
    };
    let blocked_by = blocked_by(ours.tasks);
    for (id, found) in &newest {
        let stored = (ours.record)(id);
        let their_time = changed_at(&found.fields);
        let verdict = match (skip_reason(found), stored) {
            (Some(reason), Some(stored)) if reason == beads::TOMBSTONE => {
                if their_time > stored.time("updated_at") {
                    Verdict::Delete
                } else {
                    Verdict::Skip(NEWER_HERE.to_owned())
                }
            }
            (Some(reason), _) => Verdict::Skip(reason),
            (None, None) if ours.deleted.contains(id) => Verdict::Skip(DELETED_HERE.to_owned()),
            (None, _) if is_beads && beads::priority(&found.fields).is_none() => {
                return Err(refusal(
                    &source.name,
                    &found.place,
                    "its priority is not one of 0 to 4",
                ));
            }
            (None, stored) => {
                let theirs = if is_beads {
                    canonical(&Record::from_map(&beads::from_beads(
                        id,
                        &found.fields,
                        &is_task,
                        now,
                    )))
                } else {
                    from_cub(id, &found.fields)
                        .map_err(|why| refusal(&source.name, &found.place, &why))?
                };
                // Beads cannot say all that a task can, so ours is compared as beads would have it.
                let as_theirs = |task: Object| {
                    let blocked_by = blocked_by.get(id.as_str()).map_or(&[][..], Vec::as_slice);
                    let exported = beads::to_beads(&task, blocked_by, &is_task, now);
                    canonical(&Record::from_map(&beads::from_beads(id, &exported, &is_task, now)))
                };
                match stored {
                    Some(stored) => choose(stored, theirs, is_beads.then_some(&as_theirs)),
                    None => Verdict::Create(Record::from_map(&theirs)),
                }
            }
        };
        verdicts.push((id.clone(), verdict));
    }
    Ok(verdicts)
}

/// Whether an earlier import took one of the records for one of beads.
pub fn came_from_beads(source: &Source, ours: &Ours) -> bool {
    source.records.iter().any(|Found { fields, .. }| {
        let stored = (ours.record)(&name(fields, "id").unwrap_or_else(|| made_id(fields, ours)));
        stored.is_some_and(|stored| stored.get::<Value>(beads::KEPT).is_some())
    })
}

/// For a record that has no id: from what does not change, so that a second import finds it again.
fn made_id(record: &Object, ours: &Ours) -> String {
    let title = name(record, "title").unwrap_or_default();
    super::stable_id(ours.prefix, &[&title, json::text(record, "created_at")])
}

fn choose(
    mut stored: Record,
    mut theirs: Object,
    as_beads: Option<&impl Fn(Object) -> Object>,
) -> Verdict {
    let ours = canonical(&stored);
    if as_beads.is_some() {
        theirs.shift_remove("blocks");
        if ours.contains_key(beads::KEPT) {
            theirs.entry(beads::KEPT).or_insert(Value::Null);
        }
    }
    let is_change = |(key, value): &(&String, &Value)| {
        !DERIVED_KEYS.contains(&key.as_str()) && ours.get(*key) != Some(value)
    };
    let differs = |theirs: &Object| theirs.iter().any(|field| is_change(&field));
    let (our_time, their_time) =
        (json::time(&ours, "updated_at"), json::time(&theirs, "updated_at"));
    let agrees = || match as_beads {
        Some(convert) => same_substance(&convert(ours.clone()), &theirs),
        None => same_substance(&ours, &theirs) && ours.get("blocks") == theirs.get("blocks"),
    };
    if !differs(&theirs) || (their_time <= our_time && agrees()) {
        return Verdict::Unchanged;
    }
    // At equal times theirs wins: every edit here advances the time, and some in beads do not.
    if their_time < our_time {
        return Verdict::Skip(NEWER_HERE.to_owned());
    }
    theirs.insert("notes".to_owned(), notes_of_both(&ours, &theirs).into());
    if !differs(&theirs) {
        return Verdict::Unchanged;
    }
    for (key, value) in theirs.iter().filter(is_change) {
        if key == beads::KEPT && value.is_null() {
            stored.remove(key)
        } else {
            stored.set(key, value)
        }
    }
    Verdict::Update(stored)
}

/// Their notes, then each paragraph of ours that they lack. Nothing tells a paragraph that was
/// added here from one that was taken out there, so it is marked as the merge driver marks a loss.
fn notes_of_both(ours: &Object, theirs: &Object) -> String {
    let notes = json::text(theirs, "notes");
    let lost = json::text(ours, "notes").split("\n\n").filter(|part| !notes.contains(part.trim()));
    let marked = lost.map(|part| match part {
        _ if part.starts_with("[Merged") => part.to_owned(),
        _ => format!("[Merged] Replaced note: {part}"),
    });
    let own = Some(notes.to_owned()).filter(|notes| !notes.is_empty());
    own.into_iter().chain(marked).collect::<Vec<_>>().join("\n\n")
}

fn same_substance(a: &Object, b: &Object) -> bool {
    let set = |task, key| json::strings(task, key).into_iter().collect::<BTreeSet<_>>();
    SUBSTANCE.into_iter().all(|key| match key {
        "labels" | "dependsOn" => set(a, key) == set(b, key),
        _ => a.get(key) == b.get(key),
    })
}

/// For each task, those that name it in their `blocks`.
pub fn blocked_by(tasks: &Tasks) -> HashMap<&str, Vec<&str>> {
    let mut blockers: HashMap<&str, Vec<&str>> = HashMap::new();
    for task in tasks.iter() {
        task.blocks.iter().for_each(|waiting| blockers.entry(waiting).or_default().push(&task.id));
    }
    blockers
}

/// A field that names the record, under any letter case. People number their tasks, too.
fn name(record: &Object, key: &str) -> Option<String> {
    let value = record.get(key).or_else(|| {
        record.iter().find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|entry| entry.1)
    });
    match value? {
        Value::String(text) => Some(text.clone()).filter(|text| !text.trim().is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn changed_at(record: &Object) -> Option<Timestamp> {
    json::time(record, "updated_at").max(json::time(record, "deleted_at"))
}

/// A task in cub's own shape, within the values that the Python cub accepts.
fn from_cub(id: &str, fields: &Object) -> Result<Object, String> {
    let mut record = Record::from_map(fields);
    record.set("id", id);
    // What `cub task list --json` adds is worked out, not stored.
    ["state", "unblocks", "claim", "waits_for"].into_iter().for_each(|key| record.remove(key));
    if let Some(needed) = record
        .get::<Vec<Value>>("dependencies")
        .filter(|needed| !needed.iter().any(Value::is_object))
    {
        record.add_to_list(
            "dependsOn",
            needed.iter().map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned)),
        );
        record.remove("dependencies");
    }
    // The Python cub hides a task that has a time it cannot read.
    for key in ["created_at", "updated_at", "closed_at"] {
        let written = record.text(key);
        if !written.is_empty() && record.time(key).is_none() {
            record.set_time(key, None);
            record.add_note(&format!("[Imported] Its {key} was {written}"));
        }
    }
    record.normalise();

    let status = record.text("status").trim().to_lowercase();
    match status.as_str() {
        known if known.is_empty() || TaskStatus::from_name(known).is_some() => {}
        "done" | "complete" | "completed" => record.set_status(TaskStatus::Closed),
        "todo" | "pending" => record.set_status(TaskStatus::Open),
        _ => {
            record.set_status(TaskStatus::Open);
            record.add_to_list(
                "labels",
                [format!("status:{status}"), crate::tasks::Task::HOLD_LABEL.to_owned()],
            );
        }
    }
    let kind = record.text("issue_type").to_lowercase();
    if !kind.is_empty() && TaskType::from_name(&kind).is_none() {
        record.set("issue_type", "task");
        record.add_to_list("labels", [format!("type:{kind}")]);
    }
    let priority = record.text("priority");
    if !priority.is_empty() {
        let known = crate::plan::parse::priority(&priority);
        record.set_priority(
            known.ok_or_else(|| format!("its priority `{priority}` is not one of P0 to P4"))?,
        );
    }
    Ok(canonical(&record))
}
