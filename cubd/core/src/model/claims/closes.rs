//! Where each task was closed, so that no other worktree offers it before the branch is merged.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::event::{Event, Kind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Closes {
    /// By worktree and task.
    closed: BTreeMap<String, BTreeMap<String, Timestamp>>,
    /// By task. Imported events come in any order, so a reopening may be known before its close.
    reopened: BTreeMap<String, Timestamp>,
}

impl Closes {
    pub fn apply(&mut self, event: &Event) {
        match &event.kind {
            Kind::TaskClose(task) if task.actor.is_some() => {
                let closed = self.closed.entry(event.place.worktree.clone()).or_default();
                closed.insert(task.task_id.clone(), event.timestamp);
            }
            Kind::TaskReopen(task) => {
                let latest = self.reopened.entry(task.task_id.clone()).or_default();
                *latest = event.timestamp.max(*latest);
            }
            _ => {}
        }
    }

    pub fn was_reopened_since(&self, id: &str, at: Timestamp) -> bool {
        self.reopened.get(id) >= Some(&at)
    }

    /// The same as [`Self::in_worktree`], for all of them.
    pub fn all(&self) -> impl Iterator<Item = (&String, &Timestamp)> {
        self.closed.keys().flat_map(|worktree| self.in_worktree(worktree))
    }

    /// Each close there that no reopening has followed.
    pub fn in_worktree(&self, worktree: &str) -> impl Iterator<Item = (&String, &Timestamp)> {
        let closes = self.closed.get(worktree).into_iter().flatten();
        closes.filter(|(id, at)| self.reopened.get(*id) < Some(at))
    }
}
