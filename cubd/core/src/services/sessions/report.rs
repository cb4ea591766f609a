//! Sessions as the API and other capabilities see them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cub_proto::time::to_wire;
use cub_proto::v1::{
    Caller, ListSessionsRequest, ListSessionsResponse, Session, SessionShare, SessionState,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::tallies::bring_up_to_date;
use crate::agents::{Harness, Start};
use crate::base::{Order, Project, given};
use crate::model::attribution::Share;
use crate::model::cost::Spend;
use crate::model::event::Event;
use crate::model::ledger::Commit;
use crate::model::tally::Tally;
use crate::store::journal::Journal;

/// How many events back to look for the latest of some kind.
const RECENT_EVENTS: u32 = 2000;

/// The journal with every session added up, and any warning that they are not.
fn current(project: &Project) -> Result<(Journal<'_>, Vec<String>)> {
    let journal = Journal::open(project)?;
    journal.import_forensics()?;
    let warnings = Vec::from_iter(bring_up_to_date(&journal));
    Ok((journal, warnings))
}

/// Names the unread transcripts of the sessions that pass `is_wanted`, if there are any.
pub fn unread_warning(journal: &Journal, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let unread = journal.unread().ok()?;
    let mut paths = unread.iter().filter(|(id, _)| is_wanted(id)).map(|(_, path)| path);
    let first = paths.next()?;
    let others = match paths.count() {
        0 => String::new(),
        more => format!(" and {more} more, which `cub session list --all` marks"),
    };
    Some(format!("some cost is missing: cub cannot read the usage in {first}{others}"))
}

pub fn list(
    project: &Project,
    request: &ListSessionsRequest,
    now: Timestamp,
) -> Result<ListSessionsResponse> {
    let state = states(project, &request.caller.clone().unwrap_or_default(), now)?;
    let (journal, mut warnings) = current(project)?;
    warnings.extend(unread_warning(&journal, |_| true));
    let mut list = ListSessionsResponse { warnings, ..ListSessionsResponse::default() };
    let (mut spend, mut no_task) = (Spend::default(), Spend::default());
    // One at a time, since there is no end to their number.
    for (id, _) in journal.session_ids("")? {
        let Some(tally) = journal.tally(&id)? else { continue };
        let is_active = state(&tally) == SessionState::Active;
        if request.active_only && !is_active {
            continue;
        }
        list.total += 1;
        list.active += u32::from(is_active);
        spend.add_all(&tally.spend());
        no_task.add_all(&tally.no_task.spend);
        if request.limit == 0 || list.total <= request.limit {
            list.sessions.push(to_session(&journal, &tally, state(&tally))?);
        }
    }
    (list.spend, list.no_task) = (Some((&spend).into()), Some((&no_task).into()));
    Ok(list)
}

/// The session whose id is or begins with `id`. Without one, the caller's, or else the latest.
pub fn get(project: &Project, caller: &Caller, id: &str, now: Timestamp) -> Result<Session> {
    let state = states(project, caller, now)?;
    let wanted = if id.is_empty() { &caller.session_id } else { id };
    // The status line asks often, and for a session that the journal knows.
    let journal = Journal::open(project)?;
    let warnings = Vec::from_iter(bring_up_to_date(&journal));
    if let Some(tally) = journal.tally(wanted)? {
        return Ok(Session { warnings, ..to_session(&journal, &tally, state(&tally))? });
    }
    let (journal, warnings) = current(project)?;
    let id = if wanted.is_empty() {
        journal.session_ids("")?.into_iter().next().map(|(latest, _)| latest).ok_or_else(|| {
            Failure::not_found("no session has been recorded here")
                .hint("Start your agent in this project. `cub doctor` checks the hooks")
                .hint("The agents of `cub run` are in `cub run logs`")
        })?
    } else {
        one_named(&journal, wanted)?
    };
    let tally = journal.tally(&id)?.unwrap_or_default();
    Ok(Session { warnings, ..to_session(&journal, &tally, state(&tally))? })
}

/// The id of the one session whose id is or begins with `typed`.
pub fn one_named(journal: &Journal, typed: &str) -> Result<String> {
    let matches = journal.session_ids(typed)?;
    match (matches.iter().find(|(id, _)| id == typed), &matches[..]) {
        (Some((id, _)), _) | (_, [(id, _)]) => Ok(id.clone()),
        (_, []) => Err(Failure::not_found(format!("no session {typed} has been recorded here"))
            .hint("`cub session list` shows those that have, and `cub doctor` checks the hooks")
            .hint(
                "A teammate's session is in their clone, and a run's agent in `cub run logs RUN`",
            )),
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

fn to_session(journal: &Journal, tally: &Tally, state: SessionState) -> Result<Session> {
    let (project, spend, claims) = (journal.project, tally.spend(), journal.claims()?);
    let holder = |id: &str| claims.by_task.get(id)?.holder.session_id();
    let to_share = |share: &Share| SessionShare {
        task_id: share.task_id.clone(),
        title: share.title.clone(),
        held: holder(&share.task_id) == Some(&tally.id),
        closed: share.closed.is_some(),
        spend: Some((&share.spend).into()),
        calls: share.calls,
        duration_seconds: share.seconds,
        files: share.files.iter().cloned().collect(),
        commits: share.commits.iter().map(|commit| Commit::from(commit).into()).collect(),
    };
    Ok(Session {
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
        transcript_path: tally.transcripts.last().cloned().unwrap_or_default(),
        transcript_found: tally.transcript_found,
        transcript_unread: tally.unread,
        approved_plans: tally.approved_plans.clone(),
        notes: tally.notes.clone(),
        warnings: Vec::new(),
    })
}

fn resume_command(project: &Project, tally: &Tally) -> Option<String> {
    let harness = Harness::named(&tally.harness).filter(|harness| harness.hooks.is_some())?;
    let id = shlex::try_quote(&tally.id).ok().filter(|_| !tally.id.starts_with('-'))?;
    let line = format!(
        "{} {}",
        harness.name(),
        harness.interactive_args(Start::Resume(&id)).ok()?.join(" ")
    );
    // A harness looks for a conversation under the folder where it began.
    if Path::new(&tally.cwd).canonicalize().is_ok_and(|folder| folder != project.root()) {
        return Some(format!("cd {} && {line}", shlex::try_quote(&tally.cwd).ok()?));
    }
    Some(line)
}

fn latest(project: &Project, kinds: &[&str]) -> Vec<Event> {
    Journal::open(project).and_then(|it| it.latest(kinds, RECENT_EVENTS)).unwrap_or_default()
}

/// When each harness last reported the start or the end of a session or a turn.
pub fn last_events(project: &Project) -> BTreeMap<String, Timestamp> {
    let mut events = latest(project, &["session_start", "turn_start", "turn_end", "session_end"]);
    events.retain(|event| !event.event_id.is_empty());
    events.order_by_key(|event| event.timestamp);
    events.into_iter().filter_map(|event| Some((event.harness?, event.timestamp))).collect()
}

/// The file of the plan that was approved last in a harness's plan mode, in this worktree.
pub fn latest_approved_plan(project: &Project) -> Option<PathBuf> {
    let here = project.shared_repository().map(|it| it.worktree_name()).unwrap_or_default();
    let plans = latest(project, &["plan_approved"]).into_iter();
    let plans = plans.filter(|event| event.place.worktree == here);
    let paths = plans.filter_map(|event| Some((event.timestamp, given(&event.kind.summary())?)));
    paths.max().map(|(_, path)| path.into())
}
