//! The files that a lane needs from the user's checkout, since no commit has them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};

use crate::agents;
use crate::services::run::workspace::Checkout;
use crate::store::lanes::Role;

/// Claude Code's name for the list, in the syntax of `.gitignore`.
const LIST: &str = ".worktreeinclude";

/// Paths from the top of the checkout.
#[derive(Default)]
pub struct Borrowed {
    /// What the list names.
    pub listed: Vec<PathBuf>,
    /// Git hooks in an ignored folder, as husky has them.
    hooks: Vec<PathBuf>,
    /// The agent CLIs' settings, which hold what the user denies.
    for_agents: Vec<PathBuf>,
}

impl Borrowed {
    pub fn find(checkout: &Checkout) -> Result<Self> {
        let (git, project) = (&checkout.git, &checkout.layout.project);
        let (mut listed, mut hooks) = (Vec::new(), Vec::new());
        let lists = HashSet::from([PathBuf::from(LIST), project.join(LIST)]);
        if lists.iter().any(|list| git.folder().join(list).exists()) {
            listed =
                git.files(&format!("--others --ignored --exclude-per-directory={LIST}"), &[])?;
            let unignored = HashSet::<_>::from_iter(git.files("--others --exclude-standard", &[])?);
            listed.retain(|path| !unignored.contains(path) && checkout.layout.is_work(path));
        }
        // Any other is the same folder for every worktree.
        let folder = git.setting("core.hooksPath")?.filter(|it| !it.starts_with(['/', '~']));
        if let Some(folder) = folder.and_then(|folder| git.relative(&git.folder().join(folder))) {
            hooks = git.files("--others", &[folder.join(".")])?;
        }
        let names = agents::ALL.iter().flat_map(|harness| harness.project_settings);
        let places = names.flat_map(|name| [PathBuf::from(name), project.join(name)]);
        let for_agents = git.files("--others --modified", &Vec::from_iter(places))?;
        Ok(Self { listed, hooks, for_agents })
    }

    fn for_all(&self) -> impl Iterator<Item = &PathBuf> {
        self.listed.iter().chain(&self.hooks)
    }

    pub fn has_any_in(&self, path: &Path) -> bool {
        self.for_all().any(|file| file.starts_with(path))
    }

    pub fn copy(&self, role: Role, checkout: &Path, lane: &Path) -> Result<()> {
        let for_agents = self.for_agents.iter().filter(|_| role == Role::Lane);
        self.for_all().chain(for_agents).try_for_each(|path| copy(path, checkout, lane))
    }
}

fn copy(path: &Path, checkout: &Path, lane: &Path) -> Result<()> {
    let (from, to) = (checkout.join(path), lane.join(path));
    let stamp = |file: &std::fs::Metadata| (file.len(), file.modified().ok());
    // A folder in the list is another repository.
    let (Ok(source), Ok(real)) = (from.symlink_metadata(), from.canonicalize()) else {
        return Ok(());
    };
    if source.is_dir() || to.symlink_metadata().is_ok_and(|copy| stamp(&copy) == stamp(&source)) {
        return Ok(());
    }
    disk::create_dir_all(to.parent().unwrap_or(lane))?;
    let _ = disk::remove_file(&to);
    if source.is_symlink() {
        // No link may lead from a lane back into the checkout.
        let target = real.strip_prefix(checkout).map_or(real.clone(), |inside| lane.join(inside));
        return Ok(fs_err::os::unix::fs::symlink(target, &to)?);
    }
    disk::copy(&from, &to)?;
    Ok(fs_err::File::open(&to)?.file().set_modified(source.modified()?)?)
}
