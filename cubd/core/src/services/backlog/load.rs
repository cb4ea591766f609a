//! Builds a backlog from the files, reusing all that still holds from the last one.

use std::sync::{Arc, Mutex};

use cub_proto::v1::{Caller, TaskStatus};
use cub_proto::{Failure, Result};
use jiff::{SignedDuration, Timestamp};

use super::elsewhere::Elsewhere;
use super::{Analysis, Backlog, claims};
use crate::base::config::Config;
use crate::base::git::sparse;
use crate::base::{Project, clock, locked};
use crate::model::graph::{Graph, Links};
use crate::store::journal::Journal;
use crate::store::other_branches;
use crate::store::tasks::{FILE_NAME, Index, TaskFile, TaskFileCache};

type LastAnalysis = Mutex<Option<Arc<Analysis>>>;

/// The tasks as the files have them now. It writes no tracked file.
pub fn load(project: &Project, caller: &Caller, now: Timestamp) -> Result<Backlog> {
    other_branches::refresh(project);
    let journal = Journal::open(project);
    backlog_of(project, journal.as_ref(), caller, now, task_file(project)?, None)
}

/// What `answer` makes of the tasks as the files have them now. A process that has not read the
/// task file goes by its index, if that is current, and else makes one for the next process.
pub fn ask<T>(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    answer: impl Fn(&Backlog) -> Result<T>,
) -> Result<T> {
    let cache = project.cache::<TaskFileCache>();
    let is_cold = !project.is_shared && cache.is_empty();
    if is_cold && let Some((index, links)) = Index::open(project) {
        let answered = indexed(project, caller, now, &index, links).and_then(|it| answer(&it));
        if index.is_current() {
            return answered;
        }
    }
    let backlog = load(project, caller, now)?;
    if let Some(stamp) = cache.stamp_of(&backlog.analysis.file).filter(|_| is_cold) {
        Index::save(project, backlog.file(), stamp, backlog.graph().links());
    }
    answer(&backlog)
}

fn indexed(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    index: &Arc<Index>,
    links: Links,
) -> Result<Backlog> {
    other_branches::refresh(project);
    let (journal, file) = (Journal::open(project), Arc::new(index.task_file()));
    let graph = Arc::new(Graph::with(&file.tasks, Arc::new(links))?);
    let analysis = Analysis::new(Arc::clone(&file), graph, clock::local_date(now), Vec::new());
    backlog_of(project, journal.as_ref(), caller, now, file, Some(Arc::new(analysis)))
}

pub fn task_file(project: &Project) -> Result<Arc<TaskFile>> {
    let forget = || *locked(&project.cache::<LastAnalysis>()) = None;
    let path = project.path(FILE_NAME);
    let file = project.cache::<TaskFileCache>().get(&path, forget)?;
    if file.tasks.is_empty() {
        sparse::require_checked_out(&path)?;
    }
    Ok(file)
}

/// `prepared` is an analysis of `file`, if the caller has one, though perhaps with other claims.
pub fn backlog_of(
    project: &Project,
    journal: Result<&Journal, &Failure>,
    caller: &Caller,
    now: Timestamp,
    file: Arc<TaskFile>,
    prepared: Option<Arc<Analysis>>,
) -> Result<Backlog> {
    let mut warnings = file.warnings();
    let settings = |config: Config| -> Result<(Option<f64>, Option<String>)> {
        Ok((config.get("claims.abandon_after_hours")?, config.get("team.remote")?))
    };
    // Broken settings must not hide the tasks.
    let (hours, team) = project.config(caller).and_then(settings).or_else(|failure| {
        warnings.push(failure.message);
        settings(Config::default())
    })?;
    let patience = hours
        .and_then(|hours| SignedDuration::try_from_secs_f64(hours * 3600.0).ok())
        .unwrap_or(SignedDuration::MAX);
    let silent_before = now.checked_sub(patience).unwrap_or(Timestamp::MIN);
    let claims = journal
        .map_err(Failure::clone)
        .and_then(|journal| {
            let (tasks, warnings) = (&file.tasks, &mut warnings);
            let mut claims = claims::current(journal, tasks, silent_before)?;
            let mut elsewhere = Elsewhere { journal, tasks, now, claims: &mut claims, warnings };
            elsewhere.add_branches()?;
            if team.is_some() {
                elsewhere.add_leases()?;
            }
            Ok(claims)
        })
        .unwrap_or_else(|failure| {
            // Nor must a broken journal.
            warnings.push(failure.with_hints());
            Default::default()
        });
    let is_taken = |task: &usize| file.tasks[*task].status != TaskStatus::InProgress;
    let taken: Vec<usize> = claims.keys().copied().filter(is_taken).collect();
    let today = clock::local_date(now);

    let cache = project.cache::<LastAnalysis>();
    let mut slot = locked(&cache);
    let analysis = match prepared.or(slot.take()).filter(|last| Arc::ptr_eq(&last.file, &file)) {
        Some(last) if last.today == today && last.taken == taken => last,
        last => {
            let graph = match last {
                Some(last) => Arc::clone(&last.graph),
                None => Arc::new(Graph::of(&file.tasks)?),
            };
            Arc::new(Analysis::new(file, graph, today, taken))
        }
    };
    *slot = Some(Arc::clone(&analysis));
    Ok(Backlog { analysis, claims, now, warnings })
}
