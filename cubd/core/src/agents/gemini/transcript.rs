//! Gemini CLI's chats: a message is written again whenever it changes, and has no cost. An old one
//! is a single document.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::transcript::{Format, Found, Source, first_texts};
use crate::base::files::{paths_in, with_extension};
use crate::model::cost::Tokens;
use crate::model::cost::transcript::{Call, Cursor, Transcript};
use crate::model::digest::sha256;

pub const FORMAT: Format = Format {
    read_line,
    read_document: Some(read_document),
    side_files,
    finish: |_, _| (),
    find,
    database: None,
};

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
    #[serde(rename = "toolCalls")]
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Deserialize)]
struct ToolCall {
    args: Option<Value>,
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
    // Parsing from memory is several times as fast.
    const LARGEST_IN_MEMORY: u64 = 8 << 20;
    let mut start = Vec::new();
    let document = match (&mut *file).take(LARGEST_IN_MEMORY).read_to_end(&mut start) {
        Ok(length) if (length as u64) < LARGEST_IN_MEMORY => serde_json::from_slice(&start),
        _ => serde_json::from_reader(BufReader::new(start.chain(file))),
    };
    match document {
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
    for args in record.tool_calls.into_iter().flatten().filter_map(|call| call.args) {
        transcript.note_command(timestamp, agent, args["command"].as_str().unwrap_or_default());
    }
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
    let folders = match first_texts(main, ["sessionId"], 1) {
        [Some(id)] if id.starts_with(short_id) && !id.contains('/') => vec![chats.join(id)],
        _ => Vec::from_iter(paths_in(chats).filter(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(short_id))
        })),
    };
    let source = |entry: std::fs::DirEntry| {
        let agent = entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned();
        Some(Source { path: entry.path(), agent: Some(agent) })
    };
    folders.iter().flat_map(|folder| list(folder)).filter_map(source).collect()
}

/// A project's folder has a note of its path. An older one is named for that path's hash.
fn find(roots: &[PathBuf]) -> Vec<Found> {
    let mut found = Vec::new();
    for folder in super::home().into_iter().flat_map(|home| paths_in(&home.join(".gemini/tmp"))) {
        let noted = std::fs::read_to_string(folder.join(".project_root")).ok();
        let hashed = || roots.iter().find(|root| folder.ends_with(sha256(&root.to_string_lossy())));
        let cwd = noted.map(|path| PathBuf::from(path.trim())).or_else(|| hashed().cloned());
        let Some(cwd) = cwd.filter(|cwd| roots.iter().any(|root| cwd.starts_with(root))) else {
            continue;
        };
        for path in ["json", "jsonl"].map(|it| with_extension(&folder.join("chats"), it)).concat() {
            let [id] = first_texts(&path, ["sessionId"], 20);
            let id =
                id.unwrap_or_else(|| path.file_stem().unwrap_or_default().display().to_string());
            found.push(Found { id, cwd: cwd.clone(), path, is_main: true });
        }
    }
    found
}
