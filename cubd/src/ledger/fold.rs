//! Where the ledger meets the tasks: what an entry takes from its task, and folding waiting
//! figures into tracked entries.

use cub_proto::Result;
use cub_proto::v1::{FileAction, LedgerStats, TaskStatus};
use jiff::Timestamp;

use super::entry::{Entry, TaskSnapshot};
use super::read::{path_of, tracked_where};
use super::update::{Finish, Update};
use super::waiting::{self, Waiting};
use super::write::change;
use crate::Project;
use crate::cost::{ModelSpend, Prices};
use crate::project::WriteLock;
use crate::tasks::Backlog;
use crate::tasks::store::FILE_NAME;

impl Update {
    /// An update with the title, epic and snapshot of the task `id`, where there is one.
    pub fn about(backlog: &Backlog, id: &str, now: Timestamp) -> Self {
        let Some(task) = backlog.get(id) else {
            return Self { id: id.to_owned(), title: id.to_owned(), ..Self::default() };
        };
        let description = task.details().description;
        let links = crate::plan::links::read(&description);
        let snapshot = TaskSnapshot {
            title: task.title.clone(),
            description,
            kind: task.kind.name().to_owned(),
            priority: task.priority.into(),
            labels: task.labels.clone(),
            created_at: task.created_at.map(Into::into),
            captured_at: Some(now.into()),
            ..TaskSnapshot::default()
        };
        Self {
            id: id.to_owned(),
            title: task.title.clone(),
            task: Some(snapshot),
            spec_file: links.spec,
            plan_file: links.plan,
            epic_id: task.epic().map(|epic| epic.id.clone()),
            ..Self::default()
        }
    }
}

/// Folds in all that belongs in this checkout. The caller also holds the sessions' lock.
pub fn fold_waiting(
    project: &Project,
    lock: &WriteLock,
    backlog: &Backlog,
    now: Timestamp,
) -> Result<()> {
    let mut outcome = Ok(());
    for (session_key, mut left) in waiting::by_session(project) {
        let count = left.len();
        left.retain(|news| {
            is_too_early(project, backlog, news)
                || is_for_another_branch(project, backlog, news)
                || fold(project, Some(lock), backlog, news, now)
                    .map_err(|failure| outcome = Err(failure))
                    .is_err()
        });
        if left.len() < count {
            waiting::put(project, &session_key, &left)?;
        }
    }
    outcome
}

/// An entry for a task in hand would be untracked, and git would carry it to any other branch.
fn is_too_early(project: &Project, backlog: &Backlog, news: &Waiting) -> bool {
    let id = &news.update.id;
    news.in_hand
        && backlog.get(id).is_some_and(|task| !task.is_closed())
        && !path_of(project, id).exists()
}

/// After a checkout, or for work in another worktree, the task, its claim or its close may not be
/// here. An entry written now would collide with the one on the branch where the work was done.
fn is_for_another_branch(project: &Project, backlog: &Backlog, news: &Waiting) -> bool {
    let task = backlog.get(&news.update.id);
    let is_closed = task.is_some_and(|task| task.is_closed());
    let has_entry = path_of(project, &news.update.id).exists();
    let belongs_here = if news.elsewhere {
        is_closed || news.taskless && has_entry
    } else {
        let is_unfinished = news.update.finish.is_none();
        let has_the_work = task.map_or(has_entry, |task| {
            let knows_the_move = task.details().updated_at >= news.moved_at;
            is_unfinished && task.status == TaskStatus::InProgress
                || knows_the_move && (is_unfinished || has_entry)
        });
        is_closed || news.taskless || has_the_work
    };
    !belongs_here && news.laid_over(None).is_some()
}

