//! Serves `HookService`.

use std::sync::mpsc;
use std::time::Duration;

use cub_proto::v1::{DeliverEventRequest, DeliverEventResponse, Suggestion};
use tonic::Request;

use super::service::service;
use super::{Answer, Backend};
use crate::base::clock;
use crate::services::hooks::{self, history, install};
use crate::services::{setup, suggest};

const TIME_FOR_SUGGESTION: Duration = Duration::from_secs(2);

service!(hook_service_server::HookService |project, request, now| {
    install_hooks(InstallHooksRequest) -> HookChanges, private =
        setup::install_hooks(project, &request);
    uninstall_hooks(UninstallHooksRequest) -> HookChanges, private =
        install::uninstall(project, &request);
    list_hook_events(ListHookEventsRequest) -> ListHookEventsResponse =
        history::list(project, &request);
} {
    async fn deliver_event(&self, request: Request<DeliverEventRequest>) -> Answer<DeliverEventResponse> {
        let backend = self.clone();
        self.answer_hook(move |project| {
            let suggest = || timely_suggestion(&backend);
            let delivered = hooks::deliver(project, request.into_inner(), clock::now(), suggest);
            // Started from here, since a hook that gives up takes the rest of its call with it.
            if delivered.turn_ended {
                backend.background(hooks::finish_turn);
            }
            Ok(delivered.response)
        })
        .await
    }
});

/// A suggestion asks git, which can be slow enough in a huge repository to cost a session all its context.
fn timely_suggestion(backend: &Backend) -> Option<Suggestion> {
    let (sender, receiver) = mpsc::channel();
    backend.background(move |project| sender.send(suggest::top(project, clock::now())).is_ok());
    receiver.recv_timeout(TIME_FOR_SUGGESTION).ok()?
}
