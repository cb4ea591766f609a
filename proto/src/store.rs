//! Finds the `.cub` folder that a command works on.

use std::path::{Path, PathBuf};

use crate::{Failure, Result, disk, env};

const FOLDER: &str = ".cub";

/// The absolute path of a store, which need not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Store(PathBuf);

/// An empty `.git` does not count, for git either. Codex's sandbox can leave one behind.
pub fn is_worktree_root(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.metadata().is_ok_and(|found| {
        if found.is_dir() {
            dot_git.join("HEAD").symlink_metadata().is_ok()
        } else {
            found.len() > 0
        }
    })
}

impl Store {
    /// `CUB_DIR`, else the nearest `.cub` at or above `start`, stopping at the worktree's root.
    pub fn find(start: &Path) -> Result<Self> {
        if let Some(named) = env::path(env::DIR) {
            let store = Self::at(&start.join(&named));
            // Naming the project is an easy slip, and must not start a second backlog in its root.
            let is_project = store.0.join(FOLDER).is_dir() && !store.0.join("tasks.jsonl").exists();
            return if is_project {
                Ok(Self::in_root(&store.0))
            } else if store.0.is_dir() {
                Ok(store)
            } else {
                Err(Failure::not_found(format!(
                    "CUB_DIR names {}, which is not a folder",
                    named.display()
                ))
                .hint("Unset CUB_DIR, or create the store with `cub init`"))
            };
        }
        Self::nearest(start).ok_or_else(|| {
            Failure::not_found(format!("there is no cub project at or above {}", start.display()))
                .hint("Start one with `cub init` in your project's root folder")
        })
    }

    /// The nearest `.cub` at or above `start`, whatever `CUB_DIR` says.
    pub fn nearest(start: &Path) -> Option<Self> {
        for folder in start.ancestors() {
            if folder.join(FOLDER).is_dir() {
                return Some(Self::in_root(folder));
            }
            if is_worktree_root(folder) {
                break;
            }
        }
        None
    }

    /// The store of the project at `root`.
    pub fn in_root(root: &Path) -> Self {
        Self::at(&root.join(FOLDER))
    }

    /// The store at exactly this path. A store that is a symlink keeps its place in its project.
    pub fn at(path: &Path) -> Self {
        let resolved = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => parent.canonicalize().map(|parent| parent.join(name)),
            _ => path.canonicalize(),
        };
        Self(resolved.or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The project's root: the folder that holds the store.
    pub fn root(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// The untracked folder for locks, the spool and run logs.
    pub fn local(&self) -> PathBuf {
        self.0.join("local")
    }

    /// Creates `local/` if needed. It ignores itself, so git never shows it even where
    /// `cub init` has not run. A store that is gone is not brought back.
    pub fn create_local(&self) -> Result<PathBuf> {
        let local = self.local();
        let ignore = local.join(".gitignore");
        if ignore.metadata().map_or(true, |file| file.len() == 0) {
            disk::create_dir(&local)?;
            disk::write(&ignore, "*\n")?;
        }
        Ok(local)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_goes_up_and_stops_at_a_worktree_root() {
        let top = tempfile::tempdir().unwrap();
        for folder in [".cub", "src/deep", "vendor/.git", "vendor/src"] {
            fs_err::create_dir_all(top.path().join(folder)).unwrap();
        }
        fs_err::write(top.path().join("vendor/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
        let found = Store::nearest(&top.path().join("src/deep"));
        assert_eq!(found, Some(Store::in_root(top.path())));
        assert_eq!(Store::nearest(&top.path().join("vendor/src")), None);
    }
}
