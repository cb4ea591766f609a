//! Gives every task that is not an epic its one state.

use std::collections::BTreeMap;

use cub_proto::v1::{StateCounts, TaskCounts, TaskState, TaskStatus, TaskType};
use jiff::civil::Date;

use super::Graph;
use crate::model::task::Tasks;

#[derive(Default)]
pub struct States {
    /// By task. An epic's is unspecified.
    pub of: Vec<TaskState>,
    pub counts: TaskCounts,
    /// For each epic, all tasks beneath it.
    pub epics: BTreeMap<usize, StateCounts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold<'a> {
    Gate,
    UnknownStatus,
    /// On the task itself or on an ancestor.
    Label(usize, &'a str),
}

impl States {
    /// `taken` are tasks that are in progress although their status does not say so, in order.
    pub fn of(graph: &Graph, tasks: &Tasks, today: Date, taken: &[usize]) -> Self {
        let mut states = Self { of: Vec::with_capacity(tasks.len()), ..Self::default() };
        let mut by_state = StateCounts::default();
        let mut beneath: Vec<Option<Box<StateCounts>>> =
            tasks.outlines().map(|task| task.is_epic().then(Box::default)).collect();
        for (index, task) in tasks.outlines().enumerate() {
            let state = match task.status {
                _ if task.is_epic() => TaskState::Unspecified,
                TaskStatus::Closed => TaskState::Closed,
                TaskStatus::InProgress => TaskState::InProgress,
                _ if taken.binary_search(&index).is_ok() => TaskState::InProgress,
                _ if hold_of(graph, tasks, index, today).is_some() => TaskState::OnHold,
                _ if graph.waits(index) => TaskState::Blocked,
                _ => TaskState::Ready,
            };
            states.of.push(state);
            by_state.add(state);
            *match task.status {
                TaskStatus::Closed => &mut states.counts.closed,
                TaskStatus::InProgress => &mut states.counts.in_progress,
                TaskStatus::Retry => &mut states.counts.retry,
                TaskStatus::Open | TaskStatus::Unspecified => &mut states.counts.open,
            } += 1;
            for ancestor in graph.family.ancestors(index) {
                if let Some(counts) = &mut beneath[ancestor] {
                    counts.add(state);
                }
            }
        }
        let epics = beneath.into_iter().enumerate();
        states.epics = epics.filter_map(|(epic, counts)| Some((epic, *counts?))).collect();
        states.counts.states = Some(by_state);
        states.counts.epics = states.epics.len() as u32;
        states
    }
}

/// What would put a task on hold, whatever its status.
pub fn hold_of<'a>(graph: &Graph, tasks: &'a Tasks, task: usize, today: Date) -> Option<Hold<'a>> {
    let is_notable = |task: &usize| !tasks.outline(*task).is_plain;
    if tasks.outline(task).kind == TaskType::Gate {
        return Some(Hold::Gate);
    }
    if is_notable(&task) && tasks[task].odd_status {
        return Some(Hold::UnknownStatus);
    }
    let line = std::iter::once(task).chain(graph.family.open_ancestors(task));
    line.filter(is_notable).find_map(|task| Some(Hold::Label(task, tasks[task].hold_label(today)?)))
}
