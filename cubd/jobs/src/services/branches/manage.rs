//! Makes, lists and forgets bindings.

use std::collections::{HashMap, HashSet};

use cub_proto::time::to_wire;
use cub_proto::v1::{
    BindBranchRequest, BindBranchResponse, BranchBinding, Caller, FailureKind, ListBranchesRequest,
    ListBranchesResponse, SyncBranchesRequest, SyncBranchesResponse, UnbindBranchRequest,
};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::forge::Forge;
use super::remotes::Remotes;
use super::{Binding, Lacking, bindings, load, name_for};
use crate::base::git::Git;
use crate::base::{Project, clock};
use crate::services::backlog::{self, Backlog, TaskView};
use crate::store::runs::RunFolder;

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
    let git = Git::open(project.root())?;
    let backlog = backlog(project, request.caller.as_ref())?;
    let epic = backlog.resolve(&request.epic_id)?;
    if !epic.is_epic() {
        return Err(Failure::conflict(format!("{} is not an epic", epic.id))
            .hint("List the epics with `cub task list --type epic`"));
    }
    let active: Vec<Binding> = load(project)?.into_iter().filter(Binding::is_active).collect();
    let bound = active.iter().find(|binding| binding.epic_id == epic.id);
    let branch = match bound {
        _ if !request.name.is_empty() => git.checked_name(&request.name)?.to_owned(),
        _ if request.bind_only => git.require_current_branch()?,
        Some(binding) => git.checked_name(&binding.branch_name)?.to_owned(),
        None => git.unused_branch(&name_for(&epic.title))?,
    };
    let is_half_taken = |it: &&Binding| (it.epic_id == epic.id) != (it.branch_name == branch);
    if let Some(Binding { epic_id, branch_name, .. }) = active.iter().find(is_half_taken) {
        return Err(Failure::conflict(format!("{epic_id} is already bound to {branch_name}"))
            .hint(format!("Free them with `cub branches --unbind {epic_id}`")));
    }
    let current = git.current_branch()?;
    let base = match bound {
        _ if !request.base.is_empty() => request.base,
        Some(binding) => binding.base().to_owned(),
        None => git.main_branch()?.or(current.clone()).unwrap_or_else(|| "main".to_owned()),
    };
    if base == branch || git.is_main(&branch)? {
        let why = format!(
            "{branch} is where an epic's work is merged, so it cannot be that epic's branch"
        );
        return Err(Failure::conflict(why).hint(format!("Make one with `cub branch {}`", epic.id)));
    }

    let (mut created, mut warnings) = (false, Vec::new());
    let exists = git.has_branch(&branch)?;
    if request.bind_only && !exists {
        return Err(Failure::not_found(format!("there is no branch named {branch}"))
            .hint("Leave out --bind-only to create it"));
    } else if !request.bind_only && current.as_ref() != Some(&branch) {
        if RunFolder::all(project).iter().any(RunFolder::is_live) {
            return Err(Failure::conflict("a run is working on the current branch")
                .hint("Wait for it, or end it with `cub run stop`"));
        }
        // A teammate may have pushed it already.
        let name = if exists { branch.clone() } else { format!("origin/{branch}") };
        let existing = git.resolve(&name)?.map(|_| name);
        let start = existing.as_ref().unwrap_or(&base);
        let lacking = Lacking::on(&git, git.relative(project.store().path()).as_deref(), start)?;
        let here = &lacking.here;
        if lacking.ids.contains(&epic.id) {
            return Err(lacking.refusal(&epic.id).hint(match existing {
                Some(_) => format!("Bring it there with `git switch {branch} && git merge {here}`"),
                None => format!(
                    "Start from here with `--base {here}`, or merge {here} into {base} first"
                ),
            }));
        }
        let is_its_work = |task: TaskView| !task.is_closed() && task.is_beneath(epic.position);
        let ids = lacking.ids.iter().filter(|id| backlog.get(id).is_some_and(is_its_work));
        if let ids @ [_, ..] = &ids.collect_vec()[..] {
            let ids = some_of(ids, 5, ids.len());
            warnings.push(format!(
                "{branch} lacks {ids}, which {here} has. To catch up, run `git merge {here}`"
            ));
        }
        created = git.switch(&branch, start)?;
    }
    let binding = remember(project, &epic.id, &branch, &base)?;
    let binding = describe(project, &backlog, [&binding])?.pop();
    Ok(BindBranchResponse { binding, created, warnings })
}

pub fn list(project: &Project, request: ListBranchesRequest) -> Result<ListBranchesResponse> {
    let bindings = load(project)?;
    let wanted = bindings.iter().filter(|it| ["", it.status()].contains(&&*request.status));
    let backlog = backlog(project, request.caller.as_ref())?;
    Ok(ListBranchesResponse { bindings: describe(project, &backlog, wanted)? })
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
    Ok(describe(project, &backlog, [&removed])?.pop().unwrap_or_default())
}

