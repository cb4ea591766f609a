//! Keys that cub does not read. A misspelt budget is no budget, so they must not pass unseen.

use serde_json::{Map, Value};

use super::{Config, at};

/// The Python cub's own keys in the groups that both read.
const PYTHON_KEYS: [&str; 4] = [
    "budget.default",
    "guardrails.max_run_iterations",
    "guardrails.secret_patterns",
    "task.id_pattern",
];
/// Other tools keep keys at the top, so only one this like a key of cub's counts as a slip.
const SLIP_LIKENESS: f64 = 0.75;

impl Config {
    /// A warning for each key directly in `group` that cub does not read, with the nearest that it does.
    fn unknown_keys(&self, group: &str) -> Vec<String> {
        let path: Vec<&str> = group.split_terminator('.').collect();
        let Some(known) = self.fixed_keys(&path) else { return Vec::new() };
        let dotted = |name: &str| [&path[..], &[name]].concat().join(".");
        let warning = |name: &String| {
            let likeness = |known: &str| strsim::normalized_damerau_levenshtein(known, name);
            let nearest = known.keys().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
            let (key, layer) = (dotted(name), self.layer_of(&[&path[..], &[name]].concat())?);
            let is_slip = !path.is_empty() || likeness(nearest) >= SLIP_LIKENESS;
            (is_slip && !PYTHON_KEYS.contains(&&*key)).then(|| {
                format!(
                    "the setting {key} in {} is ignored: the nearest that cub reads is {}",
                    layer.origin,
                    dotted(nearest)
                )
            })
        };
        let all = self.all();
        let set = at(&all, &path).and_then(Value::as_object).into_iter().flat_map(Map::keys);
        // JSON has no comments, so people write them as keys such as "//" and "_note".
        set.filter(|name| !known.contains_key(*name) && name.starts_with(char::is_alphabetic))
            .filter_map(warning)
            .collect()
    }

    /// The same warnings for the top and for every group.
    pub fn all_unknown_keys(&self) -> Vec<String> {
        let groups = self.fixed_keys(&[]).into_iter().flat_map(Map::keys).map(String::as_str);
        groups.chain([""]).flat_map(|group| self.unknown_keys(group)).collect()
    }

    pub(super) fn is_read(&self, path: &[&str]) -> bool {
        (0..path.len()).all(|depth| {
            self.fixed_keys(&path[..depth]).is_none_or(|known| known.contains_key(path[depth]))
        })
    }

    /// `None` for a group such as `checks`, whose keys are the user's to choose.
    fn fixed_keys(&self, path: &[&str]) -> Option<&Map<String, Value>> {
        at(&self.layers[0].values, path)?.as_object().filter(|known| !known.is_empty())
    }
}
