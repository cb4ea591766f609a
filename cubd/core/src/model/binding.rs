//! Finding out who ran a `cub task claim` or `close`.
//!
//! The command knows its session at best, and never its subagent. The hook event that follows it
//! knows both, and which cub commands its shell line ran.

use cub_proto::harnesses;
use cub_proto::v1::{ToolKind, ToolUse};
use jiff::{SignedDuration, Timestamp};

use super::claims::{Claims, Holder};
use super::event::{Event, Kind};
use crate::model::ledger::is_named;

/// How long after a command's end its hook may start.
const SLACK: SignedDuration = SignedDuration::from_secs(10);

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
            return tool.name.split('_').filter_map(|verb| call(verb, &[])).collect();
        }
        let typed = |words: &'a [String]| {
            let group = words.iter().position(|word| !word.starts_with('-'));
            let group = group.filter(|&group| matches!(&*words[group], "task" | "session"))?;
            let (verb, arguments) = (words.get(group + 1)?, &words[group + 2..]);
            let takes_next = verb == "close" && arguments.iter().any(|word| word == "--next");
            Some([call(verb, arguments), call("claim", &[]).filter(|_| takes_next)])
        };
        tool.cub_calls.iter().filter_map(|call| typed(&call.words)).flatten().flatten().collect()
    }

    fn could_make(&self, event: &Event) -> bool {
        let is_claim = matches!(event.kind, Kind::TaskClaim(_));
        event.task_move().is_some_and(|task| !task.from_outside)
            && (if is_claim { self.claims } else { self.ends })
            && Some(event.timestamp) >= self.began
    }

    fn names(&self, event: &Event) -> bool {
        let is_named = |id: &str| self.arguments.iter().any(|word| is_named(id, word));
        event.task_move().is_some_and(|task| is_named(&task.task_id))
    }

    /// It lets cub or the shell choose the task.
    fn is_open(&self) -> bool {
        let chooses = |word: &String| self.claims && word == "--next" || word == "…" || word == "-";
        !self.failed && (self.arguments.is_empty() || self.arguments.iter().any(chooses))
    }
}

/// Says which of the session's moves the agent behind `hook` made with `calls`.
pub fn bind(calls: &[Call], events: &[Event], hook: &Event) -> Vec<Event> {
    // Without subagents there is nothing to tell apart.
    if hook.agent_id.is_none() && events.iter().all(|event| event.agent_id.is_none()) {
        return Vec::new();
    }
    let started = events
        .iter()
        .rfind(|event| event.kind == Kind::SubagentStart && event.agent_id == hook.agent_id);
    let mut binds: Vec<Event> = Vec::new();
    for call in calls {
        let is_bound = |event: &Event, surely: bool| {
            let is_sure = |bind: &Event| matches!(bind.kind, Kind::TaskBind { named: true, .. });
            events.iter().chain(&binds).any(|bind| bind.binds(event) && (!surely || is_sure(bind)))
        };
        let span = started.map(|started| started.timestamp)..=Some(hook.timestamp);
        let is_possible = |it: &&Event| call.could_make(it) && span.contains(&Some(it.timestamp));
        let possible = || events.iter().filter(is_possible);
        let mut made: Vec<(&Event, bool)> = possible()
            .filter(|event| call.names(event) && !is_bound(event, !call.failed))
            .map(|event| (event, !call.failed))
            .collect();
        if call.is_open() && !possible().any(|event| call.names(event)) {
            let unbound = possible().find(|event| !is_bound(event, false));
            made.extend(unbound.map(|event| (event, false)));
        }
        binds.extend(made.into_iter().map(|(event, named)| binding(hook, event, named)));
    }
    binds
}

/// Says which of the moves that knew no session were made by the one behind `hook`.
pub fn adopt(calls: &[Call], claims: &Claims, hook: &Event, harness: &str) -> Vec<Event> {
    let worktree = &hook.place.worktree;
    let earlier = || {
        let all = claims.unbound.iter();
        all.filter(|event| event.timestamp <= hook.timestamp && event.place.worktree == *worktree)
    };
    let is_only_candidate = !hook.begins_turn()
        && claims.others_in(worktree, &hook.session_id).all(|other| other.harness != harness);
    let marks_mcp_servers = harnesses::named(harness).is_some_and(|it| it.marks_mcp_servers);
    let is_unmarked_mcp = |call: &Call, event: &Event| {
        let last = earlier().rfind(|event| call.could_make(event));
        call.is_mcp
            && !marks_mcp_servers
            && last.is_some_and(|last| last.timestamp == event.timestamp)
    };
    let is_ours = |event: &&Event| {
        let ran_it = |call: &Call| call.could_make(event) && (call.names(event) || call.is_open());
        match event.task_move().and_then(|task| task.actor.as_ref()) {
            Some(Holder::Session { harness: theirs, .. }) => {
                theirs == harness && (calls.iter().any(ran_it) || is_only_candidate)
            }
            // It looked like a person's, but a harness can be told to hide its variables.
            _ => calls.iter().any(|call| {
                ran_it(call) && !call.failed && (call.names(event) || is_unmarked_mcp(call, event))
            }),
        }
    };
    earlier().filter(is_ours).map(|event| binding(hook, event, true)).collect()
}

fn binding(hook: &Event, made: &Event, named: bool) -> Event {
    hook.with_kind(Kind::TaskBind { task_id: made.kind.summary(), of: made.timestamp, named })
}
