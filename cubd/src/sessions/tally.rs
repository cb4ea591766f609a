//! A session added up, from its forensics and its transcript. It is kept in `local/sessions/`.

use std::path::{Path, PathBuf};

use cub_proto::{Failure, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::attribution::{Share, attribute};
use super::event::{Event, GitCommit, Kind, category};
use super::forensics::{Forensics, project_file};
use super::live::FiguresLock;
use crate::Project;
use crate::cost::transcript::Transcript;
use crate::cost::{Lifetime, Prices, Spend, settle};
use crate::files::write_atomic_unsynced;
use crate::ledger::waiting::Waiting;
use crate::ledger::{Attempt, Commit, Finish, Update};

const TALLIES: &str = "sessions";
pub const TRANSCRIPTS: &str = "transcripts";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub id: String,
    pub harness: String,
    /// Where the harness was started.
    pub cwd: String,
    pub transcripts: Vec<String>,
    /// The one of those that the main agent named last.
    pub main_transcript: Option<String>,
    pub transcript_found: bool,
    /// The forensics go back to the session's first start.
    pub seen_from_start: bool,
    /// It came here from another worktree.
    pub is_visitor: bool,
    pub started_at: Option<Timestamp>,
    pub last_seen_at: Option<Timestamp>,
    /// Its kind, and what it was about.
    pub last_event: (String, String),
    pub ended: bool,
    pub tasks: Vec<Share>,
    pub no_task: Share,
    pub approved_plans: Vec<String>,
    pub notes: Vec<String>,
}

/// What the forensics alone say.
pub struct Outline {
    pub tally: Tally,
    events: Vec<Event>,
    lifetime: Lifetime,
}

impl Tally {
    pub fn outline(project: &Project, forensics: &Forensics) -> Result<Outline> {
        let mut events = forensics.read()?;
        // The Python cub wrote absolute paths.
        events.retain_mut(|event| match &mut event.kind {
            Kind::FileWrite { file_path, .. } => {
                project_file(project, Path::new(file_path)).map(|file| *file_path = file).is_some()
            }
            _ => true,
        });
        let named = events.iter().map(|event| &event.session_id).find(|id| !id.is_empty());
        let mut tally = Self { id: named.unwrap_or(&forensics.key).clone(), ..Self::default() };
        tally.is_visitor = events.first().is_some_and(|event| event.elsewhere);
        let mut lifetime = Lifetime::default();
        for event in &events {
            tally.note(event, &mut lifetime);
        }
        Ok(Outline { tally, events, lifetime })
    }

    fn note(&mut self, event: &Event, lifetime: &mut Lifetime) {
        self.harness = event.harness.clone().unwrap_or_else(|| std::mem::take(&mut self.harness));
        self.transcripts
            .extend(event.transcript_path.clone().filter(|path| !self.transcripts.contains(path)));
        if event.agent_id.is_none() && event.transcript_path.is_some() {
            self.main_transcript.clone_from(&event.transcript_path);
        }
        self.started_at.get_or_insert(event.timestamp);
        match &event.kind {
            Kind::SessionStart { cwd, source } if source != "compact" => {
                if lifetime.starts.is_empty() {
                    self.cwd.clone_from(cwd);
                    self.seen_from_start = source != "resume";
                    lifetime.forked_at = (source == "fork").then_some(event.timestamp);
                }
                lifetime.starts.push(event.timestamp);
            }
            Kind::PlanApproved { file_path } => self.approved_plans.push(file_path.clone()),
            Kind::Note { message } => self.notes.push(message.clone()),
            _ => {}
        }
        let is_own = event.task_move().is_none_or(|task| !task.from_outside);
        let is_remark = matches!(
            event.kind,
            Kind::TaskBind { .. }
                | Kind::ClaimLapse { .. }
                | Kind::ClaimReturn { .. }
                | Kind::Other
        );
        if is_own && !is_remark {
            self.ended = matches!(event.kind, Kind::SessionEnd { .. })
                || (self.ended && !event.begins_turn());
            self.last_seen_at = Some(event.timestamp);
            self.last_event = (event.kind.name(), event.kind.summary());
        }
    }

