//! Finds, creates and opens the journal's SQLite file.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cub_proto::{Failure, Result, disk};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use rustix::fs::Access;

use crate::base::Project;
use crate::base::files::FileLock;
use crate::base::git::Repository;
use crate::store::ledger::file_stem;

const FILE: &str = "journal.db";
const VERSION: u32 = 1;
/// Every transaction is a few rows, so only a frozen process keeps others waiting this long.
const PATIENCE: Duration = Duration::from_secs(10);
/// A process that opens the journal alone reads its whole log first.
const LARGEST_LOG: u64 = 512 << 10;

/// Each table's name, the key by which a row of it replaces another, and its columns.
const TABLES: [(&str, &str, &str); 5] = [
    (
        "events",
        "id",
        "seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, session TEXT, task TEXT, kind TEXT NOT NULL, body TEXT NOT NULL",
    ),
    ("sums", "name", "name TEXT PRIMARY KEY, seq INTEGER NOT NULL, body TEXT NOT NULL"),
    (
        "sessions",
        "id",
        "id TEXT PRIMARY KEY, seq INTEGER NOT NULL, last_seen INTEGER, watch TEXT, no_task TEXT NOT NULL, tally TEXT, sum TEXT",
    ),
    ("transcripts", "session", "session TEXT PRIMARY KEY, body TEXT NOT NULL"),
    (
        "attempts",
        "task, source",
        "seq INTEGER PRIMARY KEY, task TEXT NOT NULL, source TEXT NOT NULL, digest INTEGER NOT NULL, running TEXT, body TEXT, UNIQUE (task, source)",
    ),
];
const INDEXES: &str = "
    CREATE INDEX events_by_session ON events (session) WHERE session IS NOT NULL;
    CREATE INDEX events_by_task ON events (task) WHERE task IS NOT NULL;
    CREATE INDEX watched_sessions ON sessions (id) WHERE watch IS NOT NULL;";

pub struct Database {
    /// `None` while there is no file, which spares such a read all of SQLite.
    pub connection: Option<Connection>,
    pub path: PathBuf,
    mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// There is no file, and a read makes none.
    Absent,
    /// Whatever is added goes to tables in memory that lie over the file's.
    ReadOnly,
    /// With what tells the open file from one that has taken its place.
    Writable { inode: u64 },
}

/// In git's common folder, where neither `git clean` nor `git worktree remove` reaches.
pub fn folder(project: &Project, repository: Option<&Repository>) -> PathBuf {
    let Some(repository) = repository else { return project.store().local() };
    let shared = repository.common_dir.join("cub");
    match project.store().address().strip_prefix(&repository.worktree) {
        Ok(inside) if inside != Path::new(".cub") => {
            shared.join(file_stem(&inside.to_string_lossy()))
        }
        _ => shared,
    }
}

impl Database {
    pub fn open(project: &Project, folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        if path.exists() || project.store().local().join(FILE).exists() {
            return Self::open_or_create(project, folder);
        }
        Ok(Self { connection: None, path, mode: Mode::Absent })
    }

    /// Makes the file if there is none, since something is about to be added.
    pub fn prepare(&mut self, project: &Project) -> Result<()> {
        if self.mode == Mode::Absent {
            *self = Self::open_or_create(project, self.path.parent().unwrap_or(&self.path))?;
        }
        Ok(())
    }

    fn open_or_create(project: &Project, folder: &Path) -> Result<Self> {
        let (path, local) = (folder.join(FILE), project.store().local().join(FILE));
        let is_made = if path == local {
            project.store().create_local().is_ok()
        } else {
            disk::create_dir_all(folder).is_ok()
        };
        let may_write = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
        if is_made && may_write(folder) && (may_write(&path) || !path.exists()) {
            project.shared_repository().iter().for_each(Repository::note_worktree);
            return Self::writable(&path, &local);
        }
        let existing = [&path, &local].into_iter().find(|path| path.exists());
        let connection = overlaid(existing).map_err(|error| failure(&path, &error))?;
        check_version(&connection, &path)?;
        Ok(Self { connection: Some(connection), path, mode: Mode::ReadOnly })
    }

    fn writable(path: &Path, without_git: &Path) -> Result<Self> {
        // SQLite follows a link to its file, though not one to its log.
        disk::destination(path)?;
        if !path.exists() {
            create(path, without_git)?;
        }
        let inode = fs_err::metadata(path)?.ino();
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
            .map_err(|error| failure(path, &error))?;
        check_version(&connection, path)?;
        Ok(Self { connection: Some(connection), path: path.into(), mode: Mode::Writable { inode } })
    }

