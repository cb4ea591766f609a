//! Merges another backlog's version of a task into ours, with the merge driver's rules. No I/O.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::compare::Verdict;
use super::json::{self, Object};
use super::last_import::{IMPORTED_KEY, LastImport};
use super::{DERIVED_KEYS, beads, canonical};
use crate::merge::{self, SETS, Versions};
use crate::tasks::Record;

/// The fields in which two backlogs can be said to disagree.
const SUBSTANCE: [&str; 12] = [
    "title",
    "status",
    "priority",
    "issue_type",
    "description",
    "assignee",
    "labels",
    "dependsOn",
    "blocks",
    "parent",
    "acceptanceCriteria",
    "notes",
];

/// `as_beads` is given if `theirs` is from beads, and turns a task into what beads would make of it.
pub fn update(
    mut record: Record,
    mut theirs: Object,
    as_beads: Option<&dyn Fn(&Object) -> Object>,
) -> Verdict {
    let said = LastImport::of(&theirs);
    let mut ours = canonical(&record);
    let last = LastImport::stored_in(&ours);
    let unread: Vec<String> = beads::unread_waits(&ours).map(str::to_owned).collect();
    let mut is_changed = !unread.is_empty();
    if is_changed {
        record.add_to_list("dependsOn", unread);
        ours = canonical(&record);
    }
    ours.shift_remove(IMPORTED_KEY);

    // Beads cannot say all that a task can. Where it says what it would of ours, it agrees.
    let converted = as_beads.filter(|_| !agree(&ours, &theirs)).map(|convert| convert(&ours));
    for key in SUBSTANCE {
        if converted.as_ref().is_some_and(|converted| agree_on(key, converted, &theirs)) {
            theirs[key] = ours[key].clone();
        }
    }

    let [our_time, their_time] = [&ours, &theirs].map(|task| json::time(task, "updated_at"));
    let is_stale = last.as_ref().is_some_and(|last| their_time < last.updated_at());
    let base = match &last {
        Some(last) if is_stale || *last == said => None,
        Some(last) => Some(last.restore(&ours, &theirs)),
        None if their_time < our_time || (their_time == our_time && agree(&ours, &theirs)) => None,
        None => Some(guess_base(&ours, &theirs)),
    };
    let mut decisions = Vec::new();
    if let Some(base) = base {
        let mut merged = merge_fields(
            Versions { base: Some(&base), ours: &ours, theirs: &theirs },
            &mut decisions,
        );
        if as_beads.is_some() {
            // Only imports write it, so there is nothing of ours in it.
            merged.insert(beads::KEPT.to_owned(), theirs.get(beads::KEPT).cloned().into());
        }
        is_changed |= take_changes(&mut record, &ours, &merged);
    }
    let is_remembered = is_stale || last.as_ref() == Some(&said);
    if !is_remembered {
        record.set(IMPORTED_KEY, said.as_stored());
    }
    if is_changed {
        return Verdict::Update { record, decisions };
    }
    let remembering = (!is_remembered).then_some(record);
    if agree(&ours, &theirs) {
        Verdict::Unchanged(remembering)
    } else {
        Verdict::NewerHere(remembering)
    }
}

/// With no earlier import known, either side may have made each difference. So all that a task
/// holds beyond its defaults counts as added, and nothing of ours as removed.
fn guess_base(ours: &Object, theirs: &Object) -> Object {
    if json::time(ours, "updated_at") == json::time(ours, "created_at") {
        // Never edited, so all of it came from there.
        let mut base = ours.clone();
        base.retain(|key, _| key != "notes" && theirs.contains_key(key));
        return base;
    }
    // These have no empty value, so where they differ, the one that loses goes to the notes.
    let mut base = json::object(json!({ "priority": "unknown", "issue_type": "unknown" }));
    let reopenings = |task| json::text(task, "notes").matches("[Reopened").count();
    if ours["status"] == "closed" || reopenings(ours) > reopenings(theirs) {
        base.insert("status".to_owned(), theirs["status"].clone());
    }
    base
}

fn merge_fields(tasks: Versions<&Object>, decisions: &mut Vec<String>) -> Object {
    let line = |task| Record::from_map(task).to_line();
    let (base, ours, theirs) = (tasks.base.map(line), line(tasks.ours), line(tasks.theirs));
    let merged = merge::merge_task(
        Versions { base: base.as_deref(), ours: &ours, theirs: &theirs },
        decisions,
    );
    canonical(&Record::parse(&merged).unwrap_or_default())
}

/// Sets only what differs, so that the rest of the line keeps its spelling. Says whether any did.
fn take_changes(record: &mut Record, before: &Object, after: &Object) -> bool {
    let mut is_changed = false;
    for key in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key))) {
        let [old, new] = [before, after].map(|task| task.get(key).unwrap_or(&Value::Null));
        if DERIVED_KEYS.contains(&key.as_str())
            || (old == new || is_set(key) && agree_on(key, before, after))
        {
            continue;
        }
        is_changed = true;
        if !after.contains_key(key) || (key == beads::KEPT && new.is_null()) {
            record.remove(key);
        } else {
            record.set(key, new);
        }
    }
    is_changed
}

fn agree(a: &Object, b: &Object) -> bool {
    SUBSTANCE.into_iter().all(|key| agree_on(key, a, b))
}

fn agree_on(key: &str, a: &Object, b: &Object) -> bool {
    let set = |task| json::strings(task, key).into_iter().collect::<BTreeSet<_>>();
    if is_set(key) { set(a) == set(b) } else { a.get(key) == b.get(key) }
}

/// The order of criteria matters to a reader.
fn is_set(key: &str) -> bool {
    SETS.contains(&key) && key != "acceptanceCriteria"
}
