//! Where every branch is. It reads git's files, since each read of tasks asks, and starting git
//! would cost more than the read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use cub_proto::Result;

use super::{Git, Repository, text};
use crate::base::Order;

const BRANCH_FOLDERS: [&str; 2] = ["refs/heads", "refs/remotes"];

#[derive(Debug, Default, Hash)]
pub struct Tips {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The commit of each local and fetched branch, by the whole name of its ref.
    pub branches: BTreeMap<String, String>,
}

/// The commits that some tips have and another commit lacks.
#[derive(Debug, Default)]
pub struct Unmerged(HashMap<String, (i64, Vec<String>)>);

impl Repository {
    /// Files and folders, one of which changes whenever [`Self::tips`] does.
    pub fn ref_paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from(BRANCH_FOLDERS.map(|name| self.common_dir.join(name)));
        let mut next = 0;
        while let Some(folder) = paths.get(next) {
            let inner = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let inner = inner.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
            paths.extend(inner.map(|it| it.path()));
            next += 1;
        }
        paths.extend([self.git_dir.join("HEAD"), self.common_dir.join("packed-refs")]);
        if self.has_reftable() {
            paths.extend([&self.git_dir, &self.common_dir].map(|it| it.join("reftable")));
        }
        paths
    }

    pub fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    /// `paths` are those of [`Self::ref_paths`].
    pub fn tips(&self, paths: &[PathBuf]) -> Result<Tips> {
        if self.has_reftable() {
            let git = Git::at(&self.worktree);
            let format = "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)";
            let listed = git.ask("for-each-ref", &[&[format][..], &BRANCH_FOLDERS].concat())?;
            let branches = listed.lines().filter_map(named_commit).collect();
            return Ok(Tips { head: git.resolve("HEAD")?, branches });
        }
        let mut branches = BTreeMap::new();
        // Loose ones first: git packs a ref before it removes its file.
        let folders = paths.iter().filter(|it| it.starts_with(self.common_dir.join("refs")));
        for file in folders.flat_map(|folder| crate::base::files::paths_in(folder)) {
            let name = file.strip_prefix(&self.common_dir).ok().and_then(Path::to_str);
            if let Some(name) = name.filter(|name| !name.ends_with(".lock"))
                && let Ok(content) = std::fs::read_to_string(&file)
                && is_object(content.trim())
            {
                branches.insert(name.to_owned(), content.trim().to_owned());
            }
        }
        if let Ok(packed) = std::fs::File::open(self.common_dir.join("packed-refs")) {
            let lines = BufReader::new(packed).split(b'\n').map_while(Result::ok);
            let refs = lines.filter_map(|line| named_commit(str::from_utf8(&line).ok()?));
            // They are in order, and there can be very many tags.
            for (name, commit) in refs.take_while(|(name, _)| !name.starts_with("refs/tags/")) {
                if BRANCH_FOLDERS.iter().any(|folder| Path::new(&name).starts_with(folder)) {
                    branches.entry(name).or_insert(commit);
                }
            }
        }
        let head = std::fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        let head = match head.trim().strip_prefix("ref: ") {
            Some(name) => branches.get(name).cloned(),
            None => Some(head.trim().to_owned()).filter(|it| is_object(it)),
        };
        Ok(Tips { head, branches })
    }
}

pub(super) fn is_object(word: &str) -> bool {
    word.len() >= 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn named_commit(line: &str) -> Option<(String, String)> {
    let (commit, name) = line.split_once(' ').filter(|(commit, _)| is_object(commit))?;
    Some((name.to_owned(), commit.to_owned()))
}

impl Git {
    pub fn unmerged_into<'a>(
        &self,
        head: &str,
        tips: impl IntoIterator<Item = &'a str>,
    ) -> Result<Unmerged> {
        let input = format!("^{head}\n{}\n", Vec::from_iter(tips).join("\n"));
        let words = "rev-list --ignore-missing --timestamp --parents --stdin";
        let listed = text(&self.ask_bytes(words, &[], input.as_bytes())?);
        let commit = |line: &str| {
            let mut words = line.split(' ').map(str::to_owned);
            let (time, commit) = (words.next()?.parse().ok()?, words.next()?);
            Some((commit, (time, words.collect())))
        };
        Ok(Unmerged(listed.lines().filter_map(commit).collect()))
    }

    /// For each commit and its base, the lines of a file that it removes and those that it adds.
    /// There are none where a partial clone lacks the file.
    pub fn changed_lines(
        &self,
        pairs: &[(String, String)],
        path: &str,
    ) -> Result<HashMap<String, [Vec<Vec<u8>>; 2]>> {
        let names = pairs.iter().map(|(tip, base)| format!("{tip}:{path}\n{base}:{path}\n"));
        let names = String::from_iter(names);
        let found =
            self.ask_bytes("cat-file --batch-check=%(objectname)", &[], names.as_bytes())?;
        let found = text(&found);
        let blobs = Vec::from_iter(found.lines());
        let differing = pairs.iter().zip(blobs.chunks(2)).filter(|(_, blobs)| {
            blobs.iter().all(|blob| is_object(blob)) && blobs.first() != blobs.last()
        });
        let input = String::from_iter(differing.map(|((tip, base), _)| format!("{tip} {base}\n")));
        let mut changed = HashMap::new();
        if input.is_empty() {
            return Ok(changed);
        }
        let words = "--literal-pathspecs diff-tree --stdin --patch --unified=0 --text --no-ext-diff \
                     --no-textconv --no-renames --format=%H --";
        let patches = self.ask_bytes(words, &[path], input.as_bytes())?;
        let mut sides: Option<&mut [Vec<Vec<u8>>; 2]> = None;
        for line in patches.split(|&byte| byte == b'\n') {
            match (line.split_first(), &mut sides) {
                (Some((b'-', rest)), Some([removed, _])) => removed.push(rest.to_vec()),
                (Some((b'+', rest)), Some([_, added])) => added.push(rest.to_vec()),
                _ if str::from_utf8(line).is_ok_and(is_object) => {
                    sides = Some(changed.entry(text(line)).or_default());
                }
                _ => {}
            }
        }
        Ok(changed)
    }

    /// Whether a commit of `tip` since that Unix time has put `text` into the file, or taken it out.
    pub fn has_had(&self, tip: &str, path: &str, text: &str, since: i64) -> Result<bool> {
        let values =
            [&format!("--max-age={}", since.max(0)), &format!("-S{text}"), tip, "--", path];
        let words = "--literal-pathspecs log -1 --format=%H --no-textconv --no-follow";
        Ok(!self.ask(words, &values)?.is_empty())
    }
}

impl Unmerged {
    /// Its Unix time. `None` for a commit that is merged.
    pub fn time_of(&self, commit: &str) -> Option<i64> {
        self.0.get(commit).map(|(time, _)| *time)
    }

    /// Those that another of the commits builds on.
    pub fn continued(&self) -> HashSet<&str> {
        self.0.values().flat_map(|(_, parents)| parents).map(String::as_str).collect()
    }

    /// The merged commits that `tip` builds on directly, in order.
    pub fn forks_of<'a>(&'a self, tip: &'a str) -> Vec<&'a str> {
        let (mut seen, mut pending, mut forks) = (HashSet::new(), vec![tip], Vec::new());
        while let Some(commit) = pending.pop() {
            match self.0.get(commit) {
                _ if !seen.insert(commit) => {}
                Some((_, parents)) => pending.extend(parents.iter().map(String::as_str)),
                None => forks.push(commit),
            }
        }
        forks.order();
        forks
    }
}
