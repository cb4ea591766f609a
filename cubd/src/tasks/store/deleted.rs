//! `deleted.jsonl`: the ids deleted in this project, so that an import or a plan cannot bring
//! them back. A task that is in the task file is live, whatever this file says.

use std::collections::BTreeSet;

use cub_proto::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::files::{read_text, write_atomic};
use crate::project::WriteLock;
use crate::{Project, clock};

pub const FILE_NAME: &str = "deleted.jsonl";

pub fn ids(project: &Project) -> Result<BTreeSet<String>> {
    Ok(read_text(&project.path(FILE_NAME))?.unwrap_or_default().lines().filter_map(id_of).collect())
}

/// Adds each id where it sorts.
pub fn add(project: &Project, _lock: &WriteLock, ids: &[&str], now: Timestamp) -> Result<()> {
    let path = project.path(FILE_NAME);
    let text = read_text(&path)?.unwrap_or_default();
    let mut lines: Vec<(Option<String>, String)> =
        text.lines().map(|line| (id_of(line), line.to_owned())).collect();
    for id in ids {
        lines.retain(|(found, _)| found.as_deref() != Some(id));
        let place =
            lines.iter().position(|(found, _)| found.as_deref() > Some(id)).unwrap_or(lines.len());
        lines.insert(
            place,
            (
                Some((*id).to_owned()),
                json!({ "id": id, "deleted_at": clock::format(now) }).to_string(),
            ),
        );
    }
    write_atomic(
        &path,
        lines.into_iter().map(|(_, line)| line + "\n").collect::<String>().as_bytes(),
    )
}

fn id_of(line: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(line).ok()?.get("id")?.as_str()?.to_owned())
}