    /// For a change, which [`Self::prepare`] comes before.
    pub fn connection(&self) -> rusqlite::Result<&Connection> {
        self.connection.as_ref().ok_or_else(|| rusqlite::Error::InvalidPath(self.path.clone()))
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.mode, Mode::Writable { .. })
    }

    pub fn is_overlaid(&self) -> bool {
        self.mode == Mode::ReadOnly
    }

    /// Whether it is still the journal in `folder`, and so shows what others have added.
    pub fn is_current(&self, folder: &Path) -> bool {
        let found = self.path.metadata();
        self.path.parent() == Some(folder)
            && self.mode == found.map_or(Mode::Absent, |file| Mode::Writable { inode: file.ino() })
    }

    /// What comes before a table's name in a statement that changes it.
    pub fn target(&self) -> &'static str {
        if self.is_overlaid() { "new_" } else { "" }
    }

    /// SQLite reuses its log only within one process's life, and most of ours are short.
    pub fn trim_log(&self) -> rusqlite::Result<()> {
        if self.path.with_extension("db-wal").metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
            // A reader in the way only puts this off until the next write.
            let _ = self.within(Duration::ZERO, || self.sync());
        }
        Ok(())
    }

    /// For what can be put off, and so waits only this long for another process.
    pub fn within(
        &self,
        patience: Duration,
        work: impl FnOnce() -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        self.connection()?.busy_timeout(patience)?;
        let outcome = work();
        self.connection()?.busy_timeout(PATIENCE).and(outcome)
    }

    /// Makes all that was committed survive a power cut.
    pub fn sync(&self) -> rusqlite::Result<()> {
        self.connection()?.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
    }
}

pub fn failure(path: &Path, error: &rusqlite::Error) -> Failure {
    use rusqlite::ErrorCode::{
        DatabaseBusy, DatabaseCorrupt, DiskFull, NotADatabase, SystemIoFailure,
    };
    let message = format!("cannot use the journal {}: {error}", path.display());
    match error.sqlite_error_code() {
        Some(DatabaseCorrupt | NotADatabase) => Failure::invalid(message).hint(
            "Move that file away and run `cub reconcile`, which rebuilds what it can from the forensics",
        ),
        Some(DatabaseBusy) => Failure::conflict(message)
            .hint("Each worktree has a `cubd`. Look for a suspended one with `ps x`, resume or end it, and try again"),
        Some(DiskFull | SystemIoFailure) => Failure::other(message)
            .hint("No space left on the disk is the usual cause. Free some, and try again"),
        _ => Failure::other(message),
    }
}

fn connect(path: &Path, mode: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, mode | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(48);
    // The log's files must stay, since a reader in a sandbox cannot make them.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY;",
    )?;
    Ok(connection)
}

/// The file appears whole. A project that began without git brings its journal along.
fn create(path: &Path, without_git: &Path) -> Result<()> {
    let _lock = FileLock::acquire(&path.with_extension("lock"))?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("draft");
    // SQLite would take a log that is left from a deleted journal for this one's.
    [&draft, path].into_iter().for_each(remove_with_log);
    let is_moved = without_git.exists();
    let fill = || {
        if is_moved {
            let old = connect(without_git, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            old.execute("VACUUM INTO ?", [draft.to_string_lossy()])?;
        }
        let connection = Connection::open(&draft)?;
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;")?;
        if !is_moved {
            create_tables(&connection)?;
        }
        connection.execute_batch("PRAGMA journal_mode = WAL")
    };
    fill().map_err(|error| failure(path, &error))?;
    disk::sync(fs_err::File::open(&draft)?.file())?;
    disk::rename(&draft, path)?;
    if is_moved {
        remove_with_log(without_git);
    }
    Ok(())
}

fn remove_with_log(path: &Path) {
    let extension = path.extension().unwrap_or_default().display();
    for ending in ["", "-wal", "-shm"] {
        let _ = disk::remove_file(&path.with_extension(format!("{extension}{ending}")));
    }
}

fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    let tables = TABLES.map(|(name, _, columns)| format!("CREATE TABLE {name} ({columns});"));
    let tables = tables.concat();
    connection.execute_batch(&format!(
        "BEGIN; {tables} {INDEXES} PRAGMA user_version = {VERSION}; COMMIT"
    ))
}

/// Each table's name then stands for its rows in the file and those added since, together.
fn overlaid(existing: Option<&PathBuf>) -> rusqlite::Result<Connection> {
    let connection = match existing {
        Some(path) => connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?,
        None => Connection::open_in_memory().and_then(|it| create_tables(&it).map(|()| it))?,
    };
    for (name, key, columns) in TABLES {
        connection.execute_batch(&format!(
            "CREATE TEMP TABLE new_{name} ({columns});
             CREATE TEMP VIEW {name} AS SELECT * FROM new_{name} UNION ALL
             SELECT * FROM main.{name} WHERE ({key}) NOT IN (SELECT {key} FROM new_{name});"
        ))?;
    }
    // One view of the file throughout, so that no later row in it takes the number of one of ours.
    connection.execute_batch("BEGIN; SELECT count(*) FROM main.sums;")?;
    Ok(connection)
}

fn check_version(connection: &Connection, path: &Path) -> Result<()> {
    let version: u32 = (connection.pragma_query_value(None, "user_version", |row| row.get(0)))
        .map_err(|error| failure(path, &error))?;
    if version > VERSION {
        return Err(Failure::conflict(format!("a newer cub wrote {}", path.display()))
            .hint("Upgrade cub. Nothing was changed"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_be_put_off_does_not_wait_for_a_writer() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        let database = Database::writable(&path, &folder.path().join("none")).unwrap();
        let patience = || database.value::<u32>("PRAGMA busy_timeout", []).unwrap();
        let frozen = Connection::open(&path).unwrap();
        frozen.execute_batch("BEGIN IMMEDIATE").unwrap();
        let mut seen = None;
        let write = || {
            seen = Some(patience());
            database.transaction(|_| panic!("the other has the lock"))
        };
        assert!(database.within(Duration::ZERO, write).is_err());
        assert_eq!((seen, patience()), (Some(0), 10_000));
    }
}
