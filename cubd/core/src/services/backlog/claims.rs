//! Works out who holds each task, from the journal and the task files of all worktrees.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cub_proto::Result;
use cub_proto::v1::TaskStatus;
use itertools::Itertools;
use jiff::Timestamp;

use crate::base::process::Identity;
use crate::model::claims::{CurrentClaim, Observed, StoredTask};
use crate::model::task::{Task, Tasks};
use crate::store::journal::Journal;
use crate::store::ledger::tracked_entry;
use crate::store::runs::RunFolder;
use crate::store::worktree_tasks::{self, Found};

struct Worktrees<'a> {
    journal: &'a Journal<'a>,
    here: &'a Tasks,
    others: HashMap<&'a str, Arc<Found>>,
}

/// The claim on each unclosed task that has one, by position.
pub fn current(
    journal: &Journal,
    tasks: &Tasks,
    silent_before: Timestamp,
) -> Result<BTreeMap<usize, CurrentClaim>> {
    let claims = journal.claims()?;
    let closes = if journal.others.is_empty() { Arc::default() } else { journal.closes()? };
    let unclosed_here = |id: &String| tasks.get(id).is_some_and(|task| !task.is_closed());
    let claimed = claims.by_task.iter().filter(|(id, _)| unclosed_here(id));
    let mut wanted = claimed.map(|(id, claim)| (&*claim.worktree, id)).into_group_map();
    let mut worktrees = Worktrees { journal, here: tasks, others: HashMap::new() };
    let mut closed = Vec::new();
    for other in &journal.others {
        let mut ids = wanted.remove(&*other.worktree).unwrap_or_default();
        for (id, at) in closes.in_worktree(&other.worktree).filter(|(id, _)| unclosed_here(id)) {
            ids.push(id);
            closed.push((&other.worktree, id, *at));
        }
        // A worktree that cannot be read must not stop work in this one.
        if !ids.is_empty()
            && let Ok(found) = worktree_tasks::read(journal.project, &other.store, &ids)
        {
            worktrees.others.insert(&other.worktree, found);
        }
    }
    worktree_tasks::keep_only(journal.project, &journal.others);

    let mut current = BTreeMap::new();
    for id in claims.by_task.keys() {
        // A run keeps its task even after its agent has closed that by editing the file.
        if let Some(position) = tasks.position(id)
            && let Some(claim) = claims.current(id, &journal.worktree, &worktrees, silent_before)
            && (!tasks[position].is_closed() || claim.is_by_live_run())
        {
            // The worktrees of a private project have one task file, so any of them ends a claim.
            let is_here = journal.project.store().is_private() && !claim.is_by_live_run();
            let elsewhere = claim.elsewhere.filter(|_| !is_here);
            current.insert(position, CurrentClaim { elsewhere, ..claim });
        }
    }
    for (worktree, id, at) in closed {
        if let Some(position) = tasks.position(id)
            && let Some(theirs) = worktrees.task(worktree, id)
            && theirs.status == TaskStatus::Closed
            && current.get(&position).is_none_or(|claim| claim.since <= at)
            && !was_reopened_since(journal, &tasks[position], at)
        {
            current
                .insert(position, CurrentClaim::closed_on(worktrees.branch(worktree), &theirs, at));
        }
    }
    Ok(current)
}

/// A reopening in another clone is not in the journal, but its entry comes with it.
fn was_reopened_since(journal: &Journal, task: &Task, closed_at: Timestamp) -> bool {
    task.details().updated_at > Some(closed_at)
        && tracked_entry(journal.project, &task.id)
            .is_ok_and(|entry| entry.is_some_and(|entry| entry.decided_at() >= Some(closed_at)))
}

impl Observed for Worktrees<'_> {
    fn task(&self, worktree: &str, id: &str) -> Option<StoredTask> {
        if worktree == self.journal.worktree {
            return self.here.get(id).map(StoredTask::from);
        }
        self.others.get(worktree)?.get(id)?.clone()
    }

    fn branch(&self, worktree: &str) -> String {
        let other = self.journal.others.iter().find(|other| other.worktree == worktree);
        other.map(|other| other.branch()).unwrap_or_default()
    }

    fn is_run_live(&self, worktree: &str, run_id: &str) -> bool {
        (self.journal.store_in(worktree))
            .is_some_and(|store| RunFolder::in_store(store, run_id).is_live())
    }

    fn is_gone(&self, process: &Identity) -> bool {
        process.is_gone()
    }
}
