//! What is on disk about an attempt while it is under way, so that the next run can finish it
//! if this one is killed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cub_proto::v1::Task;
use cub_proto::{Result, disk};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::RunFolder;
use super::verdict::NotDone;
use super::workspace::Place;
use crate::base::Project;
use crate::base::files::{paths_in, read_optional, write_atomic_unsynced};
use crate::model::cost::Spend;
use crate::model::ledger::{Attempt, Commit, Verdict, Verification};
use crate::services::branches::slug;
use crate::store::ledger::tracked_entry;

const ENDING: &str = ".attempt.json";
/// Ends the name of the folder with an attempt's files that git could not keep.
pub const KEPT_ENDING: &str = ".kept";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct AttemptState {
    pub task_id: String,
    /// Its place in the run, from 1.
    pub serial: usize,
    /// Its place among the task's attempts, from 1.
    pub number: u32,
    pub started_at: Timestamp,
    /// Spent waiting for the gate or a rate limit, which is not the task's time.
    #[serde(default)]
    pub waited: Duration,
    #[serde(default)]
    pub run_branch: String,
    pub harness: String,
    pub model: String,
    pub session_id: String,
    pub spend: Spend,
    pub place: Option<Place>,
    pub verification: Option<Verification>,
    #[serde(default)]
    pub verdict: Option<Verdict>,
    /// Set once the work is on the run's branch. Only the close is then left to do.
    pub landed: Option<Landed>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Landed {
    pub reason: String,
    pub commits: Vec<Commit>,
    pub files: Vec<String>,
}

impl AttemptState {
    /// One of the attempt's files in the run's folder.
    pub fn file(&self, folder: &RunFolder, ending: &str) -> PathBuf {
        folder.path.join(format!("{:03}-{}{ending}", self.serial, slug(&self.task_id)))
    }

    /// The name for a branch that holds the attempt's changes.
    pub fn branch(&self) -> String {
        format!("cub/{}-attempt-{}", slug(&self.task_id), self.number)
    }

    /// Matches that branch of any attempt at the task, whichever name was free for it.
    pub fn branch_pattern(&self) -> String {
        format!("cub?{}-attempt-*", slug(&self.task_id))
    }

    /// Takes the place of a task that has been deleted since.
    pub fn stand_in(&self) -> Task {
        Task { id: self.task_id.clone(), title: self.task_id.clone(), ..Task::default() }
    }

    /// The attempt as the ledger keeps it. Without `not_done`, it closed its task.
    pub fn for_ledger(
        &self,
        run_id: &str,
        not_done: Option<&NotDone>,
        ended_at: Timestamp,
    ) -> Attempt {
        let attempt = Attempt {
            run_id: run_id.to_owned(),
            started_at: Some(self.started_at.into()),
            completed_at: Some(ended_at.into()),
            duration_seconds: self.seconds(ended_at).round() as u64,
            branch: self.run_branch.clone(),
            harness: self.harness.clone(),
            model: self.model.clone(),
            session_id: Some(self.session_id.clone()).filter(|id| !id.is_empty()),
            success: not_done.is_none(),
            error_category: not_done.map(|not_done| not_done.cause.category().to_owned()),
            error_summary: not_done.map(|not_done| not_done.reason.clone()),
            files: self.landed.iter().flat_map(|landed| landed.files.clone()).collect(),
            verdict: self.verdict.clone(),
            ..Attempt::default()
        };
        attempt.with_spend(self.spend.clone())
    }

    pub fn is_in_ledger(&self, project: &Project, run_id: &str) -> bool {
        let attempt = self.for_ledger(run_id, None, self.started_at);
        let entry = tracked_entry(project, &self.task_id).ok().flatten();
        entry.is_some_and(|entry| entry.attempts.iter().any(|known| known.is_same_as(&attempt)))
    }

    pub fn seconds(&self, ended_at: Timestamp) -> f64 {
        (ended_at.duration_since(self.started_at).as_secs_f64() - self.waited.as_secs_f64())
            .max(0.0)
    }

    pub fn save(&self, folder: &RunFolder) -> Result<()> {
        save(&self.file(folder, ENDING), self)
    }

    pub fn discard(&self, folder: &RunFolder) {
        let _ = disk::remove_file(&self.file(folder, ENDING));
    }

    pub fn all_in(folder: &RunFolder) -> Vec<Self> {
        let is_state = |path: &PathBuf| path.to_string_lossy().ends_with(ENDING);
        paths_in(&folder.path).filter(is_state).filter_map(|path| load(&path)).collect()
    }
}

/// For the runner's own notes under `local/`.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomic_unsynced(path, &serde_json::to_vec(value).map_err(std::io::Error::from)?)
}

/// `None` for a note that is missing or damaged.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&read_optional(path).ok()??).ok()
}
