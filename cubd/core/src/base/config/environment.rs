//! The environment variables that override settings.

use std::collections::BTreeMap;

use serde_json::Value;

/// The Python cub's variables. Any other setting is `CUB_` and its key, with `__` for each dot.
const NAMED: [(&str, &str); 7] = [
    ("CUB_BACKEND", "backend.mode"),
    ("CUB_BUDGET", "budget.max_total_cost"),
    ("CUB_CIRCUIT_BREAKER_ACTIVITY_TIMEOUT", "circuit_breaker.activity_timeout_minutes"),
    ("CUB_CIRCUIT_BREAKER_ENABLED", "circuit_breaker.enabled"),
    ("CUB_CIRCUIT_BREAKER_TIMEOUT", "circuit_breaker.timeout_minutes"),
    ("CUB_MODEL", "harness.model"),
    ("HARNESS", "harness.name"),
];

/// Each variable that is set, with a document that holds its one setting.
pub fn overrides(environment: &BTreeMap<String, String>) -> impl Iterator<Item = (&str, Value)> {
    environment.iter().filter(|(_, text)| !text.is_empty()).filter_map(|(variable, text)| {
        let key = match NAMED.iter().find(|(name, _)| name == variable) {
            Some((_, key)) => (*key).to_owned(),
            None => variable
                .strip_prefix("CUB_")
                .filter(|key| key.contains("__"))?
                .to_lowercase()
                .replace("__", "."),
        };
        let document = key
            .rsplit('.')
            .fold(value(&key, text), |value, name| Value::from_iter([(name, value)]));
        Some((variable.as_str(), document))
    })
}

fn value(key: &str, text: &str) -> Value {
    match text.to_lowercase().as_str() {
        "0" | "1" if key.ends_with("enabled") => Value::Bool(text == "1"),
        "none" | "disabled" => Value::Null,
        // A model's name may look like a number.
        _ if key.ends_with(".model") || key.starts_with("harness.models.") => text.into(),
        word @ ("true" | "false") => Value::Bool(word == "true"),
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_is_one_unless_it_names_a_model() {
        for (variable, document) in [
            ("CUB_BUDGET", json!({"budget": {"max_total_cost": 4.1}})),
            ("CUB_MODEL", json!({"harness": {"model": "4.1"}})),
            ("CUB_HARNESS__MODELS__LOW", json!({"harness": {"models": {"low": "4.1"}}})),
        ] {
            let environment = BTreeMap::from([(variable.to_owned(), "4.1".to_owned())]);
            assert_eq!(Vec::from_iter(overrides(&environment)), [(variable, document)]);
        }
    }
}
