//! Clears an attempt out of its workspace, and loses none of its changes.

use std::path::{Path, PathBuf};
use std::process::Command;

use cub_proto::{Failure, Result, disk};

use super::uncommitted::Ignored;
use super::{Checkout, Place, Workspace};
use crate::base::git::Status;
use crate::base::process::complaint;
use crate::store::lanes::{Slot, is_in_lane};

impl Workspace {
    /// Keeps all of the attempt's changes on a branch, and returns it, if there are any. The
    /// run's own checkout goes back to where it was; what git cannot keep moves to `kept_folder`.
    pub fn move_to_branch(
        &self,
        name: &str,
        message: &str,
        kept_folder: &Path,
    ) -> Result<Option<String>> {
        let (git, Place { base, branch, .. }) = (&self.git, &self.place);
        self.remove_stale_locks()?;
        git.quit_operation()?;
        let own_ref = format!("refs/heads/{branch}");
        let own_tip = git.resolve(&own_ref)?;
        let mut status = git.status()?;
        // After `git switch --orphan` there is no commit to build on.
        if status.head.is_empty() {
            git.change("update-ref", &[&own_ref, own_tip.as_ref().unwrap_or(base)])?;
            git.change("symbolic-ref HEAD", &[&own_ref])?;
            status = git.status()?;
        }
        let tip = own_tip.unwrap_or_else(|| status.head.clone());
        // Plumbing, so that no hook or signing prompt can stand between the work and its safety.
        let mut kept = status.head.clone();
        let strayed = tip != *base && !git.is_ancestor(&tip, &kept)?;
        if self.stage_work(&status)? || strayed {
            let tree = git.change("write-tree", &[])?;
            let parents = if strayed { &["-p", &kept, "-p", &tip][..] } else { &["-p", &kept] };
            kept =
                git.change("commit-tree --no-gpg-sign -m", &[&[message, &tree], parents].concat())?;
        }
        let mut changed = self.files_between(base, &kept)?;
        let has_work = !changed.is_empty() || strayed || self.has_commits_of_work(&kept)?;

        let keeper =
            if self.place.worktree.is_some() { branch.clone() } else { git.unused_branch(name)? };
        if has_work {
            git.change("update-ref", &[&format!("refs/heads/{keeper}"), &kept])?;
        }
        if self.place.worktree.is_none() || !has_work {
            changed.retain(|path| self.is_work(path));
            git.restore(base, &changed)?;
            git.change(
                "update-ref -m",
                &["cub: remove an attempt from this branch", &own_ref, base],
            )?;
        }
        git.change("symbolic-ref HEAD", &[&own_ref])?;
        git.change("reset --quiet", &[])?;
        self.move_untracked(&git.status()?, kept_folder)?;
        if self.place.worktree.is_some() {
            // A lane stays at the kept commit, which has only a pointer to each of these.
            let nested = self.nested_repositories(&git.status()?)?;
            nested.iter().try_for_each(|it| self.move_out(it, kept_folder))?;
        }
        Ok(has_work.then_some(keeper))
    }

    /// Commits count even if they cancel out.
    fn has_commits_of_work(&self, tip: &str) -> Result<bool> {
        let range = format!("{}..{tip}", self.place.base);
        let store = self.layout.store.as_ref();
        let spared = store.map(|store| format!(":(exclude,literal){}", store.display()));
        let values = Vec::from_iter([&range, "--", "."].into_iter().chain(spared.as_deref()));
        Ok(!self.git.ask("rev-list -1 --full-history", &values)?.is_empty())
    }

    /// Moves away repositories that the agent cloned, and files that only its `.gitignore` hid.
    fn move_untracked(&self, status: &Status, kept_folder: &Path) -> Result<()> {
        for change in &status.changes {
            // What is inside the attempt's lane would be cleaned away.
            let stays = self.place.worktree.is_none() && change.is_worktree(&self.git);
            if change.untracked && self.is_work(&change.path) && !stays {
                self.move_out(&change.path, kept_folder)?;
                // Only a folder that this has left empty can be removed.
                for folder in
                    change.path.ancestors().skip(1).filter(|folder| folder.parent().is_some())
                {
                    let _ = disk::remove_dir(&self.git.folder().join(folder));
                }
            }
        }
        Ok(())
    }

    pub(super) fn move_out(&self, path: &Path, folder: &Path) -> Result<()> {
        let to = folder.join(path);
        disk::create_dir_all(to.parent().unwrap_or(folder))?;
        // A lane may be on another file system, where no rename reaches.
        let mut mv = Command::new("mv");
        mv.arg("--").arg(self.git.folder().join(path)).arg(disk::destination(&to)?);
        let moved = mv.output()?;
        moved.status.success().then_some(()).ok_or_else(|| Failure::other(complaint(&moved)))
    }

    /// Moves out of a lane what no commit has.
    pub fn empty_lane(
        &self,
        copies: &[PathBuf],
        ignored_folder: &Path,
        kept_folder: &Path,
    ) -> Result<Ignored> {
        let mut status = self.git.status()?;
        let ignored = self.move_ignored(&status, copies, ignored_folder)?;
        if is_in_lane(self.git.folder()) && !ignored.left.is_empty() {
            let left = ignored.left.iter().filter_map(|path| path.to_str().map(str::to_owned));
            Slot(self.git.folder().to_owned()).change_note(|note| note.from_agents.extend(left))?;
        }
        // One of those may be the `.gitignore` that hid others.
        if !ignored.moved.is_empty() {
            status = self.git.status()?;
        }
        self.move_untracked(&status, kept_folder)?;
        Ok(ignored)
    }

    /// Frees a lane whose changes are safe, and deletes its branch if that has been merged.
    pub fn free_lane(&self, checkout: &Checkout) -> Result<()> {
        let Some(folder) = &self.place.worktree else { return Ok(()) };
        if self.exists() {
            self.git.change("update-ref --no-deref HEAD HEAD", &[])?;
        }
        // Git refuses to delete a branch with commits that would be lost.
        let _ = checkout.git.change("branch --delete --", &[&self.place.branch]);
        if is_in_lane(folder) {
            return Slot(folder.clone()).change_note(|note| note.holds_work = false);
        }
        // A killed run of cub 1.0 had a worktree for the one attempt.
        let words = "worktree remove --force --force";
        let removed = checkout.git.change(words, &[&folder.to_string_lossy()]);
        if folder.exists() { removed.map(drop) } else { Ok(()) }
    }

    /// False for a worktree that was never made or has been deleted. Git commands in its folder
    /// would act on the checkout around it.
    pub fn exists(&self) -> bool {
        self.git.folder().join(".git").exists()
    }

    /// Whether anyone has committed, reset, edited or switched branches here after `second`.
    pub fn was_used_since(&self, second: i64) -> Result<bool> {
        use std::os::unix::fs::MetadataExt;
        let status = self.git.status()?;
        let committed = self.git.ask("log -1 --format=%ct", &[])?.parse().unwrap_or(0);
        // A reset to an older commit shows only in the reflog.
        let reflog = self.git.own_file("logs/HEAD")?;
        let moved = fs_err::metadata(reflog).map_or(0, |file| file.mtime()).max(committed);
        let work = status.changes.iter().filter(|change| self.is_work(&change.path));
        let mut edits =
            work.filter_map(|change| self.git.folder().join(&change.path).symlink_metadata().ok());
        Ok(status.branch != self.place.branch
            || (status.head != self.place.base && moved > second)
            || edits.any(|file| file.ctime() > second))
    }
}
