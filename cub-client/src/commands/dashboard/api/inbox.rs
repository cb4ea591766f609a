//! What waits for a person, and that person's decisions.

use axum::Json;
use cub_proto::Failure;
use cub_proto::methods::{ANSWER_QUESTION, APPROVE, GET_REVIEW, LIST_INBOX, REJECT};
use cub_proto::v1::decision_event::Event;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{
    AnswerQuestionRequest, ApproveRequest, Caller, DecisionOutcome, Feedback, FileDiff,
    GetReviewRequest, InboxItem, LineComment, ListInboxRequest, RejectRequest, Verdict,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::card::{Brief, Card, need_name};
use super::money::Money;
use super::{Answer, Body, Path, Refusal, Shared, present};
use crate::commands::dashboard::markdown;
use crate::commands::tasks::edits;
use crate::report::text::json_time;

pub async fn list(api: Shared) -> Answer {
    let request = ListInboxRequest { caller: api.context.caller(), limit: 0 };
    let inbox = api.context.read(LIST_INBOX, request).await?;
    Ok(Json(json!({ "items": inbox.items.iter().map(item).collect::<Value>() })))
}

fn item(item: &InboxItem) -> Value {
    json!({
        "task": item.task.as_ref().map(Brief::from),
        "kind": need_name(item.waiting_for()).as_deref().unwrap_or("landed"),
        "reason": item.reason,
        "since": json_time(item.since),
    })
}

pub async fn show(api: Shared, id: Path<String>) -> Answer {
    let request = GetReviewRequest { caller: api.context.caller(), id: id?.0 };
    let review = api.context.read(GET_REVIEW, request).await?;
    let task = review.task.unwrap_or_default();
    let criteria = task.acceptance_criteria.iter().map(|text| markdown::parse(text));
    Ok(Json(json!({
        "task": Card::new(&task, Money::of_run(review.spend)),
        "item": review.item.as_ref().map(item),
        "description": markdown::parse(&task.description),
        "criteria": Vec::from_iter(criteria),
        "branch": present(&review.branch),
        "summary": markdown::parse(&review.summary),
        "last_words": review.last_attempt.map(|it| markdown::parse(&it.last_words)).unwrap_or_default(),
        "attempts": review.attempts,
        "verification": review.verification,
        "checks": review.checks,
        "output": review.output,
        "commit": review.commit,
        "verdicts": review.verdicts.iter().map(verdict).collect::<Value>(),
        "feedback": review.feedback.iter().map(feedback).collect::<Value>(),
        "files": review.files.iter().map(file).collect::<Value>(),
        "built_on_it": Vec::from_iter(review.built_on_it.iter().map(Brief::from)),
        "warnings": review.warnings,
    })))
}

fn verdict(verdict: &Verdict) -> Value {
    let criteria = verdict.criteria.iter();
    let criteria = criteria
        .map(|it| json!({ "criterion": it.criterion, "met": it.met, "evidence": it.evidence }));
    Money::of_run(verdict.spend).with(json!({
        "outcome": verdict.outcome,
        "summary": verdict.summary,
        "criteria": criteria.collect::<Value>(),
        "reviewer": format!("{} {}", verdict.harness, verdict.model).trim(),
        "attempt": verdict.attempt,
    }))
}

fn feedback(feedback: &Feedback) -> Value {
    let comments = feedback.comments.iter();
    let comments = comments.map(|it| json!({ "file": it.file, "line": it.line, "text": it.text }));
    json!({
        "at": json_time(feedback.at),
        "by": feedback.by,
        "question": present(&feedback.question),
        "text": feedback.text,
        "comments": comments.collect::<Value>(),
    })
}

fn file(file: &FileDiff) -> Value {
    json!({
        "path": file.path,
        "old_path": present(&file.old_path),
        "added": file.added,
        "removed": file.removed,
        "patch": file.patch,
        "is_cut": file.is_cut,
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Remarks {
    /// An answer, or the reason for a rejection.
    text: String,
    comments: Vec<Comment>,
    /// For an approval: the work that was shown.
    commit: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Comment {
    file: String,
    line: u32,
    text: String,
}

pub async fn decide(api: Shared, path: Path<(String, String)>, remarks: Body<Remarks>) -> Answer {
    let ((id, decision), Remarks { text, comments, commit }) = (path?.0, remarks?.0);
    let caller = Some(Caller { run_id: api.started_in_run.clone(), ..api.context.caller.clone() });
    if decision == "answer" {
        let request = AnswerQuestionRequest { caller, id, answer: text };
        let reply = api.context.call(ANSWER_QUESTION, request).await?;
        let message = edits::summary("Answered", &reply);
        return Ok(Json(json!({ "message": message, "warnings": reply.warnings })));
    }
    if decision != "approve" && decision != "reject" {
        let failure = Failure::not_found(format!("{decision:?} is not a decision"));
        return Err(failure.hint("Use approve, reject or answer").into());
    }
    // It commits, and runs the project's checks.
    let private = api.context.private().await?;
    let mut events = if decision == "approve" {
        let request =
            ApproveRequest { caller, ids: vec![id], in_place: false, seen_commit: commit };
        private.call(APPROVE, request).await?
    } else {
        let comments = comments.into_iter();
        let comments =
            comments.map(|Comment { file, line, text }| LineComment { file, line, text });
        let request = RejectRequest {
            caller,
            id,
            reason: text,
            comments: comments.collect(),
            in_place: false,
        };
        private.call(REJECT, request).await?
    };

    let (mut warnings, mut decided) = (Vec::new(), None);
    while let Some(event) = events.message().await? {
        match event.event {
            Some(Event::Step(step)) if matches!(step.detail, Some(Detail::Warning(_))) => {
                warnings.push(step.message);
            }
            Some(Event::Decision(decision)) => decided = Some(decision),
            _ => {}
        }
    }
    let decided = decided.ok_or_else(|| Failure::other("the daemon made no decision"))?;
    if decided.outcome() == DecisionOutcome::Failed {
        let failure = Failure { hints: decided.hints, ..Failure::conflict(decided.message) };
        return Err(Refusal { output: decided.output, ..failure.into() });
    }
    warnings.extend(decided.hints);
    Ok(Json(json!({ "message": decided.message, "warnings": warnings })))
}
