//! Makes sure that a closed task gets its ledger entry, even if the writer dies between the two
//! files. `local/owed.json` names the closes in flight, and the next write settles any that remain.

use std::path::PathBuf;

use cub_proto::v1::Caller;
use cub_proto::{Result, disk};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ChangeKind, Edit, TaskChange, TaskWrite};
use crate::files::{read_optional, write_atomic_unsynced};
use crate::project::WriteLock;
use crate::tasks::Backlog;
use crate::{Project, sessions};

#[derive(Serialize, Deserialize)]
pub struct Owed {
    id: String,
    at: Timestamp,
    reason: String,
}

/// Writes the entries that earlier writes owe, and returns those that it could not.
pub fn settle(project: &Project, lock: &WriteLock, backlog: &Backlog) -> Vec<Owed> {
    let bytes = read_optional(&path(project)).ok().flatten().unwrap_or_default();
    let mut owed: Vec<Owed> = serde_json::from_slice(&bytes).unwrap_or_default();
    owed.retain(|owed| {
        let Some(task) =
            backlog.tasks().get(&owed.id).filter(|task| task.closed_at == Some(owed.at))
        else {
            return false;
        };
        let change = TaskChange {
            task,
            kind: ChangeKind::Closed { reason: owed.reason.clone() },
            previous_claim: None,
        };
        let write =
            TaskWrite { caller: &Caller::default(), now: owed.at, backlog, changes: vec![change] };
        sessions::after_task_write(project, lock, &write).is_err()
    });
    owed
}

pub fn by(edit: &Edit) -> impl Iterator<Item = Owed> {
    edit.changes.iter().filter_map(|(id, kind, _)| match kind {
        ChangeKind::Closed { reason } => {
            Some(Owed { id: id.clone(), at: edit.now, reason: reason.clone() })
        }
        _ => None,
    })
}

pub fn remember(project: &Project, owed: &[Owed]) -> Result<()> {
    if owed.is_empty() {
        let _ = disk::remove_file(&path(project));
        return Ok(());
    }
    write_atomic_unsynced(&path(project), &serde_json::to_vec(owed).map_err(std::io::Error::from)?)
}

fn path(project: &Project) -> PathBuf {
    project.store().local().join("owed.json")
}
