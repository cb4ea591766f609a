//! Makes, lists and forgets bindings.

use std::collections::{HashMap, HashSet};

use cub_proto::time::to_wire;
use cub_proto::v1::{
    BindBranchRequest, BindBranchResponse, BranchBinding, Caller, ListBranchesRequest,
    ListBranchesResponse, SyncBranchesRequest, SyncBranchesResponse, UnbindBranchRequest,
};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};

use super::forge::Forge;
use super::remotes::Remotes;
use super::{Binding, Lacking, Repo, bindings, load, slug};
use crate::git::Git;
use crate::run::{Checkout, RunFolder};
use crate::tasks::{self, Backlog, TaskView};
use crate::{Project, clock};

/// The branch for an epic's title or a label.
pub fn name_for(title: &str) -> String {
    format!("feature/{}", slug(&title.to_lowercase()))
}

/// Binds the two, in place of any binding that either has.
pub fn remember(project: &Project, epic_id: &str, branch: &str, base: &str) -> Result<Binding> {
    bindings::edit(project, |all| {
        let same = |binding: &&Binding| {
            binding.epic_id == epic_id && binding.branch_name == branch && binding.is_active()
        };
        if let Some(binding) = all.iter().find(same) {
            return Ok(binding.clone());
        }
        all.retain(|binding| binding.epic_id != epic_id && binding.branch_name != branch);
        // Sorted, so that two branches seldom add to the same place.
        let place = all.iter().position(|binding| *binding.epic_id > *epic_id).unwrap_or(all.len());
        all.insert(place, Binding::new(epic_id, branch, base, clock::now()));
        Ok(all[place].clone())
    })
}

pub fn bind(project: &Project, request: BindBranchRequest) -> Result<BindBranchResponse> {
    let checkout = Checkout::of(project.store())?;
    let repo = &checkout.repo;
    let backlog = backlog(project, request.caller.as_ref())?;
    let epic = backlog.resolve(&request.epic_id)?;
    if !epic.is_epic() {
        return Err(Failure::conflict(format!("{} is not an epic", epic.id))
            .hint("List the epics with `cub task list --type epic`"));
    }
    let active: Vec<Binding> = load(project)?.into_iter().filter(Binding::is_active).collect();
    let bound = active.iter().find(|binding| binding.epic_id == epic.id);
    let branch = match bound {
        _ if !request.name.is_empty() => repo.checked_name(&request.name)?.to_owned(),
        _ if request.bind_only => repo.require_current_branch()?,
        Some(binding) => repo.checked_name(&binding.branch_name)?.to_owned(),
        None => repo.unused_branch(&name_for(&epic.title)),
    };
    if let Some(other) = active
        .iter()
        .find(|binding| (binding.epic_id == epic.id) != (binding.branch_name == branch))
    {
        return Err(Failure::conflict(format!(
            "{} is already bound to {}",
            other.epic_id, other.branch_name
        ))
        .hint(format!("Free them with `cub branches --unbind {}`", other.epic_id)));
    }
    let usual = || {
        bound
            .map(|binding| binding.base().to_owned())
            .or_else(|| repo.main_branch())
            .or_else(|| repo.current_branch())
    };
    let base = Some(request.base)
        .filter(|base| !base.is_empty())
        .or_else(usual)
        .unwrap_or_else(|| "main".to_owned());
    if base == branch || repo.is_main(&branch) {
        return Err(Failure::conflict(format!(
            "{branch} is where an epic's work is merged, so it cannot be that epic's branch"
        ))
        .hint(format!("Make one with `cub branch {}`", epic.id)));
    }

    let (mut created, mut warnings) = (false, Vec::new());
    if request.bind_only && !repo.has_branch(&branch) {
        return Err(Failure::not_found(format!("there is no branch named {branch}"))
            .hint("Leave out --bind-only to create it"));
    } else if !request.bind_only && repo.current_branch().as_ref() != Some(&branch) {
        if RunFolder::all(project).iter().any(RunFolder::is_live) {
            return Err(Failure::conflict("a run is working on the current branch")
                .hint("Wait for it, or end it with `cub run stop`"));
        }
        // A teammate may have pushed it already.
        let pushed = Some(format!("origin/{branch}")).filter(|name| repo.resolve(name).is_some());
        let existing = repo.has_branch(&branch).then(|| branch.clone()).or(pushed);
        let start = existing.as_ref().unwrap_or(&base);
        let lacking = Lacking::on(&checkout, start);
        if lacking.ids.contains(&epic.id) {
            let here = &lacking.here;
            return Err(lacking.refusal(&epic.id).hint(match existing {
                Some(_) => format!("Bring it there with `git switch {branch} && git merge {here}`"),
                None => format!(
                    "Start from here with `--base {here}`, or merge {here} into {base} first"
                ),
            }));
        }
        warnings.extend(left_behind(&backlog, epic, &branch, &lacking));
        created = repo.switch(&branch, start)?;
    }
    let binding = remember(project, &epic.id, &branch, &base)?;
    Ok(BindBranchResponse {
        binding: describe(project, &backlog, [&binding]).pop(),
        created,
        warnings,
    })
}

