//! Which task each of a session's agents was working for at any moment.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;

use super::agent::Agent;
use crate::base::Ordered;
use crate::model::cost::transcript::Transcript;
use crate::model::event::{Delivery, Event, Kind, TaskMove};

/// A subagent's id, or `None` for the main agent.
pub type AgentId<'a> = Option<&'a str>;

/// Subagents nest only a few deep, and a made-up transcript could name a cycle.
const DEEPEST_SUBAGENT: usize = 16;

pub struct Timeline<'a> {
    agents: HashMap<AgentId<'a>, Agent<'a>>,
    /// Where work on no task goes, from when on.
    charged: Vec<(Timestamp, Option<&'a str>)>,
    /// The entry whose end is the last of those.
    charge_ended: Option<&'a str>,
    /// When a prompt first named each task.
    mentions: HashMap<&'a str, Timestamp>,
    /// When each subagent was given work, in order.
    launches: HashMap<&'a str, Vec<Timestamp>>,
    transcript: &'a Transcript,
    /// When each turn began, in order.
    pub turns: Vec<Timestamp>,
    /// Each claim, close and release, with the agent behind it.
    pub moves: Vec<(AgentId<'a>, &'a Event)>,
}

impl<'a> Timeline<'a> {
    /// `events` are in order of time.
    pub fn new(events: &'a [Event], transcript: &'a Transcript) -> Self {
        let begins = events.iter().filter(|event| event.begins_turn()).map(|event| event.timestamp);
        let mut timeline = Self {
            agents: HashMap::new(),
            charged: Vec::new(),
            charge_ended: None,
            mentions: mentions(events),
            launches: launches(events, transcript),
            transcript,
            turns: begins.chain(transcript.turns.values().copied()).ordered().collect(),
            moves: with_agents(events),
        };
        let ends = events.iter().filter(|event| event.kind == Kind::TurnEnd);
        let starts = timeline.turns.iter().map(|&turn| (turn, true));
        let mut edges = ends.map(|end| (end.timestamp, false)).chain(starts).ordered().peekable();
        for (agent, event) in timeline.moves.clone() {
            while let Some(edge) = edges.next_if(|&(at, _)| at <= event.timestamp) {
                timeline.agent(None).cross(edge);
            }
            timeline.take_in(agent, event);
        }
        edges.for_each(|edge| timeline.agent(None).cross(edge));
        timeline
    }

