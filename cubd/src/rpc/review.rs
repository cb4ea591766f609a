//! Serves `ReviewService`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cub_proto::v1::decision_event::Event;
use cub_proto::v1::{ApproveRequest, DecisionEvent, RejectRequest};
use cub_proto::{Failure, Result};
use tokio::sync::mpsc;
use tonic::{Request, Response};

use super::service::service;
use super::{Answer, Backend, Events};
use crate::base::Project;
use crate::services::review::{self, Listener};
use crate::services::{hooks, inbox, team};

service!(review_service_server::ReviewService |project, request, now| {
    list_inbox(ListInboxRequest) -> ListInboxResponse =
        inbox::list(project, &request.caller.unwrap_or_default(), now, request.limit);
    get_review(GetReviewRequest) -> Review = review::show(project, &request, now);
    answer_question(AnswerQuestionRequest) -> TaskResponse = {
        let caller = request.caller.clone().unwrap_or_default();
        team::publishing(project, &caller, || inbox::answer(project, &request, now))
    };
} {
    type ApproveStream = Events<DecisionEvent>;

    async fn approve(&self, request: Request<ApproveRequest>) -> Answer<Self::ApproveStream> {
        self.decide(move |project, listener| review::approve(project, request.get_ref(), listener))
    }

    type RejectStream = Events<DecisionEvent>;

    async fn reject(&self, request: Request<RejectRequest>) -> Answer<Self::RejectStream> {
        self.decide(move |project, listener| review::reject(project, request.get_ref(), listener))
    }
});

impl Backend {
    fn decide(
        &self,
        work: impl FnOnce(&Project, &Listener) -> Result<()> + Send + 'static,
    ) -> Answer<Events<DecisionEvent>> {
        self.require_private()?;
        let (sender, receiver) = mpsc::unbounded_channel();
        let has_left = Arc::new(AtomicBool::new(false));
        let (events, leave) = (sender.clone(), Arc::clone(&has_left));
        let deciding = self.background(move |project| {
            hooks::drain(project);
            let tell = |event| drop(events.send(Ok(DecisionEvent { event: Some(event) })));
            let listener = Listener {
                step: &|step| tell(Event::Step(step)),
                decided: &|decision| tell(Event::Decision(decision)),
                has_left: &has_left,
            };
            work(project, &listener)
        });
        tokio::spawn(async move {
            let ended = tokio::select! {
                ended = deciding => ended,
                () = sender.closed() => return leave.store(true, Ordering::Relaxed),
            };
            let crashed =
                |panic| Err(Failure::other(format!("cubd hit a fault of its own: {panic}")));
            if let Err(failure) = ended.unwrap_or_else(crashed) {
                let _ = sender.send(Err(failure.into()));
            }
        });
        Ok(Response::new(Events::new(receiver)))
    }
}
