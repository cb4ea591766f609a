//! What earlier attempts at a task leave for the next one.

use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};
use serde::{Deserialize, Serialize};

use super::attempt_state;
use super::verdict::Cause;
use crate::base::Project;
use crate::model::ledger::Attempt;
use crate::services::ledger;
use crate::store::ledger::file_stem;

/// How the last attempt ended. It stays out of git, since a check may print anything.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Previous {
    pub reason: String,
    pub output: String,
    /// The file with all of the output, if `output` is only its end.
    pub output_file: Option<String>,
    /// The branch with its changes.
    pub branch: Option<String>,
    /// The folder with those that git could not keep.
    pub moved_to: Option<String>,
    /// The next attempt starts from its work.
    pub sent_back: bool,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    /// How many attempts the task has used up, in any run.
    pub used: u32,
    /// Those of them that were not just unlucky in a merge.
    pub failures: usize,
    /// How often a reviewer has sent its work back since a person last had a say.
    pub refusals: usize,
    pub previous: Option<Previous>,
}

impl History {
    pub fn of(project: &Project, task_id: &str) -> Result<Self> {
        let entry = ledger::Ledger::current(project).entry(task_id)?;
        let attempts = entry.as_ref().map_or(&[][..], |entry| &entry.attempts);
        let counts = |attempt: &&Attempt| {
            attempt.error_category.as_deref().is_some_and(Cause::category_counts)
        };
        let last = attempts.last().filter(counts).and_then(|attempt| attempt.error_summary.clone());
        let from_ledger = last.map(|reason| Previous { reason, ..Previous::default() });
        let latest = attempts.iter().rev().take_while(|it| !it.is_decided() && !it.is_undecided());
        Ok(Self {
            refusals: latest
                .filter(|it| it.error_category.as_deref() == Some(Cause::Refused.category()))
                .count(),
            used: attempts.iter().filter(counts).count() as u32,
            failures: (attempts.iter().filter(counts))
                .filter(|it| it.error_category.as_deref() != Some(Cause::Conflict.category()))
                .count(),
            previous: attempt_state::load(&path(project, task_id))
                .map(Previous::still_there)
                .or(from_ledger),
        })
    }
}

impl Previous {
    /// Old runs' folders are removed.
    fn still_there(self) -> Self {
        let exists = |path: &String| Path::new(path).exists();
        Self {
            output_file: self.output_file.filter(exists),
            moved_to: self.moved_to.filter(exists),
            ..self
        }
    }

    pub fn leave(&self, project: &Project, task_id: &str) -> Result<()> {
        attempt_state::save(&path(project, task_id), self)
    }

    pub fn forget(project: &Project, task_id: &str) {
        let _ = disk::remove_file(&path(project, task_id));
    }
}

/// The end of what the last attempt's failed command printed, if this checkout has it.
pub fn last_output(project: &Project, task_id: &str) -> Result<String> {
    Ok(History::of(project, task_id)?.previous.unwrap_or_default().output)
}

fn path(project: &Project, task_id: &str) -> PathBuf {
    project.store().local().join("retries").join(format!("{}.json", file_stem(task_id)))
}
