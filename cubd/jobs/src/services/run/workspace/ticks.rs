//! The ticks that closes have left in other tools' checklists, which are committed with the records.

use std::collections::HashSet;
use std::path::PathBuf;

use cub_proto::Result;
use itertools::Itertools;

use super::Checkout;
use crate::base::files::read_optional;
use crate::base::git::Change;
use crate::model::task::Tasks;
use crate::model::task::origin::Origin;
use crate::store::boxes::{has_only_ticks, newly_ticked};
use crate::store::tasks::{FILE_NAME, TaskFile};

impl Checkout {
    /// The tasks whose boxes are ticked between two commits, in any of `files`.
    pub fn ticked_between(
        &self,
        tasks: &Tasks,
        files: &[PathBuf],
        commits: [&str; 2],
    ) -> Result<Vec<String>> {
        let mut ticked = Vec::new();
        for list in lists_of(tasks).filter(|list| files.iter().any(|file| file.ends_with(list))) {
            let path = self.layout.project.join(&list);
            let [old, new] =
                commits.map(|commit| self.git.file_in(commit, &path.to_string_lossy()));
            ticked.extend(newly_ticked(
                tasks,
                &list,
                &old?.unwrap_or_default(),
                &new?.unwrap_or_default(),
            ));
        }
        Ok(ticked)
    }

    /// The changed files that have nothing else new. One with an edit of the user's stays theirs.
    pub(super) fn ticked_lists(&self, changes: &[Change]) -> Result<HashSet<PathBuf>> {
        let edited = changes.iter().filter(|it| !it.untracked && !it.unmerged);
        let edited = Vec::from_iter(edited.filter(|it| self.layout.is_work(&it.path)));
        let mut ticked = HashSet::new();
        let Some(store) = self.layout.store.as_ref().filter(|_| !edited.is_empty()) else {
            return Ok(ticked);
        };
        let top = self.git.folder();
        let file = read_optional(&top.join(store).join(FILE_NAME))?.unwrap_or_default();
        let tasks = TaskFile::parse(file.into()).tasks;
        let lists: HashSet<String> = lists_of(&tasks).collect();
        for Change { path, .. } in edited {
            let name = path.strip_prefix(&self.layout.project).unwrap_or(path).to_string_lossy();
            if lists.contains(&*name)
                && let Some(old) = self.git.file_in("HEAD", &path.to_string_lossy())?
                && let Ok(Some(new)) = read_optional(&top.join(path))
                && has_only_ticks(&tasks, &name, &old, &new)
            {
                ticked.insert(path.clone());
            }
        }
        Ok(ticked)
    }
}

/// The files in which tasks have boxes.
fn lists_of(tasks: &Tasks) -> impl Iterator<Item = String> {
    let origins = tasks.iter().filter_map(Origin::of).filter(|origin| origin.has_box);
    origins.map(|origin| origin.list).unique()
}
