//! Which task each of a session's agents was working for at any moment.

use std::collections::HashMap;
use std::ops::Range;

use jiff::Timestamp;

use super::lane::Lane;
use crate::cost::transcript::Transcript;
use crate::sessions::event::{Delivery, Event, Kind, TaskMove};

/// A subagent's id, or `None` for the main agent.
pub type Agent<'a> = Option<&'a str>;

/// Subagents nest only a few deep, and a made-up transcript could name a cycle.
const DEEPEST_SUBAGENT: usize = 16;

pub struct Timeline<'a> {
    lanes: HashMap<Agent<'a>, Lane<'a>>,
    /// Where work on no task goes, from when on.
    charged: Lane<'a>,
    /// The entry whose end is the last of those spans.
    charge_ended: Option<&'a str>,
    /// The turns that the session spent on a task which it closed under someone else's claim.
    unclaimed: Vec<(Range<Timestamp>, &'a str)>,
    /// When each subagent was given work, in order.
    launches: HashMap<&'a str, Vec<Timestamp>>,
    transcript: &'a Transcript,
    /// When each turn began, in order.
    pub turns: Vec<Timestamp>,
    /// Each claim, close and release, with the agent behind it.
    pub moves: Vec<(Agent<'a>, &'a Event)>,
}

impl<'a> Timeline<'a> {
    /// `events` are in order of time.
    pub fn new(events: &'a [Event], transcript: &'a Transcript) -> Self {
        let begins = events.iter().filter(|event| event.begins_turn()).map(|event| event.timestamp);
        let mut turns: Vec<Timestamp> = begins.chain(transcript.turns.values().copied()).collect();
        turns.sort();
        let mut timeline = Self {
            lanes: HashMap::new(),
            charged: Lane::default(),
            charge_ended: None,
            unclaimed: unclaimed(events, &turns),
            launches: launches(events, transcript),
            transcript,
            turns,
            moves: with_agents(events),
        };
        let ends = events.iter().filter(|event| event.kind == Kind::TurnEnd);
        let mut edges: Vec<_> = ends.map(|event| (event.timestamp, false)).collect();
        edges.extend(timeline.turns.iter().map(|&turn| (turn, true)));
        edges.sort();
        let mut edges = edges.into_iter().peekable();
        for (agent, event) in timeline.moves.clone() {
            while let Some(edge) = edges.next_if(|&(at, _)| at <= event.timestamp) {
                timeline.cross(edge);
            }
            timeline.follow(agent, event);
        }
        edges.for_each(|edge| timeline.cross(edge));
        timeline
    }

    fn cross(&mut self, (at, begins_turn): (Timestamp, bool)) {
        let main = self.lane(None);
        if begins_turn { main.begin_turn(at) } else { main.end_turn(at) }
    }

    fn lane(&mut self, agent: Agent<'a>) -> &mut Lane<'a> {
        self.lanes.entry(agent).or_default()
    }

    fn follow(&mut self, agent: Agent<'a>, event: &'a Event) {
        let at = event.timestamp;
        let mut let_go = |task: &'a TaskMove, closed| {
            self.lanes
                .values_mut()
                .map(|lane| lane.let_go(at, &task.task_id, closed))
                .filter(|&held| held)
                .count()
                > 0
        };
        match &event.kind {
            Kind::TaskClaim(task) => {
                let_go(task, false);
                self.lane(agent).claim(at, &task.task_id);
                self.charge(at, at, None);
            }
            Kind::TaskClose(task) if !task.from_outside => {
                let was_held = let_go(task, true);
                let lane = self.lane(agent);
                // Closing an epic or a duplicate on the way does not take over the work in hand.
                let is_idle = agent.is_none() && lane.just_closed.is_none();
                if lane.in_hand().next().is_none() && (was_held || is_idle) {
                    lane.just_closed = Some(&task.task_id);
                    lane.note(at);
                }
            }
            Kind::TaskClose(task) | Kind::TaskRelease(task) => _ = let_go(task, false),
            Kind::ClaimLapse { task_id, .. } | Kind::ClaimReturn { task_id } => {
                let is_away = matches!(event.kind, Kind::ClaimLapse { .. });
                self.lanes.values_mut().for_each(|lane| lane.set_away(at, task_id, is_away));
            }
            Kind::TaskCharge(task) => {
                self.take_up_again(&task.task_id);
                let turn = self.turns.iter().copied().rfind(|&turn| turn <= at);
                self.charge(at, turn.unwrap_or(at), Some(&task.task_id));
            }
            Kind::ChargeEnd(Delivery { entry_id, .. }) => {
                self.take_up_again(entry_id);
                if self.charged.task_at(at) == Some(entry_id)
                    && let Some(&next_turn) = self.turns.iter().find(|&&turn| turn > at)
                {
                    self.charge(at, next_turn, None);
                    self.charge_ended = Some(entry_id);
                }
            }
            _ => {}
        }
    }

    /// The turns between two steps of a plan went into reviewing it.
    fn take_up_again(&mut self, entry: &str) {
        if self.charge_ended.take_if(|ended| *ended == entry).is_some() {
            self.charged.spans.pop();
        }
    }

    /// What is said `at` some time replaces an end that was set for later, and nothing earlier.
    fn charge(&mut self, at: Timestamp, from: Timestamp, entry: Option<&'a str>) {
        self.charge_ended = None;
        let spans = &mut self.charged.spans;
        spans.truncate(spans.partition_point(|(from, _)| *from <= at));
        spans.push((spans.last().map_or(from, |(last, _)| from.max(*last)), entry));
    }

