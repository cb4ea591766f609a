//! Dependencies that a plan states in a section of their own, apart from the tasks.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::{self, Kind, Line};
use super::structure::beneath;
use super::{Item, Problem, Reference, field, pattern};

/// Reads sentences such as `2.1 depends on 1.3`. Gives a warning if such a section names tasks,
/// as a diagram does, and yet no task waits for any other.
pub fn add_dependencies(lines: &[Line], items: &mut [Item]) -> Option<Problem> {
    static SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:(task|epic|phase)\s+)?(.+?):?\s+(depends on|(?:is )?blocked by|waits for|blocks):?\s+(.+)",
        )
    });
    let mut unread = None;
    for (at, heading) in lines.iter().enumerate() {
        let Some((level, _)) =
            heading.heading().filter(|(_, title)| title.to_lowercase().contains("dependenc"))
        else {
            continue;
        };
        // A task may well be about dependencies.
        if items.iter().any(|item| item.line == heading.number) {
            continue;
        }
        for line in beneath(level, &lines[at + 1..]) {
            let text = match &line.kind {
                Kind::Bullet(bullet) => lines::inline(bullet.text),
                Kind::Text => lines::inline(line.raw),
                _ => String::new(),
            };
            let stated = SENTENCE.captures(&text).and_then(|found| {
                let is_epic =
                    found.get(1).is_some_and(|word| !word.as_str().eq_ignore_ascii_case("task"));
                Some((subject(items, field::bare(&found[2]), is_epic)?, found))
            });
            if let Some((subject, found)) = stated {
                let item = &mut items[subject];
                let list = if found[3].eq_ignore_ascii_case("blocks") {
                    &mut item.blocks
                } else {
                    &mut item.depends_on
                };
                list.push(Reference { line: line.number, text: found[4].to_owned() });
            } else if items.iter().any(|item| {
                item.id
                    .iter()
                    .chain(&item.number)
                    .any(|name| name.len() > 2 && line.raw.contains(name))
            }) {
                unread.get_or_insert(heading.number);
            }
        }
    }
    let has_none = items.iter().all(|item| item.depends_on.is_empty() && item.blocks.is_empty());
    let message = "cub cannot read the order in this section, so no task waits for another; add `Depends on:` to the tasks";
    unread.filter(|_| has_none).map(|line| Problem::new(line, message))
}

fn subject(items: &[Item], name: &str, is_epic: bool) -> Option<usize> {
    let is_named = |item: &Item| {
        item.id.as_deref() == Some(name)
            || (item.is_epic == is_epic
                && (item.number.as_deref() == Some(name) || item.title.eq_ignore_ascii_case(name)))
    };
    let mut named = (0..items.len()).filter(|&at| is_named(&items[at]));
    named.next().filter(|_| named.next().is_none())
}
