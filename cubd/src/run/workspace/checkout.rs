//! The checkout in which a run was started, and the branch that it adds to.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use cub_proto::words::some_of;
use cub_proto::{Failure, Result, Store};

use super::tree::{self, Change, Kind, Layout, Status};
use crate::agents::{self, hooks::Hooks};
use crate::branches::Repo;
use crate::files::decode;
use crate::hooks::install::section::without_section;
use crate::process::{self, Exit, Finished, Leftovers};
use crate::run::message;

/// For a git command that runs the repository's hooks.
const HOOKED_LIMIT: Duration = Duration::from_secs(30 * 60);

/// The store's files that belong in git, beside the records. It may hold others, such as `.env`.
const SETTINGS: &[&str] =
    &["config.json", ".gitignore", ".gitattributes", "run-prompt.md", "hooks"];

#[derive(Debug, Clone)]
pub struct Checkout {
    pub repo: Repo,
    pub layout: Layout,
}

impl Checkout {
    pub fn of(store: &Store) -> Result<Self> {
        let repo = Repo::around(store.root())?;
        Ok(Self { layout: Layout::new(&repo, store.root(), store.path()), repo })
    }

    /// Fails unless git can commit and everything uncommitted is cub's own. Returns those of
    /// the files that belong in git.
    pub fn require_clean(&self) -> Result<Vec<PathBuf>> {
        if self.repo.run(&["var", "GIT_COMMITTER_IDENT"]).is_err() {
            return Err(Failure::conflict(
                "git does not know who you are, so the run could not commit",
            )
            .hint("Tell it with `git config user.name NAME` and `git config user.email ADDRESS`"));
        }
        self.require_no_operation()?;
        let mut changes = Status::of(&self.repo)?.changes;
        changes.retain(|change| !change.is_worktree(&self.repo));
        let config = self.layout.store.as_ref().map(|store| store.join("config.json"));
        let just_set_up =
            changes.iter().any(|change| change.untracked && Some(&change.path) == config.as_ref());
        let is_own = |path: &Path| {
            let among = |names: &[&str]| is_among(path, &self.layout.project, names);
            let skills = self.layout.project.join(agents::SKILLS_FOLDER);
            self.layout.kind(path) != Kind::Project
                || is_among(path, &skills, &["cub", "cub.md"])
                || (just_set_up && Hooks::all().any(|hooks| among(&[hooks.settings])))
                || (among(&agents::instruction_files()) && self.only_our_section_changed(path))
        };
        let (own, others): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|change| is_own(&change.path));
        if !others.is_empty() {
            let others = Vec::from_iter(others.into_iter().map(|change| change.path));
            return Err(Failure::conflict(format!(
                "the working tree has uncommitted changes: {}",
                name_some(&others)
            ))
            .hint(format!(
                "Commit them if the agents should see them, or put them aside with `{}`",
                self.stash_command()
            )));
        }
        Ok(own
            .into_iter()
            .filter(|change| self.belongs_in_git(change))
            .map(|change| change.path)
            .collect())
    }

    pub(super) fn require_no_operation(&self) -> Result<()> {
        let Some(operation) = operation_under_way(&self.repo)? else { return Ok(()) };
        Err(Failure::conflict(format!("a git {operation} is under way"))
            .hint(format!("Finish it, or give it up with `git {operation} --abort`")))
    }

    /// It spares the store, and works from any folder.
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

    fn only_our_section_changed(&self, path: &Path) -> bool {
        let rest =
            |bytes: &[u8]| without_section(&decode(bytes)).replace('\r', "").trim().to_owned();
        let committed =
            self.repo.bytes(&["cat-file", "blob", &format!("HEAD:{}", path.display())], &[]);
        fs_err::read(self.repo.top().join(path))
            .is_ok_and(|now| rest(&now) == rest(&committed.unwrap_or_default()))
    }

    /// Commits the tasks and the ledger, if they have changed and `branch` is still checked out.
    pub fn commit_records(&self, branch: &str, message: &str) -> Result<()> {
        let status = Status::of(&self.repo)?;
        let paths = status.changes.iter().map(|change| change.path.clone());
        let records: Vec<_> = paths.filter(|path| self.layout.kind(path) == Kind::Record).collect();
        if records.is_empty() {
            return Ok(());
        }
        self.require_no_operation()?;
        require_branch(&status, branch)?;
        self.commit_only(&records, message, &|| false)
    }

    /// Commits these paths, and nothing else that may be staged.
    pub fn commit_only(
        &self,
        paths: &[PathBuf],
        message: &str,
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
            tree::stage(&self.repo, paths)?;
            let mut command =
                self.repo.command(&["commit", "--quiet", "--only", "--message", message]);
            command.args(["--pathspec-file-nul", "--pathspec-from-file"]).arg(list.path());
            run_hooked(command, cancelled)
        };
        let mut finished = commit()?;
        // A formatter's hook mends the files, and refuses the first commit.
        if matches!(finished.exit, Exit::Code(1..))
            && tree::differing(&self.repo, &[])?.iter().any(|path| paths.contains(path))
        {
            finished = commit()?;
        }
        if finished.succeeded() {
            return Ok(());
        }
        tree::unstage(&self.repo, paths)?;
        let failure =
            Failure::other(format!("git commit {}: {}", finished.exit, finished.last_lines));
        Err(refusal_hints(&self.repo, message).into_iter().fold(failure, Failure::hint))
    }
}

/// The subject can be why git refused a commit only if some hook reads it.
pub fn refusal_hints(repo: &Repo, message: &str) -> Vec<String> {
    let hooks =
        repo.top().join(repo.run(&["rev-parse", "--git-path", "hooks"]).unwrap_or_default());
    let is_read = ["commit-msg", "prepare-commit-msg"].iter().any(|name| hooks.join(name).exists());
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

/// Runs a git command that may run the repository's hooks, which can take long or hang.
pub fn run_hooked(command: Command, cancelled: &dyn Fn() -> bool) -> Result<Finished> {
    // What a hook starts in the background, or a signing agent, is the user's.
    Ok(process::run_limited(command, HOOKED_LIMIT, Leftovers::Keep, cancelled)?)
}

/// The git command that was stopped half way, if any.
fn operation_under_way(repo: &Repo) -> Result<Option<&'static str>> {
    let folder = PathBuf::from(repo.run(&["rev-parse", "--absolute-git-dir"])?);
    let signs = [
        ("rebase-merge", "rebase"),
        ("rebase-apply/applying", "am"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
    ];
    Ok(signs
        .into_iter()
        .find(|(sign, _)| folder.join(sign).exists())
        .map(|(_, operation)| operation))
}

/// Forgets a command that was stopped half way, and keeps the files as they are. A merge stays,
/// for a commit to finish or a reset to end.
pub fn quit_operation(repo: &Repo) -> Result<()> {
    match operation_under_way(repo)? {
        Some(operation) if operation != "merge" => repo.run(&[operation, "--quit"]).map(drop),
        _ => Ok(()),
    }
}

pub fn name_some(paths: &[PathBuf]) -> String {
    some_of(paths.iter().map(|path| path.to_string_lossy()), 5, paths.len())
}
