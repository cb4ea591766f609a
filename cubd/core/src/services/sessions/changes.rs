//! Asks git which files have changes that are not committed.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use jiff::Timestamp;

use super::commits::MOST_FILES;
use crate::base::Project;
use crate::base::git::or_log;
use crate::model::event::{Event, Kind};

/// Those of the files that a session wrote which git shows as changed. Without git, all of them.
pub fn uncommitted(project: &Project, events: &[Event]) -> Vec<String> {
    let mut written = written(events);
    if let Some(changed) = (!written.is_empty()).then(|| changed(project)).flatten() {
        written.retain(|file| changed.contains(*file));
    }
    written.into_iter().cloned().collect()
}

/// The changed files that were written after `since` by no tool that names its files: by a
/// formatter, say, or by `sed`.
pub fn changed_unseen(project: &Project, events: &[Event], since: Timestamp) -> Vec<String> {
    let written = written(events);
    let is_new = |file: &String| {
        let modified =
            project.root().join(file).symlink_metadata().and_then(|file| file.modified());
        modified.ok().and_then(|modified| Timestamp::try_from(modified).ok()) >= Some(since)
    };
    let changed = changed(project).unwrap_or_default().into_iter();
    changed.filter(|file| !written.contains(file) && is_new(file)).take(MOST_FILES).collect()
}

fn written(events: &[Event]) -> IndexSet<&String> {
    let files = events.iter().filter_map(|event| match &event.kind {
        Kind::FileWrite { file_path, .. } => Some(file_path),
        _ => None,
    });
    files.collect()
}

fn changed(project: &Project) -> Option<BTreeSet<String>> {
    let worktree = project.repository()?.worktree;
    let status = or_log(project.git().status_with("--no-renames --untracked-files=all", &["."]))?;
    let files = status.changes.iter().filter(|change| !change.nested);
    Some(files.filter_map(|change| project.own_file(&worktree.join(&change.path))).collect())
}
