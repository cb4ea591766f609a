//! Advisory locks. The kernel releases one when its holder dies, in any sandbox.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use cub_proto::{Failure, Result, disk};

/// Long enough for a queue of writers on a slow disk.
const PATIENCE: Duration = Duration::from_secs(30);

/// Held until it is dropped.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Locks a file, which is created if needed, or a folder. Fails if that takes too long.
    pub fn acquire(path: &Path) -> Result<Self> {
        Self::within(path, PATIENCE)?.ok_or_else(|| {
            let (path, seconds) = (path.display(), PATIENCE.as_secs());
            Failure::conflict(format!("another cub process has held {path} for {seconds} seconds"))
                .hint("Nothing was changed. Look for a suspended `cubd` with `ps`, resume or end it, and try again")
        })
    }

    /// `None` if another holder keeps the lock for all of `patience`.
    pub fn within(path: &Path, patience: Duration) -> Result<Option<Self>> {
        let cannot = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot lock {}: {error}", path.display()))
        };
        let target = disk::destination(path)?;
        let deadline = Instant::now() + patience;
        let mut pause_micros = 200;
        loop {
            let file = open(&target).map_err(cannot)?;
            match file.try_lock() {
                // The file may have been deleted since it was opened, and then excludes nobody.
                Ok(()) => {
                    if let Some(lock) = Some(Self(file)).filter(|lock| lock.is_at(path)) {
                        return Ok(Some(lock));
                    }
                }
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(cannot(error).into()),
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
            let pause = fastrand::u64(pause_micros / 2..=pause_micros);
            std::thread::sleep(Duration::from_micros(pause));
            pause_micros = (pause_micros * 2).min(20_000);
        }
    }

    /// Whether some live process, this one included, holds the lock. It creates nothing.
    pub fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether `path` still names the locked file.
    pub fn is_at(&self, path: &Path) -> bool {
        let [held, named] =
            [self.0.metadata(), path.metadata()].map(|it| it.map(|it| (it.dev(), it.ino())).ok());
        held.is_some() && held == named
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // A child that was forked meanwhile shares the descriptor until it execs.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    if path.is_dir() {
        return File::open(path);
    }
    File::options().write(true).create(true).truncate(false).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_excludes_others_until_it_is_dropped() {
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path().join("lock"), folder.path().to_owned()] {
            let first = FileLock::acquire(&path).unwrap();
            assert!(FileLock::is_held(&path));
            assert!(FileLock::within(&path, Duration::ZERO).unwrap().is_none());
            drop(first);
            assert!(!FileLock::is_held(&path));
        }
    }
}
