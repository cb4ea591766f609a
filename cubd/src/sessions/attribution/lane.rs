//! One agent's history: the tasks that it held, and which of them it worked for when.

use jiff::Timestamp;

#[derive(Default)]
pub struct Lane<'a> {
    /// From when on it worked for which task. Before the first, it worked for `at_first`.
    pub spans: Vec<(Timestamp, Option<&'a str>)>,
    at_first: Option<&'a str>,
    /// Latest last.
    held: Vec<&'a str>,
    /// Those of them whose claims have lapsed.
    away: Vec<&'a str>,
    /// The task closed last in this turn, until the next claim.
    pub just_closed: Option<&'a str>,
    /// The span with which this turn, or the wait after it, began.
    turn: Option<usize>,
    claimed_in_turn: bool,
}

impl<'a> Lane<'a> {
    pub fn note(&mut self, at: Timestamp) {
        let task = self.just_closed.or(self.in_hand().next_back());
        self.spans.push((at, task));
    }

    pub fn in_hand(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.held.iter().copied().filter(|task| !self.away.contains(task))
    }

    pub fn begin_turn(&mut self, at: Timestamp) {
        self.just_closed = None;
        self.end_turn(at);
    }

    /// A claim that comes later, as one that the user types does, reaches back only to here. What
    /// was just closed stays so, since another hook can make the agent go on.
    pub fn end_turn(&mut self, at: Timestamp) {
        self.claimed_in_turn = false;
        self.turn = Some(self.spans.len());
        self.note(at);
    }

    pub fn claim(&mut self, at: Timestamp, task: &'a str) {
        self.open_turn_with(task);
        self.held.push(task);
        self.just_closed = None;
        self.note(at);
    }

    fn open_turn_with(&mut self, task: &'a str) {
        if !std::mem::replace(&mut self.claimed_in_turn, true) {
            let opening = self.turn.map_or(&mut self.at_first, |turn| &mut self.spans[turn].1);
            opening.get_or_insert(task);
        }
    }

    /// The task keeps its place, so it comes back beneath any that was claimed since.
    pub fn set_away(&mut self, at: Timestamp, task: &'a str, is_away: bool) {
        if self.held.contains(&task) {
            self.away.retain(|other| *other != task);
            if is_away {
                self.away.push(task)
            } else {
                self.open_turn_with(task)
            }
            self.note(at);
        }
    }

    /// Returns whether it held the task.
    pub fn let_go(&mut self, at: Timestamp, task: &'a str, closed: bool) -> bool {
        let held = self.held.contains(&task);
        if held {
            self.held.retain(|other| *other != task);
            self.away.retain(|other| *other != task);
            self.just_closed = closed.then_some(task).or(self.just_closed);
            self.note(at);
        }
        held
    }

    pub fn task_at(&self, at: Timestamp) -> Option<&'a str> {
        let begun = self.spans.partition_point(|(from, _)| *from <= at);
        begun.checked_sub(1).map_or(self.at_first, |last| self.spans[last].1)
    }
}
