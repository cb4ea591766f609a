//! Writes that leave the old content or the new, never a mix.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cub_proto::v1::FileAction;
use cub_proto::{Result, disk};
use tempfile::{Builder, NamedTempFile};

use super::{Stamp, read_optional};

/// Replaces the file, through the symlinks that [`disk`] allows and with its mode kept, and creates missing folders.
/// Once it returns, the new content survives a power cut.
pub fn write_atomic(path: &Path, content: &[u8]) -> Result<()> {
    Draft::write(path, |file| file.write_all(content))?.publish()
}

/// As [`write_atomic`], for what can be rebuilt: it survives a killed process, but not a power cut.
pub fn write_atomic_unsynced(path: &Path, content: &[u8]) -> Result<()> {
    let draft = draft(disk::destination(path)?, false, |file| file.write_all(content));
    draft.map_err(|error| cannot_write(path, &error))?.publish()
}

/// Writes the file unless it already has this content, and says which.
pub fn write_if_changed(path: &Path, content: &[u8]) -> Result<FileAction> {
    let action = match read_optional(path)? {
        Some(found) if found == content => return Ok(FileAction::Unchanged),
        Some(_) => FileAction::Updated,
        None => FileAction::Created,
    };
    write_atomic(path, content)?;
    Ok(action)
}

/// Adds `line` and a newline to a log in one write, on a fresh line even if the last was torn.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    let target = disk::destination(path)?;
    let append = || -> io::Result<()> {
        let open = || File::options().read(true).append(true).create(true).open(&target);
        let mut file = open().or_else(|_| create_parent(&target).and_then(|_| open()))?;
        let mut last = [b'\n'];
        if let Some(offset) = file.metadata()?.len().checked_sub(1) {
            file.read_at(&mut last, offset)?;
        }
        let ending = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{ending}{line}\n").as_bytes())
    };
    append().map_err(|error| cannot_write(path, &error))
}

/// New content for a file, on disk beside it. Dropping it leaves no trace.
pub struct Draft {
    temporary: NamedTempFile,
    target: PathBuf,
    is_synced: bool,
}

impl Draft {
    pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Self> {
        draft(disk::destination(path)?, true, fill).map_err(|error| cannot_write(path, &error))
    }

    pub fn publish(self) -> Result<()> {
        self.rename().map(drop)
    }

    /// As [`Self::publish`], with a stamp that vouches for the content at once, where the file system
    /// keeps exact times. The file is given this very nanosecond, which no later write will give it.
    pub fn publish_stamped(self) -> Result<Option<Stamp>> {
        let moment = SystemTime::now();
        let _ = self.temporary.as_file().set_modified(moment);
        let found = self.rename()?.metadata().ok();
        Ok(found.filter(|it| it.modified().ok() == Some(moment)).as_ref().map(Stamp::from))
    }

    fn rename(self) -> Result<File> {
        let Self { temporary, target, is_synced } = self;
        let file =
            temporary.persist(&target).map_err(|failed| cannot_write(&target, &failed.error))?;
        if let Some(folder) = target.parent().filter(|_| is_synced) {
            // Some file systems cannot sync a folder, and the rename has happened either way.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(file)
    }
}

fn draft(
    target: PathBuf,
    is_synced: bool,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<Draft> {
    let existing = target.metadata().ok();
    if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
        // A rename would get past the mode that its owner chose.
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let folder = create_parent(&target)?;
    // Created as any new file is, so that the umask applies.
    let mode = Permissions::from_mode(existing.as_ref().map_or(0o666, |file| file.mode() & 0o777));
    let mut temporary =
        Builder::new().prefix(".cub-").suffix(".tmp").permissions(mode).tempfile_in(folder)?;
    if let Some(existing) = existing {
        // Only root can keep another user's ownership, and only root needs to.
        let _ = fchown(temporary.as_file(), Some(existing.uid()), Some(existing.gid()));
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    fill(temporary.as_file_mut())?;
    if is_synced {
        disk::sync(temporary.as_file())?;
    }
    Ok(Draft { temporary, target, is_synced })
}

fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    if !folder.is_dir() {
        // A late write must not bring back a project that has been removed.
        if folder.ancestors().any(|it| it.file_name() == Some(".cub".as_ref()) && !it.exists()) {
            return Err(io::Error::new(io::ErrorKind::NotFound, "its .cub folder is gone"));
        }
        std::fs::create_dir_all(folder)?;
    }
    Ok(folder)
}

fn cannot_write(path: &Path, error: &io::Error) -> cub_proto::Failure {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symlinks_and_modes_survive() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        std::fs::write(&real, "old").unwrap();
        std::fs::set_permissions(&real, Permissions::from_mode(0o664)).unwrap();
        std::os::unix::fs::symlink("real", &link).unwrap();

        write_atomic(&link, b"new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(std::fs::read(&real).unwrap(), b"new");
        assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o664);
    }

    #[test]
    fn a_failed_write_leaves_the_old_content_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        std::fs::write(&path, "old").unwrap();

        let full = Draft::write(&path, |file| {
            file.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });

        assert!(full.err().unwrap().hints[0].contains("disk space"));
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_line_after_a_torn_one_stands_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        std::fs::write(&path, "one\ntw").unwrap();
        append_line(&path, "three").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "one\ntw\nthree\n");
    }
}
