//! `cub status`.

use cub_proto::call::Pending;
use cub_proto::methods::GET_STATUS;
use cub_proto::v1::{
    EpicProgress, GetStatusRequest, GetStatusResponse, GitSummary, InboxCounts, SpendOnTask, Task,
    TaskState,
};
use cub_proto::{Result, words};
use serde_json::{Value, json};

use crate::commands::tasks::{counts, json as to_json, wording};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{clip, cost_cell, count, shell_word, some_of};
use crate::report::{Column, Report, Table, WHOLE_ROWS};

const NAMED: usize = 3;
const NAME_CHARACTERS: usize = 32;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also list what each task cost
    #[arg(short, long)]
    verbose: bool,
    /// Show every row
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Pending<'_, Output> {
    Box::pin(ask(args, context))
}

async fn ask(args: Args, context: &Context) -> Result<Output> {
    let request = GetStatusRequest {
        caller: context.caller(),
        limit: if args.all || context.format == Format::Json { 0 } else { WHOLE_ROWS as u32 },
        with_history: args.verbose || context.format != Format::Agent,
        with_task_costs: args.verbose,
    };
    let reply = context.read(GET_STATUS, request).await?;
    Ok(Output::new(report(&reply).whole(args.all), json(&reply, args.verbose))
        .warnings(reply.warnings))
}

fn report(status: &GetStatusResponse) -> Report {
    let counts = status.counts.unwrap_or_default();
    let states = counts.states.unwrap_or_default();
    let epic_row = |epic: &EpicProgress| {
        let states = epic.states.unwrap_or_default();
        let progress = format!("{}/{}", states.closed, states.total());
        [
            epic.id.clone(),
            epic.title.clone(),
            progress,
            states.ready.to_string(),
            states.blocked.to_string(),
        ]
    };
    let epics = Table::new([
        Column::id("Epic"),
        Column::text("Title"),
        Column::number("Progress"),
        Column::number("Ready"),
        Column::number("Blocked"),
    ])
    .rows(status.epics.iter().map(epic_row))
    .total(status.total_open_epics as usize);
    let work_row = |task: &Task| {
        let nobody = || "nobody: it waits for a review".to_owned();
        [
            task.id.clone(),
            task.title.clone(),
            task.claim.as_ref().map_or_else(nobody, wording::claim),
        ]
    };
    let work = Table::new([Column::id("ID"), Column::text("Title"), Column::text("Held by")])
        .rows(status.in_progress.iter().map(work_row))
        .total(states.in_progress as usize);
    let held = status.in_progress.iter().map(|task| &task.id);
    let ledger = status.ledger.clone().unwrap_or_default();
    let cost_row = |task: &SpendOnTask| {
        let cost = match task.unknown {
            true => words::cost_or_unknown(task.cost_usd, task.unpriced_tokens, true),
            false => cost_cell(task.cost_usd, task.tokens, task.unpriced_tokens),
        };
        [task.id.clone(), task.title.clone(), cost]
    };
    let costs = Table::new([Column::id("ID"), Column::text("Title"), Column::number("Cost")])
        .rows(ledger.tasks.iter().map(cost_row));
    let spend = (ledger.cost_usd > 0.0 || ledger.tokens > 0).then(|| {
        let amount = match (ledger.unpriced_tokens, ledger.cost_usd > 0.0) {
            (unpriced @ 1.., false) => format!("{} unpriced tokens", words::tokens(unpriced)),
            (unpriced, _) => words::cost(ledger.cost_usd, unpriced) + " at list prices",
        };
        let more = if ledger.unknown { ", and an unknown amount" } else { "" };
        format!("{amount} over {}{more}", count(ledger.entries, "ledger entry"))
    });

    let waiting = status.inbox.filter(|counts| counts.total() > 0);
    let private = if status.is_private { " (private)" } else { "" };
    let branch = to_json::given(&status.branch).map(|it| format!(" on {it}")).unwrap_or_default();
    let overdue = (status.overdue > 0).then(|| {
        format!("{} past the due date: `cub task list --sort due`", count(status.overdue, "task"))
    });

    counts::overview("cub status", counts)
        .led_by(&format!(
            "{}{private}{}.",
            clip(&status.project, NAME_CHARACTERS),
            clip(&branch, NAME_CHARACTERS)
        ))
        .table("In Progress", work)
        .terminal_only()
        .table("Epics", epics)
        .table("Cost by Task", costs)
        .insight("Graph", health(status))
        .insight(
            "In progress",
            some_of(
                held,
                NAMED,
                if status.in_progress.is_empty() { 0 } else { states.in_progress as usize },
            ),
        )
        .insight("Run", live_run(status))
        .insight(
            "Inbox",
            waiting.map(|it| inbox_in_words(it) + ". See `cub inbox`").unwrap_or_default(),
        )
        .insight("Overdue", overdue.unwrap_or_default())
        .insight("Abandoned", abandoned(status))
        .insight("Bottleneck", bottleneck(status))
        .insight("Quick win", quick_win(status))
        .insight("Stale epics", stale_epics(status))
        .insight("Spend", spend.unwrap_or_default())
        .insight("Beads", &status.beads_drift)
        .insight("Recommendation", recommendation(status))
}

