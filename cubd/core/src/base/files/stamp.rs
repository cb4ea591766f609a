//! Tells, without reading a file, that it has not changed.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use cub_proto::{Failure, Result};

/// File systems round times down to a tick, so two writes in one tick can look like one.
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_millis(2100);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    pub size: u64,
    modified: (i64, i64),
    /// Unlike the other time, no program can set this one back.
    changed: (i64, i64),
}

impl Stamp {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        Ok(super::text::optional(fs_err::metadata(path))?.as_ref().map(Self::from))
    }

    /// Whether any write after `moment` is sure to change the stamp. Take `moment` before reading.
    pub fn is_settled_at(&self, moment: SystemTime) -> bool {
        let (seconds, nanos) = self.changed;
        let tick = if nanos == 0 { COARSE_TICK } else { FINE_TICK };
        let changed = Duration::new(seconds.try_into().unwrap_or(0), nanos.try_into().unwrap_or(0));
        moment.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|now| now > changed + tick)
    }
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

impl From<&rustix::fs::Stat> for Stamp {
    fn from(file: &rustix::fs::Stat) -> Self {
        Self {
            device: file.st_dev as _,
            inode: file.st_ino as _,
            size: file.st_size as _,
            modified: (file.st_mtime as _, file.st_mtime_nsec as _),
            changed: (file.st_ctime as _, file.st_ctime_nsec as _),
        }
    }
}

/// Reads a file, with a stamp that vouches for those bytes if it is old enough to.
/// A missing file is empty.
pub fn read_stamped(path: &Path) -> Result<(Vec<u8>, Option<Stamp>)> {
    let moment = SystemTime::now();
    let Some(mut file) = super::text::open_regular(path)? else {
        return Ok((Vec::new(), None));
    };
    let found = file.metadata()?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(found.len()).unwrap_or(usize::MAX)).map_err(|_| {
        Failure::from(io::Error::other(format!("{} does not fit in memory", path.display())))
    })?;
    file.read_to_end(&mut bytes)?;
    Ok((bytes, Some(Stamp::from(&found)).filter(|stamp| stamp.is_settled_at(moment))))
}
