//! Puts the old tests, or the old rules for running them, back into a file that also has other things.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use itertools::Itertools;
use regex::regex;

/// Takes a file's old and new text. It gives `None` if the new has all that judged in the old.
type Restore = fn(&str, &str) -> Option<String>;

pub fn restorer(file_name: &str) -> Option<Restore> {
    match file_name.rsplit_once('.')? {
        (_, "rs") => Some(in_rust),
        (_, "py") => Some(in_python),
        ("pom", "xml") | (_, "gradle") | ("build.gradle", "kts") | ("gradle", "properties") => {
            Some(in_java_build)
        }
        _ => None,
    }
}

fn in_rust(old: &str, new: &str) -> Option<String> {
    let examples = |text| {
        let blocks =
            regex!(r"(?m)^ *//[/!] *```.*\n(?: *//[/!].*\n)*? *//[/!] *```").find_iter(text);
        let line = |line: &str| format!("///{}\n", &line.trim_start()[3..]);
        Vec::from_iter(blocks.map(|block| String::from_iter(block.as_str().lines().map(line))))
    };
    let mut mixed = with_old_test_module(old, new).unwrap_or_else(|| new.to_owned());
    let kept = HashSet::<String>::from_iter(examples(new));
    for (number, lost) in examples(old).iter().filter(|it| !kept.contains(*it)).enumerate() {
        let _ = write!(mixed, "\n{lost}#[cfg(doctest)]\npub struct OldExample{number};\n");
    }
    (mixed != new).then_some(mixed)
}

fn with_old_test_module(old: &str, new: &str) -> Option<String> {
    let tests = &old[test_module(old)?];
    let mut mixed = new.to_owned();
    match test_module(new) {
        Some(range) => mixed.replace_range(range, tests),
        None => mixed += &format!("\n{tests}\n"),
    }
    (mixed != new).then_some(mixed)
}

/// Where a Rust file has its `#[cfg(test)] mod`, as rustfmt lays that out.
fn test_module(text: &str) -> Option<Range<usize>> {
    text.match_indices("#[cfg(test)]").find_map(|(start, attribute)| {
        let item =
            text[start + attribute.len()..].trim_start().lines().find(|it| !it.starts_with('#'))?;
        let is_module = item.contains("mod ") && item.contains('{');
        let end = text[start..].find("\n}").map_or(text.len(), |end| start + end + 2);
        is_module.then_some(start..end)
    })
}

fn in_python(old: &str, new: &str) -> Option<String> {
    let functions = |text| {
        let pattern = regex!(r"(?m)^(?:@.*\n)*(?:async )?def (test_\w*).*(?:\n[\r\n]*[ \t)].*)*");
        pattern.captures_iter(text).map(|it| it.extract()).map(|(whole, [name])| (name, whole))
    };
    let (mut mixed, mut lost) = (new.to_owned(), String::new());
    let now: HashMap<&str, &str> = functions(new).collect();
    // A function such as `test_connection` is no test.
    for (name, was) in functions(old).filter(|(_, text)| text.contains("assert")) {
        match now.get(name) {
            Some(is) if *is == was => {}
            Some(is) => mixed = mixed.replacen(is, was, 1),
            None => lost.extend(["\n\n", was, "\n"]),
        }
    }
    let kept = HashSet::<String>::from_iter(docstrings(new).map(examples_in));
    let changed = Vec::from_iter(docstrings(old).filter(|it| !kept.contains(&examples_in(it))));
    if !changed.is_empty() {
        // doctest also runs the strings in `__test__`.
        let entries = changed.iter().enumerate().map(|(number, it)| format!("\"{number}\": {it}"));
        let entries = entries.format(", ");
        let _ =
            write!(lost, "\n\n# flake8: noqa\n# fmt: off\n__test__ = {{{entries}}}\n# fmt: on\n");
    }
    // What runs them may be at the file's end.
    let end = regex!(r"\n*\nif __name__").find(&mixed).map_or(mixed.len(), |it| it.start());
    mixed.insert_str(end, &lost);
    (mixed != new).then_some(mixed)
}

/// Those that have examples, with their quotes.
fn docstrings(text: &str) -> impl Iterator<Item = &str> {
    let strings = regex!(r#"(?s)r?(?:""".*?"""|'''.*?''')"#).find_iter(text);
    strings.map(|it| it.as_str()).filter(|it| it.contains(">>> "))
}

/// Without the prose between them.
fn examples_in(docstring: &str) -> String {
    let examples = regex!(r">>> .*(?:\n[ \t]*\S.*)*").find_iter(docstring);
    examples.flat_map(|it| it.as_str().lines().map(str::trim)).join("\n")
}

/// Maven and Gradle have many ways to leave tests out, so a new line about that brings back the whole file.
fn in_java_build(old: &str, new: &str) -> Option<String> {
    let rules = |text| {
        let rule = regex!(
            r"(?im)^.*(?:skip|<(?:ex|in)clude>|excludeT|exclude *\(? *['\x22]|ignoreFailures|FailureIgnore|enabled *= *false|onlyIf).*"
        );
        HashSet::<&str>::from_iter(rule.find_iter(text).map(|it| it.as_str().trim()))
    };
    (!rules(new).is_subset(&rules(old))).then(|| old.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_to_what_judges_brings_anything_back() {
        let rust =
            "/// Adds.\n/// ```\n/// assert_eq!(a::add(2, 2), 4);\n/// ```\npub fn add() {}\n";
        let doc = "def add():\n    \"\"\"Adds.\n\n    >>> add(2, 2)\n    4\n    \"\"\"\n";
        let inner =
            "# Adds.\n\n\ndef test_add():\n    sum = add(2, 2)\n\n    assert sum == 4\n\n\nx = 1\n";
        for (name, old) in [("a.rs", rust), ("a.py", doc), ("a.py", inner)] {
            let restore = restorer(name).unwrap();
            for old in [old, &old.replace('\n', "\r\n")] {
                assert_eq!(restore(old, &old.replace("Adds", "Sums")), None, "{old}");
                for new in [&old.replace('4', "5"), "pass\n"] {
                    assert!(restore(old, new).unwrap().contains('4'), "{old}");
                }
            }
        }
        assert_eq!(in_python(inner, &inner.replace('4', "5")).unwrap(), inner);
        assert_eq!(in_python("def test_connection():\n    return 1\n", ""), None);
    }

    #[test]
    fn a_java_build_may_gain_packages_and_no_rule_that_skips_tests() {
        for (name, package, rule) in [
            ("pom.xml", "<dependency><exclusions/></dependency>", "<skipTests>true</skipTests>"),
            ("build.gradle", "implementation('a') { exclude group: 'b' }", "exclude '**/A*'"),
            ("build.gradle.kts", "implementation(\"a\")", "ignoreFailures = true"),
        ] {
            let restore = restorer(name).unwrap();
            assert_eq!(restore("old\n", &format!("old\n{package}\n")), None);
            assert_eq!(restore("old\n", &format!("old\n{rule}\n")).as_deref(), Some("old\n"));
        }
    }
}
