//! Where a harness keeps its hooks, and which of its events cub asks for.

use std::path::{Path, PathBuf};

use cub_proto::{Failure, Result, harnesses};
use serde_json::{Value, json};

use super::{ALL, DEFAULT, Harness};
use crate::base::process::find_program;

const TIMEOUT_SECONDS: u32 = 10;
/// Codex warns about anything longer.
const SESSION_END_SECONDS: u32 = 3;

pub struct Hooks {
    pub harness: &'static Harness,
    pub title: &'static str,
    /// The settings file that is meant to be committed.
    pub settings: &'static str,
    /// For a harness whose hooks are code: the whole text of that file.
    pub plugin: Option<&'static str>,
    /// The untracked one. In a subfolder, the harness reads only this, from the main checkout's root.
    pub local_settings: Option<&'static str>,
    /// Finds the user's own file, if the settings also take cub's permission rules and status line.
    pub user_settings: Option<fn() -> Option<PathBuf>>,
    pub events: &'static [Event],
    /// What the user must do before the hooks run.
    pub trust: Option<&'static str>,
    /// Files and folders that show that a project is worked on with it.
    pub(super) signs: &'static [&'static str],
    /// Where it keeps the user's conversations.
    pub(super) history: fn() -> Option<PathBuf>,
    /// The unit of its timeouts.
    pub(super) ticks_per_second: u32,
}

pub struct Event {
    pub name: &'static str,
    /// Spares the harness from starting the hook for tools that change nothing.
    tools: Option<&'static str>,
}

pub(super) const fn always(name: &'static str) -> Event {
    Event { name, tools: None }
}

pub(super) const fn for_tools(name: &'static str, tools: &'static str) -> Event {
    Event { name, tools: Some(tools) }
}

impl Hooks {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter().filter_map(|harness| harness.hooks)
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        Harness::named(name).and_then(|harness| harness.hooks).ok_or_else(|| {
            Failure::usage(format!("cub has no hooks for {name:?}"))
                .hint(format!("Choose {}", harnesses::one_of(&harnesses::names())))
        })
    }

    pub fn name(&self) -> &'static str {
        self.harness.name()
    }

    pub fn is_default(&self) -> bool {
        self.name() == DEFAULT.name()
    }

    /// Whether the project has its files, or this process's user has it and has talked to it.
    pub fn is_in_use(&self, root: &Path) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        self.signs.iter().any(|name| root.join(name).exists())
            || (self.history)().is_some_and(|history| history.exists())
                && find_program(self.name(), &path).is_some()
    }

    pub fn settings_files(&self) -> impl Iterator<Item = &str> {
        [self.settings].into_iter().chain(self.local_settings)
    }

    /// The shell line that the harness runs. It names no path, so it works after a `cd` and on
    /// every machine, and where cub is not installed it swallows the payload and succeeds.
    /// Claude Code runs it once when two settings files spell it alike.
    pub fn command(&self) -> String {
        let argument = if self.is_default() { String::new() } else { format!(" {}", self.name()) };
        format!("command -v cub-hook >/dev/null && exec cub-hook{argument} || cat >/dev/null")
    }

    pub fn group(&self, event: &Event) -> Value {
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
        if self.is_default() {
            "cub hooks install".to_owned()
        } else {
            format!("cub hooks install --harness {}", self.name())
        }
    }
}
