//! Deletes the branches of a task's failed attempts once the task has landed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cub_proto::{Result, disk};

use super::{Run, attempt_state};
use crate::store::ledger::file_stem;

/// Each branch, with the commit at which a run left it.
type Tips = BTreeMap<String, String>;

impl Run<'_> {
    pub fn note_failed_branch(&self, task_id: &str, branch: &str) -> Result<()> {
        let path = self.failed_branches_file(task_id);
        let mut tips: Tips = attempt_state::load(&path).unwrap_or_default();
        tips.extend(self.checkout.git.tip_of(branch)?.map(|tip| (branch.to_owned(), tip)));
        attempt_state::save(&path, &tips)
    }

    /// A branch that someone has added to stays. So does one that is checked out, which git
    /// refuses to delete.
    pub fn delete_failed_branches(&self, task_id: &str) {
        let (path, git) = (self.failed_branches_file(task_id), &self.checkout.git);
        for (branch, tip) in attempt_state::load::<Tips>(&path).unwrap_or_default() {
            if git.tip_of(&branch) == Ok(Some(tip)) {
                let _ = git.change("branch --delete --force --", &[&branch]);
            }
        }
        let _ = disk::remove_file(&path);
    }

    fn failed_branches_file(&self, task_id: &str) -> PathBuf {
        let name = format!("{}.json", file_stem(task_id));
        self.project.store().local().join("failed-branches").join(name)
    }
}
