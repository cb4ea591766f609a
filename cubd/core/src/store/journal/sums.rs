//! What the events add up to. Each sum is stored now and then, so that a new process takes in
//! only the events since.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cub_proto::Result;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::Database;
use super::{Journal, from_json, to_json};
use crate::base::locked;
use crate::model::claims::{Claims, Closes};
use crate::model::event::Event;

pub(super) trait Summed: Clone + Default + Serialize + DeserializeOwned {
    const NAME: &str;
    /// Picks the events that can change it.
    const KINDS: &str;
    /// It is stored again after this many events of any kind.
    const STORED_EVERY: i64;

    const ADD: fn(&mut Self, &Event);
}

impl Summed for Claims {
    const NAME: &str = "claims";
    const KINDS: &str = "kind NOT IN ('task_lines', 'attempt')";
    const STORED_EVERY: i64 = 24;

    const ADD: fn(&mut Self, &Event) = Self::apply;
}

impl Summed for Closes {
    const NAME: &str = "closes";
    const KINDS: &str = "kind IN ('task_close', 'task_reopen')";
    const STORED_EVERY: i64 = 500;

    const ADD: fn(&mut Self, &Event) = Self::apply;
}

#[derive(Default)]
pub(super) struct Sum<T> {
    /// Of the last event that it has taken in.
    seq: i64,
    value: Arc<T>,
}

/// The `seq` that is stored under a name, or 0.
pub(super) fn mark(database: &Database, name: &str) -> rusqlite::Result<i64> {
    database.value("SELECT seq FROM sums WHERE name = ?", [name])
}

/// Another process may have stored a later one meanwhile, which then stays.
pub(super) fn store(database: &Database, name: &str, seq: i64, body: &str) -> rusqlite::Result<()> {
    if mark(database, name)? < seq {
        database.run("INSERT OR REPLACE INTO {}sums VALUES (?, ?, ?)", params![name, seq, body])?;
    }
    Ok(())
}

impl<T: Summed> Sum<T> {
    /// Returns how far the stored sum is behind.
    fn catch_up(&mut self, database: &Database) -> rusqlite::Result<i64> {
        let head = database.head("events")?;
        if head == self.seq {
            return Ok(0);
        }
        let stored = "SELECT seq, body FROM sums WHERE name = ? AND seq > ?";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, Arc::new(from_json(row, 1)?)));
        if let Some(later) = database.row(stored, params![T::NAME, self.seq], read)? {
            (self.seq, self.value) = later;
        }
        let since = format!(
            "SELECT body FROM events WHERE seq > ? AND seq <= ? AND {} ORDER BY seq",
            T::KINDS
        );
        let mut value = Arc::clone(&self.value);
        database.rows(&since, [self.seq, head], |row| {
            from_json(row, 0).map(|event| T::ADD(Arc::make_mut(&mut value), &event))
        })?;
        (self.seq, self.value) = (head.max(self.seq), value);
        Ok(self.seq - mark(database, T::NAME)?)
    }
}

impl Journal<'_> {
    pub fn claims(&self) -> Result<Arc<Claims>> {
        self.sum(&self.open.claims, Claims::STORED_EVERY)
    }

    pub fn closes(&self) -> Result<Arc<Closes>> {
        self.sum(&self.open.closes, Closes::STORED_EVERY)
    }

    /// Stores every sum, and returns the last event that all of them have taken in.
    pub(super) fn store_sums(&self) -> Result<i64> {
        self.sum(&self.open.claims, 0)?;
        self.sum(&self.open.closes, 0)?;
        self.read(|database| Ok(mark(database, Claims::NAME)?.min(mark(database, Closes::NAME)?)))
    }

    fn sum<T: Summed>(&self, sum: &Mutex<Sum<T>>, stored_every: i64) -> Result<Arc<T>> {
        let mut sum = locked(sum);
        if self.read(|database| sum.catch_up(database))? >= stored_every && self.is_writable() {
            // The answer is right without it, as on a full disk or beside a frozen writer.
            let _ = self.change_within(Duration::ZERO, |database| {
                store(database, T::NAME, sum.seq, &to_json(&*sum.value)?)
            });
        }
        Ok(Arc::clone(&sum.value))
    }
}
