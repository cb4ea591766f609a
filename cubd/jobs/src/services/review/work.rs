//! Which change is a task's, and which other tasks rest on it.

use std::collections::{BTreeSet, HashSet};

use cub_proto::Result;
use itertools::Itertools;

use crate::base::Project;
use crate::base::git::Git;
use crate::model::ledger::{Attempt, Entry, read_time};
use crate::model::task::waiting::{KeptWork, Span};
use crate::services::backlog::{Backlog, TaskView};
use crate::services::run::change::{require_commit, spans};
use crate::store::ledger::tracked;

/// `None` if the agent changed nothing. What a person has added to its branch counts.
pub fn kept(git: &Git, work: &KeptWork) -> Result<Option<Span>> {
    if work.commit.is_empty() {
        return Ok(None);
    }
    let (from, commit) = (require_commit(git, &work.base)?, require_commit(git, &work.commit)?);
    match git.tip_of(&work.branch)? {
        Some(tip) if tip != commit && git.is_ancestor(&commit, &tip)? => {
            // They may have merged the run's branch into it, whose changes are not the task's.
            let shared = git.merge_base(&["HEAD", &tip])?;
            let from = match shared {
                Some(shared)
                    if !git.is_ancestor(&commit, &shared)?
                        && git.is_ancestor(&from, &shared)? =>
                {
                    shared
                }
                _ => from,
            };
            Ok(Some(Span { from, to: tip }))
        }
        _ => Ok(Some(Span { from, to: commit })),
    }
}

/// What its commits have changed since a person last rejected it. A plain reopening takes nothing out.
pub fn landed(git: &Git, task: TaskView, entry: &Entry) -> Result<Vec<Span>> {
    let rejected_at = task.record().rejected_at();
    let counts = |it: &&Attempt| rejected_at.is_none() || read_time(&it.completed_at) > rejected_at;
    let commits = match rejected_at {
        None => Vec::from_iter(entry.commits.iter().map(|commit| commit.hash.clone())),
        Some(_) => entry.attempts.iter().filter(counts).flat_map(|it| it.commits.clone()).collect(),
    };
    spans(git, &commits)
}

/// The closed tasks that depend on a closed one, even through others, or that changed its files later.
pub fn built_on<'a>(
    project: &Project,
    backlog: &'a Backlog,
    task: TaskView,
    entry: &Entry,
) -> Vec<TaskView<'a>> {
    let closed = || backlog.all().filter(|other| other.is_closed());
    // A task also waits for what the epics above it wait for.
    let needs = closed().flat_map(|it| {
        it.lineage().flat_map(|above| &above.task().depends_on).map(move |id| (&**id, it))
    });
    let blocks = closed().flat_map(|it| {
        it.task().blocks.iter().filter_map(move |id| Some((&*it.task().id, backlog.get(id)?)))
    });
    // What depends on an epic depends on the tasks beneath it.
    let above = closed().filter_map(|it| Some((&*it.task().id, it.ancestors().next()?)));
    let dependents = needs.chain(blocks).chain(above).into_group_map();
    let (mut found, mut pending) = (BTreeSet::new(), vec![&*task.id]);
    while let Some(id) = pending.pop() {
        let new = dependents.get(id).into_iter().flatten().filter(|it| found.insert(it.position));
        pending.extend(new.map(|it| &*it.task().id));
    }

    let files = HashSet::<&String>::from_iter(&entry.files_changed);
    let rows = tracked(project);
    let later = rows
        .items
        .iter()
        .filter(|row| row.at > entry.time() && row.files.iter().any(|file| files.contains(file)));
    found.extend(later.filter_map(|row| backlog.tasks().position(&row.id)));
    let found = found.into_iter().map(|position| backlog.at(position));
    found.filter(|it| it.is_closed() && !it.is_epic() && it.id != task.id).collect()
}
