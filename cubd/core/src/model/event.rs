//! One record of the journal. A session's forensics file has its events in the same spelling.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::holder::{Claim, Holder, StoredTask};
use crate::base::process::Identity;
use crate::model::ledger::Update;
use crate::model::task::Record;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Event {
    #[serde(flatten)]
    pub kind: Kind,
    pub timestamp: Timestamp,
    /// The journal keeps the first event with each id.
    #[serde(default)]
    pub id: String,
    /// Empty for what no known session did.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub session_id: String,
    /// The hook event that it came from, which may have led to several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub event_id: String,
    /// The subagent that did it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harness: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript_path: Option<String>,
    /// The harness's process, where it gives its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<Identity>,
    /// The newest commit made in its worktree by then, or "" if none was. Git's own times are
    /// whole seconds, too coarse to say what came first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_commit: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

/// Where in the repository something happened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Git's name for a linked worktree. It is empty for the main one, and outlives a move.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub worktree: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Kind {
    SessionStart {
        #[serde(default)]
        cwd: String,
        /// `startup`, `resume`, `clear`, `compact` or `fork`.
        #[serde(default)]
        source: String,
    },
    TurnStart,
    TurnEnd,
    SubagentStart,
    /// A hook event that shows only that its session is alive.
    Heartbeat,
    TaskMention {
        task_id: String,
    },
    FileWrite {
        /// Relative to the project's root.
        file_path: String,
        #[serde(default)]
        tool: String,
        #[serde(default)]
        category: String,
    },
    PlanApproved {
        file_path: String,
    },
    /// A shell command that may commit is running, until its end or that of the turn.
    CommandRunning {
        command_id: String,
        /// The harness will report its end, even after an interrupted turn.
        #[serde(default)]
        in_background: bool,
    },
    CommandEnd {
        command_id: String,
    },
    GitCommit(GitCommit),
    /// A `git reset` undid one of the session's commits, or brought it back.
    GitReset {
        hash: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        restored: bool,
    },
    Note {
        message: String,
    },
    SessionCheckpoint {
        #[serde(default)]
        reason: String,
    },
    SessionEnd {
        #[serde(default)]
        reason: String,
    },

    /// The task file is about to be replaced. `effects` are added once it has been.
    TaskWrite {
        /// A task that it changes, and that task's `updated_at` afterwards.
        proof: (String, Option<Timestamp>),
        effects: Vec<Event>,
    },
    /// What that write changes. It can be large, so it is an event of its own that few read.
    TaskLines {
        write_id: String,
        actor: Holder,
        /// Who made it, or whose agent or run did.
        user: Option<String>,
        /// The write that it takes back.
        #[serde(skip_serializing_if = "Option::is_none")]
        undoes: Option<String>,
        lines: Vec<ChangedLine>,
    },
    /// The task file bears the write.
    TaskSaved {
        write_id: String,
    },
    TaskClaim(TaskMove),
    TaskClose(TaskMove),
    /// The claim has ended, and the task is not closed by it.
    TaskRelease(TaskMove),
    TaskReopen(TaskMove),
    /// What git showed as changed at the claim or close that has the same time and task.
    FilesChanged(TaskMove),
    /// The task is for someone else now, and its holder goes on working.
    TaskAssign {
        task_id: String,
        assignee: Option<String>,
    },
    /// A run holds the task and is asked to close it. Without a reason, the request is withdrawn.
    CloseRequest {
        task_id: String,
        reason: Option<String>,
    },
    /// Names the agent behind a claim, close or release: its shell does not know which it is.
    TaskBind {
        task_id: String,
        /// The time of that event.
        of: Timestamp,
        /// The command named the task, so this is no guess.
        named: bool,
    },
    /// A merge gave the session's task another id.
    TaskRename {
        task_id: String,
        new_id: String,
    },
    /// A claim that is older than the journal, or that an undo gives back.
    ClaimImport {
        task_id: String,
        claim: Claim,
    },
    /// The session's events so far are from the Python cub, which kept their ledger itself.
    SessionImport,

    /// Until the next claim, work on no task goes to this ledger entry.
    TaskCharge(TaskMove),
    /// That charge ends with this turn.
    ChargeEnd(Delivery),
    /// What a run, a headless plan or a person did for a task.
    Attempt {
        update: Box<Update>,
        /// It is still under way, and counts only if its run dies.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        provisional: bool,
    },
    /// A kind that another version wrote.
    #[default]
    #[serde(other)]
    Other,
}

