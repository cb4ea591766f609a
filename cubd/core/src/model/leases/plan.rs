//! The writes that make the remote agree with a clone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Lease, Leases, Write, is_stale, key_of};
use crate::model::claims::Reopenings;

/// What is so in a clone.
#[derive(Debug, Clone, Default)]
pub struct Local {
    /// The lease that each claim of a person or a session asks for, and each recent close.
    pub wishes: BTreeMap<String, Lease>,
    pub live_runs: BTreeSet<String>,
    /// Of the tasks that have a lease or a wish.
    pub reopenings: BTreeMap<String, Reopenings>,
}

impl Local {
    fn reopenings(&self, task: &str) -> Reopenings {
        self.reopenings.get(task).copied().unwrap_or_default()
    }
}

impl Leases {
    /// Store the leases before making these writes, since they may have new tokens.
    pub fn plan(&mut self, local: &Local, now: Timestamp) -> Vec<Write> {
        self.told.retain(|task, _| local.wishes.contains_key(task));
        let tasks = BTreeSet::from_iter(self.own.keys().chain(local.wishes.keys()).cloned());
        let mut writes = BTreeMap::new();
        for task in &tasks {
            writes.extend(self.plan_for(task, local, now));
        }
        for (key, seen) in &self.seen {
            let lease = &seen.lease;
            let is_ended = local.reopenings(&lease.task).end(lease.reopenings, lease.since);
            if is_stale(lease, now) || is_ended && (lease.done || !self.is_own(lease)) {
                writes.entry(key.clone()).or_insert(None);
            }
        }
        writes.into_iter().map(|(key, lease)| self.write(key, lease)).collect()
    }

    /// After a fetch, forgets the tokens that nothing bears or needs.
    pub fn tidy(&mut self, local: &Local) {
        let borne = BTreeSet::from_iter(self.seen.values().map(|seen| &seen.lease.token));
        self.own.retain(|task, own| borne.contains(&own.token) || local.wishes.contains_key(task));
    }

    /// The new lease of each key that has to change.
    fn plan_for(
        &mut self,
        task: &str,
        local: &Local,
        now: Timestamp,
    ) -> Vec<(String, Option<Lease>)> {
        let run = self.own.get(task).and_then(|own| own.run.as_ref());
        // A run never gets back a lease that it has lost.
        if run.is_some_and(|run| local.live_runs.contains(run)) {
            let due = self.held(task).filter(|lease| is_due(lease, now));
            let renewal = due.and_then(|_| self.fence(task, None, now));
            return Vec::from_iter(renewal.map(|write| (write.key, write.lease)));
        }
        let wanted = self.wanted(task, local, now);
        let is_kept = |key: &String| wanted.as_ref().is_some_and(|(wanted, _)| wanted == key);
        let own = self.of_task(task).filter(|(_, seen)| self.is_own(&seen.lease));
        let ended = own.filter(|(key, seen)| !seen.lease.done && !is_kept(key));
        let mut changes = Vec::from_iter(ended.map(|(key, _)| (key.clone(), None)));
        if let Some((key, lease)) = wanted {
            let says =
                |it: &Lease| (it.token.clone(), it.holder.clone(), it.branch.clone(), it.done);
            let stored = self.seen.get(&key).map(|seen| &seen.lease);
            if stored.is_none_or(|stored| says(stored) != says(&lease) || is_due(stored, now)) {
                changes.push((key, Some(lease)));
            }
        }
        changes
    }

    /// The lease that this clone should have for the task, and its key.
    fn wanted(&mut self, task: &str, local: &Local, now: Timestamp) -> Option<(String, Lease)> {
        let wish = local.wishes.get(task)?;
        if wish.done && self.told.get(task) == Some(&wish.since) {
            return None;
        }
        let other = self.in_the_way(task, local.reopenings(task), now);
        if other.is_some_and(|other| other.done && (wish.done || self.is_own(other))) {
            self.told.insert(task.to_owned(), wish.since);
            return None;
        }
        let is_first = other.is_none() || self.held(task).is_some();
        let token = self.adopt(wish).token.clone();
        let key = if is_first { key_of(task) } else { format!("{}-{token}", key_of(task)) };
        Some((key, Lease { token, renewed_at: now, ..wish.clone() }))
    }
}

/// Two renewals can then fail before the lease expires.
fn is_due(lease: &Lease, now: Timestamp) -> bool {
    now.duration_since(lease.renewed_at).abs() >= lease.lasts / 3
}
