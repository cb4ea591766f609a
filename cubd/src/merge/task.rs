//! Merges two versions of a task, field by field.

use indexmap::IndexSet;
use jiff::Timestamp;
use serde_json::Value;

use super::keyed::Policy;
use super::{Versions, merge_sets, pick};
use crate::exchange::json::{self, Object};
use crate::exchange::{DERIVED_KEYS, IMPORTED_KEY, canonical, stable_id};
use crate::plan::stage::{SNAPSHOT_KEY, Snapshot};
use crate::tasks::Record;

/// The lists that are merged item by item.
pub const SETS: [&str; 4] = ["labels", "dependsOn", "blocks", "acceptanceCriteria"];
/// Keys that follow from others or are cub's own bookkeeping, so that a lost value is no news.
const QUIET: [&str; 7] =
    ["created_at", "updated_at", "closed_at", "claimed_at", "beads", IMPORTED_KEY, SNAPSHOT_KEY];

/// How the note on a task that got a new id begins.
pub const RENUMBERED: &str = "[Merged] Its id was ";

pub struct Tasks;

/// What tells two tasks with one id apart.
pub struct Identity {
    pub created_at: Timestamp,
    pub title: String,
    pub is_staged: bool,
}

impl Identity {
    /// Two clones that stage one plan make the same task at different times.
    pub fn is_same_task(&self, other: &Self) -> bool {
        self.created_at == other.created_at
            || self.title == other.title
            || (self.is_staged && other.is_staged)
    }
}

struct Version {
    record: Record,
    fields: Object,
}

impl Version {
    fn of(line: &str) -> Self {
        let record = Record::parse(line).unwrap_or_default();
        let mut fields = canonical(&record);
        fields.retain(|key, _| !DERIVED_KEYS.contains(&key.as_str()));
        Self { record, fields }
    }

    fn get(&self, key: &str) -> &Value {
        self.fields.get(key).unwrap_or(&Value::Null)
    }

    fn is_staged(&self) -> bool {
        self.fields.contains_key(SNAPSHOT_KEY)
    }

    /// Whether the field still holds what the plan gave it.
    fn is_as_staged(&self, key: &str) -> bool {
        Snapshot(json::object(self.get(SNAPSHOT_KEY).clone())).says(key, self.get(key).clone())
    }

    fn reopenings(&self) -> usize {
        self.record.text("notes").matches("[Reopened").count()
    }

    fn is_untouched(&self) -> bool {
        self.record
            .time("created_at")
            .is_some_and(|created| Some(created) == self.record.time("updated_at"))
    }
}

impl Policy for Tasks {
    fn same(&self, a: &str, b: &str) -> bool {
        Version::of(a).fields == Version::of(b).fields
    }

    fn combine(&self, lines: Versions<&str>, decisions: &mut Vec<String>) -> String {
        // From here on the sides are only earlier and later, so both merge to the same line.
        let mut sides = [lines.ours, lines.theirs].map(|line| (Version::of(line), line));
        sides.sort_by_key(|(version, line)| (version.record.time("updated_at"), *line));
        let [(earlier, _), (later, _)] = sides;
        let base = lines.base.map(Version::of);
        let base = base.as_ref().or_else(|| origin(&earlier, &later));

        let mut merged = later.record.clone();
        let mut lost = Vec::new();
        let keys: IndexSet<&String> = later.fields.keys().chain(earlier.fields.keys()).collect();
        for key in keys {
            let versions = Versions {
                base: base.map(|base| base.get(key)),
                ours: earlier.get(key),
                theirs: later.get(key),
            };
            let value = match (key.as_str(), pick(versions)) {
                ("updated_at", _) => continue,
                (_, Some(value)) => value.clone(),
                // With no base, `open` is how a task starts, unless a note shows it reopened.
                ("status", None) if base.is_none() && versions.ours == "open" => continue,
                ("status", None)
                    if base.is_none()
                        && versions.ours == "closed"
                        && versions.theirs == "open"
                        && later.reopenings() <= earlier.reopenings() =>
                {
                    versions.ours.clone()
                }
                ("notes", None) => merge_notes(versions),
                (set, None) if SETS.contains(&set) => merge_lists(versions),
                ("created_at", None)
                    if earlier.record.time(key).is_some()
                        && earlier.record.time(key) < later.record.time(key) =>
                {
                    versions.ours.clone()
                }
                // Both sides staged the plan, and only one has changed the field since.
                (_, None)
                    if base.is_none()
                        && later.is_as_staged(key)
                        && !earlier.is_as_staged(key)
                        && earlier.is_staged() =>
                {
                    versions.ours.clone()
                }
                (_, None)
                    if base.is_none()
                        && earlier.is_as_staged(key)
                        && !later.is_as_staged(key)
                        && later.is_staged() =>
                {
                    continue;
                }
                (_, None) if base.is_none() && !later.fields.contains_key(key) => {
                    versions.ours.clone()
                }
                (_, None) => {
                    if !QUIET.contains(&key.as_str())
                        && (base.is_some() || !json::is_empty(versions.ours))
                    {
                        lost.push((key, versions.ours));
                    }
                    continue;
                }
            };
            match value {
                _ if value == *later.get(key) => {}
                Value::Null if !earlier.fields.contains_key(key) => merged.remove(key),
                _ => merged.set(key, value),
            }
        }

        // The time of closing goes with the status that won.
        let closer = [&later, &earlier].into_iter().find(|side| side.get("status") == "closed");
        let is_closed = canonical(&merged)["status"] == "closed";
        if is_closed == merged.text("closed_at").is_empty() {
            merged.set("closed_at", closer.filter(|_| is_closed).map(|side| side.get("closed_at")));
        }
        let id = merged.text("id");
        for (key, value) in lost {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let when = Some(earlier.record.text("updated_at"))
                .filter(|when| !when.is_empty())
                .map(|when| format!(": {when}"));
            let note = format!("[Merged{}] Replaced {key}: {value}", when.unwrap_or_default());
            if !merged.text("notes").contains(&note) {
                merged.add_note(&note);
            }
            decisions.push(format!("both sides changed the {key} of {id}; the later change stands, and the other is in its notes"));
        }
        merged.normalise();
        merged.to_line()
    }

