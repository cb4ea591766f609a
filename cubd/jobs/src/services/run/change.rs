//! A task's own change: the spans that its commits make up, and their diff. It only reads git.

use std::collections::{HashMap, HashSet};

use cub_proto::v1::FileDiff;
use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::workspace::RECORDS;
use crate::base::Project;
use crate::base::git::Git;
use crate::model::task::waiting::Span;

const MAX_FILE_BYTES: usize = 1_500_000;
const MAX_BYTES: usize = 3_000_000;

/// Commits that build on each other with no other between them.
#[derive(Debug, PartialEq)]
struct Stretch<'a> {
    tip: &'a str,
    /// The other commits that they build on, the one along first parents first.
    bases: Vec<&'a str>,
}

/// Fails unless `name` is the hash of a commit in this clone. Tracked files may name anything.
pub fn require_commit(git: &Git, name: &str) -> Result<String> {
    let is_hash = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| git.resolve(name)).transpose()?.flatten().ok_or_else(|| {
        Failure::not_found(format!("the commit {name:.12} is not in this clone"))
            .hint("Fetch the branch that has it, or do this in the clone where the work was done")
    })
}

/// What these commits, oldest first, have changed, as few spans in the same order.
pub fn spans(git: &Git, commits: &[String]) -> Result<Vec<Span>> {
    let commits: Vec<String> = commits.iter().map(|it| require_commit(git, it)).try_collect()?;
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let hashes = Vec::from_iter(commits.iter().map(String::as_str).unique());
    let listed = git.ask("log --no-walk=unsorted", &[&["--format=%H %P"], &hashes[..]].concat())?;
    let parents = listed.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((words.next()?, Vec::from_iter(words)))
    });
    let span = |Stretch { tip, bases }: Stretch| {
        let from = match &bases[..] {
            [] => git.ask("hash-object -t tree /dev/null", &[])?,
            [only] => (*only).to_owned(),
            // What a merge brought in from the run's branch is not the task's.
            _ => {
                let newest = git.ask("merge-base --independent", &bases)?;
                (*bases.iter().find(|base| newest.contains(**base)).unwrap_or(&bases[0])).to_owned()
            }
        };
        Ok(Span { from, to: tip.to_owned() })
    };
    stretches(&hashes, &parents.collect()).into_iter().map(span).collect()
}

fn stretches<'a>(commits: &[&'a str], parents: &HashMap<&str, Vec<&'a str>>) -> Vec<Stretch<'a>> {
    let built_on: HashSet<&str> = parents.values().flatten().copied().collect();
    let mut left: HashSet<&str> = commits.iter().copied().collect();
    let mut stretches = Vec::new();
    for &tip in commits.iter().filter(|commit| !built_on.contains(**commit)) {
        let (mut own, mut bases, mut pending) = (HashSet::new(), Vec::new(), vec![tip]);
        while let Some(commit) = pending.pop() {
            if left.remove(commit) {
                own.insert(commit);
                pending.extend(parents.get(commit).into_iter().flatten().rev());
            } else if !own.contains(commit) && !bases.contains(&commit) {
                bases.push(commit);
            }
        }
        stretches.push(Stretch { tip, bases });
    }
    stretches
}

/// Without cub's own records. What is beyond a few megabytes is marked as cut.
pub fn diff(project: &Project, spans: &[Span]) -> Result<Vec<FileDiff>> {
    let (git, mut files, mut room) = (project.git(), Vec::new(), MAX_BYTES);
    let spare = |name| format!(":(exclude,literal){}", project.relative(&project.path(name)));
    let spared = Vec::from_iter(RECORDS.iter().map(spare));
    for Span { from, to } in spans {
        let mut values = vec!["--end-of-options", from, to, "--", ":/"];
        values.extend(spared.iter().map(String::as_str));
        let words = "diff --no-color --no-ext-diff --no-textconv --no-relative --find-renames \
                     --submodule=short --src-prefix=a/ --dst-prefix=b/";
        let counts = git.ask(&format!("{words} --numstat -z"), &values)?;
        let patch = git.ask(words, &values)? + "\n";
        for (file, patch) in counted_files(&counts).into_iter().zip(patches(&patch)) {
            let shown = &patch[..patch.floor_char_boundary(room.min(MAX_FILE_BYTES))];
            room -= shown.len();
            files.push(FileDiff { patch: shown.to_owned(), is_cut: shown != patch, ..file });
        }
    }
    Ok(files)
}

/// The diff for a prompt, and whether that is all of it.
pub fn diff_text(project: &Project, spans: &[Span], most_bytes: usize) -> Result<(String, bool)> {
    let files = diff(project, spans)?;
    let mut text = String::from_iter(files.iter().map(|file| &*file.patch));
    let is_whole = text.len() <= most_bytes && !files.iter().any(|file| file.is_cut);
    text.truncate(text.floor_char_boundary(most_bytes));
    Ok((text, is_whole))
}

fn counted_files(numstat: &str) -> Vec<FileDiff> {
    let (mut records, mut files) = (numstat.split('\0'), Vec::new());
    while let Some((added, removed, path)) =
        records.next().and_then(|record| record.splitn(3, '\t').collect_tuple())
    {
        // The two names of a renamed file follow its record.
        let (old_path, path) =
            if path.is_empty() { records.next_tuple().unwrap_or_default() } else { ("", path) };
        let [added, removed] = [added, removed].map(|lines| lines.parse().unwrap_or(0));
        let (path, old_path) = (path.to_owned(), old_path.to_owned());
        files.push(FileDiff { path, old_path, added, removed, ..FileDiff::default() });
    }
    files
}

/// One for each file. A file that became a link has the same header twice.
fn patches(patch: &str) -> Vec<String> {
    let (mut patches, mut header) = (Vec::<String>::new(), "");
    for line in patch.split_inclusive('\n') {
        if line.starts_with("diff --git ") && line != header {
            header = line;
            patches.push(String::new());
        }
        patches.last_mut().into_iter().for_each(|patch| patch.push_str(line));
    }
    patches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `b<a` is a commit with its parents, and `b/a` a stretch with its bases.
    fn check(history: &str, expected: &str) {
        let commits = history.split(' ').map(|word| word.split_once('<').unwrap());
        let parents = commits.clone().map(|(it, all)| (it, all.split_terminator(',').collect()));
        let found = stretches(&Vec::from_iter(commits.map(|it| it.0)), &parents.collect());
        let found = found.iter().map(|it| format!("{}/{}", it.tip, it.bases.join(",")));
        assert_eq!(found.format(" ").to_string(), expected);
    }

    #[test]
    fn commits_are_divided_where_anothers_lies_between() {
        check("a<x b<a", "b/x");
        check("a<x b<y c<b", "a/x c/y");
        check("a<", "a/");
        // A second attempt that went on from the first, and an agent that merged the run's branch.
        check("a<x m<y,a", "m/y,x");
        check("a<x m<a,y b<m", "b/x,y");
    }

    #[test]
    fn each_file_gets_its_own_counts_and_patch() {
        let files = counted_files("1\t2\ta\tb\0-\t-\tbin\x000\t0\t\0old\0new\0");
        let seen = Vec::from_iter(files.iter().map(|it| (&*it.old_path, &*it.path, it.removed)));
        assert_eq!(seen, [("", "a\tb", 2), ("", "bin", 0), ("old", "new", 0)]);
        let patch =
            "diff --git a/l b/l\n-x\ndiff --git a/l b/l\n+diff --git y\ndiff --git a/m b/m\n";
        assert_eq!(patches(patch).len(), 2);
    }
}
