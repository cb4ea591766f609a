//! Finds what three versions of the task file cannot show.
//!
//! After a squash or a rebase, one change can reach two branches in different commits, and the
//! merge base lacks it. A task that one of them then deletes looks like the other's new task, and
//! a field that one changes again looks changed by both.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use cub_proto::{Failure, Result};

use super::keyed::{self, Key};
use super::{Side, Versions, task};
use crate::base::git::{Git, Repository};
use crate::model::task::merge::is_as_staged;
use crate::store::tasks::deleted::{self, Deletions};

/// The line becomes an argument of git's.
const LONGEST_LINE: usize = 100_000;

pub struct History<'a> {
    git: &'a Git,
    tasks: &'a Path,
    merged_commit: &'a str,
    sides: OnceCell<Option<[Commit; 3]>>,
    failure: OnceCell<Failure>,
}

struct Commit {
    name: String,
    deleted: Deletions,
}

impl<'a> History<'a> {
    pub fn new(git: &'a Git, tasks: &'a Path, merged_commit: &'a str) -> Self {
        Self { git, tasks, merged_commit, sides: OnceCell::new(), failure: OnceCell::new() }
    }

    /// Where git fails, as in a partial clone, the merge keeps every task and gives this warning.
    pub fn warning(&self) -> Option<String> {
        let failure = self.failure.get()?;
        Some(format!("merged without the history, so a deleted task may be back: {failure}"))
    }

    fn noting_failure<T>(&self, answer: Result<T>) -> Option<T> {
        answer.map_err(|failure| self.failure.set(failure)).ok()
    }

    /// Whether the other side once had this very line, and has deleted the task since.
    pub fn was_deleted(&self, holder: Side, id: &str, line: &str) -> bool {
        let Some([base, ours, theirs]) = self.sides.get_or_init(|| self.commits()) else {
            return false;
        };
        let (holder, other) = if holder == Side::Ours { (ours, theirs) } else { (theirs, ours) };
        // A holder that knew of the deletion has brought the task back on purpose.
        let is_newly_deleted = other.deleted.contains_key(id)
            && !base.deleted.contains_key(id)
            && !holder.deleted.contains_key(id);
        // Two stagings of one plan write different times, so no line would be found.
        if is_newly_deleted && is_as_staged(line) {
            return true;
        }
        is_newly_deleted && line.len() < LONGEST_LINE && {
            let search = "log -1 --format=%H --full-history -m --no-patch --no-textconv -S";
            let found = self.git.ask(search, &[line, &other.name, "--", &self.pathspec()]);
            self.noting_failure(found).is_some_and(|found| !found.is_empty())
        }
    }

    /// The base of a merge, with the last version that both sides had of each task that both changed.
    /// `None` if that is no different.
    pub fn shared_base(&self, texts: Versions<&str>) -> Option<String> {
        if !is_hash(&self.merged_commit) {
            return None;
        }
        let base = texts.base.unwrap_or_default();
        let old: HashSet<&str> = base.lines().collect();
        let [ours, theirs]: [HashMap<Key, &str>; 2] = [texts.ours, texts.theirs].map(|text| {
            let changed = text.lines().filter(|line| !old.contains(line));
            changed.map(|line| (keyed::key(line), line)).collect()
        });
        let is_contested = |key: &&Key| theirs.get(*key).is_some_and(|line| *line != ours[*key]);
        let contested: Vec<&Key> = ours.keys().filter(is_contested).collect();
        if contested.is_empty() {
            return None;
        }
        let our_log = self.patches("HEAD", self.merged_commit)?;
        let their_log = self.patches(self.merged_commit, "HEAD")?;
        let (we_had, they_had): (HashSet<_>, HashSet<_>) =
            (added(&our_log).collect(), added(&their_log).collect());
        // Git also runs the driver on other versions, when it joins several merge bases.
        let mut wanted: HashSet<&Key> = contested
            .into_iter()
            .filter(|key| we_had.contains(ours[*key]) && they_had.contains(theirs[*key]))
            .collect();
        let shared: Vec<&str> = added(&our_log)
            .filter(|line| they_had.contains(line) && wanted.remove(&keyed::key(line)))
            .collect();
        (!shared.is_empty()).then(|| {
            let mut base = keyed::read(base, &task::Tasks, &mut Vec::new());
            base.extend(shared.into_iter().map(|line| (keyed::key(line), line.into())));
            base.values().flat_map(|line| [line, "\n"]).collect()
        })
    }

    /// What the commits that only `side` has did to the task file, the latest first.
    fn patches(&self, side: &str, other: &str) -> Option<String> {
        let log = "log --format= -p -U0 --text --topo-order --diff-merges=first-parent --no-color \
            --no-textconv --no-ext-diff";
        let (range, path) = (format!("{other}..{side}"), self.pathspec());
        self.noting_failure(self.git.ask(log, &[&range, "--", &path]))
    }

    fn pathspec(&self) -> String {
        format!(":(literal){}", self.tasks.display())
    }

    fn commits(&self) -> Option<[Commit; 3]> {
        let (base, theirs) = if is_hash(&self.merged_commit) {
            let base = self.noting_failure(self.git.merge_base(&["HEAD", self.merged_commit]))?;
            (base.unwrap_or_default(), self.merged_commit.to_owned())
        } else {
            let done = Repository::containing(self.git.folder())?.git_dir.join("rebase-merge/done");
            let done = fs_err::read_to_string(done).ok()?;
            let picked = done.lines().last()?.split_whitespace().nth(1).filter(is_hash)?;
            (format!("{picked}^"), picked.to_owned())
        };
        let file = self.tasks.with_file_name(deleted::FILE_NAME);
        let [base, ours, theirs] = [base, "HEAD".to_owned(), theirs].map(|name| {
            // With no name, git would read the index.
            let text = (!name.is_empty()).then(|| self.git.text_in(&name, &file.to_string_lossy()));
            let text = self.noting_failure(text.unwrap_or(Ok(None)))?.unwrap_or_default();
            Some(Commit { deleted: deleted::parse(&text), name })
        });
        Some([base?, ours?, theirs?])
    }
}

fn is_hash(name: &&str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn added(patches: &str) -> impl Iterator<Item = &str> {
    patches.lines().filter_map(|line| line.strip_prefix('+'))
}