/// Whether the news is for another branch, and that branch, or a stash of it, still exists.
pub fn awaits_merge(project: &Project, backlog: &Backlog, news: &Waiting) -> bool {
    let is_in_a_worktree = || {
        let held = backlog.get(&news.update.id).and_then(|task| task.held());
        held.is_some_and(|held| held.elsewhere.is_some())
    };
    let is_on_a_branch = |change: &[&str]| {
        // A stash is a merge, and only a pattern may name a ref that does not exist.
        let unmerged = [
            "log",
            "-1",
            "-m",
            "--format=%H",
            "--branches",
            "--glob=refs/stas[h]",
            "--not",
            "HEAD",
        ];
        project.git().read([&unmerged, change].concat()).is_some_and(|commit| !commit.is_empty())
    };
    let entry = || project.relative(&path_of(project, &news.update.id));
    // A claim is committed before there is any entry.
    let is_claimed_on_a_branch = || {
        let id = news.update.id.replace(|sign: char| !sign.is_alphanumeric(), ".");
        let tasks = project.relative(&project.path(FILE_NAME));
        news.update.finish.is_none()
            && is_on_a_branch(&[
                &format!("-G\"id\": ?\"{id}\".*\"status\": ?\"in_progress\""),
                "--",
                &tasks,
            ])
    };
    is_for_another_branch(project, backlog, news)
        && (is_in_a_worktree() || is_on_a_branch(&["--", &entry()]) || is_claimed_on_a_branch())
}

/// Puts one piece of news in its tracked entry. Without the lock, it only says what would happen.
pub fn fold(
    project: &Project,
    lock: Option<&WriteLock>,
    backlog: &Backlog,
    news: &Waiting,
    now: Timestamp,
) -> Result<FileAction> {
    let id = &news.update.id;
    change(project, lock, id, |entry| {
        let (is_new, told) = (entry.is_none(), news.update.finish.clone());
        let mut entry = news.laid_over(entry)?;
        // The task has the last word: git may have discarded its close, or an editor made one.
        let finish = match backlog.get(id) {
            Some(task) => task.is_closed().then(|| Finish {
                at: task.closed_at.or(entry.time()).unwrap_or(now),
                by: "direct-session".to_owned(),
                reason: told.map(|finish| finish.reason).unwrap_or_default(),
            }),
            None => told.filter(|_| is_new),
        };
        entry.apply(&Update { finish, ..Update::about(backlog, id, now) }.redacted(project.root()));
        Some(entry)
    })
}

/// Gives each epic of `stats` its title.
pub fn name_epics(stats: &mut LedgerStats, backlog: &Backlog) {
    for group in &mut stats.by_epic {
        group.title = backlog.get(&group.key).map(|epic| epic.title.clone()).unwrap_or_default();
    }
}

/// The tracked attempts that used a model which has got a price since, each with that cost added.
pub fn newly_priced(project: &Project, prices: &Prices) -> Vec<Update> {
    let has_price =
        |part: &ModelSpend| part.cost.is_none() && prices.cost(&part.model, part.tokens).is_some();
    let priced = |part: &ModelSpend| ModelSpend {
        cost: part.cost.or_else(|| prices.cost(&part.model, part.tokens)),
        ..part.clone()
    };
    let mut updates = Vec::new();
    for entry in tracked_where(project, |row| row.unpriced().any(has_price)) {
        for attempt in entry.attempts.iter().filter(|it| it.spend().models().iter().any(has_price))
        {
            let parts: Vec<_> = attempt.models.models().iter().map(priced).collect();
            updates.push(Update {
                id: entry.id.clone(),
                attempt: Some(attempt.clone().with_spend(parts.iter().collect())),
                commits: entry.commits_of(attempt),
                ..Update::default()
            });
        }
    }
    updates
}

/// A close for each entry that the Python cub gave up on, and whose task has been closed since.
pub fn missed_closes(project: &Project, backlog: &Backlog, now: Timestamp) -> Vec<Update> {
    let close = |entry: Entry| {
        let task = backlog.get(&entry.id).filter(|task| task.is_closed())?;
        let at = task.closed_at.or(entry.time()).unwrap_or(now);
        let finish = Finish { at, by: "cli".to_owned(), reason: String::new() };
        Some(Update { finish: Some(finish), ..Update::about(backlog, &entry.id, now) })
    };
    let unfinished = tracked_where(project, |row| !row.finished).into_iter();
    unfinished.filter(|entry| entry.outcome.is_some()).filter_map(close).collect()
}
