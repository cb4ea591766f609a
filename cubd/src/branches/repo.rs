//! A git checkout that cub may change.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use cub_proto::{Failure, Result};

use crate::git::Git;
use crate::process;

/// Names that count as the main branch, after the one that the remote calls its default.
const MAIN_BRANCHES: [&str; 2] = ["main", "master"];

#[derive(Debug, Clone)]
pub struct Repo {
    top: PathBuf,
}

impl Repo {
    /// The checkout that holds `folder`. It must have a commit.
    pub fn around(folder: &Path) -> Result<Self> {
        let output = Self::at(folder).output(&["rev-parse", "--show-toplevel"], &[])?;
        if !output.status.success() {
            return Err(Failure::conflict(format!(
                "git cannot work in {}: {}",
                folder.display(),
                process::complaint(&output)
            ))
            .hint("If it is no repository yet, run `git init` and make a first commit"));
        }
        let repo = Self::at(Path::new(std::ffi::OsStr::from_bytes(output.stdout.trim_ascii_end())));
        if repo.resolve("HEAD").is_none() {
            return Err(Failure::conflict("this repository has no commit yet")
                .hint("Make one with `git add -A && git commit -m 'First commit'`"));
        }
        Ok(repo)
    }

    pub fn at(top: &Path) -> Self {
        Self { top: top.to_owned() }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// A git command that starts no background work.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Git::at(&self.top).command();
        command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]).args(args);
        command
    }

    fn output(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = self.command(args);
        command
            .env("GIT_OPTIONAL_LOCKS", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = process::isolate(&mut command).spawn().map_err(|error| {
            Failure::other(format!("could not run git in {}: {error}", self.top.display()))
                .hint("Check that git is installed and on the PATH")
        })?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                scope.spawn(move || stdin.write_all(input));
            }
            Ok(child.wait_with_output()?)
        })
    }

    /// Runs git with `input` on its stdin, and returns what it printed.
    pub fn bytes(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let verb = args.iter().find(|word| !word.starts_with('-')).unwrap_or(&"");
        Err(Failure::other(format!("git {verb} failed: {}", process::complaint(&output))))
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, &[])?).trim_end().to_owned())
    }

    /// The commit that a name stands for.
    pub fn resolve(&self, name: &str) -> Option<String> {
        self.run(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .ok()
    }

    pub fn has_branch(&self, name: &str) -> bool {
        self.resolve(&format!("refs/heads/{name}")).is_some()
    }

    /// `None` when HEAD is detached.
    pub fn current_branch(&self) -> Option<String> {
        self.run(&["branch", "--show-current"]).ok().filter(|name| !name.is_empty())
    }

    pub fn require_current_branch(&self) -> Result<String> {
        self.current_branch().ok_or_else(|| {
            Failure::conflict("no branch is checked out").hint("Switch to one with `git switch`")
        })
    }

    /// Fails unless git takes `name` for a branch's name, and for nothing else.
    pub fn checked_name<'a>(&self, name: &'a str) -> Result<&'a str> {
        if name.starts_with(['-', '+'])
            || self.run(&["check-ref-format", &format!("refs/heads/{name}")]).is_err()
        {
            return Err(Failure::usage(format!("{name:?} cannot be a branch's name"))
                .hint("Use letters, digits, hyphens and slashes"));
        }
        Ok(name)
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        older == newer || self.run(&["merge-base", "--is-ancestor", older, newer]).is_ok()
    }

    /// The branch that a remote calls its default, if the clone knows it.
    pub fn default_of(&self, remote: &str) -> Option<String> {
        let folder = format!("refs/remotes/{remote}/");
        let head = self.run(&["symbolic-ref", "--quiet", &format!("{folder}HEAD")]).ok()?;
        Some(head.strip_prefix(&folder)?.to_owned())
    }

    pub fn main_branch(&self) -> Option<String> {
        self.default_of("origin").or_else(|| {
            MAIN_BRANCHES.into_iter().find(|name| self.has_branch(name)).map(str::to_owned)
        })
    }

    pub fn is_main(&self, branch: &str) -> bool {
        MAIN_BRANCHES.contains(&branch)
            || self.default_of("origin").is_some_and(|name| name == branch)
    }

    /// `name`, with a number added if there is such a branch already.
    pub fn unused_branch(&self, name: &str) -> String {
        // A branch named "cub" rules out any named "cub/…".
        let blocked = name.split_once('/').is_some_and(|(folder, _)| self.has_branch(folder));
        let stem = if blocked { name.replace('/', "-") } else { name.to_owned() };
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        std::iter::once(stem.clone())
            .chain(numbered)
            .find(|name| !self.has_branch(name))
            .unwrap_or_default()
    }

    /// Switches to a branch, creating it at `start` if it is new. Returns whether it was.
    pub fn switch(&self, branch: &str, start: &str) -> Result<bool> {
        let is_new = !self.has_branch(branch);
        let switched = if is_new {
            let start = self.resolve(start).ok_or_else(|| {
                Failure::not_found(format!("there is no branch or commit named {start:?}"))
                    .hint("List the branches with `git branch --all`")
            })?;
            self.run(&["switch", "--quiet", "--create", branch, &start])
        } else {
            self.run(&["switch", "--quiet", "--", branch])
        };
        switched.map_err(|failure| {
            failure.hint("Commit your changes, cub's files among them, then try again")
        })?;
        Ok(is_new)
    }
}

/// Any text as a part of a branch's or a file's name.
pub fn slug(text: &str) -> String {
    let words =
        text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    match slug[..slug.floor_char_boundary(60)].trim_end_matches('-') {
        "" => "unnamed".to_owned(),
        slug => slug.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::slug;

    #[test]
    fn a_slug_has_nothing_that_git_or_a_shell_would_act_on() {
        assert_eq!(slug("--force ../a@{1} $(x).lock"), "force-a-1-x-lock");
        assert_eq!(slug("Café 計画"), "Café-計画");
        assert_eq!(slug("***"), "unnamed");
        assert_eq!(slug(&"é".repeat(500)).len(), 60);
    }
}
