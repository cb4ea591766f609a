//! `cub init`: creates what a project lacks, and leaves what it has.

pub mod ignore;
pub mod settings;

use cub_proto::v1::{
    Caller, FileAction, FileChange, HookChanges, InitProjectRequest, InitProjectResponse,
    InstallHooksRequest,
};
use cub_proto::{Failure, Result, disk};
use jiff::Timestamp;

use crate::agents::hooks::Hooks;
use crate::base::files::{write_atomic, write_if_changed};
use crate::base::git::sparse;
use crate::base::{Project, config};
use crate::services::{backlog, exchange, hooks, merge, skills};
use crate::store::tasks::FILE_NAME;

pub fn init(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &InitProjectRequest,
) -> Result<InitProjectResponse> {
    if request.global {
        return init_user(caller);
    }
    let wishes = settings::Wishes::of(request)?;
    sparse::require_checked_out(project.store().path())?;
    disk::create_dir_all(project.store().path())?;
    let mut response =
        InitProjectResponse { root: project.root().display().to_string(), ..Default::default() };
    {
        let _lock = project.lock()?;
        response.changes = vec![
            settings::complete(project, &wishes)?,
            create_task_file(project)?,
            ignore::ensure(project)?,
        ];
    }

    // One file of the user's that cannot be merged into must not cost them the other steps.
    let mut step = |outcome: Result<Vec<FileChange>>| match outcome {
        Ok(changes) => response.changes.extend(changes),
        Err(failure) => response.errors.push(failure.with_hints()),
    };
    if request.hooks {
        let installed = install_hooks(project, &InstallHooksRequest::default());
        step(installed.map(|installed| installed.changes));
    }
    step(skills::install(project, skills::InstallOptions { dry_run: false, force: request.force }));

    step(merge::setup::install(project));

    response.importable =
        exchange::sources::find(project.root()).iter().map(|path| project.relative(path)).collect();
    let backlog = backlog::load(project, caller, now)?;
    response.tasks = backlog.state_counts().total();
    response.warnings = backlog.warnings;
    Ok(response)
}

/// Installs hooks, unless that would replace a tracked file that is not checked out.
pub fn install_hooks(project: &Project, request: &InstallHooksRequest) -> Result<HookChanges> {
    let harnesses = hooks::install::chosen(&request.harnesses, request.local, Hooks::is_default)?;
    for harness in harnesses.into_iter().filter(|_| !request.local) {
        for name in [harness.settings].iter().chain(harness.harness.instruction_files) {
            sparse::require_checked_out(&project.root().join(name))?;
        }
    }
    hooks::install::install(project, request)
}

fn create_task_file(project: &Project) -> Result<FileChange> {
    let path = project.path(FILE_NAME);
    let action = if path.exists() { FileAction::Unchanged } else { write_if_changed(&path, b"")? };
    Ok(project.file_change(&path, action, "the tasks, one on each line"))
}

fn init_user(caller: &Caller) -> Result<InitProjectResponse> {
    let path = config::user_file(caller).ok_or_else(|| {
        Failure::usage("there is no home folder to put it in").hint("Set HOME or XDG_CONFIG_HOME")
    })?;
    let action = if path.exists() {
        FileAction::Unchanged
    } else {
        write_atomic(&path, b"{}\n").map(|()| FileAction::Created)?
    };
    let change = FileChange {
        path: path.display().to_string(),
        action: action.into(),
        detail: "your settings for all projects".to_owned(),
    };
    Ok(InitProjectResponse {
        root: caller.user_config_dir.clone(),
        changes: vec![change],
        ..Default::default()
    })
}
