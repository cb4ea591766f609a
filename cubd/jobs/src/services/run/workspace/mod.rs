//! The place where one attempt works, and what becomes of its changes: committed, merged, or
//! kept on a branch and cleared away.

mod checkout;
mod clear;
mod merge;
mod nested;
mod own_work;
mod records;
mod ticks;
mod tree;
mod uncommitted;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::Result;
use serde::{Deserialize, Serialize};

pub use checkout::{Checkout, name_some};
pub use merge::Landing;
pub use own_work::commits_in;
pub use tree::RECORDS;
pub use uncommitted::{is_build_cache, is_cache};

use super::verdict::{Cause, NotDone};
use crate::base::git::{Git, Status};
use tree::{Foreign, Kind, Layout};

/// What must be remembered of a workspace to clean up after it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    /// Its lane. `None` when the attempt works in the run's own checkout.
    pub worktree: Option<PathBuf>,
    /// The branch that the agent is on.
    pub branch: String,
    /// The commit that its work starts from.
    pub base: String,
    foreign: Foreign,
}

pub struct Workspace {
    pub place: Place,
    git: Git,
    layout: Layout,
}

impl Workspace {
    /// Works in the checkout itself, which must be on `branch`.
    pub fn in_place(checkout: &Checkout, branch: &str) -> Result<Self> {
        let status = checkout.git.status()?;
        checkout::require_branch(&status, branch)?;
        let foreign = Foreign::note(&checkout.git, &status);
        let place = Place { worktree: None, branch: status.branch, base: status.head, foreign };
        Ok(Self::reopen(checkout, place))
    }

    /// Plans to work in the lane at `folder`, on a new branch from `base`.
    pub fn in_lane(
        checkout: &Checkout,
        base: String,
        branch: &str,
        folder: PathBuf,
    ) -> Result<Self> {
        let branch = checkout.git.unused_branch(branch)?;
        let place = Place { worktree: Some(folder), branch, base, foreign: Foreign::default() };
        Ok(Self::reopen(checkout, place))
    }

    pub fn reopen(checkout: &Checkout, place: Place) -> Self {
        let git = place.worktree.as_deref().map_or_else(|| checkout.git.clone(), Git::in_checkout);
        Self { place, git, layout: checkout.layout.clone() }
    }

    /// Counts what is uncommitted now, such as a script's files, as not the agent's work.
    pub fn restart_from_here(&mut self) -> Result<()> {
        let status = self.git.status()?;
        self.place.foreign = Foreign::note(&self.git, &status);
        self.place.base = status.head;
        Ok(())
    }

    /// The project's root within the workspace.
    pub fn folder(&self) -> PathBuf {
        self.layout.root_in(&self.git)
    }

    /// In a large repository this is what takes time, so steps that change nothing share one.
    pub fn status(&self) -> Result<Status> {
        self.git.status()
    }

    /// A worktree's own copy of the task file, if the agent has edited it.
    pub fn edited_task_file(&self, run_branch: &str) -> Result<Option<PathBuf>> {
        let (Some(worktree), Some(store)) = (&self.place.worktree, &self.layout.store) else {
            return Ok(None);
        };
        let file = store.join("tasks.jsonl");
        let differs_from = |commit: &str| {
            let values = [commit, "--", &file.to_string_lossy()];
            self.git.ask_if("--literal-pathspecs diff --quiet", &values).map(|same| same.is_none())
        };
        let edited =
            differs_from(&self.place.base)? && differs_from(&self.merged_base(run_branch)?)?;
        Ok(edited.then(|| worktree.join(file)))
    }

    fn is_work(&self, path: &Path) -> bool {
        self.layout.is_work(path) && !self.place.foreign.contains(&self.git, path)
    }

    /// Whether the agent has neither committed nor begun a merge, which spares many questions to git.
    fn is_at_base(&self, status: &Status) -> Result<bool> {
        Ok(status.head == self.place.base && !self.git.own_file("MERGE_HEAD")?.exists())
    }

