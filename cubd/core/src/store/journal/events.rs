//! The table of events.

use cub_proto::Result;
use rusqlite::{Params, params};

use super::database::Database;
use super::{Journal, RecordedAttempt, attempts, from_json, to_json};
use crate::base::given;
use crate::model::event::{ChangedLine, Event, Kind};
use crate::model::history;

/// Returns those that were new.
pub(super) fn insert(
    database: &Database,
    events: impl IntoIterator<Item = Event>,
) -> rusqlite::Result<Vec<Event>> {
    let (mut seq, mut added) = (database.head("events")?, Vec::new());
    for event in events {
        if database.value(HAS, [&event.id])? {
            continue;
        }
        seq += 1;
        let (at, kind) = (event.timestamp.as_microsecond(), &event.kind);
        let (session, body) = (given(&event.session_id), to_json(&event)?);
        let values = params![seq, event.id, at, session, kind.task_id(), kind.name(), body];
        database.run("INSERT INTO {}events VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
        if let Kind::Attempt { update, provisional } = &event.kind {
            let attempt = RecordedAttempt {
                update: (**update).clone(),
                places: vec![event.place.clone()],
                claimed_at: update.started_at(),
                is_growing: false,
            };
            attempts::put(database, &attempt, provisional.then_some(&event.place.worktree))?;
        }
        added.push(event);
    }
    Ok(added)
}

const HAS: &str = "SELECT 1 FROM events WHERE id = ?";

impl Journal<'_> {
    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Event>> {
        let query = format!("SELECT body FROM events WHERE {condition}");
        self.read(|database| database.rows(&query, values, |row| from_json(row, 0)))
    }

    pub fn has(&self, id: &str) -> Result<bool> {
        self.read(|database| database.value(HAS, [id]))
    }

    pub fn event(&self, id: &str) -> Result<Option<Event>> {
        Ok(self.select("id = ?", [id])?.pop())
    }

    /// See [`history::of_session`].
    pub fn history(&self, session_id: &str) -> Result<Vec<Event>> {
        if session_id.is_empty() {
            return Ok(Vec::new());
        }
        let own_and_on_its_tasks =
            "session = ?1 OR task IN (SELECT task FROM events WHERE session = ?1) ORDER BY seq";
        Ok(history::of_session(session_id, self.select(own_and_on_its_tasks, [session_id])?))
    }

    /// The newest `most` events of these kinds, newest first.
    pub fn latest(&self, kinds: &[&str], most: u32) -> Result<Vec<Event>> {
        let condition = "kind IN (SELECT value FROM json_each(?)) ORDER BY seq DESC LIMIT ?";
        self.select(condition, params![serde_json::Value::from(kinds).to_string(), most])
    }

    /// A session's latest event of these kinds.
    pub fn last_of(&self, session_id: &str, kinds: &[&str]) -> Result<Option<Event>> {
        let condition = "session = ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY at DESC, seq DESC LIMIT 1";
        Ok(self.select(condition, [session_id, &serde_json::Value::from(kinds).to_string()])?.pop())
    }

    /// Each line that cub has saved in this worktree's task file since the task was last claimed,
    /// oldest first.
    pub fn lines_since_claim(&self, task_id: &str) -> Result<Vec<ChangedLine>> {
        let since = "kind = 'task_lines'
            AND seq > (SELECT max(seq) FROM events WHERE task = ? AND kind = 'task_claim')
            ORDER BY seq";
        let mut saved = Vec::new();
        for event in self.select(since, [task_id])? {
            if let Kind::TaskLines { write_id, lines, .. } = event.kind
                && event.place.worktree == self.worktree
                && self.has(&format!("{write_id}.saved"))?
            {
                saved.extend(lines);
            }
        }
        Ok(saved)
    }
}
