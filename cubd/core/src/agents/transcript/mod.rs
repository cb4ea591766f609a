//! Reads a harness's transcript a piece at a time. One that cub does not know has none to read.

mod earlier;
mod lines;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::Value;

pub use self::earlier::{Conversation, conversations};
pub(super) use self::earlier::{Found, first_texts};
pub(super) use self::lines::read_new;
use super::Harness;
use crate::model::cost::transcript::{Cursor, Transcript};

/// How one harness records a conversation.
pub(super) struct Format {
    /// Takes in a line of the main agent's, or of the subagent that is named.
    pub read_line: fn(&mut Transcript, &mut Cursor, Option<&str>, &[u8]),
    /// Takes in a whole `.json` file, for a harness that writes those again at each change.
    pub read_document: Option<fn(&mut Transcript, &mut dyn Read)>,
    /// The other files of the conversation whose main file is given.
    pub side_files: fn(&Path) -> Vec<Source>,
    /// Adds what no line says, once the files are read. The main file is the first.
    pub finish: fn(&mut Transcript, &[Source]),
    /// The user's transcripts, or at least all that began in or beneath these folders.
    pub find: fn(&[PathBuf]) -> Vec<Found>,
    /// Takes the place of the readers above, for a harness that keeps no files.
    pub database: Option<Database>,
}

pub(super) struct Database {
    /// Changes whenever the conversation does.
    pub stamp: fn(&Path) -> u64,
    /// Takes in what is new, and returns how many bytes that was.
    pub read: fn(&mut Transcript, &Path) -> u64,
}

fn database(harness: &str) -> Option<&'static Database> {
    Harness::named(harness)?.transcript?.database.as_ref()
}

/// One file of a transcript.
pub(super) struct Source {
    pub path: PathBuf,
    /// The subagent whose records it holds.
    pub agent: Option<String>,
}

fn files(harness: &str, main: &Path) -> Option<(&'static Format, Vec<Source>)> {
    let format = Harness::named(harness)?.transcript?;
    let mut sources = (format.side_files)(main);
    sources.insert(0, Source { path: main.to_owned(), agent: None });
    Some((format, sources))
}

/// The size of the transcript at `main` with its side files, which grows with every new record.
pub fn size(harness: &str, main: &Path) -> u64 {
    if let Some(database) = database(harness) {
        return (database.stamp)(main);
    }
    let sources = files(harness, main).into_iter().flat_map(|(_, sources)| sources);
    sources.filter_map(|source| source.path.metadata().ok()).map(|file| file.len()).sum()
}

/// Reads what `harness` has added at `main` and beside it, and returns how many bytes that was.
/// A file that is missing or unreadable adds nothing.
pub fn read(transcript: &mut Transcript, harness: &str, main: &Path) -> u64 {
    if let Some(database) = database(harness) {
        return (database.read)(transcript, main);
    }
    let Some((format, sources)) = files(harness, main) else { return 0 };
    let read = sources.iter().map(|source| format.read_file(transcript, source)).sum();
    (format.finish)(transcript, &sources);
    read
}

/// Whether each file that was read is still there, so that starting afresh loses nothing.
pub fn can_be_read_again(transcript: &Transcript) -> bool {
    transcript.cursors.keys().all(|path| Path::new(path).exists())
}

impl Format {
    pub fn read_file(&self, transcript: &mut Transcript, source: &Source) -> u64 {
        let key = source.path.to_string_lossy().into_owned();
        let mut cursor = transcript.cursors.get(&key).cloned().unwrap_or_default();
        let mut position = cursor.position;
        let is_document = source.path.extension().is_some_and(|ending| ending == "json");
        let read = match self.read_document.filter(|_| is_document) {
            Some(read) => lines::read_whole(&source.path, &mut position, |it| read(transcript, it)),
            None => lines::read_new(&source.path, &mut position, |line| {
                // A power cut leaves zeros where a file had grown.
                let line = &line[line.iter().take_while(|byte| **byte == 0).count()..];
                (self.read_line)(transcript, &mut cursor, source.agent.as_deref(), line);
                if transcript.calls.is_empty() && !transcript.has_output {
                    transcript.has_output = is_model_output(line);
                }
            }),
        };
        match read {
            Ok(bytes) => {
                transcript.cursors.insert(key, Cursor { position, ..cursor });
                bytes
            }
            Err(error) => {
                tracing::debug!(path = %source.path.display(), %error, "transcript not read");
                0
            }
        }
    }
}

/// It asks little of a line's shape, so that it outlasts a change that the readers do not.
pub(super) fn is_model_output(line: &[u8]) -> bool {
    const MARKS: [&str; 3] = ["\"assistant\"", "\"gemini\"", "\"function_call\""];
    if MARKS.iter().all(|mark| memmem::find(line, mark.as_bytes()).is_none()) {
        return false;
    }
    let record: Value = serde_json::from_slice(line).unwrap_or_default();
    let parts = [&record, &record["message"], &record["payload"]];
    let mut kinds = parts.iter().flat_map(|part| [&part["type"], &part["role"]]);
    kinds.any(|kind| MARKS.iter().any(|mark| kind == mark.trim_matches('"')))
        // Claude Code words its own errors as a model's.
        && record["message"]["model"] != "<synthetic>"
}
