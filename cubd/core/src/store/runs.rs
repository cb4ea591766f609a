//! A run's folder under `local/runs/`, which is how other processes see it and stop it.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use cub_proto::v1::{ListRunsRequest, RunEvent, RunState, RunStatus};
use cub_proto::{Failure, Result, Store, disk};
use prost::Message;

use crate::base::files::{FileLock, read_optional, write_atomic_unsynced};
use crate::base::{Order, Project};

/// How far a run has been asked to stop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    #[default]
    No,
    AfterTasks,
    Now,
}

#[derive(Debug, Clone)]
pub struct RunFolder {
    pub id: String,
    pub path: PathBuf,
}

impl RunFolder {
    fn parent(store: &Store) -> PathBuf {
        store.local().join("runs")
    }

    pub fn in_store(store: &Store, id: &str) -> Self {
        Self { id: id.to_owned(), path: Self::parent(store).join(id) }
    }

    pub fn named(project: &Project, id: &str) -> Self {
        Self::in_store(project.store(), id)
    }

    pub fn all(project: &Project) -> Vec<Self> {
        let entries =
            fs_err::read_dir(Self::parent(project.store())).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| Self::named(project, &entry.file_name().to_string_lossy())).collect()
    }

    /// The run with this id, or for none the newest live run, or else the newest.
    pub fn find(project: &Project, id: &str) -> Result<Self> {
        let request = ListRunsRequest { run_id: id.to_owned(), past: 1 };
        let newest = list(project, &request)?.into_iter().next();
        let newest = newest.ok_or_else(|| {
            Failure::not_found("there has been no run yet").hint("Start one with `cub run`")
        })?;
        Ok(Self::named(project, &newest.id))
    }

    /// Locked for as long as the run lives. Its claims live by the same lock.
    pub fn lock_file(&self) -> PathBuf {
        self.path.join("lock")
    }

    /// Creates the folder if needed, and takes its lock.
    pub fn lock(&self, project: &Project) -> Result<FileLock> {
        project.store().create_local()?;
        disk::create_dir_all(&self.path)?;
        FileLock::acquire(&self.lock_file())
    }

    /// Holds the tag by which its processes are found.
    pub fn tag_file(&self) -> PathBuf {
        self.path.join("tag.json")
    }

    /// Exists if its agents work in the checkout itself.
    pub fn in_place_file(&self) -> PathBuf {
        self.path.join("in-place")
    }

    pub fn events_file(&self) -> PathBuf {
        self.path.join("events.pb")
    }

    /// Holds the last message of its latest agent on the task.
    pub fn last_words_file(&self, task_id: &str) -> PathBuf {
        self.path.join(format!("{}.last-words", super::ledger::file_stem(task_id)))
    }

    pub fn is_live(&self) -> bool {
        FileLock::is_held(&self.lock_file())
    }

    pub fn write_status(&self, status: &RunStatus) -> Result<()> {
        write_atomic_unsynced(&self.path.join("status.pb"), &status.encode_to_vec())
    }

    pub fn status(&self) -> Option<RunStatus> {
        // The lock first: a run that ends between the two looks must not seem to have died.
        let live = self.is_live();
        let bytes = read_optional(&self.path.join("status.pb")).ok()??;
        let mut status = RunStatus::decode(&*bytes).ok().filter(|status| status.id == self.id)?;
        match status.state() {
            RunState::Finished => {}
            _ if !live => status.set_state(RunState::Died),
            _ if self.asked_stop() != Stop::No => status.set_state(RunState::Stopping),
            _ => {}
        }
        Some(status)
    }

    fn stop_file(&self, stop: Stop) -> PathBuf {
        self.path.join(if stop == Stop::Now { "stop-now" } else { "stop" })
    }

    /// A file, not a signal: process ids mean nothing across sandboxes.
    pub fn ask_stop(&self, stop: Stop) -> Result<()> {
        disk::write(&self.stop_file(stop), "")
    }

    pub fn clear_stop(&self) {
        let _ = disk::remove_file(&self.stop_file(Stop::Now));
    }

    pub fn asked_stop(&self) -> Stop {
        [Stop::Now, Stop::AfterTasks]
            .into_iter()
            .find(|&stop| self.stop_file(stop).exists())
            .unwrap_or(Stop::No)
    }

    /// The events from `offset` on, which it moves past them. A torn last event waits for later.
    pub fn events_since(&self, offset: &mut u64) -> Result<Vec<RunEvent>> {
        let bytes = read_from(&self.events_file(), *offset)?;
        let (mut rest, mut events) = (&bytes[..], Vec::new());
        let mut ahead = rest;
        while let Ok(event) = RunEvent::decode_length_delimited(&mut ahead) {
            events.push(event);
            rest = ahead;
        }
        *offset += (bytes.len() - rest.len()) as u64;
        Ok(events)
    }
}

fn read_from(path: &Path, offset: u64) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (fs_err::File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Live runs, then the others, each newest first.
pub fn list(project: &Project, request: &ListRunsRequest) -> Result<Vec<RunStatus>> {
    let wanted = |folder: &&RunFolder| request.run_id.is_empty() || folder.id == request.run_id;
    let mut runs: Vec<RunStatus> =
        RunFolder::all(project).iter().filter(wanted).filter_map(RunFolder::status).collect();
    if !request.run_id.is_empty() {
        return if runs.is_empty() {
            Err(Failure::not_found(format!("there is no run named {:?}", request.run_id))
                .hint("List the runs with `cub run status --all`"))
        } else {
            Ok(runs)
        };
    }
    let is_live = |run: &RunStatus| matches!(run.state(), RunState::Running | RunState::Stopping);
    runs.order_by_key(|run| {
        (is_live(run), run.started_at.map(|at| (at.seconds, at.nanos)), run.id.clone())
    });
    runs.reverse();
    runs.truncate(runs.iter().filter(|run| is_live(run)).count() + request.past as usize);
    Ok(runs)
}

/// Asks the named run, or every live one, to stop. Returns those that were live.
pub fn stop(project: &Project, id: &str, now: bool) -> Result<Vec<String>> {
    let mut folders =
        if id.is_empty() { RunFolder::all(project) } else { vec![RunFolder::find(project, id)?] };
    folders.retain(RunFolder::is_live);
    for folder in &folders {
        folder.ask_stop(if now { Stop::Now } else { Stop::AfterTasks })?;
    }
    Ok(folders.into_iter().map(|folder| folder.id).collect())
}