pub fn sync(project: &Project, request: SyncBranchesRequest) -> Result<SyncBranchesResponse> {
    let git = Git::open(project.root())?;
    let backlog = backlog(project, request.caller.as_ref())?;
    let mut warnings = Vec::new();
    let mut statuses = HashMap::new();
    for binding in load(project)?.into_iter().filter(Binding::is_active) {
        let asked = binding.pr_number.map(|number| status_by_forge(&git, &binding, number));
        let epic_is_closed = backlog.get(&binding.epic_id).is_some_and(|epic| epic.is_closed());
        let status = match asked {
            Some(Ok(status)) => status,
            failed => {
                let failure = failed.and_then(Result::err);
                warnings.extend(failure.map(|why| format!("{}: {why}", binding.branch_name)));
                status_by_git(&git, &binding, epic_is_closed)?
            }
        };
        statuses.extend((status != "active").then_some((binding.epic_id, status)));
    }
    bindings::edit(project, |all| {
        for binding in all.iter_mut() {
            if let Some(status) = statuses.get(&binding.epic_id) {
                binding.set_status(status);
            }
        }
        let updated = all.iter().filter(|binding| statuses.contains_key(&binding.epic_id));
        let updated = describe(project, &backlog, updated)?;
        let removed: Vec<Binding> =
            all.extract_if(.., |binding| request.cleanup && !binding.is_active()).collect();
        let removed = describe(project, &backlog, &removed)?;
        Ok(SyncBranchesResponse { updated, removed, warnings })
    })
}

fn status_by_forge(git: &Git, binding: &Binding, number: u64) -> Result<&'static str> {
    let mut remotes = match Remotes::of(git, &binding.branch_name) {
        // With no remote to push to, gh may still know the repository.
        Err(failure) if failure.kind == FailureKind::Conflict => None,
        remotes => Some(remotes?),
    };
    remotes.as_mut().map(|remotes| remotes.choose_base(git, binding.base())).transpose()?;
    Forge::find(git, remotes.as_ref())?.status_of(number, &binding.branch_name)
}

/// Ancestry alone proves nothing: a new branch is an ancestor of its base, and a squashed one is not.
fn status_by_git(git: &Git, binding: &Binding, epic_is_closed: bool) -> Result<&'static str> {
    let tips = |name: &str| -> Result<Vec<String>> {
        Ok(git.resolve(name)?.into_iter().chain(git.resolve(&format!("origin/{name}"))?).collect())
    };
    let Some(tip) = tips(&binding.branch_name)?.into_iter().next() else {
        let is_merged = epic_is_closed && !was_dropped(git, binding, &tips(binding.base())?)?;
        return Ok(if is_merged { "merged" } else { "closed" });
    };
    for base in tips(binding.base())? {
        if epic_is_closed && (git.is_ancestor(&tip, &base)? || git.was_squashed(&tip, &base)?) {
            return Ok("merged");
        }
    }
    Ok("active")
}

/// Whether a deleted branch, when it was last checked out, had changed files that no base has touched.
fn was_dropped(git: &Git, binding: &Binding, bases: &[String]) -> Result<bool> {
    // A repository with no commit has no reflog.
    let moves = git.ask("log -g -n 1000 --format=%H%x20%gs HEAD --", &[]);
    let moves = git.unless_unknown(&["HEAD"], moves)?;
    let leaving = format!(" checkout: moving from {} to ", binding.branch_name);
    let before = moves.lines().skip_while(|line| !line.contains(&leaving)).nth(1);
    let Some((tip, _)) = before.and_then(|line| line.split_once(' ')) else { return Ok(false) };
    for base in bases {
        let Some(fork) = git.merge_base(&[base, tip])? else { return Ok(false) };
        let mut ours = git.differing(&[&fork, tip])?;
        ours.retain(|path| path.iter().all(|name| name != ".cub"));
        let since = git.ask("rev-list", &[&format!("{fork}..{base}"), "--"])?;
        let theirs: HashSet<_> = git.touched_by(since.lines())?.into_iter().collect();
        if ours.is_empty() || ours.iter().any(|path| theirs.contains(path)) {
            return Ok(false);
        }
    }
    Ok(!bases.is_empty())
}

pub(super) fn backlog(project: &Project, caller: Option<&Caller>) -> Result<Backlog> {
    backlog::load(project, caller.unwrap_or(&Caller::default()), clock::now())
}

fn describe<'a>(
    project: &Project,
    backlog: &Backlog,
    bindings: impl IntoIterator<Item = &'a Binding>,
) -> Result<Vec<BranchBinding>> {
    let (branches, current) = match project.repository() {
        Some(repository) => (project.git().branches()?, repository.branch()),
        None => Default::default(),
    };
    let wire = |binding: &Binding| BranchBinding {
        epic_id: binding.epic_id.clone(),
        branch_name: binding.branch_name.clone(),
        base_branch: binding.base().to_owned(),
        status: binding.status().to_owned(),
        created_at: binding.created_at.as_deref().and_then(clock::parse).map(to_wire),
        pr_number: binding.pr_number,
        epic_title: backlog.get(&binding.epic_id).map_or(String::new(), |epic| epic.title.clone()),
        exists: branches.contains(&binding.branch_name),
        current: current.as_ref() == Some(&binding.branch_name),
    };
    Ok(bindings.into_iter().map(wire).collect())
}
