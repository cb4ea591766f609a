//! The writes of task files, for history and undo.

use cub_proto::Result;
use jiff::Timestamp;
use rusqlite::params;

use super::{Journal, from_json};
use crate::model::claims::Holder;
use crate::model::event::{ChangedLine, Event, Kind, Place};

/// A write that its task file came to bear.
#[derive(Debug, Clone)]
pub struct Write {
    pub id: String,
    pub at: Timestamp,
    pub place: Place,
    pub actor: Holder,
    pub user: Option<String>,
    pub undoes: Option<String>,
    pub lines: Vec<ChangedLine>,
}

impl Journal<'_> {
    /// Newest first. One can hold a whole backlog, so they are read one at a time.
    pub fn writes(&self) -> impl Iterator<Item = Result<Write>> {
        let mut below = Some(i64::MAX);
        std::iter::from_fn(move || {
            let found = self.write_below(below.take()?).transpose()?;
            below = found.as_ref().ok().map(|(seq, _)| *seq);
            Some(found.map(|(_, write)| write))
        })
    }

    fn write_below(&self, mut below: i64) -> Result<Option<(i64, Write)>> {
        // A sandbox's view of the table has no order, so a look at all of it for each write would
        // be quadratic.
        const STEP: i64 = 256;
        let query = "SELECT seq, body FROM events WHERE seq < ?1 AND seq >= ?1 - ?2
            AND kind = 'task_lines' ORDER BY seq DESC LIMIT 1";
        below = below.min(self.read(|database| database.head("events"))? + 1);
        while below > 0 {
            let read = |row: &rusqlite::Row| Ok((row.get(0)?, from_json::<Event>(row, 1)?));
            let found = self.read(|database| database.row(query, params![below, STEP], read))?;
            let Some((seq, Event { kind, timestamp: at, place, .. })) = found else {
                below -= STEP;
                continue;
            };
            below = seq;
            if let Kind::TaskLines { write_id: id, actor, user, undoes, lines } = kind
                && self.has(&format!("{id}.saved"))?
            {
                return Ok(Some((seq, Write { id, at, place, actor, user, undoes, lines })));
            }
        }
        Ok(None)
    }
}
