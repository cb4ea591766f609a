//! Writes the skills into a project. Nothing of a user's is replaced without a backup.

use std::path::Path;

use cub_proto::v1::{FileAction, FileChange};
use cub_proto::{Result, disk};

use super::stamp::{Origin, origin, stamp};
use super::{ROUTER, shared, shipped};
use crate::agents::SKILLS_FOLDER;
use crate::base::{Project, files};
use crate::store::backup::back_up;

/// The Python cub's `cub:NAME.md` files answer to the same slash commands as ours, or call commands
/// that only it has.
const PYTHON_SKILLS: &str = "architect audit capture doctor itemize ledger orient plan run spec \
    spec-to-issues stage status suggest tasks triage";
const PYTHON_ROUTER: &str = "# Cub: Natural Language Router";

#[derive(Debug, Clone, Copy, Default)]
pub struct InstallOptions {
    /// Report the changes and make none.
    pub dry_run: bool,
    /// Replace edited skills too.
    pub force: bool,
    /// Write them for the other agents too, even if the project has none for those yet.
    pub shared: bool,
}

/// Returns one change for each file. It takes no lock: every write is whole, and any two racers
/// write the same.
pub fn install(project: &Project, options: InstallOptions) -> Result<Vec<FileChange>> {
    use FileAction::{Created, Kept, Removed, Unchanged, Updated};

    let is_private = project.store().is_private();
    if is_private && !super::hidden::hide(project, options.dry_run)? {
        return Ok(Vec::new());
    }
    let path_of = |name| project.root().join(SKILLS_FOLDER).join(format!("cub:{name}.md"));
    let older = PYTHON_SKILLS.split(' ').map(path_of);
    let older: Vec<_> = older.filter(|it| !is_private && it.is_file()).collect();
    // Before our first install, a router beside the Python cub's skills is one of them.
    let ours_exist =
        shipped().iter().any(|skill| skill.name != ROUTER && skill.path(project).exists());
    let is_pythons = |text: &str| {
        (!older.is_empty() && !ours_exist) || text.trim_start().starts_with(PYTHON_ROUTER)
    };
    let save = |whose: &str, path: &Path| -> Result<String> {
        Ok(format!("{whose} is in {}", back_up(project, path, "skills", options.dry_run)?))
    };

    let mut changes = Vec::new();
    let commands = shipped().iter().map(|skill| {
        (skill.path(project), skill.slash_command(), skill.text.to_owned(), skill.name == ROUTER)
    });
    let is_shared = options.shared || shipped().iter().any(|it| shared::path(it, project).exists());
    let for_others = (shipped().iter().filter(|_| is_shared && !is_private)).map(|skill| {
        (shared::path(skill, project), shared::name(skill), shared::text(skill), false)
    });
    for (path, name, shipped, is_router) in commands.chain(for_others) {
        let found = files::read_text(&path)?;
        let of_python = is_router && found.as_deref().is_some_and(is_pythons);
        let (action, detail) = match found.map(|text| origin(&text, &shipped)) {
            None => {
                crate::base::git::sparse::require_checked_out(&path)?;
                (Created, name)
            }
            Some(Origin::Current) => (Unchanged, name),
            Some(Origin::Outdated) => (Updated, name),
            Some(Origin::Unstamped) if of_python => (Updated, save("the Python cub's", &path)?),
            Some(_) if options.force => (Updated, save("yours", &path)?),
            Some(Origin::Edited { behind: false }) => (Kept, "you edited it".to_owned()),
            Some(Origin::Edited { behind: true }) => {
                (Kept, "you edited it, and cub has a newer one".to_owned())
            }
            Some(Origin::Unstamped) => (Kept, "cub did not write it".to_owned()),
        };
        if matches!(action, Created | Updated) && !options.dry_run {
            files::write_atomic(&path, stamp(&shipped).as_bytes())?;
        }
        changes.push(project.file_change(&path, action, &detail));
    }
    for path in &older {
        changes.push(project.file_change(path, Removed, &save("the Python cub's", path)?));
        if !options.dry_run {
            disk::remove_file(path)?;
        }
    }
    Ok(changes)
}
