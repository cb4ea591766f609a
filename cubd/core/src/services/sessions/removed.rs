//! Finds the commits of a tool call whose worktree was removed, with its reflog, before the call's
//! event came. An agent can commit, merge and tidy up in one line.

use std::collections::HashSet;

use cub_proto::Result;
use cub_proto::v1::{ToolKind, ToolUse};

use super::commits::{Window, head_moved_at, reflog};
use super::reflog::Made;
use crate::base::Project;
use crate::base::git::or_log;
use crate::model::event::{Event, GitCommit, names_task};
use crate::store::journal::Journal;

/// As events of the agent behind `origin`, oldest first.
pub fn commits(journal: &Journal, tool: &ToolUse, origin: &Event) -> Result<Vec<Event>> {
    if tool.kind() != ToolKind::Shell || !tool.mentions_git {
        return Ok(Vec::new());
    }
    let (at, history) = (origin.timestamp, journal.history(&origin.session_id)?);
    let window = Window::around(tool, at);
    let turn = history.iter().rfind(|event| event.timestamp <= at && event.begins_turn());
    let since = window.from.max(turn.map(|turn| turn.timestamp)).unwrap_or(at).as_second();
    let Some((mut made, unpushed)) = or_log(written_since(journal.project, since)) else {
        return Ok(Vec::new());
    };
    // What a remote has may have come with a pull.
    let tasks = || history.iter().filter_map(|event| event.kind.task_id());
    made.retain(|Made { commit, .. }| {
        unpushed.contains(&commit.hash) || tasks().any(|id| names_task(&commit.message, id))
    });
    let others = Vec::from_iter(journal.others.iter().map(|it| Project::new(it.store.clone())));
    for project in others.iter().chain([journal.project]) {
        if !made.is_empty() && head_moved_at(project).is_some_and(|it| it.as_second() >= since - 1)
        {
            let theirs = reflog(project).unwrap_or_default();
            made.retain(|it| theirs.made.iter().all(|theirs| theirs.commit.hash != it.commit.hash));
        }
    }
    let start = turn.map(|turn| Event { last_commit: None, ..turn.clone() });
    Ok(window.commits(journal, &made, &history, start.as_ref(), origin))
}

/// The branches' commits from that second on, newest first, and the hashes of those on no remote.
fn written_since(project: &Project, second: i64) -> Result<(Vec<Made>, HashSet<String>)> {
    let (git, age) = (project.git(), format!("--max-age={second}"));
    let format = "--format=%H%x1f%at%x1f%cI%x1f%an%x1f%s";
    let log = git.ask("log -n 200 --branches", &[&age, format, "--"])?;
    let parse = |line: &str| {
        let fields = Vec::from_iter(line.splitn(5, '\x1f'));
        let [hash, written, committed, author, subject] = fields[..] else { return None };
        let commit = GitCommit {
            hash: hash.to_owned(),
            message: subject.to_owned(),
            author: author.to_owned(),
            committed_at: committed.parse().ok(),
            ..GitCommit::default()
        };
        // A rebase keeps the time at which a commit was first written.
        Some(Made { commit, second: written.parse().ok().filter(|it| *it >= second)? })
    };
    let unpushed = git.ask("rev-list -n 200 --branches", &[&age, "--not", "--remotes", "--"])?;
    Ok((log.lines().filter_map(parse).collect(), unpushed.lines().map(str::to_owned).collect()))
}
