//! What the scripted model says, in terms that suit every agent CLI.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Cli;

/// The tokens that one call is billed for. `input` leaves out what was cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
}

impl Usage {
    /// What a call costs unless its turn says otherwise.
    pub const DEFAULT: Self =
        Self { input: 100, output: 50, cache_read: 1000, cache_write_5m: 200, cache_write_1h: 100 };

    /// A call that uses no cache.
    pub const fn plain(input: u64, output: u64) -> Self {
        Self { input, output, cache_read: 0, cache_write_5m: 0, cache_write_1h: 0 }
    }
}

/// One part of a reply.
#[derive(Clone)]
pub(super) enum Block {
    Text(String),
    Shell(String),
    Write { path: String, text: String },
    Tool { name: String, input: Value },
}

type Decide = dyn Fn(&str) -> Turn + Send + Sync;

#[derive(Clone)]
pub(super) enum Reply {
    Blocks(Vec<Block>),
    Error { status: u16, kind: String },
    Refusal { status: u16, error: Value },
    HangUp,
    Silence,
    Decided(Arc<Decide>),
}

/// The model's answer to one request.
#[derive(Clone)]
pub struct Turn {
    pub(super) reply: Reply,
    pub(super) usage: Usage,
    pub(super) delay: Duration,
    pub(super) repeats: bool,
    pub(super) headers: String,
}

impl Turn {
    fn new(reply: Reply) -> Self {
        Self {
            reply,
            usage: Usage::DEFAULT,
            delay: Duration::ZERO,
            repeats: false,
            headers: String::new(),
        }
    }

    fn block(block: Block) -> Self {
        Self::new(Reply::Blocks(vec![block]))
    }

    /// Says something. With no tool call beside it, that ends the agent's turn.
    pub fn text(text: impl Into<String>) -> Self {
        Self::block(Block::Text(text.into()))
    }

    /// Runs a line with the CLI's own shell tool.
    pub fn shell(line: impl Into<String>) -> Self {
        Self::block(Block::Shell(line.into()))
    }

    /// Creates a file with the CLI's own tool. A relative path starts where the agent works.
    pub fn write(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self::block(Block::Write { path: path.into(), text: text.into() })
    }

    /// Calls any tool by the CLI's own name for it.
    pub fn tool(name: impl Into<String>, input: Value) -> Self {
        Self::block(Block::Tool { name: name.into(), input })
    }

    /// Has Claude Code run one subagent for each named script, all at once, and wait for them.
    pub fn subagents<'a>(scripts: impl IntoIterator<Item = &'a str>) -> Self {
        let start = |script| Block::Tool {
            name: "Agent".into(),
            input: json!({
                "description": script,
                "prompt": format!("[[{script}]] go"),
                "subagent_type": "general-purpose",
                "run_in_background": false,
            }),
        };
        Self::new(Reply::Blocks(scripts.into_iter().map(start).collect()))
    }

    /// Has OpenCode or Copilot CLI run a subagent with the named script, and wait for it.
    pub fn subagent(cli: Cli, script: &str) -> Self {
        let mut input = match cli {
            Cli::Copilot => {
                json!({"name": script, "agent_type": "general-purpose", "mode": "sync"})
            }
            _ => json!({"subagent_type": "general"}),
        };
        (input["description"], input["prompt"]) = (script.into(), format!("[[{script}]]").into());
        Self::tool("task", input)
    }

    /// Refuses the request, as in `Turn::error(429, "rate_limit_error")`.
    pub fn error(status: u16, kind: impl Into<String>) -> Self {
        Self::new(Reply::Error { status, kind: kind.into() })
    }

    /// Refuses the request with this `error` object.
    pub fn refusal(status: u16, error: Value) -> Self {
        Self::new(Reply::Refusal { status, error })
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.extend([name, ": ", value, "\r\n"]);
        self
    }

    /// Closes the connection without an answer.
    pub fn hang_up() -> Self {
        Self::new(Reply::HangUp)
    }

    /// Never answers.
    pub fn silence() -> Self {
        Self::new(Reply::Silence)
    }

    /// Chooses the turn when the request arrives, from its body. `decide` may block, to order agents.
    pub fn decided(decide: impl Fn(&str) -> Self + Send + Sync + 'static) -> Self {
        Self::new(Reply::Decided(Arc::new(decide)))
    }

    /// Puts another turn's text or tool calls into the same reply.
    pub fn and(mut self, other: Self) -> Self {
        match (&mut self.reply, other.reply) {
            (Reply::Blocks(blocks), Reply::Blocks(more)) => blocks.extend(more),
            _ => panic!("only text and tool calls can share a reply"),
        }
        self
    }

    pub fn usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Gives this answer to every later request of the script too.
    pub fn forever(self) -> Self {
        Self { repeats: true, ..self }
    }
}
