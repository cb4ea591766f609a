//! Merges outside the gate: earlier work into a lane, and checked work into the user's checkout.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::{Checkout, Workspace, checkout};
use crate::base::git::Status;

pub enum Landing {
    Done,
    /// Someone has committed since the merge was made.
    BranchMoved,
    /// The user has changes of their own in these files.
    InTheWay(Vec<PathBuf>),
}

impl Workspace {
    /// Starts merging the branch of an attempt that was sent back, for the agent to finish.
    /// Returns the files in conflict, or `None` if the branch cannot be merged at all.
    pub fn resume_merge(&self, kept: &str) -> Result<Option<Vec<PathBuf>>> {
        let kept = format!("refs/heads/{kept}");
        // It is gone, or was made on another branch than this run's.
        if self.git.resolve(&kept)?.is_none() || self.brings_records(&kept)? {
            return Ok(None);
        }
        // Conflicts fail it too. If it did not begin, the agent is told of the branch instead.
        let words = "merge --quiet --no-ff --no-commit --no-squash --no-verify-signatures";
        let _ = self.git.change(words, &[&kept]);
        self.git.resolve("MERGE_HEAD")?.map(|_| self.git.unmerged()).transpose()
    }
}

impl Checkout {
    /// Moves `branch` forward from `onto` to `commit`.
    pub fn land(&self, branch: &str, onto: &str, commit: &str) -> Result<Landing> {
        self.land_with("", branch, onto, commit)
    }

    /// For a caller that has locked the tasks, for which a hook's `cub` would wait for ever.
    pub fn land_without_hooks(&self, branch: &str, onto: &str, commit: &str) -> Result<Landing> {
        self.land_with("-c core.hooksPath=/dev/null", branch, onto, commit)
    }

    /// The user's uncommitted work in files that differ between the two commits.
    pub fn work_in_the_way(&self, onto: &str, commit: &str) -> Result<Vec<PathBuf>> {
        let mut paths = self.in_the_way(self.git.status()?, onto, commit)?;
        paths.retain(|path| self.layout.is_work(path));
        Ok(paths)
    }

    fn in_the_way(&self, status: Status, onto: &str, commit: &str) -> Result<Vec<PathBuf>> {
        let diff = self.git.between(onto, commit)?;
        let changed = HashSet::<&Path>::from_iter(diff.paths.iter().map(PathBuf::as_path));
        let mut paths = Vec::from_iter(status.changes.into_iter().map(|change| change.path));
        paths.retain(|path| path.ancestors().any(|part| changed.contains(part)));
        Ok(paths)
    }

    fn land_with(&self, options: &str, branch: &str, onto: &str, commit: &str) -> Result<Landing> {
        self.require_no_operation()?;
        let status = self.git.status()?;
        checkout::require_branch(&status, branch)?;
        if status.head != onto {
            return Ok(Landing::BranchMoved);
        }
        // Git itself would bring back a file that the user has deleted.
        let in_the_way = self.in_the_way(status, onto, commit)?;
        if !in_the_way.is_empty() {
            return Ok(Landing::InTheWay(in_the_way));
        }
        // A file of the user's that git ignores, such as `.env`, is still the user's.
        let words = "merge --quiet --ff-only --commit --no-squash --no-verify-signatures \
                     --no-autostash --no-overwrite-ignore";
        let Err(failure) = self.git.change(&format!("{options} {words}"), &[commit]) else {
            return Ok(Landing::Done);
        };
        let mut added = self.git.between(onto, commit)?.added.clone();
        added.retain(|path| self.git.folder().join(path).symlink_metadata().is_ok());
        if added.is_empty() { Err(failure) } else { Ok(Landing::InTheWay(added)) }
    }
}

pub(super) fn has_markers(path: &Path) -> bool {
    let bytes = fs_err::read(path).unwrap_or_default();
    let has =
        |marker: &[u8]| bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(marker));
    has(b"<<<<<<< ") && has(b">>>>>>> ")
}
