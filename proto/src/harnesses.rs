//! What all three programs know of each agent CLI. The rest is in its folder in `cubd/src/agents`.

use crate::env;

/// An agent CLI's name, and the environment variables that tell of it. Empty means none.
#[derive(Debug)]
pub struct Identity {
    /// Also the name of its program.
    pub name: &'static str,
    pub has_hooks: bool,
    /// Any of these gives its shell away.
    pub markers: &'static [&'static str],
    /// Whether its MCP servers get those too. If not, they look like a person.
    pub marks_mcp_servers: bool,
    /// The first of these that is set has its session's id.
    pub session_ids: &'static [&'static str],
    pub pid: &'static str,
    /// The user's further arguments for it.
    pub flags: &'static str,
}

/// In order of preference.
pub const ALL: &[&Identity] = &[&CLAUDE, &CODEX, &GEMINI, &OPENCODE];

pub const CLAUDE: Identity = Identity {
    name: "claude",
    has_hooks: true,
    markers: &["CLAUDECODE"],
    marks_mcp_servers: true,
    session_ids: &["CLAUDE_CODE_SESSION_ID"],
    pid: "CLAUDE_PID",
    flags: "CLAUDE_FLAGS",
};

pub const CODEX: Identity = Identity {
    name: "codex",
    has_hooks: true,
    markers: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    marks_mcp_servers: false,
    // A subagent has a thread of its own, and its hooks name the session.
    session_ids: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    pid: "",
    flags: "CODEX_FLAGS",
};

pub const GEMINI: Identity = Identity {
    name: "gemini",
    has_hooks: true,
    markers: &["GEMINI_CLI"],
    marks_mcp_servers: false,
    session_ids: &["GEMINI_SESSION_ID"],
    pid: "",
    flags: "",
};

pub const OPENCODE: Identity = Identity {
    name: "opencode",
    has_hooks: false,
    markers: &["OPENCODE"],
    marks_mcp_servers: false,
    session_ids: &[],
    pid: "OPENCODE_PID",
    flags: "",
};

impl Identity {
    /// Its process's id, in a program that it started; otherwise 0.
    pub fn process_id(&self) -> u32 {
        env::text(self.pid).and_then(|pid| pid.parse().ok()).unwrap_or(0)
    }
}

pub fn named(name: &str) -> Option<&'static Identity> {
    ALL.iter().copied().find(|harness| harness.name == name)
}

/// The one in whose shell this process runs.
pub fn surrounding() -> Option<&'static Identity> {
    // The first is tried last, since it is most often the outer one when one starts another.
    let mut candidates = ALL[1..].iter().chain(&ALL[..1]).copied();
    candidates.find(|harness| harness.markers.iter().any(|marker| env::text(marker).is_some()))
}

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|harness| harness.name).collect()
}

pub fn names_with_hooks() -> Vec<&'static str> {
    ALL.iter().filter(|harness| harness.has_hooks).map(|harness| harness.name).collect()
}

/// As in "a, b or c".
pub fn one_of(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => names.concat(),
    }
}
