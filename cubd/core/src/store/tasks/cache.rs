//! Keeps the parsed task file in step with the one on disk.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use cub_proto::{Failure, Result};
use itertools::Either;

use super::{MAX_FILE_BYTES, TaskFile};
use crate::base::files::{Draft, Stamp, read_stamped};
use crate::base::locked;

const BUFFER_BYTES: usize = 256 << 10;
const LARGE_FILE_BYTES: u64 = 1 << 20;

/// The file, and its stamp once that can be trusted.
#[derive(Default)]
pub struct TaskFileCache(Mutex<Option<(Arc<TaskFile>, Option<Stamp>)>>);

impl TaskFileCache {
    /// The file as it is now; the same `Arc` while it is unchanged. `before_parsing` lets the
    /// caller drop what it built on the old one, so that two backlogs are not in memory at once.
    pub fn get(&self, path: &Path, before_parsing: impl FnOnce()) -> Result<Arc<TaskFile>> {
        let mut slot = locked(&self.0);
        let moment = SystemTime::now();
        let stamp = Stamp::of(path)?;
        let size = stamp.map_or(0, |stamp| stamp.size);
        if size > MAX_FILE_BYTES {
            return Err(Failure::invalid(format!(
                "{} is over the limit of 1 GiB for a task file",
                path.display()
            ))
            .hint("Move old closed tasks to another file, or restore it from git"));
        }
        if let Some((file, known)) = &mut *slot
            && (stamp.is_some() && *known == stamp || has_content(path, size, file))
        {
            *known = stamp.filter(|it| *known == stamp || it.is_settled_at(moment));
            return Ok(Arc::clone(file));
        }
        *slot = None;
        before_parsing();
        let (bytes, stamp) = read_stamped(path)?;
        let file = Arc::new(TaskFile::parse(bytes.into()));
        *slot = Some((Arc::clone(&file), stamp));
        Ok(file)
    }

    pub fn is_empty(&self) -> bool {
        locked(&self.0).is_none()
    }

    /// The stamp that vouches for `file`, if there is one yet.
    pub fn stamp_of(&self, file: &Arc<TaskFile>) -> Option<Stamp> {
        locked(&self.0).as_ref().filter(|(known, _)| Arc::ptr_eq(known, file))?.1
    }

    /// Replaces the file with the draft of `file`, unless its stamp is no longer `expected`.
    pub fn save(
        &self,
        path: &Path,
        file: &Arc<TaskFile>,
        draft: Draft,
        expected: Option<Stamp>,
    ) -> Result<()> {
        // Freeing a large file takes a quarter as long as writing it, and falls to whoever lets go
        // of it last. That need not be the rename, which the caller waits for.
        let is_large = expected.is_some_and(|stamp| stamp.size > LARGE_FILE_BYTES);
        let old = is_large.then(|| std::fs::File::open(path));
        // Editors and git take no lock of ours. Looking after the slow sync leaves them the
        // narrowest window in which an edit could be undone.
        if Stamp::of(path).ok() != Some(expected) {
            return Err(Failure::other(format!(
                "cannot write {}: another program changed it meanwhile",
                path.display()
            ))
            .hint("Run the command again"));
        }
        let stamp = draft.publish_stamped()?;
        if let Some(old) = old {
            let _ = std::thread::Builder::new().spawn(move || drop(old));
        }
        *locked(&self.0) = Some((Arc::clone(file), stamp));
        Ok(())
    }
}

impl TaskFile {
    pub fn draft(&self, path: &Path) -> Result<Draft> {
        Draft::write(path, |temporary| {
            let mut writer = BufWriter::with_capacity(BUFFER_BYTES, temporary);
            self.chunks().try_for_each(|chunk| writer.write_all(chunk))?;
            writer.flush()
        })
    }
}

/// Compares without a second copy in memory.
fn has_content(path: &Path, size: u64, file: &TaskFile) -> bool {
    let chunks = || match &file.unconverted {
        Some(bytes) => Either::Left(std::iter::once(&bytes[..])),
        None => Either::Right(file.chunks()),
    };
    let compare = || -> io::Result<bool> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, std::fs::File::open(path)?);
        for mut chunk in chunks() {
            while !chunk.is_empty() {
                let found = reader.fill_buf()?;
                let length = found.len().min(chunk.len());
                if length == 0 || found[..length] != chunk[..length] {
                    return Ok(false);
                }
                reader.consume(length);
                chunk = &chunk[length..];
            }
        }
        Ok(reader.fill_buf()?.is_empty())
    };
    chunks().map(|chunk| chunk.len() as u64).sum::<u64>() == size
        && size > 0
        && compare().unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_of_the_same_size_straight_after_a_write_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        let (path, cache) = (folder.path().join("tasks.jsonl"), TaskFileCache::default());
        let line = |title| format!(r#"{{"id":"a","title":"{title}"}}"#);
        let file = Arc::new(TaskFile::parse(line("old").into()));
        for _ in 0..50 {
            let stamp = Stamp::of(&path).unwrap();
            cache.save(&path, &file, file.draft(&path).unwrap(), stamp).unwrap();
            assert!(Arc::ptr_eq(&cache.get(&path, || ()).unwrap(), &file));
            std::fs::write(&path, line("new")).unwrap();
            assert_eq!(cache.get(&path, || ()).unwrap().tasks[0].record().to_line(), line("new"));
        }
    }

    #[test]
    fn an_outside_edit_during_a_write_is_not_undone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tasks.jsonl");
        std::fs::write(&path, "before").unwrap();
        let stamp = Stamp::of(&path).unwrap();
        let file = Arc::new(TaskFile::parse("ours".into()));
        let draft = file.draft(&path).unwrap();

        std::fs::write(&path, "an editor's").unwrap();

        assert!(TaskFileCache::default().save(&path, &file, draft, stamp).is_err());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "an editor's");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
