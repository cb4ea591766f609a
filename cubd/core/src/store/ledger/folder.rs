//! Keeps what was parsed from a folder of JSON files for as long as each stays the same.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::base::files::{Stamp, read_stamped};
use crate::base::locked;
use crate::model::digest::sha256;

const LARGEST_FILE: u64 = 64 << 20;

pub struct Contents<T> {
    /// In the order of their files' names.
    pub items: Vec<Arc<T>>,
    /// The files that could not be read, and why.
    pub problems: BTreeMap<PathBuf, String>,
}

pub struct Folder<T>(Mutex<State<T>>);

struct State<T> {
    /// `None` while the list of names may be out of date.
    listed: Option<Stamp>,
    files: BTreeMap<OsString, Known<T>>,
    contents: Arc<Contents<T>>,
}

struct Known<T> {
    /// `None` while it is too young to trust.
    stamp: Option<Stamp>,
    parsed: Option<Result<Arc<T>, String>>,
}

impl<T> Default for Folder<T> {
    fn default() -> Self {
        let contents = Arc::new(Contents { items: Vec::new(), problems: BTreeMap::new() });
        Self(Mutex::new(State { listed: None, files: BTreeMap::new(), contents }))
    }
}

impl<T> Folder<T> {
    /// What `parse` makes of each `.json` file; the same `Arc` while none has changed.
    pub fn read(
        &self,
        folder: &Path,
        parse: impl Fn(&Path, &[u8]) -> Result<T, String>,
    ) -> Arc<Contents<T>> {
        let state = &mut *locked(&self.0);
        let moment = SystemTime::now();
        let stamp = Stamp::of(folder).ok().flatten();
        let same_names = stamp.is_some() && stamp == state.listed;
        let mut changed = !same_names && state.list(folder);
        state.listed = stamp.filter(|stamp| stamp.is_settled_at(moment));

        for (path, known) in &mut state.files {
            let path = Path::new(path);
            let found = Stamp::of(path).ok().flatten();
            if found.is_none() || found != known.stamp {
                *known = Known::read(path, found, &parse);
                changed = true;
            }
        }
        if changed {
            let parsed = state.files.iter().filter_map(|(path, known)| {
                Some(known.parsed.clone()?.map_err(|why| (PathBuf::from(path), why)))
            });
            let (items, problems) = parsed.partition_result();
            state.contents = Arc::new(Contents { items, problems });
        }
        Arc::clone(&state.contents)
    }
}

impl<T> State<T> {
    /// Returns whether any file has gone.
    fn list(&mut self, folder: &Path) -> bool {
        let mut before = std::mem::take(&mut self.files);
        let keep = |path: OsString| {
            let known = before.remove(&path).unwrap_or(Known { stamp: None, parsed: None });
            (path, known)
        };
        self.files = entry_files(folder).map(|file| file.path().into()).map(keep).collect();
        !before.is_empty()
    }
}

pub fn entry_files(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().filter(|file| {
        let name = file.file_name().into_encoded_bytes();
        // macOS leaves a hidden `._name` beside each file on some disks.
        name.ends_with(b".json") && !name.starts_with(b".")
    })
}

impl<T> Known<T> {
    fn read(
        path: &Path,
        found: Option<Stamp>,
        parse: impl Fn(&Path, &[u8]) -> Result<T, String>,
    ) -> Self {
        let (stamp, parsed) = match found {
            None => return Self { stamp: None, parsed: None },
            Some(it) if it.size > LARGEST_FILE => (found, Err("it is larger than 64 MiB".into())),
            Some(_) => match read_stamped(path) {
                Ok((bytes, stamp)) => (stamp, parse(path, &bytes)),
                Err(failure) => (None, Err(failure.message)),
            },
        };
        let named = |problem| format!("{} is left out: {problem}", path.display());
        Self { stamp, parsed: Some(parsed.map(Arc::new).map_err(named)) }
    }
}

/// A file name for any id. It stays in its folder, and different ids get different names.
pub fn file_stem(id: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    let mut stem = String::with_capacity(id.len() + ".json".len());
    stem.extend(utf8_percent_encode(id, ESCAPED));
    if stem.starts_with('.') {
        stem.replace_range(..1, "%2E");
    }
    if stem.len() > 200 { format!("{stem:.160}{:.32}", sha256(id)) } else { stem }
}

pub(super) fn file_name(id: &str) -> String {
    file_stem(id) + ".json"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_gives_a_plain_file_name() {
        assert_eq!(file_stem("cub-048a-0.1"), "cub-048a-0.1");
        assert_eq!(file_stem("../x"), "%2E.%2Fx");
        let long = "é".repeat(300);
        assert!(file_stem(&long).len() < 200 && file_stem(&long) != file_stem(&format!("{long}x")));
    }

    #[test]
    fn edits_additions_and_removals_are_seen_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Folder::default();
        let read = || -> Vec<u8> {
            let contents = cache.read(folder.path(), |_, bytes| Ok(bytes[0]));
            contents.items.iter().map(|byte| **byte).collect()
        };
        for byte in 0..50 {
            std::fs::write(folder.path().join("a.json"), [byte]).unwrap();
            assert_eq!(read(), [byte]);
            std::fs::write(folder.path().join("b.json"), [0]).unwrap();
            assert_eq!(read(), [byte, 0]);
            std::fs::remove_file(folder.path().join("b.json")).unwrap();
        }
    }
}
