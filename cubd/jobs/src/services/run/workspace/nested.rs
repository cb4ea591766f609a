//! Repositories that an agent makes inside the project, as some scaffolding tools do.

use std::path::PathBuf;

use cub_proto::Result;

use super::{Workspace, name_some};
use crate::base::git::Status;
use crate::services::run::verdict::{Cause, NotDone};

impl Workspace {
    pub(super) fn nested_repositories(&self, status: &Status) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        // `git add` takes one in as a bare pointer to its commit.
        if status.head != self.place.base || status.changes.iter().any(|change| change.staged) {
            paths = self.git.differing(&["--cached", "--diff-filter=AT", &self.place.base])?;
        }
        paths.extend(status.changes.iter().filter(|it| it.nested).map(|it| it.path.clone()));
        paths.retain(|path| {
            self.is_work(path) && self.git.folder().join(path).join(".git").is_dir()
        });
        if !paths.is_empty() {
            let words = r"config --null --file .gitmodules --get-regexp \.path$";
            let submodules = self.git.ask_if(words, &[])?.unwrap_or_default();
            paths.retain(|path| !submodules.contains(&format!("\n{}\0", path.display())));
        }
        Ok(paths)
    }

    /// Fails if there is one, since its files would be in no commit of the project.
    pub fn require_no_nested_repository(&self, status: &Status) -> Result<(), NotDone> {
        let paths = self.nested_repositories(status)?;
        if paths.is_empty() {
            return Ok(());
        }
        let reason = format!(
            "git cannot commit the files of a folder that has its own .git: {}",
            name_some(&paths)
        );
        let output =
            "Remove that .git to keep the files. Delete or ignore a folder that is scratch.";
        Err(NotDone { output: output.to_owned(), ..NotDone::new(Cause::Commit, reason) })
    }
}
