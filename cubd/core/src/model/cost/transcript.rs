//! The model calls of one conversation, as far as its transcript has been read.
//!
//! Only usage, ids and times are kept: no prompt, reply or tool output. Journals hold it as JSON.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Tokens, Usd};

/// One request to a model, with its final usage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// When the answer began, which is before any tool that it asked for ran.
    pub at: Timestamp,
    /// The subagent that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub model: String,
    pub tokens: Tokens,
    /// The speed or tier of service, such as `fast` or `priority`, unless it is the ordinary one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// What the harness says that it cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Usd>,
    /// The conversation that paid for it, if it is here as part of a fork's history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied_from: Option<String>,
}

/// A running total that the harness wrote as it left the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StatedTotal {
    /// The time of the last record before it; it has none of its own.
    pub after: Timestamp,
    /// The time of the earliest record after it.
    pub before: Option<Timestamp>,
    /// When the counting began. Totals that share this continue one another.
    pub counted_since: Option<Timestamp>,
    pub cost: Usd,
    pub models: BTreeMap<String, (Tokens, Usd)>,
    /// The harness guessed the price of some model.
    pub guessed: bool,
}

/// What has been read so far, and where to go on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub cursors: BTreeMap<String, Cursor>,
    /// By message id, so that each counts once however often it is written.
    pub calls: IndexMap<String, Call>,
    /// When each of the main agent's turns began, by its id.
    pub turns: BTreeMap<String, Timestamp>,
    pub subagents: BTreeMap<String, Subagent>,
    pub totals: Vec<StatedTotal>,
    /// The totals of the conversation that this one was forked from, once looked for.
    pub parent_totals: Option<Vec<StatedTotal>>,
    /// It has words of a model's that came with no usage.
    #[serde(default)]
    pub has_output: bool,
    /// It has a call whose usage could not be understood.
    #[serde(default)]
    pub has_unread_call: bool,
    /// What this reading found, by time and subagent. It is text, so it is never stored.
    #[serde(skip)]
    pub commit_commands: BTreeMap<(Timestamp, Option<String>), BTreeSet<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    /// When it was first given work.
    pub started: Option<Timestamp>,
    /// The subagent that started it; `None` for the main agent.
    pub parent: Option<String>,
}

/// A place in one file, with what earlier lines said that later ones need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub position: Position,
    pub latest: Option<Timestamp>,
    /// The model of the request whose usage is still to come.
    pub model: Option<String>,
    /// The mode that requests are made in.
    pub mode: Option<String>,
    /// The model and subagent of each side call that is under way, by its latest record.
    pub unanswered: BTreeMap<String, (Option<String>, Option<String>)>,
    /// When the answer whose usage is still to come began.
    pub answer_began: Option<Timestamp>,
    /// The conversation that the file says it holds.
    pub conversation: Option<String>,
    /// When the file began.
    pub began: Option<Timestamp>,
    /// The oldest conversation whose history was copied in.
    pub origin: Option<String>,
    /// The file's latest running total.
    pub running: Option<Tokens>,
    /// A call has been counted that this total lacks.
    #[serde(default)]
    pub is_ahead: bool,
}

/// Just after the last whole line that was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub inode: u64,
    pub offset: u64,
}

impl Transcript {
    /// Whether any file was ever found.
    pub fn was_found(&self) -> bool {
        !self.cursors.is_empty()
    }

    /// Whether a model answered, and nothing that cub understands says at what cost.
    pub fn is_unread(&self) -> bool {
        let has_no_usage = (self.has_output || !self.calls.is_empty())
            && self.calls.values().all(|call| call.tokens.total() == 0);
        (has_no_usage || self.has_unread_call)
            && self.totals.iter().all(|total| total.cost == Usd::ZERO)
    }

    /// Keeps a call's first time and its last usage.
    pub fn note_call(&mut self, id: String, call: Call) {
        match self.calls.get_mut(&id) {
            // Output only grows as a message streams, so a lower count is an earlier snapshot.
            Some(known) if call.tokens.output >= known.tokens.output => {
                known.tokens = call.tokens;
                known.mode = call.mode.or(known.mode.take());
            }
            Some(_) => {}
            None => drop(self.calls.insert(id, call)),
        }
    }

    /// Keeps a shell command that the model asked for, if it makes a commit.
    pub fn note_command(&mut self, at: Timestamp, agent: Option<&str>, command: &str) {
        const LONGEST: usize = 2000;
        let mut starts = command.match_indices("commit").map(|(start, _)| start);
        let is_command = |&start: &usize| {
            let before = &command[command.floor_char_boundary(start.saturating_sub(200))..start];
            let words = before.rsplit([' ', ',', '"', '\'', '(', ';', '&', '|', '\n']);
            let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
            // Options such as `-C FOLDER` may come between.
            let program = words.chunks(2).find(|it| !matches!(it, [_, "-C" | "-c" | "-R"]));
            matches!(program, Some(["git" | "jj", ..]))
        };
        if let Some(rest) = starts.find(is_command).map(|start| &command[start..]) {
            let commands = self.commit_commands.entry((at, agent.map(str::to_owned))).or_default();
            commands.insert(rest[..rest.floor_char_boundary(LONGEST)].to_owned());
        }
    }

    pub fn note_turn(&mut self, id: String, at: Timestamp) {
        let began = self.turns.entry(id).or_insert(at);
        *began = at.min(*began);
    }
}
