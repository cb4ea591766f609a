//! A worktree that is kept from run to run, so that its packages and build caches stay warm.

mod borrowed;
mod environment;
mod leftovers;
mod removal;
mod setup;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};

pub use borrowed::Borrowed;
pub use removal::{list, prune, remove};

use super::Run;
use crate::base::files::FileLock;
use crate::base::git::{Git, Repository};
use crate::store::lanes::{Lanes, Role, Slot};

pub struct Lane<'a> {
    run: &'a Run<'a>,
    pub slot: Slot,
    pub git: Git,
    _lock: FileLock,
}

impl<'a> Lane<'a> {
    /// Nobody else gets it until it is dropped. Its files are not there yet.
    pub fn take(run: &'a Run<'a>, role: Role) -> Result<Self> {
        let (slot, lock) = Lanes::of(run.project)?.take(role)?;
        Ok(Self { run, git: Git::in_checkout(&slot.0), slot, _lock: lock })
    }

    /// The project's root within it.
    pub fn folder(&self) -> PathBuf {
        self.run.checkout.layout.root_in(&self.git)
    }

    /// Makes its files those of `commit`, on a new branch if one is named. What git ignores stays.
    pub fn check_out(&self, commit: &str, branch: Option<&str>) -> Result<()> {
        let target = branch.map_or(vec!["--detach", commit], |branch| vec!["-B", branch, commit]);
        // One that git cannot reset, as after a crash in the middle of a command, is made anew.
        if !self.is_ours() || self.git.change("checkout --quiet --force", &target).is_err() {
            removal::delete(&self.slot)?;
            let _alone = self.slot.lock_neighbours()?;
            let folder = self.slot.0.to_string_lossy();
            // Git still has it on record if the cache was emptied.
            let words = "worktree add --quiet --force --force";
            let (options, commit) = target.split_at(target.len() - 1);
            self.run.checkout.git.change(words, &[options, &[&folder], commit].concat())?;
        }
        let is_stale = branch.is_none() && self.has_stale_build(commit);
        self.slot.change_note(|note| {
            (note.holds_work, note.commit) = (branch.is_some(), commit.to_owned());
            if is_stale {
                note.set_up_for.clear();
            }
        })?;
        self.keep_what_is_at_risk()?;
        let spared = self.slot.note().from_setup.into_iter().map(|path| literal_pattern(&path));
        let spared = Vec::from_iter(spared.map(|pattern| format!("--exclude={pattern}")));
        let spared = Vec::from_iter(spared.iter().map(String::as_str));
        self.git.change("clean --quiet --force --force -d", &spared)?;
        disk::create_dir_all(&self.folder())
    }

    /// What an agent left is about to be cleaned away if this commit does not ignore it, and
    /// copied over if it is borrowed.
    fn keep_what_is_at_risk(&self) -> Result<()> {
        let from_agents = self.slot.note().from_agents;
        if from_agents.is_empty() {
            return Ok(());
        }
        let untracked = self.git.files("--others --exclude-standard", &[])?;
        let files = untracked.iter().chain(&self.run.borrowed.listed);
        let at_risk: HashSet<&Path> = files.flat_map(|file| file.ancestors()).collect();
        let is_at_risk = |path: &String| at_risk.contains(Path::new(path));
        let paths = from_agents.iter().filter(|path| is_at_risk(path)).map(Path::new);
        if removal::keep(&self.slot, paths)?.is_some() {
            self.slot.change_note(|note| note.from_agents.retain(|path| !is_at_risk(path)))?;
            // The commit may have files in one of those folders.
            self.git.change("checkout --quiet --force", &[])?;
        }
        Ok(())
    }

    /// False once the repository has been moved or cloned again.
    fn is_ours(&self) -> bool {
        let common = |repository: Repository| repository.common_dir.canonicalize().ok();
        let own = repository_at(&self.slot.0).and_then(common);
        own.is_some() && own == self.run.project.repository().and_then(common)
    }
}

fn repository_at(folder: &Path) -> Option<Repository> {
    Repository::containing(folder).filter(|repository| repository.worktree == folder)
}

/// A line of `.gitignore` that matches this path alone.
fn literal_pattern(path: &str) -> String {
    let escaped =
        path.chars().flat_map(|it| r"\*?[ ".contains(it).then_some('\\').into_iter().chain([it]));
    format!("/{}", String::from_iter(escaped))
}
