//! A run from end to end: what must hold before it starts, its branch, and its last steps.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cub_proto::time::to_wire;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{
    RunEnd, RunNotice, RunStagnation, RunState, RunStatus, StartRunRequest, TaskStatus,
    UnfinishedTask,
};
use cub_proto::words::count;
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::backlog::Tasks;
use super::gate::Gate;
use super::history::History;
use super::lane::Borrowed;
use super::machine::End;
use super::reporter::{Reporter, Sink};
use super::scripts::{Moment, Occasion};
use super::settings::Settings;
use super::team::Member;
use super::verdict::NotDone;
use super::workspace::{Checkout, name_some};
use super::{Run, RunFolder, branch, lane, notices, recover};
use crate::base::files::FileLock;
use crate::base::process::{TICK, Tag};
use crate::base::{Project, locked};
use crate::model::task::waiting::Need;
use crate::model::task::{Field, Record};
use crate::services::{checks, merge};
use crate::store::runs::Stop;
use crate::store::tasks::FILE_NAME;

const UNCOMMITTED_HINT: &str = "The tasks and the ledger are not committed. Commit .cub on the run's branch before you merge it";
const UNHEARD_HINT: &str =
    "The team has not heard of all that this run did and spent. Run `cub run` again to tell it";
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
    require_room(&settings, &others)?;
    let mut notes = recover::dead_runs(project, &settings, &checkout, request, aborted)?;
    // A killed run's agent may have changed the settings, and that has only now been undone.
    let settings = if notes.is_empty() { settings } else { Settings::read(project, request, Err)? };
    let with_notes =
        |failure: Failure| notes.iter().fold(failure, |failure, (note, _)| failure.hint(note));
    let member = Member::join(project, request).map_err(with_notes)?;
    let folder = new_folder(project, &request.name, member.is_some());
    let tasks = Tasks::select(project, request, &folder.id)?;
    // With --push, only the shared branch can tell what is ready.
    if request.push {
        merge::setup::install(project)?;
    } else {
        tasks.require_named_task()?;
    }
    settings.require_agents(&tasks)?;
    let was_on = checkout.git.current_branch()?;
    let epics_branch = branch::of_epic(project, &checkout.git, &tasks)?;
    // A run with nothing to do leaves no branch and no commit behind.
    let has_work = request.push
        || !tasks.ready()?.is_empty()
        || settings.scripts.has_any(Moment::PreLoop)
        // What is closed there may have made tasks ready that still wait here.
        || epics_branch.is_some() && was_on.as_ref().map_or(Ok(true), |it| checkout.git.is_main(it))?;
    let branch = match others.first().and_then(RunFolder::status) {
        // The tree is that run's to keep clean, and its branch cannot be switched under it.
        Some(other) => other.branch,
        None if !has_work => was_on.clone().unwrap_or_else(|| "HEAD".to_owned()),
        None => {
            let cancelled = || aborted.load(Ordering::Relaxed);
            let fleet = member.as_ref().filter(|_| request.push);
            let left =
                branch::prepare(project, &checkout, &tasks, request, fleet, &settings, &cancelled);
            let (branch, uncommitted) = left.map_err(with_notes)?;
            notes.extend(notices::of_uncommitted(&uncommitted));
            branch
        }
    };
    let uses_lanes = has_work && (!settings.in_place || settings.reviewer.is_some());
    let borrowed = if uses_lanes { Borrowed::find(&checkout)? } else { Borrowed::default() };

    notes.extend(tasks.warnings().into_iter().map(|warning| (warning, Vec::new())));
    if has_work {
        notes.extend(notices::of_settings(&settings));
        if was_on.as_ref() == Some(&branch) {
            notes.extend(notices::of_staying(project, &tasks, request, &branch));
        }
    }
    notes.extend(notices::of_repeated_work(project, &checkout.git, &tasks)?);
    notes.extend(notices::of_sharing(&others));

    let (life, tag) = (folder.lock(project)?, Tag::fresh());
    let status = RunStatus {
        id: folder.id.clone(),
        state: RunState::Running.into(),
        harness: settings.harness().name().to_owned(),
        model: settings.roster.main.model(&[]).unwrap_or_default(),
        branch: branch.clone(),
        parallel: request.parallel.max(1),
        started_at: Some(to_wire(Timestamp::now())),
        spend: Some(Default::default()),
        budget: Some(settings.budgets.run.into()),
        log_folder: project.relative(&folder.path),
        in_checkout: settings.in_place,
        allowed_commands: settings.permissions.extra_commands().to_vec(),
        ..RunStatus::default()
    };
    let reporter = Reporter::open(&folder, status, request, sink)?;
    let run = Run {
        project,
        settings: &settings,
        checkout: &checkout,
        folder,
        life: Mutex::new(Some(life)),
        tasks,
        reporter,
        branch,
        borrowed,
        member,
        tag,
        aborted,
        agents_halted: AtomicBool::new(false),
        learned: Mutex::default(),
    };
    run.describe_in_folder()?;
    run.reporter.started();
    // A run with no work has prepared no branch, so it keeps other runs from joining it.
    let _starting = starting.filter(|_| !has_work);

    notes.into_iter().for_each(|(note, hints)| run.reporter.warn("", note, hints));
    run.with_heartbeat(|| run.go(has_work, was_on.as_deref(), request.pull_request));
    Ok(())
}

