//! A team's leases: who may take a task, and what a clone has to tell the remote.
//!
//! Each lease is a ref there, and every [`Write`] names the object that it replaces. That alone
//! gives a task one holder, and keeps a former holder from landing. Clocks only decide when a
//! lease may be taken over.

mod plan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use plan::Local;

use super::claims::{CurrentClaim, Holder, Reopenings, SKEW, STALE_AFTER, Source};
use super::digest::sha256;
use super::ledger::Attempt;

/// What the remote holds. It has no title, prompt or path.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lease {
    pub task: String,
    /// Random, and known to the clone that took the lease.
    pub token: String,
    pub holder: Holder,
    pub person: String,
    pub machine: String,
    pub branch: String,
    pub since: Timestamp,
    /// By the holder's clock.
    pub renewed_at: Timestamp,
    pub lasts: SignedDuration,
    /// How often the task had been reopened.
    pub reopenings: usize,
    /// The task is closed on `branch`.
    pub done: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landed: Option<Box<Landed>>,
}

/// Work that a run has pushed. With this, another machine can close the task if that run dies first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Landed {
    pub commit: String,
    pub attempt: Attempt,
    /// The checks' verdict, as the ledger spells it.
    pub verification: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub object: String,
    pub lease: Lease,
    /// By this machine's clock.
    pub first_seen: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Own {
    /// It is stored before the first push, whose reply may be lost.
    pub token: String,
    /// While this run lives, it alone ends the lease.
    pub run: Option<String>,
}

/// What one clone knows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Leases {
    /// By the last part of the ref's name.
    pub seen: BTreeMap<String, Seen>,
    pub heard_at: Option<Timestamp>,
    /// By task.
    pub own: BTreeMap<String, Own>,
    /// The closes that the remote has heard of.
    told: BTreeMap<String, Timestamp>,
}

/// A compare-and-swap. `None` is no ref.
#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    pub key: String,
    pub expected: Option<String>,
    pub lease: Option<Lease>,
}

/// An id can be any text, and a ref's name cannot.
pub fn key_of(task: &str) -> String {
    sha256(task)[..20].to_owned()
}

impl Lease {
    /// Such as "ana" or "run cub-1 of ana".
    pub fn who(&self) -> String {
        match &self.holder {
            Holder::Run { .. } | Holder::Session { .. } if !self.person.is_empty() => {
                format!("{} of {}", self.holder, self.person)
            }
            holder => holder.to_string(),
        }
    }

    pub fn claim(&self) -> CurrentClaim {
        CurrentClaim {
            holder: self.holder.clone(),
            since: self.since,
            elsewhere: Some(self.branch.clone()),
            closed_elsewhere: self.done,
            source: Source::Machine(self.machine.clone()),
            ..CurrentClaim::default()
        }
    }
}

impl Leases {
    /// Takes in all of the remote's leases, each with its key and object.
    pub fn hear(
        &mut self,
        listed: Vec<(String, String, Lease)>,
        asked_at: Timestamp,
        now: Timestamp,
    ) {
        let before = std::mem::take(&mut self.seen);
        for (key, object, lease) in listed {
            let same = before.get(&key).filter(|seen| seen.object == object);
            let first_seen = same.map_or(now, |seen| seen.first_seen);
            self.seen.insert(key, Seen { object, lease, first_seen });
        }
        self.heard_at = Some(asked_at);
    }

    /// Takes in a write that the remote has accepted.
    pub fn wrote(&mut self, write: &Write, object: Option<String>, now: Timestamp) {
        match write.lease.clone().zip(object) {
            Some((lease, object)) => {
                self.seen.insert(write.key.clone(), Seen { object, lease, first_seen: now })
            }
            None => self.seen.remove(&write.key),
        };
    }

    pub fn is_own(&self, lease: &Lease) -> bool {
        self.own.get(&lease.task).is_some_and(|own| own.token == lease.token)
    }

