//! Tells an attempt's commits from those that its agent merged in. First parents would not do: a
//! fast-forward has others' commits among them, and a resumed attempt has its own elsewhere.

use std::collections::HashSet;
use std::path::PathBuf;

use cub_proto::Result;

use super::{Workspace, tree};
use crate::model::ledger::Commit;

/// How far back in the reflog an attempt may have begun.
const REFLOG_ENTRIES: &str = "--max-count=1000";

impl Workspace {
    /// The task's commits, oldest first: those made here, those on a branch that matches
    /// `attempts`, and those that no other branch has.
    pub fn commits_up_to(&self, work: &str, attempts: &str) -> Result<Vec<Commit>> {
        let range = format!("{}..{work}", self.place.base);
        let mut commits = self.commits_in(&range)?;
        let mut own = self.made_here();
        if commits.iter().any(|commit| !own.contains(&commit.hash)) {
            let not_ours = format!("--exclude={}", self.place.branch);
            let [attempts, since] =
                [format!("--branches={attempts}"), format!("^{}", self.place.base)];
            for selection in [
                &[&*attempts, &since][..],
                &[&range, "--not", &not_ours, "--branches", "--remotes"],
            ] {
                let hashes = self.repo.run(&[&["rev-list"], selection, &["--"]].concat())?;
                own.extend(hashes.lines().map(str::to_owned));
            }
            commits.retain(|commit| own.contains(&commit.hash));
        }
        Ok(commits)
    }

    /// The commits that were written in this workspace since it was last at its base.
    fn made_here(&self) -> HashSet<String> {
        let args = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            REFLOG_ENTRIES,
            "HEAD",
            "--",
        ];
        let reflog = self.repo.run(&args).unwrap_or_default();
        let only_moves = |action: &str| {
            let (command, outcome) = action.split_once(": ").unwrap_or((action, ""));
            matches!(command, "" | "checkout" | "reset")
                || command.ends_with("(start)")
                || command.ends_with("(finish)")
                || outcome.to_ascii_lowercase().starts_with("fast-forward")
                    && !command.starts_with("commit")
        };
        let entries = reflog.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        entries
            .take_while(|(hash, _)| *hash != self.place.base)
            .filter(|(_, action)| !only_moves(action))
            .map(|(hash, _)| hash.to_owned())
            .collect()
    }

    fn commits_in(&self, range: &str) -> Result<Vec<Commit>> {
        let log = self.repo.run(&[
            "log",
            "--reverse",
            "--topo-order",
            "--no-show-signature",
            "--format=%H%x00%an%x00%cI%x00%s",
            range,
            "--",
        ])?;
        let commit = |line: &str| {
            let [hash, author, time, subject] =
                line.splitn(4, '\0').collect::<Vec<_>>().try_into().ok()?;
            let timestamp = crate::clock::parse(time).map(Into::into);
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

    /// The paths that these commits touch. Of a merge, those that differ from every parent.
    pub fn touched_by(&self, commits: &[Commit]) -> Result<HashSet<PathBuf>> {
        let hashes = String::from_iter(commits.iter().map(|commit| format!("{}\n", commit.hash)));
        let args = ["diff-tree", "--stdin", "-r", "-c", "--name-only", "-z", "--no-commit-id"];
        Ok(tree::paths_in(&self.repo.bytes(&args, hashes.as_bytes())?).collect())
    }
}