impl Run<'_> {
    fn go(&self, has_work: bool, was_on: Option<&str>, ends_with_pull_request: bool) {
        let ready = self.get_ready(has_work);
        // After a stop, the loop starts nothing and says why.
        let mut end = match ready.as_ref().err().and_then(End::forced_by) {
            Some(end) => end,
            None if ready == Ok(false) => self.tasks.nothing_left(),
            None => self.work_through_tasks(),
        };
        self.tag.kill();
        if self.checkout.is_removed() {
            let hints =
                vec!["What it spent shows in `cub ledger stats`, in any other worktree".into()];
            let end = End { hints, ..End::new(RunEnd::Error, "its checkout was removed") };
            return self.reporter.complete(end, Timestamp::now());
        }
        // If another run has the checkout, it commits the same records afterwards.
        if self.reporter.has_started_tasks()
            && let Ok(Some(_turn)) =
                FileLock::within(&self.project.store().local().join("checkout.lock"), TICK)
            && !self.commit_records("record the end of the run")
        {
            end.hints.push(UNCOMMITTED_HINT.to_owned());
        }
        if self.reporter.has_started_tasks()
            && let Err(why) = self.keep_in_step()
        {
            if end.kind == RunEnd::Done {
                end = End { hints: why.hints, ..End::new(RunEnd::Error, why.reason) };
            }
            end.hints.push(UNHEARD_HINT.to_owned());
        }
        if ends_with_pull_request && end.kind != RunEnd::Aborted {
            self.end_with_pull_request(&mut end);
        }
        let succeeded = !matches!(end.kind, RunEnd::Error | RunEnd::Stagnation | RunEnd::Aborted)
            && !self.reporter.has_failed_tasks();
        let reason = Some(&*end.reason);
        let occasion = Occasion { succeeded: Some(succeeded), reason, ..Occasion::default() };
        let _ = self.run_scripts(Moment::PostLoop, &occasion);
        // Whoever starts a run that does nothing is still there to see that.
        if self.reporter.has_started_tasks() || end.kind == RunEnd::Error {
            self.notify_of_end(&end.reason);
        }
        end.hints.extend(self.dropped_work_hint());
        end.hints.extend(self.inbox_hint());
        end.hints.extend(self.finishing_by_hand());
        end.hints.extend(self.changed_checks());
        end.hints.extend(self.changed_judges());
        end.hints.extend(was_on.and_then(|earlier| self.tasks_missing_on(earlier)));
        end.hints.extend(was_on.and_then(|earlier| self.way_back_to(earlier)));
        match end.kind {
            RunEnd::Error => {
                self.reporter.emit("", &end.reason, end.hints.clone(), Detail::Error(RunNotice {}))
            }
            RunEnd::Stagnation => {
                let detail = Detail::Stagnation(RunStagnation { cause: "no_change".to_owned() });
                let message = format!("The circuit breaker tripped: {}", end.reason);
                self.reporter.emit("", message, [], detail);
            }
            _ => {}
        }
        self.reporter.complete(end, Timestamp::now());
    }

    /// Returns whether there is anything to do.
    fn get_ready(&self, mut has_work: bool) -> Result<bool, NotDone> {
        self.keep_in_step()?;
        if self.pushes() {
            if !self.waits() {
                self.tasks.require_named_task()?;
            }
            has_work = !self.tasks.ready()?.is_empty()
                || self.waits_for_others()?.is_some()
                || self.settings.scripts.has_any(Moment::PreLoop);
        }
        self.run_scripts(Moment::PreLoop, &Occasion::default())?;
        if has_work {
            self.preflight()?;
        }
        Ok(has_work)
    }

    fn preflight(&self) -> Result<(), NotDone> {
        let red_checks = Gate::open(self, "")?.preflight()?;
        locked(&self.learned).red_checks = red_checks;
        // Afterwards, so that this project's gate counts as used.
        if !self.settings.in_place
            && let Err(failure) = lane::prune(self.project)
        {
            self.reporter.warn("", format!("an idle lane was not removed: {failure}"), []);
        }
        Ok(())
    }

    fn inbox_hint(&self) -> Option<String> {
        let waiting = Some(self.tasks.backlog().ok()?.waiting().len()).filter(|&it| it > 0)?;
        Some(format!("{} cannot go on without you: see `cub inbox`", count(waiting, "task")))
    }

    /// How to finish a task by hand. Only the run's branch has the attempt's cost, so merge there.
    fn finishing_by_hand(&self) -> Option<String> {
        let is_unfinished = |task: &UnfinishedTask| {
            self.tasks.get(&task.id).is_ok_and(|task| task.status() != TaskStatus::Closed)
                && self.tasks.waiting(&task.id).is_none_or(|waiting| waiting.need == Need::Help)
        };
        let UnfinishedTask { id, kept_branch, .. } =
            self.reporter.unfinished().into_iter().find(is_unfinished)?;
        let moved_to = History::of(self.project, &id).ok().and_then(|it| it.previous?.moved_to);
        let copy = moved_to
            .map(|folder| format!(" copy what is in {},", self.project.relative(folder.as_ref())));
        Some(format!(
            "To finish {id} by hand, run `git merge {kept_branch}` on {}, which has its cost,{} and end with `cub task close {id}`",
            self.branch,
            copy.unwrap_or_default()
        ))
    }

    /// After a run that did nothing, nobody expects to be on its branch.
    fn way_back_to(&self, earlier: &str) -> Option<String> {
        let (branch, quoted) = (&self.branch, shlex::try_quote(earlier).ok()?);
        (branch != earlier && !self.reporter.has_started_tasks())
            .then(|| format!("You are now on {branch}. `git switch {quoted}` goes back"))
    }

    /// Warns of tasks that only the run's branch has, since deleting it would lose them.
    fn tasks_missing_on(&self, earlier: &str) -> Option<String> {
        let branch = Some(&self.branch).filter(|branch| *branch != earlier)?;
        let tasks_on = |name| self.checkout.tasks_in(&format!("refs/heads/{name}"));
        let (there, here) = match (tasks_on(&**branch), tasks_on(earlier)) {
            (Ok(there), Ok(here)) => (there, here),
            (Err(why), _) | (_, Err(why)) => {
                return Some(format!("{earlier} may lack tasks of {branch}: {why}"));
            }
        };
        let count_lacking = |counts: fn(&Record) -> bool| {
            let ids = |tasks: &[Record]| -> HashSet<String> {
                tasks.iter().filter(|task| counts(task)).map(|task| task.text(Field::Id)).collect()
            };
            ids(&there).difference(&ids(&here)).count()
        };
        let missing = Some(count_lacking(|_| true)).filter(|missing| *missing > 0)?;
        let mut hint = format!(
            "{earlier} lacks {} of {branch}. Merge that branch before you delete it",
            count(missing, "task")
        );
        // Copying a closed task would bring the close without its work.
        if count_lacking(|task| task.is_closed()) == 0 {
            let file = self.checkout.layout.store.as_ref()?.join(FILE_NAME);
            let file = format!("{branch}:{}", file.display());
            let file = shlex::try_quote(&file).ok()?;
            hint += &format!(", or copy its tasks with `git show {file} | cub import -`");
        }
        Some(hint)
    }

    /// Their old versions passed, but only the new ones have judged the tasks since.
    fn changed_judges(&self) -> Option<String> {
        let paths = Vec::from_iter(locked(&self.learned).changed_judges.iter().cloned());
        let hint = format!("Review the changes to what judges the work: {}", name_some(&paths));
        (!paths.is_empty()).then_some(hint)
    }

    /// An agent can reach the configuration in ways that git does not show.
    fn changed_checks(&self) -> Option<String> {
        let now =
            self.project.config(self.tasks.caller()).and_then(|config| checks::configured(&config));
        now.ok().is_none_or(|now| now != self.settings.checks).then(|| {
            "The checks were changed during the run, which kept the old ones. Review them with `cub config` before the next".to_owned()
        })
    }
}

