//! The tasks as one run sees them: which it may take, and what a prompt should know of them.

mod changes;
mod order;

use std::collections::{BTreeSet, HashSet};
use std::sync::RwLock;

use cub_proto::v1::{Caller, RunEnd, StartRunRequest, Task, TaskFilter, TaskState};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};

use super::machine::End;
use crate::base::{Project, clock};
use crate::model::claims::{CurrentClaim, Holder};
use crate::model::task::links::LABEL_PREFIX;
use crate::model::task::waiting::{Need, Waiting};
use crate::services::backlog::read::Filter;
use crate::services::backlog::{self, Backlog, TaskView};
use crate::store::ledger::tracked_entry;

pub struct Tasks<'a> {
    project: &'a Project,
    /// The run itself, not the session or person that started it.
    caller: Caller,
    filter: TaskFilter,
    named_task: Option<String>,
    /// Whose that task is. It is theirs again if the run does not close it.
    assignee: Option<String>,
    epic: Option<Task>,
    /// Held for writing while git replaces the task file, which it does not do in one step.
    file: RwLock<()>,
}

impl<'a> Tasks<'a> {
    pub fn all(project: &'a Project, request: &StartRunRequest, run_id: &str) -> Self {
        let caller = Caller {
            run_id: run_id.to_owned(),
            harness: String::new(),
            session_id: String::new(),
            harness_pid: 0,
            ..request.caller.clone().unwrap_or_default()
        };
        Self {
            project,
            caller,
            filter: TaskFilter::default(),
            named_task: None,
            assignee: None,
            epic: None,
            file: RwLock::default(),
        }
    }

    /// Those that the request asks for. Fails on an unknown id or label.
    pub fn select(project: &'a Project, request: &StartRunRequest, run_id: &str) -> Result<Self> {
        let all = Self::all(project, request, run_id);
        let backlog = all.backlog()?;
        let resolve = |typed: &str| (!typed.is_empty()).then(|| backlog.resolve(typed)).transpose();
        let (named_task, epic) = (resolve(&request.task_id)?, resolve(&request.epic_id)?);
        if let Some(label) = request
            .labels
            .iter()
            .find(|label| !backlog.all().any(|task| task.labels.contains(label)))
        {
            return Err(unknown_label(&backlog, label));
        }
        let parent = epic.map(|epic| epic.id.clone()).unwrap_or_default();
        Ok(Self {
            filter: TaskFilter { parent, labels: request.labels.clone(), ..TaskFilter::default() },
            named_task: named_task.map(|task| task.id.clone()),
            assignee: named_task
                .filter(|task| task.claim().is_none())
                .and_then(|task| all.person_of(&task)),
            epic: epic.map(|epic| epic.to_wire()),
            ..all
        })
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn named_task(&self) -> Option<&str> {
        self.named_task.as_deref()
    }

    pub fn epic(&self) -> Option<&Task> {
        self.epic.as_ref()
    }

    pub fn backlog(&self) -> Result<Backlog> {
        let _whole = self.file.read();
        backlog::load(self.project, &self.caller, clock::now())
    }

    /// Does `work` while no cub changes the tasks, and this run does not read them.
    pub fn while_untouched<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _locks = (self.file.write(), self.project.lock()?);
        work()
    }

    /// About lines of the task file that could not be used.
    pub fn warnings(&self) -> Vec<String> {
        self.backlog().map(|backlog| backlog.warnings).unwrap_or_default()
    }

    pub fn get(&self, id: &str) -> Result<Task> {
        Ok(self.backlog()?.resolve(id)?.to_wire())
    }

    /// The task whose label keeps this one on hold.
    pub fn hold_source(&self, id: &str) -> Option<String> {
        Some(self.backlog().ok()?.get(id)?.hold_source()?.id.clone())
    }

    pub fn waiting(&self, id: &str) -> Option<Waiting> {
        self.backlog().ok()?.get(id)?.waiting()
    }

    pub fn needs_human_review(&self, id: &str) -> Result<bool> {
        Ok(self.backlog()?.get(id).is_some_and(|task| task.needs_human_review()))
    }

    fn selector(&self, backlog: &Backlog) -> Result<impl Fn(&TaskView) -> bool> {
        let filter = Filter::new(backlog, Some(&self.filter))?;
        Ok(move |task: &TaskView| {
            filter.matches(task) && self.named_task.as_ref().is_none_or(|id| *id == task.id)
        })
    }

    /// The ids of all that it was given, in any state, and of its epic.
    pub fn selected(&self) -> Result<HashSet<String>> {
        let backlog = self.backlog()?;
        let tasks = backlog.all().filter(self.selector(&backlog)?).map(|task| task.id.clone());
        Ok(tasks.chain(self.epic.iter().map(|epic| epic.id.clone())).collect())
    }

