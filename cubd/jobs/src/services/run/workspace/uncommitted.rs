//! What an attempt leaves that no commit of the project holds: ignored files, stashes, a
//! bisection, and work inside submodules.

use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};
use walkdir::WalkDir;

use super::Workspace;
use crate::base::git::{Git, Status};

/// Room for settings and results, but not for dependencies or build output.
const MAX_IGNORED_BYTES: u64 = 10 << 20;
/// The least that a file or folder counts for, which also bounds how many are looked at.
const BLOCK_BYTES: u64 = 4096;

/// What tools make for themselves, beside the folders that have a `CACHEDIR.TAG`.
const CACHES: [&str; 4] = [".venv", "__pycache__", "node_modules", ".egg-info"];
/// Where builds put what the next build makes again.
const BUILD_FOLDERS: [&str; 8] =
    [".gradle", ".next", ".nuxt", "_build", "build", "dist", "obj", "target"];

#[derive(Default)]
pub struct Ignored {
    pub moved: Vec<PathBuf>,
    /// Too large to move, or part of a folder that was there before. None is a build's output.
    pub left: Vec<PathBuf>,
}

impl Workspace {
    /// The ignored files and folders that the attempt made, less the caches that keep a lane warm.
    pub fn new_ignored_files(&self, status: &Status) -> Vec<PathBuf> {
        let mut paths = status.ignored.clone();
        paths.retain(|path| self.is_work(path) && !is_cache(self.git.folder(), path));
        paths
    }

    /// Whether the attempt wrote to a file that was there before it, and that no commit takes.
    fn has_edited(&self, path: &Path) -> bool {
        let top = self.git.folder();
        let written = top.join(path).symlink_metadata().and_then(|file| file.modified());
        written.is_ok_and(|time| self.place.foreign.was_noted_before(time))
            && !self.is_work(path)
            && !is_cache(top, path)
    }

    /// Moves the attempt's ignored files to `folder`, as far as there is room. They include its
    /// edits of `copies`, which the next attempt gets anew.
    pub(super) fn move_ignored(
        &self,
        status: &Status,
        copies: &[PathBuf],
        folder: &Path,
    ) -> Result<Ignored> {
        let (mut ignored, mut room) = (Ignored::default(), MAX_IGNORED_BYTES);
        let edited = copies.iter().filter(|path| self.has_edited(path)).cloned();
        for path in edited.chain(self.new_ignored_files(status)) {
            match room_after(self.git.folder().join(&path), room) {
                Some(left) => {
                    self.move_out(&path, folder)?;
                    room = left;
                    ignored.moved.push(path);
                }
                None if is_build_folder(&path) => {}
                None => ignored.left.push(path),
            }
        }
        let earlier =
            status.ignored.iter().filter(|path| self.layout.is_work(path) && !self.is_work(path));
        ignored.left.extend(earlier.flat_map(|folder| self.new_in(folder)));
        // An editor that replaces a copy makes it both edited and new.
        ignored.left.sort();
        ignored.left.dedup();
        Ok(ignored)
    }

    /// What the attempt added to a foreign folder.
    fn new_in(&self, folder: &Path) -> Vec<PathBuf> {
        let top = self.git.folder();
        let mut walk =
            WalkDir::new(top.join(folder)).follow_root_links(false).sort_by_file_name().into_iter();
        let mut found = Vec::new();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let path = entry.path().strip_prefix(top).unwrap_or(folder);
            let is_folder = entry.file_type().is_dir();
            let is_remade = is_folder && (is_build_folder(path) || is_cache(top, path));
            let is_new = entry.depth() > 0
                && entry.metadata().is_ok_and(|it| self.place.foreign.is_older_than(&it));
            if is_new && !is_remade {
                found.push(path.to_owned());
            }
            if is_folder && (is_new || is_remade) {
                walk.skip_current_dir();
            }
        }
        found
    }

    /// The commits of the stashes that were made on this branch. All worktrees share one list.
    pub fn stashes(&self) -> Result<Vec<String>> {
        let list = self.git.stashes()?;
        let made_here = format!(" {}: ", self.place.branch);
        let stashes = list.lines().filter(|line| line.contains(&made_here));
        Ok(stashes.filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect())
    }

    /// An agent that is ended in the middle of a git command leaves its lock. In the checkout, that
    /// may be the user's.
    pub fn remove_stale_locks(&self) -> Result<()> {
        if self.place.worktree.is_some() && self.exists() {
            let index_lock = self.git.own_file("index.lock")?;
            let _ = disk::remove_file(&index_lock.with_file_name("HEAD.lock"));
            let _ = disk::remove_file(&index_lock);
        }
        Ok(())
    }

    pub fn is_bisecting(&self) -> Result<bool> {
        Ok(self.git.own_file("BISECT_LOG")?.exists())
    }

    /// Leaves the files and `HEAD` as they are.
    pub fn quit_bisecting(&self) -> Result<()> {
        self.git.change("bisect reset HEAD", &[]).map(drop)
    }

    /// The submodules that have changed since the attempt began, in a way that no remote has.
    pub fn submodules_with_work(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.git.differing(&["--ignore-submodules=none", &self.place.base])?;
        paths.retain(|path| {
            let inner = Git::in_checkout(&self.git.folder().join(path));
            // One that git cannot look into may hold work.
            let finds = |words| !inner.ask(words, &[]).is_ok_and(|found| found.is_empty());
            inner.folder().join(".git").exists()
                && (finds("status --porcelain --untracked-files=normal")
                    || finds("rev-list -1 HEAD --not --remotes --"))
        });
        Ok(paths)
    }
}

/// Whether `path`, in the worktree at `top`, is packages or a tool's own cache.
pub fn is_cache(top: &Path, path: &Path) -> bool {
    path.iter().any(|name| CACHES.iter().any(|it| name.to_string_lossy().ends_with(it)))
        || is_build_cache(top, path)
}

/// Such as Cargo's `target`, which its tool keeps true. A virtualenv may have the same tag.
pub fn is_build_cache(top: &Path, path: &Path) -> bool {
    let has = |folder: &Path, name| top.join(folder).join(name).exists();
    path.ancestors().any(|folder| has(folder, "CACHEDIR.TAG") && !has(folder, "pyvenv.cfg"))
}

fn is_build_folder(path: &Path) -> bool {
    BUILD_FOLDERS.iter().any(|name| path.ends_with(name))
}

/// What is left of `room` with this file or folder in it, if it fits.
fn room_after(path: PathBuf, room: u64) -> Option<u64> {
    let mut files = WalkDir::new(path).follow_root_links(false).into_iter();
    files.try_fold(room, |room, file| {
        room.checked_sub(file.ok()?.metadata().ok()?.len().max(BLOCK_BYTES))
    })
}
