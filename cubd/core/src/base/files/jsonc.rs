//! Reads and edits settings files, so that comments and all that did not change keep their text.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::{Map, Value};

/// JSON with comments, and nothing looser: what the agent CLI would reject must not pass as sound.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A text with no value is an empty object.
pub fn parse(text: &str) -> Result<Value, ParseError> {
    let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &SYNTAX)?;
    Ok(value.unwrap_or_else(|| Map::new().into()))
}

/// `text`, changed as little as it takes to say `fields`.
pub fn rewrite(text: &str, fields: &Map<String, Value>) -> Result<String, ParseError> {
    let root = CstRootNode::parse(text, &SYNTAX)?;
    let old = parse(text)?;
    edit_object(&root.object_value_or_set(), old.as_object().unwrap_or(&Map::new()), fields);
    Ok(root.to_string())
}

/// Whether it has no setting and no comment.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || "{}\u{feff}".contains(c))
}

/// Returns false if the node is no container of the right kind, and must be replaced whole.
/// The parser has bounded the depth of this recursion.
fn edit(node: &CstNode, old: &Value, new: &Value) -> bool {
    match (old, new, node.as_object(), node.as_array()) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new), Some(object), _) => edit_object(&object, old, new),
        (Value::Array(old), Value::Array(new), _, Some(array)) => edit_array(&array, old, new),
        _ => return false,
    }
    true
}

fn edit_object(object: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) {
    let named = |key: &str| {
        let mut properties = object.properties();
        properties.retain(|property| property.decoded_name().as_deref() == Some(key));
        properties
    };
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        // Of two properties with one name, the last counts.
        match named(key).pop().zip(old.get(key)) {
            Some((property, old)) => {
                if !property.value().is_some_and(|node| edit(&node, old, value)) {
                    property.set_value(input(value));
                }
            }
            None => drop(object.append(key, input(value))),
        }
    }
    for (key, value) in old.iter().filter(|(key, _)| !new.contains_key(*key)) {
        for property in named(key) {
            // A section such as `hooks` stays, empty, for the sake of a comment in it.
            let emptied = emptied(value).zip(property.value().filter(has_comment));
            if !emptied.is_some_and(|(empty, node)| edit(&node, value, &empty)) {
                property.remove();
            }
        }
    }
}

fn edit_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let mut done = 0;
    for (at, (node, value)) in array.elements().into_iter().zip(old).enumerate() {
        if let Some(ahead) = new[done..].iter().position(|wanted| wanted == value) {
            for (index, added) in new.iter().enumerate().skip(done).take(ahead) {
                array.insert(index, input(added));
            }
            done += ahead + 1;
        } else if new
            .get(done)
            .is_some_and(|next| !old[at..].contains(next) && edit(&node, value, next))
        {
            done += 1;
        } else {
            node.remove();
        }
    }
    for value in &new[done..] {
        array.append(input(value));
    }
}

/// `None` unless it is a list or a section of lists, which mean the same empty as absent.
fn emptied(value: &Value) -> Option<Value> {
    match value {
        Value::Array(_) => Some(Value::Array(Vec::new())),
        Value::Object(fields) if fields.values().all(Value::is_array) => Some(Map::new().into()),
        _ => None,
    }
}

fn has_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comment)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, change: impl FnOnce(&mut Value)) -> String {
        let mut value = parse(text).unwrap();
        change(&mut value);
        rewrite(text, value.as_object().unwrap()).unwrap()
    }

    #[test]
    fn untouched_values_keep_their_spelling() {
        let original = "\u{feff}{\r\n\t\"z\": [1.0e3, \"\\u00e9\", 123456789012345678901234567890],\r\n\t\"a\": [{ \"b\":1 }]\r\n}";
        assert_eq!(edited(original, |_| {}), original);
        assert_eq!(
            edited(original, |value| value["new"] = json!(1)),
            original.replace("}]\r\n", "}],\r\n\t\"new\": 1\r\n")
        );
    }

    #[test]
    fn a_new_document_has_two_spaces_and_a_final_newline() {
        assert_eq!(edited("", |value| value["a"] = json!([])), "{\n  \"a\": []\n}\n");
    }

    #[test]
    fn comments_outlast_what_is_added_and_removed_around_them() {
        let original =
            "// top\n{\n  /* one */\n  \"a\": [\n    // two\n    1 // three\n  ] // four\n}\n";
        let added = edited(original, |value| *value = json!({"a": [0, 1, 2], "b": true}));
        assert_eq!(parse(&added).unwrap(), json!({"a": [0, 1, 2], "b": true}));
        assert_eq!(edited(&added, |value| *value = json!({"a": [1]})), original);
    }

    #[test]
    fn a_section_that_holds_a_comment_is_emptied_and_not_removed() {
        let text = "{\n  \"hooks\": {\n    // \"Mine\": [],\n    \"Ours\": [1]\n  }\n}";
        let rest = edited(text, |value| *value = json!({}));
        assert!(rest.contains("// \"Mine\": [],"), "{rest}");
        assert_eq!(parse(&rest).unwrap(), json!({"hooks": {}}));
    }

    #[test]
    fn of_two_keys_with_one_name_the_last_is_edited() {
        let text = edited(r#"{"a": [1], "a": [2]}"#, |value| value["a"] = json!([2, 3]));
        assert_eq!(text, r#"{"a": [1], "a": [2, 3]}"#);
    }
}
