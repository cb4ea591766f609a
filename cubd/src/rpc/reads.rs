//! The reads that an agent waits for, or whose answers can be large. `cargo install` optimises
//! these, and not the calls of `cubd-jobs`.

use cub_proto::methods::{EXPORT, STREAM_TASKS};
use cub_proto::{Failure, Result};
use cubd_jobs::rpc::call::{Call, answers, who};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::backend::spawn;
use super::table::Table;
use crate::base::clock;
use crate::services::backlog::{ask, load, read};
use crate::services::ledger::Ledger;
use crate::services::{exchange, inbox, status};

pub fn add(table: &mut Table) {
    table.extend(answers!(|project, request, now| {
        GET_TASK = ask(project, who(&request.caller), now, |it| read::get_task(it, &request))
            .map(|task| inbox::with_last_attempt(project, task));
        LIST_TASKS = read::list_tasks(&load(project, who(&request.caller), now)?, &request);
        LIST_READY = ask(project, who(&request.caller), now, |it| read::list_ready(it, &request));
        LIST_BLOCKED =
            ask(project, who(&request.caller), now, |it| read::list_blocked(it, &request));
        COUNT_TASKS =
            ask(project, who(&request.caller), now, |it| Ok(read::count_tasks(it, &request)));
        GET_GRAPH = read::get_graph(&load(project, who(&request.caller), now)?, &request);
        GET_STATUS = status::status(project, who(&request.caller), now, &request);
        LIST_LEDGER = Ledger::current(project).list(&request);
        GET_LEDGER_STATS = Ledger::current(project).stats(&request);
        EXPORT_LEDGER = Ledger::current(project).export(request.filter.as_ref());
    }));
    table.stream(STREAM_TASKS, async |backend, request| {
        let (sender, batches) = mpsc::channel::<Result<_>>(4);
        let sent = sender.clone();
        let send = move |project: &_| {
            let backlog = load(project, who(&request.caller), clock::now())?;
            let _ = read::batches(&backlog, &request)?
                .try_for_each(|it| sent.blocking_send(Ok(it)).map_err(drop));
            Ok::<_, Failure>(())
        };
        spawn(async move {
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
}
