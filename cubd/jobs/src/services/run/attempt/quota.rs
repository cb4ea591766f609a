//! Leaves a share of each subscription to its owner. An attempt that is under way goes on.

use std::path::PathBuf;
use std::time::Duration;

use cub_proto::time::{local_zone, to_wire};
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunQuota, RunWait};
use cub_proto::{disk, quota};
use jiff::Timestamp;

use super::Attempt;
use crate::base::locked;
use crate::model::quota::{Window, at_reserve};
use crate::services::run::attempt_state::{load, save};
use crate::services::run::roster::Agent;
use crate::services::run::verdict::{Cause, NotDone};

impl Attempt<'_> {
    /// It outlasts the run, or else each new run would take one more task out of the reserve.
    fn quota_file(&self, agent: &Agent) -> PathBuf {
        self.run.project.store().local().join(format!("quota-{}.json", agent.harness().name()))
    }

    pub(super) fn note_quota(&self, agent: &Agent, windows: &[Window]) {
        // Without it the run goes on, as for an agent that reports none.
        let _ = save(&self.quota_file(agent), &windows);
        let quota = RunQuota {
            harness: agent.harness().name().to_owned(),
            windows: windows.iter().copied().map(Into::into).collect(),
        };
        let message = format!("Used of {}'s quota: {}", quota.harness, quota::used(&quota.windows));
        self.run.reporter.emit(&self.task.id, message, [], Detail::Quota(quota));
    }

    /// For an agent that has worked without one, as after a change to an API key.
    pub(super) fn forget_quota(&self, agent: &Agent) {
        let _ = disk::remove_file(&self.quota_file(agent));
    }

    pub(super) fn low_window(&self, agent: &Agent, now: Timestamp) -> Option<Window> {
        let reserve = self.run.settings.quota_reserve?;
        at_reserve(&load::<Vec<Window>>(&self.quota_file(agent))?, reserve, now)
    }

    /// The end of its limit and of its reserve, unless it is free now.
    pub(super) fn free_at(&self, agent: &Agent, now: Timestamp) -> Option<Timestamp> {
        let limit = locked(&self.run.learned).limits.get(&agent.name()).copied();
        limit.filter(|&end| end >= now).max(self.low_window(agent, now).map(|it| it.resets_at))
    }

    /// Waits while none of them is free and one is at the reserve, and says who is passed over.
    pub(super) fn wait_for_quota(&mut self, line: &[Agent]) -> Result<(), NotDone> {
        loop {
            let now = Timestamp::now();
            let mut passed_over = line.iter().take_while(|it| self.free_at(it, now).is_some());
            let low = passed_over.find_map(|agent| Some((agent, self.low_window(agent, now)?)));
            let Some((agent, window)) = low else { return Ok(()) };
            let (name, used) = (agent.harness().name(), quota::used(&[window.into()]));
            let why = format!("{name} is at budget.quota_reserve ({used} used)");
            let Some(until) = line.iter().map(|agent| self.free_at(agent, now)).min().flatten()
            else {
                self.run.reporter.warn("", format!("{why}, so the next agent takes over"), []);
                return Ok(());
            };
            let time = local_zone().to_datetime(until).strftime("%Y-%m-%d %H:%M");
            let wait = Duration::try_from(until.duration_since(now)).unwrap_or_default();
            if wait > self.run.settings.rate_limit_wait {
                return Err(NotDone::new(Cause::RunBudget, format!("{why} until {time}"))
                    .hint("Run `cub run` again then, or set harness.fallback")
                    .hint("To use the reserve, set CUB_BUDGET__QUOTA_RESERVE=0"));
            }
            let detail = Detail::Wait(RunWait { until: Some(to_wire(until)) });
            self.run.reporter.emit(
                &self.task.id,
                format!("Paused until {time}: {why}"),
                [],
                detail,
            );
            let slept = self.sleep(wait);
            self.state.waited +=
                Duration::try_from(now.duration_until(Timestamp::now())).unwrap_or_default();
            slept?;
        }
    }
}
