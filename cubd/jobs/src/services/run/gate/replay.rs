//! Makes a commit of changes that cannot be merged: work that is taken out again, or whose base the
//! branch lacks.

use super::{Gate, Merge};
use crate::model::task::waiting::Span;
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::name_some;

impl Gate<'_> {
    /// Makes each change in turn, but for cub's records, on the tip of the run's branch. If the
    /// branch has them all already, it makes no commit.
    pub fn replay(&self, changes: &[Span], message: &str) -> Result<Merge, NotDone> {
        let (run, git) = (self.run, &self.git);
        let onto = run.tip()?;
        self.go_to(&onto, Cause::Runner)?;
        for Span { from, to } in changes {
            let mut records = git.between(from, to)?.paths.clone();
            records.retain(|path| !run.checkout.layout.is_work(path));
            let tree = git.tree_with(to, from, &records)?;
            let change = git.change("commit-tree --no-gpg-sign -m Change -p", &[from, &tree])?;
            let Err(failure) = git.change("cherry-pick --no-commit", &[&change]) else { continue };
            let conflicts = git.unmerged()?;
            if conflicts.is_empty() {
                return Err(failure.into());
            }
            let reason = format!("that conflicts with {} in {}", run.branch, name_some(&conflicts));
            return Err(NotDone::new(Cause::Conflict, reason));
        }
        if git.ask_if("diff --cached --quiet", &[])?.is_none() {
            let finished = git
                .change_watched("commit --quiet --message", &[message], &|| run.must_stop_now())?;
            NotDone::unless_passed(Cause::Commit, "git commit", finished)?;
        }
        Ok(Merge { onto, commit: git.ask("rev-parse HEAD", &[])? })
    }
}
