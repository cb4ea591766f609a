//! Brings a worktree's commits into the run's branch. The merge is made and checked in the
//! worktree, so the branch only ever moves forward to a commit that has passed.

use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::tree::Status;
use super::{Checkout, Workspace, checkout, name_some};
use crate::run::verdict::{Cause, Setback};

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
    ) -> Result<Merge, Setback> {
        let onto = self.repo.run(&["rev-parse", "--verify", &format!("refs/heads/{branch}")])?;
        if self.repo.is_ancestor(&onto, work) {
            return Ok(Merge { onto, commit: work.to_owned() });
        }
        self.repo.run(&["checkout", "--quiet", "--force", "--detach", &onto])?;
        let command = self.repo.command(&[
            "merge",
            "--quiet",
            "--ff",
            "--no-edit",
            "--no-log",
            "--message",
            message,
            work,
        ]);
        let finished = checkout::run_hooked(command, cancelled)?;
        let conflicts = if finished.succeeded() { Vec::new() } else { self.unmerged()? };
        if conflicts.is_empty() {
            Setback::unless_passed(Cause::Commit, "git merge", finished)?;
            return Ok(Merge { onto, commit: self.repo.run(&["rev-parse", "HEAD"])? });
        }
        let mut output =
            self.repo.run(&["diff", "--no-color", "--no-ext-diff", "--diff-filter=U"])?;
        output.truncate(output.floor_char_boundary(MAX_CONFLICT_BYTES));
        let reason = format!("its changes conflict with {branch} in {}", name_some(&conflicts));
        Err(Setback { output, ..Setback::new(Cause::Conflict, reason) })
    }

    /// Drops a merge that did not land, and goes back to the task's own commits.
    pub fn leave_merge(&self) -> Result<()> {
        self.repo.run(&["checkout", "--quiet", "--force", &self.place.branch, "--"]).map(drop)
    }

    /// Starts merging the branch of an attempt that was sent back, for the agent to finish.
    /// Returns the files in conflict, or `None` if the branch cannot be merged at all.
    pub fn resume_merge(&self, kept: &str) -> Result<Option<Vec<PathBuf>>> {
        let kept = format!("refs/heads/{kept}");
        // It was made on another branch than this run's.
        if self.brings_records(&kept) {
            return Ok(None);
        }
        let _ = self.repo.run(&["merge", "--quiet", "--no-ff", "--no-commit", &kept]);
        self.repo.resolve("MERGE_HEAD").map(|_| self.unmerged()).transpose()
    }

    fn unmerged(&self) -> Result<Vec<PathBuf>> {
        let changes = Status::of(&self.repo)?.changes.into_iter();
        Ok(changes.filter(|change| change.unmerged).map(|change| change.path).collect())
    }
}

impl Checkout {
    /// Moves `branch` forward to the merge. False if the branch has moved since it was made.
    pub fn land(&self, branch: &str, merge: &Merge) -> Result<bool> {
        self.require_no_operation()?;
        let status = Status::of(&self.repo)?;
        checkout::require_branch(&status, branch)?;
        if status.head != merge.onto {
            return Ok(false);
        }
        // A file of the user's that git ignores, such as `.env`, is still the user's.
        let args = [
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            &merge.commit,
        ];
        self.repo.run(&args).map_err(|failure| {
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
