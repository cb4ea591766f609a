//! The conversations whose cost the ledger has, though the journal has no session for them: those
//! of runs and plans, and of a clone that was here before.

use std::collections::HashSet;

use cub_proto::Result;
use jiff::{SignedDuration, Timestamp};

use crate::model::cost::Usd;
use crate::model::cost::transcript::Transcript;
use crate::model::ledger::{Attempt, read_time};
use crate::store::journal::Journal;
use crate::store::ledger::tracked_where;
use crate::store::runs::RunFolder;

/// The Python cub's times are not exact.
const SLACK: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
pub struct Recorded {
    ids: HashSet<String>,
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
        self.ids.extend(attempt.session_id.clone());
        if !attempt.is_by_session() {
            let end = if is_live { Some(Timestamp::MAX) } else { read_time(&attempt.completed_at) };
            self.spans.extend(read_time(&attempt.started_at).zip(end));
        }
    }

    pub fn has(&self, id: &str, transcript: &Transcript) -> bool {
        let times = || transcript.calls.values().map(|call| call.at);
        let is_within = |(first, last): (Timestamp, Timestamp)| {
            self.spans.iter().any(|&(from, to)| {
                from.duration_since(first) < SLACK && last.duration_since(to) < SLACK
            })
        };
        self.ids.contains(id) || times().min().zip(times().max()).is_some_and(is_within)
    }
}
