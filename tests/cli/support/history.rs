//! Months of conversations in a sandbox's home, as each agent would have left them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Sandbox;

/// Where Claude Code keeps the conversations that began in `cwd`.
pub fn claude_folder(sandbox: &Sandbox, cwd: &Path) -> PathBuf {
    let name = cwd.to_str().unwrap().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    sandbox.home.join(".claude/projects").join(name)
}

pub fn codex_folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".codex/sessions/2026/09/01")
}

/// Where Gemini CLI keeps the project's chats.
pub fn gemini_folder(sandbox: &Sandbox) -> PathBuf {
    let folder = sandbox.home.join(".gemini/tmp/demo");
    sandbox.write(folder.join(".project_root"), sandbox.root.to_str().unwrap());
    folder.join("chats")
}

/// ccusage's report on the sandbox's home, made with no network.
pub fn ccusage(sandbox: &Sandbox) -> Command {
    let folder = std::env::var_os("CUB_CCUSAGE").expect("see .ci/install-ccusage");
    let mut command = sandbox.command("unshare");
    command.env("PATH", std::env::var_os("PATH").unwrap()).args(["--map-root-user", "--net"]);
    command.arg(Path::new(&folder).join("node_modules/.bin/ccusage"));
    command.args(["daily", "--json", "--offline"]);
    command
}

/// Its call with a prompt of over 200,000 tokens costs more as a whole.
pub const SONNET: &str = "claude-sonnet-4-5-20250929";

#[derive(Default)]
pub struct Billed {
    pub tokens: u64,
    /// For [`SONNET`], by Anthropic's published prices.
    pub sonnet_usd: f64,
}

/// Writes conversations of about `bytes` each.
pub fn generate(sandbox: &Sandbox, seed: u64, conversations: usize, bytes: usize) -> Billed {
    let now = "2026-09-01T08:00:00Z".parse().unwrap();
    let mut past =
        Past { sandbox, random: Rng::with_seed(seed), now, bytes, billed: Billed::default() };
    let mut earlier = (String::new(), String::new());
    for number in 0..conversations {
        past.now += SignedDuration::from_hours(3);
        let id = past.id();
        let (path, text) = match number % 10 {
            0 | 1 => {
                let path = codex_folder(sandbox).join(format!("rollout-{id}.jsonl"));
                (path, past.codex(&id, number % 10 == 0))
            }
            2 => {
                let (ending, text) = past.gemini(&id, number % 20 == 2);
                (gemini_folder(sandbox).join(format!("session-{id:.8}.{ending}")), text)
            }
            kind => {
                // An older Claude Code resumes a conversation by copying it.
                let copy =
                    if kind == 9 { earlier.1.replace(&earlier.0, &id) } else { String::new() };
                let share = match kind {
                    8 => bytes / 2,
                    _ => bytes,
                };
                earlier = (id.clone(), copy + &past.claude(&id, share));
                (
                    claude_folder(sandbox, &sandbox.root).join(format!("{id}.jsonl")),
                    earlier.1.clone(),
                )
            }
        };
        sandbox.write(path, text);
    }
    past.billed
}

struct Past<'a> {
    sandbox: &'a Sandbox,
    random: Rng,
    now: Timestamp,
    bytes: usize,
    billed: Billed,
}

