//! Runs an edit: lock, read again, apply, check, write, tell the ledger.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use cub_proto::v1::Caller;
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::{ChangeKind, Edit, owed, run_agent, witness};
use crate::Project;
use crate::claims::{self, Claim, Claims};
use crate::files::{Draft, FileLock, Stamp};
use crate::graph::Graph;
use crate::project::WriteLock;
use crate::tasks::backlog::Analysis;
use crate::tasks::load::{Caches, backlog_of};
use crate::tasks::store::{FILE_NAME, Problem, Staged, TaskFile, deleted};
use crate::tasks::{Backlog, Task, backlog};

const CYCLE_IDS_NAMED: usize = 12;

pub struct Edited<T> {
    pub value: T,
    pub before: Backlog,
    pub after: Backlog,
    /// Whether any task was added, changed or deleted.
    pub changed: bool,
}

/// What the ledger is told after each write.
pub struct TaskWrite<'a> {
    pub caller: &'a Caller,
    pub now: Timestamp,
    /// After the write.
    pub backlog: &'a Backlog,
    pub changes: Vec<TaskChange<'a>>,
}

pub struct TaskChange<'a> {
    /// After the write, or before it if the task was deleted.
    pub task: &'a Task,
    pub kind: ChangeKind,
    pub previous_claim: Option<Claim>,
}

/// Applies `change` to the tasks. If it fails, or would make a cycle, nothing is written.
pub fn edit<T>(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<T>,
) -> Result<Edited<T>> {
    // A handle on git's common folder is the one thing that all worktrees can lock, even where a
    // sandbox makes that folder read-only.
    let _worktrees = project
        .repository()
        .map(|repository| FileLock::acquire(&repository.common_dir))
        .transpose()?;
    let lock = project.lock()?;
    let path = project.path(FILE_NAME);
    let stamp = Stamp::of(&path)?;
    let before = backlog(project, caller, now)?;
    let mut edit = begin(project, caller, now, &before)?;
    let value = change(&mut edit)?;
    let changed = !edit.staged.is_empty();
    let (analysis, draft) = apply(&edit, &path)?;
    let file = Arc::clone(&analysis.file);
    run_agent::check(&edit, &file.tasks)?;

    // Whatever means nothing without the task file's agreement is written before it, so that a
    // crash in between leaves no task in progress without a holder, and no deletion forgotten.
    let mut held_either_way = Claims::clone(&*claims::read(project)?);
    held_either_way.extend(edit.claims.clone());
    claims::save(project, &lock, &held_either_way)?;
    record_endings(project, &lock, &edit)?;
    let mut owed = owed::settle(project, &lock, &before);
    let owed_by_others = owed.len();
    owed.extend(owed::by(&edit));
    owed::remember(project, &owed)?;
    if let Some(draft) = draft {
        project.cache::<Caches>().file.save(&path, &file, draft, stamp)?;
        witness::tell(&edit);
    }

    // The write has happened, so what fails from here on is only a warning.
    let mut warnings = edit.warnings;
    let kept = edit.dormant.into_iter().chain(edit.claims).collect();
    warnings.extend(claims::save(project, &lock, &kept).err().map(|failure| failure.message));
    let mut after = backlog_of(project, caller, now, file, Some(analysis))?;
    let changes = edit.changes.into_iter().filter_map(|(id, kind, previous_claim)| {
        Some(TaskChange {
            task: after.tasks().get(&id).or(before.tasks().get(&id))?,
            kind,
            previous_claim,
        })
    });
    let write = TaskWrite { caller, now, backlog: &after, changes: changes.collect() };
    let told = crate::sessions::after_task_write(project, &lock, &write);
    if let Err(failure) = told.and_then(|()| owed::remember(project, &owed[..owed_by_others])) {
        warnings.push(format!("the tasks were saved, and the ledger follows with the next change, since for now: {failure}"));
    }
    after.warnings.extend(warnings);
    Ok(Edited { value, before, after, changed })
}

/// As [`edit`], with all of its checks, but it locks and writes nothing.
pub fn preview<T>(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<T>,
) -> Result<Edited<T>> {
    let before = backlog(project, caller, now)?;
    let mut edit = begin(project, caller, now, &before)?;
    let value = change(&mut edit)?;
    let file = Arc::new(before.file().spliced(&edit.staged)?);
    let graph = Arc::new(Graph::of(&file.tasks)?);
    refuse_new_cycle(&edit, &file, &graph)?;
    let held: BTreeMap<_, _> = before
        .held
        .iter()
        .filter_map(|(task, held)| Some((file.tasks.position(&before.at(*task).id)?, held.clone())))
        .collect();
    let analysis =
        Arc::new(Analysis::new(file, graph, before.analysis.today, held.keys().copied().collect()));
    let after =
        Backlog { analysis, held, warnings: [before.warnings.clone(), edit.warnings].concat() };
    let changed = !edit.staged.is_empty();
    Ok(Edited { value, before, after, changed })
}

