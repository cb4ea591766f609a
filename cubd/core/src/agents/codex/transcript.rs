//! Codex's rollouts: a usage record for each response, or before 0.151 only running totals, and no
//! cost. A subagent has a rollout of its own, which the hook event for its prompt names.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::reading::text;
use crate::agents::transcript::{Format, Found, first_texts};
use crate::model::cost::Tokens;
use crate::model::cost::transcript::{Call, Cursor, Subagent, Transcript};

pub const FORMAT: Format = Format {
    read_line,
    read_document: None,
    side_files: |_| Vec::new(),
    finish: |_, _| (),
    find,
    database: None,
};

/// A fork's history is written at once, with the time of the copying.
const COPYING: SignedDuration = SignedDuration::from_secs(1);

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Timestamp,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    /// The main agent's thread.
    session_id: Option<String>,
    parent_thread_id: Option<String>,
    thread_id: Option<String>,
    turn_id: Option<String>,
    response_id: Option<String>,
    model: Option<String>,
    usage: Option<Value>,
    info: Option<Value>,
    thread_settings: Option<Settings>,
}

#[derive(Deserialize)]
struct Settings {
    service_tier: Option<String>,
}

fn read_line(transcript: &mut Transcript, cursor: &mut Cursor, _agent: Option<&str>, line: &[u8]) {
    let Ok(Record { kind, timestamp, payload }) = serde_json::from_slice(line) else {
        return;
    };
    let agent = cursor.conversation.clone().filter(|id| transcript.subagents.contains_key(id));
    match (kind.as_str(), payload.kind.as_deref()) {
        ("session_meta", _) if cursor.conversation.is_none() => {
            if let Some((id, parent)) = payload.id.clone().zip(payload.parent_thread_id) {
                let parent = Some(parent).filter(|id| Some(id) != payload.session_id.as_ref());
                transcript.subagents.insert(id, Subagent { started: Some(timestamp), parent });
            }
            (cursor.conversation, cursor.began) = (payload.id, Some(timestamp));
        }
        ("session_meta", _) if payload.id != cursor.conversation => cursor.origin = payload.id,
        // An old Codex writes one before each request, and a response's items after its count.
        ("turn_context", _) => (cursor.model, cursor.answer_began) = (payload.model, None),
        ("event_msg", Some("thread_settings_applied")) => {
            let tier = payload.thread_settings.and_then(|settings| settings.service_tier);
            cursor.mode = tier.filter(|tier| tier != "default");
        }
        ("event_msg", Some("task_started")) => {
            cursor.answer_began = None;
            if let Some(id) = payload.turn_id.filter(|_| agent.is_none()) {
                transcript.note_turn(id, timestamp);
            }
        }
        // A tool can start before the usage of the response that asked for it is written.
        ("response_item", Some("function_call" | "custom_tool_call")) => {
            cursor.answer_began.get_or_insert(timestamp);
            if memmem::find(line, b"commit").is_some() {
                let record: Value = serde_json::from_slice(line).unwrap_or_default();
                // They are JSON in a string, whose escapes would run into the words.
                let command = text(&record["payload"]["arguments"]).replace("\\n", "\n");
                transcript.note_command(timestamp, agent.as_deref(), &command);
            }
        }
        ("token_usage_record", _) => {
            let Some(usage) = payload.usage else {
                return;
            };
            let call = Call {
                at: cursor.answer_began.take().unwrap_or(timestamp),
                agent,
                model: payload.model.or_else(|| cursor.model.clone()).unwrap_or_default(),
                tokens: super::tokens(&usage),
                mode: cursor.mode.clone(),
                cost: None,
                copied_from: payload
                    .thread_id
                    .filter(|id| cursor.conversation.as_ref().is_some_and(|own| own != id)),
            };
            cursor.is_ahead = true;
            // Some providers send the same response id every time.
            transcript.note_call(
                format!("{}@{timestamp}", payload.response_id.unwrap_or_default()),
                call,
            );
        }
        ("event_msg", Some("token_count")) => {
            let Some((total, tokens)) = payload.info.and_then(|info| uncounted(cursor, &info))
            else {
                return;
            };
            let is_copy = cursor.began.is_some_and(|it| timestamp.duration_since(it) < COPYING);
            let call = Call {
                cost: None,
                at: cursor.answer_began.take().unwrap_or(timestamp),
                agent,
                model: cursor.model.clone().unwrap_or_default(),
                tokens,
                mode: cursor.mode.clone(),
                copied_from: cursor.origin.clone().filter(|_| is_copy),
            };
            // A count has no id. This one is the same in a copy.
            let origin = cursor.origin.as_ref().or(cursor.conversation.as_ref());
            let id = format!("{}:{}:{}", origin.map_or("", |id| id), total.total(), total.output);
            transcript.note_call(id, call);
        }
        _ => {}
    }
}

/// A count's running total and its last call, unless it is a repeat or that call has a record.
fn uncounted(cursor: &mut Cursor, info: &Value) -> Option<(Tokens, Tokens)> {
    let usage = |key: &str| Some(&info[key]).filter(|it| it.is_object()).map(super::tokens);
    let (last, before) = (usage("last_token_usage"), cursor.running);
    let total = usage("total_token_usage").or_else(|| Some(before.unwrap_or_default() + last?))?;
    let last = last.unwrap_or_else(|| total.less(before.unwrap_or_default()));
    cursor.running = Some(total);
    // A fork can begin by repeating its parent's last count.
    let is_repeat = before.map_or(last != total && !cursor.is_ahead, |before| before == total);
    (!is_repeat && !std::mem::take(&mut cursor.is_ahead) && last.total() > 0)
        .then_some((total, last))
}

/// Rollouts are filed by day, so the first line of each must be read.
fn find(_roots: &[PathBuf]) -> Vec<Found> {
    let folders = ["sessions", "archived_sessions"].map(|name| Some(super::home()?.join(name)));
    let entries = folders.into_iter().flatten().flat_map(walkdir::WalkDir::new).flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    let identify = |path: PathBuf| {
        let [id, cwd, main, parent] =
            first_texts(&path, ["id", "cwd", "session_id", "parent_thread_id"], 1);
        let cwd = cwd.or_else(|| cwd_in_prompt(&path))?.into();
        let main = main.filter(|_| parent.is_some());
        Some(Found { is_main: main.is_none(), id: main.or(id)?, cwd, path })
    };
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "jsonl"))
        .filter_map(identify)
        .collect()
}

/// The oldest rollouts say it only to the model.
fn cwd_in_prompt(path: &Path) -> Option<String> {
    let [prompt] = first_texts(path, ["text"], 5);
    Some(prompt?.split_once("<cwd>")?.1.split_once("</cwd>")?.0.to_owned())
}
