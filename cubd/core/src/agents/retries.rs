//! Follows a harness that retries a call by itself, which some do for hours.

use jiff::{SignedDuration, Timestamp};

use super::{Fault, FaultKind};

/// Ending a session loses its conversation, so a short outage is left to the harness.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// The retries that a harness has announced since it last did anything else.
#[derive(Default)]
pub(super) struct Retries(Option<(Timestamp, Fault)>);

impl Retries {
    /// Takes in what one record announced, and returns whether to give the session up. The clock
    /// alone cannot tell that: a retry that works may be followed by a long silence.
    pub fn note(&mut self, retry: Option<Fault>, now: Timestamp) -> bool {
        let since = self.0.take().map_or(now, |(since, _)| since);
        let Some(fault) = retry.filter(|it| it.kind != FaultKind::Other) else { return false };
        let next_try = fault.resets_at.unwrap_or(now);
        self.0 = Some((since, fault));
        next_try.duration_since(since) > PATIENCE
    }

    pub fn cause(&self) -> Option<Fault> {
        self.0.as_ref().map(|(_, fault)| fault.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unbroken_retries_or_a_long_sleep_exhaust_our_patience() {
        let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
        let until = |minute: Option<i64>| {
            Some(Fault { resets_at: minute.map(at), ..Fault::new(FaultKind::Unavailable, "") })
        };
        let mut retries = Retries::default();
        assert!(!retries.note(until(None), at(0)) && !retries.note(until(Some(5)), at(4)));
        assert!(retries.note(until(None), at(6)));
        assert!(!retries.note(None, at(7)) && retries.cause().is_none());
        assert!(!retries.note(until(None), at(20)));
        assert!(Retries::default().note(until(Some(6)), at(0)));
    }
}
