//! What a worktree's task file says of a few tasks. Of another worktree's file only those are
//! kept, since there can be hundreds of worktrees.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use cub_proto::{Result, Store};

use crate::base::files::Stamp;
use crate::base::git::Sibling;
use crate::base::{Project, locked};
use crate::model::claims::StoredTask;
use crate::store::tasks::{FILE_NAME, TaskFileCache};

/// By id. `None` for a task that the file lacks.
pub type Found = HashMap<String, Option<StoredTask>>;

type Cache = Mutex<HashMap<PathBuf, (Stamp, Arc<Found>)>>;

pub fn read(project: &Project, store: &Store, ids: &[&String]) -> Result<Arc<Found>> {
    let (path, cache) = (store.path().join(FILE_NAME), project.cache::<Cache>());
    let (moment, stamp) = (std::time::SystemTime::now(), Stamp::of(&path)?);
    if let Some((then, found)) = locked(&cache).get(store.path())
        && Some(*then) == stamp
        && ids.iter().all(|id| found.contains_key(*id))
    {
        return Ok(Arc::clone(found));
    }
    let files =
        if store == project.store() { project.cache() } else { Arc::<TaskFileCache>::default() };
    let file = files.get(&path, || {})?;
    let found = ids.iter().map(|id| ((*id).clone(), file.tasks.get(id).map(StoredTask::from)));
    let found = Arc::new(found.collect());
    if let Some(stamp) = stamp.filter(|stamp| stamp.is_settled_at(moment)) {
        locked(&cache).insert(store.path().to_owned(), (stamp, Arc::clone(&found)));
    }
    Ok(found)
}

/// Forgets the worktrees that are gone.
pub fn keep_only(project: &Project, others: &[Sibling]) {
    let cache = project.cache::<Cache>();
    let mut known = locked(&cache);
    if known.len() > others.len() + 1 {
        known.retain(|store, _| others.iter().any(|other| other.store.path() == store));
    }
}
