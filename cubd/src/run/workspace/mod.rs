//! The place where one attempt works, and what becomes of its changes: committed, merged, or
//! kept on a branch and cleared away.

mod checkout;
mod merge;
mod tree;

use std::path::{Path, PathBuf};

use cub_proto::Result;
use serde::{Deserialize, Serialize};

pub use checkout::Checkout;

use super::verdict::{Cause, Setback};
use crate::branches::Repo;
use crate::ledger::Commit;
use checkout::name_some;
use tree::{Foreign, Kind, Layout, Status};

/// What must be remembered of a workspace to clean up after it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    /// `None` when the attempt works in the run's own checkout.
    pub worktree: Option<PathBuf>,
    /// The branch that the agent is on.
    pub branch: String,
    /// The commit at which it started.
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
        Ok(fs_err::create_dir_all(self.folder())?)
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
    pub fn edited_task_file(&self) -> Option<PathBuf> {
        let (worktree, file) =
            (self.place.worktree.as_ref()?, self.layout.store.as_ref()?.join("tasks.jsonl"));
        let edited = self
            .repo
            .run(&[
                "--literal-pathspecs",
                "diff",
                "--quiet",
                &self.place.base,
                "--",
                file.to_str()?,
            ])
            .is_err();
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
        if self.place.worktree.is_some() {
            let mut records = tree::differing(&self.repo, &[&self.place.base])?;
            records.retain(|path| !self.layout.is_work(path));
            tree::restore(&self.repo, &self.place.base, &records)?;
        }
        Ok(self.repo.run(&["diff", "--cached", "--quiet"]).is_err())
    }

    /// Commits what the agent left uncommitted, and returns the resulting commit.
    /// `conflicts` are the files of a merge that it was to finish.
    pub fn commit(
        &self,
        message: &str,
        conflicts: Option<&[PathBuf]>,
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
        if !self.stage_work(&status)? && self.repo.resolve("MERGE_HEAD").is_none() {
            return Ok(status.head);
        }
        let finished = checkout::run_hooked(
            self.repo.command(&["commit", "--quiet", "--message", message]),
            cancelled,
        )?;
        Setback::unless_passed(Cause::Commit, "git commit", finished)?;
        Ok(self.repo.run(&["rev-parse", "HEAD"])?)
    }

    /// The project's files that differ between two commits.
    pub fn files_between(&self, older: &str, newer: &str) -> Result<Vec<PathBuf>> {
        let mut paths = tree::differing(&self.repo, &[older, newer])?;
        paths.retain(|path| self.layout.is_work(path));
        Ok(paths)
    }

    /// The attempt's commits, oldest first.
    pub fn commits_up_to(&self, work: &str) -> Result<Vec<Commit>> {
        let range = format!("{}..{work}", self.place.base);
        let log = self.repo.run(&[
            "log",
            "--reverse",
            "--topo-order",
            "--no-show-signature",
            "--format=%H%x00%an%x00%cI%x00%s",
            &range,
            "--",
        ])?;
        let commit = |line: &str| {
            let [hash, author, time, subject] =
                line.splitn(4, '\0').collect::<Vec<_>>().try_into().ok()?;
            let timestamp = crate::clock::parse(time).map(Into::into);
            Some(Commit {
                hash: hash.into(),
                message: subject.into(),
                author: author.into(),
                timestamp,
                ..Commit::default()
            })
        };
        Ok(log.lines().filter_map(commit).collect())
    }

    /// Whether one of these is the store's configuration or a script of it.
    pub fn touches_settings(&self, paths: &[PathBuf]) -> bool {
        paths.iter().any(|path| {
            self.layout.kind(path) == Kind::Setting && path.extension().is_none_or(|it| it != "md")
        })
    }

    /// Keeps all of the attempt's changes on a branch, and returns it, if there are any. The
    /// run's own checkout goes back to where it was; what git cannot keep moves to `attic`.
    pub fn set_aside(&self, name: &str, message: &str, attic: &Path) -> Result<Option<String>> {
        let (repo, Place { base, branch, .. }) = (&self.repo, &self.place);
        if let Some(operation @ ("rebase" | "cherry-pick" | "revert")) =
            checkout::operation_under_way(repo)?
        {
            repo.run(&[operation, "--quit"])?;
        }
        let status = Status::of(repo)?;
        let own_ref = format!("refs/heads/{branch}");
        let tip = repo.resolve(&own_ref).unwrap_or_else(|| status.head.clone());
        // Plumbing, so that no hook or signing prompt can stand between the work and its safety.
        let mut kept = status.head.clone();
        let strayed = !repo.is_ancestor(&tip, &kept) && tip != *base;
        if self.stage_work(&status)? || strayed {
            let tree = repo.run(&["write-tree"])?;
            let parents = if strayed { &["-p", &kept, "-p", &tip][..] } else { &["-p", &kept] };
            kept = repo.run(
                &[&["commit-tree", "--no-gpg-sign", "-m", message, &tree], parents].concat(),
            )?;
        }
        let mut changed = self.files_between(base, &kept)?;
        let has_work = !changed.is_empty() || strayed;

        let keeper =
            if self.place.worktree.is_some() { branch.clone() } else { repo.unused_branch(name) };
        if has_work {
            repo.run(&["update-ref", &format!("refs/heads/{keeper}"), &kept])?;
        }
        if self.place.worktree.is_some() && has_work {
            repo.run(&["symbolic-ref", "HEAD", &own_ref])?;
        } else {
            changed.retain(|path| self.is_work(path));
            tree::restore(repo, base, &changed)?;
            repo.run(&["update-ref", "-m", "cub: set an attempt aside", &own_ref, base])?;
            repo.run(&["symbolic-ref", "HEAD", &own_ref])?;
        }
        repo.run(&["reset", "--quiet"])?;
        self.move_leftovers(attic)?;
        Ok(has_work.then_some(keeper))
    }

    /// Moves away repositories that the agent cloned, and files that only its `.gitignore` hid.
    fn move_leftovers(&self, attic: &Path) -> Result<()> {
        for change in Status::of(&self.repo)?.changes {
            if change.untracked && self.is_work(&change.path) {
                let to = attic.join(&change.path);
                fs_err::create_dir_all(to.parent().unwrap_or(attic))?;
                fs_err::rename(self.repo.top().join(&change.path), to)?;
                // Only a folder that this has left empty can be removed.
                for folder in
                    change.path.ancestors().skip(1).filter(|folder| folder.parent().is_some())
                {
                    let _ = fs_err::remove_dir(self.repo.top().join(folder));
                }
            }
        }
        Ok(())
    }

    /// Removes a worktree whose changes are safe, and its branch if that has been merged.
    pub fn remove_worktree(&self, checkout: &Checkout, attic: &Path) -> Result<()> {
        let Some(folder) = &self.place.worktree else { return Ok(()) };
        if self.exists() {
            self.move_leftovers(attic)?;
        }
        let removed = checkout.repo.run(&[
            "worktree",
            "remove",
            "--force",
            "--force",
            &folder.to_string_lossy(),
        ]);
        // Git refuses to delete a branch with commits that would be lost.
        let _ = checkout.repo.run(&["branch", "--delete", "--", &self.place.branch]);
        if folder.exists() { removed.map(drop) } else { Ok(()) }
    }

    /// False for a worktree that was never made or has been deleted. Git commands in its folder
    /// would act on the checkout around it.
    pub fn exists(&self) -> bool {
        self.repo.top().join(".git").exists()
    }

    /// Whether anyone has committed, edited or switched branches here after `second`.
    pub fn was_used_since(&self, second: i64) -> Result<bool> {
        use std::os::unix::fs::MetadataExt;
        let status = Status::of(&self.repo)?;
        let committed = self
            .repo
            .run(&["log", "-1", "--no-show-signature", "--format=%ct"])?
            .parse()
            .unwrap_or(0);
        let work = status.changes.iter().filter(|change| self.is_work(&change.path));
        let mut edits =
            work.filter_map(|change| self.repo.top().join(&change.path).symlink_metadata().ok());
        Ok(status.branch != self.place.branch
            || (status.head != self.place.base && committed > second)
            || edits.any(|file| file.ctime() > second))
    }
}
