//! Blocked tasks, and what holds them up.

use cub_proto::Result;
use cub_proto::v1::{self, ListBlockedRequest, ListBlockedResponse, TaskState};

use super::order::{Rows, ordered};
use super::{Filter, rows};
use crate::model::graph::{Blockage, Chain};
use crate::services::backlog::{Backlog, TaskView};

const CHAIN_IDS: usize = 8;

pub fn list_blocked(
    backlog: &Backlog,
    request: &ListBlockedRequest,
) -> Result<ListBlockedResponse> {
    let filter = Filter::new(backlog, request.filter.as_ref())?;
    let blocked = || backlog.blocked().filter(|task| filter.matches(task));
    let mut cycles = backlog.cycles();
    let filtered;
    let (blockage, total) = if filter.takes_all() {
        (backlog.blockage(), backlog.blocked().len())
    } else {
        let positions: Vec<usize> = blocked().map(|task| task.position).collect();
        filtered = Blockage::of(backlog.graph(), backlog.tasks(), &positions);
        let involved = backlog.graph().upstream(positions.iter().copied());
        cycles.retain(|cycle| cycle.iter().any(|task| involved[task.position]));
        (&filtered, positions.len())
    };
    let roots = || backlog.views(&blockage.roots);
    let limit = rows(request.limit);
    let chains = blockage.chains.iter().take(limit);
    Ok(ListBlockedResponse {
        tasks: backlog.to_wire(
            blocked_rows(backlog, &filter, request),
            request.limit,
            request.brief,
        ),
        total: total as u32,
        root_blockers: backlog.to_refs(roots(), request.limit),
        total_root_blockers: blockage.roots.len() as u32,
        chains: chains.map(|chain| chain_to_wire(backlog, blockage, *chain)).collect(),
        total_chains: blockage.chains.len() as u32,
        cycles: cycles.iter().take(limit).map(|cycle| cycle_to_wire(cycle)).collect(),
        total_cycles: cycles.len() as u32,
        start_with: roots().find(|root| root.state() == TaskState::Ready).map(|root| root.to_ref()),
        warnings: backlog.warnings.clone(),
    })
}

pub(super) fn blocked_rows<'a: 'f, 'f>(
    backlog: &'a Backlog,
    filter: &'f Filter,
    request: &ListBlockedRequest,
) -> Rows<'a, 'f> {
    ordered(backlog, backlog.blocked().filter(|task| filter.matches(task)), request.order())
}

pub(super) fn chain_to_wire(backlog: &Backlog, blockage: &Blockage, chain: Chain) -> v1::Chain {
    let id = |task: usize| backlog.tasks()[task].id.clone();
    v1::Chain {
        ids: blockage.walk(backlog.graph(), chain).take(CHAIN_IDS).map(id).collect(),
        length: chain.length,
        last_id: id(chain.last),
    }
}

pub(super) fn cycle_to_wire(cycle: &[TaskView]) -> v1::Chain {
    v1::Chain {
        ids: cycle.iter().take(CHAIN_IDS).map(|task| task.id.clone()).collect(),
        length: cycle.len() as u32,
        last_id: cycle.last().map(|task| task.id.clone()).unwrap_or_default(),
    }
}
