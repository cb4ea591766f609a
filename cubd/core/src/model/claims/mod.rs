//! Who holds which task, as a function of the journal.
//!
//! [`Claims`] and [`Closes`] take in the events one by one. A task has at most one claim, the
//! latest, and [`Claims::current`] says whether a task file still bears it.

mod closes;
mod current;
mod marks;

use std::collections::BTreeMap;
use std::mem::discriminant;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use closes::Closes;
pub use current::{CurrentClaim, Observed, Source};
pub use marks::{Mark, Reopenings, SKEW, STALE_AFTER};

use super::event::{Event, Kind, TaskMove};
pub use super::holder::{Claim, Holder, StoredTask};
use crate::base::Ordered;
use crate::base::process::Identity;

/// `/clear` ends one session and starts the next at once. A longer gap is a reused process id.
const HANDOVER: SignedDuration = SignedDuration::from_mins(1);
/// A session that was killed says nothing, and is forgotten after this long unless it holds a task.
const SILENCE: SignedDuration = SignedDuration::from_hours(12);
/// A move that no hook has followed by then was not an agent's.
const UNBOUND_FOR: SignedDuration = SignedDuration::from_hours(1);

/// What the hooks last showed of a session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub harness: String,
    pub worktree: String,
    pub last_seen: Timestamp,
    pub ended: bool,
    pub process: Option<Identity>,
}

/// Only a worktree's latest write can have been cut short, since the next one finishes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastWrite {
    pub id: String,
    pub at: Timestamp,
    pub saved: bool,
    /// It closes or reopens a task, which that task's ledger entry must show.
    pub changes_entries: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    pub by_task: BTreeMap<String, Claim>,
    /// Those that hold a task, or were heard lately.
    pub sessions: BTreeMap<String, Presence>,
    /// Recent moves whose command knew no session. The hook event after one may say whose it was.
    pub unbound: Vec<Event>,
    /// By worktree.
    pub last_writes: BTreeMap<String, LastWrite>,
}

impl Claims {
    pub fn apply(&mut self, event: &Event) {
        if !event.event_id.is_empty() {
            self.note_presence(event);
        }
        if event.task_move().is_some_and(|task| task.actor.is_none()) {
            return;
        }
        self.note_unbound(event);
        match &event.kind {
            Kind::TaskClaim(TaskMove {
                task_id, actor: Some(holder), from_outside: true, ..
            }) => {
                self.change(task_id, |claim| claim.holder = holder.clone());
            }
            Kind::TaskClaim(TaskMove { task_id, actor: Some(holder), assignee, .. }) => {
                let (holder, assignee) = (holder.clone(), assignee.clone());
                let (since, worktree) = (event.timestamp, event.place.worktree.clone());
                let claim = Claim { holder, since, worktree, assignee, close_request: None };
                self.by_task.insert(task_id.clone(), claim);
            }
            Kind::TaskClose(task) | Kind::TaskRelease(task) if !task.leaves_claim => {
                self.by_task.remove(&task.task_id);
            }
            Kind::ClaimImport { task_id, claim } => {
                let known = self.by_task.entry(task_id.clone()).or_insert_with(|| claim.clone());
                if known.since < claim.since {
                    known.clone_from(claim);
                }
            }
            Kind::TaskAssign { task_id, assignee } => {
                self.change(task_id, |claim| claim.assignee.clone_from(assignee));
            }
            Kind::CloseRequest { task_id, reason } => {
                self.change(task_id, |claim| claim.close_request.clone_from(reason));
            }
            Kind::TaskBind { task_id, of, .. } => {
                self.unbound.retain(|it| !event.binds(it));
                let holder = self.holder_of(event);
                if let Some(claim) = self.by_task.get_mut(task_id).filter(|it| it.since == *of) {
                    claim.holder = holder;
                }
            }
            Kind::TaskWrite { effects, .. } => {
                let changes_entries = (effects.iter())
                    .any(|effect| matches!(effect.kind, Kind::TaskClose(_) | Kind::TaskReopen(_)));
                let (id, at) = (event.id.clone(), event.timestamp);
                self.last_writes.retain(|_, write| {
                    !write.saved || write.changes_entries || at.duration_since(write.at) < SILENCE
                });
                let write = LastWrite { id, at, saved: false, changes_entries };
                self.last_writes.insert(event.place.worktree.clone(), write);
            }
            Kind::TaskSaved { write_id } => {
                let write = self.last_writes.get_mut(&event.place.worktree);
                write.filter(|it| it.id == *write_id).into_iter().for_each(|it| it.saved = true);
            }
            _ => {}
        }
    }

    fn change(&mut self, task_id: &str, change: impl FnOnce(&mut Claim)) {
        self.by_task.get_mut(task_id).map(change);
    }

