//! `.cub/branches.json`: which branch belongs to which epic.

use std::path::PathBuf;

use cub_proto::{Failure, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Project;
use crate::files::{parse_json, read_text, write_atomic};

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
        let mut binding = Self {
            epic_id: epic_id.to_owned(),
            branch_name: branch.to_owned(),
            base_branch: Some(base.to_owned()),
            created_at: Some(crate::clock::format(now)),
            ..Self::default()
        };
        binding.set_status("active");
        binding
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

/// The bindings. Until cub has written its own file, they are those of the Python cub.
pub fn load(project: &Project) -> Result<Vec<Binding>> {
    Ok(read(project)?.bindings.unwrap_or_default())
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
    let mut bindings: Vec<Binding> = Vec::new();
    for path in &older {
        let Some(text) = filled(path)? else { continue };
        let file: Option<File> = serde_saphyr::from_str(&text).map_err(|error| {
            Failure::invalid(format!(
                "{} is not a list of bindings: {error}",
                project.relative(path)
            ))
            .hint("Mend it, or move it away and bind the branches again with `cub branch`")
        })?;
        for binding in file.and_then(|file| file.bindings).unwrap_or_default() {
            if !bindings.iter().any(|known| known.epic_id == binding.epic_id) {
                bindings.push(binding);
            }
        }
    }
    Ok(File { bindings: Some(bindings), ..File::default() })
}

/// Changes the bindings under the store's lock. Nothing is written if nothing changed.
pub(super) fn edit<T>(
    project: &Project,
    change: impl FnOnce(&mut Vec<Binding>) -> Result<T>,
) -> Result<T> {
    let _lock = project.lock()?;
    let mut file = read(project)?;
    let bindings = file.bindings.get_or_insert_default();
    let before = bindings.clone();
    let result = change(bindings)?;
    if *bindings != before {
        let text = serde_json::to_string_pretty(&file).map_err(std::io::Error::from)? + "\n";
        write_atomic(&path(project), text.as_bytes())?;
    }
    Ok(result)
}
