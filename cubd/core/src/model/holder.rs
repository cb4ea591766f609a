//! One claim: who holds a task, and what the task file shows of it.

use std::fmt;

use cub_proto::v1::{Caller, TaskStatus};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::task::{Details, Task};
use crate::base::given;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Holder {
    Person { name: String },
    Run { id: String },
    Session { harness: String, id: Option<String>, agent: Option<String> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub holder: Holder,
    /// The task file has this as `claimed_at`, which tells the claim from any other.
    pub since: Timestamp,
    #[serde(default)]
    pub worktree: String,
    /// The task's assignee under this claim.
    pub assignee: Option<String>,
    /// While a run holds a task, closing it only asks for that, with this reason.
    pub close_request: Option<String>,
}

/// What a task file says of who has a task.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StoredTask {
    pub status: TaskStatus,
    pub assignee: Option<String>,
    pub claimed_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

impl Default for Holder {
    fn default() -> Self {
        Self::Person { name: String::new() }
    }
}

impl Holder {
    pub fn of(caller: &Caller) -> Self {
        match given(&caller.harness) {
            Some(harness) => Self::Session { harness, id: given(&caller.session_id), agent: None },
            None => Self::Person { name: caller.user.clone() },
        }
    }

    /// Who makes the caller's changes, as history tells it.
    pub fn acting_for(caller: &Caller) -> Self {
        if !caller.run_id.is_empty() {
            Self::Run { id: caller.run_id.clone() }
        } else if caller.session_id.is_empty() && !caller.mcp_session.is_empty() {
            let harness = given(&caller.harness).unwrap_or_else(|| "MCP".to_owned());
            Self::Session { harness, id: given(&caller.mcp_session), agent: None }
        } else {
            Self::of(caller)
        }
    }

    pub fn session_id(&self) -> Option<&str> {
        match self {
            Self::Session { id, .. } => id.as_deref(),
            Self::Person { .. } | Self::Run { .. } => None,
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
            Self::Session { harness, id: Some(id), agent } => {
                agent.iter().try_for_each(|agent| write!(formatter, "subagent {agent} of "))?;
                write!(formatter, "{harness} session {id}")
            }
        }
    }
}

impl From<&Task> for StoredTask {
    fn from(task: &Task) -> Self {
        let Details { claimed_at, updated_at, .. } = task.details();
        Self { status: task.status, assignee: task.assignee.clone(), claimed_at, updated_at }
    }
}

impl Claim {
    /// Other tools drop `claimed_at`, and then the assignee has to do.
    pub fn is_borne_by(&self, task: &StoredTask) -> bool {
        let assignees = self.assignee.as_ref().zip(task.assignee.as_ref());
        task.status == TaskStatus::InProgress
            && assignees.is_none_or(|(was, is)| was == is)
            && task.claimed_at.is_none_or(|at| at == self.since)
    }

    /// Whether someone has closed or claimed the task since, in another clone or with an editor.
    /// An older line, as a checkout brings back, takes nothing away.
    pub fn is_overtaken_by(&self, task: &StoredTask) -> bool {
        matches!(task.status, TaskStatus::Closed | TaskStatus::InProgress)
            && !self.is_borne_by(task)
            && task.updated_at.is_none_or(|at| at >= self.since)
    }
}
