//! Adds what the project's configuration lacks.

use std::path::Path;

use cub_proto::v1::{FileAction, FileChange, InitProjectRequest};
use cub_proto::{Failure, Result};
use serde_json::{Map, Value, json};

use crate::base::Project;
use crate::base::config::{FORMAT_VERSION, project_file};
use crate::base::files::{jsonc, read_text, write_if_changed};
use crate::services::backlog::prefix_from_name;
use crate::services::checks;

/// What the flags ask for.
pub struct Wishes {
    project_id: Option<String>,
    backend: Option<&'static str>,
}

impl Wishes {
    pub fn of(request: &InitProjectRequest) -> Result<Self> {
        let backend = match request.backend.to_lowercase().as_str() {
            "" => None,
            "jsonl" | "json" | "prd" => Some("jsonl"),
            "both" => Some("both"),
            other => {
                return Err(Failure::usage(format!("the backend {other} was dropped: tasks are always kept in .cub/tasks.jsonl"))
                    .hint("Run `cub init`, then `cub import`. With `--backend both`, cub also reports where beads differs"));
            }
        };
        Ok(Self {
            project_id: Some(request.project_id.clone()).filter(|id| !id.is_empty()),
            backend,
        })
    }
}

pub fn complete(project: &Project, wishes: &Wishes) -> Result<FileChange> {
    let (path, before) = project_file(project.store())?;
    let mut values = before.clone();
    values.entry("project_id").or_insert_with(|| prefix_from_name(&project.name()).into());
    values.entry("format_version").or_insert(FORMAT_VERSION.into());
    // Left out, the Python cub would take a .beads folder as the backlog.
    values.entry("backend").or_insert(json!({ "mode": "jsonl" }));
    if let Some(id) = &wishes.project_id {
        values["project_id"] = id.as_str().into();
    }
    if let Some(mode) = wishes.backend {
        match values["backend"].as_object_mut() {
            Some(backend) => drop(backend.insert("mode".to_owned(), mode.into())),
            None => values["backend"] = json!({ "mode": mode }),
        }
    }
    let mut added = Vec::new();
    if !values.contains_key("checks") {
        let checks = checks::propose_checks(project.root());
        if !checks.is_empty() {
            added.push(format!("the checks {}", Vec::from_iter(checks.keys().cloned()).join(", ")));
            values.insert("checks".to_owned(), json!(checks));
        }
    }
    if fill_in_setup(project, &mut values) {
        added.insert(0, "a setup command".to_owned());
    }
    let detail = match added.join(" and ") {
        added if added.is_empty() => "settings".to_owned(),
        added => format!("settings, with {added}"),
    };
    let action = if values == before { FileAction::Unchanged } else { write(&path, &values)? };
    Ok(project.file_change(&path, action, &detail))
}

/// Writes the proposed `setup`, unless the project has one.
pub fn add_setup(project: &Project) -> Result<()> {
    let (path, mut values) = project_file(project.store())?;
    if fill_in_setup(project, &mut values) {
        write(&path, &values)?;
    }
    Ok(())
}

/// An empty `setup` is the user's choice of none.
fn fill_in_setup(project: &Project, values: &mut Map<String, Value>) -> bool {
    let is_unset = values.get("setup").is_none_or(Value::is_null);
    let Some(proposal) = is_unset.then(|| checks::propose_setup(project.root())).flatten() else {
        return false;
    };
    values.insert("setup".to_owned(), proposal.command.into());
    true
}

fn write(path: &Path, values: &Map<String, Value>) -> Result<FileAction> {
    let text = jsonc::rewrite(&read_text(path)?.unwrap_or_default(), values).map_err(|error| {
        Failure::invalid(format!("cannot read {}: {error}", path.display())).hint("Fix that line")
    })?;
    write_if_changed(path, text.as_bytes())
}