    fn note_presence(&mut self, event: &Event) {
        if !self.sessions.contains_key(&event.session_id) {
            self.forget_sessions(event.timestamp);
        }
        let presence = self.sessions.entry(event.session_id.clone()).or_default();
        if let Some(harness) = &event.harness {
            presence.harness.clone_from(harness);
        }
        let is_first_of_its_hook = event.harness.is_some() || event.timestamp > presence.last_seen;
        // An event from the outbox can be older than what is known.
        if event.timestamp >= presence.last_seen && is_first_of_its_hook {
            presence.last_seen = event.timestamp;
            presence.worktree.clone_from(&event.place.worktree);
            presence.ended = matches!(event.kind, Kind::SessionEnd { .. });
            if event.process.is_some() || matches!(event.kind, Kind::SessionStart { .. }) {
                presence.process.clone_from(&event.process);
            }
        }
    }

    fn forget_sessions(&mut self, now: Timestamp) {
        let holders = self.by_task.values().filter_map(|claim| claim.holder.session_id());
        let holders: foldhash::HashSet<&str> = holders.collect();
        self.sessions.retain(|id, presence| {
            let kept_for = if presence.ended { HANDOVER } else { SILENCE };
            holders.contains(&**id) || now.duration_since(presence.last_seen) < kept_for
        });
    }

    fn note_unbound(&mut self, event: &Event) {
        // A hook that names the task would speak of the later command.
        let is_repeated = |old: &Event| {
            discriminant(&old.kind) == discriminant(&event.kind)
                && old.kind.task_id() == event.kind.task_id()
                && old.harness.is_none()
        };
        self.unbound.retain(|old| {
            event.timestamp.duration_since(old.timestamp) < UNBOUND_FOR && !is_repeated(old)
        });
        if event.session_id.is_empty()
            && event.task_move().is_some_and(|task| !task.in_run)
            && self.others_in(&event.place.worktree, "").next().is_some()
        {
            self.unbound.push(event.clone());
        }
    }

    /// The agent behind a hook event.
    pub fn holder_of(&self, event: &Event) -> Holder {
        let known = || Some(self.sessions.get(&event.session_id)?.harness.clone());
        Holder::Session {
            harness: event.harness.clone().or_else(known).unwrap_or_default(),
            id: Some(event.session_id.clone()),
            agent: event.agent_id.clone(),
        }
    }

    /// The sessions other than `session_id` that may be running in a worktree.
    pub fn others_in(&self, worktree: &str, session_id: &str) -> impl Iterator<Item = &Presence> {
        let others = self.sessions.iter().filter(move |(id, _)| *id != session_id);
        others.map(|(_, presence)| presence).filter(move |it| !it.ended && it.worktree == worktree)
    }

    pub fn held_by(&self, session_id: &str) -> impl Iterator<Item = (&String, &Claim)> {
        self.by_task.iter().filter(move |(_, claim)| claim.holder.session_id() == Some(session_id))
    }

    /// The tasks that pass to the session which `start` begins, since the same process goes on
    /// under a new session id. The oldest claim comes first.
    pub fn inherited_by(&self, start: &Event) -> Vec<&String> {
        let Kind::SessionStart { source, .. } = &start.kind else { return Vec::new() };
        let pid = start.process.as_ref().map(|process| process.pid);
        let is_predecessor = |id: &str| {
            id != start.session_id
                && self.sessions.get(id).is_some_and(|old| {
                    old.process.as_ref().is_some_and(|process| Some(process.pid) == pid)
                        && !(old.ended && start.timestamp.duration_since(old.last_seen) > HANDOVER)
                })
        };
        let inherited = self.by_task.iter().filter(|(_, claim)| {
            matches!(source.as_str(), "clear" | "fork")
                && claim.since <= start.timestamp
                && claim.holder.session_id().is_some_and(is_predecessor)
        });
        inherited.ordered_by_key(|(_, claim)| claim.since).map(|(task_id, _)| task_id).collect()
    }

    /// Gives a claim that stands already to the session which `start` begins.
    pub fn carry(&self, start: &Event, task_id: &str, title: &str) -> Event {
        let (title, actor) = (title.to_owned(), Some(self.holder_of(start)));
        let claim = TaskMove { title, actor, from_outside: true, ..TaskMove::of(task_id) };
        start.with_kind(Kind::TaskClaim(claim))
    }

    /// Ends the session's claims on tasks that a pull or an editor has closed or given to another.
    /// That waits for a turn's `start`, so that what the agent was asked to do keeps its task.
    pub fn overtaken(
        &self,
        start: &Event,
        stored: impl Fn(&str) -> Option<StoredTask>,
    ) -> Vec<Event> {
        let release = |(id, claim): (&String, &Claim)| {
            let task = stored(id).filter(|task| claim.is_overtaken_by(task))?;
            let actor = Some(Holder::Person { name: task.assignee.unwrap_or_default() });
            let release = TaskMove { actor, from_outside: true, ..TaskMove::of(id) };
            Some(Event::new(&start.session_id, start.moment_before()?, Kind::TaskRelease(release)))
        };
        let is_due =
            |it: &Claim| start.kind == Kind::TurnStart && it.worktree == start.place.worktree;
        self.held_by(&start.session_id).filter(|(_, it)| is_due(it)).filter_map(release).collect()
    }
}
