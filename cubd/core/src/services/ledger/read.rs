//! The entries as every report sees them: the tracked files, with the attempts that they lack.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use cub_proto::Result;
use cub_proto::v1::LedgerStats;

use crate::base::git::sparse;
use crate::base::locked;
use crate::base::{Order, Project};
use crate::model::ledger::{Entry, Update, with_attempts};
use crate::services::{backlog, sessions};
use crate::store::journal::{AttemptKey, Journal};
use crate::store::ledger::{Contents, Row, by_id, load, path_of, tracked};
use crate::store::runs::RunFolder;
use crate::store::tasks::TaskFile;

/// The way to every report, so that none can show figures that are behind.
pub struct Ledger<'a> {
    pub(super) project: &'a Project,
    /// Without it, the tracked entries are still worth showing.
    pub(super) journal: Option<Journal<'a>>,
    /// Why the figures are behind after all.
    pub(super) warnings: Vec<String>,
}

#[derive(Default)]
struct Cache(Mutex<Option<Arc<View>>>);

/// The whole ledger at one moment.
pub(super) struct View {
    pub rows: Vec<Arc<Row>>,
    /// Of all rows, worked out when first asked for, with the tasks that gave them their epics.
    pub stats: Mutex<Option<(Weak<TaskFile>, LedgerStats)>>,
    tracked: Arc<Contents<Row>>,
    revision: i64,
    /// Those that it leaves out, since their runs were alive.
    running: Vec<AttemptKey>,
}

/// Whether it is the attempt of a run that is still at it, and will record it when it ends.
pub(super) fn is_running(journal: &Journal, key: &AttemptKey) -> bool {
    key.running.as_ref().is_some_and(|(worktree, run)| {
        journal.store_in(worktree).is_some_and(|store| RunFolder::in_store(store, run).is_live())
    })
}

impl<'a> Ledger<'a> {
    /// With all that the agents' transcripts show by now.
    pub fn current(project: &'a Project) -> Self {
        let mut ledger = Self::without_reading_transcripts(project);
        ledger.warnings.extend(ledger.journal.as_ref().and_then(sessions::bring_up_to_date));
        let left_out = sparse::require_checked_out(&project.path("ledger")).err();
        ledger.warnings.extend(left_out.map(|it| format!("the ledger is not whole: {it}")));
        ledger
    }

    /// For a hook, which must not wait for that.
    pub fn without_reading_transcripts(project: &'a Project) -> Self {
        let journal = Journal::open(project);
        let problem = journal.as_ref().err();
        let warnings =
            Vec::from_iter(problem.map(|it| format!("only tracked entries count: {it}")));
        Self { project, journal: journal.ok(), warnings }
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn warnings_of(&self, view: &View) -> Vec<String> {
        view.tracked.problems.values().chain(&self.warnings).cloned().collect()
    }

    /// The entry with exactly this id.
    pub fn entry(&self, id: &str) -> Result<Option<Entry>> {
        Ok(self.entry_in(&path_of(self.project, id), id)?.map(|(entry, _)| entry))
    }

    /// The whole of an entry, and whether its file lacks some of it.
    pub(super) fn entry_in(&self, path: &Path, id: &str) -> Result<Option<(Entry, bool)>> {
        let tracked = load(path)?;
        let entry = with_attempts(tracked.clone(), self.attempts_at(id)?);
        let is_ahead = entry != tracked;
        Ok(entry.map(|entry| (entry, is_ahead)))
    }

    pub(super) fn attempts_at(&self, id: &str) -> Result<Vec<Update>> {
        let Some(journal) = &self.journal else { return Ok(Vec::new()) };
        let mut updates = Vec::new();
        for key in journal.attempt_keys(Some(id))?.iter().filter(|key| !is_running(journal, key)) {
            let Some(mut attempt) = journal.attempt(key)? else { continue };
            // A close that was made on this branch, and is not here, was discarded.
            if attempt.update.finish.is_some() && attempt.is_only_on(&journal.place()) {
                let is_open =
                    |file: Arc<TaskFile>| file.tasks.get(id).is_some_and(|it| !it.is_closed());
                attempt
                    .update
                    .finish
                    .take_if(|_| backlog::task_file(self.project).is_ok_and(is_open));
            }
            updates.push(attempt.update.redacted(self.project.root()));
        }
        Ok(updates)
    }

    pub(super) fn view(&self) -> Result<Arc<View>> {
        let (project, journal) = (self.project, self.journal.as_ref());
        let revision = journal.map_or(Ok(0), Journal::attempts_revision)?;
        let tracked = tracked(project);
        let cache = project.cache::<Cache>();
        let mut known = locked(&cache.0);
        if let Some(view) = known.as_ref()
            && Arc::ptr_eq(&view.tracked, &tracked)
            && view.revision == revision
            && journal.is_none_or(|journal| {
                !journal.is_overlaid() && view.running.iter().all(|key| is_running(journal, key))
            })
        {
            return Ok(Arc::clone(view));
        }
        let keys = journal.map_or(Ok(Vec::new()), |journal| journal.attempt_keys(None))?;
        let mut by_id = by_id(project, &tracked);
        let mut running = Vec::new();
        for key in &keys {
            if journal.is_some_and(|journal| is_running(journal, key)) {
                running.push(key.clone());
            } else if by_id.get(&*key.task_id).is_none_or(|row| !row.digests.contains(&key.digest))
            {
                let id = key.task_id.as_str();
                let path = by_id.get(id).map_or_else(|| path_of(project, id), |it| it.path.clone());
                // An entry that cannot be read is named among the warnings.
                if let Ok(Some((entry, true))) = self.entry_in(&path, id) {
                    by_id.insert(id, Arc::new(Row::new(path, entry)));
                }
            }
        }
        let mut rows: Vec<_> = by_id.into_values().collect();
        rows.order_by(|a, b| b.at.cmp(&a.at).then_with(|| a.id.cmp(&b.id)));
        let view = View { rows, stats: Mutex::default(), tracked, revision, running };
        Ok(Arc::clone(known.insert(Arc::new(view))))
    }
}
