//! What bare `cub` shows, and how it starts an agent.

mod activity;

use std::ffi::OsStr;

use cub_proto::Result;
use cub_proto::v1::{
    GetWelcomeRequest, GetWelcomeResponse, PrepareLaunchRequest, PrepareLaunchResponse,
    SuggestRequest,
};
use jiff::Timestamp;

use crate::agents::{self, Start};
use crate::base::Project;
use crate::services::{backlog, skills, suggest};

const SUGGESTIONS: u32 = 3;

pub fn welcome(
    project: &Project,
    request: &GetWelcomeRequest,
    now: Timestamp,
) -> Result<GetWelcomeResponse> {
    let backlog = backlog::load(project, &request.caller.clone().unwrap_or_default(), now)?;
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

/// A repository's configuration can choose among the harnesses, but can name no other
/// program and add no argument.
pub fn prepare_launch(
    project: &Project,
    request: &PrepareLaunchRequest,
) -> Result<PrepareLaunchResponse> {
    let config = project.config(&request.caller.clone().unwrap_or_default())?;
    let installed = agents::choose(&config, &request.harness, OsStr::new(&request.search_path))?;

    let fresh = uuid::Uuid::new_v4().to_string();
    // An earlier conversation gets no context here, since the session-start hook brings it.
    let session = match request.resume.as_deref() {
        Some("") => Start::Pick,
        Some(id) => Start::Resume(id),
        None if request.continue_last => Start::Latest,
        None => Start::Context { id: &fresh, text: &request.context },
    };
    let id = if let Start::Resume(id) = session { id } else { &fresh };
    Ok(PrepareLaunchResponse {
        harness: installed.harness.name().to_owned(),
        program: installed.program.display().to_string(),
        arguments: installed.harness.interactive_args(session)?,
        directory: project.root().display().to_string(),
        environment: [("CUB_SESSION_ACTIVE", "1"), ("CUB_SESSION_ID", id)]
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    })
}
