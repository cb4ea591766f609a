//! Serves `HookService`.

use cub_proto::v1::hook_service_server::{HookService, HookServiceServer};
use cub_proto::v1::{
    DeliverEventRequest, DeliverEventResponse, HookChanges, InstallHooksRequest,
    ListHookEventsRequest, ListHookEventsResponse, UninstallHooksRequest,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::hooks::{self, history, install};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(HookServiceServer::new(backend.clone()).max_decoding_message_size(64 << 20));
}

#[tonic::async_trait]
impl HookService for Backend {
    async fn deliver_event(
        &self,
        request: Request<DeliverEventRequest>,
    ) -> Result<Response<DeliverEventResponse>, Status> {
        let backend = self.clone();
        self.answer(move |project| {
            let delivered = hooks::deliver(project, request.into_inner());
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
        self.answer(move |project| install::install(project, request.get_ref())).await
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
        self.answer(move |project| {
            hooks::drain(project);
            history::list(project, request.get_ref())
        })
        .await
    }
}
