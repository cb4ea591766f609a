//! Turns a hook event into events of the journal. It reads no transcript, so that hooks return at once.

use std::path::Path;
use std::sync::Mutex;

use cub_proto::Result;
use cub_proto::time::from_wire;
use cub_proto::v1::{HookEvent, HookEventKind, ToolKind, ToolUse};
use jiff::{SignedDuration, Timestamp};

use super::changes::uncommitted;
use super::commits::{self, last_commit};
use super::left;
use crate::base::process::Identity;
use crate::base::{Project, clock, files, given, locked};
use crate::model::binding::{self, Call};
use crate::model::claims::{Claims, StoredTask};
use crate::model::event::{Event, Kind, Place, TaskMove, category};
use crate::services::backlog;
use crate::store::forensics;
use crate::store::journal::Journal;
use crate::store::tasks::FILE_NAME;

/// Events come in bursts, and a claim lasts for hours.
const HEARTBEAT_EVERY: SignedDuration = SignedDuration::from_secs(1);

/// Keeps two subagents' hooks from taking the same claim for their own.
#[derive(Default)]
struct Binding(Mutex<()>);

/// How an event has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery<'a> {
    /// Its hook still waits.
    Live,
    /// From the outbox.
    Late,
    /// From the outbox of the worktree with this name, which is gone.
    FromRemoved(&'a str),
}

/// Records an event, once however often it is applied.
pub fn apply(journal: &Journal, hook: &HookEvent, delivery: Delivery) -> Result<()> {
    if hook.session_id.is_empty() || never_began(journal, hook)? {
        return Ok(());
    }
    let at = hook.at.and_then(from_wire).unwrap_or_else(clock::now);
    let mut origin = journal.completed(Event::new(&hook.session_id, at, Kind::Heartbeat));
    origin.event_id = given(&hook.id).unwrap_or(origin.id);
    origin.id = origin.event_id.clone();
    origin.agent_id = given(&hook.agent_id);
    if let Delivery::FromRemoved(worktree) = delivery {
        origin.place = Place { worktree: worktree.to_owned(), branch: None };
    }
    let is_here = !matches!(delivery, Delivery::FromRemoved(_));
    let tool = hook.tool.clone().unwrap_or_default();
    let claims = journal.claims()?;
    let before = claims.sessions.get(&hook.session_id);
    let seen_before = before.map(|session| session.last_seen);

    let mut kinds = kinds(journal, hook, &tool).into_iter();
    origin.kind = kinds.next().unwrap_or(Kind::Heartbeat);
    origin.harness = given(&hook.harness);
    if hook.tool.is_none() || seen_before.is_none() {
        origin.transcript_path = given(&hook.transcript_path);
        let identify =
            if delivery == Delivery::Live { Identity::look_up } else { Identity::unseen };
        origin.process = Some(hook.harness_pid).filter(|pid| *pid != 0).map(identify);
        origin.last_commit =
            (is_here && origin.begins_turn()).then(|| last_commit(journal.project, at)).flatten();
    }
    let calls = Call::all_of(&tool, at);
    let commands = commands(journal.project, hook, &origin);
    let is_needless = origin.kind == Kind::Heartbeat
        && commands.is_empty()
        && calls.is_empty()
        && claims.unbound.is_empty()
        && seen_before.is_some_and(|seen| at.duration_since(seen) < HEARTBEAT_EVERY);
    if !is_needless && !journal.has(&origin.id)? {
        let mut events =
            claims.overtaken(&origin, |id| stored_at(journal.project, id, at).filter(|_| is_here));
        events.push(origin.clone());
        events.extend(kinds.map(|kind| origin.with_kind(kind)));
        events.extend(commands);
        events.extend(carried_claims(journal, &claims, &origin)?);
        record_with_binds(journal, events, &calls, &origin)?;
    }
    let mut commits = Vec::new();
    if !is_here || before.is_some_and(|session| session.worktree != journal.worktree) {
        commits = left::commits(journal, &tool, &origin, is_here)?;
    }
    if is_here {
        commits.extend(commits::after_hook(journal, hook.tool.as_ref(), &origin, seen_before)?);
    }
    forensics::append(journal.project, &journal.append(commits)?);
    Ok(())
}

/// What the event says of commands that outlast their tool call.
fn commands(project: &Project, hook: &HookEvent, origin: &Event) -> Vec<Event> {
    let in_background = hook.kind() != HookEventKind::CommandStart;
    let running = hook.running_commands.iter().cloned().map(|command_id| Event {
        last_commit: last_commit(project, origin.timestamp),
        ..origin.with_kind(Kind::CommandRunning { command_id, in_background })
    });
    let end = given(&hook.ended_command).map(|command_id| Kind::CommandEnd { command_id });
    running.chain(end.map(|kind| origin.with_kind(kind))).collect()
}

