//! Advice from the task graph.

use cub_proto::words::count;
use jiff::Timestamp;

use super::{all_closed, fitting, lasted, named, some_of, start};
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::{Claimed, Cycle, TaskFacts};

/// How many suggestions one rule may make.
const MOST_OF_A_KIND: usize = 3;

pub fn advise(tasks: &TaskFacts, now: Timestamp) -> Vec<Advice> {
    let mut advice: Vec<_> =
        tasks.cycles.iter().take(MOST_OF_A_KIND).filter_map(break_cycle).collect();
    let abandoned = tasks.in_progress.iter().filter(|claimed| claimed.abandoned);
    advice.extend(abandoned.take(MOST_OF_A_KIND).map(|claimed| take_over(claimed, now)));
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
    advice.extend(rules.iter().filter_map(|rule| rule(tasks, now)));
    advice
}

fn break_cycle(cycle: &Cycle) -> Option<Advice> {
    let first = cycle.members.first()?;
    let rationale = match cycle.members.len() {
        1 => format!("{first} waits for itself, so it can never become ready"),
        members => format!(
            "{members} tasks wait for each other ({}), so none can become ready",
            some_of(cycle.members.iter().map(String::as_str))
        ),
    };
    let advice =
        Advice::new(Kind::Cycle, first, format!("Break the cycle through {first}"), rationale);
    Some(advice.run_on("cub task show", [first.as_str()]))
}

fn take_over(Claimed { work, holder, is_by_run, .. }: &Claimed, now: Timestamp) -> Advice {
    let rationale = format!(
        "P{}, claimed by {}, which has ended or gone silent{}",
        work.priority,
        holder.as_deref().unwrap_or("a session"),
        lasted("unchanged", work.touched, now)
    );
    // Only a run records what a killed one spent, and sets its unchecked changes aside.
    let command = if *is_by_run { "cub run --task" } else { "cub task claim" };
    Advice::new(Kind::AbandonedClaim, &work.id, format!("Take over {}", named(work)), rationale)
        .run_on(command, [work.id.as_str()])
        .since(work.touched)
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
        (
            format!("Close {}{some} finished epics", epics.len()),
            closed + &lasted("the oldest has been finished", since, now),
        )
    };
    let advice = Advice::new(Kind::StaleEpic, &first.id, action, rationale);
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
    rationale += &lasted("unchanged", work.touched, now);
    Some(start(Kind::P0Ready, work, rationale).since(work.touched))
}

fn unblock_most(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let unblocking = tasks.ready.iter().filter(|work| work.unblocks > 0);
    let work = unblocking.min_by_key(|work| std::cmp::Reverse(work.unblocks))?;
    let rationale = format!(
        "P{}; it unblocks {}, and no ready task unblocks more{}",
        work.priority,
        count(work.unblocks, "task"),
        lasted("unchanged", work.touched, now)
    );
    Some(start(Kind::UnblocksMost, work, rationale).since(work.touched))
}

/// It has no age: a small task that waits holds nothing up, and must not pass fresh P0 work.
fn small_win(tasks: &TaskFacts, _now: Timestamp) -> Option<Advice> {
    let mut small = tasks.ready.iter().filter(|work| work.small);
    let work = small.next()?;
    let rationale = format!(
        "A small win: P{} and labelled complexity:low ({} so labelled)",
        work.priority,
        count(small.count() + 1, "ready task")
    );
    Some(start(Kind::SmallWin, work, rationale))
}

fn next_task(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let work = tasks.ready.first().filter(|work| work.priority > 0)?;
    let place = match tasks.ready.len() {
        1 => "the only ready task".to_owned(),
        ready => format!("first of {ready} ready tasks"),
    };
    let rationale =
        format!("P{}, and {place}{}", work.priority, lasted("unchanged", work.touched, now));
    Some(start(Kind::NextTask, work, rationale).since(work.touched))
}

fn carry_on(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let live = tasks.in_progress.iter().filter(|claimed| !claimed.abandoned);
    let Claimed { work, holder, is_by_run, .. } =
        live.min_by_key(|claimed| (claimed.work.priority, claimed.work.touched))?;
    let rationale = format!(
        "P{} and in progress{}{}",
        work.priority,
        holder.as_ref().map(|holder| format!(" with {holder}")).unwrap_or_default(),
        lasted("unchanged", work.touched, now)
    );
    let advice =
        Advice::new(Kind::InProgress, &work.id, format!("Check on {}", named(work)), rationale);
    let advice = advice.since(work.touched);
    Some(if *is_by_run {
        advice.run("cub run status", [])
    } else {
        advice.run_on("cub task show", [work.id.as_str()])
    })
}

fn fill_epics(tasks: &TaskFacts, now: Timestamp) -> Option<Advice> {
    let epics = &tasks.empty_epics;
    let epic = epics.iter().min_by_key(|epic| epic.priority)?;
    let rationale = match epics.len() {
        1 => format!("The epic is open and has 0 tasks{}", lasted("unchanged", epic.touched, now)),
        empty => format!(
            "{empty} open epics have no tasks: {}",
            some_of(epics.iter().map(|epic| epic.id.as_str()))
        ),
    };
    let advice = Advice::new(
        Kind::EmptyEpic,
        &epic.id,
        format!("Break down or close {}", named(epic)),
        rationale,
    );
    Some(
        advice
            .run_on("cub task show", [epic.id.as_str()])
            .skill(format!("/cub:tasks break the epic {} into tasks", epic.id))
            .since(epic.touched),
    )
}

/// The first step in an empty project, and the next one where no task can be started.
fn nothing_to_start(tasks: &TaskFacts, _now: Timestamp) -> Option<Advice> {
    let states = &tasks.states;
    if states.ready > 0 || !tasks.in_progress.is_empty() {
        return None;
    }
    if let Some(work) = &tasks.closed_elsewhere {
        let action = format!("Merge the work on {}", named(work));
        let rationale =
            "No task is ready here, and another worktree has closed this one".to_owned();
        let advice = Advice::new(Kind::InProgress, &work.id, action, rationale);
        return Some(advice.run_on("cub task show", [work.id.as_str()]));
    }
    if let Some(work) = &tasks.held {
        let rationale = format!(
            "No task is ready: {} on hold and {} blocked; this one unblocks {}",
            states.on_hold, states.blocked, work.unblocks
        );
        let advice = Advice::new(
            Kind::AllHeld,
            &work.id,
            format!("Review the hold on {}", named(work)),
            rationale,
        );
        return Some(advice.run_on("cub task show", [work.id.as_str()]));
    }
    let (kind, action, rationale) = match states.closed {
        _ if states.blocked > 0 || !tasks.empty_epics.is_empty() => return None,
        0 => (
            Kind::FirstStep,
            "Create the first task",
            "The project has 0 tasks; add one, or plan a feature with your agent".to_owned(),
        ),
        closed => (Kind::AllDone, "Plan the next piece of work", all_closed(closed)),
    };
    let advice = Advice::new(kind, "tasks", action.to_owned(), rationale);
    Some(advice.run("cub task create", ["Decide what to build next"]).skill("/cub:plan"))
}
