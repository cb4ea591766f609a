//! Finds backlogs, splits them into records, and tells their format from their content.

use std::path::{Path, PathBuf};

use cub_proto::v1::BacklogFormat;
use cub_proto::{Failure, Result};
use itertools::Itertools;
use serde_json::Value;

use crate::base::files;
use crate::model::json::{self, Object};
use crate::model::task::MAX_RECORD_BYTES;
use crate::store::tasks::text_of;

pub struct Source {
    pub name: String,
    pub format: BacklogFormat,
    pub records: Vec<Found>,
}

pub struct Found {
    /// Such as "line 7".
    pub place: String,
    pub fields: Object,
}

/// The backlogs of other tools in a project.
pub fn find(root: &Path) -> Vec<(BacklogFormat, PathBuf)> {
    [with_ids(root), super::lists::find::in_project(root)].concat()
}

/// Those whose tasks keep their ids.
pub fn with_ids(root: &Path) -> Vec<(BacklogFormat, PathBuf)> {
    let others = [(BacklogFormat::TasksJson, ".cub/tasks.json"), (BacklogFormat::Prd, "prd.json")];
    let others = others.into_iter().map(|(format, name)| (format, root.join(name)));
    let beads = beads_file(root).map(|path| (BacklogFormat::Beads, path));
    beads.into_iter().chain(others.filter(|(_, path)| path.is_file())).collect()
}

pub fn beads_file(root: &Path) -> Option<PathBuf> {
    let paths = ["issues.jsonl", "beads.jsonl"].map(|name| root.join(".beads").join(name));
    paths.into_iter().find(|path| path.is_file())
}

pub fn read(name: &str, content: &[u8]) -> Result<Source> {
    let mut text = text_of(content);
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    if let Some(at) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return Err(Failure::invalid(format!("{name}, line {}: a merge conflict was left unresolved", at + 1))
            .hint("Delete the marker lines and keep both sides: of two records with one id, the newer is imported"));
    }
    let (records, format) = match document(name, &text)? {
        Some(document) => listed(name, document)?,
        None => (lines(name, &text)?, BacklogFormat::Cub),
    };
    let mut source = Source { name: name.to_owned(), format, records };
    source.notice_beads(false);
    Ok(source)
}

impl Source {
    /// Changes the format to beads if the records look like it. Less will do where that `is_expected`.
    pub fn notice_beads(&mut self, is_expected: bool) {
        let likeness =
            self.records.iter().map(|found| likeness_to_beads(&found.fields, is_expected));
        if self.format != BacklogFormat::Prd && likeness.sum::<i64>() > 0 {
            self.format = BacklogFormat::Beads;
        }
    }
}

/// The file as one JSON value, unless it has a record on each line.
fn document(name: &str, text: &str) -> Result<Option<Value>> {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let is_record = match serde_json::from_str::<Object>(first) {
        Ok(object) => list_key(&object).is_none(),
        // A damaged first record is better reported by its line.
        Err(_) => first.is_empty() || (first.starts_with("{\"") && text.contains("\n{")),
    };
    if !is_record && name.to_ascii_lowercase().ends_with(".md") && !first.starts_with(['{', '[']) {
        let hint =
            "Turn a plan into tasks with `cub stage FILE`, or a spec with `cub plan run FILE`";
        return Err(Failure::invalid(format!(
            "{name} is Markdown, and no checklist that cub knows"
        ))
        .hint("Give each task a line such as `- [ ] Title`")
        .hint(hint));
    }
    if is_record { Ok(None) } else { files::parse_json(Path::new(name), text).map(Some) }
}

fn list_key(document: &Object) -> Option<&'static str> {
    let keys = ["tasks", "userStories", "issues"];
    keys.into_iter().find(|key| document.get(*key).is_some_and(Value::is_array))
}

