//! Gemini CLI's chats: a message is written again whenever it changes, and has no cost.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Call, Cursor, Transcript};
use crate::cost::Tokens;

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

pub(super) fn read_line(
    transcript: &mut Transcript,
    _cursor: &mut Cursor,
    agent: Option<&str>,
    line: &[u8],
) {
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
        Call { at: timestamp, agent, model: model.unwrap_or_default(), tokens, copied_from: None },
    );
}
