//! Builds a backlog from the files, reusing all that still holds from the last one.

use std::sync::{Arc, Mutex};

use cub_proto::Result;
use cub_proto::v1::{Caller, TaskStatus};
use jiff::{SignedDuration, Timestamp};

use super::Backlog;
use super::backlog::Analysis;
use super::store::{FILE_NAME, TaskFile, TaskFileCache};
use crate::config::Config;
use crate::files::locked;
use crate::graph::Graph;
use crate::{Project, claims, clock};

#[derive(Default)]
pub(super) struct Caches {
    pub file: TaskFileCache,
    analysis: Mutex<Option<Arc<Analysis>>>,
}

/// The tasks as the files have them now. It writes nothing.
pub fn backlog(project: &Project, caller: &Caller, now: Timestamp) -> Result<Backlog> {
    let caches = project.cache::<Caches>();
    let file = caches.file.get(&project.path(FILE_NAME), || *locked(&caches.analysis) = None)?;
    backlog_of(project, caller, now, file, None)
}

/// `prepared` is an analysis of `file`, if the caller has one, though perhaps with other claims.
pub(super) fn backlog_of(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    file: Arc<TaskFile>,
    prepared: Option<Arc<Analysis>>,
) -> Result<Backlog> {
    let mut warnings = file.warnings();
    let hours = |config: Config| config.get::<Option<f64>>("claims.abandon_after_hours");
    // Broken settings must not hide the tasks.
    let hours = project.config(caller).and_then(hours).or_else(|failure| {
        warnings.push(failure.message);
        hours(Config::default())
    })?;
    let patience = hours
        .and_then(|hours| SignedDuration::try_from_secs_f64(hours * 3600.0).ok())
        .unwrap_or(SignedDuration::MAX);
    let held = claims::survey(project, &file.tasks, now, patience)?;
    let taken: Vec<usize> = held
        .keys()
        .copied()
        .filter(|task| file.tasks[*task].status != TaskStatus::InProgress)
        .collect();
    let today = clock::local_date(now);

    let caches = project.cache::<Caches>();
    let mut slot = locked(&caches.analysis);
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
    Ok(Backlog { analysis, held, warnings })
}