    /// Stages the agent's changes and nothing else. Returns whether there are any.
    fn stage_work(&self, status: &Status) -> Result<bool> {
        let (work, others): (Vec<_>, Vec<_>) =
            status.changes.iter().partition(|change| self.is_work(&change.path));
        let staged = others.iter().filter(|change| change.staged || change.unmerged);
        self.git.unstage(&staged.map(|change| change.path.clone()).collect::<Vec<_>>())?;
        // After `git rm --cached`, a file that git ignores is meant to stay out.
        let ignored = HashSet::<&Path>::from_iter(status.ignored.iter().map(PathBuf::as_path));
        let is_dropped = |path: &Path| path.ancestors().any(|part| ignored.contains(part));
        let work = work.iter().filter(|it| !(it.nested || it.staged && is_dropped(&it.path)));
        self.git.stage(&Vec::from_iter(work.map(|change| change.path.clone())))?;
        // The runner keeps the records in the main checkout, so a worktree's must not be merged.
        if self.place.worktree.is_some() && !self.has_records_of_others(status)? {
            let staged = self.git.differing(&["--cached", &self.place.base])?;
            let (work, records): (Vec<_>, Vec<_>) =
                staged.into_iter().partition(|path| self.layout.is_work(path));
            self.git.restore(&self.place.base, &records)?;
            if status.head == self.place.base {
                return Ok(!work.is_empty());
            }
        }
        Ok(self.git.ask_if("diff --cached --quiet", &[])?.is_none())
    }

    /// Commits what the agent left uncommitted, and returns the resulting commit.
    /// `conflicts` are the files of a merge that it was to finish. If a hook fixes files and
    /// refuses the commit, as formatters do, it commits once more.
    pub fn commit(
        &mut self,
        status: &Status,
        run_branch: &str,
        message: &str,
        conflicts: Option<&[PathBuf]>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<String, NotDone> {
        let refuse = |reason: String| Err(NotDone::new(Cause::Commit, reason));
        if status.branch != self.place.branch {
            return refuse(format!("the agent left the branch {}", self.place.branch));
        }
        if status.head.is_empty() || !self.git.is_ancestor(&self.place.base, &status.head)? {
            return refuse("the agent rewrote commits that were there before it".into());
        }
        let unmerged =
            status.changes.iter().filter(|change| change.unmerged).map(|change| &change.path);
        let mut marked: Vec<_> = unmerged.chain(conflicts.unwrap_or_default()).cloned().collect();
        marked.dedup();
        marked.retain(|path| merge::has_markers(&self.git.folder().join(path)));
        if !marked.is_empty() {
            return refuse(format!("conflict markers remain in {}", name_some(&marked)));
        }
        self.git.quit_operation()?;
        if self.place.worktree.is_some() && !self.is_at_base(status)? {
            self.place.base = self.merged_base(run_branch)?;
        }
        if self.place.worktree.is_some() && self.has_records_of_others(status)? {
            let reason = "the agent merged another branch, whose changes to cub's tasks or ledger cannot land from a lane";
            return Err(NotDone::new(Cause::Commit, reason)
                .hint(format!("If the task needs that branch, merge it into {run_branch} first")));
        }
        let staged = self.stage_work(status)?;
        let tree = self.git.change("write-tree", &[])?;
        let mut committed = self.commit_staged(staged, message, cancelled);
        if committed.as_ref().is_err_and(|not_done| not_done.cause == Cause::Commit) {
            let staged = self.stage_work(&self.git.status()?)?;
            if self.git.change("write-tree", &[])? != tree {
                committed = self.commit_staged(staged, message, cancelled);
            }
        }
        committed?;
        Ok(self.git.ask("rev-parse HEAD", &[])?)
    }

    fn commit_staged(
        &self,
        has_changes: bool,
        message: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<(), NotDone> {
        if !has_changes && self.git.resolve("MERGE_HEAD")?.is_none() {
            return Ok(());
        }
        let finished =
            self.git.change_watched("commit --quiet --message", &[message], cancelled)?;
        NotDone::unless_passed(Cause::Commit, "git commit", finished).map_err(|not_done| NotDone {
            hints: checkout::refusal_hints(&self.git, message),
            ..not_done
        })
    }

    /// An agent in a worktree may merge the run's branch. What that brings in is not its work, and
    /// putting the records back to the old base would undo other tasks' closes.
    fn merged_base(&self, run_branch: &str) -> Result<String> {
        let (theirs, merging) =
            (format!("refs/heads/{run_branch}"), self.git.resolve("MERGE_HEAD")?);
        let tips = Vec::from_iter([&theirs, "HEAD"].into_iter().chain(merging.as_deref()));
        Ok(match self.git.merge_base(&tips)? {
            Some(shared) if self.git.is_ancestor(&self.place.base, &shared)? => shared,
            _ => self.place.base.clone(),
        })
    }

    /// The project's files that differ between two commits.
    pub fn files_between(&self, older: &str, newer: &str) -> Result<Vec<PathBuf>> {
        let mut paths = self.git.between(older, newer)?.paths.clone();
        paths.retain(|path| self.layout.is_work(path));
        Ok(paths)
    }

    /// Whether one of these is the store's configuration or a script of it.
    pub fn touches_settings(&self, paths: &[PathBuf]) -> bool {
        paths.iter().any(|path| {
            self.layout.kind(path) == Kind::Setting && path.extension().is_none_or(|it| it != "md")
        })
    }
}
