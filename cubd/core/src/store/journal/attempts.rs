//! Every attempt that this repository has seen, whether or not a tracked entry has it yet.

use cub_proto::Result;
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::database::Database;
use super::{Journal, from_json, sessions, to_json};
use crate::base::clock;
use crate::model::attribution::Share;
use crate::model::event::{Event, Kind, Place};
use crate::model::ledger::Update;
use crate::model::tally::Tally;
use cub_proto::run_ids::session_of_run;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedAttempt {
    pub update: Update,
    /// Where the work was done.
    pub places: Vec<Place>,
    /// A task file that is older than this knows nothing of it.
    pub claimed_at: Option<Timestamp>,
    /// Its session is in the middle of a turn that began with it.
    pub is_growing: bool,
}

impl RecordedAttempt {
    pub fn of_session(tally: &Tally, share: &Share) -> Self {
        let is_latest = tally.tasks.iter().all(|other| other.ended_at <= share.ended_at);
        Self {
            update: tally.update(share),
            places: share.places.clone(),
            claimed_at: share.claimed_at,
            is_growing: is_latest && !tally.ended && tally.last_event.0 != Kind::TurnEnd.name(),
        }
    }

    /// Whether all of it was done on the branch that `here` has.
    pub fn is_only_on(&self, here: &Place) -> bool {
        self.places.iter().all(|place| place.is_same_branch(here))
    }
}

/// Enough to tell whether an entry has an attempt, without reading either.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AttemptKey {
    pub task_id: String,
    /// The session, or the run and the attempt's start.
    pub source: String,
    pub digest: i64,
    /// The worktree and the run, for an attempt that counts only once that run has died.
    pub running: Option<(String, String)>,
}

/// Which tasks' attempts have changed since some revision.
#[derive(Default)]
pub struct AttemptChanges {
    /// The latest that other processes see too.
    pub revision: i64,
    pub tasks: Vec<String>,
    /// Those of them with a change that only this process sees.
    pub uncommitted: Vec<String>,
}

/// `running` is the worktree of the run, if the attempt counts only once that has died.
pub(super) fn put(
    database: &Database,
    recorded: &RecordedAttempt,
    running: Option<&str>,
) -> rusqlite::Result<()> {
    let running = running.zip(recorded.update.attempt.as_ref().map(|attempt| &attempt.run_id));
    let running = running.as_ref().map(to_json).transpose()?;
    replace(database, &recorded.update, running, Some(to_json(recorded)?))
}

/// A session's rows have no body, since its tally has all of that.
pub(super) fn put_all_of(database: &Database, tally: &Tally) -> rusqlite::Result<()> {
    for update in tally.tasks.iter().map(|share| tally.update(share)) {
        let query = "SELECT digest FROM attempts WHERE task = ? AND source = ?";
        let known: Option<i64> = database.value(query, [update.id.clone(), tally.run_id()])?;
        if known.map_or(update.shows_work(), |known| Some(known) != update.digest()) {
            replace(database, &update, None, None)?;
        }
    }
    Ok(())
}

fn replace(
    database: &Database,
    update: &Update,
    running: Option<String>,
    body: Option<String>,
) -> rusqlite::Result<()> {
    let Some(attempt) = &update.attempt else { return Ok(()) };
    let seq = database.head("attempts")? + 1;
    let values = params![seq, update.id, attempt.source(), update.digest(), running, body];
    database.run("INSERT OR REPLACE INTO {}attempts VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
}

impl Journal<'_> {
    /// A number that grows whenever an attempt is added or changed, and is 0 while there is none.
    pub fn attempts_revision(&self) -> Result<i64> {
        self.read(|database| database.head("attempts"))
    }

    pub fn attempts_since(&self, known: i64) -> Result<AttemptChanges> {
        self.read(|database| {
            let revision = database.value("SELECT coalesce(max(seq), 0) FROM main.attempts", [])?;
            let query = "SELECT task FROM attempts WHERE seq > ?";
            let after = |seq: i64| database.rows(query, [seq], |row| row.get(0));
            Ok(AttemptChanges { revision, tasks: after(known)?, uncommitted: after(revision)? })
        })
    }

    /// Those at one task, or all.
    pub fn attempt_keys(&self, task_id: Option<&str>) -> Result<Vec<AttemptKey>> {
        let key = |row: &rusqlite::Row| {
            let (task_id, source, digest) = (row.get(0)?, row.get(1)?, row.get(2)?);
            Ok(AttemptKey { task_id, source, digest, running: from_json(row, 3)? })
        };
        let all = "SELECT task, source, digest, running FROM attempts";
        self.read(|database| match task_id {
            Some(id) => database.rows(&format!("{all} WHERE task = ?"), [id], key),
            None => database.rows(all, [], key),
        })
    }

    pub fn attempt(&self, key: &AttemptKey) -> Result<Option<RecordedAttempt>> {
        self.read(|database| {
            let query = "SELECT body FROM attempts WHERE task = ? AND source = ?";
            let body = database.row(query, [&key.task_id, &key.source], |row| from_json(row, 0))?;
            if let Some(recorded) = body.flatten() {
                return Ok(Some(recorded));
            }
            Ok(sessions::tally(database, session_of_run(&key.source))?.and_then(|tally| {
                let share = tally.tasks.iter().find(|share| share.task_id == key.task_id)?;
                Some(RecordedAttempt::of_session(&tally, share))
            }))
        })
    }

    /// Follows a task to the new id that a merge gave it, with the attempts that were its.
    pub fn rename_task(&self, old_id: &str, new_id: &str, sources: &[String]) -> Result<()> {
        for key in self.attempt_keys(Some(old_id))?.iter().filter(|it| sources.contains(&it.source))
        {
            let Some(mut recorded) = self.attempt(key)? else { continue };
            new_id.clone_into(&mut recorded.update.id);
            if self.tally(session_of_run(&key.source))?.is_some() {
                let kind =
                    Kind::TaskRename { task_id: old_id.to_owned(), new_id: new_id.to_owned() };
                self.append([Event::new(session_of_run(&key.source), clock::now(), kind)])?;
            }
            self.change(|database| {
                put(database, &recorded, None)?;
                let old = [old_id, &key.source];
                database.run("DELETE FROM {}attempts WHERE task = ? AND source = ?", old)
            })?;
        }
        Ok(())
    }
}
