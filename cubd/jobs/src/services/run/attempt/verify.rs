//! Takes an attempt's commits through the gate, and on to the run's branch.

use std::path::PathBuf;

use cub_proto::Failure;

use super::Attempt;
use crate::base::{clock, locked};
use crate::model::leases;
use crate::model::ledger::Verdict;
use crate::model::task::waiting::Span;
use crate::services::ledger;
use crate::services::run::attempt_state::Landed;
use crate::services::run::gate::{Gate, Merge};
use crate::services::run::message::Messages;
use crate::services::run::team::Pushed;
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::{Landing, Workspace, name_some};

/// How often a merge is redone because someone committed to the branch meanwhile.
const MERGE_TRIES: usize = 3;

impl Attempt<'_> {
    /// For work that is in the checkout, and so on the run's branch already.
    pub(super) fn verify_in_place(
        &mut self,
        workspace: &Workspace,
        work: &str,
    ) -> Result<(), NotDone> {
        let gate = Gate::open(self.run, &self.task.id)?;
        self.run_checks(&gate)?;
        let merge = Merge { onto: workspace.place.base.clone(), commit: work.to_owned() };
        self.note_changed(gate.require_evidence(&merge)?);
        Ok(())
    }

    /// Tasks take turns at this, so the branch only ever moves forward to a commit that has passed.
    pub(super) fn verify_and_land(
        &mut self,
        workspace: &Workspace,
        work: &str,
        landed: &Landed,
    ) -> Result<(), NotDone> {
        let (run, id) = (self.run, self.task.id.clone());
        let (mut tries, mut passed) = (0, None);
        self.take_turn()?;
        run.fetch_branch(&id)?;
        while tries < MERGE_TRIES {
            run.require_lease(&id)?;
            run.catch_up()?;
            let (merge, judges) = self.merge_and_check(workspace, work, passed)?;
            passed = Some((merge.commit.clone(), judges.clone()));
            self.require_approval(&Span { from: merge.onto.clone(), to: merge.commit.clone() })?;
            self.take_turn()?;
            self.require_open_task()?;
            // Another machine's landing is progress, so it uses up no try.
            let Some(landing) = self.land(&merge, landed)? else { continue };
            tries += 1;
            let not_done = match landing {
                Ok(Landing::Done) => {
                    self.note_changed(judges);
                    return Ok(());
                }
                Ok(Landing::BranchMoved) => continue,
                Ok(Landing::InTheWay(paths)) => {
                    return Err(NotDone::in_the_way(&name_some(&paths))
                        .hint("Commit, stash or move that before you approve it"));
                }
                Err(failure) => NotDone::from(failure),
            };
            let by_hand = format!(
                "The work on {id} has passed its checks, and the next attempt starts from it. To land it with no agent, run `git merge {}` on {}, then `cub task close {id}`",
                workspace.place.branch, run.branch
            );
            return Err(NotDone { is_resumed: true, ..not_done.hint(by_hand) });
        }
        let reason = format!("{} kept moving while the work was merged", run.branch);
        Err(NotDone::new(Cause::Conflict, reason))
    }

    /// Also returns the judges that the work has changed. `passed` is the last merge that did pass,
    /// with those.
    fn merge_and_check(
        &mut self,
        workspace: &Workspace,
        work: &str,
        passed: Option<(String, Vec<PathBuf>)>,
    ) -> Result<(Merge, Vec<PathBuf>), NotDone> {
        let (run, id) = (self.run, &self.task.id);
        let gate = Gate::open(run, id)?;
        self.require_open_task()?;
        run.reporter.step(id, format!("merging into {}", run.branch));
        let merge = gate.merge(work, &Messages::for_merge(&self.task))?;
        // Only cub's records have changed since.
        if let Some((commit, judges)) = passed
            && workspace.files_between(&commit, &merge.commit)?.is_empty()
        {
            return Ok((merge, judges));
        }
        match gate.go_to(&merge.commit, Cause::Check).and_then(|()| self.run_checks(&gate)) {
            Err(not_done) if not_done.cause == Cause::Check => {
                Err(self.blame(not_done, &gate, workspace, work, &merge)?)
            }
            checked => checked.and_then(|()| gate.require_evidence(&merge)).map(|it| (merge, it)),
        }
    }

    /// `None` if another machine came first.
    fn land(
        &self,
        merge: &Merge,
        landed: &Landed,
    ) -> Result<Option<Result<Landing, Failure>>, NotDone> {
        let (run, id) = (self.run, &self.task.id);
        if !run.pushes() {
            run.confirm_lease(id)?;
            return Ok(Some(run.checkout.land(&run.branch, &merge.onto, &merge.commit)));
        }
        let in_the_way = run.checkout.work_in_the_way(&merge.onto, &merge.commit)?;
        if !in_the_way.is_empty() {
            return Ok(Some(Ok(Landing::InTheWay(in_the_way))));
        }
        run.reporter.step(id, format!("pushing to {}", run.branch));
        if run.push_work(id, &self.for_lease(merge, landed))? == Pushed::Behind {
            return Ok(None);
        }
        // It has landed, whatever happens here. The run's next step meets any failure again.
        let _ = run.catch_up();
        Ok(Some(Ok(Landing::Done)))
    }

    /// What another machine needs to close the task. A lease has no paths and no prose.
    fn for_lease(&self, merge: &Merge, landed: &Landed) -> leases::Landed {
        let mut attempt = self.state.for_ledger(&self.run.folder.id, None, clock::now());
        attempt.commits = landed.commits.iter().map(|commit| commit.hash.clone()).collect();
        attempt.verdict.iter_mut().flat_map(Verdict::texts).for_each(String::clear);
        ledger::sign(self.run.project, &mut attempt);
        let verification = self.state.verification.clone().unwrap_or_default().status;
        leases::Landed { commit: merge.commit.clone(), attempt, verification }
    }

    fn note_changed(&mut self, judges: Vec<PathBuf>) {
        if let Some(verification) = self.state.verification.as_mut().filter(|_| !judges.is_empty())
        {
            verification.notes.push(format!("also passed with the old {}", name_some(&judges)));
        }
        locked(&self.run.learned).changed_judges.extend(judges);
    }

    /// Says why the checks failed in the gate, where they may have passed for the agent.
    fn blame(
        &self,
        failed: NotDone,
        gate: &Gate,
        workspace: &Workspace,
        work: &str,
        merge: &Merge,
    ) -> Result<NotDone, NotDone> {
        if !workspace.files_between(work, &merge.commit)?.is_empty() {
            self.run.reporter.step(&self.task.id, "checking its work without the other tasks'");
            match gate.go_to(work, Cause::Check).and_then(|()| gate.try_checks()) {
                Ok(()) => {
                    let reason = format!("once merged with {}, {}", self.run.branch, failed.reason);
                    return Ok(NotDone { cause: Cause::Conflict, reason, ..failed });
                }
                Err(not_done) if not_done.cause != Cause::Check => return Err(not_done),
                Err(_) => {}
            }
        }
        let ignored = workspace.new_ignored_files(&workspace.status()?);
        let without = format!(", without what git ignores: {}", name_some(&ignored));
        let reason = failed.reason.clone() + if ignored.is_empty() { "" } else { &without };
        Ok(NotDone { reason, ..failed })
    }

    fn run_checks(&mut self, gate: &Gate) -> Result<(), NotDone> {
        let (mut verification, verified) = gate.run_checks();
        verification.notes.extend(self.stashes.iter().map(|it| format!("without {it}")));
        self.state.verification = Some(verification);
        verified
    }
}
