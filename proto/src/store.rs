//! Finds the `.cub` folder that a command works on.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::{Failure, Result, disk, env};

const FOLDER: &str = ".cub";

/// A store, which need not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Store {
    address: PathBuf,
    private: Option<Private>,
}

/// A store in git's common folder. All worktrees share it, and `git clean` does not reach it.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Private {
    folder: PathBuf,
    /// Runs and outboxes are still each worktree's own.
    local: PathBuf,
}

impl Private {
    fn of(worktree: &Path) -> Option<Self> {
        let (common_dir, name) = place_in_git(worktree)?;
        let folder = Store::private_folder(&common_dir);
        let local = local_in(&folder, &name);
        folder.is_dir().then_some(Self { folder, local })
    }
}

fn local_in(private_folder: &Path, worktree: &OsStr) -> PathBuf {
    private_folder.join("local").with_added_extension(worktree)
}

/// A worktree's common git folder, and git's name for it, which is empty for the main one.
fn place_in_git(worktree: &Path) -> Option<(PathBuf, OsString)> {
    let named_in = |file: &Path, prefix| {
        let line = std::fs::read_to_string(file).ok()?;
        let named = line.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']);
        file.parent()?.join(named).canonicalize().ok()
    };
    let dot_git = worktree.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some((dot_git, OsString::new()));
    }
    let git_dir = named_in(&dot_git, "gitdir: ")?;
    Some(match named_in(&git_dir.join("commondir"), "") {
        Some(common_dir) => (common_dir, git_dir.file_name()?.to_owned()),
        None => (git_dir, OsString::new()),
    })
}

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
            let inner = Self::in_root(&store.address);
            let is_project = inner.path().is_dir() && !store.path().join("tasks.jsonl").exists();
            return if is_project {
                Ok(inner)
            } else if store.path().is_dir() {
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
                return Some(Self::in_root(folder)).filter(Self::is_private);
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
        let address =
            resolved.or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned());
        // It comes before a `.cub` that a pull may bring, so that no task drops out of sight.
        let private = address.parent().filter(|_| address.ends_with(FOLDER)).and_then(Private::of);
        Self { address, private }
    }

    /// As [`Self::at`], for a path with no link above it, in a repository that has no private store.
    pub fn tracked_at(path: &Path) -> Self {
        Self { address: path.to_owned(), private: None }
    }

    /// Where the repository with this common folder keeps a private store.
    pub fn private_folder(common_dir: &Path) -> PathBuf {
        common_dir.join("cub/private")
    }

    pub fn is_private(&self) -> bool {
        self.private.is_some()
    }

    /// Its place in its project, from which [`Self::at`] finds it again.
    pub fn address(&self) -> &Path {
        &self.address
    }

    /// The folder that holds its files: its address, unless it is private.
    pub fn path(&self) -> &Path {
        self.private.as_ref().map_or(&self.address, |private| &private.folder)
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        self.address.parent().unwrap_or(&self.address)
    }

    /// The untracked folder for locks, the spool and run logs.
    pub fn local(&self) -> PathBuf {
        self.private.as_ref().map_or_else(|| self.address.join("local"), |it| it.local.clone())
    }

    /// In a private store, [`Self::local`] as the worktree with this name has it.
    pub fn private_local_of(&self, worktree: &str) -> Option<PathBuf> {
        Some(local_in(&self.private.as_ref()?.folder, worktree.as_ref()))
    }

    /// Where `cub-hook` leaves a second copy of an event, out of reach of `git clean` and
    /// `git worktree remove`, and this worktree's name. The project's worktrees share that folder.
    pub fn spare_outbox(&self) -> Option<(PathBuf, String)> {
        let worktree = self.root().ancestors().find(|folder| is_worktree_root(folder))?;
        let (common_dir, name) = place_in_git(worktree)?;
        let folder = common_dir.join("cub/outbox").join(self.address.strip_prefix(worktree).ok()?);
        Some((folder, name.to_string_lossy().into_owned()))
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
