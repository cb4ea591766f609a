//! Sends a run's events to its client and its log, and keeps its status up to date.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::sync::Mutex;

use cub_proto::time::to_wire;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{
    RunActivity, RunBudgetUpdate, RunEvent, RunNotice, RunState, RunStatus, RunTaskOutcome,
    RunningTask, StartRunRequest, UnfinishedTask,
};
use cub_proto::{Result, disk};
use prost::Message;

use super::budget::{Usage, Used};
use super::machine::End;
use super::{RunFolder, again};
use crate::base::locked;

pub type Sink<'a> = &'a (dyn Fn(RunEvent) + Sync);

pub struct Reporter<'a> {
    folder: RunFolder,
    request: &'a StartRunRequest,
    sink: Sink<'a>,
    state: Mutex<State>,
    /// What each attempt has used, by its task and its place in the run.
    used: Mutex<BTreeMap<(String, usize), Used>>,
}

struct State {
    status: RunStatus,
    log: fs_err::File,
    /// The same file, which can be read even once it has been deleted.
    logged: fs_err::File,
    /// The warnings so far that are about no one task.
    warned: HashSet<String>,
}

impl<'a> Reporter<'a> {
    pub fn open(
        folder: &RunFolder,
        status: RunStatus,
        request: &'a StartRunRequest,
        sink: Sink<'a>,
    ) -> Result<Self> {
        let log = disk::open_to_append(&folder.events_file())?;
        let logged = fs_err::File::open(folder.events_file())?;
        Ok(Self {
            folder: folder.clone(),
            request,
            sink,
            state: Mutex::new(State { status, log, logged, warned: HashSet::new() }),
            used: Mutex::default(),
        })
    }

    /// Writes the status and the log again, if they are gone.
    pub fn restore_files(&self) -> Result<()> {
        let (mut state, path) = (locked(&self.state), self.folder.events_file());
        if !path.exists() {
            let mut log = disk::open_to_append(&path)?;
            std::io::copy(&mut state.logged, &mut log)?;
            (state.log, state.logged) = (log, fs_err::File::open(path)?);
        }
        self.folder.write_status(&state.status)
    }

    /// Sends the `started` event.
    pub fn started(&self) {
        let status = locked(&self.state).status.clone();
        let message = format!(
            "Run {} started with {} on the branch {}",
            status.id, status.harness, status.branch
        );
        self.emit("", message, [], Detail::Started(status));
    }

    pub fn emit(
        &self,
        task_id: &str,
        message: impl Into<String>,
        hints: impl Into<Vec<String>>,
        detail: Detail,
    ) {
        let mut state = locked(&self.state);
        let time = Some(to_wire(jiff::Timestamp::now()));
        let event = RunEvent {
            time,
            task_id: task_id.to_owned(),
            message: message.into(),
            hints: again::in_hints(self.request, hints.into()),
            detail: Some(detail),
        };
        apply(&mut state.status, &event);
        // Only `cub run status` and `logs` need these files, so a failure must not end the work.
        let logged = state.log.write_all(&event.encode_length_delimited_to_vec());
        if let Err(error) = self.folder.write_status(&state.status).and(logged.map_err(Into::into))
        {
            tracing::warn!(%error, "the run's log was not written");
        }
        (self.sink)(event);
    }

    pub fn warn(&self, task_id: &str, message: impl Into<String>, hints: impl Into<Vec<String>>) {
        let message = message.into();
        if !task_id.is_empty() || locked(&self.state).warned.insert(message.clone()) {
            self.emit(task_id, message, hints, Detail::Warning(RunNotice {}));
        }
    }

    /// Says what the runner itself is doing for a task.
    pub fn step(&self, task_id: &str, message: impl Into<String>) {
        self.emit(task_id, message, [], Detail::Activity(RunActivity::default()));
    }

    /// Notes what an attempt has used in all so far.
    pub fn spent(&self, task_id: &str, serial: usize, attempt: Used) {
        let mut used = locked(&self.used);
        used.insert((task_id.to_owned(), serial), attempt);
        let run: Used = used.values().copied().sum();
        let update = RunBudgetUpdate { attempt: Some(attempt.into()), run: Some(run.into()) };
        let more = if run.unknown { " and an unknown amount" } else { "" };
        let message = format!("The run has cost {}{more}", run.cost);
        self.emit(task_id, message, [], Detail::BudgetUpdate(update));
    }

