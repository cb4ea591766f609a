//! How the lines of the task file merge, and what becomes of two tasks with one id.

use jiff::Timestamp;
use serde_json::Value;

use super::keyed::Policy;
use crate::model::digest::stable_id;
use crate::model::merge::Versions;
use crate::model::task::{Field, Record, merge};

/// How the note on a task that got a new id begins.
pub const RENUMBERED: &str = "[Merged] Its id was ";

pub struct Tasks;

/// What tells two tasks with one id apart.
pub struct Identity {
    pub created_at: Timestamp,
    pub title: String,
    pub is_staged: bool,
}

impl Identity {
    /// Two clones that stage one plan make the same task at different times.
    pub fn is_same_task(&self, other: &Self) -> bool {
        self.created_at == other.created_at
            || self.title == other.title
            || (self.is_staged && other.is_staged)
    }
}

impl Policy for Tasks {
    fn same(&self, a: &str, b: &str) -> bool {
        merge::are_equal(a, b)
    }

    fn combine(&self, lines: Versions<&str>, decisions: &mut Vec<String>) -> String {
        merge::merge_task(lines.map(|line| Record::parse(line).unwrap_or_default()), decisions)
            .to_line()
    }

    /// The Python cub counts its ids up, so two of its branches give one id to different tasks.
    fn renumber(&self, a: &str, b: &str) -> Option<(String, String)> {
        let (a, mut b) = (Record::parse(a).ok()?, Record::parse(b).ok()?);
        let identity = |record: &Record| {
            Some(Identity {
                created_at: record.time(Field::CreatedAt)?,
                title: record.text(Field::Title),
                is_staged: record.get::<Value>(Field::Staged).is_some(),
            })
        };
        let (older, newer) = (identity(&a)?, identity(&b)?);
        if older.created_at > newer.created_at || older.is_same_task(&newer) {
            return None;
        }
        let old = b.text(Field::Id);
        let id = stable_id(&old, &[&b.text(Field::CreatedAt)]);
        b.set(Field::Id, &id);
        b.add_note(&format!("{RENUMBERED}{old}, which another task had first"));
        Some((id, b.to_line()))
    }

    fn relink(&self, line: &str, from: &str, to: &str) -> Option<String> {
        let before = Record::parse(line).ok()?;
        let mut record = before.clone();
        if record.text(Field::Parent) == from {
            record.set(Field::Parent, to);
        }
        for field in [Field::DependsOn, Field::Blocks] {
            let ids = before.list(field);
            if ids.iter().any(|id| id == from) {
                let relinked = ids.iter().map(|id| if id == from { to } else { id });
                record.set(field, Vec::from_iter(relinked));
            }
        }
        (record != before).then(|| record.to_line())
    }
}

pub fn former_id(record: &Record) -> Option<String> {
    Some(record.text(Field::Notes).rsplit_once(RENUMBERED)?.1.split_once(", which")?.0.to_owned())
}
