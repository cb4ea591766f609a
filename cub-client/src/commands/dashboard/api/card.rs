//! A task in the two sizes that the views share.

use cub_proto::v1::{Task, TaskRef, TaskState, TaskStatus};
use serde::Serialize;

use super::present;
use crate::report::text::json_time;

/// Enough to name a task in a list or a drawing.
#[derive(Serialize)]
pub struct Brief<'a> {
    id: &'a str,
    title: &'a str,
    priority: u32,
    /// An epic has none.
    state: Option<&'static str>,
    is_closed: bool,
    unblocks: u32,
}

impl<'a> From<&'a TaskRef> for Brief<'a> {
    fn from(task: &'a TaskRef) -> Self {
        Self {
            id: &task.id,
            title: &task.title,
            priority: task.priority,
            state: present(task.state().name()),
            is_closed: task.state() == TaskState::Closed,
            unblocks: task.unblocks,
        }
    }
}

impl<'a> From<&'a Task> for Brief<'a> {
    fn from(task: &'a Task) -> Self {
        Self {
            id: &task.id,
            title: &task.title,
            priority: task.priority,
            state: present(task.state().name()),
            is_closed: task.status() == TaskStatus::Closed,
            unblocks: task.unblocks,
        }
    }
}

/// What a card on the board shows.
#[derive(Serialize)]
pub struct Card<'a> {
    #[serde(flatten)]
    brief: Brief<'a>,
    r#type: &'static str,
    epic: Option<&'a str>,
    labels: &'a [String],
    /// The first few.
    waits_for: &'a [String],
    holder: Option<&'a str>,
    abandoned: bool,
    closed_at: Option<String>,
    cost_usd: Option<f64>,
}

impl<'a> Card<'a> {
    pub fn new(task: &'a Task, cost_usd: Option<f64>) -> Self {
        Self {
            brief: task.into(),
            r#type: task.r#type().name(),
            epic: present(&task.epic),
            labels: &task.labels,
            waits_for: &task.waits_for,
            holder: task.claim.as_ref().and_then(|claim| present(&claim.holder)),
            abandoned: task.claim.as_ref().is_some_and(|claim| claim.abandoned),
            closed_at: json_time(task.closed_at),
            cost_usd,
        }
    }
}
