//! `cub review approve` and `reject`. Both run checks, so they use a private daemon.

use cub_proto::Result;
use cub_proto::call::Stream;
use cub_proto::methods::{APPROVE, REJECT};
use cub_proto::v1::decision_event::Event;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{
    ApproveRequest, Decision, DecisionEvent, DecisionOutcome, LineComment, RejectRequest,
};
use serde_json::json;

use crate::commands::run::views::lower_name;
use crate::commands::tasks::json::given;
use crate::commands::tasks::wording::named;
use crate::context::Context;
use crate::output::{self, Format, Output};
use crate::report::Report;
use crate::report::text::count;

pub async fn approve(
    ids: Vec<String>,
    seen_commit: String,
    in_place: bool,
    context: &Context,
) -> Result<Output> {
    let request = ApproveRequest { caller: context.caller(), ids, in_place, seen_commit };
    let context = context.private().await?;
    show_progress("cub review approve", context.call(APPROVE, request).await?, context.format).await
}

pub async fn reject(
    id: String,
    reason: String,
    comments: Vec<LineComment>,
    in_place: bool,
    context: &Context,
) -> Result<Output> {
    let request = RejectRequest { caller: context.caller(), id, reason, comments, in_place };
    let context = context.private().await?;
    show_progress("cub review reject", context.call(REJECT, request).await?, context.format).await
}

async fn show_progress(
    command: &str,
    mut events: Stream<DecisionEvent>,
    format: Format,
) -> Result<Output> {
    let mut decisions = Vec::new();
    while let Some(DecisionEvent { event }) = events.message().await? {
        match event {
            Some(Event::Decision(decision)) => decisions.push(decision),
            Some(Event::Step(step)) if matches!(step.detail, Some(Detail::Warning(_))) => {
                output::warn(&step.message);
            }
            Some(Event::Step(step)) if format == Format::Terminal => {
                output::note(format!("{}  {}", step.task_id, step.message).trim());
            }
            _ => {}
        }
    }
    let has_failed = |decision: &&Decision| decision.outcome() == DecisionOutcome::Failed;
    let failed = decisions.iter().filter(has_failed).count();
    let mut report = match &decisions[..] {
        [only] => Report::new(command, format!("{}.", only.message)),
        all => Report::new(
            command,
            format!("Approved {} of {}.", all.len() - failed, count(all.len(), "task")),
        )
        .list("", all.iter().map(|it| it.message.clone()).collect(), 0),
    };
    for Decision { built_on_it, output, hints, .. } in &decisions {
        let built_on_it = built_on_it.iter().map(|task| named(&task.id, &task.title));
        report = report.text("Last lines of output", output);
        report = report.list("Closed tasks that were built on it", built_on_it.collect(), 0);
        report = hints.iter().fold(report, |report, hint| report.insight("Hint", hint));
    }
    let json = decisions.iter().map(|it| {
        json!({
            "id": it.task.as_ref().map(|task| &task.id), "message": it.message, "hints": it.hints,
            "outcome": lower_name(it.outcome().as_str_name(), "DECISION_OUTCOME_"),
            "commit": given(&it.commit), "output": it.output,
            "built_on_it": Vec::from_iter(it.built_on_it.iter().map(|task| &task.id)),
        })
    });
    Ok(Output::new(report, json!({"decisions": Vec::from_iter(json)}))
        .exit_code((failed > 0).into()))
}
