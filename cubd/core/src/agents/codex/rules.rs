//! Codex has no list of commands: its sandbox allows any, offline and inside the given folders.
//! But a command that one of the user's `.rules` files allows runs outside the sandbox, and
//! choosing a sandbox drops the paths that the user's permission profile hides.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;

use cub_proto::{Failure, Result};
use toml::{Table, Value};

use crate::agents::reading::entries;
use crate::agents::{Job, Permissions};
use crate::base::files::read_text;

/// Codex lets no command out of a sandbox that hides a path. This one is nobody's file.
const NOWHERE: &str = "/dev/null/cub";

pub fn apply(job: &Job, command: &mut Command) -> Result<()> {
    let Permissions::Allow(allowed) = &job.permissions else {
        command.arg("--dangerously-bypass-approvals-and-sandbox");
        return Ok(());
    };
    let (sandbox, parent) = match allowed.only_reads {
        true => ("read-only", ":read-only"),
        false => ("workspace-write", ":workspace"),
    };
    let folders = settings_folders(job);
    let mut hidden = hidden_paths(&folders)?;
    if hidden.is_empty() && !has_restricting_rules(&folders) {
        // Unlike a profile, this keeps the user's `sandbox_workspace_write` settings.
        command.args(["--sandbox", sandbox, "--ignore-rules"]);
    } else {
        hidden.insert(NOWHERE.to_owned(), "deny".into());
        let hidden = Value::from(hidden);
        let profile = format!(r#"permissions.cub={{extends="{parent}",filesystem={hidden}}}"#);
        command.args(["-c", &profile, "-c", r#"default_permissions="cub""#]);
    }
    if let Some(store) = &job.store
        && (store.is_private() || !store.path().starts_with(&job.folder))
    {
        command.arg("--add-dir").arg(store.path());
    }
    Ok(())
}

/// The system's, the user's and the project's.
fn settings_folders(job: &Job) -> Vec<PathBuf> {
    let project = job.folder.ancestors().map(|folder| folder.join(".codex"));
    [PathBuf::from("/etc/codex")].into_iter().chain(super::home()).chain(project).collect()
}

/// The files are Starlark programs. One that names no restricting decision only allows.
fn has_restricting_rules(folders: &[PathBuf]) -> bool {
    let restricts =
        |text: String| ["forbidden", "prompt", "deny"].iter().any(|it| text.contains(it));
    (folders.iter().flat_map(|folder| entries(&folder.join("rules"))))
        .filter(|file| file.extension().is_some_and(|extension| extension == "rules"))
        .any(|file| std::fs::read_to_string(file).map_or(true, restricts))
}

/// What is denied by each profile that a settings file selects, and by those that it extends.
fn hidden_paths(folders: &[PathBuf]) -> Result<Table> {
    let mut layers = Vec::new();
    for file in folders.iter().map(|folder| folder.join("config.toml")) {
        let Some(text) = read_text(&file)? else { continue };
        layers.push(text.parse::<Table>().map_err(|error| {
            Failure::invalid(format!("cannot read {}: {}", file.display(), error.message()))
                .hint("Fix that file, so that a run can keep your rules")
        })?);
    }
    let mut pending: Vec<&str> =
        layers.iter().filter_map(|layer| layer.get("default_permissions")?.as_str()).collect();
    let (mut hidden, mut seen) = (Table::new(), HashSet::new());
    while let Some(name) = pending.pop() {
        if !seen.insert(name) {
            continue;
        }
        for profile in layers.iter().filter_map(|layer| layer.get("permissions")?.get(name)) {
            pending.extend(profile.get("extends").and_then(Value::as_str));
            if let Some(paths) = profile.get("filesystem").and_then(Value::as_table) {
                add_denies(&mut hidden, paths);
            }
        }
    }
    Ok(hidden)
}

/// Paths may be grouped under a root. The TOML parser bounds the depth of this recursion.
fn add_denies(hidden: &mut Table, paths: &Table) {
    for (path, access) in paths {
        if let Some(group) = access.as_table() {
            let mut inner = hidden.get(path).and_then(Value::as_table).cloned().unwrap_or_default();
            add_denies(&mut inner, group);
            if !inner.is_empty() && hidden.get(path).is_none_or(Value::is_table) {
                hidden.insert(path.clone(), inner.into());
            }
        } else if matches!(access.as_str(), Some("deny" | "none")) || path == "glob_scan_max_depth"
        {
            hidden.insert(path.clone(), access.clone());
        }
    }
}
