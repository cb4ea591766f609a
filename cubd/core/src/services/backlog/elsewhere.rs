//! Adds what other branches and machines say of the tasks that no worktree has claimed or closed.

use std::collections::{BTreeMap, HashSet};

use cub_proto::Result;
use cub_proto::v1::TaskStatus;
use itertools::Itertools;
use jiff::Timestamp;

use crate::model::claims::{CurrentClaim, Holder, Reopenings, STALE_AFTER};
use crate::model::leases::Seen;
use crate::model::task::waiting::Need;
use crate::model::task::{Task, Tasks};
use crate::store::journal::Journal;
use crate::store::{leases, other_branches};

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
            for mark in branch.marks.iter().filter(|mark| mark.closed || mark.waits || has_claims) {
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

    pub fn add_leases(&mut self) -> Result<()> {
        let (leases, recorded) = (leases::read(self.journal.project)?, self.journal.claims()?);
        for id in leases.seen.values().map(|seen| &seen.lease.task).dedup() {
            let is_decided = |task: &Task| task.is_closed() || task.needs(Need::Review);
            let position = self.tasks.position(id).filter(|it| !is_decided(&self.tasks[*it]));
            let Some(position) = position else { continue };
            let (task, now) = (&self.tasks[position], self.now);
            let (reopenings, claim) = (Reopenings::of(task), self.claims.get(&position));
            let all = || leases.of_task(id).map(|(_, seen)| seen);
            let own = recorded.by_task.get(id).zip(claim).filter(|(own, claim)| {
                // A dead run's claim stays in sight for the run that tidies up after it.
                own.since == claim.since
                    && (!claim.abandoned || matches!(own.holder, Holder::Run { .. }))
            });
            if own.is_some() {
                let is_anothers =
                    |it: &&Seen| !leases.is_own(&it.lease) && leases.is_live(it, reopenings, now);
                self.warnings.extend(all().filter(is_anothers).map(|Seen { lease, .. }| {
                    let did = if lease.done { "has closed it" } else { "holds it too" };
                    let place = lease.claim().place().unwrap_or_default();
                    format!(
                        "{id} is claimed here, and {} {did}, {place}. See `cub team status`",
                        lease.who()
                    )
                }));
            } else if claim.is_some_and(|claim| claim.closed_elsewhere) {
                continue;
            } else if let Some(lease) = leases.in_the_way(id, reopenings, now) {
                self.claims.insert(position, lease.claim());
            } else if claim.is_none_or(|claim| claim.is_afar() && !claim.waits_elsewhere) {
                // The lease has the last word on a claim that was committed.
                self.claims.remove(&position);
                let last = all().find(|it| !it.lease.done && task.status == TaskStatus::InProgress);
                let abandoned = |it: &Seen| CurrentClaim { abandoned: true, ..it.lease.claim() };
                self.claims.extend(last.map(|last| (position, abandoned(last))));
            }
        }
        Ok(())
    }
}
