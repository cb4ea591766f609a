//! Layered settings: defaults, user, project, environment. A command applies its own flags last.

mod defaults;
mod environment;
mod trust;
mod unknown;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cub_proto::v1::setting_value::Kind;
use cub_proto::v1::{Caller, Setting, SettingList, SettingMap, SettingValue};
use cub_proto::{Failure, Result, Store};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use self::trust::Trust;
use crate::base::files::{parse_json, read_text};

/// The version of the files under `.cub/` that this build writes.
pub const FORMAT_VERSION: u32 = 1;
/// Where the Python cub once kept the settings, in the project's root.
pub const OLDER_FILE: &str = ".cub.json";
/// The name of the layer that comes with a clone.
const PROJECT: &str = "project";

#[derive(Debug, Clone)]
pub struct Config {
    /// In rising precedence.
    layers: Vec<Layer>,
    trust: Trust,
}

#[derive(Debug, Clone)]
struct Layer {
    name: &'static str,
    origin: String,
    values: Cow<'static, Value>,
}

impl Config {
    /// Fails on a file that does not parse: going on without it could drop a budget or a check.
    pub fn load(store: &Store, caller: &Caller) -> Result<Self> {
        let mut config = Self { trust: Trust::new(store, caller), ..Self::default() };
        if let Some(path) = user_file(caller) {
            config.add("user", path.display().to_string(), read_file(&path)?.into());
        }
        let (path, values) = project_file(store)?;
        let origin = path.strip_prefix(store.root()).unwrap_or(&path).display().to_string();
        config.add(PROJECT, origin, values.into());
        for (variable, values) in environment::overrides(&caller.environment) {
            config.add("environment", variable.to_owned(), values);
        }
        Ok(config)
    }

    /// The setting or group at a dotted key. One that nobody set is null, so ask for an `Option`.
    /// Fails for one that needs the user's trust, while the project lacks that.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        self.require_trust(key)?;
        let path: Vec<&str> = key.split('.').collect();
        let group = merged(self.layers.iter().filter_map(|layer| layer.values.get(path[0])));
        T::deserialize(at(&group, &path[1..]).unwrap_or(&Value::Null)).map_err(|error| {
            let error = error.to_string();
            // Several layers add to a group, so the last of them need not be the one at fault.
            let fails_alike = |layer: &&Layer| {
                let own = at(&layer.values, &path).and_then(|value| T::deserialize(value).err());
                own.is_some_and(|own| own.to_string() == error)
            };
            let layer = self.layers.iter().rev().find(fails_alike).or(self.layer_of(&path));
            let origin = layer.map_or("the defaults", |layer| &layer.origin);
            let error = error.replace("expected f64", "expected a number");
            let whole = ["expected u32", "expected u64", "expected usize"];
            let error = whole
                .iter()
                .fold(error, |error, rust| error.replace(rust, "expected a whole number"));
            Failure::invalid(format!("the setting {key} in {origin} is wrong: {error}"))
                .hint("Fix it there. `cub config` shows every setting")
        })
    }

    /// Every single setting, with where it comes from.
    pub fn settings(&self) -> Vec<Setting> {
        let mut settings = Vec::new();
        let all = self.all();
        let mut pending = vec![(Vec::new(), &*all)];
        while let Some((path, value)) = pending.pop() {
            if let Some(group) = value.as_object().filter(|group| !group.is_empty()) {
                let inner = group
                    .iter()
                    .rev()
                    .map(|(name, value)| ([&path[..], &[name.as_str()]].concat(), value));
                pending.extend(inner);
            } else if let Some(layer) = self.layer_of(&path) {
                settings.push(Setting {
                    key: path.join("."),
                    value: Some(to_wire(value)),
                    layer: layer.name.to_owned(),
                    origin: layer.origin.clone(),
                    ignored: !self.is_read(&path),
                });
            }
        }
        settings
    }

    /// The file or variable that a setting comes from.
    pub fn origin_of(&self, path: &[&str]) -> &str {
        self.layer_of(path).map_or("", |layer| &layer.origin)
    }

    fn all(&self) -> Cow<'_, Value> {
        merged(self.layers.iter().map(|layer| &*layer.values))
    }

    fn layer_of(&self, path: &[&str]) -> Option<&Layer> {
        self.layers.iter().rev().find(|layer| at(&layer.values, path).is_some())
    }

    fn add(&mut self, name: &'static str, origin: String, mut values: Value) {
        if let Some(harness @ Value::String(_)) = values.get_mut("harness") {
            *harness = Value::from_iter([("name", harness.take())]);
        }
        self.layers.push(Layer { name, origin, values: Cow::Owned(values) });
    }
}

impl Default for Config {
    fn default() -> Self {
        static DEFAULTS: LazyLock<Value> = LazyLock::new(defaults::defaults);
        let defaults =
            Layer { name: "default", origin: String::new(), values: Cow::Borrowed(&DEFAULTS) };
        Self { layers: vec![defaults], trust: Trust::default() }
    }
}

pub fn user_file(caller: &Caller) -> Option<PathBuf> {
    (!caller.user_config_dir.is_empty())
        .then(|| Path::new(&caller.user_config_dir).join("config.json"))
}

/// `.cub/config.json`, or the Python cub's `.cub.json` where that is missing or empty.
pub fn project_file(store: &Store) -> Result<(PathBuf, Map<String, Value>)> {
    let path = store.path().join("config.json");
    let values = read_file(&path)?;
    if values.is_empty() && !store.is_private() {
        let older = store.root().join(OLDER_FILE);
        let values = read_file(&older)?;
        if !values.is_empty() {
            return Ok((older, values));
        }
    }
    Ok((path, values))
}

fn read_file(path: &Path) -> Result<Map<String, Value>> {
    match read_text(path)? {
        Some(text) if !text.trim().is_empty() => parse_json(path, &text),
        _ => Ok(Map::new()),
    }
}

fn at<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, name| value.get(name))
}

/// Each value laid over those before it. Most settings are in one layer, and are not copied.
fn merged<'a>(mut values: impl Iterator<Item = &'a Value>) -> Cow<'a, Value> {
    let mut merged = Cow::Borrowed(values.next().unwrap_or(&Value::Null));
    values.for_each(|above| merge(merged.to_mut(), above));
    merged
}

/// The JSON parser bounds the depth of this recursion.
fn merge(below: &mut Value, above: &Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (name, value) in above {
                merge(below.entry(name).or_insert(Value::Null), value);
            }
        }
        // A whole group that is null sets nothing.
        (Value::Object(_), Value::Null) => {}
        (below, above) => above.clone_into(below),
    }
}

fn to_wire(value: &Value) -> SettingValue {
    let kind = match value {
        Value::Null => None,
        Value::Bool(flag) => Some(Kind::Flag(*flag)),
        Value::Number(number) => {
            number.as_i64().map(Kind::Integer).or(number.as_f64().map(Kind::Number))
        }
        Value::String(text) => Some(Kind::Text(text.clone())),
        Value::Array(items) => {
            Some(Kind::List(SettingList { items: items.iter().map(to_wire).collect() }))
        }
        Value::Object(entries) => Some(Kind::Map(SettingMap {
            entries: entries.iter().map(|(name, value)| (name.clone(), to_wire(value))).collect(),
        })),
    };
    SettingValue { kind }
}