/// A task's line before and after a write. `None` where there is no such task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedLine {
    pub task_id: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// The claim that the line bore before, which an undo gives back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
}

impl ChangedLine {
    /// Before and after.
    pub fn records(&self) -> (Option<Record>, Option<Record>) {
        [&self.before, &self.after].map(|line| Record::parse(line.as_ref()?).ok()).into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitCommit {
    pub hash: String,
    pub message: String,
    pub author: String,
    pub committed_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The commit that this one amends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskMove {
    pub task_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epic_id: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_epic: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// `None` in imported history, which says nothing of who holds the task today.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<Holder>,
    /// Who made it, or whose agent did.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user: String,
    /// Where, if the ledger is to know.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub machine: String,
    /// A run or its agent made it. The run records its own attempts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_run: bool,
    /// At a claim: the assignee that the task file gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// When the claim was made that the task had until now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed_at: Option<Timestamp>,
    /// That claim is another worktree's, where the work goes on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub leaves_claim: bool,
    /// The files that the session had written and that were not committed at the time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<String>,
    /// At a close: the files that changed while the task was held, though no tool said so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// It was not the agent's own doing: someone else's, or the claim followed a `/clear`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_outside: bool,
}

/// What the work for an entry with no task has led to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub entry_id: String,
    pub files: Vec<String>,
    pub spec_file: Option<String>,
    pub plan_file: Option<String>,
}

impl Event {
    /// The journal fills in its id and its place.
    pub fn new(session_id: &str, timestamp: Timestamp, kind: Kind) -> Self {
        Self { kind, timestamp, session_id: session_id.to_owned(), ..Self::default() }
    }

    /// Another event of the same agent at the same moment.
    #[must_use]
    pub fn with_kind(&self, kind: Kind) -> Self {
        Self {
            event_id: self.event_id.clone(),
            agent_id: self.agent_id.clone(),
            place: self.place.clone(),
            ..Self::new(&self.session_id, self.timestamp, kind)
        }
    }

    /// A time that sorts just before this event.
    pub fn moment_before(&self) -> Option<Timestamp> {
        self.timestamp.checked_sub(jiff::SignedDuration::from_micros(1)).ok()
    }

    /// The task that it claims, closes or releases.
    pub fn task_move(&self) -> Option<&TaskMove> {
        match &self.kind {
            Kind::TaskClaim(task) | Kind::TaskClose(task) | Kind::TaskRelease(task) => Some(task),
            _ => None,
        }
    }

    /// Whether it is a [`Kind::TaskWrite`] whose proof is this state of its task.
    pub fn is_borne_by(&self, task: Option<&StoredTask>) -> bool {
        matches!(&self.kind, Kind::TaskWrite { proof: (_, updated_at), .. }
            if task.and_then(|task| task.updated_at) == *updated_at)
    }

    /// The events that make a [`Kind::TaskWrite`] count. Whoever adds them, they have the same ids.
    pub fn once_saved(&self) -> Vec<Self> {
        let Kind::TaskWrite { effects, .. } = &self.kind else { return Vec::new() };
        let saved = self.with_kind(Kind::TaskSaved { write_id: self.id.clone() });
        [&effects[..], &[Self { id: format!("{}.saved", self.id), ..saved }]].concat()
    }

    /// Whether it names the agent behind `moved`.
    pub fn binds(&self, moved: &Self) -> bool {
        matches!(&self.kind, Kind::TaskBind { task_id, of, .. }
            if *of == moved.timestamp && moved.kind.task_id() == Some(task_id))
    }

    /// Compaction starts no turn: it can happen in the middle of one.
    pub fn begins_turn(&self) -> bool {
        match &self.kind {
            Kind::TurnStart => true,
            Kind::SessionStart { source, .. } => source != "compact",
            Kind::SessionCheckpoint { reason } => reason == "manual",
            _ => false,
        }
    }

    /// Whether the agent did or said something, as opposed to cub keeping its books.
    pub fn is_activity(&self) -> bool {
        match &self.kind {
            Kind::Heartbeat
            | Kind::CommandRunning { .. }
            | Kind::CommandEnd { .. }
            | Kind::FilesChanged(_)
            | Kind::TaskBind { .. }
            | Kind::TaskRename { .. }
            | Kind::SessionImport
            | Kind::Other => false,
            _ => self.task_move().is_none_or(|task| !task.from_outside),
        }
    }
}

impl Place {
    /// Whether work that was done at this place belongs on the branch that `here` has.
    pub fn is_same_branch(&self, here: &Self) -> bool {
        if self.branch.is_some() {
            self.branch == here.branch
        } else {
            self.worktree == here.worktree
        }
    }
}

impl TaskMove {
    pub fn of(task_id: &str) -> Self {
        Self { task_id: task_id.to_owned(), ..Self::default() }
    }
}

impl Kind {
    /// The kind's name on disk.
    pub fn name(&self) -> String {
        match self {
            // These two can hold a whole backlog.
            Self::TaskLines { .. } => "task_lines".to_owned(),
            Self::TaskWrite { .. } => "task_write".to_owned(),
            _ => super::json::plain(&serde_json::to_value(self).unwrap_or_default()["event"]),
        }
    }

    /// The task whose claim it bears on.
    pub fn task_id(&self) -> Option<&str> {
        match self {
            Self::TaskClaim(task)
            | Self::TaskClose(task)
            | Self::TaskRelease(task)
            | Self::TaskReopen(task)
            | Self::FilesChanged(task) => Some(&task.task_id),
            Self::TaskBind { task_id, .. } => Some(task_id),
            _ => None,
        }
    }

    /// The task, file or commit that it is about.
    pub fn summary(&self) -> String {
        match self {
            Self::SessionStart { source: text, .. }
            | Self::CommandRunning { command_id: text, .. }
            | Self::CommandEnd { command_id: text }
            | Self::TaskMention { task_id: text }
            | Self::FileWrite { file_path: text, .. }
            | Self::PlanApproved { file_path: text }
            | Self::Note { message: text }
            | Self::SessionCheckpoint { reason: text }
            | Self::SessionEnd { reason: text } => text.clone(),
            Self::TaskCharge(task) => task.task_id.clone(),
            Self::ChargeEnd(delivery) => delivery.entry_id.clone(),
            Self::GitCommit(commit) => {
                format!("{:.7} {}", commit.hash, commit.message).trim().to_owned()
            }
            Self::GitReset { hash, .. } => format!("{hash:.7}"),
            _ => self.task_id().unwrap_or_default().to_owned(),
        }
    }
}

/// What a written file is for: `plan`, `spec`, `capture` or `source`.
pub fn category(relative_path: &str) -> &'static str {
    let of_folder = |folder| match folder {
        "plans" => Some("plan"),
        "specs" => Some("spec"),
        "captures" => Some("capture"),
        "src" | "lib" | "app" | "tests" => Some("source"),
        _ => None,
    };
    relative_path.split('/').rev().skip(1).filter_map(of_folder).last().unwrap_or("source")
}

/// Whether a commit's subject has the task's id as a word of its own.
pub fn names_task(subject: &str, task_id: &str) -> bool {
    words(subject).any(|word| word == task_id)
}

/// The words of a commit's subject, any of which may be a task's id.
pub fn words(subject: &str) -> impl Iterator<Item = &str> {
    let words =
        subject.split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outermost_known_folder_says_what_a_file_is_for() {
        let paths = [
            "plans/cart/plan.md",
            "docs/specs/a.md",
            "captures/idea.md",
            "src/plans/mod.rs",
            "plans",
        ];
        assert_eq!(paths.map(category), ["plan", "spec", "capture", "source", "source"]);
    }
}
