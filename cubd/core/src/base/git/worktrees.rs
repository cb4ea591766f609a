//! Finds a repository's worktrees from its files. Every task command needs them, and starting git
//! would cost more than the command.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use cub_proto::{Result, Store, is_worktree_root};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::{Change, Git};
use crate::base::Order;
use crate::base::files::{modified, paths_in, write_atomic_unsynced};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The root of this worktree.
    pub worktree: PathBuf,
    /// This worktree's own git folder.
    pub git_dir: PathBuf,
    /// The git folder that all worktrees share.
    pub common_dir: PathBuf,
}

/// The same project in another worktree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sibling {
    pub store: Store,
    /// As [`Repository::worktree_name`] gives it there.
    pub worktree: String,
    git_dir: PathBuf,
}

/// In the common folder. Git itself does not know where that worktree is if its git folder is apart.
const MAIN_WORKTREE_NOTE: &str = "cub/main-worktree";
/// Beside it, with a note for each jj workspace.
const WORKSPACE_NOTES: &str = "cub/jj-workspaces";
/// Paths on one command line of git.
const MAX_NAMED: usize = 100;
/// From this many, git itself looks at files in threads.
const FILES_WORTH_THREADS: u32 = 1000;

impl Repository {
    pub fn containing(folder: &Path) -> Option<Self> {
        Self::at(folder.ancestors().find(|folder| is_worktree_root(folder))?)
    }

    fn at(worktree: &Path) -> Option<Self> {
        let git_dir = git_dir_of(worktree)?;
        let common_dir = path_in(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self { worktree: worktree.to_owned(), git_dir, common_dir })
    }

    /// Also finds a jj workspace, in which git does not run. Its `.jj` stands for its git folder.
    pub fn sharing_with(folder: &Path) -> Option<Self> {
        let mut roots = folder.ancestors().map(|folder| (folder, is_worktree_root(folder)));
        let (worktree, is_gits) =
            roots.find(|(it, is_gits)| *is_gits || it.join(".jj/repo").exists())?;
        if is_gits {
            return Self::at(worktree);
        }
        let (git_dir, repo) = (worktree.join(".jj"), worktree.join(".jj/repo"));
        let store = path_in(&repo, "").unwrap_or(repo).join("store");
        let common_dir = path_in(&store.join("git_target"), "")?;
        Some(Self { worktree: worktree.to_owned(), git_dir, common_dir })
    }

