//! What whoever starts a task should know of the work before it.

use std::cmp::Reverse;

use cub_proto::Result;
use cub_proto::v1::{FinishedDependency, GetBriefRequest, GetBriefResponse};

use crate::base::{Order, Project};
use crate::model::task::last_note;
use crate::services::backlog::{Backlog, TaskView};
use crate::store::ledger::tracked_entry;

const MOST_DEPENDENCIES: usize = 20;

pub fn get_brief(
    project: &Project,
    backlog: &Backlog,
    request: &GetBriefRequest,
) -> Result<GetBriefResponse> {
    let task = backlog.resolve(&request.id)?;
    let line = Vec::from_iter(task.lineage());
    let named = line.iter().flat_map(|it| &it.task().depends_on).filter_map(|id| backlog.get(id));
    let naming = backlog.all().filter(|other| other.blocks.contains(&task.id));
    let mut finished = Vec::from_iter(named.chain(naming).filter(|other| other.is_closed()));
    finished.order_by_key(|other| (Reverse(other.closed_at), other.position));
    finished.dedup_by_key(|other| other.position);
    let describe = |other: &TaskView| {
        let entry = tracked_entry(project, &other.id).ok().flatten().unwrap_or_default();
        let noted = || last_note(&other.details().notes, "Closed").unwrap_or_default().to_owned();
        FinishedDependency {
            id: other.id.clone(),
            title: other.title.clone(),
            summary: Some(entry.approach).filter(|it| !it.is_empty()).unwrap_or_else(noted),
            files: entry.files_changed.into_iter().collect(),
        }
    };
    Ok(GetBriefResponse {
        epic: task.epic().map(|epic| epic.to_progress()),
        dependencies: finished.iter().take(MOST_DEPENDENCIES).map(describe).collect(),
        total_dependencies: finished.len() as u32,
    })
}
