//! Converts between beads records and tasks. No I/O.
//!
//! A task keeps, under its `beads` key, each field of the original that cannot be worked out
//! from the task itself. Export puts those back, except where the task has changed since.

mod export;
mod import;
#[cfg(test)]
mod tests;

use std::ops::Range;

use jiff::Timestamp;
use regex::regex;
use serde_json::Value;

pub use export::to_beads;
pub use import::{from_beads, priority, skip_reason};

use crate::base::clock;
use crate::model::json::{self, Object};
use crate::model::task::Field;

pub const TOMBSTONE: &str = "deleted in beads";

const HOLD: &str = crate::model::task::Task::HOLD_LABEL;
const PARENT_EDGE: &str = "parent-child";
const WAITS_EDGE: &str = "waits-for";
/// The types that both trackers have.
const SHARED_TYPES: [&str; 5] = ["task", "feature", "bug", "epic", "gate"];
/// The fields that mean the same in both.
const SHARED_TEXT: [&str; 2] = ["description", "assignee"];
const SHARED_TIMES: [&str; 3] = ["created_at", "updated_at", "closed_at"];

fn is_blocking(edge_type: &str) -> bool {
    matches!(edge_type, "blocks" | "conditional-blocks" | WAITS_EDGE)
}

/// The targets of `waits-for` edges that a task keeps but never waited for. An import that left no
/// record of itself did not read them, so nobody has removed them from `dependsOn`.
pub fn unread_waits(task: &Object) -> impl Iterator<Item = &str> {
    let kept = task.get(Field::Beads.key()).and_then(Value::as_object);
    let kept = kept.filter(|_| !task.contains_key(Field::Imported.key()));
    let edges = kept.into_iter().flat_map(|kept| json::list(kept, "dependencies")).map(edge);
    let waits = json::strings(task, Field::DependsOn);
    let waited = edges.filter(|(kind, _)| kind == WAITS_EDGE).map(|edge| edge.1);
    waited.filter(move |target| !target.is_empty() && !waits.contains(target))
}

fn is_hold(label: &str) -> bool {
    label.strip_prefix(HOLD).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

fn word(record: &Object, key: &str) -> String {
    json::text(record, key).trim().to_lowercase()
}

fn flag(record: &Object, key: &str) -> bool {
    record.get(key) == Some(&Value::Bool(true))
}

/// The type and target of an edge. Beads takes an edge with no type to block.
fn edge(edge: &Value) -> (String, &str) {
    let kind = edge["type"].as_str().unwrap_or("blocks").to_lowercase();
    (kind, edge["depends_on_id"].as_str().unwrap_or_default())
}

/// The task's status, and the label that puts it on hold.
fn state(record: &Object, now: Timestamp) -> (&'static str, Option<String>) {
    let until = json::time(record, "defer_until").filter(|until| *until > now).map(|until| {
        // A hold ends as its day begins, so one that ends later today must name tomorrow.
        let today = clock::local_date(now);
        let written =
            json::text(record, "defer_until").get(..10).and_then(|date| date.parse().ok());
        let date = written.unwrap_or_else(|| clock::local_date(until));
        format!("{HOLD}:{}", date.max(today.tomorrow().unwrap_or(today)))
    });
    match word(record, "status").as_str() {
        "closed" => ("closed", None),
        _ if flag(record, "pinned") => ("open", Some(HOLD.to_owned())),
        "" | "open" | "in_progress" | "hooked" | "deferred" if until.is_some() => ("open", until),
        "" | "open" => ("open", None),
        "in_progress" | "hooked" => ("in_progress", None),
        _ => ("open", Some(HOLD.to_owned())),
    }
}

/// The label that keeps the name of a type that cub lacks.
fn type_label(record: &Object) -> Option<String> {
    let name = word(record, "issue_type");
    (!name.is_empty() && !SHARED_TYPES.contains(&name.as_str())).then(|| format!("type:{name}"))
}

/// The design and the comments, as paragraphs of a task's notes.
fn remarks(record: &Object) -> Vec<String> {
    let design = Some(json::text(record, "design")).filter(|design| !design.is_empty());
    let comments = json::list(record, "comments").iter().filter_map(Value::as_object);
    let comments = comments.map(|comment| {
        let [author, time, text] =
            ["author", "created_at", "text"].map(|key| json::text(comment, key));
        let colon = if author.is_empty() { "" } else { ": " };
        note("Comment", time, &format!("{author}{colon}{text}"))
    });
    design.map(|design| note("Design", "", design)).into_iter().chain(comments).collect()
}

fn note(kind: &str, time: &str, text: &str) -> String {
    if time.is_empty() { format!("[{kind}] {text}") } else { format!("[{kind}: {time}] {text}") }
}

/// Where the last `[Closed: time] text` begins, and where its text is, up to the next such marker.
/// `None` if the task was reopened after it.
fn last_close(notes: &str) -> Option<(usize, Range<usize>)> {
    let markers: Vec<_> = regex!(r"(?:^|\n\n)\[(Closed|Reopened|Merged)(?:: [^\]\n]*)?\] ?")
        .captures_iter(notes)
        .filter_map(|found| Some((found.get(0)?.range(), found.get(1)?.as_str())))
        .collect();
    let last = markers.iter().rposition(|(_, kind)| *kind != "Merged");
    let at = last.filter(|&at| markers[at].1 == "Closed")?;
    let end = markers.get(at + 1).map_or(notes.len(), |(next, _)| next.start);
    Some((markers[at].0.start, markers[at].0.end..end))
}

/// One criterion for each line, without its bullet or box.
fn criteria(record: &Object) -> Vec<String> {
    let lines = match record.get("acceptance_criteria") {
        Some(Value::String(text)) => text.lines().collect(),
        _ => json::strings(record, "acceptance_criteria"),
    };
    let bare = |line: &str| {
        let markers = ["- ", "* ", "+ ", "[ ] ", "[x] ", "[X] "].iter();
        let bare = markers
            .fold(line.trim(), |rest, it| rest.strip_prefix(it).unwrap_or(rest).trim_start());
        bare.to_owned()
    };
    lines.into_iter().map(bare).filter(|line| !line.is_empty()).collect()
}
