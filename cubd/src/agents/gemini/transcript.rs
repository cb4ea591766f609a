//! Gemini CLI's chats: a message is written again whenever it changes, and has no cost. An old one
//! is a single document.

use std::io::{BufReader, Read};
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use crate::agents::transcript::{Format, Source};
use crate::model::cost::Tokens;
use crate::model::cost::transcript::{Call, Cursor, Transcript};

pub const FORMAT: Format =
    Format { read_line, read_document: Some(read_document), side_files, finish: |_, _| () };

#[derive(Deserialize)]
struct Document {
    messages: Vec<Record>,
}

#[derive(Deserialize)]
struct Record {
    id: Option<String>,
    timestamp: Option<Timestamp>,
    #[serde(rename = "type")]
    kind: Option<String>,
    model: Option<String>,
    tokens: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// With the cached ones.
    input: u64,
    cached: u64,
    /// Prompts that the provider's own tools added.
    tool: u64,
    /// Without the thoughts, which are billed as output.
    output: u64,
    thoughts: u64,
}

fn read_line(transcript: &mut Transcript, _cursor: &mut Cursor, agent: Option<&str>, line: &[u8]) {
    if let Ok(record) = serde_json::from_slice(line) {
        note(transcript, agent, record);
    }
}

fn read_document(transcript: &mut Transcript, file: &mut dyn Read) {
    match serde_json::from_reader(BufReader::new(file)) {
        Ok(Document { messages }) => messages.into_iter().for_each(|it| note(transcript, None, it)),
        // It may hold anything.
        Err(_) => transcript.has_output = true,
    }
}

fn note(transcript: &mut Transcript, agent: Option<&str>, record: Record) {
    let Record { id: Some(id), timestamp: Some(timestamp), model, tokens: Some(usage), .. } =
        record
    else {
        transcript.has_output |= matches!(record.kind.as_deref(), Some("gemini" | "model"));
        return;
    };
    let tokens = Tokens {
        input: usage.input.saturating_sub(usage.cached).saturating_add(usage.tool),
        output: usage.output.saturating_add(usage.thoughts),
        cache_read: usage.cached,
        ..Tokens::default()
    };
    let agent = agent.map(str::to_owned);
    transcript.note_call(
        id,
        Call { at: timestamp, agent, model: model.unwrap_or_default(), tokens, ..Call::default() },
    );
}

/// Subagents' chats are in a folder that is named for the session. The main file's name ends
/// with the beginning of that id.
fn side_files(main: &Path) -> Vec<Source> {
    let stem = main.file_stem().unwrap_or_default().to_string_lossy();
    let Some(((_, short_id), chats)) =
        stem.rsplit_once('-').filter(|(_, id)| id.len() == 8).zip(main.parent())
    else {
        return Vec::new();
    };
    let list = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let folders =
        list(chats).filter(|entry| entry.file_name().to_string_lossy().starts_with(short_id));
    let source = |entry: std::fs::DirEntry| {
        let agent = entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned();
        Some(Source { path: entry.path(), agent: Some(agent) })
    };
    folders.flat_map(|folder| list(&folder.path())).filter_map(source).collect()
}
