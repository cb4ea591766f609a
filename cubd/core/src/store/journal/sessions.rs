//! Each session's tally, and how far its transcripts have been read.

use std::io::Read;

use cub_proto::Result;
use flate2::Compression;
use flate2::bufread::{GzDecoder, GzEncoder};
use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::params;
use rusqlite::types::{Type, Value, ValueRef};
use serde::{Deserialize, Serialize};

use super::database::Database;
use super::{Journal, attempts, from_json, sums, to_json};
use crate::base::clock;
use crate::model::cost::Spend;
use crate::model::cost::transcript::Transcript;
use crate::model::tally::Tally;

/// Names the last event that every tally has taken in.
pub(super) const TALLIED: &str = "tallied";

/// A transcript grows with no event to say so. This is how large it was when it was last read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Watch {
    pub harness: String,
    pub transcripts: Vec<String>,
    pub size: u64,
    /// After this, only another event makes it worth a look.
    pub until: Timestamp,
}

pub(super) fn tally(database: &Database, id: &str) -> rusqlite::Result<Option<Tally>> {
    let query = "SELECT coalesce(tally, sum) FROM sessions WHERE id = ?";
    Ok(database.row(query, [id], unpack)?.flatten())
}

/// Old sums are kept for good, so compaction stores them as gzip, in about half the space.
pub(super) fn pack(json: &str) -> rusqlite::Result<Vec<u8>> {
    let mut packed = Vec::new();
    GzEncoder::new(json.as_bytes(), Compression::default())
        .read_to_end(&mut packed)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    Ok(packed)
}

fn unpack(row: &rusqlite::Row) -> rusqlite::Result<Option<Tally>> {
    let ValueRef::Blob(packed) = row.get_ref(0)? else { return from_json(row, 0) };
    let json = std::io::read_to_string(GzDecoder::new(packed));
    json.and_then(|json| Ok(serde_json::from_str(&json)?))
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Blob, error.into()))
}

/// For a session whose events are gone.
pub(super) fn put_sum(database: &Database, sum: &Tally) -> rusqlite::Result<usize> {
    let last_seen = sum.last_seen_at.map(Timestamp::as_microsecond);
    let values = params![sum.id, last_seen, to_json(&sum.no_task.spend)?, to_json(sum)?];
    database.run("INSERT OR IGNORE INTO {}sessions VALUES (?, 0, ?, NULL, ?, NULL, ?)", values)
}

pub(super) fn put_transcript(database: &Database, id: &str, body: &str) -> rusqlite::Result<()> {
    database.run("INSERT OR REPLACE INTO {}transcripts VALUES (?, ?)", [id, body]).map(drop)
}

/// So that a report can name the unread transcripts without a look at every tally.
fn note_unread(database: &Database, tally: &Tally) -> rusqlite::Result<()> {
    let name = format!("unread {}", tally.id);
    match tally.unread_file() {
        Some(path) => database.run("INSERT OR REPLACE INTO {}sums VALUES (?, 0, ?)", [&name, path]),
        None => database.run("DELETE FROM {}sums WHERE name = ?", [&name]),
    }
    .map(drop)
}

