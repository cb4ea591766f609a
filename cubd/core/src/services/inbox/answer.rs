//! A person's answer to a question, or advice for a task that a run gave up on.

use cub_proto::v1::{AnswerQuestionRequest, TaskResponse, TaskState, TaskStatus};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use crate::base::Project;
use crate::model::task::Record;
use crate::model::task::waiting::{MAX_FEEDBACK_CHARS, Need, Remark, Waiting};
use crate::services::tasks;

pub fn answer(
    project: &Project,
    request: &AnswerQuestionRequest,
    now: Timestamp,
) -> Result<TaskResponse> {
    let person = tasks::deciding_person(&request.caller.clone().unwrap_or_default())?;
    let answer = request.answer.trim().to_owned();
    if answer.is_empty() || answer.chars().count() > MAX_FEEDBACK_CHARS {
        return Err(Failure::usage(format!("an answer has 1 to {MAX_FEEDBACK_CHARS} characters"))
            .hint("Put a longer text in a file of the project, and name that"));
    }
    tasks::one(project, &person, now, |edit| {
        let task = edit.before.resolve(&request.id)?;
        let question = match task.waiting() {
            Some(Waiting { need: Need::Answer | Need::Help, reason, .. }) => reason,
            Some(_) => return Err(tasks::waiting_refusal(&task)),
            // Until an agent has the task, the last answer can be corrected.
            None => match task.record().feedback().pop().map(|it| it.remark) {
                Some(Remark::Answer { question, .. })
                    if task.status == TaskStatus::Open && task.state() != TaskState::OnHold =>
                {
                    question
                }
                _ => {
                    return Err(Failure::conflict(format!("{} waits for no answer", task.id))
                        .hint("See what does with `cub inbox`"));
                }
            },
        };
        edit.add_feedback(&task.id, Remark::Answer { question, answer })?;
        edit.change(&task.id, Record::end_hold)?;
        Ok(task.id.clone())
    })
}
