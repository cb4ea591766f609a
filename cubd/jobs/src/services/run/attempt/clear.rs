//! Frees an attempt's lane, and says what became of the changes that no commit holds.

use std::path::PathBuf;

use cub_proto::Result;

use super::Attempt;
use crate::services::run::attempt_state::KEPT_ENDING;
use crate::services::run::workspace::{Workspace, name_some};

impl Attempt<'_> {
    /// For files that git could not keep, such as a repository that the agent cloned.
    pub(super) fn kept_folder(&self) -> PathBuf {
        self.state.file(&self.run.folder, KEPT_ENDING)
    }

    pub(super) fn report_kept_files(&self) {
        let Ok(entries) = fs_err::read_dir(self.kept_folder()) else { return };
        let mut names = Vec::from_iter(entries.flatten().map(|it| PathBuf::from(it.file_name())));
        names.sort();
        let kept_folder = self.run.project.relative(&self.kept_folder());
        let message = format!(
            "files that git could not keep were moved to {kept_folder}: {}",
            name_some(&names)
        );
        self.run.reporter.warn(&self.task.id, message, []);
    }

    pub(super) fn clear_workspace(&mut self) {
        let _lane = self.lane.take();
        let Some(workspace) = self.workspace() else { return };
        let is_wanted = workspace.place.worktree.is_none() || self.run.settings.keep_worktrees;
        let cleared = self.report_submodules(&workspace).and_then(|has_work| {
            if has_work || is_wanted { Ok(()) } else { self.free_lane(&workspace) }
        });
        if let Err(failure) = cleared {
            let what = if is_wanted {
                "its submodules were not examined"
            } else {
                "its lane was not freed"
            };
            let hint = "See `git status` and `cub run lanes`".to_owned();
            self.run.reporter.warn(&self.task.id, format!("{what}: {failure}"), [hint]);
        }
    }

    /// Returns whether there is work in any. A lane has its own copy of a submodule's
    /// repository, so even commits there would go with it.
    fn report_submodules(&self, workspace: &Workspace) -> Result<bool> {
        let submodules =
            if workspace.exists() { workspace.submodules_with_work()? } else { Vec::new() };
        if submodules.is_empty() {
            return Ok(false);
        }
        let message = format!(
            "a run neither commits nor pushes inside a submodule, and there are changes in {}",
            name_some(&submodules)
        );
        let hint = workspace.place.worktree.iter().map(|folder| {
            let folder = self.run.project.relative(folder);
            format!("Push them from {folder}, then run `cub run lanes --remove --force`")
        });
        self.run.reporter.warn(&self.task.id, message, Vec::from_iter(hint));
        Ok(true)
    }

    fn free_lane(&mut self, workspace: &Workspace) -> Result<()> {
        if let Some(lane) = workspace.place.worktree.as_ref().filter(|_| workspace.exists()) {
            let folder = self.state.file(&self.run.folder, ".ignored");
            let copies = &self.run.borrowed.listed;
            let ignored = workspace.empty_lane(copies, &folder, &self.kept_folder())?;
            let moved = format!("moved to {}", self.run.project.relative(&folder));
            let left = format!("left in {}", lane.display());
            let fates = [(ignored.moved, moved), (ignored.left, left)];
            for (paths, fate) in fates.iter().filter(|(paths, _)| !paths.is_empty()) {
                self.ignored_files
                    .push(format!("Ignored by git, and {fate}: {}", name_some(paths)));
            }
        }
        workspace.free_lane(self.run.checkout)
    }
}
