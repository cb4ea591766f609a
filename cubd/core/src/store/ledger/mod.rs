//! The tracked entries in `ledger/by-task/`. The Python cub's shape of them ends here.

mod changes;
pub mod figures;
mod file;
mod folder;
pub mod index;
mod merge;
mod row;
pub mod summary;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cub_proto::v1::FileAction;
use cub_proto::{Failure, Result};

pub use changes::uncommitted;
pub use folder::{Contents, file_stem};
pub use merge::merge_entries;
pub use row::{Row, day_text};

use self::file::File;
use self::folder::Folder;
use crate::base::Project;
use crate::base::files::{read_optional, write_atomic};
use crate::base::project::WriteLock;
use crate::model::digest::digest;
use crate::model::ledger::Entry;

const FOLDER: &str = "ledger/by-task";

fn usual_path(project: &Project, id: &str) -> PathBuf {
    project.path(FOLDER).join(folder::file_name(id))
}

/// Where the entry is, or would be. On a disk that ignores case, as most Macs have, its usual name
/// can be taken by an id that differs only in case.
pub fn path_of(project: &Project, id: &str) -> PathBuf {
    let usual = usual_path(project, id);
    let spare = usual.with_extension(format!("~{}.json", digest(&[id])));
    let is_twins = |entry: Entry| entry.id != id && entry.id.eq_ignore_ascii_case(id);
    if spare.exists() || load(&usual).is_ok_and(|it| it.is_some_and(is_twins)) {
        spare
    } else {
        usual
    }
}

pub fn parse_entry(bytes: &[u8]) -> Result<Entry, String> {
    File::parse(bytes).map(Entry::from)
}

fn load_file(path: &Path) -> Result<Option<File>> {
    read_optional(path)?.map(|bytes| File::parse(&bytes)).transpose().map_err(|problem| {
        Failure::invalid(format!("cannot read {}: {problem}", path.display()))
            .hint("Fix that file or restore it from git, then run `cub reconcile`")
    })
}

/// The entry in a file, if there is such a file.
pub fn load(path: &Path) -> Result<Option<Entry>> {
    Ok(load_file(path)?.map(Entry::from))
}

/// The entry as this branch has it.
pub fn tracked_entry(project: &Project, id: &str) -> Result<Option<Entry>> {
    load(&path_of(project, id))
}

/// Rewrites an entry if `edit` changes it, and says whether it did. Without the lock it only says.
/// A file that cannot be read is never overwritten.
pub fn change(
    project: &Project,
    lock: Option<&WriteLock>,
    id: &str,
    edit: impl FnOnce(Option<Entry>) -> Option<Entry>,
) -> Result<FileAction> {
    let path = path_of(project, id);
    let file = load_file(&path)?;
    let before = file.clone().map(Entry::from);
    let Some(after) = edit(before.clone()).filter(|after| before.as_ref() != Some(after)) else {
        return Ok(FileAction::Unchanged);
    };
    if let Some(lock) = lock {
        write_atomic(&path, &file.unwrap_or_else(File::blank).to_bytes(after.clone()))?;
        if let Err(failure) = index::put(project, lock, after) {
            tracing::warn!(%failure, "the ledger's index is behind");
        }
    }
    Ok(if before.is_some() { FileAction::Updated } else { FileAction::Created })
}

pub fn tracked(project: &Project) -> Arc<Contents<Row>> {
    let parse = |path: &Path, bytes: &[u8]| Ok(Row::new(path.to_owned(), parse_entry(bytes)?));
    project.cache::<Folder<Row>>().read(&project.path(FOLDER), parse)
}

/// The tracked entries whose rows pass `test`. A copy under another name is none.
pub fn tracked_where(project: &Project, test: impl Fn(&Row) -> bool) -> Vec<Entry> {
    let rows = tracked(project);
    let wanted = rows.items.iter().filter(|row| test(row) && row.path == path_of(project, &row.id));
    wanted.filter_map(|row| load(&row.path).ok()?).collect()
}

/// A copy of an entry's file, such as an editor or a sync tool leaves, counts for nothing.
pub fn by_id<'a>(project: &Project, rows: &'a Contents<Row>) -> HashMap<&'a str, Arc<Row>> {
    let mut by_id = HashMap::<&str, Arc<Row>>::with_capacity(rows.items.len());
    for row in &rows.items {
        let kept = by_id.entry(&row.id).or_insert_with(|| Arc::clone(row));
        if !Arc::ptr_eq(kept, row) && row.path == path_of(project, &row.id) {
            *kept = Arc::clone(row);
        }
    }
    by_id
}
