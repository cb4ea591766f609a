//! The repository's one record of work in progress. Claims and costs are functions of it.
//!
//! Events are only ever added. The other tables hold what was worked out from them, and after 30
//! days those sums are all that is kept.

mod attempts;
mod compact;
mod database;
mod events;
mod import;
pub mod outbox;
mod sessions;
mod sums;
mod writes;

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use cub_proto::v1::FailureKind;
use cub_proto::{Result, Store};
use rusqlite::TransactionBehavior::Immediate;
use rusqlite::types::{FromSql, Type};
use rusqlite::{Params, Row, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use attempts::{AttemptKey, RecordedAttempt};
pub use sessions::Watch;
pub use writes::Write;

use self::database::Database;
use self::sums::Sum;
use super::worktree_tasks;
use crate::base::git::Sibling;
use crate::base::{Project, locked};
use crate::model::claims::{Claims, Closes};
use crate::model::event::{Event, Kind, Place};

/// The journal with all that any worktree had added to it when it was opened.
pub struct Journal<'a> {
    pub project: &'a Project,
    /// This worktree's name.
    pub worktree: String,
    pub others: Vec<Sibling>,
    branch: OnceLock<Option<String>>,
    open: Arc<Open>,
}

/// What a daemon keeps between calls.
struct Open {
    database: Mutex<Database>,
    claims: Mutex<Sum<Claims>>,
    closes: Mutex<Sum<Closes>>,
}

type Cache = Mutex<Option<Arc<Open>>>;

/// The folder that holds a project's journal.
pub fn folder(project: &Project) -> PathBuf {
    database::folder(project, project.shared_repository().as_ref())
}

impl<'a> Journal<'a> {
    pub fn open(project: &'a Project) -> Result<Self> {
        let repository = project.shared_repository();
        let worktree = repository.as_ref().map(|it| it.worktree_name()).unwrap_or_default();
        let others = repository.as_ref().map(|it| it.siblings(project.store())).unwrap_or_default();
        let stores = (others.iter().map(|other| (other.worktree.as_str(), &other.store)))
            .chain([(worktree.as_str(), project.store())]);
        let folder = database::folder(project, repository.as_ref());
        // Before the database, since another process may be moving these into it.
        let waiting = outbox::read_events(stores.clone().map(|(_, store)| store), &folder);
        let old = stores.filter(|(_, store)| import::is_needed(store));
        let old = Vec::from_iter(old.map(|(worktree, store)| (worktree.to_owned(), store.clone())));

        let cache = project.cache::<Cache>();
        let mut kept = locked(&cache);
        let open = match kept.take().filter(|open| locked(&open.database).is_current(&folder)) {
            Some(open) => open,
            None => {
                let database = Database::open(project, &folder)?;
                let (claims, closes) = Default::default();
                Arc::new(Open { database: Mutex::new(database), claims, closes })
            }
        };
        *kept = (!locked(&open.database).is_overlaid()).then(|| Arc::clone(&open));
        drop(kept);

        let journal = Self { project, worktree, others, branch: OnceLock::new(), open };
        old.iter().try_for_each(|(worktree, store)| journal.import_format_1(worktree, store))?;
        journal.take_in(waiting)?;
        journal.finish_cut_writes()?;
        Ok(journal)
    }

    /// Adds the events whose ids are new, all or none. Those without an id or a place get one.
    pub fn append(&self, events: impl IntoIterator<Item = Event>) -> Result<Vec<Event>> {
        let events: Vec<Event> = events.into_iter().map(|event| self.completed(event)).collect();
        if events.is_empty() {
            return Ok(events);
        }
        locked(&self.open.database).prepare(self.project)?;
        if !self.is_writable() {
            outbox::keep_events(self.project.store(), &folder(self.project), &events)?;
        }
        self.change(|database| events::insert(database, events))
    }

    /// The event as [`Self::append`] would add it.
    pub fn completed(&self, mut event: Event) -> Event {
        if event.id.is_empty() {
            event.id = Self::new_id();
        }
        if event.place == Place::default() {
            event.place = self.place();
        }
        event
    }

