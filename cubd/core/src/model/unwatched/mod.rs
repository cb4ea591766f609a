//! A conversation that no hook watched, added up from its transcript and from git's commits.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use jiff::{SignedDuration, Timestamp};

use super::cost::Prices;
use super::cost::transcript::Transcript;
use super::event::{Event, GitCommit, Kind, TaskMove, words};
use super::tally::{Outline, Tally};
use crate::base::Order;

/// Not every transcript marks its turns, so a pause this long is taken for a wait for a prompt.
const PAUSE: SignedDuration = SignedDuration::from_mins(10);
/// A command can wait for its approval overnight.
const LATEST_COMMIT: SignedDuration = SignedDuration::from_hours(24);
/// An old Codex notes a command only once it has run.
const EARLIEST_COMMIT: SignedDuration = SignedDuration::from_mins(10);
/// A local server may number its answers afresh at each start.
const SHORTEST_UNIQUE_ID: usize = 20;

/// A commit whose subject names a task.
#[derive(Clone)]
pub struct TaskCommit {
    pub task: TaskMove,
    pub commit: GitCommit,
}

/// The calls that some conversation has been charged with. A resumed one may repeat them.
#[derive(Default)]
pub struct Counted(foldhash::HashSet<u64>);

impl Counted {
    /// Marks the calls that count elsewhere, and returns from when to when those are. `before`
    /// is what it returned at an earlier import, whose other conversations may be gone by now.
    pub fn take(
        &mut self,
        transcript: &mut Transcript,
        before: Option<(Timestamp, Timestamp)>,
    ) -> Option<(Timestamp, Timestamp)> {
        let mut copied = before;
        for (id, call) in transcript.calls.iter_mut().filter(|it| it.1.copied_from.is_none()) {
            let was_copied = before.is_some_and(|(from, to)| (from..=to).contains(&call.at));
            let key = (id, (id.len() < SHORTEST_UNIQUE_ID).then_some(call.at));
            if was_copied || !self.0.insert(FixedState::default().hash_one(key)) {
                call.copied_from = Some(String::new());
                let (from, to) = copied.unwrap_or((call.at, call.at));
                copied = Some((from.min(call.at), to.max(call.at)));
            }
        }
        copied
    }
}

/// Imported conversations whose transcripts are gone: when each ended, by the time of its first call.
#[derive(Default)]
pub struct Deleted(BTreeMap<Timestamp, Timestamp>);

impl Deleted {
    pub fn add(&mut self, tally: &Tally) {
        self.0.extend(tally.started_at.zip(tally.last_seen_at).filter(|_| tally.unwatched));
    }

    /// From when to when a conversation that began after their import repeats them.
    pub fn copied_into(&self, transcript: &Transcript) -> Option<(Timestamp, Timestamp)> {
        let spans = transcript.calls.values().filter_map(|it| Some((it.at, *self.0.get(&it.at)?)));
        spans.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))
    }
}

/// The times of the calls that are the conversation's own, in order, by subagent.
fn own_calls(transcript: &Transcript) -> BTreeMap<Option<&str>, Vec<Timestamp>> {
    let mut calls = BTreeMap::<_, Vec<_>>::new();
    for call in transcript.calls.values().filter(|call| call.copied_from.is_none()) {
        calls.entry(call.agent.as_deref()).or_default().push(call.at);
    }
    calls.values_mut().for_each(|times| times.order());
    calls
}

/// The calls up to each commit, and the rest of its turn, go to the task that it names. Each list
/// of `commits` is in order of time.
pub fn add_up(
    id: &str,
    transcript: &Transcript,
    commits: &[&[TaskCommit]],
    prices: &Prices,
) -> Tally {
    let calls = own_calls(transcript);
    let main = calls.get(&None).map_or(&[][..], Vec::as_slice);
    let pauses = main.windows(2).filter(|pair| pair[1].duration_since(pair[0]) > PAUSE);
    let mut turns = Vec::from_iter(pauses.map(|pair| pair[1]));
    let mut events = Vec::from_iter(turns.iter().map(|&at| Event::new(id, at, Kind::TurnStart)));
    turns.extend(transcript.turns.values());
    turns.order();
    for (&agent, times) in &calls {
        let mut add = |at, kind| {
            events.push(Event { agent_id: agent.map(str::to_owned), ..Event::new(id, at, kind) });
        };
        let made = made_by(agent, times[0], transcript, commits);
        let mut open = &times[..];
        for (place, &(at, found)) in made.iter().enumerate() {
            let next_turn = turns.get(turns.partition_point(|&turn| turn <= at)).copied();
            let end = match made.get(place + 1) {
                Some(&(next, _)) => next_turn.filter(|&turn| turn <= next).unwrap_or(after(at)),
                None => next_turn.unwrap_or(Timestamp::MAX),
            };
            let stretch;
            (stretch, open) = open.split_at(open.partition_point(|&call| call < end));
            let first = stretch.first().map_or(at, |&call| call.min(at));
            let last = after(stretch.last().map_or(at, |&call| call.max(at)));
            if let Some(TaskCommit { task, commit }) = found {
                add(first, Kind::TaskClaim(task.clone()));
                add(at, Kind::GitCommit(commit.clone()));
                add(last, Kind::TaskRelease(task.clone()));
            } else if agent.is_none() {
                // A later claim in this turn must not reach back over it.
                add(last, Kind::TurnEnd);
            }
        }
    }
    events.order_by_key(|event| event.timestamp);
    let tally = Outline::new(id, None, events).add_up(transcript, prices);
    Tally {
        started_at: calls.values().map(|times| times[0]).min(),
        last_event: Default::default(),
        seen_from_start: true,
        unwatched: true,
        ended: true,
        ..tally
    }
}

fn after(at: Timestamp) -> Timestamp {
    at.checked_add(SignedDuration::from_micros(1)).unwrap_or(at)
}

/// When the agent asked for each commit, with that commit if it names a task.
fn made_by<'a>(
    agent: Option<&str>,
    since: Timestamp,
    transcript: &Transcript,
    commits: &[&'a [TaskCommit]],
) -> Vec<(Timestamp, Option<&'a TaskCommit>)> {
    let mut made = Vec::new();
    for (&(at, ref by), commands) in &transcript.commit_commands {
        if by.as_deref() != agent || at < since {
            continue;
        }
        let asked: HashSet<&str> = commands.iter().flat_map(|command| words(command)).collect();
        let gap = |it: &TaskCommit| it.commit.committed_at.unwrap_or_default().duration_since(at);
        let near = commits.iter().flat_map(|&commits| {
            let from = commits.partition_point(|it| gap(it) < -EARLIEST_COMMIT);
            commits[from..].iter().take_while(|it| gap(it) < LATEST_COMMIT)
        });
        // The time alone would take in the commits of other conversations, and of teammates.
        let found = near
            .filter(|it| words(&it.commit.message).all(|word| asked.contains(word)))
            .min_by_key(|it| gap(it).abs());
        if found.is_some() || !asked.contains("--amend") {
            made.push((at, found));
        }
    }
    made
}
