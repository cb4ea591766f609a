//! What this clone last heard of its team's leases, beside the journal. Reads go by this alone.

use std::sync::{Arc, Mutex};

use cub_proto::{Result, disk};

use super::journal;
use crate::base::decode;
use crate::base::files::{FileLock, Stamp, read_stamped, write_atomic_unsynced};
use crate::base::{Project, locked};
use crate::model::leases::Leases;

pub const FILE_NAME: &str = "team.json";

type Cache = Mutex<Option<(Stamp, Arc<Leases>)>>;

/// A file that is missing or damaged knows nothing, and the next fetch replaces it.
pub fn read(project: &Project) -> Result<Arc<Leases>> {
    let (path, cache) = (journal::folder(project).join(FILE_NAME), project.cache::<Cache>());
    if let Some((then, leases)) = &*locked(&cache)
        && Stamp::of(&path)? == Some(*then)
    {
        return Ok(Arc::clone(leases));
    }
    let (bytes, stamp) = read_stamped(&path)?;
    let leases = Arc::new(serde_json::from_str(&decode(&bytes)).unwrap_or_default());
    *locked(&cache) = stamp.map(|stamp| (stamp, Arc::clone(&leases)));
    Ok(leases)
}

/// The right to talk to the remote for this clone. `None` if another process keeps it too long.
pub fn lock(project: &Project, patience: std::time::Duration) -> Result<Option<FileLock>> {
    let folder = journal::folder(project);
    disk::create_dir_all(&folder)?;
    FileLock::within(&folder.join("team.lock"), patience)
}

pub fn save(project: &Project, _lock: &FileLock, leases: &Leases) -> Result<()> {
    let bytes = serde_json::to_vec(leases).map_err(std::io::Error::from)?;
    write_atomic_unsynced(&journal::folder(project).join(FILE_NAME), &bytes)
}
