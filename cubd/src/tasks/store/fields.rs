//! Finds the known fields of a task line under any spelling, and reads their values loosely.

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Title,
    Status,
    Priority,
    Type,
    Description,
    Assignee,
    Labels,
    DependsOn,
    Blocks,
    Parent,
    CreatedAt,
    UpdatedAt,
    ClosedAt,
    Criteria,
    Notes,
    ClaimedAt,
}

impl Field {
    pub fn of_key(key: &str) -> Option<Self> {
        Self::of_usual_key(key).or_else(|| {
            let capitalised = key.bytes().any(|byte| byte.is_ascii_uppercase());
            capitalised.then(|| Self::of_usual_key(&key.to_ascii_lowercase())).flatten()
        })
    }

    fn of_usual_key(key: &str) -> Option<Self> {
        Some(match key {
            "id" => Self::Id,
            "title" => Self::Title,
            "status" => Self::Status,
            "priority" => Self::Priority,
            "issue_type" | "type" | "issuetype" => Self::Type,
            "description" => Self::Description,
            "assignee" => Self::Assignee,
            "labels" => Self::Labels,
            "dependsOn" | "depends_on" | "dependson" => Self::DependsOn,
            "blocks" => Self::Blocks,
            "parent" => Self::Parent,
            "created_at" | "createdat" => Self::CreatedAt,
            "updated_at" | "updatedat" => Self::UpdatedAt,
            "closed_at" | "closedat" => Self::ClosedAt,
            "acceptanceCriteria" | "acceptance_criteria" | "acceptancecriteria" => Self::Criteria,
            "notes" => Self::Notes,
            "claimed_at" => Self::ClaimedAt,
            _ => return None,
        })
    }
}

/// The known fields of one line, still as JSON text.
#[derive(Default)]
pub struct Fields<'a>([Option<&'a RawValue>; 17]);

impl<'a> Fields<'a> {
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
        crate::clock::parse(&self.text(field)?)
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
        let separator = if field == Field::Criteria { '\n' } else { ',' };
        text(raw)
            .split(separator)
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect()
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

/// `1`, `1.0`, `"1"`, `"P1"` or `"p1"`.
pub fn priority(text: &str) -> Option<u8> {
    text.trim()
        .trim_start_matches(['P', 'p'])
        .trim_end_matches(".0")
        .parse()
        .ok()
        .filter(|priority| *priority <= 4)
}

struct Key(Option<Field>);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct KeyVisitor;

        impl Visitor<'_> for KeyVisitor {
            type Value = Key;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a key")
            }

            fn visit_str<E>(self, key: &str) -> Result<Key, E> {
                Ok(Key(Field::of_key(key)))
            }
        }

        deserializer.deserialize_str(KeyVisitor)
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct FieldsVisitor;

        impl<'de> Visitor<'de> for FieldsVisitor {
            type Value = Fields<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("one JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
                let mut fields = Fields::default();
                while let Some(Key(field)) = map.next_key()? {
                    match field {
                        Some(field) => fields.insert(field, map.next_value()?),
                        None => drop(map.next_value::<IgnoredAny>()?),
                    }
                }
                Ok(fields)
            }
        }

        deserializer.deserialize_map(FieldsVisitor)
    }
}
