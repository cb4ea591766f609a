//! Pushes a branch and opens its pull request.

use std::path::Path;

use cub_proto::v1::{OpenPullRequestRequest, OpenPullRequestResponse};
use cub_proto::{Failure, Result};

use super::description::{Work, describe};
use super::forge::{Forge, OpenRequest};
use super::manage::backlog;
use super::own_part::{self, Refresh};
use super::remotes::Remotes;
use super::{Binding, bindings, load, remember};
use crate::base::git::Git;
use crate::base::{Project, given};
use crate::model::ledger::Entry;
use crate::services::backlog::{Backlog, TaskView};
use crate::services::ledger;
use crate::store::ledger::parse_entry;

/// `after_note` is called once an epic's binding has got the number, and may commit that.
pub fn open_pull_request(
    project: &Project,
    request: OpenPullRequestRequest,
    after_note: impl FnOnce(),
) -> Result<OpenPullRequestResponse> {
    let git = Git::open(project.root())?;
    let backlog = backlog(project, request.caller.as_ref())?;
    let (branch, task, binding) = target(project, &git, &backlog, &request.target)?;
    let mut remotes = Remotes::of(&git, &branch);
    let mut base = given(&request.base).or(binding.map(|binding| binding.base().to_owned()));
    if let (None, Ok(remotes)) = (&base, &remotes) {
        base = git.default_of(&remotes.base)?;
    }
    let base = if base.is_some() { base } else { git.main_branch()? }.ok_or_else(|| {
        Failure::usage("there is no main branch to merge into").hint("Name one with --base")
    })?;
    let base = remotes.as_mut().map_or(Ok(&*base), |remotes| remotes.choose_base(&git, &base))?;
    let base = git.checked_name(base)?.to_owned();
    let remote = remotes.as_ref().ok().map(|remotes| &remotes.base);
    if base == branch {
        let why = format!("{branch} is the branch that pull requests go into");
        return Err(Failure::conflict(why).hint(
            "Name an epic or a branch, or switch to one. `cub branches` lists those of epics",
        ));
    }

    let mut warnings = Vec::new();
    if let (Some(remote), false) = (remote, request.dry_run)
        && let Err(failure) = git.call_remote("fetch --quiet --", &[remote, &base])
    {
        require_pushed(&git, remote, &base, &request)?;
        warnings.push(failure.message);
    }
    let theirs = match remote.map(|remote| format!("{remote}/{base}")) {
        Some(fetched) if git.resolve(&fetched)?.is_some() => fetched,
        _ if git.resolve(&base)?.is_some() => base.clone(),
        _ => {
            return Err(Failure::not_found(format!("there is no branch named {base}"))
                .hint("Name another with --base"));
        }
    };
    let tip = format!("refs/heads/{branch}");
    let subjects = git.ask("log --reverse --format=%s", &[&format!("{theirs}..{tip}"), "--"])?;
    if subjects.is_empty() {
        return Err(Failure::conflict(format!("{branch} has no commits that {theirs} lacks"))
            .hint("Commit some work on it first, or run `cub run`"));
    }
    let is_current = git.current_branch()?.as_ref() == Some(&branch);
    if is_current
        && let Some(repository) = project.repository()
        && !repository.changes("")?.is_empty()
    {
        warnings
            .push("there are uncommitted changes, which the pull request does not have".to_owned());
    }

    let entries = entries(project, &git, &theirs, &tip)?;
    let work = Work { task, entries, subjects: subjects.lines().collect(), is_current };
    let (title, body) = describe(&backlog, &work, &branch);
    if work.subjects.iter().any(|subject| crate::base::secrets::warning(subject).is_some()) {
        warnings.push(format!("a commit's subject has text that looks like a secret. The pull request's text leaves it out, but pushing publishes the commit: find it with `git log {base}..{branch}`, and revoke the secret"));
    }
    let again = command(&request, &request.base);
    let title = if request.title.is_empty() { title } else { request.title };
    let mergeable = require_mergeable(&git, &theirs, &branch, &again);
    let mut response =
        OpenPullRequestResponse { branch, base, title, body, warnings, ..Default::default() };
    response.remote = remotes.as_ref().map(|remotes| remotes.push.clone()).unwrap_or_default();
    if request.dry_run {
        let obstacles =
            [mergeable.err(), remotes.err(), Forge::find(&git, None).err()].into_iter().flatten();
        response.warnings.extend(obstacles.map(Failure::with_hints));
        return Ok(response);
    }
    mergeable?;
    let remotes = remotes?;
    let forge = Forge::find(&git, Some(&remotes))?;
    let push =
        if remotes.pulls_from_another { "push --quiet" } else { "push --quiet --set-upstream" };
    git.call_remote(push, &["--", &remotes.push, &format!("{tip}:{tip}")])?;

    let OpenPullRequestResponse { branch, base, remote, .. } = &response;
    // gh refuses a second pull request, so a failed look is no reason not to try.
    let existing = forge.open_request(branch, base).ok().flatten();
    let existed = existing.is_some();
    let outdated = existing.as_ref().and_then(|it| refresh(&forge, it, &response.body, &again));
    let create = || forge.create_request(&response, request.draft);
    let retry =
        format!("{branch} is pushed to {remote}. Run `{again}` again to open its pull request");
    let url =
        existing.map_or_else(create, |it| Ok(it.url)).map_err(|failure| failure.hint(retry))?;
    if let Some(epic) = task.filter(|task| task.is_epic()) {
        let noted = note_number(project, &epic.id, branch, base, &url)
            .map(|()| after_note())
            .map_err(|failure| format!("the pull request's number was not saved: {failure}"))
            .and_then(|()| bindings::uncommitted(project).map_err(|failure| failure.message));
        let commit_it = |file| {
            format!(
                "the pull request's number is noted in {file}. Commit that before you switch branches"
            )
        };
        response.warnings.extend(noted.map_or_else(Some, |file| file.map(commit_it)));
    }
    response.warnings.extend(outdated);
    Ok(OpenPullRequestResponse { url, existed, ..response })
}

