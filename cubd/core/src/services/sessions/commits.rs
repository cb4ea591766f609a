//! Asks git which commits a tool call made. The reflog tells a commit that was made in this
//! worktree from one that a pull or a checkout brought, whatever the command printed.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use cub_proto::Result;
use cub_proto::v1::{ToolKind, ToolUse};
use jiff::{SignedDuration, Timestamp};

use super::reflog::{FORMAT, Made, Reflog, parse_reflog};
use super::resets::{self, Reset};
use crate::base::files::Stamp;
use crate::base::git::or_log;
use crate::base::{Project, locked, secrets};
use crate::model::event::{Event, GitCommit, Kind, names_task, words};
use crate::model::history::running_commands;
use crate::store::journal::Journal;

pub const MOST_FILES: usize = 1000;
/// How long after a command its hook starts, as a rule and on a busy machine.
const PROMPT_HOOK: SignedDuration = SignedDuration::from_secs(1);
const LATE_HOOK: SignedDuration = SignedDuration::from_secs(10);

/// Spares each prompt's hook from starting git.
type Cache = Mutex<Option<(Stamp, Arc<Reflog>)>>;

/// `None` if git fails, or keeps no reflog here.
fn reflog(project: &Project) -> Option<Arc<Reflog>> {
    let (moment, cache) = (SystemTime::now(), project.cache::<Cache>());
    let stamp = Stamp::from(&reflog_file(project)?);
    if let Some((_, known)) = locked(&cache).as_ref().filter(|(then, _)| *then == stamp) {
        return Some(Arc::clone(known));
    }
    let git = project.git();
    let log = git.ask("log -g -n 200 --date=unix", &[FORMAT, "HEAD", "--"]);
    let reflog = Arc::new(parse_reflog(&or_log(git.unless_unknown(&["HEAD"], log))?));
    *locked(&cache) = stamp.is_settled_at(moment).then(|| (stamp, Arc::clone(&reflog)));
    Some(reflog)
}

pub fn resets_since(project: &Project, since: Timestamp) -> Vec<Reset> {
    let reflog = reflog(project).unwrap_or_default();
    reflog.resets.iter().filter(|reset| reset.second >= since.as_second()).cloned().collect()
}

/// When HEAD last moved. It costs no process, so most events never start git.
pub fn head_moved_at(project: &Project) -> Option<Timestamp> {
    reflog_file(project)?.modified().ok()?.try_into().ok()
}

fn reflog_file(project: &Project) -> Option<Metadata> {
    let git_dir = project.repository()?.git_dir;
    ["logs/HEAD", "reftable/tables.list"].iter().find_map(|log| git_dir.join(log).metadata().ok())
}

/// The value of [`Event::last_commit`] at `at`. `None` if git fails.
pub fn last_commit(project: &Project, at: Timestamp) -> Option<String> {
    let Some(moved) = head_moved_at(project) else {
        return Some(String::new());
    };
    // An event from the outbox is applied late, and by then there may be newer commits.
    let was_there = |made: &&Made| moved <= at || made.second < at.as_second();
    Some(reflog(project)?.made.iter().find(was_there).map_or("", |made| &made.commit.hash).into())
}

/// The commits made here after `since` that name the task, or `all` of them, oldest first.
pub fn made_since(project: &Project, since: Timestamp, task_id: &str, all: bool) -> Vec<GitCommit> {
    if head_moved_at(project) < Some(since) {
        return Vec::new();
    }
    let made = &reflog(project).unwrap_or_default().made;
    let undone = resets::undone(project, &resets_since(project, since), &[]).unwrap_or_default();
    let amended: Vec<&String> =
        made.iter().filter_map(|made| made.commit.replaces.as_ref()).collect();
    let is_wanted = |(place, made): &(usize, &Made)| {
        // Within the same second, only the newest is known to have come after.
        let is_later = made.second > since.as_second() || *place == 0;
        made.second >= since.as_second()
            && ((all && is_later) || names_task(&made.commit.message, task_id))
    };
    let wanted = made.iter().enumerate().filter(is_wanted).map(|(_, made)| &made.commit).rev();
    let stands = |it: &&GitCommit| !amended.contains(&&it.hash) && !undone.contains(&it.hash);
    let with_files =
        |it: &GitCommit| GitCommit { files: files_of(project, &it.hash), ..it.clone() };
    wanted.filter(stands).map(with_files).collect()
}

