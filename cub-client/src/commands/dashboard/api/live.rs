//! Runs and sessions, in one shape.

use std::collections::BTreeMap;

use axum::Json;
use cub_proto::methods::{LIST_RUNS, LIST_SESSIONS};
use cub_proto::v1::{
    ListRunsRequest, ListSessionsRequest, RunEnd, RunState, RunStatus, RunningTask, Session,
    SessionShare,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::money::Money;
use super::{Answer, Query, Shared, present};
use crate::commands::ledger::figures::windows_json;
use crate::commands::run::views::{is_live, lower_name};
use crate::report::text::json_time;

const PAST_RUNS: usize = 3;
const AFTER_A_KILL: &str =
    "Run `cub run`: it ends what this run left running, keeps its work on a branch and goes on";

#[derive(Deserialize)]
pub struct Scope {
    /// How many of the runs that are over to describe.
    past: Option<usize>,
}

pub async fn show(api: Shared, scope: Query<Scope>) -> Answer {
    let (context, shown) = (&api.context, scope?.0.past.unwrap_or(PAST_RUNS));
    let request = ListRunsRequest { past: u32::MAX, ..Default::default() };
    let runs = context.read(LIST_RUNS, request).await?.runs;
    let request = ListSessionsRequest { caller: context.caller(), limit: 0, active_only: true };
    let mut sessions = context.read(LIST_SESSIONS, request).await?.sessions;
    // By start and not by latest event, so that cards do not trade places while they are read.
    sessions.sort_by_key(|session| session.started_at.map(|time| (-time.seconds, -time.nanos)));

    let (live, mut past): (Vec<_>, Vec<_>) = runs.iter().partition(|run| is_live(run));
    // A run that was killed needs someone, however long ago it began.
    past.sort_by_key(|run| run.state() != RunState::Died);
    let agents: Value = live.into_iter().map(run).chain(sessions.iter().map(session)).collect();
    Ok(Json(json!({
        "agents": agents,
        "past_total": past.len(),
        "past_runs": past.into_iter().take(shown).map(run).collect::<Value>(),
        "quotas": quotas(&runs),
    })))
}

/// What each agent CLI last reported. `runs` come newest first.
fn quotas(runs: &[RunStatus]) -> Value {
    let mut latest = BTreeMap::new();
    for (run, quota) in runs.iter().flat_map(|run| run.quotas.iter().map(move |it| (run, it))) {
        latest.entry(&quota.harness).or_insert_with(|| {
            let (windows, at) = (windows_json(&quota.windows), json_time(run.latest_event_at));
            json!({ "harness": quota.harness, "windows": windows, "at": at })
        });
    }
    latest.into_values().collect()
}

fn run(run: &RunStatus) -> Value {
    let (spend, budget) = (run.spend.unwrap_or_default(), run.budget.unwrap_or_default());
    let outcomes = [(&run.closed, "closed"), (&run.failed, "failed"), (&run.held, "held")];
    let tallies = outcomes.iter().flat_map(|(ids, word)| tally(ids.len(), word));
    let details = present(&run.branch).map(str::to_owned).into_iter().chain(tallies);
    let unfinished = run.unfinished.iter().map(
        |task| json!({ "id": task.id, "reason": task.reason, "branch": present(&task.kept_branch) }),
    );
    let (event, hints) = match run.state() {
        RunState::Died => ("Killed", json!([AFTER_A_KILL])),
        _ if run.end() == RunEnd::Error => (&*run.end_reason, json!(run.end_hints)),
        // Its other hints were for the moment of its end.
        _ => (present(&run.end_reason).unwrap_or(&run.latest_event), json!([])),
    };
    Money::of_run(run.spend).with(json!({
        "kind": "run",
        "id": run.id,
        "state": lower_name(run.state().as_str_name(), "RUN_STATE_"),
        "harness": run.harness,
        "model": run.model,
        "started_at": json_time(run.started_at),
        "tasks": run.current.iter().map(lane).collect::<Value>(),
        "unfinished": unfinished.collect::<Value>(),
        "event": event,
        "event_at": json_time(run.ended_at.or(run.latest_event_at)),
        "hints": hints,
        "budget": {
            "cost_usd": budget.cost_usd,
            "tokens": budget.tokens,
            "tokens_used": spend.budget_tokens,
        },
        "details": details.collect::<Value>(),
    }))
}

fn lane(task: &RunningTask) -> Value {
    let start = task.start.clone().unwrap_or_default();
    let detail = format!("attempt {} of {}", start.attempt, start.max_attempts);
    held(&task.id, &start.title, &detail, &task.activity, Money::of_run(task.spend))
}

fn held(id: &str, title: &str, detail: &str, activity: &str, money: Money) -> Value {
    money.with(json!({ "id": id, "title": title, "detail": detail, "activity": activity }))
}

fn session(session: &Session) -> Value {
    let is_read = session.transcript_found && !session.transcript_unread;
    let money = |spend| if is_read { Money::of(spend) } else { Money::UNKNOWN };
    let tasks = session.tasks.iter().filter(|share| share.held).map(
        |SessionShare { task_id, title, spend, .. }| {
            held(task_id, title, "", "", money(spend.as_ref()))
        },
    );
    let closed = session.tasks.iter().filter(|share| share.closed).count();
    let event = session.last_event.replace('_', " ");
    money(session.spend.as_ref()).with(json!({
        "kind": "session",
        "id": session.id,
        "state": "running",
        "harness": session.harness,
        "model": session.model,
        "started_at": json_time(session.started_at),
        "tasks": tasks.collect::<Value>(),
        "unfinished": [],
        "event": match present(&session.last_event_summary) {
            Some(summary) => format!("{event}: {summary}"),
            None => event,
        },
        "event_at": json_time(session.last_seen_at),
        "hints": [],
        "budget": { "cost_usd": null, "tokens": null, "tokens_used": 0 },
        "details": tally(closed, "closed").into_iter().collect::<Value>(),
    }))
}

fn tally(count: usize, word: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {word}"))
}
