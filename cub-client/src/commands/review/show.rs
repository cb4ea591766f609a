//! `cub review show`.

use anstyle::{AnsiColor, Style};
use cub_proto::Result;
use cub_proto::methods::GET_REVIEW;
use cub_proto::v1::{Feedback, FileDiff, GetReviewRequest, Review, Verdict, WaitingFor};
use serde_json::{Value, json};

use super::{inbox, pager};
use crate::commands::run::views::{cost, spend_json};
use crate::commands::tasks::json::{TaskJson, given};
use crate::commands::tasks::wording::{self, named};
use crate::context::Context;
use crate::output::{self, Format, Output};
use crate::report::text::{count, harmless, json_time, shell_word};
use crate::report::{Column, Report, Screen, Table};

pub async fn fetch(id: String, context: &Context) -> Result<Review> {
    context.read(GET_REVIEW, GetReviewRequest { caller: context.caller(), id }).await
}

pub fn page(review: &Review) -> Result<()> {
    review.warnings.iter().for_each(|warning| output::warn(warning));
    let screen = Screen::of_stdout();
    pager::show(&(report(review).for_terminal(screen) + &painted(&review.files, screen)))
}

pub async fn run(id: String, full: bool, context: &Context) -> Result<Output> {
    let review = fetch(id, context).await?;
    if context.format == Format::Terminal {
        return page(&review).map(|()| Output::none());
    }
    let mut report = report(&review).whole(full);
    if full {
        let lines = review.files.iter().flat_map(lines).map(str::to_owned);
        report = report.drawing("Diff", lines.collect());
    } else if !review.files.is_empty() {
        report = report.insight("Diff", "add --full to see it");
    }
    Ok(Output::new(report, json(&review)).warnings(review.warnings))
}

fn report(review: &Review) -> Report {
    let task = review.task.clone().unwrap_or_default();
    let (id, word) = (&task.id, shell_word(&task.id));
    let decide = format!("`cub review approve {word}`, or `cub review reject {word} -r WHY`");
    let (standing, next) = match review.item.as_ref().map(|item| (item.waiting_for(), item)) {
        Some((WaitingFor::Unspecified, _)) => {
            ("has landed, and nobody has looked at it".to_owned(), decide)
        }
        Some((WaitingFor::Review, _)) => ("waits for your review".to_owned(), decide),
        Some((WaitingFor::Approval, _)) => (
            "is only proposed".to_owned(),
            format!(
                "`cub review approve {word}` frees it, and `cub review reject {word}` deletes it"
            ),
        ),
        Some((_, item)) => {
            (format!("waits for your {}", inbox::need(item)), format!("`{}`", item.command))
        }
        None => (format!("is {}", wording::state_in_words(task.state())), String::new()),
    };
    let spent = format!("{} over {}", cost(review.spend), count(review.attempts, "attempt"));
    let has_spend = review.spend.is_some_and(|it| it.tokens > 0 || it.cost_usd > 0.0 || it.unknown);
    let checks = match &review.checks[..] {
        [] if review.verification == "skip" => "none ran".to_owned(),
        checks => checks.join("; "),
    };
    let facts = [
        (
            if task.waiting_for() == WaitingFor::Answer { "Question" } else { "Why" },
            task.waiting_reason.clone(),
        ),
        ("Stage", review.stage.clone()),
        ("Branch", review.branch.clone()),
        ("Checks", checks),
        ("Cost", if has_spend { spent } else { String::new() }),
        ("Its agent says", review.summary.clone()),
    ];
    let mut report = Report::new(format!("cub review show {id}"), format!("{id} {standing}."))
        .facts(&task.title, facts)
        .text("Description", &task.description)
        .list("Acceptance Criteria", task.acceptance_criteria.clone(), 0);
    for verdict in &review.verdicts {
        let Verdict { attempt, harness, model, outcome, .. } = verdict;
        let by = format!("{harness} {model}");
        let heading = format!(
            "Verdict on attempt {attempt}{}: {outcome} ({}, {})",
            if verdict.taken_back { ", which was taken back" } else { "" },
            by.trim(),
            cost(verdict.spend)
        );
        let findings = verdict.criteria.iter().map(|it| {
            format!("{}: {}. {}", if it.met { "Met" } else { "Not met" }, it.criterion, it.evidence)
        });
        let summary = Some(verdict.summary.clone()).filter(|summary| !summary.is_empty());
        report = report.list(&heading, summary.into_iter().chain(findings).collect(), 0);
    }
    let row = |file: &FileDiff| {
        [format!("+{}", file.added), format!("-{}", file.removed), file.path.clone()]
    };
    let columns = [Column::number("Added"), Column::number("Removed"), Column::id("File")];
    let built_on_it = review.built_on_it.iter().map(|task| named(&task.id, &task.title));
    report
        .list("Feedback", review.feedback.iter().flat_map(feedback).collect(), 0)
        .text(
            "The agent's last words",
            review.last_attempt.as_ref().map_or("", |it| &it.last_words),
        )
        .text("Last lines of output", &review.output)
        .list("Closed tasks that were built on it", built_on_it.collect(), 0)
        .table("Files", Table::new(columns).rows(review.files.iter().map(row)))
        .insight("Next", next)
}

