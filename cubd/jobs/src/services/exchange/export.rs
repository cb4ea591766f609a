//! Writes the backlog for another tracker, or for another cub.

use cub_proto::v1::{BacklogFormat, ExportChunk, ExportRequest};
use cub_proto::{Failure, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use super::beads;
use super::compare::blocked_by;
use crate::base::{Project, files};
use crate::model::task::{Task, canonical};
use crate::services::backlog;

/// Well under the 4 MiB that a gRPC client accepts unless it is told otherwise.
const CHUNK_BYTES: usize = 1 << 20;

const LAST_TIME: &str = "exported-at";

/// When this checkout last exported, after which the other side may know our changes.
pub fn last_time(project: &Project) -> Option<Timestamp> {
    files::read_text(&project.store().local().join(LAST_TIME)).ok()??.parse().ok()
}

pub fn export(
    project: &Project,
    request: &ExportRequest,
    now: Timestamp,
) -> Result<Vec<ExportChunk>> {
    let backlog = backlog::load(project, &request.caller.clone().unwrap_or_default(), now)?;
    backlog.file().require_no_conflict()?;
    let tasks = backlog.tasks();
    let blocked_by = blocked_by(tasks);
    let as_beads = |task: &Task| {
        let blocked_by = blocked_by.get(task.id.as_str()).map_or(&[][..], Vec::as_slice);
        let is_task = |id: &str| tasks.get(id).is_some();
        Value::from(beads::to_beads(&canonical(&task.record()), blocked_by, &is_task, now))
            .to_string()
    };
    let line: &dyn Fn(&Task) -> String = match request.format() {
        BacklogFormat::Beads => &as_beads,
        BacklogFormat::Cub => &|task| {
            let mut record = task.record();
            record.remove_claim();
            record.to_line()
        },
        _ => return Err(Failure::usage("cub exports only beads JSONL and cub JSONL")),
    };

    let mut chunks = Vec::new();
    let mut chunk = ExportChunk { warnings: backlog.warnings.clone(), ..Default::default() };
    // By id, so that clones whose lines are in different orders export the same file.
    for line in tasks.iter().sorted_by_key(|task| &task.id).map(line) {
        if chunk.lines.len() + line.len() > CHUNK_BYTES {
            chunks.push(std::mem::take(&mut chunk));
        }
        chunk.lines.extend([&line, "\n"]);
        chunk.tasks += 1;
    }
    chunks.push(chunk);
    // A checkout that cannot be written takes no import either.
    if let Ok(local) = project.store().create_local() {
        let _ = files::write_atomic(&local.join(LAST_TIME), now.to_string().as_bytes());
    }
    Ok(chunks)
}
