//! Runs and previews, described once for every format.

use cub_proto::time::from_wire;
use cub_proto::v1::{
    PreviewRunResponse, RunEnd, RunQuota, RunSpend, RunState, RunStatus, RunTaskEnd,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::commands::ledger::figures::{self, dollars};
use crate::commands::ledger::forecast;
use crate::output::Output;
use crate::report::text::{count, json_time, local_time, one_line, some_of};
use crate::report::{Column, Report, Table};

type WireTime = Option<prost_types::Timestamp>;

pub fn is_live(run: &RunStatus) -> bool {
    matches!(run.state(), RunState::Running | RunState::Stopping)
}

/// An enum's value as JSON spells it.
pub fn lower_name(wire_name: &str, prefix: &str) -> String {
    wire_name.trim_start_matches(prefix).to_lowercase()
}

fn state(run: &RunStatus) -> String {
    lower_name(run.state().as_str_name(), "RUN_STATE_")
}

pub fn cost(spend: Option<RunSpend>) -> String {
    let spend = spend.unwrap_or_default();
    cub_proto::words::cost_or_unknown(spend.cost_usd, spend.unpriced.into(), spend.unknown)
}

pub fn time_taken(seconds: f64) -> String {
    figures::duration(seconds.round() as u64)
}

pub fn elapsed(start: WireTime, end: WireTime) -> String {
    let end = end.and_then(from_wire).unwrap_or_else(Timestamp::now);
    time_taken(
        start.and_then(from_wire).map_or(0.0, |start| end.duration_since(start).as_secs_f64()),
    )
}

/// "2 closed, 1 failed".
pub fn tally(run: &RunStatus) -> String {
    let others = [(run.failed.len(), "failed"), (run.held.len(), "held")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let parts = [(run.closed.len(), "closed")]
        .into_iter()
        .chain(others)
        .map(|(count, word)| format!("{count} {word}"));
    parts.collect::<Vec<_>>().join(", ")
}

/// The cost, and how much of each budget is used.
pub fn budget_use(run: &RunStatus) -> String {
    let (spend, budget) = (run.spend.unwrap_or_default(), run.budget.unwrap_or_default());
    let of_dollars = budget.cost_usd.map(|limit| format!(" of {}", dollars(limit)));
    let of_tokens =
        budget.tokens.map(|limit| format!(", {} of {limit} budget tokens", spend.budget_tokens));
    format!(
        "{}{}{}",
        cost(run.spend),
        of_dollars.unwrap_or_default(),
        of_tokens.unwrap_or_default()
    )
}

/// "claude 5h 42%, week 17%", or nothing.
pub fn quota_use(run: &RunStatus) -> String {
    let words = |it: &RunQuota| format!("{} {}", it.harness, cub_proto::quota::used(&it.windows));
    run.quotas.iter().map(words).collect::<Vec<_>>().join("; ")
}

pub fn quota_json(quota: &RunQuota) -> Value {
    json!({"harness": quota.harness, "windows": figures::windows_json(&quota.windows)})
}

pub fn status_line(run: &RunStatus) -> String {
    format!("{}  {}  {}  {}\n", run.id, tally(run), budget_use(run), one_line(&run.latest_event))
}

fn facts(run: &RunStatus) -> [(&'static str, String); 7] {
    let last_seen = if run.state() == RunState::Died { run.latest_event_at } else { run.ended_at };
    [
        ("Branch", run.branch.clone()),
        ("Pull request", run.pull_request.clone()),
        ("Agent", format!("{} {}", run.harness, run.model).trim().to_owned()),
        (
            "Time",
            format!("{}, from {}", elapsed(run.started_at, last_seen), local_time(run.started_at)),
        ),
        (
            "Spent",
            format!(
                "{}; {} tokens in all",
                budget_use(run),
                figures::tokens(run.spend.unwrap_or_default().tokens)
            ),
        ),
        ("Quota used", quota_use(run)),
        ("Logs", run.log_folder.clone()),
    ]
}

/// What `cub run` prints at its end. `ended` holds each attempt, with its task's id.
pub fn summary(run: &RunStatus, ended: &[(String, RunTaskEnd)], hints: &[String]) -> Report {
    let columns = [
        Column::id("Task"),
        Column::plain("Outcome"),
        Column::plain("Checks"),
        Column::number("Time"),
        Column::number("Cost"),
        Column::text("Title or reason"),
    ];
    let rows = ended.iter().map(|(id, end)| {
        let outcome = lower_name(end.outcome().as_str_name(), "RUN_TASK_OUTCOME_");
        let words = if end.reason.is_empty() { &end.title } else { &end.reason };
        [
            id.clone(),
            outcome,
            end.verification.replace("pending", "-"),
            time_taken(end.seconds),
            cost(end.spend),
            words.clone(),
        ]
    });
    let kept: Vec<&str> = ended
        .iter()
        .filter(|(id, _)| !run.closed.contains(id))
        .map(|(_, end)| &*end.kept_branch)
        .filter(|name| !name.is_empty())
        .collect();
    let review = if run.closed.is_empty() {
        ""
    } else if !run.pull_request.is_empty() {
        "look at the work with `cub review`, then merge the pull request"
    } else {
        "look at the work with `cub review`, then merge the branch or run `cub pr`"
    };
    let report = Report::new(
        "cub run",
        format!("Run {} ended: {}. {}.", run.id, run.end_reason.trim_end_matches('.'), tally(run)),
    )
    .table("", Table::new(columns).rows(rows))
    .facts("", facts(run).into_iter().filter(|_| run.attempts > 0))
    .insight("Unfinished work", some_of(&kept, 5, kept.len()));
    with_hints(report, hints).insight("Next", review)
}

pub fn status(runs: &[RunStatus], all: bool) -> Output {
    let report = match runs {
        [] => Report::new("cub run status", "There has been no run yet.")
            .insight("Next", "`cub run --dry-run` shows what one would do"),
        [run] if !all => one_run(run),
        _ => {
            let columns = [
                Column::id("Run"),
                Column::plain("State"),
                Column::plain("Started"),
                Column::plain("Tasks"),
                Column::number("Cost"),
                Column::text("Latest"),
            ];
            let rows = runs.iter().map(|run| {
                let latest =
                    if run.end_reason.is_empty() { &run.latest_event } else { &run.end_reason };
                [
                    run.id.clone(),
                    state(run),
                    local_time(run.started_at),
                    tally(run),
                    cost(run.spend),
                    latest.clone(),
                ]
            });
            let summary = format!(
                "{}, {} live.",
                count(runs.len(), "run"),
                runs.iter().filter(|run| is_live(run)).count()
            );
            Report::new("cub run status", summary)
                .whole(all)
                .table("", Table::new(columns).rows(rows))
        }
    };
    Output::new(report, json!({"runs": Vec::from_iter(runs.iter().map(status_json))}))
}

fn one_run(run: &RunStatus) -> Report {
    let (how, next) = match run.state() {
        RunState::Finished => (format!("ended: {}", run.end_reason.trim_end_matches('.')), ""),
        RunState::Died => ("was killed".to_owned(), "`cub run` cleans up after it and goes on"),
        _ => (
            format!("is {}", state(run)),
            "`cub run logs --follow` shows each step, and `cub run stop` stops it",
        ),
    };
    let columns = [
        Column::id("Task"),
        Column::text("Title"),
        Column::number("Attempt"),
        Column::number("Time"),
        Column::number("Cost"),
        Column::text("Doing"),
    ];
    let rows = run.current.iter().map(|task| {
        let start = task.start.clone().unwrap_or_default();
        let time = elapsed(task.started_at, run.latest_event_at.filter(|_| !is_live(run)));
        [
            task.id.clone(),
            start.title,
            format!("{} of {}", start.attempt, start.max_attempts),
            time,
            cost(task.spend),
            task.activity.clone(),
        ]
    });
    let tasks = [("Closed", &run.closed), ("Failed", &run.failed), ("Held", &run.held)];
    let report = Report::new("cub run status", format!("Run {} {how}. {}.", run.id, tally(run)))
        .table("", Table::new(columns).rows(rows))
        .facts(
            "",
            facts(run)
                .into_iter()
                .chain(tasks.map(|(label, ids)| (label, some_of(ids, 10, ids.len())))),
        );
    with_hints(report.table("Not closed", unfinished([run])), &run.end_hints).insight("Next", next)
}

fn with_hints(report: Report, hints: &[String]) -> Report {
    hints.iter().fold(report, |report, hint| report.insight("Hint", hint))
}

pub fn unfinished<'a>(runs: impl IntoIterator<Item = &'a RunStatus>) -> Table {
    let tasks = runs.into_iter().flat_map(|run| run.unfinished.clone());
    Table::new([Column::id("Task"), Column::id("Its changes are on"), Column::text("Reason")])
        .rows(tasks.map(|task| [task.id, task.kept_branch, task.reason]))
}

pub fn spend_json(spend: Option<RunSpend>) -> Value {
    let RunSpend { cost_usd, tokens, budget_tokens, unpriced, unknown } = spend.unwrap_or_default();
    let cost_usd = Some(cost_usd).filter(|&known| !unknown || known > 0.0);
    json!({"cost_usd": cost_usd, "tokens": tokens, "budget_tokens": budget_tokens, "unpriced": unpriced, "unknown": unknown})
}

pub fn status_json(run: &RunStatus) -> Value {
    let budget = run.budget.unwrap_or_default();
    let current = run.current.iter().map(|task| {
        let start = task.start.clone().unwrap_or_default();
        json!({
            "id": task.id, "title": start.title, "attempt": start.attempt, "model": start.model, "folder": start.folder,
            "started_at": json_time(task.started_at), "activity": task.activity, "spend": spend_json(task.spend),
        })
    });
    let unfinished = run
        .unfinished
        .iter()
        .map(|task| json!({"id": task.id, "reason": task.reason, "kept_branch": task.kept_branch}));
    json!({
        "id": run.id, "state": state(run), "harness": run.harness, "model": run.model, "branch": run.branch,
        "parallel": run.parallel, "started_at": json_time(run.started_at), "ended_at": json_time(run.ended_at),
        "end": (run.end() != RunEnd::Unspecified).then(|| lower_name(run.end().as_str_name(), "RUN_END_")),
        "end_reason": run.end_reason, "attempts": run.attempts, "spend": spend_json(run.spend),
        "budget": {"cost_usd": budget.cost_usd, "tokens": budget.tokens}, "current": Vec::from_iter(current),
        "closed": run.closed, "failed": run.failed, "held": run.held, "latest_event": run.latest_event,
        "log_folder": run.log_folder, "in_checkout": run.in_checkout, "end_hints": run.end_hints,
        "unfinished": Vec::from_iter(unfinished), "allowed_commands": run.allowed_commands,
        "quotas": Vec::from_iter(run.quotas.iter().map(quota_json)),
        "pull_request": Some(&run.pull_request).filter(|url| !url.is_empty()),
    })
}

pub fn preview(preview: PreviewRunResponse, with_prompt: bool) -> Output {
    let PreviewRunResponse {
        harness,
        branch,
        creates_branch,
        checks,
        tasks,
        prompt,
        allowed_commands,
        reviewer,
        forecast,
        warnings,
    } = preview;
    let planned = tasks.iter().map(|task| json!({"id": task.id, "title": task.title, "priority": format!("P{}", task.priority), "model": task.model}));
    let json = json!({
        "harness": harness, "branch": branch, "creates_branch": creates_branch, "checks": checks,
        "tasks": Vec::from_iter(planned), "prompt": prompt, "allowed_commands": allowed_commands,
        "forecast": forecast.as_ref().map(forecast::json), "reviewer": Some(&reviewer).filter(|it| !it.is_empty()),
    });
    let Some(first) = tasks.first() else {
        let report = Report::new("cub run", "No task is ready, so a run would do nothing.")
            .insight("Next", "`cub status` shows what is in the way");
        return Output::new(report, json).warnings(warnings);
    };
    let columns = [
        Column::number("#"),
        Column::id("Task"),
        Column::plain("Priority"),
        Column::plain("Model"),
        Column::text("Title"),
    ];
    let rows = tasks.iter().zip(1..).map(|(task, place): (_, usize)| {
        let model = if task.model.is_empty() { "default" } else { &task.model };
        [
            place.to_string(),
            task.id.clone(),
            format!("P{}", task.priority),
            model.to_owned(),
            task.title.clone(),
        ]
    });
    let branch = if creates_branch { format!("{branch} (new)") } else { branch };
    let report = Report::new(
        "cub run",
        format!(
            "A run would work on {} with {harness}, in this order.",
            count(tasks.len(), "task")
        ),
    )
    .table("", Table::new(columns).rows(rows))
    .facts(
        "",
        [
            ("Branch", branch),
            ("Checks", checks.join("; ")),
            ("Reviewer", reviewer),
            ("Also allowed", allowed_commands.join("; ")),
        ],
    )
    .facts("Forecast", forecast.iter().flat_map(forecast::facts))
    .text(
        &format!("The prompt for {}", first.id),
        if with_prompt { prompt } else { String::new() },
    );
    Output::new(report, json).warnings(warnings)
}
