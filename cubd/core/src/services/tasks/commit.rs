//! Runs an edit: lock, read again, apply, check, record, write, tell the ledger.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use cub_proto::v1::Caller;
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::{Edit, boxes, recording, run_agent, waiting};
use crate::base::files::{Draft, FileLock, Stamp};
use crate::base::{Project, clock, side_by_side};
use crate::model::graph::Graph;
use crate::services::backlog::Analysis;
use crate::services::backlog::TaskView;
use crate::services::backlog::backlog_of;
use crate::services::backlog::{Backlog, task_file};
use crate::services::{ledger, sessions};
use crate::store::journal::Journal;
use crate::store::other_branches;
use crate::store::projects;
use crate::store::tasks::{FILE_NAME, Staged, TaskFile, TaskFileCache, deleted};

const CYCLE_IDS_NAMED: usize = 12;

pub struct Edited<T> {
    pub value: T,
    pub before: Backlog,
    pub after: Backlog,
    /// Whether any task was added, changed or deleted.
    pub changed: bool,
}

/// Applies `change` to the tasks. If it fails, or would make a cycle, nothing is written.
pub fn edit<T>(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<T>,
) -> Result<Edited<T>> {
    // Or the whole of a write would be compiled again for each caller.
    let (mut change, mut value) = (Some(change), None);
    let Edited { before, after, changed, .. } = write(project, caller, now, &mut |edit| {
        value = change.take().map(|change| change(edit)).transpose()?;
        Ok(())
    })?;
    Ok(Edited { value: value.expect("a write applies its change"), before, after, changed })
}

fn write(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: &mut dyn FnMut(&mut Edit) -> Result<()>,
) -> Result<Edited<()>> {
    let repository = project.shared_repository();
    // Finding the branch can take git, which runs under no lock.
    let branch = repository.as_ref().and_then(|repository| repository.branch());
    other_branches::refresh(project);
    // A handle on git's common folder is the one thing that all worktrees can lock, even where a
    // sandbox makes that folder read-only.
    let worktrees = repository.map(|it| FileLock::acquire(&it.common_dir)).transpose()?;
    let lock = project.lock()?;
    // So that the times of writes are in their order, however long each waited.
    let now = now.max(clock::now());
    let (path, journal) = (project.path(FILE_NAME), Journal::open(project)?.on_branch(branch));
    let stamp = Stamp::of(&path)?;
    let before = backlog_of(project, Ok(&journal), caller, now, task_file(project)?, None)?;
    let mut edit = begin(&journal, caller, now, &before)?;
    change(&mut edit)?;
    run_agent::hold_new_tasks(&mut edit)?;
    let ticked = boxes::prepare(&mut edit);
    let changed = !edit.staged.is_empty() || !edit.freed.is_empty();
    let (analysis, draft) = apply(&edit, &path)?;
    let file = Arc::clone(&analysis.file);
    run_agent::check(&edit, &file.tasks)?;
    waiting::check(&edit, &file.tasks)?;

    recording::finish_last_write(&journal, &lock, &before)?;
    let effects = recording::effects(&journal, &edit)?;
    let mut unfinished = Ok(());
    match draft {
        // The record comes first, and counts once the task file bears it.
        Some(draft) => {
            let write = recording::announce(&journal, &edit, &file.tasks, &effects)?;
            let removed = edit.staged.iter().filter(|(_, record)| record.is_none());
            let removed = Vec::from_iter(removed.filter_map(|(id, _)| before.tasks().get(id)));
            if !removed.is_empty() && edit.remembers_deletions {
                deleted::add(project, &lock, &removed, now)?;
            }
            project.cache::<TaskFileCache>().save(&path, &file, draft, stamp)?;
            unfinished = journal.append(write.once_saved()).map(drop);
            if edit.undoes.is_some() {
                let back = edit.staged.keys().filter(|id| before.get(id).is_none());
                let back = back.map(String::as_str).collect();
                unfinished = unfinished.and(deleted::forget(project, &lock, &back));
            }
        }
        // So that the next undo goes further back.
        None if edit.undoes.is_some() => {
            let write = recording::announce(&journal, &edit, &file.tasks, &effects)?;
            journal.append(write.once_saved())?;
        }
        None => drop(journal.append(effects.clone())?),
    }

    // The write has happened, so what fails from here on is only a warning.
    let mut warnings = edit.warnings;
    warnings.extend(ticked.into_iter().filter_map(boxes::Ticked::publish));
    let mut after = backlog_of(project, Ok(&journal), caller, now, file, Some(analysis))?;
    let (by_hand, others): (Vec<_>, Vec<_>) =
        effects.iter().cloned().partition(|event| ledger::is_close_by_hand(event, &before));
    unfinished = unfinished.and(ledger::show_moves(project, &lock, &after, &others));
    drop((lock, worktrees));
    unfinished = unfinished.and(sessions::after_moves(&journal, &effects, &after));
    for close in &by_hand {
        let is_alone = sessions::was_alone(&journal, &effects, &after);
        unfinished =
            unfinished.and(is_alone.and_then(|it| ledger::finish_by_hand(project, close, it)));
    }
    unfinished = unfinished.and(ledger::write_attempts(&journal, &after, now));
    if let Err(failure) = unfinished {
        warnings.push(format!("the tasks were saved, and the ledger follows with the next change, since for now: {failure}"));
    }
    let _ = journal.compact_daily(now);
    projects::remember(project, caller);
    after.warnings.extend(warnings);
    Ok(Edited { value: (), before, after, changed })
}