    /// `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        branch_of(&self.git_dir)
    }

    /// Whether git fetches objects when it needs them.
    pub(super) fn is_partial_clone(&self) -> bool {
        let mut packs = paths_in(&self.common_dir.join("objects/pack"));
        packs.any(|file| file.extension().is_some_and(|it| it == "promisor"))
    }

    /// Git's name for this worktree, which is empty for the main one. A jj workspace has its path.
    pub fn worktree_name(&self) -> String {
        self.name_of(&self.git_dir)
    }

    /// When git made this worktree, unless it is the main one.
    pub fn linked_at(&self) -> Option<Timestamp> {
        modified(&self.git_dir.join("commondir"))
    }

    fn name_of(&self, git_dir: &Path) -> String {
        let is_workspace = git_dir.file_name().is_some_and(|name| name == ".jj");
        let workspace = git_dir.parent().filter(|_| is_workspace).map(Path::as_os_str);
        let name = workspace.or(git_dir.file_name()).filter(|_| git_dir != self.common_dir);
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The copies of `store` in the other worktrees that still exist.
    pub fn siblings(&self, store: &Store) -> Vec<Sibling> {
        let Ok(inside) = store.address().strip_prefix(&self.worktree) else {
            return Vec::new();
        };
        let mut worktrees: Vec<_> = self.other_linked().chain(self.workspaces()).collect();
        if self.git_dir != self.common_dir {
            worktrees.extend(self.main_worktree().map(|main| (main, self.common_dir.clone())));
        }
        worktrees.order();
        // Every call lists these, and to look into each worktree again would take most of its time.
        let is_plain =
            inside == Path::new(".cub") && !Store::private_folder(&self.common_dir).is_dir();
        let store_at = if is_plain { Store::tracked_at } else { Store::at };
        worktrees
            .into_iter()
            .map(|(worktree, git_dir)| Sibling {
                store: store_at(&worktree.join(inside)),
                worktree: self.name_of(&git_dir),
                git_dir,
            })
            .filter(|sibling| sibling.store != *store && sibling.store.path().is_dir())
            .collect()
    }

    /// The root of every worktree, even of one that was deleted behind git's back.
    pub fn all_roots(&self) -> Vec<PathBuf> {
        let deleted = paths_in(&self.common_dir.join("worktrees")).filter_map(|git_dir| {
            let named = std::fs::read_to_string(git_dir.join("gitdir")).ok()?;
            Some(Path::new(named.trim_end()).parent()?.to_owned()).filter(|it| it.is_absolute())
        });
        let others = self.other_linked().chain(self.workspaces()).map(|(root, _)| root);
        let all = others.chain(deleted).chain(self.main_worktree()).chain([self.worktree.clone()]);
        std::collections::BTreeSet::from_iter(all).into_iter().collect()
    }

    /// What `git status` lists with these options. It leaves out the worktrees inside this one, as
    /// Claude Code makes them, which git takes for untracked folders.
    pub fn changes(&self, options: &str) -> Result<Vec<Change>> {
        self.changes_at(&Git::at(&self.worktree), options, Vec::new())
    }

    /// The same, without a folder of so many `files` that is given from the top of the worktree. Git
    /// lists a folder even then, unless that is ignored. So `rules` must name a file that ignores it.
    pub fn changes_outside(
        &self,
        folder: &Path,
        files: u32,
        rules: &Path,
        options: &str,
    ) -> Result<Vec<Change>> {
        let (mut git, outside) = (Git::at(&self.worktree), pathspec("exclude,", folder));
        // Git would start threads for that folder's files too, which then have nothing to do.
        let others = self.files_in_index().and_then(|all| all.checked_sub(files));
        if others.is_some_and(|others| others < FILES_WORTH_THREADS) {
            git = git.with("core.preloadIndex=false".to_owned());
        }
        let hurried = git.with(format!("core.excludesFile={}", rules.display()));
        let mut changes = self.changes_at(&hurried, options, vec![outside.clone()])?;
        // That file has taken the place of the user's own, which may ignore some of these.
        let doubtful = Vec::from_iter(changes.extract_if(.., |change| change.untracked));
        if doubtful.len() > MAX_NAMED || doubtful.iter().any(|it| it.path.to_str().is_none()) {
            return self.changes_at(&git, options, vec![outside]);
        } else if !doubtful.is_empty() {
            let named = doubtful.iter().map(|change| pathspec("", &change.path)).collect();
            changes.extend(
                self.changes_at(&git, options, named)?.into_iter().filter(|it| it.untracked),
            );
        }
        Ok(changes)
    }

    /// The count follows the index's signature and version.
    fn files_in_index(&self) -> Option<u32> {
        let mut count = [0; 4];
        File::open(self.git_dir.join("index")).ok()?.read_exact_at(&mut count, 8).ok()?;
        Some(u32::from_be_bytes(count))
    }

    fn changes_at(
        &self,
        git: &Git,
        options: &str,
        mut pathspecs: Vec<String>,
    ) -> Result<Vec<Change>> {
        let inner =
            |root: &Path| Some(pathspec("exclude,", root.strip_prefix(&self.worktree).ok()?));
        pathspecs.extend(self.other_linked().filter_map(|(root, _)| inner(&root)));
        Ok(git.status_with(options, &Vec::from_iter(pathspecs.iter().map(String::as_str)))?.changes)
    }

    /// The root and the git folder of each other linked worktree that still exists.
    fn other_linked(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let linked = paths_in(&self.common_dir.join("worktrees")).filter(|it| *it != self.git_dir);
        linked.filter_map(|it| Some((path_in(&it.join("gitdir"), "")?.parent()?.to_owned(), it)))
    }

    /// The same for the jj workspaces that cub has worked in.
    fn workspaces(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let notes = paths_in(&self.common_dir.join(WORKSPACE_NOTES));
        let roots = notes.filter_map(|note| path_in(&note, ""));
        roots.map(|root| (root.clone(), root.join(".jj"))).filter(|(_, jj)| jj.is_dir())
    }

    /// A bare repository has none.
    pub fn main_worktree(&self) -> Option<PathBuf> {
        let is_it = |folder: &PathBuf| git_dir_of(folder).as_ref() == Some(&self.common_dir);
        let above = self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"));
        let noted = || path_in(&self.common_dir.join(MAIN_WORKTREE_NOTE), "").filter(is_it);
        above.map(Path::to_owned).filter(is_it).or_else(noted)
    }

    /// Lets the other worktrees find this one, if git's own files do not lead them here.
    pub fn note_worktree(&self) {
        let path = self.worktree.as_os_str().as_encoded_bytes();
        let note = if self.git_dir.ends_with(".jj") {
            let name =
                Sha256::digest(path).iter().map(|it| format!("{it:02x}")).collect::<String>();
            self.common_dir.join(WORKSPACE_NOTES).join(name)
        } else if self.git_dir == self.common_dir
            && self.main_worktree().as_ref() != Some(&self.worktree)
        {
            self.common_dir.join(MAIN_WORKTREE_NOTE)
        } else {
            return;
        };
        if path_in(&note, "").as_ref() != Some(&self.worktree) {
            let _ = write_atomic_unsynced(&note, path);
        }
    }
}

impl Sibling {
    /// Its branch, or its folder when it has none.
    pub fn branch(&self) -> String {
        branch_of(&self.git_dir).unwrap_or_else(|| self.store.root().display().to_string())
    }
}

fn git_dir_of(worktree: &Path) -> Option<PathBuf> {
    let dot_git = worktree.join(".git");
    if dot_git.is_dir() { Some(dot_git) } else { path_in(&dot_git, "gitdir: ") }
}

fn pathspec(magic: &str, path: &Path) -> String {
    format!(":({magic}literal){}", path.display())
}

/// The existing path that a one-line file names, which may be relative to the file.
fn path_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    let line = std::fs::read_to_string(file).ok()?;
    let named = line.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']);
    file.parent()?.join(named).canonicalize().ok()
}

fn branch_of(git_dir: &Path) -> Option<String> {
    let head = std::fs::read_to_string(git_dir.join("HEAD")).ok()?;
    match head.trim().strip_prefix("ref: refs/heads/")? {
        // The reftable format keeps this placeholder in the file.
        ".invalid" => super::or_log(Git::at(git_dir).current_branch())?,
        branch => Some(branch.to_owned()),
    }
}
