//! Pushes a branch and opens its pull request.

use std::path::Path;

use cub_proto::v1::{OpenPullRequestRequest, OpenPullRequestResponse};
use cub_proto::{Failure, Result};

use super::description::{Work, describe};
use super::forge::Forge;
use super::manage::backlog;
use super::remotes::Remotes;
use super::{Binding, Repo, bindings, load, remember};
use crate::Project;
use crate::git::Git;
use crate::ledger;
use crate::model::ledger::Entry;
use crate::store::ledger::parse_entry;
use crate::tasks::{Backlog, TaskView};

pub fn open_pull_request(
    project: &Project,
    request: OpenPullRequestRequest,
) -> Result<OpenPullRequestResponse> {
    let repo = Repo::around(project.root())?;
    let backlog = backlog(project, request.caller.as_ref())?;
    let Target { branch, task, binding } = target(project, &repo, &backlog, &request.target)?;
    let mut remotes = Remotes::of(&repo, &branch);
    let named = Some(request.base.clone()).filter(|base| !base.is_empty());
    let base = named
        .or(binding.map(|binding| binding.base().to_owned()))
        .or_else(|| repo.default_of(&remotes.as_ref().ok()?.base))
        .or_else(|| repo.main_branch());
    let base = base.ok_or_else(|| {
        Failure::usage("there is no main branch to merge into").hint("Name one with --base")
    })?;
    let base = remotes.as_mut().map_or(&*base, |remotes| remotes.aim_at(&repo, &base));
    let base = repo.checked_name(base)?.to_owned();
    let remote = remotes.as_ref().ok().map(|remotes| &remotes.base);
    if base == branch {
        return Err(Failure::conflict(format!(
            "{branch} is the branch that pull requests go into"
        ))
        .hint("Name an epic or a branch, or switch to one. `cub branches` lists those of epics"));
    }

    // Git may need the terminal to ask for a password, so these calls are not isolated.
    let git = Git::at(repo.top());
    let mut warnings = Vec::new();
    if let (Some(remote), false) = (remote, request.dry_run)
        && let Err(failure) = git.run(["fetch", "--quiet", "--", remote, &base])
    {
        require_pushed(&repo, remote, &base, &request)?;
        warnings.push(failure.message);
    }
    let theirs = remote
        .iter()
        .map(|remote| format!("{remote}/{base}"))
        .chain([base.clone()])
        .find(|name| repo.resolve(name).is_some());
    let theirs = theirs.ok_or_else(|| {
        Failure::not_found(format!("there is no branch named {base}"))
            .hint("Name another with --base")
    })?;
    let tip = format!("refs/heads/{branch}");
    let subjects = repo.run(&[
        "log",
        "--reverse",
        "--no-show-signature",
        "--format=%s",
        &format!("{theirs}..{tip}"),
        "--",
    ])?;
    if subjects.is_empty() {
        return Err(Failure::conflict(format!("{branch} has no commits that {theirs} lacks"))
            .hint("Commit some work on it first, or run `cub run`"));
    }
    let is_current = repo.current_branch().as_ref() == Some(&branch);
    let changes = || project.repository()?.status(&[]);
    if is_current && changes().is_some_and(|changes| !changes.is_empty()) {
        warnings
            .push("there are uncommitted changes, which the pull request does not have".to_owned());
    }

    let work = Work {
        task,
        entries: entries(project, &repo, &theirs, &tip)?,
        subjects: subjects.lines().collect(),
        is_current,
    };
    let (title, body) = describe(&backlog, &work, &branch);
    if work.subjects.iter().any(|subject| crate::secrets::warning(subject).is_some()) {
        warnings.push(format!("a commit's subject has text that looks like a secret. The pull request's text leaves it out, but pushing publishes the commit: find it with `git log {base}..{branch}`, and revoke the secret"));
    }
    let again = command(&request, &request.base);
    let title = if request.title.is_empty() { title } else { request.title };
    let mut response =
        OpenPullRequestResponse { branch, base, title, body, warnings, ..Default::default() };
    let mergeable = require_mergeable(&repo, &theirs, &response.branch, &again);
    if request.dry_run {
        let obstacles =
            [mergeable.err(), remotes.err(), Forge::find(&repo, None).err()].into_iter().flatten();
        response.warnings.extend(obstacles.map(|failure| {
            format!("{failure}. {}", failure.hints.first().map_or("", |hint| hint))
        }));
        return Ok(response);
    }
    mergeable?;
    let remotes = remotes?;
    let forge = Forge::find(&repo, Some(&remotes))?;
    let follow = if remotes.pulls_from_another { &[][..] } else { &["--set-upstream"] };
    git.run(
        [&["push", "--quiet"], follow, &["--", &remotes.push, &format!("{tip}:{tip}")]].concat(),
    )?;

    let OpenPullRequestResponse { branch, base, title, body, .. } = &response;
    // gh refuses a second pull request, so a failed look is no reason not to try.
    let existing = forge.open_request(branch, base).ok().flatten();
    let existed = existing.is_some();
    let url = existing
        .map_or_else(|| forge.create_request(branch, base, title, body, request.draft), Ok)
        .map_err(|failure| {
            failure
                .hint(format!("{branch} is pushed. Run `{again}` again to open its pull request"))
        })?;
    if let Some(epic) = task.filter(|task| task.is_epic()) {
        response.warnings.extend(match note_number(project, &epic.id, branch, base, &url) {
            Ok(()) => bindings::uncommitted(project).map(|file| {
                format!("its number is noted in {file}. Commit that before you switch branches")
            }),
            Err(failure) => Some(format!("its number was not saved: {failure}")),
        });
    }
    Ok(OpenPullRequestResponse { url, existed, ..response })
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
    repo: &Repo,
    remote: &str,
    base: &str,
    request: &OpenPullRequestRequest,
) -> Result<()> {
    let listed =
        Git::at(repo.top()).run(["ls-remote", "--", remote, &format!("refs/heads/{base}")]);
    if !listed.is_ok_and(|listed| listed.is_empty()) {
        return Ok(());
    }
    let mut failure = Failure::not_found(format!("{remote} has no branch {base} to merge into"));
    if let Some(main) = repo.main_branch().filter(|main| main != base) {
        failure = failure
            .hint(format!("If it was merged and deleted, run `{}`", command(request, &main)));
    }
    Err(if repo.has_branch(base) {
        failure.hint(format!("If it was never pushed, run `git push {remote} {base}` first"))
    } else {
        failure.hint("Name another with --base")
    })
}

