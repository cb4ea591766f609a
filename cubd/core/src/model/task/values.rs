//! Finds the known fields of a task line under any spelling, and reads their values loosely.

use std::borrow::Cow;
use std::fmt;

use cub_proto::labels::complexity_and_model;
use cub_proto::v1::{TaskStatus, TaskType};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Field, Shape, priority};
use crate::base::clock;

/// The known fields of one line, still as JSON text.
#[derive(Default)]
pub struct Values<'a>([Option<&'a RawValue>; Field::ALL.len()]);

impl<'a> Values<'a> {
    pub fn insert(&mut self, field: Field, value: &'a RawValue) {
        // Of two spellings, the one that says something counts.
        if !matches!(value.get(), "null" | "[]" | "\"\"") {
            self.0[field as usize] = Some(value);
        }
    }

    /// A string, or any other value as it is written.
    pub fn text(&self, field: Field) -> Option<Cow<'a, str>> {
        self.0[field as usize].map(text)
    }

    pub fn string(&self, field: Field) -> Option<String> {
        self.text(field).map(Cow::into_owned)
    }

    pub fn time(&self, field: Field) -> Option<Timestamp> {
        clock::parse(&self.text(field)?)
    }

    /// The day that a date or a time names, as it is written.
    pub fn day(&self, field: Field) -> Option<Date> {
        self.text(field)?.trim().get(..10)?.parse().ok()
    }

    pub fn json(&self, field: Field) -> Value {
        let raw = self.0[field as usize];
        raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    /// A list, or one string with its items on lines (criteria) or between commas.
    pub fn list(&self, field: Field) -> Vec<String> {
        let Some(raw) = self.0[field as usize] else {
            return Vec::new();
        };
        if raw.get().starts_with('[') {
            let items: Vec<Option<&RawValue>> = serde_json::from_str(raw.get()).unwrap_or_default();
            return items.iter().flatten().map(|item| text(item).into_owned()).collect();
        }
        let separator = if field.shape() == Shape::Lines { '\n' } else { ',' };
        let text = text(raw);
        let items = text.split(separator).map(str::trim);
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// A [`Shape::Word`] as cub spells it, or its default. `None` if cub does not know the word.
    pub fn word(&self, field: Field) -> Option<&'static str> {
        match (field, self.text(field)) {
            (Field::Status, None) => Some("open"),
            (Field::Status, Some(text)) => Some(TaskStatus::from_name(&text)?.name()),
            (Field::Type, None) => Some("task"),
            (Field::Type, Some(text)) => Some(TaskType::from_name(&text)?.name()),
            (_, None) => Some(priority::name(priority::DEFAULT)),
            (_, Some(text)) => priority::parse(&text).map(priority::name),
        }
    }

    /// A standard field as cub writes it.
    pub fn normal(&self, field: Field) -> Value {
        match field.shape() {
            Shape::Text => self.string(field).unwrap_or_default().into(),
            Shape::Word => self.word(field).map_or_else(|| self.string(field).into(), Value::from),
            Shape::Time => self.repaired_time(field).or_else(|| self.string(field)).into(),
            Shape::Optional => self.string(field).into(),
            Shape::List | Shape::Lines => self.list(field).into(),
            Shape::Extra => self.json(field),
            Shape::Json => self.derived(field),
        }
    }

    /// The Python cub has written times that it cannot read, with `.%f` for the fraction.
    pub fn repaired_time(&self, field: Field) -> Option<String> {
        self.text(field).filter(|text| text.ends_with(".%f"))?;
        self.time(field).map(clock::format)
    }

    fn derived(&self, field: Field) -> Value {
        match field {
            Field::ComplexityLabel => complexity_and_model(&self.list(Field::Labels)).0.into(),
            Field::ModelLabel => complexity_and_model(&self.list(Field::Labels)).1.into(),
            Field::IsReady => Value::Bool(
                matches!(self.word(Field::Status), None | Some("open" | "retry"))
                    && !matches!(self.word(Field::Type), Some("epic" | "gate"))
                    && self.list(Field::DependsOn).is_empty(),
            ),
            Field::PriorityNumeric => {
                let written = self.text(Field::Priority).and_then(|text| priority::parse(&text));
                written.unwrap_or(priority::DEFAULT).into()
            }
            _ => Value::Null,
        }
    }
}

fn text(raw: &RawValue) -> Cow<'_, str> {
    let json = raw.get();
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        // Half of a surrogate pair cannot be decoded, and stays as it is written.
        Some(inner) if inner.contains('\\') => {
            serde_json::from_str(json).map_or(Cow::Borrowed(inner), Cow::Owned)
        }
        Some(inner) => Cow::Borrowed(inner),
        None => Cow::Borrowed(json),
    }
}

/// Borrowed from the line, unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Values<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Values<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("one JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            match Field::of_key(&key).filter(|field| field.shape() != Shape::Json) {
                Some(field) => self.insert(field, map.next_value()?),
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}
