//! Fixes what a merge leaves behind: conflict markers and lines with one id where it ran without
//! the driver, and the ledger entry of a task that got a new id.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::Result;
use cub_proto::v1::{FileAction, FileChange};
use itertools::Itertools;

use super::keyed::{self, Key};
use super::renumbered::Renumbered;
use super::{Kind, Versions, markers};
use crate::base::{Project, files};
use crate::model::json::{self, Object};
use crate::model::task::{Task, Tasks};
use crate::store::tasks::{deleted, text_of};

/// The files that [`fix`] would rewrite, from the project's root, each with a problem such as
/// "conflict markers from line 7".
pub fn find(project: &Project) -> Vec<(String, String)> {
    let renumbered = Renumbered::read(project);
    let damage = |(path, kind): (PathBuf, Kind)| {
        let text = files::read_text(&path).ok()??;
        let stray = renumbered.stray(&path, &text).map(|stray| stray.problem());
        Some((project.relative(&path), stray.or_else(|| problem(kind, &text))?))
    };
    merged_files(project).filter_map(damage).collect()
}

/// Resolves each file as the driver would have. What it was is kept under `local/repaired/`.
/// A file that cannot be resolved is reported as kept.
pub fn fix(project: &Project) -> Result<Vec<FileChange>> {
    let lock = project.lock()?;
    let mut changes = Vec::new();
    // Read at the first ledger entry, by when the task file is resolved.
    let renumbered = LazyCell::new(|| Renumbered::read(project));
    for (path, kind) in merged_files(project) {
        let Some(bytes) = files::read_optional(&path)? else { continue };
        let text = text_of(&bytes);
        let keep_a_copy = || {
            let inside = path.strip_prefix(project.store().path()).unwrap_or(&path);
            files::write_atomic(&project.store().local().join("repaired").join(inside), &bytes)
        };
        if kind == Kind::LedgerEntry
            && let Some(stray) = renumbered.stray(&path, &text)
        {
            keep_a_copy()?;
            let moved = format!("moved {}", stray.problem());
            stray.move_from(project, &lock, &path)?;
            changes.push(project.file_change(&path, FileAction::Updated, &moved));
            continue;
        }
        let Some(problem) = problem(kind, &text) else { continue };
        let mut decisions = vec![format!("resolved {problem}")];
        changes.push(match resolve(project, &path, kind, &text, &mut decisions) {
            Ok(resolved) => {
                keep_a_copy()?;
                files::write_atomic(&path, resolved.as_bytes())?;
                project.file_change(&path, FileAction::Updated, &decisions.join("; "))
            }
            Err(failure) => project.file_change(&path, FileAction::Kept, &failure.with_hints()),
        });
    }
    Ok(changes)
}

/// The tasks that were deleted and not changed since, and yet are here, as after a union merge.
/// They are not removed unasked: the driver keeps a task that another branch changed before then.
pub fn back_from_deletion<'a>(project: &Project, tasks: &'a Tasks) -> Vec<&'a str> {
    let deletions = deleted::read(project).unwrap_or_default();
    let is_back = |task: &&Task| deleted::covers(&deletions, &task.id, task.details().updated_at);
    let deleted = tasks.iter().filter(|task| deletions.contains_key(&task.id));
    deleted.filter(is_back).map(|task| task.id.as_str()).collect()
}

/// The deleted tasks come first, since resolving the task file reads them.
fn merged_files(project: &Project) -> impl Iterator<Item = (PathBuf, Kind)> {
    let inside = |folder| files::paths_in(&project.path(folder));
    let epics = inside("ledger/by-epic").map(|epic| epic.join("entry.json"));
    let entries = inside("ledger/by-task").chain(epics).sorted();
    let single = [
        "deleted.jsonl",
        "tasks.jsonl",
        "learned-routes.md",
        "branches.json",
        "ledger/index.jsonl",
    ];
    let paths = single.map(|name| project.path(name)).into_iter().chain(entries);
    paths.filter_map(|path| Kind::of(&path).map(|kind| (path, kind)))
}

fn problem(kind: Kind, text: &str) -> Option<String> {
    if let Some(line) = markers::first(text) {
        return Some(format!("conflict markers from line {line}"));
    }
    let mut seen = HashSet::new();
    let mut records =
        text.lines().zip(1..).take_while(|_| matches!(kind, Kind::Tasks | Kind::Records));
    records.find_map(|(line, number)| match keyed::key(line) {
        _ if line.starts_with("=======") => Some(format!("a conflict marker on line {number}")),
        Key::Id(id) if !seen.insert(id.clone()) => {
            Some(format!("duplicate lines, the first for {id} on line {number}"))
        }
        _ => None,
    })
}

fn resolve(
    project: &Project,
    path: &Path,
    kind: Kind,
    text: &str,
    decisions: &mut Vec<String>,
) -> Result<String> {
    let deletions = deleted::read(project)?;
    let was_deleted = |id: &str, line: &str| {
        let task: Object = serde_json::from_str(line).unwrap_or_default();
        deleted::covers(&deletions, id, json::time(&task, "updated_at"))
    };
    match markers::split(text) {
        Ok(Some(mut sides)) => {
            sides.base = unmerged_base(project, path)?.or(sides.base);
            // With no base, only the time tells a deleted task from one that the other side added.
            let has_base = sides.base.is_some();
            let was_deleted = |_, id: &str, line: &str| !has_base && was_deleted(id, line);
            kind.merge(sides.as_deref(), &was_deleted, decisions)
        }
        Err(failure) if !matches!(kind, Kind::Tasks | Kind::Records) => Err(failure),
        _ => {
            let texts = Versions { base: None, ours: &*markers::strip(text), theirs: "" };
            kind.merge(texts, &|_, _, _| false, decisions)
        }
    }
}

/// The common ancestor's version, while git still counts the file as conflicted.
fn unmerged_base(project: &Project, path: &Path) -> Result<Option<String>> {
    let file = format!("./{}", project.relative(path));
    project.repository().map_or(Ok(None), |_| project.git().text_in(":1", &file))
}
