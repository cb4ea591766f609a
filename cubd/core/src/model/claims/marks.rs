//! A claim, a close or a wait for a person that a task's line shows on another branch.

use cub_proto::v1::TaskStatus;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{CurrentClaim, Holder, Source};
use crate::model::task::Task;
use crate::model::task::waiting::Need;

/// A branch with no commit for this long holds nothing, and neither does a close in a team.
pub const STALE_AFTER: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How far the clocks of two machines may disagree.
pub const SKEW: SignedDuration = SignedDuration::from_mins(10);

const REOPENED: &str = "[Reopened";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub id: String,
    pub closed: bool,
    /// A run has tried it, and left it to a person.
    pub waits: bool,
    pub assignee: Option<String>,
    /// Zero if the line does not say.
    pub at: Timestamp,
    pub reopenings: usize,
}

/// How often a task was reopened, which orders events with no help from a clock, and when it last
/// changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reopenings {
    pub count: usize,
    pub updated_at: Timestamp,
}

impl Reopenings {
    pub fn of(task: &Task) -> Self {
        // Most lines need no parsing.
        if memchr::memmem::find(&task.line, REOPENED.as_bytes()).is_none() {
            return Self::default();
        }
        let details = task.details();
        let count = details.notes.matches(REOPENED).count();
        Self { count, updated_at: details.updated_at.unwrap_or(Timestamp::MAX) }
    }

    /// Whether one of them came after a claim or close at `at`, which knew of `known`.
    pub fn end(self, known: usize, at: Timestamp) -> bool {
        self.count > known && at.duration_since(self.updated_at) < SKEW
    }
}

impl Mark {
    pub fn of(task: &Task) -> Option<Self> {
        let wait = task.waiting().filter(|waiting| waiting.need != Need::Approval);
        let at = match task.status {
            _ if task.is_epic() => return None,
            _ if wait.is_some() => wait.as_ref().map(|waiting| waiting.since),
            TaskStatus::Closed => task.closed_at,
            TaskStatus::InProgress => task.details().claimed_at,
            _ => return None,
        };
        Some(Self {
            id: task.id.clone(),
            closed: task.is_closed(),
            waits: wait.is_some(),
            assignee: task.assignee.clone(),
            at: at.unwrap_or_default(),
            reopenings: Reopenings::of(task).count,
        })
    }

    /// Whether the task's line has this very claim or close.
    pub fn is_borne_by(&self, task: &Task) -> bool {
        Self::of(task).is_some_and(|it| (it.closed, it.at) == (self.closed, self.at))
    }

    /// Whether it says anything new about the task as it is here.
    pub fn counts_for(&self, task: &Task) -> bool {
        let is_news = match task.status {
            TaskStatus::Closed => false,
            TaskStatus::InProgress => self.closed,
            _ => true,
        };
        is_news && !Reopenings::of(task).end(self.reopenings, self.at)
    }

    /// Of a task's marks the highest stands: the one that knows of most reopenings, then a close.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.reopenings, self.closed, self.at)
    }

    pub fn claim_on(&self, branch: &str) -> CurrentClaim {
        let name = if self.waits { Some("the inbox".to_owned()) } else { self.assignee.clone() };
        CurrentClaim {
            holder: Holder::Person { name: name.unwrap_or_default() },
            waits_elsewhere: self.waits,
            since: self.at,
            elsewhere: Some(branch.to_owned()),
            closed_elsewhere: self.closed,
            source: Source::Branch,
            ..CurrentClaim::default()
        }
    }
}
