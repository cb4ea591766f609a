//! The unclosed work, as much of it as can be read in one drawing.

use std::collections::HashSet;

use axum::Json;
use cub_proto::v1::graph_service_client::GraphServiceClient;
use cub_proto::v1::{GetGraphRequest, GetGraphResponse};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::card::Brief;
use super::{Answer, Query, Shared, present};
use crate::read;

const MOST_NODES: u32 = 120;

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

pub async fn show(api: Shared, scope: Query<Scope>) -> Answer {
    let context = &api.context;
    let request =
        GetGraphRequest { caller: context.caller(), focus: scope?.0.focus, limit: MOST_NODES };
    let graph = read!(context, GraphServiceClient, get_graph, request).await?;

    let drawn = worth_drawing(&graph);
    let nodes = graph.nodes.iter().filter_map(|node| {
        let task = node.task.as_ref().filter(|task| drawn.contains(task.id.as_str()))?;
        let epic = present(&node.epic_id);
        Some(Node { brief: task.into(), epic, root_blocker: node.root_blocker })
    });
    let edges = graph
        .edges
        .iter()
        .filter(|edge| drawn.contains(edge.from.as_str()) && drawn.contains(edge.to.as_str()))
        .map(|edge| json!({ "from": edge.from, "to": edge.to }));
    let chain: Vec<_> =
        graph.longest_chain.iter().filter(|id| drawn.contains(id.as_str())).collect();
    Ok(Json(json!({
        "focus": present(&graph.focus),
        "nodes": nodes.collect::<Vec<_>>(),
        "edges": edges.collect::<Value>(),
        "omitted": (graph.total_nodes as usize).saturating_sub(graph.nodes.len()),
        "longest_chain": { "ids": chain, "length": graph.longest_chain.len() },
        "cycles": graph.cycles.iter().map(|cycle| &cycle.ids).collect::<Vec<_>>(),
    })))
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