fn begin<'a>(
    project: &'a Project,
    caller: &'a Caller,
    now: Timestamp,
    before: &'a Backlog,
) -> Result<Edit<'a>> {
    if let Some(refusal) = before.file().problems.iter().find_map(Problem::refusal) {
        return Err(refusal);
    }
    let (claims, mut dormant): (Claims, Claims) = Claims::clone(&*claims::read(project)?)
        .into_iter()
        .partition(|(id, claim)| claim.is_in_force(before.tasks().get(id), project.store()));
    dormant.retain(|_, claim| claim.may_return(now));
    Ok(Edit {
        before,
        caller,
        now,
        claims,
        dormant,
        project,
        staged: Staged::default(),
        changes: Vec::new(),
        cycles_allowed: false,
        warnings: Vec::new(),
        prefix: None,
        deleted: None,
    })
}

/// The tasks after the edit, and a draft of their file if they changed. The graph is built while the
/// draft goes to disk, since on a large backlog each takes as long as the other.
fn apply(edit: &Edit, path: &Path) -> Result<(Arc<Analysis>, Option<Draft>)> {
    let before = &edit.before.analysis;
    if edit.staged.is_empty() {
        return Ok((Arc::clone(before), None));
    }
    let file = Arc::new(before.file.spliced(&edit.staged)?);
    let analyse = || -> Result<Analysis> {
        let graph =
            Arc::new(before.graph.edited(&before.file.tasks, &file.tasks, edit.staged.keys())?);
        Ok(Analysis::new(Arc::clone(&file), graph, before.today, before.taken.clone()))
    };
    let (after, draft) = std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, analyse);
        let draft = file.draft(path);
        (helper.ok().and_then(|helper| helper.join().ok()).unwrap_or_else(analyse), draft)
    });
    let after = after?;
    refuse_new_cycle(edit, &file, &after.graph)?;
    Ok((Arc::new(after), Some(draft?)))
}

/// A cycle that came from outside must not stop other edits, least of all the one that breaks it.
fn refuse_new_cycle(edit: &Edit, file: &TaskFile, graph: &Graph) -> Result<()> {
    if edit.cycles_allowed {
        return Ok(());
    }
    let old_knot = |task: &usize| {
        edit.before.graph().knot_of(edit.before.tasks().position(&file.tasks[*task].id)?)
    };
    for knot in graph.knots() {
        let old_knots: HashSet<_> = knot.iter().map(old_knot).collect();
        if old_knots.len() == 1 && !old_knots.contains(&None) {
            continue;
        }
        let start = knot
            .iter()
            .find(|task| edit.staged.contains_key(&file.tasks[**task].id))
            .unwrap_or(&knot[0]);
        let mut ids: Vec<&str> = graph
            .cycle_through(*start)
            .into_iter()
            .map(|task| file.tasks[task].id.as_str())
            .collect();
        if ids.len() > CYCLE_IDS_NAMED {
            ids.splice(CYCLE_IDS_NAMED / 2..ids.len() - CYCLE_IDS_NAMED / 2, ["..."]);
        }
        return Err(Failure::conflict(format!("that would make a cycle: {}", ids.join(" -> ")))
            .hint("Each task there would wait for the one before it, as a parent waits for its children. Nothing was changed")
            .hint("Take out one link with `cub task dep remove ID OTHER`"));
    }
    Ok(())
}

fn record_endings(project: &Project, lock: &WriteLock, edit: &Edit) -> Result<()> {
    let removed: Vec<&Task> = edit
        .staged
        .iter()
        .filter(|(_, record)| record.is_none())
        .filter_map(|(id, _)| edit.before.tasks().get(id))
        .collect();
    if !removed.is_empty() {
        deleted::add(project, lock, &removed, edit.now)?;
    }
    let mut closed =
        edit.changes.iter().filter(|(_, kind, _)| matches!(kind, ChangeKind::Closed { .. }));
    closed.try_for_each(|(id, ..)| claims::record_closed(project, id, edit.now))
}
