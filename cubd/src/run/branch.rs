//! Chooses a run's branch, and puts the checkout on it.

use cub_proto::v1::StartRunRequest;
use cub_proto::{Failure, Result};

use super::backlog::Tasks;
use super::workspace::Checkout;
use crate::Project;
use crate::branches::{self, Repo, slug};

/// Checks that the run can start, and puts the checkout on its branch.
pub fn prepare(
    project: &Project,
    checkout: &Checkout,
    tasks: &Tasks,
    request: &StartRunRequest,
    run_id: &str,
    cancelled: &dyn Fn() -> bool,
) -> Result<String> {
    let repo = &checkout.repo;
    let current = repo.current_branch();
    let branch = choose(project, repo, tasks, request, run_id)?;
    let own_files = checkout.require_clean()?;
    if current.as_ref() != Some(&branch) {
        let start = if request.from_branch.is_empty() { "HEAD" } else { &request.from_branch };
        repo.switch(&branch, start)?;
        if let Some(epic) = tasks.epic() {
            let base = Some(request.from_branch.clone())
                .filter(|name| !name.is_empty())
                .or(current)
                .or_else(|| repo.main_branch());
            branches::remember(project, &epic.id, &branch, base.as_deref().unwrap_or("main"))?;
        }
    }
    // Worktrees start from a commit, and a failed attempt is rolled back to one.
    checkout.commit_only(
        &own_files,
        &format!("chore(cub): record the backlog before the run\n\nCub-Run: {run_id}"),
        cancelled,
    )?;
    Ok(branch)
}

/// The branch that is checked out, unless that is the main one or none.
pub fn choose(
    project: &Project,
    repo: &Repo,
    tasks: &Tasks,
    request: &StartRunRequest,
    run_id: &str,
) -> Result<String> {
    match repo.current_branch() {
        Some(branch)
            if !repo.is_main(&branch) || (request.use_current_branch && request.main_ok) =>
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
    if let Some(epic) = tasks.epic() {
        let bound = branches::active_for(project, &epic.id)?;
        if let Some(binding) = bound.filter(|binding| repo.has_branch(&binding.branch_name)) {
            return Ok(binding.branch_name);
        }
    }
    let name = match (tasks.named_task(), tasks.epic(), request.labels.first()) {
        (Some(id), ..) => format!("task/{}", slug(id)),
        (_, Some(epic), _) => branches::name_for(&epic.title),
        (_, _, Some(label)) => branches::name_for(label),
        _ => format!("cub/run-{}", run_id.trim_start_matches("cub-")),
    };
    Ok(repo.unused_branch(&name))
}
