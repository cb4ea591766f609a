//! A session's history: its own events, and what others did to the tasks that it held.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::claims::Holder;
use super::event::{Event, Kind, TaskMove};
use crate::base::Order;

/// Picks them out of `events`, which may hold any others too, and puts them in order of time.
pub fn of_session(session_id: &str, mut events: Vec<Event>) -> Vec<Event> {
    adopt_bound_moves(session_id, &mut events);
    events.order_by_key(|event| (event.timestamp, event.session_id != session_id));
    let mut held = HashSet::new();
    let mut history = Vec::new();
    for event in events {
        let is_own = event.session_id == session_id;
        match event.task_move() {
            Some(task) if is_own && matches!(event.kind, Kind::TaskClaim(_)) => {
                held.insert(task.task_id.clone());
            }
            Some(task) if is_own => _ = held.remove(&task.task_id),
            Some(task) if ends_anothers_claim(&event, task) && held.remove(&task.task_id) => {
                history.push(Event::new(session_id, event.timestamp, ending(&event, task)));
            }
            _ => {}
        }
        if is_own {
            history.push(event);
        }
    }
    follow_renames(&mut history);
    history
}

/// The first event of each command that was running until `now`, which is a hook's own event.
pub fn running_commands<'a>(history: &'a [Event], now: &Event) -> Vec<&'a Event> {
    let (mut first, mut running) = (HashMap::new(), HashMap::new());
    for event in history.iter().filter(|event| event.timestamp < now.timestamp) {
        match &event.kind {
            Kind::CommandRunning { command_id, in_background } => {
                first.entry(command_id).or_insert(event);
                running.insert(command_id, *in_background);
            }
            Kind::CommandEnd { command_id } => _ = running.remove(command_id),
            Kind::TurnEnd | Kind::SessionEnd { .. } => running.clear(),
            _ => running.retain(|_, in_background| outlives(event, *in_background)),
        }
    }
    running.retain(|_, in_background| outlives(now, *in_background));
    let mut starts: Vec<_> = running.into_keys().map(|id| first[id]).collect();
    starts.order_by_key(|start| (start.timestamp, &start.id));
    starts
}

/// An interrupted turn and a killed session have no end, and the user may have committed since.
fn outlives(event: &Event, in_background: bool) -> bool {
    !event.begins_turn() || in_background && !matches!(event.kind, Kind::SessionStart { .. })
}

fn adopt_bound_moves(session_id: &str, events: &mut [Event]) {
    let bound = |event: &Event| match &event.kind {
        Kind::TaskBind { task_id, of, .. } if event.session_id == session_id => {
            Some((task_id.clone(), *of))
        }
        _ => None,
    };
    let bound: HashSet<(String, Timestamp)> = events.iter().filter_map(bound).collect();
    for event in events.iter_mut().filter(|event| event.session_id.is_empty()) {
        if event.kind.task_id().is_some_and(|id| bound.contains(&(id.into(), event.timestamp))) {
            session_id.clone_into(&mut event.session_id);
        }
    }
}

/// What a third session was told from outside is no move of its own, unless it got the task.
fn ends_anothers_claim(event: &Event, task: &TaskMove) -> bool {
    matches!(event.kind, Kind::TaskClaim(_)) || !(task.leaves_claim || task.from_outside)
}

/// A person who closes what a session worked on vouches for it. Another agent has finished it.
fn ending(event: &Event, task: &TaskMove) -> Kind {
    let is_by_person = matches!(task.actor, Some(Holder::Person { .. }));
    let task = TaskMove { from_outside: true, ..task.clone() };
    match event.kind {
        Kind::TaskClose(_) if is_by_person && event.session_id.is_empty() => Kind::TaskClose(task),
        _ => Kind::TaskRelease(task),
    }
}

fn follow_renames(history: &mut [Event]) {
    let mut new_ids = HashMap::new();
    for event in history.iter_mut().rev() {
        let id = match &mut event.kind {
            Kind::TaskRename { task_id, new_id } => {
                new_ids.insert(task_id.clone(), new_id.clone());
                continue;
            }
            Kind::TaskClaim(task)
            | Kind::TaskClose(task)
            | Kind::TaskRelease(task)
            | Kind::FilesChanged(task) => &mut task.task_id,
            Kind::TaskBind { task_id, .. } | Kind::TaskMention { task_id } => task_id,
            _ => continue,
        };
        if let Some(new_id) = new_ids.get(id) {
            id.clone_from(new_id);
        }
    }
}
