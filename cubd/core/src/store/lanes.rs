//! Where a project's lanes and gates are kept: in the user's cache, so that no folder above one
//! lends it the checkout's dependencies.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cub_proto::{Failure, Result, disk, env};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::decode;
use crate::base::files::{FileLock, paths_in, with_extension, write_atomic_unsynced};
use crate::base::{Order, Project};
use crate::model::digest::digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An agent works there.
    Lane,
    /// Work is merged and checked there.
    Gate,
}

impl Role {
    /// Git names a worktree after its folder, so this is also how `git worktree list` shows it.
    fn prefix(self) -> &'static str {
        match self {
            Self::Lane => "cub-lane-",
            Self::Gate => "cub-gate-",
        }
    }
}

/// Whether `path` lies in a lane.
pub fn is_in_lane(path: &Path) -> bool {
    let number = |name: &str| name.strip_prefix(Role::Lane.prefix())?.parse::<u32>().ok();
    path.iter().any(|name| name.to_str().and_then(number).is_some())
}

/// The lanes and gates of one project, which all of its worktrees share.
#[derive(Debug, Clone)]
pub struct Lanes(PathBuf);

impl Lanes {
    pub fn of(project: &Project) -> Result<Self> {
        let absolute = |name| env::path(name).filter(|folder| folder.is_absolute());
        let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let cache = cache.map(|cache| disk::destination(&cache.join("cub/lanes"))).transpose()?;
        match (cache, project.repository()) {
            (Some(cache), Some(repository)) if !cache.starts_with(&repository.worktree) => {
                let inside = project.root().strip_prefix(&repository.worktree);
                let parts = [&repository.common_dir, inside.unwrap_or(project.root())];
                let key = digest(&parts.map(Path::to_string_lossy).each_ref().map(|it| &**it));
                Ok(Self(cache.join(format!("{}-{key}", project.name()))))
            }
            _ => Err(Failure::conflict("there is no folder outside the repository for lanes")
                .hint("Set XDG_CACHE_HOME to one, or run with --in-place")),
        }
    }

    pub fn slots(&self) -> Vec<Slot> {
        let notes = with_extension(&self.0, "json").into_iter();
        let mut slots = Vec::from_iter(notes.map(|note| Slot(note.with_extension(""))));
        slots.order_by(|one, other| one.0.cmp(&other.0));
        slots
    }

    /// Those of every project.
    pub fn all_slots(&self) -> Vec<Slot> {
        let projects = self.0.parent().into_iter().flat_map(paths_in);
        projects.flat_map(|folder| Self(folder).slots()).collect()
    }

    /// Locks the first slot that is free, so that the warmest are used most.
    pub fn take(&self, role: Role) -> Result<(Slot, FileLock)> {
        // Lanes hold copies of private files.
        disk::create_private_dirs(&self.0).map_err(|error| {
            Failure::other(format!("cannot create {}: {error}", self.0.display()))
                .hint("Set XDG_CACHE_HOME to a folder that you can write, or run with --in-place")
        })?;
        for number in 1..=u32::MAX {
            let slot = Slot(self.0.join(format!("{}{number}", role.prefix())));
            if let Some(lock) = slot.lock()?.filter(|_| !slot.holds_work()) {
                return Ok((slot, lock));
            }
        }
        Err(Failure::other("every lane is taken"))
    }
}

/// The place of one lane or gate. Its lock and its note lie beside it, out of the agent's reach.
#[derive(Debug, Clone)]
pub struct Slot(pub PathBuf);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    /// What was last checked out there.
    pub commit: String,
    /// A digest of what `setup` depended on when it last succeeded.
    pub set_up_for: String,
    /// The paths outside git that were there afterwards.
    pub from_setup: Vec<String>,
    /// Ignored paths that agents made and that were left there. They outlast the lane.
    pub from_agents: BTreeSet<String>,
    /// It may hold changes that no commit has, so it is neither used again nor pruned.
    pub holds_work: bool,
}

impl Slot {
    pub fn name(&self) -> String {
        self.0.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// `None` while someone else has it.
    pub fn lock(&self) -> Result<Option<FileLock>> {
        FileLock::within(&self.0.with_extension("lock"), Duration::ZERO)
    }

    pub fn is_locked(&self) -> bool {
        FileLock::is_held(&self.0.with_extension("lock"))
    }

    /// Git cannot add one worktree while it adds or removes another.
    pub fn lock_neighbours(&self) -> Result<Option<FileLock>> {
        FileLock::within(&self.0.with_file_name("worktrees.lock"), Duration::from_secs(600))
    }

    /// A note that is missing or damaged only means that setup runs again.
    pub fn note(&self) -> Note {
        let bytes = fs_err::read(self.note_file()).unwrap_or_default();
        serde_json::from_str(&decode(&bytes)).unwrap_or_default()
    }

    pub fn change_note(&self, change: impl FnOnce(&mut Note)) -> Result<()> {
        let mut note = self.note();
        change(&mut note);
        let bytes = serde_json::to_vec(&note).map_err(std::io::Error::from)?;
        write_atomic_unsynced(&self.note_file(), &bytes)
    }

    pub fn note_file(&self) -> PathBuf {
        self.0.with_extension("json")
    }

    pub fn holds_work(&self) -> bool {
        self.note().holds_work && self.0.exists()
    }

    pub fn last_used(&self) -> Timestamp {
        let seconds = self.note_file().metadata().map_or(0, |note| note.mtime());
        Timestamp::from_second(seconds).unwrap_or_default()
    }

    /// What it takes on disk, as `du` counts.
    pub fn bytes(&self) -> u64 {
        let files = walkdir::WalkDir::new(&self.0).into_iter().flatten();
        let mut seen = std::collections::HashSet::new();
        let once = files.filter_map(|it| it.metadata().ok()).filter(|it| seen.insert(it.ino()));
        once.map(|file| file.blocks() * 512).sum()
    }
}
