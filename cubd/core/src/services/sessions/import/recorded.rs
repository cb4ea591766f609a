//! The conversations whose cost the ledger has, though the journal has no session for them: those
//! of runs and plans, and of a clone that was here before.

use std::collections::{BTreeMap, HashMap, HashSet};

use cub_proto::Result;
use jiff::{SignedDuration, Timestamp};

use crate::model::cost::Usd;
use crate::model::cost::transcript::{Call, Transcript};
use crate::model::ledger::{Attempt, read_time};
use crate::model::tally::Tally;
use crate::store::journal::Journal;
use crate::store::ledger::tracked_where;
use crate::store::runs::RunFolder;

/// The Python cub's times are not exact.
const SLACK: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
pub struct Recorded {
    /// By conversation, when each attempt began, with its end and its tokens.
    attempts: HashMap<String, BTreeMap<Timestamp, (Timestamp, u64)>>,
    /// When a run's agents were at work. An attempt names only the last of its conversations, if any.
    spans: Vec<(Timestamp, Timestamp)>,
}

impl Recorded {
    pub fn in_ledger(journal: &Journal) -> Result<Self> {
        let mut recorded = Self::default();
        for entry in tracked_where(journal.project, |row| row.tokens > 0 || row.cost > Usd::ZERO) {
            entry.attempts.iter().for_each(|attempt| recorded.add(attempt, false));
            if entry.attempts.is_empty() {
                let span = read_time(&entry.started_at).zip(read_time(&entry.completed_at));
                recorded.spans.extend(span);
            }
        }
        let sessions: HashSet<_> = journal.session_ids("")?.into_iter().map(|it| it.0).collect();
        for key in journal.attempt_keys(None)?.iter().filter(|it| !sessions.contains(&it.source)) {
            let is_live = key.running.iter().any(|(worktree, run)| {
                journal.store_in(worktree).is_some_and(|it| RunFolder::in_store(it, run).is_live())
            });
            let attempt = journal.attempt(key)?.and_then(|it| it.update.attempt);
            attempt.iter().for_each(|attempt| recorded.add(attempt, is_live));
        }
        Ok(recorded)
    }

    fn add(&mut self, attempt: &Attempt, is_live: bool) {
        if attempt.tokens.total() == 0 && attempt.cost_usd == 0.0 && !is_live {
            return;
        }
        let end = if is_live { Some(Timestamp::MAX) } else { read_time(&attempt.completed_at) };
        let span = read_time(&attempt.started_at).zip(end);
        if let Some(id) = &attempt.session_id {
            // One that does not say when or how much may have had all of the calls.
            let (from, to) = span
                .filter(|_| attempt.tokens.total() > 0)
                .unwrap_or((Timestamp::MIN, Timestamp::MAX));
            let attempts = self.attempts.entry(id.clone()).or_default();
            attempts.insert(from, (to, attempt.tokens.total()));
        }
        self.spans.extend(span.filter(|_| !attempt.is_by_session()));
    }

    /// Takes out of a conversation that is recorded the calls that are not: those from before hooks
    /// saw it resumed, or outside its attempts if the journal never `watched` it.
    pub fn split_off_rest(
        &self,
        id: &str,
        watched: Option<&Tally>,
        transcript: &mut Transcript,
    ) -> Transcript {
        let (none, attempts) = (BTreeMap::new(), self.attempts.get(id));
        let until = watched.map_or(attempts.map(|_| Timestamp::MAX), |tally| tally.resumed_at);
        let attempts = attempts.unwrap_or(&none);
        let is_rest = |call: &Call| {
            Some(call.at) <= until && attempts.range(..=call.at).all(|(_, (to, _))| *to < call.at)
        };
        let others = transcript.calls.values().filter(|call| !is_rest(call));
        // If the attempts have more than the calls in their time, nothing says which others they have.
        let adds_up = others.map(|call| call.tokens.total()).fold(0, u64::saturating_add)
            >= attempts.values().map(|(_, tokens)| *tokens).fold(0, u64::saturating_add);
        let calls = transcript.calls.extract_if(.., |_, call| adds_up && is_rest(call)).collect();
        Transcript { calls, cursors: transcript.cursors.clone(), ..Transcript::default() }
    }

    pub fn has(&self, id: &str, transcript: &Transcript) -> bool {
        let times = || transcript.calls.values().map(|call| call.at);
        let is_within = |(first, last): (Timestamp, Timestamp)| {
            self.spans.iter().any(|&(from, to)| {
                from.duration_since(first) < SLACK && last.duration_since(to) < SLACK
            })
        };
        self.attempts.contains_key(id) || times().min().zip(times().max()).is_some_and(is_within)
    }
}