/// Brings an open pull request's tasks and costs up to date, or says why they are not.
fn refresh(forge: &Forge, open: &OpenRequest, body: &str, again: &str) -> Option<String> {
    let why = match own_part::refresh(&open.body, body) {
        Refresh::Needless => return None,
        Refresh::Edited => "someone has edited cub's part of it".to_owned(),
        Refresh::To(description) => forge.set_body(&open.url, &description).err()?.message,
    };
    Some(format!(
        "the pull request's description is out of date, since {why}. `{again} --dry-run` prints the current one"
    ))
}

/// What to type for the same pull request, into `base` if that is given.
fn command(request: &OpenPullRequestRequest, base: &str) -> String {
    let mut command = "cub pr".to_owned();
    for (flag, value) in [("", &*request.target), (" --base", base), (" --title", &request.title)] {
        if !value.is_empty() {
            let joint = if value.starts_with('-') { '=' } else { ' ' };
            command += &format!("{flag}{joint}{}", shlex::try_quote(value).unwrap_or_default());
        }
    }
    command + if request.draft { " --draft" } else { "" }
}

/// Fails if the remote says that it has no such branch, as when the base of a stack was merged.
fn require_pushed(
    git: &Git,
    remote: &str,
    base: &str,
    request: &OpenPullRequestRequest,
) -> Result<()> {
    let listed = git.call_remote("ls-remote --", &[remote, &format!("refs/heads/{base}")]);
    if !listed.is_ok_and(|listed| listed.is_empty()) {
        return Ok(());
    }
    let mut failure = Failure::not_found(format!("{remote} has no branch {base} to merge into"));
    if let Some(main) = git.main_branch()?.filter(|main| main != base) {
        failure = failure
            .hint(format!("If it was merged and deleted, run `{}`", command(request, &main)));
    }
    Err(if git.has_branch(base)? {
        failure.hint(format!("If it was never pushed, run `git push {remote} {base}` first"))
    } else {
        failure.hint("Name another with --base")
    })
}

