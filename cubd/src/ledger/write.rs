//! The one writer of tracked entries, for sessions, people and runs alike.

use cub_proto::Result;
use cub_proto::v1::{FileAction, LedgerEntry, SetLedgerStageRequest};
use jiff::Timestamp;

use super::entry::{Entry, STAGES};
use super::query::{one_of, resolve, show};
use super::read::{load, path_of};
use super::update::Update;
use super::{index, waiting};
use crate::Project;
use crate::files::write_atomic;
use crate::project::WriteLock;
use crate::secrets::{self, redact};

/// Adds `update` to its entry, which is made if needed. Home paths and secrets are taken out.
pub fn record(project: &Project, lock: &WriteLock, update: Update) -> Result<FileAction> {
    let update = update.redacted(project.root());
    change(project, Some(lock), &update.id, |entry| {
        let mut entry = entry.unwrap_or_else(|| Entry::new(&update.id, &update.title));
        entry.apply(&update);
        Some(entry)
    })
}

/// Marks an entry as unfinished again. Its attempts stay.
pub fn reopen(
    project: &Project,
    lock: &WriteLock,
    id: &str,
    now: Timestamp,
    by: &str,
) -> Result<()> {
    let edit = |entry: Option<Entry>| {
        let mut entry = entry?;
        entry.reopen(now, by);
        Some(entry)
    };
    change(project, Some(lock), id, edit).map(drop)
}

/// Rewrites an entry if `edit` changes it, and says whether it did. Without the lock it only says.
/// A file that cannot be read is never overwritten.
pub(super) fn change(
    project: &Project,
    lock: Option<&WriteLock>,
    id: &str,
    edit: impl FnOnce(Option<Entry>) -> Option<Entry>,
) -> Result<FileAction> {
    let path = path_of(project, id);
    let before = load(&path)?;
    let Some(after) = edit(before.clone()).filter(|after| before.as_ref() != Some(after)) else {
        return Ok(FileAction::Unchanged);
    };
    if let Some(lock) = lock {
        write_atomic(&path, &after.to_bytes())?;
        if let Err(failure) = index::put(project, lock, after) {
            tracing::warn!(%failure, "the ledger's index is behind");
        }
    }
    Ok(if before.is_some() { FileAction::Updated } else { FileAction::Created })
}

pub fn set_stage(
    project: &Project,
    request: &SetLedgerStageRequest,
    now: Timestamp,
) -> Result<LedgerEntry> {
    let stage = one_of("stage", &request.stage, &STAGES)?;
    let id = resolve(project, &request.id)?;
    let reason = request.reason.as_deref().map(|reason| redact(reason, project.root()));
    let lock = project.lock()?;
    change(project, Some(&lock), &id, |entry| {
        let mut entry = waiting::lay_over(&waiting::all(project), &id, entry)?;
        if entry.workflow.stage != stage {
            entry.move_to(stage, now, "cli", reason.as_deref());
        }
        Some(entry)
    })?;
    let mut entry = show(project, &id)?;
    entry.warnings.extend(request.reason.as_deref().and_then(secrets::warning));
    Ok(entry)
}
