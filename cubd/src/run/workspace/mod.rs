//! The place where one attempt works, and what becomes of its changes: committed, merged, or
//! kept on a branch and cleared away.

mod aside;
mod checkout;
mod merge;
mod nested;
mod own_work;
mod records;
mod tree;
mod uncommitted;

use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};
use serde::{Deserialize, Serialize};

pub use checkout::{Checkout, name_some};

use super::verdict::{Cause, Setback};
use crate::branches::Repo;
use tree::{Foreign, Kind, Layout, Status};

/// What must be remembered of a workspace to clean up after it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    /// `None` when the attempt works in the run's own checkout.
    pub worktree: Option<PathBuf>,
    /// The branch that the agent is on.
    pub branch: String,
    /// The commit that its work starts from.
    pub base: String,
    foreign: Foreign,
}

pub struct Workspace {
    pub place: Place,
    repo: Repo,
    layout: Layout,
}

impl Workspace {
    /// Works in the checkout itself, which must be on `branch`.
    pub fn in_place(checkout: &Checkout, branch: &str) -> Result<Self> {
        let status = Status::of(&checkout.repo)?;
        checkout::require_branch(&status, branch)?;
        let foreign = Foreign::note(&checkout.repo, &status);
        Ok(Self::reopen(
            checkout,
            Place { worktree: None, branch: status.branch, base: status.head, foreign },
        ))
    }

    /// Plans a worktree at `folder`, on a new branch from the tip of `from`.
    pub fn plan_worktree(
        checkout: &Checkout,
        from: &str,
        branch: &str,
        folder: PathBuf,
    ) -> Result<Self> {
        let base = checkout.repo.run(&["rev-parse", "--verify", &format!("refs/heads/{from}")])?;
        let branch = checkout.repo.unused_branch(branch);
        Ok(Self::reopen(
            checkout,
            Place { worktree: Some(folder), branch, base, foreign: Foreign::default() },
        ))
    }

    pub fn create_worktree(&self, checkout: &Checkout) -> Result<()> {
        // git would follow any link.
        disk::destination(self.repo.top())?;
        let folder = self.repo.top().to_string_lossy();
        checkout.repo.run(&[
            "worktree",
            "add",
            "--quiet",
            "-b",
            &self.place.branch,
            &folder,
            &self.place.base,
        ])?;
        disk::create_dir_all(&self.folder())
    }

    pub fn reopen(checkout: &Checkout, place: Place) -> Self {
        let repo = place.worktree.as_deref().map_or_else(|| checkout.repo.clone(), Repo::at);
        Self { place, repo, layout: checkout.layout.clone() }
    }

    /// Takes whatever is uncommitted now, such as what a script has set up, as not the agent's.
    pub fn start_afresh(&mut self) -> Result<()> {
        let status = Status::of(&self.repo)?;
        self.place.foreign = Foreign::note(&self.repo, &status);
        self.place.base = status.head;
        Ok(())
    }

    /// The project's root within the workspace.
    pub fn folder(&self) -> PathBuf {
        self.repo.top().join(&self.layout.project).components().collect()
    }

    /// A worktree's own copy of the task file, if the agent has edited it.
    pub fn edited_task_file(&self, run_branch: &str) -> Option<PathBuf> {
        let (worktree, file) =
            (self.place.worktree.as_ref()?, self.layout.store.as_ref()?.join("tasks.jsonl"));
        let differs_from = |commit: &str| {
            let file = file.to_str().unwrap_or_default();
            self.repo.run(&["--literal-pathspecs", "diff", "--quiet", commit, "--", file]).is_err()
        };
        let edited = differs_from(&self.place.base)
            && self.merged_base(run_branch).ok().is_none_or(|base| differs_from(&base));
        edited.then(|| worktree.join(file))
    }

    fn is_work(&self, path: &Path) -> bool {
        self.layout.is_work(path) && !self.place.foreign.holds(&self.repo, path)
    }