/// Every word of the latest subjects here, any of which may be a task's id.
pub fn words_in_subjects(project: &Project) -> BTreeSet<String> {
    let made = &reflog(project).unwrap_or_default().made;
    made.iter().flat_map(|made| words(&made.commit.message)).map(str::to_owned).collect()
}

/// The commits that the hook event `origin` shows to be its agent's, and those that a reset has
/// undone or brought back. `seen_before` is the time of its session's hook event before it.
pub fn after_hook(
    journal: &Journal,
    tool: Option<&ToolUse>,
    origin: &Event,
    seen_before: Option<Timestamp>,
) -> Result<Vec<Event>> {
    let (project, at) = (journal.project, origin.timestamp);
    let shell = tool.filter(|tool| tool.kind() == ToolKind::Shell);
    let window = shell.and_then(|tool| Window::of(project, tool, at));
    // The user may have undone a commit between two turns. A file's time can lag the clock's.
    let last_look =
        seen_before.and_then(|seen| seen.checked_sub(SignedDuration::from_millis(50)).ok());
    let moved_meanwhile =
        tool.is_none() && last_look.is_some() && head_moved_at(project) >= last_look;
    // A command's end is reported between tool calls, if at all.
    let has_commands =
        tool.is_none() && journal.last_of(&origin.session_id, &["command_running"])?.is_some();
    if window.is_none() && !moved_meanwhile && !has_commands {
        return Ok(Vec::new());
    }
    let mut history = journal.history(&origin.session_id)?;
    // Each worktree has a reflog of its own.
    (history.iter_mut().filter(|event| event.place.worktree != journal.worktree))
        .for_each(|event| event.last_commit = None);
    let turn = history.iter().rfind(|event| event.timestamp <= at && event.begins_turn());
    let made = || reflog(project).unwrap_or_default();
    let mut found: Vec<_> = window
        .iter()
        .flat_map(|it| it.commits(journal, &made().made, &history, turn, origin))
        .collect();
    let running = running_commands(&history, origin).into_iter();
    for start in running.filter(|start| has_commands && start.place.worktree == journal.worktree) {
        let is_past = head_moved_at(project) > Some(at);
        let window = Window { from: None, surely_from: None, at, is_past, is_likely: false };
        // They are for the task that the command was started for.
        found.extend(window.commits(journal, &made().made, &history, Some(start), start));
    }
    let began = window.and_then(|window| window.from).unwrap_or(at);
    let resets = resets_since(project, seen_before.map_or(began, |seen| seen.min(began)));
    let effects = resets::effects(project, &resets, history.iter().chain(&found));
    found.extend(effects.into_iter().map(|kind| origin.with_kind(kind)));
    Ok(found)
}

/// The time in which a command that ran until `at` may have made a commit.
pub(super) struct Window {
    /// `None` if it may be any time since the turn or the command began.
    from: Option<Timestamp>,
    /// The same if its hook was prompt, which a commit since then shows.
    surely_from: Option<Timestamp>,
    at: Timestamp,
    /// Whether HEAD has moved since, as when the event comes from the outbox.
    is_past: bool,
    /// The command spoke of git, and was not just some script.
    is_likely: bool,
}

impl Window {
    /// Of a call, however HEAD has moved.
    pub(super) fn around(tool: &ToolUse, at: Timestamp) -> Self {
        let slack = if tool.mentions_git && !tool.failed { LATE_HOOK } else { PROMPT_HOOK };
        let ran = SignedDuration::from_millis(tool.duration_ms.min(u32::MAX.into()) as i64);
        let from =
            at.checked_sub(ran + slack).ok().filter(|_| tool.duration_ms > 0 || !tool.mentions_git);
        let surely_from = at.checked_sub(ran + PROMPT_HOOK).ok().filter(|_| from.is_some());
        Self { from, surely_from, at, is_past: true, is_likely: tool.mentions_git }
    }

    /// `None` if the call cannot have made one here.
    fn of(project: &Project, tool: &ToolUse, at: Timestamp) -> Option<Self> {
        let window = Self::around(tool, at);
        let only_cub = !tool.mentions_git && !tool.cub_calls.is_empty();
        let moved =
            head_moved_at(project).filter(|&moved| !only_cub && Some(moved) >= window.from)?;
        Some(Self { is_past: moved > at, ..window })
    }