struct Target<'a> {
    branch: String,
    task: Option<TaskView<'a>>,
    binding: Option<Binding>,
}

fn target<'a>(
    project: &Project,
    repo: &Repo,
    backlog: &'a Backlog,
    typed: &str,
) -> Result<Target<'a>> {
    let bindings = load(project)?;
    let is_branch = typed.is_empty() || (backlog.get(typed).is_none() && repo.has_branch(typed));
    let named_epic = (!is_branch).then(|| backlog.resolve(typed)).transpose()?;
    let bound = named_epic.and_then(|epic| {
        let its = bindings.iter().filter(|binding| binding.epic_id == epic.id);
        its.min_by_key(|binding| !binding.is_active())
    });
    let branch = match bound {
        Some(binding) => binding.branch_name.clone(),
        None if is_branch && !typed.is_empty() => typed.to_owned(),
        None => repo.require_current_branch()?,
    };
    if !repo.has_branch(repo.checked_name(&branch)?) {
        return Err(Failure::not_found(format!("the branch {branch} is not in this repository"))
            .hint("See `cub branches`"));
    }
    let binding = bindings.into_iter().find(|binding| binding.branch_name == branch);
    if let Some(epic) =
        named_epic.filter(|epic| binding.as_ref().is_some_and(|binding| binding.epic_id != epic.id))
    {
        return Err(Failure::conflict(format!(
            "{} has no branch, and {branch} is another epic's",
            epic.id
        ))
        .hint(format!("Give it one with `cub branch {}`", epic.id)));
    }
    let task = named_epic.or_else(|| backlog.get(&binding.as_ref()?.epic_id));
    Ok(Target { branch, task, binding })
}

/// Tries the merge as a forge would: line by line, without any merge driver.
fn require_mergeable(repo: &Repo, base: &str, branch: &str, again: &str) -> Result<()> {
    let drivers = repo
        .run(&["config", "--name-only", "--get-regexp", r"^merge\..*\.driver$"])
        .unwrap_or_default();
    let mut command = repo.command(&[]);
    for driver in drivers.lines() {
        command.args(["-c", &format!("{driver}=git merge-file %A %O %B")]);
    }
    let output = command
        .args([
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            base,
            &format!("refs/heads/{branch}"),
        ])
        .output()?;
    let listed = String::from_utf8_lossy(&output.stdout);
    let conflicts: Vec<&str> = match output.status.code() {
        Some(0) => return Ok(()),
        Some(1) => listed.lines().skip(1).take(10).collect(),
        // Before git 2.38 there is no trial merge, so any divergence has to count.
        _ if repo.is_ancestor(base, branch) => return Ok(()),
        _ => vec!["files that both have changed"],
    };
    Err(Failure::conflict(format!("{base} must be merged into {branch} locally first: a forge would find conflicts in {}", conflicts.join(", ")))
        .hint(format!("On {branch}, run `git merge {base}`, which merges cub's files by itself, then `{again}` again")))
}

/// The ledger entries of the tasks that were worked on in the branch, as it has them.
fn entries(project: &Project, repo: &Repo, base: &str, tip: &str) -> Result<Vec<Entry>> {
    let folder = project.path("ledger/by-task");
    let Ok(folder) = folder.strip_prefix(repo.top()).map(Path::to_string_lossy) else {
        return Ok(Vec::new());
    };
    let range = format!("{base}...{tip}");
    let paths = repo.run(&[
        "--literal-pathspecs",
        "diff",
        "--name-only",
        "-z",
        "--no-renames",
        "--diff-filter=AM",
        &range,
        "--",
        &folder,
    ])?;
    let read = |commit: &str, path: &str| {
        let file = format!("{commit}:{path}");
        parse_entry(&repo.bytes(&["cat-file", "blob", &file], &[]).ok()?).ok()
    };
    // A task's last figures go out with a later commit, which may be on the next task's branch.
    let worked_on = |path: &str| {
        let entry = read(tip, path)?;
        let was_done = |earlier: Entry| {
            earlier.is_finished()
                && entry.is_finished()
                && earlier.attempts.len() >= entry.attempts.len()
        };
        (!read(base, path).is_some_and(was_done)).then_some(entry)
    };
    let mut entries: Vec<Entry> =
        paths.split('\0').filter(|path| path.ends_with(".json")).filter_map(worked_on).collect();
    // Where it is checked out, the attempts that the entries lack count too, as in every report.
    if repo.resolve("HEAD") == repo.resolve(tip) {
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

fn note_number(
    project: &Project,
    epic_id: &str,
    branch: &str,
    base: &str,
    url: &str,
) -> Result<()> {
    remember(project, epic_id, branch, base)?;
    bindings::edit(project, |all| {
        for binding in all.iter_mut().filter(|binding| binding.epic_id == epic_id) {
            binding.set_base(base);
            binding.pr_number = url.rsplit('/').next().and_then(|number| number.parse().ok());
        }
        Ok(())
    })
}