    /// Ready tasks, and abandoned ones that were named or whose run on another machine is gone.
    pub fn can_start(&self, task: &TaskView) -> bool {
        let may_take_over = |claim: CurrentClaim| {
            let is_runs = claim.is_afar() && matches!(claim.holder, Holder::Run { .. });
            claim.abandoned && (is_runs || self.named_task.is_some())
        };
        task.state() == TaskState::Ready && !self.is_left_to_person(task)
            || task.claim().is_some_and(may_take_over)
                && task.hold().is_none()
                && task.waits_for().is_empty()
    }

    fn is_left_to_person(&self, task: &TaskView) -> bool {
        self.named_task.is_none() && self.person_of(task).is_some()
    }

    /// A task that a run has closed keeps that run's id as its assignee when it is reopened.
    fn person_of(&self, task: &TaskView) -> Option<String> {
        let name = task.assignee.clone().filter(|name| !name.trim().is_empty())?;
        let entry = tracked_entry(self.project, &task.id).ok().flatten().unwrap_or_default();
        let is_run = entry.attempts.iter().any(|attempt| attempt.run_id == name);
        Some(name).filter(|_| !is_run)
    }

    fn startable<'b>(&self, backlog: &'b Backlog) -> Result<Vec<TaskView<'b>>> {
        let selects = self.selector(backlog)?;
        Ok(match &self.named_task {
            Some(id) => backlog.get(id).filter(|task| self.can_start(task)).into_iter().collect(),
            None => backlog
                .abandoned()
                .chain(backlog.ready())
                .filter(|task| selects(task) && self.can_start(task))
                .collect(),
        })
    }

    /// Says why the task that was named cannot start, if it cannot.
    pub fn require_named_task(&self) -> Result<()> {
        let backlog = self.backlog()?;
        let Some(task) =
            self.named_task().and_then(|id| backlog.get(id)).filter(|task| !self.can_start(task))
        else {
            return Ok(());
        };
        let id = &task.id;
        let (problem, hint) = match (task.hold(), task.claim().filter(|claim| !claim.abandoned)) {
            _ if task.is_epic() => (
                "is an epic".to_owned(),
                format!("Work through its tasks with `cub run --epic {id}`"),
            ),
            _ if task.is_closed() => {
                ("is closed".to_owned(), format!("Open it again with `cub task reopen {id}`"))
            }
            _ if task.waiting().is_some_and(|it| it.need != Need::Help) => {
                return Err(crate::services::tasks::waiting_refusal(&task));
            }
            (_, Some(claim)) => return Err(claim.refusal(id)),
            (Some(why), _) => (
                format!("is on hold: {why}"),
                format!("See `cub task show {id}`, then `cub task unhold {id}`"),
            ),
            (None, None) => {
                ("waits for other tasks".to_owned(), format!("See which with `cub task show {id}`"))
            }
        };
        Err(Failure::conflict(format!("{id} {problem}")).hint(hint))
    }

    /// The ids of the tasks that can start, best first.
    pub fn ready(&self) -> Result<Vec<String>> {
        let backlog = self.backlog()?;
        // An agent that closes its task by editing the file has only asked, and frees nothing yet.
        let claimed = backlog.claimed().map(|(task, _)| task);
        let unproven: Vec<_> = claimed.filter(|task| task.is_closed()).collect();
        let is_free = |task: &TaskView| !unproven.iter().any(|other| builds_on(task, other));
        Ok(self
            .startable(&backlog)?
            .into_iter()
            .filter(is_free)
            .map(|task| task.id.clone())
            .collect())
    }

    /// The labels that choose an agent, of every task that the run might take.
    pub fn label_sets(&self) -> Result<BTreeSet<Vec<String>>> {
        let backlog = self.backlog()?;
        let selects = self.selector(&backlog)?;
        let may_start = |task: &TaskView| {
            task.state() == TaskState::Blocked && !self.is_left_to_person(task)
                || self.can_start(task)
        };
        Ok(backlog
            .all()
            .filter(may_start)
            .filter(selects)
            .map(|task| task.labels.iter().filter(|label| label.contains(':')).cloned().collect())
            .collect())
    }

    /// The first `most` tasks that it would take, if each closed at once.
    pub fn order(&self, most: usize) -> Result<Vec<Task>> {
        let backlog = self.backlog()?;
        let selects = self.selector(&backlog)?;
        let order = order::play_through(
            &backlog,
            self.startable(&backlog)?,
            |task| selects(task) && !self.is_left_to_person(task),
            most,
        );
        Ok(order.iter().map(TaskView::to_wire).collect())
    }

    /// The task's epic, and the closed tasks that it waited for, latest first.
    pub fn surroundings(&self, id: &str, most: usize) -> Result<(Option<Task>, Vec<Task>)> {
        let backlog = self.backlog()?;
        let task = backlog.resolve(id)?;
        let line: Vec<_> = task.lineage().collect();
        let named: HashSet<&String> =
            line.iter().flat_map(|member| &member.task().depends_on).collect();
        let waited_for = |other: &TaskView| {
            let is_in_named_epic = other
                .parent
                .as_ref()
                .is_some_and(|parent| named.contains(parent) || *parent == task.id);
            named.contains(&other.id)
                || is_in_named_epic
                || line.iter().any(|member| other.blocks.contains(&member.id))
        };
        let mut finished: Vec<_> = backlog
            .all()
            .filter(|other| other.is_closed() && !other.is_epic() && waited_for(other))
            .collect();
        finished.sort_by_key(|other| {
            (!task.depends_on.contains(&other.id), std::cmp::Reverse(other.closed_at))
        });
        Ok((
            task.epic().map(|epic| epic.to_wire()),
            finished.iter().take(most).map(TaskView::to_wire).collect(),
        ))
    }

    /// The plan that the task was staged from, if all of that plan's tasks are closed.
    pub fn finished_plan<'b>(&self, task: &'b Task) -> Option<&'b str> {
        let label = task.labels.iter().find(|label| label.starts_with(LABEL_PREFIX))?;
        let is_left = |other: TaskView| {
            !other.is_closed() && !other.is_epic() && other.labels.contains(label)
        };
        label
            .strip_prefix(LABEL_PREFIX)
            .filter(|_| self.backlog().is_ok_and(|backlog| !backlog.all().any(is_left)))
    }

    /// The end of a run that has nothing more to take.
    pub fn nothing_left(&self) -> End {
        let counted = self.backlog().and_then(|backlog| {
            let (selects, mut states) =
                (self.selector(&backlog)?, cub_proto::v1::StateCounts::default());
            let is_in_inbox =
                |task: &TaskView| task.state() == TaskState::InProgress && task.waiting().is_some();
            let in_inbox = backlog.all().filter(&selects).filter(is_in_inbox).count() as u32;
            backlog.all().filter(&selects).for_each(|task| states.add(task.state()));
            let peoples = backlog.ready().filter(|it| selects(it) && self.is_left_to_person(it));
            Ok((states, in_inbox, Vec::from_iter(peoples.map(|task| task.id.clone()))))
        });
        let (states, in_inbox, assigned) = match counted {
            Ok(counted) => counted,
            Err(failure) => return failure.into(),
        };
        let parts = [
            (assigned.len() as u32, "assigned to a person"),
            (states.ready - assigned.len() as u32, "left for the next run"),
            (in_inbox, "waiting for you"),
            (states.in_progress - in_inbox, "in progress"),
            (states.blocked, "blocked"),
            (states.on_hold, "on hold"),
        ];
        let left: Vec<_> = parts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, state)| format!("{count} {state}"))
            .collect();
        let is_narrowed = self.named_task.is_some() || self.filter != TaskFilter::default();
        if let Some(Task { id, .. }) = self.epic.as_ref().filter(|_| states.total() == 0) {
            let hints = vec![
                format!("Add one with `cub task create TITLE --parent {id}`"),
                format!("If it is a task itself, work on it with `cub run --task {id}`"),
            ];
            return End {
                hints,
                ..End::new(RunEnd::Done, format!("{id} has no tasks beneath it"))
            };
        }
        let (reason, hint) = match () {
            () if states.total() == 0 => {
                ("there are no tasks to work on".to_owned(), Some("Add one with `cub task create`"))
            }
            () if left.is_empty() && is_narrowed => {
                ("the tasks that it was given are closed".to_owned(), None)
            }
            () if left.is_empty() => ("no task is left".to_owned(), None),
            () => (
                format!("no task is ready ({})", left.join(", ")),
                Some(if in_inbox > 0 {
                    "See what waits with `cub inbox`"
                } else if states.blocked > 0 {
                    "See what is in the way with `cub task blocked`"
                } else {
                    "See where things stand with `cub status`"
                }),
            ),
        };
        let named = assigned
            .first()
            .map(|id| format!("To run a person's task, name it: `cub run --task {id}`"));
        End {
            hints: named.into_iter().chain(hint.map(str::to_owned)).collect(),
            ..End::new(RunEnd::Done, reason)
        }
    }
}

fn unknown_label(backlog: &Backlog, label: &str) -> Failure {
    let failure = Failure::not_found(format!("no task has the label {label}"));
    let Some(plan) = label.strip_prefix(LABEL_PREFIX) else {
        return failure.hint("See the tasks with `cub task list`");
    };
    let labels = backlog.all().flat_map(|task| &task.task().labels);
    let staged = BTreeSet::from_iter(labels.filter_map(|label| label.strip_prefix(LABEL_PREFIX)));
    let failure = failure.hint(format!("Stage the plan first, with `cub stage {plan}`"));
    match staged.len() {
        0 => failure,
        all => failure.hint(format!("The plans that have tasks are {}", some_of(staged, 5, all))),
    }
}

fn builds_on(task: &TaskView, other: &TaskView) -> bool {
    let mut line = task.lineage();
    other.parent.as_ref() == Some(&task.id)
        || line.any(|member| {
            member.depends_on.contains(&other.id) || other.blocks.contains(&member.id)
        })
}