    fn agent(&mut self, id: AgentId<'a>) -> &mut Agent<'a> {
        self.agents.entry(id).or_default()
    }

    fn let_go(&mut self, at: Timestamp, task: &'a str, closed: Option<bool>) {
        let holders = self.agents.values_mut().filter(|agent| agent.holds(task));
        holders.for_each(|holder| holder.let_go(at, task, closed));
    }

    fn close(&mut self, id: AgentId<'a>, at: Timestamp, task: &'a TaskMove) {
        let task_id = &*task.task_id;
        let own = self.agents.get(&id).filter(|agent| agent.holds_any());
        // A subagent that holds nothing works for the main agent.
        let is_busy = (own.or(self.agents.get(&None)))
            .is_some_and(|agent| agent.holds_any() && !agent.holds(task_id));
        // Closing an epic is bookkeeping, unless the agent took it on as a task.
        let is_bookkeeping = task.is_epic && own.is_none_or(|agent| !agent.holds(task_id));
        if !is_busy && !is_bookkeeping {
            let begun = [task.claimed_at, self.mentions.get(task_id).copied()];
            let since = begun.into_iter().flatten().fold(at, Timestamp::min);
            self.agent(id).close(at, task_id, since, task.claimed_at.is_some());
        }
        self.let_go(at, task_id, Some(true));
    }

    fn take_in(&mut self, id: AgentId<'a>, event: &'a Event) {
        let at = event.timestamp;
        match &event.kind {
            Kind::TaskClaim(task) => {
                self.let_go(at, &task.task_id, None);
                self.agent(id).claim(at, &task.task_id);
                self.charge(at, at, None);
            }
            Kind::TaskClose(task) if !task.from_outside => self.close(id, at, task),
            Kind::TaskClose(task) | Kind::TaskRelease(task) => self.let_go(at, &task.task_id, None),
            Kind::TaskCharge(task) => {
                self.take_up_again(&task.task_id);
                let turn = self.turns.iter().copied().rfind(|&turn| turn <= at);
                self.charge(at, turn.unwrap_or(at), Some(&task.task_id));
            }
            Kind::ChargeEnd(Delivery { entry_id, .. }) => {
                self.take_up_again(entry_id);
                if self.charged_at(at) == Some(entry_id)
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
            self.charged.pop();
        }
    }

    /// What is said `at` some time replaces an end that was set for later, and nothing earlier.
    fn charge(&mut self, at: Timestamp, from: Timestamp, entry: Option<&'a str>) {
        self.charge_ended = None;
        let spans = &mut self.charged;
        spans.truncate(spans.partition_point(|(from, _)| *from <= at));
        spans.push((spans.last().map_or(from, |(last, _)| from.max(*last)), entry));
    }

    fn charged_at(&self, at: Timestamp) -> Option<&'a str> {
        self.charged[..self.charged.partition_point(|(from, _)| *from <= at)].last()?.1
    }

    /// The task that what `agent` did at `at` belongs to.
    pub fn task_at(&self, agent: AgentId<'a>, at: Timestamp) -> Option<&'a str> {
        // A subagent does the job it was given, even if its parent has moved on meanwhile.
        let inherited = |when: &dyn Fn(&str, Timestamp) -> Timestamp| {
            let (mut agent, mut at) = (agent, at);
            for _ in 0..DEEPEST_SUBAGENT {
                if let Some(task) = self.agents.get(&agent).and_then(|it| it.task_at(at)) {
                    return Some(task);
                }
                let subagent = agent?;
                at = when(subagent, at);
                agent = self.transcript.subagents.get(subagent).and_then(|it| it.parent.as_deref());
            }
            None
        };
        let launched = |subagent: &str, at| {
            let times = self.launches.get(subagent).into_iter().flatten();
            times.copied().rfind(|&time| time <= at).unwrap_or(at)
        };
        inherited(&launched).or_else(|| inherited(&|_, at| at)).or_else(|| self.charged_at(at))
    }
}

fn mentions(events: &[Event]) -> HashMap<&str, Timestamp> {
    let mentions = events.iter().rev().filter_map(|event| match &event.kind {
        Kind::TaskMention { task_id } => Some((&**task_id, event.timestamp)),
        _ => None,
    });
    mentions.collect()
}

fn launches<'a>(
    events: &'a [Event],
    transcript: &'a Transcript,
) -> HashMap<&'a str, Vec<Timestamp>> {
    let hooked = events.iter().filter(|event| event.kind == Kind::SubagentStart);
    let hooked = hooked.filter_map(|event| Some((event.agent_id.as_deref()?, event.timestamp)));
    let written = transcript.subagents.iter().filter_map(|(id, it)| Some((&**id, it.started?)));
    hooked.chain(written).ordered().into_group_map()
}

/// The events that move tasks, each with its agent.
fn with_agents(events: &[Event]) -> Vec<(AgentId<'_>, &Event)> {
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
    let binding =
        |event: &Event| bound.get(&(&*event.task_move()?.task_id, event.timestamp)).copied();
    let mut moves = Vec::new();
    let mut closer = HashMap::new();
    for event in events.iter().rev() {
        let (mut agent, named) = binding(event).unwrap_or((event.agent_id.as_deref(), true));
        match &event.kind {
            Kind::TaskClose(task) if named && agent.is_some() => {
                _ = closer.insert(&task.task_id, agent)
            }
            // Two subagents that ran `claim --next` at once cannot be told apart until they close.
            Kind::TaskClaim(task) => {
                let closed_by = closer.remove(&task.task_id).filter(|_| !named && agent.is_some());
                agent = closed_by.unwrap_or(agent);
            }
            Kind::TaskCharge(_) | Kind::ChargeEnd(_) => {}
            _ if event.task_move().is_some() => {}
            _ => continue,
        }
        moves.push((agent, event));
    }
    moves.reverse();
    moves
}
