//! Sessions that work in several worktrees, as when a subagent gets one of its own.
//!
//! A session has one transcript, so a checkout that saw only some of its claims would charge their
//! calls to other tasks. Each checkout that it visits therefore keeps a copy of all its events.

use std::path::Path;

use super::event::Event;
use super::forensics::{Forensics, project_file};
use crate::Project;

/// The other worktrees that have forensics under `key`.
pub fn visited(project: &Project, key: &str) -> Vec<Project> {
    let others = project.siblings().into_iter().map(|sibling| Project::new(sibling.store));
    others.filter(|other| Forensics::with_key(other, key.to_owned()).size() > 0).collect()
}

/// Gives a session that is new to this checkout the history that it has in the others.
pub fn join(project: &Project, forensics: &Forensics) {
    if forensics.is_known() {
        return;
    }
    let others = visited(project, &forensics.key);
    let copies = others.iter().map(|other| Forensics::with_key(other, forensics.key.clone()));
    if let Some(Ok(history)) = copies.max_by_key(Forensics::size).map(|fullest| fullest.read()) {
        copy(&history, forensics);
    }
}

/// Copies new events to the other worktrees that their session has visited.
pub fn share(project: &Project, key: &str, events: &[Event]) {
    for other in visited(project, key) {
        copy(events, &Forensics::with_key(&other, key.to_owned()));
    }
}

fn copy(events: &[Event], to: &Forensics) {
    // Each worktree has a reflog of its own.
    let copy = |event: &Event| Event { elsewhere: true, last_commit: None, ..event.clone() };
    // A sandbox may forbid this, which must not cost the event itself.
    if let Err(failure) = to.append_here(&events.iter().map(copy).collect::<Vec<_>>()) {
        tracing::debug!(%failure, "a worktree lacks some events");
    }
}

/// `path` from the root of the worktree that holds it. One worktree can be inside another.
pub fn checkout_file(project: &Project, path: &Path) -> Option<String> {
    let stores = project.siblings().into_iter().map(|sibling| sibling.store);
    let holders =
        stores.chain([project.store().clone()]).filter(|store| path.starts_with(store.root()));
    match holders.max_by_key(|store| store.root().components().count()) {
        Some(store) => project_file(&Project::new(store), path),
        None => project_file(project, path),
    }
}
