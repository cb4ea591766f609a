//! Serves `HookService`.

use std::sync::mpsc;
use std::time::Duration;

use cub_proto::v1::hook_service_server::HookService;
use cub_proto::v1::{
    DeliverEventRequest, DeliverEventResponse, HookChanges, InstallHooksRequest,
    ListHookEventsRequest, ListHookEventsResponse, Suggestion, UninstallHooksRequest,
};
use tonic::{Request, Response, Status};

use super::Backend;
use crate::base::clock;
use crate::services::hooks::{self, history, install};
use crate::services::suggest;

const TIME_FOR_SUGGESTION: Duration = Duration::from_secs(2);

#[tonic::async_trait]
impl HookService for Backend {
    async fn deliver_event(
        &self,
        request: Request<DeliverEventRequest>,
    ) -> Result<Response<DeliverEventResponse>, Status> {
        let backend = self.clone();
        self.answer_hook(move |project| {
            let delivered = hooks::deliver(project, request.into_inner(), clock::now(), || {
                timely_suggestion(&backend)
            });
            // Started from here, since a hook that gives up takes the rest of its call with it.
            if delivered.turn_ended {
                backend.background(hooks::finish_turn);
            }
            Ok(delivered.response)
        })
        .await
    }

    async fn install_hooks(
        &self,
        request: Request<InstallHooksRequest>,
    ) -> Result<Response<HookChanges>, Status> {
        self.require_private()?;
        self.answer(move |project| {
            crate::services::setup::install_hooks(project, request.get_ref())
        })
        .await
    }

    async fn uninstall_hooks(
        &self,
        request: Request<UninstallHooksRequest>,
    ) -> Result<Response<HookChanges>, Status> {
        self.require_private()?;
        self.answer(move |project| install::uninstall(project, request.get_ref())).await
    }

    async fn list_hook_events(
        &self,
        request: Request<ListHookEventsRequest>,
    ) -> Result<Response<ListHookEventsResponse>, Status> {
        self.answer(move |project| history::list(project, request.get_ref())).await
    }
}

/// A suggestion asks git, which can be slow enough in a huge repository to cost a session all its context.
fn timely_suggestion(backend: &Backend) -> Option<Suggestion> {
    let (sender, receiver) = mpsc::channel();
    backend.background(move |project| sender.send(suggest::top(project, clock::now())).is_ok());
    receiver.recv_timeout(TIME_FOR_SUGGESTION).ok()?
}
