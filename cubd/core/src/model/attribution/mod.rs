//! Dividing a session's calls, files, commits and time among its tasks. Nothing here does I/O.

mod agent;
#[cfg(test)]
mod tests;
mod timeline;

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use self::timeline::{AgentId, Timeline};
use super::event::{Delivery, Event, GitCommit, Kind, Place, names_task};
use crate::base::Order;
use crate::model::cost::transcript::Transcript;
use crate::model::cost::{Charge, Spend};
use crate::model::ledger::Days;

/// Claude Code credits this tool with every file that changed while it ran, even one that
/// another agent wrote meanwhile.
const SHELL: &str = "Bash";
/// As long as that tool runs by default.
const OVERLAP: SignedDuration = SignedDuration::from_mins(2);

/// The part of a session that went to one task, or to none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Share {
    /// Empty for the part that went to no task.
    #[serde(skip_serializing_if = "is_default")]
    pub task_id: String,
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub epic_id: Option<String>,
    /// Where the session has worked on it.
    #[serde(skip_serializing_if = "is_default")]
    pub places: Vec<Place>,
    /// When the session last claimed it.
    #[serde(skip_serializing_if = "is_default")]
    pub claimed_at: Option<Timestamp>,
    /// What the work for an entry with no task led to last.
    #[serde(skip_serializing_if = "is_default")]
    pub delivered: Option<Delivery>,
    /// When it was closed and why, unless the session claimed it again.
    #[serde(skip_serializing_if = "is_default")]
    pub closed: Option<(Timestamp, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub ended_at: Option<Timestamp>,
    /// The time in which some agent worked on it. Waiting for the next prompt does not count.
    pub seconds: u64,
    pub calls: u32,
    pub spend: Spend,
    #[serde(skip_serializing_if = "is_default")]
    pub days: Days,
    #[serde(skip_serializing_if = "is_default")]
    pub files: IndexSet<String>,
    /// Without their files.
    #[serde(skip_serializing_if = "is_default")]
    pub commits: Vec<GitCommit>,
}

/// Old sessions are kept for good, so their sums leave out what is empty.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Share {
    fn note_place(&mut self, place: &Place) {
        if !self.task_id.is_empty() && !self.places.contains(place) {
            self.places.push(place.clone());
        }
    }

    /// Adds what the session did for the same task later.
    pub fn add(&mut self, later: Self) {
        self.spend.add_all(&later.spend);
        self.days.add_all(&later.days);
        self.seconds += later.seconds;
        self.calls += later.calls;
        self.files.extend(later.files);
        self.commits.extend(later.commits);
        self.ended_at = self.ended_at.max(later.ended_at);
        later.places.iter().for_each(|place| self.note_place(place));
        self.claimed_at = self.claimed_at.max(later.claimed_at);
        self.closed = later.closed;
        self.delivered = later.delivered.or(self.delivered.take());
    }
}

/// The shares of a session's tasks in the order of their first mention, and the rest.
/// `events` are in order of time.
pub fn attribute(
    events: &[Event],
    transcript: &Transcript,
    charges: &[Charge],
) -> (Vec<Share>, Share) {
    let timeline = Timeline::new(events, transcript);
    let mut shares = Shares::default();
    shares.name_tasks(&timeline);
    for charge in charges {
        let share =
            shares.of(charge.at.and_then(|at| timeline.task_at(charge.agent.as_deref(), at)));
        share.spend.add(&charge.spend);
        charge.at.into_iter().for_each(|at| share.days.add(at, &charge.spend));
        share.calls += u32::from(charge.at.is_some());
    }
    shares.divide_files_and_commits(events, &timeline);
    shares.divide_time(events, charges, &timeline);
    (shares.tasks.into_values().collect(), shares.no_task)
}

#[derive(Default)]
struct Shares<'a> {
    tasks: IndexMap<&'a str, Share>,
    no_task: Share,
}

impl<'a> Shares<'a> {
    fn of(&mut self, task: Option<&'a str>) -> &mut Share {
        let Some(id) = task else { return &mut self.no_task };
        self.tasks.entry(id).or_insert_with(|| Share { task_id: id.to_owned(), ..Share::default() })
    }

    fn name_tasks(&mut self, timeline: &Timeline<'a>) {
        for (_, event) in &timeline.moves {
            if let Kind::ChargeEnd(delivery) = &event.kind
                && let Some(share) = self.tasks.get_mut(&*delivery.entry_id)
            {
                share.files.extend(delivery.files.iter().cloned());
                share.delivered = Some(delivery.clone());
            }
            let (Kind::TaskClaim(task) | Kind::TaskClose(task) | Kind::TaskCharge(task)) =
                &event.kind
            else {
                continue;
            };
            let share = self.of(Some(&task.task_id));
            share.title.clone_from(&task.title);
            share.epic_id.clone_from(&task.epic_id);
            if !task.from_outside {
                share.note_place(&event.place);
                if matches!(event.kind, Kind::TaskClaim(_)) {
                    share.claimed_at = Some(event.timestamp);
                }
            }
            share.closed = matches!(event.kind, Kind::TaskClose(_))
                .then(|| (event.timestamp, task.reason.clone()));
            share.started_at.get_or_insert(event.timestamp);
            share.ended_at = Some(event.timestamp);
        }
    }

