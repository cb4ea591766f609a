//! The tasks that a commit holds, and those that a switch of branches would leave behind.

use std::collections::HashSet;
use std::path::Path;

use cub_proto::{Failure, Result};

use crate::base::git::Git;
use crate::model::task::{Field, Record};
use crate::store::tasks::FILE_NAME;

/// `store` is from the top of the checkout, or `None` if it lies outside.
pub fn tasks_in(git: &Git, store: Option<&Path>, commit: &str) -> Result<Vec<Record>> {
    let Some(store) = store else { return Ok(Vec::new()) };
    let text = git.text_in(commit, &store.join(FILE_NAME).to_string_lossy())?.unwrap_or_default();
    Ok(text.lines().filter_map(|line| Record::parse(line).ok()).collect())
}

#[derive(Default)]
pub struct Lacking {
    /// Committed here, and not there. What is not committed goes along, or git refuses to switch.
    pub ids: Vec<String>,
    /// The other has no task at all.
    pub is_everything: bool,
    /// The branch or commit that is checked out.
    pub here: String,
    there: String,
}

impl Lacking {
    /// Nothing, for a name that git does not know.
    pub fn on(git: &Git, store: Option<&Path>, there: &str) -> Result<Self> {
        let Some(tip) = git.resolve(there)? else { return Ok(Self::default()) };
        let id = |task: Record| task.text(Field::Id);
        let theirs: HashSet<String> = tasks_in(git, store, &tip)?.into_iter().map(id).collect();
        let ours = tasks_in(git, store, "HEAD")?.into_iter().map(id);
        Ok(Self {
            ids: ours.filter(|id| !theirs.contains(id)).collect(),
            is_everything: theirs.is_empty(),
            here: git.head_name()?,
            there: there.to_owned(),
        })
    }

    pub fn refusal(&self, what: &str) -> Failure {
        Failure::conflict(format!("{} lacks {what}, which {} has", self.there, self.here))
    }
}
