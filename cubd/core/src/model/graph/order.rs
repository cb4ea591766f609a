//! The graph's strongly connected components, each after all that it waits for.

use cub_proto::v1::EdgeKind;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

pub struct Order {
    nodes: Vec<u32>,
    /// Where each component starts in `nodes`, and where the last one ends.
    starts: Vec<u32>,
    component_of: Vec<u32>,
    /// The components that are cycles, in order.
    pub cyclic: Vec<usize>,
}

impl Order {
    pub fn of(edges: &DiGraph<(), EdgeKind>) -> Self {
        let mut order = Self {
            nodes: Vec::with_capacity(edges.node_count()),
            starts: vec![0],
            component_of: vec![0; edges.node_count()],
            cyclic: Vec::new(),
        };
        // Both are iterative. Sorting is the cheaper, and nearly every backlog has no cycle.
        if let Ok(sorted) = toposort(edges, None) {
            sorted.into_iter().for_each(|node| order.push(&[node]));
            return order;
        }
        for members in kosaraju_scc(edges).into_iter().rev() {
            if members.len() > 1 || edges.contains_edge(members[0], members[0]) {
                order.cyclic.push(order.len());
            }
            order.push(&members);
        }
        order
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.nodes.iter().map(|node| *node as usize)
    }

    pub fn component_of(&self, node: usize) -> usize {
        self.component_of[node] as usize
    }

    pub fn members(&self, component: usize) -> impl Iterator<Item = usize> {
        let (start, end) = (self.starts[component] as usize, self.starts[component + 1] as usize);
        self.nodes[start..end].iter().map(|node| *node as usize)
    }

    pub fn in_cycle(&self, node: usize) -> bool {
        self.cyclic.binary_search(&self.component_of(node)).is_ok()
    }

    fn push(&mut self, members: &[NodeIndex]) {
        for member in members {
            self.component_of[member.index()] = self.len() as u32;
            self.nodes.push(member.index() as u32);
        }
        self.starts.push(self.nodes.len() as u32);
    }
}
