//! Finds the conversations that the user's agents have had.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use memchr::memmem;
use serde::Deserialize;

use super::lines;
use crate::agents::ALL;
use crate::base::Order;

/// A first prompt can hold images.
const LONGEST_HEAD: u64 = 16 << 20;

/// One file of some conversation.
pub(in crate::agents) struct Found {
    pub id: String,
    pub cwd: PathBuf,
    pub path: PathBuf,
    pub is_main: bool,
}

pub struct Conversation {
    pub harness: &'static str,
    pub id: String,
    pub cwd: PathBuf,
    /// The main agent's is the last.
    pub transcripts: Vec<PathBuf>,
    /// Of those files, without the ones that they lead to.
    pub bytes: u64,
    /// When the oldest of them was made.
    pub created: Timestamp,
}

/// Those that began in a folder that passes `is_wanted`, oldest first. It is beneath one of `roots`.
pub fn conversations(roots: &[PathBuf], is_wanted: impl Fn(&Path) -> bool) -> Vec<Conversation> {
    let mut by_id = BTreeMap::new();
    for (harness, format) in ALL.iter().filter_map(|it| Some((it.name(), it.transcript?))) {
        let mut files = (format.find)(roots);
        files.order_by(|a, b| (a.is_main, &a.path).cmp(&(b.is_main, &b.path)));
        for Found { id, cwd, path, .. } in files.into_iter().filter(|file| is_wanted(&file.cwd)) {
            // A database is many conversations' file, so its size says nothing of one.
            let database = format.database.as_ref().and(path.parent());
            let Ok(file) = database.unwrap_or(&path).metadata() else { continue };
            let created = file.created().or(file.modified()).ok();
            let created = created.and_then(|it| Timestamp::try_from(it).ok()).unwrap_or_default();
            let known = by_id.entry(id.clone()).or_insert_with(|| {
                let (cwd, transcripts) = Default::default();
                Conversation { harness, id, cwd, transcripts, bytes: 0, created }
            });
            (known.cwd, known.created) = (cwd, created.min(known.created));
            known.bytes += if database.is_some() { 0 } else { file.len() };
            known.transcripts.push(path);
        }
    }
    let mut found = Vec::from_iter(by_id.into_values());
    // A copy is the larger of the two.
    found.order_by_key(|conversation| (conversation.created, conversation.bytes));
    found
}

/// The first string that each of `keys` has in a file of JSON. It reads only until it has the
/// first key's, and at most `most_lines`.
pub(in crate::agents) fn first_texts<const N: usize>(
    path: &Path,
    keys: [&str; N],
    most_lines: usize,
) -> [Option<String>; N] {
    let mut texts = [const { None }; N];
    let Ok((file, _)) = lines::open(path) else { return texts };
    for line in BufReader::new(file.take(LONGEST_HEAD)).split(b'\n').take(most_lines) {
        let Ok(line) = line else { break };
        for (key, text) in keys.iter().zip(&mut texts).filter(|(_, text)| text.is_none()) {
            // Inside a string, its closing quote would be escaped.
            let key = format!("\"{key}\":");
            *text = memmem::find(&line, key.as_bytes()).and_then(|start| {
                let mut rest = serde_json::Deserializer::from_slice(&line[start + key.len()..]);
                String::deserialize(&mut rest).ok()
            });
        }
        if texts[0].is_some() {
            break;
        }
    }
    texts
}
