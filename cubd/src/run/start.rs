//! A run from end to end: what must hold before it starts, its branch, and its last steps.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use cub_proto::time::to_wire;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunEnd, RunNotice, RunState, RunStatus, StartRunRequest};
use cub_proto::{Failure, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::backlog::Tasks;
use super::folder::Stop;
use super::machine::End;
use super::reporter::{Reporter, Sink};
use super::scripts::{Moment, Occasion};
use super::settings::{CHECKS_HINT, NO_CHECKS, Settings};
use super::workspace::Checkout;
use super::{Run, RunFolder, journal, recover};
use crate::Project;
use crate::branches::{self, Repo, slug};
use crate::files::FileLock;
use crate::harness::Permissions;
use crate::process::{TICK, Tag};

const MAX_PARALLEL: u32 = 32;
/// How long to wait for a run that is already stopping, whose task is about to be free.
const STOPPING_PATIENCE: Duration = Duration::from_secs(20);

/// Runs the loop, and gives its events to `sink`. It fails only before the first event.
pub fn start(
    project: &Project,
    request: &StartRunRequest,
    aborted: &AtomicBool,
    sink: Sink,
) -> Result<()> {
    check_request(request)?;
    let settings = Settings::read(project, request, Err)?;
    let checkout = Checkout::of(project.store())?;

    let starting = FileLock::within(
        &project.store().create_local()?.join("run-start.lock"),
        Duration::from_secs(600),
    )?;
    let others = other_runs(project);
    let notes = recover::dead_runs(project, &settings, &checkout, request, aborted)?;
    let with_notes =
        |failure: Failure| notes.iter().fold(failure, |failure, (note, _)| failure.hint(note));
    let folder = new_folder(project, &request.name);
    let tasks = Tasks::select(project, request, &folder.id)?;
    tasks.require_named_task()?;
    tasks
        .models(&settings.setup)?
        .iter()
        .try_for_each(|model| settings.require_price(model.as_deref()))?;
    // A run with nothing to do leaves no branch and no commit behind.
    let has_work = !tasks.ready()?.is_empty() || settings.scripts.has_any(Moment::PreLoop);
    let branch = match others.first().and_then(RunFolder::status) {
        // The tree is that run's to keep clean, and its branch cannot be switched under it.
        Some(other) => other.branch,
        None if !has_work => checkout.repo.current_branch().unwrap_or_else(|| "HEAD".to_owned()),
        None => {
            prepare_branch(project, &checkout, &tasks, request, &folder.id).map_err(with_notes)?
        }
    };
    let in_worktrees =
        request.worktree || request.keep_worktrees || request.parallel > 1 || !others.is_empty();

    let (life, tag) = (folder.lock(project)?, Tag::fresh());
    journal::save(&folder.tag_file(), &tag)?;
    if !in_worktrees {
        fs_err::write(folder.in_place_file(), "")?;
    }
    let status = RunStatus {
        id: folder.id.clone(),
        state: RunState::Running.into(),
        harness: settings.harness().name().to_owned(),
        model: settings.setup.model(&[]).unwrap_or_default(),
        branch: branch.clone(),
        parallel: request.parallel.max(1),
        started_at: Some(to_wire(Timestamp::now())),
        spend: Some(Default::default()),
        budget: Some(settings.budgets.run.into()),
        log_folder: project.relative(&folder.path),
        ..RunStatus::default()
    };
    let reporter = Reporter::open(&folder, status, sink)?;
    reporter.started();
    // No other run may take the branch of one that has not prepared any.
    let _starting = starting.filter(|_| !has_work);

    notes.into_iter().for_each(|(note, hints)| reporter.warn("", note, hints));
    if let Some(other) = others.first() {
        reporter.warn(
            "",
            format!(
                "run {} is also working here, so this one shares its branch and uses worktrees",
                other.id
            ),
            [],
        );
    }
    let run = Run {
        project,
        settings: &settings,
        checkout: &checkout,
        folder,
        life: Mutex::new(Some(life)),
        tasks,
        reporter,
        branch,
        in_worktrees,
        shares_checkout: others.iter().any(|other| other.in_place_file().exists()),
        tag,
        aborted,
        agents_halted: AtomicBool::new(false),
    };
    run.go(has_work);
    Ok(())
}

impl Run<'_> {
    fn go(&self, has_work: bool) {
        self.tasks.warnings().into_iter().for_each(|warning| self.reporter.warn("", warning, []));
        if has_work && self.settings.checks.is_empty() {
            self.reporter.warn("", NO_CHECKS, [CHECKS_HINT.to_owned()]);
        }
        if self.settings.permissions == Permissions::Skip {
            self.reporter.warn("", "permissions are skipped, so the agent may run any command", []);
        }
        let end = match self
            .run_scripts(Moment::PreLoop, &Occasion::default())
            .err()
            .as_ref()
            .and_then(End::forced_by)
        {
            Some(end) => end,
            None if has_work => self.work_through_tasks(),
            None => self.tasks.nothing_left(),
        };
        self.tag.kill(None);
        // Whoever has the turn instead commits the same records afterwards.
        if self.reporter.has_started_tasks()
            && let Ok(Some(_turn)) =
                FileLock::within(&self.project.store().local().join("checkout.lock"), TICK)
        {
            self.commit_records("record the end of the run");
        }
        let succeeded = !matches!(end.kind, RunEnd::Error | RunEnd::Stagnation | RunEnd::Aborted)
            && !self.reporter.has_failed_tasks();
        let _ = self.run_scripts(
            Moment::PostLoop,
            &Occasion { succeeded: Some(succeeded), ..Occasion::default() },
        );
        match end.kind {
            RunEnd::Error => {
                self.reporter.emit("", &end.reason, end.hints.clone(), Detail::Error(RunNotice {}))
            }
            RunEnd::Stagnation => {
                let detail = Detail::Stagnation(cub_proto::v1::RunStagnation {
                    cause: "no_change".to_owned(),
                });
                self.reporter.emit(
                    "",
                    format!("The circuit breaker tripped: {}", end.reason),
                    [],
                    detail,
                );
            }
            _ => {}
        }
        self.reporter.complete(end, Timestamp::now());
    }
}

