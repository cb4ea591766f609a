//! Claude Code's transcripts: one file for the main agent, one for each subagent, and one for
//! the calls that compaction makes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::{self, Finder};
use serde::Deserialize;
use serde_json::Value;

use crate::agents::reading::{items, text};
use crate::agents::transcript::{Format, Source, is_model_output};
use crate::base::Order;
use crate::model::cost::transcript::{Call, Cursor, StatedTotal, Transcript};
use crate::model::cost::{Tokens, Usd};

pub const FORMAT: Format = Format {
    read_line,
    read_document: None,
    side_files,
    finish,
    find: super::earlier::find,
    database: None,
};

/// Most lines hold none of these, and are not parsed.
static MARKS: LazyLock<[Finder<'static>; 4]> = LazyLock::new(|| {
    ["\"promptId\"", "\"usage\"", "\"cost-state\"", "\"model_call\""].map(Finder::new)
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    timestamp: Option<Timestamp>,
    session_id: Option<String>,
    request_session_id: Option<String>,
    prompt_id: Option<String>,
    message: Option<Message>,
    attachment: Option<SideCall>,
    #[serde(rename = "totalCostUSD")]
    total_cost: Option<Usd>,
    start_time: Option<i64>,
    model_usage: Option<BTreeMap<String, Value>>,
    has_unknown_model_cost: Option<bool>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    usage: Option<Usage>,
}

/// A call outside the conversation: one record when it is sent, another when its answer came.
#[derive(Deserialize)]
struct SideCall {
    sent: Option<Sent>,
    came: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sent {
    model: Option<String>,
    from: History,
}

/// The stretches of conversation that a request was made of.
#[derive(Default, Deserialize)]
#[serde(default)]
struct History {
    runs: Vec<Stretch>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stretch {
    agent_id: Option<String>,
}

#[derive(Default, Deserialize)]
pub(super) struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheTiers>,
    speed: Option<String>,
    /// The steps that the API took within the call.
    iterations: Option<Vec<Usage>>,
    /// Of such a step.
    #[serde(rename = "type")]
    kind: Option<String>,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
struct CacheTiers {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Usage {
    pub(super) fn mode(&self) -> Option<String> {
        self.speed.clone().filter(|speed| speed != "standard")
    }

    /// Takes out the steps that are billed on top of the call's own counts, each with its model.
    pub(super) fn take_extras(&mut self, model: &str) -> Vec<(String, Tokens)> {
        let steps = self.iterations.take().into_iter().flatten();
        steps
            .filter(|step| matches!(step.kind.as_deref(), Some("advisor_message" | "compaction")))
            .map(|mut step| (step.model.take().unwrap_or_else(|| model.to_owned()), step.into()))
            .collect()
    }
}

impl From<Usage> for Tokens {
    fn from(usage: Usage) -> Self {
        let tiers = usage.cache_creation.unwrap_or_default();
        let kept_an_hour = tiers.ephemeral_1h_input_tokens.unwrap_or(0);
        let both_tiers = tiers.ephemeral_5m_input_tokens.unwrap_or(0).saturating_add(kept_an_hour);
        Self {
            input: usage.input_tokens.unwrap_or(0),
            output: usage.output_tokens.unwrap_or(0),
            cache_read: usage.cache_read_input_tokens.unwrap_or(0),
            cache_write: usage.cache_creation_input_tokens.unwrap_or(both_tiers),
            cache_write_1h: kept_an_hour,
        }
    }
}

/// Tools' results are most of a transcript. A user's line says only its turn and its time, which are
/// found without parsing it: inside a text, the quotes of these marks would be escaped.
fn users_line(line: &[u8]) -> Option<(&str, Timestamp)> {
    static MARKS: LazyLock<[Finder<'static>; 3]> = LazyLock::new(|| {
        [r#""type":"user","message":"#, r#""promptId":""#, r#""timestamp":""#].map(Finder::new)
    });
    fn after<'a>(mark: &Finder, text: &'a [u8]) -> Option<&'a str> {
        let rest = &text[mark.find(text)? + mark.needle().len()..];
        str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
    }
    let head = &line[..MARKS[0].find(&line[..line.len().min(256)])?];
    Some((after(&MARKS[1], head)?, after(&MARKS[2], line)?.parse().ok()?))
}

/// Returns the record's time. Records are not always written in that order.
fn note_time(
    transcript: &mut Transcript,
    cursor: &mut Cursor,
    agent: Option<&str>,
    time: Option<Timestamp>,
) -> Timestamp {
    cursor.latest = cursor.latest.max(time);
    let at = time.or(cursor.latest).unwrap_or_default();
    if let Some(agent) = agent {
        let subagent = transcript.subagents.entry(agent.to_owned()).or_default();
        subagent.started = subagent.started.or(time);
    } else if let Some(total) = transcript.totals.last_mut().filter(|total| at > total.after) {
        total.before = Some(total.before.map_or(at, |before| before.min(at)));
    }
    at
}

fn note_commands(transcript: &mut Transcript, at: Timestamp, agent: Option<&str>, line: &[u8]) {
    static COMMAND: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\"command\""));
    if COMMAND.find(line).is_some_and(|start| memmem::find(&line[start..], b"commit").is_some()) {
        let record: Value = serde_json::from_slice(line).unwrap_or_default();
        for block in items(&record["message"]["content"]) {
            transcript.note_command(at, agent, text(&block["input"]["command"]));
        }
    }
}

