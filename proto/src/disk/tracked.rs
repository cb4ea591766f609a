//! Tells a symlink that git checked out from one that the user made.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::{Failure, Result, env};

/// Device, inode and time of change. A checkout that replaces a link gives it another.
type Identity = (u64, u64, i64, i64);

/// Spares a user whose whole store is behind their own link one run of git for each write.
static USERS_OWN: Mutex<Vec<Identity>> = Mutex::new(Vec::new());

pub(super) fn is_tracked(link: &Path, worktree: &Path) -> Result<bool> {
    let users_own = || USERS_OWN.lock().unwrap_or_else(PoisonError::into_inner);
    let wanted = identity(link)?;
    if users_own().contains(&wanted) {
        return Ok(false);
    }
    let index = list_index(worktree).map_err(|why| {
        Failure::other(format!(
            "cannot tell whether the symlink {} came with the repository: {why}",
            link.display()
        ))
        .hint("Check that `git status` works there, then run the command again")
    })?;
    // Files are compared, not names: a file system may take several spellings for one name.
    let tracked = index
        .split(|byte| *byte == 0)
        .filter(|record| record.starts_with(b"120000 "))
        .filter_map(|record| record.splitn(2, |byte| *byte == b'\t').nth(1))
        .any(|name| identity(&worktree.join(OsStr::from_bytes(name))).is_ok_and(|it| it == wanted));
    if !tracked {
        users_own().push(wanted);
    }
    Ok(tracked)
}

fn identity(link: &Path) -> Result<Identity> {
    let found = fs_err::symlink_metadata(link)?;
    Ok((found.dev(), found.ino(), found.ctime(), found.ctime_nsec()))
}

/// From the worktree's root, since a folder beneath it could pose as a bare repository.
fn list_index(worktree: &Path) -> Result<Vec<u8>, String> {
    let mut git = Command::new("git");
    git.arg("-C").arg(worktree).args(["-c", "core.fsmonitor=false", "ls-files", "--stage", "-z"]);
    for variable in env::GIT_LOCATION {
        git.env_remove(variable);
    }
    let output = git.env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null()).output();
    match output.map_err(|error| format!("cannot run git: {error}"))? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}
