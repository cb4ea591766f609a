//! Repositories that an agent makes inside the project, as some scaffolding tools do.

use std::path::PathBuf;

use cub_proto::Result;

use super::{Workspace, name_some};
use crate::services::run::verdict::{Cause, NotDone};

impl Workspace {
    pub(super) fn nested_repositories(&self) -> Result<Vec<PathBuf>> {
        // `git add` takes one in as a bare pointer to its commit.
        let mut paths = self.git.differing(&["--cached", "--diff-filter=AT", &self.place.base])?;
        let changes = self.git.status()?.changes.into_iter();
        paths.extend(changes.filter(|change| change.nested).map(|change| change.path));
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
    pub fn require_no_nested_repository(&self) -> Result<(), NotDone> {
        let paths = self.nested_repositories()?;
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
