//! Finding out who ran a `cub task claim` or `close`.
//!
//! The command knows its session at best, and never its subagent. The hook event that follows it
//! knows both, and which cub commands its shell line ran.

use std::path::PathBuf;

use cub_proto::v1::{ToolKind, ToolUse};
use cub_proto::{Result, disk};
use jiff::{SignedDuration, Timestamp};

use super::event::{Event, Kind};
use super::forensics::{read_events, to_lines};
use super::live;
use crate::Project;
use crate::files::{FileLock, append_line, write_atomic_unsynced};

/// How long after a command's end its hook may start.
const SLACK: SignedDuration = SignedDuration::from_secs(10);
/// A move that no hook has followed by then was not an agent's.
const UNBOUND_FOR: SignedDuration = SignedDuration::from_hours(1);

/// A cub command that can move a task.
pub struct Call<'a> {
    claims: bool,
    ends: bool,
    arguments: &'a [String],
    failed: bool,
    is_mcp: bool,
    began: Option<Timestamp>,
}

impl<'a> Call<'a> {
    /// Those of a tool call that ended at `at`.
    pub fn all_of(tool: &'a ToolUse, at: Timestamp) -> Vec<Self> {
        let ran = SignedDuration::from_millis(tool.duration_ms.min(u32::MAX.into()) as i64);
        let began = at.checked_sub(ran + SLACK).ok().filter(|_| tool.duration_ms > 0);
        let is_mcp = tool.kind() == ToolKind::Cub;
        let call = |verb: &str, arguments| {
            let claims = matches!(verb, "claim" | "wip" | "update");
            let ends = matches!(verb, "close" | "done" | "update" | "release" | "hold");
            let failed = tool.failed;
            (claims || ends).then_some(Self { claims, ends, arguments, failed, is_mcp, began })
        };
        if is_mcp {
            return tool.name.split('_').find_map(|verb| call(verb, &[])).into_iter().collect();
        }
        let typed = |words: &'a [String]| {
            let group = words
                .iter()
                .position(|word| !word.starts_with('-'))
                .filter(|&group| matches!(&*words[group], "task" | "session"))?;
            call(words.get(group + 1)?, &words[group + 2..])
        };
        tool.cub_calls.iter().filter_map(|call| typed(&call.words)).collect()
    }

    fn could_make(&self, event: &Event) -> bool {
        let is_claim = matches!(event.kind, Kind::TaskClaim(_));
        event.task_move().is_some_and(|task| !task.from_outside)
            && (if is_claim { self.claims } else { self.ends })
            && Some(event.timestamp) >= self.began
    }

    fn names(&self, event: &Event) -> bool {
        let is_named =
            |id: &str| self.arguments.iter().any(|word| crate::ledger::is_named(id, word));
        event.task_move().is_some_and(|task| is_named(&task.task_id))
    }

    /// It lets cub or the shell choose the task.
    fn is_open(&self) -> bool {
        let chooses = |word: &String| word == "--next" || word == "…";
        !self.failed && (self.arguments.is_empty() || self.arguments.iter().any(chooses))
    }
}

/// Says which of the session's moves the agent of `like` made with `calls`.
pub fn bind(calls: &[Call], events: &[Event], like: &Event) -> Vec<Event> {
    // Without subagents there is nothing to tell apart.
    if like.agent_id.is_none() && events.iter().all(|event| event.agent_id.is_none()) {
        return Vec::new();
    }
    let started = events
        .iter()
        .rfind(|event| event.kind == Kind::SubagentStart && event.agent_id == like.agent_id);
    let mut binds: Vec<Event> = Vec::new();
    for call in calls {
        let is_bound = |event: &Event, surely: bool| {
            events.iter().chain(&binds).any(|bind| {
                matches!(&bind.kind, Kind::TaskBind { task_id, of, named }
                    if *of == event.timestamp && *task_id == event.kind.summary() && (*named || !surely))
            })
        };
        let possible = || {
            let since = started.map(|started| started.timestamp);
            events.iter().filter(move |event| {
                call.could_make(event)
                    && Some(event.timestamp) >= since
                    && event.timestamp <= like.timestamp
            })
        };
        let mut made: Vec<(&Event, bool)> = possible()
            .filter(|event| call.names(event) && !is_bound(event, !call.failed))
            .map(|event| (event, !call.failed))
            .collect();
        if call.is_open() && !possible().any(|event| call.names(event)) {
            made.extend(
                possible().find(|event| !is_bound(event, false)).map(|event| (event, false)),
            );
        }
        let bind = |(event, named): (&Event, bool)| {
            like.with_kind(Kind::TaskBind {
                task_id: event.kind.summary(),
                of: event.timestamp,
                named,
            })
        };
        binds.extend(made.into_iter().map(bind));
    }
    binds
}

fn unbound_path(project: &Project) -> PathBuf {
    project.store().local().join("unbound.jsonl")
}

fn lock_unbound(project: &Project) -> Result<FileLock> {
    FileLock::acquire(&project.store().create_local()?.join("unbound.lock"))
}

/// Keeps a move whose command had no session id for the hook event that follows it.
pub fn keep_unbound(project: &Project, event: Event) -> Result<()> {
    let _lock = lock_unbound(project)?;
    append_line(&unbound_path(project), &to_lines(&[event])?)
}

/// Takes the unbound moves that the session of `like` made.
pub fn take_unbound(
    project: &Project,
    calls: &[Call],
    like: &Event,
    harness: &str,
) -> Result<Vec<Event>> {
    let path = unbound_path(project);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let _lock = lock_unbound(project)?;
    let is_only_candidate =
        || !like.begins_turn() && !live::has_other(project, Some(harness), &like.session_id);
    let all = read_events(&path)?;
    // Claude Code gives its MCP servers its variables. In other harnesses they look like a person.
    let is_unmarked_mcp = |call: &Call, event: &Event| {
        let mut earlier = all.iter().filter(|event| event.timestamp <= like.timestamp);
        let last = earlier.rfind(|event| call.could_make(event));
        call.is_mcp
            && harness != "claude"
            && last.is_some_and(|last| last.timestamp == event.timestamp)
    };
    let is_ours = |event: &Event| {
        let ran_it = |call: &Call| call.could_make(event) && (call.names(event) || call.is_open());
        event.timestamp <= like.timestamp
            && match event.harness.as_deref() {
                Some(theirs) => {
                    theirs == harness && (calls.iter().any(ran_it) || is_only_candidate())
                }
                // It looked like a person's, but a harness can be told to hide its variables.
                None => calls.iter().any(|call| {
                    ran_it(call)
                        && !call.failed
                        && (call.names(event) || is_unmarked_mcp(call, event))
                }),
            }
    };
    let fresh = all
        .iter()
        .filter(|event| like.timestamp.duration_since(event.timestamp) < UNBOUND_FOR)
        .cloned();
    let (ours, others): (Vec<_>, Vec<_>) = fresh.partition(is_ours);
    if others.is_empty() {
        disk::remove_file(&path)?;
    } else if others.len() < all.len() {
        write_atomic_unsynced(&path, format!("{}\n", to_lines(&others)?).as_bytes())?;
    }
    let own = |event| Event {
        session_id: like.session_id.clone(),
        agent_id: like.agent_id.clone(),
        harness: Some(harness.to_owned()),
        ..event
    };
    Ok(ours.into_iter().map(own).collect())
}
