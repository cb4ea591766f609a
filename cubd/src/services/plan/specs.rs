//! The Markdown files under `specs/`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::v1::Caller;

use crate::base::{Project, clock};
use crate::model::task::links;
use crate::services::backlog;

/// The folders to which the Python cub moves a spec that needs no plan any more.
const FINISHED: [&str; 6] = ["staged", "implementing", "released", "completed", "done", "archived"];

pub fn all(project: &Project) -> Vec<PathBuf> {
    let mut specs = Vec::new();
    let mut folders = vec![project.root().join("specs")];
    while let Some(folder) = folders.pop() {
        for entry in fs_err::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                specs.push(path);
            }
        }
    }
    specs.sort();
    specs
}

/// The spec with this file name, with or without `.md`.
pub fn named(project: &Project, name: &str) -> Option<PathBuf> {
    if name.is_empty() {
        return None;
    }
    all(project)
        .into_iter()
        .find(|spec| spec.ends_with(name) || spec.with_extension("").ends_with(name))
}

pub fn wants_plan(project: &Project, spec: &Path) -> bool {
    let inside = spec.strip_prefix(project.root()).unwrap_or(spec);
    let stem = spec.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    !["readme", "index", "template"].contains(&stem.trim_start_matches('_'))
        && !inside.iter().any(|part| FINISHED.iter().any(|finished| part == *finished))
}

/// The files that tasks name as their plan or their spec, from the project's root.
pub fn with_tasks(project: &Project) -> HashSet<String> {
    let Ok(backlog) = backlog::load(project, &Caller::default(), clock::now()) else {
        return HashSet::new();
    };
    let staged = backlog.all().filter(|task| task.label_value(links::LABEL_PREFIX).is_some());
    let links = staged.map(|task| links::read(&task.details().description));
    links.flat_map(|links| [links.plan, links.spec]).flatten().collect()
}
