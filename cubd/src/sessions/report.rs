//! Sessions as the API and other capabilities see them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use cub_proto::time::to_wire;
use cub_proto::v1::{
    Caller, ListSessionsRequest, ListSessionsResponse, Session, SessionShare, SessionState,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;
use jiff::civil::Date;

use super::attribution::Share;
use super::event::Kind;
use super::forensics::Forensics;
use super::live;
use super::tally::Tally;
use crate::Project;
use crate::clock::local_date;
use crate::cost::Spend;
use crate::files::{Stamp, locked};
use crate::ledger::Commit;

/// How many sessions back to look for the latest event of some kind.
const RECENT_SESSIONS: usize = 50;

/// Every session. One that has never been added up is now, as after `local/`
/// was deleted or for the Python cub's forensics; only `cub reconcile` puts those in the ledger.
fn tallies(project: &Project) -> Result<impl Iterator<Item = Tally>> {
    let marked = live::keys(project);
    for forensics in Forensics::all(project)
        .iter()
        .filter(|known| !Tally::is_stored(known) && !marked.contains(&known.key))
    {
        let Ok(lock) = live::lock(project) else {
            break;
        };
        let prices = live::prices(project)?;
        let added_up = Tally::outline(project, forensics)
            .and_then(|outline| outline.add_up(forensics, &prices, false));
        if let Err(failure) = added_up.and_then(|tally| tally.save(&lock, forensics)) {
            tracing::warn!(%failure, "a session was left out");
        }
    }
    Ok(Tally::each(project))
}

fn keep_latest(tallies: &mut Vec<Tally>, limit: usize) {
    tallies.sort_by_cached_key(|tally| (Reverse(tally.last_seen_at), tally.id.clone()));
    tallies.truncate(limit);
}

pub fn list(
    project: &Project,
    request: &ListSessionsRequest,
    now: Timestamp,
) -> Result<ListSessionsResponse> {
    let state = states(project, &request.caller.clone().unwrap_or_default(), now)?;
    let limit = if request.limit == 0 { usize::MAX } else { request.limit as usize };
    let (mut latest, mut list) = (Vec::new(), ListSessionsResponse::default());
    let (mut spend, mut no_task) = (Spend::default(), Spend::default());
    for tally in tallies(project)? {
        let is_active = state(&tally) == SessionState::Active;
        if request.active_only && !is_active {
            continue;
        }
        list.total += 1;
        list.active += u32::from(is_active);
        spend.add_all(&tally.spend());
        no_task.add_all(&tally.no_task.spend);
        latest.push(tally);
        if latest.len() > limit.saturating_mul(2) {
            keep_latest(&mut latest, limit);
        }
    }
    keep_latest(&mut latest, limit);
    Ok(ListSessionsResponse {
        warnings: Vec::new(),
        sessions: latest.iter().map(|tally| to_session(project, tally, state(tally))).collect(),
        spend: Some((&spend).into()),
        no_task: Some((&no_task).into()),
        ..list
    })
}

/// The session whose id is or begins with `id`. Without one, the caller's, or else the latest.
pub fn get(project: &Project, caller: &Caller, id: &str, now: Timestamp) -> Result<Session> {
    let state = states(project, caller, now)?;
    let wanted = if id.is_empty() { &caller.session_id } else { id };
    if let Some(tally) = Tally::stored(&Forensics::of(project, wanted)) {
        return Ok(to_session(project, &tally, state(&tally)));
    }
    if wanted.is_empty() {
        let latest = tallies(project)?.max_by_key(|tally| tally.last_seen_at).ok_or_else(|| {
            Failure::not_found("no session has been recorded here")
                .hint("Start your agent in this project. `cub doctor` checks the hooks")
                .hint("The agents of `cub run` are in `cub run logs`")
        })?;
        return Ok(to_session(project, &latest, state(&latest)));
    }
    let matches: Vec<_> = tallies(project)?.filter(|tally| tally.id.starts_with(wanted)).collect();
    let tally = one_named(&matches, wanted, |tally| &tally.id)?;
    Ok(to_session(project, tally, state(tally)))
}

/// Whether [`get`] has something to say of the session with this whole id.
pub fn is_recorded(project: &Project, id: &str) -> bool {
    let forensics = Forensics::of(project, id);
    Tally::is_stored(&forensics) || forensics.size() > 0
}

/// The one of `sessions` whose id is or begins with `typed`.
pub(super) fn one_named<'a, T>(
    sessions: &'a [T],
    typed: &str,
    id: impl Fn(&T) -> &str,
) -> Result<&'a T> {
    let matches: Vec<&T> =
        sessions.iter().filter(|session| id(session).starts_with(typed)).collect();
    match (matches.iter().find(|session| id(session) == typed), &matches[..]) {
        (Some(session), _) | (_, [session]) => Ok(session),
        (_, []) => Err(Failure::not_found(format!("no session {typed} has been recorded here"))
            .hint("`cub session list` shows those that have, and `cub doctor` checks the hooks")
            .hint("A teammate's session is in their checkout, and a run's agent in `cub run logs RUN`")),
        _ => Err(Failure::not_found(format!("{} sessions begin with {typed}", matches.len()))
            .hint("Type more of the id")),
    }
}

