//! The unclosed work, as much of it as can be read in one drawing.

use std::collections::{HashMap, HashSet};

use axum::Json;
use cub_proto::methods::GET_GRAPH;
use cub_proto::v1::{GetGraphRequest, GetGraphResponse, GraphEdge};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::card::Brief;
use super::{Answer, Query, Shared, present};

const MOST_NODES: u32 = 120;
/// Around a task with more relatives than fit, few enough that its own stay near it.
const NEAR_NODES: usize = 16;
/// More cannot be followed by eye, and take the page seconds to lay out.
const MOST_EDGES: usize = 240;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scope {
    focus: String,
}

#[derive(Serialize)]
struct Node<'a> {
    #[serde(flatten)]
    brief: Brief<'a>,
    epic: Option<&'a str>,
    root_blocker: bool,
}

/// `to` waits for `from`.
#[derive(Clone, Copy, Serialize)]
struct Edge<'a> {
    from: &'a str,
    to: &'a str,
}

pub async fn show(api: Shared, scope: Query<Scope>) -> Answer {
    let context = &api.context;
    let mut request =
        GetGraphRequest { caller: context.caller(), focus: scope?.0.focus, limit: MOST_NODES };
    loop {
        let graph = context.read(GET_GRAPH, request.clone()).await?;
        if let Some(near) = nearest_only(&graph).filter(|near| *near < request.limit) {
            request.limit = near;
            continue;
        }
        let drawn = worth_drawing(&graph);
        let edges = needed_edges(&graph, &drawn);
        if edges.len() <= MOST_EDGES {
            return Ok(Json(describe(&graph, &drawn, &edges)));
        }
        request.limit = request.limit * 3 / 4;
    }
}

/// How many nodes to draw around a task, if not all fit. Those linked to it always do.
fn nearest_only(graph: &GetGraphResponse) -> Option<u32> {
    let mut tasks = graph.nodes.iter().filter(|node| !node.epic).flat_map(|node| &node.task);
    let is_cut = graph.total_nodes as usize > graph.nodes.len();
    let linked = graph.edges.iter().filter(|edge| is_at(edge, &graph.focus)).count();
    (is_cut && tasks.any(|task| task.id == graph.focus)).then(|| NEAR_NODES.max(linked + 1) as u32)
}

fn is_at(edge: &GraphEdge, id: &str) -> bool {
    edge.from == id || edge.to == id
}

fn describe(graph: &GetGraphResponse, drawn: &HashSet<&str>, edges: &[Edge]) -> Value {
    let nodes = graph.nodes.iter().filter_map(|node| {
        let task = node.task.as_ref().filter(|task| drawn.contains(task.id.as_str()))?;
        let epic = present(&node.epic_id);
        Some(Node { brief: task.into(), epic, root_blocker: node.root_blocker })
    });
    let chain: Vec<_> =
        graph.longest_chain.iter().filter(|id| drawn.contains(id.as_str())).collect();
    json!({
        "focus": present(&graph.focus),
        "nodes": nodes.collect::<Vec<_>>(),
        "edges": edges,
        "omitted": (graph.total_nodes as usize).saturating_sub(graph.nodes.len()),
        "longest_chain": { "ids": chain, "length": graph.longest_chain.len(), "steps": graph.longest_chain },
        "cycles": graph.cycles.iter().map(|cycle| &cycle.ids).collect::<Vec<_>>(),
        "cycle_lengths": graph.cycles.iter().map(|cycle| cycle.length.saturating_sub(1)).collect::<Value>(),
    })
}

/// Every task, and the epics that a task waits for. Any other epic would only add a line from each
/// of its children, which their colour already shows.
fn worth_drawing(graph: &GetGraphResponse) -> HashSet<&str> {
    let tasks = graph.nodes.iter().filter(|node| !node.epic).filter_map(|node| node.task.as_ref());
    let mut drawn: HashSet<&str> = tasks.map(|task| task.id.as_str()).collect();
    loop {
        let before = drawn.len();
        for edge in &graph.edges {
            if drawn.contains(edge.to.as_str()) {
                drawn.insert(&edge.from);
            }
        }
        if drawn.len() == before {
            return drawn;
        }
    }
}

/// Leaves out each edge that a longer path implies, unless it is at the focus or on the longest chain.
fn needed_edges<'a>(graph: &'a GetGraphResponse, drawn: &HashSet<&str>) -> Vec<Edge<'a>> {
    let places: HashMap<_, _> = drawn.iter().copied().zip(0..).collect();
    let steps: HashSet<_> =
        graph.longest_chain.iter().zip(graph.longest_chain.iter().skip(1)).collect();
    let placed = graph.edges.iter().filter_map(|edge| {
        Some((edge, *places.get(edge.from.as_str())?, *places.get(edge.to.as_str())?))
    });
    let mut links = Links([0; Links::MOST]);
    placed.clone().for_each(|(_, from, to)| links.set(from, to, true));
    // One at a time, so that two edges of a cycle cannot each stand in for the other.
    let needed = placed.filter(|&(edge, from, to)| {
        links.set(from, to, false);
        let needed = is_at(edge, &graph.focus)
            || steps.contains(&(&edge.from, &edge.to))
            || !links.lead(from, to);
        links.set(from, to, needed);
        needed
    });
    needed.map(|(edge, ..)| Edge { from: &edge.from, to: &edge.to }).collect()
}

/// For each node, a bit for each node that waits for it.
struct Links([u128; Links::MOST]);

const _: () = assert!(MOST_NODES as usize <= Links::MOST);

impl Links {
    const MOST: usize = u128::BITS as usize;

    fn set(&mut self, from: usize, to: usize, linked: bool) {
        self.0[from] = (self.0[from] & !(1 << to)) | (u128::from(linked) << to);
    }

    fn lead(&self, from: usize, to: usize) -> bool {
        let (mut reached, mut visited) = (self.0[from], 0);
        while reached != visited {
            let next = (reached & !visited).trailing_zeros();
            visited |= 1 << next;
            reached |= self.0[next as usize];
        }
        reached & (1 << to) != 0
    }
}
