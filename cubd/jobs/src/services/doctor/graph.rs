//! Checks the dependencies between tasks.

use std::collections::HashSet;

use cub_proto::v1::EdgeKind;
use cub_proto::v1::Severity::{Error, Info, Warning};

use super::finding::{Finding, or_ok, task_command};
use super::repair::Repair;
use crate::services::backlog::{Backlog, TaskView};

const NAME: &str = "graph";
const MAX_NAMED: usize = 8;

pub fn check(backlog: &Backlog) -> Vec<Finding> {
    let cycles = backlog.cycles().into_iter().map(|cycle| {
        let mut ids: Vec<&str> = cycle.iter().take(MAX_NAMED).map(|task| &*task.id).collect();
        ids.extend((cycle.len() > MAX_NAMED).then_some("…"));
        let message = format!("a cycle keeps its tasks blocked: {}", ids.join(" -> "));
        Finding::new(Error, NAME, message, break_cycle(&cycle))
    });
    let unknown = backlog.unknown_ids().map(|(task, id)| unknown_id(&task, id));
    let undecided = undecided_epics(backlog);
    let finished = backlog.stale_epics().map(|epic| {
        let message = format!("epic {} is open, and all its tasks are closed", epic.id);
        let close = task_command("close", &[&epic.id], &[]);
        if undecided.contains(&epic.position) {
            Finding::new(Info, NAME, message + ", but it is held or waits for more", close)
        } else {
            Finding::new(Info, NAME, message, close).or_by(Repair::FinishedEpics)
        }
    });
    let is_here = |task: &TaskView| task.claim().is_some_and(|claim| claim.elsewhere.is_none());
    let abandoned = backlog.abandoned().filter(is_here).map(|task| {
        let message = format!("{} is in progress, and its holder is gone", task.id);
        Finding::new(
            Info,
            NAME,
            message,
            task_command("update", &[&task.id], &["--status", "open"]),
        )
    });
    let findings = cycles.chain(unknown).chain(finished).chain(abandoned).collect();
    or_ok(findings, NAME, "no cycles and no unknown ids")
}

/// The finished epics that need no person to decide on closing them.
pub fn closable_epics(backlog: &Backlog) -> impl Iterator<Item = TaskView<'_>> {
    let undecided = undecided_epics(backlog);
    backlog.stale_epics().filter(move |epic| !undecided.contains(&epic.position))
}

/// The positions of the finished epics that only a person may close: those on hold, those that
/// wait for other work or for an epic with no tasks yet, and all above them.
fn undecided_epics(backlog: &Backlog) -> HashSet<usize> {
    let undecided = backlog.stale_epics().filter(|epic| {
        epic.hold().is_some()
            || epic.waits_for().iter().any(|(awaited, _)| !awaited.is_finished_epic())
    });
    undecided.flat_map(|epic| epic.ancestors().chain([epic])).map(|epic| epic.position).collect()
}

/// A closed task's stale reference is only history.
fn unknown_id(task: &TaskView, id: &str) -> Finding {
    let (relation, fix) = if task.depends_on.iter().any(|named| named == id) {
        ("depends on", remove_dependency(&task.id, id))
    } else if task.parent.as_deref() == Some(id) {
        ("has the parent", remove_parent(&task.id))
    } else {
        ("blocks", remove_dependency(&task.id, id))
    };
    let severity = if task.is_closed() { Info } else { Warning };
    Finding::new(severity, NAME, format!("{} {relation} {id}, which does not exist", task.id), fix)
}

/// Each task of `cycle` waits for the one before it. Cutting a written dependency is gentler than
/// taking a task out of its parent.
fn break_cycle(cycle: &[TaskView]) -> String {
    let written = cycle.windows(2).rev().find(|pair| {
        let mut awaited = pair[1].waits_for().into_iter();
        awaited
            .any(|(task, kind)| task.position == pair[0].position && kind == EdgeKind::Dependency)
    });
    match (written, cycle.iter().find(|task| task.parent.is_some())) {
        (Some(pair), _) => remove_dependency(&pair[1].id, &pair[0].id),
        (None, Some(child)) => remove_parent(&child.id),
        (None, None) => "cub graph".to_owned(),
    }
}

fn remove_dependency(waiting: &str, awaited: &str) -> String {
    task_command("dep remove", &[waiting, awaited], &[])
}

fn remove_parent(id: &str) -> String {
    task_command("update", &[id], &["--parent", ""])
}
