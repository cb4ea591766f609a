//! What holds up a set of blocked tasks: root blockers, and the longest chain from each.

use std::cmp::Reverse;

use super::Graph;
use crate::base::Ordered;
use crate::model::task::Tasks;

pub struct Blockage {
    /// They wait for nothing themselves. By what they unblock, then by priority.
    pub roots: Vec<usize>,
    /// Longest first.
    pub chains: Vec<Chain>,
    /// By node: where its longest chain goes on, and where that ends.
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chain {
    pub root: usize,
    /// In tasks. An epic on the way is not counted.
    pub length: u32,
    pub last: usize,
}

#[derive(Clone, Copy, Default)]
struct Step {
    length: u32,
    next: Option<u32>,
    last: u32,
}

impl Blockage {
    pub fn of(graph: &Graph, tasks: &Tasks, blocked: &[usize]) -> Self {
        Self::among(graph, tasks, &graph.upstream(blocked.iter().copied()))
    }

    /// With chains that never leave the marked nodes.
    pub fn among(graph: &Graph, tasks: &Tasks, involved: &[bool]) -> Self {
        let mut steps = vec![Step::default(); involved.len()];
        let is_on_a_chain = |node: &usize| involved[*node] && !graph.order.in_cycle(*node);
        for node in graph.order.nodes().rev().filter(is_on_a_chain) {
            let onward = graph.waiters.for_node(node).filter(|next| steps[*next].length > 0);
            let next = onward.max_by_key(|next| (steps[*next].length, Reverse(*next)));
            let rest =
                next.map_or(Step { last: node as u32, ..Step::default() }, |next| steps[next]);
            let length = rest.length + u32::from(graph.is_work[node]);
            steps[node] = Step { length, next: next.map(|next| next as u32), ..rest };
        }

        let roots = (0..tasks.len()).filter(|task| involved[*task] && !graph.waits(*task));
        let roots = graph.ranked(roots.collect(), |root, unblocks| {
            (Reverse(unblocks), tasks.outline(root).priority)
        });
        let chain = |&root: &usize| {
            let Step { length, last, .. } = steps[root];
            Chain { root, length, last: last as usize }
        };
        let chains = roots.iter().map(chain).filter(|chain| chain.length > 1);
        let chains = chains.ordered_by_key(|chain| Reverse(chain.length)).collect();
        Self { roots, chains, steps }
    }

    /// The tasks of a chain, from its start.
    pub fn walk(&self, graph: &Graph, chain: Chain) -> impl Iterator<Item = usize> {
        let nodes = std::iter::successors(Some(chain.root), |node| {
            self.steps[*node].next.map(|next| next as usize)
        });
        nodes.filter(|node| graph.is_work[*node])
    }
}
