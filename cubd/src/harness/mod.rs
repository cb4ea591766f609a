//! Drives the agent CLIs: finds them, starts them headless, and understands what they print.

mod claude;
mod codex;
mod fault;
mod gemini;
mod headless;
mod opencode;
mod permissions;
mod reading;
mod replay;
mod session;
mod settings;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cub_proto::{Failure, Result};

pub use claude::guard::guard;
pub use fault::{Fault, FaultKind};
pub use headless::{Ending, Job, Outcome, Progress, Trip};
pub use permissions::Permissions;
pub use reading::Activity;
pub use replay::replay;
pub use settings::Setup;

use reading::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Harness {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// Also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "claude-cli" | "claude-sdk" | "claude-code" => Some(Self::Claude),
            "gemini-cli" => Some(Self::Gemini),
            name => Self::ALL.into_iter().find(|harness| harness.name() == name),
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
            Self::Gemini => "@google/gemini-cli",
            Self::OpenCode => "opencode-ai",
        }
    }

    /// The instruction files that it loads by itself: the first of these that exists.
    pub fn instruction_files(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["CLAUDE.md", "AGENTS.md"],
            Self::Codex | Self::OpenCode => &["AGENTS.md"],
            Self::Gemini => &["GEMINI.md"],
        }
    }

    /// Whether its agent can commit. Codex's sandbox makes `.git` read-only.
    pub fn can_commit(self, permissions: &Permissions) -> bool {
        self != Self::Codex || *permissions == Permissions::Skip
    }

    /// False for one of Claude Code's short model names anywhere else, so that a backlog with
    /// `model:sonnet` labels also runs on other harnesses.
    pub fn understands_model(self, model: &str) -> bool {
        self == Self::Claude || !claude::ALIASES.contains(&model)
    }

    /// Whether it reports a cost for `model` that is more than a guess. `None` is its default.
    pub fn prices(self, model: Option<&str>) -> bool {
        match self {
            Self::Claude => model
                .is_none_or(|model| claude::ALIASES.iter().any(|alias| model.starts_with(alias))),
            Self::Codex | Self::Gemini => false,
            // It has a table of its own, and says zero for a model that is not in it.
            Self::OpenCode => true,
        }
    }

    /// The built-in model for a `complexity:` label.
    pub fn model_for_complexity(self, complexity: &str) -> Option<&'static str> {
        match (self, complexity) {
            (Self::Claude, "low") => Some("haiku"),
            (Self::Claude, "medium") => Some("sonnet"),
            (Self::Claude, "high") => Some("opus"),
            _ => None,
        }
    }

    /// The arguments that open an interactive session with a first prompt. Only Claude Code and
    /// Gemini CLI take a session id.
    pub fn interactive_args(self, prompt: &str, session_id: &str) -> Vec<String> {
        let words: &[&str] = match self {
            Self::Claude => &["--session-id", session_id, "--", prompt],
            Self::Codex => &["--", prompt],
            Self::Gemini => {
                &["--session-id", session_id, &format!("--prompt-interactive={prompt}")]
            }
            Self::OpenCode => &[&format!("--prompt={prompt}")],
        };
        words.iter().map(|&word| word.to_owned()).collect()
    }

    /// Looks for its program in `path`, which is spelled like `PATH`.
    pub fn find(self, path: &OsStr) -> Option<Installed> {
        let program = find_program(self.name(), path)?;
        Some(Installed { harness: self, program })
    }

    fn dialect(self) -> Box<dyn Dialect> {
        match self {
            Self::Claude => Box::<claude::Claude>::default(),
            Self::Codex => Box::new(codex::Codex),
            Self::Gemini => Box::<gemini::Gemini>::default(),
            Self::OpenCode => Box::<opencode::OpenCode>::default(),
        }
    }
}

/// A harness whose program was found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installed {
    pub harness: Harness,
    pub program: PathBuf,
}

/// The named harness, or else the first that is installed: those in `priority`, then the rest.
pub fn choose(named: Option<&str>, priority: &[String], path: &OsStr) -> Result<Installed> {
    let install = |harness: Harness| format!("npm install -g {}", harness.package());
    let Some(name) = named.filter(|name| !name.is_empty() && *name != "auto") else {
        let preferred = priority.iter().filter_map(|name| Harness::from_name(name));
        return preferred.chain(Harness::ALL).find_map(|harness| harness.find(path)).ok_or_else(
            || {
                Failure::not_found("none of claude, codex, gemini and opencode is on the PATH")
                    .hint(format!("Install one, for example with `{}`", install(Harness::Claude)))
            },
        );
    };
    let harness = Harness::from_name(name).ok_or_else(|| {
        Failure::usage(format!("there is no harness named {name:?}"))
            .hint("Choose claude, codex, gemini or opencode")
    })?;
    harness.find(path).ok_or_else(|| {
        Failure::not_found(format!("{} is not on the PATH", harness.name()))
            .hint(format!("Install it with `{}`, or choose another harness", install(harness)))
    })
}

/// The first executable of that name. Relative folders are skipped, so that a repository cannot
/// supply the program.
pub fn find_program(name: &str, path: &OsStr) -> Option<PathBuf> {
    std::env::split_paths(path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .find(|program| is_executable(program))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
