//! Who must agree before checked work lands: a second model, and for some tasks a person.

use cub_proto::env;

use super::Attempt;
use crate::agents::{Job, Permissions};
use crate::model::ledger::{Ruling, Verdict};
use crate::model::task::waiting::{HUMAN_REVIEW_LABEL, Span};
use crate::services::run::lane::Lane;
use crate::services::run::message::subject_line;
use crate::services::run::prompt;
use crate::services::run::roster::Reviewer;
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::name_some;
use crate::store::lanes::Role;

impl Attempt<'_> {
    /// A verdict stands if the work is merged again because the branch has moved.
    pub(super) fn require_approval(&mut self, change: &Span) -> Result<(), NotDone> {
        let run = self.run;
        if let Some(reviewer) =
            run.settings.reviewer.as_ref().filter(|_| self.state.verdict.is_none())
        {
            // A review takes minutes, in which other tasks may land.
            self.turn = None;
            let verdict = self.review(reviewer, change).map_err(NotDone::resumed)?;
            self.act_on(&verdict, reviewer)?;
        }
        if self.needs_human_review || run.tasks.needs_human_review(&self.task.id)? {
            let reason = format!("it has passed, and is under the label {HUMAN_REVIEW_LABEL}");
            return Err(NotDone::new(Cause::NeedsReview, reason));
        }
        Ok(())
    }

    /// Fails only if the run itself cannot go on. The reviewer's spend is part of the attempt's.
    fn review(&mut self, reviewer: &Reviewer, change: &Span) -> Result<Verdict, NotDone> {
        let (run, agent) = (self.run, &reviewer.agent);
        run.reporter.step(&self.task.id, format!("being reviewed by {}", agent.name()));
        // Not the gate, where no agent may be, nor the worker's lane, which has more than what lands.
        let lane = Lane::take(run, Role::Lane)?;
        lane.check_out(&change.to, None)?;
        run.borrowed.copy(Role::Lane, run.checkout.git.folder(), lane.git.folder())?;
        let before = lane.git.status()?.changes;

        let criteria = prompt::criteria(&self.task);
        let prompt = prompt::for_review(run.project, &run.tasks, &self.task, &criteria, change)?;
        cub_proto::disk::write(&self.state.file(&run.folder, ".review.prompt.md"), &prompt)?;
        let mut environment = self.variables();
        environment.push((env::REVIEWING.to_owned(), Some("1".into())));
        let job = Job {
            model: agent.model.clone(),
            permissions: Permissions::for_review(),
            environment,
            time_limit: reviewer.time_limit,
            silence_limit: run.settings.silence_limit,
            log: Some(self.state.file(&run.folder, ".review.log")),
            ..agent.setup.job(prompt, &lane.folder())
        };
        self.state.verdict = Some(Verdict {
            harness: agent.harness().name().to_owned(),
            model: agent.model.clone().unwrap_or_default(),
            ..Verdict::none("the review was cut short")
        });
        let session = self.run_job(agent, false, job);

        let after = lane.git.status()?;
        let edits = after.changes.into_iter().filter(|change| !before.contains(change));
        let edited = Vec::from_iter(edits.map(|change| change.path));
        let said = match session {
            // With the budget spent, a person can still land the work for nothing.
            Err(not_done)
                if matches!(not_done.cause, Cause::Stopped | Cause::LeaseLost)
                    || not_done.cause != Cause::RunBudget
                        && not_done.cause.ends_run().is_some() =>
            {
                return Err(not_done);
            }
            Err(not_done) => Verdict::none(&not_done.reason),
            Ok(()) if after.head != change.to => {
                Verdict::none("it changed the commit under review")
            }
            Ok(()) if !edited.is_empty() => {
                Verdict::none(&format!("it changed {}", name_some(&edited)))
            }
            Ok(()) => Verdict::read(&self.last_words, &criteria),
        };
        let verdict = self.state.verdict.get_or_insert_default();
        (verdict.outcome, verdict.summary, verdict.criteria) =
            (said.outcome, said.summary, said.criteria);
        Ok(verdict.clone())
    }

    fn act_on(&self, verdict: &Verdict, reviewer: &Reviewer) -> Result<(), NotDone> {
        let summary = subject_line(&verdict.summary);
        let is_last_round = self.refusals + 1 >= reviewer.max_rounds;
        let (cause, reason) = match verdict.outcome {
            Ruling::Approved => {
                self.run
                    .reporter
                    .step(&self.task.id, format!("approved by the reviewer: {summary}"));
                return Ok(());
            }
            Ruling::None => {
                (Cause::NeedsReview, format!("the reviewer gave no verdict: {summary}"))
            }
            Ruling::Refused if is_last_round => (
                Cause::NeedsReview,
                format!("the reviewer refused it in its last round: {summary}"),
            ),
            Ruling::Refused => (Cause::Refused, format!("the reviewer refused it: {summary}")),
        };
        let unmet = verdict.criteria.iter().filter(|finding| !finding.met);
        let unmet = unmet.map(|it| format!("\n\nNot met: {}\n{}", it.criterion, it.evidence));
        let output = verdict.summary.clone() + &String::from_iter(unmet);
        Err(NotDone { output, ..NotDone::new(cause, reason).resumed() })
    }
}
