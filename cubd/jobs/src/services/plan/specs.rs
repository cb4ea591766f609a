//! The Markdown files under `specs/`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::Result;
use cub_proto::v1::Caller;
use itertools::Itertools;
use walkdir::WalkDir;

use crate::base::{Project, clock};
use crate::model::task::{Task, links};
use crate::services::backlog;

/// The folders to which the Python cub moves a spec that needs no plan any more.
const FINISHED: [&str; 6] = ["staged", "implementing", "released", "completed", "done", "archived"];

pub fn all(project: &Project) -> Vec<PathBuf> {
    let entries = WalkDir::new(project.root().join("specs")).min_depth(1).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path());
    files.filter(|path| path.extension().is_some_and(|end| end == "md")).sorted().collect()
}

/// The spec with this file name, with or without `.md`.
pub fn named(project: &Project, name: &str) -> Option<PathBuf> {
    if name.is_empty() {
        return None;
    }
    all(project).into_iter().find(|it| it.ends_with(name) || it.with_extension("").ends_with(name))
}

pub fn wants_plan(project: &Project, spec: &Path) -> bool {
    let inside = spec.strip_prefix(project.root()).unwrap_or(spec);
    let stem = spec.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    !["readme", "index", "template"].contains(&stem.trim_start_matches('_'))
        && !inside.iter().any(|part| FINISHED.iter().any(|finished| part == *finished))
}

/// The files that tasks name as their plan or their spec, from the project's root.
pub fn with_tasks(project: &Project) -> HashSet<String> {
    let staged = staged(project, &Caller::default()).unwrap_or_default();
    staged.into_iter().flat_map(|(_, links)| [links.plan, links.spec]).flatten().collect()
}

/// For each task that a plan made, the plan's name and what the task links to.
pub fn staged(project: &Project, caller: &Caller) -> Result<Vec<(String, links::Links)>> {
    let read = |task: &Task| {
        let slug = task.label_value(links::LABEL_PREFIX)?.to_owned();
        Some((slug, links::read(&task.details().description)))
    };
    Ok(backlog::load(project, caller, clock::now())?.tasks().iter().filter_map(read).collect())
}
