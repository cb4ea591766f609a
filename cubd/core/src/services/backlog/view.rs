//! One task within its backlog.

use std::ops::Deref;

use cub_proto::time::to_wire;
use cub_proto::v1::{self, EdgeKind, EpicProgress, StateCounts, TaskRef, TaskState, TaskStatus};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use super::Backlog;
use crate::model::claims::CurrentClaim;
use crate::model::graph::{Hold, hold_of};
use crate::model::task::waiting::Need;
use crate::model::task::{Comment, Details, Outline, Task, last_note};

const WAITS_FOR_ON_WIRE: usize = 10;
/// A deadline further off than this does not move a task up.
const SOON: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Copy)]
pub struct TaskView<'a> {
    pub(super) backlog: &'a Backlog,
    /// In the file and the graph.
    pub position: usize,
}

impl Deref for TaskView<'_> {
    type Target = Task;

    fn deref(&self) -> &Task {
        self.task()
    }
}

impl<'a> TaskView<'a> {
    pub fn task(&self) -> &'a Task {
        &self.backlog.tasks()[self.position]
    }

    /// Unlike the task itself, this never has to be read from the file.
    pub fn outline(&self) -> Outline {
        self.backlog.tasks().outline(self.position)
    }

    /// Unspecified for an epic.
    pub fn state(&self) -> TaskState {
        self.backlog.analysis.states.of[self.position]
    }

    /// How many unclosed tasks, epics aside, wait for it directly or through others.
    pub fn unblocks(&self) -> u32 {
        self.backlog.graph().unblocks(&[self.position])[0]
    }

    /// The earliest due date of an unclosed task and those above it.
    pub fn deadline(&self) -> Option<Date> {
        self.backlog.deadlines().get(&self.position).copied()
    }

    /// Its deadline, if that is past or near.
    pub fn near_deadline(&self) -> Option<Date> {
        self.deadline().filter(|day| self.backlog.today().duration_until(*day) <= SOON)
    }

    /// The lower, the sooner it should be started.
    pub fn urgency(&self) -> (u8, Date) {
        (self.outline().priority, self.near_deadline().unwrap_or(Date::MAX))
    }

    pub fn changed_at(&self) -> Option<Timestamp> {
        self.details().updated_at.max(self.closed_at).max(self.created_at)
    }

    /// Nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<'a> {
        let backlog = self.backlog;
        backlog.graph().family.ancestors(self.position).map(|ancestor| backlog.at(ancestor))
    }

    /// The task itself, and then its ancestors.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::once(*self).chain(self.ancestors())
    }

    pub fn is_held_by_run(&self) -> bool {
        self.claim().is_some_and(|claim| claim.is_by_live_run())
    }

    pub fn is_beneath(&self, position: usize) -> bool {
        self.ancestors().any(|ancestor| ancestor.position == position)
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let backlog = self.backlog;
        backlog.graph().family.children(self.position).map(|child| backlog.at(child))
    }

    /// The nearest epic above it.
    pub fn epic(&self) -> Option<Self> {
        self.ancestors().find(|ancestor| ancestor.is_epic())
    }

    /// All tasks beneath an epic. Empty for any other task.
    pub fn progress(&self) -> StateCounts {
        self.backlog.analysis.states.epics.get(&self.position).copied().unwrap_or_default()
    }

    /// An unclosed epic that has tasks beneath it, all closed.
    pub fn is_finished_epic(&self) -> bool {
        !self.outline().is_closed() && self.progress().closed > 0 && self.progress().unclosed() == 0
    }

    /// The unclosed tasks that it waits for directly, its children included.
    pub fn waits_for(&self) -> Vec<(Self, EdgeKind)> {
        self.linked(self.backlog.graph().waits_for(self.position))
    }

    /// The unclosed tasks that wait for it directly, its parent included.
    pub fn waited_for_by(&self) -> Vec<(Self, EdgeKind)> {
        self.linked(self.backlog.graph().waited_for_by(self.position))
    }

    /// The tasks that closing this one would make ready.
    pub fn would_make_ready(&self) -> Vec<Self> {
        let freed = self.views(self.backlog.graph().freed_by(self.position));
        freed.filter(|task| task.state() == TaskState::Blocked).collect()
    }

    /// From this task back to itself, each waiting for the one before. Empty if it is in no cycle.
    pub fn cycle(&self) -> Vec<Self> {
        self.views(self.backlog.graph().cycle_through(self.position)).collect()
    }

    /// Who holds it, here or in another worktree.
    pub fn claim(&self) -> Option<CurrentClaim> {
        let unrecorded = (self.status == TaskStatus::InProgress).then_some(self.task());
        let by_assignee = || {
            let task = unrecorded.filter(|task| !task.needs(Need::Review))?;
            Some(CurrentClaim::by_assignee(&task.into()))
        };
        self.backlog.claims.get(&self.position).cloned().or_else(by_assignee)
    }

    /// Whether its work lands only once a person approves it.
    pub fn needs_human_review(&self) -> bool {
        self.has_human_review_label() || self.ancestors().any(|it| it.has_human_review_label())
    }

    /// What would put it on hold, in words, whatever its status.
    pub fn hold(&self) -> Option<String> {
        Some(match self.hold_cause()? {
            Hold::Gate => "it is a gate, which a person closes".to_owned(),
            Hold::UnknownStatus => "its status is one that cub does not know".to_owned(),
            Hold::Label(task, label) => match self.backlog.at(task) {
                _ if task == self.position => format!("it has the label {label}"),
                above => format!("{} above it has the label {label}", above.id),
            },
        })
    }

    fn hold_cause(&self) -> Option<Hold<'a>> {
        let backlog = self.backlog;
        hold_of(backlog.graph(), backlog.tasks(), self.position, backlog.today())
    }

    /// Itself or the task above it whose label puts it on hold.
    pub fn hold_source(&self) -> Option<Self> {
        let Hold::Label(task, _) = self.hold_cause()? else { return None };
        Some(self.backlog.at(task))
    }

    fn hold_reason(&self) -> Option<String> {
        last_note(&self.hold_source()?.details().notes, "Held").map(str::to_owned)
    }

    pub fn to_ref(&self) -> TaskRef {
        TaskRef {
            id: self.id.clone(),
            title: self.title.clone(),
            priority: self.priority.into(),
            state: self.state().into(),
            unblocks: self.unblocks(),
        }
    }

    pub fn to_progress(&self) -> EpicProgress {
        EpicProgress {
            id: self.id.clone(),
            title: self.title.clone(),
            closed: self.is_closed(),
            states: Some(self.progress()),
        }
    }

    pub fn to_wire(&self) -> v1::Task {
        self.to_wire_with(self.details())
    }

    fn to_wire_with(self, details: Details) -> v1::Task {
        let may_be_held = matches!(self.state(), TaskState::OnHold | TaskState::Unspecified);
        let held = Some(self).filter(|task| may_be_held && !task.is_closed());
        let waits_for = self.backlog.graph().some_waited_for(self.position, WAITS_FOR_ON_WIRE);
        let waiting = self.waiting();
        v1::Task {
            waiting_for: waiting.as_ref().map_or(0, |it| v1::WaitingFor::from(it.need).into()),
            waiting_reason: waiting.map(|it| it.reason).unwrap_or_default(),
            id: self.id.clone(),
            title: self.title.clone(),
            status: self.status.into(),
            priority: self.priority.into(),
            r#type: self.kind.into(),
            description: details.description,
            assignee: self.assignee.clone(),
            labels: self.labels.clone(),
            due: self.due.map(|day| day.to_string()).unwrap_or_default(),
            deadline: self.deadline().map(|day| day.to_string()).unwrap_or_default(),
            overdue: self.deadline().is_some_and(|day| day < self.backlog.today()),
            comments: details.comments.into_iter().map(comment_to_wire).collect(),
            feedback: Vec::from_iter(details.feedback.iter().map(|it| v1::Comment {
                author: it.by.clone(),
                text: it.in_words(),
                created_at: Some(to_wire(it.at)),
            })),
            hold_cause: held.and_then(|task| task.hold()).unwrap_or_default(),
            hold_reason: held.and_then(|task| task.hold_reason()).unwrap_or_default(),
            depends_on: self.depends_on.clone(),
            blocks: self.blocks.clone(),
            parent: self.parent.clone(),
            created_at: self.created_at.map(to_wire),
            updated_at: details.updated_at.map(to_wire),
            closed_at: self.closed_at.map(to_wire),
            acceptance_criteria: details.acceptance_criteria,
            notes: details.notes,
            state: self.state().into(),
            unblocks: self.unblocks(),
            claim: self.claim().map(|claim| claim.to_wire()),
            waits_for: self.views(waits_for).map(|task| task.id.clone()).collect(),
            epic: self.epic().map(|epic| epic.id.clone()).unwrap_or_default(),
        }
    }

    fn views(&self, positions: Vec<usize>) -> impl Iterator<Item = Self> + use<'a> {
        let backlog = self.backlog;
        positions.into_iter().map(|position| backlog.at(position))
    }

    fn linked(&self, links: Vec<(usize, EdgeKind)>) -> Vec<(Self, EdgeKind)> {
        links.into_iter().map(|(task, kind)| (self.backlog.at(task), kind)).collect()
    }
}

