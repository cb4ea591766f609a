//! Takes in what is older than the journal: the `local/` of cub 1.0, and forensics files.
//!
//! Every event gets an id from its content, and the old files go only once the journal is on disk.
//! So an import that is cut short, or made twice at once, ends as one that was not.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cub_proto::{Result, Store, disk};
use jiff::Timestamp;
use serde::Deserialize;

use super::database::Database;
use super::{Journal, events, sessions};
use crate::base::files::read_json;
use crate::base::process::Identity;
use crate::base::{Project, clock, files};
use crate::model::claims::{Claim, Holder};
use crate::model::digest::json_digest;
use crate::model::event::{Event, Kind, Place, TaskMove};
use crate::model::json::read_as;
use crate::model::ledger::Update;
use crate::model::tally::Tally;
use crate::store::forensics;
use crate::store::ledger::file_stem;
use crate::store::tasks::{FILE_NAME, TaskFile};

/// In `local/`, in the order in which they are removed.
const OLD_FILES: &str = "claims.json closed.jsonl owed.json unbound.jsonl ledger live sessions \
    transcripts forensics.lock sessions.lock spool.lock unbound.lock";
/// Other processes get their turn between two transactions.
const SESSIONS_AT_ONCE: usize = 200;

#[derive(Deserialize)]
struct OldClaim {
    #[serde(flatten)]
    claim: Claim,
    last_seen: Option<Timestamp>,
}

#[derive(Deserialize)]
struct OldClose {
    id: String,
    at: Timestamp,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
struct OldFigures {
    update: Update,
}

pub(super) fn is_needed(store: &Store) -> bool {
    files::paths_in(&store.local()).any(|path| OLD_FILES.split(' ').any(|it| path.ends_with(it)))
}

impl Journal<'_> {
    pub(super) fn import_format_1(&self, worktree: &str, store: &Store) -> Result<()> {
        let (project, local) = (Project::new(store.clone()), store.local());
        let place = Place { worktree: worktree.to_owned(), branch: None };
        // The claims come first, so that their sessions are not forgotten as they are read.
        self.change(|database| insert(database, claims(&local), &place))?;
        for paths in forensics::all(&project).chunks(SESSIONS_AT_ONCE) {
            self.change(|database| {
                paths.iter().try_for_each(|path| insert_session(database, &project, path, &place))
            })?;
        }
        self.change(|database| {
            insert(database, [unbound_moves(&project), closes(&project)].concat(), &place)?;
            insert_sessions_without_forensics(database, &project, &place)
        })?;
        if self.is_writable() {
            self.read(Database::sync)?;
            for path in OLD_FILES.split(' ').map(|name| local.join(name)) {
                let _ = disk::remove_file(&path).or_else(|_| disk::remove_dir_all(&path));
            }
        }
        Ok(())
    }

    /// Takes in this worktree's forensics of sessions that the journal does not know, such as the
    /// Python cub's.
    pub fn import_forensics(&self) -> Result<()> {
        let place = Place { worktree: self.worktree.clone(), branch: None };
        let known = "SELECT 1 FROM events WHERE session = ?1 UNION ALL SELECT 1 FROM sessions WHERE id = ?1";
        for path in forensics::all(self.project) {
            let id = forensics::session_of(&path);
            if !self.read(|database| database.value::<bool>(known, [id]))? {
                self.change(|database| insert_session(database, self.project, &path, &place))?;
            }
        }
        Ok(())
    }
}

fn insert(database: &Database, events: Vec<Event>, place: &Place) -> rusqlite::Result<()> {
    let complete = |mut event: Event| {
        if event.id.is_empty() {
            // A session that worked in several worktrees has the same lines in each.
            let bound = if let Kind::TaskBind { of, .. } = event.kind { Some(of) } else { None };
            let Event { session_id, timestamp, kind, .. } = &event;
            event.id = json_digest(&(session_id, timestamp, kind.name(), kind.summary(), bound))
                .to_string();
        }
        if event.place == Place::default() {
            event.place = place.clone();
        }
        if let Kind::ClaimImport { claim, .. } = &mut event.kind {
            claim.worktree.clone_from(&place.worktree);
        }
        event
    };
    events::insert(database, events.into_iter().map(complete)).map(drop)
}

fn insert_session(
    database: &Database,
    project: &Project,
    path: &Path,
    place: &Place,
) -> rusqlite::Result<()> {
    let events = forensics::read(project, path);
    let Some(id) = events.first().map(|event| event.session_id.clone()) else { return Ok(()) };
    // The harness may have deleted the transcript, and then only this has its calls.
    let calls =
        project.store().local().join("transcripts").join(format!("{}.json", file_stem(&id)));
    if let Ok(Some(calls)) = files::read_text(&calls) {
        let fuller = "SELECT 1 FROM transcripts WHERE session = ?1 AND length(body) >= length(?2)";
        if !database.value::<bool>(fuller, [&id, &calls])? {
            sessions::put_transcript(database, &id, &calls)?;
        }
    }
    insert(database, events, place)
}

