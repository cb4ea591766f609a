//! The user's list of their projects: a small file for each, so that no two writers meet.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cub_proto::Store;
use cub_proto::v1::Caller;

use crate::base::Project;
use crate::base::files::{paths_in, write_atomic_unsynced};
use crate::model::digest::digest;

fn folder(caller: &Caller) -> Option<PathBuf> {
    Some(Path::new(&caller.user_config_dir).join("projects")).filter(|folder| folder.is_absolute())
}

/// The project's store in the main worktree, which stands for all of them.
pub fn main_store(project: &Project) -> Store {
    let linked = project.shared_repository().filter(|it| it.git_dir != it.common_dir);
    let in_main = linked.and_then(|repository| {
        let inside = project.store().address().strip_prefix(&repository.worktree).ok()?;
        Some(Store::at(&repository.main_worktree()?.join(inside)))
    });
    in_main.filter(|store| store.path().is_dir()).unwrap_or_else(|| project.store().clone())
}

/// A sandbox may refuse it, and the next write from outside then does it.
pub fn remember(project: &Project, caller: &Caller) {
    let store = main_store(project);
    let note = folder(caller).map(|it| it.join(digest(&[&store.address().to_string_lossy()])));
    if let Some(note) = note.filter(|note| !note.exists()) {
        let _ = write_atomic_unsynced(&note, store.address().as_os_str().as_bytes());
    }
}

/// One that is not there is left out and not forgotten, since its disk may come back.
pub fn all(caller: &Caller) -> Vec<Store> {
    let notes = folder(caller).into_iter().flat_map(|folder| paths_in(&folder));
    let stores =
        notes.flat_map(fs_err::read).map(|path| Store::at(OsStr::from_bytes(&path).as_ref()));
    stores.filter(|store| store.path().join(super::tasks::FILE_NAME).is_file()).collect()
}
