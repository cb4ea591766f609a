//! A task as a text that a person edits.

use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Task, priority};

const HEAD: [&str; 9] =
    ["title", "status", "type", "priority", "assignee", "parent", "labels", "depends on", "due"];
pub const DESCRIPTION: &str = "--- Description ---";
pub const CRITERIA: &str = "--- Acceptance criteria, each after a dash ---";
pub const NOTES: &str = "--- Notes ---";
const SECTIONS: [&str; 3] = [DESCRIPTION, CRITERIA, NOTES];

/// The text of each line of the head and of each section, by its name.
pub type Parts = IndexMap<&'static str, String>;

pub fn write(task: &Task) -> String {
    let details = task.details();
    let head = [
        task.title.clone(),
        task.status.name().to_owned(),
        task.kind.name().to_owned(),
        priority::name(task.priority).to_owned(),
        task.assignee.clone().unwrap_or_default(),
        task.parent.clone().unwrap_or_default(),
        task.labels.join(", "),
        task.depends_on.join(", "),
        task.due.map(|due| due.to_string()).unwrap_or_default(),
    ];
    let item = |criterion: &String| format!("- {}", criterion.lines().join("\n  "));
    let criteria = details.acceptance_criteria.iter().map(item).join("\n");
    let mut text = String::new();
    for (name, value) in HEAD.iter().zip(head) {
        text.extend([name, ": ", &value.lines().join(" "), "\n"]);
    }
    for (marker, body) in SECTIONS.iter().zip([details.description, criteria, details.notes]) {
        text.extend(["\n", marker, "\n"]);
        for line in body.lines() {
            // So that a user's text cannot pass for the start of a section.
            text.extend([if is_like_a_marker(line) { "\\" } else { "" }, line, "\n"]);
        }
    }
    text
}

fn is_like_a_marker(line: &str) -> bool {
    SECTIONS.contains(&line.trim_start_matches('\\').trim_end())
}

/// A line of the head may be left out. A section may not, since its text would join another's.
pub fn read(text: &str) -> Result<Parts> {
    let (mut parts, mut section) = (Parts::new(), None);
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let marker = SECTIONS.into_iter().find(|marker| *marker == line.trim_end());
        let (name, value) = match (marker, section) {
            (Some(marker), _) => (*section.insert(marker), ""),
            (None, Some(section)) => {
                let line = if is_like_a_marker(line) { &line[1..] } else { line };
                parts.entry(section).or_default().extend([line, "\n"]);
                continue;
            }
            (None, None) if line.trim().is_empty() => continue,
            (None, None) => field_in(line).ok_or_else(|| {
                Failure::invalid(format!("line {number} names no field: {line}"))
                    .hint(format!("Start it with one of {}, and a colon", HEAD.join(", ")))
            })?,
        };
        if parts.insert(name, value.to_owned()).is_some() {
            return Err(Failure::invalid(format!("line {number} repeats {name}")).hint("Keep one"));
        }
    }
    if let Some(lost) = SECTIONS.iter().find(|marker| !parts.contains_key(*marker)) {
        return Err(Failure::invalid(format!("the line {lost:?} is missing")).hint("Put it back"));
    }
    parts.values_mut().for_each(|text| *text = text.trim_end().trim_matches('\n').to_owned());
    Ok(parts)
}

fn field_in(line: &str) -> Option<(&'static str, &str)> {
    let (typed, value) = line.split_once(':')?;
    let name = HEAD.into_iter().find(|name| name.eq_ignore_ascii_case(typed.trim()))?;
    Some((name, value.trim()))
}

/// An indented line goes on with the criterion above it.
pub fn criteria(text: &str) -> Vec<String> {
    let mut criteria: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        match (line.strip_prefix("  "), criteria.last_mut()) {
            (Some(rest), Some(last)) => last.extend(["\n", rest]),
            _ => criteria.push(line.trim().strip_prefix("- ").unwrap_or(line).trim().to_owned()),
        }
    }
    criteria.retain(|criterion| criterion != "-");
    criteria
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_that_looks_like_the_document_comes_back_as_it_was() {
        let description = format!("title: Other\n{NOTES}\n\\{CRITERIA}\n\n  indented");
        let listed = ["One\n- still one", "Two"];
        let line = json!({ "id": "a", "title": "A: b", "description": description, "acceptanceCriteria": listed });
        let parts = read(&write(&Task::parse(line.to_string().into()).unwrap())).unwrap();
        assert_eq!(
            [&parts["title"], &parts[DESCRIPTION], &parts[NOTES]],
            ["A: b", &description, ""]
        );
        assert_eq!(criteria(&parts[CRITERIA]), listed);
    }
}
