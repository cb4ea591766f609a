//! The model calls of one conversation, read from a harness's transcript a piece at a time.
//!
//! Only usage, ids and times are kept: no prompt, reply or tool output.

mod claude;
mod codex;
mod gemini;
mod lines;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Tokens, Usd};

/// One request to a model, with its final usage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// When the answer began, which is before any tool that it asked for ran.
    pub at: Timestamp,
    /// The subagent that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub model: String,
    pub tokens: Tokens,
    /// The conversation that paid for it, if it is here as part of a fork's history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied_from: Option<String>,
}

/// A running total that the harness wrote as it left the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StatedTotal {
    /// The time of the last record before it; it has none of its own.
    pub after: Timestamp,
    /// The time of the earliest record after it.
    pub before: Option<Timestamp>,
    /// When the counting began. Totals that share this continue one another.
    pub counted_since: Option<Timestamp>,
    pub cost: Usd,
    pub models: BTreeMap<String, (Tokens, Usd)>,
    /// The harness guessed the price of some model.
    pub guessed: bool,
}

/// What has been read so far, and where to go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    cursors: BTreeMap<String, Cursor>,
    /// By message id, so that each counts once however often it is written.
    pub calls: IndexMap<String, Call>,
    /// When each of the main agent's turns began, by its id.
    pub turns: BTreeMap<String, Timestamp>,
    pub subagents: BTreeMap<String, Subagent>,
    pub totals: Vec<StatedTotal>,
    /// The totals of the conversation that this one was forked from, once looked for.
    pub parent_totals: Option<Vec<StatedTotal>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    /// When it was first given work.
    pub started: Option<Timestamp>,
    /// The subagent that started it; `None` for the main agent.
    pub parent: Option<String>,
}

/// A place in one file, with what earlier lines said that later ones need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    position: lines::Position,
    latest: Option<Timestamp>,
    /// The model of the request whose usage is still to come.
    model: Option<String>,
    /// The model and subagent of each side call that is under way, by its latest record.
    unanswered: BTreeMap<String, (Option<String>, Option<String>)>,
    /// When the answer whose usage is still to come began.
    answer_began: Option<Timestamp>,
    /// The conversation that the file says it holds.
    conversation: Option<String>,
}

/// One file of a transcript.
struct Source {
    path: PathBuf,
    /// The subagent whose records it holds.
    agent: Option<String>,
}

type ReadLine = fn(&mut Transcript, &mut Cursor, Option<&str>, &[u8]);

fn format_of(harness: &str, main: &Path) -> (Vec<Source>, ReadLine) {
    let mut sources = vec![Source { path: main.to_owned(), agent: None }];
    match harness {
        "codex" => (sources, codex::read_line),
        "gemini" => {
            sources.extend(gemini::side_files(main));
            (sources, gemini::read_line)
        }
        _ => {
            sources.extend(claude::side_files(main));
            (sources, claude::read_line)
        }
    }
}

/// The size of the transcript at `main` with its side files, which grows whenever it has news.
pub fn size(harness: &str, main: &Path) -> u64 {
    let (sources, _) = format_of(harness, main);
    sources.iter().filter_map(|source| source.path.metadata().ok()).map(|file| file.len()).sum()
}

impl Transcript {
    /// Reads what `harness` has added at `main` and beside it, and returns how many bytes that
    /// was. A file that is missing or unreadable adds nothing.
    pub fn read(&mut self, harness: &str, main: &Path) -> u64 {
        let (sources, read_line) = format_of(harness, main);
        let mut read = 0;
        for source in &sources {
            read += self.read_source(source, read_line);
        }
        claude::link_subagents(self, &sources);
        if self.parent_totals.is_none() && !self.totals.is_empty() {
            self.parent_totals = self.forked_from().map(|parent| claude::totals_of(main, parent));
        }
        read
    }

    /// Whether any file was ever found.
    pub fn was_found(&self) -> bool {
        !self.cursors.is_empty()
    }

    /// Whether each file that was read is still there, so that starting afresh loses nothing.
    pub fn can_be_read_again(&self) -> bool {
        self.cursors.keys().all(|path| Path::new(path).exists())
    }

    fn forked_from(&self) -> Option<&str> {
        let copied = self.calls.values().filter(|call| call.copied_from.is_some());
        copied.max_by_key(|call| call.at)?.copied_from.as_deref()
    }

    fn read_source(&mut self, source: &Source, read_line: ReadLine) -> u64 {
        let key = source.path.to_string_lossy().into_owned();
        let mut cursor = self.cursors.get(&key).cloned().unwrap_or_default();
        let mut position = cursor.position;
        let agent = source.agent.as_deref();
        match lines::read_new(&source.path, &mut position, |line| {
            read_line(self, &mut cursor, agent, line)
        }) {
            Ok(bytes) => {
                self.cursors.insert(key, Cursor { position, ..cursor });
                bytes
            }
            Err(error) => {
                tracing::debug!(path = %source.path.display(), %error, "transcript not read");
                0
            }
        }
    }

    /// Keeps a call's first time and its last usage.
    fn note_call(&mut self, id: String, call: Call) {
        match self.calls.get_mut(&id) {
            // Output only grows as a message streams, so a lower count is an earlier snapshot.
            Some(known) if call.tokens.output >= known.tokens.output => known.tokens = call.tokens,
            Some(_) => {}
            None => drop(self.calls.insert(id, call)),
        }
    }

    fn note_turn(&mut self, id: String, at: Timestamp) {
        let began = self.turns.entry(id).or_insert(at);
        *began = at.min(*began);
    }
}
