//! What waits for what. It does no I/O, never recurses, and is linear on a chain.
//!
//! A task is known by its position in [`Tasks`]. An edge runs from what is waited for to what
//! waits. What an ancestor passes down goes through one extra node, its relay, so that an epic
//! with many children and many dependencies costs their sum and not their product.

mod blockage;
mod cycles;
mod family;
mod links;
mod order;
mod reach;
mod states;
mod waiters;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use cub_proto::Result;
use cub_proto::v1::EdgeKind;
use itertools::Itertools;
use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

pub use blockage::{Blockage, Chain};
pub use family::Family;
pub use links::Links;
use order::Order;
pub use states::{Hold, States, hold_of};
use waiters::Waiters;

use crate::model::task::Tasks;

pub struct Graph {
    pub family: Family,
    links: Arc<Links>,
    edges: DiGraph<(), EdgeKind>,
    waiters: Waiters,
    order: Order,
    /// By node: whether it is an unclosed task and no epic.
    is_work: Vec<bool>,
    task_count: usize,
    /// By component: how much work it and all that waits for it hold, once that is known.
    reach: Mutex<Vec<u32>>,
}

impl Graph {
    /// Fails only on parents nested deeper than the limit.
    pub fn of(tasks: &Tasks) -> Result<Self> {
        Self::with(tasks, Arc::new(Links::of(tasks)))
    }