fn read_line(transcript: &mut Transcript, cursor: &mut Cursor, agent: Option<&str>, line: &[u8]) {
    if let Some((turn, at)) = users_line(line).filter(|_| cursor.unanswered.is_empty()) {
        note_time(transcript, cursor, agent, Some(at));
        if agent.is_none() {
            transcript.note_turn(turn.to_owned(), at);
        }
        return;
    }
    if !MARKS.iter().any(|mark| mark.find(line).is_some()) {
        return;
    }
    let Ok(record) = serde_json::from_slice::<Record>(line) else {
        transcript.has_unread_call |= is_model_output(line);
        return;
    };
    let at = note_time(transcript, cursor, agent, record.timestamp);

    // Side calls can overlap, and only the chain of records leads from a request to its answer.
    if let Some((id, request)) = record
        .uuid
        .clone()
        .zip(record.parent_uuid.as_ref().and_then(|parent| cursor.unanswered.remove(parent)))
    {
        cursor.unanswered.insert(id, request);
    }
    let copied_from = record
        .request_session_id
        .clone()
        .filter(|id| record.session_id.as_ref().is_some_and(|own| own != id));
    let call = |model: Option<String>, usage: Usage| Call {
        at,
        agent: agent.map(str::to_owned),
        model: model.unwrap_or_default(),
        mode: usage.mode(),
        tokens: usage.into(),
        cost: None,
        copied_from,
    };
    match record.kind.as_str() {
        "user" if agent.is_none() => {
            record.prompt_id.into_iter().for_each(|id| transcript.note_turn(id, at))
        }
        "assistant" => {
            note_commands(transcript, at, agent, line);
            if let Some(Message { id, model, usage: Some(mut usage) }) = record.message
                && model.as_deref() != Some("<synthetic>")
                && let Some(id) = id.or(record.uuid)
            {
                let extras = usage.take_extras(model.as_deref().unwrap_or_default());
                let lacks_output = usage.output_tokens.is_none();
                let call = call(model, usage);
                transcript.has_unread_call |= lacks_output && call.tokens.total() == 0;
                for (number, (model, tokens)) in extras.into_iter().enumerate() {
                    let extra = Call { model, tokens, mode: None, ..call.clone() };
                    transcript.note_call(format!("{id}+{number}"), extra);
                }
                transcript.note_call(id, call);
            }
        }
        "attachment" => match (record.attachment, record.uuid) {
            (Some(SideCall { sent: Some(Sent { model, from }), .. }), Some(id)) => {
                let agent = from
                    .runs
                    .into_iter()
                    .next()
                    .and_then(|run| run.agent_id)
                    .filter(|agent| agent != "model-calls");
                cursor.model.clone_from(&model);
                cursor.unanswered.insert(id, (model, agent));
            }
            (Some(SideCall { came: Some(Message { usage: Some(usage), .. }), .. }), Some(id)) => {
                let (model, agent) =
                    cursor.unanswered.remove(&id).unwrap_or((cursor.model.clone(), None));
                transcript.note_call(id, Call { agent, ..call(model, usage) });
            }
            _ => {}
        },
        "cost-state" if agent.is_none() => note_total(transcript, record, at),
        _ => {}
    }
}

fn note_total(transcript: &mut Transcript, record: Record, after: Timestamp) {
    let Some(cost) = record.total_cost else {
        return;
    };
    let figures = |(model, total): (String, Value)| {
        (
            model,
            (super::model_tokens(&total), Usd::deserialize(&total["costUSD"]).unwrap_or_default()),
        )
    };
    let total = StatedTotal {
        after,
        before: None,
        counted_since: record
            .start_time
            .and_then(|millis| Timestamp::from_millisecond(millis).ok()),
        cost,
        models: record.model_usage.unwrap_or_default().into_iter().map(figures).collect(),
        guessed: record.has_unknown_model_cost.unwrap_or(false),
    };
    let repeats = |known: &StatedTotal| {
        (known.counted_since, known.cost, &known.models)
            == (total.counted_since, total.cost, &total.models)
    };
    if !transcript.totals.iter().any(repeats) {
        transcript.totals.push(total);
    }
}

/// The files under `<session>/subagents/`, at any depth.
fn side_files(main: &Path) -> Vec<Source> {
    let mut sources = Vec::new();
    let mut folders = vec![main.with_extension("").join("subagents")];
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let agent = name.strip_prefix("agent-").and_then(|rest| rest.strip_suffix(".jsonl"));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if agent.is_some() || name == "calls.jsonl.record" {
                sources.push(Source { path: entry.path(), agent: agent.map(str::to_owned) });
            }
        }
    }
    sources.order_by(|a, b| a.path.cmp(&b.path));
    sources
}

fn finish(transcript: &mut Transcript, sources: &[Source]) {
    link_subagents(transcript, sources);
    if transcript.parent_totals.is_some() || transcript.totals.is_empty() {
        return;
    }
    // A fork's parent has its file beside the main one.
    let copied = transcript.calls.values().filter(|call| call.copied_from.is_some());
    if let Some(id) = copied.max_by_key(|call| call.at).and_then(|call| call.copied_from.as_ref()) {
        let mut parent = Transcript::default();
        if !id.contains('/') {
            let path = sources[0].path.with_file_name(format!("{id}.jsonl"));
            FORMAT.read_file(&mut parent, &Source { path, agent: None });
        }
        transcript.parent_totals = Some(parent.totals);
    }
}

/// Learns which subagents were started by other subagents, from the note beside each one's file.
fn link_subagents(transcript: &mut Transcript, sources: &[Source]) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Meta {
        parent_agent_id: Option<String>,
    }

    for source in sources {
        if let Some(subagent) =
            source.agent.as_ref().and_then(|agent| transcript.subagents.get_mut(agent))
            && let Ok(bytes) = std::fs::read(source.path.with_extension("meta.json"))
            && let Ok(meta) = serde_json::from_slice::<Meta>(&bytes)
        {
            subagent.parent = meta.parent_agent_id;
        }
    }
}