fn health(status: &GetStatusResponse) -> String {
    let mut findings = vec![match status.total_cycles {
        0 => "no cycles".to_owned(),
        cycles => format!("{} (see `cub task blocked`)", count(cycles, "cycle")),
    }];
    if status.unknown_ids > 0 {
        findings.push(format!(
            "{} to unknown ids (see `cub doctor`)",
            count(status.unknown_ids, "link")
        ));
    }
    findings.extend(
        status
            .longest_chain
            .as_ref()
            .map(|chain| format!("the longest chain is {}", count(chain.length, "task"))),
    );
    findings.join(", ")
}

fn live_run(status: &GetStatusResponse) -> String {
    let Some(run) = status.latest_run.as_ref().filter(|_| !status.live_run_id.is_empty()) else {
        return String::new();
    };
    let spent = if run.cost_usd > 0.0 {
        format!(" and has spent {}", words::dollars(run.cost_usd))
    } else {
        String::new()
    };
    format!("{} is at work{spent}. Follow it with `cub run status`", status.live_run_id)
}

fn abandoned(status: &GetStatusResponse) -> String {
    match status.abandoned_claims {
        0 => String::new(),
        claims => {
            format!("{} whose holder is gone. Anyone may claim those by id", count(claims, "claim"))
        }
    }
}

fn bottleneck(status: &GetStatusResponse) -> String {
    let roots = status.total_root_blockers;
    let blocked = status.counts.and_then(|counts| counts.states).unwrap_or_default().blocked;
    if roots == 0 {
        return String::new();
    }
    let named = some_of(status.root_blockers.iter().map(|root| &root.id), NAMED, roots as usize);
    let cycles = if status.total_cycles > 0 {
        format!(" and {}", count(status.total_cycles, "cycle"))
    } else {
        String::new()
    };
    let held = status.root_blockers.iter().find(|root| root.state() == TaskState::OnHold);
    let held = held.map(|root| {
        format!(". {} is on hold: see {}", root.id, wording::command("show", &root.id))
    });
    format!(
        "{} behind {} ({named}){cycles}{}",
        count(blocked, "blocked task"),
        count(roots, "root blocker"),
        held.unwrap_or_default()
    )
}

fn quick_win(status: &GetStatusResponse) -> String {
    let win = status.highest_impact.as_ref();
    win.map(|task| {
        format!(
            "{} is P{}, ready, and unblocks the most ({})",
            task.id,
            task.priority,
            count(task.unblocks, "task")
        )
    })
    .unwrap_or_default()
}