/// Those that were archived have only their sums, and perhaps figures that wait.
fn insert_sessions_without_forensics(
    database: &Database,
    project: &Project,
    place: &Place,
) -> rusqlite::Result<()> {
    let is_alone = |it: &PathBuf| !forensics::path_of(project, &forensics::session_of(it)).exists();
    let without_forensics =
        |folder| files::paths_in(&project.store().local().join(folder)).filter(is_alone);
    for sum in without_forensics("sessions").filter_map(|path| read_json::<Tally>(&path)) {
        sessions::put_sum(database, &sum)?;
    }
    let waiting = without_forensics("ledger");
    for OldFigures { update } in waiting.filter_map(|path| read_json::<Vec<_>>(&path)).flatten() {
        let id = json_digest(&update).to_string();
        let kind = Kind::Attempt { update: Box::new(update), provisional: false };
        insert(database, vec![Event { id, ..Event::new("", clock::now(), kind) }], place)?;
    }
    Ok(())
}

fn claims(local: &Path) -> Vec<Event> {
    let old: BTreeMap<String, serde_json::Value> =
        read_json(&local.join("claims.json")).unwrap_or_default();
    let mut events = Vec::new();
    for (task_id, json) in old {
        let Ok(OldClaim { claim, last_seen }) = read_as(&json) else { continue };
        let holder = claim.holder.clone();
        events.push(Event::new("", claim.since, Kind::ClaimImport { task_id, claim }));
        if let (Holder::Session { harness, id: Some(id), .. }, Some(seen)) = (holder, last_seen) {
            let pid = json["holder"]["pid"].as_u64().and_then(|pid| pid.try_into().ok());
            events.push(Event {
                event_id: "imported".to_owned(),
                harness: Some(harness),
                process: pid.map(Identity::unseen),
                ..Event::new(&id, seen, Kind::Heartbeat)
            });
        }
    }
    events
}

/// The claims that still wait for a hook to name their session.
fn unbound_moves(project: &Project) -> Vec<Event> {
    let local = project.store().local();
    let held: BTreeMap<String, Claim> = read_json(&local.join("claims.json")).unwrap_or_default();
    let claim_of = |event: Event| {
        let Kind::TaskClaim(task) = event.kind else { return None };
        let claim = held.get(&task.task_id).filter(|claim| claim.since == event.timestamp)?;
        let (actor, assignee) = (Some(claim.holder.clone()), claim.assignee.clone());
        Some(Event::new("", claim.since, Kind::TaskClaim(TaskMove { actor, assignee, ..task })))
    };
    let unbound = forensics::read(project, &local.join("unbound.jsonl"));
    unbound.into_iter().filter_map(claim_of).collect()
}

/// What other worktrees must know of closes and reopenings, and the closes that have no entry yet.
fn closes(project: &Project) -> Vec<Event> {
    let local = project.store().local();
    let close = |OldClose { id, at, reason }| {
        let actor = Some(Holder::Person { name: String::new() });
        let task =
            TaskMove { reason, actor, leaves_claim: true, in_run: true, ..TaskMove::of(&id) };
        Event::new("", at, Kind::TaskClose(task))
    };
    let closed = files::read_text(&local.join("closed.jsonl")).ok().flatten().unwrap_or_default();
    let mut events: Vec<Event> = closed.lines().flat_map(serde_json::from_str).map(close).collect();

    let tasks = files::read_optional(&project.path(FILE_NAME)).ok().flatten().unwrap_or_default();
    for task in TaskFile::parse(tasks.into()).tasks.iter().filter(|task| !task.is_closed()) {
        let notes = task.details().notes;
        let times = notes.split("[Reopened: ").skip(1);
        let latest = times.filter_map(|rest| clock::parse(rest.split(']').next()?)).max();
        events
            .extend(latest.map(|at| Event::new("", at, Kind::TaskReopen(TaskMove::of(&task.id)))));
    }

    let owed: Vec<OldClose> = read_json(&local.join("owed.json")).unwrap_or_default();
    if let Some(at) = owed.last().map(|close| close.at) {
        let id = format!("owed.{at}");
        let effects = owed.into_iter().map(close).collect();
        let write = Kind::TaskWrite { proof: Default::default(), effects };
        events.push(Event { id: id.clone(), ..Event::new("", at, write) });
        events.push(Event::new("", at, Kind::TaskSaved { write_id: id }));
    }
    events
}
