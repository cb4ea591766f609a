//! Keeps the summary up to date, by reading only the entries that have changed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cub_proto::Result;

use super::read::{Ledger, is_running};
use crate::base::Project;
use crate::base::locked;
use crate::model::ledger::{Entry, with_attempts};
use crate::store::journal::{Journal, RecordedAttempt};
use crate::store::ledger::summary::{self, Cache, Figures, Summary};
use crate::store::ledger::{Row, load};

impl Ledger<'_> {
    /// With a large ledger and no watcher, an edit in place shows only after the next entry is written.
    pub fn summary(&self) -> Result<Arc<Summary>> {
        current(self.project, self.journal.as_ref())
    }
}

pub(super) fn current(project: &Project, journal: Option<&Journal>) -> Result<Arc<Summary>> {
    let (origin, cache) =
        (summary::origin(journal.and_then(Journal::identity)), project.cache::<Cache>());
    let mut kept = locked(&cache.kept);
    let mut known = (kept.clone().filter(|known| known.origin == origin))
        .unwrap_or_else(|| Arc::new(Summary::load(project, origin)));
    let changes_since =
        |known| journal.map_or(Ok(Default::default()), |it| it.attempts_since(known));
    let mut changes = changes_since(known.revision)?;
    if changes.revision < known.revision {
        // The journal was put back from an older copy.
        known = Arc::new(Summary { origin, ..Summary::default() });
        changes = changes_since(0)?;
    }
    let has_same_files =
        !cache.may_be_edited.swap(false, Ordering::SeqCst) && known.has_same_files(project);
    if !has_same_files || !known.recheck.is_empty() || !changes.tasks.is_empty() {
        let mut next = Summary { revision: changes.revision, ..Summary::clone(&known) };
        let (dropped, new_files) =
            if has_same_files { Default::default() } else { next.compare_files(project) };
        let mut stale =
            BTreeSet::from_iter(next.recheck.drain(..).chain(dropped).chain(changes.tasks));
        let mut recheck = BTreeSet::from_iter(changes.uncommitted);
        let mut read = HashSet::new();
        for path in new_files {
            // The reports name a file that cannot be read.
            if let Some(figures) = figures(project, journal, path, None, &mut recheck)? {
                read.extend(figures.other_name.is_none().then(|| figures.id.clone()));
                next.put(figures);
            }
        }
        stale.retain(|id| !read.contains(id));
        for id in &stale {
            let path = next.take(project, id);
            if let Some(figures) = figures(project, journal, path, Some(id), &mut recheck)? {
                next.put(figures);
            }
        }
        next.recheck.extend(recheck);
        if next != *known {
            next.save(project);
            known = Arc::new(next);
        }
    }
    Ok(Arc::clone(kept.insert(known)))
}

/// Of the entry in a file, or else of the one that the journal's attempts at `id` make.
fn figures(
    project: &Project,
    journal: Option<&Journal>,
    path: PathBuf,
    id: Option<&String>,
    recheck: &mut BTreeSet<String>,
) -> Result<Option<Figures>> {
    let stamp = summary::stamp(&path);
    let Ok(tracked) = load(&path) else {
        recheck.extend(id.cloned());
        return Ok(None);
    };
    let Some(id) = tracked.as_ref().map(|entry| &entry.id).or(id) else { return Ok(None) };
    let lacking = journal.map(|journal| lacking_attempts(journal, id, tracked.as_ref()));
    let (lacking, has_running) = lacking.transpose()?.unwrap_or_default();
    recheck.extend(has_running.then(|| id.clone()));
    let is_behind = !lacking.is_empty();
    let entry = with_attempts(tracked, lacking.into_iter().map(|it| it.update).collect());
    Ok(entry.map(|entry| Figures::new(project, Row::new(path, entry), stamp, is_behind)))
}

/// The journal's attempts that an entry lacks, and whether one is left out since its run is alive.
pub(super) fn lacking_attempts(
    journal: &Journal,
    id: &str,
    tracked: Option<&Entry>,
) -> Result<(Vec<RecordedAttempt>, bool)> {
    let written = || tracked.into_iter().flat_map(|entry| &entry.attempts);
    let (mut lacking, mut has_running) = (Vec::new(), false);
    for key in journal.attempt_keys(Some(id))? {
        if is_running(journal, &key) {
            has_running = true;
        } else if written().all(|it| it.digest(&it.commits) != key.digest) {
            lacking.extend(journal.attempt(&key)?);
        }
    }
    Ok((lacking, has_running))
}
