//! The gate and the branch, for a person who lands work or takes it out with no run.
//!
//! The branch moves in one step, to a commit that is checked. Each later step can be done again,
//! so whoever is killed half way only has to repeat the command.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use cub_proto::v1::{Caller, RunStatus, StartRunRequest, Task};
use cub_proto::{Result, env};

use super::backlog::Tasks;
use super::gate::{Gate, Merge};
use super::history::Previous;
use super::lane::Borrowed;
use super::message::Messages;
use super::reporter::{Reporter, Sink};
use super::settings::Settings;
use super::verdict::{Cause, NotDone};
use super::workspace::{Checkout, Landing, commits_in, name_some};
use super::{Run, RunFolder, start};
use crate::base::Project;
use crate::base::process::Tag;
use crate::model::ledger::{Commit, Verification};
use crate::model::task::waiting::Span;

/// Stands for a run's id, in commits and for scripts.
const NAME: &str = "review";
/// How often it starts over because someone committed to the branch meanwhile.
const TRIES: usize = 3;

/// The branch that is checked out, while nothing else of cub's may move it.
pub struct Branch<'a>(&'a Run<'a>);

pub struct Approved {
    pub tip: String,
    pub commits: Vec<Commit>,
    pub files: Vec<String>,
    pub verification: Verification,
}

/// Waits for its turn in the checkout, and keeps that throughout `work`.
pub fn with_branch<T>(
    project: &Project,
    person: &Caller,
    in_place: bool,
    (sink, aborted): (Sink, &AtomicBool),
    work: impl FnOnce(&Branch) -> Result<T, NotDone>,
) -> Result<T, NotDone> {
    // Only agents and the notifier need trust, and neither is started here.
    let mut caller = person.clone();
    caller.environment.insert(env::TRUST.to_owned(), "1".to_owned());
    let request = StartRunRequest { caller: Some(caller), in_place, ..Default::default() };
    let settings = Settings::read(project, &request, |_not_installed| Ok(()))?;
    let checkout = Checkout::of(project.store())?;
    let mut live = RunFolder::all(project);
    live.retain(RunFolder::is_live);
    start::require_room(&settings, &live)?;
    // It is no run, so `cub run status` does not list it.
    let logs = tempfile::tempdir().map_err(cub_proto::Failure::from)?;
    let folder = RunFolder { id: NAME.to_owned(), path: logs.path().to_owned() };
    let run = Run {
        project,
        settings: &settings,
        checkout: &checkout,
        life: Mutex::new(None),
        tasks: Tasks::all(project, &request, ""),
        reporter: Reporter::open(&folder, RunStatus::default(), &request, sink)?,
        branch: checkout.git.require_current_branch()?,
        borrowed: if settings.in_place { Borrowed::default() } else { Borrowed::find(&checkout)? },
        member: None,
        learned: Mutex::default(),
        tag: Tag::fresh(),
        aborted,
        agents_halted: AtomicBool::new(true),
        folder,
    };
    let _turn = run.take_turn("")?.ok_or_else(NotDone::stopped)?;
    work(&Branch(&run))
}