    /// Stages the agent's changes and nothing else. Returns whether there are any.
    fn stage_work(&self, status: &Status) -> Result<bool> {
        let (work, others): (Vec<_>, Vec<_>) =
            status.changes.iter().partition(|change| self.is_work(&change.path));
        let staged = others.iter().filter(|change| change.staged || change.unmerged);
        tree::unstage(&self.repo, &staged.map(|change| change.path.clone()).collect::<Vec<_>>())?;
        let work: Vec<_> =
            work.iter().filter(|change| !change.nested).map(|change| change.path.clone()).collect();
        tree::stage(&self.repo, &work)?;
        // The runner keeps the records in the main checkout, so a worktree's must not be merged.
        if self.place.worktree.is_some() && !self.has_records_of_others()? {
            let mut records = tree::differing(&self.repo, &["--cached", &self.place.base])?;
            records.retain(|path| !self.layout.is_work(path));
            tree::restore(&self.repo, &self.place.base, &records)?;
        }
        Ok(self.repo.run(&["diff", "--cached", "--quiet"]).is_err())
    }

    /// Commits what the agent left uncommitted, and returns the resulting commit.
    /// `conflicts` are the files of a merge that it was to finish. `recheck` must pass if a hook
    /// mends files and refuses the commit, as formatters do.
    pub fn commit(
        &mut self,
        run_branch: &str,
        message: &str,
        conflicts: Option<&[PathBuf]>,
        recheck: impl FnOnce(&Self) -> Result<(), Setback>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<String, Setback> {
        let status = Status::of(&self.repo)?;
        if status.branch != self.place.branch {
            return Err(Setback::new(
                Cause::Commit,
                format!("the agent left the branch {}", self.place.branch),
            ));
        }
        if !self.repo.is_ancestor(&self.place.base, &status.head) {
            return Err(Setback::new(
                Cause::Commit,
                "the agent rewrote commits that were there before it",
            ));
        }
        let unmerged =
            status.changes.iter().filter(|change| change.unmerged).map(|change| &change.path);
        let mut marked: Vec<_> = unmerged.chain(conflicts.unwrap_or_default()).cloned().collect();
        marked.dedup();
        marked.retain(|path| merge::has_markers(&self.repo.top().join(path)));
        if !marked.is_empty() {
            return Err(Setback::new(
                Cause::Commit,
                format!("conflict markers remain in {}", name_some(&marked)),
            ));
        }
        checkout::quit_operation(&self.repo)?;
        if self.place.worktree.is_some() {
            self.place.base = self.merged_base(run_branch)?;
        }
        if self.place.worktree.is_some() && self.has_records_of_others()? {
            let reason = "the agent merged another branch, whose changes to cub's tasks or ledger cannot land from a worktree";
            return Err(Setback::new(Cause::Commit, reason)
                .hint(format!("If the task needs that branch, merge it into {run_branch} first")));
        }
        let mut staged = self.stage_work(&status)?;
        let tree = self.repo.run(&["write-tree"])?;
        let mut committed = self.commit_staged(staged, message, cancelled);
        if committed.as_ref().is_err_and(|setback| setback.cause == Cause::Commit) {
            self.stage_work(&Status::of(&self.repo)?)?;
            if self.repo.run(&["write-tree"])? != tree {
                recheck(self)?;
                staged = self.stage_work(&Status::of(&self.repo)?)?;
                committed = self.commit_staged(staged, message, cancelled);
            }
        }
        committed?;
        Ok(self.repo.run(&["rev-parse", "HEAD"])?)
    }

    fn commit_staged(
        &self,
        has_changes: bool,
        message: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<(), Setback> {
        if !has_changes && self.repo.resolve("MERGE_HEAD").is_none() {
            return Ok(());
        }
        let command = self.repo.command(&["commit", "--quiet", "--message", message]);
        Setback::unless_passed(
            Cause::Commit,
            "git commit",
            checkout::run_hooked(command, cancelled)?,
        )
        .map_err(|setback| Setback {
            hints: checkout::refusal_hints(&self.repo, message),
            ..setback
        })
    }

    /// An agent in a worktree may merge the run's branch. What that brings in is not its work, and
    /// putting the records back to the old base would undo other tasks' closes.
    fn merged_base(&self, run_branch: &str) -> Result<String> {
        let (theirs, merging) =
            (format!("refs/heads/{run_branch}"), self.repo.resolve("MERGE_HEAD"));
        let mut args = vec!["merge-base", &theirs, "HEAD"];
        args.extend(merging.as_deref());
        let shared = self.repo.run(&args)?;
        let is_later = self.repo.is_ancestor(&self.place.base, &shared);
        Ok(if is_later { shared } else { self.place.base.clone() })
    }

    /// The project's files that differ between two commits.
    pub fn files_between(&self, older: &str, newer: &str) -> Result<Vec<PathBuf>> {
        let mut paths = tree::differing(&self.repo, &[older, newer])?;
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
