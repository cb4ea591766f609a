//! Tells a session when git or an editor has taken one of its claims away, or brought it back.

use cub_proto::Result;
use cub_proto::v1::{Caller, TaskStatus};
use jiff::{SignedDuration, Timestamp};

use super::event::{Event, Kind};
use super::forensics::Forensics;
use crate::claims::{self, Claim, Holder};
use crate::tasks::store::FILE_NAME;
use crate::{Project, tasks};

/// So that the turn begins with the claim gone.
const JUST_BEFORE: SignedDuration = SignedDuration::from_micros(1);

/// A claim lapses only as a turn begins, so that what the agent was asked to do keeps its task.
/// It comes back with any event. The store's lock must not be held.
pub fn follow(project: &Project, like: &Event, begins_turn: bool) -> Result<()> {
    // A rebase or a bisection passes through commits from before the claim.
    let is_detached = || project.repository().is_some_and(|it| it.branch().is_none());
    let may_change = |claim: &Claim| {
        matches!(&claim.holder, Holder::Session { id: Some(id), .. } if *id == like.session_id)
            && (claim.lapsed || begins_turn && !is_detached())
    };
    let known = claims::read(project)?;
    if !known.values().any(may_change) || tasks_changed_after(project, like.timestamp) {
        return Ok(());
    }
    let backlog = tasks::backlog(project, &Caller::default(), like.timestamp)?;
    let has_changed = |id: &str, claim: &Claim| {
        may_change(claim)
            && claim.since < like.timestamp
            && claim.lapsed == claim.stands_on(backlog.tasks().get(id))
    };
    if !known.iter().any(|(id, claim)| has_changed(id, claim)) {
        return Ok(());
    }
    claims::edit(project, |claims| {
        let mut events = Vec::new();
        for (id, claim) in claims.iter_mut().filter(|(id, claim)| has_changed(id, claim)) {
            claim.lapsed = !claim.lapsed;
            let (task_id, now) = (id.clone(), like.timestamp);
            let taken = backlog.get(id).is_some_and(|task| {
                matches!(task.status, TaskStatus::Closed | TaskStatus::InProgress)
            });
            let (at, kind) = if claim.lapsed {
                (now.checked_sub(JUST_BEFORE).unwrap_or(now), Kind::ClaimLapse { task_id, taken })
            } else {
                (now, Kind::ClaimReturn { task_id })
            };
            events.push(Event::new(&like.session_id, at, kind));
        }
        Forensics::of(project, &like.session_id).append(&events)
    })?
}

/// The file then says nothing of that moment, as when the event comes from the spool.
fn tasks_changed_after(project: &Project, at: Timestamp) -> bool {
    let modified = project.path(FILE_NAME).metadata().and_then(|file| file.modified());
    modified.ok().and_then(|modified| Timestamp::try_from(modified).ok()) > Some(at)
}
