//! Where in another tool's list a task came from.

use cub_proto::v1::BacklogFormat;
use serde::{Deserialize, Serialize};

use super::{Field, Record, Task};

/// The value of [`Field::CameFrom`].
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub format: String,
    /// A path from the project's root, or a repository on GitHub.
    pub list: String,
    /// What the tool calls the task.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
    /// This and the next are digests.
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub context: String,
    /// If others had its title: its place among those with its context and key too, and their number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twins: Option<(usize, usize)>,
    /// As the last import found it. A tick of cub's own does not count, since git may take that back.
    pub status: String,
    /// A digest of the notes and comments that it found.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub remarks: String,
    /// `list` is a file of the project, in which the task has a check box.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_box: bool,
    /// Those of its steps that were ticked before cub ticked the rest. A reopening leaves them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps_done: Vec<usize>,
}

impl Origin {
    pub fn of(task: &Task) -> Option<Self> {
        // Most tasks have none, and their lines need no parsing.
        memchr::memmem::find(&task.line, Field::CameFrom.key().as_bytes())?;
        Self::in_record(&task.record())
    }

    pub fn in_record(record: &Record) -> Option<Self> {
        record.get(Field::CameFrom)
    }

    pub fn was_done(&self) -> bool {
        self.status == "closed"
    }

    /// As GitHub writes it after a closing keyword, unless it is closed there.
    pub fn open_issue(&self) -> Option<String> {
        let repository = if self.key.starts_with('#') { &*self.list } else { "" };
        let issue = format!("{repository}{}", self.key);
        let is_issue = self.format == BacklogFormat::Github.name()
            && regex::regex!(r"^(?:[\w.-]+/[\w.-]+)?#[0-9]+$").is_match(&issue);
        (is_issue && !self.was_done()).then_some(issue)
    }
}