fn states(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
) -> Result<impl Fn(&Tally) -> SessionState + use<>> {
    let patience_hours: f64 = project.config(caller)?.get("claims.abandon_after_hours")?;
    Ok(move |tally: &Tally| match tally.last_seen_at {
        _ if tally.ended => SessionState::Ended,
        Some(seen) if now.duration_since(seen).as_secs_f64() < patience_hours * 3600.0 => {
            SessionState::Active
        }
        _ => SessionState::Silent,
    })
}

fn to_session(project: &Project, tally: &Tally, state: SessionState) -> Session {
    let spend = tally.spend();
    Session {
        id: tally.id.clone(),
        harness: tally.harness.clone(),
        model: spend.main_model().unwrap_or_default().to_owned(),
        state: state.into(),
        started_at: tally.started_at.map(to_wire),
        last_seen_at: tally.last_seen_at.map(to_wire),
        last_event: tally.last_event.0.clone(),
        last_event_summary: tally.last_event.1.clone(),
        spend: Some((&spend).into()),
        tasks: tally.tasks.iter().map(to_share).collect(),
        no_task: Some(to_share(&tally.no_task)),
        resume_command: resume_command(project, tally).unwrap_or_default(),
        transcript_path: (tally.main_transcript.as_ref().or(tally.transcripts.last()))
            .cloned()
            .unwrap_or_default(),
        transcript_found: tally.transcript_found,
        approved_plans: tally.approved_plans.clone(),
        notes: tally.notes.clone(),
        warnings: Vec::new(),
    }
}

fn to_share(share: &Share) -> SessionShare {
    SessionShare {
        task_id: share.task_id.clone(),
        title: share.title.clone(),
        held: share.held,
        closed: share.closed.is_some(),
        spend: Some((&share.spend).into()),
        calls: share.calls,
        duration_seconds: share.seconds,
        files: share.files.iter().cloned().collect(),
        commits: share.commits.iter().map(|commit| Commit::from(commit).into()).collect(),
    }
}

fn resume_command(project: &Project, tally: &Tally) -> Option<String> {
    let program = match tally.harness.as_str() {
        "claude" => "claude --resume",
        "codex" => "codex resume",
        "gemini" => "gemini --resume",
        _ => return None,
    };
    let id = shlex::try_quote(&tally.id).ok().filter(|_| !tally.id.starts_with('-'))?;
    // A harness looks for a conversation under the folder where it began.
    if Path::new(&tally.cwd).canonicalize().is_ok_and(|folder| folder != project.root()) {
        return Some(format!("cd {} && {program} {id}", shlex::try_quote(&tally.cwd).ok()?));
    }
    Some(format!("{program} {id}"))
}

/// The last answer of [`spent_on_no_task`], with what it was worked out from.
#[derive(Default)]
struct NoTask(Mutex<Option<(Stamp, Option<Date>, Spend)>>);

/// What the sessions that were seen on or after `since` spent on no task.
pub fn spent_on_no_task(project: &Project, since: Option<Date>) -> Spend {
    let (moment, cache) = (SystemTime::now(), project.cache::<NoTask>());
    let stamp = Stamp::of(&Tally::folder(project)).ok().flatten();
    let mut known = locked(&cache.0);
    if let Some((then, day, spend)) = &*known
        && (Some(*then), *day) == (stamp, since)
    {
        return spend.clone();
    }
    let mut spend = Spend::default();
    for tally in Tally::each(project).filter(|tally| tally.last_seen_at.map(local_date) >= since) {
        spend.add_all(&tally.no_task.spend);
    }
    let settled = stamp.filter(|stamp| stamp.is_settled_at(moment));
    *known = settled.map(|stamp| (stamp, since, spend.clone()));
    spend
}

/// The forensics that were written to last, the latest first.
fn recent(project: &Project) -> impl Iterator<Item = Forensics<'_>> {
    let mut all = Forensics::all(project);
    all.sort_by_cached_key(Forensics::written_at);
    all.into_iter().rev().take(RECENT_SESSIONS)
}

/// When each harness last sent a hook event that was recorded.
pub fn last_events(project: &Project) -> BTreeMap<String, Timestamp> {
    let mut last = BTreeMap::<String, Timestamp>::new();
    for events in recent(project).filter_map(|forensics| forensics.read().ok()) {
        let harness = events.iter().find_map(|event| event.harness.clone());
        if let Some((harness, hooked)) =
            harness.zip(events.iter().rfind(|event| !event.event_id.is_empty()))
        {
            let known = last.entry(harness).or_insert(hooked.timestamp);
            *known = hooked.timestamp.max(*known);
        }
    }
    last
}

/// The file of the plan that was approved last in a harness's plan mode.
pub fn latest_approved_plan(project: &Project) -> Option<PathBuf> {
    let events = recent(project).filter_map(|forensics| forensics.read().ok()).flatten();
    let plans = events.filter_map(|event| match event.kind {
        Kind::PlanApproved { file_path } if !file_path.is_empty() => {
            Some((event.timestamp, file_path))
        }
        _ => None,
    });
    plans.max().map(|(_, path)| path.into())
}
