//! Runs and sessions, in one shape.

use axum::Json;
use cub_proto::methods::{LIST_RUNS, LIST_SESSIONS};
use cub_proto::v1::{ListRunsRequest, ListSessionsRequest, RunState, RunStatus, Session};
use serde::Serialize;
use serde_json::json;

use super::{Answer, Shared, present, total_tokens};
use crate::report::text::json_time;

const MOST_SESSIONS: u32 = 50;
const PAST_RUNS: u32 = 3;

#[derive(Serialize)]
struct Agent<'a> {
    kind: &'static str,
    id: &'a str,
    harness: &'a str,
    model: &'a str,
    started_at: Option<String>,
    tasks: Vec<Held<'a>>,
    event: String,
    event_at: Option<String>,
    /// Absent when there is no transcript to read it from.
    cost_usd: Option<f64>,
    /// Some tokens have no price, so the cost is too low.
    unpriced: bool,
    tokens: u64,
    budget: Budget,
    details: Vec<String>,
}

#[derive(Serialize)]
struct Held<'a> {
    id: &'a str,
    title: &'a str,
    detail: String,
}

#[derive(Default, Serialize)]
struct Budget {
    cost_usd: Option<f64>,
    tokens: Option<u64>,
    /// Cache reads do not count against a budget.
    tokens_used: u64,
}

pub async fn show(api: Shared) -> Answer {
    let context = &api.context;
    let request = ListRunsRequest { past: PAST_RUNS, ..Default::default() };
    let runs = context.read(LIST_RUNS, request).await?.runs;
    let request =
        ListSessionsRequest { caller: context.caller(), limit: MOST_SESSIONS, active_only: true };
    let mut sessions = context.read(LIST_SESSIONS, request).await?.sessions;
    // By start and not by latest event, so that cards do not trade places while they are read.
    sessions.sort_by_key(|session| session.started_at.map(|time| (-time.seconds, -time.nanos)));

    let is_live = |run: &&RunStatus| matches!(run.state(), RunState::Running | RunState::Stopping);
    let (live, past): (Vec<_>, Vec<_>) = runs.iter().partition(is_live);
    let agents: Vec<_> = live.into_iter().map(run).chain(sessions.iter().map(session)).collect();
    let past: Vec<_> = past.into_iter().map(run).collect();
    Ok(Json(json!({ "agents": agents, "past_runs": past })))
}

fn run(run: &RunStatus) -> Agent<'_> {
    let (spend, budget) = (run.spend.unwrap_or_default(), run.budget.unwrap_or_default());
    let tasks = run.current.iter().filter_map(|task| {
        let start = task.start.as_ref()?;
        let detail = format!("attempt {} of {}", start.attempt, start.max_attempts);
        Some(Held { id: &task.id, title: &start.title, detail })
    });
    let state = match run.state() {
        RunState::Stopping => "stopping",
        RunState::Died => "died",
        _ => "",
    };
    let words = [state, &run.branch].into_iter().filter_map(present).map(str::to_owned);
    let outcomes = [(&run.closed, "closed"), (&run.failed, "failed"), (&run.held, "held")];
    Agent {
        kind: "run",
        id: &run.id,
        harness: &run.harness,
        model: &run.model,
        started_at: json_time(run.started_at),
        tasks: tasks.collect(),
        event: present(&run.end_reason).unwrap_or(&run.latest_event).to_owned(),
        event_at: json_time(run.ended_at.or(run.latest_event_at)),
        cost_usd: Some(spend.cost_usd).filter(|&known| known > 0.0 || !spend.unknown),
        unpriced: spend.unpriced,
        tokens: spend.tokens,
        budget: Budget {
            cost_usd: budget.cost_usd,
            tokens: budget.tokens,
            tokens_used: spend.budget_tokens,
        },
        details: words
            .chain(outcomes.iter().flat_map(|(ids, word)| tally(ids.len(), word)))
            .collect(),
    }
}

fn session(session: &Session) -> Agent<'_> {
    let spend = session.spend.as_ref();
    let held = session.tasks.iter().filter(|share| share.held);
    let held =
        held.map(|share| Held { id: &share.task_id, title: &share.title, detail: String::new() });
    let closed = session.tasks.iter().filter(|share| share.closed).count();
    let event = session.last_event.replace('_', " ");
    Agent {
        kind: "session",
        id: &session.id,
        harness: &session.harness,
        model: &session.model,
        started_at: json_time(session.started_at),
        tasks: held.collect(),
        event: match present(&session.last_event_summary) {
            Some(summary) => format!("{event}: {summary}"),
            None => event,
        },
        event_at: json_time(session.last_seen_at),
        cost_usd: spend
            .filter(|_| session.transcript_found && !session.transcript_unread)
            .map(|spend| spend.cost_usd),
        unpriced: spend.is_some_and(|spend| spend.unpriced_tokens > 0),
        tokens: total_tokens(spend),
        budget: Budget::default(),
        details: tally(closed, "closed").into_iter().collect(),
    }
}

fn tally(count: usize, word: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {word}"))
}