/// A warning about the epic's unclosed tasks that its branch lacks.
fn left_behind(
    backlog: &Backlog,
    epic: TaskView,
    branch: &str,
    lacking: &Lacking,
) -> Option<String> {
    let is_its_work =
        |task: TaskView| !task.is_closed() && task.ancestors().any(|above| above.id == epic.id);
    let ids: Vec<_> =
        lacking.ids.iter().filter(|id| backlog.get(id).is_some_and(is_its_work)).collect();
    (!ids.is_empty()).then(|| {
        let (ids, here) = (some_of(&ids, 5, ids.len()), &lacking.here);
        format!("{branch} lacks {ids}, which {here} has. To catch up, run `git merge {here}`")
    })
}

pub fn list(project: &Project, request: ListBranchesRequest) -> Result<ListBranchesResponse> {
    let bindings = load(project)?;
    let wanted = bindings
        .iter()
        .filter(|binding| request.status.is_empty() || binding.status() == request.status);
    Ok(ListBranchesResponse {
        bindings: describe(project, &backlog(project, request.caller.as_ref())?, wanted),
    })
}

pub fn unbind(project: &Project, request: UnbindBranchRequest) -> Result<BranchBinding> {
    let backlog = backlog(project, request.caller.as_ref())?;
    // The epic may be long gone.
    let resolved = backlog.resolve(&request.epic_id).map(|epic| epic.id.clone()).ok();
    let removed = bindings::edit(project, |all| {
        let find = |id: &String| all.iter().position(|binding| binding.epic_id == *id);
        let place =
            find(&request.epic_id).or_else(|| find(resolved.as_ref()?)).ok_or_else(|| {
                Failure::not_found(format!("{} has no branch", request.epic_id))
                    .hint("List the bindings with `cub branches`")
            })?;
        Ok(all.remove(place))
    })?;
    Ok(describe(project, &backlog, [&removed]).pop().unwrap_or_default())
}

