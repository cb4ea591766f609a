//! The work of a person, which no hook sees.

use cub_proto::Result;
use cub_proto::v1::Caller;
use indexmap::IndexSet;
use jiff::Timestamp;

use super::publish::finish;
use crate::base::Project;
use crate::model::claims::Holder;
use crate::model::event::{Event, GitCommit, Kind};
use crate::model::ledger::{Attempt, Commit, Entry, Update};
use crate::services::backlog::{self, Backlog};
use crate::services::sessions::{changed_unseen, commits};
use crate::store::ledger::tracked_entry;

const RUN_ID: &str = "by hand";

/// Whether a person closes a task that a person had claimed here, which makes one attempt.
pub fn is_close_by_hand(event: &Event, before: &Backlog) -> bool {
    let is_person = |holder: &Holder| matches!(holder, Holder::Person { .. });
    let Kind::TaskClose(close) = &event.kind else { return false };
    let claim = before.get(&close.task_id).and_then(|task| task.claim());
    close.claimed_at.is_some()
        && !close.leaves_claim
        && close.actor.as_ref().is_some_and(is_person)
        && claim.is_some_and(|claim| is_person(&claim.holder))
}

/// Finishes the entry of such a close, with that attempt. It runs git, so no lock may be held.
pub fn finish_by_hand(project: &Project, event: &Event, is_alone: bool) -> Result<()> {
    let (Kind::TaskClose(close), at) = (&event.kind, event.timestamp) else { return Ok(()) };
    let mut work = work(project, &close.task_id, close.claimed_at.unwrap_or(at), at, is_alone);
    if let Some(attempt) = &mut work.attempt {
        attempt.person.clone_from(&close.user);
        attempt.machine.clone_from(&close.machine);
        attempt.branch = event.place.branch.clone().unwrap_or_default();
    }
    let lock = project.lock()?;
    finish(project, &lock, &backlog::load(project, &Caller::default(), at)?, close, at, work)
}

/// Its commits are those made since the claim that name the task. If nothing else was under way,
/// all that has changed since is its work.
fn work(project: &Project, id: &str, since: Timestamp, until: Timestamp, is_alone: bool) -> Update {
    let made = commits::made_since(project, since, id, is_alone);
    let uncommitted = if is_alone { changed_unseen(project, &[], since) } else { Vec::new() };
    let attempt = Attempt {
        run_id: RUN_ID.to_owned(),
        started_at: Some(since.into()),
        completed_at: Some(until.into()),
        success: true,
        duration_seconds: until.duration_since(since).as_secs().max(0) as u64,
        files: files_with(&made, &uncommitted),
        ..Attempt::default()
    };
    let commits = made.iter().map(Commit::from).collect();
    Update { id: id.to_owned(), attempt: Some(attempt), commits, ..Update::default() }
}

/// The commits that name a task and came after a person had closed it.
pub fn late_commits(project: &Project) -> Vec<Update> {
    let named = commits::words_in_subjects(project);
    let update = |entry: Entry| {
        let attempt = entry.attempts.last().filter(|attempt| attempt.run_id == RUN_ID)?;
        let since = attempt.started_at.as_ref()?.get()?;
        let mut late = commits::made_since(project, since, &entry.id, false);
        late.retain(|made| entry.commits.iter().all(|known| known.hash != made.hash));
        let mut commits = entry.commits_of(attempt);
        commits.retain(|known| late.iter().all(|made| made.replaces.as_ref() != Some(&known.hash)));
        commits.extend(late.iter().map(Commit::from));
        (!late.is_empty()).then(|| Update {
            id: entry.id.clone(),
            attempt: Some(Attempt { files: files_with(&late, &attempt.files), ..attempt.clone() }),
            commits,
            ..Update::default()
        })
    };
    named.iter().filter_map(|id| tracked_entry(project, id).ok()?).filter_map(update).collect()
}

fn files_with(commits: &[GitCommit], others: &[String]) -> Vec<String> {
    let files = commits.iter().flat_map(|commit| &commit.files).chain(others);
    IndexSet::<_>::from_iter(files).into_iter().cloned().collect()
}