    /// Those of `made` in this window that are still to be recorded, oldest first, as events of the
    /// agent behind `origin`. `events` are the session's so far. None was made before `start`, with
    /// which the turn or the command began.
    pub(super) fn commits(
        &self,
        journal: &Journal,
        made: &[Made],
        events: &[Event],
        start: Option<&Event>,
        origin: &Event,
    ) -> Vec<Event> {
        let project = journal.project;
        let place_of = |hash: &str| made.iter().position(|made| made.commit.hash == hash);
        let start_second = start.map(|start| start.timestamp.as_second());
        let since_start = start
            .and_then(|start| start.last_commit.as_deref())
            .and_then(|hash| if hash.is_empty() { Some(made.len()) } else { place_of(hash) });
        let has_one =
            |from: &i64| made.iter().any(|it| (*from..=self.at.as_second()).contains(&it.second));
        let from = self.surely_from.map(Timestamp::as_second).filter(has_one);
        let from = from.or(self.from.map(Timestamp::as_second));
        let is_inside = |made: &Made| match since_start {
            // A time before the start is a made-up GIT_COMMITTER_DATE.
            Some(_) => Some(made.second) >= from || Some(made.second) < start_second,
            None => made.second >= from.max(start_second).unwrap_or(self.at.as_second() - 60),
        };

        let mut found = Vec::new();
        for (place, made) in made.iter().enumerate().take(since_start.unwrap_or(usize::MAX)).rev() {
            if !is_inside(made) || (self.is_past && made.second > self.at.as_second()) {
                continue;
            }
            // Two sessions can share a worktree, and the journal keeps the first to report a commit.
            let id = format!("commit.{}", made.commit.hash);
            let (id, commit) = match recorded(events, &made.commit.hash) {
                Some((by, commit)) if self.is_likely && is_rather(origin, by, commit, events) => {
                    (String::new(), commit.clone())
                }
                None if !journal.has(&id).unwrap_or(false) => {
                    let message = secrets::clean(&made.commit.message).into_owned();
                    let files = files_of(project, &made.commit.hash);
                    (id, GitCommit { message, files, ..made.commit.clone() })
                }
                _ => continue,
            };
            // In `git commit && cub task claim b`, the commit came before the claim.
            let seen =
                |event: &Event| place_of(event.kind.task_id().and(event.last_commit.as_deref())?);
            let saw_it = events.iter().find(|event| seen(event).is_some_and(|seen| seen <= place));
            let before = saw_it.and_then(Event::moment_before);
            found.push(Event {
                id,
                timestamp: before.map_or(origin.timestamp, |it| it.min(origin.timestamp)),
                ..origin.with_kind(Kind::GitCommit(commit))
            });
        }
        found
    }
}

fn recorded<'a>(events: &'a [Event], hash: &str) -> Option<(&'a Event, &'a GitCommit)> {
    events.iter().rev().find_map(|event| match &event.kind {
        Kind::GitCommit(commit) if commit.hash == hash => Some((event, commit)),
        _ => None,
    })
}

/// When two subagents commit at once, the first hook finds both commits. One is rather the
/// second agent's if only that agent wrote its files, or claimed the task that it names.
fn is_rather(second: &Event, first: &Event, commit: &GitCommit, events: &[Event]) -> bool {
    let is_tied_to = |agent: &Option<String>| {
        events.iter().filter(|event| event.agent_id == *agent).any(|event| match &event.kind {
            Kind::FileWrite { file_path, .. } => commit.files.contains(file_path),
            Kind::TaskBind { task_id, .. } => names_task(&commit.message, task_id),
            _ => false,
        })
    };
    second.agent_id.is_some() && is_tied_to(&second.agent_id) && !is_tied_to(&first.agent_id)
}

fn files_of(project: &Project, hash: &str) -> Vec<String> {
    let show = "show --format= --name-only --no-renames --relative -z";
    let names = or_log(project.git().ask(show, &[hash, "--"])).unwrap_or_default();
    let files = names.split('\0').filter_map(|name| project.own_file(Path::new(name)));
    files.take(MOST_FILES).collect()
}
