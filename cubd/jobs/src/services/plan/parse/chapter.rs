//! Dependencies that a plan states in a section of their own, apart from the tasks.

use itertools::Itertools;
use regex::regex;

use super::lines::{self, Kind, Line};
use super::section::beneath;
use super::{Item, Problem, Reference, field};

/// Reads sentences such as `2.1 depends on 1.3`. Gives a warning if such a section names tasks,
/// as a diagram does, that have no place in the order.
pub fn add_dependencies(lines: &[Line], items: &mut [Item]) -> Option<Problem> {
    let sentence = regex!(
        r"(?i)^(?:(task|epic|phase)\s+)?(.+?):?\s+(depends on|(?:is )?blocked by|waits for|blocks):?\s+(.+)"
    );
    let is_about_order = |title: &str| {
        regex!("dependenc|order|sequenc|critical path").is_match(&title.to_lowercase())
    };
    let mut drawn = Vec::new();
    for (at, heading) in lines.iter().enumerate() {
        let Some((level, _)) = heading.heading().filter(|(_, title)| is_about_order(title)) else {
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
            let stated = sentence.captures(&text).and_then(|found| {
                let is_epic =
                    found.get(1).is_some_and(|word| !word.as_str().eq_ignore_ascii_case("task"));
                Some((subject(items, field::bare(&found[2]), is_epic)?, found))
            });
            if let Some((subject, found)) = stated {
                let (item, blocks) = (&mut items[subject], found[3].eq_ignore_ascii_case("blocks"));
                let list = if blocks { &mut item.blocks } else { &mut item.depends_on };
                let text = found[4].to_owned();
                list.push(Reference { line: line.number, text, is_tentative: false });
            } else {
                let named = items.iter().positions(|item| is_named_in(item, line.raw));
                drawn.extend(named.map(|at| (heading.number, at)));
            }
        }
    }
    let has_links = |item: &Item| !item.depends_on.is_empty() || !item.blocks.is_empty();
    let is_ordered = |item: &Item| {
        let mut references =
            items.iter().flat_map(|other| other.depends_on.iter().chain(&other.blocks));
        item.is_step
            || item.is_independent
            || has_links(item)
            || references.any(|reference| {
                is_named_in(item, &format!("Task {}", reference.text))
                    || reference.text.contains(&item.title)
            })
    };
    let is_placed = |item: &Item| {
        item.is_epic || is_ordered(item) || item.epic.is_some_and(|epic| has_links(&items[epic]))
    };
    let (line, at) = drawn.into_iter().find(|(_, at)| !is_placed(&items[*at]))?;
    let message = format!(
        "cub cannot read the order in this section, so `{}` has no dependencies; add `Depends on:` to the tasks",
        items[at].title
    );
    Some(Problem::new(line, message))
}

/// A bare `3` names a task only in a line that is about tasks or draws arrows.
fn is_named_in(item: &Item, text: &str) -> bool {
    let counts = ["Task", "->", "→"].iter().any(|sign| text.contains(sign));
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    words.map(|word| word.trim_matches(['-', '.'])).any(|word| {
        item.id.iter().chain(&item.number).any(|name| name == word && (counts || name.len() > 2))
    })
}

fn subject(items: &[Item], name: &str, is_epic: bool) -> Option<usize> {
    let is_named = |item: &Item| {
        item.id.as_deref() == Some(name)
            || (item.is_epic == is_epic
                && (item.number.as_deref() == Some(name) || item.title.eq_ignore_ascii_case(name)))
    };
    items.iter().positions(is_named).exactly_one().ok()
}
