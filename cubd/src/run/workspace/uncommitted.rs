//! What an attempt leaves that no commit of the project holds: ignored files, stashes, a
//! bisection, and work inside submodules.

use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::Workspace;
use super::tree::{self, Status};
use crate::branches::Repo;

/// Room for settings and results, but not for dependencies or build output.
const MAX_IGNORED_BYTES: u64 = 10 << 20;
/// The least that a file or folder counts for, which also bounds how many are looked at.
const BLOCK_BYTES: u64 = 4096;

#[derive(Default)]
pub struct Ignored {
    pub moved: Vec<PathBuf>,
    pub too_large: Vec<PathBuf>,
}

impl Workspace {
    /// Moves the attempt's ignored files to `folder`, as far as there is room.
    pub fn move_ignored(&self, folder: &Path) -> Result<Ignored> {
        let (mut ignored, mut room) = (Ignored::default(), MAX_IGNORED_BYTES);
        for path in Status::of(&self.repo)?.ignored.into_iter().filter(|path| self.is_work(path)) {
            match room_after(self.repo.top().join(&path), room) {
                Some(left) => {
                    self.move_out(&path, folder)?;
                    room = left;
                    ignored.moved.push(path);
                }
                None => ignored.too_large.push(path),
            }
        }
        Ok(ignored)
    }

    /// The commits of the stashes that were made on this branch. All worktrees share one list.
    pub fn stashes(&self) -> Vec<String> {
        let list = self.repo.run(&["stash", "list", "--no-show-signature", "--format=%H %gs"]);
        let made_here = format!(" {}: ", self.place.branch);
        let list = list.unwrap_or_default();
        let stashes = list.lines().filter(|line| line.contains(&made_here));
        stashes.filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect()
    }

    pub fn is_bisecting(&self) -> bool {
        self.repo.run(&["bisect", "log"]).is_ok()
    }

    /// Leaves the files and `HEAD` as they are.
    pub fn quit_bisecting(&self) -> Result<()> {
        self.repo.run(&["bisect", "reset", "HEAD"]).map(drop)
    }

    /// The submodules that have changed since the attempt began, in a way that no remote has.
    pub fn submodules_with_work(&self) -> Result<Vec<PathBuf>> {
        let mut paths =
            tree::differing(&self.repo, &["--ignore-submodules=none", &self.place.base])?;
        paths.retain(|path| {
            let inner = Repo::at(&self.repo.top().join(path));
            let finds = |args: &[&str]| !inner.run(args).is_ok_and(|found| found.is_empty());
            inner.top().join(".git").exists()
                && (finds(&["status", "--porcelain", "--untracked-files=normal"])
                    || finds(&["rev-list", "-1", "HEAD", "--not", "--remotes", "--"]))
        });
        Ok(paths)
    }
}

/// What is left of `room` with this file or folder in it, if it fits.
fn room_after(path: PathBuf, mut room: u64) -> Option<u64> {
    let mut pending = vec![path];
    while let Some(path) = pending.pop() {
        let file = path.symlink_metadata().ok()?;
        room = room.checked_sub(file.len().max(BLOCK_BYTES))?;
        if file.is_dir() {
            pending.extend(fs_err::read_dir(&path).ok()?.flatten().map(|entry| entry.path()));
        }
    }
    Some(room)
}
