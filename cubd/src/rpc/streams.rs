//! The calls that answer piece by piece, and need nothing more.

use std::ops::ControlFlow::{Break, Continue};

use cub_proto::methods::{EXPORT, IMPORT_SESSIONS, RUN_AUDIT, RUN_STAGE, STREAM_TASKS};
use cub_proto::v1::{self, audit_event, run_stage_event};
use cub_proto::{Failure, Result};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::calls::who;
use super::table::Table;
use crate::base::clock;
use crate::services::backlog::{load, read};
use crate::services::{audit, exchange, hooks, plan, sessions};

pub fn add(table: &mut Table) {
    table.stream(STREAM_TASKS, async |backend, request| {
        let (sender, batches) = mpsc::channel::<Result<_>>(4);
        let sent = sender.clone();
        let send = move |project: &_| {
            let backlog = load(project, who(&request.caller), clock::now())?;
            let _ = read::batches(&backlog, &request)?
                .try_for_each(|it| sent.blocking_send(Ok(it)).map_err(drop));
            Ok::<_, Failure>(())
        };
        tokio::spawn(async move {
            if let Err(failure) = backend.answer(send).await {
                let _ = sender.send(Err(failure)).await;
            }
        });
        Ok(ReceiverStream::new(batches))
    });
    table.stream(EXPORT, async |backend, request| {
        let export = move |project: &_| exchange::export(project, &request, clock::now());
        Ok(tokio_stream::iter(backend.answer(export).await?.into_iter().map(Ok)))
    });
    table.stream(IMPORT_SESSIONS, async |backend, request| {
        use v1::import_sessions_event::Event::{Done, Progress};
        backend.require_private()?;
        Ok(backend.stream(move |project, sender| {
            hooks::drain(project);
            let wire = |event| v1::ImportSessionsEvent { event: Some(event) };
            let tell = |progress| drop(sender.send(Ok(wire(Progress(progress)))));
            Ok(wire(Done(sessions::import(project, who(&request.caller), clock::now(), &tell)?)))
        }))
    });
    table.stream(RUN_AUDIT, async |backend, request| {
        backend.require_private()?;
        Ok(backend.stream(move |project, sender| {
            let wire = |event| v1::AuditEvent { event: Some(event) };
            let tell = &|event| drop(sender.send(Ok(wire(event))));
            let listener = audit::Listener { tell, has_left: &|| sender.is_closed() };
            let report = audit::run(project, &request, &listener, clock::now())?;
            Ok(wire(audit_event::Event::Report(report)))
        }))
    });
    table.stream(RUN_STAGE, async |backend, request| {
        backend.require_private()?;
        Ok(backend.stream(move |project, sender| {
            let tell = |event: Option<_>| {
                if event.is_some() {
                    let _ = sender.send(Ok(v1::RunStageEvent { event }));
                }
                if sender.is_closed() { Break(()) } else { Continue(()) }
            };
            let done = plan::headless::run(project, &request, &tell)?;
            Ok(v1::RunStageEvent { event: Some(run_stage_event::Event::Done(done)) })
        }))
    });
}
