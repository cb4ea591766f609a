//! Serves `ReviewService`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cub_proto::methods::{APPROVE, REJECT};
use cub_proto::v1::DecisionEvent;
use cub_proto::v1::decision_event::Event;
use cub_proto::{Failure, Result};
use tokio::sync::mpsc;

use super::table::{Table, calls};
use super::{Backend, Events};
use crate::base::Project;
use crate::services::review::{self, Listener};
use crate::services::{hooks, inbox, team};

pub fn add(table: &mut Table) {
    calls!(
        table | project,
        request,
        now | {
            LIST_INBOX =
                inbox::list(project, &request.caller.unwrap_or_default(), now, request.limit);
            GET_REVIEW = review::show(project, &request, now);
            ANSWER_QUESTION = {
                let caller = request.caller.clone().unwrap_or_default();
                team::publishing(project, &caller, || inbox::answer(project, &request, now))
            };
        }
    );
    table.stream(APPROVE, async |backend, request| {
        backend.decide(move |project, listener| review::approve(project, &request, listener))
    });
    table.stream(REJECT, async |backend, request| {
        backend.decide(move |project, listener| review::reject(project, &request, listener))
    });
}

impl Backend {
    fn decide(
        &self,
        work: impl FnOnce(&Project, &Listener) -> Result<()> + Send + 'static,
    ) -> Result<Events<DecisionEvent>> {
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
                let _ = sender.send(Err(failure));
            }
        });
        Ok(Events::new(receiver))
    }
}
