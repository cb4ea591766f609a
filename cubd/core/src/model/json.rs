//! Reads loosely typed records: a value of the wrong type counts as missing.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::clock;

pub type Object = serde_json::Map<String, Value>;

/// As `from_value`, for a large type that is also read from text. serde would compile a second reader.
pub fn read_as<T: DeserializeOwned>(value: &Value) -> serde_json::Result<T> {
    serde_json::from_str(&value.to_string())
}

pub fn object(value: Value) -> Object {
    match value {
        Value::Object(object) => object,
        _ => Object::new(),
    }
}

pub fn text(object: &Object, key: impl AsRef<str>) -> &str {
    object.get(key.as_ref()).and_then(Value::as_str).unwrap_or_default()
}

pub fn time(object: &Object, key: impl AsRef<str>) -> Option<Timestamp> {
    clock::parse(object.get(key.as_ref())?.as_str()?)
}

pub fn list(object: &Object, key: impl AsRef<str>) -> &[Value] {
    object.get(key.as_ref()).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub fn strings(object: &Object, key: impl AsRef<str>) -> Vec<&str> {
    list(object, key).iter().filter_map(Value::as_str).collect()
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// A string without its quotes, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
