//! The entries as every report sees them: the tracked files, with the waiting figures laid over.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use cub_proto::v1::{LedgerStats, LedgerTotals};
use cub_proto::{Failure, Result};

use super::entry::Entry;
use super::folder::{Check, Contents, Folder, file_stem};
use super::row::Row;
use super::waiting::{self, Waiting};
use crate::Project;
use crate::files::{locked, read_optional};

const FOLDER: &str = "ledger/by-task";

#[derive(Default)]
struct Cache {
    tracked: Folder<Row>,
    view: Mutex<Option<Arc<View>>>,
}

/// The whole ledger at one moment.
pub(super) struct View {
    pub rows: Vec<Arc<Row>>,
    /// Of all rows, worked out when first asked for.
    pub totals: OnceLock<LedgerTotals>,
    pub stats: OnceLock<LedgerStats>,
    tracked: Arc<Contents<Row>>,
    waiting: Arc<Contents<Vec<Waiting>>>,
}

impl View {
    pub fn warnings(&self) -> Vec<String> {
        self.tracked.problems.values().chain(self.waiting.problems.values()).cloned().collect()
    }

    /// The whole of an entry, and whether some of it is still waiting.
    pub fn entry(&self, row: &Row) -> Result<Option<(Entry, bool)>> {
        with_waiting(&row.path, &row.id, &self.waiting)
    }
}

pub fn path_of(project: &Project, id: &str) -> PathBuf {
    project.path(FOLDER).join(format!("{}.json", file_stem(id)))
}

/// The entry in a file, if there is such a file.
pub(super) fn load(path: &Path) -> Result<Option<Entry>> {
    let parse = |bytes: Vec<u8>| {
        Entry::parse(&bytes).map_err(|problem| {
            Failure::invalid(format!("cannot read {}: {problem}", path.display()))
                .hint("Mend that file or restore it from git, then run `cub reconcile`")
        })
    };
    read_optional(path)?.map(parse).transpose()
}

/// The entry with exactly this id, waiting figures included.
pub fn entry(project: &Project, id: &str) -> Result<Option<Entry>> {
    Ok(with_waiting(&path_of(project, id), id, &waiting::all(project))?.map(|(entry, _)| entry))
}

pub(super) fn with_waiting(
    path: &Path,
    id: &str,
    waiting: &Contents<Vec<Waiting>>,
) -> Result<Option<(Entry, bool)>> {
    let tracked = load(path)?;
    let entry = waiting::lay_over(waiting, id, tracked.clone());
    let is_waiting = entry != tracked;
    Ok(entry.map(|entry| (entry, is_waiting)))
}

pub(super) fn tracked(project: &Project, check: Check) -> Arc<Contents<Row>> {
    let parse = |path: &Path, bytes: &[u8]| Ok(Row::new(path.to_owned(), Entry::parse(bytes)?));
    project.cache::<Cache>().tracked.read(&project.path(FOLDER), check, parse)
}

/// The tracked entries whose rows pass `test`. A copy under another name is none.
pub(super) fn tracked_where(project: &Project, test: impl Fn(&Row) -> bool) -> Vec<Entry> {
    let rows = tracked(project, Check::EveryFile);
    let wanted = rows.items.iter().filter(|row| test(row) && row.path == path_of(project, &row.id));
    wanted.filter_map(|row| load(&row.path).ok()?).collect()
}

pub(super) fn view(project: &Project, check: Check) -> Arc<View> {
    // A fold writes the entry before it drops the waiting figures, so this order misses neither.
    let waiting = waiting::all(project);
    let tracked = tracked(project, check);
    let cache = project.cache::<Cache>();
    let mut known = locked(&cache.view);
    if let Some(view) = known
        .as_ref()
        .filter(|view| Arc::ptr_eq(&view.tracked, &tracked) && Arc::ptr_eq(&view.waiting, &waiting))
    {
        return Arc::clone(view);
    }
    let mut by_id = HashMap::<&str, Arc<Row>>::with_capacity(tracked.items.len());
    for row in &tracked.items {
        // A copy of an entry's file, such as an editor or a sync tool leaves, counts for nothing.
        let kept = by_id.entry(&row.id).or_insert_with(|| Arc::clone(row));
        if !Arc::ptr_eq(kept, row) && row.path == path_of(project, &row.id) {
            *kept = Arc::clone(row);
        }
    }
    for id in waiting.items.iter().flat_map(|session| session.iter()).map(|news| &news.update.id) {
        let path =
            by_id.get(id.as_str()).map_or_else(|| path_of(project, id), |row| row.path.clone());
        if let Ok(Some((entry, true))) = with_waiting(&path, id, &waiting) {
            by_id.insert(id, Arc::new(Row::new(path, entry)));
        }
    }
    let mut rows: Vec<_> = by_id.into_values().collect();
    rows.sort_by(|a, b| b.at.cmp(&a.at).then_with(|| a.id.cmp(&b.id)));
    let view = View { rows, totals: OnceLock::new(), stats: OnceLock::new(), tracked, waiting };
    Arc::clone(known.insert(Arc::new(view)))
}

/// Reads the entries that changed, if any were ever asked for.
pub fn warm(project: &Project) {
    if !project.cache::<Cache>().tracked.is_empty() {
        view(project, Check::EveryFile);
    }
}
