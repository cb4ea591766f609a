//! One line of a session's forensics file.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    #[serde(flatten)]
    pub kind: Kind,
    pub timestamp: Timestamp,
    #[serde(default)]
    pub session_id: String,
    /// The hook event that it came from, which may have led to several lines.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub event_id: String,
    /// The subagent that did it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harness: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript_path: Option<String>,
    /// The newest commit made in this worktree by then, or "" if none was. Git's own times are
    /// whole seconds, too coarse to say what came first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_commit: Option<String>,
    /// It happened in another worktree, and this is a copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    TaskMention {
        task_id: String,
    },
    #[serde(alias = "plan_write")]
    FileWrite {
        /// Relative to the project's root. The Python cub wrote absolute paths.
        file_path: String,
        #[serde(default, alias = "tool_name")]
        tool: String,
        #[serde(default, alias = "file_category")]
        category: String,
    },
    PlanApproved {
        file_path: String,
    },
    GitCommit(GitCommit),
    /// A `git reset` undid one of the session's commits, or brought it back.
    GitReset {
        hash: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        restored: bool,
    },
    TaskClaim(TaskMove),
    TaskClose(TaskMove),
    /// The session no longer holds the task, and did not close it.
    TaskRelease(TaskMove),
    /// The task file no longer has the session's claim, as after a checkout, a reset or a pull.
    ClaimLapse {
        task_id: String,
        /// The task is closed, or someone else's.
        taken: bool,
    },
    /// The task file has it again.
    ClaimReturn {
        task_id: String,
    },
    /// Names the agent behind a claim, close or release: its shell does not know which it is.
    TaskBind {
        task_id: String,
        /// The time of that event.
        of: Timestamp,
        /// The command named the task, so this is no guess.
        named: bool,
    },
    /// Until the next claim, work on no task goes to this ledger entry.
    TaskCharge(TaskMove),
    /// That charge ends with this turn.
    ChargeEnd(Delivery),
    Note {
        message: String,
    },
    SessionCheckpoint {
        #[serde(default)]
        reason: String,
    },
    #[serde(alias = "session_finalize")]
    SessionEnd {
        #[serde(default)]
        reason: String,
    },
    /// A kind that another version wrote.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitCommit {
    /// The Python cub recorded none.
    pub hash: String,
    #[serde(alias = "message_preview")]
    pub message: String,
    pub author: String,
    pub committed_at: Option<Timestamp>,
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
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The files that the session had written and that were not committed at the time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<String>,
    /// At a close: the files that changed while the task was held, though no tool said so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// It was not the agent's own doing: someone else's, or the claim followed a `/clear`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_outside: bool,
    /// At a close: since when someone else had held the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anothers_since: Option<Timestamp>,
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
    pub fn new(session_id: &str, timestamp: Timestamp, kind: Kind) -> Self {
        Self {
            kind,
            timestamp,
            session_id: session_id.to_owned(),
            event_id: String::new(),
            agent_id: None,
            harness: None,
            transcript_path: None,
            last_commit: None,
            elsewhere: false,
        }
    }

    /// Another line for the same hook event.
    pub fn with_kind(&self, kind: Kind) -> Self {
        Self { kind, ..self.clone() }
    }

    /// Reads a line in our spelling or the Python cub's.
    pub fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line)
            .ok()
            .or_else(|| serde_json::from_value(Self::keys(line)?.into()).ok())
    }

    /// A line's keys, with its kind under `event` and its time in UTC.
    fn keys(line: &str) -> Option<Map<String, Value>> {
        let mut keys: Map<String, Value> = serde_json::from_str(line).ok()?;
        keys.retain(|_, value| !value.is_null());
        if let Some(kind) = keys.shift_remove("event_type") {
            keys.insert("event".into(), kind);
        }
        let time = crate::clock::parse(keys.get("timestamp")?.as_str()?)?;
        keys.insert("timestamp".into(), time.to_string().into());
        Some(keys)
    }

    /// The task that it claims, closes or lets go of.
    pub fn task_move(&self) -> Option<&TaskMove> {
        match &self.kind {
            Kind::TaskClaim(task) | Kind::TaskClose(task) | Kind::TaskRelease(task) => Some(task),
            _ => None,
        }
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
}

impl Kind {
    /// The kind's name on disk.
    pub fn name(&self) -> String {
        let keys = serde_json::to_value(self).unwrap_or_default();
        keys["event"].as_str().unwrap_or_default().to_owned()
    }

    /// The task, file or commit that it is about.
    pub fn summary(&self) -> String {
        match self {
            Self::SessionStart { source: text, .. }
            | Self::TaskMention { task_id: text }
            | Self::TaskBind { task_id: text, .. }
            | Self::ClaimLapse { task_id: text, .. }
            | Self::ClaimReturn { task_id: text }
            | Self::FileWrite { file_path: text, .. }
            | Self::PlanApproved { file_path: text }
            | Self::Note { message: text }
            | Self::SessionCheckpoint { reason: text }
            | Self::SessionEnd { reason: text } => text.clone(),
            Self::TaskClaim(task)
            | Self::TaskClose(task)
            | Self::TaskRelease(task)
            | Self::TaskCharge(task) => task.task_id.clone(),
            Self::ChargeEnd(delivery) => delivery.entry_id.clone(),
            Self::GitCommit(commit) => {
                format!("{:.7} {}", commit.hash, commit.message).trim().to_owned()
            }
            Self::GitReset { hash, .. } => format!("{hash:.7}"),
            Self::TurnStart | Self::TurnEnd | Self::SubagentStart | Self::Other => String::new(),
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

    #[test]
    fn a_line_reads_back_and_no_damage_to_it_panics() {
        let task = TaskMove {
            task_id: "a".into(),
            uncommitted: vec!["é.rs".into()],
            ..TaskMove::default()
        };
        let event = Event::new("s", Timestamp::UNIX_EPOCH, Kind::TaskClaim(task));
        let line = serde_json::to_string(&event).unwrap();
        assert_eq!(Event::parse(&line), Some(event));
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let mut bytes = line.clone().into_bytes();
            bytes[random.usize(..line.len())] = random.u8(..);
            let damaged = Event::parse(&String::from_utf8_lossy(&bytes));
            assert!(damaged.is_none_or(|event| !event.kind.name().is_empty()));
        }
    }
}
