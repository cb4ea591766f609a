//! Reads the facts about tasks, epics and milestones off the backlog.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cub_proto::v1::{StateCounts, TaskState};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use crate::services::backlog::{Backlog, TaskView};
use crate::services::suggest::facts::{
    Claimed, Closing, Due, FinishedEpic, Milestone, TaskFacts, Work,
};
use crate::services::suggest::version::Version;

/// Finding what blocks a milestone walks the whole graph, so only the lowest are looked into.
const MOST_OPEN_MILESTONES: usize = 64;
const MOST_DUE: usize = 3;

pub fn facts(backlog: &Backlog, now: Timestamp) -> TaskFacts {
    let states = backlog.state_counts();
    let lately = now.checked_sub(SignedDuration::from_hours(14 * 24)).unwrap_or(now);
    let closing = |task: TaskView| {
        let at = task.closed_at.filter(|at| *at > lately && task.state() == TaskState::Closed)?;
        Some(Closing { at, epic: task.epic().map(|epic| epic.id.clone()) })
    };
    let mut stale: Vec<_> = crate::services::doctor::closable_epics(backlog).collect();
    stale.sort_by_cached_key(|epic| Reverse(epic.ancestors().count()));
    let empty = backlog.open_epics().filter(|epic| epic.children().next().is_none());
    let members =
        |cycle: &Vec<TaskView>| cycle.iter().skip(1).rev().map(|it| it.id.clone()).collect();
    TaskFacts {
        states,
        ready: backlog.ready().map(work).collect(),
        in_progress: backlog.in_progress().filter_map(claimed).collect(),
        closed_elsewhere: (backlog.in_progress())
            .find(|task| task.claim().is_some_and(|claim| claim.closed_elsewhere))
            .map(work),
        held: if states.ready == 0 { most_holding(backlog).map(work) } else { None },
        due: due(backlog),
        finished_epics: stale.into_iter().map(finished_epic).collect(),
        empty_epics: empty.map(work).collect(),
        cycles: backlog.cycles().iter().map(members).collect(),
        milestones: milestones(backlog),
        closings: backlog.all().filter_map(closing).collect(),
    }
}

pub fn work(task: TaskView) -> Work {
    Work {
        id: task.id.clone(),
        title: task.title.clone(),
        priority: task.priority.into(),
        unblocks: task.unblocks(),
        small: task.labels.iter().any(|label| label.eq_ignore_ascii_case("complexity:low")),
        epic: task.epic().map(|epic| epic.id.clone()),
        touched: task.details().updated_at.or(task.created_at),
    }
}

fn due(backlog: &Backlog) -> Vec<Due> {
    let dated = backlog.deadlines().keys().map(|position| backlog.at(*position));
    let near = dated.filter(|task| task.due.is_some() && task.due == task.near_deadline());
    let describe = |task: TaskView| {
        let (needed, day) = (backlog.graph().upstream([task.position]), task.due?);
        let next = backlog.ready().find(|other| needed[other.position]).map(work);
        Some(Due { work: work(task), day, is_past: day < backlog.today(), next })
    };
    let first = near.sorted_by_key(|task| (task.due, task.priority, task.position)).take(MOST_DUE);
    first.filter_map(describe).collect()
}

/// Work that another worktree has closed needs only a merge.
fn claimed(task: TaskView) -> Option<Claimed> {
    let claim = task.claim().filter(|claim| !claim.closed_elsewhere)?;
    let holder = claim.holder.to_string();
    let is_by_run = matches!(claim.holder, crate::model::claims::Holder::Run { .. });
    Some(Claimed { work: work(task), holder, abandoned: claim.abandoned, is_by_run })
}

fn most_holding(backlog: &Backlog) -> Option<TaskView<'_>> {
    let held = backlog.all().positions(|task| task.state() == TaskState::OnHold).collect();
    let ranked = backlog.graph().ranked(held, |_, unblocks| Reverse(unblocks));
    Some(backlog.at(*ranked.first()?))
}

/// Every task beneath it, at any depth.
fn beneath(task: TaskView) -> impl Iterator<Item = TaskView> {
    let mut pending = Vec::from_iter(task.children());
    std::iter::from_fn(move || pending.pop().inspect(|task| pending.extend(task.children())))
}

pub fn finished_epic(epic: TaskView) -> FinishedEpic {
    let finished = beneath(epic).filter_map(|task| task.closed_at).max();
    FinishedEpic { id: epic.id.clone(), tasks: epic.progress().closed, finished }
}

fn milestones(backlog: &Backlog) -> Vec<Milestone> {
    let mut members: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    for task in backlog.all() {
        for name in task.task().labels.iter().filter_map(|label| label.strip_prefix("milestone:")) {
            let version = Version::parse(name.trim());
            let found = members.entry((version.is_none(), version, name)).or_default();
            if found.insert(task.position) {
                found.extend(beneath(task).map(|task| task.position));
            }
        }
    }
    let mut open = 0;
    let milestones = members.into_iter().filter_map(|((.., name), members)| {
        let mut milestone = Milestone { name: name.to_owned(), ..Milestone::default() };
        let tasks = || members.iter().map(|position| backlog.at(*position));
        tasks().for_each(|task| StateCounts::add(&mut milestone.states, task.state()));
        milestone.last_closed = tasks().filter_map(|task| task.closed_at).max();
        if milestone.states.unclosed() > 0 {
            open += 1;
            if open > MOST_OPEN_MILESTONES {
                return None;
            }
            let needed = backlog.graph().upstream(members.iter().copied());
            let outside = |task: &TaskView| {
                needed[task.position] && !task.is_epic() && !members.contains(&task.position)
            };
            milestone.outside_blockers = backlog.all().filter(outside).count() as u32;
            milestone.next = backlog.ready().find(|task| needed[task.position]).map(work);
            let first_in =
                |state| backlog.all().find(|it| needed[it.position] && it.state() == state);
            let states = [TaskState::OnHold, TaskState::InProgress, TaskState::Blocked];
            let obstacle = states.into_iter().find_map(first_in);
            milestone.obstacle = obstacle.map(|task| task.id.clone()).unwrap_or_default();
        }
        Some(milestone)
    });
    milestones.collect()
}
