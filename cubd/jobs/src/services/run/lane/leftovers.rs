//! Clears the gate of what earlier commits left outside git, which a fresh clone would not have.

use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};

use super::Lane;
use crate::services::run::workspace::{is_build_cache, is_cache};

impl Lane<'_> {
    /// The files and folders that no commit has.
    pub(super) fn outside_git(&self) -> Result<Vec<PathBuf>> {
        let status = self.git.status_with("--ignored=matching --untracked-files=normal", &[])?;
        let untracked = status.changes.into_iter().filter(|change| change.untracked);
        Ok(status.ignored.into_iter().chain(untracked.map(|change| change.path)).collect())
    }

    /// What `setup` made stays, unless that is about to run again: installers leave old packages.
    pub(super) fn remove_leftovers(&self, before_setup: bool) -> Result<()> {
        let (top, from_setup) = (self.git.folder(), self.slot.note().from_setup);
        let stays = |path: &Path| match before_setup {
            true => is_build_cache(top, path),
            false => is_cache(top, path) || from_setup.iter().any(|it| path.starts_with(it)),
        };
        for path in self.outside_git()? {
            if !stays(&path) && !self.run.borrowed.has_any_in(&path) {
                let path = top.join(path).components().collect::<PathBuf>();
                let is_folder = path.symlink_metadata().is_ok_and(|it| it.is_dir());
                if is_folder { disk::remove_dir_all(&path) } else { disk::remove_file(&path) }?;
            }
        }
        Ok(())
    }

    /// Whether what `setup` built may hold the output of a file that `commit` lacks.
    pub(super) fn has_stale_build(&self, commit: &str) -> bool {
        let note = self.slot.note();
        let is_build =
            |path: &Path| !is_cache(self.git.folder(), path) && !self.run.borrowed.has_any_in(path);
        note.from_setup.iter().map(Path::new).any(is_build)
            && !(self.git.differing(&["--diff-filter=D", &note.commit, commit]))
                .is_ok_and(|gone| gone.is_empty())
    }
}
