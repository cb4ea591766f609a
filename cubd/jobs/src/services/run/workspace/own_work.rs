//! Tells an attempt's commits from those that its agent merged in. First parents would not do: a
//! fast-forward has others' commits among them, and a resumed attempt has its own elsewhere.

use std::collections::HashSet;
use std::path::PathBuf;

use cub_proto::Result;

use super::Workspace;
use crate::base::git::Git;
use crate::model::ledger::Commit;

impl Workspace {
    /// The task's commits, oldest first: those made here, those on a branch that matches
    /// `attempts`, and those that no other branch has.
    pub fn commits_up_to(&self, work: &str, attempts: &str) -> Result<Vec<Commit>> {
        let range = format!("{}..{work}", self.place.base);
        let mut commits = commits_in(&self.git, &range)?;
        let mut own = self.made_here()?;
        if commits.iter().any(|commit| !own.contains(&commit.hash)) {
            let not_ours = format!("--exclude={}", self.place.branch);
            let [attempts, since] =
                [format!("--branches={attempts}"), format!("^{}", self.place.base)];
            for selection in [
                &[&*not_ours, &attempts, &since][..],
                &[&range, "--not", &not_ours, "--branches", "--remotes"],
            ] {
                let hashes = self.git.ask("rev-list", &[selection, &["--"]].concat())?;
                own.extend(hashes.lines().map(str::to_owned));
            }
            commits.retain(|commit| own.contains(&commit.hash));
        }
        Ok(commits)
    }

    /// The commits that were written in this workspace since it was last at its base.
    fn made_here(&self) -> Result<HashSet<String>> {
        let reflog =
            self.git.ask("log --walk-reflogs -1000", &["--format=%H %gs", "HEAD", "--"])?;
        let only_moves = |action: &str| {
            let (command, outcome) = action.split_once(": ").unwrap_or((action, ""));
            matches!(command, "" | "checkout" | "reset")
                || command.ends_with("(start)")
                || command.ends_with("(finish)")
                || outcome.to_ascii_lowercase().starts_with("fast-forward")
                    && !command.starts_with("commit")
        };
        let entries = reflog.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        let since_base = entries.take_while(|(hash, _)| *hash != self.place.base);
        Ok(since_base.filter(|(_, action)| !only_moves(action)).map(|it| it.0.to_owned()).collect())
    }

    pub fn touched_by(&self, commits: &[Commit]) -> Result<HashSet<PathBuf>> {
        Ok(HashSet::from_iter(self.git.touched_by(commits.iter().map(|commit| &*commit.hash))?))
    }
}

/// Oldest first.
pub fn commits_in(git: &Git, range: &str) -> Result<Vec<Commit>> {
    let words = "log --reverse --topo-order --format=%H%x00%an%x00%cI%x00%s";
    let log = git.ask(words, &[range, "--"])?;
    let commit = |line: &str| {
        let [hash, author, time, subject] =
            line.splitn(4, '\0').collect::<Vec<_>>().try_into().ok()?;
        let timestamp = crate::base::clock::parse(time).map(Into::into);
        Some(Commit {
            hash: hash.into(),
            message: subject.into(),
            author: author.into(),
            timestamp,
            ..Commit::default()
        })
    };
    Ok(log.lines().filter_map(commit).collect())
}
