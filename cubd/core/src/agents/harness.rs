//! What each agent CLI's folder gives: its facts as a [`Harness`], and its ways as a [`Driver`].

use std::path::PathBuf;
use std::process::Command;

use cub_proto::harnesses::{Identity, names, one_of};
use cub_proto::{Failure, Result};
use serde_json::Value;

use super::hooks::Hooks;
use super::reading::Reading;
use super::transcript::Format;
use super::{ALL, Job, Permissions};

pub struct Harness {
    pub identity: &'static Identity,
    /// Other names that settings may give it.
    pub(super) aliases: &'static [&'static str],
    pub(super) npm_package: &'static str,
    /// It loads the first of these that exists.
    pub instruction_files: &'static [&'static str],
    /// The files and folders of a project that hold the user's rules for it, tracked or not.
    pub project_settings: &'static [&'static str],
    /// Short model names that only it knows. The first three are for low, medium and high complexity.
    pub(super) short_models: &'static [&'static str],
    /// How to allow what it denied in a run.
    pub denial_hints: &'static [&'static str],
    pub hooks: Option<&'static Hooks>,
    pub(super) transcript: Option<&'static Format>,
    pub(super) driver: fn() -> Box<dyn Driver>,
}

/// Which conversation to open for a person.
#[derive(Debug, Clone, Copy)]
pub enum Start<'a> {
    /// A new one with a first prompt. Not every harness takes the id.
    Prompt {
        id: &'a str,
        text: &'a str,
    },
    /// A new one that knows the text, and waits for the person.
    Context {
        id: &'a str,
        text: &'a str,
    },
    Resume(&'a str),
    /// Let the person choose among earlier ones.
    Pick,
    Latest,
}

/// How one harness is started and understood. Each headless session has its own.
pub(super) trait Driver {
    /// The arguments for a person's session. None of them touches permissions.
    fn interactive_args(&self, start: Start) -> Vec<String>;

    /// Adds a headless session's arguments and variables.
    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()>;

    /// Whether that is where it takes its prompt.
    fn reads_stdin(&self) -> bool {
        true
    }

    /// Takes in one record of its stdout.
    fn read(&mut self, record: &Value, reading: &mut Reading);

    /// Takes in any other line of its stdout.
    fn read_text(&mut self, _line: &str, _reading: &mut Reading) {}

    /// Whether it reports a cost for the model that is more than a guess. `None` is its default.
    fn prices(&self, _model: Option<&str>) -> bool {
        false
    }

    fn can_commit(&self, _permissions: &Permissions) -> bool {
        true
    }

    /// The session's transcript, for a harness whose stream gives usage only at its end: too late
    /// for a budget, and never if it fails or is stopped.
    fn find_transcript(&self, _session_id: &str) -> Option<PathBuf> {
        None
    }

    /// Takes in what a line of that transcript says beyond usage.
    fn read_transcript_line(&self, _line: &[u8], _reading: &mut Reading) {}

    /// Asks the harness which model a session used, if its stream never says. `command` is its
    /// program, with no arguments yet.
    fn ask_model(&self, _command: Command, _session_id: &str) -> Option<String> {
        None
    }

    /// The HTTP status that an exit code stands for.
    fn status_of_exit(&self, _code: i32) -> Option<u64> {
        None
    }
}

impl Harness {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim().to_ascii_lowercase();
        ALL.iter().copied().find(|it| it.name() == name || it.aliases.contains(&&*name))
    }

    pub fn name(&self) -> &'static str {
        self.identity.name
    }

    /// Whether it comes from the settings. cub then knows neither what it spends nor its rules.
    pub fn is_template(&self) -> bool {
        self.npm_package.is_empty()
    }

    pub fn interactive_args(&self, start: Start) -> Result<Vec<String>> {
        if self.is_template() {
            return Err(Failure::usage(format!("cub can start {} only unattended", self.name()))
                .hint(format!("Choose {} with --harness", one_of(&names()))));
        }
        Ok((self.driver)().interactive_args(start))
    }

    pub fn prices(&self, model: Option<&str>) -> bool {
        (self.driver)().prices(model)
    }

    pub fn can_commit(&self, permissions: &Permissions) -> bool {
        (self.driver)().can_commit(permissions)
    }
}

impl std::fmt::Debug for Harness {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

/// For a harness that takes context only as a first message, which it answers at once.
pub(super) const WAIT: &str =
    "Reply with the top suggestion in one line, run nothing, and wait for me.";

pub(super) fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
