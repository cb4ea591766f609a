//! Reads and writes `local/claims.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cub_proto::{Result, Store};

use super::Claim;
use crate::Project;
use crate::files::{Cached, write_atomic_unsynced};
use crate::project::WriteLock;

/// By task id.
pub type Claims = BTreeMap<String, Claim>;

#[derive(Default)]
pub(super) struct Book(Cached<Claims>);

impl Book {
    /// A damaged file loses only the names of the holders: their tasks stay in progress.
    pub fn read(&self, store: &Store) -> Result<Arc<Claims>> {
        self.0.get(&path(store), |bytes| Ok(serde_json::from_slice(bytes).unwrap_or_default()))
    }
}

/// This worktree's claims as recorded. Only those that are [in force](Claim::is_in_force) count.
pub fn read(project: &Project) -> Result<Arc<Claims>> {
    project.cache::<Book>().read(project.store())
}

/// Changes this worktree's claims under the write lock, and writes only if they differ.
pub fn edit<T>(project: &Project, change: impl FnOnce(&mut Claims) -> T) -> Result<T> {
    let lock = project.lock()?;
    let mut claims = Claims::clone(&*read(project)?);
    let outcome = change(&mut claims);
    save(project, &lock, &claims)?;
    Ok(outcome)
}

pub fn save(project: &Project, _lock: &WriteLock, claims: &Claims) -> Result<()> {
    if *read(project)? == *claims {
        return Ok(());
    }
    write_atomic_unsynced(
        &path(project.store()),
        &serde_json::to_vec(claims).map_err(std::io::Error::from)?,
    )
}

fn path(store: &Store) -> PathBuf {
    store.local().join("claims.json")
}
