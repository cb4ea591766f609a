//! Finds what three versions of the task file cannot show.
//!
//! After a squash or a rebase, one change can reach two branches in different commits, and the
//! merge base lacks it. A task that one of them then deletes looks like the other's new task, and
//! a field that one changes again looks changed by both.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

use super::keyed::{self, Key};
use super::{Side, Versions, task};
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
        // Two stagings of one plan write different times, so no line would be found.
        if is_news && task::is_as_staged(line) {
            return true;
        }
        is_news && line.len() < LONGEST_LINE && {
            let path = self.pathspec();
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

    /// The base of a merge, with the last version that both sides had of each task that both changed.
    /// `None` if that is no different.
    pub fn shared_base(&self, texts: Versions<&str>) -> Option<String> {
        let [mut base, ours, theirs] = [texts.base.unwrap_or_default(), texts.ours, texts.theirs]
            .map(|text| keyed::read(text, &task::Tasks, &mut Vec::new()));
        let is_contested = |key: &Key| {
            let [base, ours, theirs] = [&base, &ours, &theirs].map(|lines| lines.get(key));
            theirs.is_some() && ours != theirs && base != ours && base != theirs
        };
        let contested: Vec<&Key> = ours.keys().filter(|key| is_contested(key)).collect();
        if contested.is_empty() || !is_hash(&self.merged_commit) {
            return None;
        }
        let our_log = self.patches("HEAD", self.merged_commit)?;
        let their_log = self.patches(self.merged_commit, "HEAD")?;
        let (we_had, they_had): (HashSet<_>, HashSet<_>) =
            (added(&our_log).collect(), added(&their_log).collect());
        // Git also runs the driver on other versions, when it joins several merge bases.
        let mut wanted: HashSet<&Key> = contested
            .into_iter()
            .filter(|key| we_had.contains(&*ours[*key]) && they_had.contains(&*theirs[*key]))
            .collect();
        let mut is_changed = false;
        for line in added(&our_log).filter(|line| they_had.contains(line)) {
            let key = keyed::key(line);
            if wanted.remove(&key) {
                is_changed = true;
                base.insert(key, line.into());
            }
        }
        is_changed.then(|| base.values().flat_map(|line| [line, "\n"]).collect())
    }

    /// What the commits that only `side` has did to the task file, the latest first.
    fn patches(&self, side: &str, other: &str) -> Option<String> {
        let log = "log --format= -p -U0 --text --topo-order --diff-merges=first-parent --no-color \
            --no-textconv --no-ext-diff";
        let (range, path) = (format!("{other}..{side}"), self.pathspec());
        self.git.read(log.split(' ').chain([range.as_str(), "--", &path]))
    }

    fn pathspec(&self) -> String {
        format!(":(literal){}", self.tasks.display())
    }

    fn commits(&self) -> Option<[Commit; 3]> {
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

fn is_hash(name: &&str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn added(patches: &str) -> impl Iterator<Item = &str> {
    patches.lines().filter_map(|line| line.strip_prefix('+'))
}

fn ids(text: &str) -> HashSet<String> {
    let id = |line| match keyed::key(line) {
        Key::Id(id) => Some(id.into_owned()),
        Key::Other(_) => None,
    };
    text.lines().filter_map(id).collect()
}
