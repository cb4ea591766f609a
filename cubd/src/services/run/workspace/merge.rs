//! Brings a worktree's commits into the run's branch. The merge is made and checked in the
//! worktree, so the branch only ever moves forward to a commit that has passed.

use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::{Checkout, Workspace, checkout, name_some};
use crate::services::run::verdict::{Cause, NotDone};

const MAX_CONFLICT_BYTES: usize = 8000;

/// A merge that is ready to land.
pub struct Merge {
    /// Where the run's branch was.
    pub onto: String,
    pub commit: String,
}

impl Workspace {
    /// Merges `work` into the tip of `branch`, and leaves the result in the worktree.
    pub fn merge_onto(
        &self,
        branch: &str,
        work: &str,
        message: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Merge, NotDone> {
        let onto = self.git.ask("rev-parse --verify", &[&format!("refs/heads/{branch}")])?;
        if self.git.is_ancestor(&onto, work)? {
            return Ok(Merge { onto, commit: work.to_owned() });
        }
        self.git.change("checkout --quiet --force --detach", &[&onto])?;
        let words = "merge --quiet --ff --no-edit --no-log --message";
        let finished = self.git.change_watched(words, &[message, work], cancelled)?;
        let conflicts = if finished.succeeded() { Vec::new() } else { self.unmerged()? };
        if conflicts.is_empty() {
            NotDone::unless_passed(Cause::Commit, "git merge", finished)?;
            return Ok(Merge { onto, commit: self.git.ask("rev-parse HEAD", &[])? });
        }
        let mut output = self.git.ask("diff --no-color --no-ext-diff --diff-filter=U", &[])?;
        output.truncate(output.floor_char_boundary(MAX_CONFLICT_BYTES));
        let reason = format!("its changes conflict with {branch} in {}", name_some(&conflicts));
        Err(NotDone { output, ..NotDone::new(Cause::Conflict, reason) })
    }

    /// Drops a merge that did not land, and goes back to the task's own commits.
    pub fn leave_merge(&self) -> Result<()> {
        self.git.change("checkout --quiet --force", &[&self.place.branch, "--"]).map(drop)
    }

    /// Starts merging the branch of an attempt that was sent back, for the agent to finish.
    /// Returns the files in conflict, or `None` if the branch cannot be merged at all.
    pub fn resume_merge(&self, kept: &str) -> Result<Option<Vec<PathBuf>>> {
        let kept = format!("refs/heads/{kept}");
        // It is gone, or was made on another branch than this run's.
        if self.git.resolve(&kept)?.is_none() || self.brings_records(&kept)? {
            return Ok(None);
        }
        // Conflicts fail it too. If it did not begin, the agent is told of the branch instead.
        let _ = self.git.change("merge --quiet --no-ff --no-commit", &[&kept]);
        self.git.resolve("MERGE_HEAD")?.map(|_| self.unmerged()).transpose()
    }

    fn unmerged(&self) -> Result<Vec<PathBuf>> {
        let changes = self.git.status()?.changes.into_iter();
        Ok(changes.filter(|change| change.unmerged).map(|change| change.path).collect())
    }
}

impl Checkout {
    /// Moves `branch` forward to the merge. False if the branch has moved since it was made.
    pub fn land(&self, branch: &str, merge: &Merge) -> Result<bool> {
        self.require_no_operation()?;
        let status = self.git.status()?;
        checkout::require_branch(&status, branch)?;
        if status.head != merge.onto {
            return Ok(false);
        }
        // A file of the user's that git ignores, such as `.env`, is still the user's.
        let words = "merge --quiet --ff-only --no-autostash --no-overwrite-ignore";
        self.git.change(words, &[&merge.commit]).map_err(|failure| {
            failure.hint("Commit or stash your changes, then run `cub run` again")
        })?;
        Ok(true)
    }
}

pub(super) fn has_markers(path: &Path) -> bool {
    let bytes = fs_err::read(path).unwrap_or_default();
    let has =
        |marker: &[u8]| bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(marker));
    has(b"<<<<<<< ") && has(b">>>>>>> ")
}
