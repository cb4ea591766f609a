//! Gemini CLI's chats: a message is written again whenever it changes, and has no cost.

use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use crate::agents::transcript::{Format, Source};
use crate::model::cost::Tokens;
use crate::model::cost::transcript::{Call, Cursor, Transcript};

pub const FORMAT: Format = Format { read_line, side_files, finish: |_, _| () };

#[derive(Deserialize)]
struct Record {
    id: String,
    timestamp: Timestamp,
    model: Option<String>,
    tokens: Usage,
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
    let Ok(Record { id, timestamp, model, tokens: usage }) = serde_json::from_slice(line) else {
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
