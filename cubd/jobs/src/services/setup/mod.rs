//! `cub init`: creates what a project lacks, and leaves what it has.

pub mod ignore;
pub mod private;
pub mod settings;

use cub_proto::v1::{
    Caller, FileAction, FileChange, HookChanges, InitProjectRequest, InitProjectResponse,
    InstallHooksRequest,
};
use cub_proto::{Failure, Result, disk};
use itertools::Itertools;
use jiff::Timestamp;

use crate::agents::hooks::Hooks;
use crate::base::files::{write_atomic, write_if_changed};
use crate::base::git::sparse;
use crate::base::{Project, config};
use crate::services::{backlog, exchange, install, merge, skills};
use crate::store::projects;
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
    let made_private = request.private.then(|| private::create(project)).transpose()?;
    let project = made_private.as_ref().unwrap_or(project);
    let is_private = project.store().is_private();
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

    projects::remember(project, caller);

    // One file of the user's that cannot be merged into must not cost them the other steps.
    let mut step = |outcome: Result<Vec<FileChange>>| match outcome {
        Ok(changes) => response.changes.extend(changes),
        Err(failure) => response.errors.push(failure.with_hints()),
    };
    let in_use = Hooks::all().filter(|it| it.is_default() || it.is_in_use(project.root()));
    let in_use: Vec<_> = in_use.collect();
    let mut next_steps = Vec::new();
    for harness in in_use.iter().filter(|_| request.hooks) {
        if is_private && harness.local_settings.is_none() {
            let (name, file) = (harness.name(), harness.settings);
            next_steps.push(format!("{} has no hooks here, since git would show them. `cub hooks install --harness {name}` writes {file}", harness.title));
            continue;
        }
        let harnesses = vec![harness.name().to_owned()];
        let done = install_hooks(project, &InstallHooksRequest { harnesses, ..Default::default() });
        step(done.map(|done| {
            if done.changes.iter().any(|change| change.action() != FileAction::Unchanged) {
                next_steps.extend(done.next_steps);
            }
            done.changes
        }));
    }
    let shared = in_use.iter().any(|harness| !harness.is_default());
    let options = skills::InstallOptions { dry_run: false, force: request.force, shared };
    step(skills::install(project, options));
    if !is_private {
        step(merge::setup::install(project));
    }

    // Several agents read one instruction file.
    response.changes = response.changes.into_iter().unique_by(|it| it.path.clone()).collect();
    response.next_steps = next_steps;
    for (format, path) in exchange::sources::find(project.root()) {
        response.importable.push(project.relative(&path));
        response.importable_formats.push(format.name().to_owned());
    }
    let backlog = backlog::load(project, caller, now)?;
    response.tasks = backlog.state_counts().total();
    response.warnings = backlog.warnings;
    Ok(response)
}

/// Installs hooks, unless that would replace a tracked file that is not checked out.
pub fn install_hooks(project: &Project, request: &InstallHooksRequest) -> Result<HookChanges> {
    let harnesses = install::chosen(&request.harnesses, request.local, Hooks::is_default)?;
    let local_files = Option::<Vec<_>>::from_iter(harnesses.iter().map(|it| it.local_settings));
    if let Some(files) = local_files.filter(|_| project.store().is_private()) {
        if private::is_tracked(project, &files)? {
            return Err(Failure::conflict(format!(
                "git tracks {}, so it got no hooks",
                files.join(", ")
            ))
            .hint("Untrack it, then run `cub hooks install`"));
        }
        return install::install(project, &InstallHooksRequest { local: true, ..request.clone() });
    }
    for harness in harnesses.into_iter().filter(|_| !request.local) {
        for name in [harness.settings].iter().chain(harness.harness.instruction_files) {
            sparse::require_checked_out(&project.root().join(name))?;
        }
    }
    install::install(project, request)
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
