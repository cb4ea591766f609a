//! Three-way merges of single values, of lists taken as sets, and of whole JSON documents.

use std::collections::HashSet;
use std::hash::Hash;

use cub_proto::{Failure, Result};
use itertools::Itertools;
use serde_json::Value;

use super::json::Object;

/// Three versions of one thing. There is no base when both sides added it.
#[derive(Debug, Clone, Copy)]
pub struct Versions<T> {
    pub base: Option<T>,
    pub ours: T,
    pub theirs: T,
}

impl<T> Versions<T> {
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Versions<U> {
        let Self { base, ours, theirs } = self;
        Versions { base: base.map(&convert), ours: convert(ours), theirs: convert(theirs) }
    }
}

impl Versions<String> {
    pub fn as_deref(&self) -> Versions<&str> {
        Versions { base: self.base.as_deref(), ours: &self.ours, theirs: &self.theirs }
    }
}

/// The value that a change on one side gives. `None` when the sides changed it differently.
pub fn pick<T: PartialEq>(versions: Versions<T>) -> Option<T> {
    let Versions { base, ours, theirs } = versions;
    if ours == theirs || base.as_ref() == Some(&theirs) {
        Some(ours)
    } else {
        (base == Some(ours)).then_some(theirs)
    }
}

/// Everything that either side added, and nothing that either removed: our items, then theirs.
pub fn merge_sets<T: Clone + Eq + Hash>(lists: Versions<Vec<T>>) -> Vec<T> {
    let Versions { base, ours, theirs } = &lists;
    let in_base: HashSet<&T> = base.iter().flatten().collect();
    let [in_ours, in_theirs] = [ours, theirs].map(HashSet::<&T>::from_iter);
    let kept = ours.iter().filter(|item| in_theirs.contains(item) || !in_base.contains(item));
    let added = theirs.iter().filter(|item| !in_ours.contains(item) && !in_base.contains(item));
    kept.chain(added).cloned().collect()
}

pub fn merge_documents(texts: Versions<&str>) -> Result<String> {
    let parse = |text| {
        serde_json::from_str::<Value>(text)
            .map_err(|error| Failure::invalid(format!("one side is not valid JSON: {error}")))
    };
    let base = texts.base.and_then(|base| parse(base).ok());
    let merged = merge_values(base.as_ref(), &parse(texts.ours)?, &parse(texts.theirs)?);
    Ok(format!("{merged:#}\n"))
}

/// For files that carry no time of change. Both sides reach the same answer, whichever of them
/// merges. The JSON parser bounds the depth of this recursion.
pub fn merge_values(base: Option<&Value>, ours: &Value, theirs: &Value) -> Value {
    if let Some(value) = pick(Versions { base, ours, theirs }) {
        return value.clone();
    }
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            merge_objects(base.and_then(Value::as_object), ours, theirs).into()
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            let base = base.and_then(Value::as_array).map(|base| by_identity(base));
            let merged = merge_objects(base.as_ref(), &by_identity(ours), &by_identity(theirs));
            merged.into_values().collect()
        }
        (Value::Number(a), Value::Number(b)) => {
            if a.as_f64() > b.as_f64() { ours } else { theirs }.clone()
        }
        (Value::Null, value) | (value, Value::Null) => value.clone(),
        _ => std::cmp::max_by_key(ours, theirs, ToString::to_string).clone(),
    }
}

fn merge_objects(base: Option<&Object>, ours: &Object, theirs: &Object) -> Object {
    let merged = |key: &String| {
        let base = base.and_then(|base| base.get(key));
        let value = match (ours.get(key), theirs.get(key)) {
            (Some(ours), Some(theirs)) => merge_values(base, ours, theirs),
            (ours, theirs) => ours.or(theirs).filter(|value| base != Some(value))?.clone(),
        };
        Some((key.clone(), value))
    };
    ours.keys().chain(theirs.keys()).unique().filter_map(merged).collect()
}

/// A branch binding is known by its epic, and anything else by its whole value.
fn by_identity(items: &[Value]) -> Object {
    let mut named = Object::new();
    for item in items {
        let name =
            item.get("epic_id").map(Value::to_string).filter(|name| !named.contains_key(name));
        named.insert(name.unwrap_or_else(|| item.to_string()), item.clone());
    }
    named
}
