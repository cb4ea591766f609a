//! What an attempt leaves for a person, and how that person hears of it.

use cub_proto::Result;

use super::Attempt;
use crate::base::clock;
use crate::model::task::waiting::{KeptWork, Need, Waiting};
use crate::services::run::machine::Report;
use crate::services::run::verdict::{Cause, NotDone};

impl Attempt<'_> {
    /// The wait that the run itself begins. An agent's question or hold is on the task already.
    pub(super) fn wait_after(
        &self,
        not_done: &NotDone,
        kept: Option<&str>,
    ) -> Result<Option<Waiting>> {
        let Self { state, run, .. } = self;
        let reason = match not_done.cause {
            cause if cause.needs_review() => {
                let waiting = Waiting::new(Need::Review, &not_done.reason, clock::now());
                return Ok(Some(Waiting { work: Some(self.kept_work(cause, kept)?), ..waiting }));
            }
            // If it stayed ready, every run would spend its budget on it again.
            Cause::TaskBudget => not_done.reason.clone(),
            cause if cause.counts() && state.number >= run.settings.max_task_attempts => {
                format!("attempt {} was its last: {}", state.number, not_done.reason)
            }
            _ => return Ok(None),
        };
        let reason = kept.map_or(reason.clone(), |it| format!("{reason}. Its work is on {it}"));
        Ok(Some(Waiting::new(Need::Help, &reason, clock::now())))
    }

    /// Whoever answers a question, or helps, should see what has been done so far.
    pub(super) fn add_work_to_wait(&self, cause: Cause, branch: &str) -> Result<()> {
        let (tasks, id) = (&self.run.tasks, &self.task.id);
        if tasks.waiting(id).is_none_or(|waiting| waiting.work.is_some()) {
            return Ok(());
        }
        tasks.add_work_to_wait(id, self.kept_work(cause, Some(branch))?)
    }

    fn kept_work(&self, cause: Cause, branch: Option<&str>) -> Result<KeptWork> {
        let commit = branch.map(|branch| self.run.checkout.git.tip_of(branch)).transpose()?;
        Ok(KeptWork {
            cause: cause.category().to_owned(),
            branch: branch.unwrap_or_default().to_owned(),
            commit: commit.flatten().unwrap_or_default(),
            base: self.state.place.as_ref().map(|place| place.base.clone()).unwrap_or_default(),
            run_branch: self.run.branch.clone(),
            summary: self.summary.clone(),
            checks: self.state.verification.iter().flat_map(|it| it.notes.clone()).collect(),
        })
    }

    pub(super) fn notify(&self, report: &Report) {
        if report.not_done.is_some()
            && let Some(waiting) = self.run.tasks.waiting(&self.task.id)
        {
            self.run.notify_of_wait(&self.task, &waiting);
        }
    }
}
