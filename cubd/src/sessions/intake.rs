//! Turns hook events into forensics. It reads no transcript, so that hooks return at once.

use std::path::Path;

use cub_proto::Result;
use cub_proto::time::from_wire;
use cub_proto::v1::{HookEvent, HookEventKind, ToolKind, ToolUse};

use super::binding::{self, Call};
use super::changes::uncommitted;
use super::commits::{Window, head_moved_at, last_commit, resets_since};
use super::event::{Event, Kind, TaskMove, category};
use super::forensics::Forensics;
use super::worktrees::{self, checkout_file};
use super::{lapses, resets};
use crate::claims::follow::{Inherited, Sighting, follow};
use crate::files::FileLock;
use crate::{Project, clock};

/// Records an event, once however often it is applied. The store's lock must not be held.
pub fn apply(project: &Project, hook: &HookEvent) -> Result<()> {
    let forensics = Forensics::of(project, &hook.session_id);
    // A `--resume` that fails ends a session that never began.
    let never_began = hook.kind() == HookEventKind::SessionEnd
        && forensics.size() == 0
        && !Path::new(&hook.transcript_path).exists();
    if hook.session_id.is_empty() || never_began {
        return Ok(());
    }
    worktrees::join(project, &forensics);
    let at = hook.at.and_then(from_wire).unwrap_or_else(clock::now);
    let text = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let like = Event {
        event_id: hook.id.clone(),
        agent_id: text(&hook.agent_id),
        ..Event::new(&hook.session_id, at, Kind::Other)
    };
    let tool = hook.tool.clone().unwrap_or_default();
    let calls = Call::all_of(&tool, at);
    let window = (tool.kind() == ToolKind::Shell).then(|| Window::of(project, &tool, at)).flatten();

    let mut new: Vec<Event> =
        kinds(project, hook, &tool).into_iter().map(|kind| like.with_kind(kind)).collect();
    if let Some(first) = new.first_mut().filter(|_| hook.tool.is_none() || forensics.size() == 0) {
        first.harness = text(&hook.harness);
        first.transcript_path = text(&hook.transcript_path);
        first.last_commit = first.begins_turn().then(|| last_commit(project, at)).flatten();
    }
    let unbound =
        binding::take_unbound(project, &calls, new.first().unwrap_or(&like), &hook.harness)?;
    // The user may have undone a commit between two turns.
    let head_moved = window.is_some()
        || (hook.tool.is_none()
            && forensics.written_at().is_some_and(|then| head_moved_at(project) >= Some(then)));
    let needs_history = head_moved || !calls.is_empty() || !unbound.is_empty();
    if needs_history || !new.is_empty() {
        let _lock = FileLock::acquire(&project.store().create_local()?.join("forensics.lock"))?;
        let is_repeat = !hook.id.is_empty() && forensics.has_lately_seen(&hook.id);
        if is_repeat {
            new.clear();
        }
        let mut history = if needs_history { forensics.read()? } else { Vec::new() };
        for mut event in unbound {
            if let Kind::TaskClaim(task) | Kind::TaskClose(task) = &mut event.kind {
                task.uncommitted = uncommitted(project, &history);
            }
            history.push(event.clone());
            new.push(event);
        }
        if !is_repeat {
            new.extend(binding::bind(&calls, &history, &like));
            new.extend(window.iter().flat_map(|window| window.commits(project, &history, &like)));
            if head_moved {
                let last_hook = history.iter().rfind(|event| !event.event_id.is_empty());
                let began = window.and_then(|window| window.from).unwrap_or(at);
                let resets = resets_since(
                    project,
                    last_hook.map_or(began, |event| event.timestamp.min(began)),
                );
                let effects = resets::effects(project, &resets, history.iter().chain(&new));
                new.extend(effects.into_iter().map(|kind| like.with_kind(kind)));
            }
        }
        forensics.append(&new)?;
    }
    let made = new.iter().filter_map(|event| match &event.kind {
        Kind::TaskClaim(task) => Some((task.task_id.clone(), event.timestamp)),
        Kind::TaskBind { task_id, of, .. } => Some((task_id.clone(), *of)),
        _ => None,
    });
    let sighting = Sighting { event: hook, at, made: made.collect() };
    let inherited = follow(project, &sighting)?;
    for other in worktrees::visited(project, &forensics.key) {
        if let Err(failure) = follow(&other, &sighting) {
            tracing::debug!(%failure, "a worktree's claims were not kept alive");
        }
    }
    inherited.iter().try_for_each(|claim| hand_over(project, claim, &like))?;
    lapses::follow(project, &like, hook.kind() == HookEventKind::Prompt && hook.agent_id.is_empty())
}

/// Writes a claim's passing through `/clear` into the forensics on both sides.
fn hand_over(project: &Project, claim: &Inherited, like: &Event) -> Result<()> {
    let before = Forensics::of(project, &claim.from_session);
    let history = before.read()?;
    let known =
        history.iter().filter_map(Event::task_move).rfind(|task| task.task_id == claim.task_id);
    let task = TaskMove {
        task_id: claim.task_id.clone(),
        from_outside: true,
        uncommitted: Vec::new(),
        ..known.cloned().unwrap_or_default()
    };
    before.append(&[Event::new(
        &claim.from_session,
        like.timestamp,
        Kind::TaskRelease(task.clone()),
    )])?;
    Forensics::of(project, &like.session_id).append(&[like.with_kind(Kind::TaskClaim(task))])
}

/// What the event says by itself.
fn kinds(project: &Project, hook: &HookEvent, tool: &ToolUse) -> Vec<Kind> {
    let cause = hook.cause.clone();
    match hook.kind() {
        HookEventKind::SessionStart => {
            vec![Kind::SessionStart { cwd: hook.cwd.clone(), source: cause }]
        }
        HookEventKind::Prompt => {
            let mentions =
                hook.mentioned_tasks.iter().map(|id| Kind::TaskMention { task_id: id.clone() });
            // Codex reports the prompt that a subagent is given as it does the user's.
            let start =
                if hook.agent_id.is_empty() { Kind::TurnStart } else { Kind::SubagentStart };
            [start].into_iter().chain(mentions).collect()
        }
        HookEventKind::Stop => vec![Kind::TurnEnd],
        HookEventKind::PreCompact => vec![Kind::SessionCheckpoint { reason: cause }],
        HookEventKind::SessionEnd => vec![Kind::SessionEnd { reason: cause }],
        HookEventKind::SubagentStart => vec![Kind::SubagentStart],
        HookEventKind::SubagentStop | HookEventKind::Unspecified => Vec::new(),
        HookEventKind::ToolUse => match tool.kind() {
            ToolKind::PlanApproval | ToolKind::FileWrite if tool.failed => Vec::new(),
            ToolKind::PlanApproval => vec![Kind::PlanApproved {
                file_path: tool.files.first().cloned().unwrap_or_default(),
            }],
            _ => {
                let write = |file_path: String| Kind::FileWrite {
                    category: category(&file_path).to_owned(),
                    tool: tool.name.clone(),
                    file_path,
                };
                tool.files
                    .iter()
                    .filter_map(|file| checkout_file(project, Path::new(file)))
                    .map(write)
                    .collect()
            }
        },
    }
}
