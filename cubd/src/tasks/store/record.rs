//! One task line as an ordered JSON object. Values that nobody sets keep their exact text.

use cub_proto::v1::{TaskStatus, TaskType};
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::fields::{self, Field, Fields};
use super::task::DEFAULT_PRIORITY;
use crate::clock;

/// Keys are given as the Python cub writes them, and found under any spelling.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Record(IndexMap<String, Box<RawValue>>);

const LISTS: [&str; 4] = ["labels", "dependsOn", "blocks", "acceptanceCriteria"];

impl Record {
    /// An open task with the 20 keys of the Python cub, in its order.
    pub fn new(id: &str, title: &str, now: Timestamp) -> Self {
        let now = clock::format(now);
        Self::from_map(
            serde_json::json!({
                "id": id, "title": title, "status": "open", "priority": "P2", "issue_type": "task",
                "description": "", "assignee": null, "labels": [], "dependsOn": [], "blocks": [],
                "parent": null, "created_at": now, "updated_at": now, "closed_at": null,
                "acceptanceCriteria": [], "notes": "", "complexity_label": null, "model_label": null,
                "is_ready": true, "priority_numeric": DEFAULT_PRIORITY,
            })
            .as_object()
            .unwrap_or(&Map::new()),
        )
    }

    pub fn parse(line: &str) -> Result<Self> {
        serde_json::from_str(line)
            .map_err(|error| Failure::invalid(format!("not a JSON object: {error}")))
    }

    pub fn from_map(map: &Map<String, Value>) -> Self {
        Self(map.iter().map(|(key, value)| (key.clone(), raw(value))).collect())
    }

