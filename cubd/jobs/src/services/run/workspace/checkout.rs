//! The checkout in which a run was started, and the branch that it adds to.

use std::path::{Path, PathBuf};

use cub_proto::words::some_of;
use cub_proto::{Failure, Result, Store};

use super::tree::{Kind, Layout};
use crate::agents::{self, hooks::Hooks};
use crate::base::decode;
use crate::base::git::{Change, Git, Status};
use crate::base::process::Exit;
use crate::services::install::{section::without_section, without_hooks};
use crate::services::run::message;
use crate::services::skills::{is_as_shipped, is_shared_skill};

/// The store's files that belong in git, beside the records. It may hold others, such as `.env`.
const SETTINGS: &[&str] =
    &["config.json", ".gitignore", ".gitattributes", "run-prompt.md", "hooks"];

#[derive(Debug, Clone)]
pub struct Checkout {
    pub git: Git,
    pub layout: Layout,
}

pub struct Uncommitted {
    /// cub's files that belong in git.
    pub own: Vec<PathBuf>,
    pub users: Vec<PathBuf>,
}

impl Checkout {
    pub fn of(store: &Store) -> Result<Self> {
        let git = Git::open(store.root())?;
        Ok(Self { layout: Layout::new(&git, store.root(), store.path()), git })
    }

    pub fn is_removed(&self) -> bool {
        !self.git.folder().join(".git").exists()
    }

    /// Fails unless git can commit. In place, everything uncommitted must also be cub's own.
    pub fn require_fit(&self, in_place: bool) -> Result<Uncommitted> {
        self.git.ask("var GIT_COMMITTER_IDENT", &[]).map_err(|failure| {
            let why = failure.message.lines().last().unwrap_or_default();
            Failure::conflict(format!(
                "git does not know who you are, so the run could not commit ({why})"
            ))
            .hint("Tell it with `git config user.name NAME` and `git config user.email ADDRESS`")
        })?;
        self.require_no_operation()?;
        let mut changes = self.git.status()?.changes;
        changes.retain(|change| !change.is_worktree(&self.git));
        let config = self.layout.store.as_ref().map(|store| store.join("config.json"));
        let just_set_up =
            changes.iter().any(|change| change.untracked && Some(&change.path) == config.as_ref());
        let (mut own, mut others) = (Vec::new(), Vec::new());
        let ticked = self.ticked_lists(&changes)?;
        let skills = self.layout.project.join(agents::SKILLS_FOLDER);
        for change in changes {
            let path = &change.path;
            let among = |names: &[&str]| is_among(path, &self.layout.project, names);
            let is_skill = is_among(path, &skills, &["cub", "cub.md"])
                || path.strip_prefix(&self.layout.project).is_ok_and(is_shared_skill);
            // These files are the user's too, and may hold their keys.
            let rest: Option<fn(&str) -> String> = match () {
                () if is_skill => Some(|text| if is_as_shipped(text) { "" } else { text }.into()),
                () if just_set_up && Hooks::all().any(|it| among(&[it.settings])) => {
                    Some(without_hooks)
                }
                () if among(&agents::instruction_files()) => Some(without_section),
                () => None,
            };
            let is_own = self.layout.kind(path) != Kind::Project
                || ticked.contains(path)
                || rest.map_or(Ok(false), |rest| self.only_our_part_changed(path, rest))?;
            if !is_own {
                others.push(change.path);
            } else if self.belongs_in_git(&change) {
                own.push(change.path);
            }
        }
        if in_place && !others.is_empty() {
            return Err(Failure::conflict(format!(
                "the working tree has uncommitted changes: {}",
                name_some(&others)
            ))
            .hint(format!(
                "Commit them if the agents should see them, or stash them with `{}`",
                self.stash_command()
            )));
        }
        Ok(Uncommitted { own, users: others })
    }

    /// A key that needs a prompt would fail each commit, after its work is paid for.
    pub fn require_signature(&self) -> Result<()> {
        if self.git.ask_if("config --type=bool commit.gpgSign", &[])?.as_deref() != Some("true") {
            return Ok(());
        }
        let signed = self.git.change("commit-tree --gpg-sign -m Test HEAD^{tree}", &[]);
        signed.map(drop).map_err(|failure| {
            Failure::conflict(format!("git cannot sign a commit with nobody to ask: {failure}"))
                .hint("Unlock your key in its agent for as long as the run takes, or turn signing off here with `git config commit.gpgSign false`")
        })
    }

    pub(super) fn require_no_operation(&self) -> Result<()> {
        let Some(operation) = self.git.operation_under_way()? else { return Ok(()) };
        Err(Failure::conflict(format!("a git {operation} is under way"))
            .hint(format!("Finish it, or give it up with `git {operation} --abort`")))
    }

