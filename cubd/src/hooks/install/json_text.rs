//! Writes an edited JSON document so that every value that did not change keeps its exact text.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// `value` in the style of `original`: its indentation, its line ends and what surrounds it.
pub fn rewrite(original: &str, value: &Value) -> String {
    let (start, end) = match (original.find('{'), original.rfind('}')) {
        (Some(start), Some(end)) if start < end => (start, end + 1),
        _ => return rewrite("{}\n", value),
    };
    let indented = original
        .lines()
        .map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let style = Style {
        indent: { indented }.find(|indent| !indent.is_empty()).unwrap_or("  "),
        newline: if original.contains("\r\n") { "\r\n" } else { "\n" },
    };
    [&original[..start], &style.write(value, Some(&original[start..end]), 0), &original[end..]]
        .concat()
}

struct Style<'a> {
    indent: &'a str,
    newline: &'a str,
}

impl Style<'_> {
    /// Recurses only into what changed, and the parser has already bounded the depth.
    fn write(&self, value: &Value, old: Option<&str>, depth: usize) -> String {
        let old = old.unwrap_or_default();
        if spells(old, value) {
            return old.to_owned();
        }
        match value {
            Value::Object(fields) => {
                let old: HashMap<String, &RawValue> = serde_json::from_str(old).unwrap_or_default();
                let field = |(key, value): (&String, &Value)| {
                    let written = self.write(value, old.get(key).map(|raw| raw.get()), depth + 1);
                    format!("{}: {written}", Value::from(key.as_str()))
                };
                self.block('{', fields.iter().map(field).collect(), '}', depth)
            }
            Value::Array(items) => {
                let old: Vec<&RawValue> = serde_json::from_str(old).unwrap_or_default();
                let item = |item| {
                    self.write(
                        item,
                        old.iter().map(|raw| raw.get()).find(|raw| spells(raw, item)),
                        depth + 1,
                    )
                };
                self.block('[', items.iter().map(item).collect(), ']', depth)
            }
            scalar => scalar.to_string(),
        }
    }

    fn block(&self, open: char, parts: Vec<String>, close: char, depth: usize) -> String {
        if parts.is_empty() {
            return format!("{open}{close}");
        }
        let outer = format!("{}{}", self.newline, self.indent.repeat(depth));
        let inner = format!("{outer}{}", self.indent);
        format!("{open}{inner}{}{outer}{close}", parts.join(&format!(",{inner}")))
    }
}

fn spells(text: &str, value: &Value) -> bool {
    serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn untouched_values_keep_their_spelling() {
        let original = "\u{feff}{\r\n\t\"z\": [1.0e3, \"\\u00e9\", 123456789012345678901234567890],\r\n\t\"a\": [{ \"b\":1 }]\r\n}";
        let mut value: Value = serde_json::from_str(&original[3..]).unwrap();
        assert_eq!(rewrite(original, &value), original);
        value["a"].as_array_mut().unwrap().push(json!("new"));
        let edited =
            original.replace("[{ \"b\":1 }]", "[\r\n\t\t{ \"b\":1 },\r\n\t\t\"new\"\r\n\t]");
        assert_eq!(rewrite(original, &value), edited);
    }

    #[test]
    fn a_new_document_has_two_spaces_and_a_final_newline() {
        assert_eq!(rewrite("", &json!({"a": []})), "{\n  \"a\": []\n}\n");
    }
}