/// The branch that `typed` means, with its task or epic and its binding.
fn target<'a>(
    project: &Project,
    git: &Git,
    backlog: &'a Backlog,
    typed: &str,
) -> Result<(String, Option<TaskView<'a>>, Option<Binding>)> {
    let bindings = load(project)?;
    let is_branch = typed.is_empty() || (backlog.get(typed).is_none() && git.has_branch(typed)?);
    let named_epic = (!is_branch).then(|| backlog.resolve(typed)).transpose()?;
    let bound = named_epic.and_then(|epic| {
        let its = bindings.iter().filter(|binding| binding.epic_id == epic.id);
        its.min_by_key(|binding| !binding.is_active())
    });
    let branch = match bound {
        Some(binding) => binding.branch_name.clone(),
        None if is_branch && !typed.is_empty() => typed.to_owned(),
        None => git.require_current_branch()?,
    };
    if !git.has_branch(git.checked_name(&branch)?)? {
        return Err(Failure::not_found(format!("the branch {branch} is not in this repository"))
            .hint("See `cub branches`"));
    }
    let binding = bindings.into_iter().find(|binding| binding.branch_name == branch);
    if let (Some(id), Some(binding)) = (named_epic.map(|epic| &epic.task().id), &binding)
        && binding.epic_id != *id
    {
        return Err(Failure::conflict(format!(
            "{id} has no branch, and {branch} is another epic's"
        ))
        .hint(format!("Give it one with `cub branch {id}`")));
    }
    let task = named_epic.or_else(|| backlog.get(&binding.as_ref()?.epic_id));
    Ok((branch, task, binding))
}

fn require_mergeable(git: &Git, base: &str, branch: &str, again: &str) -> Result<()> {
    let mut conflicts = git.forge_conflicts(base, &format!("refs/heads/{branch}"))?;
    if conflicts.is_empty() {
        return Ok(());
    }
    conflicts.truncate(10);
    Err(Failure::conflict(format!("{base} must be merged into {branch} locally first: a forge would find conflicts in {}", conflicts.join(", ")))
        .hint(format!("On {branch}, run `git merge {base}`, which merges cub's files by itself, then `{again}` again")))
}

/// The ledger entries of the tasks that were worked on in the branch, as it has them.
fn entries(project: &Project, git: &Git, base: &str, tip: &str) -> Result<Vec<Entry>> {
    let folder = project.path("ledger/by-task");
    let Ok(folder) = folder.strip_prefix(git.folder()).map(Path::to_string_lossy) else {
        return Ok(Vec::new());
    };
    let diff = "--literal-pathspecs diff --name-only -z --no-renames --diff-filter=AM";
    let paths = git.ask(diff, &[&format!("{base}...{tip}"), "--", &folder])?;
    let read = |commit, path| -> Result<_> {
        Ok(git.file_in(commit, path)?.and_then(|bytes| parse_entry(&bytes).ok()))
    };
    let mut entries = Vec::new();
    for path in paths.split('\0').filter(|path| path.ends_with(".json")) {
        let Some(entry) = read(tip, path)? else { continue };
        // A task's last figures go out with a later commit, which may be on the next task's branch.
        let earlier = read(base, path)?.filter(|it| it.is_finished() && entry.is_finished());
        let was_done = earlier.is_some_and(|it| it.attempts.len() >= entry.attempts.len());
        entries.extend((!was_done).then_some(entry));
    }
    // Where it is checked out, the attempts that the entries lack count too, as in every report.
    if git.resolve("HEAD")? == git.resolve(tip)? {
        let ledger = ledger::Ledger::current(project);
        for entry in &mut entries {
            if let Some(latest) = ledger.entry(&entry.id)? {
                *entry = latest;
            }
        }
    }
    entries.sort_by_key(Entry::time);
    Ok(entries)
}

fn note_number(project: &Project, epic: &str, branch: &str, base: &str, url: &str) -> Result<()> {
    remember(project, epic, branch, base)?;
    bindings::edit(project, |all| {
        let number = url.rsplit('/').next().and_then(|number| number.parse().ok());
        all.iter_mut().filter(|it| it.epic_id == epic).for_each(|it| it.set_request(number, base));
        Ok(())
    })
}
