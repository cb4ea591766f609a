//! `cub inbox`.

use cub_proto::Result;
use cub_proto::methods::{ANSWER_QUESTION, LIST_INBOX};
use cub_proto::v1::{
    AnswerQuestionRequest, InboxItem, ListInboxRequest, ListInboxResponse, WaitingFor,
};
use serde_json::{Value, json};

use crate::commands::status::{inbox_in_words, inbox_json};
use crate::commands::tasks::json::{TaskJson, given};
use crate::commands::tasks::wording::{self, named};
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, json_time};
use crate::report::{Column, Report, Table};

pub async fn fetch(limit: u32, context: &Context) -> Result<ListInboxResponse> {
    context.read(LIST_INBOX, ListInboxRequest { caller: context.caller(), limit }).await
}

pub async fn list(all: bool, context: &Context) -> Result<Output> {
    let ListInboxResponse { items, counts, warnings } = fetch(context.limit(all), context).await?;
    let counts = counts.unwrap_or_default();
    let json =
        json!({"counts": inbox_json(counts), "items": Vec::from_iter(items.iter().map(item_json))});
    let summary = match counts.total() {
        0 => "Nothing waits for you.".to_owned(),
        total => format!("{} in the inbox: {}.", count(total, "task"), inbox_in_words(counts)),
    };
    let columns = [
        Column::id("ID"),
        Column::plain("Needs"),
        Column::number("Unblocks"),
        Column::text("Title"),
        Column::text("Why"),
        Column::id("Command"),
    ];
    let row = |item: &InboxItem| {
        let task = item.task.clone().unwrap_or_default();
        let (needs, unblocks) = (need(item).to_owned(), wording::unblocks(task.unblocks));
        [task.id, needs, unblocks, task.title, item.reason.clone(), item.command.clone()]
    };
    // A question that is cut to fit its column cannot be answered.
    let questions = items.iter().filter(|item| item.waiting_for() == WaitingFor::Answer);
    let questions = questions.flat_map(|item| Some((item.task.clone()?.id, item.reason.clone())));
    let report = Report::new("cub inbox", summary)
        .whole(all)
        .table("", Table::new(columns).rows(items.iter().map(row)).total(counts.total() as usize))
        .facts("Questions", questions)
        .terminal_only()
        .insight(
            "Next",
            if items.is_empty() { "" } else { "`cub review` in a terminal walks through them" },
        );
    Ok(Output::new(report, json).warnings(warnings))
}

pub async fn answer(id: String, answer: String, context: &Context) -> Result<Output> {
    let request = AnswerQuestionRequest { caller: context.caller(), id, answer };
    let reply = context.call(ANSWER_QUESTION, request).await?;
    let task = reply.task.unwrap_or_default();
    let (name, state) = (named(&task.id, &task.title), wording::state_in_words(task.state()));
    let report = Report::new("cub inbox answer", format!("Answered {name}. It is {state}."))
        .insight("Next", "a live run takes it up with your answer. With none, start `cub run`");
    Ok(Output::new(report, TaskJson(task)).warnings(reply.warnings))
}

pub fn need(item: &InboxItem) -> &'static str {
    match item.waiting_for() {
        WaitingFor::Unspecified => "a look",
        need => need.name(),
    }
}

pub fn item_json(item: &InboxItem) -> Value {
    let task = item.task.clone().unwrap_or_default();
    json!({
        "id": task.id, "title": task.title, "priority": wording::priority(task.priority),
        "unblocks": task.unblocks, "waiting_for": given(item.waiting_for().name()), "reason": item.reason,
        "cause": given(&item.cause), "since": json_time(item.since), "command": item.command,
    })
}
