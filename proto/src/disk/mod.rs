//! Changes to files, for all three programs. None follows a symlink that came with a clone out of
//! that clone, or into `.git`.

mod links;
mod tracked;

use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use links::destination;
use rustix::io::Errno;

use crate::Result;

/// Replaces the content in place. It is for what no reader needs to find whole.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    Ok(fs_err::write(destination(path)?, content)?)
}

/// Replaces a regular file in one step, so that a failure leaves the old one whole.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let target = destination(path)?;
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // By its own name: the link behind /dev/stdout may name a pipe, which is no path.
        return Ok(fs_err::write(path, content)?);
    }
    let draft = target.with_added_extension(format!("{}.tmp", std::process::id()));
    // A clone could hold a link of that name.
    let _ = fs_err::remove_file(&draft);
    let written = fs_err::File::create_new(&draft).and_then(|mut file| {
        file.write_all(content)?;
        existing.map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))?;
        sync(file.file())?;
        fs_err::rename(&draft, target)
    });
    Ok(written.inspect_err(|_| drop(fs_err::remove_file(&draft)))?)
}

/// Waits until the file is on its disk.
pub fn sync(file: &std::fs::File) -> io::Result<()> {
    match file.sync_all() {
        // macOS asks the drive itself, which a network share cannot do.
        Err(error) if error.raw_os_error() == Some(Errno::NOTSUP.raw_os_error()) => {
            Ok(rustix::fs::fsync(file)?)
        }
        synced => synced,
    }
}

/// Opens a log, which is created if needed.
pub fn open_to_append(path: &Path) -> Result<fs_err::File> {
    Ok(fs_err::OpenOptions::new().create(true).append(true).open(destination(path)?)?)
}

/// Sets the time of an existing file to now.
pub fn touch(path: &Path) -> Result<()> {
    Ok(fs_err::File::open(destination(path)?)?.file().set_modified(SystemTime::now())?)
}

/// Succeeds if the folder is there already, and fails if its parent is not.
pub fn create_dir(path: &Path) -> Result<()> {
    match fs_err::create_dir(destination(path)?) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn create_dir_all(path: &Path) -> Result<()> {
    Ok(fs_err::create_dir_all(destination(path)?)?)
}

/// As [`create_dir_all`], with folders that only the user can enter.
pub fn create_private_dirs(path: &Path) -> Result<()> {
    Ok(std::fs::DirBuilder::new().recursive(true).mode(0o700).create(destination(path)?)?)
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    Ok(fs_err::copy(from, destination(to)?).map(drop)?)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    Ok(fs_err::rename(entry(from)?, entry(to)?)?)
}

pub fn remove_file(path: &Path) -> Result<()> {
    Ok(fs_err::remove_file(entry(path)?)?)
}

pub fn remove_dir(path: &Path) -> Result<()> {
    Ok(fs_err::remove_dir(entry(path)?)?)
}

pub fn remove_dir_all(path: &Path) -> Result<()> {
    Ok(fs_err::remove_dir_all(entry(path)?)?)
}

/// Removing or renaming a link leaves its target alone, so only the folders above it count.
fn entry(path: &Path) -> Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(destination(&Path::new(".").join(folder))?.join(name)),
        None => destination(path),
    }
}