    /// Whether it has gone unrenewed for its whole length. To have seen that takes one clock. To
    /// work it out takes two, which may disagree.
    pub fn is_overdue(&self, seen: &Seen, now: Timestamp) -> bool {
        let Lease { renewed_at, lasts, .. } = seen.lease;
        self.heard_at.is_some_and(|at| at.duration_since(seen.first_seen) > lasts)
            || now.duration_since(renewed_at) > lasts.saturating_add(SKEW)
    }

    pub fn is_live(&self, seen: &Seen, reopenings: Reopenings, now: Timestamp) -> bool {
        let lease = &seen.lease;
        let has_expired =
            if lease.done { is_stale(lease, now) } else { self.is_overdue(seen, now) };
        !has_expired && !reopenings.end(lease.reopenings, lease.since)
    }

    /// The task's lease, then those of clones that claimed it without one.
    pub fn of_task(&self, task: &str) -> impl Iterator<Item = (&String, &Seen)> {
        let key = key_of(task);
        self.seen.range(key.clone()..).take_while(move |(other, _)| other.starts_with(&key))
    }

    /// The lease that keeps this clone from taking the task.
    pub fn in_the_way(&self, task: &str, reopenings: Reopenings, now: Timestamp) -> Option<&Lease> {
        let live = self.of_task(task).filter(|(_, seen)| self.is_live(seen, reopenings, now));
        let all = live.filter(|(key, Seen { lease, .. })| {
            lease.done || !is_second(key) && !self.is_own(lease)
        });
        all.map(|(_, seen)| &seen.lease).min_by_key(|lease| !lease.done)
    }

    /// The task's lease if it is this clone's, however old.
    pub fn held(&self, task: &str) -> Option<&Lease> {
        self.seen.get(&key_of(task)).map(|seen| &seen.lease).filter(|lease| self.is_own(lease))
    }

    /// The write that would give this clone the task. `None` if a lease is in the way.
    pub fn take(&mut self, wish: Lease, reopenings: Reopenings, now: Timestamp) -> Option<Write> {
        if self.in_the_way(&wish.task, reopenings, now).is_some() {
            return None;
        }
        let own = self.adopt(&wish);
        own.run = if let Holder::Run { id } = &wish.holder { Some(id.clone()) } else { None };
        let lease = Lease { token: own.token.clone(), renewed_at: now, ..wish };
        Some(self.write(key_of(&lease.task), Some(lease)))
    }

    /// The write that proves the lease still this clone's, and with `landed` ends it as done.
    pub fn fence(&self, task: &str, landed: Option<Landed>, now: Timestamp) -> Option<Write> {
        let mut lease = Lease { renewed_at: now, ..self.held(task).filter(|it| !it.done)?.clone() };
        if let Some(landed) = landed {
            (lease.done, lease.since, lease.landed) = (true, now, Some(Box::new(landed)));
        }
        Some(self.write(key_of(task), Some(lease)))
    }

    /// The write that removes this clone's lease, unless that is done.
    pub fn end(&self, task: &str) -> Option<Write> {
        self.held(task).filter(|lease| !lease.done).map(|_| self.write(key_of(task), None))
    }

    /// Leaves the run's lease to follow the task, as any other does.
    pub fn hand_back(&mut self, task: &str, run_id: &str) {
        if let Some(own) = self.own.get_mut(task) {
            own.run.take_if(|run| run == run_id);
        }
    }

    fn adopt(&mut self, wish: &Lease) -> &mut Own {
        let new = || Own { token: wish.token.clone(), run: None };
        self.own.entry(wish.task.clone()).or_insert_with(new)
    }

    fn write(&self, key: String, lease: Option<Lease>) -> Write {
        Write { expected: self.seen.get(&key).map(|seen| seen.object.clone()), key, lease }
    }
}

/// Whether the key is that of a claim which was made offline, and found the task taken.
pub fn is_second(key: &str) -> bool {
    key.contains('-')
}

fn is_stale(lease: &Lease, now: Timestamp) -> bool {
    now.duration_since(lease.renewed_at) > STALE_AFTER.max(lease.lasts)
}
