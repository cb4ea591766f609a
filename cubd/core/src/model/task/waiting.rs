//! What a task needs from a person, and what people have told its agents.
//!
//! A wait counts only while the task's status or hold bears it out. So whatever closes, frees or
//! releases the task ends the wait too, even in an editor.

use cub_proto::v1::{TaskStatus, WaitingFor};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Field, Record, Task};

/// On a task or above it, this keeps finished work from landing until a person approves it.
pub const HUMAN_REVIEW_LABEL: &str = "review:human";
/// For one answer, or for a rejection with all of its comments.
pub const MAX_FEEDBACK_CHARS: usize = 20_000;
/// Older feedback is dropped, so that neither the line nor the prompt grows without end.
const MAX_FEEDBACK: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// Its work is done, and has not landed. The task is in progress, and nobody holds it.
    Review,
    /// Someone asked a question. This and the others keep the task on hold.
    Answer,
    /// It was proposed, and no run takes it until a person agrees.
    Approval,
    /// A run gave up on it.
    Help,
}

/// The value of [`Field::Waiting`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting {
    #[serde(rename = "for")]
    pub need: Need,
    /// For an answer, the question.
    pub reason: String,
    pub since: Timestamp,
    /// The run in which it began.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub run: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<KeptWork>,
}

/// Work that has not landed. It is finished only if it waits for a review.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptWork {
    /// Why it waits, as the ledger's `error_category`.
    pub cause: String,
    /// Empty if the agent changed nothing, as `commit` is then.
    pub branch: String,
    pub commit: String,
    /// The commit of the run's branch that it was built on.
    pub base: String,
    pub run_branch: String,
    /// What the agent said that it did.
    pub summary: String,
    /// A line for each check that it passed.
    pub checks: Vec<String>,
}

/// An item of [`Field::Feedback`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feedback {
    pub at: Timestamp,
    #[serde(default)]
    pub by: String,
    #[serde(flatten)]
    pub remark: Remark,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Remark {
    Answer {
        question: String,
        answer: String,
    },
    Rejection {
        reason: String,
        #[serde(default)]
        comments: Vec<Comment>,
        #[serde(default)]
        change: Vec<Span>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    /// From the top of the repository, as a diff names it.
    pub file: String,
    /// In the rejected version. 0 is the whole file.
    pub line: u32,
    pub text: String,
}

/// What differs between two commits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub from: String,
    pub to: String,
}

impl From<Need> for WaitingFor {
    fn from(need: Need) -> Self {
        match need {
            Need::Review => Self::Review,
            Need::Answer => Self::Answer,
            Need::Approval => Self::Approval,
            Need::Help => Self::Help,
        }
    }
}

impl Feedback {
    pub fn all_in(list: &serde_json::Value) -> Vec<Self> {
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| crate::model::json::read_as(it).ok())
            .collect()
    }

    pub fn in_words(&self) -> String {
        match &self.remark {
            Remark::Answer { question, answer } => format!("Answered \"{question}\": {answer}"),
            Remark::Rejection { reason, comments, .. } => {
                let lines =
                    comments.iter().map(|it| format!("\n- {}:{}: {}", it.file, it.line, it.text));
                format!("Rejected the work: {reason}{}", String::from_iter(lines))
            }
        }
    }
}

impl Waiting {
    pub fn new(need: Need, reason: &str, since: Timestamp) -> Self {
        Self { need, reason: reason.to_owned(), since, run: String::new(), work: None }
    }

    fn is_borne_by(&self, status: Option<TaskStatus>, labels: &[String]) -> bool {
        match self.need {
            Need::Review => status == Some(TaskStatus::InProgress),
            _ => status != Some(TaskStatus::Closed) && has_endless_hold(labels),
        }
    }
}

fn has_endless_hold(labels: &[String]) -> bool {
    labels.iter().any(|label| Task::hold_suffix(label) == Some(""))
}

impl Task {
    pub fn waiting(&self) -> Option<Waiting> {
        let may_wait = self.status == TaskStatus::InProgress
            || !self.is_closed() && has_endless_hold(&self.labels);
        may_wait.then(|| self.record().waiting())?
    }

    pub fn needs(&self, need: Need) -> bool {
        self.waiting().is_some_and(|waiting| waiting.need == need)
    }

    pub fn has_human_review_label(&self) -> bool {
        self.labels.iter().any(|label| label.eq_ignore_ascii_case(HUMAN_REVIEW_LABEL))
    }
}

