//! The ledger entry of a task that a merge gave a new id.
//!
//! The driver sees one file at a time and may write no other, so the entry stays under the old id,
//! which is another task's, until `cub doctor --fix` moves it.

use std::path::Path;

use cub_proto::{Result, disk};
use jiff::Timestamp;
use serde_json::Value;

use super::{markers, task};
use crate::base::project::WriteLock;
use crate::base::{Project, files};
use crate::model::json::{self, Object};
use crate::model::ledger::{Attempt, Entry};
use crate::model::task::links::LABEL_PREFIX;
use crate::model::task::{Field, Record};
use crate::store::journal::Journal;
use crate::store::ledger::{file_stem, index, merge_entries, parse_entry};
use crate::store::tasks::{FILE_NAME, text_of};

/// For each such task: the name of the file for its old id, the task, and the title of the one
/// that kept the id.
pub struct Renumbered(Vec<(String, Record, String)>);

pub struct Stray {
    id: String,
    entry: Object,
    /// The other side of a conflict, which is the entry of the task that kept the id.
    staying: Option<String>,
}

impl Renumbered {
    pub fn read(project: &Project) -> Self {
        let bytes = files::read_optional(&project.path(FILE_NAME)).ok().flatten();
        let text = text_of(&bytes.unwrap_or_default());
        let naming = |part: &str| -> Vec<Record> {
            let lines = text.lines().filter(|line| line.contains(part));
            lines.filter_map(|line| Record::parse(line).ok()).collect()
        };
        let moved = naming(task::RENUMBERED).into_iter().filter_map(|record| {
            let old = task::former_id(&record)?;
            let keeper = naming(&old).into_iter().find(|other| other.text(Field::Id) == old);
            let title = keeper.map(|keeper| keeper.text(Field::Title)).unwrap_or_default();
            Some((file_name(&old), record, title))
        });
        Self(moved.collect())
    }

    /// What of this file belongs under another id.
    pub fn stray(&self, path: &Path, text: &str) -> Option<Stray> {
        let mut moved =
            self.0.iter().filter(|(name, ..)| path.ends_with(format!("by-task/{name}")));
        moved.find_map(|(_, record, keepers_title)| {
            let is_its = |text: &String| {
                parse_entry(text.as_bytes()).is_ok_and(|entry| {
                    entry.title != *keepers_title
                        && (entry.title == record.text(Field::Title)
                            || task_created_at(&entry) == record.time(Field::CreatedAt))
                })
            };
            let versions = match markers::split(text).ok()? {
                Some(sides) => vec![sides.ours, sides.theirs],
                None => vec![text.to_owned()],
            };
            let (its, mut others): (Vec<_>, Vec<_>) = versions.into_iter().partition(is_its);
            let [its] = &its[..] else { return None };
            let entry = serde_json::from_str(its).ok()?;
            Some(Stray { id: record.text(Field::Id), entry, staying: others.pop() })
        })
    }
}

impl Stray {
    pub fn problem(&self) -> String {
        format!("the work of the task that is now {}", self.id)
    }

    /// The new file comes first, and joining it twice adds nothing, so a crash loses nothing.
    pub fn move_from(mut self, project: &Project, lock: &WriteLock, old: &Path) -> Result<()> {
        let new = old.with_file_name(file_name(&self.id));
        let old_id = json::text(&self.entry, "id").to_owned();
        self.entry.insert("id".to_owned(), self.id.clone().into());
        let mut entry = format!("{:#}\n", Value::from(self.entry)).into_bytes();
        let attempts = parse_entry(&entry).map(|entry| entry.attempts).unwrap_or_default();
        let sources: Vec<String> = attempts.iter().map(Attempt::source).collect();
        Journal::open(project)?.rename_task(&old_id, &self.id, &sources)?;
        if let Some(since) = files::read_optional(&new)? {
            entry = merge_entries(None, &since, &entry)?;
        }
        let write = |path: &Path, entry: &[u8]| {
            files::write_atomic(path, entry)?;
            parse_entry(entry).map_or(Ok(()), |entry| index::put(project, lock, entry))
        };
        write(&new, &entry)?;
        match self.staying {
            Some(text) => write(old, text.as_bytes()),
            None => {
                index::forget(project, lock, &old_id)?;
                disk::remove_file(old)
            }
        }
    }
}

/// Whether two entries with one id are for different tasks, whose costs must not be added up.
pub fn are_of_two_tasks(ours: &str, theirs: &str) -> bool {
    let [ours, theirs] = [ours, theirs].map(|text| {
        let entry = parse_entry(text.as_bytes()).ok()?;
        // An entry has no `staged` key, but it has the label that staging gave its task.
        let labels = &entry.task.as_ref()?.labels;
        let is_staged = labels.iter().any(|label| label.starts_with(LABEL_PREFIX));
        Some(task::Identity { created_at: task_created_at(&entry)?, title: entry.title, is_staged })
    });
    ours.zip(theirs).is_some_and(|(ours, theirs)| !ours.is_same_task(&theirs))
}

fn task_created_at(entry: &Entry) -> Option<Timestamp> {
    entry.task.as_ref()?.created_at.as_ref()?.get()
}

fn file_name(id: &str) -> String {
    format!("{}.json", file_stem(id))
}