    /// A command that stashes all but the store, from any folder.
    fn stash_command(&self) -> String {
        let store = self.layout.store.iter().map(|store| format!(":/!{}", store.display()));
        let spared =
            String::from_iter(store.map(|path| format!(" '{}'", path.replace('\'', r"'\''"))));
        format!("git stash --include-untracked -- :/{spared}")
    }

    fn belongs_in_git(&self, change: &Change) -> bool {
        match (self.layout.kind(&change.path), &self.layout.store) {
            (Kind::Setting, Some(store)) => {
                !change.untracked || is_among(&change.path, store, SETTINGS)
            }
            (kind, _) => kind != Kind::Private,
        }
    }

    /// `without_ours` gives the part of a text that is not cub's.
    fn only_our_part_changed(&self, path: &Path, without_ours: fn(&str) -> String) -> Result<bool> {
        let rest = |bytes: &[u8]| without_ours(&decode(bytes)).replace('\r', "").trim().to_owned();
        let committed = self.git.file_in("HEAD", &path.to_string_lossy())?.unwrap_or_default();
        Ok(fs_err::read(self.git.folder().join(path))
            .is_ok_and(|now| rest(&now) == rest(&committed)))
    }

    /// Commits the tasks and the ledger, if they have changed and `branch` is still checked out.
    pub fn commit_records(&self, branch: &str, message: &str) -> Result<()> {
        let status = self.git.status()?;
        let paths = status.changes.iter().map(|change| change.path.clone());
        let ticked = self.ticked_lists(&status.changes)?;
        let is_record =
            |path: &PathBuf| self.layout.kind(path) == Kind::Record || ticked.contains(path);
        let records: Vec<_> = paths.filter(is_record).collect();
        if records.is_empty() {
            return Ok(());
        }
        self.require_no_operation()?;
        require_branch(&status, branch)?;
        let is_users = |it: &Change| {
            self.layout.is_work(&it.path)
                && !it.is_worktree(&self.git)
                && !ticked.contains(&it.path)
        };
        self.commit_only(&records, message, status.changes.iter().any(is_users), &|| false)
    }

    /// Commits these paths, and nothing else that may be staged. Where the user has uncommitted
    /// changes, no hook checks the commit: hooks stash, reformat and stage such files.
    pub fn commit_only(
        &self,
        paths: &[PathBuf],
        message: &str,
        has_users_changes: bool,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let mut list = tempfile::NamedTempFile::new()?;
        for path in paths {
            let literal = [b":(literal)", path.as_os_str().as_encoded_bytes(), b"\0"].concat();
            std::io::Write::write_all(&mut list, &literal)?;
        }
        let commit = || {
            self.git.stage(paths)?;
            let verify = if has_users_changes { "--no-verify" } else { "" };
            let words =
                format!("commit --quiet {verify} --only --pathspec-file-nul --pathspec-from-file");
            let values = [&list.path().to_string_lossy(), "--message", message];
            self.git.change_watched(&words, &values, cancelled)
        };
        let mut finished = commit()?;
        // A formatter's hook fixes the files, and refuses the first commit.
        if matches!(finished.exit, Exit::Code(1..))
            && self.git.differing(&[])?.iter().any(|path| paths.contains(path))
        {
            finished = commit()?;
        }
        if finished.succeeded() {
            return Ok(());
        }
        self.git.unstage(paths)?;
        let failure =
            Failure::other(format!("git commit {}: {}", finished.exit, finished.last_lines));
        Err(refusal_hints(&self.git, message).into_iter().fold(failure, Failure::hint))
    }
}

/// Suggests another subject for a refused commit, if the repository has a hook that reads it.
pub fn refusal_hints(git: &Git, message: &str) -> Vec<String> {
    let hooks = git.ask("rev-parse --git-path hooks", &[]).map(|hooks| git.folder().join(hooks));
    let has = |name| hooks.as_ref().is_ok_and(|hooks| hooks.join(name).exists());
    let is_read = has("commit-msg") || has("prepare-commit-msg");
    Vec::from_iter(is_read.then(|| message::refused_hint(message)))
}

fn is_among(path: &Path, folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.starts_with(folder.join(name)))
}

pub fn require_branch(status: &Status, branch: &str) -> Result<()> {
    if status.branch == branch {
        return Ok(());
    }
    Err(Failure::conflict(format!("the checkout is no longer on the run's branch, {branch}"))
        .hint(format!("Go back with `git switch {branch}`, then run `cub run` again")))
}

pub fn name_some(paths: &[PathBuf]) -> String {
    some_of(paths.iter().map(|path| path.to_string_lossy()), 5, paths.len())
}