    /// A value that `Value` cannot hold, such as `1e999`, becomes its own text.
    pub fn to_map(&self) -> Map<String, Value> {
        let value =
            |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into());
        self.0.iter().map(|(key, raw)| (key.clone(), value(raw))).collect()
    }

    /// Compact JSON, with no line ending.
    pub fn to_line(&self) -> String {
        // Only a value parsed from a pretty-printed document has line breaks, and only between tokens.
        serde_json::to_string(self).unwrap_or_default().replace(['\n', '\r'], "")
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let (_, raw) = self.0.iter().rev().find(|(found, _)| same_key(found, key))?;
        serde_json::from_str(raw.get()).ok()
    }

    /// A known field as text, which is empty if the field is.
    pub fn text(&self, key: &str) -> String {
        Field::of_key(key).and_then(|field| self.fields().string(field)).unwrap_or_default()
    }

    /// A known field as a list.
    pub fn list(&self, key: &str) -> Vec<String> {
        Field::of_key(key).map(|field| self.fields().list(field)).unwrap_or_default()
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        clock::parse(&self.text(key))
    }

    /// Sets a key where it stands, in place of any other spelling of it, or adds it at the end.
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        let place = self.0.keys().position(|found| same_key(found, key)).unwrap_or(self.0.len());
        self.remove(key);
        self.0.shift_insert(place, key.to_owned(), raw(&value));
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|found, _| !same_key(found, key));
    }

    pub fn set_status(&mut self, status: TaskStatus) {
        self.set("status", status.name());
        if status != TaskStatus::InProgress {
            self.remove("claimed_at");
        }
    }

    pub fn set_priority(&mut self, priority: u8) {
        self.set("priority", format!("P{priority}"));
    }

    pub fn set_time(&mut self, key: &str, time: Option<Timestamp>) {
        self.set(key, time.map(clock::format));
    }

    /// Adds the items that the list lacks.
    pub fn add_to_list(&mut self, key: &str, items: impl IntoIterator<Item = String>) {
        let before = self.list(key);
        let mut list: indexmap::IndexSet<String> = before.iter().cloned().collect();
        let known = list.len();
        list.extend(items);
        if list.len() > known {
            self.set(key, list);
        }
    }

    pub fn remove_from_list(&mut self, key: &str, unwanted: impl Fn(&str) -> bool) {
        let mut list = self.list(key);
        let before = list.len();
        list.retain(|item| !unwanted(item));
        if list.len() < before {
            self.set(key, list);
        }
    }

    /// Adds a paragraph to the notes.
    pub fn add_note(&mut self, note: &str) {
        let notes = self.text("notes");
        self.set(
            "notes",
            if notes.is_empty() { note.to_owned() } else { format!("{notes}\n\n{note}") },
        );
    }

    /// Adds a note such as `[Closed: 2026-01-29T10:30:00Z] text`.
    pub fn add_event_note(&mut self, event: &str, at: Timestamp, text: &str) {
        self.add_note(format!("[{event}: {}] {text}", clock::format(at)).trim_end());
    }

    /// Respells the values that cub reads and the Python cub would reject, and refreshes that
    /// tool's four derived keys where the record has them.
    pub fn normalise(&mut self) {
        let status = TaskStatus::from_name(&self.text("status"));
        let kind = TaskType::from_name(&self.text("issue_type"));
        let priority = fields::priority(&self.text("priority"));
        let or_default = |key, name: Option<&'static str>, default| {
            name.or(self.text(key).is_empty().then_some(default))
        };
        let words = [
            ("status", or_default("status", status.map(TaskStatus::name), "open")),
            ("issue_type", or_default("issue_type", kind.map(TaskType::name), "task")),
            (
                "priority",
                or_default(
                    "priority",
                    priority.map(|priority| ["P0", "P1", "P2", "P3", "P4"][usize::from(priority)]),
                    "P2",
                ),
            ),
        ];
        for (key, word) in words {
            if let Some(word) = word {
                self.replace(key, word);
            }
        }
        for key in ["id", "title", "description", "notes"] {
            if self.get::<String>(key).is_none()
                && !self.0.get(key).is_some_and(|raw| raw.get().starts_with('"'))
            {
                self.replace(key, self.text(key));
            }
        }
        for key in ["assignee", "parent"] {
            if self.get::<Option<String>>(key).is_none() {
                self.replace(key, Some(self.text(key)).filter(|text| !text.is_empty()));
            }
        }
        for key in ["created_at", "updated_at", "closed_at"] {
            if let Some(time) = self.time(key).filter(|_| self.text(key).ends_with(".%f")) {
                self.set_time(key, Some(time));
            }
        }
        for key in LISTS {
            if self.get::<Vec<String>>(key).is_none() {
                self.replace(key, self.list(key));
            }
        }

        let labels = self.list("labels");
        let (complexity, model) = cub_proto::labels::complexity_and_model(&labels);
        let startable = matches!(status, None | Some(TaskStatus::Open | TaskStatus::Retry))
            && !matches!(kind, Some(TaskType::Epic | TaskType::Gate));
        self.replace("complexity_label", complexity);
        self.replace("model_label", model);
        self.replace("is_ready", startable && self.list("dependsOn").is_empty());
        self.replace("priority_numeric", priority.unwrap_or(DEFAULT_PRIORITY));
    }

    /// Sets a key only if the record has it.
    fn replace(&mut self, key: &str, value: impl Serialize) {
        if let Some(slot) = self.0.get_mut(key) {
            *slot = raw(&value);
        } else if self.0.keys().any(|found| same_key(found, key)) {
            self.set(key, value);
        }
    }

    fn fields(&self) -> Fields<'_> {
        let mut fields = Fields::default();
        for (key, value) in &self.0 {
            if let Some(field) = Field::of_key(key) {
                fields.insert(field, value);
            }
        }
        fields
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self
                .0
                .iter()
                .all(|(key, raw)| other.0.get(key).is_some_and(|theirs| theirs.get() == raw.get()))
    }
}

fn same_key(found: &str, wanted: &str) -> bool {
    found == wanted
        || Field::of_key(wanted).is_some_and(|field| Field::of_key(found) == Some(field))
}

fn raw(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).unwrap_or_default()
}
