//! The work of a person, which no hook sees.

use indexmap::IndexSet;

use super::changes::changed_unseen;
use super::commits;
use super::event::GitCommit;
use super::moves::was_alone;
use crate::Project;
use crate::claims::Holder;
use crate::ledger::{self, Attempt, Commit, Entry, Update};
use crate::tasks::{TaskChange, TaskWrite};

const RUN_ID: &str = "by hand";

/// A person who claimed a task and closes it made one attempt. Its commits are those made since
/// that name the task. If nothing else was under way, all that has changed since is its work.
pub fn with_work(
    project: &Project,
    write: &TaskWrite,
    change: &TaskChange,
    update: Update,
) -> Update {
    let Some(claim) = change
        .previous_claim
        .as_ref()
        .filter(|claim| matches!(claim.holder, Holder::Person { .. }))
    else {
        return update;
    };
    let is_alone = was_alone(project, write, "");
    let made = commits::made_since(project, claim.since, &change.task.id, is_alone);
    let uncommitted = if is_alone { changed_unseen(project, &[], claim.since) } else { Vec::new() };
    let attempt = Attempt {
        run_id: RUN_ID.to_owned(),
        started_at: Some(claim.since.into()),
        completed_at: Some(write.now.into()),
        success: true,
        duration_seconds: write.now.duration_since(claim.since).as_secs().max(0) as u64,
        files: files_with(&made, &uncommitted),
        ..Attempt::default()
    };
    Update { attempt: Some(attempt), commits: made.iter().map(Commit::from).collect(), ..update }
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
    named.iter().filter_map(|id| ledger::entry(project, id).ok()?).filter_map(update).collect()
}

fn files_with(commits: &[GitCommit], others: &[String]) -> Vec<String> {
    let files = commits.iter().flat_map(|commit| &commit.files).chain(others);
    IndexSet::<_>::from_iter(files).into_iter().cloned().collect()
}
