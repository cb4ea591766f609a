//! Advice from the task graph.

use cub_proto::words::count;
use jiff::Timestamp;

use super::{SHOW, about, all_closed, fitting, lasted, some_of, start};
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::{Claimed, Due, TaskFacts, Work};

/// How many suggestions one rule may make.
const MOST_OF_A_KIND: usize = 3;

pub fn advise(tasks: &TaskFacts, now: Timestamp) -> Vec<Advice> {
    let cycles = tasks.cycles.iter().take(MOST_OF_A_KIND).filter_map(|it| break_cycle(it));
    let abandoned = tasks.in_progress.iter().filter(|claimed| claimed.abandoned);
    let abandoned = abandoned.take(MOST_OF_A_KIND).map(|claimed| take_over(claimed, now));
    let rules = [
        close_epics,
        p0_work,
        unblock_most,
        small_win,
        next_task,
        carry_on,
        fill_epics,
        nothing_to_start,
    ];
    let due = tasks.due.iter().map(meet_due_date);
    cycles
        .chain(abandoned)
        .chain(due)
        .chain(rules.iter().filter_map(|rule| rule(tasks, now)))
        .collect()
}

/// Advice that grows urgent while the task is left alone, and says how long that has been.
fn aged(mut advice: Advice, work: &Work, now: Timestamp) -> Advice {
    advice.rationale += &lasted("unchanged", work.touched, now);
    advice.since(work.touched)
}

fn break_cycle(members: &[String]) -> Option<Advice> {
    let (first, ids) = (members.first()?, some_of(members));
    let rationale = match members.len() {
        1 => format!("{first} waits for itself, so it can never become ready"),
        many => format!("{many} tasks wait for each other ({ids}), so none can become ready"),
    };
    let action = format!("Break the cycle through {first}");
    Some(Kind::Cycle.about(first, action, rationale).run_on_target(SHOW))
}

fn take_over(Claimed { work, holder, is_by_run, .. }: &Claimed, now: Timestamp) -> Advice {
    let priority = work.priority;
    let rationale = format!("P{priority}, claimed by {holder}, which has ended or gone silent");
    // Only a run records what a killed one spent, and sets its unchecked changes aside.
    let command = if *is_by_run { "cub run --task" } else { "cub task claim" };
    let advice = about(Kind::AbandonedClaim, "Take over", work, rationale);
    aged(advice, work, now).run_on_target(command)
}

fn meet_due_date(Due { work, day, is_past, next }: &Due) -> Advice {
    let (kind, verb) = if *is_past { (Kind::Overdue, "was") } else { (Kind::DueSoon, "is") };
    let own = format!("P{}, and it {verb} due on {day}", work.priority);
    match next {
        Some(next) if next.id == work.id => start(kind, work, own),
        Some(next) => {
            start(kind, next, format!("{} {verb} due on {day}, and waits for it", work.id))
        }
        None => about(kind, "Check on", work, own),
    }
}

fn close_epics(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let all = &tasks.finished_epics;
    let epics = &all[..fitting(all.iter().map(|epic| epic.id.as_str()))];
    let first = epics.first()?;
    let ids = || epics.iter().map(|epic| epic.id.as_str());
    let since = epics.iter().filter_map(|epic| epic.finished).min();
    let (action, rationale) = if all.len() == 1 {
        let closed = all_closed(first.tasks) + ", and the epic is still open";
        (format!("Close the finished epic {}", first.id), closed + &lasted("finished", since, now))
    } else {
        let some =
            if all.len() > epics.len() { format!(" of {}", all.len()) } else { String::new() };
        let closed = format!("Every task in {} is closed", some_of(ids()));
        let action = format!("Close {}{some} finished epics", epics.len());
        (action, closed + &lasted("the oldest has been finished", since, now))
    };
    let advice = Kind::StaleEpic.about(&first.id, action, rationale);
    Some(advice.run_on("cub task close", ids()).since(since))
}

