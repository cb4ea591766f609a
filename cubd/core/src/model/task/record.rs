//! One task line as an ordered JSON object. Values that nobody sets keep their exact text.

use cub_proto::v1::TaskStatus;
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::values::Values;
use super::{Field, Role, Shape, priority};
use crate::base::clock;
use crate::model::json::Object;

/// A field is found under any spelling, and written under the usual one.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(transparent)]
pub struct Record(IndexMap<String, Box<RawValue>>);

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Record {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, _>()? {
            // Of a field's spellings the last counts, so one that is repeated takes its later place.
            if Field::of_key(&key).is_some() {
                self.0.shift_remove(&key);
            }
            self.0.insert(key, value);
        }
        Ok(self)
    }
}

impl Record {
    /// An open task with every standard field.
    pub fn new(id: &str, title: &str, now: Timestamp) -> Self {
        let mut record = Self::from_map(&canonical(&Self::default()));
        record.set(Field::Id, id);
        record.set(Field::Title, title);
        record.set_time(Field::CreatedAt, Some(now));
        record.set_time(Field::UpdatedAt, Some(now));
        record
    }

    pub fn parse(line: &str) -> Result<Self> {
        serde_json::from_str(line)
            .map_err(|error| Failure::invalid(format!("not a JSON object: {error}")))
    }

    pub fn from_map(map: &Object) -> Self {
        Self(map.iter().map(|(key, value)| (key.clone(), raw(value))).collect())
    }

    pub fn to_map(&self) -> Object {
        self.0.iter().map(|(key, raw)| (key.clone(), value(raw))).collect()
    }

