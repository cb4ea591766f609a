//! Makes a task wait for a person, and leaves the end of that wait to one.

use cub_proto::v1::{AskQuestionRequest, Caller, HoldTaskRequest, TaskStatus};
use cub_proto::{Failure, Result};

use super::{Edit, hold_task};
use crate::base::secrets;
use crate::model::task::waiting::{Feedback, HUMAN_REVIEW_LABEL, Need, Remark, Waiting};
use crate::model::task::{Task, Tasks};
use crate::services::backlog::TaskView;
use crate::services::sessions::is_in_run;
use crate::store::lanes::is_in_lane;

const MAX_QUESTION_CHARS: usize = 4000;

pub fn ask_question(edit: &mut Edit, request: &AskQuestionRequest) -> Result<String> {
    let (task, question) = (edit.before.resolve(&request.id)?, request.question.trim());
    let id = &task.id;
    if question.is_empty() || question.chars().count() > MAX_QUESTION_CHARS {
        return Err(Failure::usage(format!("a question has 1 to {MAX_QUESTION_CHARS} characters"))
            .hint(format!("Put it in quotes: `cub task ask {id} \"Which database?\"`")));
    }
    if task.is_epic() {
        return Err(Failure::conflict(format!("{id} is an epic")).hint("Ask on one of its tasks"));
    }
    let question = match task.waiting() {
        // An agent may ask one thing after another.
        Some(Waiting { need: Need::Answer, reason, .. }) if reason.contains(question) => reason,
        Some(Waiting { need: Need::Answer, reason, .. }) => format!("{reason}\n{question}"),
        // Its answer would free the task, and so pass for the approval.
        Some(Waiting { need: Need::Review | Need::Approval, .. }) => return Err(refusal(&task)),
        _ => question.to_owned(),
    };
    hold_task(edit, &HoldTaskRequest { id: id.clone(), ..HoldTaskRequest::default() })?;
    edit.wait(id, Waiting::new(Need::Answer, &question, edit.now))?;
    Ok(id.clone())
}

impl Edit<'_> {
    /// A task that waits for a review must be released first, since nobody holds it.
    pub fn wait(&mut self, id: &str, mut waiting: Waiting) -> Result<()> {
        let of_work =
            waiting.work.iter_mut().flat_map(|it| it.checks.iter_mut().chain([&mut it.summary]));
        for text in of_work.chain([&mut waiting.reason]) {
            *text = secrets::redact(&self.without_secrets(text), self.project.root());
        }
        waiting.run.clone_from(&self.caller.run_id);
        self.change(id, |record| record.wait(&waiting)).map(drop)
    }

    /// Keeps what a person said for the task's next attempts.
    pub fn add_feedback(&mut self, id: &str, mut remark: Remark) -> Result<()> {
        let texts: Vec<&mut String> = match &mut remark {
            Remark::Answer { answer, .. } => vec![answer],
            Remark::Rejection { reason, comments, .. } => {
                comments.iter_mut().map(|comment| &mut comment.text).chain([reason]).collect()
            }
        };
        for text in texts {
            *text = self.without_secrets(text);
        }
        let feedback = Feedback { at: self.now, by: self.caller.user.clone(), remark };
        self.change(id, |record| record.add_feedback(&feedback)).map(drop)
    }

    fn is_by_agent(&self) -> bool {
        !self.caller.harness.is_empty() || self.is_by_runs_agent()
    }

    /// The run itself has its id, and not the variable that it gives its agents.
    fn is_by_runs_agent(&self) -> bool {
        let is_run_itself = !self.caller.run_id.is_empty() && self.own_task().is_none();
        !is_run_itself && (is_in_run(self.caller) || self.is_callers_lane())
    }
}

/// The caller of a command that only a person's word allows, as that person. An agent that works
/// beside one has had to ask for the command, and a run's agent has nobody to ask.
pub fn deciding_person(caller: &Caller) -> Result<Caller> {
    if is_in_run(caller) || is_in_lane(caller.cwd.as_ref()) {
        return Err(Failure::conflict("the agent of a run can neither approve, reject nor answer")
            .hint("Finish your own task. A person decides on what is in the inbox"));
    }
    let (harness, session_id, harness_pid) = Default::default();
    Ok(Caller { harness, session_id, harness_pid, ..caller.clone() })
}

/// Says what the task waits for, and who ends that.
pub fn refusal(task: &TaskView) -> Failure {
    let id = &task.id;
    let (what, command) = match task.waiting().map(|waiting| waiting.need) {
        Some(Need::Answer) => ("an answer", format!("cub inbox answer {id} TEXT")),
        Some(Need::Review) => ("a review", format!("cub review approve {id}")),
        _ => ("approval", format!("cub review approve {id}")),
    };
    Failure::conflict(format!("{id} waits for {what}")).hint(format!(
        "A person sees why with `cub review show {id}`, and ends that with `{command}`"
    ))
}

/// Agents may run any `cub task` command unasked, so none of those may stand in for a person's word.
pub fn check(edit: &Edit, after: &Tasks) -> Result<()> {
    if !edit.is_by_agent() {
        return Ok(());
    }
    for id in edit.staged.keys() {
        let (Some(old), Some(new)) = (edit.before.get(id), after.get(id)) else { continue };
        let is_own = edit.own_task().as_ref() == Some(id);
        let ends_wait = match old.waiting().map(|waiting| waiting.need) {
            Some(Need::Review) => !new.needs(Need::Review),
            Some(Need::Answer) if is_own => false,
            Some(need @ (Need::Answer | Need::Approval)) => {
                !new.is_closed() && (!new.needs(need) || is_taken(&old, new))
            }
            Some(Need::Help) | None => false,
        };
        if ends_wait {
            return Err(refusal(&old));
        }
        let sheds_label = old.has_human_review_label() && !new.has_human_review_label()
            || old.parent != new.parent && old.ancestors().any(|it| it.has_human_review_label());
        if sheds_label && edit.is_by_runs_agent() {
            return Err(Failure::conflict(format!(
                "the agent of a run cannot take {id} out from under the label {HUMAN_REVIEW_LABEL}"
            ))
            .hint("Finish your task as usual. A person then looks at the work"));
        }
    }
    Ok(())
}

fn is_taken(old: &Task, new: &Task) -> bool {
    new.status == TaskStatus::InProgress && old.status != new.status
}