/// As [`edit`], with all of its checks, but it locks and writes nothing.
pub fn preview<T>(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<T>,
) -> Result<Edited<T>> {
    other_branches::refresh(project);
    let journal = Journal::open(project)?;
    let before = backlog_of(project, Ok(&journal), caller, now, task_file(project)?, None)?;
    let mut edit = begin(&journal, caller, now, &before)?;
    let value = change(&mut edit)?;
    let file = Arc::new(before.file().spliced(&edit.staged)?);
    let graph = Arc::new(Graph::of(&file.tasks)?);
    refuse_new_cycle(&edit, &file, &graph)?;
    let position = |task: TaskView| file.tasks.position(&task.id);
    let claims = before.claimed().filter_map(|(task, it)| Some((position(task)?, it.clone())));
    let claims = BTreeMap::from_iter(claims);
    let taken = claims.keys().copied().collect();
    let analysis = Arc::new(Analysis::new(file, graph, before.today(), taken));
    let after = Backlog {
        analysis,
        claims,
        now,
        warnings: [before.warnings.clone(), edit.warnings].concat(),
    };
    let changed = !edit.staged.is_empty();
    Ok(Edited { value, before, after, changed })
}

fn begin<'a>(
    journal: &'a Journal<'a>,
    caller: &'a Caller,
    now: Timestamp,
    before: &'a Backlog,
) -> Result<Edit<'a>> {
    before.file().require_no_conflict()?;
    Ok(Edit {
        before,
        caller,
        now,
        recorded: journal.claims()?,
        worktree: &journal.worktree,
        project: journal.project,
        staged: Staged::default(),
        effects: Vec::new(),
        freed: Default::default(),
        cycles_allowed: false,
        leaves_boxes: false,
        warnings: Vec::new(),
        prefix: String::new(),
        machine: Default::default(),
        deleted: None,
        journal,
        write_id: Journal::new_id(),
        undoes: None,
        remembers_deletions: true,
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
    let (after, draft) = side_by_side(analyse, || file.draft(path));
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
        let id = |task: usize| file.tasks[task].id.as_str();
        let start = knot.iter().find(|task| edit.staged.contains_key(id(**task)));
        let cycle = graph.cycle_through(*start.unwrap_or(&knot[0]));
        let mut ids = Vec::from_iter(cycle.into_iter().map(id));
        if ids.len() > CYCLE_IDS_NAMED {
            ids.splice(CYCLE_IDS_NAMED / 2..ids.len() - CYCLE_IDS_NAMED / 2, ["..."]);
        }
        return Err(Failure::conflict(format!("that would make a cycle: {}", ids.join(" -> ")))
            .hint("Each task there would wait for the one before it, as a parent waits for its children. Nothing was changed")
            .hint("Take out one link with `cub task dep remove ID OTHER`"));
    }
    Ok(())
}