    /// The task that what `agent` did at `at` belongs to.
    pub fn task_at(&self, agent: Agent<'a>, at: Timestamp) -> Option<&'a str> {
        // A subagent does the job it was given, even if its parent has moved on meanwhile.
        let inherited = |when: &dyn Fn(&str, Timestamp) -> Timestamp| {
            let (mut agent, mut at) = (agent, at);
            for _ in 0..DEEPEST_SUBAGENT {
                if let Some(task) = self.lanes.get(&agent).and_then(|lane| lane.task_at(at)) {
                    return Some(task);
                }
                let subagent = agent?;
                at = when(subagent, at);
                agent = self
                    .transcript
                    .subagents
                    .get(subagent)
                    .and_then(|known| known.parent.as_deref());
            }
            None
        };
        let launched = |subagent: &str, at| {
            self.launches
                .get(subagent)
                .and_then(|times| times.iter().copied().rfind(|&time| time <= at))
                .unwrap_or(at)
        };
        let unclaimed = || self.unclaimed.iter().find(|(stretch, _)| stretch.contains(&at));
        inherited(&launched)
            .or_else(|| inherited(&|_, at| at))
            .or_else(|| self.charged.task_at(at))
            .or_else(|| unclaimed().map(|(_, task)| *task))
    }

    /// Whether some agent holds the task at the end.
    pub fn is_held(&self, task: &str) -> bool {
        self.lanes.values().any(|lane| lane.in_hand().any(|held| held == task))
    }
}

/// Those are the turn of the close, and each before it whose prompt named the task.
fn unclaimed<'a>(events: &'a [Event], turns: &[Timestamp]) -> Vec<(Range<Timestamp>, &'a str)> {
    let mut stretches = Vec::new();
    for close in events {
        let Kind::TaskClose(TaskMove { task_id, anothers_since: Some(since), .. }) = &close.kind
        else {
            continue;
        };
        let names_it = |event: &&Event| {
            matches!(&event.kind, Kind::TaskMention { task_id: named } if named == task_id)
                && (*since..close.timestamp).contains(&event.timestamp)
        };
        for event in events.iter().filter(names_it).chain([close]) {
            let next = turns.partition_point(|&turn| turn <= event.timestamp);
            let end = turns.get(next).map_or(close.timestamp, |&turn| turn.min(close.timestamp));
            stretches.extend(turns[..next].last().map(|&start| (start..end, &**task_id)));
        }
    }
    stretches
}

fn launches<'a>(
    events: &'a [Event],
    transcript: &'a Transcript,
) -> HashMap<&'a str, Vec<Timestamp>> {
    let hooked = events.iter().filter(|event| event.kind == Kind::SubagentStart);
    let hooked = hooked.filter_map(|event| Some((event.agent_id.as_deref()?, event.timestamp)));
    let written = transcript
        .subagents
        .iter()
        .filter_map(|(id, subagent)| Some((id.as_str(), subagent.started?)));
    let mut launches = HashMap::<&str, Vec<Timestamp>>::new();
    for (subagent, at) in hooked.chain(written) {
        launches.entry(subagent).or_default().push(at);
    }
    launches.values_mut().for_each(|times| times.sort());
    launches
}

/// The events that move tasks, each with its agent.
fn with_agents(events: &[Event]) -> Vec<(Agent<'_>, &Event)> {
    let mut bound = HashMap::new();
    for event in events {
        if let Kind::TaskBind { task_id, of, named } = &event.kind {
            let binding = (event.agent_id.as_deref(), *named);
            let known = bound.entry((task_id.as_str(), *of)).or_insert(binding);
            if *named && !known.1 {
                *known = binding;
            }
        }
    }
    let binding = |event: &Event| {
        let known =
            event.task_move().and_then(|task| bound.get(&(task.task_id.as_str(), event.timestamp)));
        known.copied()
    };
    let mut moves = Vec::new();
    let mut closer = HashMap::new();
    let mut next_moves = HashMap::<&str, &Kind>::new();
    for event in events.iter().rev() {
        if let Some(TaskMove { task_id, .. }) = event.task_move() {
            next_moves.insert(task_id, &event.kind);
        }
        let (agent, named) = binding(event).unwrap_or((event.agent_id.as_deref(), true));
        match &event.kind {
            Kind::TaskClose(task) if named && agent.is_some() => {
                _ = closer.insert(&task.task_id, agent)
            }
            // Two subagents that ran `claim --next` at once cannot be told apart until they close.
            Kind::TaskClaim(task) => {
                let closed_by = closer.remove(&task.task_id).filter(|_| !named && agent.is_some());
                moves.push((closed_by.unwrap_or(agent), event));
                continue;
            }
            Kind::ClaimReturn { task_id } => _ = next_moves.insert(task_id, &event.kind),
            // A claim that never came back was discarded by accident, if the work went on.
            Kind::ClaimLapse { task_id, taken: false }
                if matches!(
                    next_moves.get(&**task_id),
                    Some(Kind::TaskClaim(_) | Kind::TaskClose(_))
                ) =>
            {
                continue;
            }
            Kind::TaskClose(_)
            | Kind::ClaimLapse { .. }
            | Kind::TaskRelease(_)
            | Kind::TaskCharge(_)
            | Kind::ChargeEnd(_) => {}
            _ => continue,
        }
        moves.push((agent, event));
    }
    moves.reverse();
    moves
}
