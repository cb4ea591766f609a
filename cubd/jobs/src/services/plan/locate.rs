//! Works out which plan or spec a user means.

use std::path::{Path, PathBuf};

use cub_proto::v1::{Caller, PlanRequest};
use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::folder::{Folder, plans_folder};
use super::specs;
use crate::base::Project;

const LONGEST_SLUG: usize = 80;
/// File names that say nothing, so that the folder's name is the better one.
const GENERIC_NAMES: [&str; 7] =
    ["spec", "readme", "index", "plan", "itemized-plan", "tasks", "todo"];

/// An existing file or folder, from where the caller stands or else from the project's root.
pub fn path(project: &Project, caller: &Caller, typed: &str) -> Option<PathBuf> {
    let starts =
        [Path::new(&caller.cwd), project.root()].into_iter().filter(|start| start.is_absolute());
    let found =
        starts.map(|start| start.join(typed)).find(|path| !typed.is_empty() && path.exists())?;
    // A path within the project keeps its spelling, since `plans` may be a link to somewhere else.
    let is_plain = found.starts_with(project.root()) && !found.iter().any(|part| part == "..");
    if is_plain { Some(found.components().collect()) } else { found.canonicalize().ok() }
}

/// A plan by its folder's name, or by the names that the Python cub keeps in `plan.json`.
pub fn by_name(project: &Project, name: &str) -> Option<Folder> {
    let mut all = Folder::all_with_loose(project);
    let exact = all.iter().position(|folder| folder.slug == name);
    let is_alias = |folder: &Folder| {
        let names = [&folder.slug, folder.text("slug"), folder.text("plan_id")];
        names.iter().any(|known| known.eq_ignore_ascii_case(name))
    };
    let at = exact.or_else(|| all.iter().position(is_alias)).filter(|_| !name.is_empty())?;
    Some(all.swap_remove(at))
}

/// The plan that a request names, which need not exist yet, and the spec that it names.
pub fn plan(project: &Project, request: &PlanRequest) -> Result<(Folder, Option<PathBuf>)> {
    let caller = request.caller.clone().unwrap_or_default();
    let at_path = |typed: &str| path(project, &caller, typed);
    let existing = |typed: &str| {
        let folder = at_path(typed).and_then(|path| Folder::of_document(&path).or(Some(path)));
        let named = by_name(project, typed).map(|folder| folder.path);
        named.into_iter().chain(folder).find(|path| Folder::is_at(path))
    };
    let spec = |typed: &str| {
        at_path(typed).filter(|path| path.is_file()).or_else(|| specs::named(project, typed))
    };

    let (folder, spec) = match (request.target.as_str(), request.spec.as_str()) {
        ("", "") => {
            let newest = Folder::all(project).into_iter().next().ok_or_else(|| {
                Failure::not_found("there are no plans yet")
                    .hint("Start one with `cub plan run SPEC`")
            })?;
            (newest.path, None)
        }
        (typed, "") | ("", typed) => match (existing(typed), spec(typed)) {
            (Some(folder), _) => (folder, None),
            (None, Some(spec)) => (folder_for_spec(project, &spec)?, Some(spec)),
            _ if request.target.is_empty() || typed.contains('/') || typed.ends_with(".md") => {
                return Err(no_spec(project, typed));
            }
            _ => (new_folder(project, typed)?, None),
        },
        (name, typed) => {
            let spec = spec(typed).ok_or_else(|| no_spec(project, typed))?;
            (existing(name).map_or_else(|| new_folder(project, name), Ok)?, Some(spec))
        }
    };
    Ok((Folder::open(&folder)?, spec))
}

fn folder_for_spec(project: &Project, spec: &Path) -> Result<PathBuf> {
    let is_its = |folder: &Folder| folder.spec(project).as_deref() == Some(spec);
    if let Some(folder) = Folder::all(project).into_iter().find(is_its) {
        return Ok(folder.path);
    }
    let path = new_folder(project, &name_of(project, spec))?;
    let Some(other) = Folder::open(&path)?.spec(project) else { return Ok(path) };
    let [path, other] = [path, other].map(|path| project.relative(&path));
    Err(Failure::conflict(format!("{path} is already the plan of {other}"))
        .hint("Give this plan another name with --slug"))
}

/// What to call the plan of a spec or of a loose plan file.
pub fn name_of(project: &Project, file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_own = |folder: &&Path| {
        *folder != project.root() && !folder.ends_with("specs") && !folder.ends_with("plans")
    };
    let folder = file.parent().filter(is_own).and_then(Path::file_name);
    match folder.filter(|_| GENERIC_NAMES.contains(&stem.to_lowercase().as_str())) {
        Some(folder) => folder.to_string_lossy().into_owned(),
        None => stem.into_owned(),
    }
}

/// A name that is safe as a folder, a label and a word in a shell.
pub fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).join("-").chars().take(LONGEST_SLUG).collect()
}

fn new_folder(project: &Project, name: &str) -> Result<PathBuf> {
    match slug(name) {
        slug if slug.is_empty() => Err(Failure::usage(format!("{name:?} cannot name a plan"))
            .hint("Use letters, digits and hyphens")),
        slug => Ok(plans_folder(project).join(slug)),
    }
}

fn no_spec(project: &Project, typed: &str) -> Failure {
    let specs = specs::all(project);
    let failure = Failure::not_found(format!("there is no spec or plan named {typed}"));
    suggest(failure, typed, specs.iter().map(|spec| project.relative(spec)))
}

pub fn no_plan(project: &Project, typed: &str) -> Failure {
    let what = if typed.contains('/') || typed.ends_with(".md") { "file" } else { "plan" };
    let failure = Failure::not_found(format!("there is no {what} named {typed}"));
    let others = Folder::all_with_loose(project).into_iter().map(|folder| folder.slug);
    suggest(failure, typed, others.filter(|slug| slug != typed))
}

fn suggest(failure: Failure, typed: &str, known: impl Iterator<Item = String>) -> Failure {
    let likeness = |name: &str| {
        if name.contains(typed) { 1.0 } else { strsim::normalized_damerau_levenshtein(name, typed) }
    };
    let near = known.filter(|name| likeness(name) > 0.6);
    match near.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => failure.hint(format!("Did you mean {nearest}?")),
        None => failure.hint("`cub plan list` shows the plans, and the specs that have none"),
    }
}