    pub fn stored(forensics: &Forensics) -> Option<Self> {
        load(&forensics.local_path(TALLIES))
    }

    pub fn is_stored(forensics: &Forensics) -> bool {
        forensics.local_path(TALLIES).exists()
    }

    /// Where they are stored. Each save changes this folder's stamp.
    pub fn folder(project: &Project) -> PathBuf {
        project.store().local().join(TALLIES)
    }

    /// Every stored tally, archived sessions' too. They are read one at a time and never cached,
    /// since there is no end to their number.
    pub fn each(project: &Project) -> impl Iterator<Item = Self> + use<> {
        let entries = std::fs::read_dir(Self::folder(project)).into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path());
        paths
            .filter(|path| path.extension().is_some_and(|end| end == "json"))
            .filter_map(|path| load(&path))
    }

    pub fn save(&self, _: &FiguresLock, forensics: &Forensics) -> Result<()> {
        store(&forensics.local_path(TALLIES), self)
    }

    pub fn spend(&self) -> Spend {
        self.tasks.iter().chain([&self.no_task]).flat_map(|share| share.spend.models()).collect()
    }

    /// What the session has to say about its tasks' entries. The checkout where it began speaks
    /// for the other worktrees' tasks too, since those may be removed before it ends.
    pub fn news(&self, project: &Project) -> Vec<Waiting> {
        let news = |share: &Share| Waiting {
            taskless: share.taskless,
            elsewhere: !share.moved_here,
            moved_at: share.moved_at,
            in_hand: share.held && !self.ended,
            ..Waiting::new(project, self.update(share))
        };
        self.tasks.iter().filter(|share| share.moved_here || !self.is_visitor).map(news).collect()
    }

    fn update(&self, share: &Share) -> Update {
        let first_of = |wanted| share.files.iter().find(|file| category(file) == wanted).cloned();
        let delivered = share.delivered.clone().unwrap_or_default();
        let attempt = Attempt {
            run_id: self.id.clone(),
            session_id: Some(self.id.clone()),
            started_at: share.started_at.map(Into::into),
            completed_at: share.ended_at.map(Into::into),
            harness: self.harness.clone(),
            success: share.closed.is_some() || share.delivered.is_some(),
            duration_seconds: share.seconds,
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
            finish: share.closed.clone().map(|(at, reason)| Finish {
                at,
                by: "direct-session".to_owned(),
                reason,
            }),
            ..Update::default()
        }
    }
}

impl Outline {
    /// Reads what is new in the transcript, or all of it if `afresh`, and divides the session.
    pub fn add_up(self, forensics: &Forensics, prices: &Prices, afresh: bool) -> Result<Tally> {
        let Self { mut tally, events, lifetime } = self;
        let path = forensics.local_path(TRANSCRIPTS);
        let known =
            load::<Transcript>(&path).filter(|known| !(afresh && known.can_be_read_again()));
        let mut transcript = known.unwrap_or_default();
        let read: u64 = tally
            .transcripts
            .iter()
            .map(|main| transcript.read(&tally.harness, Path::new(main)))
            .sum();
        if read > 0 {
            tracing::debug!(session = tally.id, bytes = read, "read a transcript");
            store(&path, &transcript)?;
        }
        let charges = settle(&transcript, &lifetime, prices);
        (tally.tasks, tally.no_task) = attribute(&events, &transcript, &charges);
        tally.transcript_found = transcript.was_found();
        tally.last_seen_at =
            charges.iter().map(|charge| charge.at).fold(tally.last_seen_at, Option::max);
        Ok(tally)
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

/// A file of `local/` that can be worked out again, so one that cannot be read counts as absent.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

pub fn store(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomic_unsynced(
        path,
        &serde_json::to_vec(value).map_err(|error| Failure::other(error.to_string()))?,
    )
}
