//! Runs git, and reads the layout of its worktrees.

pub mod sparse;
mod worktrees;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cub_proto::{Failure, Result, env};

pub use worktrees::{Repository, Sibling};

/// git, as run from one folder.
#[derive(Debug, Clone)]
pub struct Git(PathBuf);

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    /// Asks a question, and gives the answer without its last newline. `None` covers no git, no
    /// repository and no such object. It takes no lock and keeps git from starting the helpers
    /// that it can be told not to.
    pub fn read<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Option<String> {
        let output = self
            .command()
            .args([
                "--no-optional-locks",
                "-c",
                "core.fsmonitor=false",
                "-c",
                "log.showSignature=false",
            ])
            .args(["-c", "core.quotePath=false", "-c", "color.ui=false"])
            .env("GIT_NO_LAZY_FETCH", "1")
            .args(arguments)
            .output()
            .ok()?;
        output.status.success().then(|| text(&output.stdout))
    }

    /// Runs a command that may change things, hooks included. Only a private daemon may.
    pub fn run<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Result<String> {
        let mut command = self.command();
        let output = command.args(arguments).output().map_err(|error| {
            Failure::other(format!("cannot run git: {error}"))
                .hint("Install git and put it on your PATH")
        })?;
        if output.status.success() {
            return Ok(text(&output.stdout));
        }
        let typed: Vec<_> = command.get_args().skip(2).map(OsStr::to_string_lossy).collect();
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        Err(Failure::other(format!("`git {}` failed: {}", typed.join(" "), text(said).trim())))
    }

    /// A bare command, for a caller that needs its input or its exit code.
    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.0).stdin(Stdio::null());
        for variable in env::GIT_LOCATION {
            command.env_remove(variable);
        }
        command
    }
}

fn text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.strip_suffix('\n').unwrap_or(&text).to_owned()
}
