//! Tells a session when git or an editor has taken one of its claims away, or brought it back.

use cub_proto::Result;
use cub_proto::v1::Caller;
use jiff::{SignedDuration, Timestamp};

use super::event::{Event, Kind, TaskMove};
use super::forensics::Forensics;
use crate::claims::{self, Claim, Holder};
use crate::tasks::store::FILE_NAME;
use crate::{Project, tasks};

/// So that the turn begins with the claim gone.
const JUST_BEFORE: SignedDuration = SignedDuration::from_micros(1);

/// A claim lapses only as a turn begins, so that what the agent was asked to do keeps its task.
/// It comes back with any event. The store's lock must not be held.
pub fn follow(project: &Project, like: &Event, begins_turn: bool) -> Result<()> {
    let may_change = |claim: &Claim| {
        matches!(&claim.holder, Holder::Session { id: Some(id), .. } if *id == like.session_id)
            && (claim.lapsed || begins_turn)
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
            let task = TaskMove { from_outside: true, ..TaskMove::of(&backlog, id) };
            let event = |at, kind| Event::new(&like.session_id, at, kind);
            events.push(match &claim.holder {
                Holder::Session { agent, .. } if !claim.lapsed => Event {
                    agent_id: agent.clone(),
                    ..event(like.timestamp, Kind::TaskClaim(task))
                },
                _ => event(
                    like.timestamp.checked_sub(JUST_BEFORE).unwrap_or(claim.since),
                    Kind::TaskRelease(TaskMove { lapsed: true, ..task }),
                ),
            });
        }
        Forensics::of(project, &like.session_id).append(&events)
    })?
}

/// The file then says nothing of that moment, as when the event comes from the spool.
fn tasks_changed_after(project: &Project, at: Timestamp) -> bool {
    let modified = project.path(FILE_NAME).metadata().and_then(|file| file.modified());
    modified.ok().and_then(|modified| Timestamp::try_from(modified).ok()) > Some(at)
}