fn lines(name: &str, text: &str) -> Result<Vec<Found>> {
    let lines = text.split('\n').map(|line| line.trim().trim_start_matches('\u{feff}'));
    let read = |(line, number): (&str, usize)| {
        let place = format!("line {number}");
        if line.len() > MAX_RECORD_BYTES {
            return Err(refusal(name, &place, "the record is over the limit of 4 MiB"));
        }
        let value = serde_json::from_str(line).map_err(|error| {
            let why = error.to_string().replace(" at line 1 column ", " at column ");
            refusal(name, &place, &format!("it is not valid JSON ({why})"))
        })?;
        record(name, place, value)
    };
    lines.zip(1..).filter(|(line, _)| !line.is_empty()).map(read).collect()
}

fn record(name: &str, place: String, value: Value) -> Result<Found> {
    let Value::Object(fields) = value else {
        return Err(refusal(name, &place, "it is not a JSON object"));
    };
    Ok(Found { place, fields })
}

fn listed(name: &str, mut document: Value) -> Result<(Vec<Found>, BacklogFormat)> {
    let key = document.as_object().and_then(list_key);
    let is_prd = key == Some("userStories") || (key.is_some() && document.get("prefix").is_some());
    let items = match key.map(|key| document[key].take()).unwrap_or(document) {
        Value::Array(items) => items,
        task @ Value::Object(_) if task.get("id").is_some() => vec![task],
        _ => {
            return Err(Failure::invalid(format!("{name} holds no list of tasks"))
                .hint("cub imports beads JSONL, cub JSONL, and JSON with a \"tasks\" list"));
        }
    };
    let read = |(item, number): (Value, usize)| record(name, format!("task {number}"), item);
    let mut records: Vec<Found> = items.into_iter().zip(1..).map(read).try_collect()?;
    if key == Some("userStories") {
        records.iter_mut().for_each(|found| adapt_story(&mut found.fields));
    }
    Ok((records, if is_prd { BacklogFormat::Prd } else { BacklogFormat::TasksJson }))
}

/// Ralph's prd.json: `passes` says that a story is done, and `priority` is its place in the queue.
fn adapt_story(story: &mut Object) {
    if story.shift_remove("passes") == Some(Value::Bool(true)) {
        story.entry("status").or_insert("closed".into());
    }
    if let Some(place) = story.get("priority").and_then(Value::as_u64) {
        story.insert("priority".to_owned(), place.min(4).into());
    }
}

/// Positive for what only beads writes, and negative for what only cub does.
fn likeness_to_beads(record: &Object, is_expected: bool) -> i64 {
    const BEADS: [&str; 4] = ["_type", "_schema", "close_reason", "defer_until"];
    // A list that a person wrote may have these too.
    const USUAL: [&str; 5] = ["created_by", "owner", "deleted_at", "design", "comments"];
    const CUB: [&str; 6] =
        ["dependsOn", "depends_on", "blocks", "acceptanceCriteria", "type", "is_ready"];
    let has = |keys: &[&str]| keys.iter().any(|key| record.contains_key(*key));
    let edges = json::list(record, "dependencies");
    let is_text = |key| record.get(key).is_some_and(Value::is_string);
    let status = json::text(record, "status");
    // `bd show` and `bd export` each have their own shape of edge.
    let is_edge = |edge: &Value| {
        (is_expected && edge.is_object())
            || ["depends_on_id", "dependency_type"].iter().any(|key| edge.get(key).is_some())
    };
    if has(&CUB) || !edges.iter().all(is_edge) || ["done", "todo", "pending"].contains(&status) {
        -4
    } else if has(&BEADS)
        || (has(&USUAL) && (is_expected || has(&["issue_type"])))
        || !edges.is_empty()
    {
        4
    } else if is_text("priority") || is_text("parent") {
        -2
    } else {
        i64::from(has(&["issue_type"]) || ["tombstone", "hooked", "pinned"].contains(&status))
    }
}

pub fn refusal(name: &str, place: &str, why: &str) -> Failure {
    Failure::invalid(format!("{name}, {place}: {why}"))
        .hint("Fix or remove it, then import again. Nothing was imported")
}
