//! A person's yes: work lands, landed work is validated, and a task that waits is freed.

use std::sync::atomic::Ordering;

use cub_proto::v1::{ApproveRequest, Decision, DecisionOutcome, SetLedgerStageRequest};
use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::{Decider, Listener, decision, failed, work};
use crate::base::{Project, clock};
use crate::model::ledger::{Attempt, Update, Verification};
use crate::model::task::Record;
use crate::model::task::waiting::{KeptWork, Need, Span, Waiting};
use crate::services::backlog::TaskView;
use crate::services::run::{Branch, Cause, NotDone};
use crate::services::{ledger, tasks};

pub fn approve(project: &Project, request: &ApproveRequest, listener: &Listener) -> Result<()> {
    let decider = Decider::new(project, &request.caller, request.in_place, listener)?;
    let before = decider.backlog()?;
    let tasks: Vec<TaskView> = request.ids.iter().map(|id| before.resolve(id)).try_collect()?;
    if tasks.is_empty() {
        return Err(Failure::usage("no task was named").hint("See what waits with `cub inbox`"));
    }
    for task in tasks.into_iter().unique_by(|task| task.position) {
        if listener.has_left.load(Ordering::Relaxed) {
            break;
        }
        let id = &task.id;
        let decided = match task.is_closed() || task.needs(Need::Review) {
            true => {
                decider.on_branch(|branch| decider.accept_work(id, &request.seen_commit, branch))
            }
            false => decider.free(id),
        };
        let decided = decided.unwrap_or_else(|why| failed(&format!("{id} is not approved"), why));
        decider.tell(decided, id, &before)?;
    }
    Ok(())
}

impl Decider<'_> {
    fn free(&self, id: &str) -> Result<Decision, NotDone> {
        self.edit(|edit| {
            let task = edit.before.resolve(id)?;
            match task.waiting().map(|waiting| waiting.need) {
                Some(Need::Approval | Need::Help) => edit.change(id, Record::end_hold).map(drop),
                Some(_) => Err(tasks::waiting_refusal(&task)),
                None => Err(nothing_to_approve()),
            }
        })?;
        Ok(decision(DecisionOutcome::Freed, format!("Freed {id}, so a run may take it")))
    }

    fn accept_work(
        &self,
        id: &str,
        seen: &str,
        branch: Option<&Branch>,
    ) -> Result<Decision, NotDone> {
        let backlog = self.backlog()?;
        let task = backlog.resolve(id)?;
        let waiting = task.waiting().filter(|waiting| waiting.need == Need::Review);
        let Some((waiting, branch)) = waiting.zip(branch) else {
            if !task.is_closed() {
                return Err(nothing_to_approve().into());
            }
            self.validate(id)?;
            branch.inspect(|branch| branch.commit_records(&format!("approve {id}")));
            return Ok(decision(DecisionOutcome::Validated, format!("Marked {id} as validated")));
        };
        let (task, kept) = (task.to_wire(), waiting.work.clone().unwrap_or_default());
        let mut decided =
            decision(DecisionOutcome::Landed, format!("Closed {id}, which changed nothing"));
        let skipped = Verification { status: "skip".to_owned(), ..Verification::default() };
        let (mut update, mut files) =
            (Update { verification: Some(skipped), ..Update::default() }, Vec::new());
        if let Some(work) = work::kept(&self.project.git(), &kept)? {
            if !seen.is_empty() && seen != work.to {
                let failure =
                    Failure::conflict(format!("{} has changed since you saw it", kept.branch));
                return Err(failure.hint("Reload its review, then decide").into());
            }
            let entry = ledger::Ledger::current(self.project).entry(id)?.unwrap_or_default();
            if let Some(other) = self.branch_elsewhere(&entry)? {
                let failure =
                    Failure::conflict(format!("it was made for {other}, whose work is not here"));
                return Err(failure.hint("Switch to that branch, and approve it there").into());
            }
            let note_copy = |copy: &Span| {
                let work =
                    KeptWork { base: copy.from.clone(), commit: copy.to.clone(), ..kept.clone() };
                let waiting = Waiting { work: Some(work), ..waiting.clone() };
                self.edit(|edit| edit.change(id, |record| record.wait(&waiting)).map(drop))
                    .map(drop)
            };
            let mut landed = branch.land(&task, &work, note_copy).map_err(|why| advise(why, id))?;
            if kept.cause == Cause::NoEvidence.category() {
                landed
                    .verification
                    .notes
                    .push(format!("a person approved it, though {}", waiting.reason));
            }
            (update.commits, update.verification) = (landed.commits, Some(landed.verification));
            (files, decided.commit) = (landed.files, landed.tip);
            decided.message = format!("Landed {id} on {}, and closed it", branch.name());
        }
        let succeed = |attempt| Attempt {
            success: true,
            error_category: None,
            error_summary: None,
            files,
            ..attempt
        };
        self.decide_attempt(id, &waiting, succeed, update)?;
        let epics = branch.close(&task, &kept.summary, &kept.branch)?;
        self.validate(id)?;
        branch.commit_records(&format!("approve {id}"));
        branch.run_scripts(&task, &epics);
        decided.hints.extend(epics.iter().map(|it| format!("That closed the epic {}", it.id)));
        Ok(decided)
    }

    fn validate(&self, id: &str) -> Result<()> {
        let entry = ledger::Ledger::current(self.project).entry(id)?;
        if entry.is_some_and(|entry| entry.workflow.stage == "released") {
            return Ok(());
        }
        let request = SetLedgerStageRequest {
            id: id.to_owned(),
            stage: "validated".to_owned(),
            reason: Some(format!("Approved by {}", self.person.user)),
            caller: Some(self.person.clone()),
        };
        ledger::set_stage(self.project, &request, clock::now()).map(drop)
    }
}

fn nothing_to_approve() -> Failure {
    Failure::conflict("it waits for no approval").hint("See what does with `cub inbox`")
}

fn advise(why: NotDone, id: &str) -> NotDone {
    if !matches!(why.cause, Cause::Conflict | Cause::Check) {
        return why;
    }
    why.hint(format!(
        "Have it done again with `cub review reject {id} -r WHY`. Or fix it on its branch, switch back, and approve again"
    ))
}
