//! Where the other tools keep their lists.

use std::path::{Path, PathBuf};

use cub_proto::v1::BacklogFormat;
use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::base::files::paths_in;

const DEEPEST: usize = 6;

/// Files, and Backlog.md's folder. It reads none of them.
pub fn in_project(root: &Path) -> Vec<(BacklogFormat, PathBuf)> {
    use BacklogFormat::{BacklogMd, Kiro, OpenSpec, SpecKit, TaskMaster, Todo};
    let features = [
        (SpecKit, "specs"),
        (SpecKit, ".specify/specs"),
        (OpenSpec, "openspec/changes"),
        (OpenSpec, "openspec/changes/archive"),
        (Kiro, ".kiro/specs"),
    ];
    let features = features.into_iter().flat_map(|(format, folder)| {
        paths_in(&root.join(folder)).sorted().map(move |feature| (format, feature.join("tasks.md")))
    });
    // Some file systems would find one file under both of its spellings.
    let todo =
        ["TODO.md", "todo.md"].map(|name| root.join(name)).into_iter().find(|it| it.is_file());
    let task_master = (TaskMaster, root.join(".taskmaster/tasks/tasks.json"));
    let files = features.chain([task_master]).chain(todo.map(|path| (Todo, path)));
    let folders = ["backlog", ".backlog"].map(|name| root.join(name)).into_iter();
    let folders = folders.filter(|folder| folder.join("tasks").is_dir());
    let found = files.filter(|(_, path)| path.is_file()).chain(folders.map(|it| (BacklogMd, it)));
    // A clone's symlink could bring any file of the user's into a tracked backlog.
    let is_inside = |path: &Path| {
        path.canonicalize()
            .ok()
            .zip(root.canonicalize().ok())
            .is_some_and(|(it, root)| it.starts_with(root))
    };
    found.filter(|(_, path)| is_inside(path)).collect()
}

/// The files at or beneath `path` that may be lists.
pub fn files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let known = in_project(path);
    if !known.is_empty() {
        return known.iter().flat_map(|(_, path)| beneath(path)).collect();
    }
    beneath(path)
}

pub fn is_named_as_list(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["tasks.md", "tasks.json", "todo.md"].contains(&&*name)
}

/// As Backlog.md names the file of one task.
pub fn is_named_as_task(name: &str) -> bool {
    regex::regex!(r"(?:^|/)[A-Za-z]+-[0-9.]+ - [^/]*$").is_match(name)
}

fn beneath(top: &Path) -> Vec<PathBuf> {
    let is_wanted = |entry: &DirEntry| {
        let (name, folder) = (entry.file_name(), entry.path().parent().unwrap_or(top));
        let is_among = |names: &[&str]| names.iter().any(|it| name == *it);
        // The other documents of a feature have boxes too, and Backlog.md's archive is abandoned work.
        let is_aside = (folder.join("tasks.md").is_file() && name != "tasks.md")
            || (folder.join("tasks").is_dir()
                && is_among(&["archive", "docs", "decisions", "milestones"]));
        entry.depth() == 0
            || !(is_aside || is_among(&[".git", ".cub", "node_modules", "target", "templates"]))
    };
    let entries = WalkDir::new(top).max_depth(DEEPEST).sort_by_file_name().into_iter();
    let files = entries
        .filter_entry(is_wanted)
        .flatten()
        .filter(|it| it.depth() == 0 || it.file_type().is_file());
    let is_list = |path: &PathBuf| {
        path.is_file()
            && (path.ends_with("tasks.json")
                || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")))
    };
    files.map(DirEntry::into_path).filter(is_list).collect()
}
