//! Keeps what was parsed from a file for as long as the file stays the same.

use std::path::Path;
use std::sync::{Arc, Mutex};

use cub_proto::Result;

use super::{Stamp, locked, read_stamped};

pub struct Cached<T>(Mutex<Option<(Proof, Arc<T>)>>);

enum Proof {
    Stamp(Stamp),
    /// Kept while the stamp is too young to trust.
    Bytes(Vec<u8>),
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Cached<T> {
    /// What `parse` makes of the file as it is now; the same `Arc` while that is unchanged.
    /// A missing file is empty.
    pub fn get(&self, path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<Arc<T>> {
        let mut slot = locked(&self.0);
        if let Some((Proof::Stamp(stamp), value)) = &*slot
            && Stamp::of(path)? == Some(*stamp)
        {
            return Ok(Arc::clone(value));
        }
        let (bytes, stamp) = read_stamped(path)?;
        let value = match slot.take() {
            Some((Proof::Bytes(before), value)) if before == bytes => value,
            _ => Arc::new(parse(&bytes)?),
        };
        *slot = Some((stamp.map_or(Proof::Bytes(bytes), Proof::Stamp), Arc::clone(&value)));
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn same_size_edits_within_one_tick_are_seen() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let cached = Cached::default();
        for byte in 0..200 {
            std::fs::write(&path, [byte]).unwrap();
            assert_eq!(*cached.get(&path, |bytes| Ok(bytes[0])).unwrap(), byte);
            assert_eq!(*cached.get(&path, |_| panic!("parsed twice")).unwrap(), byte);
        }
    }
}
