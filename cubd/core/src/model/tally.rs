//! A session added up, from its history and its transcript.

use cub_proto::run_ids::run_of_resumed_session;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attribution::{Share, attribute, is_default};
use super::event::{Event, GitCommit, Kind, category};
use crate::model::cost::transcript::Transcript;
use crate::model::cost::{self, Charge, Lifetime, Prices, Spend};
use crate::model::ledger::{Attempt, Commit, Finish, Update};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub id: String,
    pub harness: String,
    /// Whose session it is, as its first claim, close or plan says.
    #[serde(skip_serializing_if = "is_default")]
    pub person: String,
    #[serde(skip_serializing_if = "is_default")]
    pub machine: String,
    /// Where the harness was started.
    pub cwd: String,
    /// The last is the one that the main agent named last.
    pub transcripts: Vec<String>,
    pub transcript_found: bool,
    /// See [`Transcript::is_unread`].
    #[serde(skip_serializing_if = "is_default")]
    pub unread: bool,
    /// Its history goes back to its first start.
    pub seen_from_start: bool,
    /// It began where this journal did not see it, and its calls before this time count there.
    #[serde(skip_serializing_if = "is_default")]
    pub resumed_at: Option<Timestamp>,
    /// Only the Python cub saw it, and wrote its entries.
    #[serde(skip_serializing_if = "is_default")]
    pub imported: bool,
    /// It is from its transcript alone, so another `cub session import` may replace it.
    #[serde(skip_serializing_if = "is_default")]
    pub unwatched: bool,
    /// The first and the last of its calls that an import found in another conversation too.
    #[serde(skip_serializing_if = "is_default")]
    pub copied: Option<(Timestamp, Timestamp)>,
    pub started_at: Option<Timestamp>,
    pub last_seen_at: Option<Timestamp>,
    /// Its kind, and what it was about.
    pub last_event: (String, String),
    pub ended: bool,
    pub tasks: Vec<Share>,
    pub no_task: Share,
    #[serde(skip_serializing_if = "is_default")]
    pub approved_plans: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

/// A tally that still lacks what only the transcript shows.
pub struct Outline {
    pub tally: Tally,
    events: Vec<Event>,
    lifetime: Lifetime,
    /// Up to this time the session was added up before its events were dropped.
    summed_until: Option<Timestamp>,
}

impl Outline {
    /// `sum` is the tally of the session's old events, if the journal has dropped those.
    pub fn new(id: &str, sum: Option<Tally>, mut events: Vec<Event>) -> Self {
        let summed_until = sum.as_ref().and_then(|sum| sum.last_seen_at);
        events.retain(|event| Some(event.timestamp) > summed_until);
        let mut tally = sum.unwrap_or_else(|| Tally { id: id.to_owned(), ..Tally::default() });
        let mut lifetime = Lifetime::default();
        for event in &events {
            tally.note(event, &mut lifetime);
        }
        Self { tally, events, lifetime, summed_until }
    }

    /// Whether the session has done nothing since its sum.
    pub fn is_only_its_sum(&self) -> bool {
        self.summed_until.is_some() && !self.events.iter().any(Event::is_activity)
    }

    /// Divides the session's calls, files, commits and time among its tasks.
    pub fn add_up(self, transcript: &Transcript, prices: &Prices) -> Tally {
        let charges = self.new_charges(transcript, prices);
        let Self { mut tally, events, summed_until, .. } = self;
        let (tasks, no_task) = attribute(&events, transcript, &charges);
        if summed_until.is_some() {
            tally.no_task.add(no_task);
            for share in tasks {
                match tally.tasks.iter_mut().find(|known| known.task_id == share.task_id) {
                    Some(known) => known.add(share),
                    None => tally.tasks.push(share),
                }
            }
        } else {
            (tally.tasks, tally.no_task) = (tasks, no_task);
        }
        tally.transcript_found |= transcript.was_found();
        tally.unread = transcript.is_unread();
        tally.last_seen_at =
            charges.iter().map(|charge| charge.at).fold(tally.last_seen_at, Option::max);
        tally
    }

    fn new_charges(&self, transcript: &Transcript, prices: &Prices) -> Vec<Charge> {
        let charges = cost::charges(transcript, &self.lifetime, prices);
        let Some(until) = self.summed_until.or(self.tally.resumed_at) else { return charges };
        // What only a stated total shows has no time, and comes in the order of those totals.
        let mut old = transcript.clone();
        let resumed = self.events.first().map(|event| event.timestamp);
        old.totals.retain(|total| total.after <= until || Some(total.after) < resumed);
        let timeless = |charge: &Charge| charge.at.is_none();
        let summed =
            cost::charges(&old, &self.lifetime, prices).into_iter().filter(timeless).count();
        let (timeless, timed): (Vec<_>, Vec<_>) = charges.into_iter().partition(timeless);
        let timed = timed.into_iter().filter(|charge| charge.at > Some(until));
        timed.chain(timeless.into_iter().skip(summed)).collect()
    }
}

