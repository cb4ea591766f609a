//! Decides what each record of another backlog means for ours. No I/O.

use std::collections::{BTreeSet, HashMap};

use cub_proto::Result;
use cub_proto::v1::{BacklogFormat, TaskStatus, TaskType};
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use super::beads;
use super::sources::{Found, Source, refusal};
use super::update::update;
use crate::model::digest::stable_id;
use crate::model::json::{self, Object};
use crate::model::task::imported::LastImport;
use crate::model::task::{Field, Record, Shape, Task, Tasks, canonical, priority};

pub const DELETED_HERE: &str = "deleted here";
pub const NEWER_HERE: &str = "changed here more recently";
pub const KEPT_HERE: &str = "deleted in beads, but may have changes here";

pub enum Verdict {
    Create(Record),
    /// `decisions` has a sentence for each field that both sides changed.
    Update {
        record: Record,
        decisions: Vec<String>,
    },
    Delete,
    /// This and the next two hold the record if only its memory of the last import is to be saved.
    Unchanged(Option<Record>),
    /// The file says what it did the last time, and ours has changed since.
    NothingNew(Option<Record>),
    NewerHere(Option<Record>),
    Skip(String),
}

pub struct Ours<'a> {
    pub tasks: &'a Tasks,
    /// A task as it is by now, which an earlier file of the same import may have changed.
    pub record: &'a dyn Fn(&str) -> Option<Record>,
    pub deleted: &'a BTreeSet<String>,
    /// For records that have no id.
    pub prefix: &'a str,
    pub exported_at: Option<Timestamp>,
}

