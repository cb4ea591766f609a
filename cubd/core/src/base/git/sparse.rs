//! In a sparse checkout a tracked file can be absent. Writing one afresh would replace it.

use std::path::Path;

use cub_proto::{Failure, Result};

use super::{Git, Repository};

/// Fails if git tracks a file at or under `path` that is not checked out.
pub fn require_checked_out(path: &Path) -> Result<()> {
    // Most checkouts are whole, and those start no git.
    let is_sparse =
        |repository: &Repository| repository.git_dir.join("info/sparse-checkout").exists();
    let Some(Repository { worktree, .. }) = Repository::containing(path).filter(is_sparse) else {
        return Ok(());
    };
    let wanted = path.strip_prefix(&worktree).unwrap_or(path);
    if wanted.starts_with(".git") {
        return Ok(());
    }
    let words = "--literal-pathspecs ls-files -t -z --";
    let listed =
        Git::at(&worktree).ask(words, &[&Path::new(".").join(wanted).to_string_lossy()])?;
    let mut skipped = listed.split('\0').filter_map(|entry| entry.strip_prefix("S "));
    let Some(absent) = skipped.find(|file| worktree.join(file).symlink_metadata().is_err()) else {
        return Ok(());
    };
    // Git's usual mode takes only folders.
    let folder =
        wanted.parent().filter(|folder| wanted == Path::new(absent) && *folder != Path::new(""));
    let folder = folder.unwrap_or(wanted).to_string_lossy();
    let folder = shlex::try_quote(&folder).unwrap_or_default();
    Err(Failure::conflict(format!("git tracks {absent}, but this sparse checkout leaves it out"))
        .hint(format!(
            "Run `git sparse-checkout add {folder}` in {}, then try again",
            worktree.display()
        )))
}
