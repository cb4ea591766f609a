//! Codex's rollouts: one usage record for each response, and no cost. A subagent has a rollout of
//! its own, which the hook event for its prompt names.

use jiff::Timestamp;
use serde::Deserialize;

use crate::agents::transcript::Format;
use crate::model::cost::transcript::{Call, Cursor, Subagent, Transcript};

pub const FORMAT: Format = Format { read_line, side_files: |_| Vec::new(), finish: |_, _| () };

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
    usage: Option<serde_json::Value>,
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
        // A later one belongs to the history that was copied in.
        ("session_meta", _) if cursor.conversation.is_none() => {
            if let Some((id, parent)) = payload.id.clone().zip(payload.parent_thread_id) {
                let parent = Some(parent).filter(|id| Some(id) != payload.session_id.as_ref());
                transcript.subagents.insert(id, Subagent { started: Some(timestamp), parent });
            }
            cursor.conversation = payload.id;
        }
        ("turn_context", _) => cursor.model = payload.model,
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
                copied_from: payload
                    .thread_id
                    .filter(|id| cursor.conversation.as_ref().is_some_and(|own| own != id)),
            };
            // Some providers send the same response id every time.
            transcript.note_call(
                format!("{}@{timestamp}", payload.response_id.unwrap_or_default()),
                call,
            );
        }
        _ => {}
    }
}