pub(super) fn check_request(request: &StartRunRequest) -> Result<()> {
    if request.parallel > MAX_PARALLEL {
        return Err(Failure::usage(format!("a run works on at most {MAX_PARALLEL} tasks at once"))
            .hint("Lower --parallel"));
    }
    let plain = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    if !request.name.chars().all(plain) || request.name.starts_with('-') || request.name.len() > 64
    {
        return Err(Failure::usage(format!("{:?} cannot be a run's name", request.name))
            .hint("Use up to 64 letters, digits, hyphens and underscores"));
    }
    if request.caller.as_ref().is_some_and(|caller| !caller.run_id.is_empty()) {
        return Err(Failure::conflict("an agent that a run started cannot start another run")
            .hint("Work on your own task, and file others with `cub task create`"));
    }
    Ok(())
}

/// The runs that are live, once those that are stopping at once have done so.
fn other_runs(project: &Project) -> Vec<RunFolder> {
    let start = Instant::now();
    let mut runs = RunFolder::all(project);
    loop {
        runs.retain(RunFolder::is_live);
        if runs.iter().all(|run| run.asked_stop() != Stop::Now)
            || start.elapsed() > STOPPING_PATIENCE
        {
            return runs;
        }
        std::thread::sleep(TICK);
    }
}

/// Names the run's folder, without creating it.
pub(super) fn new_folder(project: &Project, name: &str) -> RunFolder {
    let time = TimeZone::system().to_datetime(crate::clock::now());
    let stem = if name.is_empty() {
        time.strftime("cub-%Y%m%d-%H%M%S").to_string()
    } else {
        name.to_owned()
    };
    let mut folder = RunFolder::named(project, &stem);
    for number in 2.. {
        if !folder.path.exists() {
            break;
        }
        folder = RunFolder::named(project, &format!("{stem}-{number}"));
    }
    folder
}

/// Checks that the run can start, and puts the checkout on its branch.
fn prepare_branch(
    project: &Project,
    checkout: &Checkout,
    tasks: &Tasks,
    request: &StartRunRequest,
    run_id: &str,
) -> Result<String> {
    let repo = &checkout.repo;
    let current = repo.current_branch();
    let branch = choose_branch(project, repo, tasks, request, run_id)?;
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
    )?;
    Ok(branch)
}

/// The branch that is checked out, unless that is the main one or none.
pub(super) fn choose_branch(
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
        let bound = branches::load(project)?
            .into_iter()
            .find(|binding| binding.epic_id == epic.id && binding.is_active());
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
