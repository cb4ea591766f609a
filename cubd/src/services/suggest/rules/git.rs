//! Advice from the state of the repository.

use cub_proto::words::count;
use jiff::Timestamp;

use super::{all_closed, days_since, fitting, lasted, some_of};
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::{BoundEpic, GitFacts, UnmergedRun};

/// A branch with no commit for this long is stale.
const STALE_BRANCH_DAYS: i64 = 14;

pub fn advise(git: &GitFacts, now: Timestamp) -> Vec<Advice> {
    let rules = [merge_run, commit, push, delete_merged, revisit_stale];
    let offers = git.awaiting_pull_request.iter().map(|bound| offer(bound, git.has_remote));
    rules.iter().filter_map(|rule| rule(git, now)).chain(offers).collect()
}

fn merge_run(git: &GitFacts, _now: Timestamp) -> Option<Advice> {
    let UnmergedRun { branch, closed } = git.unmerged_runs.first()?;
    let rationale = format!(
        "A run closed {} there ({}), which would be done again here",
        count(closed.len(), "task"),
        some_of(closed.iter().map(String::as_str))
    );
    let advice =
        Advice::new(Kind::UnmergedRun, branch, format!("Review and merge {branch}"), rationale);
    Some(advice.run("git log --oneline", [format!("HEAD..{branch}").as_str()]))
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
    let advice = Advice::new(kind, branch, action.to_owned(), rationale);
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
    let advice = Advice::new(Kind::Unpushed, branch, action, rationale).since(unpushed.oldest);
    Some(match (unpushed.tracked, unpushed.behind) {
        (true, 0) => advice.run_on("git push", [remote, branch]),
        (false, 0) => advice.run_on("git push -u", [remote, branch]),
        _ => advice.run_on("git pull --rebase --autostash", [remote, branch]),
    })
}

fn delete_merged(git: &GitFacts, now: Timestamp) -> Option<Advice> {
    let trunk = git.trunk.as_deref()?;
    let stale = git
        .idle_branches
        .iter()
        .filter(|branch| days_since(branch.last_commit, now) >= STALE_BRANCH_DAYS);
    let mut merged: Vec<_> = stale.filter(|branch| branch.merged).collect();
    merged.truncate(fitting(merged.iter().map(|branch| branch.name.as_str())));
    let newest = merged.iter().map(|branch| branch.last_commit).max()?;
    let names = || merged.iter().map(|branch| branch.name.as_str());
    let action = match merged.as_slice() {
        [branch] => format!("Delete the merged branch {}", branch.name),
        _ => format!("Delete {} merged branches", merged.len()),
    };
    let rationale = format!(
        "{trunk} has every commit of {}{}",
        some_of(names()),
        lasted("idle", Some(newest), now)
    );
    let advice = Advice::new(Kind::MergedBranches, &merged[0].name, action, rationale);
    Some(advice.run_on("git branch -d", names()).since(Some(newest)))
}

fn revisit_stale(git: &GitFacts, now: Timestamp) -> Option<Advice> {
    let stale = git
        .idle_branches
        .iter()
        .filter(|branch| days_since(branch.last_commit, now) >= STALE_BRANCH_DAYS);
    let stale: Vec<_> = stale.filter(|branch| !branch.merged).collect();
    let oldest = stale.iter().min_by_key(|branch| branch.last_commit)?;
    let mut rationale =
        format!("No commit for {}", count(days_since(oldest.last_commit, now), "day"));
    if stale.len() > 1 {
        rationale += &format!("; the oldest of {} stale branches", stale.len());
    }
    let range = format!("{}..{}", git.trunk.as_deref().unwrap_or("HEAD"), oldest.name);
    let action = format!("Finish or delete the branch {}", oldest.name);
    let advice = Advice::new(Kind::StaleBranch, &oldest.name, action, rationale);
    Some(advice.run("git log --oneline", [range.as_str()]).since(Some(oldest.last_commit)))
}

fn offer(BoundEpic { epic, branch, base, commits }: &BoundEpic, has_remote: bool) -> Advice {
    let rationale = format!(
        "{}; {branch} has {} that {base} lacks, and no pull request",
        all_closed(epic.tasks),
        count(*commits, "commit")
    );
    let advice =
        |action| Advice::new(Kind::PullRequest, &epic.id, action, rationale).since(epic.finished);
    if has_remote {
        advice(format!("Open a pull request for {}", epic.id)).run_on("cub pr", [epic.id.as_str()])
    } else {
        let range = format!("{base}..{branch}");
        advice(format!("Review and merge the branch of {}", epic.id))
            .run("git log --oneline", [range.as_str()])
    }
}
