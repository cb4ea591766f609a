//! Figures that hooks learned, kept in `local/ledger/` so that the git tree stays clean.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cub_proto::{Failure, Result, disk};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, read_time};
use super::folder::{Check, Contents, Folder};
use super::update::Update;
use crate::Project;
use crate::files::write_atomic_unsynced;

/// One session's news about one entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    /// Already fit for a tracked file.
    pub update: Update,
    /// The entry has no task behind it.
    pub taskless: bool,
    /// The work was done in another worktree.
    #[serde(default)]
    pub elsewhere: bool,
    /// When the session last claimed or closed the task.
    #[serde(default)]
    pub moved_at: Option<Timestamp>,
    /// The session has not ended, and still holds the task.
    #[serde(default)]
    pub in_hand: bool,
}

impl Waiting {
    pub fn new(project: &Project, update: Update) -> Self {
        let update = update.redacted(project.root());
        Self { update, taskless: false, elsewhere: false, moved_at: None, in_hand: false }
    }

    /// The entry with this news in it, but for the close: the task may have been reopened since.
    /// A claim that led to nothing makes no entry.
    pub(super) fn laid_over(&self, entry: Option<Entry>) -> Option<Entry> {
        let Update { id, title, attempt, commits, finish, .. } = &self.update;
        let has_work =
            attempt.iter().any(|attempt| attempt.tokens.total() > 0 || !attempt.files.is_empty())
                || !commits.is_empty();
        let is_known = |entry: &Entry| {
            attempt.iter().any(|new| entry.attempts.iter().any(|old| old.is_same_as(new)))
        };
        if !has_work && finish.is_none() && !entry.as_ref().is_some_and(is_known) {
            return entry;
        }
        let mut entry = entry.unwrap_or_else(|| Entry::new(id, title));
        entry.apply(&Update { finish: None, ..self.update.clone() });
        Some(entry)
    }

    fn started_at(&self) -> Option<Timestamp> {
        read_time(&self.update.attempt.as_ref()?.started_at)
    }

    fn ended_at(&self) -> Option<Timestamp> {
        read_time(&self.update.attempt.as_ref()?.completed_at)
    }
}

/// The tracked entry of `id` with all that waits for it.
pub(super) fn lay_over(
    waiting: &Contents<Vec<Waiting>>,
    id: &str,
    tracked: Option<Entry>,
) -> Option<Entry> {
    let all = waiting.items.iter().flat_map(|session| session.iter());
    let mut own: Vec<&Waiting> = all.filter(|news| news.update.id == id).collect();
    own.sort_by_key(|news| news.started_at());
    // A tracked entry already knows of the close, and of any reopening since.
    let latest = own.iter().max_by_key(|news| news.ended_at()).filter(|_| tracked.is_none());
    let finish = latest.and_then(|news| news.update.finish.clone());
    let mut entry = own.iter().fold(tracked, |entry, news| news.laid_over(entry))?;
    entry.apply(&Update { finish, ..Update::default() });
    Some(entry)
}

fn folder(project: &Project) -> PathBuf {
    project.store().local().join("ledger")
}

/// Replaces what waits from one session. The caller holds the sessions' lock.
pub fn put(project: &Project, session_key: &str, news: &[Waiting]) -> Result<()> {
    let path = folder(project).join(format!("{session_key}.json"));
    if !news.is_empty() {
        // Not synced, since `cub reconcile` can work it out again.
        let bytes = serde_json::to_vec(news).map_err(|error| Failure::other(error.to_string()))?;
        write_atomic_unsynced(&path, &bytes)
    } else if path.exists() {
        disk::remove_file(&path)
    } else {
        Ok(())
    }
}

pub fn exists(project: &Project) -> bool {
    std::fs::read_dir(folder(project)).is_ok_and(|mut files| files.next().is_some())
}

pub(super) fn all(project: &Project) -> Arc<Contents<Vec<Waiting>>> {
    let parse = |_: &Path, bytes: &[u8]| parse(bytes);
    project.cache::<Folder<Vec<Waiting>>>().read(&folder(project), Check::EveryFile, parse)
}

/// What waits, by the key of its session.
pub fn by_session(project: &Project) -> Vec<(String, Vec<Waiting>)> {
    let files = std::fs::read_dir(folder(project))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let files = files.filter(|path| path.extension().is_some_and(|end| end == "json"));
    let read = |path: PathBuf| {
        Some((path.file_stem()?.to_str()?.to_owned(), parse(&std::fs::read(&path).ok()?).ok()?))
    };
    let mut sessions: Vec<_> = files.filter_map(read).collect();
    // Attempts are numbered as they are folded in.
    sessions.sort_by_key(|(_, news)| news.iter().filter_map(Waiting::started_at).min());
    sessions
}

fn parse(bytes: &[u8]) -> Result<Vec<Waiting>, String> {
    serde_json::from_slice(bytes)
        .map_err(|error| format!("{error}; `cub reconcile` writes it again"))
}
