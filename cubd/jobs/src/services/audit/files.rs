//! Chooses and reads the files that an audit looks at.

use std::path::Path;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::base::{Project, files};

/// A larger file is data or generated.
const MAX_BYTES: u64 = 2 << 20;
/// Other people's code and cub's own records, even where git tracks them.
const NEVER: [&str; 6] = [".git", ".cub", ".beads", "node_modules", "vendor", "third_party"];
/// Without git to say what is ignored, these and hidden folders are taken to be.
const USUALLY_IGNORED: [&str; 6] = ["target", "build", "dist", "venv", "__pycache__", "coverage"];

/// Paths from the project's root, sorted: what git tracks or would track.
pub fn list(project: &Project, warnings: &mut Vec<String>) -> Vec<String> {
    let listed = project.repository().and_then(|_| {
        let listed = project.git().ask("ls-files -z --cached --others --exclude-standard", &[]);
        let warn = |why| warnings.push(format!("files that git ignores were read too: {why}"));
        listed.map_err(warn).ok()
    });
    // A repository further up, such as one of dotfiles, may ignore the whole project.
    let paths = match listed.filter(|listed| !listed.is_empty()) {
        Some(listed) => listed.split_terminator('\0').map(str::to_owned).collect(),
        None => walk(project),
    };
    let is_ours =
        |path: &String| !path.split('/').any(|it| NEVER.contains(&it)) && !path.contains(".min.");
    paths.into_iter().filter(is_ours).sorted().dedup().collect()
}

fn walk(project: &Project) -> Vec<String> {
    let is_ignored = |entry: &DirEntry| {
        let name = &*entry.file_name().to_string_lossy();
        entry.file_type().is_dir()
            && (name.starts_with('.') || NEVER.contains(&name) || USUALLY_IGNORED.contains(&name))
    };
    let entries = WalkDir::new(project.root()).min_depth(1).into_iter();
    let entries = entries.filter_entry(|entry| !is_ignored(entry)).flatten();
    entries.filter(|it| !it.file_type().is_dir()).map(|it| project.relative(it.path())).collect()
}

/// `None` for what is missing, unreadable, huge or not text.
pub fn read_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.len() <= MAX_BYTES)?;
    files::read_text(path).ok()?.filter(|text| !text.contains('\0'))
}

pub fn is_markdown(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["md", "markdown", "mdx"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}
