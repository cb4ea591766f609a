//! `.cub/branches.json`: which branch belongs to which epic.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cub_proto::{Failure, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::Project;
use crate::base::files::{self, parse_json, read_text, write_atomic};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub epic_id: String,
    pub branch_name: String,
    base_branch: Option<String>,
    status: Option<String>,
    pub created_at: Option<String>,
    pub pr_number: Option<u64>,
    merged: Option<bool>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

impl Binding {
    pub const STATUSES: [&str; 3] = ["active", "merged", "closed"];

    pub fn new(epic_id: &str, branch: &str, base: &str, now: jiff::Timestamp) -> Self {
        Self {
            epic_id: epic_id.to_owned(),
            branch_name: branch.to_owned(),
            base_branch: Some(base.to_owned()),
            status: Some("active".to_owned()),
            created_at: Some(crate::base::clock::format(now)),
            merged: Some(false),
            ..Self::default()
        }
    }

    pub fn base(&self) -> &str {
        self.base_branch.as_deref().map(str::trim).filter(|base| !base.is_empty()).unwrap_or("main")
    }

    /// One of [`Self::STATUSES`].
    pub fn status(&self) -> &'static str {
        let stored = self.status.as_deref().unwrap_or_default();
        let known = Self::STATUSES.into_iter().find(|status| stored.eq_ignore_ascii_case(status));
        if self.merged == Some(true) { "merged" } else { known.unwrap_or("active") }
    }

    pub fn is_active(&self) -> bool {
        self.status() == "active"
    }

    /// Tells it from an earlier or a later binding of the same two.
    fn key(&self) -> String {
        let created_at = self.created_at.as_deref().unwrap_or("");
        format!("{} {} {created_at}", self.epic_id, self.branch_name)
    }

    pub(super) fn set_request(&mut self, number: Option<u64>, base: &str) {
        (self.pr_number, self.base_branch) = (number, Some(base.to_owned()));
    }

    pub(super) fn set_status(&mut self, status: &str) {
        self.status = Some(status.to_owned());
        self.merged = Some(status == "merged");
    }
}

