//! What differs between two commits.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use cub_proto::Result;
use itertools::Itertools;

use super::Git;
use super::status::path_of;
use super::tips::is_object;
use crate::base::locked;

#[derive(Debug, Default)]
pub struct Diff {
    pub paths: Vec<PathBuf>,
    /// Those among them that the older commit lacks.
    pub added: Vec<PathBuf>,
}

/// Two hashes have one answer for ever, and a task's lane, gate and checkout each ask for it.
static LAST: Mutex<Option<([String; 2], Arc<Diff>)>> = Mutex::new(None);

impl Git {
    pub fn between(&self, older: &str, newer: &str) -> Result<Arc<Diff>> {
        let commits = [older, newer];
        if let Some((_, diff)) = locked(&LAST).as_ref().filter(|(known, _)| *known == commits) {
            return Ok(Arc::clone(diff));
        }
        let words = "diff --name-status -z --no-renames --no-relative";
        let listed = self.ask_bytes(words, &[older, newer, "--"], &[])?;
        let mut diff = Diff::default();
        for (status, path) in listed.split(|&byte| byte == 0).tuples() {
            diff.paths.push(path_of(path));
            diff.added.extend((status == b"A").then(|| path_of(path)));
        }
        let diff = Arc::new(diff);
        if commits.into_iter().all(is_object) {
            *locked(&LAST) = Some((commits.map(str::to_owned), Arc::clone(&diff)));
        }
        Ok(diff)
    }

    /// The old and the new path of each file that has moved.
    pub fn renames(&self, older: &str, newer: &str) -> Result<HashMap<PathBuf, PathBuf>> {
        let words = "diff --name-status -z --find-renames --diff-filter=R --no-relative";
        let listed = self.ask_bytes(words, &[older, newer, "--"], &[])?;
        let records = listed.split(|&byte| byte == 0).tuples();
        Ok(records.map(|(_, old, new)| (path_of(old), path_of(new))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pair_has_its_own_answer_and_a_name_is_asked_anew() {
        let folder = tempfile::tempdir().unwrap();
        let git = Git::in_checkout(folder.path());
        let git = git.with("user.name=T".into()).with("user.email=t@example.com".into());
        git.change("init --quiet", &[]).unwrap();
        let commit = |name: &str, text: &str| {
            std::fs::write(folder.path().join(name), text).unwrap();
            git.change("add --all", &[]).unwrap();
            git.change("-c core.hooksPath=/dev/null commit --no-gpg-sign -m Work", &[]).unwrap();
            git.ask("rev-parse HEAD", &[]).unwrap()
        };
        let names = |older: &str, newer: &str| {
            let diff = git.between(older, newer).unwrap();
            [&diff.paths, &diff.added].map(|paths| paths.iter().map(|it| it.display()).join(","))
        };
        let (first, second) = (commit("old", "1"), commit("A", "1"));
        for _ in 0..2 {
            assert_eq!(names(&first, &second), ["A", "A"]);
        }
        assert_eq!(names(&second, &first), ["A", ""]);
        assert_eq!(names(&first, "HEAD"), ["A", "A"]);
        commit("old", "2");
        assert_eq!(names(&first, "HEAD"), ["A,old", "A"]);
    }
}
