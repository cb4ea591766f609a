//! Keeps the summary up to date, by reading only the entries that have changed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use cub_proto::Result;

use super::read::{Ledger, is_running};
use crate::base::files::cached;
use crate::base::{Project, locked, side_by_side};
use crate::model::ledger::{Entry, with_attempts};
use crate::store::journal::{Journal, RecordedAttempt};
use crate::store::ledger::figures::Figures;
use crate::store::ledger::summary::{self, Cache, Summary};
use crate::store::ledger::{Row, load};

impl Ledger<'_> {
    /// What `answer` makes of the summary. Only a look at each file shows an edit in place, and that
    /// takes as long as the answer. So both go on at once, and after an edit it is asked again.
    pub fn with_summary<T>(&self, answer: impl Fn(Result<&Summary>) -> T) -> T {
        let (project, journal) = (self.project, self.journal.as_ref());
        let ask = |summary: &Result<(Arc<Summary>, bool)>| {
            answer(summary.as_ref().map(|(summary, _)| &**summary).map_err(Clone::clone))
        };
        let first = current(project, journal, false);
        let Ok((summary, true)) = &first else { return ask(&first) };
        let sweep = summary.sweep(project);
        let (some, (answered, rest)) = side_by_side(&sweep, || (ask(&first), sweep()));
        if summary.files == some.wrapping_add(rest) {
            answered
        } else {
            ask(&current(project, journal, true))
        }
    }
}

/// Unless a file `is_edited` in place, the stamp of a large ledger's folder vouches for all. It also
/// says whether that was so.
pub(super) fn current(
    project: &Project,
    journal: Option<&Journal>,
    is_edited: bool,
) -> Result<(Arc<Summary>, bool)> {
    let (origin, cache) =
        (cached::origin(journal.and_then(Journal::identity)), project.cache::<Cache>());
    let mut kept = locked(&cache.0);
    let mut known = (kept.clone().filter(|known| known.origin == origin))
        .unwrap_or_else(|| Arc::new(Summary::load(project, origin)));
    let changes_since =
        |known| journal.map_or(Ok(Default::default()), |it| it.attempts_since(known));
    let mut changes = changes_since(known.revision)?;
    if changes.revision < known.revision {
        // The journal was put back from an older copy.
        known = Arc::new(Summary::empty(origin));
        changes = changes_since(0)?;
    }
    let has_same_files = !is_edited && known.has_same_files(project);
    if !has_same_files || !known.recheck.is_empty() || !changes.tasks.is_empty() {
        let (mut next, mut all) = (known.without_figures(), known.figures());
        next.revision = changes.revision;
        let (dropped, new_files) =
            if has_same_files { Default::default() } else { next.compare_files(project, &mut all) };
        let mut stale =
            BTreeSet::from_iter(next.recheck.drain(..).chain(dropped).chain(changes.tasks));
        let mut recheck = BTreeSet::from_iter(changes.uncommitted);
        let mut read = HashSet::new();
        for path in new_files {
            // The reports name a file that cannot be read.
            if let Some(figures) = figures(project, journal, path, None, &mut recheck)? {
                read.extend(figures.other_name.is_none().then(|| figures.id.clone()));
                all.put(figures);
            }
        }
        stale.retain(|id| !read.contains(id));
        for id in &stale {
            let path = all.take(project, id);
            if let Some(figures) = figures(project, journal, path, Some(id), &mut recheck)? {
                all.put(figures);
            }
        }
        next.recheck.extend(recheck);
        next.set_figures(&all);
        if next != *known {
            next.save(project);
            known = Arc::new(next);
        }
    }
    Ok((Arc::clone(kept.insert(known)), has_same_files))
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
