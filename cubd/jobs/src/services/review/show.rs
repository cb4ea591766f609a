//! All that a decision on one task needs. It only reads.

use cub_proto::Result;
use cub_proto::time::to_wire;
use cub_proto::v1::{self, CriterionVerdict, GetReviewRequest, LineComment, Review};
use jiff::Timestamp;

use super::work;
use crate::base::Project;
use crate::model::ledger::{Attempt, Entry};
use crate::model::task::waiting::{Feedback, Need, Remark};
use crate::services::ledger::Ledger;
use crate::services::run::{self, Used, change};
use crate::services::{backlog, inbox};

pub fn show(project: &Project, request: &GetReviewRequest, now: Timestamp) -> Result<Review> {
    let backlog = backlog::load(project, &request.caller.clone().unwrap_or_default(), now)?;
    let (task, ledger) = (backlog.resolve(&request.id)?, Ledger::current(project));
    let entry = ledger.entry(&task.id)?.unwrap_or_else(|| Entry::new(&task.id, &task.title));
    let waiting = task.waiting();
    let kept = waiting.as_ref().and_then(|waiting| waiting.work.clone());
    let is_landed = task.is_closed() && entry.unreviewed_on() == Some(&inbox::branch(project));
    let mut review = Review {
        task: Some(task.to_wire()),
        item: (waiting.is_some() || is_landed).then(|| inbox::Item { task, waiting }.to_wire()),
        last_attempt: inbox::last_attempt(project, &entry),
        verdicts: entry.attempts.iter().filter_map(|it| verdict(it, &entry)).collect(),
        feedback: task.record().feedback().into_iter().map(feedback).collect(),
        spend: Some(Used::from(&entry.spend()).into()),
        attempts: entry.attempts.len() as u32,
        verification: entry.verification.status.clone(),
        checks: entry.verification.notes.clone(),
        warnings: [&backlog.warnings[..], ledger.warnings()].concat(),
        ..Review::default()
    };
    let spans = match kept {
        Some(kept) => {
            let spans = work::kept(&project.git(), &kept).map(Vec::from_iter);
            review.commit.extend(spans.iter().flatten().map(|span| &*span.to));
            if task.needs(Need::Review) {
                review.verification =
                    if kept.checks.is_empty() { "skip" } else { "pass" }.to_owned();
            }
            (review.branch, review.summary, review.checks) =
                (kept.branch, kept.summary, kept.checks);
            spans
        }
        None => work::landed(&project.git(), task, &entry),
    };
    if task.needs(Need::Help) {
        review.output = run::last_output(project, &task.id)?;
    }
    if task.is_closed() {
        review.built_on_it = backlog.to_refs(work::built_on(project, &backlog, task, &entry), 0);
        (review.stage, review.summary) = (entry.workflow.stage, entry.approach);
    }
    match spans.and_then(|spans| change::diff(project, &spans)) {
        Ok(files) => review.files = files,
        Err(failure) => {
            review.warnings.push(format!("there is no diff, since {}", failure.with_hints()))
        }
    }
    Ok(review)
}

fn verdict(attempt: &Attempt, entry: &Entry) -> Option<v1::Verdict> {
    let verdict = attempt.verdict.clone()?;
    let criteria = verdict.criteria.into_iter().map(|it| CriterionVerdict {
        criterion: it.criterion,
        met: it.met,
        evidence: it.evidence,
    });
    Some(v1::Verdict {
        outcome: verdict.outcome.name().to_owned(),
        summary: verdict.summary,
        criteria: criteria.collect(),
        harness: verdict.harness,
        model: verdict.model,
        spend: Some(Used::from(&verdict.models).into()),
        attempt: attempt.attempt_number,
        taken_back: !entry.attempts_since_rejection().iter().any(|it| it.is_same_as(attempt)),
    })
}

fn feedback(Feedback { at, by, remark }: Feedback) -> v1::Feedback {
    let (question, text, comments) = match remark {
        Remark::Answer { question, answer } => (question, answer, Vec::new()),
        Remark::Rejection { reason, comments, .. } => (String::new(), reason, comments),
    };
    let comments =
        comments.into_iter().map(|it| LineComment { file: it.file, line: it.line, text: it.text });
    v1::Feedback { at: Some(to_wire(at)), by, question, text, comments: comments.collect() }
}
