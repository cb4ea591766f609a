//! Chooses a run's branch, and puts the checkout on it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use cub_proto::v1::StartRunRequest;
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};

use super::RunFolder;
use super::backlog::Tasks;
use super::settings::Settings;
use super::team::Member;
use super::workspace::Checkout;
use crate::base::Project;
use crate::base::git::Git;
use crate::model::task::{Field, Record};
use crate::services::branches::{self, Lacking, slug};
use crate::store::lanes::Lanes;

/// Checks that the run can start, and puts the checkout on its branch. Returns that, and the
/// user's uncommitted files.
pub fn prepare(
    project: &Project,
    checkout: &Checkout,
    tasks: &Tasks,
    request: &StartRunRequest,
    fleet: Option<&Member>,
    settings: &Settings,
    cancelled: &dyn Fn() -> bool,
) -> Result<(String, Vec<PathBuf>)> {
    let git = &checkout.git;
    let current = git.current_branch()?;
    let run_id = &tasks.caller().run_id;
    let mut branch = choose(project, git, tasks, request, run_id)?;
    let uncommitted = checkout.require_fit(settings.in_place)?;
    checkout.require_signature()?;
    if !settings.in_place || settings.reviewer.is_some() {
        Lanes::of(project)?;
    }
    match fleet {
        Some(member) if current.as_ref() == Some(&branch) => {
            member.require_current(checkout, &branch)?
        }
        Some(member) => {
            branch = member.branch_named(checkout, &branch)?;
            member.start_afresh(checkout, &branch)?;
        }
        None => {}
    }
    require_current_tasks(checkout, tasks, request, &branch)?;
    if project.store().is_private() && !git.has_branch(&branch)? {
        require_dependencies_here(project, git, tasks)?;
    }
    if current.as_ref() != Some(&branch) {
        let start = if request.from_branch.is_empty() { "HEAD" } else { &request.from_branch };
        git.switch(&branch, start)?;
        if let Some(epic) = tasks.epic() {
            let named =
                Some(request.from_branch.clone()).filter(|name| !name.is_empty()).or(current);
            let base = if named.is_some() { named } else { git.main_branch()? };
            branches::remember(project, &epic.id, &branch, base.as_deref().unwrap_or("main"))?;
        }
    }
    // Lanes start from a commit, and a failed attempt is rolled back to one.
    let message = settings.messages.for_records("record the backlog before the run", run_id);
    checkout.commit_only(&uncommitted.own, &message, !uncommitted.users.is_empty(), cancelled)?;
    Ok((branch, uncommitted.users))
}

/// Fails if the run would switch to a branch that lacks what was decided about its tasks here,
/// such as a hold.
pub fn require_current_tasks(
    checkout: &Checkout,
    tasks: &Tasks,
    request: &StartRunRequest,
    branch: &str,
) -> Result<()> {
    let current = checkout.git.current_branch()?;
    if current.as_deref() == Some(branch) {
        return Ok(());
    }
    if !checkout.git.has_branch(branch)? {
        return require_work_at(checkout, tasks, &request.from_branch);
    }
    let theirs = checkout.tasks_in(&format!("refs/heads/{branch}"))?;
    let theirs: HashMap<_, _> =
        theirs.into_iter().map(|task| (task.text(Field::Id), task)).collect();
    let is_open = |task: &Record| !task.is_closed();
    let selected = tasks.selected()?;
    let mut behind = checkout.tasks_in("HEAD")?;
    behind.retain(|ours| {
        let id = ours.text(Field::Id);
        selected.contains(&id)
            && theirs.get(&id).map_or(is_open(ours), |theirs| {
                is_open(theirs) && theirs.time(Field::UpdatedAt) < ours.time(Field::UpdatedAt)
            })
    });
    if behind.is_empty() {
        return Ok(());
    }
    let ids = some_of(behind.iter().map(|task| task.text(Field::Id)), 5, behind.len());
    let here = checkout.git.head_name()?;
    Err(Failure::conflict(format!("{branch} lacks the changes that {here} has for {ids}")).hint(
        format!(
            "Bring it up to date with `git switch {branch} && git merge {here}`, then run again"
        ),
    ))
}

