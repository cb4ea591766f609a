//! Plays Claude Code's part by hand: it writes the transcript, runs the tools and calls the hook.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::hooks::payload;
use crate::support::{Outcome, Sandbox, finish};

/// Its input costs $4 a million tokens.
pub const MODEL: &str = "claude-opus-5-6";
pub const TOKENS_PER_MILL: u64 = 250;

#[derive(Clone)]
pub struct Conversation<'a> {
    sandbox: &'a Sandbox,
    id: String,
    agent: Option<String>,
    cwd: PathBuf,
    pid: Option<u32>,
    is_unheard: bool,
    pub transcript: PathBuf,
}

impl<'a> Conversation<'a> {
    /// A new session, in its first turn.
    pub fn start(sandbox: &'a Sandbox, id: &str) -> Self {
        Self::start_as(sandbox, id, "startup")
    }

    pub fn start_as(sandbox: &'a Sandbox, id: &str, source: &str) -> Self {
        let conversation = Self::new(sandbox, id);
        conversation.event("SessionStart", json!({ "source": source })).prompt();
        conversation
    }

    /// A session that has sent no event yet.
    pub fn new(sandbox: &'a Sandbox, id: &str) -> Self {
        let transcript =
            sandbox.home.join(format!("transcripts/{}.jsonl", id.replace(['/', '.'], "_")));
        let cwd = sandbox.root.clone();
        Self {
            sandbox,
            id: id.to_owned(),
            agent: None,
            cwd,
            pid: None,
            is_unheard: false,
            transcript,
        }
    }

    pub fn in_process(self, pid: u32) -> Self {
        Self { pid: Some(pid), ..self }
    }

    /// Its hooks reach no daemon, and nothing applies their events. It needs the socket transport.
    pub fn unheard(&self) -> Self {
        Self { is_unheard: true, ..self.clone() }
    }

    pub fn subagent(&self, id: &str) -> Self {
        let subagent = Self { agent: Some(id.to_owned()), ..self.clone() };
        subagent.event("SubagentStart", json!({}));
        subagent
    }

    /// The same agent, after a `cd` from the project's root.
    pub fn inside(&self, folder: &str) -> Self {
        Self { cwd: self.sandbox.root.join(folder).canonicalize().unwrap(), ..self.clone() }
    }

    pub fn event(&self, name: &str, more: Value) -> &Self {
        let mut payload = payload(self.sandbox, name, more);
        payload["session_id"] = json!(self.id);
        payload["cwd"] = json!(self.cwd);
        payload["transcript_path"] = json!(self.transcript);
        if let Some(agent) = &self.agent {
            payload["agent_id"] = json!(agent);
        }
        let mut hook = self.sandbox.command("cub-hook");
        hook.envs(self.pid.map(|pid| ("CLAUDE_PID", pid.to_string())));
        hook.envs(self.is_unheard.then_some(("CUB_RUNTIME_DIR", "/dev/null/run")));
        let outcome = finish(&mut hook, payload.to_string().as_bytes());
        assert_eq!((outcome.code, &*outcome.stderr), (0, ""));
        // On a busy machine the hook runs out of time, and any command then applies its event.
        if !self.is_unheard && self.cwd.join(".cub/local/outbox").exists() {
            self.sandbox.cub_in(&self.cwd, "hooks log");
        }
        self
    }

    pub fn prompt(&self) -> &Self {
        self.event("UserPromptSubmit", json!({ "prompt": "go on", "prompt_id": unique("prompt") }))
    }

    pub fn stop(&self) -> &Self {
        self.event("Stop", json!({}))
    }

    pub fn next_turn(&self) -> &Self {
        self.stop().prompt()
    }

    pub fn end(&self, reason: &str) -> &Self {
        self.event("SessionEnd", json!({ "reason": reason }))
    }

    /// A model call that costs this many tenths of a cent.
    pub fn call(&self, mills: u64) -> &Self {
        self.call_to(MODEL, mills * TOKENS_PER_MILL)
    }

    pub fn call_to(&self, model: &str, input_tokens: u64) -> &Self {
        let message = json!({ "id": unique("msg"), "model": model, "usage": { "input_tokens": input_tokens } });
        let record =
            json!({ "type": "assistant", "timestamp": Timestamp::now(), "message": message });
        self.append(format!("{record}\n"))
    }

    /// Adds to this agent's transcript.
    pub fn append(&self, text: impl AsRef<[u8]>) -> &Self {
        let path = match &self.agent {
            Some(agent) => {
                self.transcript.with_extension("").join(format!("subagents/agent-{agent}.jsonl"))
            }
            None => self.transcript.clone(),
        };
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(text.as_ref())
            .unwrap();
        self
    }

    /// Runs a line in the agent's shell, with no hook after it.
    pub fn run(&self, line: &str) -> Outcome {
        let mut command = self.sandbox.command("sh");
        finish(
            command
                .args(["-c", line])
                .current_dir(&self.cwd)
                .env("CLAUDECODE", "1")
                .env("CLAUDE_CODE_SESSION_ID", &self.id),
            b"",
        )
    }

    /// The Bash tool. A line that fails must say `exit`.
    #[track_caller]
    pub fn shell(&self, line: &str) -> &Self {
        let began = Instant::now();
        let outcome = self.run(line);
        assert!(outcome.code == 0 || line.contains("exit"), "{outcome}");
        self.report_shell(line, began, outcome.code == 0)
    }

    pub fn report_shell(&self, line: &str, began: Instant, succeeded: bool) -> &Self {
        let call = json!({
            "tool_name": "Bash",
            "tool_input": { "command": line },
            "tool_use_id": unique("toolu"),
            "duration_ms": began.elapsed().as_millis() as u64 + 1,
        });
        self.event(if succeeded { "PostToolUse" } else { "PostToolUseFailure" }, call)
    }

    /// The Write tool.
    pub fn write(&self, path: &str) -> &Self {
        self.sandbox.write(self.cwd.join(path), unique("content"));
        let input = json!({ "file_path": self.cwd.join(path) });
        self.event(
            "PostToolUse",
            json!({ "tool_name": "Write", "tool_input": input, "tool_use_id": unique("toolu") }),
        )
    }
}

fn unique(prefix: &str) -> String {
    format!("{prefix}_{}", fastrand::u64(..))
}
