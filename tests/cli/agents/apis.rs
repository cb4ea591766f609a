//! A scripted reply, spelled as each vendor's API and each CLI's tools spell it.

use std::path::Path;

use serde_json::{Value, json};

use super::script::{Block, Usage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    /// Claude Code, OpenCode and Copilot CLI.
    Messages,
    /// Codex.
    Responses,
    Gemini,
}

/// A reply and the request that it answers.
pub(super) struct Answer<'a> {
    /// Unique among the server's requests, so that no two messages share an id.
    pub number: usize,
    pub request: &'a Value,
    pub blocks: &'a [Block],
    pub usage: Usage,
    pub project: &'a Path,
}

impl Api {
    pub fn at(path: &str) -> Option<Self> {
        match path {
            _ if path.ends_with("/messages") => Some(Self::Messages),
            _ if path.ends_with("/responses") => Some(Self::Responses),
            _ if path.ends_with("enerateContent") => Some(Self::Gemini),
            _ => None,
        }
    }

    /// The key of a request under which the conversation is.
    pub fn conversation_key(self) -> &'static str {
        match self {
            Self::Messages => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        }
    }

    pub fn error(self, status: u16, kind: &str) -> Value {
        let code = if self == Self::Gemini { json!(status) } else { json!(kind) };
        json!({"type": "error", "error": {"type": kind, "code": code, "message": format!("scripted {kind}")}})
    }

    /// The reply as one JSON document, for a request that does not stream.
    pub fn whole(self, answer: &Answer) -> Value {
        match self {
            Self::Messages => message(answer),
            Self::Responses | Self::Gemini => self.events(answer).pop().expect("a last event"),
        }
    }

    /// The reply as server-sent events.
    pub fn events(self, answer: &Answer) -> Vec<Value> {
        match self {
            Self::Messages => message_events(message(answer)),
            Self::Responses => response_events(answer),
            Self::Gemini => vec![candidates(answer)],
        }
    }
}

fn message(answer: &Answer) -> Value {
    let Answer { number, request, usage, project, .. } = *answer;
    let offers =
        |name| request["tools"].as_array().into_iter().flatten().any(|it| it["name"] == name);
    let (opencode, copilot) = (offers("read"), offers("view"));
    let content = answer.blocks.iter().enumerate().map(|(index, block)| {
        let (name, input) = match block {
            Block::Text(text) => return json!({"type": "text", "text": text}),
            Block::Shell(line) => {
                (if opencode || copilot { "bash" } else { "Bash" }, json!({"command": line, "description": "step"}))
            }
            Block::Write { path, text } if copilot => {
                ("create", json!({"path": project.join(path), "file_text": text}))
            }
            Block::Write { path, text } if opencode => {
                ("write", json!({"filePath": project.join(path), "content": text}))
            }
            Block::Write { path, text } => {
                ("Write", json!({"file_path": project.join(path), "content": text}))
            }
            Block::Tool { name, input } => (name.as_str(), input.clone()),
        };
        json!({"type": "tool_use", "id": format!("toolu_{number:04}_{index}"), "name": name, "input": input})
    });
    let only_text = answer.blocks.iter().all(|block| matches!(block, Block::Text(_)));
    json!({
        "id": format!("msg_{number:04}"),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content.collect::<Vec<_>>(),
        "stop_reason": if only_text { "end_turn" } else { "tool_use" },
        "stop_sequence": null,
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write_5m + usage.cache_write_1h,
            "cache_creation": {
                "ephemeral_5m_input_tokens": usage.cache_write_5m,
                "ephemeral_1h_input_tokens": usage.cache_write_1h,
            },
            "service_tier": "standard",
            "speed": request["speed"].as_str().unwrap_or("standard"),
        },
    })
}

fn message_events(mut message: Value) -> Vec<Value> {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let stop_reason = message["stop_reason"].take();
    // As with the real API, the true output count comes only at the end.
    let output_tokens = std::mem::replace(&mut message["usage"]["output_tokens"], json!(1));
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, mut block) in content.as_array().into_iter().flatten().cloned().enumerate() {
        let delta = if block["type"] == "text" {
            json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.extend([
        json!({
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason, "stop_sequence": null},
            "usage": {"output_tokens": output_tokens},
        }),
        json!({"type": "message_stop"}),
    ]);
    events
}

fn response_events(answer: &Answer) -> Vec<Value> {
    let Answer { number, usage, project, .. } = *answer;
    let id = format!("resp_{number}");
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    for (index, block) in answer.blocks.iter().enumerate() {
        let call_id = format!("call_{number}_{index}");
        let function = |name: &str, input: &Value| json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": input.to_string()});
        let item = match block {
            Block::Text(text) => json!({
                "type": "message",
                "id": format!("msg_{number}_{index}"),
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            }),
            // Without a long yield time, Codex leaves a slow command running and moves on.
            Block::Shell(line) => {
                function("exec_command", &json!({"cmd": line, "yield_time_ms": 30_000}))
            }
            Block::Tool { name, input } => function(name, input),
            Block::Write { path, text } => {
                let added: String = text.lines().flat_map(|line| ["+", line, "\n"]).collect();
                let path = project.join(path);
                let patch = format!(
                    "*** Begin Patch\n*** Add File: {}\n{added}*** End Patch\n",
                    path.display()
                );
                json!({"type": "custom_tool_call", "call_id": call_id, "name": "apply_patch", "input": patch})
            }
        };
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    let input = usage.input + usage.cache_read;
    events.push(json!({"type": "response.completed", "response": {"id": id, "usage": {
        "input_tokens": input,
        "input_tokens_details": {"cached_tokens": usage.cache_read},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": input + usage.output,
    }}}));
    events
}

fn candidates(answer: &Answer) -> Value {
    let Answer { number, usage, project, .. } = *answer;
    let call = |name: &str, args: Value| json!({"functionCall": {"name": name, "args": args}});
    let parts = answer.blocks.iter().map(|block| match block {
        Block::Text(text) => json!({"text": text}),
        Block::Shell(line) => call("run_shell_command", json!({"command": line})),
        Block::Write { path, text } => {
            call("write_file", json!({"file_path": project.join(path), "content": text}))
        }
        Block::Tool { name, input } => call(name, input.clone()),
    });
    let input = usage.input + usage.cache_read;
    json!({
        "candidates": [{
            "content": {"role": "model", "parts": parts.collect::<Vec<_>>()},
            "finishReason": "STOP",
            "index": 0,
        }],
        "responseId": format!("resp_{number}"),
        "usageMetadata": {
            "promptTokenCount": input,
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": input + usage.output,
        },
    })
}