    /// Compact JSON, with no line ending.
    pub fn to_line(&self) -> String {
        // Only a value parsed from a pretty-printed document has line breaks, and only between tokens.
        serde_json::to_string(self).unwrap_or_default().replace(['\n', '\r'], "")
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// This, [`Self::set`] and [`Self::remove`] take a [`Field`], or a key that cub does not know.
    pub fn get<T: DeserializeOwned>(&self, key: impl AsRef<str>) -> Option<T> {
        let is_wanted = spelling_of(key.as_ref());
        let (_, raw) = self.0.iter().rev().find(|(found, _)| is_wanted(found))?;
        serde_json::from_str(raw.get()).ok()
    }

    /// Empty if the field is.
    pub fn text(&self, field: Field) -> String {
        self.values().string(field).unwrap_or_default()
    }

    pub fn list(&self, field: Field) -> Vec<String> {
        self.values().list(field)
    }

    pub fn time(&self, field: Field) -> Option<Timestamp> {
        self.values().time(field)
    }

    /// `None` if it has none, or one that cub does not know.
    pub fn status(&self) -> Option<TaskStatus> {
        TaskStatus::from_name(&self.text(Field::Status))
    }

    pub fn is_closed(&self) -> bool {
        self.status() == Some(TaskStatus::Closed)
    }

    /// Sets a key where it stands, in place of any other spelling of it, or adds it at the end.
    pub fn set(&mut self, key: impl AsRef<str>, value: impl Serialize) {
        let key = key.as_ref();
        let place = self.keys().position(spelling_of(key)).unwrap_or(self.0.len());
        self.remove(key);
        self.0.shift_insert(place, key.to_owned(), raw(&value));
    }

    pub fn remove(&mut self, key: impl AsRef<str>) {
        let is_unwanted = spelling_of(key.as_ref());
        self.0.retain(|found, _| !is_unwanted(found));
    }

    /// Gives a key the exact text that it has in `other`, or removes it if that lacks it.
    pub fn copy_from(&mut self, other: &Self, key: &str) {
        match other.get::<Box<RawValue>>(key) {
            Some(value) => self.set(key, value),
            None => self.remove(key),
        }
    }

    pub fn remove_claim(&mut self) {
        Field::with_role(Role::Claim).for_each(|field| self.remove(field));
    }

    pub fn set_status(&mut self, status: TaskStatus) {
        self.set(Field::Status, status.name());
    }

    pub fn set_priority(&mut self, priority: u8) {
        self.set(Field::Priority, priority::name(priority));
    }

    pub fn set_time(&mut self, field: Field, time: Option<Timestamp>) {
        self.set(field, time.map(clock::format));
    }

    pub fn set_due(&mut self, due: Option<Date>) {
        match due {
            Some(due) => self.set(Field::Due, due.to_string()),
            None => self.remove(Field::Due),
        }
    }

    /// Adds the items that the list lacks.
    pub fn add_to_list(&mut self, field: Field, items: impl IntoIterator<Item = String>) {
        let mut list = indexmap::IndexSet::<String>::from_iter(self.list(field));
        let known = list.len();
        list.extend(items);
        if list.len() > known {
            self.set(field, list);
        }
    }

    pub fn remove_from_list(&mut self, field: Field, unwanted: impl Fn(&str) -> bool) {
        let mut list = self.list(field);
        let before = list.len();
        list.retain(|item| !unwanted(item));
        if list.len() < before {
            self.set(field, list);
        }
    }

    /// Adds a paragraph to the notes.
    pub fn add_note(&mut self, note: &str) {
        let notes = self.text(Field::Notes);
        let gap = if notes.is_empty() { "" } else { "\n\n" };
        self.set(Field::Notes, format!("{notes}{gap}{note}"));
    }

    /// Adds a note such as `[Closed: 2026-01-29T10:30:00Z] text`.
    pub fn add_event_note(&mut self, event: &str, at: Timestamp, text: &str) {
        self.add_note(format!("[{event}: {}] {text}", clock::format(at)).trim_end());
    }

    /// Respells the values that cub reads and the Python cub would reject, and refreshes the derived
    /// fields where the record has them. Every write and merge ends here, so no claim outlasts its status.
    pub fn normalise(&mut self) {
        let values = self.values();
        let is_due = |field: &Field| match field.shape() {
            Shape::Word => values.word(*field).is_some(),
            // Half of a surrogate pair is no `String`, and stays as it is written.
            Shape::Text => {
                !self.0.get(field.key()).is_some_and(|raw| raw.get().starts_with('"'))
                    && self.get::<String>(field).is_none()
            }
            Shape::Optional => self.get::<Option<String>>(field).is_none(),
            Shape::Time => values.repaired_time(*field).is_some(),
            Shape::List | Shape::Lines => self.get::<Vec<String>>(field).is_none(),
            Shape::Extra => false,
            Shape::Json => field.role() == Role::Derived,
        };
        let due = Field::ALL.iter().copied().filter(is_due);
        for (field, value) in Vec::from_iter(due.map(|field| (field, values.normal(field)))) {
            if let Some(slot) = self.0.get_mut(field.key()) {
                *slot = raw(&value);
            } else if self.keys().any(spelling_of(field.key())) {
                self.set(field, value);
            }
        }
        if self.status() != Some(TaskStatus::InProgress) {
            self.remove_claim();
        }
        self.remove_ended_wait();
    }

    fn values(&self) -> Values<'_> {
        let mut values = Values::default();
        for (key, value) in &self.0 {
            if let Some(field) = Field::of_key(key) {
                values.insert(field, value);
            }
        }
        values
    }
}

/// One spelling of a task, so that two versions of it can be compared field by field: the standard
/// fields as cub writes them, and then the other keys.
pub fn canonical(record: &Record) -> Object {
    let values = record.values();
    let standard = Field::ALL.iter().filter(|field| field.is_standard());
    let is_claimed = record.status() == Some(TaskStatus::InProgress);
    let others = record.0.iter().filter(|(key, _)| {
        Field::of_key(key)
            .is_none_or(|field| !field.is_standard() && (is_claimed || field.role() != Role::Claim))
    });
    (standard.map(|&field| (field.into(), values.normal(field))))
        .chain(others.map(|(key, raw)| (key.clone(), value(raw))))
        .collect()
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        let is_shared =
            |key: &String| other.0.get(key).is_some_and(|it| it.get() == self.0[key].get());
        self.0.len() == other.0.len() && self.0.keys().all(is_shared)
    }
}

fn spelling_of(wanted: &str) -> impl Fn(&str) -> bool {
    let field = Field::of_key(wanted);
    move |found| found == wanted || (field.is_some() && Field::of_key(found) == field)
}

/// A value that `Value` cannot hold, such as `1e999`, becomes its own text.
fn value(raw: &RawValue) -> serde_json::Value {
    serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into())
}

fn raw(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).unwrap_or_default()
}