    /// The Python cub counts its ids up, so two of its branches give one id to different tasks.
    fn renumber(&self, a: &str, b: &str) -> Option<(String, String)> {
        let (a, mut b) = (Record::parse(a).ok()?, Record::parse(b).ok()?);
        let identity = |record: &Record| {
            Some(Identity {
                created_at: record.time("created_at")?,
                title: record.text("title"),
                is_staged: record.get::<Value>(SNAPSHOT_KEY).is_some(),
            })
        };
        let (older, newer) = (identity(&a)?, identity(&b)?);
        if older.created_at > newer.created_at || older.is_same_task(&newer) {
            return None;
        }
        let old = b.text("id");
        let id = stable_id(&old, &[&b.text("created_at")]);
        b.set("id", &id);
        b.add_note(&format!("{RENUMBERED}{old}, which another task had first"));
        Some((id, b.to_line()))
    }

    fn follow(&self, line: &str, from: &str, to: &str) -> Option<String> {
        let before = Record::parse(line).ok()?;
        let mut record = before.clone();
        if record.text("parent") == from {
            record.set("parent", to);
        }
        for key in ["dependsOn", "blocks"]
            .into_iter()
            .filter(|key| before.list(key).iter().any(|id| id == from))
        {
            record.set(
                key,
                before
                    .list(key)
                    .iter()
                    .map(|id| if id == from { to } else { id })
                    .collect::<Vec<_>>(),
            );
        }
        (record != before).then(|| record.to_line())
    }
}

/// Joins two lines for one task. `decisions` hears of each field that both sides changed.
pub fn merge_task(lines: Versions<&str>, decisions: &mut Vec<String>) -> String {
    Tasks.combine(lines, decisions)
}

pub fn former_id(record: &Record) -> Option<String> {
    Some(record.text("notes").rsplit_once(RENUMBERED)?.1.split_once(", which")?.0.to_owned())
}

/// Whether a plan made the task, and nobody has changed it since.
pub fn is_as_staged(line: &str) -> bool {
    let version = Version::of(line);
    version.is_staged() && version.is_untouched()
}

/// With no base, a version that was never edited is what the other one started as. Two clones that
/// stage one plan make the same task at different times.
fn origin<'a>(earlier: &'a Version, later: &'a Version) -> Option<&'a Version> {
    let is_same_task = earlier.record.time("created_at") == later.record.time("created_at")
        || (earlier.is_staged() && later.is_staged());
    match (is_same_task, earlier.is_untouched(), later.is_untouched()) {
        (true, true, false) => Some(earlier),
        (true, false, true) => Some(later),
        _ => None,
    }
}

fn merge_lists(lists: Versions<&Value>) -> Value {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    merge_sets(&lists.base.map(items).unwrap_or_default(), &items(lists.ours), &items(lists.theirs))
        .into()
}

fn merge_notes<'a>(notes: Versions<&'a Value>) -> Value {
    let paragraphs = |notes: &'a Value| -> Vec<&'a str> {
        notes
            .as_str()
            .filter(|notes| !notes.is_empty())
            .map(|notes| notes.split("\n\n").collect())
            .unwrap_or_default()
    };
    merge_sets(
        &notes.base.map(paragraphs).unwrap_or_default(),
        &paragraphs(notes.ours),
        &paragraphs(notes.theirs),
    )
    .join("\n\n")
    .into()
}