impl Tally {
    fn note(&mut self, event: &Event, lifetime: &mut Lifetime) {
        self.unwatched = false;
        if let Some(harness) = &event.harness {
            self.harness.clone_from(harness);
        }
        if let Some(path) = &event.transcript_path {
            let is_main = event.agent_id.is_none();
            self.transcripts.retain(|known| !is_main || known != path);
            if !self.transcripts.contains(path) {
                self.transcripts
                    .insert(if is_main { self.transcripts.len() } else { 0 }, path.clone());
            }
        }
        match &event.kind {
            Kind::SessionStart { cwd, source } if source != "compact" => {
                if self.cwd.is_empty() && lifetime.starts.is_empty() {
                    self.cwd.clone_from(cwd);
                    // cub 1.0 counted all of such a session, and its events have ids of another form.
                    let is_first = self.started_at.is_none() && event.id == event.event_id;
                    self.resumed_at = (source == "resume" && is_first).then_some(event.timestamp);
                    self.seen_from_start = source != "resume" || is_first;
                    lifetime.forked_at = (source == "fork").then_some(event.timestamp);
                }
                lifetime.starts.push(event.timestamp);
            }
            Kind::TaskClaim(task) | Kind::TaskClose(task) | Kind::TaskCharge(task)
                if self.person.is_empty() && !task.from_outside =>
            {
                self.person.clone_from(&task.user);
                self.machine.clone_from(&task.machine);
            }
            Kind::PlanApproved { file_path } => self.approved_plans.push(file_path.clone()),
            Kind::Note { message } => self.notes.push(message.clone()),
            _ => {}
        }
        self.started_at.get_or_insert(event.timestamp);
        self.imported =
            event.kind == Kind::SessionImport || (self.imported && !event.is_activity());
        if event.is_activity() {
            self.ended = matches!(event.kind, Kind::SessionEnd { .. })
                || (self.ended && !event.begins_turn());
            self.last_seen_at = Some(event.timestamp);
            self.last_event = (event.kind.name(), event.kind.summary());
        }
    }

    /// Of its attempts, which must not take the place of those that another clone recorded.
    pub fn run_id(&self) -> String {
        let resumed = |at: Timestamp| run_of_resumed_session(&self.id, at.as_second());
        self.resumed_at.map_or_else(|| self.id.clone(), resumed)
    }

    /// The main transcript, if it is unread.
    pub fn unread_file(&self) -> Option<&String> {
        self.transcripts.last().filter(|_| self.unread)
    }

    pub fn spend(&self) -> Spend {
        self.tasks.iter().chain([&self.no_task]).flat_map(|share| share.spend.models()).collect()
    }

    /// For one whose transcript is gone: what had no price gets the ordinary one, if there is one now.
    #[must_use]
    pub fn with_new_prices(mut self, prices: &Prices) -> Self {
        let at = self.started_at.unwrap_or_default();
        for share in self.tasks.iter_mut().chain([&mut self.no_task]) {
            share.spend = prices.fill_in(&share.spend, at);
        }
        self
    }

    /// What the session has to say about one task's entry.
    pub fn update(&self, share: &Share) -> Update {
        let first_of = |wanted| share.files.iter().find(|file| category(file) == wanted).cloned();
        let by = "direct-session".to_owned();
        let delivered = share.delivered.clone().unwrap_or_default();
        let attempt = Attempt {
            run_id: self.run_id(),
            session_id: Some(self.id.clone()),
            started_at: share.started_at.map(Into::into),
            completed_at: share.ended_at.map(Into::into),
            harness: self.harness.clone(),
            success: share.closed.is_some() || share.delivered.is_some(),
            duration_seconds: share.seconds,
            days: share.days.unless_all_on(share.ended_at),
            person: self.person.clone(),
            machine: self.machine.clone(),
            branch: share.places.iter().rev().find_map(|it| it.branch.clone()).unwrap_or_default(),
            files: share.files.iter().cloned().collect(),
            ..Attempt::default()
        };
        Update {
            id: share.task_id.clone(),
            title: if share.title.is_empty() { share.task_id.clone() } else { share.title.clone() },
            epic_id: share.epic_id.clone(),
            spec_file: delivered.spec_file.or_else(|| first_of("spec")),
            plan_file: delivered.plan_file.or_else(|| first_of("plan")),
            attempt: Some(attempt.with_spend(share.spend.clone())),
            uncosted: self.spend().is_empty(),
            incomplete: !self.seen_from_start,
            commits: share.commits.iter().map(Commit::from).collect(),
            finish: share.closed.clone().map(|(at, reason)| Finish { at, by, reason }),
            ..Update::default()
        }
    }
}

impl From<&GitCommit> for Commit {
    fn from(commit: &GitCommit) -> Self {
        Self {
            hash: commit.hash.clone(),
            message: commit.message.clone(),
            author: commit.author.clone(),
            timestamp: commit.committed_at.map(Into::into),
            ..Self::default()
        }
    }
}
