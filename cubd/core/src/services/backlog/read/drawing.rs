//! The unclosed work as nodes and edges.

use std::collections::VecDeque;

use cub_proto::Result;
use cub_proto::v1::{GetGraphRequest, GetGraphResponse, GraphEdge, GraphNode, TaskState};
use indexmap::IndexSet;
use itertools::Itertools;

use super::blocked::cycle_to_wire;
use super::rows;
use crate::model::graph::{Blockage, Chain, Graph};
use crate::services::backlog::{Backlog, TaskView};

const ROOTS_FIRST: usize = 12;

pub fn get_graph(backlog: &Backlog, request: &GetGraphRequest) -> Result<GetGraphResponse> {
    let graph = backlog.graph();
    let focus = (!request.focus.is_empty()).then(|| backlog.resolve(&request.focus)).transpose()?;
    let in_scope = scope(backlog, focus);
    let in_order: Vec<usize> = graph.in_order().filter(|task| in_scope[*task]).collect();
    let focused;
    let blockage = if focus.is_some() {
        let blocked = backlog.views(&in_order).filter(|task| task.state() == TaskState::Blocked);
        let mut involved = graph.upstream(blocked.map(|task| task.position));
        involved.iter_mut().zip(&in_scope).for_each(|(node, in_scope)| *node &= in_scope);
        focused = Blockage::among(graph, backlog.tasks(), &involved);
        &focused
    } else {
        backlog.blockage()
    };
    let walk = |chain: &Chain| blockage.walk(graph, *chain);
    let longest = blockage.chains.iter().take(1).flat_map(walk).collect_vec();

    let mut sent = vec![false; in_scope.len()];
    let linked = in_order.iter().filter(|task| graph.waits(**task));
    // Whole chains before lone roots, so that a cut drawing still has its edges.
    let chains = blockage.chains.iter().flat_map(walk).take(request.limit as usize);
    let around = focus.filter(|focus| !focus.is_epic() && request.limit > 0);
    let around = around.map(|focus| nearest(graph, focus.position, rows(request.limit)));
    let by_importance = (focus.iter().map(|focus| &focus.position))
        .chain(around.iter().flatten())
        .chain(&longest)
        .chain(blockage.roots.iter().take(ROOTS_FIRST))
        .copied()
        .chain(chains)
        .chain(blockage.roots.iter().chain(linked).chain(&in_order).copied());
    let newly_sent =
        by_importance.filter(|task| in_scope[*task] && !std::mem::replace(&mut sent[*task], true));
    let positions: Vec<usize> = newly_sent.take(rows(request.limit)).collect();
    graph.unblocks(&positions);

    let mut is_root = vec![false; in_scope.len()];
    blockage.roots.iter().for_each(|root| is_root[*root] = true);
    let cycles = backlog.cycles().into_iter().filter(|cycle| in_scope[cycle[0].position]);
    let mut response = GetGraphResponse {
        total_nodes: in_order.len() as u32,
        longest_chain: backlog.views(&longest).map(|task| task.id.clone()).collect(),
        cycles: cycles.map(|cycle| cycle_to_wire(&cycle)).collect(),
        focus: focus.map(|focus| focus.id.clone()).unwrap_or_default(),
        warnings: backlog.warnings.clone(),
        ..GetGraphResponse::default()
    };
    for task in backlog.views(&in_order).filter(|task| sent[task.position]) {
        response.nodes.push(GraphNode {
            task: Some(task.to_ref()),
            epic: task.is_epic(),
            parent: task.parent.clone().unwrap_or_default(),
            root_blocker: is_root[task.position],
            epic_id: task.epic().map(|epic| epic.id.clone()).unwrap_or_default(),
        });
        let blockers = task.waits_for().into_iter().filter(|(blocker, _)| sent[blocker.position]);
        response.edges.extend(blockers.map(|(blocker, kind)| GraphEdge {
            from: blocker.id.clone(),
            to: task.id.clone(),
            kind: kind.into(),
        }));
    }
    Ok(response)
}

/// About `limit` of the tasks that `focus` waits for and that wait for it, the nearest first.
fn nearest(graph: &Graph, focus: usize, limit: usize) -> IndexSet<usize> {
    let mut found = IndexSet::from([focus]);
    let mut pending = VecDeque::from([(focus, true), (focus, false)]);
    while let Some((task, is_upstream)) = pending.pop_front().filter(|_| found.len() < limit) {
        let linked = if is_upstream { graph.waits_for(task) } else { graph.waited_for_by(task) };
        let new = linked.into_iter().filter(|(other, _)| found.insert(*other));
        pending.extend(new.map(|(other, _)| (other, is_upstream)));
    }
    found
}

/// By node of the graph: whether it belongs in the drawing.
fn scope(backlog: &Backlog, focus: Option<TaskView>) -> Vec<bool> {
    let Some(focus) = focus else {
        return backlog.all().map(|task| !task.is_closed()).collect();
    };
    let beneath = backlog.all().filter(|task| !task.is_closed() && task.is_beneath(focus.position));
    let upstream =
        backlog.graph().upstream(beneath.map(|task| task.position).chain([focus.position]));
    let downstream = backlog.graph().downstream([focus.position]);
    upstream.into_iter().zip(downstream).map(|(before, after)| before || after).collect()
}