    pub fn new_id() -> String {
        // Users type the start of a write's id, so that must not be the UUID's fixed bits.
        format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1.swap_bytes())
    }

    /// For a caller that has already asked which branch this worktree has.
    #[must_use]
    pub fn on_branch(self, branch: Option<String>) -> Self {
        Self { branch: branch.into(), ..self }
    }

    pub fn place(&self) -> Place {
        let branch = self.branch.get_or_init(|| self.project.repository()?.branch());
        Place { worktree: self.worktree.clone(), branch: branch.clone() }
    }

    /// The project's store in a worktree, unless that has been removed.
    pub fn store_in(&self, worktree: &str) -> Option<&Store> {
        if worktree == self.worktree {
            return Some(self.project.store());
        }
        self.others.iter().find(|other| other.worktree == worktree).map(|other| &other.store)
    }

    /// Whether it has rows that only this process sees, since it may not write the file.
    pub fn is_overlaid(&self) -> bool {
        locked(&self.open.database).is_overlaid()
    }

    /// Tells it from a journal that had its place before. `None` while there is no file.
    pub fn identity(&self) -> Option<(u64, Option<SystemTime>)> {
        let file = locked(&self.open.database).path.metadata().ok()?;
        Some((file.ino(), file.created().ok()))
    }

    fn is_writable(&self) -> bool {
        locked(&self.open.database).is_writable()
    }

    fn take_in(&self, waiting: Vec<(PathBuf, Vec<Event>)>) -> Result<()> {
        if waiting.is_empty() {
            return Ok(());
        }
        let (files, events): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
        self.change(|database| events::insert(database, events.into_iter().flatten()))?;
        if self.is_writable() {
            files.iter().for_each(|file| drop(cub_proto::disk::remove_file(file)));
        }
        Ok(())
    }

    /// A writer that was killed between the task file and the journal left a write that counts.
    /// One that is still at work adds the same events, so it does no harm to be quicker.
    fn finish_cut_writes(&self) -> Result<()> {
        for (worktree, write) in self.claims()?.last_writes.iter().filter(|(_, it)| !it.saved) {
            if let (Some(store), Some(event)) = (self.store_in(worktree), self.event(&write.id)?)
                && let Kind::TaskWrite { proof: (task_id, _), .. } = &event.kind
                && let Ok(stored) = worktree_tasks::read(self.project, store, &[task_id])
                && event.is_borne_by(stored.get(task_id).and_then(Option::as_ref))
            {
                // In a read-only checkout it waits for a process that can write.
                let _ = self.append(event.once_saved());
            }
        }
        Ok(())
    }

    fn read<T>(&self, read: impl FnOnce(&Database) -> rusqlite::Result<T>) -> Result<T> {
        let database = locked(&self.open.database);
        read(&database).map_err(|error| database::failure(&database.path, &error))
    }

    /// One transaction.
    fn change<T>(&self, change: impl FnOnce(&Database) -> rusqlite::Result<T>) -> Result<T> {
        locked(&self.open.database).prepare(self.project)?;
        self.read(|database| database.transaction(change))
    }

    fn change_within(
        &self,
        patience: Duration,
        change: impl FnOnce(&Database) -> rusqlite::Result<()>,
    ) -> Result<()> {
        self.read(|database| database.within(patience, || database.transaction(change)))
    }

    /// Whether another process keeps every writer out for this long, as a frozen one would.
    pub fn is_locked_for(&self, time: Duration) -> bool {
        self.change_within(time, |_| Ok(())).is_err_and(|it| it.kind == FailureKind::Conflict)
    }
}

impl Database {
    fn transaction<T>(
        &self,
        change: impl FnOnce(&Self) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        if !self.is_writable() {
            return change(self);
        }
        let transaction = Transaction::new_unchecked(self.connection()?, Immediate)?;
        let outcome = change(self)?;
        transaction.commit()?;
        self.trim_log()?;
        Ok(outcome)
    }

    fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let Some(connection) = &self.connection else { return Ok(Vec::new()) };
        connection.prepare_cached(query)?.query_map(values, read)?.collect()
    }

    fn row<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>> {
        let Some(connection) = &self.connection else { return Ok(None) };
        connection.prepare_cached(query)?.query_map(values, read)?.next().transpose()
    }

    /// The first column of the first row, or its default if there is no row.
    fn value<T: FromSql + Default>(&self, query: &str, values: impl Params) -> rusqlite::Result<T> {
        Ok(self.row(query, values, |row| row.get(0))?.unwrap_or_default())
    }

    /// `{}` in the statement comes before the name of the table that it changes.
    fn run(&self, statement: &str, values: impl Params) -> rusqlite::Result<usize> {
        self.connection()?.prepare_cached(&statement.replace("{}", self.target()))?.execute(values)
    }

    /// The highest `seq` of a table, or 0.
    fn head(&self, table: &str) -> rusqlite::Result<i64> {
        let highest = |prefix: &str| {
            let query = format!("SELECT coalesce(max(seq), 0) FROM {prefix}{table}");
            self.value::<i64>(&query, [])
        };
        let in_file = highest("main.")?;
        Ok(if self.is_overlaid() { in_file.max(highest(self.target())?) } else { in_file })
    }
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|it| rusqlite::Error::ToSqlConversionFailure(it.into()))
}

/// A null is `None`.
fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null")).map_err(
        |error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()),
    )
}
