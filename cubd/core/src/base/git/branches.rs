//! Finds, names and switches branches.

use cub_proto::{Failure, Result};

use super::Git;

/// Names that count as the main branch, after the one that the remote calls its default.
const MAIN_BRANCHES: [&str; 2] = ["main", "master"];

impl Git {
    /// The commit of a local branch.
    pub fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    pub fn has_branch(&self, name: &str) -> Result<bool> {
        Ok(self.tip_of(name)?.is_some())
    }

    /// `None` when HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        self.target_of("HEAD", "refs/heads/")
    }

    pub fn require_current_branch(&self) -> Result<String> {
        self.current_branch()?.ok_or_else(|| {
            Failure::conflict("no branch is checked out").hint("Switch to one with `git switch`")
        })
    }

    /// The branch that is checked out, or else the commit.
    pub fn head_name(&self) -> Result<String> {
        self.current_branch()?.map_or_else(|| self.ask("rev-parse HEAD", &[]), Ok)
    }

    /// Fails unless git takes `name` for a branch's name, and for nothing else.
    pub fn checked_name<'a>(&self, name: &'a str) -> Result<&'a str> {
        if name.starts_with(['-', '+'])
            || self.ask_if("check-ref-format", &[&format!("refs/heads/{name}")])?.is_none()
        {
            return Err(Failure::usage(format!("{name:?} cannot be a branch's name"))
                .hint("Use letters, digits, hyphens and slashes"));
        }
        Ok(name)
    }

    /// The branch that a remote calls its default, if the clone knows it.
    pub fn default_of(&self, remote: &str) -> Result<Option<String>> {
        let folder = format!("refs/remotes/{remote}/");
        self.target_of(&format!("{folder}HEAD"), &folder)
    }

    fn target_of(&self, symbolic: &str, folder: &str) -> Result<Option<String>> {
        let target = self.ask_if("symbolic-ref --quiet", &[symbolic])?;
        Ok(target.and_then(|target| Some(target.strip_prefix(folder)?.to_owned())))
    }

    pub fn main_branch(&self) -> Result<Option<String>> {
        let mut found = self.default_of("origin")?;
        for name in MAIN_BRANCHES {
            if found.is_none() && self.has_branch(name)? {
                found = Some(name.to_owned());
            }
        }
        Ok(found)
    }

    pub fn is_main(&self, branch: &str) -> Result<bool> {
        Ok(MAIN_BRANCHES.contains(&branch) || self.default_of("origin")?.as_deref() == Some(branch))
    }

    /// The names of the local branches.
    pub fn branches(&self) -> Result<Vec<String>> {
        let listed = self.ask("for-each-ref --format=%(refname:lstrip=2) refs/heads", &[])?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// `name`, with a number added if there is such a branch already.
    pub fn unused_branch(&self, name: &str) -> Result<String> {
        // Some file systems ignore case.
        let all = self.branches()?;
        let is_used = |name: &str| all.iter().any(|branch| branch.eq_ignore_ascii_case(name));
        // A branch named "cub" rules out any named "cub/…".
        let blocked = name.split_once('/').is_some_and(|(folder, _)| is_used(folder));
        let stem = if blocked { name.replace('/', "-") } else { name.to_owned() };
        let mut names = [stem.clone()].into_iter().chain((2..).map(|at| format!("{stem}-{at}")));
        Ok(names.find(|name| !is_used(name)).unwrap_or_default())
    }

    /// Switches to a branch, creating it at `start` if it is new. Returns whether it was.
    pub fn switch(&self, branch: &str, start: &str) -> Result<bool> {
        let is_new = !self.has_branch(branch)?;
        let switched = if is_new {
            let start = self.resolve(start)?.ok_or_else(|| {
                Failure::not_found(format!("there is no branch or commit named {start:?}"))
                    .hint("List the branches with `git branch --all`")
            })?;
            self.change("switch --quiet --create", &[branch, &start])
        } else {
            self.change("switch --quiet --", &[branch])
        };
        let hint = "Commit your changes, cub's files among them, then try again";
        switched.map(|_| is_new).map_err(|failure| failure.hint(hint))
    }
}
