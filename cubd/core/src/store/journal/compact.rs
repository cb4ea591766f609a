//! Drops old events, once sums hold what they said.

use cub_proto::Result;
use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::sessions::{TALLIED, pack};
use super::{Journal, sums};
use crate::store::forensics;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// `?1` is the oldest time to keep, and `?2` the last event that every sum has taken in.
const OLD_SESSIONS: &str = "SELECT id FROM sessions WHERE tally IS NOT NULL AND last_seen < ?1
    AND id NOT IN (SELECT session FROM events WHERE session IS NOT NULL AND (at >= ?1 OR seq > ?2))";

/// A session that goes on keeps all of its events, and what others did to its tasks.
const DROP_EVENTS: &str = "
    WITH kept AS (SELECT id FROM sessions WHERE tally IS NOT NULL)
    DELETE FROM events WHERE at < ?1 AND seq < ?2
    AND coalesce(session, '') NOT IN kept
    AND coalesce(task, '') NOT IN (SELECT task FROM events WHERE task IS NOT NULL AND session IN kept)";

fn oldest_kept(now: Timestamp) -> i64 {
    now.checked_sub(KEPT_FOR).unwrap_or(Timestamp::MIN).as_microsecond()
}

impl Journal<'_> {
    /// The sessions that [`Self::compact`] would reduce to their sums.
    pub fn old_sessions(&self, now: Timestamp) -> Result<Vec<String>> {
        self.read(|database| {
            let limits = [oldest_kept(now), sums::mark(database, TALLIED)?];
            database.rows(OLD_SESSIONS, limits, |row| row.get(0))
        })
    }

    /// Does so once a day in each worktree, since each has forensics of its own to put away.
    pub fn compact_daily(&self, now: Timestamp) -> Result<()> {
        let (name, today) = (format!("compacted {}", self.worktree), now.as_second() / 86_400);
        if self.is_writable() && self.read(|database| sums::mark(database, &name))? < today {
            self.compact(now)?;
            self.change(|database| sums::store(database, &name, today, ""))?;
        }
        Ok(())
    }

    pub fn compact(&self, now: Timestamp) -> Result<()> {
        if !self.is_writable() {
            return Ok(());
        }
        let summed = self.store_sums()?;
        let is_sparse = self.change(|database| {
            let limits = params![oldest_kept(now), summed.min(sums::mark(database, TALLIED)?)];
            for id in database.rows(OLD_SESSIONS, limits, |row| row.get::<_, String>(0))? {
                let tally: String = database.value("SELECT tally FROM sessions WHERE id = ?", [&id])?;
                let reduce = "UPDATE sessions SET sum = ?, tally = NULL, watch = NULL WHERE id = ?";
                database.run(reduce, params![pack(&tally)?, id])?;
            }
            database.run(DROP_EVENTS, limits)?;
            database.run(
                "DELETE FROM transcripts WHERE session IN (SELECT id FROM sessions WHERE tally IS NULL)",
                [],
            )?;
            let pages = |name| database.connection()?.pragma_query_value(None, name, |it| it.get::<_, i64>(0));
            Ok(pages("freelist_count")? * 4 > pages("page_count")?)
        })?;
        if is_sparse {
            self.read(|database| {
                database.connection()?.execute_batch("VACUUM").and_then(|()| database.sync())
            })?;
        }
        forensics::archive(self.project, now, |id| {
            let is_summed = "SELECT 1 FROM sessions WHERE id = ? AND tally IS NULL";
            self.read(|database| database.value(is_summed, [id])).unwrap_or(false)
                && self.old_sum(id).is_ok_and(|sum| sum.is_some_and(|sum| !sum.imported))
        })
    }
}
