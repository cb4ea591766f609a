//! `cub run lanes`.

use cub_proto::Result;
use cub_proto::methods::LANES;
use cub_proto::v1::{Lane, LaneState, LanesRequest};
use serde_json::json;

use super::views::lower_name;
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, json_time, local_time};
use crate::report::{Column, Report, Table};

const HOLDS_WORK: &str = "it was kept, it has ignored files that agents made, or its run was killed and `cub run` has yet to tidy up. `cub run lanes --remove --force` discards what is not committed there";

pub async fn show(context: &Context, remove: bool, force: bool) -> Result<Output> {
    let lanes = context.private().await?.call(LANES, LanesRequest { remove, force }).await?.lanes;
    let state = |lane: &Lane| lower_name(lane.state().as_str_name(), "LANE_STATE_");
    let has = |wanted| lanes.iter().any(|lane| lane.state() == wanted);
    let counted = lanes.iter().filter(|lane| !remove || lane.state() == LaneState::Removed);
    let (number, bytes) = counted.fold((0, 0), |sum, lane| (sum.0 + 1, sum.1 + lane.bytes));
    let verb = if remove { "Removed" } else { "Runs keep" };
    let columns = [
        Column::plain("State"),
        Column::number("Size"),
        Column::plain("Last used"),
        Column::id("Folder"),
    ];
    let rows = lanes.iter().map(|lane| {
        [
            state(lane).replace('_', " "),
            size(lane.bytes),
            local_time(lane.last_used),
            lane.folder.clone(),
        ]
    });
    let report = Report::new(
        "cub run lanes",
        format!("{verb} {}, {} in all.", count(number, "worktree"), size(bytes)),
    )
    .table("", Table::new(columns).rows(rows))
    .insight("Holds work", if has(LaneState::HoldsWork) { HOLDS_WORK } else { "" })
    .insight(
        "Next",
        if has(LaneState::Idle) { "`cub run lanes --remove` frees the space" } else { "" },
    );
    let json = lanes.iter().map(|lane| {
        json!({"folder": lane.folder, "state": state(lane), "bytes": lane.bytes, "last_used": json_time(lane.last_used)})
    });
    Ok(Output::new(report, json!({"lanes": Vec::from_iter(json)})))
}

fn size(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}
