//! Whether a recorded claim counts now. The task files have the last word, since a reset or a
//! checkout undoes a claim without telling anyone.

use cub_proto::time::to_wire;
use cub_proto::{Failure, v1};
use jiff::Timestamp;

use super::{Claims, Holder, StoredTask};
use crate::base::process::Identity;

/// What can be seen outside the journal.
pub trait Observed {
    /// `None` if the worktree or the task is gone.
    fn task(&self, worktree: &str, id: &str) -> Option<StoredTask>;
    /// How to name a worktree to a user.
    fn branch(&self, worktree: &str) -> String;
    fn is_run_live(&self, worktree: &str, run_id: &str) -> bool;
    fn is_gone(&self, process: &Identity) -> bool;
}

/// How this worktree knows of a claim.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Source {
    /// From a task file, here or in another worktree.
    #[default]
    Worktree,
    /// From a commit that is not merged here.
    Branch,
    /// From the lease of the machine with this name.
    Machine(String),
}

/// A claim as it stands now.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CurrentClaim {
    pub holder: Holder,
    pub since: Timestamp,
    pub close_request: Option<String>,
    /// The holder is gone, and the task can be claimed by id.
    pub abandoned: bool,
    /// The branch that has the claim, unless this worktree does.
    pub elsewhere: Option<String>,
    /// The task is closed there.
    pub closed_elsewhere: bool,
    /// It waits for a person on that branch, and nobody works on it.
    pub waits_elsewhere: bool,
    pub source: Source,
}

impl Claims {
    /// The task's claim as the worktree `here` sees it. A session whose last event is older than
    /// `silent_before` has abandoned it.
    pub fn current(
        &self,
        id: &str,
        here: &str,
        observed: &impl Observed,
        silent_before: Timestamp,
    ) -> Option<CurrentClaim> {
        let claim = self.by_task.get(id)?;
        let is_by_live_run = matches!(&claim.holder, Holder::Run { id } if observed.is_run_live(&claim.worktree, id));
        let bears = |worktree| observed.task(worktree, id).is_some_and(|it| claim.is_borne_by(&it));
        // A run keeps its task whatever its agent does to the file.
        let elsewhere = if is_by_live_run || bears(&claim.worktree) {
            (claim.worktree != here).then(|| observed.branch(&claim.worktree))
        } else if claim.worktree != here && bears(here) {
            None
        } else {
            return None;
        };
        let abandoned = match &claim.holder {
            Holder::Person { .. } => false,
            Holder::Run { .. } => !is_by_live_run,
            // A session that no hook has seen cannot be told from one that is at work.
            Holder::Session { id, .. } => {
                id.as_ref().and_then(|id| self.sessions.get(id)).is_some_and(|session| {
                    session.ended
                        || session.last_seen.max(claim.since) < silent_before
                        || session.process.as_ref().is_some_and(|it| observed.is_gone(it))
                })
            }
        };
        Some(CurrentClaim {
            close_request: claim.close_request.clone(),
            abandoned,
            elsewhere,
            holder: claim.holder.clone(),
            since: claim.since,
            ..CurrentClaim::default()
        })
    }
}

impl CurrentClaim {
    /// For a task that is in progress with no record of a claim, as one that a teammate committed is.
    pub fn by_assignee(task: &StoredTask) -> Self {
        Self {
            holder: Holder::Person { name: task.assignee.clone().unwrap_or_default() },
            since: task.claimed_at.or(task.updated_at).unwrap_or_default(),
            ..Self::default()
        }
    }

    /// For a task that another worktree has closed, on `branch`.
    pub fn closed_on(branch: String, task: &StoredTask, at: Timestamp) -> Self {
        Self {
            since: at,
            elsewhere: Some(branch),
            closed_elsewhere: true,
            ..Self::by_assignee(task)
        }
    }

    pub fn is_by_live_run(&self) -> bool {
        matches!(self.holder, Holder::Run { .. }) && !self.abandoned && !self.is_afar()
    }

    /// Whether no worktree of this clone bears it. Only a reopening ends such a claim from here.
    pub fn is_afar(&self) -> bool {
        self.source != Source::Worktree
    }

    /// Such as "on work in another worktree". `None` for a claim here.
    pub fn place(&self) -> Option<String> {
        let branch = self.elsewhere.as_ref()?;
        Some(match &self.source {
            Source::Worktree => format!("on {branch} in another worktree"),
            Source::Branch => format!("on the branch {branch}"),
            Source::Machine(machine) => format!("on {branch} on the machine {machine}"),
        })
    }

    /// Why nobody else can have the task, and how to free it.
    pub fn refusal(&self, id: &str) -> Failure {
        let claimed = format!("{id} is already claimed by {}", self.holder);
        let free = format!("`cub task update {id} --status open`");
        let place = self.place().unwrap_or_default();
        let (message, way_out) = match &self.elsewhere {
            Some(branch) if self.closed_elsewhere => {
                let message = if self.is_afar() {
                    format!("{id} was closed {place}")
                } else {
                    format!("{id} was closed on {branch}, in another worktree")
                };
                return Failure::conflict(message).hint(format!(
                    "Merge that branch, or work on it here again after `cub task reopen {id}`"
                ));
            }
            Some(_) if self.waits_elsewhere => (
                format!("{id} waits for a person {place}"),
                format!("See `cub inbox` there, or start over with `cub task reopen {id}`"),
            ),
            Some(_) if self.is_afar() => (
                format!("{claimed}, {place}"),
                format!("If its holder has given it up, free it with `cub task reopen {id}`"),
            ),
            Some(_) => (
                format!("{claimed}, {place}"),
                format!("If its holder has given it up, run {free} in that worktree"),
            ),
            None if self.is_by_live_run() => (claimed, "End that run with `cub run stop`".into()),
            None => (claimed, format!("If its holder has given it up, free it with {free}")),
        };
        Failure::conflict(message).hint("Take another with `cub task claim --next`").hint(way_out)
    }

    pub fn to_wire(&self) -> v1::Claim {
        let mut wire = v1::Claim {
            holder: self.holder.to_string(),
            claimed_at: Some(self.since).filter(|since| !since.is_zero()).map(to_wire),
            abandoned: self.abandoned,
            branch: self.elsewhere.clone().unwrap_or_default(),
            closed_elsewhere: self.closed_elsewhere,
            ..v1::Claim::default()
        };
        if let Source::Machine(machine) = &self.source {
            wire.machine.clone_from(machine);
        }
        match self.holder.clone() {
            Holder::Person { .. } => {}
            Holder::Run { id } => wire.run_id = id,
            Holder::Session { id, agent, .. } => {
                (wire.session_id, wire.agent_id) =
                    (id.unwrap_or_default(), agent.unwrap_or_default());
            }
        }
        wire
    }
}
