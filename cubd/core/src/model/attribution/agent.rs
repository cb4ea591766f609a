//! One agent's history: the tasks that it held, and which of them it worked for when.

use jiff::Timestamp;

/// Its time is cut into spans at each claim, close, release and edge of a turn.
pub struct Agent<'a> {
    spans: Vec<Span<'a>>,
    /// Latest last.
    held: Vec<&'a str>,
    /// The task closed in this turn, until the next claim, and whether anyone had claimed it.
    closed: Option<(&'a str, bool)>,
    /// The first span since the last claim, close or release.
    stretch: usize,
    /// The span with which this turn, or the wait after it, began.
    turn: usize,
}

struct Span<'a> {
    from: Timestamp,
    task: Option<&'a str>,
    begins_turn: bool,
}

impl Default for Agent<'_> {
    fn default() -> Self {
        let spans = vec![Span { from: Timestamp::MIN, task: None, begins_turn: true }];
        Self { spans, held: Vec::new(), closed: None, stretch: 0, turn: 0 }
    }
}

impl<'a> Agent<'a> {
    pub fn holds(&self, task: &str) -> bool {
        self.held.contains(&task)
    }

    pub fn holds_any(&self) -> bool {
        !self.held.is_empty()
    }

    /// Begins or ends a turn. A claim that comes later, as one that the user types does, reaches back
    /// only to here. At an end what was just closed stays so, since a hook can make the agent go on.
    pub fn cross(&mut self, (at, begins_turn): (Timestamp, bool)) {
        self.closed.take_if(|_| begins_turn);
        self.turn = self.spans.len();
        self.add_span(at, true);
    }

    pub fn claim(&mut self, at: Timestamp, task: &'a str) {
        for span in &mut self.spans[self.turn.max(self.stretch)..] {
            span.task.get_or_insert(task);
        }
        self.held.push(task);
        self.closed = None;
        self.cut(at);
    }

    /// Gives the task the stretch that this close ends. If the agent did not hold it, that reaches
    /// back to the turn of `since`, and takes nothing from a task that an earlier turn closed.
    pub fn close(&mut self, at: Timestamp, task: &'a str, since: Timestamp, was_claimed: bool) {
        let is_held = self.holds(task);
        for (place, span) in self.spans.iter_mut().enumerate().skip(self.stretch).rev() {
            if is_held || place >= self.turn || span.task.is_none() {
                span.task = Some(task);
            }
            if !is_held && span.begins_turn && span.from <= since {
                break;
            }
        }
        self.let_go(at, task, Some(is_held || was_claimed));
    }

    /// `closed` says whether the task was closed by this session, and if so whether it was claimed.
    pub fn let_go(&mut self, at: Timestamp, task: &'a str, closed: Option<bool>) {
        self.held.retain(|other| *other != task);
        // The commit and the last words are for the real work, not for a duplicate closed with it.
        if let Some(was_claimed) = closed
            && (was_claimed || self.closed.is_none_or(|(_, earlier)| !earlier))
        {
            self.closed = Some((task, was_claimed));
        }
        self.cut(at);
    }

    fn cut(&mut self, at: Timestamp) {
        self.stretch = self.spans.len();
        self.add_span(at, false);
    }

    fn add_span(&mut self, from: Timestamp, begins_turn: bool) {
        let task = self.held.last().copied().or(self.closed.map(|(task, _)| task));
        self.spans.push(Span { from, task, begins_turn });
    }

    pub fn task_at(&self, at: Timestamp) -> Option<&'a str> {
        self.spans[self.spans.partition_point(|span| span.from <= at) - 1].task
    }
}
