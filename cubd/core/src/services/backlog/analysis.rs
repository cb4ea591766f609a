//! The tasks at one moment, with what the graph and the claims say about them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use cub_proto::Result;
use cub_proto::v1::{StateCounts, TaskCounts, TaskState, TaskStatus};
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;

use super::{TaskView, ids};
use crate::base::Ordered;
use crate::model::claims::CurrentClaim;
use crate::model::graph::{Blockage, Graph, States};
use crate::model::task::{Outline, Tasks};
use crate::store::tasks::TaskFile;

#[derive(Clone)]
pub struct Backlog {
    pub(crate) analysis: Arc<Analysis>,
    pub(crate) claims: BTreeMap<usize, CurrentClaim>,
    pub(crate) now: Timestamp,
    /// About lines and settings that could not be used.
    pub warnings: Vec<String>,
}

/// All that depends only on the file, the day and the claims. Its lists are made on first use,
/// so that a warm answer costs as much as its rows.
pub struct Analysis {
    pub file: Arc<TaskFile>,
    pub graph: Arc<Graph>,
    pub today: Date,
    pub taken: Vec<usize>,
    pub states: States,
    lists: Lists,
}

#[derive(Default)]
struct Lists {
    ready: OnceLock<Vec<usize>>,
    by_impact: OnceLock<Vec<usize>>,
    blocked: OnceLock<Vec<usize>>,
    in_progress: OnceLock<Vec<usize>>,
    waiting: OnceLock<Vec<usize>>,
    open_epics: OnceLock<Vec<usize>>,
    stale_epics: OnceLock<Vec<usize>>,
    blockage: OnceLock<Blockage>,
    deadlines: OnceLock<HashMap<usize, Date>>,
}

impl Analysis {
    pub fn new(file: Arc<TaskFile>, graph: Arc<Graph>, today: Date, taken: Vec<usize>) -> Self {
        let states = States::of(&graph, &file.tasks, today, &taken);
        Self { file, graph, today, taken, states, lists: Lists::default() }
    }

    fn in_state(&self, state: TaskState) -> Vec<usize> {
        self.states.of.iter().positions(|found| *found == state).collect()
    }
}

fn positions<'a>(tasks: impl Iterator<Item = TaskView<'a>>) -> Vec<usize> {
    tasks.map(|task| task.position).collect()
}

impl Backlog {
    pub fn today(&self) -> Date {
        self.analysis.today
    }

    pub fn file(&self) -> &TaskFile {
        &self.analysis.file
    }

    pub fn tasks(&self) -> &Tasks {
        &self.analysis.file.tasks
    }

    pub fn graph(&self) -> &Graph {
        &self.analysis.graph
    }

    pub fn counts(&self) -> TaskCounts {
        self.analysis.states.counts
    }

    pub fn state_counts(&self) -> StateCounts {
        self.counts().states.unwrap_or_default()
    }

