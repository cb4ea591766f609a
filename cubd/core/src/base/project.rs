//! One store, with the caches that its capabilities keep.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use cub_proto::v1::{Caller, FileAction, FileChange};
use cub_proto::{Failure, Result, Store};

use crate::base::config::{Config, FORMAT_VERSION};
use crate::base::files::FileLock;
use crate::base::git::{Git, Repository, Sibling, sparse};
use crate::base::locked;

pub struct Project {
    store: Store,
    /// It is served by the shared daemon, which has none of its callers' credentials.
    pub is_shared: bool,
    last_repository: Mutex<Option<Repository>>,
    caches: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

/// Proof that no other process or thread is writing the store. It is not reentrant.
pub struct WriteLock {
    _store: FileLock,
}

impl Project {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            is_shared: false,
            last_repository: Mutex::default(),
            caches: Mutex::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The folder that holds the store.
    pub fn root(&self) -> &Path {
        self.store.root()
    }

    /// A path under `.cub/`.
    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.store.path().join(inside)
    }

    /// The name of the root folder, as the main checkout has it.
    pub fn name(&self) -> String {
        let is_linked = self.root().join(".git").is_file();
        let main = is_linked.then(|| self.repository()?.main_worktree()).flatten();
        let root = main.as_deref().unwrap_or(self.root());
        root.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// How to show `path` to a user: from the root, where it is beneath it.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(self.root()).unwrap_or(path).display().to_string()
    }

    /// `path` from the project's root, if it names a file of the project and not of its store.
    /// A relative one starts at the root.
    pub fn own_file(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for part in self.root().join(path).components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                part => plain.push(part),
            }
        }
        if !plain.starts_with(self.root()) {
            // The agent may have reached the project through a symlink, and the file may be gone.
            let (folder, real) =
                plain.ancestors().find_map(|folder| Some((folder, folder.canonicalize().ok()?)))?;
            plain =
                real.components().chain(plain.strip_prefix(folder).ok()?.components()).collect();
        }
        let relative = plain.strip_prefix(self.root()).ok()?;
        let is_ours = plain.starts_with(self.store().path()) || relative.starts_with(".git");
        Some(relative.to_string_lossy().into_owned())
            .filter(|relative| !is_ours && !relative.is_empty())
    }

    pub fn file_change(&self, path: &Path, action: FileAction, detail: &str) -> FileChange {
        FileChange { path: self.relative(path), action: action.into(), detail: detail.to_owned() }
    }

    pub fn git(&self) -> Git {
        Git::at(self.root())
    }

    pub fn repository(&self) -> Option<Repository> {
        Repository::containing(self.root())
    }

    /// The repository whose worktrees share a journal with this one, even if git does not run here.
    pub fn shared_repository(&self) -> Option<Repository> {
        let mut known = locked(&self.last_repository);
        let found = Repository::sharing_with(self.root());
        // What is spent in a worktree still counts if that is removed meanwhile.
        let is_left =
            |it: &Repository| it.common_dir.exists() && !it.worktree.join(".git").exists();
        if found != *known && !known.as_ref().is_some_and(is_left) {
            *known = found;
        }
        known.clone()
    }

    pub fn siblings(&self) -> Vec<Sibling> {
        self.shared_repository().map(|it| it.siblings(&self.store)).unwrap_or_default()
    }

    /// The settings as this caller sees them. `Caller::default()` gives the project's alone.
    pub fn config(&self, caller: &Caller) -> Result<Config> {
        Config::load(&self.store, caller)
    }

    /// This project's one value of a capability's cache type, made on first use.
    pub fn cache<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut caches = locked(&self.caches);
        let cache = caches.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(cache).downcast().unwrap_or_default()
    }

    /// Takes the lock that every write of a tracked file needs. Read again after taking it.
    pub fn lock(&self) -> Result<WriteLock> {
        sparse::require_checked_out(self.store.path())?;
        let own = self.store.create_local()?.join("write.lock");
        // Each worktree has a `local/` of its own, even where they share the store.
        let lock =
            FileLock::acquire(if self.store.is_private() { self.store.path() } else { &own })?;
        let version: u32 = self.config(&Caller::default())?.get("format_version")?;
        if version > FORMAT_VERSION {
            return Err(Failure::conflict(format!(
                "this project is in format {version}, and this cub writes format {FORMAT_VERSION}"
            ))
            .hint("Upgrade cub. Nothing was changed"));
        }
        Ok(WriteLock { _store: lock })
    }
}
