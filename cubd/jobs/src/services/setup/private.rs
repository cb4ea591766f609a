//! A private project: its store is in git's own folder, where git neither shows nor cleans it.

use cub_proto::{Failure, Result, Store, disk};

use crate::base::Project;

/// Makes the private store of the repository that holds `project`, and returns that project.
pub fn create(project: &Project) -> Result<Project> {
    let repository = project.repository().ok_or_else(|| {
        Failure::usage("a private project is kept in git's folder, and this is no repository")
            .hint("Run `git init` first, or leave out --private")
    })?;
    let top = Store::in_root(&repository.worktree);
    let folder = Store::private_folder(&repository.common_dir);
    let mut stores = [project.store(), &top].into_iter();
    if let Some(store) = stores.find(|store| !store.is_private() && store.path().is_dir()) {
        return Err(Failure::conflict(format!("{} is a project already", store.root().display()))
            .hint(format!(
                "To make its tasks private, move {} to {}, and run this again",
                store.path().display(),
                folder.display()
            )));
    }
    disk::create_dir_all(&folder)?;
    Ok(Project::new(Store::in_root(&repository.worktree)))
}

/// Whether git tracks any of these paths, which a private project must then leave alone.
pub fn is_tracked(project: &Project, paths: &[&str]) -> Result<bool> {
    Ok(!project.git().ask("ls-files --", paths)?.is_empty())
}
