//! The figures that follow from the API's counts, so that every report derives them alike.

use crate::v1::{
    InboxCounts, LedgerTotals, PlanningTotals, StateCounts, TaskAverages, TaskState, TokenCounts,
};

impl LedgerTotals {
    pub fn plans(&self) -> PlanningTotals {
        self.planning.unwrap_or_default()
    }

    /// The entries that stand for work on a task.
    pub fn tasks(&self) -> u32 {
        self.entries - self.epic_closings - self.plans().entries
    }

    pub fn unfinished(&self) -> u32 {
        self.tasks() - self.finished
    }

    pub fn task_attempts(&self) -> u32 {
        self.attempts.saturating_sub(self.plans().attempts)
    }

    pub fn averages(&self) -> TaskAverages {
        self.averages.unwrap_or_default()
    }

    /// Work that no model was seen to do is not the same as free.
    pub fn has_spend(&self) -> bool {
        self.cost_usd > 0.0 || self.tokens > 0
    }
}

impl InboxCounts {
    pub fn total(&self) -> u32 {
        self.review + self.answer + self.approval + self.help + self.landed
    }
}

impl TokenCounts {
    pub fn total(&self) -> u64 {
        let Self { input, output, cache_read, cache_write } = *self;
        [input, output, cache_read, cache_write].into_iter().fold(0, u64::saturating_add)
    }
}

impl StateCounts {
    pub fn total(&self) -> u32 {
        self.unclosed() + self.closed
    }

    pub fn unclosed(&self) -> u32 {
        self.ready + self.blocked + self.in_progress + self.on_hold
    }

    /// Counts one more task. An epic, which has no state, counts for nothing.
    pub fn add(&mut self, state: TaskState) {
        match state {
            TaskState::Ready => self.ready += 1,
            TaskState::Blocked => self.blocked += 1,
            TaskState::InProgress => self.in_progress += 1,
            TaskState::OnHold => self.on_hold += 1,
            TaskState::Closed => self.closed += 1,
            TaskState::Unspecified => {}
        }
    }
}