/// A private project's tasks are closed on every branch, also on those that lack their work.
fn require_dependencies_here(project: &Project, git: &Git, tasks: &Tasks) -> Result<()> {
    let backlog = tasks.backlog()?;
    let selected = tasks.selected()?;
    let open = selected.iter().filter_map(|id| backlog.get(id)).filter(|task| !task.is_closed());
    let lineage = open.flat_map(|task| task.lineage());
    let needed: HashSet<&String> = lineage.flat_map(|task| &task.task().depends_on).collect();
    let is_needed = |id: &&String| {
        backlog
            .get(id)
            .filter(|task| task.is_closed())
            .is_some_and(|task| task.lineage().any(|it| needed.contains(&it.id)))
    };
    for run in RunFolder::all(project).into_iter().filter_map(|folder| folder.status()) {
        if let Some(id) = run.closed.iter().find(is_needed)
            && git.lacks(&run.branch)?
        {
            let branch = &run.branch;
            return Err(Failure::conflict(format!(
                "the work on {id} is only on {branch}, and other tasks build on it"
            ))
            .hint(format!("Switch to {branch} or merge it. If you have squashed it, delete it")));
        }
    }
    Ok(())
}

/// A new branch takes the tasks of its `start`, which may differ, but must have what was named.
fn require_work_at(checkout: &Checkout, tasks: &Tasks, start: &str) -> Result<()> {
    if start.is_empty() {
        return Ok(());
    }
    let lacking = Lacking::on(&checkout.git, checkout.layout.store.as_deref(), start)?;
    let named = [tasks.named_task(), tasks.epic().map(|epic| epic.id.as_str())];
    let what = match lacking.ids.iter().find(|id| named.contains(&Some(id.as_str()))) {
        Some(id) => id,
        None if lacking.is_everything && !lacking.ids.is_empty() => "the backlog",
        None => return Ok(()),
    };
    Err(lacking.refusal(what).hint(format!(
        "Leave out --from-branch to start from here, or merge {} into {start} first",
        lacking.here
    )))
}

/// The branch that the run's epic has already.
pub fn of_epic(project: &Project, git: &Git, tasks: &Tasks) -> Result<Option<String>> {
    let Some(epic) = tasks.epic() else { return Ok(None) };
    match branches::active_for(project, &epic.id)? {
        Some(binding) if git.has_branch(&binding.branch_name)? => Ok(Some(binding.branch_name)),
        _ => Ok(None),
    }
}

/// The branch that is checked out, unless that is the main one or none.
pub fn choose(
    project: &Project,
    git: &Git,
    tasks: &Tasks,
    request: &StartRunRequest,
    run_id: &str,
) -> Result<String> {
    match git.current_branch()? {
        Some(branch)
            if !git.is_main(&branch)? || (request.use_current_branch && request.main_ok) =>
        {
            return Ok(branch);
        }
        Some(branch) if request.use_current_branch => {
            return Err(Failure::usage(format!("a run would commit straight to {branch}")).hint(
                "Add --main-ok to allow it, or leave out --use-current-branch to get a new branch",
            ));
        }
        None if request.use_current_branch => {
            return Err(Failure::usage("no branch is checked out")
                .hint("Leave out --use-current-branch to get a new branch"));
        }
        _ => {}
    }
    if let Some(branch) = of_epic(project, git, tasks)?.filter(|_| !request.push) {
        return Ok(branch);
    }
    let name = match (tasks.named_task(), tasks.epic(), request.labels.first()) {
        (Some(id), ..) => format!("task/{}", slug(id)),
        (_, Some(epic), _) => branches::name_for(&epic.title),
        (_, _, Some(label)) => branches::name_for(label),
        _ if request.push => "cub/fleet".to_owned(),
        _ => format!("cub/run-{}", run_id.trim_start_matches("cub-")),
    };
    // Every machine of a fleet must come to the same name.
    if request.push { Ok(name) } else { git.unused_branch(&name) }
}
