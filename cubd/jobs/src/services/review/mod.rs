//! A person's look at one task's work, and the decision on it.

mod approve;
mod reject;
mod show;
mod work;

use std::sync::atomic::AtomicBool;

use cub_proto::Result;
use cub_proto::v1::{Caller, Decision, DecisionOutcome};

pub use approve::approve;
pub use reject::reject;
pub use show::show;

use crate::base::{Project, clock};
use crate::model::ledger::{Attempt, Entry, Update};
use crate::model::task::waiting::Waiting;
use crate::services::backlog::{self, Backlog};
use crate::services::ledger::{self, Ledger};
use crate::services::run::{self, Branch, NotDone, Sink};
use crate::services::tasks::{self, Edit};
use crate::services::team;

/// Whoever asked for the decisions.
pub struct Listener<'a> {
    pub step: Sink<'a>,
    pub decided: &'a dyn Fn(Decision),
    pub has_left: &'a AtomicBool,
}

struct Decider<'a> {
    project: &'a Project,
    person: Caller,
    in_place: bool,
    listener: &'a Listener<'a>,
}

impl<'a> Decider<'a> {
    fn new(
        project: &'a Project,
        caller: &Option<Caller>,
        in_place: bool,
        listener: &'a Listener,
    ) -> Result<Self> {
        let person = tasks::deciding_person(&caller.clone().unwrap_or_default())?;
        Ok(Self { project, person, in_place, listener })
    }

    /// The branch of the task's last attempt, if that has work which is not here. Only in a private
    /// project does a branch know of the tasks that ended on another.
    fn branch_elsewhere<'e>(&self, entry: &'e Entry) -> Result<Option<&'e str>> {
        match entry.attempts.last().filter(|_| self.project.store().is_private()) {
            Some(last) if self.project.git().lacks(&last.branch)? => Ok(Some(&last.branch)),
            _ => Ok(None),
        }
    }

    fn backlog(&self) -> Result<Backlog> {
        backlog::load(self.project, &self.person, clock::now())
    }

    /// Returns the warnings that the change itself gave.
    fn edit(&self, change: impl FnOnce(&mut Edit) -> Result<()>) -> Result<Vec<String>> {
        let mut edited = tasks::edit(self.project, &self.person, clock::now(), change)?;
        edited.after.warnings.retain(|warning| !edited.before.warnings.contains(warning));
        Ok(edited.after.warnings)
    }

    /// Decisions on work take turns, so `work` reads the task afresh. Without git there is no branch.
    fn on_branch<T>(
        &self,
        work: impl FnOnce(Option<&Branch>) -> Result<T, NotDone>,
    ) -> Result<T, NotDone> {
        if self.project.repository().is_none() {
            return work(None);
        }
        let listener = (self.listener.step, self.listener.has_left);
        run::with_branch(self.project, &self.person, self.in_place, listener, |it| work(Some(it)))
    }

    /// Records what became of the attempt whose work was waiting.
    fn decide_attempt(
        &self,
        id: &str,
        waiting: &Waiting,
        decide: impl FnOnce(Attempt) -> Attempt,
        update: Update,
    ) -> Result<()> {
        let attempts = Ledger::current(self.project).entry(id)?.unwrap_or_default().attempts;
        let attempt = attempts.into_iter().rfind(|attempt| attempt.run_id == waiting.run);
        let about = Update::about(&self.backlog()?, id, clock::now());
        let Update { commits, verification, .. } = update;
        let update = Update { attempt: attempt.map(decide), commits, verification, ..about };
        ledger::record(self.project, update)
    }

    /// Tells the listener, with the task as it is now.
    fn tell(&self, mut decision: Decision, id: &str, before: &Backlog) -> Result<()> {
        decision.hints.extend(team::tell(self.project, &self.person)?);
        let now = self.backlog()?;
        decision.task = now.get(id).or(before.get(id)).map(|task| task.to_wire());
        (self.listener.decided)(decision);
        Ok(())
    }
}

fn decision(outcome: DecisionOutcome, message: String) -> Decision {
    Decision { outcome: outcome.into(), message, ..Decision::default() }
}

fn failed(what: &str, NotDone { reason, hints, output, .. }: NotDone) -> Decision {
    Decision { hints, output, ..decision(DecisionOutcome::Failed, format!("{what}: {reason}")) }
}