/// A verdict for each record, under its id or else its place. Fails on a record that is unusable.
pub fn compare(
    source: &Source,
    ours: &Ours,
    now: Timestamp,
    doubts: &mut Vec<String>,
) -> Result<Vec<(String, Verdict)>> {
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
        let stored = (ours.record)(&id).map(|stored| stored.text(Field::Description));
        let keeper = places.iter().max_by_key(|&&at| {
            let fields = &source.records[at].fields;
            (stored == Some(name(fields, "description").unwrap_or_default()), changed_at(fields))
        });
        for (at, number) in places.iter().zip(1..).filter(|(at, _)| Some(*at) != keeper) {
            ids[*at] = format!("{id}-{number}");
        }
    }
    for (id, found) in ids.into_iter().zip(&source.records) {
        let seen = newest.get(&id).copied();
        let why = "an older line with the same id";
        verdicts.extend(seen.map(|_| (id.clone(), Verdict::Skip(why.to_owned()))));
        if seen.is_none_or(|seen| changed_at(&found.fields) >= changed_at(&seen.fields)) {
            newest.insert(id, found);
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
        let refuse = |why: &str| refusal(&source.name, &found.place, why);
        let from_beads = |record: &Object| {
            canonical(&Record::from_map(&beads::from_beads(id, record, &is_task, now)))
        };
        let verdict = match (skip_reason(found), stored) {
            (Some(reason), Some(stored)) if reason == beads::TOMBSTONE => {
                if their_time <= stored.time(Field::UpdatedAt) {
                    Verdict::NewerHere(None)
                } else if is_as_imported(&canonical(&stored)) {
                    Verdict::Delete
                } else {
                    Verdict::Skip(KEPT_HERE.to_owned())
                }
            }
            (Some(reason), _) => Verdict::Skip(reason),
            (None, None) if ours.deleted.contains(id) => Verdict::Skip(DELETED_HERE.to_owned()),
            (None, _) if is_beads && beads::priority(&found.fields).is_none() => {
                return Err(refuse("its priority is not one of 0 to 4"));
            }
            (None, stored) => {
                let theirs = match is_beads {
                    true => from_beads(&found.fields),
                    false => from_cub(id, &found.fields).map_err(|why| refuse(&why))?,
                };
                // Beads cannot say all that a task can, so ours is compared as beads would have it.
                let as_beads: &dyn Fn(&Object) -> Object = &|task| {
                    let blocked_by = blocked_by.get(id.as_str()).map_or(&[][..], Vec::as_slice);
                    from_beads(&beads::to_beads(task, blocked_by, &is_task, now))
                };
                let as_beads = is_beads.then_some(as_beads);
                match stored {
                    Some(stored) => update(stored, theirs, as_beads, ours.exported_at, doubts),
                    None => {
                        let mut record = Record::from_map(&theirs);
                        record.set(Field::Imported, LastImport::of(&theirs).0);
                        Verdict::Create(record)
                    }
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
        stored.is_some_and(|stored| stored.get::<Value>(Field::Beads).is_some())
    })
}

/// For a record that has no id: from what does not change, so that a second import finds it again.
fn made_id(record: &Object, ours: &Ours) -> String {
    let title = name(record, "title").unwrap_or_default();
    stable_id(ours.prefix, &[&title, json::text(record, "created_at")])
}

/// Whether nothing was done to the task here, as far as is known.
fn is_as_imported(task: &Object) -> bool {
    let is_untouched = || json::time(task, "updated_at") == json::time(task, "created_at");
    LastImport::stored_in(task).map_or_else(is_untouched, |last| last.describes(task))
}

/// For each task, those that name it in their `blocks`.
pub fn blocked_by(tasks: &Tasks) -> HashMap<&str, Vec<&str>> {
    let pairs = tasks.iter().flat_map(|task| task.blocks.iter().map(|id| (&**id, &*task.id)));
    pairs.into_group_map()
}

/// A field that names the record, under any letter case. People number their tasks, too.
fn name(record: &Object, key: &str) -> Option<String> {
    let loosely = || Some(record.iter().find(|(found, _)| found.eq_ignore_ascii_case(key))?.1);
    match record.get(key).or_else(loosely)? {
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
    record.set(Field::Id, id);
    // What `cub task list --json` adds is worked out, not stored.
    ["state", "unblocks", "claim", "waits_for"].into_iter().for_each(|key| record.remove(key));
    // These tell of another backlog's imports and claims.
    record.remove_claim();
    record.remove(Field::Imported);
    let needed = record.get::<Vec<Value>>("dependencies");
    if let Some(needed) = needed.filter(|needed| !needed.iter().any(Value::is_object)) {
        record.add_to_list(Field::DependsOn, needed.iter().map(json::plain));
        record.remove("dependencies");
    }
    // The Python cub hides a task that has a time it cannot read.
    for &field in Field::ALL.iter().filter(|field| field.shape() == Shape::Time) {
        let written = record.text(field);
        if !written.is_empty() && record.time(field).is_none() {
            record.set_time(field, None);
            record.add_note(&format!("[Imported] Its {} was {written}", field.key()));
        }
    }
    record.normalise();

    let status = record.text(Field::Status).trim().to_lowercase();
    match status.as_str() {
        known if known.is_empty() || TaskStatus::from_name(known).is_some() => {}
        "done" | "complete" | "completed" => record.set_status(TaskStatus::Closed),
        "todo" | "pending" => record.set_status(TaskStatus::Open),
        _ => {
            record.set_status(TaskStatus::Open);
            let labels = [format!("status:{status}"), Task::HOLD_LABEL.to_owned()];
            record.add_to_list(Field::Labels, labels);
        }
    }
    let kind = record.text(Field::Type).to_lowercase();
    if !kind.is_empty() && TaskType::from_name(&kind).is_none() {
        record.set(Field::Type, "task");
        record.add_to_list(Field::Labels, [format!("type:{kind}")]);
    }
    let priority = record.text(Field::Priority);
    if !priority.is_empty() {
        let unknown = || format!("its priority `{priority}` is not one of P0 to P4");
        record.set_priority(priority::from_words(&priority).ok_or_else(unknown)?);
    }
    Ok(canonical(&record))
}
