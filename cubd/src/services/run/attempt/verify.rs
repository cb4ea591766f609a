//! Takes an attempt's commits through the gate, and on to the run's branch.

use std::path::PathBuf;

use super::Attempt;
use crate::base::locked;
use crate::model::task::waiting::Span;
use crate::services::run::gate::{Gate, Merge};
use crate::services::run::message::Messages;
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
    ) -> Result<(), NotDone> {
        let (run, id) = (self.run, self.task.id.clone());
        let message = Messages::for_merge(&self.task);
        for _ in 0..MERGE_TRIES {
            self.take_turn()?;
            let gate = Gate::open(run, &id)?;
            self.require_open_task()?;
            run.reporter.step(&id, format!("merging into {}", run.branch));
            let merge = gate.merge(work, &message)?;
            let checked =
                gate.go_to(&merge.commit, Cause::Check).and_then(|()| self.run_checks(&gate));
            match checked {
                Err(not_done) if not_done.cause == Cause::Check => {
                    return Err(self.blame(not_done, &gate, workspace, work, &merge)?);
                }
                checked => checked?,
            }
            let judges = gate.require_evidence(&merge)?;
            drop(gate);
            self.require_approval(&Span { from: merge.onto.clone(), to: merge.commit.clone() })?;
            self.take_turn()?;
            self.require_open_task()?;
            let not_done = match run.checkout.land(&run.branch, &merge.onto, &merge.commit) {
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
        let ignored = workspace.new_ignored_files()?;
        let without = format!(", without what git ignores: {}", name_some(&ignored));
        let reason = failed.reason.clone() + if ignored.is_empty() { "" } else { &without };
        Ok(NotDone { reason, ..failed })
    }

    fn run_checks(&mut self, gate: &Gate) -> Result<(), NotDone> {
        let (verification, verified) = gate.run_checks();
        self.state.verification = Some(verification);
        verified
    }
}