    pub fn usage(&self, task_id: &str) -> Usage {
        let used = locked(&self.used);
        let of_task = used.iter().filter(|((task, _), _)| task == task_id);
        Usage { run: used.values().copied().sum(), task: of_task.map(|(_, used)| *used).sum() }
    }

    pub fn status(&self) -> RunStatus {
        locked(&self.state).status.clone()
    }

    pub fn note_pull_request(&self, url: &str) {
        url.clone_into(&mut locked(&self.state).status.pull_request);
    }

    pub fn has_started_tasks(&self) -> bool {
        locked(&self.state).status.attempts > 0
    }

    pub fn has_failed_tasks(&self) -> bool {
        !locked(&self.state).status.failed.is_empty()
    }

    /// The tasks that failed or went on hold, and whose changes are on a branch.
    pub fn unfinished(&self) -> Vec<UnfinishedTask> {
        let RunStatus { unfinished, failed, held, .. } = &locked(&self.state).status;
        let tried = unfinished.iter().filter(|it| failed.contains(&it.id) || held.contains(&it.id));
        tried.filter(|task| !task.kept_branch.is_empty()).cloned().collect()
    }

    /// Sends the `complete` event.
    pub fn complete(&self, end: End, at: jiff::Timestamp) {
        let status = RunStatus {
            state: RunState::Finished.into(),
            ended_at: Some(to_wire(at)),
            end: end.kind.into(),
            end_reason: end.reason.clone(),
            end_hints: again::in_hints(self.request, end.hints.clone()),
            current: Vec::new(),
            ..locked(&self.state).status.clone()
        };
        let message = format!("Run {} ended: {}", status.id, end.reason);
        self.emit("", message, end.hints, Detail::Complete(status));
    }
}

fn apply(status: &mut RunStatus, event: &RunEvent) {
    let id = &event.task_id;
    let current = status.current.iter_mut().find(|task| task.id == *id);
    match (&event.detail, current) {
        (Some(Detail::TaskStart(start)), _) => {
            let task = RunningTask {
                id: id.clone(),
                start: Some(start.clone()),
                started_at: event.time,
                ..RunningTask::default()
            };
            status.current.push(task);
            status.attempts += 1;
        }
        (Some(Detail::Activity(activity)), _) if !activity.text.is_empty() => return,
        (Some(Detail::Activity(_) | Detail::Wait(_)), Some(task)) => {
            task.activity.clone_from(&event.message)
        }
        (Some(Detail::BudgetUpdate(update)), task) => {
            status.spend = update.run;
            task.into_iter().for_each(|task| task.spend = update.attempt);
            return;
        }
        (Some(Detail::Quota(quota)), _) => {
            status.quotas.retain(|known| known.harness != quota.harness);
            status.quotas.push(quota.clone());
            return;
        }
        (Some(Detail::TaskEnd(end)), _) => {
            status.current.retain(|task| task.id != *id);
            let earlier = status.unfinished.extract_if(.., |task| task.id == *id).last();
            if end.outcome() != RunTaskOutcome::Closed {
                let kept = Some(end.kept_branch.clone()).filter(|branch| !branch.is_empty());
                status.unfinished.push(UnfinishedTask {
                    id: id.clone(),
                    reason: end.reason.clone(),
                    kept_branch: kept.or(earlier.map(|task| task.kept_branch)).unwrap_or_default(),
                });
            }
            if end.outcome() != RunTaskOutcome::Interrupted {
                let RunStatus { closed, failed, held, .. } = status;
                [&mut *closed, &mut *failed, &mut *held]
                    .into_iter()
                    .for_each(|ids| ids.retain(|known| known != id));
                let ids = match end.outcome() {
                    RunTaskOutcome::Closed => closed,
                    RunTaskOutcome::Held => held,
                    _ => failed,
                };
                ids.push(id.clone());
            }
        }
        (Some(Detail::Complete(last)), _) => status.clone_from(last),
        _ => {}
    }
    status.latest_event.clone_from(&event.message);
    status.latest_event_at = event.time;
}
