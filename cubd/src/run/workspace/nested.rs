//! Repositories that an agent makes inside the project, as some scaffolding tools do.

use super::tree::{self, Status};
use super::{Workspace, name_some};
use crate::run::verdict::{Cause, Setback};

impl Workspace {
    /// Fails if there is one, since its files would be in no commit of the project.
    pub fn require_no_nested_repository(&self) -> Result<(), Setback> {
        // `git add` takes one in as a bare pointer to its commit.
        let mut paths =
            tree::differing(&self.repo, &["--cached", "--diff-filter=AT", &self.place.base])?;
        let changes = Status::of(&self.repo)?.changes.into_iter();
        paths.extend(changes.filter(|change| change.nested).map(|change| change.path));
        paths.retain(|path| self.is_work(path) && self.repo.top().join(path).join(".git").is_dir());
        if !paths.is_empty() {
            let args = ["config", "--null", "--file", ".gitmodules", "--get-regexp", r"\.path$"];
            let submodules = self.repo.run(&args).unwrap_or_default();
            paths.retain(|path| !submodules.contains(&format!("\n{}\0", path.display())));
        }
        if paths.is_empty() {
            return Ok(());
        }
        let reason = format!(
            "git cannot commit the files of a folder that has its own .git: {}",
            name_some(&paths)
        );
        let output =
            "Remove that .git to keep the files. Delete or ignore a folder that is scratch.";
        Err(Setback { output: output.to_owned(), ..Setback::new(Cause::Commit, reason) })
    }
}