pub(super) fn check_request(request: &StartRunRequest) -> Result<()> {
    if request.parallel > MAX_PARALLEL {
        return Err(Failure::usage(format!("a run works on at most {MAX_PARALLEL} tasks at once"))
            .hint("Lower --parallel"));
    }
    if request.in_place && (request.parallel > 1 || request.worktree || request.keep_worktrees) {
        return Err(Failure::usage(
            "a run in place has no worktrees, and takes one task at a time",
        )
        .hint("Leave out --in-place"));
    }
    if request.push && request.in_place {
        return Err(Failure::usage("--push needs the gate, which a run in place lacks")
            .hint("Leave out --in-place"));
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

/// Whatever changes in the checkout counts as the work of an agent that works there.
pub(super) fn require_room(settings: &Settings, others: &[RunFolder]) -> Result<()> {
    let clashes = |other: &&RunFolder| settings.in_place || other.in_place_file().exists();
    let Some(RunFolder { id, .. }) = others.iter().find(clashes) else { return Ok(()) };
    Err(Failure::conflict(format!(
        "run {id} is working here, and a run in place needs the checkout to itself"
    ))
    .hint("Wait for its end, or stop it with `cub run stop`"))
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
pub(super) fn new_folder(project: &Project, name: &str, is_in_team: bool) -> RunFolder {
    let time = cub_proto::time::local_zone().to_datetime(crate::base::clock::now());
    let stem = if name.is_empty() {
        // The machines of a fleet start in the same second.
        let own = is_in_team.then(|| format!("-{:.4}", uuid::Uuid::new_v4().simple().to_string()));
        format!("{}{}", time.strftime("cub-%Y%m%d-%H%M%S"), own.unwrap_or_default())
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
