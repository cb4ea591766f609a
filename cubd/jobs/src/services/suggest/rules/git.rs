//! Advice from the state of the repository.

use cub_proto::words::count;
use jiff::Timestamp;

use super::{all_closed, days_since, fitting, lasted, some_of};
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::{BoundEpic, GitFacts, IdleBranch, UnmergedRun};

/// A branch with no commit for this long is stale.
const STALE_BRANCH_DAYS: i64 = 14;

pub fn advise(git: &GitFacts, now: Timestamp) -> Vec<Advice> {
    let rules = [merge_run, commit, push, delete_merged, revisit_stale];
    let offers = git.awaiting_pull_request.iter().map(|bound| offer(bound, git.has_remote));
    rules.iter().filter_map(|rule| rule(git, now)).chain(offers).collect()
}

fn merge_run(git: &GitFacts, _now: Timestamp) -> Option<Advice> {
    let UnmergedRun { branch, closed } = git.unmerged_runs.first()?;
    let (tasks, ids) = (count(closed.len(), "task"), some_of(closed));
    let rationale = format!("A run closed {tasks} there ({ids}), which would be done again here");
    let advice = Kind::UnmergedRun.about(branch, format!("Review and merge {branch}"), rationale);
    Some(advice.showing_commits("HEAD", branch))
}

fn commit(git: &GitFacts, now: Timestamp) -> Option<Advice> {
    if git.uncommitted_files == 0 {
        return None;
    }
    let branch = git.branch.as_deref().unwrap_or("a detached HEAD");
    let uncommitted = count(git.uncommitted_files, "uncommitted path");
    let (action, paths) = match git.conflicted_files {
        0 if git.has_commits => ("Commit your changes", uncommitted),
        0 => ("Make the first commit", uncommitted),
        conflicted => ("Resolve the conflicts", count(conflicted, "unmerged path")),
    };
    let rationale = format!("{paths} on {branch}{}", lasted("unchanged", git.last_edit, now));
    let kind = if git.conflicted_files > 0 { Kind::Conflicts } else { Kind::Uncommitted };
    let advice = kind.about(branch, action, rationale);
    Some(advice.run("git status --short", []).since(git.last_edit))
}

fn push(git: &GitFacts, now: Timestamp) -> Option<Advice> {
    let branch = git.branch.as_deref()?;
    let unpushed = git.unpushed.as_ref().filter(|_| git.conflicted_files == 0)?;
    let remote = unpushed.remote.as_str();
    let mut rationale = format!("{} that {remote} lacks", count(unpushed.commits, "commit"));
    if unpushed.behind > 0 {
        rationale += &format!(", and {} there to take in first", unpushed.behind);
    }
    rationale += &lasted("unpushed", unpushed.oldest, now);
    let action =
        format!("{} {branch}", if unpushed.behind > 0 { "Pull, then push" } else { "Push" });
    let advice = Kind::Unpushed.about(branch, action, rationale).since(unpushed.oldest);
    Some(match (unpushed.tracked, unpushed.behind) {
        (true, 0) => advice.run_on("git push", [remote, branch]),
        (false, 0) => advice.run_on("git push -u", [remote, branch]),
        _ => advice.run_on("git pull --rebase --autostash", [remote, branch]),
    })
}

fn stale(git: &GitFacts, now: Timestamp, merged: bool) -> Vec<&IdleBranch> {
    let is_stale = |it: &&IdleBranch| days_since(it.last_commit, now) >= STALE_BRANCH_DAYS;
    git.idle_branches.iter().filter(is_stale).filter(|branch| branch.merged == merged).collect()
}

fn delete_merged(git: &GitFacts, now: Timestamp) -> Option<Advice> {
    let (trunk, mut merged) = (git.trunk.as_deref()?, stale(git, now, true));
    merged.truncate(fitting(merged.iter().map(|branch| branch.name.as_str())));
    let newest = Some(merged.iter().map(|branch| branch.last_commit).max()?);
    let names = || merged.iter().map(|branch| branch.name.as_str());
    let action = match merged.as_slice() {
        [branch] => format!("Delete the merged branch {}", branch.name),
        _ => format!("Delete {} merged branches", merged.len()),
    };
    let idle = lasted("idle", newest, now);
    let rationale = format!("{trunk} has every commit of {}{idle}", some_of(names()));
    let advice = Kind::MergedBranches.about(&merged[0].name, action, rationale);
    Some(advice.run_on("git branch -d", names()).since(newest))
}

fn revisit_stale(git: &GitFacts, now: Timestamp) -> Option<Advice> {
    let stale = stale(git, now, false);
    let oldest = stale.iter().min_by_key(|branch| branch.last_commit)?;
    let mut rationale =
        format!("No commit for {}", count(days_since(oldest.last_commit, now), "day"));
    if stale.len() > 1 {
        rationale += &format!("; the oldest of {} stale branches", stale.len());
    }
    let action = format!("Finish or delete the branch {}", oldest.name);
    let advice = Kind::StaleBranch.about(&oldest.name, action, rationale);
    let trunk = git.trunk.as_deref().unwrap_or("HEAD");
    Some(advice.showing_commits(trunk, &oldest.name).since(Some(oldest.last_commit)))
}

fn offer(BoundEpic { epic, branch, base, commits }: &BoundEpic, has_remote: bool) -> Advice {
    let (id, closed, commits) = (&epic.id, all_closed(epic.tasks), count(*commits, "commit"));
    let rationale =
        format!("{closed}; {branch} has {commits} that {base} lacks, and no pull request");
    let advice =
        |action: String| Kind::PullRequest.about(id, action, rationale).since(epic.finished);
    if has_remote {
        advice(format!("Open a pull request for {id}")).run_on_target("cub pr")
    } else {
        advice(format!("Review and merge the branch of {id}")).showing_commits(base, branch)
    }
}
