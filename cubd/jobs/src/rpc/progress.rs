//! The calls that take long, and tell how they go.

use std::ops::ControlFlow::{Break, Continue};

use cub_proto::Result;
use cub_proto::methods::{APPROVE, IMPORT_SESSIONS, REJECT, RUN_AUDIT, RUN_STAGE};
use cub_proto::v1::{self, audit_event, decision_event, import_sessions_event, run_stage_event};

use super::call::{Call, Client, who};
use crate::base::{Project, clock};
use crate::services::{audit, hooks, plan, review, sessions};

pub fn calls() -> [Call; 5] {
    [
        Call::progress(IMPORT_SESSIONS, |project, request, client| {
            use import_sessions_event::Event::{Done, Progress};
            hooks::drain(project);
            let tell = |event| client.tell(v1::ImportSessionsEvent { event: Some(event) });
            let progress = |progress| tell(Progress(progress));
            tell(Done(sessions::import(project, who(&request.caller), clock::now(), &progress)?));
            Ok(())
        }),
        Call::progress(RUN_AUDIT, |project, request, client| {
            let tell = &|event| client.tell(v1::AuditEvent { event: Some(event) });
            let listener = audit::Listener { tell, has_left: &|| client.has_left() };
            let report = audit::run(project, &request, &listener, clock::now())?;
            tell(audit_event::Event::Report(report));
            Ok(())
        }),
        Call::progress(RUN_STAGE, |project, request, client| {
            let tell = |event: Option<_>| {
                if event.is_some() {
                    client.tell(v1::RunStageEvent { event });
                }
                if client.has_left() { Break(()) } else { Continue(()) }
            };
            let done = plan::headless::run(project, &request, &tell)?;
            client.tell(v1::RunStageEvent { event: Some(run_stage_event::Event::Done(done)) });
            Ok(())
        }),
        Call::progress(APPROVE, |project, request, client| {
            decide(project, client, |listener| review::approve(project, &request, listener))
        }),
        Call::progress(REJECT, |project, request, client| {
            decide(project, client, |listener| review::reject(project, &request, listener))
        }),
    ]
}

fn decide(
    project: &Project,
    client: &Client<v1::DecisionEvent>,
    work: impl FnOnce(&review::Listener) -> Result<()>,
) -> Result<()> {
    use decision_event::Event::{Decision, Step};
    hooks::drain(project);
    let tell = |event| client.tell(v1::DecisionEvent { event: Some(event) });
    work(&review::Listener {
        step: &|step| tell(Step(step)),
        decided: &|decision| tell(Decision(decision)),
        has_left: client.left,
    })
}