    /// The task at a position in the file or the graph.
    pub fn at(&self, position: usize) -> TaskView<'_> {
        TaskView { backlog: self, position }
    }

    /// The task with exactly this id.
    pub fn get(&self, id: &str) -> Option<TaskView<'_>> {
        self.tasks().position(id).map(|position| self.at(position))
    }

    /// The task that a user means by an id, which may lack its prefix.
    pub fn resolve(&self, typed: &str) -> Result<TaskView<'_>> {
        ids::resolve(self.tasks(), typed).map(|position| self.at(position))
    }

    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = TaskView<'_>> + ExactSizeIterator {
        (0..self.tasks().len()).map(|position| self.at(position))
    }

    /// By priority, then by what is due soon, then by what they unblock, then by age.
    pub fn ready(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        self.views(self.analysis.lists.ready.get_or_init(|| {
            self.graph().ranked(self.analysis.in_state(TaskState::Ready), |task, unblocks| {
                (self.at(task).urgency(), Reverse(unblocks))
            })
        }))
    }

    /// Ready tasks by what they unblock, then in the usual order.
    pub fn ready_by_impact(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        let rank = || self.graph().ranked(positions(self.ready()), |_, unblocks| Reverse(unblocks));
        self.views(self.analysis.lists.by_impact.get_or_init(rank))
    }

    /// By priority.
    pub fn blocked(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        self.views(self.analysis.lists.blocked.get_or_init(|| {
            let blocked = self.analysis.in_state(TaskState::Blocked).into_iter();
            blocked.ordered_by_key(|task| self.at(*task).urgency()).collect()
        }))
    }

    pub fn in_progress(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        let find = || self.analysis.in_state(TaskState::InProgress);
        self.views(self.analysis.lists.in_progress.get_or_init(find))
    }

    /// Those that wait for a person.
    pub fn waiting(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        let may_wait = |task: Outline| task.status == TaskStatus::InProgress || !task.is_plain;
        let find = || {
            positions(
                self.all().filter(|task| may_wait(task.outline()) && task.waiting().is_some()),
            )
        };
        self.views(self.analysis.lists.waiting.get_or_init(find))
    }

    /// Tasks whose holder is gone.
    pub fn abandoned(&self) -> impl Iterator<Item = TaskView<'_>> {
        self.claimed().filter(|(_, claim)| claim.abandoned).map(|(task, _)| task)
    }

    /// The tasks whose claims the journal knows, with those claims.
    pub fn claimed(&self) -> impl Iterator<Item = (TaskView<'_>, &CurrentClaim)> {
        self.claims.iter().map(|(position, claim)| (self.at(*position), claim))
    }

    /// Unclosed epics: those with work in progress, then those with ready work, then by priority.
    pub fn open_epics(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        self.views(self.analysis.lists.open_epics.get_or_init(|| {
            let (tasks, progress) = (self.tasks(), &self.analysis.states.epics);
            let rank = |epic: &usize| {
                let (states, priority) = (progress[epic], tasks.outline(*epic).priority);
                (states.in_progress == 0, states.ready == 0, states.unclosed() == 0, priority)
            };
            let open = progress.keys().copied().filter(|epic| !tasks.outline(*epic).is_closed());
            open.ordered_by_key(rank).collect()
        }))
    }

    /// Unclosed epics that have tasks beneath them, all closed.
    pub fn stale_epics(&self) -> impl ExactSizeIterator<Item = TaskView<'_>> {
        let stale = || positions(self.open_epics().filter(TaskView::is_finished_epic));
        self.views(self.analysis.lists.stale_epics.get_or_init(stale))
    }

    /// By position: the earliest due date of each unclosed task and the unclosed ones above it.
    pub fn deadlines(&self) -> &HashMap<usize, Date> {
        self.analysis.lists.deadlines.get_or_init(|| {
            let notable = self.all().filter(|task| !task.outline().is_plain);
            let dated = notable.filter_map(|task| Some((task.due?, task.position)));
            let mut deadlines = HashMap::new();
            // Earliest first, so that no task is visited twice.
            for (due, position) in dated.ordered() {
                let mut pending = vec![self.at(position)];
                while let Some(task) = pending.pop() {
                    if !task.outline().is_closed() && !deadlines.contains_key(&task.position) {
                        deadlines.insert(task.position, due);
                        pending.extend(task.children());
                    }
                }
            }
            deadlines
        })
    }

    /// How many unclosed tasks are past their own due date.
    pub fn overdue(&self) -> u32 {
        let is_past =
            |task: &&usize| self.at(**task).due.is_some_and(|it| it < self.analysis.today);
        self.deadlines().keys().filter(is_past).count() as u32
    }

    /// What holds up the blocked tasks.
    pub fn blockage(&self) -> &Blockage {
        let find = || Blockage::of(self.graph(), self.tasks(), &positions(self.blocked()));
        self.analysis.lists.blockage.get_or_init(find)
    }

    /// One cycle from each knot, with its first task again at its end.
    pub fn cycles(&self) -> Vec<Vec<TaskView<'_>>> {
        let knots = self.graph().knots();
        knots.iter().filter_map(|knot| Some(self.at(*knot.first()?).cycle())).collect()
    }

    /// Each task that names an id which no task has, with that id.
    pub fn unknown_ids(&self) -> impl ExactSizeIterator<Item = (TaskView<'_>, &str)> {
        self.graph().unknown().iter().map(|(task, id)| (self.at(*task), id.as_str()))
    }

    pub fn views<'a>(
        &'a self,
        positions: &'a [usize],
    ) -> impl ExactSizeIterator<Item = TaskView<'a>> {
        positions.iter().map(|position| self.at(*position))
    }
}
