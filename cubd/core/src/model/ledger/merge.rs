//! Joining the work that two branches recorded in one entry.

use super::entry::{Attempt, Entry, read_time};
use super::update::add_new;
use crate::base::Order;

impl Entry {
    /// Adds the attempts, files, commits and history of `minor` to an entry that has those of
    /// `major`, the side that was closed or reopened last, and adds up the totals again.
    pub fn unite(&mut self, base: Option<&Self>, major: &Self, minor: Self) {
        if major.decided_at().is_some() && self.is_finished() != major.is_finished() {
            self.outcome.clone_from(&major.outcome);
        }
        for attempt in &minor.attempts {
            let before = base.and_then(|base| base.version_of(attempt));
            // A run that was killed after its push knows less than the machine that closed its task.
            let progress = |it: &Attempt| (it.tokens.total(), !it.was_stopped());
            let is_behind = |it: &Attempt| Some(it) == before || progress(it) < progress(attempt);
            if self.version_of(attempt).is_none_or(is_behind) {
                self.put_attempt(attempt.clone(), &minor.commits_of(attempt));
            }
        }
        self.number_attempts_by_start();
        let mut added = minor;
        if let Some(base) = base {
            added.files_changed.retain(|file| !base.files_changed.contains(file));
            added.commits.retain(|commit| !base.commits.contains(commit));
        }
        add_new(&mut self.files_changed, &added.files_changed, String::as_str);
        add_new(&mut self.commits, &added.commits, |commit| &commit.hash);
        added.state_history.retain(|change| !self.state_history.contains(change));
        self.state_history.append(&mut added.state_history);
        self.state_history.order_by_key(|change| read_time(&change.at));
    }
}
