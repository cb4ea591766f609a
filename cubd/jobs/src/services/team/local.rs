//! What this clone holds and has closed, in the terms of leases.

use cub_proto::Result;
use jiff::{SignedDuration, Timestamp};

use super::Team;
use crate::base::{clock, machine};
use crate::model::claims::{CurrentClaim, Holder, Reopenings, Source};
use crate::model::leases::{Lease, Leases, Local};
use crate::model::task::Task;
use crate::model::task::waiting::Need;
use crate::services::backlog;
use crate::store::journal::Journal;
use crate::store::runs::RunFolder;

/// An older close that the remote never heard of has had time to be merged.
const CLOSES_OF: SignedDuration = SignedDuration::from_hours(7 * 24);

impl Team<'_> {
    /// The lease for a claim that `holder` makes now.
    pub fn wish(&self, task: &Task, holder: Holder, branch: &str) -> Lease {
        Lease { reopenings: Reopenings::of(task).count, ..self.lease(&task.id, holder, branch) }
    }

    fn lease(&self, task: &str, holder: Holder, branch: &str) -> Lease {
        let [run, session, person] = self.lasts;
        Lease {
            task: task.to_owned(),
            token: format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1),
            lasts: match holder {
                Holder::Run { .. } => run,
                Holder::Session { .. } => session,
                Holder::Person { .. } => person,
            },
            holder,
            person: self.caller.user.clone(),
            machine: machine::name(),
            branch: branch.to_owned(),
            since: clock::now(),
            ..Lease::default()
        }
    }

    pub(super) fn branch(&self) -> String {
        self.project.repository().and_then(|it| it.branch()).unwrap_or_else(|| "HEAD".to_owned())
    }

    pub(super) fn local(&self, leases: &Leases) -> Result<Local> {
        let now = clock::now();
        let backlog = backlog::load(self.project, &self.caller, now)?;
        let journal = Journal::open(self.project)?;
        let (here, mut local) = (self.branch(), Local::default());
        let is_clones = |claim: &CurrentClaim| !matches!(claim.source, Source::Machine(_));
        let mut add =
            |id: &String, holder: Holder, claim: Option<CurrentClaim>, since: Timestamp, done| {
                let branch =
                    claim.and_then(|claim| claim.elsewhere).unwrap_or_else(|| here.clone());
                let reopenings = backlog.get(id).map_or(0, |task| Reopenings::of(&task).count);
                let lease = Lease { since, done, reopenings, ..self.lease(id, holder, &branch) };
                local.wishes.insert(id.clone(), lease);
            };

        let closes = journal.closes()?;
        for (id, at) in closes.all().filter(|(_, at)| now.duration_since(**at) < CLOSES_OF) {
            let Some(task) = backlog.get(id).filter(|task| !task.is_epic()) else { continue };
            let claim = task.claim().filter(|it| it.closed_elsewhere && is_clones(it));
            if task.is_closed() && !task.is_held_by_run() || claim.is_some() {
                add(id, Holder::Person { name: self.caller.user.clone() }, claim, *at, true);
            }
        }
        let claims = journal.claims()?;
        for (id, claim) in
            claims.by_task.iter().filter(|(_, it)| !matches!(it.holder, Holder::Run { .. }))
        {
            let stands =
                |it: &CurrentClaim| it.since == claim.since && !it.abandoned && is_clones(it);
            match backlog.get(id).map(|task| task.claim().filter(stands)) {
                Some(None) => {}
                Some(current) => add(id, claim.holder.clone(), current, claim.since, false),
                // Only another worktree has the task, and its lease stays as it is.
                None => {
                    if let Some(lease) =
                        leases.held(id).filter(|_| claim.worktree != journal.worktree)
                    {
                        add(id, claim.holder.clone(), Some(lease.claim()), claim.since, false);
                    }
                }
            }
        }
        // Work that waits for a person here is not to be done again elsewhere.
        for task in leases.own.keys().filter_map(|id| backlog.get(id)) {
            if task.waiting().is_some_and(|waiting| waiting.need != Need::Approval) {
                let since = task.details().updated_at.unwrap_or(now);
                add(
                    &task.id,
                    Holder::Person { name: self.caller.user.clone() },
                    None,
                    since,
                    false,
                );
            }
        }

        let leased = leases.seen.values().map(|seen| &seen.lease.task).chain(local.wishes.keys());
        let tasks = leased.filter_map(|id| backlog.get(id));
        local.reopenings = tasks.map(|task| (task.id.clone(), Reopenings::of(&task))).collect();
        let stores = || journal.others.iter().map(|it| &it.store).chain([self.project.store()]);
        let is_live = |id: &&String| stores().any(|store| RunFolder::in_store(store, id).is_live());
        local.live_runs =
            leases.own.values().flat_map(|own| &own.run).filter(is_live).cloned().collect();
        Ok(local)
    }
}
