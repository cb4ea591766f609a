//! Dependencies that a sentence states, such as "This depends on Task 2."

use std::sync::LazyLock;

use regex::Regex;

use super::{Item, Reference, lines, pattern};

/// Notes what the text says that the item waits for or blocks. It counts only if it turns out to
/// name tasks, since `Requires: Python 3` is no fault.
pub fn note(item: &mut Item, line: usize, text: &str, steps_are_tasks: bool) {
    static STATED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)(?:^|[.;,]\s|[|(–—]|\s-\s)[^a-z0-9]*(?:(?:this|it)(?: task| step| epic)? (?:is )?)?",
            r"(depends (?:up)?on|blocked by|waits for|dependenc(?:y|ies)|prerequisites?|requires|needs|after|(?:un)?blocks)",
            r"(?: \([a-z ]+\))?(:|\s)\s*(.+?)(?:\.\s|\||$)",
        ))
    });
    // Most lines say no such thing, and parsing each one would be slow.
    let lower = text.to_ascii_lowercase();
    if !["depend", "block", "wait", "requi", "needs", "after"].iter().any(|it| lower.contains(it)) {
        return;
    }
    for found in STATED.captures_iter(&lines::inline(text)) {
        let (verb, named) = (found[1].to_lowercase(), found[3].trim_end_matches([')', '.', '`']));
        let begins = |word: &&str| named.to_lowercase().starts_with(word);
        let is_clear = &found[2] == ":"
            || verb.contains(' ')
            || ["task", "step", "phase", "epic"].iter().any(begins);
        // In a task, "after step 2" is about its own steps.
        if !is_clear || (begins(&"step") && !steps_are_tasks) {
            continue;
        }
        let reference = Reference { line, text: named.to_owned(), is_tentative: true };
        item.link(verb.ends_with("blocks"), reference);
    }
}
