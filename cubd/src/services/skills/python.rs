//! Recognises the skills that the Python cub installed.

use std::path::PathBuf;

use crate::agents::SKILLS_FOLDER;
use crate::base::Project;

const NAMES: [&str; 16] = [
    "architect",
    "audit",
    "capture",
    "doctor",
    "itemize",
    "ledger",
    "orient",
    "plan",
    "run",
    "spec",
    "spec-to-issues",
    "stage",
    "status",
    "suggest",
    "tasks",
    "triage",
];

/// Its `cub:NAME.md` files, which answer to the same slash commands as ours, or call commands
/// that only it has.
pub fn skills(project: &Project) -> Vec<PathBuf> {
    let paths = NAMES.map(|name| project.root().join(SKILLS_FOLDER).join(format!("cub:{name}.md")));
    paths.into_iter().filter(|path| path.is_file()).collect()
}

pub fn is_router(text: &str) -> bool {
    text.trim_start().starts_with("# Cub: Natural Language Router")
}
