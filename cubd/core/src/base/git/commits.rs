//! Questions about commits and what they hold.

use std::collections::HashSet;

use cub_proto::Result;

use super::{Git, text};

impl Git {
    /// The commit that a name stands for.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.ask_if("rev-parse --verify --quiet --end-of-options", &[&format!("{name}^{{commit}}")])
    }

    /// The `answer`, or an empty one if it failed since one of `names` stands for no commit. Git
    /// exits 128 for that as for any fault.
    pub fn unless_unknown<T: Default>(&self, names: &[&str], answer: Result<T>) -> Result<T> {
        let is_unknown = |name: &&str| self.resolve(name) == Ok(None);
        answer.or_else(|failure| names.iter().any(is_unknown).then(T::default).ok_or(failure))
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(older == newer || self.ask_if("merge-base --is-ancestor", &[older, newer])?.is_some())
    }

    /// `None` if they share no history, or one is unknown.
    pub fn merge_base(&self, commits: &[&str]) -> Result<Option<String>> {
        self.unless_unknown(commits, self.ask_if("merge-base --end-of-options", commits))
    }

    /// How many commits `tip` has that `base` lacks. `None` if one is unknown.
    pub fn commits_ahead(&self, base: &str, tip: &str) -> Result<Option<u32>> {
        let count =
            self.ask("rev-list --count --end-of-options", &[&format!("{base}..{tip}"), "--"]);
        self.unless_unknown(&[base, tip], count.map(|count| count.parse().ok()))
    }

    /// A file's content in a commit. The path is from the top, unless it begins with `./`.
    pub fn file_in(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        // Only in a batch does git tell a missing file from a fault.
        let name = format!("{commit}:{path}\n");
        let printed = self.ask_bytes("cat-file --batch=%(objecttype)", &[], name.as_bytes())?;
        let content = printed.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n"));
        Ok(content.map(<[u8]>::to_vec))
    }

    pub fn text_in(&self, commit: &str, path: &str) -> Result<Option<String>> {
        Ok(self.file_in(commit, path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Whether, since the last commit of `tip`, `base` has gained every file that `tip` adds. A
    /// squash or a rebase leaves no other trace.
    pub fn was_squashed(&self, tip: &str, base: &str) -> Result<bool> {
        let Some(fork) = self.merge_base(&[base, tip])? else { return Ok(false) };
        let added = "--name-only --no-renames --diff-filter=A";
        let ours = self.ask(&format!("diff {added}"), &[&fork, tip, "--"])?;
        if ours.is_empty() {
            return Ok(false);
        }
        let since = self.ask("log -1 --format=--max-age=%ct", &[tip, "--"])?;
        let range = format!("{tip}..{base}");
        let theirs = self.ask(&format!("log --format= {added}"), &[&since, &range, "--"])?;
        let theirs: HashSet<&str> = theirs.lines().collect();
        Ok(ours.lines().all(|file| theirs.contains(file)))
    }

    /// Whether there is such a branch, with work that has not come here in any way.
    pub fn lacks(&self, branch: &str) -> Result<bool> {
        let Some(tip) = self.tip_of(branch)? else { return Ok(false) };
        Ok(!self.is_ancestor(&tip, "HEAD")? && !self.was_squashed(&tip, "HEAD")?)
    }

    /// Whether `head` has all that `tip` changed, in other commits. A squash is looked for among the
    /// first few that touch what `tip` changed in `folder`.
    pub fn has_copy_of(&self, head: &str, tip: &str, folder: &str) -> Result<bool> {
        let Some(base) = self.merge_base(&[head, tip])? else { return Ok(false) };
        let changed =
            self.ask("--literal-pathspecs diff --name-only -z", &[&base, tip, "--", folder])?;
        let Some(path) = changed.split('\0').find(|path| !path.is_empty()) else {
            return Ok(false);
        };
        let unmatched = "rev-list --cherry-pick --right-only --no-merges --max-count=1";
        if self.ask(unmatched, &[&format!("{head}...{tip}"), "--"])?.is_empty() {
            return Ok(true);
        }
        let words = "--literal-pathspecs log --reverse --format=%H:%T";
        let commits = self.ask(words, &[&format!("{tip}..{head}"), "--", path])?;
        for (commit, tree) in commits.lines().filter_map(|line| line.split_once(':')).take(5) {
            // A conflict fails it, and so does a git before 2.38.
            let merged = self.question("merge-tree --write-tree", &[commit, tip], &[])?;
            if merged.status.success() && text(&merged.stdout) == tree {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files in conflict in a merge as a forge makes it: by line, with no merge driver.
    pub fn forge_conflicts(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        let drivers = self.ask_if(r"config --name-only --get-regexp ^merge\..*\.driver$", &[])?;
        let by_line = |driver| format!("{driver}=git merge-file %A %O %B");
        let settings = Vec::from_iter(drivers.iter().flat_map(|all| all.lines()).map(by_line));
        let mut values = Vec::from_iter(settings.iter().flat_map(|setting| ["-c", setting]));
        values.extend(["merge-tree", "--write-tree", "--name-only", "--no-messages", base, tip]);
        let output = self.question("", &values, &[])?;
        let listed = match output.status.code() {
            Some(1) if !output.stdout.is_empty() => output.stdout,
            // Before git 2.38 there is no trial merge, so any divergence has to count.
            Some(129) if self.is_ancestor(base, tip)? => Vec::new(),
            Some(129) => return Ok(vec!["files that both have changed".to_owned()]),
            _ => self.answer("merge-tree", output)?,
        };
        Ok(text(&listed).lines().skip(1).map(str::to_owned).collect())
    }
}
