//! Brings back the records that an agent's git command took out of the checkout.

use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::tree::{self, Kind};
use super::{Checkout, Workspace};
use crate::model::task::Record;
use crate::store::tasks::FILE_NAME;

impl Workspace {
    /// Whether the attempt has taken in commits of another branch that change the records. To put
    /// those back on top of them would undo them wherever this branch is merged.
    pub(super) fn has_records_of_others(&self) -> Result<bool> {
        let tips =
            Vec::from_iter(["HEAD", "MERGE_HEAD"].iter().flat_map(|it| self.repo.resolve(it)));
        let own_branch = format!("--exclude={}", self.place.branch);
        let mut args = vec!["rev-list", "--boundary"];
        args.extend(tips.iter().map(String::as_str));
        args.extend(["--not", &self.place.base, &own_branch, "--branches", "--remotes"]);
        // The attempt's own commits, then after a dash those of others that they build on.
        let listed = self.repo.run(&args)?;
        let built_on = listed.lines().filter_map(|line| line.strip_prefix('-'));
        let taken_whole = tips.iter().filter(|tip| listed.lines().all(|own| own != *tip));
        let mut others = built_on.chain(taken_whole.map(String::as_str));
        Ok(others.any(|commit| commit != self.place.base && self.brings_records(commit)))
    }

    /// Whether a merge of `commit` would change the records that the attempt began with.
    pub(super) fn brings_records(&self, commit: &str) -> bool {
        let range = format!("{}...{commit}", self.place.base);
        let paths = tree::differing(&self.repo, &[&range]).unwrap_or_default();
        paths.iter().any(|path| self.layout.kind(path) == Kind::Record)
    }

    /// Restores each record file that is gone, or is an older version of itself, as after
    /// `git reset --hard` or a switch of branches. Returns them. The task file is left out, since
    /// it is mended task by task.
    pub fn restore_records(&self) -> Result<Vec<PathBuf>> {
        let mut paths = tree::differing(&self.repo, &["--diff-filter=DM", &self.place.base])?;
        paths.retain(|path| {
            self.layout.kind(path) == Kind::Record
                && !path.ends_with(FILE_NAME)
                && (!self.repo.top().join(path).exists() || self.is_older_version(path))
        });
        tree::restore(&self.repo, &self.place.base, &paths)?;
        Ok(paths)
    }

    fn is_older_version(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        let commit_with_it = self.repo.run(&["hash-object", "--", &path]).and_then(|blob| {
            let wanted = format!("--find-object={blob}");
            let log = ["--literal-pathspecs", "log", "-1", "--no-show-signature", "--format=%H"];
            self.repo.run(&[&log[..], &[&wanted, &self.place.base, "--", &path]].concat())
        });
        commit_with_it.is_ok_and(|commit| !commit.is_empty())
    }
}

impl Checkout {
    /// Whether `commit` has the same tasks as the commit that is checked out.
    pub fn has_same_tasks(&self, commit: &str) -> bool {
        let lines = |commit| Vec::from_iter(self.tasks_in(commit).iter().map(Record::to_line));
        lines(commit) == lines("HEAD")
    }

    pub fn tasks_in(&self, commit: &str) -> Vec<Record> {
        let text = self.layout.store.as_ref().and_then(|store| {
            let file = format!("{commit}:{}", store.join(FILE_NAME).display());
            self.repo.run(&["cat-file", "blob", "--end-of-options", &file]).ok()
        });
        text.unwrap_or_default().lines().filter_map(|line| Record::parse(line).ok()).collect()
    }
}
