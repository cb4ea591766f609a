//! A run in a team: it leases each task before it starts, and lands none whose lease it has lost.
//!
//! With `--push` it also shares its branch. A task's work and the end of its lease then reach the
//! remote in one atomic push, so no task lands twice.

mod branch;
mod orphans;
mod push;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunWait, StartRunRequest};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};

pub use push::Pushed;

use super::Run;
use super::change::require_commit;
use super::verdict::{Cause, NotDone};
use crate::base::process::TICK;
use crate::base::{Project, clock, locked};
use crate::model::claims::{Holder, Reopenings};
use crate::model::leases::Seen;
use crate::services::team::{Team, Visit};
use crate::store::leases;
use crate::store::runs::Stop;

pub struct Member<'a> {
    team: Team<'a>,
    pushes: bool,
    /// It stays for work that other machines will unblock.
    waits: bool,
    /// The tasks whose attempts have ended since the remote last heard from the run.
    ended: Mutex<BTreeSet<String>>,
    /// It has waited for the remote in vain, and will not wait again.
    has_given_up: AtomicBool,
}

struct Awaited {
    task: String,
    machine: String,
    /// It had landed on the shared branch, which has been deleted since.
    is_dropped: bool,
}

impl<'a> Member<'a> {
    /// `None` for a project with no team. It fails if the remote cannot be reached.
    pub fn join(project: &'a Project, request: &StartRunRequest) -> Result<Option<Self>> {
        let Some(team) = Self::team(project, request)? else { return Ok(None) };
        team.visit()
            .and_then(|mut visit| visit.fetch())
            .map_err(|failure| failure.hint("In a team, a run starts no task without its lease"))?;
        let (ended, has_given_up) = Default::default();
        Ok(Some(Self { team, pushes: request.push, waits: request.wait, ended, has_given_up }))
    }

    pub fn team(project: &'a Project, request: &StartRunRequest) -> Result<Option<Team<'a>>> {
        match Team::of(project, &request.caller.clone().unwrap_or_default())? {
            None if request.push => Err(Failure::conflict("--push needs a team")
                .hint("Start one with `cub team enable`, and commit .cub/config.json")),
            team => Ok(team),
        }
    }

    /// How often a run that has room for a task asks the remote for news.
    pub fn poll(&self) -> Duration {
        self.team.poll
    }
}

impl Run<'_> {
    /// Whether the task is now this run's to claim.
    pub fn lease(&self, id: &str) -> Result<bool, NotDone> {
        let Some(member) = &self.member else { return Ok(true) };
        let backlog = self.tasks.backlog()?;
        // A lost race has also brought news of the other tasks.
        let Some(task) = backlog.get(id).filter(|task| self.tasks.can_start(task)) else {
            return Ok(false);
        };
        let holder = Holder::Run { id: self.folder.id.clone() };
        let wish = member.team.wish(&task, holder, &self.branch);
        let reopenings = Reopenings::of(&task);
        let is_taken = self.at_remote(member, "", |visit| visit.take(&wish, reopenings))?;
        if is_taken {
            // Whoever had it last may have put it on hold, just before letting go.
            self.catch_up_in_turn().inspect_err(|_| self.end_lease(id))?;
        }
        Ok(is_taken)
    }

    /// The lease ends at the next [`Self::keep_in_step`].
    pub fn end_lease(&self, id: &str) {
        if let Some(member) = &self.member {
            locked(&member.ended).insert(id.to_owned());
        }
    }

    /// By what was last heard, with no network.
    pub fn require_lease(&self, id: &str) -> Result<(), NotDone> {
        let has_lost = self.member.is_some() && leases::read(self.project)?.held(id).is_none();
        if has_lost { Err(lost()) } else { Ok(()) }
    }

    /// For work that is about to land on a branch which nobody shares.
    pub fn confirm_lease(&self, id: &str) -> Result<(), NotDone> {
        let Some(member) = &self.member else { return Ok(()) };
        let is_held = self.at_remote(member, id, |visit| visit.renew(id))?;
        if is_held { Ok(()) } else { Err(lost()) }
    }

    /// Hears what other machines have done, and tells them what this run has.
    pub fn keep_in_step(&self) -> Result<(), NotDone> {
        let Some(member) = &self.member else { return Ok(()) };
        self.at_remote(member, "", |visit| visit.fetch())?;
        let ended = locked(&member.ended).clone();
        if member.pushes {
            self.share_branch(member, &ended)?;
        }
        self.at_remote(member, "", |visit| {
            visit.is_fresh = true;
            for id in &ended {
                visit.leases.hand_back(id, &self.folder.id);
                // The shared branch says from here on what the task waits for.
                if member.pushes {
                    visit.give_up(id)?;
                }
            }
            visit.publish()
        })?;
        locked(&member.ended).clear();
        Ok(())
    }

    /// Renews what is due. A failure is left for the next time, or for the landing to report.
    pub fn renew_leases(&self, has_ended: &dyn Fn() -> bool) {
        if let Some(member) = &self.member {
            let _ = member.team.visit_with(None, has_ended).and_then(|mut visit| visit.publish());
        }
    }

