//! `cub ledger show ID`.

use cub_proto::v1::{LedgerAttempt, LedgerCommit, LedgerEntry, LedgerTotals};
use cub_proto::{Failure, Result};

use super::figures::{
    cost, cost_cell, cost_of, duration, is_recorded, known_cost, models, tokens, tokens_by_kind,
    total_tokens, uncosted_note, unpriced_advice, unpriced_models,
};
use super::{Show, json};
use crate::output::Output;
use crate::report::text::{count, local_time, shell_word};
use crate::report::{Column, Report, Table, WHOLE_ROWS};

pub fn describe(entry: &LedgerEntry, show: &Show) -> Result<Output> {
    let mut report = match show.attempt {
        Some(number) => one_attempt(entry, number)?,
        None => whole_entry(entry, show.all || show.changes),
    };
    if let Some(change) = entry.task_changed.as_ref().filter(|_| show.changes) {
        report = report.facts(
            "Task Edits",
            [("Changed", change.fields.join(", ")), ("Noticed", local_time(change.detected_at))],
        );
        if change.original_description != change.final_description {
            report = report
                .text("Description Before", &change.original_description)
                .text("Description After", &change.final_description);
        }
    }
    if show.history {
        let columns = [
            Column::plain("When"),
            Column::plain("Stage"),
            Column::plain("By"),
            Column::text("Reason"),
        ];
        let rows = entry.history.iter().map(|change| {
            [
                local_time(change.at),
                change.stage.clone(),
                change.by.clone(),
                change.reason.clone().unwrap_or_default(),
            ]
        });
        report = report.table("History", Table::new(columns).rows(rows));
    }
    Ok(Output::new(report.whole(show.all), json::entry(entry)).warnings(entry.warnings.clone()))
}

fn whole_entry(entry: &LedgerEntry, every_change: bool) -> Report {
    let spend = entry.spend.as_ref();
    let state = match &entry.outcome {
        Some(outcome) if outcome.success => "finished",
        Some(_) => "given up",
        None if entry.planning => "planning, last worked on",
        None => "unfinished, last worked on",
    };
    let cost = if is_recorded(spend) {
        format!("Cost at list prices: {}", cost_of(spend))
    } else {
        "No cost was recorded".to_owned()
    };
    let when = format!("{state} {}", local_time(entry.completed_at));
    let summary = match &entry.epic_totals {
        None => format!("{}: {when}. {cost}.", entry.id),
        Some(totals) => {
            let when = if entry.completed_at.is_some() { &when } else { "an epic" };
            format!("{}: {when}. {}.", entry.id, epic_cost(totals))
        }
    };
    let verification = entry.verification.clone().unwrap_or_default();
    let unless =
        |text: &str, usual: &str| if text == usual { String::new() } else { text.to_owned() };
    let facts = [
        ("Title", entry.title.clone()),
        ("Epic", entry.epic_id.clone().unwrap_or_default()),
        ("Spec", entry.spec_file.clone().unwrap_or_default()),
        ("Plan", entry.plan_file.clone().unwrap_or_default()),
        (
            "Model",
            Some(models(spend))
                .filter(|models| !models.is_empty())
                .unwrap_or_else(|| entry.model.clone()),
        ),
        ("Tokens", tokens_by_kind(spend)),
        ("Time", unless(&duration(entry.duration_seconds), "0s")),
        (
            "Checks",
            unless(
                &[&[verification.status][..], &verification.notes].concat().join("; "),
                "pending",
            ),
        ),
        ("Stage", unless(&entry.stage, "dev_complete")),
    ];
    let shown = if every_change { usize::MAX } else { WHOLE_ROWS };
    let report = Report::new("cub ledger show", summary)
        .facts("Entry", facts)
        .facts("Whole Epic", entry.epic_totals.iter().flat_map(|it| epic_facts(entry, it)))
        .table("Attempts", attempts(&entry.attempts));
    let report = with_changes(report, entry.commits.iter(), &entry.files, shown)
        .text("Approach", &entry.approach)
        .list("Decisions", entry.decisions.clone(), 0)
        .terminal_only()
        .list("Lessons", entry.lessons_learned.clone(), 0)
        .terminal_only();
    let failed =
        entry.attempts.iter().filter(|attempt| !attempt.stopped && !error(attempt).is_empty());
    let stopped = entry.attempts.last().filter(|attempt| attempt.stopped);
    // Of a task that is not done, one wants to know why it failed.
    let to_read = failed.clone().filter(|_| state != "finished");
    let log = entry.attempts.iter().chain(to_read).rev().find_map(log_command);
    let last_failure = failed.clone().next_back().map(|last| {
        format!(
            "{} of {}; the last: {}",
            failed.count(),
            count(entry.attempts.len(), "attempt"),
            error(last)
        )
    });
    let conversation = entry.attempts.iter().rev().find_map(session_command);
    let waiting = "some figures are not in the tracked entry yet. A task write puts them there once this branch has the close";
    report
        .insight("Failed", last_failure.unwrap_or_default())
        .insight("Stopped", stopped.map(error).unwrap_or_default())
        .insight(
            "Escalated",
            entry
                .outcome
                .as_ref()
                .map(|outcome| outcome.escalation_path.join(" → "))
                .unwrap_or_default(),
        )
        .insight("Unpriced", unpriced_advice(unpriced_models(spend)))
        .insight("Conversation", conversation.unwrap_or_default())
        .insight("Log", log.unwrap_or_default())
        .insight("Waiting", if entry.waiting { waiting } else { "" })
}

