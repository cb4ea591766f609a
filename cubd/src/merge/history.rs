//! Finds the deletions that three versions of the task file cannot show.
//!
//! After a squash or a rebase, a task can reach two branches in different commits. If one of them
//! then deletes it, the merge base never had it, and it looks like the other's new task.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

use super::Side;
use super::keyed::{self, Key};
use crate::git::Git;

/// The line becomes an argument of git's.
const LONGEST_LINE: usize = 100_000;

pub struct History<'a> {
    git: &'a Git,
    tasks: &'a Path,
    merged_commit: &'a str,
    sides: OnceCell<Option<[Commit; 3]>>,
}

struct Commit {
    name: String,
    deleted: HashSet<String>,
}

impl<'a> History<'a> {
    pub fn new(git: &'a Git, tasks: &'a Path, merged_commit: &'a str) -> Self {
        Self { git, tasks, merged_commit, sides: OnceCell::new() }
    }

    /// Whether the other side once had this very line, and has deleted the task since.
    pub fn was_deleted(&self, holder: Side, id: &str, line: &str) -> bool {
        let Some([base, ours, theirs]) = self.sides.get_or_init(|| self.commits()) else {
            return false;
        };
        let (holder, other) = if holder == Side::Ours { (ours, theirs) } else { (theirs, ours) };
        // A holder that knew of the deletion has brought the task back on purpose.
        let is_news = other.deleted.contains(id)
            && !base.deleted.contains(id)
            && !holder.deleted.contains(id);
        is_news && line.len() < LONGEST_LINE && {
            let path = format!(":(literal){}", self.tasks.display());
            let search = [
                "log",
                "-1",
                "--format=%H",
                "--full-history",
                "-m",
                "--no-patch",
                "--no-textconv",
                "-S",
                line,
            ];
            self.git
                .read(search.into_iter().chain([other.name.as_str(), "--", &path]))
                .is_some_and(|found| !found.is_empty())
        }
    }

    fn commits(&self) -> Option<[Commit; 3]> {
        let is_hash =
            |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (base, theirs) = if is_hash(&self.merged_commit) {
            (
                self.git.read(["merge-base", "HEAD", self.merged_commit]).unwrap_or_default(),
                self.merged_commit.to_owned(),
            )
        } else {
            let done = self.git.read([
                "rev-parse",
                "--path-format=absolute",
                "--git-path",
                "rebase-merge/done",
            ])?;
            let done = fs_err::read_to_string(done).ok()?;
            let picked = done.lines().last()?.split_whitespace().nth(1).filter(is_hash)?;
            (format!("{picked}^"), picked.to_owned())
        };
        Some([base, "HEAD".to_owned(), theirs].map(|name| {
            let file = format!("{name}:{}", self.tasks.with_file_name("deleted.jsonl").display());
            let text =
                (!name.is_empty()).then(|| self.git.read(["cat-file", "blob", &file])).flatten();
            Commit { name, deleted: ids(&text.unwrap_or_default()) }
        }))
    }
}

fn ids(text: &str) -> HashSet<String> {
    let id = |line| match keyed::key(line) {
        Key::Id(id) => Some(id.into_owned()),
        Key::Other(_) => None,
    };
    text.lines().filter_map(id).collect()
}
