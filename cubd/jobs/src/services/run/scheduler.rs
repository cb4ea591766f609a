//! Drives the state machine: claims tasks while it allows, and feeds it how they ended.

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cub_proto::Result;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunEnd, RunWait, Task};

use super::Run;
use super::attempt::Attempt;
use super::machine::{End, Machine};
use super::team::Member;
use super::verdict::{Cause, NotDone};
use crate::base::locked;
use crate::base::process::TICK;
use crate::store::boxes::is_ticked_by_hand;
use crate::store::runs::Stop;

/// How often a run with a free slot looks for tasks that someone else has made ready.
const LOOK_EVERY: Duration = Duration::from_secs(1);

impl<'a> Run<'a> {
    pub fn work_through_tasks(&'a self) -> End {
        let mut machine =
            Machine::new(self.settings.rules, !locked(&self.learned).red_checks.is_empty());
        let mut watch = Watch::default();
        let (finished, reports) = mpsc::channel();
        std::thread::scope(|scope| {
            let (mut looked_at, mut heard_at) = (None::<Instant>, Some(Instant::now()));
            let mut serial = 0;
            loop {
                watch.look(self, &mut machine);
                let poll = self.member.as_ref().map_or(Duration::MAX, Member::poll);
                if heard_at.is_none_or(|at| at.elapsed() > poll && machine.may_start()) {
                    or_stop(self.keep_in_step(), &mut machine);
                    (looked_at, heard_at) = (None, Some(Instant::now()));
                }
                if looked_at.is_none_or(|at| at.elapsed() > LOOK_EVERY) {
                    looked_at = Some(Instant::now());
                    while let Some(task) = self.next_task(&mut machine) {
                        machine.start(&task.id);
                        serial += 1;
                        let finished = finished.clone();
                        scope.spawn(move || finished.send(Attempt::make(self, task, serial)).ok());
                    }
                    if machine.is_idle() && !self.stays(&mut machine) {
                        break;
                    }
                }
                if let Ok(report) = reports.recv_timeout(TICK) {
                    if report.not_done.as_ref().is_some_and(|not_done| {
                        matches!(not_done.cause, Cause::Login | Cause::Billing)
                    }) {
                        self.agents_halted.store(true, Ordering::Relaxed);
                    }
                    self.end_lease(&report.task_id);
                    machine.finish(report);
                    heard_at = None;
                }
            }
        });
        machine.end().unwrap_or_else(|| self.tasks.nothing_left())
    }

    fn next_task(&self, machine: &mut Machine) -> Option<Task> {
        if !machine.may_start() {
            return None;
        }
        or_stop(self.claim_next(machine), machine)
    }

    /// Whether a run with nothing to do waits for what other machines will unblock.
    fn stays(&self, machine: &mut Machine) -> bool {
        if !machine.may_start() {
            return false;
        }
        let Some(others) = or_stop(self.waits_for_others().map_err(NotDone::from), machine) else {
            return false;
        };
        let message = format!("Waiting for other machines: {others}");
        if self.reporter.status().latest_event != message {
            self.reporter.emit("", message, [], Detail::Wait(RunWait::default()));
        }
        true
    }

    fn claim_next(&self, machine: &mut Machine) -> Result<Option<Task>, NotDone> {
        let mut ready = self.tasks.ready()?;
        ready.retain(|id| machine.may_take(id));
        ready.sort_by_key(|id| machine.rank(id));
        for id in ready {
            if let Err(not_done) = self.settings.budgets.allow(self.reporter.usage("")) {
                End::forced_by(&not_done).into_iter().for_each(|end| machine.stop(end));
                break;
            }
            if self
                .tasks
                .backlog()?
                .get(&id)
                .is_some_and(|it| is_ticked_by_hand(self.project.root(), &it))
            {
                let hint = "Close it with `cub import`, or clear the box".to_owned();
                self.reporter.warn(
                    "",
                    format!("{id} is left out, since its box is ticked"),
                    [hint],
                );
                continue;
            }
            if !self.lease(&id)? {
                continue;
            }
            match self.tasks.claim(&id) {
                Ok(None) => self.end_lease(&id),
                claimed => return Ok(claimed.inspect_err(|_| self.end_lease(&id))?),
            }
        }
        Ok(None)
    }
}

fn or_stop<T: Default>(outcome: Result<T, NotDone>, machine: &mut Machine) -> T {
    outcome.unwrap_or_else(|why| {
        machine.stop(End::forced_by(&why).unwrap_or(End::new(RunEnd::Stopped, why.reason)));
        T::default()
    })
}

/// Reports a request to stop, and a budget that is nearly spent, once each.
#[derive(Default)]
struct Watch {
    stop: Stop,
    warned: bool,
}

impl Watch {
    fn look(&mut self, run: &Run, machine: &mut Machine) {
        let stop = run.asked_stop();
        if stop > self.stop {
            self.stop = stop;
            let was_asked = run.folder.asked_stop() == stop;
            // A stop that came as a signal must show in `cub run status` too.
            let _ = run.folder.ask_stop(stop);
            let hint = "To stop now, run `cub run stop --now`, which a second Ctrl-C also does";
            let (end, reason, message) = match stop {
                Stop::Now if !was_asked => {
                    (RunEnd::Aborted, "it was killed, or lost its terminal", "Stopping now")
                }
                Stop::Now => (RunEnd::Aborted, "it was told to stop at once", "Stopping now"),
                _ => (RunEnd::Stopped, "it was asked to stop", "Stopping after the current work"),
            };
            let hints = Vec::from_iter((stop != Stop::Now).then(|| hint.to_owned()));
            machine.stop(End::new(end, reason));
            run.reporter.emit("", message, hints, Detail::Wait(RunWait::default()));
        }
        let reached = |share| run.settings.budgets.run.reached(run.reporter.usage("").run, share);
        if !self.warned
            && let Some(spent) = reached(run.settings.warn_at)
        {
            self.warned = true;
            let much = if reached(1.0).is_some() { "all" } else { "most" };
            run.reporter.warn("", format!("the run has used {much} of its budget: {spent}"), []);
        }
    }
}