impl Journal<'_> {
    /// Each session whose transcript is unread, with that file.
    pub fn unread(&self) -> Result<Vec<(String, String)>> {
        let query = "SELECT substr(name, 8), body FROM sums WHERE name GLOB 'unread *'";
        self.read(|database| database.rows(query, [], |row| Ok((row.get(0)?, row.get(1)?))))
    }

    /// The number of the latest event.
    pub fn head(&self) -> Result<i64> {
        self.read(|database| database.head("events"))
    }

    /// The sessions that an event has borne on since [`Self::mark_tallied`], or `None` if there
    /// has been no event.
    pub fn sessions_with_new_events(&self) -> Result<Option<Vec<String>>> {
        self.read(|database| {
            let since = sums::mark(database, TALLIED)?;
            let query = "SELECT session FROM events WHERE seq > ?1 AND +session IS NOT NULL
                UNION SELECT session FROM events WHERE +session IS NOT NULL
                AND task IN (SELECT task FROM events WHERE seq > ?1 AND +task IS NOT NULL)";
            let is_behind = since < database.head("events")?;
            is_behind.then(|| database.rows(query, [since], |row| row.get(0))).transpose()
        })
    }

    pub fn mark_tallied(&self, seq: i64) -> Result<()> {
        self.change(|database| sums::store(database, TALLIED, seq, ""))
    }

    pub fn watched_sessions(&self) -> Result<Vec<(String, Watch)>> {
        let query = "SELECT id, watch FROM sessions WHERE watch IS NOT NULL";
        self.read(|database| database.rows(query, [], |row| Ok((row.get(0)?, from_json(row, 1)?))))
    }

    /// Unless it has been added up again since it had this watch.
    pub fn stop_watching(&self, id: &str, watch: &Watch) -> Result<()> {
        let statement = "UPDATE {}sessions SET watch = NULL WHERE id = ? AND watch = ?";
        self.change(|database| database.run(statement, [id, &to_json(watch)?]).map(drop))
    }

    pub fn tally(&self, id: &str) -> Result<Option<Tally>> {
        self.read(|database| tally(database, id))
    }

    /// What the session's events added up to when the journal dropped them.
    pub fn old_sum(&self, id: &str) -> Result<Option<Tally>> {
        let query = "SELECT sum FROM sessions WHERE id = ?";
        Ok(self.read(|database| database.row(query, [id], unpack))?.flatten())
    }

    /// Stores a tally that has taken in the events up to `seq`, unless a later one is there.
    pub fn put_tally(
        &self,
        tally: &Tally,
        seq: i64,
        watch: &Watch,
        transcript: Option<&Transcript>,
    ) -> Result<()> {
        self.change(|database| {
            let query = "SELECT seq, sum FROM sessions WHERE id = ?";
            let known = database.row(query, [&tally.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let (known_seq, sum): (i64, Option<Value>) = known.unwrap_or_default();
            if known_seq > seq {
                return Ok(());
            }
            let last_seen = tally.last_seen_at.map(Timestamp::as_microsecond);
            let (watch, no_task) = (to_json(watch)?, to_json(&tally.no_task.spend)?);
            let values = params![tally.id, seq, last_seen, watch, no_task, to_json(tally)?, sum];
            database
                .run("INSERT OR REPLACE INTO {}sessions VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
            if let Some(transcript) = transcript {
                put_transcript(database, &tally.id, &to_json(transcript)?)?;
            }
            note_unread(database, tally)?;
            if tally.imported { Ok(()) } else { attempts::put_all_of(database, tally) }
        })
    }

    /// Stores the sums of conversations that no hook watched, unless one has begun to meanwhile.
    pub fn put_unwatched(&self, sums: &[Tally]) -> Result<()> {
        if sums.is_empty() {
            return Ok(());
        }
        self.change(|database| {
            for sum in sums {
                let watched = "SELECT 1 FROM events WHERE session = ?";
                if database.row(watched, [&sum.id], |_| Ok(()))?.is_none() {
                    database.run("DELETE FROM {}sessions WHERE id = ?", [&sum.id])?;
                    put_sum(database, sum)?;
                    note_unread(database, sum)?;
                    attempts::put_all_of(database, sum)?;
                }
            }
            Ok(())
        })
    }

    pub fn transcript(&self, id: &str) -> Result<Option<Transcript>> {
        let query = "SELECT body FROM transcripts WHERE session = ?";
        // One that cannot be understood is read again from the harness's file.
        self.read(|it| Ok(it.row(query, [id], |row| Ok(from_json(row, 0).ok()))?.flatten()))
    }

    /// The ids that begin with `prefix`, the latest first, each with whether it still has its events.
    pub fn session_ids(&self, prefix: &str) -> Result<Vec<(String, bool)>> {
        let query = "SELECT id, tally IS NOT NULL FROM sessions
            WHERE substr(id, 1, length(?1)) = ?1 ORDER BY last_seen DESC, id";
        self.read(|database| database.rows(query, [prefix], |row| Ok((row.get(0)?, row.get(1)?))))
    }

    /// What sessions spent on no task, in all or from a day on.
    pub fn spent_on_no_task(&self, since: Option<Date>) -> Result<Spend> {
        let mut sum = Spend::default();
        let Some(first) = since else {
            let query = "SELECT no_task FROM sessions WHERE no_task != '[]'";
            let add = |row: &rusqlite::Row| from_json(row, 0).map(|spend| sum.add_all(&spend));
            return self.read(|database| database.rows(query, [], add)).map(|_| sum);
        };
        let query =
            "SELECT coalesce(tally, sum) FROM sessions WHERE last_seen >= ? AND no_task != '[]'";
        let add = |row: &rusqlite::Row| {
            let Tally { no_task, last_seen_at, .. } = unpack(row)?.unwrap_or_default();
            let parts = no_task.days.divide(&no_task.spend, last_seen_at.map(clock::local_date));
            parts.iter().filter(|(day, _)| *day >= since).for_each(|(_, part)| sum.add(part));
            Ok(())
        };
        let start = clock::parse(&first.to_string()).unwrap_or(Timestamp::MIN);
        self.read(|database| database.rows(query, [start.as_microsecond()], add))?;
        Ok(sum)
    }
}