pub fn sync(project: &Project, request: SyncBranchesRequest) -> Result<SyncBranchesResponse> {
    let repo = Repo::around(project.root())?;
    let backlog = backlog(project, request.caller.as_ref())?;
    let mut warnings = Vec::new();
    let mut statuses = HashMap::new();
    for binding in load(project)?.into_iter().filter(Binding::is_active) {
        let asked = binding.pr_number.map(|number| {
            let mut remotes = Remotes::of(&repo, &binding.branch_name).ok();
            if let Some(remotes) = &mut remotes {
                remotes.aim_at(&repo, binding.base());
            }
            Forge::find(&repo, remotes.as_ref())?.status_of(number, &binding.branch_name)
        });
        warnings.extend(asked.iter().filter_map(|answer| {
            Some(format!("{}: {}", binding.branch_name, answer.as_ref().err()?))
        }));
        let epic_is_closed = backlog.get(&binding.epic_id).is_some_and(|epic| epic.is_closed());
        let status = asked
            .and_then(Result::ok)
            .unwrap_or_else(|| status_by_git(&repo, &binding, epic_is_closed));
        statuses.extend((status != "active").then_some((binding.epic_id, status)));
    }
    bindings::edit(project, |all| {
        for binding in all.iter_mut() {
            statuses
                .get(&binding.epic_id)
                .into_iter()
                .for_each(|status| binding.set_status(status));
        }
        let updated = describe(
            project,
            &backlog,
            all.iter().filter(|binding| statuses.contains_key(&binding.epic_id)),
        );
        let removed: Vec<Binding> =
            all.extract_if(.., |binding| request.cleanup && !binding.is_active()).collect();
        Ok(SyncBranchesResponse {
            updated,
            removed: describe(project, &backlog, &removed),
            warnings,
        })
    })
}

/// Ancestry alone proves nothing: a new branch is an ancestor of its base, and a squashed one is not.
fn status_by_git(repo: &Repo, binding: &Binding, epic_is_closed: bool) -> &'static str {
    let find =
        |name: &str| [name.to_owned(), format!("origin/{name}")].map(|name| repo.resolve(&name));
    let Some(tip) = find(&binding.branch_name).into_iter().flatten().next() else {
        return if epic_is_closed { "merged" } else { "closed" };
    };
    let is_in_base = find(binding.base())
        .iter()
        .flatten()
        .any(|base| repo.is_ancestor(&tip, base) || was_squashed(&Git::at(repo.top()), &tip, base));
    if epic_is_closed && is_in_base { "merged" } else { "active" }
}

/// Whether, since the branch's last commit, the base has gained every file that the branch adds.
/// The ledger entries of its tasks are among those, and a squash or a rebase keeps nothing else.
pub fn was_squashed(git: &Git, tip: &str, base: &str) -> bool {
    let added = |command: &[&str], range: String| {
        let options = ["--name-only", "--no-renames", "--diff-filter=A", "--end-of-options"];
        git.read([command, &options, &[&range, "--"]].concat())
    };
    let compare = || {
        let ours = added(&["diff"], format!("{base}...{tip}")).filter(|ours| !ours.is_empty())?;
        let since = git.read(["log", "-1", "--format=--max-age=%ct", tip, "--"])?;
        let theirs = added(&["log", "--format=", &since], format!("{tip}..{base}"))?;
        let theirs: HashSet<&str> = theirs.lines().collect();
        Some(ours.lines().all(|file| theirs.contains(file)))
    };
    compare() == Some(true)
}

pub(super) fn backlog(project: &Project, caller: Option<&Caller>) -> Result<Backlog> {
    tasks::backlog(project, caller.unwrap_or(&Caller::default()), clock::now())
}

fn describe<'a>(
    project: &Project,
    backlog: &Backlog,
    bindings: impl IntoIterator<Item = &'a Binding>,
) -> Vec<BranchBinding> {
    let listed = project
        .git()
        .read(["for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", "refs/heads"])
        .unwrap_or_default();
    let listed: HashSet<&str> = listed.lines().collect();
    let wire = |binding: &Binding| {
        let current = listed.contains(&*format!("*{}", binding.branch_name));
        BranchBinding {
            epic_id: binding.epic_id.clone(),
            branch_name: binding.branch_name.clone(),
            base_branch: binding.base().to_owned(),
            status: binding.status().to_owned(),
            created_at: binding.created_at.as_deref().and_then(clock::parse).map(to_wire),
            pr_number: binding.pr_number,
            epic_title: backlog
                .get(&binding.epic_id)
                .map(|epic| epic.title.clone())
                .unwrap_or_default(),
            exists: current || listed.contains(&*format!(" {}", binding.branch_name)),
            current,
        }
    };
    bindings.into_iter().map(wire).collect()
}
