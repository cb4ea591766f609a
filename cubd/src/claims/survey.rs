//! Works out who holds each task, across all worktrees.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use cub_proto::time::to_wire;
use cub_proto::v1;
use cub_proto::{Failure, Result, Store};
use jiff::{SignedDuration, Timestamp};

use super::book::Book;
use super::closures::Closures;
use super::{Claim, Holder};
use crate::files::locked;
use crate::git::Sibling;
use crate::tasks::store::{FILE_NAME, TaskFileCache};
use crate::tasks::{Task, Tasks};
use crate::{Project, clock};

/// A claim as it stands now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Held {
    pub claim: Claim,
    /// The holder is gone, and the task can be claimed by id.
    pub abandoned: bool,
    /// The branch of the other worktree that has the claim.
    pub elsewhere: Option<String>,
    /// That worktree has closed the task.
    pub closed_elsewhere: bool,
}

#[derive(Default)]
struct SiblingFiles {
    book: Book,
    closures: Closures,
    tasks: TaskFileCache,
}

#[derive(Default)]
struct Siblings(Mutex<HashMap<PathBuf, Arc<SiblingFiles>>>);

struct Survey<'a> {
    tasks: &'a Tasks,
    /// A session whose last event is older than this has gone silent.
    silent_before: Timestamp,
    held: BTreeMap<usize, Held>,
}

/// The claim on each unclosed task that has one, by position. Where there are several, the latest counts.
pub fn survey(
    project: &Project,
    tasks: &Tasks,
    now: Timestamp,
    patience: SignedDuration,
) -> Result<BTreeMap<usize, Held>> {
    let mut survey = Survey {
        tasks,
        silent_before: now.checked_sub(patience).unwrap_or(Timestamp::MIN),
        held: BTreeMap::new(),
    };
    for (sibling, files) in sibling_files(project) {
        // A worktree that cannot be read must not stop work in this one.
        if let Err(failure) = survey.visit(&sibling, &files) {
            tracing::debug!(%failure, "skipped a worktree");
        }
    }
    for (id, claim) in super::read(project)?.iter() {
        if claim.is_in_force(tasks.get(id), project.store()) {
            survey.add(id, survey.held_in(project.store(), claim));
        }
    }
    Ok(survey.held)
}

impl Survey<'_> {
    fn visit(&mut self, sibling: &Sibling, files: &SiblingFiles) -> Result<()> {
        // The records say where to look, but that worktree's file is the truth: a reset or a
        // checkout there undoes a claim or a close.
        let their_file = LazyCell::new(|| {
            files.tasks.get(&sibling.store.path().join(FILE_NAME), || {}).unwrap_or_default()
        });
        let branch = LazyCell::new(|| sibling.name());
        let tasks = self.tasks;
        let unclosed_here = |id: &str| tasks.get(id).filter(|task| !task.is_closed());
        for (id, claim) in
            files.book.read(&sibling.store)?.iter().filter(|(id, _)| unclosed_here(id).is_some())
        {
            if claim.live_run(&sibling.store).is_some() || claim.stands_on(their_file.tasks.get(id))
            {
                self.add(
                    id,
                    Held { elsewhere: Some(branch.clone()), ..self.held_in(&sibling.store, claim) },
                );
            }
        }
        for (id, closed_at) in files.closures.read(&sibling.store)?.iter() {
            if unclosed_here(id).is_some_and(|task| last_reopened(task) < Some(*closed_at))
                && let Some(theirs) = their_file.tasks.get(id).filter(|task| task.is_closed())
            {
                let claim = Claim::new(
                    Holder::Person { name: theirs.assignee.clone().unwrap_or_default() },
                    *closed_at,
                );
                self.add(
                    id,
                    Held {
                        claim,
                        abandoned: false,
                        elsewhere: Some(branch.clone()),
                        closed_elsewhere: true,
                    },
                );
            }
        }
        Ok(())
    }

    fn held_in(&self, store: &Store, claim: &Claim) -> Held {
        let abandoned = match claim.holder {
            Holder::Person { .. } => false,
            Holder::Run { .. } => claim.live_run(store).is_none(),
            Holder::Session { .. } => {
                claim.ended || claim.last_seen.is_some_and(|seen| seen < self.silent_before)
            }
        };
        Held { claim: claim.clone(), abandoned, elsewhere: None, closed_elsewhere: false }
    }

    fn add(&mut self, id: &str, held: Held) {
        // A run keeps its task even after its agent has closed that by editing the file.
        let position = self
            .tasks
            .position(id)
            .filter(|task| !self.tasks[*task].is_closed() || held.is_by_live_run());
        if let Some(position) = position
            && self.held.get(&position).is_none_or(|other| other.claim.since <= held.claim.since)
        {
            self.held.insert(position, held);
        }
    }
}

