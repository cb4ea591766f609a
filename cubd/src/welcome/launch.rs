//! The arguments that start each harness for a person. None of them touches permissions.

use crate::harness::Harness;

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
pub fn arguments(harness: Harness, session: Session, context: &str) -> Vec<String> {
    use Harness::{Claude, Codex, Gemini, OpenCode};
    use Session::{Latest, New, Pick, Resume};

    let arguments: &[&str] = match (harness, session) {
        (Claude, New(id)) => &["--session-id", id, "--append-system-prompt", context],
        // A JSON string is a TOML string too.
        (Codex, New(_)) => {
            &["--config", &format!("developer_instructions={}", serde_json::Value::from(context))]
        }
        (Gemini | OpenCode, New(id)) => {
            return harness.interactive_args(&format!("{context}\n{WAIT}"), id);
        }
        (Claude | Gemini, Resume(id)) => &["--resume", id],
        (Codex, Resume(id)) => &["resume", id],
        (OpenCode, Resume(id)) => &["--session", id],
        (Claude | Gemini, Pick) => &["--resume"],
        (Codex, Pick) => &["resume"],
        (Claude, Latest) | (OpenCode, Pick | Latest) => &["--continue"],
        (Codex, Latest) => &["resume", "--last"],
        (Gemini, Latest) => &["--resume", "latest"],
    };
    arguments.iter().map(|argument| (*argument).to_owned()).collect()
}