fn epic_cost(totals: &LedgerTotals) -> String {
    if !totals.has_spend() {
        return "No cost was recorded for it or its tasks".to_owned();
    }
    let all = cost(totals.cost_usd, totals.unpriced_tokens);
    format!("Cost at list prices, with its tasks and planning: {all}")
}

fn epic_facts(entry: &LedgerEntry, totals: &LedgerTotals) -> [(&'static str, String); 6] {
    let when = |wanted: bool, text: String| if wanted { text } else { String::new() };
    let (plans, id) = (totals.plans(), shell_word(&entry.id));
    [
        ("Tasks", format!("{} finished, {} unfinished", totals.finished, totals.unfinished())),
        (
            "Planning",
            when(plans.entries > 0, cost_cell(plans.cost_usd, plans.tokens, plans.unpriced_tokens)),
        ),
        ("Tokens", when(totals.tokens > 0, tokens(totals.tokens))),
        ("Time", when(totals.duration_seconds > 0, duration(totals.duration_seconds))),
        ("Unknown", uncosted_note(totals)),
        ("By task", format!("`cub cost --by task --epic {id}`")),
    ]
}

fn one_attempt(entry: &LedgerEntry, number: u32) -> Result<Report> {
    let attempt =
        entry.attempts.iter().find(|attempt| attempt.number == number).ok_or_else(|| {
            Failure::not_found(format!(
                "{} has {}, and none is number {number}",
                entry.id,
                count(entry.attempts.len(), "attempt")
            ))
            .hint(format!("`cub ledger show {}` lists them", shell_word(&entry.id)))
        })?;
    let spend = attempt.spend.as_ref();
    let summary =
        format!("{}, attempt {number} of {}: {}.", entry.id, entry.attempts.len(), result(attempt));
    let facts = [
        (
            "Run",
            Some(attempt.run_id.clone())
                .filter(|run| attempt.session_id.as_ref() != Some(run))
                .unwrap_or_default(),
        ),
        ("Session", attempt.session_id.clone().unwrap_or_default()),
        ("Person", attempt.person.clone()),
        ("Machine", attempt.machine.clone()),
        ("Branch", attempt.branch.clone()),
        ("Harness", attempt.harness.clone()),
        ("Model", models(spend)),
        ("Started", local_time(attempt.started_at)),
        ("Time", duration(attempt.duration_seconds)),
        ("Cost at list prices", known_cost(spend)),
        ("Tokens", tokens_by_kind(spend)),
        ("Error", attempt.error_category.clone().unwrap_or_default()),
    ];
    let report = Report::new("cub ledger show", summary).facts("Attempt", facts);
    let report = report.text("What Went Wrong", attempt.error_summary.clone().unwrap_or_default());
    let commits = entry.commits.iter().filter(|commit| attempt.commits.contains(&commit.hash));
    Ok(with_changes(report, commits, &attempt.files, usize::MAX)
        .insight("Conversation", session_command(attempt).unwrap_or_default())
        .insight("Log", log_command(attempt).unwrap_or_default()))
}

fn is_session(attempt: &LedgerAttempt) -> bool {
    attempt.session_id.as_deref() == Some(cub_proto::run_ids::session_of_run(&attempt.run_id))
}

fn session_command(attempt: &LedgerAttempt) -> Option<String> {
    (attempt.recorded_here && is_session(attempt))
        .then(|| format!("`cub session show {}`", shell_word(attempt.session_id())))
}

fn log_command(attempt: &LedgerAttempt) -> Option<String> {
    (attempt.recorded_here && !is_session(attempt))
        .then(|| format!("`cub run logs {}`", shell_word(&attempt.run_id)))
}

fn with_changes<'a>(
    report: Report,
    commits: impl Iterator<Item = &'a LedgerCommit> + Clone,
    files: &[String],
    shown: usize,
) -> Report {
    let rows = commits
        .clone()
        .take(shown)
        .map(|commit| [format!("{:.7}", commit.hash), commit.message.clone()]);
    let table = Table::new([Column::id("Commit"), Column::text("Message")])
        .rows(rows)
        .total(commits.count());
    report.table("Commits", table).list(
        "Files",
        files.iter().take(shown).cloned().collect(),
        files.len(),
    )
}

fn attempts(attempts: &[LedgerAttempt]) -> Table {
    let columns = [
        Column::number("#"),
        Column::plain("Started"),
        Column::text("By"),
        Column::plain("Result"),
        Column::number("Time"),
        Column::number("Tokens"),
        Column::number("Cost"),
    ];
    Table::new(columns).rows(attempts.iter().map(|attempt| {
        let by = if is_session(attempt) {
            format!("session {:.8}", attempt.run_id)
        } else {
            attempt.run_id.clone()
        };
        [
            attempt.number.to_string(),
            local_time(attempt.started_at),
            format!("{} {by}", attempt.harness).trim().to_owned(),
            result(attempt).to_owned(),
            duration(attempt.duration_seconds),
            tokens(total_tokens(attempt.spend.as_ref())),
            known_cost(attempt.spend.as_ref()),
        ]
    }))
}

fn result(attempt: &LedgerAttempt) -> &'static str {
    match (attempt.success, error(attempt).is_empty()) {
        _ if attempt.taken_back => "taken back",
        (true, _) => "done",
        (false, true) => "unfinished",
        (false, false) if attempt.stopped => "stopped",
        (false, false) => "failed",
    }
}

fn error(attempt: &LedgerAttempt) -> &str {
    attempt.error_summary.as_deref().or(attempt.error_category.as_deref()).unwrap_or_default()
}