    /// The graph of `after`, where this is that of `before` and only the ids in `edited` differ.
    pub fn edited<'a>(
        &self,
        before: &Tasks,
        after: &Tasks,
        edited: impl Iterator<Item = &'a String>,
    ) -> Result<Self> {
        let kept = Links::survive(before, after, edited).then(|| Arc::clone(&self.links));
        Self::with(after, kept.unwrap_or_else(|| Arc::new(Links::of(after))))
    }

    pub fn with(tasks: &Tasks, links: Arc<Links>) -> Result<Self> {
        let family = Family::of(tasks, &links.parents)?;
        let open = |index: usize| !family.closed[index];
        let written = links.written.iter().map(|(from, to)| (*from as usize, *to as usize));
        let written: Vec<_> = written.filter(|(from, to)| open(*from) && open(*to)).collect();

        let mut edges = DiGraph::with_capacity(tasks.len(), written.len() + tasks.len());
        for _ in 0..tasks.len() {
            edges.add_node(());
        }
        let mut has_children = vec![false; tasks.len()];
        for (child, parent) in links.parents.iter().enumerate() {
            let parent = parent.map(|parent| parent as usize);
            if let Some(parent) = parent.filter(|parent| open(child) && open(*parent)) {
                edges.add_edge(NodeIndex::new(child), NodeIndex::new(parent), EdgeKind::Child);
                has_children[parent] = true;
            }
        }
        let mut relays = HashMap::new();
        for (from, to) in written {
            edges.add_edge(NodeIndex::new(from), NodeIndex::new(to), EdgeKind::Dependency);
            if has_children[to] && from != to && !family.open_ancestors(from).contains(&to) {
                let relay = *relays.entry(to).or_insert_with(|| edges.add_node(()));
                edges.add_edge(NodeIndex::new(from), relay, EdgeKind::Inherited);
            }
        }
        if !relays.is_empty() {
            for task in (0..tasks.len()).filter(|task| open(*task)) {
                let ancestors = family.open_ancestors(task);
                for relay in ancestors.filter_map(|ancestor| relays.get(&ancestor)) {
                    edges.add_edge(*relay, NodeIndex::new(task), EdgeKind::Inherited);
                }
            }
        }

        let mut is_work: Vec<bool> =
            tasks.outlines().map(|task| !task.is_closed() && !task.is_epic()).collect();
        is_work.resize(edges.node_count(), false);
        let (order, waiters) = (Order::of(&edges), Waiters::of(&edges));
        let (task_count, reach) = (tasks.len(), Mutex::default());
        Ok(Self { family, links, waiters, edges, order, is_work, task_count, reach })
    }

    pub fn links(&self) -> &Links {
        &self.links
    }

    /// Each task that names an id which no task has, with that id.
    pub fn unknown(&self) -> &[(usize, String)] {
        &self.links.unknown
    }

    pub fn waits(&self, task: usize) -> bool {
        self.edges.first_edge(NodeIndex::new(task), Incoming).is_some()
    }

    /// The unclosed tasks that `task` waits for directly, oldest first.
    pub fn waits_for(&self, task: usize) -> Vec<(usize, EdgeKind)> {
        self.neighbours(task, Incoming)
    }

    /// The unclosed tasks that wait for `task` directly, oldest first.
    pub fn waited_for_by(&self, task: usize) -> Vec<(usize, EdgeKind)> {
        self.neighbours(task, Outgoing)
    }

    /// Some of what `task` waits for directly, at a cost that does not grow with the rest.
    pub fn some_waited_for(&self, task: usize, most: usize) -> Vec<usize> {
        let others = self.linked(task, Incoming).map(|(other, _)| other);
        others.unique().take(most).sorted_unstable().collect()
    }

    /// The tasks that wait for `task` and for nothing else.
    pub fn freed_by(&self, task: usize) -> Vec<usize> {
        let only =
            |waiter: &usize| self.linked(*waiter, Incoming).all(|(blocker, _)| blocker == task);
        let waiters = self.waited_for_by(task).into_iter().map(|(waiter, _)| waiter);
        waiters.filter(|waiter| *waiter != task).filter(only).collect()
    }

    /// `tasks`, and all that they wait for, directly or through others.
    pub fn upstream(&self, tasks: impl IntoIterator<Item = usize>) -> Vec<bool> {
        self.flood(tasks, Incoming)
    }

    /// `tasks`, and all that waits for them.
    pub fn downstream(&self, tasks: impl IntoIterator<Item = usize>) -> Vec<bool> {
        self.flood(tasks, Outgoing)
    }

    /// Every task, each after all that it waits for, cycles aside.
    pub fn in_order(&self) -> impl Iterator<Item = usize> {
        self.order.nodes().filter(|node| *node < self.task_count)
    }

    /// The tasks with a weight on the chain whose weights add up to most, from its start. The
    /// members of a cycle follow one another in some order.
    pub fn longest_chain(&self, weight_of: impl Fn(usize) -> f64) -> Vec<usize> {
        let weight = |node| if node < self.task_count { weight_of(node) } else { 0.0 };
        // By node, once it is visited: the weight from there on, and the next node.
        let mut steps: Vec<Option<(f64, Option<usize>)>> = vec![None; self.edges.node_count()];
        let mut start = (0.0, None);
        for node in self.order.nodes().rev() {
            let onward =
                self.waiters.for_node(node).filter_map(|next| Some((steps[next]?.0, next)));
            let best = onward.max_by(|a, b| a.0.total_cmp(&b.0));
            let total = weight(node) + best.map_or(0.0, |(rest, _)| rest);
            steps[node] = Some((total, best.map(|(_, next)| next)));
            if total >= start.0 {
                start = (total, Some(node));
            }
        }
        let chain = std::iter::successors(start.1, |node| steps[*node]?.1);
        chain.filter(|node| weight(*node) > 0.0).collect()
    }

    fn neighbours(&self, task: usize, direction: Direction) -> Vec<(usize, EdgeKind)> {
        self.linked(task, direction).sorted_unstable().dedup_by(|a, b| a.0 == b.0).collect()
    }

    /// Looks through relays, and may name a task twice.
    fn linked(&self, task: usize, direction: Direction) -> impl Iterator<Item = (usize, EdgeKind)> {
        self.edges.edges_directed(NodeIndex::new(task), direction).flat_map(move |edge| {
            let other = if direction == Incoming { edge.source() } else { edge.target() }.index();
            let is_relay = other >= self.task_count;
            let behind = is_relay.then(|| self.adjacent(other, direction)).into_iter().flatten();
            let direct = (!is_relay).then_some(other);
            direct.into_iter().chain(behind).map(move |task| (task, *edge.weight()))
        })
    }

    fn adjacent(&self, node: usize, direction: Direction) -> impl Iterator<Item = usize> {
        self.edges.neighbors_directed(NodeIndex::new(node), direction).map(NodeIndex::index)
    }

    /// The marks cover relays too, after the tasks.
    fn flood(&self, tasks: impl IntoIterator<Item = usize>, direction: Direction) -> Vec<bool> {
        let mut marked = vec![false; self.edges.node_count()];
        let mut pending: Vec<usize> = tasks.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut marked[node], true) {
                pending.extend(self.adjacent(node, direction));
            }
        }
        marked
    }
}

#[cfg(test)]
mod tests;
