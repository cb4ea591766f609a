//! Clears an attempt out of its workspace, and loses none of its changes.

use std::path::Path;

use cub_proto::{Result, disk};

use super::tree::{self, Status};
use super::{Checkout, Place, Workspace, checkout};

impl Workspace {
    /// Keeps all of the attempt's changes on a branch, and returns it, if there are any. The
    /// run's own checkout goes back to where it was; what git cannot keep moves to `attic`.
    pub fn set_aside(&self, name: &str, message: &str, attic: &Path) -> Result<Option<String>> {
        let (repo, Place { base, branch, .. }) = (&self.repo, &self.place);
        checkout::quit_operation(repo)?;
        let own_ref = format!("refs/heads/{branch}");
        // After `git switch --orphan` there is no commit to build on.
        if repo.resolve("HEAD").is_none() {
            repo.run(&["update-ref", &own_ref, repo.resolve(&own_ref).as_ref().unwrap_or(base)])?;
            repo.run(&["symbolic-ref", "HEAD", &own_ref])?;
        }
        let status = Status::of(repo)?;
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
        let has_work = !changed.is_empty() || strayed || self.has_commits_of_work(&kept)?;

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

    /// Commits count even if they cancel out.
    fn has_commits_of_work(&self, tip: &str) -> Result<bool> {
        let range = format!("{}..{tip}", self.place.base);
        let store = self
            .layout
            .store
            .as_ref()
            .map(|store| format!(":(exclude,literal){}", store.display()));
        let mut args = vec!["rev-list", "-1", "--full-history", &range, "--", "."];
        args.extend(store.as_deref());
        Ok(!self.repo.run(&args)?.is_empty())
    }

    /// Moves away repositories that the agent cloned, and files that only its `.gitignore` hid.
    fn move_leftovers(&self, attic: &Path) -> Result<()> {
        for change in Status::of(&self.repo)?.changes {
            // What is inside the attempt's own worktree would be deleted with it.
            let stays = self.place.worktree.is_none() && change.is_worktree(&self.repo);
            if change.untracked && self.is_work(&change.path) && !stays {
                self.move_out(&change.path, attic)?;
                // Only a folder that this has left empty can be removed.
                for folder in
                    change.path.ancestors().skip(1).filter(|folder| folder.parent().is_some())
                {
                    let _ = disk::remove_dir(&self.repo.top().join(folder));
                }
            }
        }
        Ok(())
    }

    pub(super) fn move_out(&self, path: &Path, folder: &Path) -> Result<()> {
        let to = folder.join(path);
        disk::create_dir_all(to.parent().unwrap_or(folder))?;
        disk::rename(&self.repo.top().join(path), &to)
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

    /// Whether anyone has committed, reset, edited or switched branches here after `second`.
    pub fn was_used_since(&self, second: i64) -> Result<bool> {
        use std::os::unix::fs::MetadataExt;
        let status = Status::of(&self.repo)?;
        let committed = self
            .repo
            .run(&["log", "-1", "--no-show-signature", "--format=%ct"])?
            .parse()
            .unwrap_or(0);
        // A reset to an older commit shows only in the reflog.
        let reflog = self.repo.run(&["rev-parse", "--absolute-git-dir"])? + "/logs/HEAD";
        let moved = fs_err::metadata(reflog).map_or(0, |file| file.mtime()).max(committed);
        let work = status.changes.iter().filter(|change| self.is_work(&change.path));
        let mut edits =
            work.filter_map(|change| self.repo.top().join(&change.path).symlink_metadata().ok());
        Ok(status.branch != self.place.branch
            || (status.head != self.place.base && moved > second)
            || edits.any(|file| file.ctime() > second))
    }
}
