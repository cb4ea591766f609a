//! The folders in which a conversation is this project's.

use std::path::{Path, PathBuf};

use cub_proto::is_worktree_root;

use crate::base::Project;
use crate::store::lanes::Lanes;

pub struct Folders {
    /// The project's root in each worktree. A run's are left out, since it records its own agents.
    pub roots: Vec<PathBuf>,
}

impl Folders {
    pub fn of(project: &Project) -> Self {
        let Some(repository) = project.shared_repository() else {
            return Self { roots: vec![project.root().to_owned()] };
        };
        let slots = Lanes::of(project).map(|lanes| lanes.slots()).unwrap_or_default();
        let inside = project.root().strip_prefix(&repository.worktree).unwrap_or(Path::new(""));
        let worktrees = repository.all_roots().into_iter();
        let users = worktrees.filter(|root| slots.iter().all(|slot| slot.0 != *root));
        Self { roots: users.map(|root| root.iter().chain(inside).collect()).collect() }
    }

    /// A project or a repository beneath a root is not this one.
    pub fn hold(&self, cwd: &Path) -> bool {
        let is_root = |folder: &Path| self.roots.iter().any(|root| root == folder);
        let ends = |it: &&Path| is_root(it) || is_worktree_root(it) || it.join(".cub").is_dir();
        self.roots.iter().any(|root| cwd.starts_with(root))
            && cwd.ancestors().find(ends).is_some_and(is_root)
    }
}
