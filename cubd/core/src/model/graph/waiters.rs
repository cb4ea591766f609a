//! What waits for each node, side by side in memory. petgraph links a node's outgoing edges across
//! the whole graph, so a pass over a large one would miss the cache at every step.

use cub_proto::v1::EdgeKind;
use petgraph::graph::DiGraph;

pub struct Waiters {
    /// Where each node's waiters start in `nodes`, and where the last ones end.
    starts: Vec<u32>,
    nodes: Vec<u32>,
}

impl Waiters {
    pub fn of(graph: &DiGraph<(), EdgeKind>) -> Self {
        let mut starts = vec![0_u32; graph.node_count() + 1];
        for edge in graph.raw_edges() {
            starts[edge.source().index()] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        // Each is an end so far, and moves back to its start as the list fills.
        let mut nodes = vec![0; graph.edge_count()];
        for edge in graph.raw_edges() {
            let start = &mut starts[edge.source().index()];
            *start -= 1;
            nodes[*start as usize] = edge.target().index() as u32;
        }
        Self { starts, nodes }
    }

    pub fn for_node(&self, node: usize) -> impl Iterator<Item = usize> {
        let (start, end) = (self.starts[node] as usize, self.starts[node + 1] as usize);
        self.nodes[start..end].iter().map(|waiter| *waiter as usize)
    }
}
