//! The one way to run git. Every call has a time limit, and a failure is never an answer: only
//! exit code 1 of a yes-or-no question means no.
//!
//! A command is given as its fixed `words`, which are split at spaces, and then `values`, which
//! are passed as they are.

mod branches;
mod commits;
mod diff;
mod remote;
pub mod sparse;
mod status;
mod tips;
mod worktrees;

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use cub_proto::{Failure, Result, env};

use crate::base::process::{self, Finished, Leftovers};
pub use status::{Change, Status, Tracked};
pub use tips::Tips;
pub use worktrees::{Repository, Sibling};

const QUESTION_SECONDS: u64 = 120;
/// For a command that may run the user's hooks or filters, or use the network.
const CHANGE_LIMIT: Duration = Duration::from_secs(30 * 60);

/// git, as run from one folder.
#[derive(Debug, Clone)]
pub struct Git {
    folder: PathBuf,
    /// A question may start the user's file monitor, and fetch what a partial clone lacks.
    may_start_helpers: bool,
    /// In place of the checkout's own.
    index: Option<PathBuf>,
    /// As `key=value`, over the configuration.
    settings: Vec<String>,
}

impl Git {
    /// For questions, which start no other program and so are safe in the shared daemon.
    pub fn at(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            may_start_helpers: false,
            index: None,
            settings: Vec::new(),
        }
    }

    /// At the top of a checkout that cub may change. Only a private daemon may.
    pub fn in_checkout(top: &Path) -> Self {
        Self { may_start_helpers: true, ..Self::at(top) }
    }

    /// [`Self::in_checkout`] for the checkout that holds `folder`. It must have a commit.
    pub fn open(folder: &Path) -> Result<Self> {
        let words = "rev-parse --show-toplevel --verify --quiet HEAD";
        let output = Self::in_checkout(folder).question(words, &[], &[])?;
        let top = output.stdout.trim_ascii_end().rsplitn(2, |&byte| byte == b'\n').nth(1);
        match (output.status.code(), top) {
            (Some(0), Some(top)) => Ok(Self::in_checkout(OsStr::from_bytes(top).as_ref())),
            (Some(1), _) => Err(Failure::conflict("this repository has no commit yet")
                .hint("Make one with `git add -A && git commit -m 'First commit'`")),
            _ => {
                let why = process::complaint(&output);
                Err(Failure::conflict(format!("git cannot work in {}: {why}", folder.display()))
                    .hint("If it is no repository yet, run `git init` and make a first commit"))
            }
        }
    }

    #[must_use]
    pub fn with(&self, setting: String) -> Self {
        let mut git = self.clone();
        git.settings.push(setting);
        git
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// An existing path, from this folder. `None` if it lies outside, or in git's own folder.
    pub fn relative(&self, path: &Path) -> Option<PathBuf> {
        let inside = path.canonicalize().ok()?.strip_prefix(&self.folder).ok()?.to_owned();
        Some(inside).filter(|inside| !inside.starts_with(".git"))
    }

    /// Asks a question that changes nothing, and gives the answer without its last newline.
    pub fn ask(&self, words: &str, values: &[&str]) -> Result<String> {
        Ok(text(&self.ask_bytes(words, values, &[])?))
    }

    /// Asks a question that git answers with exit code 1 for no, which gives `None`.
    pub fn ask_if(&self, words: &str, values: &[&str]) -> Result<Option<String>> {
        match self.question(words, values, &[])? {
            output if output.status.code() == Some(1) => Ok(None),
            output => Ok(Some(text(&self.answer(words, output)?))),
        }
    }

    /// The value of one of git's settings.
    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        self.ask_if("config --get", &[key])
    }

    /// Runs a command that may change things, hooks included. Only a private daemon may.
    pub fn change(&self, words: &str, values: &[&str]) -> Result<String> {
        self.change_with(words, values, &[])
    }

    /// Like [`Self::change`], but it can be cancelled, and keeps what a refusing hook printed.
    pub fn change_watched(
        &self,
        words: &str,
        values: &[&str],
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Finished> {
        // What a hook starts in the background, or a signing agent, is the user's.
        let command = self.command("", words, values);
        Ok(process::run_limited(command, CHANGE_LIMIT, Leftovers::Keep, cancelled)?)
    }

    /// Runs a command that reaches a remote. It keeps the terminal, to ask for a password.
    pub fn call_remote(&self, words: &str, values: &[&str]) -> Result<String> {
        let output = self.finish(words, &mut self.command("", words, values), &[], CHANGE_LIMIT)?;
        Ok(text(&stdout_of(words, output)?))
    }

    fn change_with(&self, words: &str, values: &[&str], input: &[u8]) -> Result<String> {
        let mut command = self.command("", words, values);
        let output = self.finish(words, process::isolate(&mut command), input, CHANGE_LIMIT)?;
        Ok(text(&stdout_of(words, output)?))
    }

    fn ask_bytes(&self, words: &str, values: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.answer(words, self.question(words, values, input)?)
    }

    fn answer(&self, words: &str, output: Output) -> Result<Vec<u8>> {
        stdout_of(words, output).map_err(|failure| {
            let folder = self.folder.display();
            failure.hint(format!("See whether `git status` works in {folder}, then try again"))
        })
    }

    fn question(&self, words: &str, values: &[&str], input: &[u8]) -> Result<Output> {
        let options = "--no-optional-locks -c log.showSignature=false -c core.quotePath=false \
                       -c color.ui=false";
        let monitor = if self.may_start_helpers { "" } else { "-c core.fsmonitor=false" };
        let mut command = self.command(&format!("{options} {monitor}"), words, values);
        if !self.may_start_helpers {
            command.env("GIT_NO_LAZY_FETCH", "1");
        }
        // A fetch may ask for a password. Other questions are spared the fork that `isolate` needs.
        if self.may_start_helpers
            && Repository::containing(&self.folder).is_some_and(|it| it.is_partial_clone())
        {
            process::isolate(&mut command);
        } else {
            command.process_group(0);
        }
        let seconds = env::text(env::GIT_SECONDS).and_then(|seconds| seconds.parse().ok());
        let limit = Duration::from_secs(seconds.unwrap_or(QUESTION_SECONDS));
        self.finish(words, &mut command, input, limit)
    }

    /// It starts no background work.
    fn command(&self, options: &str, words: &str, values: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        command.arg("-C").arg(&self.folder);
        command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        command.args(options.split_whitespace().chain(words.split_whitespace())).args(values);
        for variable in env::GIT_LOCATION {
            command.env_remove(variable);
        }
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        command
    }

    fn finish(
        &self,
        words: &str,
        command: &mut Command,
        input: &[u8],
        limit: Duration,
    ) -> Result<Output> {
        process::output_within(command, input, limit).map_err(|error| {
            if error.kind() != ErrorKind::TimedOut {
                return Failure::other(format!("cannot run git: {error}"))
                    .hint("Install git and put it on your PATH");
            }
            let failure = Failure::other(format!("git {} {error}", verb(words)))
                .hint(format!("Run it in {} to see what it waits for", self.folder.display()));
            let allow = format!("If git is only slow there, raise {}", env::GIT_SECONDS);
            if limit == CHANGE_LIMIT { failure } else { failure.hint(allow) }
        })
    }
}

/// For a caller that must go on without the answer, as a hook must. The failure goes to the log.
pub fn or_log<T>(answer: Result<T>) -> Option<T> {
    answer.inspect_err(|failure| tracing::warn!(%failure, "git gave no answer")).ok()
}

fn stdout_of(words: &str, output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Failure::other(format!("git {} failed: {}", verb(words), process::complaint(&output))))
}

fn verb(words: &str) -> &str {
    words.split_whitespace().find(|word| !word.starts_with('-')).unwrap_or_default()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes)).into_owned()
}

#[cfg(target_os = "linux")]
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_that_may_fetch_cannot_reach_the_terminal() {
        let folder = tempfile::tempdir().unwrap();
        let git = Git::in_checkout(folder.path());
        git.change("init --quiet", &[]).unwrap();
        let git = git.with("alias.session=!cut -d' ' -f6 /proc/self/stat".into());
        let ours = git.ask("session", &[]).unwrap();
        assert_eq!(git.ask("session", &[]).unwrap(), ours);
        std::fs::write(folder.path().join(".git/objects/pack/pack-0.promisor"), "").unwrap();
        assert_ne!(git.ask("session", &[]).unwrap(), ours);
    }
}
