//! Spares `git status` its look at each file of a large ledger, which is most of its time there.

use cub_proto::Result;

use super::FOLDER;
use super::summary::{Cache, TOO_YOUNG, stamp};
use crate::base::files::cached::hash;
use crate::base::files::{read_optional, write_atomic_unsynced};
use crate::base::git::{Change, Repository};
use crate::base::{Project, locked};

/// A rule that ignores the entries, and as a comment the [`state`] in which git last found none changed.
const FILE: &str = "ledger-unchanged.txt";

/// As [`Repository::changes`]. Ask within `Ledger::with_summary`, which vouches for the entries.
pub fn uncommitted(
    project: &Project,
    repository: &Repository,
    options: &str,
) -> Result<Vec<Change>> {
    let (folder, file) = (project.path(FOLDER), project.store().local().join(FILE));
    let (Some((state, files)), Ok(folder)) = (
        state(project, repository).filter(|_| !project.store().is_private()),
        folder.strip_prefix(&repository.worktree),
    ) else {
        return repository.changes(options);
    };
    let escaped = folder
        .to_string_lossy()
        .replace('\\', r"\\")
        .replace('*', r"\*")
        .replace('?', r"\?")
        .replace('[', r"\[");
    let rules = format!("# {state:x}\n/{escaped}/\n").into_bytes();
    if read_optional(&file).is_ok_and(|known| known.is_some_and(|known| known == rules)) {
        return repository.changes_outside(folder, files, &file, options);
    }
    let changes = repository.changes(options)?;
    // Git lists an untracked folder in place of its files.
    if !changes.iter().any(|it| it.path.starts_with(folder) || folder.starts_with(&it.path)) {
        let _ = write_atomic_unsynced(&file, &rules);
    }
    Ok(changes)
}

/// What stands for the entries, git's index and HEAD, and how many entries have files. `None` if stamps
/// cannot vouch for them.
fn state(project: &Project, repository: &Repository) -> Option<(u64, u32)> {
    let summary = locked(&project.cache::<Cache>().0).clone()?;
    let of_git = |name| stamp(&repository.git_dir.join(name)).filter(|&it| it != TOO_YOUNG);
    let state = (summary.folder, summary.files, of_git("index")?, of_git("logs/HEAD")?);
    summary.has_same_files(project).then(|| (hash(state), summary.totals.entries_in_files))
}
