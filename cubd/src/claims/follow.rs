//! Makes claims follow the sessions that hold them, so that no agent has to remember a heartbeat.

use cub_proto::Result;
use cub_proto::v1::{HookEvent, HookEventKind};
use jiff::{SignedDuration, Timestamp};

use super::{Claim, Claims, Holder};
use crate::Project;

/// Events come in bursts, and a claim lasts for hours.
const SEEN_LATELY: SignedDuration = SignedDuration::from_secs(1);
/// `/clear` ends one session and starts the next at once. A longer gap is a reused process id.
const HANDOVER: SignedDuration = SignedDuration::from_mins(1);

/// A hook event, with the claims that it was found to have made, by task and time.
pub struct Sighting<'a> {
    pub event: &'a HookEvent,
    pub at: Timestamp,
    pub made: Vec<(String, Timestamp)>,
}

/// A claim that passed to the event's session from the one before it.
#[derive(Debug, PartialEq, Eq)]
pub struct Inherited {
    pub task_id: String,
    pub from_session: String,
}

/// Updates the claims of the event's session. It takes the store's lock only to change one.
pub fn follow(project: &Project, sighting: &Sighting) -> Result<Vec<Inherited>> {
    let known = super::read(project)?;
    let mut followed = Claims::clone(&known);
    sighting.update(&mut followed);
    if followed == *known {
        return Ok(Vec::new());
    }
    super::edit(project, |claims| sighting.update(claims))
}

impl Sighting<'_> {
    fn update(&self, claims: &mut Claims) -> Vec<Inherited> {
        let mut inherited = Vec::new();
        for (task_id, claim) in claims {
            let is_made_here =
                self.made.iter().any(|(made, at)| made == task_id && *at == claim.since);
            match &claim.holder {
                Holder::Run { .. } => continue,
                _ if is_made_here => {
                    claim.holder =
                        self.holder(Some(self.event.agent_id.clone()).filter(|id| !id.is_empty()))
                }
                Holder::Session { id: Some(id), .. } if *id == self.event.session_id => {}
                Holder::Session { id: Some(id), pid, .. } if self.succeeds(claim, *pid) => {
                    // The new session is told of a lapse at its first prompt.
                    claim.lapsed = false;
                    inherited
                        .push(Inherited { task_id: task_id.clone(), from_session: id.clone() });
                    claim.holder = self.holder(None);
                }
                _ => continue,
            }
            self.keep_alive(claim);
        }
        inherited
    }

    fn holder(&self, agent: Option<String>) -> Holder {
        Holder::Session {
            harness: self.event.harness.clone(),
            id: Some(self.event.session_id.clone()),
            agent,
            pid: self.pid(),
        }
    }

    fn pid(&self) -> Option<u32> {
        Some(self.event.harness_pid).filter(|&pid| pid != 0)
    }

    /// Whether the process that held the claim goes on under a new session id.
    fn succeeds(&self, claim: &Claim, pid: Option<u32>) -> bool {
        let left_long_ago = claim.ended
            && claim.last_seen.is_some_and(|seen| self.at.duration_since(seen) > HANDOVER);
        self.event.kind() == HookEventKind::SessionStart
            && matches!(self.event.cause.as_str(), "clear" | "fork")
            && pid.is_some_and(|pid| Some(pid) == self.pid())
            && claim.since <= self.at
            && !left_long_ago
    }

    fn keep_alive(&self, claim: &mut Claim) {
        // An event from the spool can be older than what is known.
        if self.at < claim.last_seen.unwrap_or(claim.since) {
            return;
        }
        let ended = self.event.kind() == HookEventKind::SessionEnd;
        if ended != claim.ended
            || claim.last_seen.is_none_or(|seen| self.at.duration_since(seen) >= SEEN_LATELY)
        {
            (claim.ended, claim.last_seen) = (ended, Some(self.at));
        }
        if let Holder::Session { pid, .. } = &mut claim.holder {
            *pid = self.pid().or(*pid);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn held_by_one() -> Claims {
        let holder = Holder::Session {
            harness: "claude".into(),
            id: Some("one".into()),
            agent: None,
            pid: Some(7),
        };
        Claims::from([("a".to_owned(), Claim::new(holder, at(0)))])
    }

    fn see(
        claims: &mut Claims,
        second: i64,
        session: &str,
        kind: HookEventKind,
        cause: &str,
        pid: u32,
    ) -> usize {
        let event = HookEvent {
            session_id: session.into(),
            kind: kind.into(),
            cause: cause.into(),
            harness_pid: pid,
            ..HookEvent::default()
        };
        Sighting { event: &event, at: at(second), made: Vec::new() }.update(claims).len()
    }

    #[test]
    fn a_late_end_does_not_undo_a_resume() {
        let mut claims = held_by_one();
        see(&mut claims, 20, "one", HookEventKind::SessionStart, "resume", 8);
        see(&mut claims, 10, "one", HookEventKind::SessionEnd, "other", 7);
        assert_eq!((claims["a"].ended, claims["a"].last_seen), (false, Some(at(20))));
    }

    #[test]
    fn only_the_same_process_inherits() {
        let mut claims = held_by_one();
        see(&mut claims, 10, "one", HookEventKind::SessionEnd, "clear", 7);
        assert_eq!(see(&mut claims, 11, "two", HookEventKind::SessionStart, "clear", 8), 0);
        assert_eq!(see(&mut claims, 11, "two", HookEventKind::SessionStart, "startup", 7), 0);
        assert_eq!(see(&mut claims, 999, "two", HookEventKind::SessionStart, "clear", 7), 0);
        assert_eq!(see(&mut claims, 11, "two", HookEventKind::SessionStart, "clear", 7), 1);
        assert!(!claims["a"].ended);
    }
}
