//! `cub projects`: where each of the user's projects stands.

use cub_proto::Store;
use cub_proto::v1::{Caller, ListProjectsResponse, ProjectSummary};
use jiff::Timestamp;

use crate::base::Project;
use crate::services::backlog;
use crate::store::projects;
use crate::store::runs::RunFolder;
use crate::store::tasks::FILE_NAME;

/// `here` need not be a project.
pub fn list_projects(here: &Project, caller: &Caller, now: Timestamp) -> ListProjectsResponse {
    let mut stores = projects::all(caller);
    stores.extend(here.path(FILE_NAME).is_file().then(|| projects::main_store(here)));
    stores.sort_by(|one, other| one.address().cmp(other.address()));
    stores.dedup();
    let mut response = ListProjectsResponse::default();
    for store in stores {
        let summary = summarise(store, caller, now, &mut response.warnings);
        response.projects.push(summary);
    }
    response.projects.sort_by_cached_key(|project| project.name.to_lowercase());
    response
}

fn summarise(
    store: Store,
    caller: &Caller,
    now: Timestamp,
    warnings: &mut Vec<String>,
) -> ProjectSummary {
    let project = Project::new(store);
    let mut summary = ProjectSummary {
        name: project.name(),
        root: project.root().display().to_string(),
        branch: project.repository().and_then(|it| it.branch()).unwrap_or_default(),
        is_private: project.store().is_private(),
        has_live_run: RunFolder::all(&project).iter().any(RunFolder::is_live),
        ..ProjectSummary::default()
    };
    match backlog::load(&project, caller, now) {
        Ok(backlog) => {
            summary.states = Some(backlog.state_counts());
            summary.overdue = backlog.overdue();
            summary.most_urgent = backlog.ready().next().map(|task| task.to_ref());
        }
        Err(failure) => warnings.push(format!("cannot read {}: {failure}", summary.root)),
    }
    summary
}
