//! Describes the current process to a daemon.

use crate::env;
use crate::v1::Caller;

/// Each harness, the variable that gives it away, and those with its session id and process id.
/// The first row that fits counts.
const HARNESSES: [(&str, &str, &str, &str); 5] = [
    // A subagent has a thread of its own, and its hooks name the session.
    ("codex", "CODEX_SESSION_ID", "CODEX_SESSION_ID", ""),
    ("codex", "CODEX_THREAD_ID", "CODEX_THREAD_ID", ""),
    ("gemini", "GEMINI_CLI", "GEMINI_SESSION_ID", ""),
    ("opencode", "OPENCODE", "", "OPENCODE_PID"),
    // Last, since it is most often the outer one when a harness starts another.
    ("claude", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID"),
];

/// Variables beside `CUB_*` that override configuration.
const OTHER_SETTINGS: [&str; 3] = ["HARNESS", "CLAUDE_FLAGS", "CODEX_FLAGS"];

impl Caller {
    pub fn from_environment() -> Self {
        let config_home = env::path("XDG_CONFIG_HOME")
            .or_else(|| env::path("HOME").map(|home| home.join(".config")));
        let mut caller = Self {
            cwd: std::env::current_dir().map(|dir| dir.display().to_string()).unwrap_or_default(),
            user: [env::ACTOR, "USER", "LOGNAME"]
                .into_iter()
                .find_map(env::text)
                .unwrap_or_default(),
            run_id: env::text(env::RUN_ID).unwrap_or_default(),
            user_config_dir: config_home
                .map(|dir| dir.join("cub").display().to_string())
                .unwrap_or_default(),
            environment: std::env::vars_os()
                .filter_map(|(name, value)| {
                    Some((name.into_string().ok()?, value.into_string().ok()?))
                })
                .filter(|(name, _)| name.starts_with("CUB_") || OTHER_SETTINGS.contains(&&**name))
                .collect(),
            ..Self::default()
        };
        let inside = HARNESSES.into_iter().find(|(_, marker, ..)| env::text(marker).is_some());
        if let Some((harness, _, session, pid)) = inside {
            caller.harness = harness.to_owned();
            caller.session_id = env::text(session).unwrap_or_default();
            caller.harness_pid = env::text(pid).and_then(|pid| pid.parse().ok()).unwrap_or(0);
        }
        caller
    }
}
