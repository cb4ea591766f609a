//! A person's no: the work is taken out, and the task's next attempt is told why.

use cub_proto::v1::{
    Decision, DecisionOutcome, DeleteTaskRequest, LineComment, RejectRequest, TaskStatus,
};
use cub_proto::{Failure, Result};

use super::{Decider, Listener, decision, failed, work};
use crate::base::Project;
use crate::model::ledger::{Attempt, REJECTED, Update};
use crate::model::task::waiting::{Comment, MAX_FEEDBACK_CHARS, Need, Remark};
use crate::services::ledger::Ledger;
use crate::services::run::{Branch, Cause, NotDone};
use crate::services::tasks;

pub fn reject(project: &Project, request: &RejectRequest, listener: &Listener) -> Result<()> {
    let decider = Decider::new(project, &request.caller, request.in_place, listener)?;
    let before = decider.backlog()?;
    let task = before.resolve(&request.id)?;
    let id = &task.id;
    if task.needs(Need::Approval) {
        let deletion = DeleteTaskRequest { id: id.clone(), ..DeleteTaskRequest::default() };
        decider.edit(|edit| tasks::delete_task(edit, &deletion).map(drop))?;
        let message = format!("Deleted {id}, which was only proposed");
        return decider.tell(decision(DecisionOutcome::Deleted, message), id, &before);
    }
    check_feedback(request)?;
    let entry = Ledger::current(project).entry(id)?.filter(|_| task.is_closed());
    let built_on = entry.map(|it| work::built_on(project, &before, task, &it)).unwrap_or_default();
    let decided = decider.on_branch(|branch| decider.send_back(id, request, branch));
    let mut decided = decided.unwrap_or_else(|mut why| {
        if matches!(why.cause, Cause::Conflict | Cause::Check) {
            why.hints.push(match built_on.is_empty() {
                false => {
                    "Reject the tasks that were built on it first, the latest first".to_owned()
                }
                true => format!("Take its change out by hand, then run `cub task reopen {id}`"),
            });
            why.hints.push("Or keep the work, and add a task that fixes it".to_owned());
        }
        failed(&format!("{id} is not rejected"), why)
    });
    decided.built_on_it = before.to_refs(built_on, 0);
    decider.tell(decided, id, &before)
}

fn check_feedback(request: &RejectRequest) -> Result<()> {
    let comments = request.comments.iter().flat_map(|comment| [&comment.file, &comment.text]);
    let texts = Vec::from_iter(comments.chain([&request.reason]));
    if texts.iter().any(|text| text.trim().is_empty()) {
        return Err(Failure::usage(
            "a rejection needs a reason, and each comment a file and a text",
        )
        .hint(
            "Say what is wrong, as in `-r \"It should use the cache\"`. The next attempt gets that",
        ));
    }
    if texts.iter().map(|text| text.chars().count()).sum::<usize>() > MAX_FEEDBACK_CHARS {
        return Err(Failure::usage(format!(
            "a rejection has at most {MAX_FEEDBACK_CHARS} characters"
        ))
        .hint("Put a longer text in a file of the project, and name that"));
    }
    Ok(())
}

impl Decider<'_> {
    fn send_back(
        &self,
        id: &str,
        request: &RejectRequest,
        branch: Option<&Branch>,
    ) -> Result<Decision, NotDone> {
        let (backlog, git, reason) = (self.backlog()?, self.project.git(), request.reason.trim());
        let task = backlog.resolve(id)?;
        let waiting = task.waiting().filter(|waiting| waiting.need == Need::Review);
        let (change, has_landed) = match (&waiting, branch) {
            (Some(waiting), Some(branch)) => {
                let kept = work::kept(&git, &waiting.work.clone().unwrap_or_default())?;
                // By hand, or by an approval that was cut short.
                let has_landed = kept.as_ref().map_or(Ok(false), |kept| branch.has(&kept.to))?;
                (Vec::from_iter(kept), has_landed)
            }
            _ if waiting.is_none() && (!task.is_closed() || task.is_epic()) => {
                return Err(Failure::conflict("it has no finished work of its own")
                    .hint("See what has with `cub inbox`")
                    .into());
            }
            (None, Some(_)) => {
                let entry = Ledger::current(self.project).entry(id)?.unwrap_or_default();
                if let Some(other) = self.branch_elsewhere(&entry)? {
                    let failure = Failure::conflict(format!("its work is only on {other}"));
                    return Err(failure.hint("Switch to that branch, and reject it there").into());
                }
                (work::landed(&git, task, &entry)?, true)
            }
            (_, None) => (Vec::new(), false),
        };
        let revert = match branch.filter(|_| has_landed && !change.is_empty()) {
            Some(branch) => branch.revert(&task.to_wire(), &change, reason)?,
            None => None,
        };
        let mut decided = match (revert, &waiting) {
            (Some(commit), _) => {
                let message = format!("Took the work on {id} out in {commit:.10}, and reopened it");
                Decision { commit, ..decision(DecisionOutcome::Reverted, message) }
            }
            (None, None) if change.is_empty() => {
                let message = format!(
                    "Reopened {id}. No commit of its work is on record, so none was reverted"
                );
                decision(DecisionOutcome::SentBack, message)
            }
            (None, _) => decision(DecisionOutcome::SentBack, format!("Sent {id} back")),
        };

        if let Some(waiting) = &waiting {
            let fail = |attempt| Attempt {
                success: false,
                error_category: Some(REJECTED.to_owned()),
                error_summary: Some(cub_proto::words::clip(reason, 200).into_owned()),
                ..attempt
            };
            self.decide_attempt(id, waiting, fail, Update::default())?;
        }
        branch.inspect(|branch| branch.forget_last_attempt(id));
        let comment = |LineComment { file, line, text }| Comment { file, line, text };
        let comments = request.comments.iter().cloned().map(comment).collect();
        decided.hints = self.edit(|edit| {
            let task = edit.before.resolve(id)?;
            edit.allow_cycles();
            edit.add_feedback(
                id,
                Remark::Rejection { reason: reason.to_owned(), comments, change },
            )?;
            if task.is_closed() {
                edit.reopen(id, "")?;
            } else {
                edit.change(id, |record| record.set_status(TaskStatus::Open))?;
            }
            // A run closed these along with their last task.
            let mut epics = task.ancestors().take_while(|it| it.is_epic() && it.is_closed());
            epics.try_for_each(|epic| edit.reopen(&epic.id, ""))
        })?;
        branch.inspect(|branch| branch.commit_records(&format!("reject {id}")));
        decided.hints.push("The next run does it again, with your feedback".to_owned());
        Ok(decided)
    }
}
