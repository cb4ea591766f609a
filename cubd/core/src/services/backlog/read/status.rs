//! The part of `cub status` that the tasks alone can tell.

use cub_proto::v1::GetStatusResponse;

use super::blocked::chain_to_wire;
use super::rows;
use crate::services::backlog::Backlog;

pub fn status(backlog: &Backlog, limit: u32) -> GetStatusResponse {
    let blockage = backlog.blockage();
    let highest_impact = backlog.ready_by_impact().next().filter(|task| task.unblocks() > 0);
    let longest = blockage.chains.first();
    GetStatusResponse {
        counts: Some(backlog.counts()),
        epics: backlog.open_epics().take(rows(limit)).map(|epic| epic.to_progress()).collect(),
        total_open_epics: backlog.open_epics().len() as u32,
        stale_epics: backlog.stale_epics().take(rows(limit)).map(|epic| epic.id.clone()).collect(),
        total_stale_epics: backlog.stale_epics().len() as u32,
        in_progress: backlog.to_wire(backlog.in_progress(), limit, true),
        abandoned_claims: backlog.abandoned().count() as u32,
        root_blockers: backlog.to_refs(backlog.views(&blockage.roots), limit),
        total_root_blockers: blockage.roots.len() as u32,
        longest_chain: longest.map(|chain| chain_to_wire(backlog, blockage, *chain)),
        total_cycles: backlog.graph().knots().len() as u32,
        unknown_ids: backlog.unknown_ids().len() as u32,
        most_urgent: backlog.ready().next().map(|task| task.to_ref()),
        highest_impact: highest_impact.map(|task| task.to_ref()),
        warnings: backlog.warnings.clone(),
        ..GetStatusResponse::default()
    }
}
