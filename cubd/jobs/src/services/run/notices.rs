//! What the user should know before a run spends anything.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use cub_proto::Result;
use cub_proto::v1::StartRunRequest;
use cub_proto::words::some_of;

use super::RunFolder;
use super::backlog::Tasks;
use super::settings::Settings;
use super::workspace::name_some;
use crate::agents::{self, Permissions};
use crate::base::Project;
use crate::base::git::Git;
use crate::model::claims::Reopenings;
use crate::services::branches::{self, Binding};

const NO_CHECKS: &str =
    "no checks are configured, so tasks close on the agent's word and are recorded as skip";
const CHECKS_HINT: &str =
    r#"Add some to .cub/config.json, such as "checks": {"test": "make test"}"#;

/// A message for the user, with its hints.
pub type Notice = (String, Vec<String>);

pub fn of_settings(settings: &Settings) -> Vec<Notice> {
    let mut notices: Vec<Notice> =
        settings.ignored.iter().map(|warning| (warning.clone(), vec![])).collect();
    if settings.checks.is_empty() {
        notices.push((NO_CHECKS.to_owned(), vec![CHECKS_HINT.to_owned()]));
    }
    notices.extend(settings.scripts.skipped.iter().map(|path| {
        let hint = "To have it run, use `chmod +x` on it".to_owned();
        (format!("the script {path} is skipped, since it is not executable"), vec![hint])
    }));
    if settings.harness().is_template() {
        let name = settings.harness().name();
        notices.push((
            format!("cub can neither limit what {name} does nor see what it costs"),
            vec![],
        ));
    } else if settings.permissions == Permissions::Skip {
        notices.push(("permissions are skipped, so the agent may run any command".into(), vec![]));
    }
    notices
}

/// What was asked for in vain, if the run stays on the branch that is checked out.
pub fn of_staying(
    project: &Project,
    tasks: &Tasks,
    request: &StartRunRequest,
    branch: &str,
) -> Vec<Notice> {
    let mut notices = Vec::new();
    if !request.from_branch.is_empty() {
        notices.push((format!("the run stays on {branch}, so --from-branch does nothing"), vec![]));
    }
    let Some(epic) = tasks.epic().filter(|_| !request.use_current_branch) else { return notices };
    let bindings = branches::load(project).unwrap_or_else(|failure| {
        notices.push((failure.message, failure.hints));
        Vec::new()
    });
    let active = || bindings.iter().filter(|binding| binding.is_active());
    let bound = active().find(|binding| binding.epic_id == epic.id);
    if let Some(Binding { epic_id, branch_name, .. }) =
        bound.filter(|bound| bound.branch_name != branch)
    {
        notices.push((
            format!("the run stays on {branch}, though the branch of {epic_id} is {branch_name}"),
            vec![format!("To work there, run `cub branch {epic_id}` before a run")],
        ));
    }
    let owner = active().find(|binding| binding.branch_name == branch);
    if let Some(owner) = owner.filter(|owner| owner.epic_id != epic.id) {
        let (other, base) = (&owner.epic_id, owner.base());
        notices.push((
            format!("the run stays on {branch}, so its work joins the pull request of {other}"),
            vec![format!("To give {} its own, stop the run and `git switch {base}`", epic.id)],
        ));
    }
    notices
}

pub fn of_uncommitted(paths: &[PathBuf]) -> Option<Notice> {
    // A lane gets a copy of these.
    let copied = || agents::ALL.iter().flat_map(|harness| harness.project_settings);
    let is_copied =
        |path: &PathBuf| path.ancestors().any(|it| copied().any(|name| it.ends_with(name)));
    let paths = Vec::from_iter(paths.iter().filter(|path| !is_copied(path)).cloned());
    let message =
        format!("the agents will not see your uncommitted changes: {}", name_some(&paths));
    (!paths.is_empty()).then_some((message, Vec::new()))
}

/// What it means that these runs are live in the same checkout.
pub fn of_sharing(others: &[RunFolder]) -> Option<Notice> {
    let id = &others.first()?.id;
    Some((format!("run {id} is also working here, so this one shares its branch"), Vec::new()))
}

/// Tasks that earlier runs closed or tried on a branch that has not been merged.
pub fn of_repeated_work(project: &Project, git: &Git, tasks: &Tasks) -> Result<Vec<Notice>> {
    let ready: HashSet<String> = tasks.ready()?.into_iter().collect();
    let backlog = tasks.backlog()?;
    // A branch's name comes back once the old one is merged and deleted.
    let is_open_here = |id: &String| backlog.get(id).is_none_or(|task| !task.is_closed());
    let mut by_branch = BTreeMap::<String, [BTreeSet<String>; 2]>::new();
    for run in RunFolder::all(project).into_iter().filter_map(|folder| folder.status()) {
        let [closed, tried] = by_branch.entry(run.branch).or_default();
        // Whoever reopens a task means to have it done again.
        let is_kept = |id: &String| backlog.get(id).is_none_or(|it| Reopenings::of(&it).count == 0);
        closed.extend(run.closed.into_iter().filter(is_open_here).filter(is_kept));
        tried.extend(run.failed.into_iter().chain(run.held).filter(is_open_here));
    }
    let mut notices = Vec::new();
    for (branch, [closed, tried]) in &by_branch {
        let is_any_ready = |ids: &BTreeSet<String>| ids.iter().any(|id| ready.contains(id));
        let (did, ids, so) = match () {
            () if is_any_ready(closed) => ("closed", closed, "that work would be paid for again"),
            () if is_any_ready(tried) => {
                ("tried", tried, "those attempts and their cost do not count")
            }
            () => ("closed", closed, "what depends on that work waits"),
        };
        if !ids.is_empty() && git.commits_ahead("HEAD", &format!("refs/heads/{branch}"))? > Some(0)
        {
            let ids = some_of(ids, 5, ids.len());
            notices.push((
                format!("a run {did} {ids} on {branch}, which is not merged here, so {so}"),
                vec![format!("To build on it, merge or switch to {branch} before a run")],
            ));
        }
    }
    Ok(notices)
}
