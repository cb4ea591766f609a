//! Merges another backlog's version of a task into ours, with the merge driver's rules. No I/O.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::beads;
use super::compare::Verdict;
use crate::model::json::{self, Object};
use crate::model::merge::Versions;
use crate::model::task::imported::LastImport;
use crate::model::task::merge::{merge_task, reopenings};
use crate::model::task::{Field, Merge, Record, Role, canonical};

/// `as_beads` is given if `theirs` is from beads, and turns a task into what beads would make of it.
/// `doubts` gets what does not arrive though the other side may have changed it.
pub fn update(
    mut record: Record,
    mut theirs: Object,
    as_beads: Option<&dyn Fn(&Object) -> Object>,
    exported_at: Option<Timestamp>,
    doubts: &mut Vec<String>,
) -> Verdict {
    let said = LastImport::of(&theirs);
    let mut ours = canonical(&record);
    let last = LastImport::stored_in(&ours);
    let unread: Vec<String> = beads::unread_waits(&ours).map(str::to_owned).collect();
    let mut is_changed = !unread.is_empty();
    if is_changed {
        record.add_to_list(Field::DependsOn, unread);
        ours = canonical(&record);
    }
    ours.shift_remove(Field::Imported.key());

    // Beads cannot say all that a task can. Where it says what it would of ours, it agrees.
    let converted = as_beads.filter(|_| !agree(&ours, &theirs)).map(|convert| convert(&ours));
    for key in Field::with_role(Role::Content).map(Field::key) {
        if converted.as_ref().is_some_and(|converted| agree_on(key, converted, &theirs)) {
            match ours.get(key) {
                Some(value) => theirs.insert(key.to_owned(), value.clone()),
                None => theirs.shift_remove(key),
            };
        }
    }

    let [our_time, their_time] = [&ours, &theirs].map(|task| json::time(task, Field::UpdatedAt));
    let is_stale = last.as_ref().is_some_and(|last| their_time < last.updated_at());
    let base = match &last {
        Some(last) if is_stale || *last == said => None,
        Some(last) => Some(last.restore(&ours, &theirs)),
        None if their_time < our_time || (their_time == our_time && agree(&ours, &theirs)) => None,
        None => Some(guess_base(&ours, &theirs)),
    };
    let is_remembered = is_stale || last.as_ref() == Some(&said);
    // A field that is as the last import had it was left alone there, or was set back after it got
    // our value. That may be so after an export, or if nothing else explains the newer time.
    let is_in_doubt = match &last {
        _ if is_remembered => false,
        Some(last) => {
            (last.updated_at() < exported_at && exported_at < their_time)
                || (our_time < their_time && last.describes(&theirs))
        }
        None => base.is_none() && their_time != json::time(&theirs, Field::CreatedAt),
    };
    let mut decisions = Vec::new();
    if let Some(base) = base {
        let tasks = Versions { base: Some(&base), ours: &ours, theirs: &theirs };
        let mut merged = canonical(&merge_task(tasks.map(Record::from_map), &mut decisions));
        if as_beads.is_some() {
            // Only imports write it, so there is nothing of ours in it.
            merged.insert(Field::Beads.into(), theirs.get(Field::Beads.key()).cloned().into());
        }
        is_changed |= take_changes(&mut record, &ours, &merged);
    }
    if is_in_doubt {
        doubts.extend(differences(&canonical(&record), &theirs));
    }
    if !is_remembered {
        record.set(Field::Imported, said.0);
    }
    if is_changed {
        return Verdict::Update { record, decisions };
    }
    let remembering = (!is_remembered).then_some(record);
    if agree(&ours, &theirs) {
        Verdict::Unchanged(remembering)
    } else if is_stale || last.is_none() {
        Verdict::NewerHere(remembering)
    } else {
        Verdict::NothingNew(remembering)
    }
}

/// Such as "b-1 (status closed, priority P0, labels)", with their values.
fn differences(ours: &Object, theirs: &Object) -> Option<String> {
    let fields = Field::with_role(Role::Content)
        .filter(|field| field.merge() != Merge::WithClose && !agree_on(field.key(), ours, theirs));
    let name = |field: Field| match field {
        Field::Status | Field::Priority => format!("{} {}", field.key(), json::text(theirs, field)),
        _ => field.key().to_owned(),
    };
    let names = fields.map(name).join(", ");
    (!names.is_empty()).then(|| format!("{} ({names})", json::text(ours, Field::Id)))
}

/// With no earlier import known, either side may have made each difference. So all that a task
/// holds beyond its defaults counts as added, and nothing of ours as removed.
fn guess_base(ours: &Object, theirs: &Object) -> Object {
    if json::time(ours, Field::UpdatedAt) == json::time(ours, Field::CreatedAt) {
        // Never edited, so all of it came from there.
        let mut base = ours.clone();
        base.retain(|key, _| key != Field::Notes.key() && theirs.contains_key(key));
        return base;
    }
    // These have no empty value, so where they differ, the one that loses goes to the notes.
    let mut base = json::object(json!({ Field::Priority: "unknown", Field::Type: "unknown" }));
    if ours[Field::Status.key()] == "closed" || reopenings(ours) > reopenings(theirs) {
        base.insert(Field::Status.into(), theirs[Field::Status.key()].clone());
    }
    base
}

/// Sets only what differs, so that the rest of the line keeps its spelling. Says whether any did.
fn take_changes(record: &mut Record, before: &Object, after: &Object) -> bool {
    let mut is_changed = false;
    for key in before.keys().chain(after.keys()).unique() {
        let [old, new] = [before, after].map(|task| task.get(key).unwrap_or(&Value::Null));
        if Role::Derived.has_key(key) || old == new || agree_on(key, before, after) {
            continue;
        }
        is_changed = true;
        if !after.contains_key(key) || (key == Field::Beads.key() && new.is_null()) {
            record.remove(key);
        } else {
            record.set(key, new);
        }
    }
    is_changed
}

fn agree(a: &Object, b: &Object) -> bool {
    Field::with_role(Role::Content).all(|field| agree_on(field.key(), a, b))
}

fn agree_on(key: &str, a: &Object, b: &Object) -> bool {
    let set = |task| json::strings(task, key).into_iter().collect::<BTreeSet<_>>();
    if Merge::of_key(key) == Merge::Set { set(a) == set(b) } else { a.get(key) == b.get(key) }
}
