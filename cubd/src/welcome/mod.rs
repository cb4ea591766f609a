//! What bare `cub` shows, and how it starts an agent.

mod activity;
mod launch;

use std::ffi::OsStr;

use cub_proto::Result;
use cub_proto::v1::{
    GetWelcomeRequest, GetWelcomeResponse, PrepareLaunchRequest, PrepareLaunchResponse,
    SuggestRequest,
};
use jiff::Timestamp;

use self::launch::Session;
use crate::{Project, harness, skills, suggest, tasks};

const SUGGESTIONS: u32 = 3;

pub fn welcome(
    project: &Project,
    request: &GetWelcomeRequest,
    now: Timestamp,
) -> Result<GetWelcomeResponse> {
    let backlog = tasks::backlog(project, &request.caller.clone().unwrap_or_default(), now)?;
    let ask = SuggestRequest {
        caller: request.caller.clone(),
        limit: SUGGESTIONS,
        shown_to_person: request.shown_to_person,
        ..SuggestRequest::default()
    };
    let advice = suggest::suggest(project, &ask, now)?;
    Ok(GetWelcomeResponse {
        project: project.name(),
        states: Some(backlog.state_counts()),
        open_epics: backlog.open_epics().len() as u32,
        last_activity: activity::last(project, &backlog, now).unwrap_or_default(),
        suggestions: advice.suggestions,
        skills: skills::installed(project),
        warnings: advice.warnings,
    })
}

/// A repository's configuration can choose among the four harnesses, but can name no other
/// program and add no argument.
pub fn prepare_launch(
    project: &Project,
    request: &PrepareLaunchRequest,
) -> Result<PrepareLaunchResponse> {
    let config = project.config(&request.caller.clone().unwrap_or_default())?;
    let configured: Option<String> = config.get("harness.name")?;
    let priority: Option<Vec<String>> = config.get("harness.priority")?;
    let named =
        Some(request.harness.as_str()).filter(|name| !name.is_empty()).or(configured.as_deref());
    let installed =
        harness::choose(named, &priority.unwrap_or_default(), OsStr::new(&request.search_path))?;

    let fresh = uuid::Uuid::new_v4().to_string();
    let session = match request.resume.as_deref() {
        Some("") => Session::Pick,
        Some(id) => Session::Resume(id),
        None if request.continue_last => Session::Latest,
        None => Session::New(&fresh),
    };
    let id = if let Session::Resume(id) = session { id } else { &fresh };
    Ok(PrepareLaunchResponse {
        harness: installed.harness.name().to_owned(),
        program: installed.program.display().to_string(),
        arguments: launch::arguments(installed.harness, session, &request.context),
        directory: project.root().display().to_string(),
        environment: [("CUB_SESSION_ACTIVE", "1"), ("CUB_SESSION_ID", id)]
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    })
}
