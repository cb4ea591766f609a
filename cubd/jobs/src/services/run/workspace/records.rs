//! Brings back the records that an agent's git command took out of the checkout.

use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::tree::Kind;
use super::{Checkout, Workspace};
use crate::base::git::Status;
use crate::model::task::Record;
use crate::store::tasks::FILE_NAME;

impl Workspace {
    /// Whether the attempt has taken in commits of another branch that change the records. To put
    /// those back on top of them would undo them wherever this branch is merged.
    pub(super) fn has_records_of_others(&self, status: &Status) -> Result<bool> {
        if self.is_at_base(status)? {
            return Ok(false);
        }
        let tips = [self.git.resolve("HEAD")?, self.git.resolve("MERGE_HEAD")?];
        let tips = Vec::from_iter(tips.iter().flatten().map(String::as_str));
        let own_branch = format!("--exclude={}", self.place.branch);
        let elsewhere = ["--not", &self.place.base, &own_branch, "--branches", "--remotes"];
        // The attempt's own commits, then after a dash those of others that they build on.
        let listed = self.git.ask("rev-list --boundary", &[&tips[..], &elsewhere].concat())?;
        let built_on = listed.lines().filter_map(|line| line.strip_prefix('-'));
        let taken_whole = tips.into_iter().filter(|tip| listed.lines().all(|own| own != *tip));
        for commit in built_on.chain(taken_whole) {
            if commit != self.place.base && self.brings_records(commit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a merge of `commit` would change the records that the attempt began with.
    pub(super) fn brings_records(&self, commit: &str) -> Result<bool> {
        let Some(fork) = self.git.merge_base(&[&self.place.base, commit])? else {
            return Ok(false);
        };
        let diff = self.git.between(&fork, commit)?;
        Ok(diff.paths.iter().any(|path| self.layout.kind(path) == Kind::Record))
    }

    /// Restores each record file that is gone, or is an older version of itself, as after
    /// `git reset --hard` or a switch of branches. Returns them. The task file is left out, since
    /// it is fixed task by task.
    pub fn restore_records(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for path in self.git.differing(&["--diff-filter=DM", &self.place.base])? {
            if self.layout.kind(&path) == Kind::Record
                && !path.ends_with(FILE_NAME)
                && (!self.git.folder().join(&path).exists() || self.is_older_version(&path)?)
            {
                paths.push(path);
            }
        }
        self.git.restore(&self.place.base, &paths)?;
        Ok(paths)
    }

    fn is_older_version(&self, path: &Path) -> Result<bool> {
        let path = path.to_string_lossy();
        let wanted = format!("--find-object={}", self.git.ask("hash-object --", &[&path])?);
        let log = "--literal-pathspecs log -1 --format=%H";
        Ok(!self.git.ask(log, &[&wanted, &self.place.base, "--", &path])?.is_empty())
    }
}

impl Checkout {
    /// Whether `commit` has the same tasks as the commit that is checked out.
    pub fn has_same_tasks(&self, commit: &str) -> Result<bool> {
        let (theirs, ours) = (self.tasks_in(commit)?, self.tasks_in("HEAD")?);
        Ok(theirs.iter().map(Record::to_line).eq(ours.iter().map(Record::to_line)))
    }

    /// Whether `head` has got all of a run's work up to `tip` through a squash or a rebase.
    pub fn has_copy_of(&self, head: &str, tip: &str) -> Result<bool> {
        let Some(store) = &self.layout.store else { return Ok(false) };
        self.git.has_copy_of(head, tip, &store.join("ledger/by-task").to_string_lossy())
    }

    pub fn tasks_in(&self, commit: &str) -> Result<Vec<Record>> {
        crate::services::branches::tasks_in(&self.git, self.layout.store.as_deref(), commit)
    }
}
