//! Adds what other branches say of the tasks that no worktree has claimed or closed.

use std::collections::{BTreeMap, HashSet};

use cub_proto::Result;
use jiff::Timestamp;

use crate::model::claims::{CurrentClaim, STALE_AFTER};
use crate::model::task::Tasks;
use crate::store::journal::Journal;
use crate::store::other_branches;

pub struct Elsewhere<'a> {
    pub journal: &'a Journal<'a>,
    pub tasks: &'a Tasks,
    pub now: Timestamp,
    pub claims: &'a mut BTreeMap<usize, CurrentClaim>,
    pub warnings: &'a mut Vec<String>,
}

impl Elsewhere<'_> {
    pub fn add_branches(&mut self) -> Result<()> {
        let known = other_branches::known(self.journal.project);
        if let Some(failure) = &known.failure {
            self.warnings.push(format!("work on other branches may not show: {failure}"));
        }
        if known.branches.is_empty() {
            return Ok(());
        }
        let (recorded, closes) = (self.journal.claims()?, self.journal.closes()?);
        let checked_out: HashSet<String> =
            self.journal.others.iter().map(|it| it.branch()).collect();
        let is_fresh = |at| self.now.duration_since(at) <= STALE_AFTER;
        for branch in known.branches.iter().filter(|branch| is_fresh(branch.committed_at)) {
            // A worktree's file is newer than its branch, and has been heard.
            let has_claims = !(branch.is_local && checked_out.contains(&branch.name));
            for mark in branch.marks.iter().filter(|mark| mark.closed || has_claims) {
                if let Some(position) = self.tasks.position(&mark.id)
                    && !self.claims.contains_key(&position)
                    && mark.counts_for(&self.tasks[position])
                    && !closes.was_reopened_since(&mark.id, mark.at)
                {
                    let mut claim = mark.claim_on(&branch.name);
                    if let Some(own) =
                        recorded.by_task.get(&mark.id).filter(|it| it.since == mark.at)
                    {
                        claim.holder = own.holder.clone();
                    }
                    self.claims.insert(position, claim);
                }
            }
        }
        Ok(())
    }
}
