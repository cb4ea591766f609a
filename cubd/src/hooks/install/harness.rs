//! Where each harness keeps its hooks, and which of its events cub asks for.

use cub_proto::{Failure, Result};
use serde_json::{Value, json};

const TIMEOUT_SECONDS: u32 = 10;
/// Codex warns about anything longer.
const SESSION_END_SECONDS: u32 = 3;

#[derive(Debug, PartialEq, Eq)]
pub struct Harness {
    pub name: &'static str,
    pub title: &'static str,
    /// The settings file that is meant to be committed.
    pub settings: &'static str,
    /// The untracked one. It is all that Claude Code reads in a subfolder.
    pub local_settings: Option<&'static str>,
    pub events: &'static [Event],
    /// The instruction files that get the managed section.
    pub instructions: &'static [&'static str],
    /// What the user must do before the hooks run.
    pub trust: Option<&'static str>,
    /// Gemini CLI counts its timeouts in milliseconds.
    ticks_per_second: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Event {
    pub name: &'static str,
    /// Spares the harness from starting the hook for tools that change nothing.
    tools: Option<&'static str>,
}

const fn always(name: &'static str) -> Event {
    Event { name, tools: None }
}

pub const CLAUDE: Harness = Harness {
    name: "claude",
    title: "Claude Code",
    settings: ".claude/settings.json",
    local_settings: Some(".claude/settings.local.json"),
    events: &[
        always("SessionStart"),
        always("UserPromptSubmit"),
        Event {
            name: "PostToolUse",
            tools: Some("^(Bash|Write|Edit|MultiEdit|NotebookEdit|ExitPlanMode|mcp__cub.*)$"),
        },
        Event { name: "PostToolUseFailure", tools: Some("Bash") },
        always("SubagentStart"),
        always("SubagentStop"),
        always("Stop"),
        always("StopFailure"),
        always("PreCompact"),
        always("SessionEnd"),
    ],
    instructions: &["CLAUDE.md", "AGENTS.md"],
    trust: None,
    ticks_per_second: 1,
};

const CODEX: Harness = Harness {
    name: "codex",
    title: "Codex",
    settings: ".codex/hooks.json",
    local_settings: None,
    events: &[
        always("SessionStart"),
        always("UserPromptSubmit"),
        always("PostToolUse"),
        always("Stop"),
        always("SessionEnd"),
    ],
    instructions: &["AGENTS.md"],
    trust: Some(
        "Codex skips hooks until you trust them: start `codex` here and approve them under /hooks",
    ),
    ticks_per_second: 1,
};

const GEMINI: Harness = Harness {
    name: "gemini",
    title: "Gemini CLI",
    settings: ".gemini/settings.json",
    local_settings: None,
    events: &[
        always("SessionStart"),
        always("BeforeAgent"),
        Event {
            name: "AfterTool",
            tools: Some("^(run_shell_command|write_file|replace|mcp_cub_.*)$"),
        },
        always("AfterAgent"),
        always("SessionEnd"),
    ],
    instructions: &["GEMINI.md"],
    trust: Some(
        "Gemini CLI runs a project's hooks only in a trusted folder: start `gemini` here and trust it",
    ),
    ticks_per_second: 1000,
};

impl Harness {
    pub const ALL: [&'static Self; 3] = [&CLAUDE, &CODEX, &GEMINI];

    pub fn named(name: &str) -> Result<&'static Self> {
        Self::ALL.into_iter().find(|harness| harness.name.eq_ignore_ascii_case(name)).ok_or_else(
            || {
                Failure::usage(format!("cub has no hooks for {name:?}"))
                    .hint("Choose claude, codex or gemini")
            },
        )
    }

    pub fn settings_files(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.settings].into_iter().chain(self.local_settings)
    }

    /// The shell line that the harness runs. It names no path, so it works after a `cd` and on
    /// every machine, and where cub is not installed it swallows the payload and succeeds.
    /// Claude Code runs it once when two settings files spell it alike.
    pub fn command(&self) -> String {
        let argument = if *self == CLAUDE { String::new() } else { format!(" {}", self.name) };
        format!("command -v cub-hook >/dev/null && exec cub-hook{argument} || cat >/dev/null")
    }

    pub(super) fn group(&self, event: &Event) -> Value {
        let seconds =
            if event.name == "SessionEnd" { SESSION_END_SECONDS } else { TIMEOUT_SECONDS };
        let timeout = seconds * self.ticks_per_second;
        let hooks = json!([{"type": "command", "command": self.command(), "timeout": timeout}]);
        match event.tools {
            Some(tools) => json!({"matcher": tools, "hooks": hooks}),
            None => json!({"hooks": hooks}),
        }
    }

    pub fn install_command(&self) -> String {
        if *self == CLAUDE {
            "cub hooks install".to_owned()
        } else {
            format!("cub hooks install --harness {}", self.name)
        }
    }
}

pub(super) fn is_cub_hook(command: &str) -> bool {
    command.starts_with("command -v cub-hook ")
        || program(command) == "cub-hook"
        || is_python_hook(command)
}

pub(super) fn is_python_hook(command: &str) -> bool {
    command.contains("/cub-hook.sh") || matches!(program(command), "cub-hook.sh" | "cub-hooks")
}

fn program(command: &str) -> &str {
    command.split_whitespace().next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}
