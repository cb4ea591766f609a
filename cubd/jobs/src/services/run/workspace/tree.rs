//! Whose each change in a checkout is: the agent's, cub's or someone else's.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::base::git::{Change, Git, Status};

/// What the runner commits by itself after each attempt, within the store.
pub const RECORDS: &[&str] =
    &["tasks.jsonl", "deleted.jsonl", "ledger/", "branches.json", "learned-routes.md"];
/// What is never committed, within the store, whatever `.gitignore` says.
const PRIVATE: &[&str] = &[
    "local/",
    "route-log.jsonl",
    "session.log",
    "backup/",
    "ledger/forensics/",
    "ledger/by-run/",
    "cache/",
    "dashboard.db",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Record,
    Private,
    /// The rest of the store, such as the configuration. A task may change these.
    Setting,
    Project,
}

/// Where the project and its store lie within the repository.
#[derive(Debug, Clone)]
pub struct Layout {
    pub project: PathBuf,
    /// `None` for a store outside the repository.
    pub store: Option<PathBuf>,
}

impl Layout {
    pub fn new(git: &Git, project: &Path, store: &Path) -> Self {
        Self { project: git.relative(project).unwrap_or_default(), store: git.relative(store) }
    }

    /// The project's root within a worktree.
    pub fn root_in(&self, worktree: &Git) -> PathBuf {
        worktree.folder().join(&self.project).components().collect()
    }

    pub fn kind(&self, path: &Path) -> Kind {
        let Some(inner) = self.store.as_ref().and_then(|store| path.strip_prefix(store).ok())
        else {
            return Kind::Project;
        };
        let among = |names: &[&str]| names.iter().any(|name| inner.starts_with(name));
        if among(PRIVATE) || inner.extension().is_some_and(|extension| extension == "tmp") {
            Kind::Private
        } else if among(RECORDS) {
            Kind::Record
        } else {
            Kind::Setting
        }
    }

    pub fn is_work(&self, path: &Path) -> bool {
        matches!(self.kind(path), Kind::Setting | Kind::Project)
    }

    /// Those that are work, as the ledger names them.
    pub fn work_files(&self, mut paths: Vec<PathBuf>) -> Vec<String> {
        paths.retain(|path| self.is_work(path));
        let within = paths.iter().map(|path| path.strip_prefix(&self.project).unwrap_or(path));
        within.map(|path| path.display().to_string()).collect()
    }
}

/// What was in the checkout before the agent started, beside committed files. It is not the
/// agent's work, so it is neither committed nor cleared away.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Foreign {
    /// Ignored files and folders stay foreign even if the agent rewrites `.gitignore`.
    ignored: Vec<String>,
    /// Uncommitted files are foreign until they change: their size and time.
    uncommitted: BTreeMap<String, Option<(u64, i64, i64)>>,
    noted_at: Option<SystemTime>,
}

impl Foreign {
    pub fn note(git: &Git, status: &Status) -> Self {
        let name = |path: &Path| path.to_string_lossy().into_owned();
        let stamped = |change: &Change| (name(&change.path), stamp(git, &change.path));
        let mut ignored: Vec<String> = status.ignored.iter().map(|path| name(path)).collect();
        ignored.extend(
            status.changes.iter().filter(|change| change.nested).map(|change| name(&change.path)),
        );
        ignored.sort_unstable();
        let uncommitted = status.changes.iter().map(stamped).collect();
        Self { ignored, uncommitted, noted_at: Some(SystemTime::now()) }
    }

    /// Whether it was made since, as a file in a foreign folder may be.
    pub fn is_older_than(&self, file: &Metadata) -> bool {
        file.created().or_else(|_| file.modified()).is_ok_and(|made| self.was_noted_before(made))
    }

    pub fn was_noted_before(&self, time: SystemTime) -> bool {
        self.noted_at.is_some_and(|noted_at| noted_at < time)
    }

    pub fn contains(&self, git: &Git, path: &Path) -> bool {
        path.ancestors()
            .any(|part| self.ignored.binary_search(&part.to_string_lossy().into_owned()).is_ok())
            || self
                .uncommitted
                .get(&*path.to_string_lossy())
                .is_some_and(|before| *before == stamp(git, path))
    }
}

fn stamp(git: &Git, path: &Path) -> Option<(u64, i64, i64)> {
    let file = git.folder().join(path).symlink_metadata().ok()?;
    Some((file.len(), file.mtime(), file.mtime_nsec()))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn only_this_projects_store_is_special() {
        let layout = Layout { project: "app".into(), store: Some("app/.cub".into()) };
        let kinds = [
            "app/.cub/ledger/by-task/a.json",
            "app/.cub/ledger/forensics/s",
            "app/.cub/config.json",
            ".cub/tasks.jsonl",
        ]
        .map(|path| layout.kind(Path::new(path)));
        assert_eq!(kinds, [Kind::Record, Kind::Private, Kind::Setting, Kind::Project]);
    }
}
