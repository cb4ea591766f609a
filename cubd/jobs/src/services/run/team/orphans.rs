//! Finishes what no single machine of a fleet could: tasks whose work was pushed by a run that then
//! died, and epics whose last tasks closed on different machines.

use std::collections::BTreeSet;

use cub_proto::Result;

use crate::base::clock;
use crate::model::claims::Reopenings;
use crate::model::leases::{Lease, Seen};
use crate::model::ledger::{Attempt, Finish, Update, Verification};
use crate::services::ledger;
use crate::services::run::Run;
use crate::services::run::change::require_commit;
use crate::services::run::workspace::commits_in;
use crate::store::leases;

impl Run<'_> {
    /// The leases that say that work has landed here, for a task that nobody will close.
    pub(super) fn orphans(&self) -> Result<Vec<Lease>> {
        let (leases, backlog) = (leases::read(self.project)?, self.tasks.backlog()?);
        let is_orphan = |seen: &&Seen| {
            let (lease, now) = (&seen.lease, clock::now());
            lease.landed.is_some()
                && lease.branch == self.branch
                && (leases.is_own(lease) || leases.is_overdue(seen, now))
                && backlog.get(&lease.task).is_some_and(|task| {
                    !task.is_closed()
                        && !task.is_held_by_run()
                        && leases.is_live(seen, Reopenings::of(&task), now)
                })
        };
        Ok(leases.seen.values().filter(is_orphan).map(|seen| seen.lease.clone()).collect())
    }

    /// Returns their ids. Machines that do this at once write the same, so that their commits merge.
    pub(super) fn close_orphans(&self) -> Result<Vec<String>> {
        let (git, mut closed) = (&self.checkout.git, Vec::new());
        for Lease { task: id, landed, since, machine, .. } in self.orphans()? {
            let landed = *landed.unwrap_or_default();
            let commit = require_commit(git, &landed.commit).ok();
            if !commit.map_or(Ok(false), |it| git.is_ancestor(&it, &self.tip()?))? {
                continue;
            }
            let mut commits = Vec::new();
            for hash in &landed.attempt.commits {
                commits.extend(commits_in(git, &format!("{}^!", require_commit(git, hash)?))?);
            }
            let touched = git.touched_by(commits.iter().map(|commit| &*commit.hash))?;
            let files = self.checkout.layout.work_files(touched);
            let reason = format!("Landed by {machine}, whose run ended before the close");
            let update = Update {
                attempt: Some(Attempt { files, ..landed.attempt }),
                commits,
                verification: Some(Verification {
                    status: landed.verification,
                    ..Verification::default()
                }),
                finish: Some(Finish {
                    at: since,
                    by: "cub-run".to_owned(),
                    reason: reason.clone(),
                }),
                ..Update::about(&self.tasks.backlog()?, &id, since)
            };
            ledger::record(self.project, update)?;
            let epics = self.tasks.close_at(&id, &reason, since)?;
            self.reporter.warn(&id, format!("closed {id}, which {machine} had landed"), []);
            self.report_closed_epics(&epics);
            self.run_epic_scripts(&epics, true);
            closed.push(id);
        }
        Ok(closed)
    }

    /// Whoever pushes the last close has merged all the others, and so sees the epic finished.
    pub(super) fn close_finished_epics(&self, ended: &BTreeSet<String>) -> Result<()> {
        let backlog = self.tasks.backlog()?;
        let is_last = |id: &&String| {
            let task = backlog.get(id).filter(|task| task.is_closed());
            let parent = task.and_then(|task| task.ancestors().find(|it| !it.is_closed()));
            parent.is_some_and(|it| it.is_epic() && it.children().all(|child| child.is_closed()))
        };
        for id in ended.iter().filter(is_last) {
            let epics = self.tasks.close(id, "")?;
            self.report_closed_epics(&epics);
            self.run_epic_scripts(&epics, true);
        }
        Ok(())
    }
}
