//! `cub task close`.

use cub_proto::Result;
use cub_proto::methods::CLOSE_TASKS;
use cub_proto::v1::{CloseTasksRequest, CloseTasksResponse, Task, TaskRef};
use serde_json::json;

use super::args::Scope;
use super::{brief, edits, json as to_json, wording};
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, shell_word, some_of};
use crate::report::{Column, Report, Table};

const NAMED: usize = 8;

pub async fn run(
    ids: Vec<String>,
    reason: String,
    next: Option<Scope>,
    context: &Context,
) -> Result<Output> {
    let request = CloseTasksRequest { caller: context.caller(), ids, reason };
    let mut reply = context.call(CLOSE_TASKS, request).await?;
    // A run gives its agent the next task itself, and a repeated close must not take a second one.
    let (wants_next, mut claimed, mut remark) = (next.is_some(), None, String::new());
    match next {
        Some(scope) if !reply.closed.is_empty() => match edits::take(None, false, scope, context)
            .await
        {
            Ok(claim) => {
                let new = claim.warnings.into_iter().filter(|it| !reply.warnings.contains(it));
                reply.warnings.extend(Vec::from_iter(new));
                claimed = claim.task;
            }
            // The close stands, so this is no failure of the command.
            Err(failure) => remark = format!("nothing was claimed, since {}", failure.with_hints()),
        },
        Some(_) if reply.requested.is_empty() => {
            remark = "nothing was closed, so nothing was claimed. To take a task, run `cub task claim --next`".into();
        }
        _ => {}
    }
    let mut report = report(&reply, claimed.as_ref()).insight("Next", remark);
    if let Some(task) = &claimed {
        report = brief::add_to(report, task, context).await;
    }
    let mut json = json!({
        "closed": to_json::tasks(reply.closed),
        "already_closed": to_json::tasks(reply.already_closed),
        "requested": to_json::tasks(reply.requested),
        "became_ready": reply.became_ready.iter().map(to_json::task_ref).collect::<Vec<_>>(),
        "finished_epics": reply.finished_epics,
    });
    if wants_next {
        json["claimed"] = json!(claimed.map(to_json::TaskJson));
    }
    Ok(Output::new(report, json).warnings(reply.warnings))
}

pub fn summary(reply: &CloseTasksResponse, claimed: Option<&Task>) -> String {
    let names = |tasks: &[Task]| match tasks {
        [] => None,
        [task] => Some(wording::named(&task.id, &task.title)),
        _ => Some(some_of(tasks.iter().map(|task| &task.id), NAMED, tasks.len())),
    };
    let sentences = [
        names(&reply.closed).map(|names| format!("Closed {names}.")),
        names(&reply.already_closed).map(|names| format!("Already closed: {names}.")),
        names(&reply.requested).map(|names| {
            format!("Asked to close {names}. The run that holds it does so once the checks pass.")
        }),
        (!reply.became_ready.is_empty())
            .then(|| format!("{} became ready.", count(reply.became_ready.len(), "task"))),
        claimed.map(|task| format!("Claimed {}.", wording::named(&task.id, &task.title))),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn report(reply: &CloseTasksResponse, claimed: Option<&Task>) -> Report {
    let row =
        |task: &TaskRef| [task.id.clone(), task.title.clone(), wording::priority(task.priority)];
    let ready = Table::new([Column::id("ID"), Column::text("Title"), Column::plain("Pri")])
        .rows(reply.became_ready.iter().filter(|_| claimed.is_none()).map(row));
    let epics: Vec<String> = reply.finished_epics.iter().map(|id| shell_word(id)).collect();
    let finished = (!epics.is_empty())
        .then(|| format!("no task is left in it: `cub task close {}`", epics.join(" ")));
    Report::new("cub task close", summary(reply, claimed))
        .table("Now Ready", ready)
        .rest_in("cub task ready --all")
        .insight("Finished epic", finished.unwrap_or_default())
}
