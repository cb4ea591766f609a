//! `cub session list` and `cub session show`.

use cub_proto::Result;
use cub_proto::methods::{GET_SESSION, LIST_SESSIONS};
use cub_proto::v1::{GetSessionRequest, ListSessionsRequest, Session, SessionShare, SessionState};
use serde_json::{Value, json};

use crate::commands::ledger::figures::{
    commits_json, cost_of, duration, is_recorded, known_cost, models, tokens_by_kind,
    unpriced_advice, unpriced_models, with_spend,
};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{count, json_time, local_time, some_of};
use crate::report::{Column, Report, Table};

/// How many sessions a terminal gets without `--all`.
const LATEST_ROWS: u32 = 20;

pub async fn list(context: &Context, all: bool) -> Result<Output> {
    let limit =
        if context.format == Format::Terminal && !all { LATEST_ROWS } else { context.limit(all) };
    let request = ListSessionsRequest { caller: context.caller(), limit, active_only: false };
    let list = context.read(LIST_SESSIONS, request).await?;
    let summary = match list.total {
        0 => "No session has been recorded here. Start your agent in this project; `cub doctor` checks the hooks. Runs are in `cub run status --all`.".to_owned(),
        total if !is_recorded(list.spend.as_ref()) => format!("{}, {} active. No cost was recorded.", count(total, "session"), list.active),
        total => format!("{}, {} active. Cost at list prices: {}.", count(total, "session"), list.active, cost_of(list.spend.as_ref())),
    };
    let columns = [
        Column::id("Session"),
        Column::plain("Harness"),
        Column::plain("State"),
        Column::plain("Last Seen"),
        Column::text("Tasks"),
        Column::number("Cost"),
    ];
    let row = |session: &Session| {
        let tasks =
            some_of(session.tasks.iter().map(|share| &share.task_id), 3, session.tasks.len());
        let cost = if session.transcript_unread {
            "unread".to_owned()
        } else {
            known_cost(session.spend.as_ref())
        };
        [
            short_id(session, &list.sessions),
            session.harness.clone(),
            state(session).to_owned(),
            local_time(session.last_seen_at),
            tasks,
            cost,
        ]
    };
    let no_task = list.no_task.as_ref().filter(|spend| !spend.models.is_empty());
    let report = Report::new("cub session list", summary)
        .table(
            "Sessions",
            Table::new(columns).rows(list.sessions.iter().map(row)).total(list.total as usize),
        )
        .insight(
            "No task",
            no_task
                .map(|spend| {
                    format!("{} of that was spent with no task claimed", cost_of(Some(spend)))
                })
                .unwrap_or_default(),
        )
        .insight("Unpriced", unpriced_advice(unpriced_models(list.spend.as_ref())));
    Ok(Output::new(report.whole(all), list.sessions.iter().map(to_json).collect::<Value>())
        .warnings(list.warnings))
}

/// The beginning of a long id, unless another has the same. Codex's ids begin with the time.
fn short_id(session: &Session, all: &[Session]) -> String {
    let is_own = |start: &&str| {
        all.iter().all(|other| other.id == session.id || !other.id.starts_with(start))
    };
    let mut starts = [8, 13, 18]
        .into_iter()
        .filter(|_| session.id.len() > 24)
        .filter_map(|length| session.id.get(..length));
    starts.find(is_own).unwrap_or(&session.id).to_owned()
}

pub async fn show(context: &Context, id: String, all: bool) -> Result<Output> {
    let request = GetSessionRequest { caller: context.caller(), id };
    let session = context.read(GET_SESSION, request).await?;
    let spend = session.spend.as_ref();
    let cost = if !session.transcript_found {
        "not known, since no transcript was found".to_owned()
    } else if session.transcript_unread {
        format!(
            "not known, since {} is unread: it has no usage that cub understands",
            session.transcript_path
        )
    } else if is_recorded(spend) {
        cost_of(spend)
    } else {
        "none, since no model call was found in its transcript".to_owned()
    };
    let facts = [
        ("Harness", session.harness.clone()),
        ("Model", models(spend)),
        ("Started", local_time(session.started_at)),
        ("Last seen", local_time(session.last_seen_at)),
        ("Tokens", tokens_by_kind(spend)),
        ("Approved plan", session.approved_plans.last().cloned().unwrap_or_default()),
    ];
    let columns = [
        Column::id("Task"),
        Column::text("Title"),
        Column::plain("State"),
        Column::number("Calls"),
        Column::number("Files"),
        Column::number("Commits"),
        Column::number("Time"),
        Column::number("Cost"),
    ];
    let mut shares = Table::new(columns).rows(session.tasks.iter().map(share_row));
    if let Some(no_task) = &session.no_task {
        shares = shares.pin(share_row(no_task));
    }
    let resume = Some(&session.resume_command).filter(|command| !command.is_empty());
    let summary =
        format!("Session {}, {}. Cost at list prices: {cost}.", session.id, state(&session));
    let report = Report::new("cub session show", summary)
        .facts("Session", facts)
        .table("Cost by Task", shares)
        .list("Notes", session.notes.clone(), 0)
        .insight("Unpriced", unpriced_advice(unpriced_models(spend)))
        .insight("Resume", resume.map(|command| format!("`{command}`")).unwrap_or_default());
    Ok(Output::new(report.whole(all), to_json(&session)).warnings(session.warnings))
}

fn share_row(share: &SessionShare) -> [String; 8] {
    let (id, state) = match share {
        SessionShare { task_id, .. } if task_id.is_empty() => ("no task", ""),
        SessionShare { held: true, .. } => (&*share.task_id, "claimed"),
        SessionShare { closed: true, .. } => (&*share.task_id, "closed"),
        _ => (&*share.task_id, "left"),
    };
    [
        id.to_owned(),
        share.title.clone(),
        state.to_owned(),
        share.calls.to_string(),
        share.files.len().to_string(),
        share.commits.len().to_string(),
        duration(share.duration_seconds),
        known_cost(share.spend.as_ref()),
    ]
}

fn state(session: &Session) -> &'static str {
    match session.state() {
        SessionState::Active => "active",
        SessionState::Ended => "ended",
        SessionState::Silent | SessionState::Unspecified => "silent",
    }
}

fn to_json(session: &Session) -> Value {
    let text = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let share = |share: &SessionShare| {
        let keys = json!({
            "id": text(&share.task_id),
            "title": share.title,
            "held": share.held,
            "closed": share.closed,
            "calls": share.calls,
            "duration_seconds": share.duration_seconds,
            "files": share.files,
            "commits": commits_json(&share.commits),
        });
        with_spend(keys, share.spend.as_ref())
    };
    let keys = json!({
        "session_id": session.id,
        "harness": text(&session.harness),
        "model": text(&session.model),
        "state": state(session),
        "started_at": json_time(session.started_at),
        "last_seen_at": json_time(session.last_seen_at),
        "resume_command": text(&session.resume_command),
        "transcript_path": text(&session.transcript_path),
        "transcript_found": session.transcript_found,
        "transcript_unread": session.transcript_unread,
        "approved_plans": session.approved_plans,
        "notes": session.notes,
        "tasks": session.tasks.iter().map(share).collect::<Value>(),
        "no_task": session.no_task.as_ref().map(share),
    });
    with_spend(keys, session.spend.as_ref())
}
