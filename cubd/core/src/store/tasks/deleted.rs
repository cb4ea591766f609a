//! `deleted.jsonl`: the ids deleted in this project, so that an import or a plan cannot bring
//! them back. A task that is in the task file is live, whatever this file says.

use std::collections::{BTreeMap, BTreeSet};

use cub_proto::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::base::files::{read_text, write_atomic};
use crate::base::project::WriteLock;
use crate::base::{Project, clock};
use crate::model::json::{self, Object};
use crate::model::task::{Field, Task};

pub const FILE_NAME: &str = "deleted.jsonl";

pub type Deletions = BTreeMap<String, Deletion>;

pub struct Deletion {
    pub at: Option<Timestamp>,
    /// What a plan last said of the task, by which the plan knows it under another title.
    pub staged: Object,
}

pub fn read(project: &Project) -> Result<Deletions> {
    Ok(parse(&read_text(&project.path(FILE_NAME))?.unwrap_or_default()))
}

pub fn parse(text: &str) -> Deletions {
    text.lines().filter_map(parse_line).collect()
}

/// Whether the task was deleted at or after its last change.
pub fn covers(deletions: &Deletions, id: &str, updated_at: Option<Timestamp>) -> bool {
    deletions.get(id).is_some_and(|deletion| deletion.at.is_some() && updated_at <= deletion.at)
}

pub fn ids(project: &Project) -> Result<BTreeSet<String>> {
    Ok(read(project)?.into_keys().collect())
}

/// Adds each task where its id sorts.
pub fn add(project: &Project, _lock: &WriteLock, tasks: &[&Task], now: Timestamp) -> Result<()> {
    let path = project.path(FILE_NAME);
    let text = read_text(&path)?.unwrap_or_default();
    let mut lines: Vec<(Option<String>, String)> =
        text.lines().map(|line| (parse_line(line).map(|(id, _)| id), line.to_owned())).collect();
    for task in tasks {
        let id = task.id.as_str();
        let mut line = json!({ "id": id, "deleted_at": clock::format(now) });
        if let Some(staged) = task.record().get(Field::Staged) {
            line[Field::Staged.key()] = staged;
        }
        lines.retain(|(found, _)| found.as_deref() != Some(id));
        let place =
            lines.iter().position(|(found, _)| found.as_deref() > Some(id)).unwrap_or(lines.len());
        lines.insert(place, (Some(id.to_owned()), line.to_string()));
    }
    write_atomic(&path, String::from_iter(lines.into_iter().map(|it| it.1 + "\n")).as_bytes())
}

/// For tasks whose deletion was undone.
pub fn forget(project: &Project, _lock: &WriteLock, ids: &BTreeSet<&str>) -> Result<()> {
    let path = project.path(FILE_NAME);
    let text = read_text(&path)?.unwrap_or_default();
    let stays = |line: &&str| parse_line(line).is_none_or(|(id, _)| !ids.contains(id.as_str()));
    match String::from_iter(text.split_inclusive('\n').filter(stays)) {
        rest if rest == text => Ok(()),
        rest if rest.is_empty() && !path.is_symlink() => cub_proto::disk::remove_file(&path),
        rest => write_atomic(&path, rest.as_bytes()),
    }
}

fn parse_line(line: &str) -> Option<(String, Deletion)> {
    let mut line: Object = serde_json::from_str(line).ok()?;
    let staged = json::object(line.shift_remove(Field::Staged.key()).unwrap_or(Value::Null));
    let deletion = Deletion { at: json::time(&line, "deleted_at"), staged };
    Some((line.get("id")?.as_str()?.to_owned(), deletion))
}
