//! The arguments that start each harness for a person. None of them touches permissions.

use cub_proto::{Failure, Result};

/// Which conversation to open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Session<'a> {
    /// A new one, with this id where the harness takes one.
    New(&'a str),
    Resume(&'a str),
    /// Let the person choose among earlier ones.
    Pick,
    Latest,
}

/// Gemini CLI and OpenCode take context only as a first message, which they answer at once.
const WAIT: &str = "Reply with the top suggestion in one line, run nothing, and wait for me.";

/// An earlier conversation gets no context here: Claude Code ignores it, the others would spend
/// a turn on it, and the session-start hook brings it anyway.
pub fn arguments(harness: &str, session: Session, context: &str) -> Result<Vec<String>> {
    use Session::{Latest, New, Pick, Resume};

    if let Resume(id) = session
        && id.starts_with('-')
    {
        return Err(Failure::usage(format!("{id:?} is not a session id")).hint("Run `cub --resume` to choose a session"));
    }
    let message = format!("{context}\n{WAIT}");
    // A JSON string is a TOML string too.
    let setting = format!("developer_instructions={}", serde_json::Value::from(context));
    let arguments: &[&str] = match (harness, session) {
        ("claude", New(id)) => &["--session-id", id, "--append-system-prompt", context],
        ("claude" | "gemini", Resume(id)) => &["--resume", id],
        ("claude" | "gemini", Pick) => &["--resume"],
        ("claude" | "opencode", Latest) => &["--continue"],
        ("codex", New(_)) => &["--config", &setting],
        ("codex", Resume(id)) => &["resume", id],
        ("codex", Pick) => &["resume"],
        ("codex", Latest) => &["resume", "--last"],
        ("gemini", New(id)) => &["--session-id", id, "--prompt-interactive", &message],
        ("gemini", Latest) => &["--resume", "latest"],
        ("opencode", New(_)) => &["--prompt", &message],
        ("opencode", Resume(id)) => &["--session", id],
        ("opencode", Pick) => &["--continue"],
        _ => return Err(Failure::usage(format!("cub cannot start {harness:?}"))),
    };
    Ok(arguments.iter().map(|argument| (*argument).to_owned()).collect())
}
