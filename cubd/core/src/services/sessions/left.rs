//! Finds the commits that a tool call made in a worktree which it then left or removed. An agent can
//! commit, merge and tidy up in one line, and its event then comes from the main checkout.

use cub_proto::Result;
use cub_proto::v1::{ToolKind, ToolUse};
use itertools::Itertools;

use super::commits::Window;
use super::reflog::{FORMAT, Made, parse_reflog};
use crate::base::git::{Git, or_log};
use crate::model::event::{Event, GitCommit};
use crate::store::journal::Journal;

/// As events of the agent behind `origin`, oldest first. Unless `is_here`, its worktree is gone.
pub fn commits(
    journal: &Journal,
    tool: &ToolUse,
    origin: &Event,
    is_here: bool,
) -> Result<Vec<Event>> {
    if tool.kind() != ToolKind::Shell || !tool.mentions_git {
        return Ok(Vec::new());
    }
    let (at, history) = (origin.timestamp, journal.history(&origin.session_id)?);
    let earlier = || history.iter().rev().filter(|event| event.timestamp <= at);
    // A subagent may have a worktree of its own, and only a hook's event says whose it is.
    let is_own_hook = |event: &&Event| {
        event.harness.is_some() && event.agent_id == origin.agent_id && event.id != origin.id
    };
    let before = || earlier().find(is_own_hook).filter(|it| it.place.worktree != journal.worktree);
    let left = if is_here { before() } else { Some(origin) }.map(|it| &it.place.worktree);
    let mut there = earlier().filter(|event| Some(&event.place.worktree) == left);
    let Some((branch, last)) = there.find_map(|it| Some((it.place.branch.as_ref()?, it))) else {
        return Ok(Vec::new());
    };
    let made = or_log(made_on(&journal.project.git(), branch)).unwrap_or_default();
    // What HEAD was when the turn began says nothing of that branch.
    let turn = earlier().find(|event| event.begins_turn());
    let turn = turn.map(|turn| Event { last_commit: None, ..turn.clone() });
    let origin = Event { place: last.place.clone(), ..origin.clone() };
    Ok(Window::around(tool, at).commits(journal, &made, &history, turn.as_ref(), &origin))
}

/// Newest first. A branch's reflog outlasts its worktree, though not the branch.
fn made_on(git: &Git, branch: &str) -> Result<Vec<Made>> {
    let mut made = Vec::new();
    if git.has_branch(branch)? {
        let values = [FORMAT, &format!("refs/heads/{branch}"), "--"];
        made = parse_reflog(&git.ask("log -g -n 200 --date=unix", &values)?).made;
    }
    // A new branch may have its name.
    if made.is_empty() { merged_from(git, branch) } else { Ok(made) }
}

/// What the last merge of a branch brought here, less what others committed.
fn merged_from(git: &Git, branch: &str) -> Result<Vec<Made>> {
    let moves = git.ask("log -g -n 50 --format=%H%x1f%ge%x1f%gs HEAD --", &[])?;
    let last = |actions: &[&str]| {
        let moves = moves.lines().filter_map(|line| line.splitn(3, '\x1f').collect_tuple());
        let is_one = |done: &str| actions.iter().any(|it| done.starts_with(it));
        moves.tuple_windows().find(|((_, _, done), _)| is_one(done))
    };
    // A merge may name a commit, or come from a forge.
    let merge = last(&[&format!("merge {branch}:")]).or_else(|| last(&["merge ", "pull"]));
    let Some(((after, merger, _), (before, _, _))) = merge else { return Ok(Vec::new()) };
    let words = "log -n 200 --no-merges --format=%H%x1f%ce%x1f%at%x1f%cI%x1f%an%x1f%s";
    let log = git.ask(words, &[&format!("{before}..{after}"), "--"])?;
    let parse = |line: &str| {
        let (hash, committer, written, committed, author, subject) =
            line.splitn(6, '\x1f').collect_tuple()?;
        let commit = GitCommit {
            hash: hash.to_owned(),
            message: subject.to_owned(),
            author: author.to_owned(),
            committed_at: committed.parse().ok(),
            ..GitCommit::default()
        };
        // A rebase keeps the time at which a commit was first written.
        Some(Made { commit, second: written.parse().ok()? }).filter(|_| committer == merger)
    };
    Ok(log.lines().filter_map(parse).collect())
}
