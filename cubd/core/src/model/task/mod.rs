//! A task as the graph needs it. Its long texts stay in its line until someone asks.

mod comments;
pub mod difference;
pub mod document;
mod field;
pub mod imported;
pub mod links;
pub mod merge;
pub mod origin;
pub mod priority;
mod record;
pub mod staged;
mod tasks;
#[cfg(test)]
mod tests;
mod values;
pub mod waiting;

use std::borrow::Cow;

use bytes::Bytes;
use cub_proto::v1::{TaskStatus, TaskType};
use jiff::Timestamp;
use jiff::civil::Date;

use crate::base::decode;
use values::Values;

pub use comments::Comment;
pub use field::{Field, Merge, Role, Shape};
pub use record::{Record, canonical};
pub use tasks::{OnDemand, Tasks};

pub const MAX_RECORD_BYTES: usize = 4 << 20;
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Clone, Default)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub status: TaskStatus,
    pub priority: u8,
    pub kind: TaskType,
    pub assignee: Option<String>,
    pub labels: Vec<String>,
    pub depends_on: Vec<String>,
    pub blocks: Vec<String>,
    pub parent: Option<String>,
    pub created_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub due: Option<Date>,
    /// The file gives it a status that cub does not know, so it is not offered as work.
    pub odd_status: bool,
    pub(crate) odd_priority: bool,
    is_plain: bool,
    /// With its line ending.
    pub(crate) line: Bytes,
}

/// All that a pass over the whole backlog needs of most tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outline {
    pub status: TaskStatus,
    pub kind: TaskType,
    pub priority: u8,
    /// It has no hold label, no due date and no odd status.
    pub is_plain: bool,
}

impl Outline {
    pub fn is_closed(self) -> bool {
        self.status == TaskStatus::Closed
    }

    pub fn is_epic(self) -> bool {
        self.kind == TaskType::Epic
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Details {
    pub description: String,
    pub acceptance_criteria: Vec<String>,
    pub notes: String,
    pub comments: Vec<Comment>,
    pub feedback: Vec<waiting::Feedback>,
    pub updated_at: Option<Timestamp>,
    pub claimed_at: Option<Timestamp>,
}

impl Task {
    pub const HOLD_LABEL: &str = "on-hold";

    /// The error says why the line is no task.
    pub fn parse(line: Bytes) -> Result<Self, String> {
        if line.trim_ascii_end().len() > MAX_RECORD_BYTES {
            return Err("it is over the limit of 4 MiB for a record".to_owned());
        }
        let text = text_of(&line);
        let values: Values = serde_json::from_str(&text).map_err(|error| {
            // Its position is within the line, and the caller names the line.
            let reason = error.to_string().replace(" at line 1 column ", " at column ");
            let reason = reason.split(" at line ").next().unwrap_or_default();
            format!("it is not one JSON object ({reason})")
        })?;
        let required = |field: Field| {
            let text = values.string(field).filter(|text| !text.trim().is_empty());
            text.ok_or_else(|| format!("it has no {}", field.key()))
        };
        let status = values.text(Field::Status).map(|status| TaskStatus::from_name(&status));
        let priority = values.text(Field::Priority).map(|priority| priority::parse(&priority));
        let kind = values.text(Field::Type).and_then(|kind| TaskType::from_name(&kind));
        let (labels, due) = (values.list(Field::Labels), values.day(Field::Due));
        let may_be_held = labels.iter().any(|label| Self::hold_suffix(label).is_some());
        Ok(Self {
            is_plain: !may_be_held && due.is_none() && status != Some(None),
            id: required(Field::Id)?,
            title: required(Field::Title)?,
            status: status.flatten().unwrap_or(TaskStatus::Open),
            priority: priority.flatten().unwrap_or(priority::DEFAULT),
            kind: kind.unwrap_or(TaskType::Task),
            assignee: values.string(Field::Assignee),
            labels,
            depends_on: values.list(Field::DependsOn),
            blocks: values.list(Field::Blocks),
            parent: values.string(Field::Parent),
            created_at: values.time(Field::CreatedAt),
            closed_at: values.time(Field::ClosedAt),
            due,
            odd_status: status == Some(None),
            odd_priority: priority == Some(None),
            line: line.clone(),
        })
    }

    pub fn outline(&self) -> Outline {
        let Self { status, kind, priority, is_plain, .. } = *self;
        Outline { status, kind, priority, is_plain }
    }

    pub fn details(&self) -> Details {
        let text = text_of(&self.line);
        let values: Values = serde_json::from_str(&text).unwrap_or_default();
        Details {
            description: values.string(Field::Description).unwrap_or_default(),
            acceptance_criteria: values.list(Field::Criteria),
            notes: values.string(Field::Notes).unwrap_or_default(),
            comments: Comment::all_in(&values.json(Field::Comments)),
            feedback: match text.contains("\"feedback\"") {
                true => self.record().feedback(),
                false => Vec::new(),
            },
            updated_at: values.time(Field::UpdatedAt),
            claimed_at: values.time(Field::ClaimedAt),
        }
    }

    /// The whole line, unknown keys included.
    pub fn record(&self) -> Record {
        Record::parse(&text_of(&self.line)).unwrap_or_default()
    }

    pub fn is_closed(&self) -> bool {
        self.status == TaskStatus::Closed
    }

    pub fn is_epic(&self) -> bool {
        self.kind == TaskType::Epic
    }

    /// The text after the first label that starts with `prefix`, such as "model:".
    pub fn label_value(&self, prefix: &str) -> Option<&str> {
        self.labels.iter().find_map(|label| label.strip_prefix(prefix))
    }

    /// The task's own label that holds it on this day. A date that cannot be read never comes.
    pub fn hold_label(&self, today: Date) -> Option<&str> {
        let is_ahead =
            |until: &str| until.trim().parse::<Date>().map_or(true, |until| until > today);
        self.labels
            .iter()
            .map(String::as_str)
            .find(|it| Self::hold_suffix(it).is_some_and(is_ahead))
    }

    /// The date of a hold label, which may be empty. `None` for any other label.
    pub fn hold_suffix(label: &str) -> Option<&str> {
        let (name, rest) = label.split_at_checked(Self::HOLD_LABEL.len())?;
        let until = if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') };
        until.filter(|_| name.eq_ignore_ascii_case(Self::HOLD_LABEL))
    }
}

/// The text of the last note such as `[Held: TIME] text`, as far as its first paragraph goes.
pub fn last_note<'a>(notes: &'a str, event: &str) -> Option<&'a str> {
    let text =
        |paragraph: &'a str| paragraph.strip_prefix('[')?.strip_prefix(event)?.split_once(']');
    notes.rsplit("\n\n").find_map(text).map(|(_, text)| text.trim())
}

fn text_of(line: &[u8]) -> Cow<'_, str> {
    // Joining files that each have a byte order mark leaves one in the middle.
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_end();
    std::str::from_utf8(line).map_or_else(|_| decode(line), Cow::Borrowed)
}
