//! The project's files that go into a prompt.

use std::path::Path;

use serde::Serialize;

use crate::agents::{self, Harness};
use crate::base::files::read_text;
use crate::services::install::section::without_section;

const MAX_BYTES: usize = 16_000;
/// The Python cub's place for instructions to a run.
const RUN_INSTRUCTIONS: &str = ".cub/runloop.md";

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Document {
    path: String,
    text: String,
}

/// A file within the project. A task's text names it, so it may not lead anywhere else.
pub fn read(root: &Path, path: &str) -> Option<Document> {
    let real = root
        .join(path)
        .canonicalize()
        .ok()
        .filter(|real| real.starts_with(root) && real.is_file())?;
    // The section that cub manages is about claiming tasks, which a run does for the agent.
    let mut text = without_section(&read_text(&real).ok()??).trim().to_owned();
    if text.len() > MAX_BYTES {
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        text.push_str(&format!("\n[Read {path} for the rest.]"));
    }
    (!text.is_empty()).then(|| Document { path: path.to_owned(), text })
}

/// The project's instructions that the harness will not load by itself when it starts in `folder`.
pub fn instructions(harness: &Harness, root: &Path, folder: &Path) -> Vec<Document> {
    let own = harness.instruction_files.iter().find(|name| folder.join(name).exists());
    let loaded =
        own.and_then(|name| read(folder, name)).map(|document| document.text).unwrap_or_default();
    let mut missing: Vec<Document> = Vec::new();
    let names = agents::instruction_files().into_iter().chain([RUN_INSTRUCTIONS]);
    for document in names.filter_map(|name| read(root, name)) {
        let imports = |text: &str| {
            text.lines().any(|line| line.trim().strip_prefix('@') == Some(&document.path))
        };
        let only_imports =
            document.text.lines().all(|line| line.starts_with('@') || line.trim().is_empty());
        let known = document.text == loaded
            || imports(&loaded)
            || missing.iter().any(|other| other.text == document.text);
        if !known && !only_imports {
            missing.push(document);
        }
    }
    missing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(harness: &str, files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        files.iter().for_each(|(name, text)| fs_err::write(root.join(name), text).unwrap());
        instructions(Harness::named(harness).unwrap(), &root, &root)
            .into_iter()
            .map(|document| document.path)
            .collect()
    }

    #[test]
    fn only_what_the_harness_would_miss_is_included_and_only_once() {
        let both = [("CLAUDE.md", "Use tabs."), ("AGENTS.md", "Use spaces.")];
        assert_eq!(paths("claude", &both), ["AGENTS.md"]);
        assert_eq!(paths("codex", &both), ["CLAUDE.md"]);
        assert_eq!(
            paths("gemini", &[("CLAUDE.md", "Same."), ("AGENTS.md", "Same.")]),
            ["AGENTS.md"]
        );
        let imported = [("CLAUDE.md", "@AGENTS.md"), ("AGENTS.md", "Use spaces.")];
        assert!(paths("claude", &imported).is_empty() && paths("codex", &imported).is_empty());
    }

    #[test]
    fn a_path_cannot_leave_the_project() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        fs_err::create_dir(&root).unwrap();
        fs_err::write(folder.path().join("diary"), "private").unwrap();
        assert_eq!(read(&root, "../diary"), None);
    }
}
