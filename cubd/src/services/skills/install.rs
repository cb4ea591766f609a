//! Writes the skills into a project. Nothing of a user's is replaced without a backup.

use std::path::Path;

use cub_proto::v1::{FileAction, FileChange};
use cub_proto::{Result, disk};

use super::stamp::{Origin, origin, stamp};
use super::{ROUTER, Skill, python, shipped};
use crate::base::{Project, files};
use crate::store::backup::back_up;

#[derive(Debug, Clone, Copy, Default)]
pub struct InstallOptions {
    /// Report the changes and make none.
    pub dry_run: bool,
    /// Replace edited skills too.
    pub force: bool,
}

/// Returns one change for each file. It takes no lock: every write is whole, and any two racers
/// write the same.
pub fn install(project: &Project, options: InstallOptions) -> Result<Vec<FileChange>> {
    let older = python::skills(project);
    // Before our first install, a router beside the Python cub's skills is one of them.
    let ours_exist =
        shipped().iter().any(|skill| skill.name != ROUTER && skill.path(project).exists());
    let installer = Installer { project, options, python_router: !older.is_empty() && !ours_exist };
    let installed = shipped().iter().map(|skill| installer.refresh(skill));
    installed.chain(older.iter().map(|path| installer.retire(path))).collect()
}

struct Installer<'a> {
    project: &'a Project,
    options: InstallOptions,
    python_router: bool,
}

impl Installer<'_> {
    fn refresh(&self, skill: &Skill) -> Result<FileChange> {
        use FileAction::{Created, Kept, Unchanged, Updated};

        let path = skill.path(self.project);
        let name = skill.slash_command();
        let found = files::read_text(&path)?;
        let of_python = skill.name == ROUTER
            && (self.python_router || found.as_deref().is_some_and(python::is_router));
        let (action, detail) = match found.map(|text| origin(&text, skill.text)) {
            None => {
                crate::base::git::sparse::require_checked_out(&path)?;
                (Created, name)
            }
            Some(Origin::Current) => (Unchanged, name),
            Some(Origin::Outdated) => (Updated, name),
            Some(Origin::Unstamped) if of_python => {
                (Updated, format!("the Python cub's is in {}", self.back_up(&path)?))
            }
            Some(_) if self.options.force => {
                (Updated, format!("yours is in {}", self.back_up(&path)?))
            }
            Some(Origin::Edited { behind: false }) => (Kept, "you edited it".to_owned()),
            Some(Origin::Edited { behind: true }) => {
                (Kept, "you edited it, and cub has a newer one".to_owned())
            }
            Some(Origin::Unstamped) => (Kept, "cub did not write it".to_owned()),
        };
        if matches!(action, Created | Updated) && !self.options.dry_run {
            files::write_atomic(&path, stamp(skill.text).as_bytes())?;
        }
        Ok(self.project.file_change(&path, action, &detail))
    }

    fn retire(&self, path: &Path) -> Result<FileChange> {
        let detail = format!("the Python cub's is in {}", self.back_up(path)?);
        if !self.options.dry_run {
            disk::remove_file(path)?;
        }
        Ok(self.project.file_change(path, FileAction::Removed, &detail))
    }

    fn back_up(&self, path: &Path) -> Result<String> {
        back_up(self.project, path, "skills", self.options.dry_run)
    }
}
