//! The commits that name a task, in order of time.

use std::collections::HashSet;

use cub_proto::Result;
use jiff::Timestamp;

use crate::base::{Order, Project};
use crate::model::event::{GitCommit, TaskMove, words};
use crate::model::tally::Tally;
use crate::model::unwatched::TaskCommit;
use crate::services::backlog::Backlog;

/// The reflog still has the commits of a branch that was squashed and deleted.
const LOG: &str = "log --all --reflog --no-show-signature -n 100000";
const FORMAT: &str = "--format=%H%x1f%at%x1f%ct%x1f%an%x1f%s";

/// One that was amended or rebased is there at both of its times.
pub fn in_git(project: &Project, backlog: &Backlog) -> Result<Vec<TaskCommit>> {
    if backlog.all().len() == 0 || project.repository().is_none() {
        return Ok(Vec::new());
    }
    let log = project.git().ask(LOG, &[FORMAT, "--"])?;
    let (mut commits, mut seen) = (Vec::new(), HashSet::new());
    for line in log.lines() {
        let fields = Vec::from_iter(line.splitn(5, '\x1f'));
        let [hash, authored, committed, author, subject] = fields[..] else { continue };
        let Some(task) = words(subject).find_map(|word| backlog.get(word)) else { continue };
        for second in [authored, committed].into_iter().filter(|&it| seen.insert((it, subject))) {
            let commit = GitCommit {
                hash: hash.to_owned(),
                message: subject.to_owned(),
                author: author.to_owned(),
                committed_at: second.parse().ok().and_then(|it| Timestamp::from_second(it).ok()),
                ..GitCommit::default()
            };
            let epic_id = task.epic().map(|epic| epic.id.clone());
            let task = TaskMove { title: task.title.clone(), epic_id, ..TaskMove::of(&task.id) };
            commits.push(TaskCommit { task, commit });
        }
    }
    commits.order_by_key(|it| it.commit.committed_at);
    Ok(commits)
}

/// Those that an earlier import found. Git may have dropped them since, or the backlog their task.
pub fn in_tally(tally: Option<&Tally>) -> Vec<TaskCommit> {
    let mut commits = Vec::new();
    for share in tally.iter().flat_map(|tally| &tally.tasks) {
        let (title, epic_id) = (share.title.clone(), share.epic_id.clone());
        let task = TaskMove { title, epic_id, ..TaskMove::of(&share.task_id) };
        let with_task =
            |commit: &GitCommit| TaskCommit { task: task.clone(), commit: commit.clone() };
        commits.extend(share.commits.iter().map(with_task));
    }
    commits.order_by_key(|it| it.commit.committed_at);
    commits
}
