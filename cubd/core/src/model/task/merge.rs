//! Merges two versions of a task, field by field, for git's merges and for imports.

use cub_proto::v1::TaskStatus;
use indexmap::IndexSet;
use serde_json::Value;

use super::staged::Snapshot;
use super::{Field, Merge, Record, Role, canonical, comments};
use crate::base::Order;
use crate::model::json::{self, Object};
use crate::model::merge::{Versions, merge_sets, pick};

struct Version {
    record: Record,
    fields: Object,
}

impl Version {
    fn new(record: Record) -> Self {
        let mut fields = canonical(&record);
        fields.retain(|key, _| !Role::Derived.has_key(key));
        Self { record, fields }
    }

    fn parse(line: &str) -> Self {
        Self::new(Record::parse(line).unwrap_or_default())
    }

    fn get(&self, key: impl AsRef<str>) -> &Value {
        self.fields.get(key.as_ref()).unwrap_or(&Value::Null)
    }

    fn is_staged(&self) -> bool {
        self.fields.contains_key(Field::Staged.key())
    }

    /// Whether the field still holds what the plan gave it.
    fn is_as_staged(&self, key: &str) -> bool {
        let snapshot = Snapshot(json::object(self.get(Field::Staged).clone()));
        Field::of_key(key).is_some_and(|field| snapshot.says(field, self.get(key).clone()))
    }

    fn is_untouched(&self) -> bool {
        let created = self.record.time(Field::CreatedAt);
        created.is_some() && created == self.record.time(Field::UpdatedAt)
    }
}

/// Whether two lines say the same, however they are spelled.
pub fn are_equal(a: &str, b: &str) -> bool {
    Version::parse(a).fields == Version::parse(b).fields
}

/// Whether a plan made the task, and nobody has changed it since.
pub fn is_as_staged(line: &str) -> bool {
    let version = Version::parse(line);
    version.is_staged() && version.is_untouched()
}

/// How often the notes of a task in its canonical form say that it was reopened.
pub fn reopenings(task: &Object) -> usize {
    json::text(task, Field::Notes).matches("[Reopened").count()
}

/// `decisions` gets a sentence for each value that lost.
pub fn merge_task(records: Versions<Record>, decisions: &mut Vec<String>) -> Record {
    let Versions { base, ours, theirs } = records.map(Version::new);
    // From here on the sides are only earlier and later, so both merge to the same line.
    let mut sides = [ours, theirs];
    sides.order_by_key(|side| (side.record.time(Field::UpdatedAt), side.record.to_line()));
    let [earlier, later] = &sides;
    let base = base.as_ref().or_else(|| origin(earlier, later));

    let mut merged = later.record.clone();
    let mut lost = Vec::new();
    let keys: IndexSet<&String> = later.fields.keys().chain(earlier.fields.keys()).collect();
    for key in keys {
        match merge_field(key, Versions { base, ours: earlier, theirs: later }) {
            None => lost.push(key),
            Some(value) if value == *later.get(key) => {}
            Some(Value::Null) if !earlier.fields.contains_key(key) => merged.remove(key),
            Some(value) => merged.set(key, value),
        }
    }
    match_the_status(&mut merged, earlier, later);

    let id = merged.text(Field::Id);
    let when = earlier.record.text(Field::UpdatedAt);
    let when = if when.is_empty() { when } else { format!(": {when}") };
    for key in lost {
        let note = format!("[Merged{when}] Replaced {key}: {}", json::plain(earlier.get(key)));
        if !merged.text(Field::Notes).contains(&note) {
            merged.add_note(&note);
        }
        decisions.push(format!("both sides changed the {key} of {id}; the later change stands, and the other is in its notes"));
    }
    merged.normalise();
    merged
}

/// Ours is the earlier side. `None` if the later value stands, and the earlier belongs in the notes.
fn merge_field(key: &str, sides: Versions<&Version>) -> Option<Value> {
    let Versions { base, ours: earlier, theirs: later } = sides;
    let values = sides.map(|side| side.get(key));
    let (old, new) = (values.ours, values.theirs);
    let has_plans_value = |side: &Version, other: &Version| {
        side.is_as_staged(key) && other.is_staged() && !other.is_as_staged(key)
    };
    let is_earliest = || {
        let [old, new] = [earlier, later].map(|side| json::time(&side.fields, key));
        old.is_some() && old < new
    };
    let winner = match (Merge::of_key(key), pick(values)) {
        (Merge::Latest, _) => new,
        (_, Some(value)) => value,
        (Merge::Set | Merge::Items, _) => return Some(merge_sets(values.map(items)).into()),
        (Merge::Comments, _) => return Some(comments::merge(values)),
        (Merge::Paragraphs, _) => {
            return Some(merge_sets(values.map(paragraphs)).join("\n\n").into());
        }
        (Merge::Earliest, _) if is_earliest() => old,
        // With no base, `open` is how a task starts, unless a note shows it reopened.
        (Merge::Status, _) if base.is_none() && old == "open" => new,
        // To give up a claim is not to reopen what another has closed.
        (Merge::Status, _)
            if old == "closed"
                && new == "open"
                && reopenings(&later.fields) <= reopenings(&earlier.fields) =>
        {
            old
        }
        // Both sides staged the plan, and only one has changed the field since.
        _ if base.is_none() && has_plans_value(later, earlier) => old,
        _ if base.is_none() && has_plans_value(earlier, later) => new,
        _ if base.is_none() && !later.fields.contains_key(key) => old,
        (Merge::Noted | Merge::Status, _) if base.is_some() || !json::is_empty(old) => return None,
        _ => new,
    };
    Some(winner.clone())
}

/// Gives the fields that go with a close or a claim the values of the side whose close or claim stands.
fn match_the_status(merged: &mut Record, earlier: &Version, later: &Version) {
    let closer = [later, earlier].into_iter().find(|side| side.record.is_closed());
    let closer = closer.filter(|_| merged.is_closed());
    let assignee = merged.text(Field::Assignee);
    let [earlier_claim, later_claim] = [earlier, later].map(|Version { record, .. }| {
        (record.status() == Some(TaskStatus::InProgress), record.text(Field::Assignee) == assignee)
    });
    let claimer = if earlier_claim > later_claim { earlier } else { later };
    for &field in Field::ALL {
        match field.merge() {
            Merge::WithClose if merged.is_closed() == merged.text(field).is_empty() => {
                merged.set(field, closer.map(|side| side.get(field)));
            }
            // Of two claims with one assignee, the field's own merge has chosen.
            Merge::WithClaim if earlier_claim != later_claim => match claimer.get(field) {
                Value::Null => merged.remove(field),
                value => merged.set(field, value),
            },
            _ => {}
        }
    }
}

/// With no base, a version that was never edited is what the other one started as. Two clones that
/// stage one plan make the same task at different times.
fn origin<'a>(earlier: &'a Version, later: &'a Version) -> Option<&'a Version> {
    let is_same_task = earlier.record.time(Field::CreatedAt) == later.record.time(Field::CreatedAt)
        || (earlier.is_staged() && later.is_staged());
    match (is_same_task, earlier.is_untouched(), later.is_untouched()) {
        (true, true, false) => Some(earlier),
        (true, false, true) => Some(later),
        _ => None,
    }
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

fn paragraphs(text: &Value) -> Vec<&str> {
    let text = text.as_str().filter(|text| !text.is_empty());
    text.map(|text| text.split("\n\n").collect()).unwrap_or_default()
}
