//! What people and agents have said about a task. Each comment is spelled as beads spells it.

use jiff::Timestamp;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{Field, Record};
use crate::base::{Order, clock};
use crate::model::json;
use crate::model::merge::{Versions, merge_sets};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Comment {
    pub author: String,
    pub text: String,
    pub created_at: Option<Timestamp>,
}

impl Comment {
    /// An item of [`Field::Comments`]. What has no `text` is all text, so nothing is hidden.
    pub fn of(item: &Value) -> Self {
        let word = |key| item[key].as_str();
        Self {
            author: word("author").unwrap_or_default().to_owned(),
            text: word("text").or(word("body")).map_or_else(|| json::plain(item), str::to_owned),
            created_at: word("created_at").and_then(clock::parse),
        }
    }

    pub fn all_in(value: &Value) -> Vec<Self> {
        items(value).iter().map(Self::of).collect()
    }

    pub fn to_json(&self) -> Value {
        let created_at = self.created_at.map(clock::format);
        json!({ "author": self.author, "text": self.text, "created_at": created_at })
    }
}

impl Record {
    /// The comments before it keep their exact text.
    pub fn add_comment(&mut self, comment: &Comment) {
        let single = || self.get::<Value>(Field::Comments).filter(|it| !json::is_empty(it));
        let mut all: Vec<Box<RawValue>> = (self.get(Field::Comments))
            .unwrap_or_else(|| single().iter().flat_map(to_raw_value).collect());
        all.extend(to_raw_value(&comment.to_json()));
        self.set(Field::Comments, all);
    }
}

/// Both sides' comments, oldest first.
pub fn merge(sides: Versions<&Value>) -> Value {
    let mut merged = merge_sets(sides.map(|side| items(side).to_vec()));
    merged.order_by_key(|item| Comment::of(item).created_at);
    merged.into()
}

/// Another tool may have put one text under this key.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        empty if json::is_empty(empty) => &[],
        single => std::slice::from_ref(single),
    }
}