    /// How often [`Self::renew_leases`] should be called.
    pub fn renewal_period(&self) -> Option<Duration> {
        self.member.as_ref().map(|member| member.team.run_lease() / 10)
    }

    /// Others' leases on this branch, of the unclosed tasks that the run has or waits for.
    fn awaited(&self) -> Result<Vec<Awaited>> {
        let Some(member) = self.member.as_ref().filter(|member| member.pushes) else {
            return Ok(Vec::new());
        };
        let (leases, backlog) = (leases::read(self.project)?, self.tasks.backlog()?);
        let selected = self.tasks.selected()?.into_iter().filter_map(|id| backlog.get(&id));
        let needed = backlog.graph().upstream(selected.map(|task| task.position));
        let (git, mut awaited) = (&self.checkout.git, Vec::new());
        for seen @ Seen { lease, first_seen, .. } in leases.seen.values() {
            let task = backlog.get(&lease.task).filter(|it| !it.is_closed() && needed[it.position]);
            let is_live =
                task.is_some_and(|it| leases.is_live(seen, Reopenings::of(&it), clock::now()));
            let will_move = lease.landed.is_some() || !lease.done && !leases.is_own(lease);
            if lease.branch != self.branch || !is_live || !will_move {
                continue;
            }
            // One fetch can catch a push halfway, with its lease and not yet its commit.
            let is_dropped =
                match lease.landed.as_ref().filter(|_| Some(*first_seen) < leases.heard_at) {
                    Some(landed) => {
                        let commit = require_commit(git, &landed.commit).ok();
                        let pair = commit.zip(member.team.fetched(&self.branch)?);
                        !pair.map_or(Ok(false), |(commit, tip)| git.is_ancestor(&commit, &tip))?
                    }
                    None => false,
                };
            awaited.push(Awaited {
                task: lease.task.clone(),
                machine: lease.machine.clone(),
                is_dropped,
            });
        }
        Ok(awaited)
    }

    /// Such as "a on ci-1, b on ci-2", if other machines are at work that the run needs.
    pub fn others_at_work(&self) -> Result<Option<String>> {
        let live = self.awaited()?.into_iter().filter(|it| !it.is_dropped);
        let live = Vec::from_iter(live.map(|it| format!("{} on {}", it.task, it.machine)));
        Ok((!live.is_empty()).then(|| some_of(&live, 3, live.len())))
    }

    pub fn dropped_work_hint(&self) -> Option<String> {
        let dropped = self.awaited().ok()?.into_iter().filter(|it| it.is_dropped);
        let ids = Vec::from_iter(dropped.map(|it| it.task));
        (!ids.is_empty()).then(|| format!(
            "The remote's {} no longer has the work on {}. If that was merged, pull it. To have it done again, run `cub task reopen`",
            self.branch,
            some_of(&ids, 5, ids.len())
        ))
    }

    pub fn waits(&self) -> bool {
        self.member.as_ref().is_some_and(|member| member.waits)
    }

    pub fn waits_for_others(&self) -> Result<Option<String>> {
        if self.waits() { self.others_at_work() } else { Ok(None) }
    }

    /// Tries `work` until the remote answers, or `team.offline_minutes` are over.
    fn at_remote<T>(
        &self,
        member: &Member,
        task_id: &str,
        mut work: impl FnMut(&mut Visit) -> Result<T>,
    ) -> Result<T, NotDone> {
        let (team, start) = (&member.team, Instant::now());
        // A run that must stop still gets a moment to bring its costs home.
        let cancelled = || self.must_stop_now() && start.elapsed() > team.wait;
        // Only finished work is worth a wait once the run has been asked to stop.
        let gives_up_at = if task_id.is_empty() { Stop::AfterTasks } else { Stop::Now };
        let mut is_told = false;
        loop {
            let branch = member.pushes.then_some(&*self.branch);
            let failure = match team.visit_with(branch, &cancelled).and_then(|mut it| work(&mut it))
            {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            if start.elapsed() > team.offline || member.has_given_up.load(Ordering::Relaxed) {
                member.has_given_up.store(true, Ordering::Relaxed);
                return Err(NotDone::from(failure).resumed());
            }
            if !std::mem::replace(&mut is_told, true) {
                let message = format!("Waiting for the remote: {failure}");
                self.reporter.emit(task_id, message, [], Detail::Wait(RunWait::default()));
            }
            let rest = Instant::now();
            while rest.elapsed() < team.poll && self.asked_stop() < gives_up_at {
                std::thread::sleep(TICK);
            }
            if self.asked_stop() >= gives_up_at {
                return Err(NotDone { cause: Cause::Stopped, ..NotDone::from(failure).resumed() });
            }
        }
    }
}

fn lost() -> NotDone {
    NotDone::new(Cause::LeaseLost, "its lease has passed to someone else")
        .hint("`cub team status` shows who has it")
}
