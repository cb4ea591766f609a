//! Finds and names cycles.

use std::collections::{HashMap, VecDeque};

use super::Graph;
use crate::base::Ordered;

impl Graph {
    /// The tasks of each knot of cycles, oldest first.
    pub fn knots(&self) -> Vec<Vec<usize>> {
        let tasks_of = |component: &usize| {
            let tasks = self.order.members(*component).filter(|node| *node < self.task_count);
            tasks.ordered().collect()
        };
        self.order.cyclic.iter().map(tasks_of).ordered().collect()
    }

    /// Tells the knot that a task is in from every other. `None` if it is in no cycle.
    pub fn knot_of(&self, task: usize) -> Option<usize> {
        self.order.in_cycle(task).then(|| self.order.component_of(task))
    }

    /// A short way from `task` back to itself, with `task` at both ends. Each task in it waits for
    /// the one before. It is empty if there is none.
    pub fn cycle_through(&self, task: usize) -> Vec<usize> {
        let Some(knot) = self.knot_of(task) else {
            return Vec::new();
        };
        let mut came_from = HashMap::new();
        let mut frontier = VecDeque::from([task]);
        while let Some(node) = frontier.pop_front().filter(|_| !came_from.contains_key(&task)) {
            let waiters = self.waiters.for_node(node);
            for next in waiters.filter(|next| self.order.component_of(*next) == knot) {
                came_from.entry(next).or_insert_with(|| {
                    frontier.push_back(next);
                    node
                });
            }
        }
        let back = std::iter::successors(came_from.get(&task), |node| {
            came_from.get(node).filter(|_| **node != task)
        });
        let mut cycle: Vec<usize> = back.copied().filter(|node| *node < self.task_count).collect();
        cycle.reverse();
        cycle.push(task);
        cycle
    }
}
