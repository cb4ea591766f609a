//! `ledger/forensics/<session>.jsonl`: what a session did, one event a line, only ever added to.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use cub_proto::{Failure, Result, disk};
use jiff::Timestamp;

use super::event::{Event, Kind};
use super::{live, worktrees};
use crate::files::{append_line, read_text};
use crate::ledger::file_stem;
use crate::{Project, secrets};

const FOLDER: &str = "ledger/forensics";
/// An event that is delivered twice comes again soon. Reading drops any repeat that is older.
const RECENT_BYTES: u64 = 32 << 10;

/// One session's file.
pub struct Forensics<'a> {
    project: &'a Project,
    /// Names this session's files, here and in `local/`.
    pub key: String,
}

impl<'a> Forensics<'a> {
    pub fn of(project: &'a Project, session_id: &str) -> Self {
        Self { project, key: file_stem(session_id) }
    }

    pub fn with_key(project: &'a Project, key: String) -> Self {
        Self { project, key }
    }

    /// Every session that is not archived, by key.
    pub fn all(project: &'a Project) -> Vec<Self> {
        let names = std::fs::read_dir(project.path(FOLDER))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        let mut keys: Vec<String> = names
            .filter_map(|name| Some(name.to_str()?.strip_suffix(".jsonl")?.to_owned()))
            .collect();
        keys.sort();
        keys.into_iter().map(|key| Self { project, key }).collect()
    }

    pub fn path(&self) -> PathBuf {
        self.project.path(FOLDER).join(format!("{}.jsonl", self.key))
    }

    fn archived_path(&self) -> PathBuf {
        self.project.path(FOLDER).join(format!("archive/{}.jsonl", self.key))
    }

    /// This session's file in a folder of `local/`.
    pub fn local_path(&self, folder: &str) -> PathBuf {
        self.project.store().local().join(folder).join(format!("{}.json", self.key))
    }

    pub fn size(&self) -> u64 {
        self.path().metadata().map_or(0, |file| file.len())
    }

    pub fn written_at(&self) -> Option<Timestamp> {
        self.path().metadata().ok()?.modified().ok()?.try_into().ok()
    }

    /// Whether this checkout has seen the session, even long ago.
    pub fn is_known(&self) -> bool {
        self.path().exists() || self.archived_path().exists()
    }

    /// Its events in order of time, each once. A line that is no event is passed over.
    pub fn read(&self) -> Result<Vec<Event>> {
        let mut seen = HashSet::new();
        let mut events = read_events(&self.path())?;
        events.retain(|event| {
            // One shell line can both claim and close a task, and then binds each.
            let bound = match event.kind {
                Kind::TaskBind { of, .. } => Some(of),
                _ => None,
            };
            let kind = std::mem::discriminant(&event.kind);
            let identity = || (event.event_id.clone(), kind, event.kind.summary(), bound);
            event.event_id.is_empty() || seen.insert(identity())
        });
        events.sort_by_key(|event| event.timestamp);
        Ok(events)
    }

    pub fn has_lately_seen(&self, event_id: &str) -> bool {
        let size = self.size();
        let mut recent = vec![0; size.min(RECENT_BYTES) as usize];
        let read = File::open(self.path())
            .and_then(|file| file.read_exact_at(&mut recent, size.saturating_sub(RECENT_BYTES)));
        let needle = format!("\"event_id\":{}", serde_json::Value::from(event_id));
        let whole_lines = &recent[..memchr::memrchr(b'\n', &recent).unwrap_or(0)];
        read.is_ok() && memchr::memmem::find(whole_lines, needle.as_bytes()).is_some()
    }

    /// Adds events here and in the session's other worktrees.
    pub fn append(&self, events: &[Event]) -> Result<()> {
        if !events.is_empty() {
            worktrees::join(self.project, self);
            self.append_here(events)?;
            worktrees::share(self.project, &self.key, events);
        }
        Ok(())
    }

    /// Adds events in one write, and has the session's figures follow.
    pub fn append_here(&self, events: &[Event]) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        // First, since it fails if the store is gone and appending would bring it back.
        self.project.store().create_local()?;
        if !self.path().exists() && self.archived_path().exists() {
            disk::rename(&self.archived_path(), &self.path())?;
        }
        append_line(&self.path(), &to_lines(events)?)?;
        live::follow(self)
    }

    /// Returns false if the archive has a file of that name already.
    pub fn archive(&self) -> Result<bool> {
        if self.archived_path().exists() {
            return Ok(false);
        }
        disk::create_dir_all(&self.project.path(FOLDER).join("archive"))?;
        disk::rename(&self.path(), &self.archived_path())?;
        Ok(true)
    }
}

pub fn read_events(path: &Path) -> Result<Vec<Event>> {
    Ok(read_text(path)?.unwrap_or_default().lines().filter_map(Event::parse).collect())
}

/// Without the last newline.
pub fn to_lines(events: &[Event]) -> Result<String> {
    let line = |event| serde_json::to_value(event).map(|it| secrets::clean_prose(it).to_string());
    let lines: Result<Vec<String>, _> = events.iter().map(line).collect();
    Ok(lines.map_err(|error| Failure::other(error.to_string()))?.join("\n"))
}

/// `path` from the project's root, if it names a file of the project and not of its store.
/// A relative one starts at the root.
pub fn project_file(project: &Project, path: &Path) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in project.root().join(path).components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    if !plain.starts_with(project.root()) {
        // The agent may have reached the project through a symlink, and the file may be gone.
        let (folder, real) =
            plain.ancestors().find_map(|folder| Some((folder, folder.canonicalize().ok()?)))?;
        plain = real.components().chain(plain.strip_prefix(folder).ok()?.components()).collect();
    }
    let relative = plain.strip_prefix(project.root()).ok()?;
    let is_ours = plain.starts_with(project.store().path()) || relative.starts_with(".git");
    Some(relative.to_string_lossy().into_owned())
        .filter(|relative| !is_ours && !relative.is_empty())
}