impl Past<'_> {
    fn id(&mut self) -> String {
        format!("{:08x}-0000-4000-8000-{:012x}", self.random.u32(..), self.random.u64(..1 << 48))
    }

    fn time(&mut self) -> String {
        self.now += SignedDuration::from_secs(self.random.i64(2..9));
        format!("{:.3}", self.now)
    }

    /// Like source code, with the escapes that a parser must stop at.
    fn text(&mut self, most_lines: usize) -> String {
        "    let name = settings.get(\"name\").unwrap_or_default();\n"
            .repeat(self.random.usize(1..most_lines))
    }

    /// The uncached input, the output and the cached input of a call. Some prompts are long.
    fn usage(&mut self) -> [u64; 3] {
        let usage = [2000, 2000, 300_000].map(|most| self.random.u64(1..most));
        self.billed.tokens += usage.iter().sum::<u64>();
        usage
    }

    fn claude(&mut self, id: &str, bytes: usize) -> String {
        let models = [SONNET, "claude-opus-4-8", "claude-haiku-4-5-20251001"];
        let model = self.random.choice(models).unwrap();
        let (mut text, mut turn, cwd) = (String::new(), self.id(), &self.sandbox.root);
        while text.len() < bytes {
            let [input, output, cached] = self.usage();
            let (short, long) = (self.random.u64(..3000), self.random.u64(..3000));
            self.billed.tokens += short + long;
            if model == SONNET {
                let is_long = input + cached + short + long > 200_000;
                let (per_input, per_output) = if is_long { (6e-6, 22.5e-6) } else { (3e-6, 15e-6) };
                let weighed = (input * 100 + cached * 10 + short * 125 + long * 200) as f64 / 100.0;
                self.billed.sonnet_usd += weighed * per_input + output as f64 * per_output;
            }
            let is_fast = model.contains("opus") && self.random.u8(..5) == 0;
            let mut usage = json!({
                "input_tokens": input, "cache_creation_input_tokens": short + long,
                "cache_read_input_tokens": cached, "output_tokens": output,
                "cache_creation": { "ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long },
                "service_tier": "standard", "speed": if is_fast { "fast" } else { "standard" },
            });
            if !is_fast && self.random.u8(..20) == 0 {
                self.billed.tokens += 5100;
                usage["iterations"] = json!([
                    { "type": "advisor_message", "model": "claude-opus-4-5", "input_tokens": 5000, "output_tokens": 100 },
                ]);
            }
            let (call, result) = (self.id(), self.text(150));
            let command =
                if self.random.u8(..40) == 0 { "git commit -am Fix" } else { "cargo test" };
            let blocks = [
                json!({ "type": "text", "text": self.text(10) }),
                json!({ "type": "tool_use", "id": call, "name": "Bash", "input": { "command": command } }),
            ];
            let answers = blocks.map(|block| {
                let message = json!({ "id": call, "role": "assistant", "model": model, "content": [block], "usage": usage });
                json!({ "message": message, "requestId": call, "type": "assistant" })
            });
            if self.random.u8(..10) == 0 {
                turn = self.id();
            }
            let message = json!({ "role": "user", "content": [{ "type": "tool_result", "content": result }] });
            let result = json!({ "promptId": turn, "type": "user", "message": message, "toolUseResult": { "stdout": result } });
            for record in answers.into_iter().chain([result]) {
                let start = json!({ "parentUuid": self.id(), "isSidechain": false });
                let end = json!({ "uuid": self.id(), "timestamp": self.time(), "cwd": cwd, "sessionId": id, "version": "2.1.358" });
                let keys = [start, record, end].map(|part| part.as_object().unwrap().clone());
                writeln!(text, "{}", Value::from_iter(keys.into_iter().flatten())).unwrap();
            }
        }
        text
    }

    fn codex(&mut self, id: &str, is_old: bool) -> String {
        let mut text = String::new();
        let mut add = |past: &mut Self, kind: &str, payload: Value| {
            let record = json!({ "timestamp": past.time(), "type": kind, "payload": payload });
            writeln!(text, "{record}").unwrap();
            text.len()
        };
        add(self, "session_meta", json!({ "id": id, "cwd": self.sandbox.root }));
        let model = self.random.choice(["gpt-5.5", "gpt-5.1-codex"]).unwrap();
        let mut length = add(self, "turn_context", json!({ "model": model }));
        let counts = |[input, output, cached]: [u64; 3]| json!({ "input_tokens": input + cached, "cached_input_tokens": cached, "output_tokens": output, "total_tokens": input + cached + output });
        let mut total = [0; 3];
        while length < self.bytes {
            let (last, call, output) = (self.usage(), self.id(), self.text(300));
            total = [0, 1, 2].map(|kind| total[kind] + last[kind]);
            add(
                self,
                "response_item",
                json!({ "type": "function_call", "arguments": r#"{"cmd":"ls"}"# }),
            );
            if !is_old {
                add(
                    self,
                    "token_usage_record",
                    json!({ "response_id": call, "usage": counts(last) }),
                );
            }
            add(self, "response_item", json!({ "type": "function_call_output", "output": output }));
            let info =
                json!({ "total_token_usage": counts(total), "last_token_usage": counts(last) });
            for _ in 0..self.random.u8(1..3) {
                length = add(self, "event_msg", json!({ "type": "token_count", "info": info }));
            }
        }
        text
    }

    /// With the ending of its file's name.
    fn gemini(&mut self, id: &str, is_old: bool) -> (&'static str, String) {
        let model = self.random.choice(["gemini-2.5-pro", "gemini-3-flash-preview"]).unwrap();
        let mut chat = json!({ "sessionId": id, "startTime": self.time() });
        let (mut text, mut messages) = (format!("{chat}\n"), Vec::new());
        while text.len() < self.bytes {
            let [input, output, cached] = self.usage();
            let tokens = json!({ "input": input + cached, "output": output - output / 2, "cached": cached, "thoughts": output / 2, "tool": 0, "total": input + cached + output });
            let mut message = json!({ "id": self.id(), "timestamp": self.time(), "type": "gemini", "tokens": tokens, "model": model });
            writeln!(text, "{message}").unwrap();
            message["toolCalls"] =
                json!([{ "args": { "command": "ls" }, "result": self.text(300) }]);
            writeln!(text, "{message}").unwrap();
            messages.push(message);
        }
        chat["messages"] = messages.into();
        if is_old { ("json", format!("{chat:#}")) } else { ("jsonl", text) }
    }
}
