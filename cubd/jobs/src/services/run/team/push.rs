//! The branch that a fleet shares. It only moves forward, both here and on the remote.

use std::collections::BTreeSet;

use cub_proto::{Failure, Result};

use super::{Member, lost};
use crate::base::clock;
use crate::model::leases::Landed;
use crate::services::run::Run;
use crate::services::run::gate::{Gate, Merge};
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::{Landing, name_some};
use crate::services::team::Push;

/// How often a step is repeated when nothing shows that another machine came first.
const TRIES: usize = 5;

#[derive(PartialEq, Eq)]
pub enum Pushed {
    Done,
    /// Another machine came first, and its work has been fetched.
    Behind,
}

impl Run<'_> {
    pub fn pushes(&self) -> bool {
        self.sharing().is_some()
    }

    fn sharing(&self) -> Option<&Member<'_>> {
        self.member.as_ref().filter(|member| member.pushes)
    }

    /// Fetches the shared branch, for [`Self::catch_up`].
    pub fn fetch_branch(&self, task_id: &str) -> Result<(), NotDone> {
        self.sharing().map_or(Ok(()), |it| self.at_remote(it, task_id, |visit| visit.fetch()))
    }

    /// The shared branch as last fetched, if the run's own lacks some of it.
    fn lacking(&self) -> Result<Option<String>> {
        let Some(member) = self.sharing() else { return Ok(None) };
        let Some(theirs) = member.team.fetched(&self.branch)? else { return Ok(None) };
        let own = format!("refs/heads/{}", self.branch);
        Ok((!self.checkout.git.is_ancestor(&theirs, &own)?).then_some(theirs))
    }

    pub(super) fn catch_up_in_turn(&self) -> Result<(), NotDone> {
        if self.lacking()?.is_none() {
            return Ok(());
        }
        let _turn = self.take_turn("")?.ok_or_else(NotDone::stopped)?;
        self.catch_up()
    }

    /// Brings what was fetched into the run's branch and the checkout. The caller has its turn.
    pub fn catch_up(&self) -> Result<(), NotDone> {
        for _ in 0..TRIES {
            let Some(theirs) = self.lacking()? else { return Ok(()) };
            let message = self.settings.messages.for_records("record the tasks", &self.folder.id);
            self.checkout.commit_records(&self.branch, &message)?;
            let Merge { onto, commit } = Gate::open(self, "")?.merge_shared(&theirs)?;
            let land = || self.checkout.land_without_hooks(&self.branch, &onto, &commit);
            match self.tasks.while_untouched(land)? {
                Landing::Done => return Ok(()),
                Landing::InTheWay(paths)
                    if paths.iter().any(|it| self.checkout.layout.is_work(it)) =>
                {
                    let why = format!(
                        "the work of other machines would overwrite your uncommitted {}",
                        name_some(&paths)
                    );
                    return Err(NotDone::new(Cause::Runner, why)
                        .hint("Commit, stash or move that, then run `cub run` again")
                        .resumed());
                }
                // Someone committed or changed a task meanwhile.
                Landing::BranchMoved | Landing::InTheWay(_) => {}
            }
        }
        Err(NotDone::new(Cause::Runner, format!("{} kept changing here", self.branch)).resumed())
    }

    /// Pushes checked work, provided that the task's lease is still the run's.
    pub fn push_work(&self, id: &str, landed: &Landed) -> Result<Pushed, NotDone> {
        let Some(member) = self.sharing() else { return Ok(Pushed::Done) };
        let mut is_unsure = false;
        self.until_pushed(|| {
            let pushed = self.at_remote(member, id, |visit| {
                // The last push may have arrived, though nothing came back.
                if std::mem::replace(&mut is_unsure, true) {
                    visit.fetch()?;
                }
                if visit.leases.held(id).is_some_and(|lease| lease.done) {
                    return Ok(Some(Push::Done));
                }
                let write = visit.leases.fence(id, Some(landed.clone()), clock::now());
                write.map(|write| visit.push(&[write], Some(&landed.commit))).transpose()
            })?;
            pushed.ok_or_else(lost)
        })
    }

    /// Makes the run's branch and the shared one the same. `ended` are tasks that it has let go of.
    pub(super) fn share_branch(
        &self,
        member: &Member,
        ended: &BTreeSet<String>,
    ) -> Result<(), NotDone> {
        let is_shared =
            || Ok::<_, Failure>(member.team.fetched(&self.branch)? == Some(self.tip()?));
        if ended.is_empty() && is_shared()? && self.orphans()?.is_empty() {
            return Ok(());
        }
        let _turn = self.take_turn("")?.ok_or_else(NotDone::stopped)?;
        let mut closed = ended.clone();
        loop {
            self.catch_up()?;
            closed.extend(self.close_orphans()?);
            self.close_finished_epics(&closed)?;
            if !closed.is_empty() {
                self.commit_records("record the tasks");
            }
            if is_shared()? {
                break;
            }
            let tip = self.tip()?;
            let push = || self.at_remote(member, "", |visit| visit.push(&[], Some(&tip)));
            if self.until_pushed(push)? == Pushed::Done {
                break;
            }
        }
        ended.iter().for_each(|id| self.push_waiting_work(member, id));
        Ok(())
    }

    fn until_pushed(
        &self,
        mut push: impl FnMut() -> Result<Push, NotDone>,
    ) -> Result<Pushed, NotDone> {
        let mut refusal = String::new();
        for _ in 0..TRIES {
            match push()? {
                Push::Done => return Ok(Pushed::Done),
                Push::Refused(_) if self.lacking()?.is_some() => return Ok(Pushed::Behind),
                Push::Refused(why) => refusal = why,
            }
        }
        Err(NotDone::new(Cause::Runner, format!("{} could not be pushed: {refusal}", self.branch))
            .hint("If the remote protects it, leave out --use-current-branch or switch to another")
            .resumed())
    }

    /// Whoever decides on that work is at another machine, and this one may be gone by then.
    fn push_waiting_work(&self, member: &Member, id: &str) {
        let kept = self.tasks.waiting(id).and_then(|waiting| waiting.work);
        if let Some(kept) = kept.filter(|kept| !kept.commit.is_empty())
            && let Err(failure) = member.team.push_branch(&kept.branch, &|| self.must_stop_now())
        {
            let message = format!("{} is only on this machine: {failure}", kept.branch);
            self.reporter.warn(id, message, []);
        }
    }
}