fn p0_work(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let urgent = tasks.ready.iter().take_while(|work| work.priority == 0).count();
    let work = tasks.ready[..urgent].first()?;
    let mut rationale = match urgent {
        1 => "The only ready P0 task".to_owned(),
        _ => format!("First of {urgent} ready P0 tasks"),
    };
    if work.unblocks > 0 {
        rationale += &format!("; it unblocks {}", count(work.unblocks, "task"));
    }
    Some(aged(start(Kind::P0Ready, work, rationale), work, now))
}

fn unblock_most(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let unblocking = tasks.ready.iter().filter(|work| work.unblocks > 0);
    let work = unblocking.min_by_key(|work| std::cmp::Reverse(work.unblocks))?;
    let (priority, unblocks) = (work.priority, count(work.unblocks, "task"));
    let rationale = format!("P{priority}; it unblocks {unblocks}, and no ready task unblocks more");
    Some(aged(start(Kind::UnblocksMost, work, rationale), work, now))
}

/// It has no age: a small task that waits holds nothing up, and must not pass fresh P0 work.
fn small_win(tasks: &TaskFacts, _now: Timestamp) -> Option<Advice> {
    let mut small = tasks.ready.iter().filter(|work| work.small);
    let work = small.next()?;
    let (priority, alike) = (work.priority, count(small.count() + 1, "ready task"));
    let rationale =
        format!("A small win: P{priority} and labelled complexity:low ({alike} so labelled)");
    Some(start(Kind::SmallWin, work, rationale))
}

fn next_task(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let work = tasks.ready.first().filter(|work| work.priority > 0)?;
    let place = match tasks.ready.len() {
        1 => "the only ready task".to_owned(),
        ready => format!("first of {ready} ready tasks"),
    };
    Some(aged(start(Kind::NextTask, work, format!("P{}, and {place}", work.priority)), work, now))
}

fn carry_on(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let live = tasks.in_progress.iter().filter(|claimed| !claimed.abandoned);
    let Claimed { work, holder, is_by_run, .. } =
        live.min_by_key(|claimed| (claimed.work.priority, claimed.work.touched))?;
    let rationale = format!("P{} and in progress with {holder}", work.priority);
    let advice = aged(about(Kind::InProgress, "Check on", work, rationale), work, now);
    Some(if *is_by_run { advice.run("cub run status", []) } else { advice })
}

fn fill_epics(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let epics = &tasks.empty_epics;
    let epic = epics.iter().min_by_key(|epic| epic.priority)?;
    let ids = some_of(epics.iter().map(|epic| &epic.id));
    let rationale = match epics.len() {
        1 => format!("The epic is open and has 0 tasks{}", lasted("unchanged", epic.touched, now)),
        empty => format!("{empty} open epics have no tasks: {ids}"),
    };
    let advice = about(Kind::EmptyEpic, "Break down or close", epic, rationale).since(epic.touched);
    Some(advice.skill(format!("/cub:tasks break the epic {} into tasks", epic.id)))
}

/// The first step in an empty project, and the next one where no task can be started.
fn nothing_to_start(tasks: &TaskFacts, _now: Timestamp) -> Option<Advice> {
    let states = &tasks.states;
    if states.ready > 0 || !tasks.in_progress.is_empty() {
        return None;
    }
    if let Some(work) = &tasks.closed_elsewhere {
        let rationale = "No task is ready here, and another branch has closed this one".to_owned();
        return Some(about(Kind::InProgress, "Merge the work on", work, rationale));
    }
    if let Some(work) = &tasks.held {
        let rationale = format!(
            "No task is ready: {} on hold and {} blocked; this one unblocks {}",
            states.on_hold, states.blocked, work.unblocks
        );
        return Some(about(Kind::AllHeld, "Review the hold on", work, rationale));
    }
    let empty = "The project has 0 tasks; add one, or plan a feature with your agent";
    let advice = match states.closed {
        _ if states.blocked + states.in_progress > 0 || !tasks.empty_epics.is_empty() => {
            return None;
        }
        0 => Kind::FirstStep.about("tasks", "Create the first task", empty.to_owned()),
        closed => Kind::AllDone.about("tasks", "Plan the next piece of work", all_closed(closed)),
    };
    Some(advice.run("cub task create", ["Decide what to build next"]).skill("/cub:plan"))
}
