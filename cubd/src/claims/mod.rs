//! Who holds which task. The tracked file says only that a task is in progress; the holder is in
//! this worktree's `local/claims.json`, where the other worktrees can see it.

mod book;
mod closures;
pub mod follow;
mod survey;

use std::fmt;

use cub_proto::Store;
use cub_proto::v1::{Caller, TaskStatus};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use book::{Claims, edit, read, save};
pub use closures::record_closed;
pub use survey::{Held, survey};

use crate::run::RunFolder;
use crate::tasks::Task;

const DORMANT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Holder {
    Person { name: String },
    Run { id: String },
    Session { harness: String, id: Option<String>, agent: Option<String>, pid: Option<u32> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub holder: Holder,
    pub since: Timestamp,
    /// The holder's latest hook event. A claim that no hook has seen never expires.
    pub last_seen: Option<Timestamp>,
    /// The holder's session has ended.
    #[serde(default)]
    pub ended: bool,
    /// While a run holds a task, closing it only asks for that, with this reason.
    pub close_request: Option<String>,
    /// The task's assignee under this claim. A merge that brings in another ends the claim.
    pub assignee: Option<String>,
    /// Its session has been told that the task file no longer agrees with it.
    #[serde(default)]
    pub lapsed: bool,
}

impl Holder {
    pub fn of(caller: &Caller) -> Self {
        if caller.harness.is_empty() {
            return Self::Person { name: caller.user.clone() };
        }
        Self::Session {
            harness: caller.harness.clone(),
            id: Some(caller.session_id.clone()).filter(|id| !id.is_empty()),
            agent: None,
            pid: Some(caller.harness_pid).filter(|pid| *pid != 0),
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Person { name } if name.is_empty() => formatter.write_str("someone"),
            Self::Person { name } => formatter.write_str(name),
            Self::Run { id } => write!(formatter, "run {id}"),
            Self::Session { harness, id: None, .. } => write!(formatter, "a {harness} session"),
            Self::Session { harness, id: Some(id), agent: None, .. } => {
                write!(formatter, "{harness} session {id}")
            }
            Self::Session { harness, id: Some(id), agent: Some(agent), .. } => {
                write!(formatter, "subagent {agent} of {harness} session {id}")
            }
        }
    }
}

impl Claim {
    pub fn new(holder: Holder, since: Timestamp) -> Self {
        Self {
            holder,
            since,
            last_seen: None,
            ended: false,
            close_request: None,
            assignee: None,
            lapsed: false,
        }
    }

    /// Whether the task file still agrees with it.
    pub fn stands_on(&self, task: Option<&Task>) -> bool {
        task.is_some_and(|task| {
            let assignees = self.assignee.as_ref().zip(task.assignee.as_ref());
            task.status == TaskStatus::InProgress && assignees.is_none_or(|(was, is)| was == is)
        })
    }

    pub fn is_in_force(&self, task: Option<&Task>, store: &Store) -> bool {
        self.stands_on(task) || self.live_run(store).is_some()
    }

    /// Whether it is worth keeping when it is not in force: a checkout can bring it back.
    pub fn may_return(&self, now: Timestamp) -> bool {
        !matches!(self.holder, Holder::Run { .. })
            && now.duration_since(self.last_seen.unwrap_or(self.since)) < DORMANT_FOR
    }

    /// The id of the run that holds it, while that run lives. `store` is where the claim was read.
    pub fn live_run(&self, store: &Store) -> Option<&str> {
        match &self.holder {
            Holder::Run { id } if RunFolder::in_store(store, id).is_live() => Some(id),
            _ => None,
        }
    }
}
