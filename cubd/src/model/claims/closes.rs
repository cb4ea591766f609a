//! Where each task was closed, so that no other worktree offers it before the branch is merged.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::event::{Event, Kind};

/// By worktree and task, the time of each close that no reopening has followed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Closes(BTreeMap<String, BTreeMap<String, Timestamp>>);

impl Closes {
    pub fn apply(&mut self, event: &Event) {
        match &event.kind {
            Kind::TaskClose(task) if task.actor.is_some() => {
                let closes = self.0.entry(event.place.worktree.clone()).or_default();
                closes.insert(task.task_id.clone(), event.timestamp);
            }
            Kind::TaskReopen(task) => {
                for closes in self.0.values_mut() {
                    if closes.get(&task.task_id).is_some_and(|at| *at <= event.timestamp) {
                        closes.remove(&task.task_id);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn in_worktree(&self, worktree: &str) -> impl Iterator<Item = (&String, &Timestamp)> {
        self.0.get(worktree).into_iter().flatten()
    }
}