    fn divide_files_and_commits(&mut self, events: &'a [Event], timeline: &Timeline<'a>) {
        let commits = standing_commits(events);
        let is_last_word = |commit: &GitCommit, event: &Event| {
            commits.get(commit.hash.as_str()).is_some_and(|last| std::ptr::eq(*last, event))
        };
        let writes = events.iter().filter_map(|event| match &event.kind {
            Kind::FileWrite { file_path, tool, .. } if tool != SHELL => Some((&**file_path, event)),
            _ => None,
        });
        let writers = writes.into_group_map();
        let is_anothers = |seen: &Event, file: &str| {
            writers.get(file).into_iter().flatten().any(|write| {
                write.agent_id != seen.agent_id
                    && write.timestamp.duration_since(seen.timestamp).abs() < OVERLAP
            })
        };
        // Files written since their last commit, and whether a task has them.
        let mut written = IndexMap::<&str, bool>::new();
        let mut unowned = IndexSet::new();
        for event in events {
            let task = || timeline.task_at(event.agent_id.as_deref(), event.timestamp);
            if matches!(event.kind, Kind::TurnEnd | Kind::GitCommit(_)) {
                self.of(task()).note_place(&event.place);
            }
            match &event.kind {
                Kind::FileWrite { file_path, tool, .. }
                    if !(tool == SHELL && is_anothers(event, file_path)) =>
                {
                    let task = task();
                    *written.entry(file_path).or_default() |= task.is_some();
                    match task {
                        Some(_) => drop(self.of(task).files.insert(file_path.clone())),
                        None => drop(unowned.insert(file_path.as_str())),
                    }
                }
                Kind::FilesChanged(moved) if self.tasks.contains_key(&*moved.task_id) => {
                    let adopted =
                        moved.uncommitted.iter().filter(|it| unowned.shift_remove(it.as_str()));
                    for file in moved.changed.iter().chain(adopted) {
                        written.insert(file, true);
                        self.of(Some(&moved.task_id)).files.insert(file.clone());
                    }
                }
                Kind::GitCommit(commit) if is_last_word(commit, event) => {
                    // The commit often comes after the close, when the agent has moved on.
                    let is_named = |id: &&str| names_task(&commit.message, id);
                    let named = || self.tasks.keys().copied().find(is_named);
                    let task = task().filter(is_named).or_else(named).or_else(task);
                    // A commit also shows the files that a shell command wrote.
                    let is_free = |file: &&String| written.swap_remove(file.as_str()) != Some(true);
                    for file in commit.files.iter().filter(is_free) {
                        unowned.shift_remove(file.as_str());
                        self.of(task).files.insert(file.clone());
                    }
                    self.of(task).commits.push(GitCommit { files: Vec::new(), ..commit.clone() });
                }
                _ => {}
            }
        }
        self.no_task.files.extend(unowned.into_iter().map(str::to_owned));
    }

    fn divide_time(&mut self, events: &'a [Event], charges: &'a [Charge], timeline: &Timeline<'a>) {
        // Each moment at which an agent was seen at work, and whether it went on from there.
        let mut moments: Vec<(AgentId, Timestamp, bool)> =
            timeline.turns.iter().map(|&turn| (None, turn, true)).collect();
        moments.extend(charges.iter().filter_map(|it| Some((it.agent.as_deref(), it.at?, true))));
        let is_own = |event: &Event| event.task_move().is_some_and(|task| !task.from_outside);
        let own_moves = timeline.moves.iter().filter(|(_, event)| is_own(event));
        moments.extend(own_moves.map(|(agent, event)| (*agent, event.timestamp, true)));
        let mut relaunches = HashSet::new();
        for Event { kind, agent_id, timestamp, .. } in events {
            match kind {
                Kind::SubagentStart => _ = relaunches.insert(*timestamp),
                Kind::FileWrite { .. } | Kind::GitCommit(_) | Kind::TurnEnd => {}
                _ => continue,
            }
            moments.push((agent_id.as_deref(), *timestamp, *kind != Kind::TurnEnd));
        }
        moments.order();

        let mut stretches = Vec::new();
        for ((agent, from, goes_on), (next_agent, to, _)) in moments.into_iter().tuple_windows() {
            let follows_a_wait =
                timeline.turns.binary_search(&to).is_ok() || relaunches.contains(&to);
            if agent == next_agent && goes_on && !follows_a_wait {
                stretches.push((from, to, timeline.task_at(agent, from)));
            }
        }
        stretches.order();
        // Agents that work side by side on one task use the same time.
        let mut worked = HashMap::<Option<&str>, (SignedDuration, Timestamp)>::new();
        for (from, to, task) in stretches {
            let (sum, counted_to) = worked.entry(task).or_insert((SignedDuration::ZERO, from));
            *sum += to.max(*counted_to).duration_since(from.max(*counted_to));
            *counted_to = to.max(*counted_to);
            let share = self.of(task);
            share.seconds = sum.as_secs_f64().round() as u64;
            share.started_at = Some(share.started_at.map_or(from, |started| started.min(from)));
            share.ended_at = share.ended_at.max(Some(to));
        }
    }
}

/// For each commit that was neither amended nor undone, the event that has the last word on whose it is.
fn standing_commits(events: &[Event]) -> HashMap<&str, &Event> {
    let mut standing = HashMap::new();
    let (mut amended, mut undone) = (Vec::new(), HashSet::new());
    for event in events {
        match &event.kind {
            Kind::GitCommit(commit) => {
                standing.insert(commit.hash.as_str(), event);
                amended.extend(commit.replaces.as_deref().filter(|hash| *hash != commit.hash));
            }
            Kind::GitReset { hash, restored: false } => _ = undone.insert(hash.as_str()),
            Kind::GitReset { hash, restored: true } => _ = undone.remove(hash.as_str()),
            _ => {}
        }
    }
    for hash in amended.into_iter().chain(undone).chain([""]) {
        standing.remove(hash);
    }
    standing
}