impl Record {
    pub fn waiting(&self) -> Option<Waiting> {
        let is_borne = |it: &Waiting| it.is_borne_by(self.status(), &self.list(Field::Labels));
        self.get(Field::Waiting).filter(is_borne)
    }

    /// Also gives the task the status or the hold that goes with the wait.
    pub fn wait(&mut self, waiting: &Waiting) {
        if waiting.need == Need::Review {
            self.set_status(TaskStatus::InProgress);
        } else {
            self.remove_from_list(Field::Labels, |label| {
                Task::hold_suffix(label).is_some_and(|until| !until.is_empty())
            });
            self.add_to_list(Field::Labels, [Task::HOLD_LABEL.to_owned()]);
        }
        self.set(Field::Waiting, waiting);
    }

    /// Keeps every run from the task until a person approves it.
    pub fn propose(&mut self, reason: &str, now: Timestamp) {
        self.wait(&Waiting::new(Need::Approval, reason, now));
    }

    pub fn end_hold(&mut self) {
        self.remove_from_list(Field::Labels, |label| Task::hold_suffix(label).is_some());
    }

    /// Or a later hold would bring an old question back. A value that cub cannot read stays.
    pub(super) fn remove_ended_wait(&mut self) {
        if self.get::<Waiting>(Field::Waiting).is_some() && self.waiting().is_none() {
            self.remove(Field::Waiting);
        }
    }

    /// Oldest first.
    pub fn feedback(&self) -> Vec<Feedback> {
        Feedback::all_in(&self.get(Field::Feedback).unwrap_or_default())
    }

    pub fn add_feedback(&mut self, feedback: &Feedback) {
        let mut items: Vec<serde_json::Value> = self.get(Field::Feedback).unwrap_or_default();
        items.extend(serde_json::to_value(feedback));
        items.drain(..items.len().saturating_sub(MAX_FEEDBACK));
        self.set(Field::Feedback, items);
    }

    /// When a person last rejected its work.
    pub fn rejected_at(&self) -> Option<Timestamp> {
        let is_rejection = |it: &Feedback| matches!(it.remark, Remark::Rejection { .. });
        self.feedback().into_iter().filter(is_rejection).map(|it| it.at).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEEDS: [Need; 4] = [Need::Review, Need::Answer, Need::Approval, Need::Help];

    fn task_of(record: &Record) -> Task {
        Task::parse(record.to_line().into()).unwrap()
    }

    #[test]
    fn a_wait_lasts_until_its_status_or_hold_changes_and_never_comes_back() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut record, mut expected) = (Record::new("a", "A", Timestamp::MIN), None);
            for _ in 0..12 {
                match random.usize(..5) {
                    0 => {
                        let need = NEEDS[random.usize(..NEEDS.len())];
                        record.set_status(TaskStatus::Open);
                        record.wait(&Waiting::new(need, "why", Timestamp::UNIX_EPOCH));
                        expected = Some(need);
                    }
                    1 => {
                        record.set_status(TaskStatus::Closed);
                        expected = None;
                    }
                    2 => {
                        record.set_status(TaskStatus::Open);
                        expected.take_if(|need| *need == Need::Review);
                    }
                    3 => {
                        record.end_hold();
                        expected.take_if(|need| *need != Need::Review);
                    }
                    _ => record.add_to_list(Field::Labels, [Task::HOLD_LABEL.to_owned()]),
                }
                let seen = task_of(&record).waiting().map(|waiting| waiting.need);
                assert_eq!(seen, expected, "seed {seed}");
                record.normalise();
            }
        }
    }

    #[test]
    fn what_cub_cannot_read_is_kept_and_counts_for_nothing() {
        let line =
            r#"{"id":"a","title":"A","labels":["on-hold"],"waiting":"on legal","feedback":[7]}"#;
        let mut record = Record::parse(line).unwrap();
        record.normalise();
        assert_eq!((record.to_line(), record.waiting()), (line.to_owned(), None));
        let remark = Remark::Answer { question: "Q".into(), answer: "A".into() };
        let feedback = Feedback { at: Timestamp::UNIX_EPOCH, by: "ana".into(), remark };
        record.add_feedback(&feedback);
        assert_eq!(record.feedback(), [feedback]);
        assert!(record.to_line().contains(r#""feedback":[7,{"#));
    }
}