fn stale_epics(status: &GetStatusResponse) -> String {
    let first: Vec<String> =
        status.stale_epics.iter().take(NAMED).map(|id| shell_word(id)).collect();
    match status.total_stale_epics {
        0 => String::new(),
        stale => format!(
            "{} with every task closed{}: `cub task close {}`",
            count(stale, "open epic"),
            if stale as usize > first.len() { ", and among them" } else { "" },
            first.join(" ")
        ),
    }
}

fn recommendation(status: &GetStatusResponse) -> String {
    let states = status.counts.and_then(|counts| counts.states).unwrap_or_default();
    match &status.most_urgent {
        Some(task) => format!(
            "Start with {} ({}): {}",
            task.id,
            wording::merits(task.priority, task.unblocks),
            wording::command("claim", &task.id)
        ),
        None => wording::when_none_is_ready(states, false).to_owned(),
    }
}

/// The Python cub's keys, then ours.
fn json(status: &GetStatusResponse, verbose: bool) -> Value {
    let counts = status.counts.unwrap_or_default();
    let states = counts.states.unwrap_or_default();
    let total = states.total() + counts.epics;
    let cost = |task: &SpendOnTask| json!({ "task_id": task.id, "title": task.title, "cost": task.cost_usd, "tokens": task.tokens, "status": to_json::given(task.status().name()) });
    let mut json = json!({
        "task_counts": {
            "total": total, "open": counts.open + counts.retry, "in_progress": counts.in_progress, "closed": counts.closed,
            "completion_percentage": to_json::percentage(counts.closed, total),
        },
        "ready_tasks": states.ready,
        "blocked_tasks": states.blocked,
    });
    if let Some(ledger) = &status.ledger {
        let no_git =
            GitSummary { dirty: Some(false), commits_since_main: Some(0), branch: String::new() };
        let (git, run) =
            (status.git.clone().unwrap_or(no_git), status.latest_run.clone().unwrap_or_default());
        json["budget"] = json!({ "total_cost_usd": run.cost_usd, "total_tokens": run.tokens, "tasks_with_cost": run.entries });
        json["ledger"] = json!({ "total_cost_usd": ledger.cost_usd, "total_tokens": ledger.tokens, "tasks_in_ledger": ledger.entries });
        json["git"] = json!({ "current_branch": to_json::given(&git.branch), "has_uncommitted_changes": git.dirty, "commits_since_main": git.commits_since_main });
        json["task_costs"] =
            json!(verbose.then(|| ledger.tasks.iter().map(cost).collect::<Vec<_>>()));
    }
    json["project"] = json!(status.project);
    json["branch"] = json!(to_json::given(&status.branch));
    json["states"] = to_json::states(states);
    json["inbox"] = inbox_json(status.inbox.unwrap_or_default());
    json["epic_count"] = json!(counts.epics);
    json["epics"] = status.epics.iter().map(to_json::epic).collect();
    json["graph"] = json!({
        "cycles": status.total_cycles, "unknown_ids": status.unknown_ids, "root_blockers": status.total_root_blockers,
        "longest_chain": status.longest_chain.as_ref().map(to_json::chain), "stale_epics": status.stale_epics,
        "abandoned_claims": status.abandoned_claims,
    });
    json["beads_drift"] = json!(to_json::given(&status.beads_drift));
    json
}

/// "1 to answer, 3 landed and not looked at", or nothing.
pub fn inbox_in_words(counts: InboxCounts) -> String {
    let parts = [
        (counts.answer, "to answer"),
        (counts.review, "to review"),
        (counts.help, "stuck"),
        (counts.approval, "proposed"),
        (counts.landed, "landed and not looked at"),
    ];
    let parts = parts.iter().filter(|(tasks, _)| *tasks > 0);
    Vec::from_iter(parts.map(|(tasks, words)| format!("{tasks} {words}"))).join(", ")
}

pub fn inbox_json(counts: InboxCounts) -> Value {
    let InboxCounts { review, answer, approval, help, landed } = counts;
    json!({"review": review, "answer": answer, "approval": approval, "help": help, "landed": landed})
}
