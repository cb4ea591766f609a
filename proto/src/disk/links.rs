//! Follows a path's symlinks, and decides whether a write may.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::tracked::is_tracked;
use crate::{Failure, Result, is_worktree_root};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Where a write to `path` lands: an absolute path with no symlink in it, which need not exist.
/// Fails if a link that git tracks takes it out of that link's worktree, or into `.git`.
///
/// A path without links costs one system call for each of its parts.
pub fn destination(path: &Path) -> Result<PathBuf> {
    let (mut end, mut links) = (PathBuf::new(), Vec::new());
    follow(&std::path::absolute(path)?, &mut end, &mut links).map_err(|error| {
        Failure::invalid(format!("cannot write {}: {error}", path.display()))
            .hint("Remove one of them, then run the command again")
    })?;
    for link in &links {
        let Some(worktree) = link.ancestors().skip(1).find(|folder| is_worktree_root(folder))
        else {
            continue;
        };
        if !is_working_file(&end, worktree) && is_tracked(link, worktree)? {
            let name = link.strip_prefix(worktree).unwrap_or(link).display();
            return Err(Failure::conflict(format!(
                "{name} is a symlink that came with the repository, and cub will not write through it to {}",
                end.display()
            ))
            .hint(format!(
                "Remove it with `git rm {name}`. If you made it yourself, untrack it with `git rm --cached {name}`"
            )));
        }
    }
    Ok(end)
}

/// Walks `path` from `end`. Unlike `canonicalize`, it goes on through what does not exist yet.
fn follow(path: &Path, end: &mut PathBuf, links: &mut Vec<PathBuf>) -> io::Result<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(end.pop()),
            Component::RootDir | Component::Prefix(_) => end.push(part),
            Component::Normal(name) => {
                end.push(name);
                let Ok(target) = end.read_link() else { continue };
                if links.len() == MAX_LINKS {
                    return Err(io::Error::other("its symlinks form a loop"));
                }
                links.push(end.clone());
                end.pop();
                follow(&target, end, links)?;
            }
        }
    }
    Ok(())
}

/// A write in `.git` can make git run a command. Some file systems ignore the case of that name.
fn is_working_file(path: &Path, worktree: &Path) -> bool {
    path.strip_prefix(worktree)
        .is_ok_and(|inside| !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")))
}