fn feedback(Feedback { by, question, text, comments, .. }: &Feedback) -> Vec<String> {
    let by = given(by).unwrap_or("Someone");
    let first = match question.is_empty() {
        true => format!("{by} rejected it: {text}"),
        false => format!("{by} answered \"{question}\": {text}"),
    };
    let comments = comments.iter().map(|it| format!("{}:{}: {}", it.file, it.line, it.text));
    [first].into_iter().chain(comments).collect()
}

fn lines(file: &FileDiff) -> impl Iterator<Item = &str> {
    file.patch
        .lines()
        .chain(file.is_cut.then_some("[cub: the rest of this file's diff is too long to show]"))
}

fn painted(files: &[FileDiff], screen: Screen) -> String {
    let mut text = String::new();
    for file in files {
        let mut is_header = true;
        for line in lines(file) {
            is_header &= !line.starts_with("@@");
            let style = match line.bytes().next() {
                _ if is_header => Style::new().bold(),
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                Some(b'@') => AnsiColor::Cyan.on_default(),
                _ => Style::new(),
            };
            text.extend(["\n", &screen.paint(style, &harmless(line))]);
        }
    }
    text + if files.is_empty() { "" } else { "\n" }
}

fn json(review: &Review) -> Value {
    let verdicts = review.verdicts.iter().map(|it| {
        let criteria = it.criteria.iter();
        let criteria = criteria.map(|it| json!({"criterion": it.criterion, "met": it.met, "evidence": it.evidence}));
        json!({
            "attempt": it.attempt, "outcome": it.outcome, "summary": it.summary, "harness": it.harness,
            "model": it.model, "spend": spend_json(it.spend), "criteria": Vec::from_iter(criteria),
        })
    });
    let feedback = review.feedback.iter().map(|it| {
        let comments =
            it.comments.iter().map(|it| json!({"file": it.file, "line": it.line, "text": it.text}));
        json!({
            "at": json_time(it.at), "by": it.by, "question": given(&it.question), "text": it.text,
            "comments": Vec::from_iter(comments),
        })
    });
    let files = review.files.iter().map(|it| {
        json!({
            "path": it.path, "old_path": given(&it.old_path), "added": it.added, "removed": it.removed,
            "patch": it.patch, "is_cut": it.is_cut,
        })
    });
    let last_attempt = review.last_attempt.as_ref().map(|it| {
        json!({"outcome": it.outcome, "reason": it.reason, "ended_at": json_time(it.ended_at), "last_words": it.last_words})
    });
    json!({
        "task": review.task.clone().map(TaskJson), "item": review.item.as_ref().map(inbox::item_json),
        "stage": given(&review.stage), "branch": given(&review.branch), "summary": review.summary,
        "last_attempt": last_attempt, "verification": review.verification, "checks": review.checks,
        "verdicts": Vec::from_iter(verdicts), "feedback": Vec::from_iter(feedback),
        "spend": spend_json(review.spend), "attempts": review.attempts, "files": Vec::from_iter(files),
        "built_on_it": Vec::from_iter(review.built_on_it.iter().map(|task| &task.id)), "output": review.output,
    })
}