fn comment_to_wire(Comment { author, text, created_at }: Comment) -> v1::Comment {
    v1::Comment { author, text, created_at: created_at.map(to_wire) }
}

impl Backlog {
    /// The first `limit` tasks, or all for 0. `brief` leaves out their long texts.
    pub fn to_wire<'a>(
        &'a self,
        tasks: impl IntoIterator<Item = TaskView<'a>>,
        limit: u32,
        brief: bool,
    ) -> Vec<v1::Task> {
        self.counted(tasks, limit)
            .into_iter()
            .map(|task| if brief { task.to_wire_with(Details::default()) } else { task.to_wire() })
            .collect()
    }

    /// The first `limit` tasks, or all for 0.
    pub fn to_refs<'a>(
        &'a self,
        tasks: impl IntoIterator<Item = TaskView<'a>>,
        limit: u32,
    ) -> Vec<TaskRef> {
        self.counted(tasks, limit).iter().map(TaskView::to_ref).collect()
    }

    /// Has the graph count for all of them in one go.
    pub(super) fn counted<'a>(
        &'a self,
        tasks: impl IntoIterator<Item = TaskView<'a>>,
        limit: u32,
    ) -> Vec<TaskView<'a>> {
        let positions: Vec<usize> =
            tasks.into_iter().take(super::read::rows(limit)).map(|task| task.position).collect();
        self.graph().unblocks(&positions);
        positions.into_iter().map(|position| self.at(position)).collect()
    }
}
