//! What all three programs know of each agent CLI. The rest is in its folder in `cubd/core/src/agents`.

use std::path::PathBuf;

use crate::env;

/// An agent CLI's name, and the environment variables that tell of it. Empty means none.
#[derive(Debug)]
pub struct Identity {
    /// Also the name of its program.
    pub name: &'static str,
    /// Any of these gives its shell away.
    pub markers: &'static [&'static str],
    /// Whether its MCP servers get those too. If not, they look like a person.
    pub marks_mcp_servers: bool,
    /// The first of these that is set has its session's id.
    pub session_ids: &'static [&'static str],
    pub pid: &'static str,
    /// The user's further arguments for it.
    pub flags: &'static str,
    /// Where a session's record is, for one whose hooks do not say. `None` if there is no such session.
    pub transcript: Option<fn(&str) -> Option<PathBuf>>,
}

/// In order of preference.
pub const ALL: &[&Identity] = &[&CLAUDE, &CODEX, &GEMINI, &OPENCODE, &COPILOT];

pub const CLAUDE: Identity = Identity {
    name: "claude",
    markers: &["CLAUDECODE"],
    marks_mcp_servers: true,
    session_ids: &["CLAUDE_CODE_SESSION_ID"],
    pid: "CLAUDE_PID",
    flags: "CLAUDE_FLAGS",
    transcript: None,
};

pub const CODEX: Identity = Identity {
    name: "codex",
    markers: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    marks_mcp_servers: false,
    // A subagent has a thread of its own, and its hooks name the session.
    session_ids: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    pid: "",
    flags: "CODEX_FLAGS",
    transcript: None,
};

pub const GEMINI: Identity = Identity {
    name: "gemini",
    markers: &["GEMINI_CLI"],
    marks_mcp_servers: false,
    session_ids: &["GEMINI_SESSION_ID"],
    pid: "",
    flags: "",
    transcript: None,
};

pub const OPENCODE: Identity = Identity {
    name: "opencode",
    markers: &["OPENCODE"],
    marks_mcp_servers: false,
    // cub's plugin sets it.
    session_ids: &["OPENCODE_SESSION_ID"],
    pid: "OPENCODE_PID",
    flags: "",
    // One database holds them all, so this path names no file.
    transcript: Some(|id| Some(opencode_database()?.join(id))),
};

pub const COPILOT: Identity = Identity {
    name: "copilot",
    markers: &["COPILOT_CLI"],
    marks_mcp_servers: false,
    session_ids: &["COPILOT_AGENT_SESSION_ID"],
    pid: "COPILOT_LOADER_PID",
    flags: "",
    transcript: Some(|id| {
        let folder = copilot_sessions()?.join(id);
        folder.is_dir().then(|| folder.join("events.jsonl"))
    }),
};

pub fn opencode_database() -> Option<PathBuf> {
    let data = env::path("XDG_DATA_HOME").or_else(|| Some(env::path("HOME")?.join(".local/share")));
    let name = env::path("OPENCODE_DB").unwrap_or_else(|| "opencode.db".into());
    Some(data?.join("opencode").join(name))
}

/// It has a folder for each session.
pub fn copilot_sessions() -> Option<PathBuf> {
    let home = env::path("COPILOT_HOME").or_else(|| Some(env::path("HOME")?.join(".copilot")));
    Some(home?.join("session-state"))
}

impl Identity {
    /// Its session's id, in a program that it started. A Copilot subagent's shell is given one
    /// that nothing else knows.
    pub fn session_id(&self) -> Option<String> {
        let id = self.session_ids.iter().find_map(|name| env::text(name))?;
        self.transcript.is_none_or(|find| find(&id).is_some()).then_some(id)
    }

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

/// As in "a, b or c".
pub fn one_of(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => names.concat(),
    }
}
