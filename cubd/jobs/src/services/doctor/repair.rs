//! The repairs that `cub doctor --fix` makes.

use cub_proto::v1::{
    Caller, CloseTasksRequest, FailureKind, FileAction, FileChange, InstallHooksRequest,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::finding::{FIX, Finding};
use crate::base::Project;
use crate::services::install;
use crate::services::{backlog, merge, setup, skills, tasks};
use crate::store::ledger::index;

/// In the order in which they are made: conflicts stop other writes, so they go first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    Conflicts,
    Setup,
    IgnoreRules,
    MergeDriver,
    Hooks,
    Instructions,
    Skills,
    FinishedEpics,
    LedgerIndex,
}

impl Repair {
    pub fn apply(self, project: &Project, caller: &Caller, now: Timestamp) -> Result<()> {
        match self {
            Self::Conflicts => none_kept(merge::repair::fix(project)?),
            Self::Setup => setup::settings::add_setup(project),
            Self::IgnoreRules => setup::ignore::ensure(project).map(drop),
            Self::MergeDriver => none_kept(merge::setup::install(project)?),
            Self::Hooks => reinstall_hooks(project),
            Self::Instructions => install::refresh_sections(project, false, false).map(drop),
            Self::Skills => skills::install(project, skills::InstallOptions::default()).map(drop),
            Self::FinishedEpics => close_finished_epics(project, caller, now),
            Self::LedgerIndex => index::rebuild(project),
        }
    }

    pub fn failed(self, failure: Failure) -> Finding {
        // An agent's sandbox makes .git read-only, and all else works without the driver.
        if self == Self::MergeDriver && failure.kind == FailureKind::Conflict {
            let failure = failure.hint("Try again where git's settings can be written");
            return Finding::failed("repair", failure).fixed_by(FIX.to_owned()).only_warning();
        }
        Finding::failed("repair", failure)
    }
}

/// A repair that left a file as it was has failed, and the change says why.
fn none_kept(changes: Vec<FileChange>) -> Result<()> {
    let kept = changes.into_iter().find(|change| change.action() == FileAction::Kept);
    let Some(FileChange { path, detail, .. }) = kept else { return Ok(()) };
    Err(Failure::conflict(format!("{path} needs resolving by hand: {detail}")))
}

/// Keeps to the harnesses that were chosen, and to `--local` where that was.
fn reinstall_hooks(project: &Project) -> Result<()> {
    let installed = install::installed(project);
    if installed.is_empty() {
        return setup::install_hooks(project, &InstallHooksRequest::default()).map(drop);
    }
    installed.into_iter().try_for_each(|harness| {
        let local = harness.local_settings.is_some()
            && !install::read_settings(project, harness.settings)?.has_hooks();
        let request =
            InstallHooksRequest { harnesses: vec![harness.name().to_owned()], local, force: false };
        setup::install_hooks(project, &request).map(drop)
    })
}

fn close_finished_epics(project: &Project, caller: &Caller, now: Timestamp) -> Result<()> {
    let backlog = backlog::load(project, caller, now)?;
    let ids: Vec<_> = super::closable_epics(&backlog).map(|epic| epic.id.clone()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let request =
        CloseTasksRequest { caller: None, ids, reason: "All its tasks are closed".to_owned() };
    tasks::close_tasks(project, caller, now, &request).map(drop)
}