impl Held {
    /// For a task that is in progress with no record of a claim, as one that a teammate committed is.
    pub fn by_assignee(task: &Task) -> Self {
        let holder = Holder::Person { name: task.assignee.clone().unwrap_or_default() };
        let claim = Claim::new(holder, task.details().updated_at.unwrap_or_default());
        Self { claim, abandoned: false, elsewhere: None, closed_elsewhere: false }
    }

    pub fn is_by_live_run(&self) -> bool {
        matches!(self.claim.holder, Holder::Run { .. }) && !self.abandoned
    }

    /// Why nobody else can have the task, and how to free it.
    pub fn refusal(&self, id: &str) -> Failure {
        let claimed = format!("{id} is already claimed by {}", self.claim.holder);
        let free = format!("`cub task update {id} --status open`");
        let (message, way_out) = match &self.elsewhere {
            Some(branch) if self.closed_elsewhere => {
                let message = format!("{id} was closed on {branch}, in another worktree");
                return Failure::conflict(message).hint(format!(
                    "Merge that branch, or work on it here again after `cub task reopen {id}`"
                ));
            }
            Some(branch) => (
                format!("{claimed}, on {branch} in another worktree"),
                format!("If its holder has given it up, run {free} in that worktree"),
            ),
            None if self.is_by_live_run() => (claimed, "End that run with `cub run stop`".into()),
            None => (claimed, format!("If its holder has given it up, free it with {free}")),
        };
        Failure::conflict(message).hint("Take another with `cub task claim --next`").hint(way_out)
    }

    pub fn to_wire(&self) -> v1::Claim {
        let mut wire = v1::Claim {
            holder: self.claim.holder.to_string(),
            claimed_at: Some(self.claim.since).filter(|since| !since.is_zero()).map(to_wire),
            abandoned: self.abandoned,
            branch: self.elsewhere.clone().unwrap_or_default(),
            closed_elsewhere: self.closed_elsewhere,
            ..v1::Claim::default()
        };
        match self.claim.holder.clone() {
            Holder::Person { .. } => {}
            Holder::Run { id } => wire.run_id = id,
            Holder::Session { id, agent, .. } => {
                (wire.session_id, wire.agent_id) =
                    (id.unwrap_or_default(), agent.unwrap_or_default());
            }
        }
        wire
    }
}

/// Read from the tracked notes, so that a reopening reaches other worktrees with its commit.
fn last_reopened(task: &Task) -> Option<Timestamp> {
    let notes = task.details().notes;
    notes
        .split("[Reopened: ")
        .skip(1)
        .filter_map(|rest| clock::parse(rest.split(']').next()?))
        .max()
}

fn sibling_files(project: &Project) -> Vec<(Sibling, Arc<SiblingFiles>)> {
    let siblings = project.siblings();
    let cache = project.cache::<Siblings>();
    let mut known = locked(&cache.0);
    known.retain(|store, _| siblings.iter().any(|sibling| sibling.store.path() == store));
    let mut files_of =
        |sibling: &Sibling| Arc::clone(known.entry(sibling.store.path().to_owned()).or_default());
    siblings.iter().map(|sibling| (sibling.clone(), files_of(sibling))).collect()
}
