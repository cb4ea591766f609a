//! Takes the events that hooks deliver.

use std::sync::mpsc;
use std::time::Duration;

use cub_proto::methods::DELIVER_EVENT;
use cub_proto::v1::Suggestion;

use super::Backend;
use super::table::Table;
use crate::base::clock;
use crate::services::{hooks, suggest};

const TIME_FOR_SUGGESTION: Duration = Duration::from_secs(2);

pub fn add(table: &mut Table) {
    table.unary(DELIVER_EVENT, async |backend, request| {
        let own = backend.clone();
        let deliver = move |project: &_| {
            let delivered =
                hooks::deliver(project, request, clock::now(), || timely_suggestion(&own));
            // Started from here, since a hook that gives up takes the rest of its call with it.
            if delivered.turn_ended {
                own.background(hooks::finish_turn);
            }
            Ok(delivered.response)
        };
        backend.answer_hook(deliver).await
    });
}

/// A suggestion asks git, which can be slow enough in a huge repository to cost a session all its context.
fn timely_suggestion(backend: &Backend) -> Option<Suggestion> {
    let (sender, receiver) = mpsc::channel();
    backend.background(move |project| drop(sender.send(suggest::top(project, clock::now()))));
    receiver.recv_timeout(TIME_FOR_SUGGESTION).ok()?
}
