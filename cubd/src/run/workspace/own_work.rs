//! Tells an attempt's commits from those that its agent merged in. First parents would not do: a
//! fast-forward has others' commits among them, and a resumed attempt has its own elsewhere.

use std::collections::HashSet;
use std::path::PathBuf;

use cub_proto::Result;

use super::{Workspace, tree};
use crate::ledger::Commit;

/// Where everyone else's work stood before the agent started.
pub struct Others {
    /// Lines for `git log --stdin` that leave it out.
    tips: String,
    /// Keeps the remotes' copies of the task's earlier attempts from counting among it.
    not_attempts: String,
}

impl Workspace {
    /// `attempts` is a pattern for the branches of the task's attempts.
    pub fn others(&self, attempts: &str) -> Result<Others> {
        let [local, not_attempts] =
            ["", "*/"].map(|remote| format!("--exclude={remote}{attempts}"));
        let tips = self.repo.run(&[
            "rev-parse",
            "--not",
            "HEAD",
            &local,
            "--branches",
            &not_attempts,
            "--remotes",
        ])?;
        Ok(Others { tips, not_attempts })
    }

    /// The attempt's commits, oldest first.
    pub fn commits_up_to(&self, work: &str, others: &Others) -> Result<Vec<Commit>> {
        // What has been fetched since is others' too, but a hook may have pushed this branch.
        let not_pushed = format!("--exclude=*/{}", self.place.branch);
        let fetched = self.repo.run(&[
            "rev-parse",
            "--not",
            &not_pushed,
            &others.not_attempts,
            "--remotes",
        ])?;
        let range = format!("{}..{work}\n{}\n{fetched}", self.place.base, others.tips);
        let log = self.repo.bytes(
            &[
                "log",
                "--reverse",
                "--topo-order",
                "--no-show-signature",
                "--format=%H%x00%an%x00%cI%x00%s",
                "--stdin",
            ],
            range.as_bytes(),
        )?;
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
        Ok(String::from_utf8_lossy(&log).lines().filter_map(commit).collect())
    }

    /// The paths that these commits touch. Of a merge, those that differ from every parent.
    pub fn touched_by(&self, commits: &[Commit]) -> Result<HashSet<PathBuf>> {
        let hashes = String::from_iter(commits.iter().map(|commit| format!("{}\n", commit.hash)));
        let args = ["diff-tree", "--stdin", "-r", "-c", "--name-only", "-z", "--no-commit-id"];
        Ok(tree::paths_in(&self.repo.bytes(&args, hashes.as_bytes())?).collect())
    }
}