/// A `--resume` that fails ends a session that never began.
fn never_began(journal: &Journal, hook: &HookEvent) -> Result<bool> {
    Ok(hook.kind() == HookEventKind::SessionEnd
        && !Path::new(&hook.transcript_path).exists()
        && journal.history(&hook.session_id)?.is_empty())
}

/// Adds `events`, and which claims and closes the agent behind `origin` made with `calls`.
fn record_with_binds(
    journal: &Journal,
    mut events: Vec<Event>,
    calls: &[Call],
    origin: &Event,
) -> Result<()> {
    let binding = journal.project.cache::<Binding>();
    let one_at_a_time = locked(&binding.0);
    let claims = journal.claims()?;
    let binds =
        binding::adopt(calls, &claims, origin, origin.harness.as_deref().unwrap_or_default());
    let adopted = claims.unbound.iter().filter(|event| binds.iter().any(|bind| bind.binds(event)));
    let own = |event: &Event| Event { session_id: origin.session_id.clone(), ..event.clone() };
    let adopted: Vec<Event> = adopted.map(own).collect();
    let needs_history = !calls.is_empty() || !adopted.is_empty();
    let mut history = if needs_history { journal.history(&origin.session_id)? } else { Vec::new() };
    history.extend(adopted.iter().chain(&binds).cloned());
    events.extend(binds);
    events.extend(binding::bind(calls, &history, origin));
    let added = journal.append(events)?;
    drop(one_at_a_time);
    forensics::append(journal.project, &[&adopted[..], &added].concat());

    let files =
        if adopted.is_empty() { Vec::new() } else { uncommitted(journal.project, &history) };
    let with_files = |event: &Event| {
        let task = TaskMove { uncommitted: files.clone(), ..TaskMove::of(event.kind.task_id()?) };
        Some(event.with_kind(Kind::FilesChanged(task))).filter(|_| !files.is_empty())
    };
    journal.append(adopted.iter().filter_map(with_files)).map(drop)
}

/// The claims that a starting session has from before: through `/clear`, or from a past that the
/// journal has reduced to a sum.
fn carried_claims(journal: &Journal, claims: &Claims, start: &Event) -> Result<Vec<Event>> {
    let mut ids = claims.inherited_by(start);
    if matches!(&start.kind, Kind::SessionStart { source, .. } if source == "resume")
        && journal.old_sum(&start.session_id)?.is_some()
    {
        ids.extend(claims.held_by(&start.session_id).map(|(id, _)| id));
    }
    let title = |id| Some(backlog::task_file(journal.project).ok()?.tasks.get(id)?.title.clone());
    Ok(ids.into_iter().map(|id| claims.carry(start, id, &title(id).unwrap_or_default())).collect())
}

/// A task as the file had it at `at`. A file that has changed since says nothing of that moment, as
/// when the event comes from the outbox.
fn stored_at(project: &Project, id: &str, at: Timestamp) -> Option<StoredTask> {
    let is_as_then = files::modified(&project.path(FILE_NAME)) <= Some(at);
    is_as_then.then(|| backlog::task_file(project))?.ok()?.tasks.get(id).map(StoredTask::from)
}

/// `path` from the root of the worktree that holds it. One worktree can be inside another.
fn worktree_file(journal: &Journal, path: &Path) -> Option<String> {
    let stores = journal.others.iter().map(|other| &other.store).chain([journal.project.store()]);
    let holders = stores.filter(|store| path.starts_with(store.root()));
    match holders.max_by_key(|store| store.root().components().count()) {
        Some(store) => Project::new(store.clone()).own_file(path),
        None => journal.project.own_file(path),
    }
}

/// What the event says by itself.
fn kinds(journal: &Journal, hook: &HookEvent, tool: &ToolUse) -> Vec<Kind> {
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
        HookEventKind::SubagentStop | HookEventKind::CommandStart | HookEventKind::Unspecified => {
            Vec::new()
        }
        HookEventKind::ToolUse => match tool.kind() {
            ToolKind::PlanApproval | ToolKind::FileWrite if tool.failed => Vec::new(),
            ToolKind::PlanApproval => vec![Kind::PlanApproved {
                file_path: tool.files.first().cloned().unwrap_or_default(),
            }],
            _ => {
                let write = |file: &String| {
                    let file_path = worktree_file(journal, Path::new(file))?;
                    let category = category(&file_path).to_owned();
                    Some(Kind::FileWrite { category, tool: tool.name.clone(), file_path })
                };
                tool.files.iter().filter_map(write).collect()
            }
        },
    }
}
