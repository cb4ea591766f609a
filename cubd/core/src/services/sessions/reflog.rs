//! Reads HEAD's reflog, to tell the commits that were made here from those that HEAD only went to.

use super::resets::Reset;
use crate::model::event::GitCommit;

/// What [`parse_reflog`] wants of `git log -g --date=unix`.
pub const FORMAT: &str = "--format=%H%x1f%gd%x1f%gs%x1f%an%x1f%cI%x1f%P%x1f%at%x1f%ce%x1f%ge%x1f%s";

/// A commit that was made in this worktree.
pub struct Made {
    pub commit: GitCommit,
    /// When, by the reflog, in whole seconds.
    pub second: i64,
}

/// The latest commits and resets that were made here, newest first.
#[derive(Default)]
pub struct Reflog {
    pub made: Vec<Made>,
    pub resets: Vec<Reset>,
}

/// One move of HEAD, and the commit that it led to.
struct Entry<'a> {
    commit: GitCommit,
    second: i64,
    action: &'a str,
    parents: &'a str,
    authored: &'a str,
    /// Whoever moved HEAD is the commit's committer.
    is_own: bool,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let fields: Vec<&str> = line.splitn(10, '\x1f').collect();
        let [hash, at, action, author, date, parents, authored, by, mover, subject] = fields[..]
        else {
            return None;
        };
        let second = at.split(['{', '}']).nth(1)?.parse().ok()?;
        let commit = GitCommit {
            hash: hash.to_owned(),
            message: subject.to_owned(),
            author: author.to_owned(),
            committed_at: date.parse().ok(),
            ..GitCommit::default()
        };
        Some(Self { commit, second, action, parents, authored, is_own: by == mover })
    }

    /// Whether it amends the commit before, or `None` if jj only went to it. jj gives every move
    /// the same name, but a commit that it makes is the user's, new, and on top of HEAD or in its place.
    fn made_by_jj(&self, earlier: &[Self]) -> Option<bool> {
        let before = earlier.first();
        let is_new = self.commit.committed_at?.as_second() + 1 >= before.map_or(0, |it| it.second)
            && earlier.iter().all(|it| it.commit.hash != self.commit.hash);
        let amends =
            before.is_some_and(|it| (it.parents, it.authored) == (self.parents, self.authored));
        (self.is_own && is_new && (self.follows(earlier) || amends)).then_some(amends)
    }

    fn follows(&self, earlier: &[Self]) -> bool {
        self.parents.split(' ').next() == Some(earlier.first().map_or("", |it| &it.commit.hash))
    }
}

pub fn parse_reflog(log: &str) -> Reflog {
    let entries: Vec<Entry> = log.lines().filter_map(Entry::parse).collect();
    let mut resets = Vec::new();
    let made = |(place, entry): (usize, &Entry)| {
        let (hash, second, earlier) = (&entry.commit.hash, entry.second, &entries[place + 1..]);
        let (verb, outcome) = entry.action.split_once(':').unwrap_or((entry.action, ""));
        let amends = match verb.split(' ').next()? {
            "commit" | "revert" | "am" => Some(verb == "commit (amend)"),
            "cherry-pick" if outcome != " fast-forward" => Some(false),
            "merge" if outcome.starts_with(" Merge made") => Some(false),
            _ if verb == "export from jj" => entry.made_by_jj(earlier),
            "rebase" | "pull" => None,
            // A script may give the action its own name, with GIT_REFLOG_ACTION.
            _ if outcome.trim() == entry.commit.message && entry.follows(earlier) => Some(false),
            _ => None,
        };
        let before = earlier.first().map(|entry| entry.commit.hash.clone());
        if let Some(from) = before.clone().filter(|from| verb == "reset" && from != hash) {
            resets.push(Reset { from, to: hash.to_owned(), second });
        }
        let replaces = if amends? { before } else { None };
        Some(Made { commit: GitCommit { replaces, ..entry.commit.clone() }, second })
    };
    let made = entries.iter().enumerate().filter_map(made).collect();
    Reflog { made, resets }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commits_that_were_made_here_count() {
        let actions = [
            "pull: Merge made by the 'ort' strategy.",
            "commit (amend): two",
            "commit: two",
            "merge side: Fast-forward",
            "merge side: Merge made by the 'ort' strategy.",
            "checkout: moving from side to main",
            "rebase (pick): commit: one",
            "commit (initial): one",
        ];
        let line = |(place, action)| {
            format!(
                "h{place}\x1fHEAD@{{17}}\x1f{action}\x1fAda\x1f2026-01-01T00:00:00Z\x1f\x1f\x1f\x1f\x1fsubject\n"
            )
        };
        let made =
            parse_reflog(&actions.into_iter().enumerate().map(line).collect::<String>()).made;
        let hashes: Vec<_> = made.iter().map(|made| made.commit.hash.as_str()).collect();
        assert_eq!(hashes, ["h1", "h2", "h4", "h7"]);
        assert_eq!(made[0].commit.replaces.as_deref(), Some("h2"));
        assert_eq!(made[0].second, 17);
    }

    #[test]
    fn a_damaged_line_hides_no_other() {
        let good =
            "good\x1fHEAD@{17}\x1fcommit: a\x1fAda\x1f2026-01-01T00:00:00Z\x1f\x1f\x1f\x1f\x1fa\n";
        let pieces = ["\x1f", "\n", "commit (amend)", "merge", ":", "{", "}", "9", " ", "é"];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let noise: String = (0..30).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let made = parse_reflog(&format!("{noise}\n{good}")).made;
            assert_eq!(made.last().unwrap().commit.hash, "good", "{noise:?}");
        }
    }
}