#[derive(Default, Serialize, Deserialize)]
struct File {
    bindings: Option<Vec<Binding>>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

fn path(project: &Project) -> PathBuf {
    project.path("branches.json")
}

/// The file's path, if it has changes that are not committed.
pub(super) fn uncommitted(project: &Project) -> Result<Option<String>> {
    let file = project.relative(&path(project));
    Ok((!project.git().status_with("", &[&file])?.changes.is_empty()).then_some(file))
}

/// Local changes to bindings that are committed on other branches, by key. `None` is a removal.
type Notes = BTreeMap<String, Option<Binding>>;

fn notes_path(project: &Project) -> PathBuf {
    project.store().local().join("branches.json")
}

fn read_notes(project: &Project) -> Notes {
    files::read_json(&notes_path(project)).unwrap_or_default()
}

/// The bindings of this checkout, then those of unmerged branches. If there is no
/// `branches.json`, the Python cub's YAML files are read.
pub fn load(project: &Project) -> Result<Vec<Binding>> {
    let mut bindings = read(project)?.bindings.unwrap_or_default();
    add_unmerged(project, &read_notes(project), &mut bindings)?;
    Ok(bindings)
}

/// A binding is committed on its own branch, so until that is merged no other branch's file has it.
fn add_unmerged(project: &Project, notes: &Notes, bindings: &mut Vec<Binding>) -> Result<()> {
    for binding in bindings.iter_mut() {
        if let Some(Some(noted)) = notes.get(&binding.key())
            && binding.pr_number.is_none()
            && noted.pr_number.is_some()
        {
            binding.set_request(noted.pr_number, noted.base());
        }
    }
    for found in committed_on_their_branches(project)? {
        let is_known = bindings.iter().any(|known| {
            known.branch_name == found.branch_name
                || (known.epic_id == found.epic_id && known.is_active())
        });
        if !is_known {
            bindings.extend(notes.get(&found.key()).cloned().unwrap_or(Some(found)));
        }
    }
    Ok(())
}

/// The branch that was last committed to comes first.
fn committed_on_their_branches(project: &Project) -> Result<Vec<Binding>> {
    let (git, file) = (project.git(), project.relative(&path(project)));
    let listing = "for-each-ref --no-merged=HEAD --sort=-committerdate --count=200 --format=%(refname) refs/heads";
    let listed = project.repository().map(|_| git.unless_unknown(&["HEAD"], git.ask(listing, &[])));
    let branches = listed.transpose()?.unwrap_or_default();
    if branches.is_empty() {
        return Ok(Vec::new());
    }
    // One call prints every branch's file, each line after `BRANCH:FILE` and a NUL.
    let grep = "grep -z --no-color --no-line-number --no-column -e ^";
    let values = Vec::from_iter(branches.lines().chain(["--", &file]));
    let printed = git.ask_if(grep, &values)?.unwrap_or_default();
    let lines: Vec<_> = printed.lines().filter_map(|line| line.split_once('\0')).collect();
    let own_binding = |lines: &[(&str, &str)]| {
        let branch = lines[0].0.strip_prefix("refs/heads/")?.split(':').next()?;
        let text: String = lines.iter().map(|(_, line)| *line).collect();
        let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        file.bindings?.into_iter().find(|found| found.branch_name == branch && found.is_active())
    };
    Ok(lines.chunk_by(|a, b| a.0 == b.0).filter_map(own_binding).collect())
}

/// The epic's binding, unless that is merged or closed.
pub fn active_for(project: &Project, epic_id: &str) -> Result<Option<Binding>> {
    Ok(load(project)?.into_iter().find(|binding| binding.epic_id == epic_id && binding.is_active()))
}

fn read(project: &Project) -> Result<File> {
    let filled = |path| Ok::<_, Failure>(read_text(path)?.filter(|text| !text.trim().is_empty()));
    let own = path(project);
    if let Some(text) = filled(&own)? {
        return parse_json(&own, &text);
    }
    let older = [project.path("branches.yaml"), project.root().join(".beads/branches.yaml")];
    let mut bindings = Vec::new();
    for path in &older {
        let Some(text) = filled(path)? else { continue };
        let file: Option<File> = serde_saphyr::from_str(&text).map_err(|error| {
            let path = project.relative(path);
            Failure::invalid(format!("{path} is not a list of bindings: {error}"))
                .hint("Fix it, or move it away and bind the branches again with `cub branch`")
        })?;
        bindings.extend(file.and_then(|file| file.bindings).unwrap_or_default());
    }
    let bindings = bindings.into_iter().unique_by(|binding| binding.epic_id.clone()).collect();
    Ok(File { bindings: Some(bindings), ..File::default() })
}

/// Changes the bindings under the store's lock. Nothing is written if nothing changed.
pub(super) fn edit<T>(
    project: &Project,
    change: impl FnOnce(&mut Vec<Binding>) -> Result<T>,
) -> Result<T> {
    let _lock = project.lock()?;
    let mut file = read(project)?;
    let (mut notes, mut bindings) = (read_notes(project), file.bindings.take().unwrap_or_default());
    let own = bindings.len();
    add_unmerged(project, &notes, &mut bindings)?;
    let (before, notes_before) = (bindings.clone(), notes.clone());
    let result = change(&mut bindings)?;

    for (place, old) in before.iter().enumerate() {
        let at = bindings.iter().position(|binding| binding.key() == old.key());
        // Another branch's binding stays out of this one's file, where it would stop their merge.
        if at.is_none() || place >= own {
            let new = at.map(|at| bindings.remove(at));
            notes.extend((new.as_ref() != Some(old)).then(|| (old.key(), new)));
        }
    }
    notes.retain(|key, note| note.is_some() || bindings.iter().all(|kept| kept.key() != *key));
    if notes != notes_before {
        write_json(&notes_path(project), &notes)?;
    }
    if bindings != before[..own] {
        write_json(&path(project), &File { bindings: Some(bindings), ..file })?;
    }
    Ok(result)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value).map_err(std::io::Error::from)? + "\n";
    write_atomic(path, text.as_bytes())
}