impl Branch<'_> {
    pub fn name(&self) -> &str {
        &self.0.branch
    }

    pub fn has(&self, commit: &str) -> Result<bool> {
        self.0.checkout.git.is_ancestor(commit, &self.0.tip()?)
    }

    /// Lands the work if the checks pass with it. If the branch lacks its base, as after a squash,
    /// a copy lands, of which `note_copy` hears first.
    pub fn land(
        &self,
        task: &Task,
        work: &Span,
        note_copy: impl Fn(&Span) -> Result<()>,
    ) -> Result<Approved, NotDone> {
        let Run { checkout: Checkout { git, layout }, settings, .. } = self.0;
        let has_base = self.has(&work.from)?;
        let (merge, (work, verification)) = self.move_on(task, |gate| {
            let merge = match has_base {
                true => gate.merge(&work.to, &Messages::for_merge(task))?,
                false => {
                    gate.replay(std::slice::from_ref(work), &settings.messages.for_work(task))?
                }
            };
            gate.go_to(&merge.commit, Cause::Check)?;
            let (verification, verified) = gate.run_checks();
            verified?;
            let mut work = work.clone();
            if !has_base {
                work = Span { from: merge.onto.clone(), to: merge.commit.clone() };
                note_copy(&work)?;
            }
            Ok((merge, (work, verification)))
        })?;
        let files = layout.work_files(git.between(&work.from, &work.to)?.paths.clone());
        let commits = commits_in(git, &format!("{}..{}", work.from, work.to))?;
        Ok(Approved { tip: merge.commit, commits, files, verification })
    }

    /// Takes the work out, unless that breaks the checks. `None` if it is out already.
    pub fn revert(&self, task: &Task, work: &[Span], why: &str) -> Result<Option<String>, NotDone> {
        let back = |span: &Span| Span { from: span.to.clone(), to: span.from.clone() };
        let changes = Vec::from_iter(work.iter().rev().map(back));
        let message = self.0.settings.messages.for_revert(task, why);
        let (merge, ()) = self.move_on(task, |gate| {
            let merge = gate.replay(&changes, &message)?;
            if merge.commit == merge.onto {
                return Ok((merge, ()));
            }
            let checked =
                gate.go_to(&merge.commit, Cause::Check).and_then(|()| gate.run_checks().1);
            let Err(failed) = checked else { return Ok((merge, ())) };
            // A check that is red for another reason must not keep bad work in.
            let before = gate.go_to(&merge.onto, Cause::Check).and_then(|()| gate.try_checks());
            if failed.cause != Cause::Check || !before.is_err_and(|it| it.reason == failed.reason) {
                return Err(NotDone { reason: format!("without it, {}", failed.reason), ..failed });
            }
            let warning = format!("{}, as it did before the revert", failed.reason);
            self.0.reporter.warn(&task.id, warning, []);
            Ok((merge, ()))
        })?;
        Ok(Some(merge.commit).filter(|commit| *commit != merge.onto))
    }

    fn move_on<T>(
        &self,
        task: &Task,
        judge: impl Fn(&Gate) -> Result<(Merge, T), NotDone>,
    ) -> Result<(Merge, T), NotDone> {
        let run = self.0;
        run.checkout.require_fit(run.settings.in_place)?;
        for _ in 0..TRIES {
            let (merge, found) = Gate::for_other_work(run, &task.id, &judge)?;
            match run.checkout.land(&run.branch, &merge.onto, &merge.commit)? {
                Landing::Done => return Ok((merge, found)),
                Landing::BranchMoved => {}
                Landing::InTheWay(paths) => {
                    return Err(NotDone::in_the_way(&name_some(&paths))
                        .hint("Commit, stash or move that, then try again"));
                }
            }
        }
        Err(NotDone::new(Cause::Runner, format!("{} kept moving", run.branch)).hint("Try again"))
    }

    /// Closes a task whose work has landed, as a run would. Returns the epics that this finished.
    pub fn close(&self, task: &Task, reason: &str, kept_branch: &str) -> Result<Vec<Task>> {
        let run = self.0;
        let epics = run.tasks.close(&task.id, reason)?;
        // Git refuses to delete a branch with commits that would be lost.
        let _ = run.checkout.git.change("branch --delete --", &[kept_branch]);
        run.delete_failed_branches(&task.id);
        self.forget_last_attempt(&task.id);
        Ok(epics)
    }

    pub fn run_scripts(&self, task: &Task, epics: &[Task]) {
        self.0.run_finishing_scripts(task, epics, true);
    }

    /// So that the next attempt does not go on from its work.
    pub fn forget_last_attempt(&self, task_id: &str) {
        Previous::forget(self.0.project, task_id);
    }

    /// If that fails, it only warns.
    pub fn commit_records(&self, what: &str) {
        self.0.commit_records(&super::message::subject_line(what));
    }
}
